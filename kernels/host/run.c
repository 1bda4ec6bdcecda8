// Cuts a batch into passes. An event that outgrows its share of a buffer is run again alone, with all of it.
// So is one that passes its budget of work: first to count the work, and then to do it.
#include <stdlib.h>

#include "kernels/error.h"
#include "kernels/host/estimate.h"
#include "kernels/host/input.h"
#include "kernels/host/job.h"
#include "kernels/host/pass.h"
#include "kernels/host/plan.h"
#include "kernels/output_layout.h"

// Spare arena is handed out up to this many times the guessed capacity. Memory that is not touched costs nothing.
#define MAX_CAPACITY_FACTOR 8.0
#define MIN_CAPACITY_FACTOR 1e-3
// With less than this, an event would most likely run out.
#define LIKELY_CAPACITY_FACTOR 0.8

struct run {
    struct engine_slot *slot;
    size_t count;
    struct engine_timing timing;
    struct engine_error *error;
};

static size_t bytes_at(const struct job *job, double factor)
{
    const struct capacity capacity = estimate_capacity(job, factor);
    return plan_bytes(job, &capacity);
}

static void fail_for_arena(struct job *job, const struct engine *engine, double bytes)
{
    job_fail(job, ENGINE_MEMORY_LIMIT, "the event needs at least %.0f MiB of working memory, but arena-mb is %u",
             ceil(bytes / (1 << 20)), engine->resources.arena_mb);
}

static size_t output_bytes(const struct job *job)
{
    return output_lay_out(NULL, job->wants, job->input.cell_count, &job->tally).bytes;
}

// Notes what a job needs that has filled a buffer, or has been counted. It stays pending unless no arena could hold
// that.
static void learn_needs(struct job *job, const struct engine *engine)
{
    const struct tally *tally = &job->tally;
    uint32_t stage = verdict_stage(tally->verdict);
    bool has_bridges = stage >= STAGE_BRIDGES && job->phase != JOB_COUNTING;
    if (tally->edges > EDGE_MASK) {
        job_fail(job, ENGINE_MEMORY_LIMIT, "the event has more than %u edges", EDGE_MASK);
        return;
    }
    job->needed.nodes = max_u32(tally->nodes, 1);
    if (stage >= STAGE_EDGES)
        job->needed.edges = max_u32((uint32_t)tally_most_edges(tally), max_u32(job->needed.edges, 1));
    job->uncounted_bridges = has_bridges ? 0 : MAX_BRIDGES * tally->nodes;
    if (job->phase == JOB_COUNTING)
        return;
    if (stage >= STAGE_CONNECTIONS)
        job->needed.neighbour_lists = max_u32(tally_most_lists(tally), max_u32(job->needed.neighbour_lists, 1));
    if (stage >= STAGE_CHAINS)
        job->needed.tracks = max_u32(tally->tracks, max_u32(job->needed.tracks, 1));
    if (verdict_failure(tally->verdict) == FAILURE_OUTPUT_CAPACITY && output_bytes(job) > engine->output_bytes)
        job_fail(job, ENGINE_MEMORY_LIMIT, "the event's result takes %zu MiB, but output-mb is %u",
                 (output_bytes(job) >> 20) + 1, engine->resources.output_mb);
}

static void begin_counting(struct job *job)
{
    job->phase = JOB_COUNTING;
    if (job->event->effort == ENGINE_CHEAP_ONLY)
        job_fail(job, ENGINE_COSTLY, "the event needs far more work than is usual for its size");
}

static void take_output(struct engine_slot *slot, struct job *job)
{
    if (job->wants.seeds)
        estimate_learn(job, &slot->engine->physics);
    job->pending = false;
    job->output = slot->output + job->tally.output_offset;
    size_t end = job->tally.output_offset + output_bytes(job);
    slot->output_used = end > slot->output_used ? end : slot->output_used;
}

// Ends the job if its caller has given it up. Returns whether it is still pending.
static bool is_awaited(struct job *job)
{
    if (job->pending && flag_is_set(job->event->stop))
        job_fail(job, ENGINE_STOPPED, "the event was stopped");
    return job->pending;
}

static void read_verdict(struct engine_slot *slot, struct job *job)
{
    const struct engine *engine = slot->engine;
    bool good = job->tally.verdict == VERDICT_GOOD;
    enum failure_kind failure = verdict_failure(job->tally.verdict);
    bool on_budget = pass_work_limit(job, engine) < engine->resources.max_work;
    if (good && job->phase != JOB_COUNTING) {
        take_output(slot, job);
    } else if (!is_awaited(job)) {
        return;
    } else if (good) {
        learn_needs(job, engine);
        estimate_from_edges(job);
        job->phase = JOB_COSTLY;
    } else if (on_budget &&
               (failure == FAILURE_WORK || (failure == FAILURE_EDGE_CAPACITY && estimate_edges_are_costly(job)))) {
        begin_counting(job);
    } else if (failure >= FAILURE_NODE_CAPACITY) {
        learn_needs(job, engine);
    } else {
        input_fill_places(job);
        job_fail_by_verdict(job, engine);
    }
}

// Moves the results so far to the heap. False without memory.
static bool empty_output_buffer(struct run *run)
{
    struct engine_slot *slot = run->slot;
    char *copy = slot_keep(slot, slot->output_used);
    if (!copy)
        return false;
    memcpy(copy, slot->output, slot->output_used);
    for (size_t i = 0; i < run->count; i++) {
        struct job *job = &slot->jobs[i];
        if (job->output == slot->output + job->tally.output_offset)
            job->output = copy + job->tally.output_offset;
    }
    slot->output_used = 0;
    return true;
}

static bool pass_alone(struct run *run, struct job *job, bool is_large, double factor)
{
    struct engine *engine = run->slot->engine;
    if (!is_large)
        return pass_run(run->slot, run->slot->arena, &job, 1, factor, &run->timing, run->error);
    run->slot->awaits_large_arena = true;
    pthread_mutex_lock(&engine->large_arena_lock);
    run->slot->awaits_large_arena = false;
    bool ran = pass_run(run->slot, engine->large_arena, &job, 1, factor, &run->timing, run->error);
    engine->large_passes++;
    pthread_mutex_unlock(&engine->large_arena_lock);
    return ran;
}

// Each try that leaves the job pending shows one more need, or moves it to its next phase, so this ends.
static bool run_alone(struct run *run, struct job *job)
{
    struct engine_slot *slot = run->slot;
    struct engine *engine = slot->engine;
    while (is_awaited(job)) {
        double factor = MAX_CAPACITY_FACTOR;
        size_t bytes = bytes_at(job, factor);
        bool is_large = engine->large_arena && bytes > engine->arena_bytes &&
                        bytes_at(job, LIKELY_CAPACITY_FACTOR) > engine->arena_bytes;
        size_t arena_bytes = is_large ? engine->large_arena_bytes : engine->arena_bytes;
        while (factor > 0 && bytes > arena_bytes) {
            factor = factor > MIN_CAPACITY_FACTOR ? factor * 0.8 : 0;
            bytes = bytes_at(job, factor);
        }
        if (bytes > arena_bytes) {
            fail_for_arena(job, engine, (double)bytes);
            break;
        }
        if (verdict_failure(job->tally.verdict) == FAILURE_OUTPUT_CAPACITY && !empty_output_buffer(run)) {
            job_fail(job, ENGINE_MEMORY_LIMIT, "the host has no memory for the batch's results");
            break;
        }
        engine->reruns += job->needed.nodes > 0 && job->phase != JOB_COUNTING;
        if (!pass_alone(run, job, is_large, factor))
            return false;
        read_verdict(slot, job);
    }
    return true;
}

// Runs a pass of the pending jobs from `next` on, and moves that past them.
static bool run_some(struct run *run, size_t *next)
{
    struct engine_slot *slot = run->slot;
    const struct engine *engine = slot->engine;
    struct job *jobs[ENGINE_MAX_BATCH_EVENTS];
    uint32_t count = 0;
    size_t bytes = 0;
    for (; *next < run->count && count < engine->backend->pass_events; ++*next) {
        struct job *job = &slot->jobs[*next];
        if (!is_awaited(job))
            continue;
        estimate_needs(job, &engine->physics);
        size_t more = bytes_at(job, 1);
        if (count > 0 && (bytes + more > engine->arena_bytes || job->phase != JOB_CHEAP || jobs[0]->phase != JOB_CHEAP))
            break;
        bytes += more;
        jobs[count++] = job;
    }
    if (count > 1) {
        double factor = fmin(floor((double)engine->arena_bytes / (double)bytes), MAX_CAPACITY_FACTOR);
        if (!pass_run(slot, slot->arena, jobs, count, factor, &run->timing, run->error))
            return false;
        for (uint32_t i = 0; i < count; i++)
            read_verdict(slot, jobs[i]);
    }
    for (uint32_t i = 0; i < count; i++)
        if (!run_alone(run, jobs[i]))
            return false;
    return true;
}

static bool reserve_jobs(struct engine_slot *slot, size_t count)
{
    if (count <= slot->job_capacity)
        return true;
    struct job *jobs =
        count <= SIZE_MAX / sizeof *jobs ? aligned_alloc(alignof(struct job), count * sizeof *jobs) : NULL;
    if (!jobs)
        return false;
    free(slot->jobs);
    slot->jobs = jobs;
    slot->job_capacity = count;
    return true;
}

enum {
    OUTPUT_CYCLE_BYTES = 8 << 20,
    OUTPUT_CYCLE_SHARE = 8
};

// On some hosts a card is slow to write where a processor has just read, and its copies wait behind that. So its
// results go on after the last ones, until they have outgrown a processor's cache or taken a share of the buffer.
static bool output_starts_afresh(const struct engine_slot *slot)
{
    return slot->engine->backend->shares_host_memory || slot->output_used >= OUTPUT_CYCLE_BYTES ||
           slot->output_used >= slot->engine->output_bytes / OUTPUT_CYCLE_SHARE;
}

bool engine_run(struct engine_slot *slot, const struct engine_event *events, size_t count,
                struct engine_result *results, struct engine_timing *timing, struct engine_error *error)
{
    struct run run = {.slot = slot, .count = count, .error = error};
    slot_forget_results(slot);
    if (output_starts_afresh(slot))
        slot->output_used = 0;
    if (!reserve_jobs(slot, count)) {
        run.count = 0;
        for (size_t i = 0; i < count; i++)
            results[i] = (struct engine_result){.status = ENGINE_MEMORY_LIMIT,
                                                .message = "the host has no memory for the batch"};
    }
    size_t callers_input = engine_slot_input_mark(slot);
    for (size_t i = 0; i < run.count; i++)
        job_begin(&slot->jobs[i], slot, &events[i], &results[i]);
    for (size_t next = 0; next < run.count;)
        if (!run_some(&run, &next))
            return false;
    for (size_t i = 0; i < run.count; i++)
        if (slot->jobs[i].output)
            job_deliver(&slot->jobs[i], slot);
    engine_slot_release_input(slot, callers_input);
    if (timing)
        *timing = run.timing;
    return true;
}
