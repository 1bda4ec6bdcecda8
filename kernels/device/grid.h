// How many blocks a stage gets on a GPU.
#ifndef GBTS_KERNELS_DEVICE_GRID_H
#define GBTS_KERNELS_DEVICE_GRID_H

#include "kernels/device/backend.h"

struct stage_grid {
    // In percent of the blocks that the device holds at once. On an idle device each event gets `usual`, or `wide` in a
    // wide or a costly pass. On a busy one, a pass's events share `busy`, but get no more than that.
    uint32_t busy, usual, wide;
    uint32_t lanes;      // of a block
    uint32_t resident;   // blocks on a multiprocessor, if it has the room. That sets the registers of a lane
    uint32_t lone_lanes; // of a block, for LOAD_LONE; no fewer than `lanes`
};

#define STAGE_GRID(id, function, scratch_type, when, name, ...) {__VA_ARGS__},

// An event ends soonest with a lane for each item. But a block is slow to start, so a device that has other events to
// work on gets more done with fewer blocks.
enum device_load {
    LOAD_LONE, // one event, on a device that is not busy
    LOAD_LIGHT,
    LOAD_BUSY,
};

// With this many passes in flight, the device is busy.
enum {
    BUSY_PASSES = 6
};

static inline enum device_load load_for(const struct pass *pass, uint32_t other_passes)
{
    if (other_passes >= BUSY_PASSES || pass->feigns_load)
        return LOAD_BUSY;
    return pass->event_count == 1 ? LOAD_LONE : LOAD_LIGHT;
}

// `held` is the number of the stage's usual blocks that the device holds at once.
static inline uint32_t grid_blocks(struct stage_grid grid, uint32_t held, const struct pass *pass,
                                   enum device_load load)
{
    uint32_t blocks = divide_up(held * (pass->kind == PASS_USUAL ? grid.usual : grid.wide), 100);
    if (load == LOAD_BUSY)
        blocks = min_u32(blocks, divide_up(held * grid.busy, 100 * pass->event_count));
    return max_u32(blocks, 1);
}

#endif
