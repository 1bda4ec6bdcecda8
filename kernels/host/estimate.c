#include "kernels/host/estimate.h"

// Cells to a cluster, as pixel detectors have them.
#define CELLS_PER_POINT 4
// Edges to a list of neighbours and to a candidate, as TrackML has them.
#define EDGES_PER_LIST 5.0
#define EDGES_PER_TRACK 32.0

// A guess is this many times what the densest of the last events needed for its size. A small margin lets more events
// share an arena.
#define GUESS_MARGIN 1.3
// With one event, a density at most doubles, or else falls by this share of the way.
#define FORGETTING_RATE (1.0 / 32)
#define MAX_DENSITY 64.0
// An event for which fewer items are usual says little of the others, and counts for less.
#define TELLING_COUNT 16384.0

// A cheap event's budget: a floor, and so many steps for each edge that is usual at its size.
#define MIN_BUDGET 4e6
#define BUDGET_PER_USUAL_EDGE 128
// The edge density up to which that is enough.
#define BUDGETED_DENSITY 4

// What each item costs, in pairs of nodes tried.
enum {
    EVENT_WORK = 32768,
    CELL_WORK = 16,
    NODE_WORK = 64,
    EDGE_WORK = 8,
    CONNECTION_WORK = 4,
    TRACK_WORK = 256,
};

static double size_in_cells(const struct job *job)
{
    return job->input.cell_count + (double)CELLS_PER_POINT * job->input.point_count;
}

static double usual_nodes(const struct job *job)
{
    return 1 + size_in_cells(job) / CELLS_PER_POINT;
}

// As TrackML's detector has them: real edges grow with the hits, chance ones with their square, and both as the floor
// falls or the field rises.
static double usual_edges(const struct job *job, const struct physics *physics)
{
    double cells = size_in_cells(job);
    float min_pt = cuts_min_pt(physics, job->event->options, ENGINE_ROUND_NEAR_VERTICES);
    double widening = fmax(450 * fabsf(job->event->detector->on_host.field) / min_pt, 0.5);
    return 2048 + cells * (0.2 + cells / 1e6) * widening;
}

static uint32_t whole(double count)
{
    return count < EDGE_MASK ? (uint32_t)count : EDGE_MASK;
}

void estimate_needs(struct job *job, const struct physics *physics)
{
    const struct detector *detector = &job->event->detector->on_host;
    const struct event_input *input = &job->input;
    job->guess = (struct capacity){
        .runs = input->run_count,
        .cells = input->cell_count,
        .dense_groups = input->dense ? divide_up(input->cell_count, DENSE_GROUP_CELLS) : 0,
        .points = input->cell_count + input->point_count,
        .modules = detector->module_count,
        .tiles = tile_count_for(input->cell_count, min_u32(input->run_count, detector->module_count)),
        .measurements = job->wants.measurements ? input->cell_count : 0,
        .cell_labels = job->wants.cells ? input->cell_count : 0,
    };
    if (!job->wants.seeds)
        return;
    const struct densities *densities = &job->event->detector->densities;
    double usual = usual_edges(job, physics), room = GUESS_MARGIN * usual;
    job->guess.bins = detector->bin_count;
    job->guess.peaks = job->wants.vertices || job_has_later_rounds(job) ? MAX_PEAKS : 0;
    job->guess.nodes = whole(1024 + GUESS_MARGIN * densities->nodes * usual_nodes(job));
    job->guess.edges = whole(room * densities->edges);
    job->guess.neighbour_lists = whole(1024 + room * densities->lists / EDGES_PER_LIST);
    job->guess.tracks = whole(1024 + room * densities->tracks / EDGES_PER_TRACK);
    job->budget =
        (uint64_t)(MIN_BUDGET + BUDGET_PER_USUAL_EDGE * usual * fmax((double)densities->edges / BUDGETED_DENSITY, 1)) *
        count_bits(job->rounds);
}

// Updates from two slots at once may lose one, which does no harm.
static void learn_density(_Atomic float *density, double count, double usual)
{
    double before = *density, seen = fmin(count / fmax(usual, TELLING_COUNT), fmin(2 * before, MAX_DENSITY));
    double fallen =
        before - FORGETTING_RATE * fmin(usual / TELLING_COUNT, 1) * fmax(before - fmax(count / usual, 1), 0);
    *density = (float)fmax(seen, fallen);
}

void estimate_learn(const struct job *job, const struct physics *physics)
{
    // A burst of noise has far more work for each edge than collisions have, and must not raise the others' budget.
    const struct tally *tally = &job->tally;
    for (uint32_t stage = 0; stage < STAGE_COUNT && job->phase != JOB_CHEAP; stage++)
        if (tally->work[stage] > BUDGET_PER_USUAL_EDGE / BUDGETED_DENSITY * tally_most_edges(tally))
            return;
    struct densities *densities = &((struct engine_detector *)job->event->detector)->densities;
    double usual = usual_edges(job, physics);
    learn_density(&densities->nodes, tally->nodes, usual_nodes(job));
    learn_density(&densities->edges, (double)tally_most_edges(tally), usual);
    learn_density(&densities->lists, EDGES_PER_LIST * tally_most_lists(tally), usual);
    learn_density(&densities->tracks, EDGES_PER_TRACK * tally->tracks, usual);
}

void estimate_from_edges(struct job *job)
{
    job->guess.neighbour_lists = max_u32(job->guess.neighbour_lists, (uint32_t)(job->needed.edges / EDGES_PER_LIST));
    job->guess.tracks = max_u32(job->guess.tracks, (uint32_t)(job->needed.edges / EDGES_PER_TRACK));
}

// What one round is known to need says nothing of the next.
static uint32_t capacity_for(const struct job *job, uint32_t needed, uint32_t guessed)
{
    return needed && !job_has_later_rounds(job) ? needed : max_u32(needed, guessed);
}

struct capacity estimate_capacity(const struct job *job, double factor)
{
    const struct capacity *needed = &job->needed;
    struct capacity most = job->guess;
    uint32_t edges = needed->edges ? whole(needed->edges + fmin(factor, 1) * job->uncounted_bridges) : 0;
    most.nodes = needed->nodes ? needed->nodes : min_u32(whole(factor * most.nodes), most.points);
    most.edges = capacity_for(job, edges, whole(factor * most.edges));
    most.neighbour_lists =
        capacity_for(job, needed->neighbour_lists, min_u32(whole(factor * most.neighbour_lists), most.edges));
    most.tracks = capacity_for(job, needed->tracks, whole(factor * most.tracks));
    return most;
}

bool estimate_edges_are_costly(const struct job *job)
{
    return EDGE_WORK * job->tally.edges > job->budget;
}

static uint64_t at_most(uint64_t count, uint64_t limit)
{
    return count < limit ? count : limit;
}

uint64_t estimate_work(const struct job *job, const struct capacity *capacity, uint64_t max_work)
{
    const struct tally *tally = &job->tally;
    uint64_t work = EVENT_WORK + (uint64_t)CELL_WORK * capacity->points + (uint64_t)NODE_WORK * tally->nodes;
    // Of all that is counted, only the pairs of nodes are tried, and only if they are within the limit.
    if (job->phase == JOB_COUNTING)
        return work + (tally->edges > 0 ? tally->work[STAGE_COUNT_PAIRS] + tally->edges : 0);
    for (uint32_t stage = 0; stage < STAGE_COUNT; stage++)
        work += at_most(tally->work[stage], max_work) * (stage == STAGE_SIEVE ? CONNECTION_WORK : 1);
    return work + EDGE_WORK * (tally->earlier_edges + at_most(tally->edges, capacity->edges)) +
           TRACK_WORK * at_most(tally->tracks, capacity->tracks);
}
