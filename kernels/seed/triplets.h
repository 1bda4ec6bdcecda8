// Chooses the hits that stand for a track when triplets are wanted. Hits are given as a bit for each.
#ifndef GBTS_KERNELS_SEED_TRIPLETS_H
#define GBTS_KERNELS_SEED_TRIPLETS_H

#include "kernels/device/lanes.h"
#include "kernels/event.h"

KERNEL_FN uint32_t without_first(uint32_t hits)
{
    return hits & (hits - 1);
}

KERNEL_FN uint32_t without_last(uint32_t hits)
{
    uint32_t last = hits;
    while (without_first(last))
        last = without_first(last);
    return hits - last;
}

// From the inside out, as long as that many remain.
KERNEL_FN uint32_t without_merged(const struct track *track, uint32_t hits, uint32_t least)
{
    for (uint32_t merged = hits & track->merged_hits; merged && count_bits(hits) > least;
         merged = without_first(merged))
        hits -= merged - without_first(merged);
    return hits;
}

// The two ends and the middle: the longest lever measures best.
KERNEL_FN uint16_t triplet_of(uint32_t hits)
{
    uint32_t from_middle = hits;
    for (uint32_t skipped = (count_bits(hits) - 1) / 2; skipped > 0; skipped--)
        from_middle = without_first(from_middle);
    return (uint16_t)((hits - without_first(hits)) | (from_middle - without_first(from_middle)) |
                      (hits - without_last(hits)));
}

// A triplet has no hit to spare, so the hits most likely to be wrong are left out: a cluster that may have merged,
// and, when the fit is poor, those at the ends. With too few hits to leave out both ends, two triplets leave out one
// each.
KERNEL_FN void triplets_choose(const struct event *event, struct track *track, float chi2)
{
    uint32_t hits = without_merged(track, low_bits(track->hit_count), 3);
    bool poor = chi2 > event->cuts.physics.triplet_chi2 * (float)(2 * track->hit_count - 4);
    bool two = poor && count_bits(hits) == 4;
    if (poor && count_bits(hits) > 4)
        hits = without_first(without_last(hits));
    track->seed_hits[0] = triplet_of(two ? without_last(hits) : hits);
    track->seed_hits[1] = two ? triplet_of(without_first(hits)) : 0;
}

#endif
