// Every pair of nodes is tried.
#include <float.h>

#include "tests/unit/engine/reference/reference.h"

#define MARGIN 1e-5 // relative

struct pair_limits pair_limits_of(const struct trial *trial, const struct traced_node *inner)
{
    const struct errors errors = errors_of(trial, inner->module);
    double hit_error = 0.75 * setting(trial, "hit-error-scale") * outline_of(trial, inner->module)->pitch_across;
    double sine = trial->trace.round == ENGINE_ROUND_DISPLACED ? fmin(trial->options.max_d0 / inner->r, 0.9) : 0;
    return (struct pair_limits){
        .min_dr = setting(trial, "min-dr"),
        .max_z0 = trial->trace.round == ENGINE_ROUND_NEAR_VERTICES ? DBL_MAX : setting(trial, "max-z0"),
        .max_k = max_edge_k(trial),
        .max_d0 = setting(trial, "d0-spread") + 3 * trial->calibration->beam_spread + inner->r * tan(asin(sine)),
        .blur = (hit_error + 3 * errors.across) / inner->r + 8 * sqrt(kink_variance(trial, 0, errors.material)),
    };
}

void judge_pair(struct ruling *ruling, const struct pair_limits *limits, const struct traced_node *inner,
                const struct traced_node *outer)
{
    double dr = outer->r - inner->r;
    double tau = (outer->z - inner->z) / dr;
    double window = limits->max_k * dr + limits->max_d0 * (1 / inner->r - 1 / outer->r) + limits->blur;
    cut_above(ruling, limits->min_dr, dr, MARGIN * dr);
    cut_above(ruling, fmax(inner->tau_min, outer->tau_min), fabs(tau), MARGIN * fabs(tau));
    cut_above(ruling, fabs(tau), fmin(inner->tau_max, outer->tau_max), MARGIN * fabs(tau));
    cut_above(ruling, fabs(inner->z - inner->r * tau), limits->max_z0, MARGIN * limits->max_z0);
    cut_above(ruling, fabs(angle_between(inner->phi, outer->phi)), window, MARGIN * window);
}

static void check_values(const struct traced_node *nodes, const struct traced_edge *edge)
{
    const struct traced_node *inner = &nodes[edge->inner], *outer = &nodes[edge->outer];
    double dr = outer->r - inner->r, dphi = angle_between(inner->phi, outer->phi);
    double tau = (outer->z - inner->z) / hypot(dr, 2 * sqrt(inner->r * outer->r) * sin(dphi / 2));
    // The engine takes dphi for 2 sin(dphi / 2).
    EXPECT_NEAR(edge->tau, tau, (1e-6 + dphi * dphi / 24) * fabs(tau));
    EXPECT_NEAR(edge->k, dphi / dr, 1e-6 * fabs(dphi / dr) + 1e-14);
}

void check_edges(const struct trial *trial, struct coverage *seen)
{
    const struct trace *trace = &trial->trace;
    const struct traced_node *nodes = trace->nodes;
    struct links links = links_make(trial);
    size_t count = trace->node_count;
    bool *joined = zeroed(count * count, sizeof *joined), *searched = zeroed(count * count, sizeof *searched);
    ck_assert_uint_eq(trial->result.counts.edges, trace->edge_count);
    for (uint32_t i = 0; i < trace->edge_count; i++) {
        const struct traced_edge *edge = &trace->edges[i];
        EXPECT(!joined[edge->inner * count + edge->outer], "edge %u stands twice", i);
        joined[edge->inner * count + edge->outer] = true;
        searched[edge->inner * count + edge->outer] = !edge->is_bridge;
        seen->items += !edge->is_bridge;
        check_values(nodes, edge);
        const struct traced_node *inner = &nodes[edge->inner], *outer = &nodes[edge->outer];
        seen->special +=
            !edge->is_bridge && inner->y * outer->y < 0 && !links.given[inner->bin * links.bins + outer->bin];
    }
    for (size_t inner = 0; inner < count; inner++) {
        const struct pair_limits limits = pair_limits_of(trial, &nodes[inner]);
        const bool *is_linked = trace->round == ENGINE_ROUND_DISPLACED ? trace_last_steps_from(trace, &nodes[inner])
                                                                       : bins_searched(&links, &nodes[inner]);
        for (size_t outer = 0; outer < count; outer++) {
            struct ruling ruling = {.refused = !is_linked[nodes[outer].bin] || nodes[outer].r <= nodes[inner].r};
            if (!ruling.refused)
                judge_pair(&ruling, &limits, &nodes[inner], &nodes[outer]);
            if (!ruling.refused && trace->round == ENGINE_ROUND_NEAR_VERTICES)
                judge_aim(&ruling, trial, &nodes[inner], &nodes[outer]);
            EXPECT(ruling_allows(ruling, searched[inner * count + outer]), "nodes %zu and %zu should %s an edge", inner,
                   outer, ruling.refused ? "not form" : "form");
            seen->doubtful += is_doubtful(ruling);
        }
    }
    free(searched);
    free(joined);
    links_free(&links);
}
