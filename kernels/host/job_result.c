// A result's columns. The device returns every measurement and each cell's label; what is made from those is rare
// enough, and cheap enough, to be left to the host.
#include "kernels/host/job.h"
#include "kernels/output_layout.h"

// For the columns that have a value for each measurement.
static void move_measurement(const struct engine_measurements *all, uint32_t to, uint32_t from)
{
#define IS_LENGTH(a, b) (offsetof(struct result_lengths, a) == offsetof(struct result_lengths, b))
#define MOVE(name, type, length, ...)                 \
    if (all->name && IS_LENGTH(length, measurements)) \
        all->name[to] = all->name[from];
    MEASUREMENT_COLUMNS(MOVE)
}

// False without memory.
static bool keep_measurements_on_seeds(struct engine_slot *slot, struct engine_result *result)
{
    struct engine_measurements *measurements = &result->measurements;
    uint32_t *source = result->seeds.hit_source, *label = measurements->cell_label;
    uint32_t *new_index = slot_keep(slot, measurements->count * sizeof *new_index), kept = 0;
    if (!new_index)
        return false;
    for (uint32_t i = 0; i < measurements->count; i++)
        new_index[i] = ENGINE_NO_CLUSTER;
    for (uint32_t hit = 0; hit < result->seeds.hit_count; hit++)
        new_index[source[hit]] = 0;
    for (uint32_t i = 0; i < measurements->count; i++) {
        if (new_index[i] != ENGINE_NO_CLUSTER) {
            move_measurement(measurements, kept, i);
            new_index[i] = kept++;
        }
    }
    for (uint32_t hit = 0; hit < result->seeds.hit_count; hit++)
        source[hit] = new_index[source[hit]];
    for (uint32_t cell = 0; label && cell < result->counts.cells; cell++)
        if (label[cell] != ENGINE_NO_CLUSTER)
            label[cell] = new_index[label[cell]];
    result->lengths.measurements = measurements->count = kept;
    return true;
}

// A counting sort of the cells by label. False without memory.
static bool list_cells(struct engine_slot *slot, struct engine_result *result)
{
    struct engine_measurements *measurements = &result->measurements;
    uint32_t cell_count = result->counts.cells;
    const uint32_t *label = measurements->cell_label;
    uint32_t count = measurements->count;
    uint32_t *start = slot_keep(slot, ((size_t)count + 1 + cell_count) * sizeof *start);
    if (!start)
        return false;
    measurements->cell_start = start;
    measurements->cell_index = start + count + 1;
    memset(start, 0, ((size_t)count + 1) * sizeof *start);
    for (uint32_t cell = 0; cell < cell_count; cell++)
        if (label[cell] != ENGINE_NO_CLUSTER)
            start[label[cell]]++;
    for (uint32_t i = 1; i <= count; i++)
        start[i] += start[i - 1];
    for (uint32_t cell = cell_count; cell-- > 0;)
        if (label[cell] != ENGINE_NO_CLUSTER)
            measurements->cell_index[--start[label[cell]]] = cell;
    result->lengths.cell_starts = count + 1;
    result->lengths.cell_indices = start[count];
    return true;
}

// The stages add to most counters as they go. These they need themselves, and keep elsewhere.
static struct engine_counts counts_of(const struct job *job)
{
    const struct tally *tally = &job->tally;
    struct engine_counts counts = tally->counts;
    counts.cells = job->input.cell_count;
    counts.nodes = tally->nodes;
    counts.edges = (uint32_t)(tally->earlier_edges + tally->edges);
    counts.candidates = tally->tracks;
    counts.pairs_tried = (uint32_t)tally->work[STAGE_EDGES];
    return counts;
}

// Some columns were only the means to others.
static void drop_unasked(struct engine_result *result, column_set asked)
{
#define DROP(part, name) result->part.name = asked & COLUMN(name) ? result->part.name : NULL;
    DROP(seeds, hit_source)
    DROP(measurements, cell_start)
    DROP(measurements, cell_index)
    DROP(measurements, cell_label)
}

void job_deliver(struct job *job, struct engine_slot *slot)
{
    struct engine_result *result = job->result;
    struct output_layout layout = output_lay_out(job->output, job->wants, job->input.cell_count, &job->tally);
    result->counts = counts_of(job);
    result->lengths = layout.lengths;
    result->seeds = layout.seeds;
    result->measurements = layout.measurements;
    result->vertices = layout.vertices;
    if ((job->wants.measurements && !job->wants.all_measurements && !keep_measurements_on_seeds(slot, result)) ||
        (result->form.columns & CELL_LIST_COLUMNS && !list_cells(slot, result))) {
        job_fail(job, ENGINE_MEMORY_LIMIT, "the host has no memory for the event's measurements");
        return;
    }
    drop_unasked(result, result->form.columns | job->event->spare_columns);
}
