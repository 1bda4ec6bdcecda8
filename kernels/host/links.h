// The geometry's links, and those that the conditions or a request for three hits call for.
#ifndef GBTS_KERNELS_HOST_LINKS_H
#define GBTS_KERNELS_HOST_LINKS_H

#include "kernels/detector.h"

// The detector's `links` and `link_outer`, one after the other in one block that the caller frees.
struct link_tables {
    char *memory;
    size_t outer_offset, bytes;
};

// The detector's other tables must be filled. False without memory.
bool links_derive(const struct detector *detector, const struct engine_geometry *geometry, struct link_tables *tables);

#endif
