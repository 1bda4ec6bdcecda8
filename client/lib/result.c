// Reading one event's result.

#include "client/lib/message/result.h"
#include "proto/columns.h"
#include "proto/support/count_of.h"

uint64_t gbts_result_event_id(const gbts_result *result)
{
    return result->event.id;
}

int gbts_result_code(const gbts_result *result)
{
    return result->code;
}

const char *gbts_result_message(const gbts_result *result)
{
    return result->message;
}

const char *gbts_count_name(enum gbts_count count)
{
#define NAME(name, constant) [constant] = #name,
    static const char *const names[] = {[GBTS_COUNT_SEEDS] = "seeds",
                                        [GBTS_COUNT_HITS] = "hits",
                                        [GBTS_COUNT_MEASUREMENTS] = "measurements",
                                        [GBTS_COUNT_VERTICES] = "vertices",
                                        [GBTS_COUNT_SATURATED_CELLS] = "saturated_cells",
                                        COUNTERS(NAME)};
    return (size_t)count < COUNT_OF(names) ? names[count] : NULL;
}

size_t gbts_result_count(const gbts_result *result, enum gbts_count count)
{
#define COUNTER(name, constant) [constant] = result->counts->name,
    const size_t counts[] = {[GBTS_COUNT_SEEDS] = result->lengths.seeds,
                             [GBTS_COUNT_HITS] = result->lengths.hits,
                             [GBTS_COUNT_MEASUREMENTS] = result->lengths.measurements,
                             [GBTS_COUNT_VERTICES] = result->lengths.vertices,
                             [GBTS_COUNT_SATURATED_CELLS] = result->code == GBTS_OK ? result->event.saturated_cells : 0,
                             COUNTERS(COUNTER)};
    return (size_t)count < COUNT_OF(counts) ? counts[count] : 0;
}

enum value_type {
    TYPE_OF_float,
    TYPE_OF_uint32_t,
    TYPE_OF_uint64_t,
};

static const void *lend(const void *values, size_t count, size_t *length)
{
    if (length)
        *length = count;
    return count ? values : NULL;
}

// gbts.h numbers the columns of each type separately.
static const void *find_column(const gbts_result *result, enum value_type wanted, int column, size_t *length)
{
#define LEND_IF_WANTED(message, name, type, constant)     \
    if (wanted == TYPE_OF_##type && column == (constant)) \
        return lend(result->message->name, result->message->n_##name, length);
#define SEED_COLUMN(name, type, length, constant) LEND_IF_WANTED(seeds, name, type, constant)
#define MEASUREMENT_COLUMN(name, type, length, constant) LEND_IF_WANTED(measurements, name, type, constant)
#define VERTEX_COLUMN(name, type, length, constant) LEND_IF_WANTED(vertices, name, type, constant)
    SEED_COLUMNS(SEED_COLUMN)
    MEASUREMENT_COLUMNS(MEASUREMENT_COLUMN)
    VERTEX_COLUMNS(VERTEX_COLUMN)
    return lend(NULL, 0, length);
}

const float *gbts_result_floats(const gbts_result *result, enum gbts_float_column column, size_t *length)
{
    return find_column(result, TYPE_OF_float, column, length);
}

const uint32_t *gbts_result_integers(const gbts_result *result, enum gbts_integer_column column, size_t *length)
{
    return find_column(result, TYPE_OF_uint32_t, column, length);
}

const uint64_t *gbts_result_modules(const gbts_result *result, size_t *length)
{
    return lend(result->measurements->module, result->measurements->n_module, length);
}
