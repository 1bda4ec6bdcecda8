// Follows an event's particles through the engine's buffers, to see where each was lost and how each fake arose.
#ifndef GBTS_TESTS_BENCH_LOSSES_LOSSES_H
#define GBTS_TESTS_BENCH_LOSSES_LOSSES_H

#include "client/toolkit/truth/truth_index.h"
#include "kernels/event.h"

// The first step after which too little of a particle was left for a seed.
enum loss {
    LOST_IN_NODES,
    LOST_IN_EDGES,
    LOST_IN_CONNECTIONS,
    LOST_IN_CHAINS,
    LOST_IN_FIT,
    LOST_IN_BIDDING,
    LOST_IN_MERGING,
    LOST_IN_TRIPLETS,
    FOUND,
    LOSS_KINDS
};

enum fake {
    FAKE_OF_THREE_HITS,
    FAKE_UNRELATED,
    FAKE_OVER_TRUE_TRACK,
    FAKE_FOR_WANT_OF_TRUE_TRACK,
    FAKE_TRIPLET,
    FAKE_KINDS
};

extern const char *const loss_names[LOSS_KINDS], *const fake_names[FAKE_KINDS];

struct losses {
    uint64_t particles[2][LOSS_KINDS]; // targets on four layers or more, and on three
    uint64_t fakes[FAKE_KINDS];
};

struct loss_input {
    const struct truth *truth;
    const struct truth_index *index;
    double min_pt;
    bool lists_losses; // print each lost particle with its hits
};

// For an event whose stages have all run on the CPU. Adds to *losses. False without memory.
bool losses_add_event(const struct event *event, const struct loss_input *input, struct losses *losses);

#endif
