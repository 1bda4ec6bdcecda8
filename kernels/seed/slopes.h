// Works out each edge's slopes, and lists those that bridges.h is to extend. It is a launch of its own, as it waits on
// memory and needs few registers.
#ifndef GBTS_KERNELS_SEED_SLOPES_H
#define GBTS_KERNELS_SEED_SLOPES_H

#include "kernels/seed/listing.h"
#include "kernels/seed/shape.h"
#include "kernels/verdict.h"

// Thousands of lanes want the same word, and few need change it. A look that was taken early costs no wait.
KERNEL_FN void raise_to(uint32_t *most, uint32_t seen, float size)
{
    if (float_bits(size) > seen)
        CROWDED_MAX(most, float_bits(size));
}

// Returns its tau.
KERNEL_FN float edge_store(const struct buffers *buffers, uint32_t index, struct node inner, uint32_t inner_bin,
                           struct node outer, uint32_t outer_index)
{
    struct edge_bounds *most = &buffers->bins[inner_bin].most;
    const struct edge_bounds seen = {atomic_read_u32(&most->k), atomic_read_u32(&most->per_dr)};
    float dr = outer.r - inner.r, per_dr = 1 / dr, k = azimuth_radians(outer.phi - inner.phi) * per_dr;
    // The slope is taken along the chord, which for a slow track is longer than dr.
    float per_chord = per_dr / sqrtf(1 + k * k * inner.r * outer.r);
    struct edge edge = {(outer.z - inner.z) * per_chord, k, per_dr, outer_index};
    buffers->edges[index] = edge;
    buffers->edge_taus[index / TAU_GROUP].code[index % TAU_GROUP] = (uint16_t)tau_code(edge.tau);
    raise_to(&most->k, seen.k, fabsf(k));
    raise_to(&most->per_dr, seen.per_dr, per_dr);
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

KERNEL_FN struct span bridge_links_of(const struct event *event, uint32_t bin, bool inward)
{
    return event->detector.bridge_links[2 * (size_t)bin + inward];
}

KERNEL_FN void edge_measure(const struct event *event, uint32_t edge, struct listing *extensions)
{
    const struct buffers *buffers = &event->buffers;
    uint32_t inner = buffers->edge_inner[edge], outer = buffers->edge_outer[edge];
    uint32_t inner_bin = buffers->node_bin[inner], outer_bin = buffers->node_bin[outer];
    const struct node start = buffers->nodes[inner], end = buffers->nodes[outer];
    const struct span outward = bridge_links_of(event, outer_bin, false),
                      inward = bridge_links_of(event, inner_bin, true);
    float slope = fabsf(edge_store(buffers, edge, start, inner_bin, end, outer));
    uint32_t ways = (uint32_t)(outward.begin < outward.end) + 2 * (inward.begin < inward.end);
    if (ways && event->round == ENGINE_ROUND_FIRST && slope_suits_shape(event, slope, start.tau_range) &&
        slope_suits_shape(event, slope, end.tau_range))
        listing_add(extensions, 4 * edge + ways);
}

KERNEL_FN void find_slopes(const struct event *event, struct listing *extensions)
{
    uint32_t edge_count = (uint32_t)event->tally->edges;
    FOR_EACH_PORTION(portion, edge_count) {
        listing_begin(extensions);
        FOR_EACH_UNEVEN_LANE_ITEM(i, portion_size)
            edge_measure(event, portion + i, extensions);
        listing_append_to(extensions, event->buffers.extensions, &event->tally->extensions);
    }
}

#endif
