// The lane interface on the CPU: an event's grid is one block of one lane, so loops are plain and barriers vanish.
#ifndef GBTS_KERNELS_DEVICE_LANES_CPU_H
#define GBTS_KERNELS_DEVICE_LANES_CPU_H

#include "kernels/device/common.h"

#define KERNEL_FN static inline
#define LANE_HAS_VECTORS
#define BEFORE_ATOMIC()

#include "kernels/device/atomics_cpu.h"

KERNEL_FN uint32_t lane_index(void)
{
    return 0;
}

KERNEL_FN uint32_t lane_count(void)
{
    return 1;
}

KERNEL_FN uint32_t block_index(void)
{
    return 0;
}

KERNEL_FN uint32_t block_count(void)
{
    return 1;
}

KERNEL_FN void block_barrier(void)
{
}

KERNEL_FN uint32_t block_scan(uint32_t value, uint32_t *total)
{
    *total = value;
    return 0;
}

KERNEL_FN uint64_t block_sum(uint64_t value)
{
    return value;
}

KERNEL_FN uint32_t block_or(uint32_t value)
{
    return value;
}

KERNEL_FN bool block_any(bool value)
{
    return value;
}

KERNEL_FN bool block_is_last(uint32_t *blocks_done)
{
    return ++*blocks_done == 1;
}

#endif
