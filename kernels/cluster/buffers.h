// What the cell stages keep in the arena.
#ifndef GBTS_KERNELS_CLUSTER_BUFFERS_H
#define GBTS_KERNELS_CLUSTER_BUFFERS_H

#include "kernels/device/common.h"

#undef DENSE_FN
#define DENSE_FN COMMON_FN
#include "proto/support/dense_block.h"

// Sorted by module, cells have "places". A group is the cells of one module. A tile is one block's work: the groups
// that start within the same TILE_PLACES, where each group counts as GROUP_PLACES more than it has cells. A tile is
// worked on in shared memory if it has at most TILE_CAPACITY cells.
enum {
    TILE_PLACES = 1024,
    GROUP_PLACES = 8,
    TILE_GROUPS = TILE_PLACES / GROUP_PLACES,
    TILE_CAPACITY = 2048
};

COMMON_FN uint32_t tile_count_for(uint32_t cells, uint32_t groups)
{
    return divide_up(cells + GROUP_PLACES * groups, TILE_PLACES);
}

// The channels that a cluster spans.
struct cell_box {
    uint16_t low[2], high[2];
    uint32_t cells;
};

// A hit's module, and what its cluster's shape is good for.
struct hit_traits {
    uint32_t module : 28;
    uint32_t merged : 1;       // its cells do not look like one track's
    uint32_t axis : 1;         // the module's axis that does not run round the beam
    uint32_t may_be_long : 1;  // than its track makes it, along that axis
    uint32_t may_be_short : 1; // likewise. With both, the shape says nothing
};

// A cluster's space point. Its id is the place of its tile's first cell plus its rank in the tile: ids have gaps, but
// rise with (module, first cell), and no tile waits for another's count.
struct point {
    alignas(16) float x;
    float y, z;
    struct hit_traits traits;
    union {
        struct cell_box box; // until the pieces of broken clusters are joined
        struct {
            uint32_t phi;       // an azimuth, seen from the beam
            uint32_t next;      // in its bucket's list, or NONE
            uint32_t tau_range; // see tau_range_pack
            float length;       // mm, along the axis of its traits
        } node;
    };
};

struct measurement {
    float u, v, var_u, var_v, width;
    uint32_t cells;
};

// Atomics on one cache line would wait for each other.
struct bin_size {
    alignas(128) uint32_t nodes;
};

// One value a cell. Shared memory holds these for most tiles, and the arena for the crowded ones.
struct tile_cells {
    uint32_t *key;
    float *weight;
    uint32_t *parent;
    uint32_t *spare;
    uint8_t *group; // counted from the tile's first
};

// clang-format off
#define RUNS_BUFFERS(MAKES, WRITES, READS) \
    MAKES(run_module, uint32_t, most->runs) \
    /* Only for runs that must be regrouped. Otherwise each run is a group. */ \
    MAKES(run_wanted, uint32_t, most->runs) \
    MAKES(run_source, uint32_t, most->runs) \
    MAKES(run_offset, uint32_t, most->runs) \
    MAKES(module_place, uint32_t, most->modules) \
    MAKES(module_group, uint32_t, most->modules) \
    MAKES(module_source, uint32_t, most->modules) \
    MAKES(group_module, uint32_t, most->runs) \
    /* By place: the caller's index, for groups that came in several runs. */ \
    MAKES(gathered, uint32_t, most->cells) \
    MAKES(group_place, uint32_t, most->runs + 1) \
    MAKES(tile_group, uint32_t, most->tiles + 1) \
    MAKES(tile_place, uint32_t, most->tiles + 1) \
    /* By the caller's index: the id of the cell's point. */ \
    MAKES(cell_point, uint32_t, most->cell_labels) \
    MAKES(bin_size, struct bin_size, most->bins) \
    /* By (eta bin, phi bucket): the head of a list of points, until order_nodes makes it the first node. */ \
    MAKES(bucket, uint32_t, most->bins * PHI_BUCKETS + 1)

#define DECODE_BUFFERS(MAKES, WRITES, READS) \
    /* It stands as the input's compact column. */ \
    MAKES(decoded, struct dense_group, most->dense_groups)

#define ANY_TILE_BUFFERS(WRITES, READS) \
    READS(decoded) READS(run_module) READS(module_source) READS(group_module) READS(gathered) READS(group_place) \
    READS(tile_group) READS(tile_place) WRITES(cell_point)

#define TILES_BUFFERS(MAKES, WRITES, READS) \
    ANY_TILE_BUFFERS(WRITES, READS) \
    /* A count, until merge_duplicates makes it the index of the tile's first measurement. */ \
    MAKES(tile_clusters, uint32_t, most->tiles + 1) \
    /* A list, in order of arrival. */ \
    MAKES(large_tiles, uint32_t, most->tiles) \
    /* By place: the caller's index after sorting. */ \
    MAKES(sorted_source, uint32_t, most->cells) \
    /* By point id. */ \
    MAKES(points, struct point, most->points) \
    /* The rank in its tile of the piece before it in a broken cluster, or NONE. */ \
    MAKES(earlier_piece, uint32_t, most->cells) \
    MAKES(measurements, struct measurement, most->measurements)

#define LARGE_TILES_BUFFERS(MAKES, WRITES, READS) \
    ANY_TILE_BUFFERS(WRITES, READS) \
    READS(large_tiles) WRITES(tile_clusters) WRITES(sorted_source) WRITES(points) WRITES(earlier_piece) \
    WRITES(measurements) \
    /* By place: the columns of struct tile_cells. */ \
    MAKES(crowded_key, uint32_t, most->cells) \
    MAKES(crowded_weight, float, most->cells) \
    MAKES(crowded_parent, uint32_t, most->cells) \
    MAKES(crowded_spare, uint32_t, most->cells) \
    MAKES(crowded_group, uint8_t, most->cells)

#define JOIN_BUFFERS(MAKES, WRITES, READS) \
    READS(tile_place) READS(tile_clusters) WRITES(points) WRITES(earlier_piece) WRITES(bin_size) WRITES(bucket) \
    /* From a piece to the last that is in line with it, in ranks. */ \
    MAKES(to_last_piece, uint8_t, most->cells)
// clang-format on

#endif
