// The lane interface of kernels/device/lanes.h, on coroutines, for any number of lanes.
#ifndef GBTS_TESTS_UNIT_ENGINE_LANES_SHUFFLED_H
#define GBTS_TESTS_UNIT_ENGINE_LANES_SHUFFLED_H

#include "tests/unit/engine/lanes/blocks.h"

#define LANE_COUNTS 2, 3, 4, 5, 7, 8, 32, 64

KERNEL_FN uint32_t scan_at(const char *site, uint32_t value, uint32_t *total)
{
    struct meeting meeting = grid_meet(site, value);
    *total = (uint32_t)meeting.sum;
    return (uint32_t)meeting.sum_before;
}

#define block_scan(value, total) scan_at(SITE_AT(__LINE__), (value), (total))
#define block_sum(value) (grid_meet(SITE_AT(__LINE__), (value)).sum)
#define block_or(value) ((uint32_t)grid_meet(SITE_AT(__LINE__), (uint32_t)(value)).bits)

#endif
