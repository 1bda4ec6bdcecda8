// Every edge is tried as the outward neighbour of every other.
#include "tests/unit/engine/reference/reference.h"

#define MARGIN 1e-3 // of a chi2

enum {
    KEPT = 4
};

static double direction(const struct traced_node *from, const struct traced_node *to)
{
    return atan2(to->r * sin(to->phi) - from->r * sin(from->phi), to->r * cos(to->phi) - from->r * cos(from->phi));
}

struct kink_errors kink_errors_at(const struct trial *trial, const struct traced_node *node, double tau, double k,
                                  double before, double after)
{
    const struct layer_outline *outline = outline_of(trial, node->module);
    const struct errors errors = errors_of(trial, node->module);
    bool is_barrel = layer_of(trial, node->module)->type == GBTS__LAYER__TYPE__BARREL;
    double scattering = kink_variance(trial, 2 * k, errors.material * (is_barrel ? hypot(1, tau) : 1));
    if (trial->geometry->field == 0)
        scattering *= 16; // for a quarter of the floor's momentum
    // How far each of the three hits turns the kink, when it moves by 1 mm.
    double by_hits = pow(1 / before, 2) + pow(1 / before + 1 / after, 2) + pow(1 / after, 2);
    double per_pitch = setting(trial, "hit-error-scale") / sqrt(12);
    double across = hypot(per_pitch * outline->pitch_across, errors.across);
    double along = hypot(per_pitch * outline->pitch_along, errors.along);
    return (struct kink_errors){scattering + by_hits * along * along, scattering + by_hits * across * across};
}

// What k is for each unit of half the curvature at the origin.
static double turning(const struct trial *trial, const struct traced_edge *edge)
{
    const struct traced_node *from = &trial->trace.nodes[edge->inner], *to = &trial->trace.nodes[edge->outer];
    return hypot(1, edge->k * sqrt(from->r * to->r)) *
           fmax(enclosed_field(trial->geometry, (from->r + to->r) / 2, (from->z + to->z) / 2), 0.1);
}

// With a field map or with mixed pitches, each hit has the errors of its own layer.
static struct kink_errors own_errors(const struct trial *trial, const struct traced_node *const hits[3], double tau,
                                     double k)
{
    struct kink_errors sum = kink_errors_at(trial, hits[1], tau, k, INFINITY, INFINITY);
    double before = 1 / (hits[1]->r - hits[0]->r), after = 1 / (hits[2]->r - hits[1]->r);
    const double levers[] = {before, before + after, after}, per_pitch = setting(trial, "hit-error-scale") / sqrt(12);
    for (int i = 0; i < 3; i++) {
        const struct layer_outline *layer = outline_of(trial, hits[i]->module);
        const struct errors errors = errors_of(trial, hits[i]->module);
        double seen = layer->pitch_along * fabs(sin(atan2(layer->along_z, layer->along_r) - atan(tau)));
        seen = fmax(seen, fmin(layer->pitch_along, layer->pitch_across));
        sum.eta_variance += pow(levers[i] * hypot(per_pitch * seen, errors.along), 2);
        sum.phi_variance += pow(levers[i] * hypot(per_pitch * layer->pitch_across, errors.across), 2);
    }
    return sum;
}

static double kink_chi2(const struct trial *trial, const struct traced_edge *inner, const struct traced_edge *outer)
{
    const struct traced_node *nodes = trial->trace.nodes, *shared = &nodes[inner->outer];
    double first_r = nodes[inner->inner].r, last_r = nodes[outer->outer].r;
    bool is_uneven = trial->geometry->field_map || trial->has_mixed_pitches,
         turns = is_uneven && trial->geometry->field != 0;
    double expected_k = inner->k * (turns ? turning(trial, outer) / turning(trial, inner) : 1);
    double k = fmax(fabs(expected_k), fabs(outer->k)) / (turns ? turning(trial, outer) : 1);
    const struct traced_node *const hits[] = {&nodes[inner->inner], shared, &nodes[outer->outer]};
    const struct kink_errors errors =
        is_uneven ? own_errors(trial, hits, inner->tau, k)
                  : kink_errors_at(trial, shared, inner->tau, k, shared->r - first_r, last_r - shared->r);
    double chi2 = pow((outer->tau - inner->tau) / hypot(1, inner->tau), 2) / errors.eta_variance;
    double variance = errors.phi_variance;
    if (trial->geometry->field != 0)
        return chi2 +
               beam_or_decay_chi2(trial, shared->r * (outer->k - expected_k), variance, 1 / first_r - 1 / last_r);
    double before = direction(&nodes[inner->inner], shared), after = direction(shared, &nodes[outer->outer]);
    return chi2 + pow(sin(after - before), 2) / variance +
           beam_or_decay_chi2(trial, shared->r * sin(before - shared->phi), pow(shared->r, 2) * variance, 1);
}

// Returns the number of edges that clearly match, and sets the number that may.
static uint32_t check_edge(const struct trial *trial, uint32_t index, const uint32_t *inner_node, uint32_t *doubtful)
{
    const struct trace *trace = &trial->trace;
    const struct traced_edge *edge = &trace->edges[index];
    double max_chi2 = setting(trial, "max-kink-chi2"), reward = setting(trial, "hit-reward");
    double worst_kept = INFINITY, best_left = -INFINITY, step = 1 / QUALITY_STEPS;
    uint32_t clear = 0, kept = 0;
    for (uint32_t other = 0; other < trace->edge_count; other++) {
        if (inner_node[other] != edge->outer)
            continue;
        double chi2 = kink_chi2(trial, edge, &trace->edges[other]), gain = fmax(reward - chi2 / 2, step);
        struct ruling ruling = {0};
        cut_above(&ruling, chi2, max_chi2, MARGIN);
        *doubtful += is_doubtful(ruling);
        clear += !ruling.refused && !ruling.near;
        uint32_t place = 0;
        while (place < edge->neighbour_count && edge->neighbour[place] != other)
            place++;
        if (place < edge->neighbour_count) {
            EXPECT(!ruling.refused, "edge %u keeps edge %u, at a chi2 of %g", index, other, chi2);
            EXPECT_NEAR(edge->gain[place], gain - step / 2, step / 2 + MARGIN);
            worst_kept = fmin(worst_kept, edge->gain[place]);
            kept++;
        } else if (!ruling.refused && !ruling.near) {
            best_left = fmax(best_left, gain);
        }
    }
    EXPECT(kept == edge->neighbour_count, "edge %u has a stray neighbour", index);
    EXPECT(best_left == -INFINITY || (kept == KEPT && best_left <= worst_kept + step + MARGIN),
           "edge %u keeps %u neighbours with gains down to %g, but not one with %g", index, kept, worst_kept,
           best_left);
    return clear;
}

void check_connections(const struct trial *trial, struct coverage *seen)
{
    const struct trace *trace = &trial->trace;
    uint32_t *inner_node = zeroed(trace->edge_count, sizeof *inner_node); // a column is quicker to search
    for (uint32_t i = 0; i < trace->edge_count; i++)
        inner_node[i] = trace->edges[i].inner;
    uint32_t connections = 0, clearly_capped = 0, maybe_capped = 0;
    for (uint32_t i = 0; i < trace->edge_count; i++) {
        uint32_t doubtful = 0, clear = check_edge(trial, i, inner_node, &doubtful);
        connections += trace->edges[i].neighbour_count;
        clearly_capped += clear > KEPT;
        maybe_capped += clear + doubtful > KEPT;
        seen->items += clear;
        seen->doubtful += doubtful;
    }
    ck_assert_uint_eq(trial->result.counts.connections, connections);
    ck_assert_uint_ge(trial->result.counts.neighbour_cap_hits, clearly_capped);
    ck_assert_uint_le(trial->result.counts.neighbour_cap_hits, maybe_capped);
    seen->special += clearly_capped;
    free(inner_node);
}
