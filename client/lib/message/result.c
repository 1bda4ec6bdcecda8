#include "client/lib/message/result.h"

#include "client/lib/message/outcome.h"
#include "proto/columns.h"

static const Gbts__Counts no_counts = GBTS__COUNTS__INIT;
static const Gbts__Seeds no_seeds = GBTS__SEEDS__INIT;
static const Gbts__Measurements no_measurements = GBTS__MEASUREMENTS__INIT;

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

static bool are_labels(const uint32_t *labels, size_t length, size_t measurements)
{
    for (size_t i = 0; i < length; i++)
        if (labels[i] >= measurements && labels[i] != GBTS_NO_MEASUREMENT)
            return false;
    return true;
}

// The lengths that the columns must have. are_starts checks those of the offsets.
static struct result_lengths lengths_of(const gbts_result *result, const struct expectation *expected)
{
    size_t seeds = result->seeds->n_quality, hits = result->seeds->n_hit_x;
    size_t measurements = result->measurements->n_module;
    return (struct result_lengths){
        .seeds = seeds,
        .covariances = expected->covariance ? seeds * GBTS_COVARIANCE_VALUES : 0,
        .hit_starts = result->seeds->n_hit_start,
        .hits = hits,
        .hit_sources = result->event.is_points || expected->measurements ? hits : 0,
        .residuals = expected->residuals ? hits : 0,
        .measurements = measurements,
        .cell_starts = result->measurements->n_cell_start,
        .cell_indices = result->measurements->n_cell_index,
        .cell_labels = expected->cells && !expected->seeds ? result->event.inputs : 0,
        .position_errors = expected->position_errors ? measurements : 0,
    };
}

#define CHECK_LENGTH(name, type, length, ...) \
    if (columns->n_##name != lengths->length) \
        return "the column " #name " has the wrong length";

static const char *check_seeds(const gbts_result *result, const struct expectation *expected,
                               const struct result_lengths *lengths)
{
    const Gbts__Seeds *columns = result->seeds;
    SEED_COLUMNS(CHECK_LENGTH)
    if (!are_starts(columns->hit_start, lengths->hit_starts, lengths->seeds, lengths->hits, TRIPLET,
                    expected->triplets ? TRIPLET : lengths->hits))
        return "the seeds' offsets do not match their hits";
    size_t sources = result->event.is_points ? result->event.inputs : lengths->measurements;
    return all_below(columns->hit_source, lengths->hit_sources, sources) ? NULL : "a hit's source is out of range";
}

static const char *check_measurements(const gbts_result *result, const struct expectation *expected,
                                      const struct result_lengths *lengths)
{
    const Gbts__Measurements *columns = result->measurements;
    MEASUREMENT_COLUMNS(CHECK_LENGTH)
    size_t count = lengths->measurements, cells = result->event.inputs;
    if (!expected->seeds && count != result->counts->clusters)
        return "some clusters have no measurement";
    if (!are_starts(columns->cell_start, lengths->cell_starts, expected->cells ? count : 0, lengths->cell_indices, 1,
                    cells))
        return "the measurements' offsets do not match their cells";
    if (!all_below(columns->cell_index, lengths->cell_indices, cells))
        return "a cell's index is out of range";
    return are_labels(columns->cell_label, lengths->cell_labels, count) ? NULL : "a cell's label is out of range";
}

static const char *check(const gbts_result *result, const struct expectation *expected)
{
    if (!result->event.is_points && result->counts->cells != result->event.inputs)
        return "it counts another number of cells than were sent";
    struct result_lengths lengths = lengths_of(result, expected);
    const char *fault = check_measurements(result, expected, &lengths);
    return fault ? fault : check_seeds(result, expected, &lengths);
}

void result_set_status(gbts_result *result, int code, const char *message)
{
    *result =
        (gbts_result){result->event, code, cause_or_default(code, message), &no_counts, &no_seeds, &no_measurements};
}

const char *result_take(gbts_result *result, const Gbts__EventResult *wire, const struct expectation *expected)
{
    if (wire->event_id != result->event.id)
        return "it is for another event";
    result_set_status(result, error_from_wire(wire->code), wire->message);
    if (result->code != GBTS_OK)
        return result->code == GBTS_ERROR_BAD_REPLY ? "it has no status" : NULL;
    if (!wire->counts || (expected->seeds ? !wire->seeds : !wire->measurements))
        return "it is empty";
    result->counts = wire->counts;
    if (wire->seeds)
        result->seeds = wire->seeds;
    if (wire->measurements)
        result->measurements = wire->measurements;
    return check(result, expected);
}
