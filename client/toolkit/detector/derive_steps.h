// The steps of geometry_derive. Each adds to a geometry that geometry_free can release at any point.
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_DERIVE_STEPS_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_DERIVE_STEPS_H

#include "client/toolkit/detector/derivation.h"
#include "client/toolkit/detector/layer_tables.h"
#include "client/toolkit/detector/module_list.h"
#include "proto/stored_file.h"

enum {
    MAX_LAYERS = 1024
};

// The module table, with each seeding module in layer 0 for now, and the placements.
bool derive_modules(const struct module_list *list, const struct derivation *settings, Gbts__Geometry *geometry,
                    struct failure *failure);
// Moves each seeding module to its layer, and gives the layers' outlines in the same order.
bool derive_grouping(const struct derivation *settings, Gbts__Geometry *geometry, struct outline layers[MAX_LAYERS],
                     size_t *count, struct failure *failure);
bool derive_layers(const struct derivation *settings, const struct outline *layers, size_t count,
                   Gbts__Geometry *geometry, struct failure *failure);
// Replaces the links, for the geometry's own field.
bool derive_links(const struct derivation *settings, const struct outline *layers, Gbts__Geometry *geometry,
                  struct failure *failure);

#endif
