#include "client/toolkit/detector/plane.h"

#include "proto/module_table.h"

const Gbts__ModuleDesign *module_design(const Gbts__Geometry *geometry, size_t module)
{
    return geometry->modules->designs[geometry->modules->design[module]];
}

double channel_centre(const Gbts__Axis *axis, uint32_t channel)
{
    return (axis_edge(axis, channel) + axis_edge(axis, channel + 1)) / 2;
}

struct plane module_plane(const Gbts__Geometry *geometry, size_t module)
{
    const Gbts__Axis *u = module_design(geometry, module)->axis0, *v = module_design(geometry, module)->axis1;
    struct plane plane = {
        .centre = VECTOR_OF(geometry->centre + 3 * module),
        .axis = {VECTOR_OF(geometry->axis_u + 3 * module), VECTOR_OF(geometry->axis_v + 3 * module)},
        .low = {axis_edge(u, 0), axis_edge(v, 0)},
        .high = {axis_edge(u, u->channels), axis_edge(v, v->channels)},
    };
    plane.normal = vector_cross(plane.axis[0], plane.axis[1]);
    return plane;
}

struct vector plane_point(const struct plane *plane, double u, double v)
{
    return vector_step(vector_step(plane->centre, u, plane->axis[0]), v, plane->axis[1]);
}

struct vector plane_corner(const struct plane *plane, int corner)
{
    return plane_point(plane, corner == 1 || corner == 2 ? plane->high[0] : plane->low[0],
                       corner >= 2 ? plane->high[1] : plane->low[1]);
}
