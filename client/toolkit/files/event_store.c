#include "client/toolkit/files/event_store.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "client/toolkit/files/array.h"
#include "client/toolkit/files/event_files.h"
#include "proto/columns.h"
#include "proto/event_file.h"

#define CHECK_LENGTH(name, type, optional) fits &= event->n_##name == length || ((optional) && event->n_##name == 0);

static bool cells_hold_together(const Gbts__Event *event)
{
    uint64_t cells = 0;
    for (size_t run = 0; run < event->n_run_length; run++)
        cells += event->run_length[run];
    bool fits = !(event->n_channel0 && event->n_compact) && cells == event->n_channel0 + event->n_compact;
    size_t length = event->n_run_length;
    RUN_COLUMNS(CHECK_LENGTH)
    length = event->n_compact;
    COMPACT_COLUMNS(CHECK_LENGTH)
    length = event->n_channel0;
    EXACT_COLUMNS(CHECK_LENGTH)
    return fits;
}

static bool holds_together(const Gbts__Event *event, size_t ids)
{
    size_t length = event->n_point_module;
    bool fits = cells_hold_together(event) && !(event->n_run_module && length) && (!ids || ids == length);
    POINT_COLUMNS(CHECK_LENGTH)
    return fits;
}

static bool is_converted(const Gbts__EventFile *file)
{
    const Gbts__Event *event = file->events[0];
    return file->call == GBTS__CALL__CALL_UNSET && !*file->note && file->n_events == 1 &&
           (file->fingerprint || !event->n_compact) && holds_together(event, file->n_point_id);
}

static bool take_points(const Gbts__EventFile *file, struct event_points *points, struct failure *failure)
{
    const Gbts__Event *event = file->events[0];
    if (!ARRAY_RESERVE(points->items, points->capacity, event->n_point_module))
        return FAILED(failure, OUT_OF_MEMORY);
    points->count = event->n_point_module;
    points->has_widths = event->n_point_width > 0;
    for (size_t i = 0; i < points->count; i++)
        points->items[i] = (struct event_point){
            .module = event->point_module[i],
            .id = file->n_point_id ? file->point_id[i] : i,
            .position = {event->point_x[i], event->point_y[i], event->point_z[i]},
            .width = points->has_widths ? event->point_width[i] : 0,
        };
    return true;
}

bool event_take_cells(Gbts__Event *event, const struct module_lookup *modules, struct event_cells *cells,
                      struct failure *failure)
{
    if (!cells_hold_together(event))
        return FAILED(failure, "the columns of its cells differ in length");
    size_t count = event->n_channel0 + event->n_compact;
    if (event->n_channel0) {
        *cells = (struct event_cells){.capacity = count,
                                      .module = calloc(count, sizeof *cells->module),
                                      .channel0 = event->channel0,
                                      .channel1 = event->channel1,
                                      .activation = event->activation};
        event->channel0 = event->channel1 = NULL;
        event->activation = NULL;
        event->n_channel0 = event->n_channel1 = event->n_activation = 0;
    }
    if (count && !(event_cells_reserve(cells, count) && cells->module))
        return FAILED(failure, OUT_OF_MEMORY);
    for (size_t run = 0; run < event->n_run_length; run++)
        for (uint32_t i = 0; i < event->run_length[run]; i++)
            cells->module[cells->count++] = event->run_module[run];
    return !event->n_compact || event_cells_decode(cells, modules, event->compact, failure);
}

static bool take_event(Gbts__EventFile *file, const struct module_lookup *modules, struct event_data *data,
                       struct failure *failure)
{
    Gbts__Event *event = file->events[0];
    if (event->n_compact && !modules)
        return FAILED(failure, "it is in the compact form, which takes the geometry that it was made for");
    if (modules && !module_lookup_check(modules, file->fingerprint, failure)) {
        struct failure cause = *failure;
        return FAILED(failure, "%s; convert its source again, or this file with the old --geometry and no --compact",
                      cause.message);
    }
    if (data->number == NO_EVENT_NUMBER)
        data->number = event->event_id;
    data->is_points = event->n_point_module > 0;
    return data->is_points ? take_points(file, &data->points, failure)
                           : event_take_cells(event, modules, &data->cells, failure);
}

bool event_store_suits(const struct byte_source *source)
{
    size_t size;
    const uint8_t *head = byte_source_head(source, &size);
    return envelope_has_mark(head, size);
}

bool event_store_is_at(const char *path)
{
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    struct byte_source *source = byte_source_open(path, &(struct failure){0});
    bool suits = source && event_store_suits(source);
    byte_source_close(source);
    return suits;
}

static bool read_source(void *source, void *buffer, size_t size, size_t *got, struct failure *failure)
{
    return byte_source_read(source, buffer, size, got, failure);
}

bool event_store_read(struct byte_source *source, const struct module_lookup *modules, struct event_data *data,
                      struct failure *failure)
{
    Gbts__EventFile *file = event_file_read_from((struct byte_reader){read_source, source}, failure);
    if (!file)
        return false;
    if (!is_converted(file)) {
        data->saved = file;
        return true;
    }
    bool taken = take_event(file, modules, data, failure);
    event_file_free(file);
    return taken;
}

bool event_make_runs(Gbts__Event *event, const struct event_cells *cells)
{
    size_t modules_capacity = 0, lengths_capacity = 0;
    for (size_t i = 0; i < cells->count; i++) {
        if ((i == 0 || cells->module[i] != cells->module[i - 1]) &&
            !(ARRAY_PUSH(event->run_module, event->n_run_module, modules_capacity, cells->module[i]) &&
              ARRAY_PUSH(event->run_length, event->n_run_length, lengths_capacity, 0)))
            return false;
        event->run_length[event->n_run_length - 1]++;
    }
    return true;
}

bool event_make_points(Gbts__Event *event, const struct event_points *points)
{
    size_t count = points->count;
#define ALLOCATE(name, type, optional)             \
    event->n_##name = (optional) ? 0 : count;      \
    event->name = calloc(count + 1, sizeof(type)); \
    if (!event->name)                              \
        return false;
    POINT_COLUMNS(ALLOCATE)
    event->n_point_width = points->has_widths ? count : 0;
    for (size_t i = 0; i < count; i++) {
        const struct event_point *point = &points->items[i];
        event->point_module[i] = point->module;
        event->point_x[i] = point->position[0];
        event->point_y[i] = point->position[1];
        event->point_z[i] = point->position[2];
        event->point_width[i] = point->width;
    }
    return true;
}

void event_free_made(Gbts__Event *event)
{
#define FREE(name, ...) free(event->name);
    RUN_COLUMNS(FREE)
    POINT_COLUMNS(FREE)
}

static bool put_points(Gbts__EventFile *file, const struct event_points *points)
{
    file->point_id = calloc(points->count + 1, sizeof *file->point_id);
    if (!file->point_id)
        return false;
    for (; file->n_point_id < points->count; file->n_point_id++)
        file->point_id[file->n_point_id] = points->items[file->n_point_id].id;
    return event_make_points(file->events[0], points);
}

static bool put_cells(Gbts__Event *event, const struct event_cells *cells, const uint32_t *words)
{
    if (words) {
        event->n_compact = cells->count;
        event->compact = (uint32_t *)words;
    } else {
#define BORROW(name, ...) event->name = cells->name, event->n_##name = cells->count;
        EXACT_COLUMNS(BORROW)
    }
    return event_make_runs(event, cells);
}

bool event_store_write(const char *path, const struct event_data *data, const uint32_t *words, uint64_t fingerprint,
                       struct failure *failure)
{
    Gbts__Event event = GBTS__EVENT__INIT;
    Gbts__EventFile file = GBTS__EVENT_FILE__INIT;
    file.n_events = 1;
    file.events = (Gbts__Event *[]){&event};
    event.event_id = data->number;
    bool made = data->is_points ? put_points(&file, &data->points) : put_cells(&event, &data->cells, words);
    file.fingerprint = event.n_compact ? fingerprint : 0;
    bool written = made ? event_file_write(path, &file, failure) : FAILED(failure, "%s: " OUT_OF_MEMORY, path);
    event_free_made(&event);
    free(file.point_id);
    return written;
}
