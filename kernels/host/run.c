// Cuts a batch into passes. An event that outgrows its share of a buffer is run again alone, with all of it.
#include <stdlib.h>

#include "kernels/error.h"
#include "kernels/host/job.h"
#include "kernels/host/pass.h"
#include "kernels/host/plan.h"
#include "kernels/output_layout.h"

// Spare arena is handed out up to this many times the guessed room. Memory that is not touched costs nothing.
#define MAX_ROOM_FACTOR 8.0
#define MIN_ROOM_FACTOR 1e-3
// With less than this, an event would most likely run out.
#define LIKELY_ROOM_FACTOR 0.6

struct run {
    struct engine_slot *slot;
    size_t count;
    struct engine_timing timing;
    struct engine_error *error;
};

static size_t bytes_at(const struct job *job, double factor)
{
    return plan_bytes(job, plan_room(job, factor));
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

// Notes what a job that ran out of room needs. It stays pending unless no arena could hold that.
static void learn_needs(struct job *job, const struct engine *engine)
{
    const struct tally *tally = &job->tally;
    uint32_t stage = verdict_stage(tally->verdict);
    if (tally->edges > EDGE_MASK) {
        job_fail(job, ENGINE_MEMORY_LIMIT, "the event has more than %u edges", EDGE_MASK);
        return;
    }
    job->needed.nodes = max_u32(tally->nodes, 1);
    if (stage >= STAGE_EDGES)
        job->needed.edges = max_u32((uint32_t)tally->edges, 1);
    if (stage >= STAGE_CONNECTIONS)
        job->needed.fans = max_u32(tally->fans, 1);
    if (stage >= STAGE_CHAINS)
        job->needed.tracks = max_u32(tally->tracks, 1);
    if (verdict_failure(tally->verdict) == FAILURE_OUTPUT_ROOM && output_bytes(job) > engine->output_bytes)
        job_fail(job, ENGINE_MEMORY_LIMIT, "the event's result takes %zu MiB, but output-mb is %u",
                 (output_bytes(job) >> 20) + 1, engine->resources.output_mb);
}

static void read_verdict(struct engine_slot *slot, struct job *job)
{
    const struct tally *tally = &job->tally;
    if (tally->verdict == VERDICT_GOOD) {
        if (job->wants.seeds)
            plan_learn(job, &slot->engine->physics);
        job->pending = false;
        job->output = slot->output + tally->output_offset;
        size_t end = tally->output_offset + output_bytes(job);
        slot->output_used = end > slot->output_used ? end : slot->output_used;
    } else if (verdict_failure(tally->verdict) >= FAILURE_NODE_ROOM) {
        learn_needs(job, slot->engine);
    } else {
        job_fail_by_verdict(job, slot->engine);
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

// Each try that fails for room shows one more need, so this ends.
static bool run_alone(struct run *run, struct job *job)
{
    struct engine_slot *slot = run->slot;
    struct engine *engine = slot->engine;
    while (job->pending) {
        bool is_large = engine->large_arena && bytes_at(job, LIKELY_ROOM_FACTOR) > engine->arena_bytes;
        size_t arena_bytes = is_large ? engine->large_arena_bytes : engine->arena_bytes;
        double factor = MAX_ROOM_FACTOR;
        while (factor > 0 && bytes_at(job, factor) > arena_bytes)
            factor = factor > MIN_ROOM_FACTOR ? factor * 0.8 : 0;
        if (bytes_at(job, factor) > arena_bytes) {
            fail_for_arena(job, engine, (double)bytes_at(job, 0));
            break;
        }
        if (verdict_failure(job->tally.verdict) == FAILURE_OUTPUT_ROOM && !empty_output_buffer(run)) {
            job_fail(job, ENGINE_MEMORY_LIMIT, "the host has no memory for the batch's results");
            break;
        }
        engine->reruns += job->needed.nodes > 0;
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
    struct job *jobs[MAX_BATCH_EVENTS];
    uint32_t count = 0;
    size_t bytes = 0;
    for (; *next < run->count && count < engine->backend->pass_events; ++*next) {
        struct job *job = &slot->jobs[*next];
        if (!job->pending)
            continue;
        plan_guess(job, &engine->physics);
        size_t more = bytes_at(job, 1);
        if (count > 0 && bytes + more > engine->arena_bytes)
            break;
        bytes += more;
        jobs[count++] = job;
    }
    if (count > 1) {
        double factor = fmin(floor((double)engine->arena_bytes / (double)bytes), MAX_ROOM_FACTOR);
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

bool engine_run(struct engine_slot *slot, const struct engine_event *events, size_t count,
                struct engine_result *results, struct engine_timing *timing, struct engine_error *error)
{
    struct run run = {.slot = slot, .count = count, .error = error};
    slot_forget_results(slot);
    if (!reserve_jobs(slot, count)) {
        run.count = 0;
        for (size_t i = 0; i < count; i++)
            job_fail(&(struct job){.result = &results[i]}, ENGINE_MEMORY_LIMIT, "the host has no memory for the batch");
    }
    for (size_t i = 0; i < run.count; i++)
        job_begin(&slot->jobs[i], slot, &events[i], &results[i]);
    for (size_t next = 0; next < run.count;)
        if (!run_some(&run, &next))
            return false;
    for (size_t i = 0; i < run.count; i++)
        if (slot->jobs[i].output)
            job_deliver(&slot->jobs[i], slot);
    if (timing)
        *timing = run.timing;
    return true;
}
