// Finds the tracks that miss the beam. Near it, their edges would need windows so wide that nearly all pairs were
// edges. So edges are made only between a track's last two layers, and each is followed inward, a layer at a time.
// Every node that may be its third is tried. Three hits fix the helix, and each further step takes the best node.
#ifndef GBTS_KERNELS_SEED_FOLLOWING_H
#define GBTS_KERNELS_SEED_FOLLOWING_H

#include "kernels/seed/chain_word.h"
#include "kernels/seed/fit.h"
#include "kernels/seed/leftovers.h"
#include "kernels/seed/search.h"

// A step may have this share of max-kink-chi2.
#define STEP_KINK_SHARE 0.6F
// A bin is passed over if the track misses it by more than this share of the radius at which the step starts.
#define MAX_STEP_MISS 0.02F

// The variances of a layer's hits, to the left of a track and in z.
struct hit_variances {
    float across, along;
};

// The inner end of a track so far.
struct lead {
    struct hit end, next;
    float out_x, out_y; // the direction at the end
    float tau, per_tau, curvature;
    float per_bending, margin; // see step_to_radius, and MAX_STEP_MISS
    uint32_t sector_bit;       // of the links
    float to_next, to_last;    // in the bending plane. With two hits they are equal, and the curvature is 0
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

// `last` is the outermost hit, and may be `next`.
KERNEL_FN struct lead lead_of(const struct event *event, uint32_t end, uint32_t next, uint32_t last)
{
    const struct buffers *buffers = &event->buffers;
    const struct hit inner = buffers->hits[end], middle = buffers->hits[next], outer = buffers->hits[last];
    float x = middle.x - inner.x, y = middle.y - inner.y, chord = length_of(x, y), per_chord = 1 / chord;
    float curvature = next != last && event->detector.field != 0 ? curvature_through(inner, middle, outer) : 0;
    float sine = clamp_float(0.5F * curvature * chord, -1, 1), cosine = sqrtf(1 - sine * sine);
    float out_x = (x * cosine + y * sine) * per_chord, out_y = (y * cosine - x * sine) * per_chord;
    float tau = (middle.z - inner.z) * per_chord;
    uint32_t index = buffers->node_edges[end].layer;
    const struct layer *layer = &event->detector.layers[index];
    float facing = fabsf(layer->normal_r * (inner.x * x + inner.y * y) * per_chord / buffers->node_edges[end].r +
                         layer->normal_z * tau);
    float material = event->detector.layer_errors[index].material * min_float(sqrtf(1 + tau * tau) / facing, 20);
    struct lead lead = {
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
        material * square(event->cuts.scattering_per_curvature),
        material * square(event->cuts.fieldless_scattering),
    };
    return lead;
}

// The curvature is then not known, unless there is no field.
KERNEL_FN bool lead_has_two_hits(const struct lead *lead)
{
    return lead->to_last == lead->to_next;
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
    if (lead_has_two_hits(lead) || event->detector.field == 0)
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

// FLT_MAX for a hit that does not lie before the end.
KERNEL_FN float step_chi2(const struct event *event, const struct lead *lead, struct hit hit, uint32_t layer)
{
    float x = lead->end.x - hit.x, y = lead->end.y - hit.y, step = length_of(x, y);
    if (!(x * lead->out_x + y * lead->out_y > 0))
        return FLT_MAX;
    float seen = curvature_through(hit, lead->end, lead->next), most = 2 * event->cuts.max_k;
    float curvature = lead_has_two_hits(lead) ? clamp_float(seen, -most, most) : lead->curvature;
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

// Goes through the nodes that a lead may step to.
struct step_walk {
    struct span links;
    uint32_t reached; // a bit for each of the first links that is still to be entered
    struct window window;
    uint32_t layer;
    float z_slack;
};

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

// Sets the walk's window, to the bin's nodes that may pass step_chi2.
KERNEL_FN void step_walk_enter(const struct event *event, const struct lead *lead, uint32_t index,
                               struct step_walk *walk)
{
    const struct bin *bin = &event->buffers.bins[index];
    walk->layer = event->detector.bin_layer[index];
    struct step_range steps = steps_into(lead, bin, lead->margin, lead->margin);
    float most = 2 * event->cuts.max_k, limit = 1.1F * STEP_KINK_SHARE * event->cuts.physics.max_kink_chi2;
    const struct hit_variances variances = step_variances(
        event, lead, walk->layer, steps.far, lead_has_two_hits(lead) ? most : min_float(fabsf(lead->curvature), most));
    float slack =
        sqrtf(limit * variances.across) + (lead_has_two_hits(lead) ? most * step_sagitta(lead, steps.far) : 0);
    // The step is taken along the track's direction, which makes it a little short.
    walk->z_slack = sqrtf(limit * variances.along) + fabsf(lead->tau) * slack * slack / steps.far;
    steps = steps_into(lead, bin, slack, walk->z_slack);
    if (!(steps.near <= steps.far))
        return;
    uint32_t from = step_azimuth(lead, steps.near);
    int32_t half_turn = (int32_t)(step_azimuth(lead, steps.far) - from) / 2;
    walk->window = window_round(event, index, from + (uint32_t)half_turn,
                                fabsf(azimuth_radians((uint32_t)half_turn)) + 1.1F * slack / bin->r_min);
}

// A bit for each of the first WORD_BITS links whose bin the track comes near.
KERNEL_FN uint32_t step_walk_reaches(const struct event *event, const struct lead *lead, struct span links)
{
    uint32_t reached = 0;
    for (uint32_t i = min_u32(links.end - links.begin, WORD_BITS); i-- > 0;) {
        uint32_t link = event->detector.link_outer[links.begin + i];
        const struct bin *bin = &event->buffers.bins[link & BRIDGE_BIN_MASK];
        const struct step_range steps = steps_into(lead, bin, lead->margin, lead->margin);
        reached = 2 * reached +
                  ((uint32_t)(steps.near < steps.far && bin->first_node < bin->end_node) & link >> lead->sector_bit);
    }
    return reached;
}

KERNEL_FN struct step_walk step_walk_begin(const struct event *event, const struct lead *lead, uint32_t end)
{
    const struct span links = event->detector.bridge_links[2 * (size_t)event->buffers.node_bin[end] + 1];
    struct step_walk walk = {links, step_walk_reaches(event, lead, links), {0, 0, 0, 0}, 0, 0};
    return walk;
}

// The next node that passes, or NONE.
KERNEL_FN uint32_t step_walk_next(const struct event *event, const struct lead *lead, struct step_walk *walk,
                                  float *chi2, uint32_t *debt)
{
    struct window *window = &walk->window;
    for (;;) {
        while (window->begin == window->end) {
            while (!walk->reached) {
                if ((walk->links.begin += WORD_BITS) >= walk->links.end)
                    return NONE;
                walk->reached = step_walk_reaches(event, lead, walk->links);
            }
            uint32_t link = event->detector.link_outer[walk->links.begin + nth_bit(walk->reached, 0)];
            walk->reached &= walk->reached - 1;
            step_walk_enter(event, lead, link & BRIDGE_BIN_MASK, walk);
            if (!work_borrow(event, STAGE_FOLLOW, debt, 1 + window->end - window->begin))
                window->begin = window->end;
        }
        uint32_t node = window->begin - (window->begin >= window->bin_end ? window->bin_size : 0);
        window->begin++;
        const struct hit hit = event->buffers.hits[node];
        float step = (lead->end.x - hit.x) * lead->out_x + (lead->end.y - hit.y) * lead->out_y;
        if (fabsf(lead->end.z - lead->tau * step - hit.z) > walk->z_slack ||
            event->buffers.nodes[node].tau_range == NO_SLOPES)
            continue;
        *chi2 = step_chi2(event, lead, hit, walk->layer);
        if (*chi2 <= STEP_KINK_SHARE * event->cuts.physics.max_kink_chi2)
            return node;
    }
}

// From the outside in.
struct trail {
    uint32_t count, node[MAX_HITS];
    float gain;
};

KERNEL_FN void trail_add(const struct event *event, struct trail *trail, uint32_t node, float chi2)
{
    trail->node[trail->count++] = node;
    trail->gain += event->cuts.physics.hit_reward - 0.5F * chi2;
}

KERNEL_FN void trail_finish(const struct event *event, struct trail *trail, uint32_t *debt)
{
    while (trail->count <= (uint32_t)event->cuts.physics.max_level) {
        uint32_t end = trail->node[trail->count - 1], best = NONE, node;
        const struct lead lead = lead_of(event, end, trail->node[trail->count - 2], trail->node[0]);
        struct step_walk walk = step_walk_begin(event, &lead, end);
        float least = FLT_MAX, chi2;
        while ((node = step_walk_next(event, &lead, &walk, &chi2, debt)) != NONE) {
            best = chi2 < least ? node : best;
            least = min_float(chi2, least);
        }
        if (best == NONE)
            return;
        trail_add(event, trail, best, least);
    }
}

// The edge's inner node and ordinal break ties between tracks.
KERNEL_FN void trail_store(const struct event *event, const struct trail *trail, uint32_t edge)
{
    uint32_t index = atomic_next(&event->tally->tracks), inner = trail->node[1];
    if (index >= event->capacity.tracks) {
        event_fail(event, STAGE_FOLLOW, 0, FAILURE_TRACK_CAPACITY);
        return;
    }
    struct track *track = &event->buffers.tracks[index];
    track->rank = rank_of(0, inner, node_edge_ordinal(event->buffers.node_edges[inner], edge));
    track->hit_count = trail->count;
    for (uint32_t i = 0; i < trail->count; i++)
        track->node[i] = trail->node[trail->count - 1 - i];
}

KERNEL_FN void follow_edge(const struct event *event, uint32_t edge, uint32_t *debt)
{
    uint32_t inner = event->buffers.edge_inner[edge], outer = event->buffers.edges[edge].outer, third;
    const struct lead lead = lead_of(event, inner, outer, outer);
    struct step_walk walk = step_walk_begin(event, &lead, inner);
    struct trail best, trail;
    best.count = 0;
    best.gain = -FLT_MAX;
    float chi2;
    while ((third = step_walk_next(event, &lead, &walk, &chi2, debt)) != NONE) {
        trail.count = 2;
        trail.gain = 0;
        trail.node[0] = outer;
        trail.node[1] = inner;
        trail_add(event, &trail, third, chi2);
        trail_finish(event, &trail, debt);
        if (trail.count >= MIN_DISPLACED_HITS && trail.gain > best.gain)
            best = trail;
    }
    if (best.count > 0)
        trail_store(event, &best, edge);
}

KERNEL_FN void follow_edges(const struct event *event, NO_SCRATCH)
{
    uint32_t debt = 0, edge_count = (uint32_t)event->tally->edges;
    FOR_EACH_GRID_ITEM(edge, edge_count)
        if (!stop_is_asked(event->stop))
            follow_edge(event, edge, &debt);
    work_settle(event, STAGE_FOLLOW, debt);
}

#endif
