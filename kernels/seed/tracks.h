// Each last edge's best chain is fitted. One that passes the cuts is a track, and bids for its hits. In a jet, a
// neighbour's first hit can spoil a good chain; where three hits suffice, such a chain is fitted again without it.
#ifndef GBTS_KERNELS_SEED_TRACKS_H
#define GBTS_KERNELS_SEED_TRACKS_H

#include "kernels/seed/ambiguities.h"
#include "kernels/seed/chains.h"
#include "kernels/seed/fit.h"
#include "kernels/seed/origins.h"
#include "kernels/seed/short_tracks.h"
#include "kernels/seed/triplets.h"

// A track counts as above the pT floor if it is within this many standard deviations of it.
#define FLOOR_SIGMAS 2.0F

KERNEL_FN bool track_is_in_range(const struct cuts *cuts, const struct track *track)
{
    float least_curvature = fabsf(track->parameters.curvature) - FLOOR_SIGMAS * sqrtf(track->covariance.curvature);
    return least_curvature <= cuts->max_curvature && fabsf(track->parameters.z0) <= cuts->physics.max_z0;
}

// Returns its quality, or 0 for a track that is not wanted.
KERNEL_FN float track_judge(const struct event *event, struct track *track)
{
    const struct physics *physics = &event->cuts.physics;
    const struct fit_outcome fit = fit_track(event, track);
    if (!fit.is_finite || !track_is_in_range(&event->cuts, track))
        return 0;
    const struct origin origin = track_origin(event, track);
    float chi2 = track->chi2 + origin.chi2;
    float limit = track->hit_count == 3 ? physics->three_hit_chi2
                                        : physics->max_chi2 + physics->max_chi2_step * ((float)track->hit_count - 4);
    float total_chi2 =
        chi2 +
        (track->hit_count <= most_short_hits(event) ? short_track_chi2(event, track, fit, origin, limit - chi2) : 0);
    if (!(total_chi2 <= limit))
        return 0;
    track->seed_hits[0] = (uint16_t)low_bits(track->hit_count);
    track->seed_hits[1] = 0;
    if (event->wants.triplets)
        triplets_choose(event, track, chi2);
    // Every track of three hits ranks under every longer one, so it gets only hits that are left over.
    float quality = physics->hit_reward * (float)(track->hit_count - 2) - 0.5F * max_float(total_chi2, 0);
    return track->hit_count == 3 ? max_float(quality, QUALITY_STEP)
                                 : max_float(quality, physics->hit_reward + QUALITY_STEP);
}

KERNEL_FN void track_make(const struct event *event, uint32_t index)
{
    const struct buffers *buffers = &event->buffers;
    bool is_listed = event->round == ENGINE_ROUND_DISPLACED;
    struct track track; // the lane's own memory is cheaper to fill field by field
    if (is_listed)
        track = READ_WHOLE(&buffers->tracks[index]);
    uint64_t chain_rank = is_listed ? track.rank : buffers->chain[buffers->track_edge[index]] & ~CHAIN_END;
    uint32_t hit_count = track.hit_count =
        is_listed ? track.hit_count : chain_list_nodes(buffers, chain_rank, track.node);
    track.vertex = NONE;
    track.round = event->round;
    float quality;
    for (bool may_retry = event->cuts.min_hits == 3 && !is_listed;; may_retry = false) {
        quality = track_judge(event, &track);
        if (quality > 0 || !may_retry || !chain_starts_badly(buffers, chain_rank))
            break;
        track.hit_count = --hit_count;
        for (uint32_t i = 0; i < hit_count; i++)
            track.node[i] = track.node[i + 1];
    }
    track.rank = quality > 0 ? rank_of(quality_steps(quality), rank_node(chain_rank), rank_ordinal(chain_rank)) : 0;
    track.lost_hits = track.rank ? 0 : TRACK_REFUSED;
    WRITE_WHOLE(&buffers->tracks[index], track);
    if (track.rank)
        nodes_bid(buffers->bid, track_nodes(&track), low_bits(hit_count), bid_of(track.rank, 0));
}

// For one that comes of a chain.
KERNEL_FN bool track_is_short(const struct event *event, uint32_t index)
{
    const struct buffers *buffers = &event->buffers;
    uint64_t rank = buffers->chain[buffers->track_edge[index]] & ~CHAIN_END;
    return chain_of_edge(buffers, chain_first_edge(buffers, rank)).length < most_short_hits(event);
}

// A long track takes long to fit, and a short one to judge. Lanes that run in step would take the sum of the two. So in
// a block with lanes to spare, two lanes look at each track: one at the front takes it if it is short, and else one at
// the back.
KERNEL_FN void make_tracks(const struct event *event, NO_SCRATCH)
{
    uint32_t first = event->tally->earlier_tracks, count = event->tally->tracks - first, at_once = items_at_once(count);
    bool is_paired = 2 * at_once <= lane_count() && event->round != ENGINE_ROUND_DISPLACED;
    bool is_at_back = is_paired && lane_index() >= at_once;
    uint32_t own = is_at_back ? lane_count() - 1 - lane_index() : lane_index();
    for (uint32_t track = block_index() * at_once + own; track - own < count; track += block_count() * lane_count()) {
        if (own < at_once && track < count && !stop_is_asked(event->stop) &&
            (!is_paired || track_is_short(event, first + track) != is_at_back))
            track_make(event, first + track);
        lanes_rejoin();
    }
}

#endif
