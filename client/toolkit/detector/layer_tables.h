// Questions about a geometry's layers and bins, and its links as a set that can be changed.
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_LAYER_TABLES_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_LAYER_TABLES_H

#include "client/toolkit/detector/outline.h"
#include "proto/support/failure.h"

// The most that the daemon takes.
enum {
    MAX_BINS = 4096,
    MAX_TAU_ROWS = 4096,
};

#define NO_LAYER SIZE_MAX

size_t geometry_bin_count(const Gbts__Geometry *geometry);
// The pairs of layers between which there is a link.
size_t geometry_layer_links(const Gbts__Geometry *geometry);
// The first layer of that name, or NO_LAYER.
size_t geometry_find_layer(const Gbts__Geometry *geometry, const char *name);
// One for each layer, from malloc; that of a layer without modules is blank. NULL without memory.
struct outline *geometry_outlines(const Gbts__Geometry *geometry);

double layer_eta_max(const Gbts__Layer *layer);
// Numbered through all layers. Beyond the layer's range, the nearest.
uint32_t layer_bin(const Gbts__Layer *layer, double eta);
// Replaces the layer's table by one of zeros. NULL without memory.
Gbts__TauTable *layer_new_tau_table(Gbts__Layer *layer, size_t rows, float width_step);

struct link_set {
    size_t bins;
    bool *linked; // by inner * bins + outer; the caller frees it
};

// A set over all pairs of the geometry's bins, which starts with its links or empty.
bool link_set_make(struct link_set *set, const Gbts__Geometry *geometry, bool with_links, struct failure *failure);
// Replaces the geometry's links.
bool link_set_store(const struct link_set *set, Gbts__Geometry *geometry, struct failure *failure);

static inline bool *link_at(const struct link_set *set, size_t inner, size_t outer)
{
    return &set->linked[inner * set->bins + outer];
}

#endif
