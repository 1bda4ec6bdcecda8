// A detector as SVG: its layers and their links in r-z, its modules in x-y, the links as a matrix, the layers' names.
#ifndef GBTS_CLIENT_TOOLKIT_SHOW_DETECTOR_PICTURE_H
#define GBTS_CLIENT_TOOLKIT_SHOW_DETECTOR_PICTURE_H

#include "client/toolkit/detector/layer_tables.h"
#include "client/toolkit/show/view.h"

struct detector_picture {
    const Gbts__Geometry *geometry;
    size_t chosen;    // the layer whose links stand out, or NO_LAYER
    bool all_modules; // also those outside the seeding layers
};

// Gives the number of links between layers. False when memory runs out. The caller checks the stream.
bool detector_picture_write(FILE *file, const struct view *view, const struct detector_picture *picture,
                            size_t *link_count);

#endif
