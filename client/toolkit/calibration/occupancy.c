#include "client/toolkit/calibration/occupancy.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/toolkit/detector/plane.h"
#include "client/toolkit/files/array.h"
#include "proto/module_table.h"
#include "proto/support/hash.h"

enum {
    MAX_CHANNEL_SLOTS = 1 << 22,   // 64 MiB
    MAX_MAPPED_CHANNELS = 1 << 26, // 128 MiB
};

// A cell or a space point.
struct hit {
    uint64_t key;
    float activation;
};

static bool take_conditions(struct occupancy *occupancy, const Gbts__Conditions *conditions, struct failure *failure)
{
    const Gbts__ModuleTable *table = occupancy->geometry->modules;
    for (size_t i = 0; i < conditions->n_module; i++) {
        size_t module = module_table_find(table, conditions->module[i]);
        if (module == MODULE_NOT_FOUND)
            return FAILED(failure, "module %" PRIu64 " is not in the geometry", conditions->module[i]);
        occupancy->modules[module].threshold = conditions->threshold[i];
    }
    struct channel_list *masked = &occupancy->masked;
    for (size_t i = 0; i < conditions->n_masked_module; i++) {
        size_t module = module_table_find(table, conditions->masked_module[i]);
        const Gbts__ModuleDesign *design =
            module == MODULE_NOT_FOUND ? NULL : module_design(occupancy->geometry, module);
        uint32_t channel0 = conditions->masked_channel0[i], channel1 = conditions->masked_channel1[i];
        if (!design || channel0 >= design->axis0->channels || channel1 >= design->axis1->channels)
            return FAILED(failure, "a masked channel of module %" PRIu64 " is not in the geometry",
                          conditions->masked_module[i]);
        if (!ARRAY_PUSH(masked->keys, masked->count, masked->capacity, channel_key(module, channel0, channel1)))
            return FAILED(failure, OUT_OF_MEMORY);
    }
    array_sort(masked->keys, masked->count, sizeof *masked->keys, compare_ids);
    return true;
}

bool occupancy_create(struct occupancy *occupancy, const Gbts__Geometry *geometry, const Gbts__Conditions *conditions,
                      struct failure *failure)
{
    *occupancy = (struct occupancy){geometry, .modules = calloc(geometry->modules->n_id, sizeof *occupancy->modules),
                                    .channels.max_slots = MAX_CHANNEL_SLOTS, .seen.max_slots = MAX_CHANNEL_SLOTS};
    if (!occupancy->modules)
        return FAILED(failure, OUT_OF_MEMORY);
    if (conditions->fingerprint != module_table_fingerprint(geometry->modules))
        return FAILED(failure, "they were made for another geometry's modules");
    return take_conditions(occupancy, conditions, failure);
}

bool occupancy_is_masked(const struct occupancy *occupancy, uint64_t key)
{
    const struct channel_list *masked = &occupancy->masked;
    return masked->count && bsearch(&key, masked->keys, masked->count, sizeof key, compare_ids);
}

// In order, with those of one channel summed. Returns their number.
static size_t sort_cells(const Gbts__ModuleTable *table, const struct event_cells *cells, struct hit *hits)
{
    for (size_t i = 0, module = 0; i < cells->count; i++) {
        if (table->id[module] != cells->module[i])
            module = module_table_find(table, cells->module[i]);
        hits[i] = (struct hit){channel_key(module, cells->channel0[i], cells->channel1[i]), cells->activation[i]};
    }
    array_sort(hits, cells->count, sizeof *hits, compare_ids);
    size_t count = 0;
    for (size_t i = 0; i < cells->count; i++) {
        if (count > 0 && hits[count - 1].key == hits[i].key)
            hits[count - 1].activation += hits[i].activation;
        else
            hits[count++] = hits[i];
    }
    return count;
}

// A hash of its position stands in for a point's channel.
static size_t sort_points(const Gbts__ModuleTable *table, const struct event_points *points, struct hit *hits)
{
    for (size_t i = 0; i < points->count; i++) {
        const struct event_point *point = &points->items[i];
        uint32_t place = (uint32_t)hash_bytes(HASH_START, point->position, sizeof point->position);
        hits[i].key = channel_key(module_table_find(table, point->module), 0, 0) | place;
    }
    array_sort(hits, points->count, sizeof *hits, compare_ids);
    return points->count;
}

// Whether no earlier cell touches this one. Nearly every cluster has just one such cell. `below` is the first cell that
// may, and only moves on.
static bool starts_cluster(const struct hit *cells, size_t at, size_t *below)
{
    const uint64_t row = channel_key(0, 0, 1), key = cells[at].key;
    while (cells[*below].key + row + 1 < key)
        ++*below;
    return cells[*below].key + row > key + 1 && (at == 0 || cells[at - 1].key + 1 != key);
}

// The cells are those of one module. False when memory runs out.
static bool count_cells(struct occupancy *occupancy, struct hit *cells, size_t count, uint32_t *clusters)
{
    size_t index = KEY_MODULE(cells[0].key), kept = 0, below = 0;
    struct module_occupancy *module = &occupancy->modules[index];
    const Gbts__ModuleDesign *design = module_design(occupancy->geometry, index);
    size_t row = design->axis0->channels, channels = row * design->axis1->channels;
    if (!module->map && module->cells >= channels && occupancy->mapped_channels + channels <= MAX_MAPPED_CHANNELS) {
        module->map = calloc(channels, sizeof *module->map);
        if (!module->map)
            return false;
        occupancy->mapped_channels += channels;
    }
    *clusters = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t key = cells[i].key;
        if (cells[i].activation <= module->threshold || occupancy_is_masked(occupancy, key))
            continue;
        cells[kept] = cells[i];
        *clusters += starts_cluster(cells, kept++, &below);
        if (!channel_counts_add(&occupancy->channels, key))
            return false;
        if (module->map) {
            uint16_t *lit = &module->map[KEY_CHANNEL1(key) * row + KEY_CHANNEL0(key)];
            *lit += *lit < UINT16_MAX;
        }
    }
    module->cells += kept;
    return true;
}

static void count_hits(struct module_occupancy *module, uint32_t hits)
{
    module->hits += hits;
    if (hits > module->busiest[0]) {
        module->busiest[1] = module->busiest[0];
        module->busiest[0] = hits;
    } else if (hits > module->busiest[1]) {
        module->busiest[1] = hits;
    }
}

static bool count_event(struct occupancy *occupancy, struct hit *hits, size_t count, bool is_points, bool *is_repeat)
{
    uint64_t hash = HASH_START;
    for (size_t i = 0; i < count; i++)
        hash = hash_words(hash, &hits[i].key, sizeof hits[i].key);
    *is_repeat = count > 0 && channel_counts_get(&occupancy->seen, hash) > 0;
    if (*is_repeat)
        return true;
    occupancy->events++;
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t module = KEY_MODULE(hits[first].key);
        while (end < count && KEY_MODULE(hits[end].key) == module)
            end++;
        uint32_t clusters = (uint32_t)(end - first);
        if (!is_points && !count_cells(occupancy, hits + first, end - first, &clusters))
            return false;
        count_hits(&occupancy->modules[module], clusters);
    }
    return channel_counts_add(&occupancy->seen, hash);
}

bool occupancy_add(struct occupancy *occupancy, const struct event_input *event, bool *is_repeat,
                   struct failure *failure)
{
    const Gbts__ModuleTable *table = occupancy->geometry->modules;
    struct module_lookup lookup = module_lookup_of_table(table);
    if (!event_points_check(&event->points, &lookup, failure) ||
        !event_cells_encode(&event->cells, &lookup, NULL, failure))
        return false;
    struct hit *hits = calloc(event->points.count + event->cells.count + 1, sizeof *hits);
    if (!hits)
        return FAILED(failure, OUT_OF_MEMORY);
    size_t count = event->is_points ? sort_points(table, &event->points, hits) : sort_cells(table, &event->cells, hits);
    bool counted = count_event(occupancy, hits, count, event->is_points, is_repeat);
    free(hits);
    return counted || FAILED(failure, OUT_OF_MEMORY);
}

void occupancy_free(struct occupancy *occupancy)
{
    for (size_t i = 0; occupancy->modules && i < occupancy->geometry->modules->n_id; i++)
        free(occupancy->modules[i].map);
    free(occupancy->modules);
    free(occupancy->channels.slots);
    free(occupancy->masked.keys);
    free(occupancy->seen.slots);
    *occupancy = (struct occupancy){0};
}
