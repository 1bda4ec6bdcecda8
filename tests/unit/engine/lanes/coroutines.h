// Runs a grid of blocks of lanes on one thread. Each lane is a coroutine, and at every barrier and atomic a seeded
// draw says which goes on. A missing barrier or a wrong stride then changes the result, as it might on a GPU.
#ifndef GBTS_TESTS_UNIT_ENGINE_LANES_COROUTINES_H
#define GBTS_TESTS_UNIT_ENGINE_LANES_COROUTINES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    GRID_MAX_BLOCKS = 4,
    GRID_WARP_LANES = 64,
    GRID_MAX_LANES = 3 * GRID_WARP_LANES
};

// Each block has its own scratch, which starts as rubbish.
typedef void grid_kernel(const void *argument, void *scratch);

struct grid {
    uint32_t blocks, lanes;
    uint64_t seed;
    size_t scratch_bytes;
};

// Returns NULL, or else how the lanes of a block disagreed on a barrier or a set. One grid runs at a time in a process.
const char *grid_run(struct grid grid, grid_kernel *kernel, const void *argument);

// What follows is for the kernel.

extern struct grid_place {
    uint32_t block, blocks, lane, lanes;
} grid_place;

void grid_yield(void);

// The values that the lanes brought to a barrier.
struct meeting {
    uint64_t sum, bits, sum_before; // the last is over the lanes before this one
};

// All lanes of the block must name the same site.
struct meeting grid_meet(const char *site, uint64_t value);

// What follows is for the lanes of one warp, with a bit for each in a set.

// Waits for the others of the set. `sum` has the value of the source.
struct meeting grid_meet_in_warp(uint64_t set, uint64_t value, uint32_t source);
// The set of those that happen to come with the same key at about the same time.
uint64_t grid_gather_in_warp(const void *key);

#endif
