#include "client/cli/files/seed_table.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "client/cli/files/event_files.h"

enum {
    EVENT,
    SEED,
    POSITION,
    QUALITY = POSITION + 3,
    PARAMETER,
    VARIANCE = PARAMETER + SEED_PARAMETERS,
    TRIPLET = VARIANCE + SEED_PARAMETERS, // ACTS's bottom, middle and top point
    COLUMNS = TRIPLET + 3 * MOST_ROW_POINTS,
};

// clang-format off
static const struct table_column columns[COLUMNS] = {
    {.name = "event"}, {"seed_id", NULL, true}, {.name = "x"}, {.name = "y"}, {.name = "z"}, {.name = "quality"},
    {.name = "q_over_pt"}, {.name = "phi"}, {.name = "eta"}, {.name = "z0"}, {.name = "d0"},
    {.name = "cov_q_over_pt_q_over_pt"}, {.name = "cov_phi_phi"}, {.name = "cov_eta_eta"}, {.name = "cov_z0_z0"},
    {.name = "cov_d0_d0"},
    {.name = "bx"}, {.name = "by"}, {.name = "bz"}, {.name = "mx"}, {.name = "my"}, {.name = "mz"},
    {.name = "tx"}, {.name = "ty"}, {.name = "tz"},
};
// clang-format on

static size_t first_position(const struct seed_table *seeds)
{
    return seeds->row_points == 1 ? POSITION : TRIPLET;
}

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
    seeds->row_points = table_has(seeds->table, TRIPLET) && !table_has(seeds->table, POSITION) ? MOST_ROW_POINTS : 1;
    for (size_t i = 0; i < 3 * seeds->row_points; i++)
        if (!table_has(seeds->table, first_position(seeds) + i))
            table_fail(seeds->table, "the header has no column %s", columns[first_position(seeds) + i].name);
    seeds->has_events = table_has(seeds->table, EVENT);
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

struct seed_row seed_table_row(const struct seed_table *seeds)
{
    struct table *table = seeds->table;
    struct seed_row row = {.event = seeds->has_events ? table_integer(table, EVENT, UINT64_MAX) : 0};
    row.seed = table_integer(table, SEED, UINT64_MAX);
    for (size_t i = 0; i < 3 * seeds->row_points; i++)
        row.positions[i / 3][i % 3] = read_single(table, first_position(seeds) + i);
    // A seeder of ACTS that does not rank its seeds gives them minus infinity.
    if (seeds->row_points > 1 && *table_text(table, QUALITY))
        row.quality = fmax(table_any_number(table, QUALITY), -INFINITY);
    else
        row.quality = table_number_or(table, QUALITY, 0);
    for (int i = 0; seeds->has_parameters && i < SEED_PARAMETERS; i++)
        row.parameters[i] = read_single(table, PARAMETER + i);
    for (int i = 0; seeds->has_variances && i < SEED_PARAMETERS; i++) {
        row.variances[i] = read_single(table, VARIANCE + i);
        if (row.variances[i] < FLT_TRUE_MIN)
            table_fail(table, "%s is %g, but a variance must be above 0", columns[VARIANCE + i].name, row.variances[i]);
    }
    return row;
}

bool seeds_are_folder(const char *seeds)
{
    return strcmp(seeds, "-") != 0 && event_is_folder(seeds);
}

bool seed_table_find(const char *folder, const char *event, char path[PATH_MAX], struct failure *failure)
{
    const char *slash = strrchr(event, '/');
    char prefix[PATH_MAX];
    if (snprintf(prefix, sizeof prefix, "%s/%s", folder, slash ? slash + 1 : event) >= (int)sizeof prefix)
        return FAILED(failure, "%.200s...: the path is too long", folder);
    return event_find_file(prefix, "seed", path, failure);
}
