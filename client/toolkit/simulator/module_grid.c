#include "client/toolkit/simulator/module_grid.h"

#include <stdlib.h>

// mm. Smaller boxes would only add steps to each track. Half a box must exceed any displacement of a module.
#define MIN_BOX 16.0
#define BOXES_WANTED 3e5
#define MAX_BOXES_ALONG 1000

static void bound_module(const struct plane *plane, struct range bounds[3], double *max_r)
{
    for (int i = 0; i < 4; i++) {
        struct vector corner = plane_corner(plane, i);
        range_include(&bounds[0], corner.x);
        range_include(&bounds[1], corner.y);
        range_include(&bounds[2], corner.z);
        *max_r = fmax(*max_r, vector_radius(corner));
    }
}

static size_t box_along(const struct module_grid *grid, int axis, double value)
{
    return (size_t)fmin(fmax((value - grid->extent[axis].low) / grid->box, 0), (double)grid->boxes[axis] - 1);
}

static size_t box_index(const struct module_grid *grid, size_t x, size_t y, size_t z)
{
    return (z * grid->boxes[1] + y) * grid->boxes[0] + x;
}

static size_t choose_boxes(struct module_grid *grid)
{
    double volume = 1, longest = 0;
    for (int i = 0; i < 3; i++) {
        volume *= grid->extent[i].high - grid->extent[i].low;
        longest = fmax(longest, grid->extent[i].high - grid->extent[i].low);
    }
    grid->box = fmax(fmax(MIN_BOX, cbrt(volume / BOXES_WANTED)), longest / MAX_BOXES_ALONG);
    grid->reach = grid->box / 2;
    for (int i = 0; i < 3; i++) {
        grid->extent[i] = (struct range){grid->extent[i].low - grid->reach, grid->extent[i].high + grid->reach};
        grid->boxes[i] = (size_t)ceil((grid->extent[i].high - grid->extent[i].low) / grid->box);
    }
    return grid->boxes[0] * grid->boxes[1] * grid->boxes[2];
}

// A counting sort: the first pass, with no list yet, counts each box's modules, and the second places them.
static void enter_module(struct module_grid *grid, const struct plane *plane, uint32_t module)
{
    struct range bounds[3] = {EMPTY_RANGE, EMPTY_RANGE, EMPTY_RANGE};
    bound_module(plane, bounds, &grid->max_r);
    size_t low[3], high[3];
    for (int i = 0; i < 3; i++) {
        low[i] = box_along(grid, i, bounds[i].low - grid->reach);
        high[i] = box_along(grid, i, bounds[i].high + grid->reach);
    }
    for (size_t z = low[2]; z <= high[2]; z++)
        for (size_t y = low[1]; y <= high[1]; y++)
            for (size_t box = box_index(grid, low[0], y, z); box <= box_index(grid, high[0], y, z); box++)
                if (grid->modules)
                    grid->modules[--grid->start[box]] = module;
                else
                    grid->start[box]++;
}

static void enter_modules(struct module_grid *grid, const Gbts__ModuleTable *table, const struct plane *planes,
                          bool all)
{
    for (uint32_t i = 0; i < table->n_id; i++)
        if (all || table->layer[i] >= 0)
            enter_module(grid, &planes[i], i);
}

bool module_grid_build(struct module_grid *grid, const Gbts__ModuleTable *table, const struct plane *planes, bool all)
{
    // The extent begins as the origin alone, so that it is never empty.
    *grid = (struct module_grid){0};
    for (size_t i = 0; i < table->n_id; i++)
        if (all || table->layer[i] >= 0)
            bound_module(&planes[i], grid->extent, &grid->max_r);
    size_t boxes = choose_boxes(grid);
    grid->start = calloc(boxes + 1, sizeof *grid->start);
    if (!grid->start)
        return false;
    enter_modules(grid, table, planes, all);
    for (size_t box = 1; box <= boxes; box++)
        grid->start[box] += grid->start[box - 1];
    grid->modules = calloc(grid->start[boxes] + 1, sizeof *grid->modules);
    if (!grid->modules)
        return false;
    enter_modules(grid, table, planes, all);
    return true;
}

void module_grid_free(struct module_grid *grid)
{
    free(grid->start);
    free(grid->modules);
}

const uint32_t *module_grid_near(const struct module_grid *grid, struct vector point, size_t *count)
{
    size_t box = box_index(grid, box_along(grid, 0, point.x), box_along(grid, 1, point.y), box_along(grid, 2, point.z));
    *count = grid->start[box + 1] - grid->start[box];
    return grid->modules + grid->start[box];
}
