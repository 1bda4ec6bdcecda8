#include "client/toolkit/detector/detector_reader.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/toolkit/detector/placement.h"
#include "client/toolkit/detector/surfaces.h"
#include "client/toolkit/detector/units.h"
#include "client/toolkit/files/json_scan.h"
#include "proto/module_table.h"

// In channels: what the rounding of a printed width or pitch may add to their count.
#define CHANNEL_ROUNDING 0.02
#define QUESTION_BYTES 64
#define NO_CELLS                                                                                                       \
    "the header has no column module_maxhu or module_hv. A table of ACTS or traccc does not describe the cells: give " \
    "its digitisation JSON with --digitization"
#define NO_ROWS "there are no modules, only a header. " GEN3_HINT

enum {
    THICKNESS = PLACEMENT_COLUMN_COUNT,
    HALF_LENGTH,
    PITCH = HALF_LENGTH + 2,
    PITCH_RUNS = PITCH + 2,
    COLUMNS = PITCH_RUNS + 2,
};

// clang-format off
static const struct table_column columns[COLUMNS] = {
    PLACEMENT_COLUMNS,
    {"module_t", NULL, false},
    {"module_maxhu", NULL, false}, {"module_hv", NULL, false},
    {"pitch_u", NULL, false}, {"pitch_v", NULL, false},
    {"pitches_u", NULL, false}, {"pitches_v", NULL, false},
};
// clang-format on

// For a pitch and a size that do not go together: it asks about the one that is further from the usual.
static const char *unit_question(double pitch, double half_length, char text[QUESTION_BYTES])
{
    bool blames_pitch = fabs(log(pitch / USUAL_PITCH)) > fabs(log(2 * half_length / USUAL_MODULE_SIDE));
    const struct unit *unit =
        blames_pitch ? likely_unit(pitch, USUAL_PITCH) : likely_unit(2 * half_length, USUAL_MODULE_SIDE);
    snprintf(text, QUESTION_BYTES, ". Are the %s in %s?", blames_pitch ? "pitches" : "sizes", unit->name);
    return unit == &millimetre ? "" : text;
}

// Channel 0 begins at the module's edge, and the last may reach past the other.
static void read_uniform_axis(struct table *table, int which, double half_length, struct sensor_axis *axis)
{
    double pitch = table_number(table, PITCH + which);
    if (pitch <= 0) {
        table_fail(table, "%s must be above 0", columns[PITCH + which].name);
        return;
    }
    double channels = ceil(2 * half_length / pitch - CHANNEL_ROUNDING);
    if (!(channels >= 1 && channels <= AXIS_MAX_CHANNELS)) {
        char question[QUESTION_BYTES];
        table_fail(table, "the module must have 1 to %d channels along %c%s", AXIS_MAX_CHANNELS, "uv"[which],
                   unit_question(pitch, half_length, question));
        return;
    }
    axis->run_count = 1;
    axis->runs[0] = (struct pitch_run){(uint32_t)channels, pitch};
}

// "1*0.1 398*0.05 1*0.1"
static bool parse_runs(const char *text, struct sensor_axis *axis)
{
    while (*text) {
        char *end;
        unsigned long channels = strtoul(text, &end, 10);
        if (!isdigit((unsigned char)*text) || *end != '*' || channels < 1 || channels > AXIS_MAX_CHANNELS ||
            axis->run_count == MAX_PITCH_RUNS)
            return false;
        text = end + 1;
        axis->runs[axis->run_count++] = (struct pitch_run){channels, strtod(text, &end)};
        if (end == text || (*end != ' ' && *end != '\0'))
            return false;
        text = end + strspn(end, " ");
    }
    return true;
}

static void read_tabled_axis(struct table *table, int which, double half_length, struct sensor_axis *axis)
{
    const char *name = columns[PITCH_RUNS + which].name, *text = table_text(table, PITCH_RUNS + which);
    char question[QUESTION_BYTES];
    if (!parse_runs(text, axis))
        table_fail(table, "%s is '%.60s', not up to %d runs such as '1*0.1 398*0.05 1*0.1'", name, text,
                   MAX_PITCH_RUNS);
    else if (!(fabs(sensor_axis_length(axis) - 2 * half_length) <= axis->runs[0].pitch / 2))
        table_fail(table, "%s adds up to %g mm, but twice %s is %g mm%s", name, sensor_axis_length(axis),
                   columns[HALF_LENGTH + which].name, 2 * half_length,
                   unit_question(sensor_axis_length(axis) / sensor_axis_channels(axis), half_length, question));
}

static void read_axis(struct table *table, int which, struct sensor_axis *axis)
{
    double half_length = table_number(table, HALF_LENGTH + which);
    axis->run_count = 0;
    if (*table_text(table, PITCH_RUNS + which))
        read_tabled_axis(table, which, half_length, axis);
    else
        read_uniform_axis(table, which, half_length, axis);
    axis->offset = sensor_axis_length(axis) / 2 - half_length;
}

static void read_module(struct table *table, struct module_list *list)
{
    struct placed_module module = table_placement(table);
    struct sensor sensor = {.thickness = table_number(table, THICKNESS)};
    for (int i = 0; i < 2; i++)
        read_axis(table, i, &sensor.axis[i]);
    struct failure cause;
    if (table_ok(table) && !module_list_add(list, &module, &sensor, &cause))
        table_fail(table, "%s", cause.message);
}

static void check_header(struct table *table)
{
    if (!table_has(table, HALF_LENGTH) && !table_has(table, HALF_LENGTH + 1))
        table_fail(table, "%s", table_next(table) ? NO_CELLS : NO_ROWS);
    for (size_t i = THICKNESS; i < PITCH_RUNS; i++)
        if (!table_has(table, i))
            table_fail(table, "the header has no column %s", columns[i].name);
    static const char *const stems[] = {"pitches", NULL};
    const char *stray = table_unknown_column(table, stems);
    if (stray)
        table_fail(table, "the column '%.60s' is neither pitches_u nor pitches_v", stray);
    // TrackML's table has these too. The normal follows from u and v, and a trapezoid counts as a rectangle.
    table_warn_of_unread(table, (const char *const[]){"rot_xw", "rot_yw", "rot_zw", "module_minhu", NULL});
}

static struct table *open_table(const char *path, struct failure *failure)
{
    struct byte_source *source = byte_source_open(path, failure);
    if (source && !json_begins(source))
        return table_take_with_modules(source, path, columns, COLUMNS, failure);
    if (source)
        failure_set(failure, "it is JSON. A geometry of detray or ACTS does not describe the cells: give its "
                             "digitisation JSON with --digitization");
    byte_source_close(source);
    failure_prefix(failure, "%s", input_name(path));
    return NULL;
}

bool detector_read(const char *path, struct module_list *list, struct failure *failure)
{
    *list = (struct module_list){0};
    struct table *table = open_table(path, failure);
    if (table)
        check_header(table);
    while (table_next(table))
        read_module(table, list);
    if (table && list->count == 0)
        table_fail(table, NO_ROWS);
    if (table_close(table))
        return true;
    module_list_free(list);
    return false;
}
