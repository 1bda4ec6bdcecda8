#include "client/cli/files/event_reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "client/cli/files/array.h"
#include "client/cli/files/event_files.h"
#include "client/cli/files/event_source.h"
#include "client/cli/files/event_store.h"
#include "client/cli/files/module_id.h"
#include "proto/event_file.h"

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

bool event_cells_reserve(struct event_cells *cells, size_t needed)
{
    size_t capacity[] = {cells->capacity, cells->capacity, cells->capacity, cells->capacity};
    return ARRAY_RESERVE(cells->module, capacity[0], needed) && ARRAY_RESERVE(cells->channel0, capacity[1], needed) &&
           ARRAY_RESERVE(cells->channel1, capacity[2], needed) &&
           ARRAY_RESERVE(cells->activation, cells->capacity, needed);
}

bool event_cells_append(struct event_cells *cells, uint64_t module, uint32_t channel0, uint32_t channel1,
                        float activation)
{
    if (cells->count == cells->capacity && !event_cells_reserve(cells, cells->count + 1))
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

static bool read_cells(struct table *table, const char *name, struct event_cells *cells, struct failure *failure)
{
    struct hit_map modules = {0};
    bool ready = table_names_modules(table);
    if (!ready && table_has(table, HIT_ID) && length_before(name, "-cells.csv"))
        ready = read_hit_modules(name, &modules, failure);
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

// That is no fault, for events may be overlaid on purpose. So a faulty column of event numbers is none either.
static bool mixes_events(const char *path)
{
    static const struct table_column columns[] = {{"ch0", "channel0", true}, {"event", "event_id", true}};
    struct failure failure;
    struct table *table = table_open(path, columns, 2, &failure);
    bool differs = false;
    uint64_t first = table_next(table) ? table_integer(table, 1, UINT64_MAX) : 0;
    while (!differs && table_next(table))
        differs = table_integer(table, 1, UINT64_MAX) != first;
    return table_close(table) && differs;
}

// As opposed to a fault that was found in the file or its header.
static bool lacks_columns(const struct failure *failure)
{
    return strstr(failure->message, "has no column") || strstr(failure->message, "has no header");
}

static bool read_table(const struct event_source *source, struct event_data *data, struct failure *failure)
{
    struct table *table = table_open(source->path, cell_columns, CELL_COLUMNS, failure);
    if (table) {
        if (table_unknown_column(table, (const char *const[]){"event", NULL}) && mixes_events(source->path))
            data->caveats |= CAVEAT_MERGED;
        return read_cells(table, source->name, &data->cells, failure);
    }
    if (!lacks_columns(failure))
        return false;
    struct failure as_cells = *failure;
    bool is_truth = false;
    table = event_points_open(source->path, &is_truth, failure);
    if (!table && lacks_columns(failure))
        failure_set(failure, "%s; nor is it a table of space points, with x, y and z", as_cells.message);
    if (!table)
        return false;
    data->is_points = true;
    data->caveats |= is_truth ? CAVEAT_TRUTH : 0;
    return event_points_read(table, &data->points);
}

// The file that holds the event: itself, or the one in `path`. NULL after a failure.
static const char *find_file(const char *event, char path[PATH_MAX], struct failure *failure)
{
    struct stat status;
    struct failure other;
    if (strcmp(event, "-") == 0 || (stat(event, &status) == 0 && !S_ISDIR(status.st_mode)) ||
        event[event_prefix_length(event)])
        return event;
    if (event_find_file(event, "cells", path, failure) || event_find_file(event, "spacepoint", path, &other))
        return path;
    struct event_list list = {0};
    if (event_find_file(event, "hits", path, &other))
        failure_set(failure, "%s: it has no -cells or -spacepoint file; to take its hits as space points, name %s",
                    event, path);
    else if (!event_is_folder(event))
        failure_prefix(failure, "%s: no such file or prefix", event);
    else if (event_list_add(&list, event, failure))
        failure_set(failure, "%s: it is a folder, and no prefix", event);
    event_list_free(&list);
    return NULL;
}

bool event_load(const char *event, const struct module_lookup *modules, struct event_data *data,
                struct failure *failure)
{
    *data = (struct event_data){.number = event_number(event)};
    char path[PATH_MAX];
    const char *name = find_file(event, path, failure);
    if (!name)
        return false;
    struct event_source source;
    bool loaded = event_source_open(&source, name, failure) &&
                  (source.is_event_file ? event_store_read(source.path, modules, data, failure)
                                        : read_table(&source, data, failure));
    event_source_close(&source, loaded ? NULL : failure);
    if (!loaded)
        event_data_free(data);
    else if (!data->saved && data->cells.count + data->points.count == 0)
        data->caveats |= CAVEAT_EMPTY;
    return loaded;
}

void event_data_free(struct event_data *data)
{
    event_cells_free(&data->cells);
    free(data->points.items);
    event_file_free(data->saved);
    *data = (struct event_data){0};
}

bool event_read(const char *event, struct event_cells *cells, struct failure *failure)
{
    struct event_data data;
    *cells = (struct event_cells){0};
    if (!event_load(event, NULL, &data, failure))
        return false;
    bool read = !data.is_points && !data.saved;
    if (!read)
        failure_set(failure, "%s: %s", event, data.saved ? ONLY_FOR_REPLAY : "it holds space points, not cells");
    *cells = data.cells;
    data.cells = (struct event_cells){0};
    event_data_free(&data);
    return read;
}
