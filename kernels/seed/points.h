// Hangs a space point that is to be a node on the list of its eta bin and phi bucket.
#ifndef GBTS_KERNELS_SEED_POINTS_H
#define GBTS_KERNELS_SEED_POINTS_H

#include "kernels/cluster/cell.h"
#include "kernels/seed/regions.h"
#include "kernels/seed/shape.h"
#include "kernels/verdict.h"

// The width of a point that came without one. Its shape sets no limit.
#define WIDTH_UNKNOWN (-1.0F)

// mm. Far more than any misalignment, and less than the gap between two layers.
#define STRAY_DISTANCE 10.0F

KERNEL_FN float local_coordinate(const struct module *module, const struct point *point, int axis)
{
    return dot_with_point(axis ? module->axis_v : module->axis_u, point->x - module->centre[0],
                          point->y - module->centre[1], point->z - module->centre[2]);
}

// For a point in a layer. It is stored only if it becomes a node.
KERNEL_FN void point_enlist(const struct event *event, uint32_t id, struct point point,
                            const struct module_frame *frame, float length, float width)
{
    if (frame->r == 0)
        return;
    const struct tau_row range = tau_range_of_shape(event, frame, point.traits, length, width);
    const struct extent spot = {frame->phi, 0, frame->r, frame->r, point.z, point.z};
    if (range.min > range.max || !regions_may_hold(&event->cuts, spot))
        return;
    const struct layer *layer = &event->detector.layers[event->detector.modules[point.traits.module].layer];
    uint32_t bin = layer_bin_at(layer, eta_of(point.z / frame->r));
    CROWDED_COUNT(&event->buffers.bin_size[bin].nodes);
    point.traits.axis = (uint32_t)frame->axis;
    point.node.tau_range = tau_range_pack(range);
    point.node.phi = frame->phi;
    point.node.length = length;
    point.node.next = atomic_swap_u32(&event->buffers.bucket[bin * PHI_BUCKETS + (frame->phi >> PHI_BUCKET_SHIFT)], id);
    WRITE_WHOLE(&event->buffers.points[id], point);
}

// A caller's width is taken by the layer's rule, which for some modules may name the axis round the beam.
KERNEL_FN void caller_point_to_node(const struct event *event, uint32_t id, struct point point, float width)
{
    const struct module *module = &event->detector.modules[point.traits.module];
    if (module->layer == NONE)
        return;
    const struct module_frame frame = module_frame_at(event, &point);
    const struct layer *layer = &event->detector.layers[module->layer];
    bool is_crosswise =
        layer->width == (frame.axis ? ENGINE_WIDTH_CHANNEL0 : ENGINE_WIDTH_CHANNEL1) && layer->tau_rows == 0;
    width = is_crosswise ? WIDTH_UNKNOWN : width;
    const float *rim = event->detector.designs[module->design].rim[frame.axis];
    float local = local_coordinate(module, &point, frame.axis), reach = 0.5F * width + module->mean_pitch[frame.axis];
    point.traits.may_be_long = width < 0;
    point.traits.may_be_short = width < 0 || local - reach < rim[0] || local + reach > rim[1];
    point_enlist(event, id, point, &frame, width, width);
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
        event->buffers.bin_size[bin].nodes = 0;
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
        const struct point point = {x, y, z, {module, 0, 0, 0, 0}, {{{0, 0}, {0, 0}, 0}}};
        caller_point_to_node(event, id, point, width);
    }
    if (strays)
        atomic_add_u32(&event->tally->counts.stray_points, strays);
}

#endif
