#include "kernels/host/pass.h"

#include "kernels/device/clock.h"
#include "kernels/device/profile_range.h"
#include "kernels/host/estimate.h"
#include "kernels/host/input.h"
#include "kernels/host/plan.h"

// The usual grids give each block about one share of an event of 300,000 cells and 150,000 edges.
enum {
    WIDE_PASS_CELLS = 400000,
    WIDE_PASS_EDGES = 700000, // guessed, with a margin
};
// A lane's debt is this share of the limit, so that all the lanes of a grid together cannot pass it by much.
enum {
    DEBT_SHIFT = 16,
    MAX_DEBT = 2048
};
// For how long after a cheap event more are expected.
#define GIVING_WAY_NS UINT64_C(1000000000)

uint64_t pass_work_limit(const struct job *job, const struct engine *engine)
{
    return job->phase == JOB_CHEAP && job->budget < engine->resources.max_work ? job->budget
                                                                               : engine->resources.max_work;
}

// The entries lie just before the input, so the first columns usually travel with them.
static void begin_transfers(const struct engine_slot *slot, struct pass *pass)
{
    size_t rounds = ENGINE_ROUNDS;
    while (rounds > 1 && !pass->stages[rounds - 1])
        rounds--;
    size_t bytes = rounds * pass->event_count * sizeof(struct pass_entry);
    pass->transfers = slot->transfers;
    pass->transfers[0] = (struct transfer){slot->input - bytes, -(ptrdiff_t)bytes, bytes};
    pass->transfer_count = 1;
}

static struct event_input place_input(const struct engine_slot *slot, struct pass *pass, const struct job *job)
{
    struct event_input input = job->input;
#define PLACE(name, type, ...) \
    input.name = input_transfer(slot, pass, input.name, job->event->name.data, job->event->name.length * sizeof(type));
    EVENT_COLUMNS(PLACE)
    return input;
}

// The first round's entry, but for its buffers.
static void describe(const struct engine_slot *slot, struct pass *pass, uint32_t index, const struct job *job)
{
    const struct engine *engine = slot->engine;
    struct pass_entry *entry = pass_entry_at(slot->input, index);
    memset(entry, 0, sizeof *entry);
    entry->tally.verdict = VERDICT_GOOD;
    entry->output_used = slot->output_used;

    struct event *event = &entry->event;
    event->tally = &pass_entry_at(slot->device_input, index)->tally;
    event->max_work = pass_work_limit(job, engine);
    event->max_debt = min_u32((uint32_t)(event->max_work >> DEBT_SHIFT), MAX_DEBT);
    event->stop = job->event->stop;
    event->input = place_input(slot, pass, job);
    event->wants = job->wants;
    event->detector = job->event->detector->on_device;
    event->output = (struct event_output){slot->output, engine->output_bytes,
                                          &pass_entry_at(slot->device_input, 0)->output_used, &slot->tallies[index]};
    if (job->trial_errors)
        event->detector.layer_errors = input_transfer(slot, pass, job->trial_errors, job->trial_errors,
                                                      event->detector.layer_count * sizeof *job->trial_errors);
    if (job->phase != JOB_CHEAP)
        pass->kind = PASS_COSTLY;
    else if (job->guess.points > WIDE_PASS_CELLS || job->guess.edges > WIDE_PASS_EDGES)
        pass->kind = PASS_WIDE;
}

static enum link_set links_of_round(const struct event *event)
{
    if (event->round == ENGINE_ROUND_FIRST)
        return event->cuts.min_hits == 3 ? LINKS_OF_THREE_HITS : LINKS_USUAL;
    return event->round == ENGINE_ROUND_DISPLACED ? LINKS_DISPLACED : LINKS_NEAR_VERTICES;
}

// The first round comes last, as the others start as copies of it.
static void describe_rounds(const struct engine_slot *slot, const struct pass *pass, uint32_t index,
                            const struct job *job)
{
    for (enum engine_round round = ENGINE_ROUNDS; round-- > 0;) {
        struct event *event = pass_event_at(slot->input, pass, round, index);
        if (!pass->stages[round])
            continue;
        if (round != ENGINE_ROUND_FIRST)
            *event = pass_entry_at(slot->input, index)->event;
        event->round = round;
        event->stages = event->plan = plan_stages(job, round);
        cuts_make(&event->cuts, &slot->engine->physics, &event->detector, job->event->options, round);
        links_choose(&event->detector, links_of_round(event));
    }
}

// A stage lasts until the first event starts the next. All that is not a stage counts as copying.
static void add_times(const struct engine_slot *slot, uint32_t count, double total_us, struct engine_timing *timing)
{
    // On the CPU, events go through the stages each at its own pace, so the first stands for all.
    uint32_t together = slot->engine->backend->shares_host_memory ? 1 : count;
    uint64_t end = 0, first = UINT64_MAX, next = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct tally *tally = &slot->tallies[i];
        first = tally->started_ns[0][0] < first ? tally->started_ns[0][0] : first;
        end = tally->done_ns > end ? tally->done_ns : end;
        next = i < together ? end : next;
    }
    for (uint32_t launch = ENGINE_ROUNDS * STAGE_COUNT; launch-- > 0;) {
        uint32_t stage = launch % STAGE_COUNT;
        uint64_t start = slot->tallies[0].started_ns[launch / STAGE_COUNT][stage];
        if (start == 0 || start > next)
            continue;
        timing->stage_us[stage] += (double)(next - start) / 1e3;
        next = start;
    }
    double compute_us = fmin((double)(end - first) / 1e3, total_us);
    timing->compute_us += compute_us;
    timing->copy_us += total_us - compute_us;
}

// Lanes leave their last few steps unchecked, so a stage can pass its limit without knowing.
static void hold_work_to_limit(struct tally *tally, uint64_t max_work)
{
    for (uint32_t stage = 0; stage < STAGE_COUNT; stage++) {
        uint64_t verdict = verdict_of(ENGINE_ROUND_FIRST, stage, 0, FAILURE_WORK);
        if (tally->work[stage] > max_work && verdict < tally->verdict)
            tally->verdict = verdict;
    }
}

static void note_high_water(struct engine *engine, struct job *const *jobs, uint32_t count)
{
    size_t bytes = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct tally *tally = &jobs[i]->tally;
        struct capacity used = jobs[i]->guess;
        used.nodes = tally->nodes;
        used.edges = (uint32_t)tally_most_edges(tally);
        used.neighbour_lists = tally_most_lists(tally);
        used.tracks = tally->tracks;
        if (tally->verdict == VERDICT_GOOD)
            bytes += plan_bytes(jobs[i], &used);
    }
    size_t seen = engine->arena_high_water;
    while (bytes > seen && !atomic_compare_exchange_weak(&engine->arena_high_water, &seen, bytes))
        continue;
}

struct pass pass_describe(struct engine_slot *slot, char *arena, struct job *const *jobs, uint32_t count, double factor)
{
    struct pass pass = {.event_count = count};
    for (uint32_t i = 0; i < count; i++) {
        pass.is_uneven |= detector_is_uneven(&jobs[i]->event->detector->on_host);
        for (enum engine_round round = 0; round < ENGINE_ROUNDS; round++)
            pass.stages[round] |= plan_stages(jobs[i], round);
    }
    begin_transfers(slot, &pass);
    char *share = arena;
    for (uint32_t i = 0; i < count; i++) {
        describe(slot, &pass, i, jobs[i]);
        struct event *event = &pass_entry_at(slot->input, i)->event;
        event->capacity = estimate_capacity(jobs[i], factor);
        share += plan_buffers(jobs[i], &event->capacity, share, &event->buffers);
        if (event->input.dense)
            event->input.compact = event->buffers.decoded->cell;
        describe_rounds(slot, &pass, i, jobs[i]);
    }
    return pass;
}

bool pass_run(struct engine_slot *slot, char *arena, struct job *const *jobs, uint32_t count, double factor,
              struct engine_timing *timing, struct engine_error *error)
{
    struct engine *engine = slot->engine;
    uint64_t started = host_clock_ns();
    struct pass pass = pass_describe(slot, arena, jobs, count, factor);
    pass.gives_way = started < engine->cheap_served_ns + GIVING_WAY_NS;
    PROFILE_RANGE_BEGIN("a pass");
    bool ran = engine->backend->queue_run(slot->queue, &pass, error);
    PROFILE_RANGE_END();
    if (!ran)
        return false;
    slot->passes++;
    for (uint32_t i = 0; i < count; i++) {
        jobs[i]->tally = slot->tallies[i];
        const struct event *event = &pass_entry_at(slot->input, i)->event;
        hold_work_to_limit(&jobs[i]->tally, event->max_work);
        if (pass.kind != PASS_COSTLY && jobs[i]->tally.verdict == VERDICT_GOOD)
            engine->cheap_served_ns = started;
        jobs[i]->result->work += estimate_work(jobs[i], &event->capacity, event->max_work);
    }
    add_times(slot, count, (double)(host_clock_ns() - started) / 1e3, timing);
    note_high_water(engine, jobs, count);
    return true;
}
