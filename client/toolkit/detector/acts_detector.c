#include "client/toolkit/detector/acts_detector.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/toolkit/detector/digitization.h"
#include "client/toolkit/detector/surfaces_json.h"
#include "client/toolkit/detector/surfaces_table.h"

// mm, of placeholders.
#define NOMINAL_THICKNESS 0.3
// mm. A sensor's rim may be without cells.
#define MAX_UNCOVERED 1.0

struct assembly {
    const struct acts_source *source;
    struct digitization digitization;
    struct module_list *list;
    struct acts_findings *findings;
};

static bool read_surfaces(const char *path, struct surfaces *surfaces, struct failure *failure)
{
    struct byte_source *source = byte_source_open(path, failure);
    if (!source)
        return FAILED_IN(failure, "%s", input_name(path));
    return (json_begins(source) ? surfaces_read_json : surfaces_read_table)(source, path, surfaces, failure);
}

static bool has_old_ids(const struct surfaces *surfaces)
{
    for (size_t i = 0; i < surfaces->count; i++) {
        const struct surface *surface = &surfaces->items[i];
        uint64_t id = surface->module.id;
        if (surface->naming == NAMED_BY_ID && module_id_is_old_first(id))
            return true;
        if (surface->naming == NAMED_BY_NUMBERS && surface->numbers.module != 0 &&
            module_id_numbers(id, true).module == surface->numbers.module)
            return true;
    }
    return false;
}

static struct sensor_axis whole_axis(const struct surface *surface, int which)
{
    double low = surface->low[which], high = surface->high[which];
    return (struct sensor_axis){(low + high) / 2, 1, {{1, high - low}}};
}

static bool is_covered(const struct surface *surface, const struct sensor *sensor)
{
    for (int i = 0; surface->has_outline && i < 2; i++) {
        const struct sensor_axis *axis = &sensor->axis[i];
        double half = sensor_axis_length(axis) / 2 + MAX_UNCOVERED;
        // Along a strip, its one cell holds every hit, whatever its stated length.
        if (sensor_axis_channels(axis) > 1 &&
            (surface->low[i] < axis->offset - half || surface->high[i] > axis->offset + half))
            return false;
    }
    return true;
}

static void add_warning(struct acts_findings *findings, enum acts_warning kind, const struct surface *surface)
{
    findings->warnings[kind].modules++;
    findings->warnings[kind].in_volume[surface->numbers.volume] = true;
    findings->warnings[kind].of_shape[surface->shape]++;
}

static struct sensor sensor_of(struct surface *surface, const struct assembly *assembly)
{
    struct acts_findings *findings = assembly->findings;
    struct sensor sensor;
    enum segmentation_kind kind =
        surface->naming == NAMED_BY_DETRAY
            ? digitization_find(&assembly->digitization, (struct module_numbers){0}, 0, &sensor)
            : digitization_find(&assembly->digitization, surface->numbers,
                                module_id_extra(surface->module.id, findings->has_old_ids), &sensor);
    if (kind != SEGMENTATION_GRID || surface->shape > SHAPE_OTHER_PLANE) {
        add_warning(findings, kind == SEGMENTATION_NONE ? ACTS_UNSEGMENTED : ACTS_NO_GRID, surface);
        return (struct sensor){{whole_axis(surface, 0), whole_axis(surface, 1)}, NOMINAL_THICKNESS, true};
    }
    // The digitisation's thickness goes first, since it decides how long ACTS makes a cluster.
    if (sensor.thickness == 0)
        sensor.thickness = assembly->source->thickness > 0 ? assembly->source->thickness : surface->thickness;
    if (sensor.axis[1].run_count == 0)
        sensor.axis[1] = whole_axis(surface, 1);
    surface->module.reaches_beyond_cells = !is_covered(surface, &sensor);
    if (surface->module.reaches_beyond_cells)
        add_warning(findings, ACTS_UNCOVERED, surface);
    return sensor;
}

static bool add_module(struct surface surface, const struct assembly *assembly, struct failure *failure)
{
    uint64_t id = surface.module.id;
    if (surface.naming == NAMED_BY_ID)
        surface.numbers = module_id_numbers(id, assembly->findings->has_old_ids);
    if (surface.may_be_passive && surface.numbers.module == 0)
        return true;
    assembly->findings->detray_ids += surface.naming == NAMED_BY_DETRAY;
    struct sensor sensor = sensor_of(&surface, assembly);
    if (sensor.thickness > 0
            ? module_list_add(assembly->list, &surface.module, &sensor, failure)
            : FAILED(failure, "neither its entry's 'thickness' nor this file says how thick it is. Add "
                              "that key under 'geometric', or give --thickness MM for all such modules"))
        return true;
    if (surface.naming == NAMED_BY_DETRAY)
        return FAILED_IN(failure, "module %" PRIu64 " (volume %u)", id, surface.numbers.volume);
    return FAILED_IN(failure, "module %" PRIu64 " (volume %u, layer %u, module %u)", id, surface.numbers.volume,
                     surface.numbers.layer, surface.numbers.module);
}

static bool add_modules(const struct surfaces *surfaces, const struct assembly *assembly, struct failure *failure)
{
    struct acts_findings *findings = assembly->findings;
    findings->has_old_ids = has_old_ids(surfaces);
    for (size_t i = 0; i < surfaces->count; i++)
        if (!add_module(surfaces->items[i], assembly, failure))
            return false;
    size_t count = assembly->list->count, unsegmented = findings->warnings[ACTS_UNSEGMENTED].modules;
    if (count == 0)
        return FAILED(failure, "it has no sensitive surfaces. " GEN3_HINT);
    if (count == unsegmented && count == findings->detray_ids)
        return FAILED(failure, "its surfaces have no id of ACTS in 'source', so the digitisation needs a 'geometric' "
                               "entry that names no volume, and it has none");
    if (count == unsegmented)
        return FAILED(failure, "the digitisation has no 'geometric' entry for any of its modules. One that only smears "
                               "hits describes no cells: give this detector's geometric one");
    if (count == unsegmented + findings->warnings[ACTS_NO_GRID].modules)
        return FAILED(failure, "no module is a plane with a grid of cells in x and y");
    return true;
}

bool acts_detector_read(const struct acts_source *source, struct module_list *list, struct acts_findings *findings,
                        struct failure *failure)
{
    *list = (struct module_list){0};
    *findings = (struct acts_findings){0};
    struct assembly assembly = {.source = source, .list = list, .findings = findings};
    struct surfaces surfaces = {0};
    bool ok = digitization_read(source->digitization, &assembly.digitization, failure) &&
              read_surfaces(source->surfaces, &surfaces, failure) &&
              (add_modules(&surfaces, &assembly, failure) || FAILED_IN(failure, "%s", input_name(source->surfaces)));
    if (!ok)
        module_list_free(list);
    free(surfaces.items);
    digitization_free(&assembly.digitization);
    return ok;
}
