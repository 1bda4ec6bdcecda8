// Buffers whose lives do not overlap share memory. Each goes on top of all earlier ones that are alive at some time in
// its own life. That leaves few gaps if those that are needed longest come first. Before them come the small ones that
// go with the detector and not with the event, which would else hold large ones up.
#include "kernels/host/plan.h"

#include <stdlib.h>

#include "kernels/device/buffer_table.h"

#define BUFFER_ALIGNMENT ((size_t)128)

static uint32_t bottom_up[BUFFER_COUNT], depth[BUFFER_COUNT];

static uint32_t first_of(uint32_t stages)
{
    return (uint32_t)__builtin_ctz(stages);
}

static uint32_t last_of(uint32_t stages)
{
    return 31 - (uint32_t)__builtin_clz(stages);
}

static int compare_depths(const void *left, const void *right)
{
    int a = (int)*(const uint32_t *)left, b = (int)*(const uint32_t *)right;
    return depth[a] != depth[b] ? (int)depth[b] - (int)depth[a] : a - b; // indices rise with the stage that makes them
}

static void order_buffers(void)
{
    size_t of_nothing[BUFFER_COUNT], of_detector[BUFFER_COUNT];
    buffer_sizes(&(struct capacity){0}, of_nothing);
    buffer_sizes(&(struct capacity){.modules = 1, .bins = 1}, of_detector);
    for (uint32_t i = 0; i < BUFFER_COUNT; i++) {
        bottom_up[i] = i;
        depth[i] = last_of(buffer_uses()[i].stages) + (of_detector[i] > of_nothing[i] ? STAGE_COUNT : 0);
    }
    qsort(bottom_up, BUFFER_COUNT, sizeof *bottom_up, compare_depths);
}

static bool has_round(const struct job *job, enum engine_round round)
{
    return round == ENGINE_ROUND_FIRST || (job->phase != JOB_COUNTING && job->rounds >> round & 1);
}

uint32_t plan_stages(const struct job *job, enum engine_round round)
{
    if (!has_round(job, round))
        return 0;
    bool first = round == ENGINE_ROUND_FIRST, displaced = round == ENGINE_ROUND_DISPLACED,
         counting = job->phase == JOB_COUNTING;
    bool cells = first && job->input.point_count == 0, seeds = job->wants.seeds && !counting;
    bool dense = cells && job->input.dense;
    bool last = counting || job->rounds >> round == 1;
    bool vertices =
        seeds && !displaced && (job->wants.vertices || (first && has_round(job, ENGINE_ROUND_NEAR_VERTICES)));
    uint32_t stages = 0;
#define ADD_IF_IT_RUNS(id, function, scratch, when, ...) stages |= (uint32_t)(when) << STAGE_##id;
    STAGE_LIST(ADD_IF_IT_RUNS)
    return stages;
}

// The stages during which a buffer with these users must keep its memory. One that a later round uses may carry
// something over from the round before, so it lives through all that a round may run.
static uint32_t life_of(uint32_t users, uint32_t repeated)
{
    return users & repeated ? users | 1U << STAGE_LEFTOVERS | 1U << STAGE_VERTICES : users;
}

size_t plan_buffers(const struct job *job, const struct capacity *capacity, char *base, struct buffers *buffers)
{
    static pthread_once_t ordered = PTHREAD_ONCE_INIT;
    pthread_once(&ordered, order_buffers);
    const struct buffer_use *uses = buffer_uses();
    uint32_t later = plan_stages(job, ENGINE_ROUND_NEAR_VERTICES) | plan_stages(job, ENGINE_ROUND_DISPLACED);
    uint32_t stages = plan_stages(job, ENGINE_ROUND_FIRST) | later;
    // The first round's own stages lie between those too.
    uint32_t repeated = later ? (1U << STAGE_OUTPUT) - (1U << STAGE_LEFTOVERS) : 0;
    bool keeps_buffers = job->event->detector->engine->backend->keeps_buffers;
    size_t bytes[BUFFER_COUNT], top[STAGE_COUNT] = {0}, total = 0;
    buffer_sizes(capacity, bytes);
    for (uint32_t i = 0; i < BUFFER_COUNT; i++) {
        uint32_t index = bottom_up[i], users = keeps_buffers ? stages : life_of(uses[index].stages & stages, repeated);
        if (!users)
            continue;
        size_t start = 0;
        for (uint32_t stage = first_of(users); stage <= last_of(users); stage++)
            start = top[stage] > start ? top[stage] : start;
        size_t end = start + ((bytes[index] + 2 * BUFFER_GUARD + BUFFER_ALIGNMENT - 1) & ~(BUFFER_ALIGNMENT - 1));
        for (uint32_t stage = first_of(users); stage <= last_of(users); stage++)
            top[stage] = end;
        total = end > total ? end : total;
        if (buffers)
            buffer_set_address(buffers, index, base + start + BUFFER_GUARD);
    }
    return total;
}

size_t plan_bytes(const struct job *job, const struct capacity *capacity)
{
    return plan_buffers(job, capacity, NULL, NULL);
}
