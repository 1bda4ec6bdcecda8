// Measurements, or the caller's space points, to hits. Every two clusters of a module are tried as pieces of one.
#include <sys/param.h>

#include "tests/unit/engine/reference/reference.h"

#define MARGIN 2e-6     // mm, of a cluster's length
#define RIM_MARGIN 1e-4 // mm, of a position

enum {
    MAX_GAP = 16,
    MAX_PIECES_APART = 64
};

// The channels that some cells of one module span.
struct patch {
    size_t module;
    int low[2], high[2], cells;
};

static struct patch patch_with(struct patch patch, struct patch other)
{
    for (int axis = 0; axis < 2; axis++) {
        patch.low[axis] = MIN(patch.low[axis], other.low[axis]);
        patch.high[axis] = MAX(patch.high[axis], other.high[axis]);
    }
    patch.cells += other.cells;
    return patch;
}

static struct patch patch_of(const struct trial *trial, const struct event_cells *cells,
                             const struct engine_measurements *clusters, uint32_t cluster)
{
    struct patch patch = {module_with_id(trial->geometry, clusters->module[cluster]),
                          {INT32_MAX, INT32_MAX},
                          {0, 0},
                          (int)clusters->cells[cluster]};
    for (uint32_t i = clusters->cell_start[cluster]; i < clusters->cell_start[cluster + 1]; i++) {
        int u = (int)cells->channel0[clusters->cell_index[i]], v = (int)cells->channel1[clusters->cell_index[i]];
        patch = patch_with(patch, (struct patch){patch.module, {u, v}, {u, v}, 0});
    }
    return patch;
}

static struct range edges_of(const struct trial *trial, struct patch patch, int axis)
{
    const Gbts__Axis *along = axis_of(trial, patch.module, axis);
    return (struct range){edge_of_channel(along, patch.low[axis]), edge_of_channel(along, patch.high[axis] + 1)};
}

static double extent_of(const struct trial *trial, struct patch patch, int axis)
{
    return edges_of(trial, patch, axis).max - edges_of(trial, patch, axis).min;
}

// A path lights up to two pitches more than its length.
static double least_path(const struct trial *trial, struct patch patch, int axis)
{
    return extent_of(trial, patch, axis) - 2 * mean_pitch(axis_of(trial, patch.module, axis));
}

static bool looks_merged(const struct trial *trial, struct patch patch, const struct frame *frame,
                         struct ruling *ruling)
{
    // A line lights one more cell at each border that it crosses.
    if (patch.cells > 1 + patch.high[0] - patch.low[0] + patch.high[1] - patch.low[1])
        return true;
    double breadth = least_path(trial, patch, !frame->axis) - frame->slant * extent_of(trial, patch, frame->axis);
    return choose_under(ruling, design_of(trial->geometry, patch.module)->thickness / 2,
                        fmin(least_path(trial, patch, frame->axis), breadth), MARGIN);
}

// At that place along the axis, anywhere from one side to the other.
static bool is_masked(const struct trial *trial, size_t module, int axis, int place, int side, int other_side)
{
    const Gbts__Conditions *conditions = trial->conditions;
    for (size_t i = 0; i < conditions->n_masked_module; i++) {
        const int channel[] = {(int)conditions->masked_channel0[i], (int)conditions->masked_channel1[i]};
        if (conditions->masked_module[i] == trial->geometry->modules->id[module] && channel[axis] == place &&
            channel[!axis] >= MIN(side, other_side) && channel[!axis] <= MAX(side, other_side))
            return true;
    }
    return false;
}

// As seen at the first of them.
static bool are_in_line(const struct trial *trial, struct patch a, struct patch b, struct hit *first)
{
    struct ruling *ruling = &first->ruling;
    const struct frame frame = frame_at(trial, a.module, first->position, ruling);
    int axis = frame.axis, gap_begin = MIN(a.high[axis], b.high[axis]) + 1, gap_end = MAX(a.low[axis], b.low[axis]);
    int gap = gap_end - gap_begin, side = MAX(a.low[!axis], b.low[!axis]);
    int other_side = MIN(a.high[!axis], b.high[!axis]), dark = 0;
    // A line that runs aslant may break with no gap along the axis.
    if (gap < 0 || gap > MAX_GAP || (gap == 0 && !choose_under(ruling, 0.5, frame.slant, 1e-5)) ||
        choose_under(ruling, 1.5 + frame.slant * gap, side - other_side, 1e-4))
        return false;
    for (int place = gap_begin; place < gap_end; place++)
        dark += !is_masked(trial, a.module, axis, place, side, other_side);
    struct patch both = patch_with(a, b);
    return dark <= 1 + 1.5 * errors_of(trial, a.module).length_spread && !looks_merged(trial, both, &frame, ruling) &&
           choose_under(ruling, least_path(trial, both, axis), longest_path(trial, &frame, ruling), 10 * MARGIN);
}

// Across, it lies at the pieces' mean, weighted by their cells. Lengthwise it lies midway between the ends.
static void place_joined(const struct trial *trial, struct patch whole, const double *mean, struct hit *hit)
{
    double local[] = {mean[0], mean[1]};
    place_on_module(trial, whole.module, local, hit->position);
    int axis = frame_at(trial, whole.module, hit->position, &hit->ruling).axis;
    struct range ends = edges_of(trial, whole, axis);
    local[axis] = (ends.min + ends.max) / 2 + shift_of(trial, whole.module, axis);
    place_on_module(trial, whole.module, local, hit->position);
}

static void describe_cells(const struct trial *trial, struct patch patch, struct hit *hit)
{
    const struct frame frame = frame_at(trial, patch.module, hit->position, &hit->ruling);
    int axis = frame.axis, low = patch.low[axis], high = patch.high[axis];
    const Gbts__Axis *along = axis_of(trial, patch.module, axis);
    double u = extent_of(trial, patch, 0), v = extent_of(trial, patch, 1);
    const double widths[] = {v, u, fmax(u, v), hypot(u, v)};
    struct shape *shape = &hit->shape;
    hit->width = widths[layer_of(trial, patch.module)->width];
    shape->axis = axis;
    shape->length = axis ? v : u;
    shape->merged = looks_merged(trial, patch, &frame, &hit->ruling);
    bool has_large_cell = choose_under(&hit->ruling, (high - low + 1.5) * mean_pitch(along), shape->length, MARGIN);
    bool ends_at_mask = is_masked(trial, patch.module, axis, low - 1, patch.low[!axis], patch.high[!axis]) ||
                        is_masked(trial, patch.module, axis, high + 1, patch.low[!axis], patch.high[!axis]);
    shape->may_be_long = hit->pieces > 1 || shape->merged || has_large_cell;
    shape->may_be_short = low < 2 || high >= (int)along->channels - 2 || (ends_at_mask && !shape->merged);
}

// The largest of the pieces with that first one becomes the hit.
static void gather(const struct trial *trial, const struct engine_measurements *clusters, const struct patch *patches,
                   const uint32_t *first_piece, uint32_t first, struct hit *hits)
{
    struct patch whole = patches[first];
    uint32_t largest = first, pieces = 0;
    double mean[2] = {0};
    whole.cells = 0;
    for (uint32_t i = first; i < clusters->count && patches[i].module == whole.module; i++) {
        if (first_piece[i] != first)
            continue;
        whole = patch_with(whole, patches[i]);
        largest = patches[i].cells > patches[largest].cells ? i : largest;
        mean[0] += (double)patches[i].cells * clusters->u[i];
        mean[1] += (double)patches[i].cells * clusters->v[i];
        pieces++;
    }
    hits[largest].pieces = pieces;
    if (pieces > 1)
        place_joined(trial, whole, (double[]){mean[0] / whole.cells, mean[1] / whole.cells}, &hits[largest]);
    describe_cells(trial, whole, &hits[largest]);
}

struct hit *hits_of_clusters(const struct trial *trial, const struct event_cells *cells,
                             const struct engine_measurements *clusters)
{
    uint32_t count = clusters->count, *first_piece = zeroed(count, sizeof *first_piece);
    struct hit *hits = zeroed(count, sizeof *hits);
    struct patch *patches = zeroed(count, sizeof *patches);
    for (uint32_t i = 0; i < count; i++) {
        patches[i] = patch_of(trial, cells, clusters, i);
        hits[i] = (struct hit){.module = patches[i].module, {clusters->x[i], clusters->y[i], clusters->z[i]}};
        first_piece[i] = layer_of(trial, hits[i].module) ? i : UINT32_MAX;
        // A cluster goes with the earliest that is in line with it.
        for (uint32_t earlier = i - MIN(i, MAX_PIECES_APART - 1); earlier < i && first_piece[i] == i; earlier++)
            if (hits[earlier].module == hits[i].module &&
                are_in_line(trial, patches[earlier], patches[i], &hits[earlier]))
                first_piece[i] = first_piece[earlier];
    }
    // A doubt about one join is one about all clusters of its module.
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t other = 0; other < count && hits[i].ruling.torn; other++)
            hits[other].ruling.torn |= hits[other].module == hits[i].module;
    for (uint32_t i = 0; i < count; i++)
        if (first_piece[i] == i)
            gather(trial, clusters, patches, first_piece, i, hits);
    free(patches);
    free(first_piece);
    return hits;
}

static void describe_point(const struct trial *trial, double width, struct hit *hit)
{
    const Gbts__Layer *layer = layer_of(trial, hit->module);
    int axis = frame_at(trial, hit->module, hit->position, &hit->ruling).axis;
    bool is_crosswise =
        layer->width == (axis ? GBTS__LAYER__WIDTH__ALONG_CHANNEL0 : GBTS__LAYER__WIDTH__ALONG_CHANNEL1);
    hit->pieces = 1;
    hit->width = is_crosswise && !layer->tau_table ? NO_LENGTH : width;
    hit->shape = (struct shape){.axis = axis, .length = hit->width, .may_be_long = true, .may_be_short = true};
    if (hit->width == NO_LENGTH)
        return;
    const Gbts__Axis *along = axis_of(trial, hit->module, axis);
    double local = local_of(trial->geometry, hit->module, axis, hit->position);
    double room = fmin(local - edge_of_channel(along, 0), edge_of_channel(along, along->channels) - local);
    hit->shape.may_be_long = false;
    hit->shape.may_be_short = choose_under(&hit->ruling, room - width / 2, mean_pitch(along), RIM_MARGIN);
}

struct hit *hits_of_points(const struct trial *trial, const struct points *points)
{
    struct hit *hits = zeroed(points->count, sizeof *hits);
    for (size_t i = 0; i < points->count; i++) {
        hits[i] = (struct hit){.module = module_with_id(trial->geometry, points->module[i]),
                               {points->x[i], points->y[i], points->z[i]}};
        if (layer_of(trial, hits[i].module))
            describe_point(trial, points->with_widths ? points->width[i] : NO_LENGTH, &hits[i]);
    }
    return hits;
}
