#include "tests/bench/event_set.h"

#include <stdlib.h>

#include "client/cli/message.h"
#include "client/toolkit/simulator/simulator.h"
#include "server/config/detector_files.h"

static bool simulate(struct event_set *set, const struct event_set_source *source, struct failure *failure)
{
    if (source->simulated == 0)
        return true;
    struct simulator *simulator = simulator_create(source->geometry, failure);
    struct simulation settings = simulation_defaults();
    settings.collisions = (uint32_t)source->collisions;
    settings.noise = source->noise;
    bool done = simulator != NULL;
    for (uint64_t i = 0; done && i < source->simulated; i++)
        done = feed_simulate_cells(simulator, &settings, i, &set->cells[set->count++], failure);
    simulator_destroy(simulator);
    return done;
}

static bool light_a_module(struct event_cells *cells, const Gbts__ModuleTable *table)
{
    size_t module = 0;
    while (module + 1 < table->n_id && table->layer[module] < 0)
        module++;
    const Gbts__ModuleDesign *design = table->designs[table->design[module]];
    for (uint32_t channel1 = 0; channel1 < design->axis1->channels; channel1++)
        for (uint32_t channel0 = 0; channel0 < design->axis0->channels; channel0++)
            if (!event_cells_append(cells, table->id[module], channel0, channel1, 100 * design->activation_scale))
                return false;
    return true;
}

static bool gather(struct event_set *set, const struct event_set_source *source, struct failure *failure)
{
    size_t capacity = source->files.count + source->simulated + 1;
    set->cells = calloc(capacity, sizeof *set->cells);
    set->expected = calloc(capacity, sizeof(struct snapshot *));
    if (!set->cells || !set->expected)
        return FAILED(failure, "out of memory");
    for (size_t i = 0; i < source->files.count; i++)
        if (!event_read(source->files.items[i], &set->cells[set->count++], failure))
            return false;
    if (!simulate(set, source, failure))
        return false;
    if (source->full_module && !light_a_module(&set->cells[0], source->geometry->modules))
        return FAILED(failure, "out of memory");
    set->count += source->full_module && set->count == 0;
    return set->count > 0 || FAILED(failure, "name an event, or ask for simulated ones");
}

bool event_set_make(struct event_set *set, const struct event_set_source *source)
{
    struct failure failure;
    *set = (struct event_set){0};
    if (!gather(set, source, &failure))
        return !message_error("%s", failure.message);
    struct random random = {1};
    for (size_t i = 0; i < set->count; i++) {
        feed_keep_seeding_cells(&set->cells[i], source->geometry);
        if (!feed_sort_cells(&set->cells[i]))
            return !message_error("out of memory");
        if (source->shuffled)
            feed_shuffle_cells(&set->cells[i], true, &random);
    }
    return true;
}

static bool learn_result(struct event_set *set, size_t index, const Gbts__Geometry *geometry, struct engine_slot *slot,
                         struct engine_event *event)
{
    struct engine_result result;
    struct engine_error error;
    engine_slot_reset(slot);
    if (!feed_cells(slot, &set->cells[index], geometry, event))
        return !message_error("event %zu does not fit the input buffer or the compact form", index);
    if (!engine_run(slot, event, 1, &result, NULL, &error))
        return !message_error("%s", error.message);
    if (result.status != ENGINE_OK)
        return !message_error("event %zu: %s", index, result.message);
    double share = 1.0 / (double)set->count;
    set->mean_cells += share * result.counts.cells;
    set->mean_pairs += share * result.counts.pairs_tried;
    set->mean_edges += share * result.counts.edges;
    set->mean_candidates += share * result.counts.candidates;
    set->mean_seeds += share * result.seeds.count;
    set->expected[index] = snapshot_take(&result);
    return set->expected[index] || !message_error("out of memory");
}

bool event_set_learn_results(struct event_set *set, const Gbts__Geometry *geometry, struct engine_config config,
                             const struct engine_options *options)
{
    struct engine_error error;
    config.backend = ENGINE_BACKEND_CPU;
    engine_config_set(&config, "slots", 1, &error);
    engine_config_set(&config, "cpu-threads", 1, &error);
    struct engine *engine = engine_create(&config, &error);
    struct engine_detector *detector = engine ? detector_from_messages(engine, geometry, NULL, &error) : NULL;
    bool done = detector || !message_error("%s", error.message);
    struct engine_event event = {.detector = detector, .options = options};
    for (size_t i = 0; done && i < set->count; i++)
        done = learn_result(set, i, geometry, engine_get_slot(engine, 0), &event);
    engine_detector_destroy(detector);
    engine_destroy(engine);
    return done;
}

void event_set_free(struct event_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        event_cells_free(&set->cells[i]);
        free(set->expected[i]);
    }
    free(set->cells);
    free(set->expected);
}
