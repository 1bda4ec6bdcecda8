// Connected components of a sorted tile, by union-find. A parent always comes before its child, so a cluster's root
// is its first cell, whatever the order of the unions.
//
//     a b c     Cell x looks back at four neighbours. a, b and d all touch each other, and b touches c, so x joins
//     d x       two trees only when b is dark while c and one of a and d are lit.
#ifndef GBTS_KERNELS_CLUSTER_LABEL_H
#define GBTS_KERNELS_CLUSTER_LABEL_H

#include "kernels/cluster/check.h"

// After label_merge_repeats, a channel's first cell has its summed weight, above 0. These are the other weights.
#define WEIGHT_REPEAT 0.0F
#define WEIGHT_DARK (-1.0F)

enum {
    // With more cells than this between a cell and the row above, bisecting beats walking.
    MAX_NEIGHBOUR_WALK = 16,
    // Steps towards the root in one round. Each round shortens every path by that factor.
    MAX_CLIMB = 32,
    CLIMB_STRIDE = 4, // steps between two looks at whether the root is reached
};

KERNEL_FN bool label_is_repeat(const struct tile_cells *cells, uint32_t cell)
{
    return cell > 0 && cells->key[cell - 1] == cells->key[cell] && cells->group[cell - 1] == cells->group[cell];
}

KERNEL_FN bool label_is_lit(const struct event *event, const struct tile_group *group, uint32_t key, float weight)
{
    if (!group->readout.has_masks || weight <= group->readout.threshold)
        return weight > group->readout.threshold;
    const struct module *module = &event->detector.modules[group->module];
    const uint32_t *masked = event->detector.masked_keys + module->first_masked;
    return masked[last_at_or_under(masked, module->masked_count, key)] != key;
}

// Sums the cells of each channel, then applies thresholds and masks.
KERNEL_FN void label_merge_repeats(const struct event *event, const struct tile *tile, uint32_t flags)
{
    const struct tile_cells *cells = &tile->cells;
    uint32_t repeats = 0, suppressed = 0;
    FOR_EACH_LANE_ITEM(cell, tile->cell_count) {
        bool has_repeat = cell + 1 < tile->cell_count && label_is_repeat(cells, cell + 1);
        if (!(has_repeat || flags & TILE_SUPPRESSED) || label_is_repeat(cells, cell))
            continue;
        float weight = cells->weight[cell];
        uint32_t end = cell + 1;
        if (has_repeat) {
            double sum = weight;
            for (; end < tile->cell_count && label_is_repeat(cells, end); end++)
                sum += cells->weight[end];
            weight = sum < FLT_MAX ? (float)sum : FLT_MAX;
        }
        bool lit = label_is_lit(event, tile_group_of(tile, cell), cells->key[cell], weight);
        cells->weight[cell] = lit ? weight : WEIGHT_DARK;
        for (uint32_t repeat = cell + 1; repeat < end; repeat++)
            cells->weight[repeat] = lit ? WEIGHT_REPEAT : WEIGHT_DARK;
        repeats += end - cell - 1;
        suppressed += !lit;
    }
    if (repeats)
        atomic_add_u32(&event->tally->counts.repeated_cells, repeats);
    if (suppressed)
        atomic_add_u32(&event->tally->counts.suppressed_cells, suppressed);
    block_barrier(); // the weights are final
}

// One past the last cell with a key up to `last_key`, among those from `first` to just before `cell`.
KERNEL_FN uint32_t label_seek_back(const uint32_t *key, uint32_t first, uint32_t cell, uint32_t last_key)
{
    if (cell - first > MAX_NEIGHBOUR_WALK && key[cell - MAX_NEIGHBOUR_WALK] > last_key)
        cell = first + last_at_or_under(key + first, cell - first, last_key) + 1;
    NOT_UNROLLED
    while (cell > first && key[cell - 1] > last_key)
        cell--;
    return cell;
}

// The last lit cell before `end` with at least that key, or NONE.
KERNEL_FN uint32_t label_lit_before(const struct tile_cells *cells, uint32_t first, uint32_t end, uint32_t least_key)
{
    NOT_UNROLLED
    while (end > first && cells->key[--end] >= least_key)
        if (cells->weight[end] > 0)
            return end;
    return NONE;
}

// Sets the cell's parent, and returns a second neighbour whose tree it joins, or NONE.
KERNEL_FN uint32_t label_hook(const struct tile *tile, uint32_t cell)
{
    const struct tile_cells *cells = &tile->cells;
    if (cells->weight[cell] <= 0) {
        cells->parent[cell] = cells->weight[cell] == WEIGHT_REPEAT ? cell - 1 : NONE;
        return NONE;
    }
    uint32_t key = cells->key[cell], first = tile_group_of(tile, cell)->first, left = NONE, upper = NONE;
    if (cell > first && cells->key[cell - 1] + 1 == key && cells->weight[cell - 1] >= 0)
        left = cell - 1;
    uint32_t above_key = key - KEY_ROW, least_key = above_key - (above_key > 0);
    if (key >= KEY_ROW)
        upper = label_lit_before(cells, first, label_seek_back(cells->key, first, cell, above_key + 1), least_key);
    cells->parent[cell] = min_u32(cell, min_u32(upper, left));
    if (upper == NONE || cells->key[upper] <= above_key)
        return NONE;
    uint32_t other = label_lit_before(cells, first, upper, least_key);
    return other == NONE ? left : cells->key[other] == above_key ? NONE : other;
}

// Halves the path on its way, so that lanes walking one long cluster shorten it for each other.
KERNEL_FN uint32_t label_find(uint32_t *parent, uint32_t cell)
{
    uint32_t up = atomic_read_u32(&parent[cell]);
    while (up != cell) {
        uint32_t further = atomic_read_u32(&parent[up]);
        if (further == up)
            return up;
        atomic_min_u32(&parent[cell], further);
        up = further;
    }
    return cell;
}

KERNEL_FN void label_unite(uint32_t *parent, uint32_t a, uint32_t b)
{
    for (;;) {
        a = label_find(parent, a);
        b = label_find(parent, b);
        uint32_t early = min_u32(a, b), late = max_u32(a, b);
        // If another lane has just hooked `late`, this may replace that link, so its old parent is joined next.
        uint32_t old = atomic_min_u32(&parent[late], early);
        if (old == late || early == late)
            return;
        a = early;
        b = old;
    }
}

// Notes in `spare` each cell's root, or else an ancestor far up. Returns whether any has only that.
KERNEL_FN bool label_climb(const struct tile_cells *cells, struct span part)
{
    bool unfinished = false;
    FOR_EACH_LANE_ITEM(offset, part.end - part.begin) {
        uint32_t cell = part.begin + offset, at = cell, up = cells->parent[cell];
        if (up == NONE)
            continue;
        if (lane_count() == 1) // a lone lane has dealt with the parent already
            at = up = cells->parent[cell] = cells->parent[up];
        NOT_UNROLLED
        for (uint32_t step = 0; up != at && step < MAX_CLIMB; step += CLIMB_STRIDE) {
            for (uint32_t i = 0; i < CLIMB_STRIDE; i++) {
                at = up;
                up = cells->parent[at];
            }
        }
        cells->spare[cell] = up;
        unfinished |= up != at;
    }
    return block_any(unfinished);
}

// Makes each cell's parent its root, and notes the last cell of each root in `spare`, which starts as the cell itself.
KERNEL_FN void label_flatten(const struct tile_cells *cells, struct span part)
{
    for (bool unfinished = true; unfinished;) {
        unfinished = label_climb(cells, part);
        FOR_EACH_LANE_ITEM(offset, part.end - part.begin) {
            uint32_t cell = part.begin + offset;
            if (cells->parent[cell] >= cell) // a root, or dark
                continue;
            uint32_t ancestor = cells->parent[cell] = cells->spare[cell];
            if (!unfinished)
                atomic_max_u32(&cells->spare[ancestor], cell);
        }
        block_barrier(); // the parents are written
    }
}

// Once a tile is labelled, a root's `parent` is its cluster's last cell. Any other cell's is its root, or NONE if it is
// dark. `spare` lists the roots in order.
KERNEL_FN bool label_is_root(const struct tile_cells *cells, uint32_t cell)
{
    return cells->parent[cell] >= cell && cells->parent[cell] != NONE;
}

KERNEL_FN bool label_is_in(const struct tile_cells *cells, uint32_t cell, uint32_t root)
{
    return cell == root || cells->parent[cell] == root;
}

// Returns the number of roots. On entry, each one's last cell is in `spare`.
KERNEL_FN uint32_t label_list_roots(const struct tile *tile)
{
    const struct tile_cells *cells = &tile->cells;
    struct span span = lane_span(tile->cell_count);
    uint32_t found = 0, total;
    NOT_UNROLLED
    for (uint32_t cell = span.begin; cell < span.end; cell++) {
        if (cells->parent[cell] == cell) {
            cells->parent[cell] = cells->spare[cell];
            found++;
        }
    }
    uint32_t place = block_scan(found, &total);
    NOT_UNROLLED
    for (uint32_t cell = span.begin; cell < span.end; cell++)
        if (label_is_root(cells, cell))
            cells->spare[place++] = cell;
    block_barrier(); // the roots are listed
    return total;
}

// Returns the number of clusters.
KERNEL_FN uint32_t label_tile(const struct event *event, const struct tile *tile, uint32_t flags)
{
    const struct tile_cells *cells = &tile->cells;
    if (flags & (TILE_REPEATS | TILE_SUPPRESSED))
        label_merge_repeats(event, tile, flags);
    FOR_EACH_LANE_ITEM(cell, tile->cell_count)
        cells->spare[cell] = label_hook(tile, cell);
    block_barrier(); // every cell has a parent
    FOR_EACH_LANE_ITEM(cell, tile->cell_count) {
        if (cells->spare[cell] != NONE)
            label_unite(cells->parent, cell, cells->spare[cell]);
        cells->spare[cell] = cell;
    }
    block_barrier(); // the roots are final
    // A crowded tile has long paths. Taken part by part, they end a step after they leave the part.
    for (struct span part = {0, 0}; part.end < tile->cell_count; part.begin = part.end) {
        part.end = min_u32(part.begin + TILE_CAPACITY, tile->cell_count);
        label_flatten(cells, part);
    }
    return label_list_roots(tile);
}

#endif
