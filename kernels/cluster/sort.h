// Sorts each module's cells by (channel1, channel0, activation). With the activation in the key, repeats are summed in
// an order that does not depend on the caller's.
//
// A module with n cells is cut into n equal ranges of keys. Cells are counted into those buckets, and each then finds
// its rank among the few in its own. That is linear both for a sparse module and for a full one.
#ifndef GBTS_KERNELS_CLUSTER_SORT_H
#define GBTS_KERNELS_CLUSTER_SORT_H

#include "kernels/cluster/check.h"
#include "kernels/device/math.h"

// Ranking is quadratic in a bucket's size. Only repeats, or a huge design, can fill one this far.
enum {
    MAX_BUCKET_CELLS = 1024
};

// For two cells of one group.
KERNEL_FN bool sort_before(const struct tile_cells *cells, uint32_t a, uint32_t b)
{
    if (cells->key[a] != cells->key[b])
        return cells->key[a] < cells->key[b];
    return cells->weight[a] != cells->weight[b] ? cells->weight[a] < cells->weight[b] : a < b;
}

KERNEL_FN uint32_t sort_bucket(const struct tile *tile, uint32_t cell)
{
    const struct tile_group *group = tile_group_of(tile, cell);
    uint32_t key = tile->cells.key[cell], count = group->end - group->first;
    float position = (float)(key_channel(key, 1) * group->readout.channels[0] + key_channel(key, 0));
    return group->first + min_u32((uint32_t)(position * group->buckets_per_channel), count - 1);
}

// Lists the cells in `spare`, bucket by bucket, with each bucket's end in `parent`. False if a bucket is too full.
KERNEL_FN bool sort_into_buckets(const struct tile *tile)
{
    uint32_t *bucket_end = tile->cells.parent;
    FOR_EACH_LANE_ITEM(bucket, tile->cell_count)
        bucket_end[bucket] = 0;
    block_barrier(); // the counts are zero
    bool too_full = false;
    FOR_EACH_LANE_ITEM(cell, tile->cell_count)
        too_full |= atomic_add_u32(&bucket_end[sort_bucket(tile, cell)], 1) >= MAX_BUCKET_CELLS;
    block_scan_array(bucket_end, tile->cell_count);
    FOR_EACH_LANE_ITEM(cell, tile->cell_count)
        tile->cells.spare[atomic_add_u32(&bucket_end[sort_bucket(tile, cell)], 1)] = cell;
    return !block_any(too_full);
}

KERNEL_FN void sort_within_buckets(const struct event *event, const struct tile *tile, uint32_t *source)
{
    const uint32_t *bucket_end = tile->cells.parent, *listed = tile->cells.spare;
    FOR_EACH_LANE_ITEM(entry, tile->cell_count) {
        uint32_t cell = listed[entry], bucket = sort_bucket(tile, cell);
        uint32_t begin = bucket ? bucket_end[bucket - 1] : 0, end = bucket_end[bucket], sorted = begin;
        for (uint32_t other = begin; other < end; other++)
            sorted += other != entry && sort_before(&tile->cells, listed[other], cell);
        source[sorted] = tile_source(event, tile, tile_group_of(tile, cell), cell);
    }
}

// One layer of a bitonic network. Every comparison points the same way, so a partner past the end can be skipped.
KERNEL_FN void sort_compare_partners(const struct tile *tile, uint32_t partner_bits)
{
    const struct tile_cells *cells = &tile->cells;
    FOR_EACH_LANE_ITEM(low, tile->cell_count) {
        uint32_t high = low ^ partner_bits;
        if (high < low || high >= tile->cell_count)
            continue;
        uint32_t a = cells->spare[low], b = cells->spare[high];
        if (cells->group[a] != cells->group[b] ? cells->group[b] < cells->group[a] : sort_before(cells, b, a)) {
            cells->spare[low] = b;
            cells->spare[high] = a;
        }
    }
    block_barrier(); // the next layer pairs other cells
}

KERNEL_FN void sort_by_network(const struct event *event, const struct tile *tile, uint32_t *source)
{
    for (uint32_t half = 1; half < tile->cell_count; half *= 2) {
        sort_compare_partners(tile, 2 * half - 1);
        for (uint32_t step = half / 2; step > 0; step /= 2)
            sort_compare_partners(tile, step);
    }
    FOR_EACH_LANE_ITEM(sorted, tile->cell_count)
        source[sorted] = tile_source(event, tile, tile_group_of(tile, sorted), tile->cells.spare[sorted]);
}

KERNEL_FN void sort_tile(const struct event *event, const struct tile *tile)
{
    uint32_t *source = event->buffers.sorted_source + tile->first_place;
    if (sort_into_buckets(tile))
        sort_within_buckets(event, tile, source);
    else
        sort_by_network(event, tile, source);
    block_barrier(); // the permutation is complete, and the old keys are no longer read
    FOR_EACH_LANE_ITEM(cell, tile->cell_count)
        check_cell(event, tile, tile_group_of(tile, cell)->readout, cell, source[cell]);
    block_barrier(); // the cells are in their sorted places
}

#endif
