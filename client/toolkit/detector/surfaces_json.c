#include "client/toolkit/detector/surfaces_json.h"

#include <math.h>
#include <string.h>

#include "client/toolkit/detector/hierarchy_map.h"
#include "proto/support/count_of.h"

enum {
    MAX_BOUNDS = 256, // a polygon has two for each corner
    DETRAY_SENSITIVE = 1,
    DETRAY_PASSIVE = 2,
    MAX_DETRAY_TYPE = 15,
};

struct reading {
    struct surfaces *surfaces;
    bool is_geometry; // a header or a surface has shown that
};

// What is missing or null in ACTS's transform is that of the identity.
static bool read_numbers(const struct json_value *list, const char *name, size_t count, bool may_be_null,
                         double *numbers, struct failure *failure)
{
    return (may_be_null && (!list || value_is(list, VALUE_NULL))) ||
           value_numbers(list, name, count, count, numbers, failure);
}

// The columns of a rotation are the local axes. ACTS lists it by rows, and detray by columns.
static bool read_transform(const struct json_value *surface, bool is_of_acts, struct placed_module *module,
                           struct failure *failure)
{
    const struct json_value *transform = value_member(surface, "transform");
    double rotation[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    if (!value_object(transform, "'transform'", WORDS("translation", "rotation"), failure) ||
        !read_numbers(MEMBER(transform, "translation"), 3, is_of_acts, module->centre, failure) ||
        !read_numbers(MEMBER(transform, "rotation"), 9, is_of_acts, rotation, failure))
        return false;
    for (size_t i = 0; i < 3; i++) {
        module->axis_u[i] = rotation[is_of_acts ? 3 * i : i];
        module->axis_v[i] = rotation[is_of_acts ? 3 * i + 1 : 3 + i];
    }
    return module_check_placement(module, failure);
}

static enum shape acts_shape(const char *surface_type, const char *bounds_type)
{
    static const struct {
        const char *surface, *bounds; // NULL is any
        enum shape shape;
    } shapes[] = {
        {"PlaneSurface", "RectangleBounds", SHAPE_RECTANGLE},
        {"PlaneSurface", "TrapezoidBounds", SHAPE_TRAPEZOID},
        {"PlaneSurface", NULL, SHAPE_OTHER_PLANE},
        {"DiscSurface", "AnnulusBounds", SHAPE_ANNULUS},
        {"DiscSurface", NULL, SHAPE_DISC},
        {"CylinderSurface", NULL, SHAPE_CYLINDER},
        {"ConeSurface", NULL, SHAPE_CONE},
        {"StrawSurface", NULL, SHAPE_WIRE},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        if (strcmp(shapes[i].surface, surface_type) == 0 &&
            (!shapes[i].bounds || strcmp(shapes[i].bounds, bounds_type) == 0))
            return shapes[i].shape;
    return SHAPE_OTHER;
}

static bool read_acts_bounds(const struct json_value *source, struct surface *surface, struct failure *failure)
{
    const struct json_value *bounds = value_member(source, "bounds");
    const char *surface_type, *bounds_type;
    double values[MAX_BOUNDS] = {0};
    if (!value_text(MEMBER(source, "type"), &surface_type, failure) ||
        !value_text(value_member(bounds, "type"), "'bounds.type'", &bounds_type, failure))
        return false;
    enum shape shape = acts_shape(surface_type, bounds_type);
    size_t least = shape == SHAPE_RECTANGLE ? 4 : shape == SHAPE_TRAPEZOID ? 3 : 0;
    if (!value_numbers(value_member(bounds, "values"), "'bounds.values'", least, least ? SURFACE_BOUNDS : MAX_BOUNDS,
                       values, failure))
        return false;
    surface_set_shape(surface, shape, values);
    return true;
}

// ACTS writes no thickness of a sensor, but a module with one slab of material has the slab's.
static double slab_thickness(const struct json_value *material)
{
    const struct json_value *slab = value_item(value_item(value_member(material, "data"), 0), 0);
    const struct json_value *thickness = value_member(slab, "thickness");
    bool is_one_slab = value_is_word(value_member(material, "type"), "homogeneous");
    // To 0.1 um, or else the noise of its last digits would make each module a design of its own.
    return is_one_slab && value_is(thickness, VALUE_NUMBER) ? round(thickness->number * 1e4) / 1e4 : 0;
}

static bool read_acts_id(const struct json_value *id, struct surface *surface, struct failure *failure)
{
    // ACTS writes null for a surface that was given no id.
    if (value_is(id, VALUE_NULL) && surface->may_be_passive)
        return true;
    if (!value_is(id, VALUE_OBJECT))
        return value_id(id, "'geo_id'", &surface->module.id, failure);
    if (!hierarchy_id(id, "'geo_id'", &surface->module.id, failure))
        return false;
    surface->naming = NAMED_BY_NUMBERS;
    surface->numbers = module_id_unpack(surface->module.id);
    return true;
}

static bool take_acts_surface(const struct json_value *source, const size_t *indices, void *context,
                              struct failure *failure)
{
    (void)indices;
    struct reading *reading = context;
    const struct json_value *flag = value_member(source, "sensitive");
    if (flag && !value_is(flag, VALUE_FLAG))
        return value_refuse(flag, "'sensitive'", "true or false", failure);
    struct surface surface = {.naming = NAMED_BY_ID, .may_be_passive = !flag || !flag->is_true};
    reading->is_geometry = true;
    if (!read_acts_id(value_member(source, "geo_id"), &surface, failure))
        return false;
    if (surface.may_be_passive && module_id_numbers(surface.module.id, true).module == 0)
        return true;
    surface.thickness = slab_thickness(value_member(source, "material"));
    return read_transform(source, true, &surface.module, failure) && read_acts_bounds(source, &surface, failure) &&
           surfaces_add(reading->surfaces, &surface, failure);
}

// Other hierarchy maps have their values in the same place, and a material map may hold nothing but material.
static bool take_acts_value(const struct json_value *source, const size_t *indices, void *context,
                            struct failure *failure)
{
    return (!value_member(source, "geo_id") && !value_member(source, "transform")) ||
           take_acts_surface(source, indices, context, failure);
}

static bool take_map_header(const struct json_value *header, const size_t *indices, void *context,
                            struct failure *failure)
{
    (void)indices;
    ((struct reading *)context)->is_geometry = true;
    uint32_t version, content;
    if (value_is_word(value_member(header, "value-identifier"), "digitization-configuration"))
        return FAILED(failure, "it is a digitisation file: give it with --digitization, after the detector's file");
    return value_whole(MEMBER(header, "format-version"), 0, 0, &version, failure) &&
           value_choice(MEMBER(header, "value-identifier"), WORDS("surfaces", "Material Surface Map"), &content,
                        failure);
}

static bool take_gen3_header(const struct json_value *header, const size_t *indices, void *context,
                             struct failure *failure)
{
    (void)indices;
    ((struct reading *)context)->is_geometry = true;
    uint32_t version;
    return value_whole(MEMBER(header, "format-version"), 1, 1, &version, failure);
}

// From detray::io::shape_id.
static enum shape detray_shape(uint32_t id)
{
    static const enum shape shapes[] = {SHAPE_ANNULUS,   SHAPE_OTHER, SHAPE_CYLINDER,  SHAPE_CYLINDER, SHAPE_CYLINDER,
                                        SHAPE_RECTANGLE, SHAPE_DISC,  SHAPE_TRAPEZOID, SHAPE_WIRE,     SHAPE_WIRE};
    return id < COUNT_OF(shapes) ? shapes[id] : SHAPE_OTHER;
}

// Older files have one 'mask'. All masks of a surface have one shape, and only portals are known to have several.
static bool read_detray_mask(const struct json_value *source, struct surface *surface, struct failure *failure)
{
    const struct json_value *mask = value_member(source, "mask"), *masks = value_member(source, "masks");
    if (!mask && !value_list(masks, "'masks'", 1, JSON_MAX_PART_VALUES, failure))
        return false;
    bool has_several = !mask && masks->count > 1;
    mask = mask ? mask : value_item(masks, 0);
    uint32_t id;
    double values[MAX_BOUNDS] = {0};
    if (!value_whole(MEMBER(mask, "shape"), 0, UINT8_MAX, &id, failure))
        return false;
    enum shape shape = detray_shape(id);
    size_t least = shape == SHAPE_RECTANGLE ? 2 : shape == SHAPE_TRAPEZOID ? 3 : 0;
    size_t most = shape == SHAPE_RECTANGLE ? 2 : shape == SHAPE_TRAPEZOID ? 4 : MAX_BOUNDS;
    if (!value_numbers(MEMBER(mask, "boundaries"), least, most, values, failure))
        return false;
    // A rectangle has its half lengths. A trapezoid has ACTS's three, and then the inverse of its length.
    const double rectangle[SURFACE_BOUNDS] = {-values[0], -values[1], values[0], values[1]};
    values[3] = shape == SHAPE_TRAPEZOID ? 0 : values[3];
    surface_set_shape(surface, shape, shape == SHAPE_RECTANGLE ? rectangle : values);
    surface->has_outline &= !has_several;
    return true;
}

static bool read_detray_id(const struct json_value *source, size_t volume, struct surface *surface,
                           struct failure *failure)
{
    if (volume >= MAX_VOLUMES)
        return FAILED(failure, "too large: detray numbers %d volumes", MAX_VOLUMES);
    surface->naming = NAMED_BY_DETRAY;
    surface->numbers.volume = volume;
    // Its older name.
    if (value_member(source, "barcode") && !value_member(source, "identifier"))
        return value_id(MEMBER(source, "barcode"), &surface->module.id, failure);
    return value_id(MEMBER(source, "identifier"), &surface->module.id, failure);
}

static bool take_detray_surface(const struct json_value *source, const size_t *indices, void *context,
                                struct failure *failure)
{
    struct reading *reading = context;
    struct surface surface = {.naming = NAMED_BY_ID};
    uint64_t *id = &surface.module.id;
    uint32_t type;
    reading->is_geometry = true;
    if (!value_whole(MEMBER(source, "type"), 0, MAX_DETRAY_TYPE, &type, failure) ||
        (value_member(source, "source") && !value_id(MEMBER(source, "source"), id, failure)))
        return false;
    bool has_acts_id = *id != 0 && *id != UINT32_MAX && *id != UINT64_MAX;
    // traccc goes by ACTS's id alone, so its cells may lie on a surface that detray calls passive.
    if (type != DETRAY_SENSITIVE && !(type == DETRAY_PASSIVE && has_acts_id && module_id_unpack(*id).module != 0))
        return true;
    return (has_acts_id || read_detray_id(source, indices[0], &surface, failure)) &&
           read_transform(source, false, &surface.module, failure) && read_detray_mask(source, &surface, failure) &&
           surfaces_add(reading->surfaces, &surface, failure);
}

static bool take_detray_tag(const struct json_value *tag, const size_t *indices, void *context, struct failure *failure)
{
    (void)indices;
    ((struct reading *)context)->is_geometry = true;
    return value_is_word(tag, "geometry") ||
           value_refuse(tag, "it", "\"geometry\": of detray's files, give the one that ends in _geometry.json",
                        failure);
}

bool surfaces_read_json(struct byte_source *source, const char *path, struct surfaces *surfaces,
                        struct failure *failure)
{
    static const struct json_part parts[] = {
        {"header.common.tag", take_detray_tag},
        {"data.volumes[].surfaces[]", take_detray_surface},
        // TrackingGeometryJsonConverter
        {"acts-geometry-volumes", take_gen3_header},
        {"surfaces[]", take_acts_surface},
        // JsonSurfacesWriter
        {HIERARCHY_HEADER, take_map_header},
        {"entries[].value", take_acts_value},
        // JsonMaterialWriter
        {"Surfaces." HIERARCHY_HEADER, take_map_header},
        {"Surfaces.entries[].value", take_acts_value},
        {0},
    };
    struct reading reading = {.surfaces = surfaces};
    bool ok = json_scan(source, parts, &reading, failure) &&
              (reading.is_geometry ||
               FAILED(failure, "it is JSON, but no geometry of detray or ACTS: it has neither 'data.volumes' nor a "
                               "list of 'surfaces'"));
    return ok || FAILED_IN(failure, "%s", input_name(path));
}
