// The lane interface as HIP has it, with wavefronts of 64 coroutines in place of the chip's.
#ifndef GBTS_TESTS_UNIT_ENGINE_LANES_WAVEFRONTS_H
#define GBTS_TESTS_UNIT_ENGINE_LANES_WAVEFRONTS_H

#include "tests/unit/engine/lanes/blocks.h"

#define LANE_COUNTS 64, 128, 192
#define WARP_LANES ((uint32_t)GRID_WARP_LANES)
#define WHOLE_WARP UINT64_MAX
typedef uint64_t lane_set;

KERNEL_FN lane_set lanes_together(const void *word)
{
    return grid_gather_in_warp(word);
}

KERNEL_FN uint32_t warp_shuffle(lane_set set, uint32_t value, uint32_t lane)
{
    return (uint32_t)grid_meet_in_warp(set, value, lane).sum;
}

KERNEL_FN void lanes_rejoin(void)
{
    warp_shuffle(WHOLE_WARP, 0, 0);
}

KERNEL_FN uint64_t *warp_slots(void)
{
    static uint64_t slots[GRID_MAX_BLOCKS][GRID_MAX_LANES / GRID_WARP_LANES];
    return slots[block_index()];
}

#include "kernels/device/warp_shuffles.h"

#include "kernels/device/lanes_warps.h"

#endif
