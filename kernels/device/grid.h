// How many blocks a stage gets on a GPU.
#ifndef GBTS_KERNELS_DEVICE_GRID_H
#define GBTS_KERNELS_DEVICE_GRID_H

#include "kernels/device/backend.h"

struct stage_grid {
    // Blocks for each event, in percent of those that the device holds at once: on a busy device, on an idle one, and
    // there in a wide or a costly pass.
    uint32_t busy, usual, wide;
    uint32_t lanes;    // of a block
    uint32_t resident; // blocks on a multiprocessor, if it has the room. That sets the registers of a lane
    // Of a block, for an event that has the device to itself. More lanes take a block's items at once. With fewer,
    // items that branch apart do not wait for each other; a stage may have less than a warp only if it combines no
    // values.
    uint32_t lone_lanes;
};

#define STAGE_GRID(id, function, scratch_type, when, name, ...) {__VA_ARGS__},

// An event ends soonest with a lane for each item. But a block is slow to start, so a device that has other events to
// work on gets more done with fewer blocks.
enum device_load {
    LOAD_LONE, // one event, and no other pass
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
    return other_passes == 0 && pass->event_count == 1 ? LOAD_LONE : LOAD_LIGHT;
}

// `held` is the number of the stage's usual blocks that the device holds at once.
static inline uint32_t grid_blocks(struct stage_grid grid, uint32_t held, enum pass_kind kind, enum device_load load)
{
    bool is_wide = kind != PASS_USUAL;
    uint32_t percent = is_wide ? grid.wide : grid.usual;
    if (load == LOAD_BUSY)
        percent = is_wide ? 2 * grid.busy : grid.busy;
    uint32_t blocks = max_u32(divide_up(held * percent, 100), 1);
    if (load == LOAD_LONE && grid.lone_lanes < grid.lanes)
        return min_u32(blocks * grid.lanes / grid.lone_lanes, held);
    return blocks;
}

#endif
