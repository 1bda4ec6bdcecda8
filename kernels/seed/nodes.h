// The listed points become nodes, ordered by (bin, phi). A block takes a bin. The lists are in order of arrival, so
// each point finds its rank among the few in its bucket.
#ifndef GBTS_KERNELS_SEED_NODES_H
#define GBTS_KERNELS_SEED_NODES_H

#include "kernels/device/math.h"
#include "kernels/verdict.h"

#define FAR (10 * MAX_COORDINATE)

// For two points with the same phi.
KERNEL_FN bool node_before(const struct point *points, uint32_t a, uint32_t b)
{
    if (points[a].z != points[b].z)
        return points[a].z < points[b].z;
    if (points[a].x != points[b].x)
        return points[a].x < points[b].x;
    return points[a].y != points[b].y ? points[a].y < points[b].y : a < b;
}

// False if ranking them would pass the work limit.
KERNEL_FN bool nodes_count_buckets(const struct event *event, uint32_t bin, uint32_t *bucket_size, uint32_t *debt)
{
    const struct point *points = event->buffers.points;
    bool allowed = true;
    FOR_EACH_LANE_ITEM(bucket, PHI_BUCKETS) {
        uint32_t size = 0, id = event->buffers.bucket[bin * PHI_BUCKETS + bucket];
        // The steps add up to the square of the size.
        for (; id != NONE && allowed; id = points[id].node.next)
            allowed = work_borrow(event, STAGE_NODES, debt, 2 * size++ + 1);
        bucket_size[bucket] = size;
    }
    return !block_any(!allowed);
}

KERNEL_FN void nodes_list_buckets(const struct event *event, uint32_t bin, uint32_t first_node,
                                  const uint32_t *bucket_first)
{
    const struct point *points = event->buffers.points;
    struct listed_point *listed = event->buffers.listed_points;
    FOR_EACH_LANE_ITEM(bucket, PHI_BUCKETS) {
        uint32_t *head = &event->buffers.bucket[bin * PHI_BUCKETS + bucket];
        uint32_t place = first_node + bucket_first[bucket], id = *head;
        *head = place;
        while (id != NONE) {
            const struct listed_point entry = {id, points[id].node.phi};
            id = points[id].node.next;
            listed[place++] = entry;
        }
    }
    block_barrier(); // the points are listed
}

KERNEL_FN struct node node_store(const struct event *event, uint32_t index, uint32_t id, struct point point,
                                 uint32_t bin)
{
    const struct buffers *buffers = &event->buffers;
    struct hit hit = {point.x - event->cuts.beam_x, point.y - event->cuts.beam_y, point.z, point.traits};
    struct node node = {point.node.phi, length_of(hit.x, hit.y), point.z, point.node.tau_range};
    buffers->nodes[index] = node;
    WRITE_WHOLE(&buffers->hits[index], hit);
    buffers->hit_length[index] = point.node.length;
    buffers->node_point[index] = id;
    buffers->node_bin[index] = (uint16_t)bin;
    buffers->bid[index] = 0;
    buffers->taken[index] = 0;
    return node;
}

// The largest of -r, r, -z and z in a bin, each as its float_order.
enum {
    BOX_SIDES = 4
};

KERNEL_FN void nodes_rank(const struct event *event, uint32_t bin, uint32_t first_node, uint32_t size,
                          const uint32_t *bucket_first, uint32_t *box)
{
    const struct point *points = event->buffers.points;
    const struct listed_point *listed = event->buffers.listed_points + first_node;
    float side[BOX_SIDES] = {-FAR, -FAR, -FAR, -FAR};
    FOR_EACH_LANE_ITEM(entry, size) {
        uint32_t id = listed[entry].id, phi = listed[entry].phi, bucket = phi >> PHI_BUCKET_SHIFT;
        const struct point point = READ_WHOLE(&points[id]);
        uint32_t begin = bucket_first[bucket], end = bucket + 1 < PHI_BUCKETS ? bucket_first[bucket + 1] : size;
        // Counting needs no order within a bucket.
        if (event_only_counts(event) || stop_is_asked(event->stop))
            begin = end = entry;
        uint32_t rank = begin, ties = 0;
        NOT_UNROLLED
        for (uint32_t other = begin; other < end; other++) {
            rank += listed[other].phi < phi;
            ties += listed[other].phi == phi;
        }
        for (uint32_t other = begin; ties > 1 && other < end; other++)
            rank += listed[other].phi == phi && node_before(points, listed[other].id, id);
        struct node node = node_store(event, first_node + rank, id, point, bin);
        side[0] = max_float(side[0], -node.r);
        side[1] = max_float(side[1], node.r);
        side[2] = max_float(side[2], -node.z);
        side[3] = max_float(side[3], node.z);
    }
    for (uint32_t i = 0; i < BOX_SIDES; i++)
        lanes_max_u32(&box[i], float_order(side[i]));
    block_barrier(); // the box is complete
}

KERNEL_FN void bin_store(const struct event *event, uint32_t index, uint32_t first_node, uint32_t size,
                         const uint32_t *box)
{
    float r_min = -float_from_order(box[0]), r_max = float_from_order(box[1]);
    float z_min = -float_from_order(box[2]), z_max = float_from_order(box[3]);
    const struct bin_middle middle = {0.5F * (r_min + r_max), 0.5F * (z_min + z_max), 0.5F * (r_max - r_min),
                                      0.5F * (z_max - z_min) + REACH_SLACK};
    const struct bin bin = {
        r_min, r_max, z_min, z_max, first_node, first_node + size, 1 / r_max, {float_bits(event->cuts.max_k), 0},
        middle};
    event->buffers.bins[index] = bin;
    if (index + 1 == event->detector.bin_count)
        event->buffers.bucket[(index + 1) * PHI_BUCKETS] = event->tally->nodes = bin.end_node;
}

struct node_scratch {
    uint32_t bucket_first[PHI_BUCKETS], box[BOX_SIDES], first_node;
};

KERNEL_FN void order_nodes(const struct event *event, struct node_scratch *scratch)
{
    uint32_t debt = 0, *bucket_first = scratch->bucket_first, *box = scratch->box;
    FOR_EACH_BLOCK_ITEM(bin, event->detector.bin_count) {
        if (lane_index() == 0)
            scratch->first_node = box[0] = box[1] = box[2] = box[3] = 0;
        uint32_t earlier = 0;
        FOR_EACH_LANE_ITEM(other, bin)
            earlier += event->buffers.bin_size[other].nodes;
        if (!nodes_count_buckets(event, bin, bucket_first, &debt))
            return;
        lanes_add_u32(&scratch->first_node, earlier);
        uint32_t size = block_scan_array(bucket_first, PHI_BUCKETS), first_node = scratch->first_node;
        if (first_node + size <= event->capacity.nodes) {
            nodes_list_buckets(event, bin, first_node, bucket_first);
            nodes_rank(event, bin, first_node, size, bucket_first, box);
        } else {
            event_fail(event, STAGE_NODES, 0, FAILURE_NODE_CAPACITY);
            block_barrier(); // first_node has been read
        }
        if (lane_index() == 0)
            bin_store(event, bin, first_node, size, box);
    }
    work_settle(event, STAGE_NODES, debt);
}

#endif
