#include "client/toolkit/files/truth_acts.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/toolkit/files/array.h"
#include "client/toolkit/files/event_files.h"
#include "client/toolkit/files/module_id.h"

// clang-format off
#define BARCODE_COLUMNS \
    {"particle_id", "particle_id_pv", true}, {"particle_id_sv", NULL, false}, {"particle_id_part", NULL, false}, \
    {"particle_id_gen", NULL, false}, {"particle_id_subpart", NULL, false}
// clang-format on
enum {
    BARCODE_PARTS = 5
};

// A particle's barcode in the files, and the row that had it. Five numbers do not fit in an id, and 0 is a valid one.
struct barcode_row {
    uint64_t barcode[BARCODE_PARTS];
    bool is_hit;
    size_t row;
};

struct barcode_list {
    size_t count, capacity;
    struct barcode_row *items;
    size_t parts[2]; // the barcode's columns in the particles' file, and in that of the hits
};

static void check_barcode_columns(struct table *table, size_t first, size_t *parts)
{
    for (size_t i = 0; table && i < BARCODE_PARTS; i++)
        *parts += table_has(table, first + i);
    if (*parts > 1 && *parts < BARCODE_PARTS)
        table_fail(table, "the header has only some of particle_id_pv, _sv, _part, _gen and _subpart");
}

static void add_barcode(struct table *table, size_t first, struct barcode_row made, struct barcode_list *barcodes)
{
    for (size_t i = 0; i < BARCODE_PARTS && table_has(table, first + i); i++)
        made.barcode[i] = table_integer(table, first + i, UINT64_MAX);
    if (!ARRAY_PUSH(barcodes->items, barcodes->count, barcodes->capacity, made))
        table_fail(table, OUT_OF_MEMORY);
}

static struct table *open_hits(const char *event, char path[PATH_MAX], const struct table_column *columns, size_t count,
                               struct failure *failure)
{
    static const char *const parts[] = {"hits", "simhits", NULL};
    struct table *table =
        truth_find_file(event, parts, path, failure) ? table_open_with_modules(path, columns, count, failure) : NULL;
    if (!table)
        failure_prefix(failure, "there is no file %.*s-truth.csv as in TrackML, nor are there ACTS's simulated hits",
                       (int)event_prefix_length(event), event);
    return table;
}

static bool read_hits(const char *event, struct truth *truth, struct barcode_list *barcodes, struct failure *failure)
{
    enum {
        POSITION = MODULE_COLUMN_COUNT,
        BARCODE = POSITION + 3,
        COLUMNS = BARCODE + BARCODE_PARTS
    };
    static const struct table_column columns[COLUMNS] = {
        MODULE_COLUMNS, {"tx", NULL, true}, {"ty", NULL, true}, {"tz", NULL, true}, BARCODE_COLUMNS};
    char path[PATH_MAX];
    size_t capacity = 0;
    struct table *table = open_hits(event, path, columns, COLUMNS, failure);
    check_barcode_columns(table, BARCODE, &barcodes->parts[true]);
    while (table_next(table)) {
        struct truth_hit hit = {.module = table_module(table), .cells_id = TRUTH_UNKNOWN};
        for (int i = 0; i < 3; i++)
            hit.position[i] = hit.true_point[i] = table_number(table, POSITION + i);
        add_barcode(table, BARCODE, (struct barcode_row){.is_hit = true, .row = truth->hit_count}, barcodes);
        if (!ARRAY_PUSH(truth->hits, truth->hit_count, capacity, hit))
            table_fail(table, OUT_OF_MEMORY);
    }
    return table_close(table) && truth_keep_path(&truth->hits_path, path, failure);
}

// ACTS's -particles holds only the generator's, and its -particles_final holds where they ended.
static bool read_particles(const char *event, char path[PATH_MAX], struct truth *truth, struct barcode_list *barcodes,
                           struct failure *failure)
{
    static const char *const parts[] = {"particles_simulated", "particles_initial", "particles", NULL};
    static const struct table_column columns[] = {PARTICLE_COLUMNS, BARCODE_COLUMNS};
    if (!truth_find_file(event, parts, path, failure))
        return false;
    size_t capacity = 0;
    struct table *table = table_open(path, columns, PARTICLE_COLUMN_COUNT + BARCODE_PARTS, failure);
    check_barcode_columns(table, PARTICLE_COLUMN_COUNT, &barcodes->parts[false]);
    if (table && barcodes->parts[false] != barcodes->parts[true])
        table_fail(table, "it names a particle by %zu columns, but the file of hits by %zu", barcodes->parts[false],
                   barcodes->parts[true]);
    while (table_next(table)) {
        add_barcode(table, PARTICLE_COLUMN_COUNT, (struct barcode_row){.row = truth->particle_count}, barcodes);
        if (!ARRAY_PUSH(truth->particles, truth->particle_count, capacity, table_particle(table)))
            table_fail(table, OUT_OF_MEMORY);
    }
    return table_close(table);
}

static int by_barcode(const struct barcode_row *a, const struct barcode_row *b)
{
    int order = 0;
    for (size_t i = 0; i < BARCODE_PARTS && order == 0; i++)
        order = ORDER(a->barcode[i], b->barcode[i]);
    return order;
}

static int by_barcode_and_place(const void *left, const void *right)
{
    const struct barcode_row *a = left, *b = right;
    int order = by_barcode(a, b);
    order = order ? order : ORDER(a->is_hit, b->is_hit);
    return order ? order : ORDER(a->row, b->row);
}

// A particle's id becomes its place among the barcodes, from 1.
static bool number_particles(const char *path, struct barcode_list *barcodes, struct truth *truth,
                             struct failure *failure)
{
    array_sort(barcodes->items, barcodes->count, sizeof *barcodes->items, by_barcode_and_place);
    uint64_t id = 0;
    for (size_t i = 0; i < barcodes->count; i++) {
        const struct barcode_row *next = &barcodes->items[i];
        bool is_new = i == 0 || by_barcode(next - 1, next) != 0;
        id += is_new;
        if (next->is_hit)
            truth->hits[next->row].particle = id;
        else if (is_new)
            truth->particles[next->row].id = id;
        else
            return FAILED(failure, "%s: data rows %zu and %zu name the same particle", path, next[-1].row + 1,
                          next->row + 1);
    }
    return true;
}

// No seeder could have found a hit that gave no measurement.
static void drop_unmeasured_hits(struct truth *truth)
{
    size_t kept = 0;
    for (size_t i = 0; i < truth->hit_count; i++)
        if (truth->hits[i].cells_id != TRUTH_UNKNOWN)
            truth->hits[kept++] = truth->hits[i];
    truth->has_empty_map = kept == 0 && truth->hit_count > 0;
    truth->hit_count = kept;
}

static bool read_map(const char *event, struct truth *truth, struct failure *failure)
{
    enum {
        MEASUREMENT,
        HIT,
        COLUMNS
    };
    static const struct table_column columns[COLUMNS] = {{"measurement_id", NULL, true}, {"hit_id", NULL, true}};
    char path[PATH_MAX];
    struct failure absent;
    if (!event_find_file(event, TRUTH_ACTS_MAP, path, &absent))
        return true;
    struct table *table = table_open(path, columns, COLUMNS, failure);
    while (table_next(table)) {
        uint64_t hit = table_integer(table, HIT, UINT64_MAX);
        if (hit < truth->hit_count)
            truth->hits[hit].cells_id = table_integer(table, MEASUREMENT, TRUTH_UNKNOWN - 1);
        else
            table_fail(table, "hit_id is %" PRIu64 ", but the event has %zu simulated hits, counted from 0", hit,
                       truth->hit_count);
    }
    drop_unmeasured_hits(truth);
    return table_close(table);
}

bool truth_read_acts(const char *event, struct truth *truth, char particles_path[PATH_MAX], struct failure *failure)
{
    truth->is_of_acts = true;
    struct barcode_list barcodes = {0};
    bool ok = read_hits(event, truth, &barcodes, failure) &&
              read_particles(event, particles_path, truth, &barcodes, failure) &&
              number_particles(particles_path, &barcodes, truth, failure) && read_map(event, truth, failure);
    free(barcodes.items);
    return ok;
}
