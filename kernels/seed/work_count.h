// Counts the steps that find_edges and connect_edges would take, without making an edge. Only costly events come here.
#ifndef GBTS_KERNELS_SEED_WORK_COUNT_H
#define GBTS_KERNELS_SEED_WORK_COUNT_H

#include "kernels/seed/search.h"

enum {
    MAX_LANES_PER_NODE = 16
};

// A prime above any count of nodes. Its multiples visit every node once, and all layers from the start.
#define NODE_STRIDE UINT64_C(2654435761)

// The bins that a node reaches, one at a time.
struct link_walk {
    struct span links;
    uint32_t reached;
};

KERNEL_FN struct link_walk link_walk_begin(const struct event *event, const struct inner_node *inner, uint32_t node)
{
    struct link_walk walk = {links_of(event, inner, node), 0};
    walk.reached = links_reached(event, inner, walk.links);
    return walk;
}

// False after the last.
KERNEL_FN bool link_walk_next(const struct event *event, const struct inner_node *inner, struct link_walk *walk,
                              struct window *window)
{
    while (!walk->reached) {
        if ((walk->links.begin += WORD_BITS) >= walk->links.end)
            return false;
        walk->reached = links_reached(event, inner, walk->links);
    }
    *window = window_in_bin(event, inner, event->detector.link_outer[walk->links.begin + nth_bit(walk->reached, 0)]);
    walk->reached &= walk->reached - 1;
    return true;
}

// Each node of a window is a step, so no pair need be tried.
KERNEL_FN void count_pairs(const struct event *event, NO_SCRATCH)
{
    uint64_t steps = 0;
    FOR_EACH_GRID_ITEM(node, event->tally->nodes) {
        const struct inner_node inner = inner_node_of(event, node);
        struct window window;
        for (struct link_walk walk = link_walk_begin(event, &inner, node);
             link_walk_next(event, &inner, &walk, &window);)
            steps += window.end - window.begin;
        event->buffers.degrees[node] = 0;
    }
    steps = block_sum(steps);
    if (lane_index() == 0)
        work_charge(event, STAGE_COUNT_PAIRS, steps);
}

// Adds to the degrees the node's edges in one part of each window. Returns the pairs of edges that this completes.
KERNEL_FN uint64_t count_edges_of(const struct event *event, uint32_t node, uint32_t part, uint32_t parts,
                                  uint32_t *edge_total)
{
    const struct inner_node inner = inner_node_of(event, node);
    uint64_t *degrees = event->buffers.degrees, steps = 0;
    uint32_t edges = 0;
    struct window window;
    for (struct link_walk walk = link_walk_begin(event, &inner, node); link_walk_next(event, &inner, &walk, &window);) {
        uint32_t length = divide_up(window.end - window.begin, parts);
        window.begin += part * length;
        window.end = min_u32(window.end, window.begin + length);
        while (window.begin < window.end) {
            const struct partners partners = window_take_partners(event, &inner, node, &window);
            edges += count_bits(partners.bits);
            for (uint32_t bits = partners.bits; bits; bits &= bits - 1)
                steps += (uint32_t)atomic_add_u64(&degrees[partners.first + nth_bit(bits, 0)], UINT64_C(1) << 32);
        }
    }
    *edge_total += edges;
    return edges ? steps + edges * (atomic_add_u64(&degrees[node], edges) >> 32) : steps;
}

// A node costs a step for each pair of an edge that ends there and one that starts there. Whichever of the two is found
// later counts the pair. So the total only grows, and an event far past the limit is refused early.
KERNEL_FN void count_connections(const struct event *event, NO_SCRATCH)
{
    uint32_t node_count = event->tally->nodes, parts = min_u32(lane_count(), MAX_LANES_PER_NODE), edges = 0;
    FOR_EACH_GRID_ITEM(item, node_count * parts) {
        if (atomic_read_u64(&event->tally->verdict) != VERDICT_GOOD || stop_is_asked(event->stop))
            break;
        uint32_t node = (uint32_t)(item / parts * NODE_STRIDE % node_count);
        uint64_t steps = count_edges_of(event, node, item % parts, parts, &edges);
        if (steps > 0)
            work_charge(event, STAGE_COUNT_CONNECTIONS, steps);
    }
    lanes_add_u64(&event->tally->edges, edges);
}

#endif
