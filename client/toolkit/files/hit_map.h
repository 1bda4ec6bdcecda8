// The hit ids that join the files of one event.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_HIT_MAP_H
#define GBTS_CLIENT_TOOLKIT_FILES_HIT_MAP_H

#include <stddef.h>
#include <stdint.h>

#include "proto/support/failure.h"

// A value for each hit id. All zero is empty.
struct hit_map {
    size_t count, capacity;
    struct hit_entry {
        uint64_t id, value;
    } * entries;
};

// False when memory runs out.
bool hit_map_add(struct hit_map *map, uint64_t id, uint64_t value);
// Comes between adding and finding. Fails, naming the path, on an id that was added twice.
bool hit_map_finish(struct hit_map *map, const char *path, struct failure *failure);
// NULL when the id is not there.
const uint64_t *hit_map_find(const struct hit_map *map, uint64_t id);
void hit_map_free(struct hit_map *map);

#endif
