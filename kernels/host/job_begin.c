// What can be checked without reading a column.
#include "kernels/host/calibration.h"
#include "kernels/host/input.h"
#include "kernels/host/job.h"

// Columns that must all be as long as the first. An optional one may be empty instead.
struct named_column {
    const char *name;
    struct engine_column column;
    size_t value_bytes;
    bool optional;
};

static bool check_columns(struct job *job, const struct engine_slot *slot, const char *item,
                          const struct named_column *columns, size_t count)
{
    size_t length = columns[0].column.length, max_cells = slot->engine->resources.max_cells;
    for (size_t i = 1; i < count; i++) {
        size_t other = columns[i].column.length;
        if (other != length && !(columns[i].optional && other == 0)) {
            job_fail(job, ENGINE_BAD_EVENT, "%s %zu has no %s: %s has %zu values, but %s has %zu", item,
                     other < length ? other : length, other < length ? columns[i].name : columns[0].name,
                     columns[0].name, length, columns[i].name, other);
            return false;
        }
    }
    if (length > max_cells) {
        job_fail(job, ENGINE_TOO_LARGE, "the event has %zu %ss, but max-cells is %zu", length, item, max_cells);
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (!input_has_column(slot, job->event, columns[i].column, columns[i].value_bytes)) {
            job_fail(job, ENGINE_BAD_EVENT, "the column %s is not in the slot's input buffer", columns[i].name);
            return false;
        }
    }
    return true;
}

// Its first word counts its cells. It may have any alignment.
static bool check_dense(struct job *job, const struct engine_slot *slot)
{
    const struct engine_column given = job->event->dense;
    if (given.length == 0)
        return true;
    struct dense_column column;
    uint32_t max_cells = slot->engine->resources.max_cells;
    if (given.length > UINT32_MAX ||
        !input_has_column(slot, job->event, (struct engine_column){given.data, given.length * sizeof(uint32_t)}, 1))
        job_fail(job, ENGINE_BAD_EVENT, "the column dense is not in the slot's input buffer");
    else if (dense_column_open(&column, given.data, (uint32_t)given.length) != DENSE_SOUND)
        job_fail(job, ENGINE_BAD_EVENT, DENSE_COUNT_MESSAGE, column.words, column.cells);
    else if (column.cells > max_cells)
        job_fail(job, ENGINE_TOO_LARGE, "the event has %u cells, but max-cells is %u", column.cells, max_cells);
    return job->pending;
}

static bool check_shape(struct job *job, const struct engine_slot *slot)
{
    const struct engine_event *event = job->event;
#define NAMED_COLUMN(name, type, optional) {#name, event->name, sizeof(type), optional},
    const struct named_column runs[] = {RUN_COLUMNS(NAMED_COLUMN)}, compact[] = {COMPACT_COLUMNS(NAMED_COLUMN)};
    const struct named_column exact[] = {EXACT_COLUMNS(NAMED_COLUMN)}, points[] = {POINT_COLUMNS(NAMED_COLUMN)};
#define CHECK_GROUP(item, group) check_columns(job, slot, item, group, sizeof(group) / sizeof *(group))
    return CHECK_GROUP("run", runs) && CHECK_GROUP("cell", compact) && CHECK_GROUP("cell", exact) &&
           CHECK_GROUP("space point", points) && check_dense(job, slot);
}

static bool check_form(struct job *job)
{
    const struct engine_event *event = job->event;
    bool has_points = event->point_module.length > 0;
    size_t undense = event->compact.length + event->channel0.length;
    if (event->dense.length > 0 && undense > 0)
        job_fail(job, ENGINE_BAD_EVENT, "the event has cells in both the dense and another form");
    else if (event->compact.length > 0 && event->channel0.length > 0)
        job_fail(job, ENGINE_BAD_EVENT, "the event has cells in both the compact and the exact form");
    else if (has_points && event->run_module.length + event->dense.length + undense > 0)
        job_fail(job, ENGINE_BAD_EVENT, "the event has both cells and space points");
    else if (has_points && event->options->clusters_only)
        job_fail(job, ENGINE_BAD_EVENT, "clustering needs cells, but the event has space points");
    return job->pending;
}

static struct event_input input_of(const struct engine_slot *slot, const struct engine_event *event)
{
    uint32_t dense_cells = event->dense.length > 0 ? dense_word_at(event->dense.data, 0) : 0;
    struct event_input input = {.run_count = (uint32_t)event->run_module.length,
                                .cell_count = (uint32_t)(event->compact.length + event->channel0.length) + dense_cells,
                                .dense_words = (uint32_t)event->dense.length,
                                .point_count = (uint32_t)event->point_module.length};
    input_find_places(slot, event, &input);
    return input;
}

// The host makes the lists of cells from their labels, and picks the measurements on seeds by the hits' sources.
static struct event_wants wants_of(const struct engine_event *event, struct result_wishes wishes,
                                   struct result_form form)
{
    bool measurements = form.columns & ALL_MEASUREMENT_COLUMNS;
    column_set columns = (form.columns & ~CELL_LIST_COLUMNS) |
                         columns_if(wishes.seeds, event->spare_columns & ALL_SEED_COLUMNS) |
                         columns_if(form.columns & CELL_LIST_COLUMNS, COLUMN(cell_label)) |
                         columns_if(measurements && !form.all_measurements, COLUMN(hit_source));
    return (struct event_wants){
        .columns = columns,
        .seeds = wishes.seeds,
        .triplets = wishes.seeds && event->options->triplets,
        .vertices = form.vertices,
        .rounds = wishes.seeds && wishes.rounds,
        .measurements = measurements,
        .all_measurements = form.all_measurements,
        .variances = columns & (COLUMN(var_u) | COLUMN(var_v)),
        .cells = columns & COLUMN(cell_label),
    };
}

static uint32_t rounds_of(const struct engine_options *options)
{
    uint32_t later = (uint32_t)(options->near_vertices > 0) << ENGINE_ROUND_NEAR_VERTICES |
                     (uint32_t)(options->max_d0 > 0) << ENGINE_ROUND_DISPLACED;
    return 1U << ENGINE_ROUND_FIRST | (options->clusters_only ? 0 : later);
}

static void take_trial(struct job *job, struct engine_slot *slot)
{
    const struct detector *detector = &job->event->detector->on_host;
    struct engine_error error;
    struct layer_errors *errors = engine_slot_take_input(slot, detector->layer_count * sizeof *errors);
    if (!errors)
        job_fail(job, ENGINE_TOO_LARGE, "the input buffer has no space left for the trial values");
    else if (!calibration_apply(job->event->options->trial, detector, &slot->engine->physics, errors, &error))
        job_fail(job, ENGINE_BAD_OPTION, "%s", error.message);
    job->trial_errors = errors;
}

void job_begin(struct job *job, struct engine_slot *slot, const struct engine_event *event,
               struct engine_result *result)
{
    *job = (struct job){.event = event, .result = result, .pending = true};
    *result = (struct engine_result){.status = ENGINE_OK};
    struct engine_error error;
    if (!engine_options_check(event->options, &error)) {
        job_fail(job, ENGINE_BAD_OPTION, "%s", error.message);
        return;
    }
    if (!check_shape(job, slot) || !check_form(job))
        return;
    if (!event->options->clusters_only && event->detector->on_host.bin_count == 0) {
        job_fail(job, ENGINE_BAD_OPTION, "the geometry has no seeding layers, so it can only be used for clustering");
        return;
    }
    if (!event->options->clusters_only && event->options->near_vertices > 0 && event->detector->on_host.field == 0) {
        job_fail(job, ENGINE_BAD_OPTION,
                 "near_vertices tells slow tracks from stiff ones, but the geometry has no field");
        return;
    }
    job->input = input_of(slot, event);
    const struct engine_options *options = event->options;
    const struct result_wishes wishes =
        RESULT_WISHES(options, !options->clusters_only, options->seed_columns, options->measurement_columns);
    result->form = result_form_of(wishes, job->input.point_count > 0);
    job->wants = wants_of(event, wishes, result->form);
    job->rounds = rounds_of(options);
    if (event->options->trial)
        take_trial(job, slot);
    job->phase = event->effort == ENGINE_KNOWN_COSTLY && job->wants.seeds ? JOB_COUNTING : JOB_CHEAP;
}
