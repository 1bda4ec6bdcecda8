// Kinks in a detector that has a field map, or layers of very different pitch. There the shared node cannot stand for
// the other two, so each pair of edges gets errors and an expected kink of its own.
#ifndef GBTS_KERNELS_SEED_UNEVEN_KINKS_H
#define GBTS_KERNELS_SEED_UNEVEN_KINKS_H

#include "kernels/seed/field.h"

// At right angles to the track: round the beam, and in the r-z plane.
struct node_variances {
    float across, along;
};

KERNEL_FN struct node_variances node_variances_of(const struct event *event, uint32_t node, float tau)
{
    uint32_t index = event->buffers.node_edges[node].layer;
    const struct layer *layer = &event->detector.layers[index];
    const struct layer_errors errors = event->detector.layer_errors[index];
    float along = layer->pitch_along * (layer->normal_r + layer->normal_z * tau);
    // A long cluster's ends do not place it much better than a pitch, at whatever angle.
    float along_squared =
        max_float(along * along / (1 + tau * tau), square(min_float(layer->pitch_along, layer->pitch_across)));
    struct node_variances variances = {event->cuts.hit_variance * square(layer->pitch_across) + square(errors.across),
                                       event->cuts.hit_variance * along_squared + square(errors.along)};
    return variances;
}

// The k of that edge, over half the curvature of its track at the origin. A track from the beam keeps its canonical
// angular momentum, so the sine of its angle to the radius goes with the flux that the radius encloses.
KERNEL_FN float edge_turning(const struct event *event, struct edge edge, uint32_t inner)
{
    float inner_r = event->buffers.node_edges[inner].r, outer_r = event->buffers.node_edges[edge.outer].r;
    float secant = sqrtf(1 + edge.k * edge.k * inner_r * outer_r);
    if (!event->detector.field_map.points)
        return secant;
    float z = 0.5F * (event->buffers.hits[inner].z + event->buffers.hits[edge.outer].z);
    return secant *
           max_float(field_at(&event->detector.field_map, 0.5F * (inner_r + outer_r), z).enclosed, WEAKEST_FIELD);
}

// What is the same for all that may follow an edge.
struct edge_ends {
    struct node_variances first, second;
    float turning;
};

KERNEL_FN struct edge_ends edge_ends_of(const struct event *event, uint32_t index)
{
    const struct edge edge = event->buffers.edges[index];
    uint32_t inner = event->buffers.edge_inner[index];
    struct edge_ends ends = {node_variances_of(event, inner, edge.tau), node_variances_of(event, edge.outer, edge.tau),
                             edge_turning(event, edge, inner)};
    return ends;
}

// What the three hits give the kink.
KERNEL_FN struct node_variances kink_variances_of(const struct event *event, const struct edge_ends *ends,
                                                  struct edge edge, struct edge next)
{
    const struct node_variances third = node_variances_of(event, next.outer, edge.tau);
    float before = square(edge.per_dr), both = square(edge.per_dr + next.per_dr), after = square(next.per_dr);
    struct node_variances sum = {before * ends->first.across + both * ends->second.across + after * third.across,
                                 before * ends->first.along + both * ends->second.along + after * third.along};
    return sum;
}

#endif
