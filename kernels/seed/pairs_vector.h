// The two hottest tests of pairs.h, four at a time, for a CPU's vector unit. They must give the same bits as those:
// where that file takes a minimum or a maximum, this one compares with both values.
#ifndef GBTS_KERNELS_SEED_PAIRS_VECTOR_H
#define GBTS_KERNELS_SEED_PAIRS_VECTOR_H

#include "kernels/seed/pairs.h"

typedef float floats __attribute__((vector_size(16)));
typedef int32_t masks __attribute__((vector_size(16)));
typedef uint32_t words __attribute__((vector_size(16)));

// Four of the eight values of a and b. gcc 11 knows only the second form, and clang only the first.
#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (masks){__VA_ARGS__})
#endif

// The first four fields of four structs.
struct columns {
    floats field[4];
};

static inline struct columns columns_of(const void *a, const void *b, const void *c, const void *d)
{
    floats row[4];
    memcpy(&row[0], a, sizeof *row);
    memcpy(&row[1], b, sizeof *row);
    memcpy(&row[2], c, sizeof *row);
    memcpy(&row[3], d, sizeof *row);
    floats low[2] = {SHUFFLE(row[0], row[1], 0, 4, 1, 5), SHUFFLE(row[2], row[3], 0, 4, 1, 5)};
    floats high[2] = {SHUFFLE(row[0], row[1], 2, 6, 3, 7), SHUFFLE(row[2], row[3], 2, 6, 3, 7)};
    return (struct columns){{
        SHUFFLE(low[0], low[1], 0, 1, 4, 5),
        SHUFFLE(low[0], low[1], 2, 3, 6, 7),
        SHUFFLE(high[0], high[1], 0, 1, 4, 5),
        SHUFFLE(high[0], high[1], 2, 3, 6, 7),
    }};
}

static inline floats floats_of(masks integers)
{
    return __builtin_convertvector(integers, floats);
}

static inline floats sizes_of(floats values)
{
    return (floats)((masks)values & INT32_MAX);
}

static inline uint32_t lowest_bits(words bits, uint32_t count)
{
    return (bits[0] | bits[1] | bits[2] | bits[3]) & low_bits(count);
}

// It reads up to NODE_SLACK nodes further.
static inline uint32_t pairs_passing(struct pair_cuts cuts, const struct inner_node *inner, const struct node *nodes,
                                     uint32_t count)
{
    const struct node node = inner->node;
    const struct tau_row shape = tau_range_unpack(node.tau_range);
    words passed = {0}, bit = {1, 2, 4, 8};
    for (const struct node *outer = nodes; outer < nodes + count; outer += 4, bit <<= 4) {
        const struct columns four = columns_of(outer, outer + 1, outer + 2, outer + 3);
        words phi = (words)four.field[0], range = (words)four.field[3];
        floats r = four.field[1], dr = r - node.r, dz = four.field[2] - node.z, rise = sizes_of(dz);
        floats turn = sizes_of(floats_of((masks)(phi - node.phi)) * RADIANS_PER_TURN_UNIT);
        masks passes = (dr >= cuts.min_dr) & ((turn - inner->hit_turn - cuts.max_k * dr) * r <= inner->d0_turn * dr);
        passes &= (dz >= inner->to_beam.min * dr) & (dz <= inner->to_beam.max * dr);
        passes &= (rise >= shape.min * dr) & (rise >= floats_of((masks)(range & UINT16_MAX)) * TAU_STEP * dr);
        passes &= (rise <= shape.max * dr) & (rise <= floats_of((masks)(range >> 16)) * TAU_STEP * dr);
        passed |= (words)passes & bit;
    }
    return lowest_bits(passed, count);
}

static inline uint32_t bins_reached(struct pair_cuts cuts, struct node node, struct tau_row slopes,
                                    const struct bin *bins, const uint32_t *listed, uint32_t count)
{
    words reached = {0}, bit = {1, 2, 4, 8};
    for (uint32_t i = 0, last = count - 1; i < count; i += 4, bit <<= 4) {
        const struct columns four =
            columns_of(&bins[listed[i]], &bins[listed[min_u32(i + 1, last)]], &bins[listed[min_u32(i + 2, last)]],
                       &bins[listed[min_u32(i + 3, last)]]);
        floats dr_min = four.field[0] - node.r, dr_max = four.field[1] - node.r;
        floats bottom = four.field[2] - (node.z + REACH_SLACK), top = four.field[3] - (node.z - REACH_SLACK);
        masks far = dr_min > cuts.min_dr;
        dr_min = (floats)(((masks)dr_min & far) | (~far & (int32_t)float_bits(cuts.min_dr)));
        masks meets = (dr_max >= dr_min) & ((slopes.min * dr_min <= top) | (slopes.min * dr_max <= top)) &
                      ((slopes.max * dr_min >= bottom) | (slopes.max * dr_max >= bottom));
        reached |= (words)meets & bit;
    }
    return lowest_bits(reached, count);
}

#endif
