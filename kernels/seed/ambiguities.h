// Tracks bid for their hits in rounds. One that wins all that it bid for is accepted and takes them; one that has lost
// more hits than it may share is rejected. The result is that of taking them one by one, best first.
//
// Bidding writes `bid` and reads `taken`, and awarding does the reverse, so neither races with itself. The first round
// settles most tracks, and the whole grid awards it. One block does the rest.
#ifndef GBTS_KERNELS_SEED_AMBIGUITIES_H
#define GBTS_KERNELS_SEED_AMBIGUITIES_H

#include "kernels/seed/chain_word.h"
#include "kernels/verdict.h"

// What a step of a stage with one block is charged, since it leaves the rest of the device idle.
enum {
    LONE_BLOCK_STEPS = 64
};

KERNEL_FN uint64_t bid_of(uint64_t rank, uint32_t round)
{
    return (uint64_t)round << ROUND_SHIFT | rank;
}

// Loops over these have a fixed length, so that their loads overlap. For that, a buffer's address must be read before
// the loop. Those past the track's last hit are rubbish.
struct hit_nodes {
    uint32_t node[MAX_HITS];
};

KERNEL_FN struct hit_nodes track_nodes(const struct track *track)
{
    struct hit_nodes nodes;
    for (uint32_t i = 0; i < MAX_HITS; i++)
        nodes.node[i] = track->node[i];
    return nodes;
}

// For those that have a bit in `chosen`.
KERNEL_FN void nodes_bid(uint64_t *bids, struct hit_nodes nodes, uint32_t chosen, uint64_t bid)
{
    for (uint32_t i = 0; i < MAX_HITS; i++)
        if (chosen >> i & 1)
            atomic_max_u64(&bids[nodes.node[i]], bid);
}

// A cluster that looks merged is likely to be two tracks' anyway, so a track with two hits of its own need not count
// it.
KERNEL_FN bool track_may_share(const struct event *event, const struct track *track, uint32_t lost)
{
    const struct physics *physics = &event->cuts.physics;
    bool may_discount = count_bits(lost) + 2 <= track->hit_count && !PHYSICS_IS_GIVEN(physics, shared_hits);
    uint32_t counted = count_bits(may_discount ? lost & ~track->merged_hits : lost);
    return (float)counted <= physics->shared_hits * (float)track->hit_count;
}

// False if the track is rejected instead.
KERNEL_FN bool track_bid_again(const struct event *event, struct track *track, uint32_t round)
{
    const uint8_t *taken = event->buffers.taken;
    uint32_t lost = 0, hit_count = track->hit_count;
    uint64_t bid = bid_of(track->rank, round);
    const struct hit_nodes nodes = track_nodes(track);
    for (uint32_t i = 0; i < MAX_HITS; i++)
        lost |= (i < hit_count ? (uint32_t)taken[nodes.node[i]] : 0) << i;
    if (!track_may_share(event, track, lost))
        return false;
    track->lost_hits = lost;
    nodes_bid(event->buffers.bid, nodes, low_bits(hit_count) & ~lost, bid);
    return true;
}

// False if the track stays undecided.
KERNEL_FN bool track_award(const struct event *event, uint32_t index, uint32_t round)
{
    const struct buffers *buffers = &event->buffers;
    const struct track *track = &buffers->tracks[index];
    const uint64_t *bids = buffers->bid;
    uint8_t *taken = buffers->taken;
    uint32_t lost = track->lost_hits, won = 0, hit_count = track->hit_count;
    uint64_t bid = bid_of(track->rank, round);
    const struct hit_nodes nodes = track_nodes(track);
    const struct survivor survivor = {track->parameters.phi + HALF_TURN, track->parameters.eta, index, 0};
    for (uint32_t i = 0; i < MAX_HITS; i++)
        won |= (uint32_t)((i < hit_count ? bids[nodes.node[i]] : 0) == bid) << i;
    if (lost == TRACK_REFUSED || (won | lost) != low_bits(hit_count))
        return lost == TRACK_REFUSED;
    for (uint32_t i = 0; i < MAX_HITS; i++)
        if (won >> i & 1)
            taken[nodes.node[i]] = 1;
    buffers->survivors[atomic_next(&event->tally->accepted)] = survivor;
    return true;
}

KERNEL_FN void ambiguities_begin(const struct event *event)
{
    uint32_t first = event->tally->earlier_tracks, count = event->tally->tracks - first;
    FOR_EACH_UNEVEN_GRID_ITEM(track, count)
        if (!track_award(event, first + track, 0))
            event->buffers.undecided_odd[atomic_next(&event->tally->undecided)] = first + track;
}

// For one block. False at the work limit. Odd and even rounds each have a count in the block's memory, so that one can
// be cleared while the other is read.
KERNEL_FN bool ambiguities_finish(const struct event *event, uint32_t still_undecided[2])
{
    const struct buffers *buffers = &event->buffers;
    uint32_t count = atomic_read_u32(&event->tally->undecided);
    uint64_t steps = 0;
    for (uint32_t round = 1; count > 0; round++) {
        steps += (uint64_t)count * LONE_BLOCK_STEPS;
        if (lane_index() == 0)
            atomic_add_u64(&event->tally->work[STAGE_AWARD], (uint64_t)count * LONE_BLOCK_STEPS);
        if (round == MAX_BIDDING_ROUNDS || steps > event->max_work) {
            event_fail(event, STAGE_AWARD, 0, steps > event->max_work ? FAILURE_WORK : FAILURE_ROUNDS);
            return false;
        }
        uint32_t *undecided = round % 2 ? buffers->undecided_odd : buffers->undecided_even;
        uint32_t *next = round % 2 ? buffers->undecided_even : buffers->undecided_odd;
        if (lane_index() == 0)
            still_undecided[round % 2] = 0;
        FOR_EACH_LANE_ITEM(i, count)
            if (stop_is_asked(event->stop) || !track_bid_again(event, &buffers->tracks[undecided[i]], round))
                undecided[i] = NONE;
        block_barrier(); // the bids are placed
        FOR_EACH_LANE_ITEM(i, count)
            if (undecided[i] != NONE && !track_award(event, undecided[i], round))
                next[atomic_add_u32(&still_undecided[round % 2], 1)] = undecided[i];
        block_barrier(); // the winners have taken their hits
        count = still_undecided[round % 2];
    }
    return true;
}

#endif
