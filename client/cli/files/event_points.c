#include "client/cli/files/event_points.h"

#include <float.h>
#include <math.h>

#include "client/cli/files/array.h"
#include "client/cli/files/module_id.h"

enum {
    POSITION = MODULE_COLUMN_COUNT,
    FIRST_MODULE = POSITION + 3, // ACTS names two modules, for a point made of two strips
    MEASUREMENT_ID,
    HIT_ID,
    WIDTH,
    EVENT,
    POINT_COLUMNS,
};

// clang-format off
#define COLUMNS_WITH(x, y, z) { \
    MODULE_COLUMNS, {x, NULL, true}, {y, NULL, true}, {z, NULL, true}, {"geometry_id_1", NULL, false}, \
    {"measurement_id", "measurement_id_1", false}, {"hit_id", NULL, false}, {"width", NULL, false}, \
    {"event", "event_id", false}}
// clang-format on

static const struct table_column measured_columns[POINT_COLUMNS] = COLUMNS_WITH("x", "y", "z");
static const struct table_column true_columns[POINT_COLUMNS] = COLUMNS_WITH("tx", "ty", "tz");

static struct table *open_unless(const char *path, const struct table_column *columns, const char *const *stems,
                                 struct failure *failure)
{
    struct table *table = table_open(path, columns, POINT_COLUMNS, failure);
    if (!table || !table_unknown_column(table, stems))
        return table;
    table_close(table);
    return NULL;
}

struct table *event_points_open(const char *path, bool *is_truth, struct failure *failure)
{
    // The truth does not stand in for measured positions of which a column is lost, so x, y and z rule it out.
    static const char *const stems[] = {"x", "y", "z", "ch0", "ch1", "channel", NULL};
    struct table *table = open_unless(path, measured_columns, stems + 3, failure);
    if (table)
        return table;
    struct failure as_measured = *failure;
    table = open_unless(path, true_columns, stems, failure);
    if (!table)
        *failure = as_measured;
    *is_truth = table != NULL;
    return table;
}

static float read_float(struct table *table, size_t column)
{
    double value = table_number(table, column);
    return fabs(value) <= FLT_MAX ? (float)value : table_fail(table, "%g is too large for a length in mm", value);
}

static struct event_point read_point(struct table *table, size_t place)
{
    struct event_point point = {.id = place};
    point.module = table_names_modules(table) ? table_module(table) : table_integer(table, FIRST_MODULE, UINT64_MAX);
    if (table_has(table, MEASUREMENT_ID) || table_has(table, HIT_ID))
        point.id = table_integer(table, table_has(table, MEASUREMENT_ID) ? MEASUREMENT_ID : HIT_ID, UINT64_MAX);
    for (size_t axis = 0; axis < 3; axis++)
        point.position[axis] = read_float(table, POSITION + axis);
    if (table_has(table, WIDTH))
        point.width = read_float(table, WIDTH);
    return point;
}

bool event_points_read(struct table *table, struct event_points *points)
{
    if (!table_names_modules(table) && !table_has(table, FIRST_MODULE))
        table_fail(table, "space points need a column module or geometry_id, or volume_id, layer_id and module_id");
    points->has_widths = table_has(table, WIDTH);
    uint64_t first_event = 0;
    while (table_next(table)) {
        uint64_t event = table_has(table, EVENT) ? table_integer(table, EVENT, UINT64_MAX) : 0;
        if (points->count == 0)
            first_event = event;
        if (event != first_event)
            table_fail(table, "a second event begins here: give each a file of its own");
        struct event_point point = read_point(table, points->count);
        if (!ARRAY_PUSH(points->items, points->count, points->capacity, point))
            table_fail(table, OUT_OF_MEMORY);
    }
    return table_close(table);
}
