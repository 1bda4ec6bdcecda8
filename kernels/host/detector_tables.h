// Turns a geometry and its conditions into the tables that the kernels read, all in one block of memory.
#ifndef GBTS_KERNELS_HOST_DETECTOR_TABLES_H
#define GBTS_KERNELS_HOST_DETECTOR_TABLES_H

#include "kernels/cuts.h"

// Points the tables into `base`, which may be NULL, and returns their size. The geometry must be sound.
size_t detector_lay_out(struct detector *detector, char *base, const struct engine_geometry *geometry,
                        size_t masked_count);

// Fills tables that were laid out in zeroed host memory. Fails on conditions that do not fit the geometry.
bool detector_fill(struct detector *detector, const struct physics *physics, const struct engine_geometry *geometry,
                   const struct engine_conditions *conditions, struct engine_error *error);

#endif
