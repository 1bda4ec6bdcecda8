#include "client/toolkit/files/seed_table.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "client/toolkit/files/event_files.h"
#include "client/toolkit/files/path.h"

enum {
    EVENT,
    SEED,
    POSITION,
    QUALITY = POSITION + 3,
    PARAMETER,
    VARIANCE = PARAMETER + SEED_PARAMETERS,
    TRIPLET = VARIANCE + SEED_PARAMETERS, // ACTS's bottom, middle and top point
    TOP = TRIPLET + 6,
    HIT_IDS = TOP + 3,
    BEAM,
    VERTEX = BEAM + 2,
    ROUND,
    ACTS_VERTEX_Z, // unused, but must not pass for a misspelt vertex_id
    COLUMNS,
};

// clang-format off
static const struct table_column columns[COLUMNS] = {
    {.name = "event"}, {"seed_id", NULL, true}, {.name = "x"}, {.name = "y"}, {.name = "z"}, {.name = "quality"},
    {.name = "q_over_pt"}, {.name = "phi"}, {.name = "eta"}, {.name = "z0"}, {.name = "d0"},
    {.name = "cov_q_over_pt_q_over_pt"}, {.name = "cov_phi_phi"}, {.name = "cov_eta_eta"}, {.name = "cov_z0_z0"},
    {.name = "cov_d0_d0"},
    {.name = "bx"}, {.name = "by"}, {.name = "bz"}, {.name = "mx"}, {.name = "my"}, {.name = "mz"},
    {.name = "tx"}, {.name = "ty"}, {.name = "tz"}, {.name = "hits_id"}, {.name = "beam_x"}, {.name = "beam_y"},
    {.name = "vertex_id"}, {.name = "round"}, {.name = "vertexz"},
};
// clang-format on

static bool has_each_parameter(const struct table *table, size_t first_column)
{
    for (size_t i = 0; i < SEED_PARAMETERS; i++)
        if (!table_has(table, first_column + i))
            return false;
    return true;
}

bool seed_table_open(struct seed_table *seeds, const char *path, struct failure *failure)
{
    *seeds = (struct seed_table){.table = table_open(path, columns, COLUMNS, failure)};
    if (!seeds->table)
        return false;
    seeds->is_of_acts = table_has(seeds->table, TRIPLET) && !table_has(seeds->table, POSITION);
    size_t first = seeds->is_of_acts ? TRIPLET : POSITION, last = (seeds->is_of_acts ? TOP : POSITION) + 2;
    for (size_t column = first; column <= last; column++)
        if (!table_has(seeds->table, column))
            table_fail(seeds->table, "the header has no column %s", columns[column].name);
    // ACTS writes all of a seed's points, though its header names three.
    if (seeds->is_of_acts && table_has(seeds->table, HIT_IDS))
        table_let_repeat(seeds->table, TOP, 3);
    seeds->has_beam = table_has(seeds->table, BEAM);
    if (seeds->has_beam != table_has(seeds->table, BEAM + 1))
        table_fail(seeds->table, "the header has only one of the columns beam_x and beam_y");
    seeds->has_events = table_has(seeds->table, EVENT);
    seeds->has_vertices = table_has(seeds->table, VERTEX);
    seeds->has_rounds = table_has(seeds->table, ROUND);
    seeds->has_parameters = has_each_parameter(seeds->table, PARAMETER);
    seeds->has_variances = seeds->has_parameters && has_each_parameter(seeds->table, VARIANCE);
    return true;
}

// Seeds are in single precision. Within its range, no sum or square of doubles can overflow.
static double read_single(struct table *table, size_t column)
{
    double value = table_number(table, column);
    if (fabs(value) > FLT_MAX)
        table_fail(table, "%s is %g, which is beyond single precision", columns[column].name, value);
    return value;
}

static void add_point(struct table *table, size_t first_column, struct seed_row *row)
{
    for (size_t axis = 0; axis < 3; axis++)
        row->positions[row->point_count][axis] = read_single(table, first_column + axis);
    row->point_count++;
}

// Of a text such as "[4,17,30,]". 0 for any other.
static size_t count_listed(const char *text)
{
    if (*text++ != '[')
        return 0;
    size_t count = 0;
    for (size_t digits; (digits = strspn(text, "0123456789")) > 0; count++)
        text += digits + strspn(text + digits, ", ");
    return *text == ']' ? count : 0;
}

// The number of fields cannot show that such a row is whole and in place, but the list at its end does. A point made
// of two strips has two ids.
static void add_acts_points(struct table *table, struct seed_row *row)
{
    size_t count = 3 + table_repeats(table);
    if (count > MOST_ROW_POINTS)
        table_fail(table, "its seed has %zu points, and the most is %d", count, MOST_ROW_POINTS);
    else if (table_has(table, HIT_IDS) && count_listed(table_text(table, HIT_IDS)) < count)
        table_fail(
            table,
            "Hits_ID is '%.60s', not a list for the row's %zu points: it is cut off, or its columns have slipped",
            table_text(table, HIT_IDS), count);
    add_point(table, TRIPLET, row);
    add_point(table, TRIPLET + 3, row);
    for (size_t repeat = 0; table_ok(table) && row->point_count < count; repeat++) {
        table_choose_repeat(table, repeat);
        add_point(table, TOP, row);
    }
}

struct seed_row seed_table_row(const struct seed_table *seeds)
{
    struct table *table = seeds->table;
    struct seed_row row = {.event = seeds->has_events ? table_integer(table, EVENT, UINT64_MAX) : 0};
    row.seed = table_integer(table, SEED, UINT64_MAX);
    if (seeds->is_of_acts)
        add_acts_points(table, &row);
    else
        add_point(table, POSITION, &row);
    // A seeder of ACTS that does not rank its seeds gives them minus infinity.
    if (seeds->is_of_acts && *table_text(table, QUALITY))
        row.quality = fmax(table_any_number(table, QUALITY), -INFINITY);
    else
        row.quality = table_number_or(table, QUALITY, 0);
    row.vertex = *table_text(table, VERTEX) ? table_integer(table, VERTEX, NO_VERTEX_ID - 1) : NO_VERTEX_ID;
    row.round = seeds->has_rounds ? (unsigned)table_integer(table, ROUND, SEED_ROUNDS - 1) : 0;
    for (int i = 0; seeds->has_beam && i < 2; i++)
        row.beam[i] = read_single(table, BEAM + i);
    for (int i = 0; seeds->has_parameters && i < SEED_PARAMETERS; i++)
        row.parameters[i] = read_single(table, PARAMETER + i);
    for (int i = 0; seeds->has_variances && i < SEED_PARAMETERS; i++) {
        row.variances[i] = read_single(table, VARIANCE + i);
        bool is_unmeasured = i == 0 && row.parameters[i] == 0 && row.variances[i] == 0; // q/pT without a field
        if (row.variances[i] < FLT_TRUE_MIN && !is_unmeasured)
            table_fail(table, "%s is %g, but a variance must be above 0", columns[VARIANCE + i].name, row.variances[i]);
    }
    return row;
}

bool seed_table_find(const char *folder, const char *event, char path[PATH_MAX], struct failure *failure)
{
    const char *slash = strrchr(event, '/');
    char prefix[PATH_MAX];
    return path_format(prefix, failure, "%s/%s", folder, slash ? slash + 1 : event) &&
           event_find_file(prefix, "seed", path, failure);
}
