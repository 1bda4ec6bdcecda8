// The cells or the space points of one event, as places in space.
#ifndef GBTS_CLIENT_TOOLKIT_SHOW_HITS_H
#define GBTS_CLIENT_TOOLKIT_SHOW_HITS_H

#include "client/toolkit/detector/vector.h"
#include "proto/detector.pb-c.h"
#include "proto/support/failure.h"

// All zero is empty.
struct shown_hits {
    char *name;       // of the file or prefix
    unsigned caveats; // of enum event_caveat
    const char *kind; // "cells" or "space points"
    size_t count, capacity;
    struct vector *points;
    size_t unplaced; // that have no place in the geometry, and are left out
    struct failure first_unplaced;
};

struct hits_source {
    const Gbts__Geometry *geometry;
    char *const *arguments; // EVENT arguments
    size_t argument_count;
    uint64_t event;   // its place among their events. It is passed over when they hold just one
    bool all_modules; // also those outside the seeding layers
};

// Either way the caller frees.
bool shown_hits_read(const struct hits_source *source, struct shown_hits *hits, struct failure *failure);
void shown_hits_free(struct shown_hits *hits);

// Whether most of a sample of the points lie on hits. Those of another event do not.
bool shown_hits_cover(const struct shown_hits *hits, const struct vector *points, size_t count);

#endif
