// The events of a benchmark, and the results that every timed run must give.
#ifndef GBTS_TESTS_BENCH_EVENT_SET_H
#define GBTS_TESTS_BENCH_EVENT_SET_H

#include "client/cli/options.h"
#include "tests/support/feed.h"
#include "tests/support/snapshot.h"

struct event_set_source {
    const Gbts__Geometry *geometry;
    struct operands files;
    uint64_t simulated, collisions;
    double noise;
    bool full_module; // the first event has one module all lit
    bool shuffled;
};

struct event_set {
    size_t count;
    struct event_cells *cells;
    struct snapshot **expected;
    double mean_cells, mean_pairs, mean_edges, mean_candidates, mean_seeds;
};

// Both return false after a message. Either way the caller frees the set.
bool event_set_make(struct event_set *set, const struct event_set_source *source);
// Runs each event alone on the CPU back end, whatever back end the configuration names.
bool event_set_learn_results(struct event_set *set, const Gbts__Geometry *geometry, struct engine_config config,
                             const struct engine_options *options);
void event_set_free(struct event_set *set);

#endif
