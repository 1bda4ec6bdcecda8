#ifndef GBTS_KERNELS_HOST_FIELD_MAP_H
#define GBTS_KERNELS_HOST_FIELD_MAP_H

#include "kernels/detector.h"

// True too where there is none.
bool field_map_is_sound(const struct engine_geometry *geometry, struct engine_error *error);
// Fills the points, which are the detector's, and sets strongest_field. The modules and extents must be filled in. It
// fails if the map does not cover the layers.
bool field_map_fill(struct field_point *points, struct detector *detector, const struct engine_field_map *map,
                    struct engine_error *error);

#endif
