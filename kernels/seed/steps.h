// Extends a track that may miss the beam inward, to the nodes that may be its next.
#ifndef GBTS_KERNELS_SEED_STEPS_H
#define GBTS_KERNELS_SEED_STEPS_H

#include "kernels/seed/connections.h"
#include "kernels/seed/fit.h"
#include "kernels/seed/leftovers.h"
#include "kernels/seed/search.h"

// A step may have this share of max-kink-chi2.
#define STEP_KINK_SHARE 0.6F
// A bin is passed over if the track misses it by more than this share of the radius at which the step starts.
#define MAX_STEP_MISS 0.02F

enum {
    STEP_SCORES = (1 << (32 - NODE_BITS)) - 2
};

// The variances of a layer's hits, to the left of a track and in z.
struct hit_variances {
    float across, along;
};

// The inner end of a track so far.
struct lead {
    bool has_two_hits; // its curvature is then not known, unless there is no field
    struct hit end, next;
    float out_x, out_y; // the direction at the end
    float tau, per_tau, curvature;
    float per_bending, margin; // see step_to_radius, and MAX_STEP_MISS
    uint32_t sector_bit;       // of the links
    float to_next, to_last;    // in the bending plane. With two hits they are equal
    struct hit_variances end_variances, next_variances, last_variances;
    float scattering, fieldless_scattering; // the variance of a kink at the end: over the curvature squared, and else
};

KERNEL_FN struct hit_variances hit_variances_in(const struct event *event, uint32_t index, float tau)
{
    const struct layer *layer = &event->detector.layers[index];
    const struct layer_errors errors = event->detector.layer_errors[index];
    float hit_variance = event->cuts.hit_variance, in_z = square(layer->normal_r + tau * layer->normal_z);
    struct hit_variances variances = {
        hit_variance * square(layer->pitch_across) + square(errors.across),
        hit_variance * square(layer->pitch_along) * in_z + square(errors.along) * (1 + tau * tau),
    };
    return variances;
}

// How a map bends a track that goes outward there with that slope, as a share of what the field at the origin does.
KERNEL_FN float bending_at(const struct event *event, float x, float y, float z, float tau)
{
    const struct field_point field =
        field_at(&event->detector.field_map, length_of(x + event->cuts.beam_x, y + event->cuts.beam_y), z);
    return not_too_weak(field.bz - tau * field.br);
}

// `last` is the outermost hit. With two hits, that is `next`.
KERNEL_FN struct lead lead_of(const struct event *event, uint32_t end, uint32_t next, uint32_t last, bool has_two_hits)
{
    const struct buffers *buffers = &event->buffers;
    const struct hit inner = buffers->hits[end], middle = buffers->hits[next], outer = buffers->hits[last];
    float x = middle.x - inner.x, y = middle.y - inner.y, chord = length_of(x, y), per_chord = 1 / chord;
    float curvature = !has_two_hits && event->detector.field != 0 ? curvature_through(inner, middle, outer) : 0;
    float tau = (middle.z - inner.z) * per_chord, bending = 1;
    if (event->detector.field_map.points) {
        // Three hits have the curvature of their middle. That of the next step's three is near the end.
        bending = bending_at(event, inner.x, inner.y, inner.z, tau);
        curvature *= bending / bending_at(event, (inner.x + middle.x + outer.x) / 3, (inner.y + middle.y + outer.y) / 3,
                                          (inner.z + middle.z + outer.z) / 3, tau);
    }
    float sine = clamp_float(0.5F * curvature * chord, -1, 1), cosine = sqrtf(1 - sine * sine);
    float out_x = (x * cosine + y * sine) * per_chord, out_y = (y * cosine - x * sine) * per_chord;
    uint32_t index = buffers->node_edges[end].layer;
    const struct layer *layer = &event->detector.layers[index];
    float facing = fabsf(layer->normal_r * (inner.x * x + inner.y * y) * per_chord / buffers->node_edges[end].r +
                         layer->normal_z * tau);
    float material = event->detector.layer_errors[index].material * min_float(sqrtf(1 + tau * tau) / facing, 20);
    struct lead lead = {
        has_two_hits,
        inner,
        middle,
        out_x,
        out_y,
        tau,
        1 / tau,
        curvature,
        1 / max_float(1 + curvature * (inner.y * out_x - inner.x * out_y), 0.1F),
        MAX_STEP_MISS * buffers->node_edges[end].r,
        BRIDGE_BIN_BITS + (buffers->nodes[end].phi >> BRIDGE_SECTOR_SHIFT),
        chord,
        chord + length_of(outer.x - middle.x, outer.y - middle.y),
        hit_variances_in(event, index, tau),
        hit_variances_in(event, buffers->node_edges[next].layer, tau),
        hit_variances_in(event, buffers->node_edges[last].layer, tau),
        material * square(event->cuts.scattering_per_curvature / bending),
        material * square(event->cuts.fieldless_scattering),
    };
    return lead;
}

// Of a hit in that layer about the track, that far before its end. The track is drawn through its hits: a line through
// two in z, and a parabola through three to the side.
KERNEL_FN struct hit_variances step_variances(const struct event *event, const struct lead *lead, uint32_t layer,
                                              float step, float curvature)
{
    const struct hit_variances own = hit_variances_in(event, layer, lead->tau);
    float kink = (lead->scattering * curvature * curvature + lead->fieldless_scattering) * step * step;
    float a = lead->to_next, b = lead->to_last, lever = step / a;
    struct hit_variances line = {
        own.across + square(1 + lever) * lead->end_variances.across + square(lever) * lead->next_variances.across +
            kink,
        own.along + square(1 + lever) * lead->end_variances.along + square(lever) * lead->next_variances.along +
            kink * (1 + square(lead->tau)),
    };
    if (lead->has_two_hits || event->detector.field == 0)
        return line;
    line.across = own.across + square((1 + lever) * (1 + step / b)) * lead->end_variances.across +
                  square(lever * (step + b) / (b - a)) * lead->next_variances.across +
                  square(step * (step + a) / (b * (b - a))) * lead->last_variances.across +
                  kink * (1 + square((step + a) / b));
    return line;
}

// How far to the side a step of that length ends, for each unit of curvature.
KERNEL_FN float step_sagitta(const struct lead *lead, float step)
{
    return 0.5F * step * (step + lead->to_next);
}

// FLT_MAX for a hit that does not lie between the end and the point nearest to the beam.
KERNEL_FN float step_chi2(const struct event *event, const struct lead *lead, struct hit hit, uint32_t layer)
{
    float x = lead->end.x - hit.x, y = lead->end.y - hit.y, step = length_of(x, y);
    if (!(x * lead->out_x + y * lead->out_y > 0 && x * hit.x + y * hit.y > 0))
        return FLT_MAX;
    float seen = curvature_through(hit, lead->end, lead->next), most = 2 * event->cuts.max_k;
    float curvature = lead->has_two_hits ? clamp_float(seen, -most, most) : lead->curvature;
    const struct hit_variances variances = step_variances(event, lead, layer, step, min_float(fabsf(curvature), most));
    return square((seen - curvature) * step_sagitta(lead, step)) / variances.across +
           square(lead->end.z - lead->tau * step - hit.z) / variances.along;
}

// The step at which the track has come in to that radius, or else to its least. It is negative for a larger radius.
KERNEL_FN float step_to_radius(const struct lead *lead, float r)
{
    const struct hit end = lead->end;
    float outward = end.x * lead->out_x + end.y * lead->out_y;
    float inward = end.x * end.x + end.y * end.y - square(max_float(r, 0)), nearest = outward * lead->per_bending;
    return nearest - sqrtf(max_float(nearest * nearest - inward * lead->per_bending, 0));
}

KERNEL_FN uint32_t step_azimuth(const struct lead *lead, float step)
{
    float left = 0.5F * lead->curvature * step * step;
    return azimuth_of(lead->end.x - step * lead->out_x - left * lead->out_y,
                      lead->end.y - step * lead->out_y + left * lead->out_x);
}

struct step_range {
    float near, far;
};

// The steps that end in the bin, if that is taken to be larger by those margins. It may be empty.
KERNEL_FN struct step_range steps_into(const struct lead *lead, const struct bin *bin, float r_margin, float z_margin)
{
    float to_bottom = (lead->end.z - bin->z_min + z_margin) * lead->per_tau;
    float to_top = (lead->end.z - bin->z_max - z_margin) * lead->per_tau;
    struct step_range steps = {
        max_float(min_float(to_bottom, to_top), max_float(step_to_radius(lead, bin->r_max + r_margin), 0)),
        min_float(max_float(to_bottom, to_top), step_to_radius(lead, bin->r_min - r_margin)),
    };
    return steps;
}

// A bit for each of the first WORD_BITS links whose bin the track comes near.
KERNEL_FN uint32_t lead_reaches(const struct event *event, const struct lead *lead, struct span links)
{
    uint32_t reached = 0;
    NOT_UNROLLED
    for (uint32_t i = min_u32(links.end - links.begin, WORD_BITS); i-- > 0;) {
        uint32_t link = event->detector.link_outer[links.begin + i];
        const struct bin *bin = &event->buffers.bins[link & BRIDGE_BIN_MASK];
        const struct step_range steps = steps_into(lead, bin, lead->margin, lead->margin);
        reached = 2 * reached + ((uint32_t)(steps.near < steps.far) & link >> lead->sector_bit);
    }
    return reached;
}

// The bin's nodes that may pass step_chi2 lie in this window, and this near the track.
struct step_window {
    struct window window;
    float slack, z_slack;
};

KERNEL_FN struct step_window step_window_in(const struct event *event, const struct lead *lead, uint32_t index)
{
    const struct bin *bin = &event->buffers.bins[index];
    struct step_range steps = steps_into(lead, bin, lead->margin, lead->margin);
    float most = 2 * event->cuts.max_k, limit = 1.1F * STEP_KINK_SHARE * event->cuts.physics.max_kink_chi2;
    const struct hit_variances variances =
        step_variances(event, lead, event->detector.bin_layer[index], steps.far,
                       lead->has_two_hits ? most : min_float(fabsf(lead->curvature), most));
    float slack = sqrtf(limit * variances.across) + (lead->has_two_hits ? most * step_sagitta(lead, steps.far) : 0);
    // A step is taken along the track's direction, which makes it a little short.
    float shortfall = square(slack + 0.5F * fabsf(lead->curvature) * square(steps.far)) / steps.far;
    struct step_window found = {{0, 0, 0, 0}, slack, sqrtf(limit * variances.along) + fabsf(lead->tau) * shortfall};
    steps = steps_into(lead, bin, slack, found.z_slack);
    if (!(steps.near <= steps.far) || bin->first_node == bin->end_node)
        return found;
    uint32_t from = step_azimuth(lead, steps.near);
    uint32_t half_turn = (uint32_t)((int32_t)(step_azimuth(lead, steps.far) - from) / 2);
    found.window =
        window_round(event, index, from + half_turn, fabsf(azimuth_radians(half_turn)) + 1.1F * slack / bin->r_min);
    return found;
}

// A bit for each of up to WORD_BITS nodes.
KERNEL_FN uint32_t steps_likely(const struct event *event, const struct lead *lead, const struct step_window *near,
                                struct span nodes)
{
    uint32_t likely = 0;
    NOT_UNROLLED
    for (uint32_t node = nodes.end; node-- > nodes.begin;) {
        const struct hit hit = event->buffers.hits[node];
        float x = lead->end.x - hit.x, y = lead->end.y - hit.y, step = x * lead->out_x + y * lead->out_y;
        float left = x * lead->out_y - y * lead->out_x - 0.5F * lead->curvature * (x * x + y * y);
        likely =
            2 * likely + (fabsf(left) <= near->slack && fabsf(lead->end.z - lead->tau * step - hit.z) <= near->z_slack);
    }
    return likely;
}

// The best nodes that a lead may step to, and their number. An entry is a score above the node, or 0.
struct step_choices {
    uint32_t count, best[MAX_NEIGHBOURS];
};

KERNEL_FN void steps_try_bin(const struct event *event, const struct lead *lead, uint32_t bin,
                             struct step_choices *choices, uint32_t *debt)
{
    struct step_window near = step_window_in(event, lead, bin);
    float limit = STEP_KINK_SHARE * event->cuts.physics.max_kink_chi2;
    enum stage stage = lead->has_two_hits ? STAGE_THIRD_HITS : STAGE_FOLLOW;
    if (!work_borrow(event, stage, debt, 1 + near.window.end - near.window.begin))
        return;
    while (near.window.begin < near.window.end) {
        const struct span nodes = window_take(&near.window);
        for (uint32_t likely = steps_likely(event, lead, &near, nodes); likely; likely &= likely - 1) {
            uint32_t node = nodes.begin + nth_bit(likely, 0);
            float chi2 = step_chi2(event, lead, event->buffers.hits[node], event->detector.bin_layer[bin]);
            if (!(chi2 <= limit) || event->buffers.nodes[node].tau_range == NO_SLOPES)
                continue;
            connection_offer(choices->best, (1 + (uint32_t)((1 - chi2 / limit) * STEP_SCORES)) << NODE_BITS | node);
            choices->count++;
        }
    }
}

// The arguments are those of lead_of.
KERNEL_FN struct step_choices steps_find(const struct event *event, uint32_t end, uint32_t next, uint32_t last,
                                         bool has_two_hits, uint32_t *debt)
{
    const struct lead lead = lead_of(event, end, next, last, has_two_hits);
    struct step_choices choices = {0, {0}};
    struct span links = event->detector.bridge_links[2 * (size_t)event->buffers.node_bin[end] + 1];
    for (; links.begin < links.end; links.begin += WORD_BITS) {
        for (uint32_t reached = lead_reaches(event, &lead, links); reached; reached &= reached - 1) {
            uint32_t link = event->detector.link_outer[links.begin + nth_bit(reached, 0)];
            steps_try_bin(event, &lead, link & BRIDGE_BIN_MASK, &choices, debt);
        }
    }
    return choices;
}

#endif
