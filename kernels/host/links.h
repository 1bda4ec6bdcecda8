// The geometry's links, and those that the conditions or a request call for.
#ifndef GBTS_KERNELS_HOST_LINKS_H
#define GBTS_KERNELS_HOST_LINKS_H

#include "kernels/detector.h"

enum link_set {
    LINKS_USUAL,
    LINKS_OF_THREE_HITS, // with more bridges
    LINKS_DISPLACED,     // to a track's last layer; and in place of bridges, from any layer to the next
    LINKS_NEAR_VERTICES, // all are searched, as a known z0 leaves few pairs
    LINK_SETS,
};

// The detector's `links`, `bridge_links` and `link_outer`, one after the other in one block that the caller frees.
struct link_tables {
    char *memory;
    size_t outer_offset, bytes;
};

// The detector's other tables must be filled. False without memory.
bool links_derive(const struct detector *detector, const struct engine_geometry *geometry, float max_z0,
                  struct link_tables *tables);

// Points the detector at the usual set, in those tables or in a copy of their memory.
void links_attach(struct detector *detector, const struct link_tables *tables, const char *memory);
// For a detector that is pointed at the usual set.
void links_choose(struct detector *detector, enum link_set set);

#endif
