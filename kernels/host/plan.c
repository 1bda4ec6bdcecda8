#include "kernels/host/plan.h"

#include "kernels/device/arena.h"

// Cells to a cluster, as pixel detectors have them.
#define CELLS_PER_POINT 4

// A guess is this many times the usual need.
#define GUESS_MARGIN 2.0
// The weight of one event in the edge density, and the most that one may count as.
#define LEARNING_RATE 0.125
#define MAX_EDGE_DENSITY 64.0

static double size_in_cells(const struct job *job)
{
    return job->input.cell_count + (double)CELLS_PER_POINT * job->input.point_count;
}

// As TrackML's detector has them: real edges grow with the hits, chance ones with their square, and both as the floor
// falls or the field rises.
static double usual_edges(const struct job *job, const struct physics *physics)
{
    double cells = size_in_cells(job);
    float min_pt = cuts_min_pt(physics, job->event->options);
    double widening = fmax(450 * fabsf(job->event->detector->on_host.field) / min_pt, 0.5);
    return 2048 + cells * (0.2 + cells / 1e6) * widening;
}

static uint32_t whole(double count)
{
    return (uint32_t)fmin(count, EDGE_MASK);
}

void plan_guess(struct job *job, const struct physics *physics)
{
    double edges = GUESS_MARGIN * job->event->detector->edge_density * usual_edges(job, physics);
    job->guess = (struct room){
        .nodes = whole(1024 + GUESS_MARGIN * size_in_cells(job) / CELLS_PER_POINT),
        .edges = whole(edges),
        .fans = whole(1024 + edges / 4),
        .tracks = whole(1024 + fmin(edges, size_in_cells(job)) / 16),
    };
}

void plan_learn(const struct job *job, const struct physics *physics)
{
    // Updates from two slots at once may lose one, which does no harm.
    _Atomic float *density = &((struct engine_detector *)job->event->detector)->edge_density;
    double seen = fmin(fmax((double)job->tally.edges / usual_edges(job, physics), 1), MAX_EDGE_DENSITY);
    *density = (float)((1 - LEARNING_RATE) * *density + LEARNING_RATE * seen);
}

struct room plan_room(const struct job *job, double factor)
{
    const struct room *needed = &job->needed, *guess = &job->guess;
    uint32_t most_nodes = job->input.cell_count + job->input.point_count;
    return (struct room){
        .nodes = needed->nodes ? needed->nodes : min_u32(whole(factor * guess->nodes), most_nodes),
        .edges = needed->edges ? needed->edges : whole(factor * guess->edges),
        .fans = needed->fans ? needed->fans : whole(factor * guess->fans),
        .tracks = needed->tracks ? needed->tracks : whole(factor * guess->tracks),
    };
}

static uint32_t most_tiles(const struct job *job)
{
    return tile_count_for(job->input.cell_count,
                          min_u32(job->input.run_count, job->event->detector->on_host.module_count));
}

// What lasts until the output is written.
static void plan_points(struct event *event, struct arena *arena, const struct job *job, uint32_t bin_count)
{
    struct cluster_buffers *buffers = &event->cluster;
    uint32_t cells = job->input.cell_count, tiles = most_tiles(job);
    buffers->points = ARENA_TAKE(arena, struct point, cells + job->input.point_count);
    buffers->tile_place = ARENA_TAKE(arena, uint32_t, tiles + 1);
    buffers->tile_clusters = ARENA_TAKE(arena, uint32_t, tiles + 1);
    buffers->measurements = ARENA_TAKE(arena, struct measurement, job->wants.measurements ? cells : 0);
    buffers->cell_point = ARENA_TAKE(arena, uint32_t, job->wants.cells ? cells : 0);
    event->seed.bin_size = ARENA_TAKE(arena, uint32_t, bin_count);
    event->seed.bucket = ARENA_TAKE(arena, uint32_t, bin_count * PHI_BUCKETS + 1);
}

static void plan_clustering(struct cluster_buffers *buffers, struct arena *arena, const struct job *job)
{
    uint32_t runs = job->input.run_count, cells = job->input.cell_count;
    uint32_t modules = job->event->detector->on_host.module_count;
    buffers->run_module = ARENA_TAKE(arena, uint32_t, runs);
    buffers->run_wanted = ARENA_TAKE(arena, uint32_t, runs);
    buffers->run_source = ARENA_TAKE(arena, uint32_t, runs);
    buffers->run_offset = ARENA_TAKE(arena, uint32_t, runs);
    buffers->module_place = ARENA_TAKE(arena, uint32_t, modules);
    buffers->module_group = ARENA_TAKE(arena, uint32_t, modules);
    buffers->module_source = ARENA_TAKE(arena, uint32_t, modules);
    buffers->group_module = ARENA_TAKE(arena, uint32_t, runs);
    buffers->group_place = ARENA_TAKE(arena, uint32_t, runs + 1);
    buffers->tile_group = ARENA_TAKE(arena, uint32_t, most_tiles(job) + 1);
    buffers->large_tiles = ARENA_TAKE(arena, uint32_t, most_tiles(job));
    buffers->gathered = ARENA_TAKE(arena, uint32_t, cells);
    buffers->origin = ARENA_TAKE(arena, uint32_t, cells);
    buffers->crowded.key = ARENA_TAKE(arena, uint32_t, cells);
    buffers->crowded.weight = ARENA_TAKE(arena, float, cells);
    buffers->crowded.parent = ARENA_TAKE(arena, uint32_t, cells);
    buffers->crowded.spare = ARENA_TAKE(arena, uint32_t, cells);
    buffers->crowded.group = ARENA_TAKE(arena, uint8_t, cells);
}

static void plan_graph(struct seed_buffers *buffers, struct arena *arena, uint32_t bin_count)
{
    uint32_t nodes = buffers->room.nodes, edges = buffers->room.edges;
    buffers->bins = ARENA_TAKE(arena, struct bin, bin_count);
    buffers->nodes = ARENA_TAKE(arena, struct node, nodes + NODE_SLACK);
    buffers->hits = ARENA_TAKE(arena, struct hit, nodes);
    buffers->node_point = ARENA_TAKE(arena, uint32_t, nodes);
    buffers->node_bin = ARENA_TAKE(arena, uint16_t, nodes);
    buffers->junctions = ARENA_TAKE(arena, struct junction, nodes);
    buffers->unordered_point = (uint32_t *)buffers->junctions; // done with before the edges are sought
    buffers->bid = ARENA_TAKE(arena, uint64_t, nodes);
    buffers->taken = ARENA_TAKE(arena, uint8_t, nodes);
    buffers->edges = ARENA_TAKE(arena, struct edge, edges);
    buffers->edge_inner = ARENA_TAKE(arena, uint32_t, edges);
    buffers->chain = ARENA_TAKE(arena, uint64_t, edges);
    buffers->fans = ARENA_TAKE(arena, struct fan, buffers->room.fans);
}

static void plan_tracks(struct seed_buffers *buffers, struct arena *arena)
{
    uint32_t tracks = buffers->room.tracks;
    // Each survivor has won a hit that no other has.
    uint32_t survivors = min_u32(tracks, buffers->room.nodes);
    buffers->track_edge = ARENA_TAKE(arena, uint32_t, tracks);
    buffers->tracks = ARENA_TAKE(arena, struct track, tracks);
    buffers->undecided[0] = buffers->track_edge; // done with once the tracks are made
    buffers->undecided[1] = ARENA_TAKE(arena, uint32_t, tracks);
    buffers->survivor_bucket_end = ARENA_TAKE(arena, uint32_t, SURVIVOR_BUCKETS);
    buffers->survivors = ARENA_TAKE(arena, struct survivor, survivors);
    buffers->bucketed = ARENA_TAKE(arena, struct survivor, survivors);
    buffers->placed = ARENA_TAKE(arena, struct placed_survivor, survivors);
    buffers->seeds = ARENA_TAKE(arena, struct seed, 2 * survivors);
    buffers->hit_start = ARENA_TAKE(arena, uint32_t, 2 * survivors + 1);
}

size_t plan_buffers(struct event *event, char *base, const struct job *job, struct room room)
{
    uint32_t bin_count = job->wants.seeds ? job->event->detector->on_host.bin_count : 0;
    struct arena arena = arena_over(base, 128);
    plan_points(event, &arena, job, bin_count);
    size_t mark = arena.top;
    plan_clustering(&event->cluster, &arena, job);
    if (job->wants.seeds) {
        arena.top = mark;
        event->seed.room = room;
        plan_graph(&event->seed, &arena, bin_count);
        plan_tracks(&event->seed, &arena);
    }
    return arena.high_water;
}

size_t plan_bytes(const struct job *job, struct room room)
{
    struct event unused;
    return plan_buffers(&unused, NULL, job, room);
}
