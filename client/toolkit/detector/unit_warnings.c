#include "client/toolkit/detector/unit_warnings.h"

#include <inttypes.h>

#include "client/toolkit/detector/units.h"
#include "client/toolkit/detector/vector.h"
#include "client/toolkit/files/warning.h"
#include "proto/support/count_of.h"

// mm. What a tracker's sensors can be, with a margin.
#define FINEST_PITCH 0.008
#define COARSEST_PITCH 10.0
#define NARROWEST_SIDE 4.0
#define WIDEST_SIDE 1000.0
#define THINNEST 0.005
#define THICKEST 3.0
// Monolithic sensors are as thin as others seem to be in cm, but their pixels are then hardly wider than they are deep.
#define THIN 0.04
#define MIN_THIN_ASPECT 0.45

// Other modules whose centres may lie within half a module's width of its own: its far face, and overlaps.
#define MAX_CROWD 12

static double pitch_of(const struct sensor *sensor)
{
    return fmin(sensor_axis_length(&sensor->axis[0]) / sensor_axis_channels(&sensor->axis[0]),
                sensor_axis_length(&sensor->axis[1]) / sensor_axis_channels(&sensor->axis[1]));
}

static double width_of(const struct sensor *sensor)
{
    return fmin(sensor_axis_length(&sensor->axis[0]), sensor_axis_length(&sensor->axis[1]));
}

static double thickness_of(const struct sensor *sensor)
{
    return sensor->thickness;
}

static bool has_odd_pitch(const struct sensor *sensor)
{
    return pitch_of(sensor) < FINEST_PITCH || pitch_of(sensor) >= COARSEST_PITCH;
}

static bool has_odd_width(const struct sensor *sensor)
{
    return width_of(sensor) < NARROWEST_SIDE || width_of(sensor) > WIDEST_SIDE;
}

static bool has_odd_thickness(const struct sensor *sensor)
{
    double thickness = sensor->thickness, pitch = has_odd_pitch(sensor) ? USUAL_PITCH : pitch_of(sensor);
    return thickness < THINNEST || thickness > THICKEST || (thickness < THIN && thickness < MIN_THIN_ASPECT * pitch);
}

static const struct quantity {
    const char *name, *plural;
    double usual;
    double (*of)(const struct sensor *sensor);
    bool (*is_odd)(const struct sensor *sensor);
} quantities[] = {{"pitch", "pitches", USUAL_PITCH, pitch_of, has_odd_pitch},
                  {"width", "sizes", USUAL_MODULE_SIDE, width_of, has_odd_width},
                  {"thickness", "thicknesses", USUAL_THICKNESS, thickness_of, has_odd_thickness}};

static void warn_of_quantity(const struct module_list *list, const struct quantity *quantity, const char *source)
{
    const struct placed_module *first = NULL;
    size_t count = 0;
    for (const struct placed_module *module = list->modules; module < list->modules + list->count; module++) {
        const struct sensor *sensor = &list->sensors[module->sensor];
        if (!sensor->is_placeholder && quantity->is_odd(sensor) && count++ == 0)
            first = module;
    }
    if (!first)
        return;
    double value = quantity->of(&list->sensors[first->sensor]);
    const struct unit *unit = likely_unit(value, quantity->usual);
    if (unit != &millimetre)
        toolkit_warn("%s: module %" PRIu64 " has a %s of %g mm, and %zu in all have an unlikely one. Are the %s in %s? "
                     "All lengths must be in mm",
                     source, first->id, quantity->name, value, count, quantity->plural, unit->name);
}

static const struct placed_module *innermost_module(const struct module_list *list)
{
    const struct placed_module *innermost = NULL;
    for (const struct placed_module *module = list->modules; module < list->modules + list->count; module++)
        if (!list->sensors[module->sensor].is_placeholder &&
            (!innermost || vector_radius(VECTOR_OF(module->centre)) < vector_radius(VECTOR_OF(innermost->centre))))
            innermost = module;
    return innermost;
}

// Whether a module this wide, in the unit of the centres, stays clear of the beam line and of a crowd of others.
static bool has_room(const struct module_list *list, const struct placed_module *module, double width)
{
    struct vector centre = VECTOR_OF(module->centre);
    size_t crowd = 0;
    for (const struct placed_module *other = list->modules; other < list->modules + list->count; other++)
        crowd += other != module && vector_length(vector_minus(VECTOR_OF(other->centre), centre)) < width / 2;
    return vector_radius(centre) >= width / 2 && crowd <= MAX_CROWD;
}

// Centres in a larger unit shrink the detector round modules that keep their size, and the innermost show it first.
static void warn_of_centres(const struct module_list *list, const char *source)
{
    const struct placed_module *module = innermost_module(list);
    if (!module)
        return;
    const struct sensor *sensor = &list->sensors[module->sensor];
    double width = width_of(sensor), radius = vector_radius(VECTOR_OF(module->centre));
    if (has_odd_width(sensor))
        width *= likely_unit(width, USUAL_MODULE_SIDE)->mm;
    // A pitch wider than the module stands in for its width.
    if (pitch_of(sensor) >= fmin(width_of(sensor), COARSEST_PITCH) || has_room(list, module, width))
        return;
    const struct unit *unit = has_room(list, module, width / centimetre.mm) ? &centimetre : &metre;
    double farthest = 0;
    for (size_t i = 0; i < list->count; i++)
        farthest = fmax(farthest, vector_length(VECTOR_OF(list->modules[i].centre)));
    if (has_room(list, module, width / unit->mm) && farthest * unit->mm <= MAX_DETECTOR_MM)
        toolkit_warn("%s: module %" PRIu64 " has its centre %g mm from the beam line, where there is no room for a "
                     "width of %g mm. Are the centres in %s? All lengths must be in mm",
                     source, module->id, radius, width, unit->name);
}

void warn_of_units(const struct module_list *list, const char *source)
{
    warn_of_centres(list, source);
    for (size_t i = 0; i < COUNT_OF(quantities); i++)
        warn_of_quantity(list, &quantities[i], source);
}
