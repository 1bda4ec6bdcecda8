#include "client/toolkit/files/cell_table.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "client/toolkit/files/array.h"
#include "client/toolkit/files/event_files.h"
#include "client/toolkit/files/hit_map.h"
#include "client/toolkit/files/module_id.h"

enum {
    HIT_ID = MODULE_COLUMN_COUNT,
    CHANNEL0,
    CHANNEL1,
    ACTIVATION,
    CELL_COLUMNS,
};

static const struct table_column hit_columns[] = {MODULE_COLUMNS, {"hit_id", NULL, true}};
static const struct table_column cell_columns[CELL_COLUMNS] = {MODULE_COLUMNS,
                                                               {"hit_id", NULL, false},
                                                               {"ch0", "channel0", true},
                                                               {"ch1", "channel1", true},
                                                               {"value", "activation", true}};

const struct table_layout cell_layout = {.columns = cell_columns, .column_count = CELL_COLUMNS};

static bool read_hit_modules(const char *event, struct hit_map *modules, struct failure *failure)
{
    char path[PATH_MAX];
    if (!event_find_file(event, "hits", path, failure))
        return false;
    struct table *table = table_open_with_modules(path, hit_columns, HIT_ID + 1, failure);
    while (table_next(table)) {
        uint64_t hit = table_integer(table, HIT_ID, UINT64_MAX);
        if (!hit_map_add(modules, hit, table_module(table)))
            table_fail(table, OUT_OF_MEMORY);
    }
    return table_close(table) && hit_map_finish(modules, path, failure);
}

static uint64_t cell_module(struct table *table, const struct hit_map *modules)
{
    if (table_names_modules(table))
        return table_module(table);
    uint64_t hit = table_integer(table, HIT_ID, UINT64_MAX);
    const uint64_t *module = hit_map_find(modules, hit);
    return module ? *module : table_fail(table, "hit_id %" PRIu64 " is not in the event's -hits file", hit);
}

// Several event numbers are no fault, for events may be overlaid on purpose. So their column may hold any text.
static void read_rows(struct table *table, const struct hit_map *modules, struct row_limit *limit,
                      struct event_data *data)
{
    size_t event_field = table_find_field(table, &(struct table_column){"event", "event_id", false});
    char first_event[64] = "";
    while (table_next(table)) {
        const char *event = table_field(table, event_field);
        if (data->cells.count == 0)
            snprintf(first_event, sizeof first_event, "%s", event);
        if (*event && strncmp(event, first_event, sizeof first_event - 1) != 0)
            data->caveats |= CAVEAT_MERGED;
        uint64_t module = cell_module(table, modules);
        uint32_t channel0 = table_integer(table, CHANNEL0, UINT32_MAX);
        uint32_t channel1 = table_integer(table, CHANNEL1, UINT32_MAX);
        if (!event_cells_append(&data->cells, module, channel0, channel1, (float)table_any_number(table, ACTIVATION)))
            table_fail(table, OUT_OF_MEMORY);
        row_limit_count(limit, table, module, "cells");
    }
}

bool cell_table_read(struct table *table, const char *path, struct row_limit *limit, struct event_data *data,
                     struct failure *failure)
{
    struct hit_map modules = {0};
    bool ready = table_names_modules(table);
    if (!ready && table_has(table, HIT_ID) && length_before(path, "-cells.csv"))
        ready = read_hit_modules(path, &modules, failure);
    else if (!ready)
        table_fail(table, "the header needs a column module, or hit_id in a PREFIX-cells.csv beside a PREFIX-hits.csv");
    if (ready)
        read_rows(table, &modules, limit, data);
    hit_map_free(&modules);
    return table_close(table) && ready;
}

bool cell_table_is_at(const char *path)
{
    struct failure failure;
    return table_close(table_open(path, cell_columns, CELL_COLUMNS, &failure));
}
