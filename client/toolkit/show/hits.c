#include "client/toolkit/show/hits.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/toolkit/detector/plane.h"
#include "client/toolkit/files/array.h"
#include "client/toolkit/files/event_files.h"
#include "client/toolkit/files/event_modules.h"
#include "client/toolkit/files/event_reader.h"
#include "client/toolkit/files/event_store.h"
#include "client/toolkit/files/module_id.h"
#include "proto/module_table.h"

#define NEAR 0.5 // mm, from a cluster's centre to one of its cells

enum {
    SAMPLE = 50
};

// MODULE_NOT_FOUND, for one that the geometry lacks, whose hit is counted as unplaced.
static size_t find_module(const struct hits_source *source, struct shown_hits *hits, uint64_t id)
{
    size_t module = module_table_find(source->geometry->modules, id);
    if (module == MODULE_NOT_FOUND && hits->unplaced++ == 0)
        failure_set(&hits->first_unplaced, "module %" PRIu64 " is not in the geometry%s", id,
                    module_id_rounding_hint(id));
    return module;
}

static bool is_drawn(const struct hits_source *source, size_t module)
{
    return module != MODULE_NOT_FOUND && (source->all_modules || source->geometry->modules->layer[module] >= 0);
}

// False when memory runs out.
static bool add_cell(const struct hits_source *source, struct shown_hits *hits, uint64_t id, uint32_t channel0,
                     uint32_t channel1)
{
    size_t module = find_module(source, hits, id);
    if (module == MODULE_NOT_FOUND)
        return true;
    const Gbts__ModuleDesign *design = module_design(source->geometry, module);
    bool fits = channel0 < design->axis0->channels && channel1 < design->axis1->channels;
    if (!is_drawn(source, module)) {
        hits->caveats |= fits ? 0 : CAVEAT_BEYOND_MODULE;
        return true;
    }
    if (!fits) {
        if (hits->unplaced++ == 0)
            failure_set(&hits->first_unplaced, "module %" PRIu64 " has no cell %" PRIu32 ", %" PRIu32, id, channel0,
                        channel1);
        return true;
    }
    struct plane plane = module_plane(source->geometry, module);
    return ARRAY_PUSH(
        hits->points, hits->count, hits->capacity,
        plane_point(&plane, channel_centre(design->axis0, channel0), channel_centre(design->axis1, channel1)));
}

static bool add_cells(const struct hits_source *source, struct shown_hits *hits, const struct event_cells *cells)
{
    bool ok = true;
    for (size_t i = 0; ok && i < cells->count; i++)
        ok = add_cell(source, hits, cells->module[i], cells->channel0[i], cells->channel1[i]);
    return ok;
}

static bool add_point(const struct hits_source *source, struct shown_hits *hits, uint64_t id, struct vector point)
{
    hits->kind = "space points";
    if (!is_drawn(source, find_module(source, hits, id)))
        return true;
    if (isfinite(vector_length(point)))
        return ARRAY_PUSH(hits->points, hits->count, hits->capacity, point);
    if (hits->unplaced++ == 0)
        failure_set(&hits->first_unplaced, "a point of module %" PRIu64 " is not finite", id);
    return true;
}

// An event that a daemon saved may be malformed in any way.
static bool add_saved(const struct hits_source *source, struct shown_hits *hits, Gbts__Event *event,
                      const struct module_lookup *modules, struct failure *failure)
{
    size_t points = event->n_point_module;
    if (event->n_point_x != points || event->n_point_y != points || event->n_point_z != points)
        return FAILED(failure, "the columns of its space points differ in length");
    for (size_t i = 0; i < points; i++)
        if (!add_point(source, hits, event->point_module[i],
                       (struct vector){event->point_x[i], event->point_y[i], event->point_z[i]}))
            return FAILED(failure, OUT_OF_MEMORY);
    struct event_cells cells = {0};
    bool ok = event_take_cells(event, modules, &cells, failure) &&
              (add_cells(source, hits, &cells) || FAILED(failure, OUT_OF_MEMORY));
    event_cells_free(&cells);
    return ok;
}

// `index` counts within a file of saved events.
static bool add_event(const struct hits_source *source, struct shown_hits *hits, struct event_data *data, size_t index,
                      const struct module_lookup *modules, struct failure *failure)
{
    hits->caveats = data->caveats;
    if (data->saved)
        return module_lookup_check(modules, data->saved->fingerprint, failure) &&
               add_saved(source, hits, data->saved->events[index], modules, failure);
    bool ok = add_cells(source, hits, &data->cells);
    for (size_t i = 0; ok && i < data->points.count; i++)
        ok = add_point(source, hits, data->points.items[i].module, VECTOR_OF(data->points.items[i].position));
    return ok || FAILED(failure, OUT_OF_MEMORY);
}

static bool may_hold_several(const char *name)
{
    return length_before(name, EVENT_FILE_EXTENSION) > 0 || event_store_is_at(name);
}

// Events are counted as seed counts them: an argument that cannot be read is one.
static bool read_from(const struct hits_source *source, const struct event_list *list, struct shown_hits *hits,
                      struct failure *failure)
{
    const struct module_lookup modules = module_lookup_of_table(source->geometry->modules);
    uint64_t passed = 0;
    for (size_t i = 0; i < list->count; i++) {
        const char *name = list->items[i];
        uint64_t index = source->event - passed;
        struct event_data data = {0};
        bool ok =
            (index == 0 || list->count == 1 || may_hold_several(name)) && event_load(name, &modules, &data, failure);
        size_t count = data.saved ? data.saved->n_events : 1;
        bool is_wanted = index < count || (list->count == 1 && count == 1);
        if (ok && is_wanted) {
            hits->name = strdup(name);
            ok = hits->name ? add_event(source, hits, &data, index % count, &modules, failure)
                            : FAILED(failure, OUT_OF_MEMORY);
            if (!ok)
                failure_prefix(failure, "%s", name);
        }
        event_data_free(&data);
        if (is_wanted)
            return ok;
        passed += count;
    }
    return FAILED(failure, "--event is %" PRIu64 ", but the events given end with number %" PRIu64, source->event,
                  passed - 1);
}

bool shown_hits_read(const struct hits_source *source, struct shown_hits *hits, struct failure *failure)
{
    *hits = (struct shown_hits){.kind = "cells"};
    struct event_list list = {0};
    bool ok = event_list_expand(&list, source->arguments, source->argument_count, failure) &&
              read_from(source, &list, hits, failure);
    event_list_free(&list);
    return ok;
}

void shown_hits_free(struct shown_hits *hits)
{
    free(hits->name);
    free(hits->points);
    *hits = (struct shown_hits){0};
}

static bool is_near_a_hit(const struct shown_hits *hits, struct vector point)
{
    for (size_t i = 0; i < hits->count; i++) {
        struct vector gap = vector_minus(hits->points[i], point);
        if (vector_dot(gap, gap) < NEAR * NEAR)
            return true;
    }
    return false;
}

bool shown_hits_cover(const struct shown_hits *hits, const struct vector *points, size_t count)
{
    size_t tried = count < SAMPLE ? count : SAMPLE, found = 0;
    for (size_t i = 0; i < tried; i++)
        found += is_near_a_hit(hits, points[i * count / tried]);
    return 2 * found >= tried;
}
