// An event's counts and its verdict. They stay on the device until the last stage.
#ifndef GBTS_KERNELS_TALLY_H
#define GBTS_KERNELS_TALLY_H

#include "kernels/device/common.h"
#include "kernels/engine.h"
#include "kernels/stage_list.h"

// In order of precedence, where a stage finds several.
enum failure_kind {
    FAILURE_RUN_LENGTHS,
    FAILURE_UNKNOWN_MODULE, // of a run
    FAILURE_DENSE,          // of a block
    FAILURE_CELL,
    FAILURE_POINT,
    FAILURE_WORK,
    FAILURE_EDGES_OF_NODE,
    FAILURE_ROUNDS,
    // The rest are mended by running the event again with larger buffers.
    FAILURE_NODE_CAPACITY,
    FAILURE_EDGE_CAPACITY,
    FAILURE_LIST_CAPACITY,
    FAILURE_TRACK_CAPACITY,
    FAILURE_OUTPUT_CAPACITY,
};

// A verdict is (round, stage, index of the item at fault, failure) in one word. The smallest stands, so the one
// reported does not depend on which lane came first.
#define VERDICT_GOOD UINT64_MAX

COMMON_FN uint64_t verdict_of(enum engine_round round, enum stage stage, uint32_t index, enum failure_kind failure)
{
    return (uint64_t)round << 61 | (uint64_t)stage << 56 | (uint64_t)index << 8 | (uint64_t)failure;
}

COMMON_FN uint32_t verdict_stage(uint64_t verdict)
{
    return (uint32_t)(verdict >> 56) % 32;
}

COMMON_FN uint32_t verdict_index(uint64_t verdict)
{
    return (uint32_t)(verdict >> 8);
}

COMMON_FN enum failure_kind verdict_failure(uint64_t verdict)
{
    return (enum failure_kind)(verdict & 0xff);
}

// Counters that many blocks wait for have a cache line each.
struct tally { // NOLINT(clang-analyzer-optin.performance.Padding)
    alignas(128) uint64_t verdict;
    uint32_t tiles, regrouped, nodes, seeds, seed_hits, vertices;
    uint64_t output_offset;
    // Of the rounds before this one. Edges and their lists start afresh in each, and tracks are added.
    uint64_t earlier_edges, most_edges;
    uint32_t most_lists, earlier_tracks;

    // These three, like nodes, go on counting past their buffer's end, so that a second run knows how large to make
    // it.
    alignas(128) uint64_t edges;
    alignas(128) uint32_t extensions, offered_nodes, hopeful_edges;
    alignas(128) uint32_t neighbour_lists;
    alignas(128) uint32_t tracks;
    uint32_t large_tiles, undecided, accepted;
    uint32_t blocks_done[STAGE_COUNT];

    alignas(128) uint64_t work[STAGE_COUNT];
    struct engine_counts counts;
    uint64_t started_ns[ENGINE_ROUNDS][STAGE_COUNT], done_ns; // 0 for a stage not launched
};

// What depends on neither the grid, the order of arrival nor the clock, once a stage has ended without a failure.
// clang-format off
#define TALLY_ORDER_FREE(X) \
    X(verdict) X(tiles) X(regrouped) X(nodes) X(seeds) X(seed_hits) X(vertices) X(earlier_edges) X(most_edges) \
    X(most_lists) X(earlier_tracks) X(edges) X(extensions) X(offered_nodes) X(hopeful_edges) X(neighbour_lists) \
    X(tracks) X(large_tiles) X(undecided) X(accepted) X(work) X(counts)
// clang-format on

// In any round so far.
COMMON_FN uint64_t tally_most_edges(const struct tally *tally)
{
    return tally->edges > tally->most_edges ? tally->edges : tally->most_edges;
}

COMMON_FN uint32_t tally_most_lists(const struct tally *tally)
{
    return max_u32(tally->neighbour_lists, tally->most_lists);
}

#endif
