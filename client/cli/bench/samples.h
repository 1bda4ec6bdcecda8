// What a benchmark through the socket does, and what it notes of each reply.
#ifndef GBTS_CLIENT_CLI_BENCH_SAMPLES_H
#define GBTS_CLIENT_CLI_BENCH_SAMPLES_H

#include <pthread.h>

#include "client/cli/options.h"

enum {
    MAX_ROUNDS = 1000,
    MAX_STAGES = 32,
};

// Times are in seconds. The rounds follow the warm-up and one another with no pause.
struct load_options {
    uint64_t clients, in_flight;
    double warm_up, duration;
    uint64_t rounds;
};

// clang-format off
#define LOAD_DEFAULTS {.clients = 4, .in_flight = 4, .warm_up = 1, .duration = 3, .rounds = 5}
#define LOAD_OPTIONS(load) \
    {"clients", "N", "clients, each with a thread of its own", .integer = &(load).clients, .min = 1, .max = 1024}, \
    {"in-flight", "N", "requests that each client keeps unanswered", .integer = &(load).in_flight, .min = 1, \
     .max = 4096}, \
    {"warm-up", "SECONDS", "load that is not timed", .number = &(load).warm_up, .min = 0, .max = 3600}, \
    {"duration", "SECONDS", "the length of a round", .number = &(load).duration, .min = 0.01, .max = 3600}, \
    {"rounds", "N", "the rate is the median of this many", .integer = &(load).rounds, .min = 1, .max = MAX_ROUNDS}
#define SAMPLES_EMPTY {.lock = PTHREAD_MUTEX_INITIALIZER}
// clang-format on

enum sample_value {
    SAMPLE_LATENCY_MS, // from the start of any packing until the reply is unpacked
    SAMPLE_QUEUE_MS,
    SAMPLE_COPY_MS,
    SAMPLE_COMPUTE_MS,
    SAMPLE_SENT_BYTES,
    SAMPLE_RECEIVED_BYTES,
    SAMPLE_VALUES
};

// A good reply that came during a round.
struct sample {
    uint32_t round;
    float values[SAMPLE_VALUES];
};

struct stage_sum {
    char *name;
    double ms;
    size_t replies;
};

struct samples {
    pthread_mutex_t lock; // taken by the calls that add
    size_t count, capacity;
    struct sample *items;
    _Atomic size_t busy;                 // refusals as busy during the rounds
    _Atomic size_t requests;             // all that were sent, in the warm-up too
    struct stage_sum stages[MAX_STAGES]; // up to the first without a name
};

// False for a time, counted from the start of the first round, that lies in none.
bool round_at(const struct load_options *options, double seconds, uint32_t *round);

// Both return false without memory. Stages beyond MAX_STAGES different names count as that too.
bool samples_add(struct samples *samples, const struct sample *sample);
bool samples_add_stage(struct samples *samples, const char *name, double ms);
void samples_free(struct samples *samples);

#endif
