#include "client/toolkit/show/seeds.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/toolkit/files/array.h"
#include "client/toolkit/files/event_files.h"
#include "client/toolkit/files/seed_table.h"
#include "client/toolkit/validation/track.h"

// One hit of a seed.
struct row {
    uint64_t seed;
    struct vector position;
    double parameters[SEED_PARAMETERS], beam[2];
};

struct rows {
    size_t count, capacity;
    struct row *items;
};

static bool find_table(const struct seeds_source *source, char path[PATH_MAX], struct failure *failure)
{
    uint64_t number = source->event_name ? event_number(source->event_name) : NO_EVENT_NUMBER;
    char name[32];
    snprintf(name, sizeof name, "event%09" PRIu64, number == NO_EVENT_NUMBER ? source->event : number);
    return seed_table_find(source->path, name, path, failure);
}

static void add_rows(const struct seed_table *seeds, const struct seed_row *read, struct rows *rows)
{
    struct row row = {.seed = read->seed, .beam = {read->beam[0], read->beam[1]}};
    memcpy(row.parameters, read->parameters, sizeof row.parameters);
    for (size_t i = 0; i < read->point_count; i++) {
        row.position = VECTOR_OF(read->positions[i]);
        if (!ARRAY_PUSH(rows->items, rows->count, rows->capacity, row))
            table_fail(seeds->table, OUT_OF_MEMORY);
    }
}

static bool read_rows(const struct seeds_source *source, struct rows *rows, bool *has_parameters,
                      struct failure *failure)
{
    char found[PATH_MAX];
    struct seed_table seeds;
    bool is_folder = event_is_folder(source->path);
    if ((is_folder && !find_table(source, found, failure)) ||
        !seed_table_open(&seeds, is_folder ? found : source->path, failure))
        return false;
    *has_parameters = seeds.has_parameters;
    while (table_next(seeds.table)) {
        struct seed_row row = seed_table_row(&seeds);
        if (is_folder || !seeds.has_events || row.event == source->event)
            add_rows(&seeds, &row, rows);
        else if (rows->count < TABLE_MAX_ROWS) // the rows of other events are not kept
            table_limit_rows(seeds.table, TABLE_MAX_ROWS - rows->count);
    }
    return table_close(seeds.table);
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if (a->seed != b->seed)
        return ORDER(a->seed, b->seed);
    int by_radius = ORDER(vector_radius(a->position), vector_radius(b->position));
    return by_radius ? by_radius : ORDER(fabs(a->position.z), fabs(b->position.z));
}

static void take_parameters(struct shown_seed *seed, const double *fit, const double beam[2], double field)
{
    seed->pt = track_pt(fit[Q_OVER_PT], field);
    seed->eta = fit[ETA];
    seed->has_origin = true;
    seed->origin = (struct vector){beam[0] - fit[D0] * sin(fit[PHI]), beam[1] + fit[D0] * cos(fit[PHI]), fit[Z0]};
}

static double bin_middle(struct place place, int axis)
{
    if (place.bin[axis] == NO_BIN)
        return NAN;
    const double *edges = binnings[axis].edges + place.bin[axis];
    return (edges[0] + edges[1]) / 2;
}

static void estimate_parameters(struct shown_seed *seed, const struct row *rows, double field)
{
    struct seed_point points[3] = {0};
    for (size_t i = 0; i < 3; i++)
        vector_store(rows[i * (seed->count - 1) / 2].position, points[i].position);
    struct place place = track_place_from_hits(points, 3, field);
    seed->pt = bin_middle(place, AXIS_PT);
    seed->eta = bin_middle(place, AXIS_ETA);
}

static bool gather(const struct seeds_source *source, struct rows *rows, struct shown_seeds *seeds)
{
    seeds->items = calloc(rows->count + 1, sizeof *seeds->items);
    seeds->points = calloc(rows->count + 1, sizeof *seeds->points);
    if (!seeds->items || !seeds->points)
        return false;
    array_sort(rows->items, rows->count, sizeof *rows->items, compare_rows);
    for (size_t at = 0; at < rows->count;) {
        const struct row *first = &rows->items[at];
        struct shown_seed *seed = &seeds->items[seeds->count++];
        for (seed->first = at; at < rows->count && rows->items[at].seed == first->seed; at++)
            seeds->points[at] = rows->items[at].position;
        seed->count = at - seed->first;
        if (seeds->has_parameters)
            take_parameters(seed, first->parameters, source->beam ? source->beam : first->beam, source->field);
        else
            estimate_parameters(seed, first, source->field);
    }
    seeds->point_count = rows->count;
    return true;
}

bool shown_seeds_read(const struct seeds_source *source, struct shown_seeds *seeds, struct failure *failure)
{
    *seeds = (struct shown_seeds){0};
    struct rows rows = {0};
    bool ok = read_rows(source, &rows, &seeds->has_parameters, failure) &&
              (gather(source, &rows, seeds) || FAILED(failure, OUT_OF_MEMORY));
    free(rows.items);
    return ok;
}

void shown_seeds_free(struct shown_seeds *seeds)
{
    free(seeds->items);
    free(seeds->points);
    *seeds = (struct shown_seeds){0};
}
