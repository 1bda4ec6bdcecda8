// From a tile's clusters to nodes. A dead or faint pixel breaks a long cluster, so pieces that lie in line are joined
// first. The node has the id of the largest piece. Measurements are not changed.
#ifndef GBTS_KERNELS_CLUSTER_JOIN_H
#define GBTS_KERNELS_CLUSTER_JOIN_H

#include "kernels/seed/points.h"

enum {
    MAX_JOINED_GAP = 16,  // channels, masked ones included
    MAX_PIECES_APART = 64 // in the order of the clusters. It bounds the cost in a crowded module
};

// A box with the lengthwise axis first.
struct piece {
    int32_t first, last, side_low, side_high;
};

KERNEL_FN struct piece piece_of(struct cell_box box, int axis)
{
    struct piece along0 = {box.low[0], box.high[0], box.low[1], box.high[1]};
    struct piece along1 = {box.low[1], box.high[1], box.low[0], box.high[0]};
    return axis ? along1 : along0;
}

// Whether any channel is masked at that place along the axis, between the two sides.
KERNEL_FN bool is_masked_at(const struct detector *detector, const struct module *module, int axis, int32_t place,
                            int32_t side_low, int32_t side_high)
{
    const uint32_t *masked = detector->masked_keys + module->first_masked;
    int32_t last = min_i32(side_high, module->readout.channels[!axis] - 1);
    for (int32_t side = max_i32(side_low, 0); module->readout.has_masks && side <= last; side++) {
        uint32_t key = axis ? cell_key((uint32_t)side, (uint32_t)place) : cell_key((uint32_t)place, (uint32_t)side);
        if (masked[last_at_or_under(masked, module->masked_count, key)] == key)
            return true;
    }
    return false;
}

// One track lights a thin line of cells. Anything else may be two clusters that have merged.
KERNEL_FN bool box_looks_merged(const struct detector *detector, const struct module *module,
                                const struct module_frame *frame, struct cell_box box)
{
    if (box.cells > (uint32_t)(box.high[0] - box.low[0] + box.high[1] - box.low[1] + 1))
        return true;
    float length = box_length(detector, module, box, frame->axis),
          breadth = box_length(detector, module, box, !frame->axis);
    return min_float(length - 2 * module->mean_pitch[frame->axis],
                     breadth - 2 * module->mean_pitch[!frame->axis] - frame->slant * length) > 0.5F * module->thickness;
}

// The channels that may be dark between two pieces, besides masked ones.
KERNEL_FN int32_t join_dark_gap(const struct event *event, const struct module *module)
{
    return (int32_t)min_float(1 + 1.5F * event->detector.layer_errors[module->layer].length_spread, MAX_JOINED_GAP);
}

KERNEL_FN struct cell_box box_union(struct cell_box a, struct cell_box b)
{
    for (int axis = 0; axis < 2; axis++) {
        a.low[axis] = (uint16_t)min_u32(a.low[axis], b.low[axis]);
        a.high[axis] = (uint16_t)max_u32(a.high[axis], b.high[axis]);
    }
    a.cells += b.cells;
    return a;
}

// Whether one track from the beam line could have made both.
KERNEL_FN bool pieces_are_in_line(const struct event *event, const struct point *point, struct cell_box other)
{
    const struct detector *detector = &event->detector;
    const struct module *module = &detector->modules[point->traits.module];
    const struct module_frame frame = module_frame_at(event, point);
    const struct piece a = piece_of(point->box, frame.axis), b = piece_of(other, frame.axis);
    int32_t gap_first = min_i32(a.last, b.last) + 1, gap = max_i32(a.first, b.first) - gap_first;
    int32_t near_low = max_i32(a.side_low, b.side_low), near_high = min_i32(a.side_high, b.side_high);
    if (gap < (frame.slant > 0.5F ? 0 : 1) || gap > MAX_JOINED_GAP ||
        (float)(near_low - near_high) > 1.5F + frame.slant * (float)gap)
        return false;
    int32_t dark = gap;
    for (int32_t place = gap_first; place < gap_first + gap; place++)
        dark -= is_masked_at(detector, module, frame.axis, place, min_i32(near_low, near_high),
                             max_i32(near_low, near_high));
    const struct cell_box both = box_union(point->box, other);
    float least_path = box_length(detector, module, both, frame.axis) - 2 * module->mean_pitch[frame.axis];
    return dark <= join_dark_gap(event, module) && !box_looks_merged(detector, module, &frame, both) &&
           least_path <= longest_path(event, module, &frame);
}

// The first cluster from that one on that lies within reach of the point's box, or else `end`.
KERNEL_FN uint32_t next_piece_near(const struct point *points, const struct point *point, int32_t reach, uint32_t other,
                                   uint32_t end)
{
    NOT_UNROLLED
    for (; other < end; other++) {
        const struct cell_box box = points[other].box;
        if (points[other].traits.module != point->traits.module || box.low[1] > point->box.high[1] + reach)
            return end;
        if (box.low[0] <= point->box.high[0] + reach && point->box.low[0] <= box.high[0] + reach)
            return other;
    }
    return end;
}

// Offers the cluster as the earlier piece to each later one in line with it. Returns how many clusters further on the
// last of them is, or 0.
KERNEL_FN uint8_t join_later_pieces(const struct event *event, const struct point *points, uint32_t cluster,
                                    uint32_t cluster_count, uint32_t *earlier)
{
    const struct point point = READ_WHOLE(&points[cluster]);
    const struct module *module = &event->detector.modules[point.traits.module];
    if (module->layer == NONE)
        return 0;
    int32_t reach = 1 + (module->readout.has_masks ? MAX_JOINED_GAP : join_dark_gap(event, module));
    uint32_t last = cluster, end = min_u32(cluster_count, cluster + MAX_PIECES_APART);
    // Few are near. Seeking them in a loop of its own lets the lanes look at theirs together.
    for (uint32_t other = cluster; (other = next_piece_near(points, &point, reach, other + 1, end)) < end;) {
        if (pieces_are_in_line(event, &point, points[other].box)) {
            atomic_min_u32(&earlier[other], cluster);
            last = other;
        }
    }
    return (uint8_t)(last - cluster);
}

// Makes the first piece's point that of the whole cluster, and returns the index of the largest piece.
KERNEL_FN uint32_t join_gather(const struct event *event, const struct point *points, uint32_t first,
                               const uint8_t *to_last_piece, uint32_t *earlier, struct point *whole)
{
    uint32_t largest = first, most_cells = whole->box.cells, last = first;
    for (uint32_t piece = first + 1, end = first + to_last_piece[first]; piece <= end; piece++) {
        // Each piece that is taken is made to name the first, so two steps are enough.
        uint32_t before = atomic_read_u32(&earlier[piece]);
        if (before >= piece || (before != first && atomic_read_u32(&earlier[before]) != first) || before < first)
            continue;
        atomic_min_u32(&earlier[piece], first);
        end = max_u32(end, piece + to_last_piece[piece]);
        const struct point part = points[last = piece];
        whole->box = box_union(whole->box, part.box);
        float share = (float)part.box.cells / (float)whole->box.cells;
        whole->x += share * (part.x - whole->x);
        whole->y += share * (part.y - whole->y);
        whole->z += share * (part.z - whole->z);
        largest = part.box.cells > most_cells ? piece : largest;
        most_cells = max_u32(most_cells, part.box.cells);
        atomic_add_u32(&event->tally->counts.joined_clusters, 1);
    }
    if (last == first)
        return first;
    whole->traits.may_be_long = true; // the pieces may be two tracks' after all
    // The gaps would pull the mean aside, so lengthwise the hit lies midway between the ends.
    const struct module *module = &event->detector.modules[whole->traits.module];
    int axis = module_frame_at(event, whole).axis;
    const float *unit = axis ? module->axis_v : module->axis_u;
    float low = (float)cell_edge(event->detector.edges, &event->detector.designs[module->design], axis,
                                 (uint32_t)piece_of(whole->box, axis).first);
    float step = low + 0.5F * box_length(&event->detector, module, whole->box, axis) +
                 (axis ? module->shift_v : module->shift_u) - local_coordinate(module, whole, axis);
    whole->x += step * unit[0];
    whole->y += step * unit[1];
    whole->z += step * unit[2];
    return largest;
}

KERNEL_FN void cluster_to_node(const struct event *event, uint32_t id, struct point point)
{
    const struct detector *detector = &event->detector;
    const struct module *module = &detector->modules[point.traits.module];
    if (module->layer == NONE)
        return;
    const struct module_frame frame = module_frame_at(event, &point);
    const struct cell_box box = point.box;
    const struct piece piece = piece_of(box, frame.axis);
    float length = box_length(detector, module, box, frame.axis), pitch = module->mean_pitch[frame.axis];
    point.traits.merged = box_looks_merged(detector, module, &frame, box);
    // A cell that is larger than the others may hold little of the path.
    point.traits.may_be_long |= point.traits.merged || length > ((float)(piece.last - piece.first) + 1.5F) * pitch;
    point.traits.may_be_short =
        piece.first <= 1 || piece.last + 2 >= module->readout.channels[frame.axis] ||
        (!point.traits.merged &&
         (is_masked_at(detector, module, frame.axis, piece.first - 1, piece.side_low, piece.side_high) ||
          is_masked_at(detector, module, frame.axis, piece.last + 1, piece.side_low, piece.side_high)));
    point_enlist(event, id, point, &frame, length,
                 detector->layers[module->layer].tau_rows > 0 ? box_width(detector, module, box) : length);
}

// A block takes a tile. It is a launch of its own, as it waits on memory and would hold the tile's scratch meanwhile.
KERNEL_FN void join_clusters(const struct event *event, NO_SCRATCH)
{
    const struct buffers *buffers = &event->buffers;
    FOR_EACH_BLOCK_ITEM(tile, event->tally->tiles) {
        uint32_t first = buffers->tile_place[tile], cluster_count = buffers->tile_clusters[tile];
        const struct point *points = buffers->points + first;
        uint32_t *earlier = buffers->earlier_piece + first;
        uint8_t *to_last_piece = buffers->to_last_piece + first;
        FOR_EACH_LANE_ITEM(cluster, cluster_count)
            to_last_piece[cluster] = join_later_pieces(event, points, cluster, cluster_count, earlier);
        block_barrier(); // every piece knows the one before it
        FOR_EACH_UNEVEN_LANE_ITEM(cluster, cluster_count) {
            bool is_first_piece = to_last_piece[cluster];
            struct point point = READ_WHOLE(&points[cluster]);
            if (atomic_read_u32(&earlier[cluster]) < cluster)
                continue;
            uint32_t named =
                is_first_piece ? join_gather(event, points, cluster, to_last_piece, earlier, &point) : cluster;
            cluster_to_node(event, first + named, point);
        }
    }
}

#endif
