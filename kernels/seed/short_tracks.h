// Chance makes many chains of three or four hits that a fit cannot tell from tracks. So a short track must also show
// the right cluster shapes, pays for the layers that it crossed without a hit, and pays where chance has it easy.
#ifndef GBTS_KERNELS_SEED_SHORT_TRACKS_H
#define GBTS_KERNELS_SEED_SHORT_TRACKS_H

#include "kernels/seed/fit.h"
#include "kernels/seed/origins.h"
#include "kernels/seed/regions.h"

enum {
    MAX_SHORT_HITS = 5
};

// The later rounds have wider windows, and so longer chains by chance.
KERNEL_FN uint32_t most_short_hits(const struct event *event)
{
    return event->round == ENGINE_ROUND_FIRST ? 4 : MAX_SHORT_HITS;
}

// mm. A track this near a layer's end may have passed it by.
#define HOLE_MARGIN 3.0F

// What a track pays for starting at max-z0, where collisions are rare.
#define MAX_Z0_CHI2 3.0F
// With these added, the default limits on chi2 lie where a short track is about as likely to be false as true.
#define CHANCE_OF_THREE 17.0F
#define CHANCE_OF_HIT 10.0F // each further one
// Four hits that leave out a layer can be chosen in several ways, which gives chance that many more tries. With three
// hits that is the usual case, and part of the figure above.
#define CHOICE_OF_LAYERS 4.0F
// However empty the detector, a poor fit stays one.
#define LEAST_CHANCE (-8.0F)

// The track as seen from the beam: z = z0 + tau r, and it turns by k r from the direction of its first hit.
struct ray {
    float z0, tau, k;
    struct hit first;
    float first_r;
};

// A bit for each of up to WORD_BITS layers from that one on. It needs no division, and errs on the side of yes.
KERNEL_FN uint32_t layers_met(const struct event *event, const struct ray *ray, uint32_t first)
{
    uint32_t met = 0;
    for (uint32_t index = min_u32(first + WORD_BITS, event->detector.layer_count); index-- > first;) {
        const struct layer *layer = &event->detector.layers[index];
        // The heights of its two ends above the track.
        float slope = layer->normal_r + layer->normal_z * ray->tau;
        float middle = layer->depth * (layer->normal_z - ray->tau * layer->normal_r) - ray->z0;
        met = 2 * met + ((middle + layer->along_min * slope) * (middle + layer->along_max * slope) < 0);
    }
    return met;
}

// The radius at which the track crosses a live part of the layer, or 0.
KERNEL_FN float live_crossing(const struct event *event, const struct ray *ray, uint32_t index)
{
    const struct layer *layer = &event->detector.layers[index];
    float r = (layer->depth - layer->normal_z * ray->z0) / (layer->normal_r + layer->normal_z * ray->tau);
    float along = layer->normal_r * (ray->z0 + ray->tau * r) - layer->normal_z * r;
    if (!(r > 0 && along > layer->along_min + HOLE_MARGIN && along < layer->along_max - HOLE_MARGIN))
        return 0;
    float turn = ray->k * (r - ray->first_r), scale = r / ray->first_r;
    uint32_t phi = azimuth_of(event->cuts.beam_x + scale * (ray->first.x - turn * ray->first.y),
                              event->cuts.beam_y + scale * (ray->first.y + turn * ray->first.x));
    uint32_t cell = blind_row(layer, along) * BLIND_SECTORS + (phi >> BLIND_SECTOR_SHIFT);
    return event->detector.blind[index * BLIND_WORDS + cell / 32] >> cell % 32 & 1 ? 0 : r;
}

KERNEL_FN float holes_chi2(const struct event *event, const struct track *track)
{
    const struct buffers *buffers = &event->buffers;
    uint32_t layer_hit[MAX_SHORT_HITS], last = track->hit_count - 1, holes = 0;
    for (uint32_t i = 0; i < most_short_hits(event); i++)
        layer_hit[i] = buffers->node_edges[track->node[min_u32(i, last)]].layer;
    const struct hit first = buffers->hits[track->node[0]];
    float first_r = buffers->node_edges[track->node[0]].r, last_r = buffers->node_edges[track->node[last]].r;
    const struct ray ray = {track->parameters.z0, (buffers->hits[track->node[last]].z - first.z) / (last_r - first_r),
                            0.5F * track->parameters.curvature, first, first_r};
    bool stopped = false;
    for (uint32_t word = 0; word < event->detector.layer_count; word += WORD_BITS) {
        uint32_t missed = layers_met(event, &ray, word);
        for (uint32_t i = 0; i < most_short_hits(event); i++)
            missed &= layer_hit[i] - word < WORD_BITS ? ~(1U << (layer_hit[i] - word)) : UINT32_MAX;
        for (; missed; missed &= missed - 1) {
            float r = live_crossing(event, &ray, word + nth_bit(missed, 0));
            holes += r > 0 && r < last_r;
            stopped |= r >= last_r;
        }
    }
    // A particle that has stopped misses all further layers, so those count as one.
    float chi2 = event->cuts.physics.hole_chi2 * (float)holes + (stopped ? event->cuts.physics.stop_chi2 : 0);
    return chi2 > 0 && track->hit_count >= 4 ? chi2 + CHOICE_OF_LAYERS : chi2;
}

// What tells how crowded a hit's surroundings are.
struct surroundings {
    float r, z, others, bins_per_eta;
};

KERNEL_FN struct surroundings surroundings_of(const struct event *event, uint32_t node)
{
    const struct node_edges at = READ_WHOLE(&event->buffers.node_edges[node]);
    const struct bin *bin = &event->buffers.bins[event->buffers.node_bin[node]];
    struct surroundings round = {at.r, event->buffers.hits[node].z, (float)(bin->end_node - bin->first_node - 1),
                                 event->detector.layers[at.layer].bins_per_eta};
    return round;
}

// Nodes for each unit of phi and of tau, round that one.
KERNEL_FN float node_density(const struct event *event, uint32_t node, struct surroundings round)
{
    float secant = length_of(round.r, round.z) / round.r, others = round.others;
    if (event->cuts.region_count > 0) {
        const struct hit hit = event->buffers.hits[node];
        others /= regions_share_of_turn(&event->cuts, azimuth_of(hit.x, hit.y), round.r, round.z);
    }
    return (others + 1) * round.bins_per_eta / (2 * PI_F * secant);
}

// Twice the logarithm of the odds that chance, and not a track, would give such a fit at a chi2 of 0. Tracks are taken
// to be as dense as the first hit's neighbours, and to have any curvature that the cuts allow.
KERNEL_FN float chance_chi2(const struct event *event, const struct track *track, double volume, struct origin origin)
{
    const struct cuts *cuts = &event->cuts;
    double curvatures = event->detector.field != 0 ? 2 * cuts->max_curvature : 2.5 * FIELDLESS_CURVATURE_ERROR;
    struct surroundings round[MAX_SHORT_HITS];
    for (uint32_t i = 0; i < MAX_SHORT_HITS; i++)
        round[i] = surroundings_of(event, track->node[min_u32(i, track->hit_count - 1)]);
    double odds = origin.z0_range * curvatures;
    for (uint32_t i = 0; i < MAX_SHORT_HITS; i++) {
        if (i >= min_u32(track->hit_count, most_short_hits(event)))
            break;
        float density = node_density(event, track->node[i], round[i]);
        odds /= i == 0 ? density : 1;
        odds *= density / square(round[i].r) * (i < 2 ? 1 : 2 * PI_F);
    }
    return log_of_ratio(odds * odds * volume * origin.d0_variance);
}

// What is added to the chi2 of a fitted track. Any value above the allowance stands for all.
KERNEL_FN float short_track_chi2(const struct event *event, const struct track *track, struct fit_outcome fit,
                                 struct origin origin, float allowance)
{
    float chance = chance_chi2(event, track, fit.volume, origin) +
                   (CHANCE_OF_THREE + CHANCE_OF_HIT * (float)(track->hit_count - 3));
    float far_out = square(track->parameters.z0 / max_float(event->cuts.physics.max_z0, 1));
    float chi2 = fit.shape_chi2 + max_float(chance, LEAST_CHANCE) + MAX_Z0_CHI2 * far_out;
    // A displaced track may have started anywhere, and was followed with no hole.
    if (event->round == ENGINE_ROUND_DISPLACED)
        return chi2;
    return chi2 <= allowance ? chi2 + holes_chi2(event, track) : FLT_MAX;
}

#endif
