#include "client/toolkit/detector/field.h"

// Returns the lower of the two grid lines round that place, which is counted in steps.
static size_t line_under(double place, uint32_t count, double *share)
{
    place = fmin(fmax(place, 0), count - 1);
    double line = fmin(floor(place), count - 2);
    *share = place - line;
    return (size_t)line;
}

struct vector field_of_map(const Gbts__FieldMap *map, struct vector point)
{
    double r = vector_radius(point), r_share, z_share, br = 0, bz = 0;
    size_t column = line_under(r / map->r_step, map->r_count, &r_share);
    size_t row = line_under((point.z - map->z_min) / map->z_step, map->z_count, &z_share);
    for (size_t corner = 0; corner < 4; corner++) {
        size_t index = (row + corner / 2) * map->r_count + column + corner % 2;
        double weight = (corner % 2 ? r_share : 1 - r_share) * (corner / 2 ? z_share : 1 - z_share);
        br += weight * map->br[index];
        bz += weight * map->bz[index];
    }
    return r > 0 ? (struct vector){br * point.x / r, br * point.y / r, bz} : (struct vector){0, 0, bz};
}

struct vector field_of_geometry(const Gbts__Geometry *geometry, struct vector point)
{
    return geometry->field_map ? field_of_map(geometry->field_map, point) : (struct vector){0, 0, geometry->field};
}

double field_that_bends(const Gbts__Geometry *geometry, struct vector point, struct vector direction)
{
    const struct vector field = field_of_geometry(geometry, point);
    double across = direction.x * direction.x + direction.y * direction.y;
    return across > 0 ? field.z - direction.z * (field.x * direction.x + field.y * direction.y) / across : field.z;
}
