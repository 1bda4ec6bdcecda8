#ifndef GBTS_KERNELS_HOST_LAYER_SHAPES_H
#define GBTS_KERNELS_HOST_LAYER_SHAPES_H

#include "kernels/detector.h"

// Sums up each layer's modules: their pitches, and the line in the r-z plane that they lie on. The detector's modules
// and extents must be filled in. False without memory.
bool layers_describe(struct layer *layers, const struct detector *detector);
// Adds to a table of zeros.
void layers_find_girths(float *girths, const struct detector *detector);
bool layers_have_mixed_pitches(const struct detector *detector);
// Sets max_tau, min_dr and has_only_disks, for layers that are described.
void layers_find_reach(struct detector *detector, const struct engine_geometry *geometry, float max_z0);

#endif
