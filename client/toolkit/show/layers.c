#include "client/toolkit/show/layers.h"

#include <stdlib.h>

#include "client/toolkit/files/array.h"

struct extent layers_extent(const Gbts__Geometry *geometry, const struct outline *outlines)
{
    struct extent extent = {EMPTY_RANGE, EMPTY_RANGE};
    for (const struct outline *outline = outlines; outline < outlines + geometry->n_layers; outline++) {
        if (outline_is_blank(outline))
            continue;
        extent_include(&extent, (struct vector){outline->r.high, 0, outline->z.low});
        extent_include(&extent, (struct vector){outline->r.high, 0, outline->z.high});
    }
    return extent;
}

struct panel_point outline_point(const struct outline *outline, double along)
{
    double across = range_middle(outline->across);
    return (struct panel_point){across * outline->normal_z + along * outline->normal_r,
                                across * outline->normal_r - along * outline->normal_z};
}

void outline_draw(const struct outline *outline, const struct panel *rz, struct pen *pen)
{
    panel_line(rz, pen, panel_pixel(rz, outline_point(outline, outline->along.low)),
               panel_pixel(rz, outline_point(outline, outline->along.high)));
}

// Bins are numbered through the layers in order.
static uint32_t layer_of_bin(const Gbts__Geometry *geometry, uint32_t bin)
{
    uint32_t low = 0, high = (uint32_t)geometry->n_layers;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        *(geometry->layers[middle]->first_bin <= bin ? &low : &high) = middle;
    }
    return low;
}

// Where a ray from the origin through the middle of the bin meets the layer.
static struct panel_point bin_place(const Gbts__Layer *layer, const struct outline *outline, uint32_t bin)
{
    double tau = sinh(layer->eta_min + (bin - layer->first_bin + 0.5) * layer->eta_bin_width);
    double along = range_middle(outline->across) * outline_along(outline, 1, tau) / outline_across(outline, 1, tau);
    return outline_point(outline, fmin(fmax(along, outline->along.low), outline->along.high));
}

static int compare_links(const void *left, const void *right)
{
    const struct layer_link *a = left, *b = right;
    return a->inner != b->inner ? ORDER(a->inner, b->inner) : ORDER(a->outer, b->outer);
}

static void merge_link(struct layer_link *link, const struct layer_link *pair)
{
    link->bin_pairs++;
    for (int end = 0; end < 2; end++) {
        link->ends[end].x += (pair->ends[end].x - link->ends[end].x) / (double)link->bin_pairs;
        link->ends[end].y += (pair->ends[end].y - link->ends[end].y) / (double)link->bin_pairs;
    }
}

bool layer_links(const Gbts__Geometry *geometry, const struct outline *outlines, struct layer_link **links,
                 size_t *count)
{
    struct layer_link *items = *links = calloc(geometry->n_link_inner + 1, sizeof *items);
    *count = 0;
    if (!items)
        return false;
    for (size_t i = 0; i < geometry->n_link_inner; i++) {
        uint32_t inner_bin = geometry->link_inner[i], outer_bin = geometry->link_outer[i];
        uint32_t inner = layer_of_bin(geometry, inner_bin), outer = layer_of_bin(geometry, outer_bin);
        items[i] = (struct layer_link){inner,
                                       outer,
                                       1,
                                       {bin_place(geometry->layers[inner], &outlines[inner], inner_bin),
                                        bin_place(geometry->layers[outer], &outlines[outer], outer_bin)}};
    }
    array_sort(items, geometry->n_link_inner, sizeof *items, compare_links);
    for (size_t i = 0; i < geometry->n_link_inner; i++) {
        if (*count > 0 && compare_links(&items[*count - 1], &items[i]) == 0)
            merge_link(&items[*count - 1], &items[i]);
        else
            items[(*count)++] = items[i];
    }
    return true;
}
