#include "client/toolkit/detector/traccc_conditions.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "client/toolkit/detector/hierarchy_map.h"
#include "client/toolkit/files/array.h"
#include "client/toolkit/files/warning.h"
#include "proto/module_table.h"

struct entry {
    bool has_threshold, has_shift;
    float threshold;
    double shift[2]; // mm
};

struct reading {
    struct hierarchy_map map;
    size_t count, capacity;
    struct entry *entries;
};

// traccc reads a shift only where 'binningdata' is an object, and passes over any other without a word.
static bool has_stray_shift(const struct json_value *geometric, const struct json_value *segmentation,
                            const struct json_value *binning)
{
    for (size_t i = 0; value_item(binning, i); i++)
        if (value_member(value_item(binning, i), "shift"))
            return true;
    return value_member(geometric, "shift") || value_member(segmentation, "shift");
}

static bool read_value(const struct json_value *value, struct entry *entry, struct failure *failure)
{
    const struct json_value *geometric = value_member(value, "geometric");
    const struct json_value *segmentation = value_member(geometric, "segmentation");
    const struct json_value *binning = value_member(segmentation, "binningdata");
    if (!value_is(value, VALUE_NULL) && !value_object(value, "'value'", WORDS("geometric", "smearing"), failure))
        return false;
    if (has_stray_shift(geometric, segmentation, binning))
        return FAILED(failure, "traccc would not read this 'shift'. It belongs in an object: \"segmentation\": "
                               "{\"binningdata\": {\"shift\": [X, Y]}}");
    entry->has_threshold = value_member(geometric, "threshold") != NULL;
    entry->has_shift = value_member(binning, "shift") != NULL;
    return (!entry->has_threshold ||
            value_float(MEMBER(geometric, "threshold"), 0, FLT_MAX, &entry->threshold, failure)) &&
           (!entry->has_shift || value_numbers(MEMBER(binning, "shift"), 2, 2, entry->shift, failure));
}

static bool take_entry(const struct json_value *source, const size_t *indices, void *context, struct failure *failure)
{
    (void)indices;
    struct reading *reading = context;
    struct entry entry = {0};
    return hierarchy_map_add(&reading->map, source, failure) &&
           read_value(value_member(source, "value"), &entry, failure) &&
           (ARRAY_PUSH(reading->entries, reading->count, reading->capacity, entry) || FAILED(failure, OUT_OF_MEMORY));
}

static bool apply_entry(const struct entry *entry, const Gbts__ModuleDesign *design, struct module_setting *setting,
                        struct failure *failure)
{
    setting->listed = entry->has_threshold || entry->has_shift;
    setting->threshold = entry->threshold;
    for (int i = 0; entry->has_shift && i < 2; i++) {
        const Gbts__Axis *axis = i ? design->axis1 : design->axis0;
        double length = axis_edge(axis, axis->channels) - axis_edge(axis, 0);
        if (fabs(entry->shift[i]) > length)
            return FAILED(failure, "'shift' has %g mm, which is more than the module's %g mm", entry->shift[i], length);
        *(i ? &setting->shift_v : &setting->shift_u) = (float)entry->shift[i];
    }
    return true;
}

static size_t find_entry(const struct hierarchy_map *map, uint64_t id, bool has_old_ids)
{
    if (!module_id_is_of_acts(id))
        return hierarchy_map_find(map, (struct module_numbers){0}, 0);
    return hierarchy_map_find(map, module_id_numbers(id, has_old_ids), module_id_extra(id, has_old_ids));
}

static bool apply(const struct reading *reading, const char *path, const Gbts__ModuleTable *modules,
                  struct module_setting *settings, struct failure *failure)
{
    bool has_old_ids = false;
    for (size_t i = 0; i < modules->n_id; i++)
        has_old_ids |= module_id_is_old_first(modules->id[i]);
    size_t without_entry = 0, listed = 0;
    for (size_t i = 0; i < modules->n_id; i++) {
        size_t entry = find_entry(&reading->map, modules->id[i], has_old_ids);
        without_entry += entry == NO_ENTRY;
        if (entry != NO_ENTRY &&
            !apply_entry(&reading->entries[entry], modules->designs[modules->design[i]], &settings[i], failure))
            return FAILED_IN(failure, "entries[%zu], for module %" PRIu64, entry, modules->id[i]);
        listed += settings[i].listed;
    }
    if (without_entry == modules->n_id)
        return FAILED(failure, "none of its entries is for a module of this geometry");
    if (without_entry > 0)
        toolkit_warn("%s: %zu modules have no entry, and so no threshold or shift from it", input_name(path),
                     without_entry);
    if (listed == 0)
        toolkit_warn("%s: no module's entry has a 'threshold' or a 'shift'", input_name(path));
    return true;
}

// As in traccc, the header is not read.
bool traccc_conditions_read(struct byte_source *source, const char *path, const Gbts__ModuleTable *modules,
                            struct module_setting *settings, struct failure *failure)
{
    static const struct json_part parts[] = {{"entries[]", take_entry}, {0}};
    struct reading reading = {0};
    bool ok = json_scan(source, parts, &reading, failure) && hierarchy_map_finish(&reading.map, failure) &&
              apply(&reading, path, modules, settings, failure);
    hierarchy_map_free(&reading.map);
    free(reading.entries);
    return ok || FAILED_IN(failure, "%s", input_name(path));
}
