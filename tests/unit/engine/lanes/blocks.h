// The part of the lane interface that needs no warps, on coroutines.
#ifndef GBTS_TESTS_UNIT_ENGINE_LANES_BLOCKS_H
#define GBTS_TESTS_UNIT_ENGINE_LANES_BLOCKS_H

#include "tests/unit/engine/lanes/coroutines.h"

#define KERNEL_FN static inline
#define BEFORE_ATOMIC() grid_yield()

#include "kernels/device/atomics_cpu.h"

KERNEL_FN uint32_t lane_index(void)
{
    return grid_place.lane;
}

KERNEL_FN uint32_t lane_count(void)
{
    return grid_place.lanes;
}

KERNEL_FN uint32_t block_index(void)
{
    return grid_place.block;
}

KERNEL_FN uint32_t block_count(void)
{
    return grid_place.blocks;
}

KERNEL_FN bool is_last_at(const char *site, uint32_t *blocks_done)
{
    grid_meet(site, 0);
    return grid_meet(site, lane_index() == 0 && atomic_add_u32(blocks_done, 1) + 1 == block_count()).bits;
}

// Barriers are macros, so that each knows where it stands.
#define LINE_TEXT(line) #line
#define SITE_AT(line) __FILE__ ":" LINE_TEXT(line)
#define block_barrier() ((void)grid_meet(SITE_AT(__LINE__), 0))
#define block_any(value) ((bool)grid_meet(SITE_AT(__LINE__), (bool)(value)).bits)
#define block_is_last(blocks_done) is_last_at(SITE_AT(__LINE__), (blocks_done))

#endif
