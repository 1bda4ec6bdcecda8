#include "client/toolkit/detector/surfaces_table.h"

#include "client/toolkit/detector/placement.h"

enum {
    THICKNESS = PLACEMENT_COLUMN_COUNT,
    BOUNDS_TYPE,
    BOUND,
    COLUMNS = BOUND + SURFACE_BOUNDS,
};

// clang-format off
static const struct table_column columns[COLUMNS] = {
    PLACEMENT_COLUMNS,
    {.name = "module_t"}, {.name = "bounds_type"},
    {.name = "bound_param0"}, {.name = "bound_param1"}, {.name = "bound_param2"}, {.name = "bound_param3"},
};
// clang-format on

// From Acts::SurfaceBounds::BoundsType.
static enum shape shape_of(uint64_t type)
{
    static const enum shape shapes[] = {SHAPE_CONE,        SHAPE_CYLINDER, SHAPE_OTHER_PLANE, SHAPE_DISC,
                                        SHAPE_OTHER_PLANE, SHAPE_WIRE,     SHAPE_RECTANGLE,   SHAPE_TRAPEZOID,
                                        SHAPE_OTHER_PLANE, SHAPE_DISC,     SHAPE_OTHER_PLANE, SHAPE_ANNULUS};
    return type < sizeof shapes / sizeof *shapes ? shapes[type] : SHAPE_OTHER_PLANE;
}

static void read_shape(struct table *table, struct surface *surface)
{
    bool has_bounds = table_has(table, BOUNDS_TYPE);
    enum shape shape = has_bounds ? shape_of(table_integer(table, BOUNDS_TYPE, UINT8_MAX)) : SHAPE_OTHER_PLANE;
    double bounds[SURFACE_BOUNDS] = {0};
    for (int i = 0; has_bounds && i < SURFACE_BOUNDS; i++)
        bounds[i] = table_number_or(table, BOUND + i, 0);
    surface_set_shape(surface, shape, bounds);
}

static void read_surface(struct table *table, struct surfaces *surfaces)
{
    struct surface surface = {.naming = NAMED_BY_ID, .may_be_passive = true};
    if (table_has_module_numbers(table)) {
        surface.naming = NAMED_BY_NUMBERS;
        surface.numbers = table_module_numbers(table);
        // Passive layers and the boundaries of volumes.
        if (surface.numbers.module == 0)
            return;
    }
    surface.module = table_placement(table);
    surface.thickness = table_number_or(table, THICKNESS, 0);
    read_shape(table, &surface);
    struct failure cause;
    if (!surfaces_add(surfaces, &surface, &cause))
        table_fail(table, "%s", cause.message);
}

bool surfaces_read_table(struct byte_source *source, const char *path, struct surfaces *surfaces,
                         struct failure *failure)
{
    struct table *table = table_take_with_modules(source, path, columns, COLUMNS, failure);
    while (table_next(table))
        read_surface(table, surfaces);
    return table_close(table);
}
