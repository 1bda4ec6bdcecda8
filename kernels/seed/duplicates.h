// The survivors become seeds, in order of phi. A particle that crossed overlapping modules can give two tracks with no
// hit in common; of survivors with the same parameters, only the best stays. One with a close neighbour is in a jet.
#ifndef GBTS_KERNELS_SEED_DUPLICATES_H
#define GBTS_KERNELS_SEED_DUPLICATES_H

#include "kernels/seed/ambiguities.h"
#include "kernels/seed/regions.h"
#include "kernels/seed/triplets.h"

// From -pi up, as the output is ordered.
KERNEL_FN uint32_t survivor_angle(const struct survivor *survivor)
{
    return survivor->parameters.phi + HALF_TURN;
}

// For one block.
KERNEL_FN void survivors_bucket(const struct event *event, uint32_t bucket_end[SURVIVOR_BUCKETS])
{
    const struct buffers *buffers = &event->buffers;
    uint32_t count = atomic_read_u32(&event->tally->accepted);
    FOR_EACH_LANE_ITEM(bucket, SURVIVOR_BUCKETS)
        bucket_end[bucket] = 0;
    block_barrier(); // the counts are zero
    FOR_EACH_LANE_ITEM(i, count)
        atomic_add_u32(&bucket_end[survivor_angle(&buffers->survivors[i]) >> SURVIVOR_BUCKET_SHIFT], 1);
    block_scan_array(bucket_end, SURVIVOR_BUCKETS);
    FOR_EACH_LANE_ITEM(i, count) {
        const struct survivor survivor = buffers->survivors[i];
        buffers->bucketed[atomic_add_u32(&bucket_end[survivor_angle(&survivor) >> SURVIVOR_BUCKET_SHIFT], 1)] =
            survivor;
    }
    block_barrier(); // the buckets are filled
    FOR_EACH_LANE_ITEM(bucket, SURVIVOR_BUCKETS)
        buffers->survivor_bucket_end[bucket] = bucket_end[bucket];
}

KERNEL_FN uint32_t bucket_begin(const uint32_t *bucket_end, uint32_t angle)
{
    uint32_t bucket = angle >> SURVIVOR_BUCKET_SHIFT;
    return bucket ? bucket_end[bucket - 1] : 0;
}

// One particle leaves one hit in a module. Its cluster may break in two, but hardly in two modules.
KERNEL_FN bool tracks_run_side_by_side(const struct buffers *buffers, const struct track *a, const struct track *b)
{
    const struct hit_nodes nodes = track_nodes(b);
    uint32_t module[MAX_HITS], shared = 0;
    for (uint32_t j = 0; j < MAX_HITS; j++)
        module[j] = j < b->hit_count ? buffers->hits[nodes.node[j]].traits.module : NONE;
    for (uint32_t i = 0; i < a->hit_count; i++) {
        uint32_t node = a->node[i], own = buffers->hits[node].traits.module;
        bool has_other = false;
        for (uint32_t j = 0; j < MAX_HITS; j++)
            has_other |= module[j] == own && nodes.node[j] != node;
        shared += has_other;
    }
    return shared >= 2;
}

enum kinship {
    STRANGERS,
    NEIGHBOURS, // two particles that leave one collision in nearly the same direction
    TWINS       // one particle
};

KERNEL_FN bool tracks_are_close(const struct event *event, const struct survivor *a, const struct survivor *b)
{
    float phi = azimuth_radians(a->parameters.phi - b->parameters.phi), eta = a->parameters.eta - b->parameters.eta;
    return max_float(fabsf(phi), fabsf(eta)) <= event->cuts.physics.merge_angle && a->track != b->track;
}

// For two that are close.
KERNEL_FN enum kinship tracks_kinship(const struct event *event, const struct survivor *a, const struct survivor *b)
{
    const struct physics *physics = &event->cuts.physics;
    float phi = azimuth_radians(a->parameters.phi - b->parameters.phi), eta = a->parameters.eta - b->parameters.eta;
    const struct track *one = &event->buffers.tracks[a->track], *other = &event->buffers.tracks[b->track];
    const struct covariance *first = &one->covariance, *second = &other->covariance;
    float z0_chi2 = square(a->parameters.z0 - b->parameters.z0) / (first->z0 + second->z0);
    if (z0_chi2 > physics->merge_chi2)
        return STRANGERS;
    float chi2 = phi * phi / (first->phi + second->phi) + eta * eta / (first->eta + second->eta) + z0_chi2 +
                 square(a->parameters.curvature - b->parameters.curvature) / (first->curvature + second->curvature);
    return chi2 <= physics->merge_chi2 && !tracks_run_side_by_side(&event->buffers, one, other) ? TWINS : NEIGHBOURS;
}

// In a jet the first hit may well be a neighbour's, and a merged cluster lies off the track. A track finder that stays
// on the seed is led astray by either, so the seed leaves them out as far as it can spare them.
KERNEL_FN uint16_t seed_hits_in_jet(const struct event *event, const struct survivor *survivor)
{
    const struct track *track = &event->buffers.tracks[survivor->track];
    uint32_t hits = survivor->seed_hits[0], least = event->cuts.min_hits;
    return (uint16_t)(count_bits(hits) > least ? without_merged(event, track, without_first(hits), least) : hits);
}

// Finds the survivor's place in order of phi, and notes there the seeds that it gives.
KERNEL_FN void survivor_place(const struct event *event, uint32_t index, uint32_t count, const uint32_t *bucket_end,
                              uint32_t *debt)
{
    const struct buffers *buffers = &event->buffers;
    const struct survivor self = buffers->bucketed[index];
    uint32_t angle = survivor_angle(&self), width = azimuth_from_radians(1.001F * event->cuts.physics.merge_angle);
    uint32_t low = angle - width, high = angle + width, place = bucket_begin(bucket_end, angle);
    uint32_t begin = bucket_begin(bucket_end, low);
    uint32_t end = bucket_end[high >> SURVIVOR_BUCKET_SHIFT] + (low > high ? count : 0);
    if (!work_borrow(event, STAGE_MERGE, debt, end - begin))
        return;

    bool stays = regions_hold_track(&event->cuts, self.parameters), in_jet = false;
    for (; begin < end; begin += WORD_BITS) {
        // Few are close. Noting them first lets the lanes look at theirs together.
        uint32_t close = 0;
        for (uint32_t step = min_u32(end, begin + WORD_BITS); step-- > begin;) {
            const struct survivor other = buffers->bucketed[step < count ? step : step - count];
            uint32_t other_angle = survivor_angle(&other);
            if ((other_angle ^ angle) >> SURVIVOR_BUCKET_SHIFT == 0)
                place += other_angle != angle ? other_angle < angle : other.rank > self.rank;
            close = 2 * close + tracks_are_close(event, &self, &other);
        }
        for (; close; close &= close - 1) {
            uint32_t step = begin + nth_bit(close, 0);
            const struct survivor *other = &buffers->bucketed[step < count ? step : step - count];
            enum kinship kinship = tracks_kinship(event, &self, other);
            stays &= !(other->rank > self.rank && kinship == TWINS);
            // A later round leaves the seeds of an earlier one as they are.
            in_jet |= kinship == NEIGHBOURS && other->rank >> ROUND_SHIFT >= self.rank >> ROUND_SHIFT;
        }
    }
    struct placed_survivor placed = {self.track, {0, 0}};
    if (stays) {
        placed.seed_hits[0] = in_jet ? seed_hits_in_jet(event, &self) : self.seed_hits[0];
        placed.seed_hits[1] = self.seed_hits[1];
    }
    buffers->placed[place] = placed;
}

KERNEL_FN void survivors_place(const struct event *event)
{
    uint32_t count = event->tally->accepted, debt = 0;
    FOR_EACH_UNEVEN_GRID_ITEM(index, count)
        survivor_place(event, index, count, event->buffers.survivor_bucket_end, &debt);
    work_settle(event, STAGE_MERGE, debt);
}

// For one block, once all survivors have their places.
KERNEL_FN void seeds_list(const struct event *event)
{
    const struct buffers *buffers = &event->buffers;
    const struct span places = lane_span(event->tally->accepted);
    uint32_t seeds = 0, hits = 0, seed_count, hit_count;
    for (uint32_t place = places.begin; place < places.end; place++) {
        const uint16_t *seed_hits = buffers->placed[place].seed_hits;
        seeds += (seed_hits[0] != 0) + (seed_hits[1] != 0);
        hits += count_bits(seed_hits[0]) + count_bits(seed_hits[1]);
    }
    seeds = block_scan(seeds, &seed_count);
    hits = block_scan(hits, &hit_count);
    for (uint32_t place = places.begin; place < places.end; place++) {
        const struct placed_survivor placed = buffers->placed[place];
        for (uint32_t i = 0; i < 2 && placed.seed_hits[i]; i++) {
            struct seed seed = {placed.track, placed.seed_hits[i]};
            buffers->seeds[seeds] = seed;
            buffers->hit_start[seeds++] = hits;
            hits += count_bits(seed.hits);
        }
    }
    if (lane_index() == 0) {
        buffers->hit_start[seed_count] = hit_count;
        event->tally->seeds = seed_count;
        event->tally->seed_hits = hit_count;
    }
}

struct award_scratch {
    uint32_t still_undecided[2], bucket_end[SURVIVOR_BUCKETS];
};

KERNEL_FN void award_hits(const struct event *event, struct award_scratch *scratch)
{
    ambiguities_begin(event);
    if (block_is_last(&event->tally->blocks_done[STAGE_AWARD]) && ambiguities_finish(event, scratch->still_undecided))
        survivors_bucket(event, scratch->bucket_end);
}

#endif
