// Packs events straight from the caller's columns into a request's body.
//
// A RequestBody is its events one after another, each under a tag and a length, and a message's fields may come in any
// order. So an event is appended without touching the others, and its cells are encoded where they will be sent.
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "client/lib/message/cell_column.h"
#include "client/lib/message/framing.h"
#include "client/lib/message/unpack.h"
#include "proto/columns.h"

enum {
    COMPACT_CELL_BYTES = 4,
    EXACT_CELL_BYTES = 12,
    RUN_BYTES = 12,
    POINT_BYTES = 24,
    EVENT_OVERHEAD_BYTES = 128, // more than all its tags, lengths and its id
};

// Points the event at the caller's column of that name, which has `count` values or is NULL.
#define BORROW(name, type, ...) event.name = (type *)(name), event.n_##name = (name) ? count : 0;

static bool append_record(gbts_request *request, struct event_record event)
{
    if (request->event_count == request->event_capacity) {
        size_t capacity = 2 * request->event_capacity + 4;
        struct event_record *events = reallocarray(request->events, capacity, sizeof *events);
        if (!events)
            return false;
        request->events = events;
        request->event_capacity = capacity;
    }
    request->events[request->event_count++] = event;
    return true;
}

// Takes in the bytes that were written past the body's end.
static int record_packed(gbts_request *request, struct event_record event, size_t bytes, size_t compact_bytes)
{
    event.offset = request->body->size;
    event.size = bytes;
    if (!append_record(request, event))
        return GBTS_ERROR_NO_MEMORY;
    request->body->size += bytes;
    request->compact_size += compact_bytes;
    request->packed_count++;
    return GBTS_OK;
}

__attribute__((format(printf, 4, 5))) static int record_failed(gbts_request *request, struct event_record event,
                                                               int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&event.message, format, arguments);
    va_end(arguments);
    if (length < 0)
        return GBTS_ERROR_NO_MEMORY;
    event.code = code;
    if (append_record(request, event))
        return GBTS_OK;
    free(event.message);
    return GBTS_ERROR_NO_MEMORY;
}

// How many cells are sure to fit if they are grouped by module, and so form at most one run for each module.
static uint64_t grouped_cells_that_fit(const gbts_request *request, uint64_t bytes, size_t runs, size_t cell_bytes)
{
    uint64_t run_bytes = MIN(runs, request->table->n_id) * RUN_BYTES;
    uint64_t in_long_runs = bytes > run_bytes ? (bytes - run_bytes) / cell_bytes : 0;
    return MIN(MAX(in_long_runs, bytes / (cell_bytes + RUN_BYTES)), request->max_cells);
}

// `runs` is SIZE_MAX when they have not been counted.
static int refuse_as_too_large(gbts_request *request, struct event_record record, size_t runs)
{
    uint64_t limit = request->max_frame_bytes, bytes = limit - MIN(limit, EVENT_OVERHEAD_BYTES);
    if (record.is_points)
        return record_failed(request, record, GBTS_ERROR_TOO_LARGE,
                             "its %zu space points do not fit in a request, which may have %" PRIu64
                             " bytes (the server's input-mb): %" PRIu64 " would fit",
                             record.inputs, limit, MIN(bytes / POINT_BYTES, request->max_cells));
    char scattered[128] = "";
    if (runs != SIZE_MAX && runs > request->table->n_id)
        snprintf(scattered, sizeof scattered, "They change module %zu times, at %d bytes each: sort them by module. ",
                 runs - 1, RUN_BYTES);
    return record_failed(request, record, GBTS_ERROR_TOO_LARGE,
                         "its %zu cells do not fit in a request, which may have %" PRIu64
                         " bytes (the server's input-mb). %sGrouped by module, %" PRIu64
                         " would fit in the exact form and %" PRIu64 " in the compact form",
                         record.inputs, limit, scattered,
                         grouped_cells_that_fit(request, bytes, runs, EXACT_CELL_BYTES),
                         grouped_cells_that_fit(request, bytes, runs, COMPACT_CELL_BYTES));
}

// A first look, before any column is read. It also keeps every later sum of sizes far from overflow.
static bool may_fit(const gbts_request *request, size_t values)
{
    return values <= request->max_frame_bytes / sizeof(uint32_t);
}

static int refuse_cell(gbts_request *request, struct event_record record, const struct cells *cells)
{
    size_t i = cells->encoded;
    return record_failed(request, record, GBTS_ERROR_BAD_EVENT,
                         "cell %zu (module %" PRIu64 ", channels %" PRIu32 " and %" PRIu32 ", activation %g): %s", i,
                         cells->module[i], cells->channel0[i], cells->channel1[i], cells->activation[i], cells->cause);
}

// Returns its bytes, or 0 after a bad cell. It is dense if that is allowed, and is the smaller.
static size_t write_column(const Gbts__ModuleTable *table, const Gbts__Event *event, struct cells *cells, uint8_t *out,
                           bool *is_dense)
{
    size_t compact_size = (cells ? cells->count : event->n_compact) * sizeof(uint32_t);
    if (*is_dense) {
        size_t size = cells ? cells->dense_size : dense_encode(table, event, out);
        if (size > 0 && size < compact_size)
            return size;
    }
    *is_dense = false;
    if (cells)
        return cell_column_compact(cells, table, event, out);
    memcpy(out, event->compact, compact_size);
    return compact_size;
}

// `to_encode`, unless it is NULL, stands for the event's compact column. Limits go by the compact form, so that any
// server can be given the event.
static int append_event(gbts_request *request, struct event_record record, Gbts__Event *event, struct cells *to_encode)
{
    event->event_id = record.id;
    Gbts__Event fields = *event;
    fields.n_compact = 0;
    record.fields_size = gbts__event__get_packed_size(&fields);
    size_t words = to_encode ? to_encode->count : event->n_compact, column_size = 0;
    size_t compact_size = framing_fields_offset(words * sizeof(uint32_t)) + record.fields_size;
    if (compact_size > request->max_frame_bytes)
        return refuse_as_too_large(request, record, event->n_run_module);

    record.is_dense = words > 0 && words == record.inputs && event->n_dense == 0 && *request->servers_take_dense;
    size_t most =
        record.is_dense ? framing_fields_offset(dense_most_bytes((uint32_t)words)) + record.fields_size : compact_size;
    uint8_t *out = buffer_reserve(&request->body, most);
    if (!out)
        return GBTS_ERROR_NO_MEMORY;
    if (words > 0)
        column_size = write_column(request->table, event, to_encode, out + FRAMING_COLUMN_OFFSET, &record.is_dense);
    if (to_encode && to_encode->encoded < words)
        return refuse_cell(request, record, to_encode);
    record.saturated_cells = to_encode ? to_encode->saturated : 0;
    gbts__event__pack(&fields, out + framing_fields_offset(column_size));
    return record_packed(request, record, framing_write(record.is_dense, column_size, record.fields_size, out),
                         compact_size);
}

// It comes before all else, as it finds the runs on its way. A failure shows again when
// the compact form is written in its stead.
static void write_dense_early(gbts_request *request, struct cells *cells, Gbts__Event *event)
{
    size_t likely_fields = MIN(cells->count, request->table->n_id) * RUN_BYTES + EVENT_OVERHEAD_BYTES;
    uint8_t *out = buffer_reserve(&request->body, likely_fields + dense_most_bytes((uint32_t)cells->count));
    if (out)
        cells->dense_size = cell_column_dense(cells, request->table, event, out + FRAMING_COLUMN_OFFSET);
}

int gbts_request_add_cells(gbts_request *request, uint64_t event_id, enum gbts_cell_form form, size_t count,
                           const uint64_t *module, const uint32_t *channel0, const uint32_t *channel1,
                           const float *activation)
{
    if ((form != GBTS_EXACT && form != GBTS_COMPACT) || (count && !(module && channel0 && channel1 && activation)))
        return GBTS_ERROR_ARGUMENT;
    struct event_record record = {.id = event_id, .inputs = count};
    if (!may_fit(request, count))
        return refuse_as_too_large(request, record, SIZE_MAX);

    Gbts__Event event = GBTS__EVENT__INIT;
    if (form == GBTS_EXACT) {
        EXACT_COLUMNS(BORROW)
    }
    struct cells cells = {count, module, channel0, channel1, activation, .encoded = 0};
    if (form == GBTS_COMPACT && count > 0 && *request->servers_take_dense)
        write_dense_early(request, &cells, &event);
    int code = GBTS_ERROR_NO_MEMORY;
    if (cell_column_find_runs(&cells, &event))
        code = append_event(request, record, &event, form == GBTS_COMPACT ? &cells : NULL);
    free(event.run_module);
    free(event.run_length);
    return code;
}

int gbts_request_add_compact(gbts_request *request, uint64_t event_id, size_t run_count, const uint64_t *run_module,
                             const uint32_t *run_length, size_t cell_count, const uint32_t *compact)
{
    if ((run_count && !(run_module && run_length)) || (cell_count && !compact))
        return GBTS_ERROR_ARGUMENT;
    struct event_record record = {.id = event_id, .inputs = cell_count};
    if (!may_fit(request, run_count) || !may_fit(request, cell_count))
        return refuse_as_too_large(request, record, SIZE_MAX);

    Gbts__Event event = GBTS__EVENT__INIT;
    size_t count = run_count;
    RUN_COLUMNS(BORROW)
    count = cell_count;
    COMPACT_COLUMNS(BORROW)
    return append_event(request, record, &event, NULL);
}

int gbts_request_add_points(gbts_request *request, uint64_t event_id, size_t count, const uint64_t *point_module,
                            const float *point_x, const float *point_y, const float *point_z, const float *point_width)
{
    if (request->call != GBTS__CALL__SEED || (count && !(point_module && point_x && point_y && point_z)))
        return GBTS_ERROR_ARGUMENT;
    struct event_record record = {.id = event_id, .inputs = count, .is_points = true};
    if (!may_fit(request, count))
        return refuse_as_too_large(request, record, SIZE_MAX);

    Gbts__Event event = GBTS__EVENT__INIT;
    POINT_COLUMNS(BORROW)
    return append_event(request, record, &event, NULL);
}

// It goes by way of the compact form, as any other event does that a server of any age may be given.
static int append_dense_event(gbts_request *request, struct event_record record, Gbts__Event event)
{
    struct dense_column column;
    struct failure failure;
    if (!dense_open(&column, event.dense, event.n_dense, &failure))
        return record_failed(request, record, GBTS_ERROR_BAD_EVENT, "%s", failure.message);
    record.inputs = event.n_compact = column.cells;
    event.n_dense = 0;
    if (!may_fit(request, column.cells))
        return refuse_as_too_large(request, record, SIZE_MAX);
    event.compact = calloc(event.n_compact + 1, sizeof *event.compact);
    if (!event.compact)
        return GBTS_ERROR_NO_MEMORY;
    int code = dense_decode(column, event.compact, &failure)
                   ? append_event(request, record, &event, NULL)
                   : record_failed(request, record, GBTS_ERROR_BAD_EVENT, "%s", failure.message);
    free(event.compact);
    return code;
}

int gbts_request_add_packed(gbts_request *request, uint64_t event_id, const void *bytes, size_t size)
{
    if ((size && !bytes) || size > INT32_MAX)
        return GBTS_ERROR_ARGUMENT;
    int code;
    Gbts__Event *event = unpack_bytes(&gbts__event__descriptor, bytes, size, 0, &code);
    if (!event)
        return code == GBTS_ERROR_BAD_REPLY ? GBTS_ERROR_ARGUMENT : code;
    struct event_record record = {
        .id = event_id,
        .inputs = event->n_point_module + event->n_compact + event->n_channel0,
        .is_points = event->n_point_module > 0,
    };
    code = event->n_dense > 0 && record.inputs == 0 ? append_dense_event(request, record, *event)
                                                    : append_event(request, record, event, NULL);
    unpack_free(event);
    return code;
}
