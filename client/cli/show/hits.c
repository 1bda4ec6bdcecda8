#include "client/cli/show/hits.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/detector/plane.h"
#include "client/cli/files/array.h"
#include "client/cli/files/event_files.h"
#include "client/cli/files/event_reader.h"
#include "proto/module_table.h"

#define NEAR 0.5 // mm, from a cluster's centre to one of its cells

enum {
    SAMPLE = 50
};

// MODULE_NOT_FOUND for one whose hits are not drawn.
static size_t find_module(const struct hits_source *source, struct shown_hits *hits, uint64_t id)
{
    const Gbts__ModuleTable *table = source->geometry->modules;
    size_t module = module_table_find(table, id);
    if (module != MODULE_NOT_FOUND)
        return source->all_modules || table->layer[module] >= 0 ? module : MODULE_NOT_FOUND;
    if (hits->misfits++ == 0)
        failure_set(&hits->first_misfit, "module %" PRIu64 " is not in the geometry", id);
    return MODULE_NOT_FOUND;
}

static double cell_middle(const Gbts__Axis *axis, uint32_t channel)
{
    return (axis_edge(axis, channel) + axis_edge(axis, channel + 1)) / 2;
}

// False when memory runs out.
static bool add_cell(const struct hits_source *source, struct shown_hits *hits, uint64_t id, uint32_t channel0,
                     uint32_t channel1)
{
    size_t module = find_module(source, hits, id);
    if (module == MODULE_NOT_FOUND)
        return true;
    const Gbts__ModuleDesign *design = module_design(source->geometry, module);
    if (channel0 >= design->axis0->channels || channel1 >= design->axis1->channels) {
        if (hits->misfits++ == 0)
            failure_set(&hits->first_misfit, "module %" PRIu64 " has no cell %" PRIu32 ", %" PRIu32, id, channel0,
                        channel1);
        return true;
    }
    struct plane plane = module_plane(source->geometry, module);
    return ARRAY_PUSH(hits->points, hits->count, hits->capacity,
                      plane_point(&plane, cell_middle(design->axis0, channel0), cell_middle(design->axis1, channel1)));
}

static bool read_event(const struct hits_source *source, const char *name, struct shown_hits *hits,
                       struct failure *failure)
{
    struct event_cells cells;
    bool ok = event_read(name, &cells, failure);
    hits->kind = "cells";
    for (size_t i = 0; ok && i < cells.count; i++)
        ok = add_cell(source, hits, cells.module[i], cells.channel0[i], cells.channel1[i]) ||
             FAILED(failure, OUT_OF_MEMORY);
    event_cells_free(&cells);
    return ok;
}

bool shown_hits_read(const struct hits_source *source, struct shown_hits *hits, struct failure *failure)
{
    *hits = (struct shown_hits){0};
    struct event_list list = {0};
    bool ok = event_list_expand(&list, source->arguments, source->argument_count, failure) &&
              read_event(source, list.items[list.count == 1 ? 0 : source->event], hits, failure);
    event_list_free(&list);
    return ok;
}

void shown_hits_free(struct shown_hits *hits)
{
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
