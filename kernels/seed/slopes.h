// Works out each edge's slopes, and lists those that bridges.h is to extend. It is a launch of its own, as it waits on
// memory and needs few registers.
#ifndef GBTS_KERNELS_SEED_SLOPES_H
#define GBTS_KERNELS_SEED_SLOPES_H

#include "kernels/seed/shape.h"
#include "kernels/verdict.h"

// Thousands of lanes want the same word, and the later each looks, the fewer need change it.
KERNEL_FN void raise_to(uint32_t *most, float size)
{
    if (float_bits(size) > atomic_read_u32(most))
        atomic_max_u32(most, float_bits(size));
}

// Returns its tau.
KERNEL_FN float edge_store(const struct buffers *buffers, uint32_t index, struct node inner, uint32_t inner_index,
                           uint32_t outer_index)
{
    const struct node outer = buffers->nodes[outer_index];
    float dr = outer.r - inner.r, per_dr = 1 / dr, k = azimuth_radians(outer.phi - inner.phi) * per_dr;
    // The slope is taken along the chord, which for a slow track is longer than dr.
    float per_chord = per_dr / sqrtf(1 + k * k * inner.r * outer.r);
    struct edge edge = {(outer.z - inner.z) * per_chord, k, per_dr, outer_index};
    buffers->edges[index] = edge;
    buffers->edge_taus[index / TAU_GROUP].tau[index % TAU_GROUP] = edge.tau;
    struct bin *bin = &buffers->bins[buffers->node_bin[inner_index]];
    raise_to(&bin->most_k, fabsf(k));
    raise_to(&bin->most_per_dr, per_dr);
    return edge.tau;
}

// A track that pays for a hole has little to spend on its clusters' shapes. So an edge is extended only if its slope
// keeps off the rims of their ranges, by this share.
#define BRIDGE_SHAPE_RIM 0.2F

KERNEL_FN bool slope_suits_shape(const struct event *event, float slope, uint32_t tau_range)
{
    const struct tau_row shape = tau_range_unpack(tau_range);
    float rim = BRIDGE_SHAPE_RIM * (shape.max - shape.min);
    bool is_open = shape.max >= event->cuts.physics.max_tau;
    return is_open || ((shape.min == 0 || slope >= shape.min + rim) && slope <= shape.max - rim);
}

KERNEL_FN struct span bridge_links_of(const struct event *event, uint32_t end, bool inward)
{
    return event->detector.bridge_links[2 * (size_t)event->buffers.node_bin[end] + inward];
}

KERNEL_FN void edge_measure(const struct event *event, uint32_t edge)
{
    const struct buffers *buffers = &event->buffers;
    uint32_t inner = buffers->edge_inner[edge], outer = buffers->edge_outer[edge];
    const struct span outward = bridge_links_of(event, outer, false), inward = bridge_links_of(event, inner, true);
    uint32_t ways = (uint32_t)(outward.begin < outward.end) + 2 * (inward.begin < inward.end);
    const struct node start = buffers->nodes[inner];
    uint32_t outer_range = buffers->nodes[outer].tau_range;
    float slope = fabsf(edge_store(buffers, edge, start, inner, outer));
    if (ways && event->round == ENGINE_ROUND_FIRST && slope_suits_shape(event, slope, start.tau_range) &&
        slope_suits_shape(event, slope, outer_range))
        buffers->extensions[atomic_next(&event->tally->extensions)] = 4 * edge + ways;
}

KERNEL_FN void find_slopes(const struct event *event, NO_SCRATCH)
{
    uint32_t edge_count = (uint32_t)event->tally->edges;
    FOR_EACH_UNEVEN_GRID_ITEM(edge, edge_count)
        edge_measure(event, edge);
}

#endif
