// The events of a benchmark, and the results that every timed run must give.
#ifndef GBTS_TESTS_BENCH_WORKLOAD_H
#define GBTS_TESTS_BENCH_WORKLOAD_H

#include "client/cli/options.h"
#include "tests/support/feed.h"
#include "tests/support/snapshot.h"

struct workload_source {
    const Gbts__Geometry *geometry;
    struct operands files;
    uint64_t simulated, collisions;
    double noise;
    bool full_module; // the first event has one module all lit
    bool shuffled;
};

struct workload {
    size_t count;
    struct event_cells *cells;
    struct snapshot **expected;
    double mean_cells, mean_pairs, mean_edges, mean_candidates, mean_seeds;
};

// Both return false after a message. Either way the caller frees the workload.
bool workload_make(struct workload *workload, const struct workload_source *source);
// Runs each event alone on the CPU back end, whatever back end the configuration names.
bool workload_learn_results(struct workload *workload, const Gbts__Geometry *geometry, struct engine_config config,
                            const struct engine_options *options);
void workload_free(struct workload *workload);

#endif
