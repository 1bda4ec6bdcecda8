#include "kernels/host/field_map.h"

#include "kernels/error.h"

enum {
    MAX_POINTS = 1 << 21
};
#define MIN_STEP 1e-3F      // mm
#define MAX_STRENGTH 100.0F // tesla
// mm. A shift in the conditions may move a module's rim that far.
#define RIM_ALLOWANCE 10.0F

bool field_map_is_sound(const struct engine_geometry *geometry, struct engine_error *error)
{
    const struct engine_field_map *map = &geometry->field_map;
    size_t count = (size_t)map->r_count * map->z_count;
    if (map->r_count == 0 && map->z_count == 0)
        return true;
    if (map->r_count < 2 || map->z_count < 2 || count > MAX_POINTS)
        return error_set(error, "the field map has %u by %u points, but needs from 2 by 2 to %d in all", map->r_count,
                         map->z_count, MAX_POINTS);
    if (geometry->field == 0)
        return error_set(error, "the field is 0, but there is a field map");
    if (!(map->r_step >= MIN_STEP && map->z_step >= MIN_STEP) ||
        !position_is_sound(map->r_step, map->z_step / 2, map->z_min))
        return error_set(error, "the field map starts at z = %g mm, with steps of %g in r and %g in z", map->z_min,
                         map->r_step, map->z_step);
    for (size_t i = 0; i < count; i++)
        if (!(fabsf(map->br[i]) <= MAX_STRENGTH && fabsf(map->bz[i]) <= MAX_STRENGTH))
            return error_set(error, "point %zu of the field map has Br = %g and Bz = %g T, but at most %g is allowed",
                             i, map->br[i], map->bz[i], MAX_STRENGTH);
    return true;
}

// Round the origin and the layers.
static struct extent reach_of(const struct detector *detector)
{
    struct extent all = {0};
    for (uint32_t i = 0; i < detector->module_count; i++) {
        if (detector->modules[i].layer == NONE)
            continue;
        all.r_max = max_float(all.r_max, detector->extents[i].r_max);
        all.z_min = min_float(all.z_min, detector->extents[i].z_min);
        all.z_max = max_float(all.z_max, detector->extents[i].z_max);
    }
    return all;
}

// One value of z.
static void fill_row(struct field_point *points, const float *br, const float *bz, uint32_t count, double field)
{
    double flux = 0; // twice the integral of Bz r dr, with r in steps
    for (uint32_t i = 0; i < count; i++) {
        flux += i > 0 ? (bz[i - 1] * (3.0 * i - 2) + bz[i] * (3.0 * i - 1)) / 3 : 0;
        points[i] = (struct field_point){(float)(br[i] / field), (float)(bz[i] / field),
                                         (float)((i > 0 ? flux / i / i : bz[0]) / field)};
    }
}

bool field_map_fill(struct field_point *points, struct detector *detector, const struct engine_field_map *map,
                    struct engine_error *error)
{
    detector->strongest_field = 1;
    if (!points)
        return true;
    const struct extent reach = reach_of(detector);
    float r_max = map->r_step * (float)(map->r_count - 1), z_max = map->z_min + map->z_step * (float)(map->z_count - 1);
    if (max_float(reach.r_max - r_max, max_float(reach.z_max - z_max, map->z_min - reach.z_min)) > RIM_ALLOWANCE)
        return error_set(error,
                         "the field map reaches r = %g and z = %g to %g mm, but the layers reach %g and %g to %g",
                         r_max, map->z_min, z_max, reach.r_max, reach.z_min, reach.z_max);
    for (uint32_t row = 0; row < map->z_count; row++) {
        size_t first = (size_t)row * map->r_count;
        fill_row(points + first, map->br + first, map->bz + first, map->r_count, detector->field);
        float z = map->z_min + map->z_step * (float)row;
        if (z <= reach.z_min - map->z_step || z >= reach.z_max + map->z_step)
            continue;
        for (uint32_t i = 0; i < map->r_count && map->r_step * ((float)i - 1) < reach.r_max; i++)
            detector->strongest_field = max_float(detector->strongest_field, fabsf(points[first + i].enclosed));
    }
    return true;
}
