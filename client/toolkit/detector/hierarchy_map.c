#include "client/toolkit/detector/hierarchy_map.h"

#include <stdlib.h>

#include "client/toolkit/files/array.h"
#include "proto/support/count_of.h"

enum {
    MAX_ENTRIES = 1 << 18,
    MAX_EXTRA = 0xff,
};

bool hierarchy_id(const struct json_value *object, const char *name, uint64_t *id, struct failure *failure)
{
    static const char *const keys[] = {"volume", "layer", "sensitive", "extra", "boundary", "approach", "value", NULL};
    static const struct {
        uint32_t max, shift;
    } fields[] = {{0xff, 56}, {0xfff, 36}, {0xfffff, 8}, {MAX_EXTRA, 0}, {0xff, 48}, {0xff, 28}};
    *id = 0;
    if (!value_object(object, name, keys, failure))
        return false;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const struct json_value *field = value_member(object, keys[i]);
        uint32_t number = 0;
        if (field && !value_whole(field, keys[i], 0, fields[i].max, &number, failure))
            return false;
        *id |= (uint64_t)number << fields[i].shift;
    }
    return true;
}

bool hierarchy_map_add(struct hierarchy_map *map, const struct json_value *entry, struct failure *failure)
{
    struct hierarchy_key key = {.entry = map->added++};
    if (map->added > MAX_ENTRIES)
        return FAILED(failure, "too large: such a file may have %d entries", MAX_ENTRIES);
    if (!hierarchy_id(entry, "it", &key.id, failure))
        return false;
    // No module lies under a boundary or an approach surface.
    return !module_id_is_of_acts(key.id) || ARRAY_PUSH(map->keys, map->count, map->capacity, key) ||
           FAILED(failure, OUT_OF_MEMORY);
}

bool hierarchy_map_finish(struct hierarchy_map *map, struct failure *failure)
{
    if (map->added == 0)
        return FAILED(failure, "'entries' is missing or empty; it must be a list of 1 to %d", MAX_ENTRIES);
    array_sort(map->keys, map->count, sizeof *map->keys, compare_ids);
    for (size_t i = 1; i < map->count; i++) {
        struct module_numbers numbers = module_id_unpack(map->keys[i].id);
        if (map->keys[i].id == map->keys[i - 1].id)
            return FAILED(failure, "two entries are for volume %u, layer %u, sensitive %u", numbers.volume,
                          numbers.layer, numbers.module);
    }
    return true;
}

// Among the entries for this volume, layer and module, the last whose extra number is at most max_extra.
static size_t find_level(const struct hierarchy_map *map, struct module_numbers numbers, uint8_t max_extra)
{
    uint64_t id = module_id_pack(numbers);
    size_t low = 0, high = map->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (map->keys[middle].id <= (id | max_extra))
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && map->keys[low - 1].id >= id ? map->keys[low - 1].entry : NO_ENTRY;
}

// ACTS does not compare extra numbers: it takes the last entry that sorts before the module and fits in the others.
size_t hierarchy_map_find(const struct hierarchy_map *map, struct module_numbers module, uint8_t extra)
{
    size_t entry = find_level(map, module, extra);
    if (entry == NO_ENTRY)
        entry = find_level(map, (struct module_numbers){module.volume, module.layer, 0}, MAX_EXTRA);
    if (entry == NO_ENTRY)
        entry = find_level(map, (struct module_numbers){module.volume, 0, 0}, MAX_EXTRA);
    return entry != NO_ENTRY ? entry : find_level(map, (struct module_numbers){0}, 0);
}

void hierarchy_map_free(struct hierarchy_map *map)
{
    free(map->keys);
    *map = (struct hierarchy_map){0};
}
