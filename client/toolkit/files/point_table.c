#include "client/toolkit/files/point_table.h"

#include <float.h>
#include <math.h>

#include "client/toolkit/files/array.h"
#include "client/toolkit/files/module_id.h"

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

static const char *object_to_points(const struct table *table)
{
    if (table_unknown_column(table, (const char *const[]){"ch0", "ch1", "channel", NULL}))
        return "a table with channels is one of cells, which need channel0, channel1 and activation";
    if (!table_names_modules(table) && !table_has(table, FIRST_MODULE))
        return "space points need a column module or geometry_id, or volume_id, layer_id and module_id";
    return NULL;
}

// Measured positions of which a column is lost must not give way to the truth unseen.
static const char *object_to_truth(const struct table *table)
{
    if (table_unknown_column(table, (const char *const[]){"x", "y", "z", NULL}))
        return "space points need all of x, y and z; tx, ty and tz count only in a table with none of them";
    return object_to_points(table);
}

const struct table_layout measured_point_layout = {measured_columns, POINT_COLUMNS,
                                                   "a table of space points, with x, y and z", object_to_points};
const struct table_layout true_point_layout = {true_columns, POINT_COLUMNS, NULL, object_to_truth};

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

bool point_table_read(struct table *table, struct row_limit *limit, struct event_data *data)
{
    struct event_points *points = &data->points;
    data->is_points = true;
    data->caveats |= table_is(table, true_columns) ? CAVEAT_TRUTH : 0;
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
        row_limit_count(limit, table, point.module, "space points");
    }
    return table_close(table);
}
