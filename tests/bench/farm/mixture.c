// The events of a soak.
#include "client/cli/message.h"
#include "client/cli/options.h"
#include "client/toolkit/simulator/simulator.h"
#include "tests/bench/farm/request_mix.h"
#include "tests/support/feed.h"

// Most events are small, or a million of them would take minutes of a card.
static const struct {
    double size;  // as a multiple of the usual number of collisions
    double share; // of the requests
} sizes[] = {{0, 0.02}, {0.01, 0.3}, {0.03, 0.25}, {0.1, 0.15}, {0.3, 0.08}, {1, 0.1}, {2, 0.002}};

static const struct recipe recipes[] = {
    {.form = KNOWN_REQUEST_COMPACT},
    {.form = KNOWN_REQUEST_EXACT},
    {.form = KNOWN_REQUEST_POINTS},
    {.region = true},
    {.clusters = true},
    {.clusters = true, .form = KNOWN_REQUEST_EXACT, .options[GBTS_OPTION_CELLS] = 1},
    {.options[GBTS_OPTION_TRIPLETS] = 1, .options[GBTS_OPTION_COVARIANCE] = 1},
    {.options[GBTS_OPTION_MIN_HITS] = 3, .options[GBTS_OPTION_MEASUREMENTS] = 1},
    {.options[GBTS_OPTION_MIN_PT] = 600, .options[GBTS_OPTION_CELLS] = 1},
    {.options[GBTS_OPTION_MIN_PT] = 2000, .options[GBTS_OPTION_BEAM_X] = 0.1, .options[GBTS_OPTION_BEAM_Y] = -0.1},
};

enum {
    SIZES = COUNT_OF(sizes),
    RECIPES = COUNT_OF(recipes),
    SMALL = 2,  // the index in `sizes` of the event that is shuffled or made bad
    PLAIN = 16, // the weight of a plain request, where each other recipe has 1
};

bool simulate_cells(const Gbts__Geometry *geometry, uint32_t collisions, uint64_t index, struct event_cells *cells)
{
    struct failure failure;
    *cells = (struct event_cells){0};
    struct simulation settings = simulation_defaults();
    settings.collisions = collisions;
    settings.noise = collisions / 200.0; // so that all cells are in proportion to the collisions
    struct simulator *simulator = simulator_create(geometry, &failure);
    bool done = simulator && feed_simulate_cells(simulator, &settings, index, cells, &failure);
    simulator_destroy(simulator);
    return done || !message_error("%s", failure.message);
}

// The layer's module that lies nearest to the positive x axis.
static size_t module_on_axis(const Gbts__Geometry *geometry, size_t layer)
{
    size_t nearest = 0;
    double least = INFINITY;
    for (size_t i = 0; i < geometry->modules->n_id; i++) {
        const float *centre = &geometry->centre[3 * i];
        double angle = atan2f(hypotf(centre[1], centre[2]), centre[0]);
        if (geometry->modules->layer[i] == (int32_t)layer && angle < least) {
            least = angle;
            nearest = i;
        }
    }
    return nearest;
}

bool burst_cells(const Gbts__Geometry *geometry, uint64_t count, struct event_cells *cells)
{
    *cells = (struct event_cells){0};
    size_t barrels = 0;
    for (size_t layer = 0; layer < geometry->n_layers; layer++)
        barrels += geometry->layers[layer]->type == GBTS__LAYER__TYPE__BARREL;
    struct random random = {1};
    for (size_t layer = 0; layer < geometry->n_layers; layer++) {
        if (geometry->layers[layer]->type != GBTS__LAYER__TYPE__BARREL)
            continue;
        size_t module = module_on_axis(geometry, layer);
        const Gbts__ModuleDesign *design = geometry->modules->designs[geometry->modules->design[module]];
        for (uint64_t i = 0; i * barrels < count; i++) {
            uint32_t channel0 = random_bits(&random) % design->axis0->channels;
            uint32_t channel1 = random_bits(&random) % design->axis1->channels;
            if (!event_cells_append(cells, geometry->modules->id[module], channel0, channel1, 0.1F))
                return !message_error("out of memory");
        }
    }
    return barrels > 0 || !message_error("a burst needs a detector with barrels");
}

static bool add_single_events(struct request_mix *mix, const struct event_cells *cells, double share)
{
    double unit = share / (PLAIN + RECIPES - 1);
    for (size_t i = 0; i < RECIPES; i++)
        if (!request_mix_add(mix, &recipes[i], &(struct portion){cells, GBTS_OK}, 1, i == 0 ? PLAIN * unit : unit))
            return false;
    return true;
}

// A bad event alone, and between two good ones.
static bool add_bad_event(struct request_mix *mix, const struct event_cells *good, const struct event_cells *bad)
{
    const struct recipe exact = {.form = KNOWN_REQUEST_EXACT};
    const struct portion three[] = {{good, GBTS_OK}, {bad, GBTS_ERROR_BAD_EVENT}, {good, GBTS_OK}};
    return request_mix_add(mix, &exact, &three[1], 1, 0.005) &&
           request_mix_add(mix, &exact, three, COUNT_OF(three), 0.005);
}

// Gives one cell a bad module, then a bad channel, then a bad activation.
static bool add_flaws(struct request_mix *mix, const struct event_cells *good, struct event_cells *cells)
{
    if (cells->count == 0)
        return !message_error("the simulation lit no cell of this detector");
    size_t at = cells->count / 2;
    uint64_t module = cells->module[at];
    cells->module[at] = UINT64_MAX;
    if (!add_bad_event(mix, good, cells))
        return false;
    cells->module[at] = module;
    cells->channel0[at] = UINT32_MAX;
    if (!add_bad_event(mix, good, cells))
        return false;
    cells->channel0[at] = 0;
    cells->activation[at] = NAN;
    return add_bad_event(mix, good, cells);
}

static bool add_unusual_requests(struct request_mix *mix, struct event_cells events[SIZES])
{
    struct portion batch[12]; // more than one launch takes
    for (size_t i = 0; i < COUNT_OF(batch); i++)
        batch[i] = (struct portion){&events[i % (SMALL + 2)], GBTS_OK};
    const struct recipe bad_option = {.options[GBTS_OPTION_MIN_PT] = 1}, exact = {.form = KNOWN_REQUEST_EXACT};
    if (!request_mix_add(mix, &recipes[0], batch, COUNT_OF(batch), 0.03) ||
        !request_mix_add(mix, &bad_option, &(struct portion){&events[SMALL], GBTS_ERROR_OPTION}, 1, 0.008))
        return false;
    feed_shuffle_cells(&events[SMALL], false, &(struct random){1});
    return request_mix_add(mix, &exact, &(struct portion){&events[SMALL], GBTS_OK}, 1, 0.03) &&
           add_flaws(mix, &events[SMALL - 1], &events[SMALL]);
}

bool request_mix_add_mixture(struct request_mix *mix, const Gbts__Geometry *geometry, uint32_t usual)
{
    struct event_cells events[SIZES] = {0};
    bool done = true;
    for (size_t i = 0; done && i < SIZES; i++)
        done = simulate_cells(geometry, (uint32_t)ceil(sizes[i].size * usual), i, &events[i]) &&
               add_single_events(mix, &events[i], sizes[i].share);
    done = done && add_unusual_requests(mix, events);
    for (size_t i = 0; i < SIZES; i++)
        event_cells_free(&events[i]);
    return done;
}
