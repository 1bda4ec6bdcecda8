// The checked longjmp refuses to go to another stack.
#undef _FORTIFY_SOURCE

#include "tests/unit/engine/lanes/coroutines.h"

#include <setjmp.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include "client/toolkit/simulator/random.h"
#include "kernels/device/buffer_table.h"

#ifdef WITH_ADDRESS_SANITIZER
#include <sanitizer/common_interface_defs.h>
#define STACK_LEAVE __sanitizer_start_switch_fiber
#define STACK_ARRIVE __sanitizer_finish_switch_fiber
#else
#define STACK_LEAVE(frames, bottom, bytes) ((void)(frames), (void)(bottom), (void)(bytes))
#define STACK_ARRIVE(frames, bottom, bytes) ((void)(frames), (void)(bottom), (void)(bytes))
#endif

enum {
    STACK_BYTES = 96 << 10,
    MAX_SCRATCH_BYTES = 48 << 10, // what a block can have on every GPU
    // Blocks change often at first, and then let each other get far ahead.
    EARLY_TURNS = 64,
    EARLY_BLOCK_ODDS = 8,
    LATE_BLOCK_ODDS = 512,
    MAX_GATHERING_TURNS = 4,
};

static const char kernel_end[] = "the kernel's end";

struct coroutine {
    sigjmp_buf resume;
    bool started;
    const void *stack;
    size_t stack_bytes;
    uint64_t value;
    uint32_t source;
    struct meeting meeting;
};

// Sets of its lanes that wait for others of the warp.
struct warp {
    uint64_t meeting, gathering;
    const void *key; // of the gathering
};

struct block {
    struct coroutine lanes[GRID_MAX_LANES];
    uint32_t ready[GRID_MAX_LANES], ready_count; // the lanes that are not waiting
    const char *site;                            // where the others wait, if not for their warp
    uint32_t at_site;
    struct warp warps[GRID_MAX_LANES / GRID_WARP_LANES];
};

static struct {
    grid_kernel *kernel;
    const void *argument;
    struct random random;
    uint64_t turns;
    struct coroutine caller, *running;
    struct block blocks[GRID_MAX_BLOCKS];
    uint32_t ready_index; // of the running lane
    char fault[512];
} run;

static alignas(64) char stacks[GRID_MAX_BLOCKS][GRID_MAX_LANES][STACK_BYTES];
static alignas(64) char scratches[GRID_MAX_BLOCKS][MAX_SCRATCH_BYTES];

struct grid_place grid_place;

static uint32_t draw(uint32_t count)
{
    return (uint32_t)((random_bits(&run.random) >> 32) * count >> 32);
}

static void lane_main(void);

static void start(struct coroutine *lane)
{
    static ucontext_t context;
    if (getcontext(&context) != 0)
        abort();
    context.uc_stack = (stack_t){.ss_sp = (void *)lane->stack, .ss_size = lane->stack_bytes};
    makecontext(&context, lane_main, 0);
    lane->started = true;
    setcontext(&context);
    abort();
}

// swapcontext would make a system call each time.
static void switch_to(struct coroutine *next, bool for_good)
{
    struct coroutine *self = run.running;
    void *frames = NULL;
    if (next == self)
        return;
    run.running = next;
    if (sigsetjmp(self->resume, 0) == 0) {
        STACK_LEAVE(for_good ? NULL : &frames, next->stack, next->stack_bytes);
        if (next->started)
            siglongjmp(next->resume, 1);
        start(next);
    }
    STACK_ARRIVE(frames, NULL, NULL);
}

// False when every block has ended.
static bool draw_block(void)
{
    uint32_t first = draw(grid_place.blocks);
    for (uint32_t i = 0; i < grid_place.blocks; i++) {
        uint32_t block = (first + i) % grid_place.blocks;
        if (run.blocks[block].ready_count == 0)
            continue;
        grid_place.block = block;
        return true;
    }
    return false;
}

static struct coroutine *draw_lane(void)
{
    uint32_t odds = run.turns++ < EARLY_TURNS ? EARLY_BLOCK_ODDS : LATE_BLOCK_ODDS;
    if ((run.blocks[grid_place.block].ready_count == 0 || draw(odds) == 0) && !draw_block())
        return &run.caller;
    struct block *block = &run.blocks[grid_place.block];
    run.ready_index = draw(block->ready_count);
    grid_place.lane = block->ready[run.ready_index];
    return &block->lanes[grid_place.lane];
}

void grid_yield(void)
{
    switch_to(draw_lane(), false);
}

static void release_lanes(struct block *block)
{
    struct meeting all = {0};
    for (uint32_t lane = 0; lane < grid_place.lanes; lane++) {
        uint64_t value = block->lanes[lane].value;
        all.sum += value;
        all.bits |= value;
    }
    for (uint32_t lane = 0; lane < grid_place.lanes; lane++) {
        block->lanes[lane].meeting = all;
        all.sum_before += block->lanes[lane].value;
        block->ready[lane] = lane;
    }
    block->ready_count = grid_place.lanes;
    block->site = NULL;
    block->at_site = 0;
}

struct meeting grid_meet(const char *site, uint64_t value)
{
    struct block *block = &run.blocks[grid_place.block];
    struct coroutine *self = run.running;
    if (block->site && block->site != site && strcmp(block->site, site) != 0) {
        snprintf(run.fault, sizeof run.fault, "lane %u of block %u is at %s, but others wait at %s", grid_place.lane,
                 grid_place.block, site, block->site);
        switch_to(&run.caller, true);
    }
    block->site = site;
    self->value = value;
    block->ready[run.ready_index] = block->ready[--block->ready_count];
    if (++block->at_site == grid_place.lanes && site != kernel_end)
        release_lanes(block);
    switch_to(draw_lane(), site == kernel_end);
    return self->meeting;
}

// Gives each lane of the set that set and its source's value, and lets those that wait go on.
static void release_set(uint64_t set)
{
    struct block *block = &run.blocks[grid_place.block];
    uint32_t first = grid_place.lane - grid_place.lane % GRID_WARP_LANES;
    for (uint64_t left = set; left; left &= left - 1) {
        uint32_t lane = first + (uint32_t)__builtin_ctzll(left);
        struct coroutine *each = &block->lanes[lane];
        each->meeting = (struct meeting){.sum = block->lanes[first + each->source].value, .bits = set};
        if (lane != grid_place.lane)
            block->ready[block->ready_count++] = lane;
    }
}

static void wait_for_warp(void)
{
    struct block *block = &run.blocks[grid_place.block];
    block->ready[run.ready_index] = block->ready[--block->ready_count];
    grid_yield();
}

struct meeting grid_meet_in_warp(uint64_t set, uint64_t value, uint32_t source)
{
    struct block *block = &run.blocks[grid_place.block];
    struct warp *warp = &block->warps[grid_place.lane / GRID_WARP_LANES];
    uint32_t lane = grid_place.lane % GRID_WARP_LANES;
    struct coroutine *self = run.running;
    if (source >= GRID_WARP_LANES || !(set >> source & set >> lane & 1)) {
        snprintf(run.fault, sizeof run.fault, "lane %u, or its source %u, is not in its set", lane, source);
        switch_to(&run.caller, true);
    }
    self->value = value;
    self->source = source;
    warp->meeting |= UINT64_C(1) << lane;
    if (set & ~warp->meeting) {
        wait_for_warp();
        return self->meeting;
    }
    warp->meeting &= ~set;
    release_set(set);
    return self->meeting;
}

uint64_t grid_gather_in_warp(const void *key)
{
    struct warp *warp = &run.blocks[grid_place.block].warps[grid_place.lane / GRID_WARP_LANES];
    struct coroutine *self = run.running;
    uint64_t own = UINT64_C(1) << grid_place.lane % GRID_WARP_LANES;
    if (warp->gathering && warp->key != key)
        return own;
    warp->key = key;
    warp->gathering |= own;
    if (warp->gathering != own) {
        wait_for_warp();
        return self->meeting.bits;
    }
    for (uint32_t turns = draw(MAX_GATHERING_TURNS); turns > 0; turns--)
        grid_yield();
    uint64_t set = warp->gathering;
    warp->gathering = 0;
    release_set(set);
    return set;
}

static void lane_main(void)
{
    // The first lane to start comes from the caller's stack.
    bool first = run.turns == 1;
    STACK_ARRIVE(NULL, first ? &run.caller.stack : NULL, first ? &run.caller.stack_bytes : NULL);
    run.kernel(run.argument, scratches[grid_place.block]);
    grid_meet(kernel_end, 0);
}

const char *grid_run(struct grid grid, grid_kernel *kernel, const void *argument)
{
    if (grid.blocks > GRID_MAX_BLOCKS || grid.lanes > GRID_MAX_LANES || grid.scratch_bytes > MAX_SCRATCH_BYTES)
        return "the grid, or its scratch, is too large";
    run.kernel = kernel;
    run.argument = argument;
    run.random = (struct random){grid.seed};
    run.turns = 0;
    run.fault[0] = 0;
    run.caller.started = true;
    run.running = &run.caller;
    grid_place = (struct grid_place){.block = draw(grid.blocks), .blocks = grid.blocks, .lanes = grid.lanes};
    for (uint32_t block = 0; block < grid.blocks; block++) {
        for (uint32_t lane = 0; lane < grid.lanes; lane++) {
            struct coroutine *coroutine = &run.blocks[block].lanes[lane];
            coroutine->started = false;
            coroutine->stack = stacks[block][lane];
            coroutine->stack_bytes = STACK_BYTES;
        }
        release_lanes(&run.blocks[block]);
        memset(run.blocks[block].warps, 0, sizeof run.blocks[block].warps);
        memset(scratches[block], 1 + (int)draw(255), grid.scratch_bytes);
    }
    grid_yield();
    for (uint32_t block = 0; block < grid.blocks && !run.fault[0]; block++)
        if (run.blocks[block].at_site != grid.lanes)
            return "lanes wait for others of their warp that never come";
    return run.fault[0] ? run.fault : NULL;
}
