// An event's descriptor: all that the stages know of it. Kernels take no other argument, so events with different
// options and detectors share a launch. The host fills one for each round; the stages only write through its
// pointers.
#ifndef GBTS_KERNELS_EVENT_H
#define GBTS_KERNELS_EVENT_H

#include "kernels/buffers.h"
#include "kernels/cuts.h"
#include "kernels/detector.h"
#include "kernels/tally.h"

// An empty column is NULL.
// NOLINTNEXTLINE(bugprone-macro-parentheses): type is a type.
#define EVENT_INPUT_COLUMN(name, type, optional) GLOBAL_POINTER(const type) name;
struct event_input {
    uint32_t run_count, cell_count, point_count, dense_words;
    EVENT_COLUMNS(EVENT_INPUT_COLUMN)
};

struct event_wants {
    column_set columns; // that the device writes
    bool seeds, triplets;
    bool vertices, rounds;                          // the vertices are returned; a round follows the first
    bool measurements, all_measurements, variances; // the last are var_u and var_v
    bool cells;                                     // their labels
};

// The slot's output buffer, in host memory that the device can write. Events claim what they need of it.
struct event_output {
    char *base;
    uint64_t bytes;
    uint64_t *used;      // shared by the batch
    struct tally *tally; // where the last stage leaves a copy for the host
};

struct event {
    GLOBAL_POINTER(struct tally) tally;
    enum engine_round round;
    uint32_t plan;     // a bit for each stage of this round
    uint32_t stages;   // those that run in this pass: all of them, unless the proof takes them one by one
    uint32_t max_debt; // see work_borrow
    uint64_t max_work; // for each stage of this try
    const bool *stop;  // in the host's memory, and so only for the CPU
    struct event_input input;
    struct event_wants wants;
    struct detector detector;
    struct capacity capacity;
    struct buffers buffers;
    struct event_output output;
    struct cuts cuts;
};

COMMON_FN bool event_has_stage(const struct event *event, enum stage stage)
{
    return event->stages >> stage & 1;
}

// No stage follows but the output.
COMMON_FN bool event_ends_with(const struct event *event, enum stage stage)
{
    return event->plan >> stage >> 1 << stage << 1 == 1U << STAGE_OUTPUT;
}

// This try only counts the work of a costly event, and makes no result.
COMMON_FN bool event_only_counts(const struct event *event)
{
    return event->plan >> STAGE_COUNT_PAIRS & 1;
}

#endif
