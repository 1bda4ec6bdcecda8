// A tile, as the cell stages pass it on. Its cells are numbered from 0.
#ifndef GBTS_KERNELS_CLUSTER_TILE_H
#define GBTS_KERNELS_CLUSTER_TILE_H

#include "kernels/verdict.h"

// The cells of one module.
struct tile_group {
    struct readout readout;
    uint32_t first, end;
    uint32_t source; // the caller's index of its first cell, or NONE if it came in several runs
    uint32_t module;
    float buckets_per_channel; // for the sort
};

struct tile {
    uint32_t index;
    uint32_t first_place, cell_count;
    const struct tile_group *groups;
    struct tile_cells cells;
};

KERNEL_FN uint32_t tile_size(const struct event *event, uint32_t index)
{
    return event->buffers.tile_place[index + 1] - event->buffers.tile_place[index];
}

// `groups` is the block's own memory, with TILE_GROUPS places.
KERNEL_FN struct tile tile_open(const struct event *event, uint32_t index, struct tile_group *groups,
                                struct tile_cells cells)
{
    const struct buffers *buffers = &event->buffers;
    const struct tile tile = {index, buffers->tile_place[index], tile_size(event, index), groups, cells};
    uint32_t first_group = buffers->tile_group[index], count = buffers->tile_group[index + 1] - first_group;
    bool regrouped = event->tally->regrouped;
    FOR_EACH_LANE_ITEM(i, count) {
        uint32_t group = first_group + i, place = buffers->group_place[group];
        uint32_t module = (regrouped ? buffers->group_module : buffers->run_module)[group];
        const struct readout readout = event->detector.modules[module].readout;
        uint32_t size = buffers->group_place[group + 1] - place;
        struct tile_group opened = {readout,
                                    place - tile.first_place,
                                    place - tile.first_place + size,
                                    regrouped ? buffers->module_source[module] : place,
                                    module,
                                    (float)size / ((float)readout.channels[0] * (float)readout.channels[1])};
        groups[i] = opened;
    }
    block_barrier(); // the groups are known
    return tile;
}

KERNEL_FN const struct tile_group *tile_group_of(const struct tile *tile, uint32_t cell)
{
    return &tile->groups[tile->cells.group[cell]];
}

// The caller's index of a cell of this group, before any sorting.
KERNEL_FN uint32_t tile_source(const struct event *event, const struct tile *tile, const struct tile_group *group,
                               uint32_t cell)
{
    return group->source == NONE ? event->buffers.gathered[tile->first_place + cell]
                                 : group->source + cell - group->first;
}

#endif
