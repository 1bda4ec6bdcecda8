#include "client/cli/files/event_reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "client/cli/files/array.h"
#include "client/cli/files/event_files.h"
#include "client/cli/files/module_id.h"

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

static bool grow_cells(struct event_cells *cells)
{
    size_t capacity[] = {cells->capacity, cells->capacity, cells->capacity, cells->capacity};
    size_t needed = cells->count + 1;
    return ARRAY_RESERVE(cells->module, capacity[0], needed) && ARRAY_RESERVE(cells->channel0, capacity[1], needed) &&
           ARRAY_RESERVE(cells->channel1, capacity[2], needed) &&
           ARRAY_RESERVE(cells->activation, cells->capacity, needed);
}

bool event_cells_append(struct event_cells *cells, uint64_t module, uint32_t channel0, uint32_t channel1,
                        float activation)
{
    if (cells->count == cells->capacity && !grow_cells(cells))
        return false;
    cells->module[cells->count] = module;
    cells->channel0[cells->count] = channel0;
    cells->channel1[cells->count] = channel1;
    cells->activation[cells->count++] = activation;
    return true;
}

void event_cells_free(struct event_cells *cells)
{
    free(cells->module);
    free(cells->channel0);
    free(cells->channel1);
    free(cells->activation);
    *cells = (struct event_cells){0};
}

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

static void read_cell(struct table *table, const struct hit_map *modules, struct event_cells *cells)
{
    uint64_t module = cell_module(table, modules);
    uint32_t channel0 = table_integer(table, CHANNEL0, UINT32_MAX);
    uint32_t channel1 = table_integer(table, CHANNEL1, UINT32_MAX);
    if (!event_cells_append(cells, module, channel0, channel1, (float)table_any_number(table, ACTIVATION)))
        table_fail(table, OUT_OF_MEMORY);
}

static bool read_cells(const char *path, struct event_cells *cells, struct failure *failure)
{
    struct table *table = table_open(path, cell_columns, CELL_COLUMNS, failure);
    if (!table)
        return false;
    struct hit_map modules = {0};
    bool ready = table_names_modules(table);
    if (!ready && table_has(table, HIT_ID) && event_prefix_length(path) < strlen(path))
        ready = read_hit_modules(path, &modules, failure);
    else if (!ready)
        table_fail(table, "the header needs a column module, or hit_id in a PREFIX-cells.csv beside a PREFIX-hits.csv");
    while (ready && table_next(table))
        read_cell(table, &modules, cells);
    hit_map_free(&modules);
    return table_close(table) && ready;
}

bool event_is_cell_table(const char *path)
{
    struct failure failure;
    return table_close(table_open(path, cell_columns, CELL_COLUMNS, &failure));
}

bool event_read(const char *event, struct event_cells *cells, struct failure *failure)
{
    *cells = (struct event_cells){0};
    struct stat status;
    char path[PATH_MAX];
    bool exists = stat(event, &status) == 0;
    bool is_file =
        strcmp(event, "-") == 0 || (exists && !S_ISDIR(status.st_mode)) || event_prefix_length(event) < strlen(event);
    if (!is_file && !event_find_file(event, "cells", path, failure)) {
        failure_prefix(failure, "%s: %s", event, exists ? "it is a folder, and no prefix" : "no such file or prefix");
        return false;
    }
    if (read_cells(is_file ? event : path, cells, failure))
        return true;
    event_cells_free(cells);
    return false;
}
