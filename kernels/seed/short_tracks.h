// Chance makes many chains of three or four hits that a fit cannot tell from tracks. So a short track must also show
// the right cluster shapes, and pays for the layers that it crossed without a hit.
#ifndef GBTS_KERNELS_SEED_SHORT_TRACKS_H
#define GBTS_KERNELS_SEED_SHORT_TRACKS_H

#include "kernels/seed/points.h"

enum {
    MAX_SHORT_HITS = 4
};

// A cluster's range of |tau| is about this many standard deviations wide. Some lie far out.
#define SHAPE_RANGE_SIGMAS 7.0F
#define MAX_SHAPE_CHI2 8.0F
// mm. A track this near a layer's end may have passed it by.
#define HOLE_MARGIN 3.0F

KERNEL_FN float shape_chi2(const struct event *event, uint32_t node, float tau)
{
    const struct hit hit = event->buffers.hits[node];
    const struct point *point = &event->buffers.points[event->buffers.node_point[node]];
    const struct layer *layer = &event->detector.layers[event->detector.modules[point->module].layer];
    float per_r = 1 / length_of(hit.x, hit.y);
    struct tau_row range = point_tau_range(event, point, layer, hit.x * per_r, hit.y * per_r);
    // A table gives limits, and not the spread within them.
    if (hit.merged || range.max >= event->cuts.physics.max_tau || layer->tau_rows > 0)
        return 1; // the shape says nothing, so it costs the mean
    float pull = (fabsf(tau) - 0.5F * (range.min + range.max)) * SHAPE_RANGE_SIGMAS / (range.max - range.min);
    return min_float(pull * pull, MAX_SHAPE_CHI2);
}

// The radius at which the track crosses the layer, or 0.
KERNEL_FN float layer_crossing(const struct layer *layer, float z0, float tau)
{
    float r = (layer->depth - layer->normal_z * z0) / (layer->normal_r + layer->normal_z * tau);
    float along = layer->normal_r * (z0 + tau * r) - layer->normal_z * r;
    return r > 0 && along > layer->along_min + HOLE_MARGIN && along < layer->along_max - HOLE_MARGIN ? r : 0;
}

KERNEL_FN float holes_chi2(const struct event *event, const struct track *track, float tau)
{
    uint32_t layer_hit[MAX_SHORT_HITS], last = track->hit_count - 1, holes = 0;
    for (uint32_t i = 0; i < MAX_SHORT_HITS; i++)
        layer_hit[i] = event->buffers.node_edges[track->node[min_u32(i, last)]].layer;
    float last_r = event->buffers.node_edges[track->node[last]].r, z0 = track->parameters.z0;
    bool stopped = false;
    for (uint32_t layer = 0; layer < event->detector.layer_count; layer++) {
        float r = layer_crossing(&event->detector.layers[layer], z0, tau);
        bool missed = r > 0;
        for (uint32_t i = 0; i < MAX_SHORT_HITS; i++)
            missed &= layer != layer_hit[i];
        holes += missed && r < last_r;
        stopped |= missed && r >= last_r;
    }
    // A particle that has stopped misses all further layers, so those count as one.
    return event->cuts.physics.hole_chi2 * (float)holes + (stopped ? event->cuts.physics.stop_chi2 : 0);
}

// What is added to the chi2 of a fitted track. Right shapes add nothing, on average.
KERNEL_FN float short_track_chi2(const struct event *event, const struct track *track)
{
    const struct node first = event->buffers.nodes[track->node[0]];
    const struct node last = event->buffers.nodes[track->node[track->hit_count - 1]];
    float tau = (last.z - first.z) / (last.r - first.r), chi2 = holes_chi2(event, track, tau);
    for (uint32_t i = 0; i < MAX_SHORT_HITS; i++)
        if (i < track->hit_count)
            chi2 += shape_chi2(event, track->node[i], tau) - 1;
    return chi2;
}

#endif
