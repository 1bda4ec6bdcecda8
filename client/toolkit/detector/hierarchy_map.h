// The entries of ACTS's hierarchy maps, each of which holds for a module, a layer, a volume or the whole detector.
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_HIERARCHY_MAP_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_HIERARCHY_MAP_H

#include "client/toolkit/detector/json_values.h"
#include "client/toolkit/files/module_id.h"

#define HIERARCHY_HEADER "acts-geometry-hierarchy-map"
#define NO_ENTRY SIZE_MAX

// All zero is empty. The caller keeps the entries' values, in the order in which they were added.
struct hierarchy_map {
    size_t added;
    size_t count, capacity;
    struct hierarchy_key {
        uint64_t id;
        size_t entry;
    } * keys;
};

// The id that an entry or a 'geo_id' spells out as "volume", "layer" and so on.
bool hierarchy_id(const struct json_value *object, const char *name, uint64_t *id, struct failure *failure);

bool hierarchy_map_add(struct hierarchy_map *map, const struct json_value *entry, struct failure *failure);
// After the last entry.
bool hierarchy_map_finish(struct hierarchy_map *map, struct failure *failure);
// The index of the module's own entry, or else that of its layer, of its volume or of the whole detector, or NO_ENTRY.
size_t hierarchy_map_find(const struct hierarchy_map *map, struct module_numbers module, uint8_t extra);
void hierarchy_map_free(struct hierarchy_map *map);

#endif
