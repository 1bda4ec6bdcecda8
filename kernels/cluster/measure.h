// A measurement and a space point for each cluster of a labelled tile. Sums run over the sorted cells in an order that
// depends on the cells alone.
#ifndef GBTS_KERNELS_CLUSTER_MEASURE_H
#define GBTS_KERNELS_CLUSTER_MEASURE_H

#include "kernels/cluster/label.h"
#include "kernels/cluster/module_frame.h"

// One lane sums a cluster unless its first and last cells are further apart than this. Then the block does, in a fixed
// number of partial sums, so that the rounding does not depend on the number of lanes.
enum {
    MAX_LANE_CLUSTER_SPAN = 4096,
    PARTIAL_SUMS = 512
};

// Positions are taken from the lower edges of the root cell.
struct outline {
    double centre[2];
    uint32_t cells, low0, high0;
};

struct moments {
    double weight, first[2], second[2], pitch[2];
    uint32_t cells, low0, high0;
};

KERNEL_FN const struct module *measure_module(const struct event *event, const struct tile *tile, uint32_t root)
{
    return &event->detector.modules[tile_group_of(tile, root)->module];
}

// All that seeding needs, in single precision and in channels. False for a tabled pitch, or for extreme activations.
KERNEL_FN bool measure_quickly(const struct event *event, const struct tile *tile, uint32_t root,
                               struct outline *outline)
{
    const struct tile_cells *cells = &tile->cells;
    const struct design *design = &event->detector.designs[measure_module(event, tile, root)->design];
    if (design->edge_table[0] != NONE || design->edge_table[1] != NONE)
        return false;
    uint32_t root_key = cells->key[root], last = cells->parent[root];
    uint32_t root0 = key_channel(root_key, 0), root1 = key_channel(root_key, 1), count = 1, low0 = root0, high0 = root0;
    float total = cells->weight[root], first0 = 0, first1 = 0;
    for (uint32_t cell = root + 1; cell <= last; cell++) {
        // A cell of another cluster counts as the root with no weight, which spares a branch. A repeat has none anyway.
        bool inside = cells->parent[cell] == root;
        uint32_t own_key = cells->key[cell], key = inside ? own_key : root_key, channel0 = key_channel(key, 0);
        float weight = float_from_bits(float_bits(cells->weight[cell]) & (0U - inside));
        total += weight;
        first0 += weight * (float)(int32_t)(channel0 - root0);
        first1 += weight * (float)(int32_t)(key_channel(key, 1) - root1);
        count += weight > 0;
        low0 = min_u32(low0, channel0);
        high0 = max_u32(high0, channel0);
    }
    float per_weight = 1 / total;
    struct outline found = {
        {(0.5F + first0 * per_weight) * design->pitch[0], (0.5F + first1 * per_weight) * design->pitch[1]},
        count,
        low0,
        high0};
    *outline = found;
    return total > 1e-25F && total < 1e25F;
}

// Sums the cluster's cells among start, start + stride, ... in double precision, which no activation can overflow.
KERNEL_FN struct moments measure_sum(const struct event *event, const struct tile *tile, uint32_t root, uint32_t start,
                                     uint32_t stride)
{
    const struct tile_cells *cells = &tile->cells;
    const struct design design = event->detector.designs[measure_module(event, tile, root)->design];
    const double *edges = event->detector.edges;
    uint32_t root_key = cells->key[root], last = cells->parent[root];
    struct moments sum = {0, {0, 0}, {0, 0}, {0, 0}, 0, NONE, 0};
    for (uint32_t cell = start; cell <= last; cell += stride) {
        if (!label_is_in(cells, cell, root) || cells->weight[cell] <= 0)
            continue;
        uint32_t key = cells->key[cell];
        double weight = cells->weight[cell];
        for (int axis = 0; axis < 2; axis++) {
            uint32_t channel = key_channel(key, axis), root_channel = key_channel(root_key, axis);
            double pitch = design.pitch[axis], centre = ((int32_t)(channel - root_channel) + 0.5) * pitch;
            if (design.edge_table[axis] != NONE) {
                const double *table = edges + design.edge_table[axis];
                pitch = table[channel + 1] - table[channel];
                centre = table[channel] - table[root_channel] + 0.5 * pitch;
            }
            sum.first[axis] += weight * centre;
            sum.second[axis] += weight * centre * centre;
            sum.pitch[axis] += pitch;
        }
        sum.weight += weight;
        sum.cells++;
        sum.low0 = min_u32(sum.low0, key_channel(key, 0));
        sum.high0 = max_u32(sum.high0, key_channel(key, 0));
    }
    return sum;
}

KERNEL_FN void measure_add(struct moments *sum, const struct moments *part)
{
    for (int axis = 0; axis < 2; axis++) {
        sum->first[axis] += part->first[axis];
        sum->second[axis] += part->second[axis];
        sum->pitch[axis] += part->pitch[axis];
    }
    sum->weight += part->weight;
    sum->cells += part->cells;
    sum->low0 = min_u32(sum->low0, part->low0);
    sum->high0 = max_u32(sum->high0, part->high0);
}

KERNEL_FN struct outline measure_outline(const struct moments *sum)
{
    struct outline outline = {
        {sum->first[0] / sum->weight, sum->first[1] / sum->weight}, sum->cells, sum->low0, sum->high0};
    return outline;
}

KERNEL_FN float measure_variance(const struct moments *sum, int axis)
{
    double mean = sum->first[axis] / sum->weight, pitch = sum->pitch[axis] / sum->cells;
    double spread = sum->second[axis] / sum->weight - mean * mean;
    return (float)((spread > 0 ? spread : 0) + pitch * pitch / 12);
}

KERNEL_FN void measure_store_variances(const struct event *event, uint32_t id, const struct moments *sum)
{
    if (!event->wants.variances)
        return;
    event->buffers.measurements[id].var_u = measure_variance(sum, 0);
    event->buffers.measurements[id].var_v = measure_variance(sum, 1);
}

KERNEL_FN void measure_store(const struct event *event, const struct tile *tile, uint32_t id, uint32_t root,
                             struct outline outline)
{
    const struct module *module = measure_module(event, tile, root);
    const struct design *design = &event->detector.designs[module->design];
    const double *edges = event->detector.edges;
    uint32_t root_key = tile->cells.key[root], low1 = key_channel(root_key, 1);
    uint32_t high1 = key_channel(tile->cells.key[tile->cells.parent[root]], 1);
    float u = (float)(cell_edge(edges, design, 0, key_channel(root_key, 0)) + outline.centre[0]) + module->shift_u;
    float v = (float)(cell_edge(edges, design, 1, low1) + outline.centre[1]) + module->shift_v;
    const struct point point = {
        module_coordinate(module, 0, u, v),
        module_coordinate(module, 1, u, v),
        module_coordinate(module, 2, u, v),
        {tile_group_of(tile, root)->module, 0, 0, 0, 0},
        {{{(uint16_t)outline.low0, (uint16_t)low1}, {(uint16_t)outline.high0, (uint16_t)high1}, outline.cells}},
    };
    WRITE_WHOLE(&event->buffers.points[id], point);
    event->buffers.earlier_piece[id] = NONE;
    if (event->wants.measurements) {
        struct measurement *measurement = &event->buffers.measurements[id];
        measurement->u = u;
        measurement->v = v;
        measurement->width = box_width(&event->detector, module, point.box);
        measurement->cells = outline.cells;
    }
}

KERNEL_FN bool measure_is_long(const struct tile *tile, uint32_t root)
{
    return tile->cells.parent[root] - root > MAX_LANE_CLUSTER_SPAN;
}

KERNEL_FN void measure_short_clusters(const struct event *event, const struct tile *tile, uint32_t cluster_count)
{
    bool more_to_do = event->wants.variances;
    struct outline outline;
    FOR_EACH_LANE_ITEM(cluster, cluster_count) {
        uint32_t root = tile->cells.spare[cluster];
        if (!measure_is_long(tile, root) && measure_quickly(event, tile, root, &outline))
            measure_store(event, tile, tile->first_place + cluster, root, outline);
        else
            more_to_do = true;
    }
    // A loop of its own, so that its need for registers does not slow the first.
    FOR_EACH_LANE_ITEM(cluster, more_to_do ? cluster_count : 0) {
        uint32_t root = tile->cells.spare[cluster];
        if (measure_is_long(tile, root))
            continue;
        struct moments sum = measure_sum(event, tile, root, root, 1);
        measure_store_variances(event, tile->first_place + cluster, &sum);
        if (!measure_quickly(event, tile, root, &outline))
            measure_store(event, tile, tile->first_place + cluster, root, measure_outline(&sum));
    }
}

struct long_cluster_sums {
    struct moments part[PARTIAL_SUMS];
    uint32_t cluster_count;
};

// Only a tile too large for shared memory can have any.
KERNEL_FN void measure_long_clusters(const struct event *event, const struct tile *tile, uint32_t cluster_count,
                                     struct long_cluster_sums *sums)
{
    // A long cluster has a cell besides its root, so the list of roots has a place for it after its end.
    uint32_t *roots = tile->cells.spare, *long_clusters = roots + cluster_count;
    if (lane_index() == 0)
        sums->cluster_count = 0;
    block_barrier(); // the count is zero
    FOR_EACH_LANE_ITEM(cluster, cluster_count)
        if (measure_is_long(tile, roots[cluster]))
            long_clusters[atomic_add_u32(&sums->cluster_count, 1)] = cluster;
    block_barrier(); // the list is complete

    for (uint32_t i = 0; i < sums->cluster_count; i++) {
        uint32_t id = tile->first_place + long_clusters[i], root = roots[long_clusters[i]];
        FOR_EACH_LANE_ITEM(part, PARTIAL_SUMS)
            sums->part[part] = measure_sum(event, tile, root, root + part, PARTIAL_SUMS);
        block_barrier(); // the parts are summed
        if (lane_index() == 0) {
            struct moments sum = sums->part[0];
            for (uint32_t part = 1; part < PARTIAL_SUMS; part++)
                measure_add(&sum, &sums->part[part]);
            measure_store_variances(event, id, &sum);
            measure_store(event, tile, id, root, measure_outline(&sum));
        }
        block_barrier(); // the parts may be overwritten
    }
}

// Notes each cell's point under the caller's index.
KERNEL_FN void measure_label_cells(const struct event *event, const struct tile *tile, uint32_t cluster_count)
{
    FOR_EACH_LANE_ITEM(cell, tile->cell_count) {
        uint32_t parent = tile->cells.parent[cell];
        if (parent != NONE)
            event->buffers.cell_point[event->buffers.sorted_source[tile->first_place + cell]] =
                tile->first_place + last_at_or_under(tile->cells.spare, cluster_count, min_u32(parent, cell));
    }
}

#endif
