// A module as it lies at one of its points, seen from the beam.
#ifndef GBTS_KERNELS_CLUSTER_MODULE_FRAME_H
#define GBTS_KERNELS_CLUSTER_MODULE_FRAME_H

#include "kernels/device/lanes.h"
#include "kernels/event.h"

// A vector's parts away from the beam, round it and along it.
struct cylindrical {
    float r, phi, z;
};

// A track's slope shows in its cluster's length along one axis: the one that runs least round the beam.
struct module_frame {
    int axis;
    struct cylindrical lengthwise, normal;
    float slant; // how far a cluster goes along the other axis, for each step along that one: 0 to 1
    float r, z;  // of the point
    uint32_t phi;
};

KERNEL_FN float dot_with_point(const float *axis, float x, float y, float z)
{
    return axis[0] * x + axis[1] * y + axis[2] * z;
}

KERNEL_FN struct cylindrical cylindrical_of(const float *vector, float outward_x, float outward_y)
{
    struct cylindrical parts = {vector[0] * outward_x + vector[1] * outward_y,
                                vector[1] * outward_x - vector[0] * outward_y, vector[2]};
    return parts;
}

// For a point on the beam line, r is 0 and the rest means nothing.
KERNEL_FN struct module_frame module_frame_at(const struct event *event, const struct point *point)
{
    const struct module *module = &event->detector.modules[point->traits.module];
    float x = point->x - event->cuts.beam_x, y = point->y - event->cuts.beam_y, r = length_of(x, y);
    float per_r = r > 0 ? 1 / r : 0;
    const struct cylindrical u = cylindrical_of(module->axis_u, x * per_r, y * per_r);
    const struct cylindrical v = cylindrical_of(module->axis_v, x * per_r, y * per_r);
    int axis = fabsf(u.phi) > fabsf(v.phi);
    struct module_frame frame = {
        axis,
        axis ? v : u,
        {u.phi * v.z - u.z * v.phi, u.z * v.r - u.r * v.z, u.r * v.phi - u.phi * v.r},
        min_float(fabsf(u.phi), fabsf(v.phi)) / max_float(max_float(fabsf(u.phi), fabsf(v.phi)), 1e-3F),
        r,
        point->z,
        azimuth_of(x, y),
    };
    return frame;
}

// mm, from outer edge to outer edge.
KERNEL_FN float box_extent(const struct detector *detector, const struct module *module, struct cell_box box, int axis)
{
    const struct design *design = &detector->designs[module->design];
    uint32_t low = axis ? box.low[1] : box.low[0], high = axis ? box.high[1] : box.high[0];
    return (float)(cell_edge(detector->edges, design, axis, high + 1) - cell_edge(detector->edges, design, axis, low));
}

// The same but for rounding. It is for seeding, and mostly needs neither the design nor double precision.
KERNEL_FN float box_length(const struct detector *detector, const struct module *module, struct cell_box box, int axis)
{
    if (module->readout.has_pitch_table)
        return box_extent(detector, module, box, axis);
    return (float)(axis ? box.high[1] - box.low[1] + 1 : box.high[0] - box.low[0] + 1) * module->mean_pitch[axis];
}

// The width of a measurement, by its layer's rule.
KERNEL_FN float box_width(const struct detector *detector, const struct module *module, struct cell_box box)
{
    float extent0 = box_extent(detector, module, box, 0), extent1 = box_extent(detector, module, box, 1);
    switch (module->layer == NONE ? (uint32_t)ENGINE_WIDTH_CHANNEL1 : detector->layers[module->layer].width) {
    case ENGINE_WIDTH_CHANNEL0:
        return extent0;
    case ENGINE_WIDTH_LARGER:
        return max_float(extent0, extent1);
    case ENGINE_WIDTH_DIAGONAL:
        return length_of(extent0, extent1);
    default:
        return extent1;
    }
}

KERNEL_FN float module_coordinate(const struct module *module, int i, float u, float v)
{
    return module->centre[i] + module->axis_u[i] * u + module->axis_v[i] * v;
}

#endif
