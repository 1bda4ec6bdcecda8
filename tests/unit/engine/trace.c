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
        struct node node = event->buffers.nodes[i];
        struct hit hit = event->buffers.hits[i];
        struct tau_row tau = tau_range_unpack(node.tau_range);
        uint32_t id = event->buffers.node_point[i];
        struct point point = event->buffers.points[id];
        traced->nodes[i] = (struct traced_node){
            .source = output_source(event, id),
            .module = point.traits.module,
            .bin = event->buffers.node_bin[i],
            .x = hit.x,
            .y = hit.y,
            .z = node.z,
            .r = node.r,
            .phi = radians_of(node.phi),
            .tau_min = tau.min,
            .tau_max = tau.max,
            .position = {point.x, point.y, point.z},
            .shape = {hit.traits.axis, event->buffers.hit_length[i], hit.traits.merged, hit.traits.may_be_long,
                      hit.traits.may_be_short},
        };
    }
}

static void read_edges(const struct event *event)
{
    const struct buffers *buffers = &event->buffers;
    traced->edge_count = (uint32_t)event->tally->edges;
    traced->edges = zeroed(traced->edge_count, sizeof *traced->edges);
    for (uint32_t i = 0; i < traced->edge_count; i++) {
        struct edge edge = buffers->edges[i];
        struct chain chain = chain_unpack(buffers->chain[i]);
        struct node_edges outgoing = buffers->node_edges[buffers->edge_inner[i]];
        traced->edges[i] = (struct traced_edge){
            .inner = buffers->edge_inner[i],
            .outer = edge.outer,
            .is_bridge = node_edge_ordinal(outgoing, i) >= outgoing.edge_count,
            .tau = edge.tau,
            .k = edge.k,
            .is_cut_off = chain.length == 0,
            .next = chain.next == NONE ? TRACE_NO_EDGE : chain.next,
        };
    }
    for (uint32_t i = 0; i < event->tally->neighbour_lists; i++) {
        const struct neighbour_list *list = &buffers->neighbour_lists[i];
        struct traced_edge *edge = &traced->edges[list->edge];
        for (uint32_t k = 0; k < MAX_NEIGHBOURS && list->neighbour[k] != NONE; k = ++edge->neighbour_count) {
            edge->neighbour[k] = list->neighbour[k];
            edge->gain[k] = (double)list->gain[k] * QUALITY_STEP;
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
        const struct track *track = &event->buffers.tracks[i];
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
        uint64_t rank = event->buffers.survivors[i].rank, precedence = rank_of(0, rank_node(rank), rank_ordinal(rank));
        for (uint32_t track = 0; track < traced->track_count; track++)
            traced->tracks[track].won_its_hits |= traced->tracks[track].precedence == precedence;
    }
}

static void run_stage(const struct event *event, enum stage stage)
{
    cpu_run_stage(event, stage);
    if (stage != STAGE_OUTPUT)
        return;
    trace_free(traced);
    if (!event_has_stage(event, STAGE_EDGES) || event->tally->verdict != VERDICT_GOOD)
        return;
    if (!event->wants.measurements) // the engine numbers them only on request
        block_scan_array(event->buffers.tile_clusters, event->tally->tiles);
    read_nodes(event);
    read_edges(event);
    read_tracks(event);
    read_survivors(event);
}

static struct backend *open_backend(const struct resources *resources, struct engine_error *error)
{
    struct backend *backend = threaded_backend_open(resources, run_stage, error);
    if (backend)
        backend->keeps_buffers = true;
    return backend;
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
