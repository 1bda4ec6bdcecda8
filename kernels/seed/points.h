// Stores a space point and, if it is to be a node, hangs it on the list of its eta bin and phi bucket.
#ifndef GBTS_KERNELS_SEED_POINTS_H
#define GBTS_KERNELS_SEED_POINTS_H

#include "kernels/cluster/cell.h"
#include "kernels/seed/regions.h"
#include "kernels/verdict.h"

// The width of a point that came without one. Its shape sets no limit.
#define WIDTH_UNKNOWN (-1.0F)

// mm. Far more than any misalignment, and less than the gap between two layers.
#define STRAY_DISTANCE 10.0F

// A range of |tau| is two 16-bit numbers of these steps, the upper end on top.
#define TAU_STEP (1.0F / 1024)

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

KERNEL_FN float dot_with_point(const float *axis, float x, float y, float z)
{
    return axis[0] * x + axis[1] * y + axis[2] * z;
}

// Whether a cluster may go on beyond its module's end along that axis.
KERNEL_FN bool point_is_at_rim(const struct point *point, const struct module *module, const struct design *design,
                               int axis)
{
    float local = dot_with_point(axis ? module->axis_v : module->axis_u, point->x - module->centre[0],
                                 point->y - module->centre[1], point->z - module->centre[2]);
    float reach = 0.5F * point->width + module->mean_pitch[axis];
    return local - reach < design->rim[axis][0] || local + reach > design->rim[axis][1];
}

// On its way through a barrel sensor, a track moves along z by |tau| times the depth that it crosses, and lights up to
// two cells more than that length holds.
KERNEL_FN struct tau_row barrel_tau_range(const struct physics *physics, const struct module *module, int axis,
                                          float width, float radial_x, float radial_y)
{
    const float *u = module->axis_u, *v = module->axis_v;
    float facing = (u[1] * v[2] - u[2] * v[1]) * radial_x + (u[2] * v[0] - u[0] * v[2]) * radial_y;
    float per_depth = fabsf(facing) / module->thickness, pitch = module->mean_pitch[axis];
    struct tau_row range = {(width - (2 + physics->width_excess) * pitch) * per_depth,
                            (width + physics->width_deficit * pitch) * per_depth};
    return range;
}

// The point is dropped if the range is empty.
KERNEL_FN struct tau_row point_tau_range(const struct event *event, const struct point *point,
                                         const struct layer *layer, float radial_x, float radial_y)
{
    const struct physics *physics = &event->cuts.physics;
    const struct module *module = &event->detector.modules[point->module];
    const struct tau_row any = {0, physics->max_tau}, none = {0, -1};
    bool is_barrel = layer->type == ENGINE_LAYER_BARREL;
    if (point->width == WIDTH_UNKNOWN)
        return any;
    if (layer->tau_rows == 0 && layer->type == ENGINE_LAYER_END_CAP)
        return point->width > physics->end_cap_max_width * layer->pitch_along ? none : any;
    if (layer->tau_rows == 0 && !(is_barrel && module->thickness > 0))
        return any;

    // Of the module's axes, the one that does not run round the beam.
    const float *u = module->axis_u, *v = module->axis_v;
    int axis = fabsf(u[1] * radial_x - u[0] * radial_y) > fabsf(v[1] * radial_x - v[0] * radial_y);
    struct tau_row range;
    if (layer->tau_rows > 0) {
        uint32_t row = (uint32_t)min_float(point->width / layer->tau_width_step, (float)(layer->tau_rows - 1));
        range = event->detector.tau_rows[layer->first_tau_row + row];
        if (range.min > range.max)
            return none;
    } else {
        range = barrel_tau_range(physics, module, axis, point->width, radial_x, radial_y);
    }
    // A merged cluster is too long, and one at the rim may be too short. Only in a barrel does |tau| rise with that.
    bool at_rim = point_is_at_rim(point, module, &event->detector.designs[module->design], axis);
    range.min = point->merged || (at_rim && !is_barrel) ? 0 : range.min;
    range.max = at_rim || (point->merged && !is_barrel) ? any.max : min_float(range.max, any.max);
    return range;
}

KERNEL_FN void point_enlist(const struct event *event, uint32_t id, struct point *point)
{
    uint32_t layer_index = event->detector.modules[point->module].layer;
    if (layer_index == NONE)
        return;
    const struct layer *layer = &event->detector.layers[layer_index];
    float x = point->x - event->cuts.beam_x, y = point->y - event->cuts.beam_y, r = length_of(x, y);
    if (r == 0)
        return;
    float per_r = 1 / r;
    struct tau_row range = point_tau_range(event, point, layer, x * per_r, y * per_r);
    if (range.min > range.max)
        return;
    point->phi = azimuth_of(x, y);
    point->tau_range = tau_range_pack(range);
    struct extent spot = {point->phi, 0, r, r, point->z, point->z};
    if (!regions_may_hold(&event->cuts, spot))
        return;

    float position = (eta_of(point->z * per_r) - layer->eta_min) * layer->bins_per_eta;
    uint32_t bin = layer->first_bin + (uint32_t)clamp_float(position, 0, (float)(layer->bin_count - 1));
    atomic_add_u32(&event->buffers.bin_size[bin], 1);
    point->next = atomic_swap_u32(&event->buffers.bucket[bin * PHI_BUCKETS + (point->phi >> PHI_BUCKET_SHIFT)], id);
}

KERNEL_FN void point_store(const struct event *event, uint32_t id, float x, float y, float z, float width,
                           uint32_t module, bool merged)
{
    struct point point = {x, y, z, 0, 0, NONE, module, merged, width};
    if (event->wants.seeds)
        point_enlist(event, id, &point);
    event->buffers.points[id] = point;
}

KERNEL_FN void points_clear_buckets(const struct event *event)
{
    if (!event->wants.seeds)
        return;
    uint32_t bin_count = event->detector.bin_count;
    uint32_t *bucket = event->buffers.bucket;
    FOR_EACH_GRID_ITEM(index, bin_count * PHI_BUCKETS)
        bucket[index] = NONE;
    FOR_EACH_GRID_ITEM(bin, bin_count)
        event->buffers.bin_size[bin] = 0;
}

KERNEL_FN bool point_is_stray(struct extent module, float x, float y, float z)
{
    float r = length_of(x, y);
    if (max_float(module.r_min - r, r - module.r_max) > STRAY_DISTANCE ||
        max_float(module.z_min - z, z - module.z_max) > STRAY_DISTANCE)
        return true;
    return r > 0 &&
           r * (fabsf(azimuth_radians(azimuth_of(x, y) - module.phi)) - module.phi_half_width) > STRAY_DISTANCE;
}

// For callers who cluster elsewhere. A point's id is its index.
KERNEL_FN void take_points(const struct event *event, NO_SCRATCH)
{
    const struct event_input *input = &event->input;
    uint32_t strays = 0;
    FOR_EACH_GRID_ITEM(id, input->point_count) {
        uint32_t module = module_index_of(&event->detector, input->point_module[id]);
        float x = input->point_x[id], y = input->point_y[id], z = input->point_z[id];
        float width = input->point_width ? input->point_width[id] : WIDTH_UNKNOWN;
        if (module == NONE || !position_is_sound(x, y, z) ||
            (input->point_width && !is_finite_and_not_negative(width))) {
            event_fail(event, STAGE_POINTS, id, FAILURE_POINT);
            continue;
        }
        strays += point_is_stray(event->detector.extents[module], x, y, z);
        point_store(event, id, x, y, z, width, module, false);
    }
    if (strays)
        atomic_add_u32(&event->tally->counts.stray_points, strays);
}

#endif
