#include "client/toolkit/files/hit_map.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/toolkit/files/array.h"

bool hit_map_add(struct hit_map *map, uint64_t id, uint64_t value)
{
    struct hit_entry entry = {id, value};
    return ARRAY_PUSH(map->entries, map->count, map->capacity, entry);
}

bool hit_map_finish(struct hit_map *map, const char *path, struct failure *failure)
{
    array_sort(map->entries, map->count, sizeof *map->entries, compare_ids);
    for (size_t i = 1; i < map->count; i++)
        if (map->entries[i].id == map->entries[i - 1].id)
            return FAILED(failure, "%s: hit_id %" PRIu64 " is listed twice", path, map->entries[i].id);
    return true;
}

const uint64_t *hit_map_find(const struct hit_map *map, uint64_t id)
{
    struct hit_entry key = {.id = id};
    const struct hit_entry *found =
        map->count ? bsearch(&key, map->entries, map->count, sizeof key, compare_ids) : NULL;
    return found ? &found->value : NULL;
}

void hit_map_free(struct hit_map *map)
{
    free(map->entries);
    *map = (struct hit_map){0};
}
