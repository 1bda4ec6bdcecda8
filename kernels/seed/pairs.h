// Which nodes form an edge with a given inner node. In each linked bin that a track through that node can reach, the
// nodes in a window of phi are tried. No test of a pair needs a division.
#ifndef GBTS_KERNELS_SEED_PAIRS_H
#define GBTS_KERNELS_SEED_PAIRS_H

#include "kernels/seed/origins.h"
#include "kernels/seed/points.h"

// No short cuts in the tests below: a branch for each would cost more than the test.
// NOLINTBEGIN(clang-diagnostic-bitwise-instead-of-logical)

// The allowance for the two hits' errors round the beam, in pitches.
#define PAIR_PITCHES 0.75F
// And in standard deviations of one hit, for what a calibration adds to them, and for the beam's spread.
#define PAIR_SIGMAS 3.0F

// An inner node, with all that its pairs are tested against.
struct inner_node {
    struct node node;
    struct tau_row to_beam;  // of tau, for the line to meet the beam within max-z0
    float d0_turn, hit_turn; // rad: d0 / r for a track that misses the beam, and what the hits' errors add
};

// The cuts that every pair meets, read once.
struct pair_cuts {
    float min_dr, max_k;
};

KERNEL_FN struct inner_node inner_node_at(const struct event *event, struct node node, uint32_t layer)
{
    const struct layer_errors errors = event->detector.layer_errors[layer];
    const struct physics *physics = &event->cuts.physics;
    float per_r = 1 / node.r;
    float hit_error = PAIR_PITCHES * physics->hit_error_scale * event->detector.layers[layer].pitch_across +
                      PAIR_SIGMAS * errors.across;
    // In a field, max_k allows for it.
    float scattering = event->cuts.fieldless_scattering > 0
                           ? event->cuts.fieldless_scattering * sqrtf(MAX_FIELDLESS_FACTOR * errors.material)
                           : 0;
    struct inner_node inner = {
        node,
        {(node.z - physics->max_z0) * per_r, (node.z + physics->max_z0) * per_r},
        (physics->d0_spread + PAIR_SIGMAS * event->cuts.beam_spread) * per_r,
        hit_error * per_r + scattering,
    };
    if (event->round == ENGINE_ROUND_NEAR_VERTICES)
        inner.to_beam = slopes_from_vertices(event, node, layer);
    if (event->round == ENGINE_ROUND_DISPLACED)
        inner.d0_turn += displaced_turn(event->cuts.max_d0 * per_r);
    return inner;
}

// Along a track, phi = phi0 + k r + d0 / r.
KERNEL_FN bool pair_passes(struct pair_cuts cuts, const struct inner_node *inner, struct node outer)
{
    float dr = outer.r - inner->node.r, dz = outer.z - inner->node.z, rise = fabsf(dz) / TAU_STEP;
    float spare_turn = fabsf(azimuth_radians(outer.phi - inner->node.phi)) - inner->hit_turn - cuts.max_k * dr;
    // Of the shapes' ranges, in their own steps.
    float least = (float)max_u32(inner->node.tau_range & UINT16_MAX, outer.tau_range & UINT16_MAX);
    float most = (float)(min_u32(inner->node.tau_range, outer.tau_range) >> 16);
    return (dr >= cuts.min_dr) & (spare_turn * outer.r <= inner->d0_turn * dr) & (dz >= inner->to_beam.min * dr) &
           (dz <= inner->to_beam.max * dr) & (rise >= least * dr) & (rise <= most * dr);
}

// The signed slopes that both the cluster's shape and the length of the beam spot allow. Most nodes have one range.
struct slopes {
    uint32_t count;
    struct tau_row first, second;
};

KERNEL_FN struct slopes allowed_slopes(const struct inner_node *inner)
{
    const struct tau_row to_beam = inner->to_beam, shape = tau_range_unpack(inner->node.tau_range);
    bool is_whole = shape.min == 0;
    const struct tau_row forward = {max_float(to_beam.min, is_whole ? -shape.max : shape.min),
                                    min_float(to_beam.max, shape.max)};
    const struct tau_row backward = {max_float(to_beam.min, -shape.max), min_float(to_beam.max, -shape.min)};
    bool goes_forward = forward.min <= forward.max + REACH_SLACK;
    bool goes_backward = !is_whole && backward.min <= backward.max + REACH_SLACK;
    struct slopes slopes = {(uint32_t)goes_forward + goes_backward, goes_forward ? forward : backward, backward};
    return slopes;
}

#ifndef LANE_HAS_VECTORS
// A bit for each of up to WORD_BITS nodes.
KERNEL_FN uint32_t pairs_passing(struct pair_cuts cuts, const struct inner_node *inner, const struct node *nodes,
                                 uint32_t count)
{
    uint32_t passed = 0;
    NOT_UNROLLED
    for (const struct node *outer = nodes + count + count % 2; outer != nodes; outer -= 2) {
        const struct node first = outer[-2], second = outer[-1];
        passed = 2 * passed + pair_passes(cuts, inner, second);
        passed = 2 * passed + pair_passes(cuts, inner, first);
    }
    return passed & low_bits(count);
}

// A bit for each of up to WORD_BITS listed bins, whose box a line from the node with one of these slopes can meet.
KERNEL_FN uint32_t bins_reached(struct pair_cuts cuts, struct node node, struct tau_row slopes, const struct bin *bins,
                                const uint32_t *listed, uint32_t count)
{
    uint32_t reached = 0;
    while (count > 0) {
        const struct bin *bin = &bins[listed[--count]];
        float dr_min = max_float(bin->r_min - node.r, cuts.min_dr), dr_max = bin->r_max - node.r;
        float bottom = bin->z_min - (node.z + REACH_SLACK), top = bin->z_max - (node.z - REACH_SLACK);
        reached = 2 * reached + ((dr_max >= dr_min) & ((slopes.min * dr_min <= top) | (slopes.min * dr_max <= top)) &
                                 ((slopes.max * dr_min >= bottom) | (slopes.max * dr_max >= bottom)));
    }
    return reached;
}
#endif

// NOLINTEND(clang-diagnostic-bitwise-instead-of-logical)

#endif
