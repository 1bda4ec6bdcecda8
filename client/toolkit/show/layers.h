// A geometry's layers as lines in r-z, and the links between whole layers.
#ifndef GBTS_CLIENT_TOOLKIT_SHOW_LAYERS_H
#define GBTS_CLIENT_TOOLKIT_SHOW_LAYERS_H

#include "client/toolkit/detector/layer_tables.h"
#include "client/toolkit/show/view.h"

// `outlines` are those of geometry_outlines, here and below.
struct extent layers_extent(const Gbts__Geometry *geometry, const struct outline *outlines);

// The point of the outline's middle line at a place along it.
struct panel_point outline_point(const struct outline *outline, double along);
// Draws that line.
void outline_draw(const struct outline *outline, const struct panel *rz, struct pen *pen);

struct layer_link {
    uint32_t inner, outer;
    size_t bin_pairs;
    struct panel_point ends[2]; // the mean places of the linked bins
};

// Sorted by inner and outer layer. False when memory runs out. Either way the caller frees *links.
bool layer_links(const Gbts__Geometry *geometry, const struct outline *outlines, struct layer_link **links,
                 size_t *count);

#endif
