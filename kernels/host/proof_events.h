// The proof's events: the same tracks in each form of input, with options that between them take every stage.
#ifndef GBTS_KERNELS_HOST_PROOF_EVENTS_H
#define GBTS_KERNELS_HOST_PROOF_EVENTS_H

#include "kernels/host/proof_tracks.h"

enum proof_event {
    PROOF_DENSE,    // sorted cells, in all rounds
    PROOF_UNSORTED, // exact cells, for triplets in a region
    PROOF_POINTS,
    PROOF_COUNTED, // the first once more, as a costly event
    PROOF_EVENTS,
};

struct proof_runs {
    uint64_t module[PROOF_MAX_CELLS];
    uint32_t length[PROOF_MAX_CELLS];
};

struct proof_events {
    uint32_t count;                           // only the cells can be used without seeding layers
    struct engine_event events[PROOF_EVENTS]; // with no detector yet, and their columns below
    struct engine_options options[PROOF_EVENTS];

    struct proof_tracks tracks;
    struct proof_runs sorted_runs, unsorted_runs;
    uint32_t dense[2 * PROOF_MAX_CELLS];
    uint32_t channel0[PROOF_MAX_CELLS], channel1[PROOF_MAX_CELLS];
    float activation[PROOF_MAX_CELLS];
    uint64_t point_module[PROOF_MAX_HITS];
    float point_x[PROOF_MAX_HITS], point_y[PROOF_MAX_HITS], point_z[PROOF_MAX_HITS];
};

// `made` must be all zero.
void proof_events_make(struct proof_events *made, const struct detector *detector, uint32_t track_count);

#endif
