#include "client/toolkit/detector/digitization.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/toolkit/files/array.h"
#include "proto/module_table.h"

// mm. Edges this near to equal steps form one run. It is well above the rounding of ACTS's single precision.
#define EDGE_TOLERANCE 1e-4

struct segmentation {
    enum segmentation_kind kind;
    double thickness;
    struct {
        double offset;
        size_t first_run, run_count;
    } axis[2];
};

// ACTS keeps lengths in single precision, and writes 8.4 as 8.399999618530273. Both must give the same geometry.
static bool read_length(const struct json_value *value, const char *name, float min, double *length,
                        struct failure *failure)
{
    float single;
    if (!value_float(value, name, min, MAX_DETECTOR_MM, &single, failure))
        return false;
    char digits[32];
    snprintf(digits, sizeof digits, "%.7g", single);
    *length = strtod(digits, NULL);
    return true;
}

static bool read_equal_bins(const struct json_value *binning, uint32_t bins, struct sensor_axis *axis,
                            struct failure *failure)
{
    double min, max;
    if (!read_length(MEMBER(binning, "min"), -MAX_DETECTOR_MM, &min, failure) ||
        !read_length(MEMBER(binning, "max"), -MAX_DETECTOR_MM, &max, failure))
        return false;
    *axis = (struct sensor_axis){(min + max) / 2, 1, {{bins, (max - min) / bins}}};
    return max > min || FAILED(failure, "'max' is %g, but must be above 'min', which is %g", max, min);
}

// The most channels from edges[0] on that one pitch serves.
static struct pitch_run longest_run(const double *edges, size_t count)
{
    struct pitch_run run = {0};
    double least = 0, most = INFINITY; // the pitches that suit the edges passed
    for (uint32_t channels = 1; channels < count; channels++) {
        double pitch = (edges[channels] - edges[0]) / channels;
        if (pitch < least || pitch > most)
            break;
        run = (struct pitch_run){channels, pitch};
        least = fmax(least, pitch - EDGE_TOLERANCE / channels);
        most = fmin(most, pitch + EDGE_TOLERANCE / channels);
    }
    return run;
}

static bool join_edges(const double *edges, const char *name, size_t count, struct sensor_axis *axis,
                       struct failure *failure)
{
    *axis = (struct sensor_axis){.offset = (edges[0] + edges[count - 1]) / 2};
    for (size_t first = 0; first + 1 < count; first += axis->runs[axis->run_count++].channels) {
        if (axis->run_count == MAX_PITCH_RUNS)
            return FAILED(failure, "%s has more than %d runs of cells of one size", name, MAX_PITCH_RUNS);
        axis->runs[axis->run_count] = longest_run(edges + first, count - first);
    }
    return true;
}

static bool read_edges(const struct json_value *list, const char *name, struct sensor_axis *axis,
                       struct failure *failure)
{
    if (!value_list(list, name, 2, AXIS_MAX_CHANNELS + 1, failure))
        return false;
    size_t count = list->count;
    double *edges = calloc(count, sizeof *edges);
    bool ok = edges || FAILED(failure, OUT_OF_MEMORY);
    for (size_t i = 0; ok && i < count; i++)
        ok = read_length(value_item(list, i), "an edge", -MAX_DETECTOR_MM, &edges[i], failure) &&
             (i == 0 || edges[i] > edges[i - 1] ||
              FAILED(failure, "%s must rise, but %g follows %g", name, edges[i], edges[i - 1]));
    ok = ok && join_edges(edges, name, count, axis, failure);
    free(edges);
    return ok;
}

// As in ACTS, one bin needs no type, and edges overrule the number of bins. "variable" is traccc's word.
static bool read_axis(const struct json_value *binning, struct sensor_axis *axis, struct failure *failure)
{
    enum {
        EQUAL,
        ARBITRARY,
        VARIABLE
    };
    uint32_t bins, type = value_is_word(value_member(binning, "type"), "variable") ? VARIABLE : EQUAL;
    if (!value_whole(MEMBER(binning, "bins"), 1, AXIS_MAX_CHANNELS, &bins, failure) ||
        (bins > 1 &&
         !value_choice(MEMBER(binning, "type"), WORDS("equidistant", "arbitrary", "variable"), &type, failure)))
        return false;
    if (type == EQUAL)
        return read_equal_bins(binning, bins, axis, failure);
    return type == ARBITRARY ? read_edges(MEMBER(binning, "boundaries"), axis, failure)
                             : read_edges(MEMBER(binning, "edges"), axis, failure);
}

static bool keep_axis(const struct json_value *binning, size_t which, struct digitization *all,
                      struct segmentation *entry, struct failure *failure)
{
    struct sensor_axis axis;
    if (!read_axis(binning, &axis, failure))
        return false;
    entry->axis[which].offset = axis.offset;
    entry->axis[which].first_run = all->run_count;
    entry->axis[which].run_count = axis.run_count;
    for (size_t i = 0; i < axis.run_count; i++)
        if (!ARRAY_PUSH(all->runs, all->run_count, all->run_capacity, axis.runs[i]))
            return FAILED(failure, OUT_OF_MEMORY);
    return true;
}

static bool read_binning(const struct json_value *binning, size_t which, struct digitization *all,
                         struct segmentation *entry, struct failure *failure)
{
    // The old and the new spelling of each direction, x and y first.
    static const char *const directions[] = {
        "binX",    "AxisX",    "binY", "AxisY",     "binZ",   "AxisZ",   "binR",   "AxisR",   "binPhi", "AxisPhi",
        "binRPhi", "AxisRPhi", "binH", "AxisTheta", "binEta", "AxisEta", "binMag", "AxisMag", NULL};
    uint32_t direction;
    if (!value_choice(MEMBER(binning, "value"), directions, &direction, failure))
        return false;
    if (direction / 2 == which && !value_member(binning, "subdata"))
        return keep_axis(binning, which, all, entry, failure);
    entry->kind = SEGMENTATION_OTHER;
    return true;
}

static bool read_value(const struct json_value *value, struct digitization *all, struct segmentation *entry,
                       struct failure *failure)
{
    static const char *const keys[] = {"geometric", "smearing", NULL};
    if (!value_is(value, VALUE_NULL) && !value_object(value, "'value'", keys, failure))
        return false;
    const struct json_value *geometric = value_member(value, "geometric");
    if (!geometric)
        return true;
    const struct json_value *binnings = value_member(value_member(geometric, "segmentation"), "binningdata");
    if (value_member(binnings, "shift"))
        return FAILED(failure,
                      "it has a 'shift' in place of cells. traccc's conditions go to gbtsctl conditions --modules");
    if (!value_list(binnings, "'geometric.segmentation.binningdata'", 1, 2, failure) ||
        (value_member(geometric, "thickness") &&
         !read_length(MEMBER(geometric, "thickness"), 0, &entry->thickness, failure)))
        return false;
    entry->kind = SEGMENTATION_GRID;
    for (size_t i = 0; i < binnings->count; i++)
        if (!read_binning(value_item(binnings, i), i, all, entry, failure))
            return FAILED_IN(failure, "binningdata[%zu]", i);
    return true;
}

static bool take_entry(const struct json_value *source, const size_t *indices, void *context, struct failure *failure)
{
    (void)indices;
    struct digitization *all = context;
    struct segmentation entry = {0};
    return hierarchy_map_add(&all->map, source, failure) &&
           read_value(value_member(source, "value"), all, &entry, failure) &&
           (ARRAY_PUSH(all->entries, all->count, all->capacity, entry) || FAILED(failure, OUT_OF_MEMORY));
}

static bool take_header(const struct json_value *header, const size_t *indices, void *context, struct failure *failure)
{
    (void)indices;
    ((struct digitization *)context)->has_header = true;
    uint32_t version, content;
    return value_whole(MEMBER(header, "format-version"), 0, 0, &version, failure) &&
           value_choice(MEMBER(header, "value-identifier"), WORDS("digitization-configuration"), &content, failure);
}

bool digitization_read(const char *path, struct digitization *digitization, struct failure *failure)
{
    static const struct json_part parts[] = {{HIERARCHY_HEADER, take_header}, {"entries[]", take_entry}, {0}};
    *digitization = (struct digitization){0};
    bool ok =
        json_scan(byte_source_open(path, failure), parts, digitization, failure) &&
        (digitization->has_header ||
         FAILED(failure, "it is no digitisation file of ACTS or traccc: it lacks the key '" HIERARCHY_HEADER "'")) &&
        hierarchy_map_finish(&digitization->map, failure);
    return ok || FAILED_IN(failure, "%s", input_name(path));
}

void digitization_free(struct digitization *digitization)
{
    hierarchy_map_free(&digitization->map);
    free(digitization->entries);
    free(digitization->runs);
    *digitization = (struct digitization){0};
}

enum segmentation_kind digitization_find(const struct digitization *digitization, struct module_numbers module,
                                         uint8_t extra, struct sensor *sensor)
{
    size_t index = hierarchy_map_find(&digitization->map, module, extra);
    if (index == NO_ENTRY)
        return SEGMENTATION_NONE;
    const struct segmentation *entry = &digitization->entries[index];
    *sensor = (struct sensor){.thickness = entry->thickness};
    for (int i = 0; i < 2; i++) {
        struct sensor_axis *axis = &sensor->axis[i];
        axis->offset = entry->axis[i].offset;
        for (; axis->run_count < entry->axis[i].run_count; axis->run_count++)
            axis->runs[axis->run_count] = digitization->runs[entry->axis[i].first_run + axis->run_count];
    }
    return entry->kind;
}
