#include "kernels/host/proof_side.h"

#include <stdlib.h>

#include "kernels/error.h"
#include "kernels/host/estimate.h"
#include "kernels/host/job.h"
#include "kernels/host/pass.h"
#include "kernels/host/plan.h"
#include "kernels/output_layout.h"

#define CAPACITY_FACTOR 4.0
#define WIPED_AT_ONCE ((size_t)1 << 20)

// Enough for the most cells and hits that the events can have. The arena grows as needed.
static const struct resources RESOURCES = {
    .slots = 1, .arena_mb = 1, .input_mb = 4, .output_mb = 4, .max_cells = PROOF_MAX_CELLS, .max_work = 20000000};

// Nearly uniform, so that tracks made for a uniform field are still found.
static const struct field_point SPARE_MAP[] = {
    {0, 1, 1}, {0.01F, 0.97F, 0.98F}, {0, 0.98F, 0.98F}, {-0.01F, 0.95F, 0.97F}};

bool proof_side_open(struct proof_side *side, struct backend *backend, const struct engine_detector *loaded,
                     struct engine_error *error)
{
    struct physics physics = loaded->engine->physics;
    physics.min_pt = PROOF_STIFF_PT;
    side->loaded = loaded;
    side->is_host = backend != loaded->engine->backend;
    side->engine = engine_create_over(backend, &RESOURCES, &physics, error);
    side->spare_map = side->engine ? backend->allocate(backend, MEMORY_DEVICE, sizeof SPARE_MAP, error) : NULL;
    return side->spare_map && backend->upload(backend, side->spare_map, SPARE_MAP, sizeof SPARE_MAP, error);
}

void proof_side_close(struct proof_side *side)
{
    if (side->spare_map)
        side->engine->backend->release(side->engine->backend, MEMORY_DEVICE, side->spare_map);
    engine_destroy(side->engine);
}

static void copy_detector(struct proof_side *side, bool flips_evenness)
{
    struct engine_detector *copy = &side->detector;
    *copy = (struct engine_detector){.engine = side->engine,
                                     .on_host = side->loaded->on_host,
                                     .on_device = side->is_host ? side->loaded->on_host : side->loaded->on_device,
                                     .densities = {1, 1, 1, 1}};
    if (!flips_evenness)
        return;
    bool is_uneven = !detector_is_uneven(&copy->on_host), has_map = is_uneven && copy->on_host.field != 0;
    const struct field_map map = {has_map ? side->spare_map : NULL, 2, 2, 1e-3F, 1e-4F, -5000};
    copy->on_host.field_map = copy->on_device.field_map = map;
    copy->on_host.has_mixed_pitches = copy->on_device.has_mixed_pitches = is_uneven;
}

static bool grow_arena(struct engine *engine, size_t bytes, struct engine_error *error)
{
    if (bytes <= engine->arena_bytes)
        return true;
    engine->backend->release(engine->backend, MEMORY_DEVICE, engine->slots->arena);
    engine->slots->arena = engine->backend->allocate(engine->backend, MEMORY_DEVICE, bytes, error);
    engine->arena_bytes = bytes;
    return engine->slots->arena != NULL;
}

// Else a stage that wrote nothing could pass on what an earlier pass has left in the same place.
static bool wipe(const struct proof_side *side, uint8_t rubbish, struct engine_error *error)
{
    const struct engine_slot *slot = side->engine->slots;
    struct backend *backend = side->engine->backend;
    memset(slot->output, rubbish, WIPED_AT_ONCE);
    for (size_t done = 0, left = side->arena_used; done < side->arena_used;
         done += WIPED_AT_ONCE, left -= WIPED_AT_ONCE)
        if (!backend->upload(backend, slot->arena + done, slot->output, left < WIPED_AT_ONCE ? left : WIPED_AT_ONCE,
                             error))
            return false;
    memset(slot->output, 0, side->engine->output_bytes);
    memset(slot->tallies, 0, side->pass.event_count * sizeof *slot->tallies);
    return true;
}

bool proof_side_prepare(struct proof_side *side, const struct proof_case *chosen, struct engine_error *error)
{
    struct engine_slot *slot = side->engine->slots;
    struct job *jobs[PROOF_EVENTS];
    engine_slot_reset(slot);
    copy_detector(side, chosen->flips_evenness);
    side->arena_used = 0;
    for (uint32_t i = 0; i < chosen->count; i++) {
        struct engine_event *event = &side->events[i];
        *event = chosen->events[i];
        event->detector = &side->detector;
        if (!engine_slot_take_event(slot, event))
            return error_set(error, "its events do not fit their input buffer");
        job_begin(jobs[i] = &side->jobs[i], slot, event, &side->results[i]);
        if (!jobs[i]->pending)
            return error_set(error, "%s", side->results[i].message);
        estimate_needs(jobs[i], &side->engine->physics);
        const struct capacity capacity = estimate_capacity(jobs[i], CAPACITY_FACTOR);
        side->arena_used += plan_bytes(jobs[i], &capacity);
    }
    if (!grow_arena(side->engine, side->arena_used, error))
        return false;
    side->pass = pass_describe(slot, slot->arena, jobs, chosen->count, CAPACITY_FACTOR);
    side->pass.feigns_load = chosen->feigns_load;
    return wipe(side, chosen->rubbish, error);
}

bool proof_side_has_launch(const struct proof_side *side, uint32_t launch)
{
    return side->pass.stages[launch / STAGE_COUNT] >> launch % STAGE_COUNT & 1;
}

static struct pass_entry *entry_of(const struct proof_side *side, uint32_t event)
{
    return pass_entry_at(side->engine->slots->input, event);
}

// It takes no lock and no memory, so the child of a fork may call it.
static void run_on_host(const struct proof_side *side, struct span launches)
{
    for (uint32_t launch = launches.begin; launch < launches.end; launch++)
        for (uint32_t i = 0; i < side->pass.event_count && proof_side_has_launch(side, launch); i++)
            cpu_run_stage(pass_event_at(side->engine->slots->input, &side->pass, launch / STAGE_COUNT, i),
                          launch % STAGE_COUNT);
}

bool proof_side_run(struct proof_side *side, struct span launches, struct engine_error *error)
{
    if (side->is_host) {
        run_on_host(side, launches);
        return true;
    }
    const struct engine_slot *slot = side->engine->slots;
    struct backend *backend = side->engine->backend;
    struct pass part = side->pass;
    memset(part.stages, 0, sizeof part.stages);
    for (uint32_t launch = launches.begin; launch < launches.end; launch++)
        part.stages[launch / STAGE_COUNT] |= (uint32_t)proof_side_has_launch(side, launch) << launch % STAGE_COUNT;
    for (uint32_t round = 0; round < ENGINE_ROUNDS; round++) {
        for (uint32_t i = 0; i < part.event_count && side->pass.stages[round]; i++) {
            struct event *event = pass_event_at(slot->input, &part, round, i);
            event->stages = event->plan & part.stages[round];
        }
    }
    if (!backend->queue_run(slot->queue, &part, error))
        return false;
    // The next pass copies the entries to the device again, so they must hold the tallies as they are now.
    uint32_t last = part.event_count - 1;
    return backend->shares_host_memory ||
           backend->download(backend, entry_of(side, last), pass_entry_at(slot->device_input, last),
                             part.event_count * sizeof(struct pass_entry), error);
}

// Buffers hold no addresses, so they mean the same anywhere.
bool proof_side_take_over(struct proof_side *side, const struct proof_side *other, struct engine_error *error)
{
    for (uint32_t i = 0; i < side->pass.event_count; i++) {
        entry_of(side, i)->tally = entry_of(other, i)->tally;
        entry_of(side, i)->output_used = entry_of(other, i)->output_used;
    }
    const struct engine_slot *to = side->engine->slots, *from = other->engine->slots;
    memcpy(to->output, from->output, side->engine->output_bytes);
    memcpy(to->tallies, from->tallies, side->pass.event_count * sizeof *to->tallies);
    struct backend *backend = other->engine->backend;
    return backend->download(backend, to->arena, from->arena, side->arena_used, error);
}

const struct tally *proof_side_tally(const struct proof_side *side, uint32_t event)
{
    return &entry_of(side, event)->tally;
}

bool tallies_agree(const struct tally *a, const struct tally *b)
{
#define SAME(name) memcmp(&a->name, &b->name, sizeof a->name) == 0 &&
    return TALLY_ORDER_FREE(SAME) true;
}

bool proof_sides_agree(const struct proof_side *side, const struct proof_side *reference)
{
    const struct engine_slot *slot = side->engine->slots, *wanted = reference->engine->slots;
    for (uint32_t i = 0; i < reference->pass.event_count; i++) {
        const struct job *job = &reference->jobs[i];
        const struct tally *tally = &slot->tallies[i], *wanted_tally = &wanted->tallies[i];
        size_t bytes = job->phase == JOB_COUNTING
                           ? 0
                           : output_lay_out(NULL, job->wants, job->input.cell_count, wanted_tally).bytes;
        if (!tallies_agree(tally, wanted_tally) || tally->output_offset > side->engine->output_bytes - bytes ||
            memcmp(slot->output + tally->output_offset, wanted->output + wanted_tally->output_offset, bytes) != 0)
            return false;
    }
    return true;
}
