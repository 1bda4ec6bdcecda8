// Reads a tile's cells, and fails the event on the first bad one in the caller's order.
#ifndef GBTS_KERNELS_CLUSTER_CHECK_H
#define GBTS_KERNELS_CLUSTER_CHECK_H

#include "kernels/cluster/cell.h"
#include "kernels/cluster/tile.h"

// What a tile holds besides distinct, lit cells in order. Each kind costs a step that other tiles skip.
enum {
    TILE_BAD_CELL = 1,
    TILE_UNSORTED = 2,
    TILE_REPEATS = 4,
    TILE_SUPPRESSED = 8, // perhaps
};

// Puts the caller's cell `source` in the tile at `index`, and returns what is unusual about it.
KERNEL_FN uint32_t check_cell(const struct event *event, const struct tile *tile, struct readout readout,
                              uint32_t index, uint32_t source)
{
    struct cell cell = cell_read(&event->input, readout, source);
    tile->cells.key[index] = cell_key(cell.channel0, cell.channel1);
    tile->cells.weight[index] = cell.activation;
    if (event->wants.cells)
        event->buffers.sorted_source[tile->first_place + index] = source;
    if (cell_is_inside(cell, readout) && is_finite_and_not_negative(cell.activation))
        return cell.activation <= readout.threshold || readout.has_masks ? TILE_SUPPRESSED : 0;
    // Both tile stages report as the later one, so that neither stops the other from finding an earlier cell.
    event_fail(event, STAGE_LARGE_TILES, source, FAILURE_CELL);
    return TILE_BAD_CELL;
}

// A channel's cells count as sorted when their activations rise, or when there are just two: either way their sum does
// not depend on the caller's order.
KERNEL_FN uint32_t check_order(const struct tile *tile, uint32_t cell)
{
    const struct tile_cells *cells = &tile->cells;
    if (cell == 0 || cells->key[cell - 1] < cells->key[cell] || cells->group[cell - 1] != cells->group[cell])
        return 0;
    if (cells->key[cell - 1] > cells->key[cell])
        return TILE_UNSORTED | TILE_REPEATS;
    bool is_third = cell > 1 && cells->key[cell - 2] == cells->key[cell];
    bool rises =
        !is_third || (cells->weight[cell - 2] <= cells->weight[cell] && cells->weight[cell - 1] <= cells->weight[cell]);
    return rises ? TILE_REPEATS : TILE_UNSORTED | TILE_REPEATS;
}

// Returns the tile's TILE_ flags.
KERNEL_FN uint32_t check_tile(const struct event *event, const struct tile *tile)
{
    uint32_t flags = 0, index = 0;
    FOR_EACH_LANE_ITEM(cell, tile->cell_count) {
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): a tile with cells has groups.
        while (cell >= tile->groups[index].end)
            index++;
        const struct tile_group group = tile->groups[index];
        tile->cells.group[cell] = (uint8_t)index;
        flags |= check_cell(event, tile, group.readout, cell, tile_source(event, tile, &group, cell));
    }
    block_barrier(); // the cells are in the tile
    FOR_EACH_LANE_ITEM(cell, tile->cell_count)
        flags |= check_order(tile, cell);
    return block_or(flags);
}

#endif
