// The launches that turn cells into space points. A block takes a tile through check, sort, label and measure.
#ifndef GBTS_KERNELS_CLUSTER_STAGES_H
#define GBTS_KERNELS_CLUSTER_STAGES_H

#include "kernels/cluster/check.h"
#include "kernels/cluster/label.h"
#include "kernels/cluster/measure.h"
#include "kernels/cluster/runs.h"
#include "kernels/cluster/sort.h"

KERNEL_FN void group_runs(const struct event *event, NO_SCRATCH)
{
    // The first launch also clears what later ones add to.
    points_clear_buckets(event);
    if (event->wants.cells)
        FOR_EACH_GRID_ITEM(cell, event->input.cell_count)
            event->buffers.cell_point[cell] = NONE;
    runs_find_modules(event);
    // The last block has the least of the work above.
    if (block_index() + 1 == block_count())
        runs_group(event);
}

// Returns the number of clusters. The long ones are left to the caller.
KERNEL_FN uint32_t cluster_tile(const struct event *event, const struct tile *tile)
{
    uint32_t flags = check_tile(event, tile);
    if (flags & TILE_BAD_CELL)
        return 0;
    if (flags & TILE_UNSORTED)
        sort_tile(event, tile);
    uint32_t cluster_count = label_tile(event, tile, flags);
    measure_short_clusters(event, tile, cluster_count);
    if (event->wants.cells)
        measure_label_cells(event, tile, cluster_count);
    if (lane_index() == 0) {
        event->buffers.tile_clusters[tile->index] = cluster_count;
        atomic_add_u32(&event->tally->counts.clusters, cluster_count);
    }
    return cluster_count;
}

struct small_tile_scratch {
    struct tile_group groups[TILE_GROUPS];
    uint32_t key[TILE_CAPACITY], parent[TILE_CAPACITY], spare[TILE_CAPACITY];
    float weight[TILE_CAPACITY];
    uint8_t group[TILE_CAPACITY];
};

KERNEL_FN void cluster_small_tiles(const struct event *event, struct small_tile_scratch *scratch)
{
    const struct tile_cells cells = {scratch->key, scratch->weight, scratch->parent, scratch->spare, scratch->group};
    FOR_EACH_BLOCK_ITEM(index, event->tally->tiles) {
        if (tile_size(event, index) > TILE_CAPACITY) {
            if (lane_index() == 0)
                event->buffers.large_tiles[atomic_add_u32(&event->tally->large_tiles, 1)] = index;
            continue;
        }
        if (index != block_index())
            block_barrier(); // the last tile is done with the scratch
        const struct tile tile = tile_open(event, index, scratch->groups, cells);
        cluster_tile(event, &tile);
    }
}

struct large_tile_scratch {
    struct tile_group groups[TILE_GROUPS];
    struct long_cluster_sums sums;
};

KERNEL_FN void cluster_large_tiles(const struct event *event, struct large_tile_scratch *scratch)
{
    const struct buffers *buffers = &event->buffers;
    FOR_EACH_BLOCK_ITEM(listed, event->tally->large_tiles) {
        uint32_t index = buffers->large_tiles[listed], first = buffers->tile_place[index];
        const struct tile_cells cells = {buffers->crowded_key + first, buffers->crowded_weight + first,
                                         buffers->crowded_parent + first, buffers->crowded_spare + first,
                                         buffers->crowded_group + first};
        const struct tile tile = tile_open(event, index, scratch->groups, cells);
        measure_long_clusters(event, &tile, cluster_tile(event, &tile), &scratch->sums);
        block_barrier(); // the tile is done with the scratch
    }
}

#endif
