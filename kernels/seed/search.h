// A search tries an inner node against the nodes in a window of phi, in one of the bins that it can reach.
#ifndef GBTS_KERNELS_SEED_SEARCH_H
#define GBTS_KERNELS_SEED_SEARCH_H

#include "kernels/seed/pairs.h"
#ifdef LANE_HAS_VECTORS
#include "kernels/seed/pairs_vector.h"
#endif

KERNEL_FN struct pair_cuts pair_cuts_of(const struct event *event)
{
    struct pair_cuts cuts = {event->cuts.physics.min_dr, event->cuts.max_k};
    return cuts;
}

KERNEL_FN struct inner_node inner_node_of(const struct event *event, uint32_t node)
{
    return inner_node_at(event, event->buffers.nodes[node], event->detector.bin_layer[event->buffers.node_bin[node]]);
}

KERNEL_FN struct span links_of(const struct event *event, const struct inner_node *inner, uint32_t node)
{
    return event->detector.links[event->buffers.node_bin[node] * LINK_SECTORS + (inner->node.phi >> LINK_SECTOR_SHIFT)];
}

// A bit for each of the first WORD_BITS links.
KERNEL_FN uint32_t links_reached(const struct event *event, const struct inner_node *inner, struct span links)
{
    const struct slopes slopes = allowed_slopes(inner);
    uint32_t reached = 0;
    NOT_UNROLLED
    for (uint32_t i = 0; i < slopes.count; i++)
        reached |= bins_reached(pair_cuts_of(event), inner->node, i ? slopes.second : slopes.first, event->buffers.bins,
                                event->detector.link_outer + links.begin, min_u32(links.end - links.begin, WORD_BITS));
    return reached;
}

// The nodes of a bin to try. A window across phi = 0 runs off the bin's end, and goes on at its start.
struct window {
    uint32_t begin, end;
    uint32_t bin_end, bin_size;
};

// Whole buckets, out to at least that many radians either way.
KERNEL_FN struct window window_round(const struct event *event, uint32_t bin_index, uint32_t phi, float turn)
{
    const struct bin *bin = &event->buffers.bins[bin_index];
    uint32_t width = azimuth_from_radians(clamp_float(1.001F * turn, 0, MAX_AZIMUTH_WIDTH));
    uint32_t low = phi - width, high = phi + width;
    const uint32_t *bucket = event->buffers.bucket + bin_index * PHI_BUCKETS;
    struct window window = {bucket[low >> PHI_BUCKET_SHIFT], bucket[(high >> PHI_BUCKET_SHIFT) + 1], bin->end_node,
                            bin->end_node - bin->first_node};
    window.end += low > high ? window.bin_size : 0;
    return window;
}

KERNEL_FN struct window window_in_bin(const struct event *event, const struct inner_node *inner, uint32_t bin_index)
{
    const struct bin *bin = &event->buffers.bins[bin_index];
    float dr = bin->r_max - inner->node.r;
    return window_round(event, bin_index, inner->node.phi,
                        inner->hit_turn + event->cuts.max_k * dr + inner->d0_turn * dr * bin->per_r_max);
}

// Takes the window's first nodes off it, as many as lie together and fit a word.
KERNEL_FN struct span window_take(struct window *window)
{
    bool wrapped = window->begin >= window->bin_end;
    uint32_t first = wrapped ? window->begin - window->bin_size : window->begin;
    uint32_t count =
        min_u32((wrapped ? window->end : min_u32(window->end, window->bin_end)) - window->begin, WORD_BITS);
    window->begin += count;
    struct span nodes = {first, first + count};
    return nodes;
}

// The edges of a displaced track do not point at where it starts.
KERNEL_FN bool pairs_are_aimed(const struct event *event)
{
    return event->round == ENGINE_ROUND_FIRST ? event->cuts.region_count > 0
                                              : event->round == ENGINE_ROUND_NEAR_VERTICES;
}

// Whether it points into a region, and at a vertex, as far as the round has any.
KERNEL_FN bool pair_is_on_aim(const struct event *event, struct node inner, uint32_t inner_index, struct node outer)
{
    return !pairs_are_aimed(event) ||
           (regions_may_hold_edge(&event->cuts, inner, (outer.z - inner.z) / (outer.r - inner.r)) &&
            (event->round == ENGINE_ROUND_FIRST || pair_points_at_vertex(event, inner_index, outer)));
}

// A bit for each node, from `first` on, that forms an edge.
struct partners {
    uint32_t first, bits;
};

KERNEL_FN struct partners window_take_partners(const struct event *event, const struct inner_node *inner,
                                               uint32_t inner_index, struct window *window)
{
    const struct span taken = window_take(window);
    const struct node *nodes = event->buffers.nodes + taken.begin;
    struct partners partners = {taken.begin, pairs_passing(pair_cuts_of(event), inner, nodes, taken.end - taken.begin)};
    for (uint32_t bits = pairs_are_aimed(event) ? partners.bits : 0; bits; bits &= bits - 1)
        if (!pair_is_on_aim(event, inner->node, inner_index, nodes[nth_bit(bits, 0)]))
            partners.bits -= 1U << nth_bit(bits, 0);
    return partners;
}

#endif
