// The survivors become seeds, in order of phi. A particle that crossed overlapping modules can give two tracks with no
// hit in common; of survivors with the same parameters, only the best stays. One with a close neighbour is in a jet.
#ifndef GBTS_KERNELS_SEED_DUPLICATES_H
#define GBTS_KERNELS_SEED_DUPLICATES_H

#include "kernels/seed/ambiguities.h"
#include "kernels/seed/regions.h"
#include "kernels/seed/triplets.h"

// For one block.
KERNEL_FN void survivors_bucket(const struct event *event, uint32_t bucket_end[SURVIVOR_BUCKETS])
{
    const struct buffers *buffers = &event->buffers;
    uint32_t count = atomic_read_u32(&event->tally->accepted);
    FOR_EACH_LANE_ITEM(bucket, SURVIVOR_BUCKETS)
        bucket_end[bucket] = 0;
    block_barrier(); // the counts are zero
    FOR_EACH_LANE_ITEM(i, count)
        atomic_add_u32(&bucket_end[buffers->survivors[i].angle >> SURVIVOR_BUCKET_SHIFT], 1);
    block_scan_array(bucket_end, SURVIVOR_BUCKETS);
    FOR_EACH_LANE_ITEM(i, count) {
        const struct survivor survivor = buffers->survivors[i];
        buffers->bucketed[atomic_add_u32(&bucket_end[survivor.angle >> SURVIVOR_BUCKET_SHIFT], 1)] = survivor;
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
KERNEL_FN bool tracks_run_side_by_side(const struct hit *hits, const struct track *a, const struct track *b)
{
    const struct hit_nodes of_a = track_nodes(a), of_b = track_nodes(b);
    uint32_t module_of_a[MAX_HITS], module_of_b[MAX_HITS], count_a = a->hit_count, count_b = b->hit_count, shared = 0;
    for (uint32_t i = 0; i < MAX_HITS; i++) {
        module_of_a[i] = hits[i < count_a ? of_a.node[i] : 0].traits.module;
        module_of_b[i] = hits[i < count_b ? of_b.node[i] : 0].traits.module;
    }
    NOT_UNROLLED
    for (uint32_t i = 0; i < count_a; i++) {
        uint32_t node = a->node[i], module = module_of_a[i], others = 0;
        for (uint32_t j = 0; j < MAX_HITS; j++)
            others |= (uint32_t)(module_of_b[j] == module && of_b.node[j] != node) << j;
        shared += (others & low_bits(count_b)) != 0;
    }
    return shared >= 2;
}

enum kinship {
    STRANGERS,
    NEIGHBOURS, // two particles that leave one collision in nearly the same direction
    TWINS       // one particle
};

KERNEL_FN bool survivors_are_close(const struct event *event, struct survivor a, struct survivor b)
{
    float phi = azimuth_radians(a.angle - b.angle), eta = a.eta - b.eta;
    return max_float(fabsf(phi), fabsf(eta)) <= event->cuts.physics.merge_angle;
}

// For two that are close.
KERNEL_FN enum kinship tracks_kinship(const struct event *event, const struct track *a, const struct track *b)
{
    const struct physics *physics = &event->cuts.physics;
    float phi = azimuth_radians(a->parameters.phi - b->parameters.phi), eta = a->parameters.eta - b->parameters.eta;
    const struct covariance first = a->covariance, second = b->covariance;
    float z0_chi2 = square(a->parameters.z0 - b->parameters.z0) / (first.z0 + second.z0);
    if (z0_chi2 > physics->merge_chi2)
        return STRANGERS;
    float chi2 = phi * phi / (first.phi + second.phi) + eta * eta / (first.eta + second.eta) + z0_chi2 +
                 square(a->parameters.curvature - b->parameters.curvature) / (first.curvature + second.curvature);
    return chi2 <= physics->merge_chi2 && !tracks_run_side_by_side(event->buffers.hits, a, b) ? TWINS : NEIGHBOURS;
}

// A track of an earlier round of seeding beats any of a later one.
KERNEL_FN bool track_beats(const struct track *a, const struct track *b)
{
    return a->round != b->round ? a->round < b->round : a->rank > b->rank;
}

// In a jet the first hit may well be a neighbour's, and a merged cluster lies off the track. A track finder that stays
// on the seed is led astray by either, so the seed leaves them out as far as it can spare them.
KERNEL_FN uint16_t seed_hits_in_jet(const struct event *event, const struct track *track)
{
    uint32_t hits = track->seed_hits[0], least = event->cuts.min_hits;
    return (uint16_t)(count_bits(hits) > least ? without_merged(track, without_first(hits), least) : hits);
}

// Finds the survivor's place in order of phi, and notes there the seeds that it gives.
KERNEL_FN void survivor_place(const struct event *event, uint32_t index, uint32_t count, const uint32_t *bucket_end,
                              uint32_t *debt)
{
    const struct buffers *buffers = &event->buffers;
    const struct survivor self = buffers->bucketed[index];
    const struct track *own = &buffers->tracks[self.track];
    struct placed_survivor placed = {self.track, {own->seed_hits[0], own->seed_hits[1]}};
    uint32_t width = azimuth_from_radians(1.001F * event->cuts.physics.merge_angle);
    uint32_t low = self.angle - width, high = self.angle + width, place = bucket_begin(bucket_end, self.angle);
    uint32_t begin = bucket_begin(bucket_end, low);
    uint32_t end = bucket_end[high >> SURVIVOR_BUCKET_SHIFT] + (low > high ? count : 0);
    bool stays = regions_hold_track(&event->cuts, own->parameters), in_jet = false;
    if (!work_borrow(event, STAGE_MERGE, debt, end - begin))
        return;

    for (; begin < end; begin += WORD_BITS) {
        // Few are close, or tie in phi. Noting them first lets the lanes look at theirs together.
        uint32_t close = 0;
        for (uint32_t step = min_u32(end, begin + WORD_BITS); step-- > begin;) {
            const struct survivor other = buffers->bucketed[step < count ? step : step - count];
            place += (other.angle ^ self.angle) >> SURVIVOR_BUCKET_SHIFT == 0 && other.angle < self.angle;
            close = 2 * close + (other.track != self.track &&
                                 (other.angle == self.angle || survivors_are_close(event, self, other)));
        }
        for (; close; close &= close - 1) {
            uint32_t step = begin + nth_bit(close, 0);
            const struct survivor near = buffers->bucketed[step < count ? step : step - count];
            const struct track *other = &buffers->tracks[near.track];
            bool is_beaten = track_beats(other, own);
            enum kinship kinship =
                survivors_are_close(event, self, near) ? tracks_kinship(event, own, other) : STRANGERS;
            place += is_beaten && near.angle == self.angle;
            stays &= !(is_beaten && kinship == TWINS);
            // A later round leaves the seeds of an earlier one as they are.
            in_jet |= kinship == NEIGHBOURS && other->round <= own->round;
        }
    }
    if (!stays)
        placed.seed_hits[0] = placed.seed_hits[1] = 0;
    else if (in_jet)
        placed.seed_hits[0] = seed_hits_in_jet(event, own);
    buffers->placed[place] = placed;
}

KERNEL_FN void survivors_place(const struct event *event)
{
    uint32_t count = event->tally->accepted, debt = 0;
    FOR_EACH_UNEVEN_GRID_ITEM(index, count)
        survivor_place(event, index, count, event->buffers.survivor_bucket_end, &debt);
    work_settle(event, STAGE_MERGE, debt);
}

KERNEL_FN struct placed_survivor placed_at(const struct placed_survivor *placed, uint32_t place, uint32_t count)
{
    const struct placed_survivor none = {0, {0, 0}};
    return place < count ? placed[place] : none;
}

// For one block, once all survivors have their places.
KERNEL_FN void seeds_list(const struct event *event)
{
    const struct buffers *buffers = &event->buffers;
    uint32_t count = event->tally->accepted, seed_count = 0, hit_count = 0;
    struct placed_survivor next = placed_at(buffers->placed, lane_index(), count);
    for (uint32_t place = lane_index(); place - lane_index() < count; place += lane_count()) {
        const struct placed_survivor placed = next;
        next = placed_at(buffers->placed, place + lane_count(), count); // it arrives during the scan
        const struct seed first = {placed.track, placed.seed_hits[0]}, second = {placed.track, placed.seed_hits[1]};
        // One scan serves both counts, as a block's hits fit 16 bits.
        uint32_t own = ((uint32_t)(first.hits != 0) + (second.hits != 0)) << 16, total;
        uint32_t before = block_scan(own + count_bits(first.hits) + count_bits(second.hits), &total);
        uint32_t seed = seed_count + (before >> 16), hit = hit_count + (before & UINT16_MAX);
        if (first.hits) {
            buffers->seeds[seed] = first;
            buffers->hit_start[seed] = hit;
        }
        if (second.hits) {
            buffers->seeds[seed + 1] = second;
            buffers->hit_start[seed + 1] = hit + count_bits(first.hits);
        }
        seed_count += total >> 16;
        hit_count += total & UINT16_MAX;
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
