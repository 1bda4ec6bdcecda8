#include "client/toolkit/detector/digitization.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "client/toolkit/detector/json_values.h"
#include "client/toolkit/files/array.h"
#include "client/toolkit/files/byte_source.h"
#include "proto/module_table.h"

#define HEADER "acts-geometry-hierarchy-map"
// mm. Edges this near to equal steps form one run. It is well above the rounding of ACTS's single precision.
#define EDGE_TOLERANCE 1e-4

enum {
    MAX_ENTRIES = 1 << 18,
    MAX_EXTRA = 0xff,
};

// ACTS keeps lengths in single precision, and writes 8.4 as 8.399999618530273. Both must give the same geometry.
static bool read_length(const json_t *value, const char *name, float min, double *length, struct failure *failure)
{
    float single;
    if (!value_float(value, name, min, MAX_DETECTOR_MM, &single, failure))
        return false;
    char digits[32];
    snprintf(digits, sizeof digits, "%.7g", single);
    *length = strtod(digits, NULL);
    return true;
}

static bool read_equal_bins(const json_t *binning, uint32_t bins, struct sensor_axis *axis, struct failure *failure)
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

static bool join_edges(const double *edges, size_t count, struct sensor_axis *axis, struct failure *failure)
{
    *axis = (struct sensor_axis){.offset = (edges[0] + edges[count - 1]) / 2};
    for (size_t first = 0; first + 1 < count; first += axis->runs[axis->run_count++].channels) {
        if (axis->run_count == MAX_PITCH_RUNS)
            return FAILED(failure, "'boundaries' has more than %d runs of cells of one size", MAX_PITCH_RUNS);
        axis->runs[axis->run_count] = longest_run(edges + first, count - first);
    }
    return true;
}

static bool read_boundaries(const json_t *binning, struct sensor_axis *axis, struct failure *failure)
{
    const json_t *list = json_object_get(binning, "boundaries");
    if (!value_list(list, "'boundaries'", 2, AXIS_MAX_CHANNELS + 1, failure))
        return false;
    size_t count = json_array_size(list);
    double *edges = calloc(count, sizeof *edges);
    bool ok = edges || FAILED(failure, OUT_OF_MEMORY);
    for (size_t i = 0; ok && i < count; i++)
        ok = read_length(json_array_get(list, i), "a boundary", -MAX_DETECTOR_MM, &edges[i], failure) &&
             (i == 0 || edges[i] > edges[i - 1] ||
              FAILED(failure, "'boundaries' must rise, but %g follows %g", edges[i], edges[i - 1]));
    ok = ok && join_edges(edges, count, axis, failure);
    free(edges);
    return ok;
}

// As in ACTS, one bin needs no type, and boundaries overrule the number of bins.
static bool read_axis(const json_t *binning, struct sensor_axis *axis, struct failure *failure)
{
    static const char *const types[] = {"equidistant", "arbitrary", NULL};
    uint32_t bins, is_arbitrary = 0;
    if (!value_whole(MEMBER(binning, "bins"), 1, AXIS_MAX_CHANNELS, &bins, failure) ||
        (bins > 1 && !value_choice(MEMBER(binning, "type"), types, &is_arbitrary, failure)))
        return false;
    return is_arbitrary ? read_boundaries(binning, axis, failure) : read_equal_bins(binning, bins, axis, failure);
}

static bool read_binning(const json_t *binning, size_t which, struct segmentation *entry, struct failure *failure)
{
    // The old and the new spelling of each direction, x and y first.
    static const char *const directions[] = {
        "binX",    "AxisX",    "binY", "AxisY",     "binZ",   "AxisZ",   "binR",   "AxisR",   "binPhi", "AxisPhi",
        "binRPhi", "AxisRPhi", "binH", "AxisTheta", "binEta", "AxisEta", "binMag", "AxisMag", NULL};
    uint32_t direction;
    if (!value_choice(MEMBER(binning, "value"), directions, &direction, failure))
        return false;
    if (direction / 2 == which && !json_object_get(binning, "subdata"))
        return read_axis(binning, &entry->sensor.axis[which], failure);
    entry->kind = SEGMENTATION_OTHER;
    return true;
}

static bool read_value(json_t *value, struct segmentation *entry, struct failure *failure)
{
    static const char *const keys[] = {"geometric", "smearing", NULL};
    if (!json_is_null(value) && !value_object(value, "'value'", keys, failure))
        return false;
    const json_t *geometric = json_object_get(value, "geometric");
    if (!geometric)
        return true;
    const json_t *binnings = json_object_get(json_object_get(geometric, "segmentation"), "binningdata");
    if (!value_list(binnings, "'geometric.segmentation.binningdata'", 1, 2, failure) ||
        (json_object_get(geometric, "thickness") &&
         !read_length(MEMBER(geometric, "thickness"), 0, &entry->sensor.thickness, failure)))
        return false;
    entry->kind = SEGMENTATION_GRID;
    for (size_t i = 0; i < json_array_size(binnings); i++)
        if (!read_binning(json_array_get(binnings, i), i, entry, failure)) {
            failure_prefix(failure, "binningdata[%zu]", i);
            return false;
        }
    return true;
}

// Adds nothing for a boundary or an approach surface, which no module lies under.
static bool read_entry(json_t *object, struct digitization *digitization, struct failure *failure)
{
    static const char *const keys[] = {"volume", "layer", "sensitive", "extra", "boundary", "approach", "value", NULL};
    const struct module_numbers most = module_id_unpack(UINT64_MAX);
    const uint32_t max[] = {most.volume, most.layer, most.module, MAX_EXTRA, UINT8_MAX, UINT8_MAX};
    uint32_t numbers[sizeof max / sizeof *max] = {0};
    if (!value_object(object, "it", keys, failure))
        return false;
    for (size_t i = 0; i < sizeof max / sizeof *max; i++) {
        const json_t *number = json_object_get(object, keys[i]);
        if (number && !value_whole(number, keys[i], 0, max[i], &numbers[i], failure))
            return false;
    }
    struct segmentation *entry = &digitization->entries[digitization->count];
    *entry = (struct segmentation){.key = module_id_pack((struct module_numbers){numbers[0], numbers[1], numbers[2]}) |
                                          numbers[3]};
    digitization->count += numbers[4] == 0 && numbers[5] == 0;
    return read_value(json_object_get(object, "value"), entry, failure);
}

static bool sort_entries(struct digitization *digitization, struct failure *failure)
{
    struct segmentation *entries = digitization->entries;
    array_sort(entries, digitization->count, sizeof *entries, compare_ids);
    for (size_t i = 1; i < digitization->count; i++) {
        struct module_numbers numbers = module_id_unpack(entries[i].key);
        if (entries[i].key == entries[i - 1].key)
            return FAILED(failure, "two entries are for volume %u, layer %u, sensitive %u", numbers.volume,
                          numbers.layer, numbers.module);
    }
    return true;
}

static bool read_map(json_t *root, struct digitization *digitization, struct failure *failure)
{
    static const char *const contents[] = {"digitization-configuration", NULL};
    const json_t *header = json_object_get(root, HEADER), *entries = json_object_get(root, "entries");
    uint32_t version, content;
    if (!header)
        return FAILED(failure, "it is no digitisation file of ACTS: it lacks the key '" HEADER "'");
    if (!value_whole(MEMBER(header, "format-version"), 0, 0, &version, failure) ||
        !value_choice(MEMBER(header, "value-identifier"), contents, &content, failure) ||
        !value_list(entries, "'entries'", 1, MAX_ENTRIES, failure))
        return false;
    digitization->entries = calloc(json_array_size(entries), sizeof *digitization->entries);
    if (!digitization->entries)
        return FAILED(failure, OUT_OF_MEMORY);
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (!read_entry(json_array_get(entries, i), digitization, failure)) {
            failure_prefix(failure, "entries[%zu]", i);
            return false;
        }
    return sort_entries(digitization, failure);
}

bool digitization_read(const char *path, struct digitization *digitization, struct failure *failure)
{
    *digitization = (struct digitization){0};
    json_t *root = value_load(path, failure);
    bool ok = root && read_map(root, digitization, failure);
    json_decref(root);
    if (!ok)
        failure_prefix(failure, "%s", input_name(path));
    return ok;
}

void digitization_free(struct digitization *digitization)
{
    free(digitization->entries);
    *digitization = (struct digitization){0};
}

// Among the entries for this volume, layer and module, the last whose extra number is at most max_extra.
static const struct segmentation *find_level(const struct digitization *digitization, struct module_numbers numbers,
                                             uint8_t max_extra)
{
    uint64_t key = module_id_pack(numbers);
    size_t low = 0, high = digitization->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (digitization->entries[middle].key <= (key | max_extra))
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && digitization->entries[low - 1].key >= key ? &digitization->entries[low - 1] : NULL;
}

// ACTS does not compare extra numbers: it takes the last entry that sorts before the module and fits in the others.
const struct segmentation *digitization_find(const struct digitization *digitization, struct module_numbers module,
                                             uint8_t extra)
{
    const struct segmentation *entry = find_level(digitization, module, extra);
    if (!entry)
        entry = find_level(digitization, (struct module_numbers){module.volume, module.layer, 0}, MAX_EXTRA);
    if (!entry)
        entry = find_level(digitization, (struct module_numbers){module.volume, 0, 0}, MAX_EXTRA);
    return entry ? entry : find_level(digitization, (struct module_numbers){0}, 0);
}
