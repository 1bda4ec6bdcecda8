#include "client/toolkit/detector/acts_detector.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "client/toolkit/detector/digitization.h"
#include "client/toolkit/detector/placement.h"
#include "client/toolkit/files/array.h"

// mm: for placeholders and the length of strips, where the table has no size.
#define NOMINAL_HALF_LENGTH 100.0
#define NOMINAL_THICKNESS 0.3
// mm. A sensor's rim may be without cells.
#define MAX_UNCOVERED 1.0

#define OLD_MODULE_MASK UINT64_C(0x0fffffff)

// Acts::SurfaceBounds::BoundsType, as far as it matters here.
enum {
    CONE = 0,
    CYLINDER = 1,
    DISC = 3,
    LINE = 5,
    RECTANGLE = 6,
    TRAPEZOID = 7,
    DISC_TRAPEZOID = 9,
    ANNULUS = 11,
};

enum {
    THICKNESS = PLACEMENT_COLUMN_COUNT,
    BOUNDS_TYPE,
    BOUND,
    BOUNDS = 4,
    COLUMNS = BOUND + BOUNDS,
};

// clang-format off
static const struct table_column columns[COLUMNS] = {
    PLACEMENT_COLUMNS,
    {.name = "module_t"}, {.name = "bounds_type"},
    {.name = "bound_param0"}, {.name = "bound_param1"}, {.name = "bound_param2"}, {.name = "bound_param3"},
};
// clang-format on

struct surface {
    struct placed_module module;
    struct module_numbers numbers;
    double thickness;
    bool is_flat_in_xy;     // its local coordinates are x and y
    bool has_outline;       // else low and high are only large enough
    double low[2], high[2]; // a rectangle round it
};

struct surfaces {
    size_t count, capacity;
    struct surface *items;
    bool has_numbers;
};

static void set_half_lengths(struct surface *surface, double x, double y)
{
    surface->low[0] = -(surface->high[0] = x);
    surface->low[1] = -(surface->high[1] = y);
}

static void read_bounds(struct table *table, struct surface *surface)
{
    uint64_t type = table_integer(table, BOUNDS_TYPE, UINT8_MAX);
    double bound[BOUNDS], reach = NOMINAL_HALF_LENGTH;
    for (int i = 0; i < BOUNDS; i++) {
        bound[i] = table_number_or(table, BOUND + i, 0);
        reach = fmax(reach, fabs(bound[i]));
    }
    surface->is_flat_in_xy =
        type != CONE && type != CYLINDER && type != DISC && type != LINE && type != DISC_TRAPEZOID && type != ANNULUS;
    set_half_lengths(surface, reach, reach);
    if (type == RECTANGLE && bound[0] < bound[2] && bound[1] < bound[3]) {
        memcpy(surface->low, bound, sizeof surface->low);
        memcpy(surface->high, bound + 2, sizeof surface->high);
        surface->has_outline = true;
    }
    // Newer versions add an angle by which a trapezoid is turned. Older ones leave -1 in its place.
    if (type == TRAPEZOID && fmax(bound[0], bound[1]) > 0 && bound[2] > 0 && (bound[3] == 0 || bound[3] == -1)) {
        set_half_lengths(surface, fmax(bound[0], bound[1]), bound[2]);
        surface->has_outline = true;
    }
}

static bool read_surfaces(const char *path, struct surfaces *surfaces, struct failure *failure)
{
    struct table *table = table_open_with_modules(path, columns, COLUMNS, failure);
    surfaces->has_numbers = table && table_has_module_numbers(table);
    while (table_next(table)) {
        // Passive layers and the boundaries of volumes.
        if (surfaces->has_numbers && table_module_numbers(table).module == 0)
            continue;
        struct surface surface = {.module = table_placement(table), .is_flat_in_xy = true};
        surface.numbers = surfaces->has_numbers ? table_module_numbers(table) : module_id_unpack(surface.module.id);
        surface.thickness = table_number_or(table, THICKNESS, 0);
        set_half_lengths(&surface, NOMINAL_HALF_LENGTH, NOMINAL_HALF_LENGTH);
        if (table_has(table, BOUNDS_TYPE))
            read_bounds(table, &surface);
        if (surfaces->count == MAX_MODULES)
            table_fail(table, "too large: a detector may have %d modules", MAX_MODULES);
        if (!ARRAY_PUSH(surfaces->items, surfaces->count, surfaces->capacity, surface))
            table_fail(table, OUT_OF_MEMORY);
    }
    return table_close(table);
}

// An old id ends in the module's number. Without a column module_id, look for an id that ends in 1: a new one cannot.
static bool has_old_ids(const struct surfaces *surfaces)
{
    for (size_t i = 0; i < surfaces->count; i++) {
        uint64_t end = surfaces->items[i].module.id & OLD_MODULE_MASK;
        if (surfaces->has_numbers ? end == surfaces->items[i].numbers.module : end == 1)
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
}

static struct sensor sensor_of(struct surface *surface, const struct segmentation *entry,
                               struct acts_findings *findings)
{
    bool is_segmented = entry && entry->kind != SEGMENTATION_NONE;
    if (!is_segmented || entry->kind != SEGMENTATION_GRID || !surface->is_flat_in_xy) {
        add_warning(findings, is_segmented ? ACTS_NO_GRID : ACTS_UNSEGMENTED, surface);
        return (struct sensor){{whole_axis(surface, 0), whole_axis(surface, 1)}, NOMINAL_THICKNESS, true};
    }
    // The digitisation's thickness goes first, since it decides how long ACTS makes a cluster.
    struct sensor sensor = entry->sensor;
    if (sensor.thickness == 0)
        sensor.thickness = surface->thickness;
    if (sensor.axis[1].run_count == 0)
        sensor.axis[1] = whole_axis(surface, 1);
    surface->module.reaches_beyond_cells = !is_covered(surface, &sensor);
    if (surface->module.reaches_beyond_cells)
        add_warning(findings, ACTS_UNCOVERED, surface);
    return sensor;
}

static bool add_module(struct surface surface, const struct surfaces *all, const struct digitization *digitization,
                       struct module_list *list, struct acts_findings *findings, struct failure *failure)
{
    uint64_t id = surface.module.id;
    if (findings->has_old_ids && !all->has_numbers)
        surface.numbers.module = module_id_unpack(id << 8).module;
    if (surface.numbers.module == 0)
        return true;
    uint8_t extra = findings->has_old_ids ? 0 : id & UINT8_MAX;
    struct sensor sensor = sensor_of(&surface, digitization_find(digitization, surface.numbers, extra), findings);
    if (sensor.thickness > 0 ? module_list_add(list, &surface.module, &sensor, failure)
                             : FAILED(failure, "neither its entry's 'thickness' nor its module_t is above 0"))
        return true;
    failure_prefix(failure, "module %" PRIu64 " (volume %u, layer %u, module %u)", id, surface.numbers.volume,
                   surface.numbers.layer, surface.numbers.module);
    return false;
}

static bool add_modules(const struct surfaces *surfaces, const struct digitization *digitization,
                        struct module_list *list, struct acts_findings *findings, struct failure *failure)
{
    findings->has_old_ids = has_old_ids(surfaces);
    for (size_t i = 0; i < surfaces->count; i++)
        if (!add_module(surfaces->items[i], surfaces, digitization, list, findings, failure))
            return false;
    if (list->count == 0)
        return FAILED(failure, "no row is a sensitive surface");
    if (list->count == findings->warnings[ACTS_UNSEGMENTED].modules)
        return FAILED(failure, "the digitisation has no 'geometric' entry for any of its modules. One that only smears "
                               "hits describes no cells: give this detector's geometric one");
    if (list->count == findings->warnings[ACTS_UNSEGMENTED].modules + findings->warnings[ACTS_NO_GRID].modules)
        return FAILED(failure, "no module is a plane with a grid of cells in x and y");
    return true;
}

bool acts_detector_read(const char *table_path, const char *digitization_path, struct module_list *list,
                        struct acts_findings *findings, struct failure *failure)
{
    *list = (struct module_list){0};
    *findings = (struct acts_findings){0};
    struct digitization digitization;
    struct surfaces surfaces = {0};
    bool read =
        digitization_read(digitization_path, &digitization, failure) && read_surfaces(table_path, &surfaces, failure);
    bool ok = read && add_modules(&surfaces, &digitization, list, findings, failure);
    if (read && !ok)
        failure_prefix(failure, "%s", input_name(table_path));
    if (!ok)
        module_list_free(list);
    free(surfaces.items);
    digitization_free(&digitization);
    return ok;
}
