// What a cluster's length says of its track. A path that moves by s along an axis lights a length from s to s + 2
// pitches. Only a gross disagreement limits the track's slope; the fit charges for the rest.
#ifndef GBTS_KERNELS_SEED_SHAPE_H
#define GBTS_KERNELS_SEED_SHAPE_H

#include "kernels/cluster/module_frame.h"

// A range of |tau| is two 16-bit numbers of these steps, the upper end on top.
#define TAU_STEP (1.0F / 512)

// Of a path's length, for scattering and for an error in the sensor's thickness.
#define PATH_TOLERANCE 0.02F
// Charge drifts round the beam by up to this share of the sensor's thickness.
#define MAX_DRIFT 0.4F
// How many of a layer's length_spread a cluster may be shorter, and longer, than the settings allow.
#define DEFICIT_SPREADS 3.0F
#define EXCESS_SPREADS 1.0F

KERNEL_FN uint32_t tau_range_pack(struct tau_row range)
{
    uint32_t low = (uint32_t)clamp_float(range.min / TAU_STEP, 0, UINT16_MAX);
    uint32_t high = (uint32_t)clamp_float(range.max / TAU_STEP + 1, 0, UINT16_MAX);
    return high << 16 | low;
}

KERNEL_FN struct tau_row tau_range_unpack(uint32_t packed)
{
    struct tau_row range = {(float)(int32_t)(packed & UINT16_MAX) * TAU_STEP,
                            (float)(int32_t)(packed >> 16) * TAU_STEP};
    return range;
}

// How far the tracks from the beam line through a point move along the lengthwise axis, in thicknesses of the sensor.
struct path_range {
    float min, max;           // signed, for straight tracks
    float relative, absolute; // by how much bending and drift may change that
    bool grazes;              // some run along the module, and nothing else is valid
};

KERNEL_FN struct path_range path_range_at(const struct event *event, const struct module_frame *frame)
{
    const struct physics *physics = &event->cuts.physics;
    const struct cylindrical axis = frame->lengthwise, normal = frame->normal;
    float per_r = 1 / frame->r, path[2], facing[2];
    for (int end = 0; end < 2; end++) {
        float tau = (frame->z + (end ? physics->max_z0 : -physics->max_z0)) * per_r;
        facing[end] = normal.r + tau * normal.z;
        path[end] = (axis.r + tau * axis.z) / facing[end];
    }
    float per_facing = 1 / min_float(fabsf(facing[0]), fabsf(facing[1]));
    float sideways = (event->cuts.widest_k * frame->r + physics->d0_spread * per_r) * per_facing;
    struct path_range range = {min_float(path[0], path[1]), max_float(path[0], path[1]),
                               sideways * fabsf(normal.phi) + PATH_TOLERANCE, (sideways + MAX_DRIFT) * fabsf(axis.phi),
                               !(facing[0] * facing[1] > 1e-4F)};
    return range;
}

// mm along the lengthwise axis.
KERNEL_FN float longest_path(const struct event *event, const struct module *module, const struct module_frame *frame)
{
    const struct path_range paths = path_range_at(event, frame);
    float longest = max_float(-paths.min, paths.max) * (1 + paths.relative) + paths.absolute;
    return paths.grazes ? FLT_MAX : module->thickness * longest;
}

// The slope of the track that moves that far.
KERNEL_FN float tau_of_path(const struct module_frame *frame, float path)
{
    return (path * frame->normal.r - frame->lengthwise.r) / (frame->lengthwise.z - path * frame->normal.z);
}

// Of the tracks from the beam line that could light this length. It may be empty.
KERNEL_FN struct tau_row tau_range_of_length(const struct event *event, const struct module *module,
                                             const struct module_frame *frame, struct hit_traits traits, float length)
{
    const struct physics *physics = &event->cuts.physics;
    const struct path_range paths = path_range_at(event, frame);
    struct tau_row any = {0, physics->max_tau}, range = {FLT_MAX, -1};
    if (paths.grazes || !(module->thickness > 0))
        return any;
    float spread = event->detector.layer_errors[module->layer].length_spread, pitch = module->mean_pitch[frame->axis];
    float excess = physics->width_excess + (PHYSICS_IS_GIVEN(physics, width_excess) ? 0 : EXCESS_SPREADS * spread);
    float deficit = physics->width_deficit + (PHYSICS_IS_GIVEN(physics, width_deficit) ? 0 : DEFICIT_SPREADS * spread);
    float per_thickness = 1 / module->thickness;
    float least = (length - (2 + excess) * pitch) * per_thickness * (1 - paths.relative) - paths.absolute;
    float most = (length + deficit * pitch) * per_thickness * (1 + paths.relative) + paths.absolute;
    least = traits.may_be_long ? 0 : max_float(least, 0);
    most = traits.may_be_short ? FLT_MAX : most;
    // The track may move either way along the axis.
    for (int way = 0; way < 2; way++) {
        float from = max_float(paths.min, way ? least : -most), to = min_float(paths.max, way ? most : -least);
        if (from > to)
            continue;
        float a = tau_of_path(frame, from), b = tau_of_path(frame, to);
        range.min = min_float(range.min, a * b > 0 ? min_float(fabsf(a), fabsf(b)) : 0);
        range.max = max_float(range.max, max_float(fabsf(a), fabsf(b)));
    }
    range.max = min_float(range.max, any.max);
    return range;
}

// Only in a barrel does |tau| rise with the width.
KERNEL_FN struct tau_row tau_range_of_table(const struct event *event, const struct layer *layer,
                                            struct hit_traits traits, float width)
{
    uint32_t row = (uint32_t)min_float(width / layer->tau_width_step, (float)(layer->tau_rows - 1));
    struct tau_row range = event->detector.tau_rows[layer->first_tau_row + row];
    if (range.min > range.max)
        return range;
    bool is_barrel = layer->type == ENGINE_LAYER_BARREL;
    range.min = traits.merged || (traits.may_be_short && !is_barrel) ? 0 : range.min;
    range.max = traits.may_be_short || (traits.merged && !is_barrel) ? FLT_MAX : range.max;
    range.max = min_float(range.max, event->cuts.physics.max_tau);
    return range;
}

// `width` is for a table. A point whose range is empty gives no node.
KERNEL_FN struct tau_row tau_range_of_shape(const struct event *event, const struct module_frame *frame,
                                            struct hit_traits traits, float length, float width)
{
    const struct physics *physics = &event->cuts.physics;
    const struct module *module = &event->detector.modules[traits.module];
    const struct layer *layer = &event->detector.layers[module->layer];
    const struct tau_row any = {0, physics->max_tau}, none = {0, -1};
    if (width < 0)
        return any;
    if (layer->tau_rows > 0)
        return tau_range_of_table(event, layer, traits, width);
    if (layer->type != ENGINE_LAYER_END_CAP)
        return tau_range_of_length(event, module, frame, traits, length);
    // Tracks cross a disk almost at a right angle, so its clusters say little of their slope.
    float own = PHYSICS_IS_GIVEN(physics, end_cap_max_width) ? 0 : longest_path(event, module, frame);
    return length - own > physics->end_cap_max_width * module->mean_pitch[frame->axis] ? none : any;
}

#endif
