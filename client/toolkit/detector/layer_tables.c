#include "client/toolkit/detector/layer_tables.h"

#include <stdlib.h>
#include <string.h>

#include "client/toolkit/files/array.h"
#include "proto/stored_file.h"

size_t geometry_bin_count(const Gbts__Geometry *geometry)
{
    size_t count = 0;
    for (size_t i = 0; i < geometry->n_layers; i++)
        count += geometry->layers[i]->bin_count;
    return count;
}

static bool holds_bin(const Gbts__Layer *layer, uint32_t bin)
{
    return bin >= layer->first_bin && bin - layer->first_bin < layer->bin_count;
}

size_t geometry_layer_links(const Gbts__Geometry *geometry)
{
    size_t count = 0;
    for (size_t inner = 0, first = 0, end = 0; inner < geometry->n_layers; inner++, first = end) {
        while (end < geometry->n_link_inner && holds_bin(geometry->layers[inner], geometry->link_inner[end]))
            end++;
        for (size_t outer = 0; outer < geometry->n_layers; outer++) {
            size_t link = first;
            while (link < end && !holds_bin(geometry->layers[outer], geometry->link_outer[link]))
                link++;
            count += link < end;
        }
    }
    return count;
}

size_t geometry_find_layer(const Gbts__Geometry *geometry, const char *name)
{
    for (size_t i = 0; i < geometry->n_layers; i++)
        if (strcmp(geometry->layers[i]->name, name) == 0)
            return i;
    return NO_LAYER;
}

struct outline *geometry_outlines(const Gbts__Geometry *geometry)
{
    struct outline *outlines = calloc(geometry->n_layers + 1, sizeof *outlines);
    for (size_t module = 0; outlines && module < geometry->modules->n_id; module++) {
        if (geometry->modules->layer[module] < 0)
            continue;
        struct outline *outline = &outlines[geometry->modules->layer[module]];
        struct plane plane = module_plane(geometry, module);
        if (outline_is_blank(outline))
            *outline = outline_facing(&plane);
        outline_include(outline, &plane);
    }
    return outlines;
}

double layer_eta_max(const Gbts__Layer *layer)
{
    return layer->eta_min + (double)layer->bin_count * layer->eta_bin_width;
}

uint32_t layer_bin(const Gbts__Layer *layer, double eta)
{
    return layer->first_bin +
           (uint32_t)fmin(fmax((eta - layer->eta_min) / layer->eta_bin_width, 0), layer->bin_count - 1);
}

Gbts__TauTable *layer_new_tau_table(Gbts__Layer *layer, size_t rows, float width_step)
{
    gbts__tau_table__free_unpacked(layer->tau_table, NULL);
    Gbts__TauTable *table = layer->tau_table = stored_message_create(&gbts__tau_table__descriptor);
    if (!table)
        return NULL;
    table->width_step = width_step;
    table->n_tau_min = table->n_tau_max = rows;
    table->tau_min = calloc(rows, sizeof(float));
    table->tau_max = calloc(rows, sizeof(float));
    return table->tau_min && table->tau_max ? table : NULL;
}

bool link_set_make(struct link_set *set, const Gbts__Geometry *geometry, bool with_links, struct failure *failure)
{
    *set = (struct link_set){.bins = geometry_bin_count(geometry)};
    if (set->bins == 0 || set->bins > MAX_BINS)
        return FAILED(failure, "the layers have %zu eta bins, but must have from 1 to %d", set->bins, MAX_BINS);
    set->linked = calloc(set->bins * set->bins, sizeof *set->linked);
    if (!set->linked)
        return FAILED(failure, OUT_OF_MEMORY);
    for (size_t i = 0; with_links && i < geometry->n_link_inner; i++)
        *link_at(set, geometry->link_inner[i], geometry->link_outer[i]) = true;
    return true;
}

bool link_set_store(const struct link_set *set, Gbts__Geometry *geometry, struct failure *failure)
{
    size_t inner_capacity = geometry->n_link_inner, outer_capacity = geometry->n_link_outer;
    geometry->n_link_inner = geometry->n_link_outer = 0;
    for (uint32_t inner = 0; inner < set->bins; inner++)
        for (uint32_t outer = 0; outer < set->bins; outer++)
            if (*link_at(set, inner, outer) &&
                !(ARRAY_PUSH(geometry->link_inner, geometry->n_link_inner, inner_capacity, inner) &&
                  ARRAY_PUSH(geometry->link_outer, geometry->n_link_outer, outer_capacity, outer)))
                return FAILED(failure, OUT_OF_MEMORY);
    return true;
}
