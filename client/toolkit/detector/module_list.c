#include "client/toolkit/detector/module_list.h"

#include <stdlib.h>

#include "client/toolkit/detector/units.h"
#include "client/toolkit/detector/vector.h"
#include "client/toolkit/files/array.h"
#include "proto/module_table.h"

// Rotations that were printed with three decimals still pass.
#define AXIS_TOLERANCE 2e-3
#define MIN_PITCH 1e-4
#define MAX_THICKNESS 10

uint32_t sensor_axis_channels(const struct sensor_axis *axis)
{
    uint64_t channels = 0;
    for (size_t i = 0; i < axis->run_count; i++)
        channels += axis->runs[i].channels;
    return channels < UINT32_MAX ? channels : UINT32_MAX;
}

double sensor_axis_length(const struct sensor_axis *axis)
{
    double length = 0;
    for (size_t i = 0; i < axis->run_count; i++)
        length += axis->runs[i].channels * axis->runs[i].pitch;
    return length;
}

static bool check_axis(const struct sensor_axis *axis, char name, struct failure *failure)
{
    uint32_t channels = sensor_axis_channels(axis);
    if (channels < 1 || channels > AXIS_MAX_CHANNELS)
        return FAILED(failure, "the module must have 1 to %d channels along %c", AXIS_MAX_CHANNELS, name);
    for (size_t i = 0; i < axis->run_count; i++)
        if (!(axis->runs[i].pitch >= MIN_PITCH))
            return FAILED(failure, "the pitch along %c must be at least %g mm%s", name, MIN_PITCH,
                          likely_unit(axis->runs[i].pitch, USUAL_PITCH)->question);
    if (!(sensor_axis_length(axis) + fabs(axis->offset) <= MAX_DETECTOR_MM))
        return FAILED(failure, "the module is longer than %g mm along %c%s", MAX_DETECTOR_MM, name,
                      likely_unit(sensor_axis_length(axis), USUAL_MODULE_SIDE)->question);
    return true;
}

bool module_check_placement(const struct placed_module *module, struct failure *failure)
{
    struct vector u = VECTOR_OF(module->axis_u), v = VECTOR_OF(module->axis_v);
    double distance = vector_length(VECTOR_OF(module->centre));
    if (!(distance <= MAX_DETECTOR_MM))
        return FAILED(failure, "the module is more than %g mm from the origin%s", MAX_DETECTOR_MM,
                      likely_unit(distance, USUAL_DISTANCE)->question);
    if (!(fabs(vector_length(u) - 1) <= AXIS_TOLERANCE && fabs(vector_length(v) - 1) <= AXIS_TOLERANCE &&
          fabs(vector_dot(u, v)) <= AXIS_TOLERANCE))
        return FAILED(failure, "the module's u and v axes must have length 1 and stand at a right angle");
    return true;
}

static bool check_sensor(const struct sensor *sensor, struct failure *failure)
{
    if (!(sensor->thickness > 0 && sensor->thickness <= MAX_THICKNESS))
        return FAILED(failure, "the thickness must be above 0 and at most %d mm%s", MAX_THICKNESS,
                      likely_unit(sensor->thickness, USUAL_THICKNESS)->question);
    return check_axis(&sensor->axis[0], 'u', failure) && check_axis(&sensor->axis[1], 'v', failure);
}

static bool same_axis(const struct sensor_axis *a, const struct sensor_axis *b)
{
    if (a->run_count != b->run_count || a->offset != b->offset)
        return false;
    for (size_t i = 0; i < a->run_count; i++)
        if (a->runs[i].channels != b->runs[i].channels || a->runs[i].pitch != b->runs[i].pitch)
            return false;
    return true;
}

static size_t find_sensor(const struct module_list *list, const struct sensor *sensor)
{
    for (size_t i = list->sensor_count; i-- > 0;) {
        const struct sensor *known = &list->sensors[i];
        if (known->thickness == sensor->thickness && known->is_placeholder == sensor->is_placeholder &&
            same_axis(&known->axis[0], &sensor->axis[0]) && same_axis(&known->axis[1], &sensor->axis[1]))
            return i;
    }
    return list->sensor_count;
}

bool module_list_add(struct module_list *list, const struct placed_module *module, const struct sensor *sensor,
                     struct failure *failure)
{
    if (!module_check_placement(module, failure) || !check_sensor(sensor, failure))
        return false;
    if (list->count == MAX_MODULES)
        return FAILED(failure, "too large: a detector may have %d modules", MAX_MODULES);
    struct placed_module copy = *module;
    copy.sensor = find_sensor(list, sensor);
    if (copy.sensor == list->sensor_count &&
        !ARRAY_PUSH(list->sensors, list->sensor_count, list->sensor_capacity, *sensor))
        return FAILED(failure, OUT_OF_MEMORY);
    return ARRAY_PUSH(list->modules, list->count, list->capacity, copy) || FAILED(failure, OUT_OF_MEMORY);
}

void module_list_free(struct module_list *list)
{
    free(list->modules);
    free(list->sensors);
    *list = (struct module_list){0};
}
