// Every path from every edge is walked to its end. Gains are whole steps, so their sums must agree exactly. Between
// equal sums the engine may choose.
#include <string.h>

#include "tests/unit/engine/reference/reference.h"

#define MARGIN 1e-3 // mm

struct paths {
    double best_sum;
    uint32_t most_edges;
};

static void walk_all(const struct traced_edge *edges, uint32_t index, struct paths so_far, struct paths *found)
{
    const struct traced_edge *edge = &edges[index];
    so_far.most_edges++;
    found->best_sum = fmax(found->best_sum, so_far.best_sum);
    found->most_edges = so_far.most_edges > found->most_edges ? so_far.most_edges : found->most_edges;
    for (uint32_t i = 0; i < edge->neighbour_count; i++)
        walk_all(edges, edge->neighbour[i], (struct paths){so_far.best_sum + edge->gain[i], so_far.most_edges}, found);
}

struct choice {
    struct hit_list hits;
    uint32_t last_edge;
    double sum;
};

// The chain that the engine chose for that edge.
static struct choice choice_of(const struct traced_edge *edges, uint32_t first)
{
    struct choice choice = {{2, {edges[first].inner, edges[first].outer}}, first, 0};
    for (const struct traced_edge *edge = &edges[first]; edge->next != TRACE_NO_EDGE; edge = &edges[edge->next]) {
        uint32_t place = 0;
        while (place < edge->neighbour_count && edge->neighbour[place] != edge->next)
            place++;
        EXPECT(place < edge->neighbour_count && choice.hits.count < TRACE_MAX_HITS, "edge %u's chain is no path",
               first);
        choice.sum += edge->gain[place];
        choice.last_edge = edge->next;
        choice.hits.node[choice.hits.count++] = edges[edge->next].outer;
    }
    return choice;
}

void check_chains(const struct trial *trial, struct coverage *seen)
{
    const struct traced_edge *edges = trial->trace.edges;
    uint32_t max_level = (uint32_t)setting(trial, "max-level"), cut_off = 0;
    for (uint32_t i = 0; i < trial->trace.edge_count; i++) {
        struct paths paths = {0};
        walk_all(edges, i, paths, &paths);
        EXPECT(edges[i].is_cut_off == (paths.most_edges > max_level), "edge %u starts a chain of %u, and is wrongly %s",
               i, paths.most_edges, edges[i].is_cut_off ? "cut off" : "kept");
        EXPECT_NEAR(choice_of(edges, i).sum, edges[i].is_cut_off ? 0 : paths.best_sum, 0);
        cut_off += edges[i].is_cut_off;
        seen->items += edges[i].neighbour_count > 1;
    }
    ck_assert_uint_eq(trial->result.counts.level_cap_hits, cut_off);
    seen->special += cut_off;
}

static uint32_t first_edge_of(const struct trace *trace, const struct hit_list *hits)
{
    uint32_t i = 0;
    while (i < trace->edge_count && (trace->edges[i].inner != hits->node[0] || trace->edges[i].outer != hits->node[1]))
        i++;
    EXPECT(i < trace->edge_count, "a candidate starts with no edge");
    return i;
}

// Its sum, with the bonus for a start in the outer half of a barrel. `leeway` moves that line inward.
static double merit_of(const struct trial *trial, const struct choice *choice, double leeway)
{
    const struct traced_node *first = &trial->trace.nodes[choice->hits.node[0]];
    const struct layer_outline *layer = outline_of(trial, first->module);
    bool is_outer = first->r + leeway > fabs(layer->r * layer->along_z - layer->z * layer->along_r);
    bool in_barrel = layer_of(trial, first->module)->type == GBTS__LAYER__TYPE__BARREL;
    return choice->sum + (in_barrel && is_outer && !trial->options.triplets ? 1 : 0);
}

bool starts_badly(const struct trace *trace, const struct hit_list *hits)
{
    uint32_t first = first_edge_of(trace, hits);
    double rest = choice_of(trace->edges, trace->edges[first].next).sum;
    return hits->count > 3 && choice_of(trace->edges, first).sum - rest + 5 <= rest / (hits->count - 3);
}

void check_candidates(const struct trial *trial, struct coverage *seen)
{
    const struct trace *trace = &trial->trace;
    uint32_t min_hits = trial->options.min_hits ? trial->options.min_hits : 4, roots = 0, last_edges = 0;
    double *best_sum = zeroed(trace->edge_count, sizeof *best_sum); // of the roots that end there
    for (uint32_t i = 0; i < trace->edge_count; i++) {
        struct choice choice = choice_of(trace->edges, i);
        double least_of_three = floor(64 * (setting(trial, "hit-reward") - setting(trial, "three-hit-chi2") / 2)) / 64;
        if (choice.hits.count < min_hits || (choice.hits.count == 3 && choice.sum < least_of_three))
            continue;
        roots++;
        last_edges += best_sum[choice.last_edge] == 0;
        best_sum[choice.last_edge] = fmax(best_sum[choice.last_edge], merit_of(trial, &choice, -MARGIN));
    }
    ck_assert_uint_eq(trial->result.counts.roots, roots);
    ck_assert_uint_eq(trial->result.counts.candidates, last_edges);
    ck_assert_uint_eq(trace->candidate_count, last_edges);
    for (uint32_t i = 0; i < trace->candidate_count; i++) {
        struct choice choice = choice_of(trace->edges, first_edge_of(trace, &trace->candidates[i]));
        EXPECT(choice.hits.count >= min_hits && memcmp(&choice.hits, &trace->candidates[i], sizeof choice.hits) == 0,
               "candidate %u is no root's chain", i);
        EXPECT(best_sum[choice.last_edge] > 0 && merit_of(trial, &choice, MARGIN) >= best_sum[choice.last_edge],
               "candidate %u is not the one best chain to its last edge", i);
        best_sum[choice.last_edge] = 0; // so that a second candidate there fails
    }
    seen->items += roots;
    seen->special += roots - last_edges;
    free(best_sum);
}
