// Looks up the field map.
#ifndef GBTS_KERNELS_SEED_FIELD_H
#define GBTS_KERNELS_SEED_FIELD_H

#include "kernels/device/lanes.h"
#include "kernels/event.h"

// Of the field at the origin. A weaker one says nothing of a track's momentum, and is taken for this.
#define WEAKEST_FIELD 0.1F

KERNEL_FN float not_too_weak(float field)
{
    return field < 0 ? min_float(field, -WEAKEST_FIELD) : max_float(field, WEAKEST_FIELD);
}

KERNEL_FN struct field_point field_between(struct field_point a, struct field_point b, float share)
{
    struct field_point point = {a.br + share * (b.br - a.br), a.bz + share * (b.bz - a.bz),
                                a.enclosed + share * (b.enclosed - a.enclosed)};
    return point;
}

// A place in steps, brought onto the grid. Odd hits can give one that is no number.
KERNEL_FN float place_on_grid(float place, uint32_t count)
{
    return place > 0 ? min_float(place, (float)(count - 1)) : 0;
}

KERNEL_FN struct field_point field_at(const struct field_map *map, float r, float z)
{
    float across = place_on_grid(r * map->per_r_step, map->r_count);
    float along = place_on_grid((z - map->z_min) * map->per_z_step, map->z_count);
    uint32_t column = min_u32((uint32_t)across, map->r_count - 2), row = min_u32((uint32_t)along, map->z_count - 2);
    const struct field_point *low = &map->points[row * map->r_count + column], *high = low + map->r_count;
    return field_between(field_between(low[0], low[1], across - (float)column),
                         field_between(high[0], high[1], across - (float)column), along - (float)row);
}

#endif
