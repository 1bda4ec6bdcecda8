#include "client/toolkit/files/vertex_table.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "client/toolkit/files/array.h"
#include "client/toolkit/files/byte_source.h"
#include "client/toolkit/files/table.h"

enum {
    EVENT,
    ID,
    Z,
    SIGMA_Z,
    SUM_PT2,
    SEEDS, // named so that it is not taken for a slip of the next
    SEED,
    COLUMNS
};

static const struct table_column columns[COLUMNS] = {
    {.name = "event"},   {"vertex_id", NULL, true}, {"z", NULL, true},   {.name = "sigma_z"},
    {.name = "sum_pt2"}, {.name = "seeds"},         {.name = "seed_id"},
};

static double read_value(struct table *table, size_t column, double least)
{
    double value = table_has(table, column) ? table_number(table, column) : 0;
    if (value < least || value > FLT_MAX)
        table_fail(table, "%s is %g, but must be from %g to %g", columns[column].name, value, least, FLT_MAX);
    return value;
}

static int by_event_and_id(const void *left, const void *right)
{
    const struct vertex_row *a = left, *b = right;
    return a->event != b->event ? ORDER(a->event, b->event) : ORDER(a->id, b->id);
}

bool vertex_table_read(const char *path, struct vertex_table *vertices, struct failure *failure)
{
    struct table *table = table_open(path, columns, COLUMNS, failure);
    *vertices = (struct vertex_table){.has_events = table && table_has(table, EVENT)};
    if (table && table_has(table, SEED))
        table_fail(table, "it has the column seed_id, so it is a table of seeds and not of vertices");
    while (table_next(table)) {
        struct vertex_row row = {.event = vertices->has_events ? table_integer(table, EVENT, UINT64_MAX - 1) : 0};
        row.id = table_integer(table, ID, UINT64_MAX - 1);
        row.z = read_value(table, Z, -FLT_MAX);
        row.sigma_z = read_value(table, SIGMA_Z, 0);
        row.sum_pt2 = read_value(table, SUM_PT2, 0);
        if (!ARRAY_PUSH(vertices->rows, vertices->count, vertices->capacity, row))
            table_fail(table, OUT_OF_MEMORY);
    }
    if (!table_close(table))
        return false;
    array_sort(vertices->rows, vertices->count, sizeof *vertices->rows, by_event_and_id);
    for (size_t i = 1; i < vertices->count; i++)
        if (by_event_and_id(&vertices->rows[i - 1], &vertices->rows[i]) == 0)
            return FAILED(failure, "%s: vertex_id %" PRIu64 " of event %" PRIu64 " is listed twice", input_name(path),
                          vertices->rows[i].id, vertices->rows[i].event);
    return true;
}

static size_t count_before(const struct vertex_table *vertices, uint64_t event)
{
    size_t low = 0, high = vertices->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (vertices->rows[middle].event < event)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct event_vertices vertex_table_event(const struct vertex_table *vertices, uint64_t event)
{
    size_t first = count_before(vertices, event), count = count_before(vertices, event + 1) - first;
    return (struct event_vertices){count, count ? vertices->rows + first : NULL};
}

const struct vertex_row *event_vertices_find(struct event_vertices vertices, uint64_t id)
{
    if (vertices.count == 0)
        return NULL;
    const struct vertex_row key = {.event = vertices.rows->event, .id = id};
    return bsearch(&key, vertices.rows, vertices.count, sizeof key, by_event_and_id);
}
