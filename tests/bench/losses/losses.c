#include "tests/bench/losses/losses.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/stages.h"

const char *const loss_names[] = {
    "nodes: merged or too wide a cluster",
    "edges",
    "connections",
    "chains: another was better",
    "fit",
    "bidding",
    "merging",
    "choice of triplet",
    "found",
};

const char *const fake_names[] = {
    "three hits, passed by the fit",
    "hits of many particles, passed by the fit",
    "part of a particle, won the bidding over a true track",
    "part of a particle that had no true track",
    "a wrong triplet of a true track",
};

struct tracer {
    const struct event *event;
    const struct loss_input *input;
    uint32_t *owner;    // by node: an index into the truth's particles, or NONE
    enum loss *reached; // by particle
};

static void reach(const struct tracer *tracer, uint32_t particle, enum loss step)
{
    if (particle != NONE && tracer->reached[particle] < step)
        tracer->reached[particle] = step;
}

// The particle that those of the nodes with a bit in `chosen` match, or NONE.
static uint32_t match(const struct tracer *tracer, const uint32_t *node, uint32_t count, uint32_t chosen)
{
    uint64_t owners[MAX_HITS];
    size_t used = 0;
    for (uint32_t i = 0; i < count; i++)
        if (chosen >> i & 1)
            owners[used++] = tracer->owner[node[i]] + 1U;
    return (uint32_t)matched_particle(owners, used) - 1;
}

static uint32_t edge_owner(const struct tracer *tracer, uint32_t index)
{
    uint32_t owner = tracer->owner[tracer->event->buffers.edge_inner[index]];
    return owner == tracer->owner[tracer->event->buffers.edges[index].outer] ? owner : NONE;
}

// layer_bits is scratch, by particle.
static void trace_nodes(const struct tracer *tracer, uint64_t *layer_bits)
{
    const struct event *event = tracer->event;
    const struct truth *truth = tracer->input->truth;
    for (uint32_t node = 0; node < event->tally->nodes; node++) {
        const struct point *point = &event->buffers.points[event->buffers.node_point[node]];
        uint64_t id = truth_particle_at(tracer->input->index, (struct vector){point->x, point->y, point->z});
        const struct truth_particle *particle = truth_find_particle(truth, id);
        uint32_t owner = tracer->owner[node] = particle ? (uint32_t)(particle - truth->particles) : NONE;
        if (owner == NONE)
            continue;
        layer_bits[owner] |= UINT64_C(1) << event->detector.modules[point->traits.module].layer % 64;
        if ((uint32_t)__builtin_popcountll(layer_bits[owner]) >= event->cuts.min_hits)
            reach(tracer, owner, LOST_IN_EDGES);
    }
}

// Whether `more` edges of the same particle follow this one. With `lists`, by edge, they must be its neighbours.
static bool goes_on(const struct tracer *tracer, uint32_t edge, uint32_t more,
                    const struct neighbour_list *const *lists)
{
    const struct buffers *buffers = &tracer->event->buffers;
    struct node_edges outgoing = buffers->node_edges[buffers->edges[edge].outer];
    uint32_t count = !lists ? node_edge_count(outgoing) : lists[edge] ? MAX_NEIGHBOURS : 0;
    for (uint32_t i = 0; more > 0 && i < count; i++) {
        uint32_t next = lists ? lists[edge]->neighbour[i] : node_edge_at(outgoing, i);
        if (next != NONE && edge_owner(tracer, next) != NONE && goes_on(tracer, next, more - 1, lists))
            return true;
    }
    return more == 0;
}

// lists is scratch, by edge.
static void trace_graph(const struct tracer *tracer, const struct neighbour_list **lists)
{
    const struct event *event = tracer->event;
    for (uint32_t i = 0; i < event->tally->neighbour_lists; i++)
        lists[event->buffers.neighbour_lists[i].edge] = &event->buffers.neighbour_lists[i];
    uint32_t more = event->cuts.min_hits - 2;
    for (uint32_t edge = 0; edge < event->tally->edges; edge++) {
        uint32_t owner = edge_owner(tracer, edge);
        if (owner != NONE && goes_on(tracer, edge, more, NULL))
            reach(tracer, owner, goes_on(tracer, edge, more, lists) ? LOST_IN_CHAINS : LOST_IN_CONNECTIONS);
    }
}

static uint32_t track_owner(const struct tracer *tracer, uint32_t index, uint32_t chosen)
{
    const struct track *track = &tracer->event->buffers.tracks[index];
    return match(tracer, track->node, track->hit_count, chosen);
}

static void trace_tracks(const struct tracer *tracer)
{
    const struct buffers *buffers = &tracer->event->buffers;
    const struct tally *tally = tracer->event->tally;
    for (uint32_t track = 0; track < tally->tracks; track++)
        reach(tracer, track_owner(tracer, track, UINT32_MAX),
              buffers->tracks[track].rank ? LOST_IN_BIDDING : LOST_IN_FIT);
    for (uint32_t i = 0; i < tally->accepted; i++)
        reach(tracer, track_owner(tracer, buffers->survivors[i].track, UINT32_MAX), LOST_IN_MERGING);
    for (uint32_t i = 0; i < tally->seeds; i++) {
        reach(tracer, track_owner(tracer, buffers->seeds[i].track, UINT32_MAX), LOST_IN_TRIPLETS);
        reach(tracer, track_owner(tracer, buffers->seeds[i].track, buffers->seeds[i].hits), FOUND);
    }
}

static enum fake kind_of_fake(const struct tracer *tracer, struct seed seed)
{
    const struct track *track = &tracer->event->buffers.tracks[seed.track];
    if (track->hit_count == 3)
        return FAKE_OF_THREE_HITS;
    if (track_owner(tracer, seed.track, UINT32_MAX) != NONE)
        return FAKE_TRIPLET;
    for (uint32_t i = 0; i < track->hit_count; i++) {
        uint32_t owner = tracer->owner[track->node[i]], given = 0;
        for (uint32_t j = 0; j < track->hit_count; j++)
            given += tracer->owner[track->node[j]] == owner;
        if (owner != NONE && 2 * given >= track->hit_count)
            return tracer->reached[owner] >= LOST_IN_BIDDING ? FAKE_OVER_TRUE_TRACK : FAKE_FOR_WANT_OF_TRUE_TRACK;
    }
    return FAKE_UNRELATED;
}

static void list_loss(const struct tracer *tracer, uint32_t index)
{
    const struct truth_particle *particle = &tracer->input->truth->particles[index];
    const double *p = particle->momentum, *v = particle->vertex, pt = hypot(p[0], p[1]);
    printf("particle %" PRIu64 ", lost in %s: pT %.0f, eta %.2f, d0 %.2f, z0 %.1f\n", particle->id,
           loss_names[tracer->reached[index]], pt, asinh(p[2] / pt), (v[1] * p[0] - v[0] * p[1]) / pt, v[2]);
    const struct event *event = tracer->event;
    for (uint32_t i = 0; i < event->tally->nodes; i++) {
        if (tracer->owner[i] != index)
            continue;
        struct node node = event->buffers.nodes[i];
        struct tau_row range = tau_range_unpack(node.tau_range);
        printf("  node %u: layer %u, r %.2f, phi %.4f, z %.2f, |tau| %.2f of %.2f to %.2f; true edges to", i,
               event->detector.bin_layer[event->buffers.node_bin[i]], node.r, azimuth_radians(node.phi), node.z,
               fabs(p[2] / pt), range.min, range.max);
        struct node_edges outgoing = event->buffers.node_edges[i];
        for (uint32_t ordinal = 0; ordinal < node_edge_count(outgoing); ordinal++)
            if (edge_owner(tracer, node_edge_at(outgoing, ordinal)) != NONE)
                printf(" %u", event->buffers.edges[node_edge_at(outgoing, ordinal)].outer);
        printf("\n");
    }
}

static void count_losses(const struct tracer *tracer, struct losses *losses)
{
    const struct loss_input *input = tracer->input;
    for (uint32_t i = 0; i < input->truth->particle_count; i++) {
        uint32_t layers = input->index->layers_hit[i];
        if (layers < 3 || !is_target(&input->truth->particles[i], input->min_pt))
            continue;
        losses->particles[layers == 3][tracer->reached[i]]++;
        if (input->lists_losses && tracer->reached[i] != FOUND && layers >= tracer->event->cuts.min_hits)
            list_loss(tracer, i);
    }
    for (uint32_t i = 0; i < tracer->event->tally->seeds; i++) {
        struct seed seed = tracer->event->buffers.seeds[i];
        if (track_owner(tracer, seed.track, seed.hits) == NONE)
            losses->fakes[kind_of_fake(tracer, seed)]++;
    }
}

bool losses_add_event(const struct event *event, const struct loss_input *input, struct losses *losses)
{
    size_t particles = input->truth->particle_count + 1;
    struct tracer tracer = {event, input, calloc(event->tally->nodes + 1, sizeof *tracer.owner),
                            calloc(particles, sizeof *tracer.reached)};
    uint64_t *layer_bits = calloc(particles, sizeof *layer_bits);
    const struct neighbour_list **lists = calloc(event->tally->edges + 1, sizeof(struct neighbour_list *));
    bool has_memory = tracer.owner && tracer.reached && layer_bits && lists;
    if (has_memory) {
        trace_nodes(&tracer, layer_bits);
        trace_graph(&tracer, lists);
        trace_tracks(&tracer);
        count_losses(&tracer, losses);
    }
    free(tracer.owner);
    free(tracer.reached);
    free(layer_bits);
    free(lists);
    return has_memory;
}
