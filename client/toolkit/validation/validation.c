#include "client/toolkit/validation/validation.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "client/toolkit/detector/field.h"
#include "client/toolkit/files/array.h"
#include "client/toolkit/files/byte_source.h"
#include "client/toolkit/files/event_files.h"

_Static_assert((int)SEED_PARAMETERS == (int)PARAMETERS, "a table has the parameters of a fit");

enum {
    MIN_SIGNIFICANT_COUNT = 10, // fewer seeds or targets may all fail by chance
    SEEDS_PER_MATCH = 10,       // those of another event match under one in this many
};

const double d0_bin_edges[D0_BINS + 1] = {0, 1, 10, 30};

// What a point's row says of its seed.
struct seed_facts {
    struct fit fit;
    unsigned round;
    const struct vertex_row *vertex; // or NULL
};

struct job {
    const struct validation_input *input;
    struct validation *validation;
    bool lacks_memory;

    bool *scored;
    size_t scored_count;
    size_t current; // the event that the points belong to
    size_t count, capacity, fact_capacity;
    struct seed_point *points;
    struct seed_facts *facts; // by a point's tag
    double beam[2];           // of the last row that was taken: an event's seeds share one

    struct vertex_table vertices;
    const struct truth *truth;         // of the event that is being scored
    struct true_collisions collisions; // likewise; none without vertices
};

static size_t collision_of(const struct job *job, const struct truth_particle *particle)
{
    return particle && job->collisions.count ? job->collisions.of_particle[particle - job->truth->particles]
                                             : NO_COLLISION;
}

static struct track_parameters true_track(const struct job *job, const struct truth_particle *particle)
{
    double field = field_that_bends(job->input->geometry, VECTOR_OF(particle->vertex), VECTOR_OF(particle->momentum));
    return track_of_particle(particle, field, job->input->beam ? job->input->beam : job->beam);
}

static void take_seed(void *context, const struct scored_seed *seed)
{
    struct job *job = context;
    const struct seed_facts *facts = &job->facts[seed->points->tag];
    const double *fitted = facts->fit.parameters.values;
    const struct vector middle = VECTOR_OF(seed->points[seed->count / 2].position);
    double field = field_that_bends(job->input->geometry, middle, middle);
    struct place place = job->validation->has_parameters ? place_of(track_pt(fitted[Q_OVER_PT], field), fitted[ETA])
                                                         : track_place_from_hits(seed->points, seed->count, field);
    rates_count(&job->validation->rates, RATE_FAKE, place, seed->particle == 0);
    if (seed->particle)
        rates_count(&job->validation->rates, RATE_DUPLICATE, place, seed->is_duplicate);
    share_count(&job->validation->fakes_by_round[facts->round], seed->particle == 0);
    size_t collision = collision_of(job, truth_find_particle(job->truth, seed->particle));
    if (collision != NO_COLLISION)
        vertex_score_add_seed(&job->validation->vertices, &job->collisions, collision, facts->vertex);
}

static void take_from_anywhere(void *context, const struct scored_target *target)
{
    struct job *job = context;
    double d0 = fabs(true_track(job, target->particle).values[D0]);
    for (size_t bin = 0; bin < D0_BINS; bin++)
        if (d0 >= d0_bin_edges[bin] && d0 < d0_bin_edges[bin + 1])
            share_count(&job->validation->by_d0[bin], target->seed);
    size_t collision = collision_of(job, target->particle);
    if (collision != NO_COLLISION)
        job->collisions.items[collision].targets++;
}

static void take_target(void *context, const struct scored_target *target)
{
    struct job *job = context;
    struct validation *validation = job->validation;
    const struct truth_particle *particle = target->particle;
    struct track_parameters truth = true_track(job, particle);
    struct place place = place_of(hypot(particle->momentum[0], particle->momentum[1]), truth.values[ETA]);
    rates_count(&validation->rates, RATE_EFFICIENCY_3, place, target->seed);
    if (target->has_four_layers)
        rates_count(&validation->rates, RATE_EFFICIENCY, place, target->seed);
    if (target->seed && validation->has_parameters && (particle->charge != 0 || validation->residuals.lacks_field))
        job->lacks_memory |=
            !residuals_add(&validation->residuals, &job->facts[target->seed->points->tag].fit, &truth, place);
}

static void flag_event(struct flagged_events *flagged, size_t event)
{
    if (flagged->count++ == 0 || event < flagged->first)
        flagged->first = event;
}

static void flag_if_doubtful(struct validation *validation, const struct score *before, const struct truth *truth,
                             size_t event)
{
    const struct score *now = &validation->score;
    uint64_t seeds = now->seeds - before->seeds, matched = now->matched_seeds - before->matched_seeds;
    if (truth->has_empty_map)
        flag_event(&validation->unmapped, event);
    else if (seeds > 0 && (truth->hit_count == 0 || truth->particle_count == 0))
        flag_event(&validation->truthless, event);
    else if (seeds >= MIN_SIGNIFICANT_COUNT && matched * SEEDS_PER_MATCH < seeds)
        flag_event(&validation->unmatched, event);
    if (truth->unlisted_particles > 0)
        flag_event(&validation->unlisted, event);
    validation->unlisted_particles += truth->unlisted_particles;
    if (seeds == 0 && now->targets - before->targets >= MIN_SIGNIFICANT_COUNT)
        flag_event(&validation->unseeded, event);
}

// Scores the points at hand as that event's, and forgets them.
static bool finish_event(struct job *job, size_t event, struct failure *failure)
{
    const struct validation_input *input = job->input;
    const struct score_observer observer = {job, take_seed, take_target, take_from_anywhere};
    struct truth truth;
    if (!truth_read(input->events.names[event], &truth, failure))
        return false;
    const struct score before = job->validation->score;
    job->truth = &truth;
    job->lacks_memory |= input->vertices && !true_collisions_find(&job->collisions, &truth);
    bool ok = score_points(input->geometry, &truth, job->points, job->count, input->min_pt, &observer,
                           &job->validation->score, failure);
    job->lacks_memory |= !vertex_score_add_event(&job->validation->vertices, &job->collisions,
                                                 vertex_table_event(&job->vertices, event));
    ok = ok && (!job->lacks_memory || FAILED(failure, OUT_OF_MEMORY));
    true_collisions_free(&job->collisions);
    job->truth = NULL;
    flag_if_doubtful(job->validation, &before, &truth, event);
    truth_free(&truth);
    job->scored[event] = true;
    job->count = 0;
    true_events_step(&input->events, ++job->scored_count);
    return ok;
}

static const struct vertex_row *find_vertex(const struct job *job, struct table *table, const struct seed_row *row)
{
    if (!job->input->vertices || row->vertex == NO_VERTEX_ID)
        return NULL;
    const struct vertex_row *vertex =
        event_vertices_find(vertex_table_event(&job->vertices, job->current), row->vertex);
    if (!vertex)
        table_fail(table, "vertex_id is %" PRIu64 ", but %s has no such vertex in event %zu: is it from the same run?",
                   row->vertex, input_name(job->input->vertices), job->current);
    return vertex;
}

static bool add_point(struct job *job, const struct seed_row *row, size_t which, const struct vertex_row *vertex)
{
    struct seed_point point = {.seed = row->seed, .quality = row->quality, .tag = job->count};
    memcpy(point.position, row->positions[which], sizeof point.position);
    if (!ARRAY_RESERVE(job->facts, job->fact_capacity, job->count + 1) ||
        !ARRAY_PUSH(job->points, job->count, job->capacity, point))
        return false;
    struct seed_facts *facts = &job->facts[point.tag];
    memcpy(facts->fit.parameters.values, row->parameters, sizeof row->parameters);
    memcpy(facts->fit.variances, row->variances, sizeof row->variances);
    facts->round = row->round;
    facts->vertex = vertex;
    memcpy(job->beam, row->beam, sizeof row->beam);
    return true;
}

// Scores the event before, once a row is of another.
static bool enter_event(struct table *table, uint64_t event, struct job *job, struct failure *failure)
{
    if (event >= job->input->events.count)
        return table_fail(table, "event is %" PRIu64 ", but the events given end with number %zu", event,
                          job->input->events.count - 1);
    if (job->scored[event])
        return table_fail(table, "the rows of event %" PRIu64 " do not stand together: sort the file by event", event);
    if (!table_ok(table) || (job->count > 0 && event != job->current && !finish_event(job, job->current, failure)))
        return false;
    if (event != job->current)
        table_limit_rows(table, TABLE_MAX_ROWS); // only one event's rows are kept
    job->current = event;
    return true;
}

static void take_columns(const struct seed_table *seeds, struct job *job)
{
    struct validation *validation = job->validation;
    if (job->scored_count > 0 && (seeds->has_parameters != validation->has_parameters ||
                                  seeds->has_variances != validation->residuals.has_pulls))
        table_fail(seeds->table, "it has other columns of parameters than the files before it");
    validation->has_rounds |= seeds->has_rounds;
    validation->has_seed_vertices |= seeds->has_vertices;
    validation->has_parameters = seeds->has_parameters;
    validation->residuals.has_pulls = seeds->has_variances;
}

// A table of one event is that of job->current.
static bool read_table(const char *path, bool is_of_one_event, struct job *job, struct failure *failure)
{
    struct seed_table seeds;
    if (!seed_table_open(&seeds, path, failure))
        return false;
    take_columns(&seeds, job);
    if (!is_of_one_event && job->input->events.count > 1 && !seeds.has_events)
        table_fail(seeds.table, "the header has no column event, which several events need. For a file an event, as "
                                "ACTS writes them, give --seeds the folder");
    bool ok = true;
    while (ok && table_next(seeds.table)) {
        struct seed_row row = seed_table_row(&seeds);
        if (seeds.has_variances && row.variances[Q_OVER_PT] == 0 && !job->validation->residuals.lacks_field)
            table_fail(seeds.table, "q_over_pt and its variance are 0, as without a field, but the geometry has one");
        ok = is_of_one_event || enter_event(seeds.table, row.event, job, failure);
        const struct vertex_row *vertex = ok ? find_vertex(job, seeds.table, &row) : NULL;
        for (size_t i = 0; ok && i < row.point_count; i++)
            ok = add_point(job, &row, i, vertex) || table_fail(seeds.table, OUT_OF_MEMORY);
    }
    return table_close(seeds.table) && ok && finish_event(job, job->current, failure);
}

static bool read_seeds(struct job *job, struct failure *failure)
{
    const struct validation_input *input = job->input;
    if (!event_is_folder(input->seeds))
        return read_table(input->seeds, false, job, failure);
    char path[PATH_MAX];
    for (job->current = 0; job->current < input->events.count; job->current++)
        if (!seed_table_find(input->seeds, input->events.names[job->current], path, failure) ||
            !read_table(path, true, job, failure))
            return false;
    return true;
}

static bool read_vertices(struct job *job, struct failure *failure)
{
    const char *path = job->input->vertices;
    const struct vertex_table *vertices = &job->vertices;
    size_t events = job->input->events.count;
    if (!path)
        return true;
    if (!vertex_table_read(path, &job->vertices, failure))
        return false;
    if (events > 1 && !vertices->has_events)
        return FAILED(failure, "%s: the header has no column event, which several events need", input_name(path));
    if (vertices->count > 0 && vertices->rows[vertices->count - 1].event >= events)
        return FAILED(failure, "%s: it has event %" PRIu64 ", but the events given end with number %zu",
                      input_name(path), vertices->rows[vertices->count - 1].event, events - 1);
    return true;
}

bool validation_run(const struct validation_input *input, struct validation *validation, struct failure *failure)
{
    *validation = (struct validation){.residuals.lacks_field = input->geometry->field == 0};
    struct job job = {input, validation, .scored = calloc(input->events.count, sizeof(bool))};
    bool ok = job.scored ? read_vertices(&job, failure) && read_seeds(&job, failure) : FAILED(failure, OUT_OF_MEMORY);
    for (size_t event = 0; ok && event < input->events.count; event++)
        ok = job.scored[event] || finish_event(&job, event, failure);
    free(job.scored);
    free(job.points);
    free(job.facts);
    free(job.vertices.rows);
    return ok;
}

void validation_free(struct validation *validation)
{
    residuals_free(&validation->residuals);
    vertex_score_free(&validation->vertices);
}
