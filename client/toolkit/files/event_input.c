#include "client/toolkit/files/event_input.h"

#include <stdlib.h>

#include "client/toolkit/files/array.h"
#include "client/toolkit/files/event_reader.h"
#include "client/toolkit/files/row_limit.h"
#include "proto/event_file.h"

// Remembers the last module, as cells mostly come in runs.
struct chooser {
    const struct module_lookup *modules;
    enum cell_choice choice;
    char *hint;
    uint64_t module;
    bool has_module, is_sent, met_unknown;
    struct compact_format format; // of that module
};

static bool is_sent(struct chooser *chooser, uint64_t module)
{
    if (chooser->has_module && module == chooser->module)
        return chooser->is_sent;
    const struct module_lookup *modules = chooser->modules;
    if (!modules->find(modules->context, module, &chooser->format) && !chooser->met_unknown) {
        module_lookup_hint(modules, module, chooser->hint, MODULE_HINT_BYTES);
        chooser->met_unknown = true;
    }
    chooser->module = module;
    chooser->has_module = true;
    chooser->is_sent = chooser->choice & WITH_OTHER_CELLS || !modules->gives_no_seeds(modules->context, module);
    return chooser->is_sent;
}

static int compare_places(const void *left, const void *right, void *context)
{
    const struct event_cells *cells = context;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int order = ORDER(cells->module[a], cells->module[b]);
    order = order ? order : ORDER(cells->channel1[a], cells->channel1[b]);
    order = order ? order : ORDER(cells->channel0[a], cells->channel0[b]);
    return order ? order : ORDER(a, b);
}

static bool choose_cells(struct event_input *input, struct event_cells *all, struct chooser *chooser,
                         struct failure *failure)
{
    input->origin = calloc(all->count + 1, sizeof *input->origin);
    if (!input->origin)
        return FAILED(failure, OUT_OF_MEMORY);
    size_t count = 0;
    for (size_t i = 0; i < all->count; i++) {
        if (is_sent(chooser, all->module[i]))
            input->origin[count++] = i;
        else if (all->channel0[i] >= chooser->format.channels0 || all->channel1[i] >= chooser->format.channels1)
            input->caveats |= CAVEAT_BEYOND_MODULE;
    }
    // Only an event file gets this far: its checksum needs all of it.
    if (chooser->modules->max_cells && count > chooser->modules->max_cells)
        return FAILED(failure, TOO_MANY_ROWS, "cells", chooser->modules->max_cells, chooser->modules->owner);
    if (chooser->choice & SORTED_SEEDING_CELLS)
        qsort_r(input->origin, count, sizeof *input->origin, compare_places, all);
    if (!event_cells_reserve(&input->cells, count))
        return FAILED(failure, OUT_OF_MEMORY);
    for (size_t i = 0; i < count; i++) {
        size_t at = input->origin[i];
        input->renumbered |= at != i;
        if (!event_cells_append(&input->cells, all->module[at], all->channel0[at], all->channel1[at],
                                all->activation[at]))
            return FAILED(failure, OUT_OF_MEMORY);
    }
    return true;
}

static void choose_points(struct event_input *input, struct event_points *all, struct chooser *chooser)
{
    input->is_points = true;
    chooser->choice = SEEDING_CELLS;
    input->points = *all;
    input->points.count = 0;
    for (size_t i = 0; i < all->count; i++) {
        if (!is_sent(chooser, all->items[i].module))
            continue;
        input->renumbered |= input->points.count != i;
        input->points.items[input->points.count++] = all->items[i];
    }
    *all = (struct event_points){0};
}

static bool take_data(struct event_input *input, struct event_data *data, struct chooser *chooser,
                      struct failure *failure)
{
    input->source_number = data->number;
    input->caveats = data->caveats;
    input->replay = data->saved;
    data->saved = NULL;
    if (!data->is_points)
        return choose_cells(input, &data->cells, chooser, failure) || FAILED_IN(failure, "%s", input->name);
    if (chooser->choice & WITHOUT_POINTS)
        return FAILED(failure, "%s: it holds space points, and clusters are made of cells", input->name);
    choose_points(input, &data->points, chooser);
    return true;
}

bool event_input_select(struct event_input *input, const struct module_lookup *modules, enum cell_choice choice,
                        struct failure *failure)
{
    struct chooser chooser = {.modules = modules, .choice = choice, .hint = input->hint};
    struct module_lookup counted = *modules;
    counted.gives_no_seeds = choice & WITH_OTHER_CELLS ? NULL : modules->gives_no_seeds;
    struct event_data data;
    bool loaded = event_load(input->name, &counted, &data, failure) && take_data(input, &data, &chooser, failure);
    event_data_free(&data);
    return loaded;
}

void event_input_free(struct event_input *input)
{
    event_cells_free(&input->cells);
    free(input->points.items);
    free(input->origin);
    event_file_free(input->replay);
    *input = (struct event_input){0};
}
