// Lists some of a stage's items, in no fixed order. A counter that all warps want serves only one in a nanosecond, and
// each must wait for it. So a block takes a portion of items, gathers its entries in its scratch, and asks once.
#ifndef GBTS_KERNELS_SEED_LISTING_H
#define GBTS_KERNELS_SEED_LISTING_H

#include "kernels/device/lanes.h"

enum {
    MAX_PORTION = 1024
};

struct listing {
    uint32_t count, first, entry[MAX_PORTION];
};

// Of the portions that give all blocks about the same share of that many items. It is never 0.
KERNEL_FN uint32_t portion_size_for(uint32_t count)
{
    uint32_t portions = block_count() * (count / (block_count() * MAX_PORTION) + 1);
    return min_u32((count / (portions * lane_count()) + 1) * lane_count(), MAX_PORTION);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name being declared.
// The grid's blocks share the items. A portion has `portion_size` of them, from `portion` on.
#define FOR_EACH_PORTION(portion, count)                                                            \
    for (uint32_t usual = portion_size_for(count), portion = block_index() * usual, portion##_size; \
         portion < (count) && (portion##_size = min_u32(usual, (count)-portion)); portion += block_count() * usual)
// NOLINTEND(bugprone-macro-parentheses)

KERNEL_FN void listing_begin(struct listing *listing)
{
    if (lane_index() == 0)
        listing->count = 0;
    block_barrier(); // the listing is empty, and the last one has been read
}

// At most once for each item of the portion.
KERNEL_FN void listing_add(struct listing *listing, uint32_t entry)
{
    listing->entry[atomic_add_u32(&listing->count, 1)] = entry;
}

KERNEL_FN void listing_append_to(struct listing *listing, uint32_t *list, uint32_t *list_length)
{
    block_barrier(); // the listing is complete
    uint32_t count = listing->count;
    if (lane_index() == 0)
        listing->first = atomic_add_u32(list_length, count);
    block_barrier(); // it has its place
    FOR_EACH_LANE_ITEM(i, count)
        list[listing->first + i] = listing->entry[i];
}

#endif
