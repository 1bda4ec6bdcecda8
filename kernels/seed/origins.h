// Where a round's tracks start: anywhere on the beam, at one of the hardest vertices, or beside the beam.
#ifndef GBTS_KERNELS_SEED_ORIGINS_H
#define GBTS_KERNELS_SEED_ORIGINS_H

#include "kernels/device/lanes.h"
#include "kernels/event.h"

// mm. The length of beam line over which tracks are taken to start.
#define Z0_RANGE 380.0F

// By how many standard deviations an edge may miss its vertex.
#define AIM_SIGMAS 3.5F
// The variance that all layers up to a node give its edge's aim, over that from the node's own.
#define INNER_SCATTERING 2.5F

// A displaced track's d0 is as likely to lie in one decade as in the next, from about this many mm on.
#define LEAST_DISPLACEMENT 1.0F
// Hits from the beam for each that is a displaced track's, times the decades.
#define DISPLACED_RARITY 100.0F

// The chi2 of a value that a d0 of 1 mm would move by per_d0. Either the track comes from the beam, or it pays for
// coming from a decay.
KERNEL_FN float miss_chi2(const struct cuts *cuts, float miss, float variance, float per_d0)
{
    variance += square(cuts->beam_spread * per_d0);
    return min_float(miss * miss / variance, cuts->physics.displaced_chi2 +
                                                 miss * miss / (variance + square(cuts->physics.d0_spread * per_d0)));
}

KERNEL_FN uint32_t near_vertex_count(const struct event *event)
{
    return min_u32(event->cuts.near_vertices, event->tally->vertices);
}

// The slopes dz/dr that an edge from the node has if its track comes from the vertex, turns by k for each mm and has
// its next hit that much further out.
KERNEL_FN struct tau_row slopes_from_vertex(const struct event *event, struct vertex vertex, struct node node,
                                            uint32_t layer_index, float k, float dr)
{
    const struct layer *layer = &event->detector.layers[layer_index];
    const struct layer_errors errors = event->detector.layer_errors[layer_index];
    float per_r = 1 / node.r, tau = (node.z - vertex.z) * per_r, secant_squared = 1 + tau * tau;
    float facing = max_float(fabsf(layer->normal_r + tau * layer->normal_z), 0.05F);
    float scattering = INNER_SCATTERING * square(2 * event->cuts.scattering_per_curvature * k) * errors.material *
                       sqrtf(secant_squared) / facing;
    float hit = event->cuts.hit_variance * square(layer->pitch_along * facing) + square(errors.along) * secant_squared;
    float slack = AIM_SIGMAS * sqrtf(scattering * secant_squared + hit * (square(per_r + 1 / dr) + 1 / (dr * dr)) +
                                     square(vertex.sigma_z * per_r));
    // The path grows faster than r.
    float steeper = tau * (1 + k * k * (node.r + dr) * (2 * node.r + dr) * (1.0F / 4));
    struct tau_row slopes = {min_float(tau, steeper) - slack, max_float(tau, steeper) + slack};
    return slopes;
}

// For any edge of a track at the floor, from any of the round's vertices. It is empty if there is none.
KERNEL_FN struct tau_row slopes_from_vertices(const struct event *event, struct node node, uint32_t layer)
{
    struct tau_row all = {MAX_COORDINATE, -MAX_COORDINATE};
    for (uint32_t i = 0; i < near_vertex_count(event); i++) {
        const struct tau_row slopes =
            slopes_from_vertex(event, event->buffers.vertices[i], node, layer, event->cuts.max_k, 0.5F * node.r);
        all.min = min_float(all.min, slopes.min);
        all.max = max_float(all.max, slopes.max);
    }
    return all;
}

// An edge that bends less has scattered less.
KERNEL_FN bool pair_points_at_vertex(const struct event *event, uint32_t inner_index, struct node outer)
{
    const struct node inner = event->buffers.nodes[inner_index];
    uint32_t layer = event->detector.bin_layer[event->buffers.node_bin[inner_index]];
    float dr = outer.r - inner.r, tau = (outer.z - inner.z) / dr;
    float k =
        min_float(fabsf(azimuth_radians(outer.phi - inner.phi)) / dr + 0.15F * event->cuts.max_k, event->cuts.max_k);
    for (uint32_t i = 0; i < near_vertex_count(event); i++) {
        const struct tau_row slopes = slopes_from_vertex(event, event->buffers.vertices[i], inner, layer, k, dr);
        if (tau >= slopes.min && tau <= slopes.max)
            return true;
    }
    return false;
}

// What stands for d0 / r in an edge's window, when that is the sine of a large angle.
KERNEL_FN float displaced_turn(float sine)
{
    sine = min_float(sine, 0.9F);
    return sine / sqrtf(1 - sine * sine);
}

// What a fitted track pays for where it starts, and how much freedom chance had there.
struct origin {
    float chi2;
    float z0_range;    // mm: one over the density of such tracks' z0
    float d0_variance; // mm^2, of a Gaussian with the density of their d0
};

KERNEL_FN struct origin track_origin(const struct event *event, const struct track *track)
{
    const struct cuts *cuts = &event->cuts;
    float d0 = fabsf(track->d0), d0_variance = track->covariance.d0;
    struct origin origin = {miss_chi2(cuts, d0, d0_variance, 1), Z0_RANGE, d0_variance + square(cuts->beam_spread)};
    if (event->round == ENGINE_ROUND_DISPLACED) {
        origin.chi2 = square(max_float(d0 - cuts->max_d0, 0)) / d0_variance;
        origin.d0_variance = square(DISPLACED_RARITY * (d0 + LEAST_DISPLACEMENT));
    }
    if (event->round != ENGINE_ROUND_NEAR_VERTICES)
        return origin;
    float least = FLT_MAX;
    for (uint32_t i = 0; i < near_vertex_count(event); i++) {
        const struct vertex vertex = event->buffers.vertices[i];
        float variance = track->covariance.z0 + square(vertex.sigma_z);
        float chi2 = square(track->parameters.z0 - vertex.z) / variance;
        if (chi2 < least)
            origin.z0_range = sqrtf(2 * PI_F * variance) * (float)event->tally->seeds / (float)vertex.seeds;
        least = min_float(chi2, least);
    }
    origin.chi2 += least;
    return origin;
}

#endif
