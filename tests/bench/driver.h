// Keeps the engine's slots busy, a thread each, and checks every result.
#ifndef GBTS_TESTS_BENCH_DRIVER_H
#define GBTS_TESTS_BENCH_DRIVER_H

#include "tests/bench/event_set.h"

struct driver_plan {
    struct engine *engine;
    const Gbts__Geometry *geometry;
    struct engine_event blank; // the detector and the options
    const struct event_set *set;
    uint32_t threads, batch;
    bool staged; // also time the copy from ordinary memory to the slot's input
    bool dense;  // in place of the compact form
    double seconds;
};

struct driver_figures {
    double events_per_second;
    double median_us, p99_us;    // of one call of engine_run
    struct engine_timing timing; // the mean of a call
};

// False after a message.
bool driver_measure(const struct driver_plan *plan, struct driver_figures *figures);

#endif
