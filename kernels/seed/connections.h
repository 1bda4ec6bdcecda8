// Each edge finds its outward neighbours among the edges that start where it ends, and keeps the best. Two edges of
// one track differ only by the kink that the shared node's layer gave it, and by the errors of the three hits.
#ifndef GBTS_KERNELS_SEED_CONNECTIONS_H
#define GBTS_KERNELS_SEED_CONNECTIONS_H

#include "kernels/seed/chain_word.h"
#include "kernels/seed/listing.h"
#include "kernels/seed/origins.h"
#include "kernels/seed/uneven_kinks.h"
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
    const struct layer_errors errors = event->detector.layer_errors[outgoing.layer];
    float secant_squared = 1 + edge.tau * edge.tau, hit_variance = event->cuts.hit_variance;
    float error_across = 2 * (hit_variance * square(layer->pitch_across) + square(errors.across));
    float error_along = 2 * (hit_variance * square(layer->pitch_along) + square(errors.along));
    float material = errors.material * (layer->type == ENGINE_LAYER_BARREL ? sqrtf(secant_squared) : 1);
    float per_secant_squared = 1 / secant_squared;
    struct kink_model model = {
        edge,
        outgoing.r,
        per_secant_squared,
        material * square(2 * event->cuts.scattering_per_curvature),
        material * square(event->cuts.fieldless_scattering) * (MAX_FIELDLESS_FACTOR / 4),
        error_across,
        error_along,
    };
    return model;
}

// The sine of the angle between the radius and a straight edge, at its end of radius r. The other end lies `step`
// further out.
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

KERNEL_FN float kink_scattering(const struct kink_model *model, struct edge next)
{
    return model->scattering * square(max_float(fabsf(model->edge.k), fabsf(next.k))) + model->fieldless_scattering;
}

// Times a hit's variance, it gives the kink's.
KERNEL_FN float kink_leverage(const struct kink_model *model, struct edge next)
{
    return square(model->edge.per_dr) + (model->edge.per_dr + next.per_dr) * next.per_dr;
}

// The least and the largest tau_code that a next edge may have, ready for testing two codes in one word.
struct tau_window {
    uint32_t to_least, largest;
};

#define CODE_PAIR 0x00010001U
#define CODE_SIGNS 0x80008000U

KERNEL_FN struct edge_bounds bounds_after(const struct event *event, struct edge edge)
{
    return event->buffers.bins[event->buffers.node_bin[edge.outer]].most;
}

// Nearly all pairs of edges fail on this alone.
KERNEL_FN struct tau_window tau_window_of(const struct event *event, const struct kink_model *model,
                                          struct edge_bounds most)
{
    const struct edge worst = {0, float_from_bits(most.k), float_from_bits(most.per_dr), 0};
    float variance = kink_scattering(model, worst) + model->error_along * kink_leverage(model, worst);
    float tau = model->edge.tau;
    float width = detector_is_uneven(&event->detector)
                      ? FLT_MAX
                      : sqrtf(1.001F * event->cuts.physics.max_kink_chi2 * (1 + tau * tau) * variance);
    struct tau_window window = {CODE_SIGNS - tau_code(tau - width) * CODE_PAIR,
                                CODE_SIGNS + tau_code(tau + width) * CODE_PAIR};
    return window;
}

enum {
    MAX_TAU_SPAN = WORD_BITS - TAU_GROUP + 1
};

// A bit for each of from 1 to MAX_TAU_SPAN edges.
KERNEL_FN uint32_t taus_near(const struct event *event, uint32_t first, uint32_t count, struct tau_window window)
{
    uint32_t near = 0;
    NOT_UNROLLED
    for (uint32_t index = divide_up(first + count, TAU_GROUP); index-- > first / TAU_GROUP;) {
        const struct tau_group group = event->buffers.edge_taus[index];
        uint32_t signs = 0;
        for (uint32_t i = 0; i < TAU_GROUP / 2; i++) {
            uint32_t codes = group.pair[i];
            signs += ((codes + window.to_least) & (window.largest - codes) & CODE_SIGNS) >> (15 - 2 * i);
        }
        near = near << TAU_GROUP | ((signs | signs >> 15) & low_bits(TAU_GROUP));
    }
    return near >> first % TAU_GROUP & low_bits(count);
}

// How many of the node's edges from that one on lie together, as far as taus_near takes them.
KERNEL_FN uint32_t edges_together(struct node_edges outgoing, uint32_t ordinal)
{
    return min_u32((ordinal < outgoing.edge_count ? outgoing.edge_count : node_edge_count(outgoing)) - ordinal,
                   MAX_TAU_SPAN);
}

KERNEL_FN float kink_chi2(const struct cuts *cuts, const struct kink_model *model, struct edge next)
{
    float before = model->edge.per_dr, after = next.per_dr;
    float scattering = kink_scattering(model, next), leverage = kink_leverage(model, next);
    float eta_chi2 =
        square(next.tau - model->edge.tau) * model->per_secant_squared / (scattering + model->error_along * leverage);
    float phi_variance = scattering + model->error_across * leverage;
    if (model->fieldless_scattering > 0)
        return eta_chi2 + straight_kink_chi2(cuts, model, next, phi_variance);
    // Each edge's k is that of a circle through the beam. A track that misses it by d0 shows a kink between the two.
    float r = model->r, kink_per_d0 = (before + after) / ((r * before - 1) * (r * after + 1));
    return eta_chi2 + miss_chi2(cuts, (next.k - model->edge.k) * r, phi_variance, kink_per_d0);
}

// The model under which this one pair of edges has the chi2 that uneven_kinks.h gives it.
KERNEL_FN struct kink_model kink_model_for(const struct event *event, struct kink_model model,
                                           const struct edge_ends *ends, struct edge next)
{
    const struct node_variances by_hits = kink_variances_of(event, ends, model.edge, next);
    float per_leverage = 1 / kink_leverage(&model, next);
    model.error_across = by_hits.across * per_leverage;
    model.error_along = by_hits.along * per_leverage;
    if (model.fieldless_scattering > 0)
        return model;
    float turning = edge_turning(event, next, model.edge.outer);
    model.edge.k *= turning / ends->turning;
    model.scattering /= turning * turning;
    return model;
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
KERNEL_FN uint64_t neighbours_store(const struct event *event, uint32_t edge, struct node_edges outgoing,
                                    const uint32_t *best)
{
    uint32_t inner = event->buffers.edge_inner[edge];
    struct chain unknown = {0, 0, 0, atomic_next(&event->tally->neighbour_lists)};
    if (unknown.last >= event->capacity.neighbour_lists) {
        event_fail(event, STAGE_CONNECTIONS, 0, FAILURE_LIST_CAPACITY);
        return CHAIN_END;
    }
    struct neighbour_list list;
    for (uint32_t i = 0; i < MAX_NEIGHBOURS; i++) {
        list.neighbour[i] = best[i] ? node_edge_at(outgoing, best[i] & UINT16_MAX) : NONE;
        list.gain[i] = (uint16_t)(best[i] >> 16);
    }
    list.edge = edge;
    list.inner = inner;
    event->buffers.neighbour_lists[unknown.last] = list;
    return chain_pack(unknown);
}

KERNEL_FN bool edge_is_hopeful(const struct event *event, struct edge edge, uint32_t *debt)
{
    const struct node_edges outgoing = READ_WHOLE(&event->buffers.node_edges[edge.outer]);
    const struct edge_bounds most = bounds_after(event, edge);
    const struct kink_model model = kink_model_at(event, edge, outgoing);
    const struct tau_window window = tau_window_of(event, &model, most);
    if (!work_borrow(event, STAGE_SIEVE, debt, outgoing.edge_count))
        return false;
    uint32_t near = 0;
    for (uint32_t ordinal = 0, count; !near && ordinal < node_edge_count(outgoing); ordinal += count) {
        count = edges_together(outgoing, ordinal);
        near = taus_near(event, node_edge_at(outgoing, ordinal), count, window);
    }
    return near;
}

// Most edges have no neighbour. Listing the others first keeps all lanes busy while the kinks are worked out.
KERNEL_FN void sieve_edges(const struct event *event, struct listing *hopeful)
{
    uint32_t debt = 0, edge_count = (uint32_t)event->tally->edges;
    FOR_EACH_PORTION(portion, edge_count) {
        listing_begin(hopeful);
        FOR_EACH_UNEVEN_LANE_ITEM(i, portion_size) {
            event->buffers.chain[portion + i] = CHAIN_END;
            if (edge_is_hopeful(event, event->buffers.edges[portion + i], &debt))
                listing_add(hopeful, portion + i);
        }
        listing_append_to(hopeful, event->buffers.hopeful_edges, &event->tally->hopeful_edges);
    }
    work_settle(event, STAGE_SIEVE, debt);
}

// Returns the number of neighbours that are kept.
KERNEL_FN uint32_t connect_edge(const struct event *event, uint32_t index)
{
    const struct physics *physics = &event->cuts.physics;
    const struct edge *edges = event->buffers.edges;
    const struct node_edges outgoing = READ_WHOLE(&event->buffers.node_edges[edges[index].outer]);
    const struct edge_bounds most = bounds_after(event, edges[index]);
    const struct kink_model model = kink_model_at(event, edges[index], outgoing);
    const struct tau_window window = tau_window_of(event, &model, most);
    bool is_uneven = detector_is_uneven(&event->detector);
    struct edge_ends ends = {{0, 0}, {0, 0}, 0};
    if (is_uneven)
        ends = edge_ends_of(event, index);
    uint32_t best[MAX_NEIGHBOURS] = {0}, found = 0;
    for (uint32_t ordinal = 0, count; ordinal < node_edge_count(outgoing); ordinal += count) {
        uint32_t first = node_edge_at(outgoing, ordinal);
        count = edges_together(outgoing, ordinal);
        for (uint32_t near = taus_near(event, first, count, window); near; near &= near - 1) {
            const struct edge next = edges[first + nth_bit(near, 0)];
            const struct kink_model own = is_uneven ? kink_model_for(event, model, &ends, next) : model;
            float chi2 = kink_chi2(&event->cuts, &own, next);
            if (!(chi2 <= physics->max_kink_chi2))
                continue;
            connection_offer(best,
                             quality_steps(physics->hit_reward - 0.5F * chi2) << 16 | (ordinal + nth_bit(near, 0)));
            found++;
        }
    }
    if (found)
        event->buffers.chain[index] = neighbours_store(event, index, outgoing, best);
    if (found > MAX_NEIGHBOURS)
        atomic_next(&event->tally->counts.neighbour_cap_hits);
    return min_u32(found, MAX_NEIGHBOURS);
}

// The sieve has charged the work.
KERNEL_FN void connect_edges(const struct event *event, NO_SCRATCH)
{
    uint32_t count = event->tally->hopeful_edges, connections = 0;
    FOR_EACH_UNEVEN_GRID_ITEM(entry, count)
        if (!stop_is_asked(event->stop))
            connections += connect_edge(event, event->buffers.hopeful_edges[entry]);
    lanes_add_u32(&event->tally->counts.connections, connections);
}

#endif
