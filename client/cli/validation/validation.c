#include "client/cli/validation/validation.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/files/array.h"
#include "client/cli/files/event_files.h"
#include "client/cli/files/table.h"

enum {
    EVENT,
    SEED,
    POSITION,
    QUALITY = POSITION + 3,
    PARAMETER,
    VARIANCE = PARAMETER + PARAMETERS,
    TRIPLET = VARIANCE + PARAMETERS, // ACTS has a row for each seed: its bottom, middle and top point
    COLUMNS = TRIPLET + 9,
};

// clang-format off
static const struct table_column columns[COLUMNS] = {
    {.name = "event"}, {"seed_id", NULL, true}, {.name = "x"}, {.name = "y"}, {.name = "z"}, {.name = "quality"},
    {.name = "q_over_pt"}, {.name = "phi"}, {.name = "eta"}, {.name = "z0"}, {.name = "d0"},
    {.name = "cov_q_over_pt_q_over_pt"}, {.name = "cov_phi_phi"}, {.name = "cov_eta_eta"}, {.name = "cov_z0_z0"},
    {.name = "cov_d0_d0"},
    {.name = "bx"}, {.name = "by"}, {.name = "bz"}, {.name = "mx"}, {.name = "my"}, {.name = "mz"},
    {.name = "tx"}, {.name = "ty"}, {.name = "tz"},
};
// clang-format on

// The columns with a row's points, three for each.
struct point_columns {
    size_t first, count;
};

struct job {
    const struct validation_input *input;
    struct validation *validation;
    bool lacks_memory;

    bool *scored;
    size_t scored_count;
    size_t current; // the event that the points belong to
    size_t count, capacity, fit_capacity;
    struct seed_point *points;
    struct fit *fits; // by a point's tag
};

static void take_seed(void *context, const struct scored_seed *seed)
{
    struct job *job = context;
    const double *fitted = job->fits[seed->points->tag].parameters.values;
    struct place place = job->validation->has_parameters
                             ? place_of(1 / fabs(fitted[Q_OVER_PT]), fitted[ETA])
                             : track_place_from_hits(seed->points, seed->count, job->input->geometry->field);
    rates_count(&job->validation->rates, RATE_FAKE, place, seed->particle == 0);
    if (seed->particle)
        rates_count(&job->validation->rates, RATE_DUPLICATE, place, seed->is_duplicate);
}

static void take_target(void *context, const struct scored_target *target)
{
    struct job *job = context;
    struct validation *validation = job->validation;
    const struct truth_particle *particle = target->particle;
    struct track_parameters truth = track_of_particle(particle, job->input->geometry->field, job->input->beam);
    struct place place = place_of(hypot(particle->momentum[0], particle->momentum[1]), truth.values[ETA]);
    rates_count(&validation->rates, RATE_EFFICIENCY_3, place, target->seed);
    if (target->has_four_layers)
        rates_count(&validation->rates, RATE_EFFICIENCY, place, target->seed);
    if (target->seed && validation->has_parameters && particle->charge != 0)
        job->lacks_memory |=
            !residuals_add(&validation->residuals, &job->fits[target->seed->points->tag], &truth, place);
}

// Scores the points at hand as that event's, and forgets them.
static bool finish_event(struct job *job, size_t event, struct failure *failure)
{
    const struct validation_input *input = job->input;
    const struct score_observer observer = {job, take_seed, take_target};
    struct truth truth;
    if (!truth_read(input->events.names[event], &truth, failure))
        return false;
    bool ok = score_points(input->geometry, &truth, job->points, job->count, input->min_pt, &observer,
                           &job->validation->score, failure) &&
              (!job->lacks_memory || FAILED(failure, OUT_OF_MEMORY));
    if (!ok)
        failure_prefix(failure, "%s", input->events.names[event]);
    truth_free(&truth);
    job->scored[event] = true;
    job->count = 0;
    true_events_step(&input->events, ++job->scored_count);
    return ok;
}

// Seeds are in single precision. Within its range, no sum or square here can overflow.
static double read_single(struct table *table, size_t column)
{
    double value = table_number(table, column);
    if (fabs(value) > FLT_MAX)
        table_fail(table, "%s is %g, which is beyond single precision", columns[column].name, value);
    return value;
}

static struct fit read_fit(struct table *table, const struct validation *validation)
{
    struct fit fit = {0};
    for (int i = 0; validation->has_parameters && i < PARAMETERS; i++)
        fit.parameters.values[i] = read_single(table, PARAMETER + i);
    for (int i = 0; validation->residuals.has_pulls && i < PARAMETERS; i++) {
        fit.variances[i] = read_single(table, VARIANCE + i);
        if (fit.variances[i] < FLT_TRUE_MIN)
            table_fail(table, "%s is %g, but a variance must be above 0", columns[VARIANCE + i].name, fit.variances[i]);
    }
    return fit;
}

static void add_points(struct table *table, struct point_columns where, struct job *job)
{
    struct seed_point point = {.seed = table_integer(table, SEED, UINT64_MAX)};
    // A seeder of ACTS that does not rank its seeds gives them minus infinity.
    if (where.first == TRIPLET && *table_text(table, QUALITY))
        point.quality = fmax(table_any_number(table, QUALITY), -INFINITY);
    else
        point.quality = table_number_or(table, QUALITY, 0);
    struct fit fit = read_fit(table, job->validation);
    for (size_t column = where.first; column < where.first + where.count; column += 3) {
        for (int i = 0; i < 3; i++)
            point.position[i] = table_number(table, column + i);
        point.tag = job->count;
        if (ARRAY_RESERVE(job->fits, job->fit_capacity, job->count + 1) &&
            ARRAY_PUSH(job->points, job->count, job->capacity, point))
            job->fits[point.tag] = fit;
        else
            table_fail(table, OUT_OF_MEMORY);
    }
}

// Scores the event before, once the row is of another.
static bool follow_events(struct table *table, struct job *job, struct failure *failure)
{
    uint64_t event = table_has(table, EVENT) ? table_integer(table, EVENT, UINT64_MAX) : 0;
    if (event >= job->input->events.count)
        return table_fail(table, "event is %" PRIu64 ", but the events given end with number %zu", event,
                          job->input->events.count - 1);
    if (job->scored[event])
        return table_fail(table, "the rows of event %" PRIu64 " do not stand together: sort the file by event", event);
    if (!table_ok(table) || (job->count > 0 && event != job->current && !finish_event(job, job->current, failure)))
        return false;
    job->current = event;
    return true;
}

static bool has_each_parameter(const struct table *table, size_t first_column)
{
    for (size_t i = 0; i < PARAMETERS; i++)
        if (!table_has(table, first_column + i))
            return false;
    return true;
}

static struct point_columns read_header(struct table *table, struct job *job)
{
    bool has_triplets = table_has(table, TRIPLET) && !table_has(table, POSITION);
    struct point_columns where = {has_triplets ? TRIPLET : POSITION, has_triplets ? COLUMNS - TRIPLET : 3};
    for (size_t i = where.first; i < where.first + where.count; i++)
        if (!table_has(table, i))
            table_fail(table, "the header has no column %s", columns[i].name);
    struct validation *validation = job->validation;
    bool has_parameters = has_each_parameter(table, PARAMETER);
    bool has_pulls = has_parameters && has_each_parameter(table, VARIANCE);
    if (job->scored_count > 0 &&
        (has_parameters != validation->has_parameters || has_pulls != validation->residuals.has_pulls))
        table_fail(table, "it has other columns of parameters than the files before it");
    validation->has_parameters = has_parameters;
    validation->residuals.has_pulls = has_pulls;
    return where;
}

// A table of one event is that of job->current.
static bool read_table(const char *path, bool is_of_one_event, struct job *job, struct failure *failure)
{
    struct table *table = table_open(path, columns, COLUMNS, failure);
    if (!table)
        return false;
    struct point_columns where = read_header(table, job);
    if (!is_of_one_event && job->input->events.count > 1 && !table_has(table, EVENT))
        table_fail(table, "the header has no column event, which several events need. For a file an event, as ACTS "
                          "writes them, give --seeds their folder");
    bool ok = true;
    while (ok && table_next(table)) {
        ok = is_of_one_event || follow_events(table, job, failure);
        if (ok)
            add_points(table, where, job);
    }
    return table_close(table) && ok && finish_event(job, job->current, failure);
}

static bool read_folder(struct job *job, struct failure *failure)
{
    const struct validation_input *input = job->input;
    for (job->current = 0; job->current < input->events.count; job->current++) {
        const char *event = input->events.names[job->current], *slash = strrchr(event, '/');
        const char *name = slash ? slash + 1 : event;
        char prefix[PATH_MAX], path[PATH_MAX];
        if (snprintf(prefix, sizeof prefix, "%s/%s", input->seeds, name) >= (int)sizeof prefix)
            return FAILED(failure, "%.200s...: the path is too long", input->seeds);
        if (!event_find_file(prefix, "seed", path, failure) || !read_table(path, true, job, failure))
            return false;
    }
    return true;
}

static bool read_seeds(struct job *job, struct failure *failure)
{
    const char *seeds = job->input->seeds;
    return strcmp(seeds, "-") != 0 && event_is_folder(seeds) ? read_folder(job, failure)
                                                             : read_table(seeds, false, job, failure);
}

bool validation_run(const struct validation_input *input, struct validation *validation, struct failure *failure)
{
    *validation = (struct validation){0};
    struct job job = {input, validation, .scored = calloc(input->events.count, sizeof(bool))};
    bool ok = job.scored ? read_seeds(&job, failure) : FAILED(failure, OUT_OF_MEMORY);
    for (size_t event = 0; ok && event < input->events.count; event++)
        ok = job.scored[event] || finish_event(&job, event, failure);
    free(job.scored);
    free(job.points);
    free(job.fits);
    return ok;
}
