// Begins a later round, on the nodes that no track has taken. Nodes keep their places and tracks are added to those
// that there are, so that one output serves all rounds.
#ifndef GBTS_KERNELS_SEED_LEFTOVERS_H
#define GBTS_KERNELS_SEED_LEFTOVERS_H

#include "kernels/verdict.h"

// A range of |tau| that holds no slope, and so allows no edge.
#define NO_SLOPES UINT16_MAX

KERNEL_FN void tally_begin_round(struct tally *tally)
{
    tally->earlier_edges += tally->edges;
    tally->most_edges = tally_most_edges(tally);
    tally->most_lists = tally_most_lists(tally);
    tally->earlier_tracks = tally->tracks;
    tally->edges = tally->hopeful_edges = tally->neighbour_lists = tally->undecided = 0;
    for (uint32_t stage = 0; stage < STAGE_COUNT; stage++)
        tally->blocks_done[stage] = 0;
}

KERNEL_FN void keep_leftovers(const struct event *event, NO_SCRATCH)
{
    const struct buffers *buffers = &event->buffers;
    FOR_EACH_GRID_ITEM(node, event->tally->nodes) {
        buffers->bid[node] = 0;
        if (buffers->taken[node])
            buffers->nodes[node].tau_range = NO_SLOPES;
    }
    if (block_index() == 0 && lane_index() == 0)
        tally_begin_round(event->tally);
}

#endif
