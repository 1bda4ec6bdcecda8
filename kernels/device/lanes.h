// The lane interface: all that a stage may assume of the machine. A stage is run by a grid of blocks for each event,
// and a block is a set of lanes that share scratch memory and barriers. Blocks run in any order. A
// stage assumes nothing of the number of lanes, or of which of them run in step.
//
//   KERNEL_FN                         marks a function
//   lane_index, lane_count            within the block
//   block_index, block_count          within the event's grid
//   block_barrier                     what was written before it is visible to the block after it
//   block_scan, block_sum, block_or, block_any
//                                     combine one value a lane. Every lane must call them; each is a barrier too
//   block_is_last                     true in the block that calls it last, which then sees what all others wrote
//   atomic_*                          on a word of one event; those that change it return the old value
//   lanes_add_*, lanes_max_*          the same with no result, for every lane to call; it costs fewer atomics
//   atomic_next                       adds 1, for a counter that many lanes want; not for block-shared memory
//   CROWDED_COUNT, CROWDED_MAX        atomics with no result, on a word that neighbours often share, in a small buffer
//   READ_WHOLE, WRITE_WHOLE           move a struct in global memory 16 bytes at a time
//   NOT_UNROLLED                      a hint that keeps the lanes of a warp on the same instructions
//   lanes_rejoin                      a hint, for every lane to call, that lanes which have parted go on together
//   batch_atomic_add                  on a word that several events share
//   stop_is_asked                     whether the host has given the event up. Lanes may get different answers
//   clock_ns                          for timing only
#ifndef GBTS_KERNELS_DEVICE_LANES_H
#define GBTS_KERNELS_DEVICE_LANES_H

#include "kernels/device/math.h"

#if defined(GBTS_LANES_HEADER)
#include GBTS_LANES_HEADER
#elif defined(__CUDACC__) || defined(__HIP__)
#include "kernels/device/lanes_gpu.cuh"
#else
#include "kernels/device/lanes_cpu.h"
#endif

#ifndef NOT_UNROLLED
#define NOT_UNROLLED
#endif

#ifndef READ_WHOLE
#define READ_WHOLE(place) (*(place))
#define WRITE_WHOLE(place, value) (*(place) = (value))
#endif

#ifndef CROWDED_COUNT
#define CROWDED_COUNT(word) atomic_add_u32(word, 1)
#define CROWDED_MAX atomic_max_u32
#endif

#ifndef GRID_HAS_ONE_EVENT
#define GRID_HAS_ONE_EVENT true
#endif

// Of a block. An event with a launch to itself spreads few items over all blocks, so that fewer wait for each other.
KERNEL_FN uint32_t items_at_once(uint32_t count)
{
    return GRID_HAS_ONE_EVENT ? min_u32(divide_up(count, block_count()), lane_count()) : lane_count();
}

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name being declared.
// The block's lanes share the items.
#define FOR_EACH_LANE_ITEM(item, count) for (uint32_t item = lane_index(); item < (count); item += lane_count())
// The same, for items whose work differs so much that the lanes would else not meet again.
#define FOR_EACH_UNEVEN_LANE_ITEM(item, count)                                                              \
    for (uint32_t item = lane_index(); item - lane_index() < (count); lanes_rejoin(), item += lane_count()) \
        if (item < (count))
// The grid's blocks share the items, and all lanes of a block see the same one.
#define FOR_EACH_BLOCK_ITEM(item, count) for (uint32_t item = block_index(); item < (count); item += block_count())
// All lanes of the grid share the items.
#define FOR_EACH_GRID_ITEM(item, count)                                               \
    for (uint32_t item = block_index() * lane_count() + lane_index(); item < (count); \
         item += block_count() * lane_count())
// The same, for uneven items.
#define FOR_EACH_UNEVEN_GRID_ITEM(item, count)                                                   \
    for (uint32_t at_once = items_at_once(count), item = block_index() * at_once + lane_index(); \
         item - lane_index() < (count); lanes_rejoin(), item += block_count() * lane_count())    \
        if (item < (count) && lane_index() < at_once)
// NOLINTEND(bugprone-macro-parentheses)

// This lane's share when each takes neighbouring items. An odd length keeps lanes on different memory banks.
KERNEL_FN struct span lane_span(uint32_t count)
{
    uint32_t length = divide_up(count, lane_count()) | 1;
    uint32_t begin = min_u32(lane_index() * length, count);
    struct span span = {begin, min_u32(begin + length, count)};
    return span;
}

// Replaces each value by the sum of those before it, and returns the total. With `total_place`, that is stored too.
// It starts and ends with a barrier.
KERNEL_FN uint32_t block_scan_to(uint32_t *values, uint32_t count, uint32_t *total_place)
{
    block_barrier();
    struct span span = lane_span(count);
    uint32_t sum = 0;
    NOT_UNROLLED
    for (uint32_t i = span.begin; i < span.end; i++)
        sum += values[i];
    uint32_t total;
    sum = block_scan(sum, &total);
    NOT_UNROLLED
    for (uint32_t i = span.begin; i < span.end; i++) {
        uint32_t value = values[i];
        values[i] = sum;
        sum += value;
    }
    if (total_place && lane_index() == 0)
        *total_place = total;
    block_barrier();
    return total;
}

KERNEL_FN uint32_t block_scan_array(uint32_t *values, uint32_t count)
{
    return block_scan_to(values, count, NULL);
}

// For an array with a place for the total after its values.
KERNEL_FN uint32_t block_scan_counts(uint32_t *values, uint32_t count)
{
    return block_scan_to(values, count, values + count);
}

#ifndef LANES_IN_WARPS
KERNEL_FN void lanes_rejoin(void)
{
}

KERNEL_FN uint32_t atomic_next(uint32_t *counter)
{
    return atomic_add_u32(counter, 1);
}

KERNEL_FN void lanes_add_u32(uint32_t *word, uint32_t value)
{
    atomic_add_u32(word, value);
}

KERNEL_FN void lanes_add_u64(uint64_t *word, uint32_t value)
{
    atomic_add_u64(word, value);
}

KERNEL_FN void lanes_max_u32(uint32_t *word, uint32_t value)
{
    atomic_max_u32(word, value);
}
#endif

#endif
