// An engine's life, and its slots' memory.
#include <stdlib.h>

#include "kernels/error.h"
#include "kernels/host/input.h"

static size_t entry_bytes(const struct engine *engine)
{
    return (size_t)ENGINE_ROUNDS * engine->backend->pass_events * sizeof(struct pass_entry);
}

static void *allocate(struct engine *engine, enum memory_kind kind, size_t bytes, struct engine_error *error)
{
    void *memory = engine->backend->allocate(engine->backend, kind, bytes, error);
    if (memory && kind == MEMORY_DEVICE && !engine->backend->shares_host_memory)
        engine->device_bytes += bytes;
    return memory;
}

static char *allocate_input(struct engine *engine, enum memory_kind kind, struct engine_error *error)
{
    char *memory = allocate(engine, kind, entry_bytes(engine) + engine->input_bytes, error);
    return memory ? memory + entry_bytes(engine) : NULL;
}

static bool slot_open(struct engine *engine, struct engine_slot *slot, struct engine_error *error)
{
    struct backend *backend = engine->backend;
    slot->engine = engine;
    slot->transfers = calloc(1 + (size_t)backend->pass_events * INPUT_TRANSFERS_PER_EVENT, sizeof *slot->transfers);
    if (!slot->transfers)
        return error_set(error, "out of memory");
    slot->input = allocate_input(engine, MEMORY_HOST, error);
    if (!slot->input)
        return false;
    slot->device_input = backend->shares_host_memory ? slot->input : allocate_input(engine, MEMORY_DEVICE, error);
    if (!slot->device_input)
        return false;
    slot->arena = allocate(engine, MEMORY_DEVICE, engine->arena_bytes, error);
    if (!slot->arena)
        return false;
    slot->output = allocate(engine, MEMORY_HOST, engine->output_bytes, error);
    if (!slot->output)
        return false;
    slot->tallies = allocate(engine, MEMORY_HOST, backend->pass_events * sizeof *slot->tallies, error);
    if (!slot->tallies)
        return false;
    slot->queue = backend->queue_open(backend, slot->input, slot->device_input, error);
    return slot->queue != NULL;
}

static void slot_close(const struct engine *engine, struct engine_slot *slot)
{
    struct backend *backend = engine->backend;
    if (slot->queue)
        backend->queue_close(slot->queue);
    if (slot->tallies)
        backend->release(backend, MEMORY_HOST, slot->tallies);
    if (slot->output)
        backend->release(backend, MEMORY_HOST, slot->output);
    if (slot->arena)
        backend->release(backend, MEMORY_DEVICE, slot->arena);
    if (slot->device_input && slot->device_input != slot->input)
        backend->release(backend, MEMORY_DEVICE, slot->device_input - entry_bytes(engine));
    if (slot->input)
        backend->release(backend, MEMORY_HOST, slot->input - entry_bytes(engine));
    slot_forget_results(slot);
    free(slot->jobs);
    free(slot->transfers);
}

static bool engine_open(struct engine *engine, struct engine_error *error)
{
    const struct resources *resources = &engine->resources;
    engine->input_bytes = (size_t)resources->input_mb << 20;
    engine->output_bytes = (size_t)resources->output_mb << 20;
    uint32_t slot_arena_mb =
        resources->slot_arena_mb ? resources->slot_arena_mb : engine->backend->default_slot_arena_mb;
    engine->arena_bytes = (size_t)min_u32(slot_arena_mb, resources->arena_mb) << 20;
    engine->large_arena_bytes = (size_t)resources->arena_mb << 20;
    if (engine->large_arena_bytes > engine->arena_bytes) {
        engine->large_arena = allocate(engine, MEMORY_DEVICE, engine->large_arena_bytes, error);
        if (!engine->large_arena)
            return false;
    }

    uint32_t slot_count = resources->slots ? resources->slots : engine->backend->default_slots;
    engine->slots = calloc(slot_count, sizeof *engine->slots);
    if (!engine->slots)
        return error_set(error, "out of memory");
    engine->slot_count = slot_count;
    for (uint32_t i = 0; i < slot_count; i++)
        if (!slot_open(engine, &engine->slots[i], error))
            return false;
    return true;
}

struct engine *engine_create_over(struct backend *backend, const struct resources *resources,
                                  const struct physics *physics, struct engine_error *error)
{
    struct engine *engine = calloc(1, sizeof *engine);
    if (!engine) {
        error_print(error, "out of memory");
        return NULL;
    }
    pthread_mutex_init(&engine->large_arena_lock, NULL);
    engine->backend = backend;
    engine->resources = *resources;
    engine->physics = *physics;
    if (engine_open(engine, error))
        return engine;
    engine_destroy(engine);
    return NULL;
}

struct engine *engine_create_on(const struct engine_config *config, backend_opener *open, struct engine_error *error)
{
    struct resources resources = {.spares_cpu = config->spares_cpu};
    struct physics physics = {0};
    struct backend *backend = settings_read(config, &resources, &physics, error) ? open(&resources, error) : NULL;
    struct engine *engine = backend ? engine_create_over(backend, &resources, &physics, error) : NULL;
    if (engine) {
        engine->kind = config->backend;
        engine->owns_backend = true;
    } else if (backend) {
        backend->close(backend);
    }
    return engine;
}

void engine_destroy(struct engine *engine)
{
    if (!engine)
        return;
    for (uint32_t i = 0; i < engine->slot_count; i++)
        slot_close(engine, &engine->slots[i]);
    free(engine->slots);
    if (engine->large_arena)
        engine->backend->release(engine->backend, MEMORY_DEVICE, engine->large_arena);
    for (struct pinned_range *range = engine->pinned, *next; range; range = next) {
        next = range->next;
        engine->backend->release(engine->backend, MEMORY_HOST, range->start);
        free(range);
    }
    pthread_mutex_destroy(&engine->large_arena_lock);
    if (engine->owns_backend)
        engine->backend->close(engine->backend);
    free(engine);
}

void engine_get_info(const struct engine *engine, struct engine_info *info)
{
    *info = (struct engine_info){
        .backend = engine->kind,
        .on_cpu = engine->backend->on_cpu,
        .slots = engine->slot_count,
        .max_cells = engine->resources.max_cells,
        .batch_events = engine->backend->pass_events,
        .input_bytes = engine->input_bytes,
        .arena_bytes = engine->large_arena_bytes,
        .arena_high_water_bytes = engine->arena_high_water,
        .device_bytes = engine->device_bytes,
        .reruns = engine->reruns,
    };
    snprintf(info->device, sizeof info->device, "%s", engine->backend->device);
}

struct engine_slot *engine_get_slot(struct engine *engine, uint32_t index)
{
    return index < engine->slot_count ? &engine->slots[index] : NULL;
}

void *engine_allocate_pinned(struct engine *engine, size_t bytes, struct engine_error *error)
{
    struct pinned_range *range = malloc(sizeof *range);
    char *start = range ? allocate(engine, MEMORY_HOST, bytes, error) : NULL;
    if (!range)
        error_print(error, "out of memory");
    if (!start) {
        free(range);
        return NULL;
    }
    *range = (struct pinned_range){engine->pinned, start, bytes};
    engine->pinned = range;
    return start;
}

void engine_timing_add(struct engine_timing *sum, const struct engine_timing *part, double weight)
{
    sum->copy_us += weight * part->copy_us;
    sum->compute_us += weight * part->compute_us;
    for (size_t stage = 0; stage < STAGE_COUNT; stage++)
        sum->stage_us[stage] += weight * part->stage_us[stage];
}

const char *engine_stage_name(uint32_t stage)
{
#define STAGE_NAME(id, function, scratch, when, name, ...) name,
    static const char *const names[] = {STAGE_LIST(STAGE_NAME)};
    _Static_assert(STAGE_COUNT <= ENGINE_MAX_STAGES, "engine_timing has a value for every stage");
    return stage < STAGE_COUNT ? names[stage] : NULL;
}

uint64_t engine_slot_progress(const struct engine_slot *slot)
{
    return slot->passes + (slot->awaits_large_arena ? slot->engine->large_passes : 0);
}

void *slot_keep(struct engine_slot *slot, size_t bytes)
{
    struct kept_block *block = malloc(sizeof *block + bytes);
    if (!block)
        return NULL;
    block->next = slot->kept;
    slot->kept = block;
    return block->bytes;
}

void slot_forget_results(struct engine_slot *slot)
{
    while (slot->kept) {
        struct kept_block *next = slot->kept->next;
        free(slot->kept);
        slot->kept = next;
    }
}

void engine_slot_reset(struct engine_slot *slot)
{
    slot_forget_results(slot);
    slot->input_used = 0;
}
