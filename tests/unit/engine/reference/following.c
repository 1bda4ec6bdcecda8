// Each edge of the displaced round is followed inward, with every node tried at every step.
#include <string.h>

#include "client/toolkit/detector/field.h"
#include "tests/unit/engine/reference/reference.h"

#define MARGIN 0.03 // of a chi2

enum {
    THIRD_HITS = 4,
    SCORES = 126
};

// From the outside in.
struct path {
    struct hit_list hits;
    int score;
};

static double distance(const struct traced_node *a, const struct traced_node *b)
{
    return hypot(a->x - b->x, a->y - b->y);
}

static double direction(const struct traced_node *from, const struct traced_node *to)
{
    return atan2(to->y - from->y, to->x - from->x);
}

static double curvature_of(const struct traced_node *a, const struct traced_node *b, const struct traced_node *c)
{
    return 2 * sin(direction(b, c) - direction(a, b)) / distance(a, c);
}

static double variance_of(const struct trial *trial, const struct traced_node *node, double tau, bool in_z)
{
    const struct layer_outline *layer = outline_of(trial, node->module);
    const struct errors errors = errors_of(trial, node->module);
    double per_pitch = setting(trial, "hit-error-scale") / sqrt(12);
    return in_z ? pow(per_pitch * layer->pitch_along * (layer->along_z - tau * layer->along_r), 2) +
                      pow(errors.along, 2) * (1 + tau * tau)
                : pow(per_pitch * layer->pitch_across, 2) + pow(errors.across, 2);
}

// What a hit's error adds to a miss at `at`, where the track is the polynomial through that many of the hits.
static double extrapolation_variance(const struct trial *trial, const struct traced_node *const *hits,
                                     const double *paths, int count, double at, double tau, bool in_z)
{
    double sum = 0;
    for (int i = 0; i < count; i++) {
        double weight = 1;
        for (int j = 0; j < count; j++)
            weight *= j == i ? 1 : (at - paths[j]) / (paths[i] - paths[j]);
        sum += weight * weight * variance_of(trial, hits[i], tau, in_z);
    }
    return sum;
}

// At the middle of that many hits, for a track that goes straight outward, as a share of that at the origin.
static double bending_amid(const struct trial *trial, const struct traced_node *const *hits, int count, double tau)
{
    if (!trial->geometry->field_map)
        return 1;
    struct vector at = {trial->options.beam_x, trial->options.beam_y, 0};
    for (int i = 0; i < count; i++)
        at = (struct vector){at.x + hits[i]->x / count, at.y + hits[i]->y / count, at.z + hits[i]->z / count};
    const struct vector field = field_of_geometry(trial->geometry, (struct vector){vector_radius(at), 0, at.z});
    double share = (field.z - tau * field.x) / trial->geometry->field;
    return copysign(fmax(fabs(share), 0.1), share);
}

static double step_chi2(const struct trial *trial, const struct hit_list *hits, const struct traced_node *node)
{
    const struct traced_node *nodes = trial->trace.nodes, *end = &nodes[hits->node[hits->count - 1]];
    const struct traced_node *next = &nodes[hits->node[hits->count - 2]], *last = &nodes[hits->node[0]];
    const struct traced_node *const known[] = {end, next, last};
    bool is_bent = hits->count > 2 && trial->geometry->field != 0;
    double chord = distance(end, next), step = distance(end, node), tau = (next->z - end->z) / chord;
    double most = 2 * max_edge_k(trial), seen = curvature_of(node, end, next);
    double bending = bending_amid(trial, known, 1, tau);
    double curvature = is_bent ? curvature_of(end, next, last) * bending / bending_amid(trial, known, 3, tau)
                               : fmax(fmin(seen, most), -most);
    if (cos(direction(node, end) - direction(end, next)) <= 0 || cos(direction(node, end) - node->phi) <= 0)
        return INFINITY;

    const struct layer_outline *layer = outline_of(trial, end->module);
    double facing = fabs(layer->along_z * cos(direction(end, next) - end->phi) - layer->along_r * tau);
    double material = errors_of(trial, end->module).material * fmin(hypot(1, tau) / facing, 20);
    double kink = kink_variance(trial, fmin(fabs(curvature), most) / fabs(bending), material) * step * step;
    const double paths[] = {0, chord, chord + distance(next, last)};
    double across = variance_of(trial, node, tau, false) + kink * (1 + is_bent * pow((step + chord) / paths[2], 2)) +
                    extrapolation_variance(trial, known, paths, 2 + is_bent, -step, tau, false);
    double along = variance_of(trial, node, tau, true) + kink * (1 + tau * tau) +
                   extrapolation_variance(trial, known, paths, 2, -step, tau, true);
    return pow((seen - curvature) * step * (step + chord) / 2, 2) / across +
           pow(end->z - tau * step - node->z, 2) / along;
}

// Sets the best few steps, best first, and returns their number.
static size_t best_steps(const struct trial *trial, const struct path *path, size_t most, struct path *steps,
                         bool *is_torn)
{
    const struct trace *trace = &trial->trace;
    const struct traced_node *end = &trace->nodes[path->hits.node[path->hits.count - 1]];
    const bool *may_step = trace_steps_to(trace, end);
    double limit = 0.6 * setting(trial, "max-kink-chi2");
    size_t count = 0;
    for (uint32_t i = 0; i < trace->node_count; i++) {
        const struct traced_node *node = &trace->nodes[i];
        double chi2 =
            may_step[node->bin] && node->tau_min <= node->tau_max ? step_chi2(trial, &path->hits, node) : INFINITY;
        *is_torn |= fabs(chi2 - limit) < MARGIN;
        if (!(chi2 <= limit))
            continue;
        struct path step = *path;
        step.hits.node[step.hits.count++] = i;
        step.score += SCORES + 1 + (int)((1 - chi2 / limit) * SCORES);
        size_t place = count++;
        for (size_t other = 0; other < place; other++)
            *is_torn |= abs(steps[other].score - step.score) <= 1;
        for (; place > 0 && steps[place - 1].score <= step.score; place--)
            steps[place] = steps[place - 1];
        steps[place] = step;
        count = count > most ? most : count;
    }
    return count;
}

// From the inside out. It has no hits if the edge gives no candidate.
static struct hit_list follow(const struct trial *trial, const struct traced_edge *edge, bool *is_torn)
{
    const struct path start = {{2, {edge->outer, edge->inner}}, 0};
    struct path thirds[THIRD_HITS + 1], best = {0};
    bool among_thirds = false;
    size_t count = best_steps(trial, &start, THIRD_HITS, thirds, &among_thirds);
    for (size_t i = 0; i < count; i++) {
        struct path path = thirds[i], next[2];
        while (path.hits.count <= setting(trial, "max-level") && best_steps(trial, &path, 1, next, is_torn))
            path = next[0];
        *is_torn |= path.hits.count >= 4 && abs(path.score - best.score) <= 2;
        if (path.hits.count >= 4 && path.score > best.score)
            best = path;
    }
    *is_torn |= among_thirds && count == THIRD_HITS;
    struct hit_list hits = {best.hits.count, {0}};
    for (uint32_t i = 0; i < hits.count; i++)
        hits.node[i] = best.hits.node[hits.count - 1 - i];
    return hits;
}

void check_following(const struct trial *trial, struct coverage *seen)
{
    const struct trace *trace = &trial->trace;
    uint32_t matched = 0;
    for (const struct traced_edge *edge = trace->edges; edge < trace->edges + trace->edge_count; edge++) {
        bool is_torn = false;
        const struct hit_list wanted = follow(trial, edge, &is_torn);
        struct hit_list found = {0};
        for (const struct hit_list *own = trace->candidates; own < trace->candidates + trace->candidate_count; own++)
            if (own->node[own->count - 1] == edge->outer && own->node[own->count - 2] == edge->inner)
                found = *own;
        bool agrees = memcmp(&wanted, &found, sizeof found) == 0;
        EXPECT(agrees || is_torn, "the edge from %u to %u is followed to %u hits, but should be to %u", edge->inner,
               edge->outer, found.count, wanted.count);
        matched += found.count > 0;
        seen->doubtful += !agrees;
        seen->special += found.count > 4;
    }
    ck_assert_uint_eq(matched, trace->candidate_count);
    seen->items += matched;
}
