#include "tests/unit/engine/trace.h"

#include "kernels/host/state.h"
#include "kernels/stages.h"
#include "tests/support/expect.h"

_Static_assert((int)TRACE_MAX_NEIGHBOURS >= MAX_NEIGHBOURS && (int)TRACE_MAX_HITS >= MAX_HITS, "a trace holds any");

static struct trace *traced;

static double radians_of(uint32_t azimuth)
{
    return azimuth * (2 * M_PI / 4294967296.0);
}

static void read_nodes(const struct event *event)
{
    traced->node_count = event->tally->nodes;
    traced->nodes = zeroed(traced->node_count, sizeof *traced->nodes);
    for (uint32_t i = 0; i < traced->node_count; i++) {
        struct node node = event->seed.nodes[i];
        struct hit hit = event->seed.hits[i];
        struct tau_row tau = tau_range_unpack(node.tau_range);
        uint32_t id = event->seed.node_point[i];
        traced->nodes[i] = (struct traced_node){
            .source = output_source(event, id),
            .module = event->cluster.points[id].module,
            .bin = event->seed.node_bin[i],
            .x = hit.x,
            .y = hit.y,
            .z = node.z,
            .r = node.r,
            .phi = radians_of(node.phi),
            .tau_min = tau.min,
            .tau_max = tau.max,
            .merged = hit.merged,
        };
    }
}

static void read_edges(const struct event *event)
{
    const struct seed_buffers *buffers = &event->seed;
    traced->edge_count = (uint32_t)event->tally->edges;
    traced->edges = zeroed(traced->edge_count, sizeof *traced->edges);
    for (uint32_t i = 0; i < traced->edge_count; i++) {
        struct edge edge = buffers->edges[i];
        struct chain chain = chain_unpack(buffers->chain[i]);
        traced->edges[i] = (struct traced_edge){
            .inner = buffers->edge_inner[i],
            .outer = edge.outer,
            .tau = edge.tau,
            .k = edge.k,
            .is_cut_off = chain.length == 0,
            .next = chain.next == NONE ? TRACE_NO_EDGE : chain.next,
        };
    }
    for (uint32_t i = 0; i < event->tally->fans; i++) {
        const struct fan *fan = &buffers->fans[i];
        struct traced_edge *edge = &traced->edges[fan->edge];
        for (uint32_t k = 0; k < MAX_NEIGHBOURS && fan->neighbour[k] != NONE; k = ++edge->neighbour_count) {
            edge->neighbour[k] = fan->neighbour[k];
            edge->gain[k] = (double)fan->gain[k] * QUALITY_STEP;
        }
    }
}

static struct fitted fit_of(const struct track *track)
{
    const struct parameters *at = &track->parameters;
    const struct covariance *c = &track->covariance;
    return (struct fitted){
        {at->curvature, radians_of(at->phi), at->eta, at->z0, track->d0},
        {
            {c->curvature, c->phi_curvature, 0, 0, c->d0_curvature},
            {c->phi_curvature, c->phi, 0, 0, c->d0_phi},
            {0, 0, c->eta, c->z0_eta, 0},
            {0, 0, c->z0_eta, c->z0, 0},
            {c->d0_curvature, c->d0_phi, 0, 0, c->d0},
        },
        track->chi2,
    };
}

static void read_tracks(const struct event *event)
{
    traced->candidate_count = event->tally->tracks;
    traced->candidates = zeroed(traced->candidate_count, sizeof *traced->candidates);
    traced->tracks = zeroed(traced->candidate_count, sizeof *traced->tracks);
    for (uint32_t i = 0; i < traced->candidate_count; i++) {
        const struct track *track = &event->seed.tracks[i];
        struct hit_list *hits = &traced->candidates[i];
        hits->count = track->hit_count;
        memcpy(hits->node, track->node, hits->count * sizeof *hits->node);
        if (track->rank != 0)
            traced->tracks[traced->track_count++] = (struct traced_track){
                .hits = *hits,
                .quality = rank_quality(track->rank),
                .precedence = rank_of(0, rank_node(track->rank), rank_ordinal(track->rank)),
                .fit = fit_of(track),
                .seed_hits = {track->seed_hits[0], track->seed_hits[1]},
            };
    }
}

static void read_survivors(const struct event *event)
{
    for (uint32_t i = 0; i < event->tally->accepted; i++) {
        uint64_t rank = event->seed.survivors[i].rank, precedence = rank_of(0, rank_node(rank), rank_ordinal(rank));
        for (uint32_t track = 0; track < traced->track_count; track++)
            traced->tracks[track].won_its_hits |= traced->tracks[track].precedence == precedence;
    }
}

static void after_stage(const struct event *event, enum stage stage)
{
    if (!event->wants.seeds || event->tally->verdict != VERDICT_GOOD)
        return;
    if (stage == STAGE_TRACKS) {
        read_edges(event);
        read_tracks(event);
    } else if (stage == STAGE_MERGE) {
        if (!event->wants.measurements) // the engine numbers them only on request
            block_scan_array(event->cluster.tile_clusters, event->tally->tiles);
        read_nodes(event);
        read_survivors(event);
    }
}

static void run_stages(const struct event *event)
{
    trace_free(traced);
#define RUN_STAGE(id, function, ...)     \
    if (stage_begins(event, STAGE_##id)) \
        function(event);                 \
    after_stage(event, STAGE_##id);
    STAGE_LIST(RUN_STAGE)
}

static struct backend *open_backend(const struct resources *resources, struct engine_error *error)
{
    return threaded_backend_open(resources, run_stages, error);
}

struct engine *trace_engine_create(const struct engine_config *config, struct trace *trace, struct engine_error *error)
{
    traced = trace;
    return engine_create_on(config, open_backend, error);
}

void trace_free(struct trace *trace)
{
    free(trace->nodes);
    free(trace->edges);
    free(trace->candidates);
    free(trace->tracks);
    *trace = (struct trace){0};
}
