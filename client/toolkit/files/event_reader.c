#include "client/toolkit/files/event_reader.h"

#include <string.h>
#include <sys/stat.h>

#include "client/toolkit/files/cell_table.h"
#include "client/toolkit/files/event_files.h"
#include "client/toolkit/files/event_store.h"
#include "client/toolkit/files/point_table.h"

// It closes the source.
static bool read_table(struct byte_source *source, const char *path, struct row_limit *limit, struct event_data *data,
                       struct failure *failure)
{
    const struct table_layout layouts[] = {cell_layout, measured_point_layout, true_point_layout};
    struct table *table = table_open_any(source, path, layouts, sizeof layouts / sizeof *layouts, failure);
    if (!table)
        return false;
    return table_is(table, cell_layout.columns) ? cell_table_read(table, path, limit, data, failure)
                                                : point_table_read(table, limit, data);
}

static bool read_file(const char *path, const struct module_lookup *modules, struct event_data *data,
                      struct failure *failure)
{
    struct byte_source *source = byte_source_open(path, failure);
    if (source && !event_store_suits(source))
        return read_table(source, path, &(struct row_limit){.modules = modules}, data, failure);
    bool read = source && event_store_read(source, modules, data, failure);
    byte_source_close(source);
    if (!read)
        failure_prefix(failure, "%s", input_name(path));
    return read;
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
    struct event_list list = {.is_quiet = true};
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
    bool loaded = name && read_file(name, modules, data, failure);
    if (!loaded)
        event_data_free(data);
    else if (!data->saved && data->cells.count + data->points.count == 0)
        data->caveats |= CAVEAT_EMPTY;
    return loaded;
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
