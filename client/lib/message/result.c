#include "client/lib/message/result.h"

#include "client/lib/message/outcome.h"
#include "proto/columns.h"

static const Gbts__Counts no_counts = GBTS__COUNTS__INIT;
static const Gbts__Seeds no_seeds = GBTS__SEEDS__INIT;
static const Gbts__Measurements no_measurements = GBTS__MEASUREMENTS__INIT;
static const Gbts__Vertices no_vertices = GBTS__VERTICES__INIT;

enum {
    TRIPLET = 3
};

// Whether `starts` cuts `total` values into `count` ranges, each of `least` to `most` values.
static bool are_starts(const uint32_t *starts, size_t length, size_t count, size_t total, size_t least, size_t most)
{
    if (length == 0)
        return count == 0 && total == 0;
    if (length != count + 1 || starts[0] != 0 || starts[count] != total)
        return false;
    for (size_t i = 0; i < count; i++)
        if (starts[i + 1] < starts[i] + least || starts[i + 1] - starts[i] > most)
            return false;
    return true;
}

static bool all_below(const uint32_t *values, size_t length, size_t limit)
{
    for (size_t i = 0; i < length; i++)
        if (values[i] >= limit)
            return false;
    return true;
}

// UINT32_MAX stands for none.
static bool all_below_or_none(const uint32_t *values, size_t length, size_t limit)
{
    for (size_t i = 0; i < length; i++)
        if (values[i] >= limit && values[i] != UINT32_MAX)
            return false;
    return true;
}

// The lengths that the columns must have, if they are there. are_starts checks those of the offsets.
static struct result_lengths lengths_of(const gbts_result *result, struct result_wishes wishes, struct result_form form)
{
    const Gbts__Seeds *seeds = result->seeds;
    const Gbts__Measurements *measurements = result->measurements;
    size_t seed_count = wishes.seed_columns ? seeds->count : seeds->n_quality;
    return (struct result_lengths){
        .seeds = seed_count,
        .covariances = seed_count * GBTS_COVARIANCE_VALUES,
        .hit_starts = seeds->n_hit_start,
        .hits = wishes.seed_columns ? seeds->hit_count : seeds->n_hit_x,
        .measurements = wishes.measurement_columns ? measurements->count : measurements->n_module,
        .cell_starts = measurements->n_cell_start,
        .cell_indices = measurements->n_cell_index,
        .cell_labels = result->event.inputs,
        .vertices = form.vertices ? result->vertices->n_z : 0,
    };
}

#define CHECK_LENGTH(name, length)     \
    if (columns->n_##name != (length)) \
        return "the column " #name " has the wrong length";
#define CHECK_CHOSEN(name, type, length, ...) CHECK_LENGTH(name, form.columns &COLUMN(name) ? lengths->length : 0)
#define CHECK_ALWAYS(name, type, length, ...) CHECK_LENGTH(name, lengths->length)

static const char *check_seeds(const gbts_result *result, struct result_form form, bool are_triplets)
{
    const Gbts__Seeds *columns = result->seeds;
    const struct result_lengths *lengths = &result->lengths;
    SEED_COLUMNS(CHECK_CHOSEN)
    if (form.columns & COLUMN(hit_start) && !are_starts(columns->hit_start, lengths->hit_starts, lengths->seeds,
                                                        lengths->hits, TRIPLET, are_triplets ? TRIPLET : lengths->hits))
        return "the seeds' offsets do not match their hits";
    if (are_triplets && lengths->hits != TRIPLET * lengths->seeds)
        return "the seeds are not triplets";
    if (!all_below_or_none(columns->vertex, columns->n_vertex, lengths->vertices))
        return "a seed's vertex is out of range";
    if (!all_below(columns->round, columns->n_round, GBTS_ROUND_DISPLACED + 1))
        return "a seed's round is unknown";
    size_t sources = result->event.is_points ? result->event.inputs : lengths->measurements;
    return all_below(columns->hit_source, columns->n_hit_source, sources) ? NULL : "a hit's source is out of range";
}

static const char *check_measurements(const gbts_result *result, struct result_form form)
{
    const Gbts__Measurements *columns = result->measurements;
    const struct result_lengths *lengths = &result->lengths;
    MEASUREMENT_COLUMNS(CHECK_CHOSEN)
    size_t count = lengths->measurements, cells = result->event.inputs;
    if (form.all_measurements && count != result->counts->clusters)
        return "some clusters have no measurement";
    // Without the list of cells, the offsets alone tell its length.
    size_t listed = form.columns & COLUMN(cell_index) || !lengths->cell_starts
                        ? lengths->cell_indices
                        : columns->cell_start[lengths->cell_starts - 1];
    if (form.columns & COLUMN(cell_start) &&
        !are_starts(columns->cell_start, lengths->cell_starts, count, listed, 1, cells))
        return "the measurements' offsets do not match their cells";
    if (!all_below(columns->cell_index, lengths->cell_indices, cells))
        return "a cell's index is out of range";
    return all_below_or_none(columns->cell_label, columns->n_cell_label, count) ? NULL
                                                                                : "a cell's label is out of range";
}

static const char *check_vertices(const gbts_result *result)
{
    const Gbts__Vertices *columns = result->vertices;
    const struct result_lengths *lengths = &result->lengths;
    VERTEX_COLUMNS(CHECK_ALWAYS)
    return NULL;
}

static const char *check(gbts_result *result, const struct expectation *expected)
{
    if (!result->event.is_points && result->counts->cells != result->event.inputs)
        return "it counts another number of cells than were sent";
    // On the wire, no space points look like no cells.
    const struct result_form form =
        result_form_of(expected->wishes, result->event.is_points && result->event.inputs > 0);
    if (form.vertices && result->vertices == &no_vertices)
        return "it has no vertices";
    result->lengths = lengths_of(result, expected->wishes, form);
    if ((!expected->wishes.seeds && result->lengths.seeds + result->lengths.hits > 0) ||
        (!(form.columns & ALL_MEASUREMENT_COLUMNS) && result->lengths.measurements > 0))
        return "it has what was not asked for";
    const char *fault = check_vertices(result);
    if (!fault)
        fault = check_measurements(result, form);
    return fault ? fault : check_seeds(result, form, expected->triplets);
}

void result_set_status(gbts_result *result, int code, const char *message)
{
    *result =
        (gbts_result){result->event, code, cause_or_default(code, message), &no_counts, &no_seeds, &no_measurements,
                      &no_vertices,  {0}};
}

const char *result_take(gbts_result *result, const Gbts__EventResult *wire, const struct expectation *expected)
{
    if (wire->event_id != result->event.id)
        return "it is for another event";
    result_set_status(result, error_from_wire(wire->code), wire->message);
    if (result->code != GBTS_OK)
        return result->code == GBTS_ERROR_BAD_REPLY ? "it has no status" : NULL;
    if (!wire->counts || (expected->wishes.seeds ? !wire->seeds : !wire->measurements))
        return "it is empty";
    result->counts = wire->counts;
    if (wire->seeds)
        result->seeds = wire->seeds;
    if (wire->measurements)
        result->measurements = wire->measurements;
    if (wire->vertices)
        result->vertices = wire->vertices;
    return check(result, expected);
}
