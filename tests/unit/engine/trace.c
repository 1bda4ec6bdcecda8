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
        struct chain chain = chain_unpack(event_has_stage(event, STAGE_CHAINS) ? buffers->chain[i] : CHAIN_END, i);
        struct node_edges outgoing = buffers->node_edges[buffers->edge_inner[i]];
        traced->edges[i] = (struct traced_edge){
            .inner = buffers->edge_inner[i],
            .outer = edge.outer,
            .is_bridge = node_edge_ordinal(outgoing, i) >= outgoing.edge_count,
            .tau = edge.tau,
            .k = edge.k,
            .is_cut_off = chain.length == 0,
            .next = chain.length > 1 ? buffers->next_edge[i] : TRACE_NO_EDGE,
        };
    }
    for (uint32_t i = 0; event_has_stage(event, STAGE_CHAINS) && i < event->tally->neighbour_lists; i++) {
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

// The track itself may have lost its first hit.
static struct hit_list chain_of(const struct buffers *buffers, uint32_t track)
{
    struct hit_list hits = {0};
    hits.count = chain_list_nodes(buffers, buffers->chain[buffers->track_edge[track]] & ~CHAIN_END, hits.node);
    return hits;
}

static void read_tracks(const struct event *event)
{
    const struct tally *tally = event->tally;
    bool *has_won = zeroed(tally->tracks, sizeof *has_won);
    for (uint32_t i = 0; i < tally->accepted; i++)
        has_won[event->buffers.survivors[i].track] = true;
    traced->candidates = zeroed(tally->tracks, sizeof *traced->candidates);
    traced->tracks = zeroed(tally->tracks, sizeof *traced->tracks);
    for (uint32_t i = 0; i < tally->tracks; i++) {
        const struct track *track = &event->buffers.tracks[i];
        struct hit_list hits = {track->hit_count, {0}};
        memcpy(hits.node, track->node, hits.count * sizeof *hits.node);
        if (i >= tally->earlier_tracks)
            traced->candidates[traced->candidate_count++] =
                track->round == ENGINE_ROUND_DISPLACED ? hits : chain_of(&event->buffers, i);
        if (track->rank != 0)
            traced->tracks[traced->track_count++] = (struct traced_track){
                .hits = hits,
                .round = track->round,
                .quality = rank_quality(track->rank),
                .precedence = rank_of(0, rank_node(track->rank), rank_ordinal(track->rank)),
                .fit = fit_of(track),
                .seed_hits = {track->seed_hits[0], track->seed_hits[1]},
                .won_its_hits = has_won[i],
            };
    }
    free(has_won);
}

static void read_earlier_rounds(const struct event *event)
{
    const struct tally *tally = event->tally;
    traced->earlier_counts = tally->counts;
    traced->earlier_counts.edges = (uint32_t)(tally->earlier_edges + tally->edges);
    traced->earlier_counts.candidates = tally->tracks;
    traced->earlier_seeds = tally->seeds;
    traced->vertex_count = min_u32(tally->vertices, ENGINE_MAX_NEAR_VERTICES);
    for (uint32_t i = 0; i < traced->vertex_count; i++) {
        const struct vertex vertex = event->buffers.vertices[i];
        traced->vertices[i] = (struct traced_vertex){vertex.z, vertex.sigma_z, vertex.seeds};
    }
}

static void read_steps(const struct detector *detector)
{
    size_t bins = traced->bins = detector->bin_count;
    traced->last_steps = zeroed(LINK_SECTORS * bins * bins, sizeof(bool));
    traced->steps = zeroed(LINK_SECTORS * bins * bins, sizeof(bool));
    for (size_t row = 0; row < bins * LINK_SECTORS; row++) {
        const struct span last = detector->links[row], inward = detector->bridge_links[row / LINK_SECTORS * 2 + 1];
        uint32_t bit = BRIDGE_BIN_BITS + (row % LINK_SECTORS >> (BRIDGE_SECTOR_SHIFT - LINK_SECTOR_SHIFT));
        for (uint32_t link = last.begin; link < last.end; link++)
            traced->last_steps[row * bins + detector->link_outer[link]] = true;
        for (uint32_t link = inward.begin; link < inward.end; link++)
            traced->steps[row * bins + (detector->link_outer[link] & BRIDGE_BIN_MASK)] =
                detector->link_outer[link] >> bit & 1;
    }
}

static size_t row_of(const struct trace *trace, const struct traced_node *node)
{
    return ((size_t)node->bin * LINK_SECTORS + (size_t)(node->phi / (2 * M_PI) * LINK_SECTORS)) * trace->bins;
}

const bool *trace_last_steps_from(const struct trace *trace, const struct traced_node *node)
{
    return trace->last_steps + row_of(trace, node);
}

const bool *trace_steps_to(const struct trace *trace, const struct traced_node *node)
{
    return trace->steps + row_of(trace, node);
}

static void run_stage(const struct event *event, enum stage stage)
{
    if (stage == STAGE_RUNS)
        trace_free(traced);
    if (stage == STAGE_LEFTOVERS && event->tally->verdict == VERDICT_GOOD)
        read_earlier_rounds(event);
    cpu_run_stage(event, stage);
    if (stage != STAGE_OUTPUT || !event_has_stage(event, STAGE_EDGES) || event->tally->verdict != VERDICT_GOOD)
        return;
    if (!event->wants.measurements) // the engine numbers them only on request
        block_scan_array(event->buffers.tile_clusters, event->tally->tiles);
    traced->round = event->round;
    read_nodes(event);
    read_edges(event);
    read_tracks(event);
    if (event->round == ENGINE_ROUND_DISPLACED)
        read_steps(&event->detector);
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
    free(trace->last_steps);
    free(trace->steps);
    *trace = (struct trace){0};
}
