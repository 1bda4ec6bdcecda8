#include "client/toolkit/detector/builtin.h"

#include <string.h>

#include "client/toolkit/detector/vector.h"
#include "client/toolkit/files/module_id.h"

// The volume numbers of TrackML's pixels, so that tools made for its files can read our simulated events.
enum {
    NEGATIVE_VOLUME = 7,
    BARREL_VOLUME = 8,
    POSITIVE_VOLUME = 9,
};

// mm. Neighbours overlap by this much, and stand this far apart in depth.
#define OVERLAP 1.0
#define STAGGER 0.5
// The depths in a ring without tilt. Near the beam a module overlaps more than its next neighbour.
#define LEVELS 4

// Modules at one r and z, all round in phi, with v along the layer.
struct ring {
    double r, z;
    double polar_angle; // rad: the angle from the beam to v, 0 in a barrel and pi / 2 on a disk
    double tilt;        // rad: a turn about v, by which neighbours in a barrel overlap like tiles
    const struct sensor *sensor;
};

struct builder {
    struct module_list *list;
    struct module_numbers last; // of the module added last
    struct failure *failure;
};

static bool add_ring(struct builder *builder, struct ring ring)
{
    double width = sensor_axis_length(&ring.sensor->axis[0]) * cos(ring.tilt) - OVERLAP;
    double outer_r = ring.r + sensor_axis_length(&ring.sensor->axis[1]) / 2 * fabs(sin(ring.polar_angle));
    int count = 2 * (int)ceil(M_PI * outer_r / width);
    if (ring.tilt == 0)
        count = (count + LEVELS - 1) / LEVELS * LEVELS;
    for (int i = 0; i < count; i++) {
        double phi = 2 * M_PI * i / count;
        struct vector tangent = {-sin(phi), cos(phi), 0};
        struct vector v = {cos(phi) * sin(ring.polar_angle), sin(phi) * sin(ring.polar_angle), cos(ring.polar_angle)};
        struct vector normal = vector_cross(tangent, v), centre = {ring.r * cos(phi), ring.r * sin(phi), ring.z};
        double lift = ring.tilt != 0 ? 0 : (i % LEVELS - (LEVELS - 1) / 2.0) * STAGGER;
        builder->last.module++;
        struct placed_module module = {.id = module_id_pack(builder->last)};
        vector_store(vector_step(centre, lift, normal), module.centre);
        vector_store(vector_step(vector_scale(tangent, cos(ring.tilt)), sin(ring.tilt), normal), module.axis_u);
        vector_store(v, module.axis_v);
        if (!module_list_add(builder->list, &module, ring.sensor, builder->failure))
            return false;
    }
    return true;
}

static bool add_barrel(struct builder *builder, uint32_t layer, double r, int rings, const struct sensor *sensor)
{
    const double tilt = 0.14, step = sensor_axis_length(&sensor->axis[1]) - OVERLAP;
    builder->last = (struct module_numbers){BARREL_VOLUME, layer, 0};
    for (int i = 0; i < rings; i++)
        if (!add_ring(builder, (struct ring){r + (i % 2 ? STAGGER : -STAGGER) / 2, (i - (rings - 1) / 2.0) * step, 0,
                                             tilt, sensor}))
            return false;
    return true;
}

static bool add_disk(struct builder *builder, uint32_t layer, double z, double inner_r, int rings,
                     const struct sensor *sensor)
{
    double length = sensor_axis_length(&sensor->axis[1]);
    builder->last = (struct module_numbers){z < 0 ? NEGATIVE_VOLUME : POSITIVE_VOLUME, layer, 0};
    for (int i = 0; i < rings; i++) {
        double r = inner_r + length / 2 + i * (length - OVERLAP), lift = (i % 2 ? 3 : -3) * copysign(STAGGER, z);
        if (!add_ring(builder, (struct ring){r, z + lift, M_PI / 2, 0, sensor}))
            return false;
    }
    return true;
}

static bool build_small(struct builder *builder)
{
    static const struct sensor barrel_sensor = {
        {{0, 3, {{1, 0.075}, {318, 0.05}, {1, 0.075}}}, {0, 3, {{1, 0.075}, {1198, 0.05}, {1, 0.075}}}}, 0.15, false};
    static const struct sensor disk_sensor = {{{0, 1, {{320, 0.05}}}, {0, 1, {{1000, 0.05}}}}, 0.15, false};
    static const double barrel_r[] = {33, 62, 96, 134, 176}, disk_z[] = {440, 560, 720, 920, 1180};
    for (uint32_t i = 0; i < 5; i++)
        if (!add_barrel(builder, 2 * i + 2, barrel_r[i], 12, &barrel_sensor) ||
            !add_disk(builder, 2 * i + 2, -disk_z[i], 30, 3, &disk_sensor) ||
            !add_disk(builder, 2 * i + 2, disk_z[i], 30, 3, &disk_sensor))
            return false;
    return true;
}

// Rings that carry a barrel of radius r on to |z| = `end` on one side, from where its modules stop. Each begins where
// a track from the near end of the beam region leaves the one before, so that none slips between them.
static bool add_ring_row(struct builder *builder, uint32_t layer, double r, double start, double end,
                         const struct sensor *sensor)
{
    const double beam_end = 150, last_inclined = 1000, inclination = 1.05, side = copysign(1, end);
    double half = sensor_axis_length(&sensor->axis[1]) / 2 - OVERLAP, tau = (start - beam_end) / r;
    builder->last = (struct module_numbers){end < 0 ? NEGATIVE_VOLUME : POSITIVE_VOLUME, layer, 0};
    for (;;) {
        double polar_angle = beam_end + tau * r < last_inclined ? inclination : M_PI / 2;
        double z = beam_end + tau * (r + half * sin(polar_angle)) + half * cos(polar_angle);
        if (z > fabs(end))
            return true;
        if (!add_ring(builder, (struct ring){r, side * z, -side * polar_angle, 0, sensor}))
            return false;
        tau = (z + half * cos(polar_angle) - beam_end) / (r - half * sin(polar_angle));
    }
}

static bool build_inclined(struct builder *builder)
{
    static const struct sensor narrow = {{{0, 1, {{720, 0.025}}}, {0, 1, {{420, 0.1}}}}, 0.1, false};
    static const struct sensor wide = {{{0, 1, {{1440, 0.025}}}, {0, 1, {{420, 0.1}}}}, 0.1, false};
    static const double outer_r[] = {146, 208, 272};
    static const double disk_z[] = {275, 345, 435, 550, 700, 890, 1130, 1420, 1760, 2150, 2600};
    const double outer_barrel_end = 368, row_end = 2700;
    if (!add_barrel(builder, 2, 37, 12, &narrow) || !add_barrel(builder, 4, 88, 12, &narrow))
        return false;
    for (uint32_t i = 0; i < sizeof outer_r / sizeof *outer_r; i++)
        if (!add_barrel(builder, 2 * i + 6, outer_r[i], 18, &wide) ||
            !add_ring_row(builder, 2 * i + 24, outer_r[i], outer_barrel_end, -row_end, &wide) ||
            !add_ring_row(builder, 2 * i + 24, outer_r[i], outer_barrel_end, row_end, &wide))
            return false;
    for (uint32_t i = 0; i < sizeof disk_z / sizeof *disk_z; i++)
        if (!add_disk(builder, 2 * i + 2, -disk_z[i], 33, 2, &narrow) ||
            !add_disk(builder, 2 * i + 2, disk_z[i], 33, 2, &narrow))
            return false;
    return true;
}

static bool build_strips(struct builder *builder)
{
    static const struct sensor short_strips = {{{0, 1, {{600, 0.08}}}, {0, 1, {{90, 1.2}}}}, 0.25, false};
    static const struct sensor long_pixels = {{{0, 1, {{960, 0.1}}}, {0, 1, {{64, 1.5}}}}, 0.3, false};
    static const double barrel_r[] = {260, 370, 500}, disk_z[] = {1000, 1300, 1650};
    if (!build_small(builder))
        return false;
    for (uint32_t i = 0; i < 3; i++)
        if (!add_barrel(builder, 2 * i + 12, barrel_r[i], 17, &short_strips) ||
            !add_disk(builder, 2 * i + 12, -disk_z[i], 230, 3, &long_pixels) ||
            !add_disk(builder, 2 * i + 12, disk_z[i], 230, 3, &long_pixels))
            return false;
    return true;
}

static const struct builtin {
    const char *name;
    double field, max_pitch;
    bool (*build)(struct builder *builder);
} builtins[] = {{BUILTIN_SMALL, 2, 0.5, build_small},
                {BUILTIN_INCLINED, 3, 0.5, build_inclined},
                {BUILTIN_STRIPS, 2, 1.6, build_strips}};

static const struct builtin *find_builtin(const char *name)
{
    for (size_t i = 0; i < sizeof builtins / sizeof *builtins; i++)
        if (strcmp(builtins[i].name, name) == 0)
            return &builtins[i];
    return NULL;
}

bool builtin_modules(const char *name, struct module_list *list, struct failure *failure)
{
    *list = (struct module_list){0};
    const struct builtin *builtin = find_builtin(name);
    if (!builtin)
        return FAILED(failure, "no built-in detector is named '%s'; try " BUILTIN_NAMES, name);
    if (builtin->build(&(struct builder){.list = list, .failure = failure}))
        return true;
    module_list_free(list);
    return false;
}

struct derivation builtin_derivation(const char *name)
{
    struct derivation settings = derivation_defaults();
    const struct builtin *builtin = find_builtin(name);
    if (builtin) {
        settings.name = builtin->name;
        settings.field = builtin->field;
        settings.max_pitch = builtin->max_pitch;
    }
    return settings;
}

Gbts__Geometry *builtin_geometry(const char *name, struct failure *failure)
{
    struct module_list list;
    if (!builtin_modules(name, &list, failure))
        return NULL;
    struct derivation settings = builtin_derivation(name);
    Gbts__Geometry *geometry = geometry_derive(&list, &settings, failure);
    module_list_free(&list);
    return geometry;
}
