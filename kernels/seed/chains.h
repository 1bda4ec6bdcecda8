// Each edge picks the best chain that starts with it: the neighbour whose own best chain, with the gain of the step,
// has the highest quality. So the cost is linear in the connections, however many paths they make. Of the chains that
// end in the same edge, the best becomes a track.
//
// The choices come from a depth-first walk that remembers its results, in one launch. Two lanes may work out the same
// edge at once; they write the same word.
#ifndef GBTS_KERNELS_SEED_CHAINS_H
#define GBTS_KERNELS_SEED_CHAINS_H

#include "kernels/seed/chain_word.h"
#include "kernels/verdict.h"

// An edge that starts a chain longer than max-level is cut off.
KERNEL_FN struct chain chain_too_long(uint32_t max_level)
{
    struct chain chain = {max_level + 1, 0, 0, NONE};
    return chain;
}

// While a neighbour's chain is unknown, it returns that. Else `next` gets the second edge of the best chain.
KERNEL_FN struct chain chain_choose(const struct buffers *buffers, const struct neighbour_list *list,
                                    uint32_t max_level, uint32_t *next)
{
    // All are read before any is looked at, so that the reads overlap.
    uint64_t onward_word[MAX_NEIGHBOURS];
    for (uint32_t i = 0; i < MAX_NEIGHBOURS; i++)
        onward_word[i] = list->neighbour[i] == NONE ? 0 : atomic_read_u64(&buffers->chain[list->neighbour[i]]);
    struct chain best = {0, 0, 0, NONE};
    for (uint32_t i = 0; i < MAX_NEIGHBOURS; i++) {
        if (list->neighbour[i] == NONE)
            break;
        struct chain onward = chain_unpack(onward_word[i], list->neighbour[i]);
        if (onward.level == 0)
            return onward;
        best.level = max_u32(best.level, onward.level + 1);
        if (onward.quality + list->gain[i] > best.quality) {
            best.length = onward.length + 1;
            best.quality = onward.quality + list->gain[i];
            best.last = onward.last;
            *next = list->neighbour[i];
        }
    }
    return best.level > max_level ? chain_too_long(max_level) : best;
}

// For the edge that has this list of neighbours.
KERNEL_FN struct chain chain_resolve(const struct buffers *buffers, uint32_t start, uint32_t max_level)
{
    uint32_t stack[MAX_LEVEL], depth = 0, next = NONE;
    for (uint32_t index = start;;) {
        struct neighbour_list list = buffers->neighbour_lists[index];
        struct chain chain = chain_choose(buffers, &list, max_level, &next);
        if (chain.level == 0 && depth + 1 < max_level) {
            stack[depth++] = index;
            index = chain.last;
            continue;
        }
        if (chain.level == 0) { // the walk alone shows that the start is too long
            chain = chain_too_long(max_level);
            list = buffers->neighbour_lists[start];
            depth = 0;
        }
        atomic_write_u64(&buffers->chain[list.edge], chain_pack(chain));
        if (depth == 0) {
            buffers->next_edge[list.edge] = next;
            return chain;
        }
        index = stack[--depth];
    }
}

KERNEL_FN void chain_offer(const struct event *event, uint32_t last_edge, uint64_t rank)
{
    if (atomic_max_u64(&event->buffers.chain[last_edge], CHAIN_END | rank) != CHAIN_END)
        return;
    uint32_t track = atomic_next(&event->tally->tracks);
    if (track < event->capacity.tracks)
        event->buffers.track_edge[track] = last_edge;
    else
        event_fail(event, STAGE_CHAINS, 0, FAILURE_TRACK_CAPACITY);
}

// Most chains of three hits are chance, and their one kink alone has more chi2 than their fit may have.
KERNEL_FN bool chain_is_wanted(const struct cuts *cuts, struct chain chain)
{
    uint32_t least_of_three = quality_steps(cuts->physics.hit_reward - 0.5F * cuts->physics.three_hit_chi2);
    return chain.length + 1 >= cuts->min_hits && (chain.length > 2 || chain.quality >= least_of_three);
}

// In steps of quality: less than the least that a hit gains by default.
enum {
    OUTER_START_BONUS = 64
};

// Where a barrel's modules overlap, a track has two first hits. A track finder that starts at the inner one meets the
// other module while it still knows next to nothing, and often takes a wrong hit there. So the outer one is preferred.
// Triplets keep the better fit, as a poor one would give two of them.
KERNEL_FN uint32_t start_bonus(const struct event *event, struct node_edges start)
{
    const struct layer *layer = &event->detector.layers[start.layer];
    bool is_outer = layer->type == ENGINE_LAYER_BARREL && start.r > fabsf(layer->depth);
    return is_outer && !event->wants.triplets ? OUTER_START_BONUS : 0;
}

KERNEL_FN void choose_chains(const struct event *event, NO_SCRATCH)
{
    const struct buffers *buffers = &event->buffers;
    uint32_t count = event->tally->neighbour_lists, max_level = (uint32_t)event->cuts.physics.max_level;
    uint32_t roots = 0;
    FOR_EACH_UNEVEN_GRID_ITEM(index, count) {
        if (stop_is_asked(event->stop))
            continue;
        struct chain chain = chain_resolve(buffers, index, max_level);
        if (chain.level > max_level)
            atomic_next(&event->tally->counts.level_cap_hits);
        if (!chain_is_wanted(&event->cuts, chain))
            continue;
        const struct neighbour_list list = buffers->neighbour_lists[index];
        const struct node_edges start = READ_WHOLE(&buffers->node_edges[list.inner]);
        chain_offer(
            event, chain.last,
            rank_of(chain.quality + start_bonus(event, start), list.inner, node_edge_ordinal(start, list.edge)));
        roots++;
    }
    lanes_add_u32(&event->tally->counts.roots, roots);
}

KERNEL_FN struct chain chain_of_edge(const struct buffers *buffers, uint32_t edge)
{
    return chain_unpack(buffers->chain[edge], edge);
}

KERNEL_FN uint32_t chain_first_edge(const struct buffers *buffers, uint64_t rank)
{
    return node_edge_at(READ_WHOLE(&buffers->node_edges[rank_node(rank)]), rank_ordinal(rank));
}

// In steps of quality.
enum {
    BAD_START_DEFICIT = 5 * 64
};

// Whether the first connection of the chain with this rank gains far less than its others do on average.
KERNEL_FN bool chain_starts_badly(const struct buffers *buffers, uint64_t rank)
{
    uint32_t first = chain_first_edge(buffers, rank);
    const struct chain whole = chain_of_edge(buffers, first), rest = chain_of_edge(buffers, buffers->next_edge[first]);
    return rest.length > 1 && (whole.quality - rest.quality + BAD_START_DEFICIT) * (rest.length - 1) <= rest.quality;
}

// Lists the nodes of the chain with this rank, from the inside out, and returns their number.
KERNEL_FN uint32_t chain_list_nodes(const struct buffers *buffers, uint64_t rank, uint32_t *node)
{
    uint32_t edge = chain_first_edge(buffers, rank), length = chain_of_edge(buffers, edge).length;
    node[0] = rank_node(rank);
    NOT_UNROLLED
    for (uint32_t i = 1; i <= length; i++) {
        uint32_t next = i < length ? buffers->next_edge[edge] : NONE;
        node[i] = buffers->edges[edge].outer;
        edge = next;
    }
    return length + 1;
}

#endif
