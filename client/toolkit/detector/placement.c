#include "client/toolkit/detector/placement.h"

enum {
    CENTRE = MODULE_COLUMN_COUNT,
    AXIS_U = CENTRE + 3,
    AXIS_V = AXIS_U + 3,
};

struct placed_module table_placement(struct table *table)
{
    struct placed_module module = {.id = table_module(table)};
    for (int i = 0; i < 3; i++) {
        module.centre[i] = table_number(table, CENTRE + i);
        module.axis_u[i] = table_number(table, AXIS_U + i);
        module.axis_v[i] = table_number(table, AXIS_V + i);
    }
    return module;
}
