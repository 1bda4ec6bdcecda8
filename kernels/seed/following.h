// Finds the tracks that miss the beam. Near it, their edges would need windows so wide that nearly all pairs were
// edges. So edges are made only between a track's last two layers, and followed inward. Two hits leave the curvature
// open, so an edge keeps a few third hits. Each fixes a helix, along which every further step takes the best node.
#ifndef GBTS_KERNELS_SEED_FOLLOWING_H
#define GBTS_KERNELS_SEED_FOLLOWING_H

#include "kernels/seed/steps.h"

// The edge's list of neighbours holds its step_choices.
KERNEL_FN void edge_find_third_hits(const struct event *event, uint32_t edge, uint32_t *debt)
{
    uint32_t inner = event->buffers.edge_inner[edge], outer = event->buffers.edges[edge].outer;
    const struct step_choices choices = steps_find(event, inner, outer, outer, true, debt);
    if (choices.count == 0)
        return;
    if (choices.count > MAX_NEIGHBOURS)
        atomic_next(&event->tally->counts.neighbour_cap_hits);
    struct neighbour_list list = {{0}, {0}, edge, inner};
    for (uint32_t i = 0; i < MAX_NEIGHBOURS; i++)
        list.neighbour[i] = choices.best[i];
    uint32_t index = atomic_next(&event->tally->neighbour_lists);
    if (index < event->capacity.neighbour_lists)
        event->buffers.neighbour_lists[index] = list;
    else
        event_fail(event, STAGE_THIRD_HITS, 0, FAILURE_LIST_CAPACITY);
}

KERNEL_FN void find_third_hits(const struct event *event, NO_SCRATCH)
{
    uint32_t debt = 0, edge_count = (uint32_t)event->tally->edges;
    FOR_EACH_UNEVEN_GRID_ITEM(edge, edge_count)
        if (!stop_is_asked(event->stop))
            edge_find_third_hits(event, edge, &debt);
    work_settle(event, STAGE_THIRD_HITS, debt);
}

// From the outside in.
struct trail {
    uint32_t count, node[MAX_HITS];
    uint32_t score; // of its steps, each with STEP_SCORES more
};

KERNEL_FN void trail_follow(const struct event *event, struct trail *trail, uint32_t choice, uint32_t *debt)
{
    while (choice) {
        trail->node[trail->count++] = choice & NODE_MASK;
        trail->score += STEP_SCORES + (choice >> NODE_BITS);
        if (trail->count > (uint32_t)event->cuts.physics.max_level)
            return;
        choice =
            steps_find(event, choice & NODE_MASK, trail->node[trail->count - 2], trail->node[0], false, debt).best[0];
    }
}

// The edge's inner node and ordinal break ties between tracks.
KERNEL_FN void trail_store(const struct event *event, const struct trail *trail, uint32_t edge)
{
    uint32_t index = atomic_next(&event->tally->tracks), inner = trail->node[1];
    if (index >= event->capacity.tracks) {
        event_fail(event, STAGE_FOLLOW, 0, FAILURE_TRACK_CAPACITY);
        return;
    }
    struct track *track = &event->buffers.tracks[index];
    track->rank = rank_of(0, inner, node_edge_ordinal(event->buffers.node_edges[inner], edge));
    track->hit_count = trail->count;
    for (uint32_t i = 0; i < trail->count; i++)
        track->node[i] = trail->node[trail->count - 1 - i];
}

KERNEL_FN void follow_edge(const struct event *event, const struct neighbour_list *list, uint32_t *debt)
{
    struct trail best = {0, {0}, 0};
    NOT_UNROLLED
    for (uint32_t i = 0; i < MAX_NEIGHBOURS && list->neighbour[i]; i++) {
        struct trail trail = {2, {event->buffers.edges[list->edge].outer, list->inner}, 0};
        trail_follow(event, &trail, list->neighbour[i], debt);
        if (trail.count >= MIN_DISPLACED_HITS && trail.score > best.score)
            best = trail;
    }
    if (best.count > 0)
        trail_store(event, &best, list->edge);
}

KERNEL_FN void follow_edges(const struct event *event, NO_SCRATCH)
{
    uint32_t debt = 0, count = event->tally->neighbour_lists;
    FOR_EACH_UNEVEN_GRID_ITEM(index, count)
        if (!stop_is_asked(event->stop))
            follow_edge(event, &event->buffers.neighbour_lists[index], &debt);
    work_settle(event, STAGE_FOLLOW, debt);
}

#endif
