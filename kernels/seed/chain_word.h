// The word that the graph keeps for each edge, and the rank that orders chains and tracks.
#ifndef GBTS_KERNELS_SEED_CHAIN_WORD_H
#define GBTS_KERNELS_SEED_CHAIN_WORD_H

#include "kernels/device/math.h"
#include "kernels/seed/buffers.h"

// Qualities are whole numbers of this step, so that their sums are exact.
#define QUALITY_STEP (1.0F / 64)
enum {
    QUALITY_BITS = 16,
    START_BITS = NODE_BITS + ORDINAL_BITS,
    // A bid is a rank with its round on top, so that earlier bids need no clearing.
    ROUND_SHIFT = QUALITY_BITS + START_BITS,
    MAX_BIDDING_ROUNDS = 1 << (64 - ROUND_SHIFT),
};

COMMON_FN uint32_t quality_steps(float quality)
{
    return (uint32_t)clamp_float(quality / QUALITY_STEP, 1, (1 << QUALITY_BITS) - 1);
}

// An edge's index depends on the order of arrival, but its inner node and ordinal do not. So they break ties.
COMMON_FN uint64_t rank_of(uint32_t quality, uint32_t first_node, uint32_t ordinal)
{
    return (uint64_t)quality << START_BITS | (uint64_t)first_node << ORDINAL_BITS | ordinal;
}

COMMON_FN float rank_quality(uint64_t rank)
{
    return (float)(uint32_t)(rank >> START_BITS) * QUALITY_STEP;
}

COMMON_FN uint32_t rank_node(uint64_t rank)
{
    return (uint32_t)(rank >> ORDINAL_BITS) & NODE_MASK;
}

COMMON_FN uint32_t rank_ordinal(uint64_t rank)
{
    return (uint32_t)rank & ((1U << ORDINAL_BITS) - 1);
}

// The best chain that starts with an edge.
struct chain {
    uint32_t level;  // edges in the longest chain; 0 while that is unknown
    uint32_t length; // edges in the best
    uint32_t quality;
    uint32_t last; // edge; while the level is 0, the index of the first edge's neighbour list
};

// The word of an edge with no neighbours is this flag, above the best rank of the chains that end in it.
#define CHAIN_END (UINT64_C(1) << 63)

COMMON_FN uint64_t chain_pack(struct chain chain)
{
    return (uint64_t)(chain.level << 24 | chain.length << 16 | chain.quality) << 32 | chain.last;
}

COMMON_FN struct chain chain_unpack(uint64_t word, uint32_t edge)
{
    uint32_t top = (uint32_t)(word >> 32);
    struct chain end = {1, 1, 0, edge}, chain = {top >> 24, top >> 16 & 0xff, top & 0xffff, (uint32_t)word};
    return word & CHAIN_END ? end : chain;
}

#endif
