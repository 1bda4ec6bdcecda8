// The part of the lane interface that combines values, for blocks that are a whole number of warps of any size. The
// includer gives:
//
//   WARP_LANES, lane_set, WHOLE_WARP    a set has a bit for each lane of a warp
//   lanes_together(word)                the lanes of this warp that come here at once, to change that word
//   warp_shuffle(set, value, lane)      that lane's value. All of the set must call it
//   warp_scan                           the sum up to and with this lane. For the whole warp, like the next
//   warp_sum_*, warp_or, warp_max       the result is in the first lane
//   warp_slots                          a word for each warp, in the block's memory
#ifndef GBTS_KERNELS_DEVICE_LANES_WARPS_H
#define GBTS_KERNELS_DEVICE_LANES_WARPS_H

#define LANES_IN_WARPS

KERNEL_FN uint32_t set_size(lane_set set)
{
    return count_bits((uint32_t)set) + count_bits((uint32_t)((uint64_t)set >> 32));
}

KERNEL_FN uint32_t set_first(lane_set set)
{
    return sizeof set == 4 || (uint32_t)set ? nth_bit((uint32_t)set, 0)
                                            : 32 + nth_bit((uint32_t)((uint64_t)set >> 32), 0);
}

// Lane i of every warp gets what the given lane of warp i passed in, or 0 if there is no such warp.
KERNEL_FN uint64_t gather_from_warps(uint64_t value, uint32_t source_lane)
{
    uint32_t lane = lane_index() % WARP_LANES;
    if (lane == source_lane)
        warp_slots()[lane_index() / WARP_LANES] = value;
    block_barrier(); // every warp has written
    uint64_t gathered = lane < lane_count() / WARP_LANES ? warp_slots()[lane] : 0;
    block_barrier(); // every warp has read, so the next call may write
    return gathered;
}

KERNEL_FN uint32_t block_scan(uint32_t value, uint32_t *total)
{
    uint32_t through_lane = warp_scan(value), of_warp = (uint32_t)gather_from_warps(through_lane, WARP_LANES - 1);
    uint32_t of_earlier = lane_index() % WARP_LANES < lane_index() / WARP_LANES ? of_warp : 0;
    *total = warp_shuffle(WHOLE_WARP, warp_sum_u32(of_warp), 0);
    return warp_shuffle(WHOLE_WARP, warp_sum_u32(of_earlier), 0) + through_lane - value;
}

KERNEL_FN uint64_t block_sum(uint64_t value)
{
    uint64_t sum = warp_sum_u64(gather_from_warps(warp_sum_u64(value), 0));
    return (uint64_t)warp_shuffle(WHOLE_WARP, (uint32_t)(sum >> 32), 0) << 32 |
           warp_shuffle(WHOLE_WARP, (uint32_t)sum, 0);
}

KERNEL_FN uint32_t block_or(uint32_t bits)
{
    return block_any(bits) ? warp_shuffle(WHOLE_WARP, warp_or((uint32_t)gather_from_warps(warp_or(bits), 0)), 0) : 0;
}

// NOLINTBEGIN(bugprone-macro-parentheses): type is a type.
#define DEFINE_LANES_ATOMIC(name, type, atomic, combine)  \
    KERNEL_FN void name(type *word, uint32_t value)       \
    {                                                     \
        value = combine(value);                           \
        if (lane_index() % WARP_LANES == 0 && value != 0) \
            atomic(word, value);                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_LANES_ATOMIC(lanes_add_u32, uint32_t, atomic_add_u32, warp_sum_u32)
DEFINE_LANES_ATOMIC(lanes_add_u64, uint64_t, atomic_add_u64, warp_sum_u32)
DEFINE_LANES_ATOMIC(lanes_max_u32, uint32_t, atomic_max_u32, warp_max)

// The lanes that come here together share one atomic.
KERNEL_FN uint32_t atomic_next(uint32_t *counter)
{
    lane_set together = lanes_together(counter);
    uint32_t lane = lane_index() % WARP_LANES, leader = set_first(together), first = 0;
    if (lane == leader)
        first = atomic_add_u32(counter, set_size(together));
    return warp_shuffle(together, first, leader) + set_size(together & (((lane_set)1 << lane) - 1));
}

#endif
