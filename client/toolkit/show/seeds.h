// The seeds of one event of a seeds file, ready to be drawn.
#ifndef GBTS_CLIENT_TOOLKIT_SHOW_SEEDS_H
#define GBTS_CLIENT_TOOLKIT_SHOW_SEEDS_H

#include <stddef.h>
#include <stdint.h>

#include "client/toolkit/detector/vector.h"
#include "proto/support/failure.h"

struct shown_seed {
    size_t first, count; // its points
    double pt, eta;      // pT in MeV; NaN without a field
    bool has_origin;
    struct vector origin; // where the fitted track is nearest to the beam
};

// All zero is empty.
struct shown_seeds {
    size_t count;
    struct shown_seed *items;
    size_t point_count;
    struct vector *points; // each seed's from the inside out
    bool has_parameters;   // otherwise pT and eta are the middles of the bins that validate would give the seed
};

struct seeds_source {
    const char *path; // a table, or a folder of ACTS's tables
    uint64_t event;
    const char *event_name; // or NULL. In a folder, a number in it comes before `event`
    double field;           // tesla
    const double *beam;     // x and y, in place of the table's; or NULL
};

// Either way the caller frees.
bool shown_seeds_read(const struct seeds_source *source, struct shown_seeds *seeds, struct failure *failure);
void shown_seeds_free(struct shown_seeds *seeds);

#endif
