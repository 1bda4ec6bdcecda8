// Finds the pairs of nodes that are edges. Nodes differ widely in how much they have to try, so a block takes a chunk
// of them through two steps, and deals the work out afresh for each:
//
//     a lane for each node      which linked bins can it reach? Each is a search
//     a lane for each search    which nodes in its window pass? A bit for each
#ifndef GBTS_KERNELS_SEED_EDGES_H
#define GBTS_KERNELS_SEED_EDGES_H

#include "kernels/seed/search.h"

enum {
    STRETCH = 16
};

// A chunk's nodes: stretches of neighbours, whose starts are `stride` apart.
struct share {
    uint32_t first_node, stride;
};

KERNEL_FN uint32_t share_node(struct share share, uint32_t i)
{
    return share.first_node + i / STRETCH * share.stride + i % STRETCH;
}

KERNEL_FN uint32_t share_size(struct share share, uint32_t node_count)
{
    uint32_t left = node_count - share.first_node;
    return min_u32(left / share.stride * STRETCH + min_u32(left % share.stride, STRETCH), NODE_CHUNK);
}

// A block's scratch.
struct chunk {
    struct inner_node inner[NODE_CHUNK];
    uint32_t reached[NODE_CHUNK]; // a bit for each of the first links
    uint32_t first_search[NODE_CHUNK + 1];
    // By search. `target` has the inner node in its top bits. Below it is the bin to search and, once `passed` has the
    // partners, the first of those. A window that one word does not cover leaves `passed` empty, and is searched again
    // when its edges have their places.
    uint32_t target[MAX_SEARCHES], passed[MAX_SEARCHES], first_pair[MAX_SEARCHES + 1];
    uint32_t first_edge;
};

KERNEL_FN void chunk_count_searches(const struct event *event, struct chunk *chunk, struct share share, uint32_t size)
{
    FOR_EACH_LANE_ITEM(i, size) {
        uint32_t node = share_node(share, i);
        const struct inner_node inner = inner_node_of(event, node);
        struct span links = links_of(event, &inner, node);
        uint32_t reached = links_reached(event, &inner, links), count = count_bits(reached);
        while ((links.begin += WORD_BITS) < links.end)
            count += count_bits(links_reached(event, &inner, links));
        chunk->inner[i] = inner;
        chunk->reached[i] = reached;
        chunk->first_search[i] = count;
    }
    block_scan_counts(chunk->first_search, size);
}

KERNEL_FN void chunk_list_searches(const struct event *event, struct chunk *chunk, struct share share,
                                   struct span nodes)
{
    FOR_EACH_LANE_ITEM(offset, nodes.end - nodes.begin) {
        uint32_t i = nodes.begin + offset, search = chunk->first_search[i] - chunk->first_search[nodes.begin];
        struct span links = links_of(event, &chunk->inner[i], share_node(share, i));
        for (uint32_t reached = chunk->reached[i];; reached = links_reached(event, &chunk->inner[i], links)) {
            for (; reached; reached &= reached - 1)
                chunk->target[search++] =
                    i << NODE_BITS | event->detector.link_outer[links.begin + nth_bit(reached, 0)];
            if ((links.begin += WORD_BITS) >= links.end)
                break;
        }
    }
    block_barrier(); // the searches are listed
}

// Returns the number of pairs.
KERNEL_FN uint32_t chunk_search(const struct event *event, struct chunk *chunk, struct share share, uint32_t search,
                                uint32_t *debt)
{
    uint32_t target = chunk->target[search], node = share_node(share, target >> NODE_BITS), count = 0;
    const struct inner_node inner = chunk->inner[target >> NODE_BITS];
    struct window window = window_in_bin(event, &inner, target & NODE_MASK);
    chunk->passed[search] = 0;
    if (!work_borrow(event, STAGE_EDGES, debt, window.end - window.begin))
        return 0;
    const struct partners partners = window_take_partners(event, &inner, node, &window);
    if (window.begin == window.end) {
        chunk->target[search] = (target & ~NODE_MASK) | partners.first;
        chunk->passed[search] = partners.bits;
    }
    while (window.begin < window.end)
        count += count_bits(window_take_partners(event, &inner, node, &window).bits);
    return count + count_bits(partners.bits);
}

// Returns the first of that many places, or NONE.
KERNEL_FN uint32_t edges_claim(const struct event *event, enum stage stage, uint32_t count)
{
    uint64_t first = atomic_add_u64(&event->tally->edges, count);
    if (first + count <= event->capacity.edges)
        return (uint32_t)first;
    event_fail(event, stage, 0, FAILURE_EDGE_CAPACITY);
    return NONE;
}

KERNEL_FN void chunk_store_node_edges(const struct event *event, const struct chunk *chunk, struct share share,
                                      struct span nodes)
{
    const uint32_t *first_search = chunk->first_search + nodes.begin;
    FOR_EACH_LANE_ITEM(i, nodes.end - nodes.begin) {
        uint32_t node = share_node(share, nodes.begin + i);
        uint32_t first = chunk->first_pair[first_search[i] - first_search[0]];
        uint32_t count = chunk->first_pair[first_search[i + 1] - first_search[0]] - first;
        uint32_t layer = event->detector.bin_layer[event->buffers.node_bin[node]];
        const struct node_edges outgoing = {chunk->first_edge + first, 0, (uint16_t)count, (uint16_t)layer,
                                            chunk->inner[nodes.begin + i].node.r};
        const struct bridge_offers none = {{NONE, NONE, NONE, NONE}};
        WRITE_WHOLE(&event->buffers.node_edges[node], outgoing);
        event->buffers.bridge_offers[node] = none;
        if (count > 1U << ORDINAL_BITS)
            event_fail(event, STAGE_EDGES, 0, FAILURE_EDGES_OF_NODE);
    }
}

// Returns the next edge's index.
KERNEL_FN uint32_t partners_store(const struct buffers *buffers, uint32_t edge, uint32_t inner,
                                  struct partners partners)
{
    NOT_UNROLLED
    for (uint32_t bits = partners.bits; bits; bits &= bits - 1, edge++) {
        buffers->edge_inner[edge] = inner;
        buffers->edge_outer[edge] = partners.first + nth_bit(bits, 0);
    }
    return edge;
}

KERNEL_FN void chunk_store_edges(const struct event *event, const struct chunk *chunk, struct share share,
                                 uint32_t search_count)
{
    FOR_EACH_LANE_ITEM(search, search_count) {
        uint32_t i = chunk->target[search] >> NODE_BITS, edge = chunk->first_edge + chunk->first_pair[search];
        const struct partners noted = {chunk->target[search] & NODE_MASK, chunk->passed[search]};
        partners_store(&event->buffers, edge, share_node(share, i), noted);
        if (noted.bits != 0 || chunk->first_pair[search + 1] == chunk->first_pair[search])
            continue;
        const struct inner_node *inner = &chunk->inner[i];
        for (struct window window = window_in_bin(event, inner, noted.first); window.begin < window.end;)
            edge = partners_store(&event->buffers, edge, share_node(share, i),
                                  window_take_partners(event, inner, share_node(share, i), &window));
    }
}

// For some of the chunk's nodes, whose searches fit its scratch.
KERNEL_FN void chunk_find_edges(const struct event *event, struct chunk *chunk, struct share share, struct span nodes,
                                uint32_t *debt)
{
    uint32_t search_count = chunk->first_search[nodes.end] - chunk->first_search[nodes.begin];
    chunk_list_searches(event, chunk, share, nodes);
    FOR_EACH_LANE_ITEM(search, search_count)
        chunk->first_pair[search] = chunk_search(event, chunk, share, search, debt);
    uint32_t pair_count = block_scan_counts(chunk->first_pair, search_count);
    if (lane_index() == 0)
        chunk->first_edge = edges_claim(event, STAGE_EDGES, pair_count);
    block_barrier(); // the edges have their places
    chunk_store_node_edges(event, chunk, share, nodes);
    if (chunk->first_edge != NONE)
        chunk_store_edges(event, chunk, share, search_count);
    block_barrier(); // the scratch may be overwritten
}

KERNEL_FN void find_edges(const struct event *event, struct chunk *chunk)
{
    uint32_t node_count = event->tally->nodes, debt = 0;
    // The inner layers' nodes have the most to try. Where one chunk for each block is enough, each gets some of those.
    bool is_spread = GRID_HAS_ONE_EVENT && node_count <= block_count() * NODE_CHUNK;
    uint32_t chunks =
        is_spread ? min_u32(divide_up(node_count, STRETCH), block_count()) : divide_up(node_count, NODE_CHUNK);
    FOR_EACH_BLOCK_ITEM(index, chunks) {
        const struct share share = {index * (is_spread ? STRETCH : NODE_CHUNK), is_spread ? chunks * STRETCH : STRETCH};
        uint32_t size = share_size(share, node_count);
        chunk_count_searches(event, chunk, share, size);
        for (struct span nodes = {0, 0}; nodes.end < size; nodes.begin = nodes.end) {
            uint32_t limit = chunk->first_search[nodes.begin] + MAX_SEARCHES;
            nodes.end = chunk->first_search[size] <= limit ? size : last_at_or_under(chunk->first_search, size, limit);
            chunk_find_edges(event, chunk, share, nodes, &debt);
        }
    }
    work_settle(event, STAGE_EDGES, debt);
}

#endif
