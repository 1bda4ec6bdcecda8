// Which modules lie near a point: boxes of space, each with its list.
#ifndef GBTS_CLIENT_TOOLKIT_SIMULATOR_MODULE_GRID_H
#define GBTS_CLIENT_TOOLKIT_SIMULATOR_MODULE_GRID_H

#include <stdbool.h>

#include "client/toolkit/detector/outline.h"

struct module_grid {
    struct range extent[3]; // of the modules, and `reach` beyond them
    double max_r;
    double box, reach; // mm
    size_t boxes[3];
    size_t *start; // for each box and one more, into modules
    uint32_t *modules;
};

// Takes all modules, or those of the seeding layers. False when memory runs out. Free it in any case.
bool module_grid_build(struct module_grid *grid, const Gbts__ModuleTable *table, const struct plane *planes, bool all);
void module_grid_free(struct module_grid *grid);

// The indices of some modules, among them all that come within grid->reach of the point.
const uint32_t *module_grid_near(const struct module_grid *grid, struct vector point, size_t *count);

#endif
