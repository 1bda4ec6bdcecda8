// Each edge finds its outward neighbours among the edges that start where it ends, and keeps the best. Two edges of
// one track differ only by the kink that the shared node's layer gave it, and by the errors of the three hits.
#ifndef GBTS_KERNELS_SEED_CONNECTIONS_H
#define GBTS_KERNELS_SEED_CONNECTIONS_H

#include "kernels/seed/chain_word.h"
#include "kernels/verdict.h"

// What an edge's kinks are measured against. Variances are in eta and in phi.
struct kink_model {
    struct edge edge;
    float r;
    float per_secant_squared;   // turns a difference in tau, squared, into one in eta
    float scattering;           // the variance, over k squared
    float fieldless_scattering; // the variance without a field, for a slow track
    float error_across, error_along;
};

KERNEL_FN struct kink_model kink_model_at(const struct event *event, struct edge edge, struct node_edges outgoing)
{
    const struct layer *layer = &event->detector.layers[outgoing.layer];
    float secant_squared = 1 + edge.tau * edge.tau, hit_variance = square(event->cuts.physics.hit_error_scale) / 12;
    const struct layer_errors errors = event->detector.layer_errors[outgoing.layer];
    float material = errors.material * (layer->type == ENGINE_LAYER_BARREL ? sqrtf(secant_squared) : 1);
    struct kink_model model = {
        edge,
        outgoing.r,
        1 / secant_squared,
        material * square(2 * event->cuts.scattering_per_curvature),
        material * square(event->cuts.fieldless_scattering) * (MAX_FIELDLESS_FACTOR / 4),
        2 * (hit_variance * square(layer->pitch_across) + square(errors.across)),
        2 * (hit_variance * square(layer->pitch_along) + square(errors.along)),
    };
    return model;
}

// The chi2 of a value that a d0 of 1 mm would move by per_d0. Either the track comes from the beam, or it pays for
// coming from a decay.
KERNEL_FN float miss_chi2(const struct cuts *cuts, float miss, float variance, float per_d0)
{
    variance += square(cuts->beam_spread * per_d0);
    return min_float(miss * miss / variance, cuts->physics.displaced_chi2 +
                                                 miss * miss / (variance + square(cuts->physics.d0_spread * per_d0)));
}

// The sine of the angle between the radius and a straight edge, at its end of radius r. The other end lies `step` further out.
KERNEL_FN float sine_to_radius(float r, float step, float k)
{
    float turn = k * step, squared = turn * turn, other_r = r + step;
    float chord = fabsf(step) * sqrtf(1 + k * k * r * other_r * (1 - squared * (1.0F / 12)));
    return other_r * k * fabsf(step) * (1 - squared * (1.0F / 6)) / chord;
}

// Without a field, each edge alone tells the d0. So the kink owes nothing to that, and the two are judged apart.
KERNEL_FN float straight_kink_chi2(const struct cuts *cuts, const struct kink_model *model, struct edge next,
                                   float variance)
{
    float r = model->r, before = sine_to_radius(r, -1 / model->edge.per_dr, model->edge.k);
    float after = sine_to_radius(r, 1 / next.per_dr, next.k);
    float kink = after * sqrtf(max_float(1 - before * before, 0)) - before * sqrtf(max_float(1 - after * after, 0));
    return kink * kink / variance + miss_chi2(cuts, r * before, r * r * variance, 1);
}

// Any value above max-kink-chi2 stands for all.
KERNEL_FN float kink_chi2(const struct cuts *cuts, const struct kink_model *model, struct edge next)
{
    float before = model->edge.per_dr, after = next.per_dr;
    float scattering =
        model->scattering * max_float(square(model->edge.k), square(next.k)) + model->fieldless_scattering;
    float leverage = before * before + before * after + after * after;
    float eta_variance = scattering + model->error_along * leverage;
    float eta_kink_squared = square(next.tau - model->edge.tau) * model->per_secant_squared;
    if (!(eta_kink_squared <= cuts->physics.max_kink_chi2 * eta_variance))
        return FLT_MAX;
    if (model->fieldless_scattering > 0)
        return eta_kink_squared / eta_variance +
               straight_kink_chi2(cuts, model, next, scattering + model->error_across * leverage);
    // Each edge's k is that of a circle through the beam. A track that misses it by d0 shows a kink between the two.
    float r = model->r, kink_per_d0 = (before + after) / ((r * before - 1) * (r * after + 1));
    return eta_kink_squared / eta_variance +
           miss_chi2(cuts, (next.k - model->edge.k) * r, scattering + model->error_across * leverage, kink_per_d0);
}

// An entry is the gain in quality above the neighbour's ordinal, or 0. The largest are kept, in order.
KERNEL_FN void connection_offer(uint32_t *best, uint32_t entry)
{
    for (uint32_t place = 0; place < MAX_NEIGHBOURS; place++) {
        uint32_t held = best[place];
        best[place] = max_u32(held, entry);
        entry = min_u32(held, entry);
    }
}

// Returns the edge's chain word.
KERNEL_FN uint64_t neighbours_store(const struct event *event, uint32_t edge, uint32_t first_neighbour,
                                    const uint32_t *best)
{
    uint32_t inner = event->buffers.edge_inner[edge];
    struct chain unknown = {0, 0, 0, atomic_next(&event->tally->neighbour_lists)};
    if (unknown.next >= event->capacity.neighbour_lists) {
        event_fail(event, STAGE_CONNECTIONS, 0, FAILURE_LIST_CAPACITY);
        return CHAIN_END;
    }
    struct neighbour_list list;
    for (uint32_t i = 0; i < MAX_NEIGHBOURS; i++) {
        list.neighbour[i] = best[i] ? first_neighbour + (best[i] & UINT16_MAX) : NONE;
        list.gain[i] = (uint16_t)(best[i] >> 16);
    }
    list.edge = edge;
    list.inner = inner;
    event->buffers.neighbour_lists[unknown.next] = list;
    return chain_pack(unknown);
}

KERNEL_FN void connect_edge(const struct event *event, uint32_t index, uint32_t *debt)
{
    const struct physics *physics = &event->cuts.physics;
    const struct edge *edges = event->buffers.edges;
    const struct node_edges outgoing = event->buffers.node_edges[edges[index].outer];
    uint32_t best[MAX_NEIGHBOURS] = {0}, found = 0;
    if (outgoing.edge_count > 0 && work_borrow(event, STAGE_CONNECTIONS, debt, outgoing.edge_count)) {
        const struct kink_model model = kink_model_at(event, edges[index], outgoing);
        const struct edge *onward = edges + outgoing.first_edge;
        struct edge next = onward[0];
        NOT_UNROLLED
        for (uint32_t ordinal = 0; ordinal < outgoing.edge_count; ordinal++) {
            const struct edge tried = next;
            next = onward[min_u32(ordinal + 1, outgoing.edge_count - 1)]; // on its way while this one is tried
            float chi2 = kink_chi2(&event->cuts, &model, tried);
            if (!(chi2 <= physics->max_kink_chi2))
                continue;
            connection_offer(best, quality_steps(physics->hit_reward - 0.5F * chi2) << 16 | ordinal);
            found++;
        }
    }
    event->buffers.chain[index] = found ? neighbours_store(event, index, outgoing.first_edge, best) : CHAIN_END;
    if (found > MAX_NEIGHBOURS)
        atomic_next(&event->tally->counts.neighbour_cap_hits);
}

KERNEL_FN void connect_edges(const struct event *event, NO_SCRATCH)
{
    uint32_t debt = 0, edge_count = (uint32_t)event->tally->edges;
    FOR_EACH_GRID_ITEM(edge, edge_count)
        connect_edge(event, edge, &debt);
    work_settle(event, STAGE_CONNECTIONS, debt);
}

#endif
