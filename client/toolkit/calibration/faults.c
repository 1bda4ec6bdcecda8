#include "client/toolkit/calibration/faults.h"

#include <stdlib.h>

#include "client/toolkit/calibration/rings.h"
#include "client/toolkit/calibration/track_sample.h"
#include "client/toolkit/detector/plane.h"
#include "client/toolkit/files/array.h"

// Sound modules and channels differ too, by their distance from the beam and their size, and hits come in jets. So each
// test takes the usual rate times one of these as its mean.
#define DEAD_FACTOR 0.5
#define HOT_MODULE_FACTOR 10
#define HOT_CHANNEL_FACTOR 20

enum {
    MIN_PEERS = 3,
    MANY_LAYER_HITS = 500,
    MIN_HOT_EVENTS = 3,
    UNSEEN_HITS = 3,   // a mean that can well give a count of 0
    NEIGHBOURHOOD = 2, // channels on each side
};

struct search {
    const struct occupancy *occupancy;
    struct faults *faults;
    double module_surprise, channel_surprise; // -log of the chance below which one test fails
    double *hits;                             // of each module, without those of its hot channels
    double *peers;                            // room for a ring's counts
};

// At most -log of the chance that a Poisson count reaches `seen`. Each term of the tail is less than the one before
// by mean / (seen + 1).
static double excess_surprise(double seen, double mean)
{
    if (seen <= mean)
        return 0;
    return mean - seen * log(mean) + lgamma(seen + 1) + log1p(-mean / (seen + 1));
}

// The count that one of these peers should at least have: the lower quartile of those that have any. It is 0 unless
// half of them do, since then the hits may be a jet's. Reorders the counts.
static double usual_count(double *counts, size_t count)
{
    size_t lit = 0;
    for (size_t i = 0; i < count; i++)
        if (counts[i] > 0)
            counts[lit++] = counts[i];
    return lit >= MIN_PEERS && 2 * lit >= count ? quantile(counts, lit, 0.25) : 0;
}

static bool add_fault(struct search *search, enum fault_kind kind, struct fault fault)
{
    struct fault_list *list = &search->faults->of[kind];
    return ARRAY_PUSH(list->items, list->count, list->capacity, fault);
}

static double channel_count(const struct occupancy *occupancy, size_t module)
{
    const Gbts__ModuleDesign *design = module_design(occupancy->geometry, module);
    return (double)design->axis0->channels * design->axis1->channels;
}

static bool is_hot_channel(const struct search *search, size_t module, double seen, double *usual)
{
    *usual = fmax((double)search->occupancy->modules[module].cells, seen) / channel_count(search->occupancy, module);
    return seen >= MIN_HOT_EVENTS && excess_surprise(seen, HOT_CHANNEL_FACTOR * *usual) > search->channel_surprise;
}

static bool find_hot_channels(struct search *search)
{
    const struct channel_counts *counts = &search->occupancy->channels;
    for (size_t i = 0; i < counts->slot_count; i++) {
        struct fault fault = {counts->slots[i].key, counts->slots[i].count, 0};
        size_t module = KEY_MODULE(fault.key);
        if (fault.seen == 0 || !is_hot_channel(search, module, fault.seen, &fault.usual))
            continue;
        search->hits[module] = fmax(search->hits[module] - fault.seen, 0);
        if (!add_fault(search, HOT_CHANNEL, fault))
            return false;
    }
    return true;
}

static double usual_nearby(const uint16_t *map, int64_t columns, int64_t rows, int64_t column, int64_t row)
{
    double counts[(2 * NEIGHBOURHOOD + 1) * (2 * NEIGHBOURHOOD + 1)];
    size_t count = 0;
    for (int64_t y = row - NEIGHBOURHOOD; y <= row + NEIGHBOURHOOD; y++)
        for (int64_t x = column - NEIGHBOURHOOD; x <= column + NEIGHBOURHOOD; x++)
            if (x >= 0 && x < columns && y >= 0 && y < rows)
                counts[count++] = map[y * columns + x];
    return usual_count(counts, count);
}

static bool find_dead_channels(struct search *search, size_t module)
{
    const struct occupancy *occupancy = search->occupancy;
    const uint16_t *map = occupancy->modules[module].map;
    double mean = (double)occupancy->modules[module].cells / channel_count(occupancy, module);
    if (!map || DEAD_FACTOR * mean <= search->channel_surprise)
        return true;
    search->faults->of[DEAD_CHANNEL].tested_modules++;
    const Gbts__ModuleDesign *design = module_design(occupancy->geometry, module);
    uint32_t columns = design->axis0->channels, rows = design->axis1->channels;
    for (uint32_t row = 0; row < rows; row++) {
        for (uint32_t column = 0; column < columns; column++) {
            uint64_t key = channel_key(module, column, row);
            if (map[(size_t)row * columns + column] || occupancy_is_masked(occupancy, key))
                continue;
            double usual = usual_nearby(map, columns, rows, column, row);
            if (DEAD_FACTOR * usual > search->channel_surprise &&
                !add_fault(search, DEAD_CHANNEL, (struct fault){key, 0, usual}))
                return false;
        }
    }
    return true;
}

// Where most of a ring is dead, the rest stand far above its median without being hot.
static bool is_one_of_many(const struct search *search, const struct ring_member *members, size_t count, size_t module)
{
    const struct module_occupancy *modules = search->occupancy->modules;
    size_t alike = 0, silent = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t hits = modules[members[i].module].hits;
        alike += hits * HOT_MODULE_FACTOR >= modules[module].hits;
        silent += hits == 0;
    }
    return 2 * alike > count - silent;
}

static bool test_ring(struct search *search, const struct ring_member *members, size_t count)
{
    const struct occupancy *occupancy = search->occupancy;
    for (size_t i = 0; i < count; i++)
        search->peers[i] = search->hits[members[i].module];
    double median = quantile(search->peers, count, 0.5), least = usual_count(search->peers, count);
    double most = HOT_MODULE_FACTOR * (fmax(median, least) + UNSEEN_HITS);
    bool shows_dead = DEAD_FACTOR * least > search->module_surprise;
    bool shows_hot = count > MIN_PEERS && occupancy->events >= MIN_HOT_EVENTS;
    search->faults->of[DEAD_MODULE].tested_modules += shows_dead ? count : 0;
    search->faults->of[HOT_MODULE].tested_modules += shows_hot ? count : 0;
    for (size_t i = 0; i < count; i++) {
        size_t index = members[i].module;
        const struct module_occupancy *module = &occupancy->modules[index];
        struct fault fault = {channel_key(index, 0, 0), (double)module->hits, median};
        if (shows_dead && module->hits == 0 && !add_fault(search, DEAD_MODULE, fault))
            return false;
        // A shower can fill a module once or twice.
        double steady = search->hits[index] - module->busiest[0] - module->busiest[1];
        if (shows_hot && excess_surprise(steady, most) > search->module_surprise &&
            !is_one_of_many(search, members, count, index)) {
            search->hits[index] = 0;
            if (!add_fault(search, HOT_MODULE, fault))
                return false;
        }
    }
    return true;
}

static bool find_silent_layers(struct search *search, const struct ring_member *members, size_t count)
{
    const Gbts__ModuleTable *table = search->occupancy->geometry->modules;
    struct faults *faults = search->faults;
    size_t layers = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t layer = (size_t)table->layer[members[first].module];
        double hits = 0;
        for (; end < count && (size_t)table->layer[members[end].module] == layer; end++)
            hits += (double)search->occupancy->modules[members[end].module].hits;
        search->peers[layers++] = hits;
        if (hits == 0 &&
            !ARRAY_PUSH(faults->silent_layers, faults->silent_layer_count, faults->silent_layer_capacity, layer))
            return false;
    }
    if (usual_count(search->peers, layers) < MANY_LAYER_HITS)
        faults->silent_layer_count = 0;
    return true;
}

static bool run_tests(struct search *search, struct ring_member *members)
{
    const struct occupancy *occupancy = search->occupancy;
    const Gbts__ModuleTable *table = occupancy->geometry->modules;
    struct faults *faults = search->faults;
    double channels = 0, all_hits = 0, sound_hits = 0;
    size_t live = 0;
    for (size_t i = 0; i < table->n_id; i++) {
        if (table->layer[i] < 0 || isinf(occupancy->modules[i].threshold))
            continue;
        members[live++].module = i;
        channels += channel_count(occupancy, i);
        all_hits += search->hits[i] = (double)occupancy->modules[i].hits;
    }
    faults->live_modules = live;
    search->module_surprise = log(FAULT_KINDS * (double)live / FALSE_ALARM_RATE);
    search->channel_surprise = log(FAULT_KINDS * channels / FALSE_ALARM_RATE);
    bool ok = find_hot_channels(search);
    rings_sort(members, live, occupancy->geometry);
    ok = ok && find_silent_layers(search, members, live);
    for (size_t first = 0, end = 0; ok && first < live; first = end) {
        while (end < live && members[end].ring == members[first].ring)
            end++;
        ok = test_ring(search, members + first, end - first);
    }
    for (size_t i = 0; ok && i < live; i++) {
        size_t module = members[i].module;
        double usual;
        faults->of[HOT_CHANNEL].tested_modules +=
            occupancy->channels.used && is_hot_channel(search, module, (double)occupancy->events, &usual);
        sound_hits += search->hits[module];
        ok = find_dead_channels(search, module);
    }
    faults->noise_share = sound_hits > 0 ? 1 - sound_hits / all_hits : 0;
    return ok;
}

bool faults_find(struct faults *faults, const struct occupancy *occupancy)
{
    *faults = (struct faults){0};
    size_t modules = occupancy->geometry->modules->n_id;
    struct search search = {occupancy, faults, .hits = calloc(modules, sizeof *search.hits),
                            .peers = calloc(modules, sizeof *search.peers)};
    struct ring_member *members = calloc(modules, sizeof *members);
    bool ok = search.hits && search.peers && members && run_tests(&search, members);
    for (struct fault_list *list = faults->of; list < faults->of + FAULT_KINDS; list++)
        array_sort(list->items, list->count, sizeof *list->items, compare_ids);
    free(search.hits);
    free(search.peers);
    free(members);
    return ok;
}

void faults_free(struct faults *faults)
{
    for (int kind = 0; kind < FAULT_KINDS; kind++)
        free(faults->of[kind].items);
    free(faults->silent_layers);
    *faults = (struct faults){0};
}

// A column of the conditions does not record its capacity.
#define GROW(column, count, more) ARRAY_RESERVE(column, (size_t){count}, (count) + (more))

static bool turn_off(const struct fault_list *list, const Gbts__ModuleTable *modules, Gbts__Conditions *to)
{
    size_t listed = to->n_module;
    if (!GROW(to->module, listed, list->count) || !GROW(to->threshold, listed, list->count) ||
        !GROW(to->shift_u, listed, list->count) || !GROW(to->shift_v, listed, list->count))
        return false;
    for (size_t i = 0; i < list->count; i++) {
        uint64_t id = modules->id[KEY_MODULE(list->items[i].key)];
        size_t row = 0;
        while (row < listed && to->module[row] != id)
            row++;
        if (row == listed) {
            row = to->n_module++;
            to->module[row] = id;
            to->shift_u[row] = to->shift_v[row] = 0;
        }
        to->threshold[row] = INFINITY;
    }
    to->n_threshold = to->n_shift_u = to->n_shift_v = to->n_module;
    return true;
}

static bool mask(const struct fault_list *list, const Gbts__ModuleTable *modules, Gbts__Conditions *to)
{
    size_t listed = to->n_masked_module;
    if (!GROW(to->masked_module, listed, list->count) || !GROW(to->masked_channel0, listed, list->count) ||
        !GROW(to->masked_channel1, listed, list->count))
        return false;
    for (size_t i = 0; i < list->count; i++) {
        uint64_t key = list->items[i].key;
        to->masked_module[to->n_masked_module++] = modules->id[KEY_MODULE(key)];
        to->masked_channel0[to->n_masked_channel0++] = KEY_CHANNEL0(key);
        to->masked_channel1[to->n_masked_channel1++] = KEY_CHANNEL1(key);
    }
    return true;
}

bool faults_store(const struct faults *faults, const Gbts__ModuleTable *modules, Gbts__Conditions *conditions)
{
    return turn_off(&faults->of[HOT_MODULE], modules, conditions) &&
           turn_off(&faults->of[DEAD_MODULE], modules, conditions) &&
           mask(&faults->of[HOT_CHANNEL], modules, conditions) && mask(&faults->of[DEAD_CHANNEL], modules, conditions);
}
