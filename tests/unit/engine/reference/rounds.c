// What a later round changes: which nodes are left, and where its tracks may start.
#include "tests/unit/engine/reference/reference.h"

#define MARGIN 1e-4 // relative

void check_leftovers(const struct trial *trial, struct coverage *seen)
{
    const struct trace *trace = &trial->trace;
    bool *taken = zeroed(trace->node_count, sizeof *taken);
    for (const struct traced_track *track = trace->tracks; track < trace->tracks + trace->track_count; track++)
        for (uint32_t i = 0; track->won_its_hits && track->round < trace->round && i < track->hits.count; i++)
            taken[track->hits.node[i]] = true;
    for (uint32_t i = 0; i < trace->node_count; i++) {
        EXPECT(taken[i] == (trace->nodes[i].tau_min > trace->nodes[i].tau_max), "node %u should be %s", i,
               taken[i] ? "left out" : "kept");
        seen->special += taken[i];
    }
    seen->items += trace->node_count;
    free(taken);
}

// Of an edge that spans dr and turns by k for each mm, if its track comes from the vertex.
static struct range slopes_from(const struct trial *trial, const struct traced_vertex *vertex,
                                const struct traced_node *node, double k, double dr)
{
    const struct layer_outline *layer = outline_of(trial, node->module);
    const struct errors errors = errors_of(trial, node->module);
    double tau = (node->z - vertex->z) / node->r, secant = hypot(1, tau);
    double facing = fmax(fabs(layer->along_z - tau * layer->along_r), 0.05);
    double by_kinks = 2.5 * kink_variance(trial, 2 * k, errors.material * secant / facing) * secant * secant;
    double hit_error =
        hypot(setting(trial, "hit-error-scale") / sqrt(12) * layer->pitch_along * facing, errors.along * secant);
    double by_hits = pow(hit_error * hypot(1 / node->r + 1 / dr, 1 / dr), 2) + pow(vertex->sigma_z / node->r, 2);
    double slack = 3.5 * sqrt(by_kinks + by_hits), outer_r = node->r + dr;
    double bent = tau * (1 + k * k * outer_r * (outer_r + node->r) / 4);
    return (struct range){fmin(tau, bent) - slack, fmax(tau, bent) + slack};
}

static uint32_t aim_count(const struct trial *trial)
{
    return trial->options.near_vertices < trial->trace.vertex_count ? trial->options.near_vertices
                                                                    : trial->trace.vertex_count;
}

void judge_aim(struct ruling *ruling, const struct trial *trial, const struct traced_node *inner,
               const struct traced_node *outer)
{
    double dr = outer->r - inner->r, tau = (outer->z - inner->z) / dr, most = max_edge_k(trial), miss = INFINITY;
    double k = fmin(fabs(angle_between(inner->phi, outer->phi)) / dr + 0.15 * most, most);
    struct range any = {INFINITY, -INFINITY};
    for (uint32_t i = 0; i < aim_count(trial); i++) {
        const struct range widest = slopes_from(trial, &trial->trace.vertices[i], inner, most, inner->r / 2);
        const struct range own = slopes_from(trial, &trial->trace.vertices[i], inner, k, dr);
        include(&any, widest.min);
        include(&any, widest.max);
        miss = fmin(miss, fmax(own.min - tau, tau - own.max));
    }
    cut_above(ruling, fmax(miss, fmax(any.min - tau, tau - any.max)), 0, 0.1 * MARGIN * hypot(1, tau));
}

struct start start_of(const struct trial *trial, const struct fitted *fit)
{
    double d0 = fabs(fit->value[D0]), d0_variance = fit->covariance[D0][D0];
    if (trial->trace.round == ENGINE_ROUND_DISPLACED)
        return (struct start){pow(fmax(d0 - trial->options.max_d0, 0), 2) / d0_variance, 380, pow(100 * (d0 + 1), 2)};
    struct start start = {beam_or_decay_chi2(trial, d0, d0_variance, 1), 380,
                          d0_variance + pow(trial->calibration->beam_spread, 2)};
    if (trial->trace.round == ENGINE_ROUND_FIRST)
        return start;
    double least = INFINITY;
    for (uint32_t i = 0; i < aim_count(trial); i++) {
        const struct traced_vertex *vertex = &trial->trace.vertices[i];
        double sigma = hypot(sqrt(fit->covariance[Z0][Z0]), vertex->sigma_z);
        double chi2 = pow((fit->value[Z0] - vertex->z) / sigma, 2);
        if (chi2 < least)
            start.z0_range = sqrt(2 * M_PI) * sigma * trial->trace.earlier_seeds / vertex->seeds;
        least = fmin(least, chi2);
    }
    start.chi2 += least;
    return start;
}
