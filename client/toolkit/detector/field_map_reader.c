#include "client/toolkit/detector/field_map_reader.h"

#include <stdlib.h>

#include "client/toolkit/detector/derivation.h"
#include "client/toolkit/detector/field.h"
#include "client/toolkit/detector/outline.h"
#include "client/toolkit/files/array.h"
#include "client/toolkit/files/table.h"
#include "client/toolkit/files/warning.h"

enum {
    R,
    Z,
    BR,
    BZ,
    COLUMNS
};

static const struct table_column columns[COLUMNS] = {
    {"r", "rho", true}, {"z", NULL, true}, {"br", "brho", true}, {"bz", NULL, true}};

enum {
    MAX_ROWS = MAX_FIELD_MAP_POINTS / 2 // mirroring may double them
};

#define MAX_LENGTH 1e5     // mm
#define MAX_STRENGTH 100.0 // tesla, which leaves room for the inside of a coil
// No tracker's magnet reaches it, but 1 T in kilogauss does.
#define SUSPECT_STRENGTH 9.9
// mm. Places this near are one line of the grid.
#define SAME_PLACE 1e-3
// Of a step: how far a rounded place may lie off its line.
#define GRID_TOLERANCE 0.02

struct row {
    double of[COLUMNS];
};

struct rows {
    size_t count, capacity;
    struct row *items;
};

struct grid_axis {
    double first, step;
    uint32_t count;
};

static void check_row(struct table *table, const double *of)
{
    if (of[R] < 0)
        table_fail(table, "r is %g, but cannot be negative: the columns are r, z, Br and Bz", of[R]);
    if (fmax(of[R], fabs(of[Z])) > MAX_LENGTH)
        table_fail(table, "r = %g, z = %g is beyond %g mm: lengths must be in mm", of[R], of[Z], MAX_LENGTH);
    if (fmax(fabs(of[BR]), fabs(of[BZ])) > MAX_STRENGTH)
        table_fail(table, "Br = %g, Bz = %g is beyond %g: the field must be in tesla, not in gauss or mT", of[BR],
                   of[BZ], MAX_STRENGTH);
}

static bool read_rows(const char *path, struct rows *rows, struct failure *failure)
{
    static const struct table_layout layout = {columns, COLUMNS, "rows of the four numbers r, z, Br and Bz", NULL};
    struct table *table = table_open_bare(path, &layout, failure);
    table_limit_rows(table, MAX_ROWS);
    while (table_next(table)) {
        struct row row;
        for (size_t i = 0; i < COLUMNS; i++)
            row.of[i] = table_number(table, i);
        check_row(table, row.of);
        if (!ARRAY_PUSH(rows->items, rows->count, rows->capacity, row))
            table_fail(table, OUT_OF_MEMORY);
    }
    return table_close(table);
}

static int by_r(const void *a, const void *b)
{
    return ORDER(((const struct row *)a)->of[R], ((const struct row *)b)->of[R]);
}

static int by_z(const void *a, const void *b)
{
    return ORDER(((const struct row *)a)->of[Z], ((const struct row *)b)->of[Z]);
}

static bool find_axis(struct rows *rows, int column, struct grid_axis *axis, struct failure *failure)
{
    const struct row *items = rows->items;
    array_sort(rows->items, rows->count, sizeof *items, column == R ? by_r : by_z);
    *axis = (struct grid_axis){.count = rows->count > 0};
    for (size_t i = 1; i < rows->count; i++)
        axis->count += items[i].of[column] - items[i - 1].of[column] > SAME_PLACE;
    if (axis->count < 2)
        return FAILED(failure, "a map needs at least two values of %s, and this has %u", columns[column].name,
                      axis->count);
    axis->first = items[0].of[column];
    axis->step = (items[rows->count - 1].of[column] - axis->first) / (axis->count - 1);
    for (size_t i = 1, line = 0; i < rows->count; i++) {
        line += items[i].of[column] - items[i - 1].of[column] > SAME_PLACE;
        double wanted = axis->first + (double)line * axis->step;
        if (fabs(items[i].of[column] - wanted) > GRID_TOLERANCE * axis->step)
            return FAILED(failure, "its %u values of %s are not evenly spaced: %g follows %g, where %g would be even",
                          axis->count, columns[column].name, items[i].of[column], items[i - 1].of[column], wanted);
    }
    return true;
}

// Puts the rows in the order of the grid. Each gets the number of its point in place of its r.
static bool order_rows(struct rows *rows, const struct grid_axis axes[2], struct failure *failure)
{
    for (struct row *row = rows->items; row < rows->items + rows->count; row++) {
        double line = round((row->of[Z] - axes[Z].first) / axes[Z].step);
        row->of[R] = round(row->of[R] / axes[R].step) + line * axes[R].count;
    }
    array_sort(rows->items, rows->count, sizeof *rows->items, by_r);
    size_t point = 0;
    while (point < rows->count && rows->items[point].of[R] == (double)point)
        point++;
    if (point == rows->count && point == (size_t)axes[R].count * axes[Z].count)
        return true;
    bool is_twice = point < rows->count && rows->items[point].of[R] < (double)point;
    size_t column = (point - is_twice) % axes[R].count, line = (point - is_twice) / axes[R].count;
    return FAILED(failure, "its grid of %u by %u points has %s for r = %g, z = %g", axes[R].count, axes[Z].count,
                  is_twice ? "two rows" : "no row", (double)column * axes[R].step,
                  axes[Z].first + (double)line * axes[Z].step);
}

// A map that starts at z = 0 holds one half of a symmetric magnet. In the other half, Br has the opposite sign.
static Gbts__FieldMap *make_map(const struct rows *rows, const struct grid_axis axes[2])
{
    Gbts__FieldMap *map = stored_message_create(&gbts__field_map__descriptor);
    if (!map)
        return NULL;
    uint32_t mirrored = fabs(axes[Z].first) <= SAME_PLACE ? axes[Z].count - 1 : 0;
    map->r_count = axes[R].count;
    map->z_count = axes[Z].count + mirrored;
    map->r_step = (float)axes[R].step;
    map->z_step = (float)axes[Z].step;
    map->z_min = (float)(axes[Z].first - mirrored * axes[Z].step);
    map->n_br = map->n_bz = (size_t)map->r_count * map->z_count;
    map->br = calloc(map->n_br, sizeof *map->br);
    map->bz = calloc(map->n_bz, sizeof *map->bz);
    if (!map->br || !map->bz) {
        field_map_free(map);
        return NULL;
    }
    for (size_t i = 0; i < map->n_br; i++) {
        long line = (long)(i / map->r_count) - (long)mirrored;
        const struct row *row = &rows->items[(size_t)labs(line) * map->r_count + i % map->r_count];
        // Adding 0 turns -0 into 0, which would otherwise give the same map another version.
        map->br[i] = (float)(line < 0 ? -row->of[BR] : row->of[BR]) + 0.0F;
        map->bz[i] = (float)row->of[BZ] + 0.0F;
    }
    return map;
}

static bool find_grid(struct rows *rows, struct grid_axis axes[2], struct failure *failure)
{
    if (!find_axis(rows, R, &axes[R], failure) || !find_axis(rows, Z, &axes[Z], failure))
        return false;
    if (axes[R].first > SAME_PLACE || axes[Z].first > SAME_PLACE || rows->items[rows->count - 1].of[Z] < 0)
        return FAILED(failure, "it must include r = 0, z = 0, but has r from %g and z from %g to %g", axes[R].first,
                      axes[Z].first, rows->items[rows->count - 1].of[Z]);
    return order_rows(rows, axes, failure);
}

static bool check_centre(const Gbts__FieldMap *map, const char *name, struct failure *failure)
{
    float centre = field_map_centre(map);
    if (fabsf(centre) < MIN_FIELD || fabsf(centre) > MAX_FIELD)
        return FAILED(failure,
                      "Bz is %g at the origin, but must have a size from %g to %g: the columns are r, z, Br and Bz, "
                      "and the field is in tesla",
                      centre, MIN_FIELD, MAX_FIELD);
    if (fabsf(centre) > SUSPECT_STRENGTH)
        toolkit_warn("%s: Bz is %g at the origin, and is taken for tesla: is it in kilogauss?", name, centre);
    return true;
}

Gbts__FieldMap *field_map_read(const char *path, struct failure *failure)
{
    struct rows rows = {0};
    struct grid_axis axes[2];
    Gbts__FieldMap *map = NULL;
    bool is_read = read_rows(path, &rows, failure);
    if (is_read && find_grid(&rows, axes, failure) && !(map = make_map(&rows, axes)))
        failure_set(failure, OUT_OF_MEMORY);
    free(rows.items);
    if (map && check_centre(map, input_name(path), failure))
        return map;
    if (is_read)
        failure_prefix(failure, "%s", input_name(path));
    field_map_free(map);
    return NULL;
}

void field_map_free(Gbts__FieldMap *map)
{
    gbts__field_map__free_unpacked(map, NULL);
}

float field_map_centre(const Gbts__FieldMap *map)
{
    return (float)field_of_map(map, (struct vector){0, 0, 0}).z;
}

bool field_map_agrees(const Gbts__FieldMap *map, double field)
{
    return fabs(field / field_map_centre(map) - 1) < 0.02;
}

void field_map_install(Gbts__Geometry *geometry, Gbts__FieldMap *map)
{
    if (!field_map_agrees(map, geometry->field))
        toolkit_warn("the links were derived for %g T, and stay as they are", geometry->field);
    field_map_free(geometry->field_map);
    geometry->field_map = map;
    geometry->field = field_map_centre(map);
}

// The flux that Bz loses along a cylinder must leave through its wall, as Br. The fit and the windows agree only then.
static void warn_of_lost_flux(const Gbts__Geometry *geometry, const char *name, double r, double z)
{
    const int slices = 100;
    const double tolerance = 0.03; // of the flux at the origin
    double lost = 0, through_wall = 0;
    for (int i = 0; i < slices; i++) {
        double share = (i + 0.5) / slices;
        lost += 2 * share / slices *
                (field_of_map(geometry->field_map, (struct vector){share * r, 0, 0}).z -
                 field_of_map(geometry->field_map, (struct vector){share * r, 0, z}).z);
        through_wall += 2 * z / r / slices * field_of_map(geometry->field_map, (struct vector){r, 0, share * z}).x;
    }
    if (fabs(lost - through_wall) > tolerance * fabs((double)geometry->field))
        toolkit_warn("%s: within r = %.0f mm, Bz falls by %.2f T from z = 0 to %.0f, but Br accounts for %.2f: check "
                     "the sign and the unit of Br",
                     name, r, lost, z, through_wall);
}

bool field_map_suits(const Gbts__Geometry *geometry, const char *name, struct failure *failure)
{
    const Gbts__FieldMap *map = geometry->field_map;
    if (!field_map_agrees(map, geometry->field))
        return FAILED(failure, "%s: its field map has %g T at the origin, but the field is given as %g", name,
                      field_map_centre(map), geometry->field);
    struct range r = {0, 0}, z = {0, 0};
    for (size_t i = 0; i < geometry->modules->n_id; i++) {
        const struct plane plane = module_plane(geometry, i);
        for (int corner = 0; corner < 4 && geometry->modules->layer[i] >= 0; corner++) {
            range_include(&r, vector_radius(plane_corner(&plane, corner)));
            range_include(&z, plane_corner(&plane, corner).z);
        }
    }
    double r_max = (double)map->r_step * (map->r_count - 1);
    double z_max = map->z_min + (double)map->z_step * (map->z_count - 1);
    if (r.high > r_max || z.low < map->z_min || z.high > z_max)
        return FAILED(failure,
                      "%s: the field map reaches r = %g and z = %g to %g, but the seeding layers reach r = %.0f and z "
                      "= %.0f to %.0f%s",
                      name, r_max, map->z_min, z_max, ceil(r.high), floor(z.low), ceil(z.high),
                      z_max - map->z_min < (z.high - z.low) / 2 ? ": lengths must be in mm, not in cm or m" : "");
    if (r.high > 0) {
        warn_of_lost_flux(geometry, name, r.high, z.low);
        warn_of_lost_flux(geometry, name, r.high, z.high);
    }
    return true;
}
