// Packs events straight from the caller's columns into a request's body.
//
// A RequestBody is its events one after another, each under a tag and a length, and a message's fields may come in any
// order. So an event is appended without touching the others, and compact words are encoded where they will be sent.
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "client/lib/message/request.h"
#include "client/lib/message/unpack.h"
#include "proto/cell_encoding.h"
#include "proto/columns.h"
#include "proto/module_table.h"

enum {
    BODY_FIELD_EVENTS = 1,
    EVENT_FIELD_COMPACT = 4,
    MAX_PREFIX_BYTES = 11, // a tag and a length
    FIRST_RUNS = 1024,
    COMPACT_CELL_BYTES = 4,
    EXACT_CELL_BYTES = 12,
    RUN_BYTES = 12,
    POINT_BYTES = 24,
    EVENT_OVERHEAD_BYTES = 128, // more than all its tags, lengths and its id
};

// Points the event at the caller's column of that name, which has `count` values or is NULL.
#define BORROW(name, type, ...) event.name = (type *)(name), event.n_##name = (name) ? count : 0;

// The caller's columns.
struct cells {
    const uint64_t *module;
    const uint32_t *channel0, *channel1;
    const float *activation;
};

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
static int record_packed(gbts_request *request, struct event_record event, size_t bytes)
{
    event.offset = request->body->size;
    event.size = bytes;
    if (!append_record(request, event))
        return GBTS_ERROR_NO_MEMORY;
    request->body->size += bytes;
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

static size_t write_prefix(uint8_t *out, unsigned field, size_t length)
{
    size_t size = 0;
    out[size++] = (uint8_t)(field << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
    for (; length >= 0x80; length >>= 7)
        out[size++] = (uint8_t)(length | 0x80);
    out[size++] = (uint8_t)length;
    return size;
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

// False, with the event's fate in *code, at the first cell that has no compact form.
static bool encode_cells(gbts_request *request, struct event_record record, const Gbts__Event *event,
                         const struct cells *cells, uint8_t *out, int *code)
{
    const Gbts__ModuleTable *table = request->table;
    char cause[128] = "";
    size_t i = 0;
    for (size_t run = 0; run < event->n_run_module; run++) {
        size_t module = module_table_find(table, event->run_module[run]);
        if (module == MODULE_NOT_FOUND)
            break;
        struct compact_format format = compact_format_of(table->designs[table->design[module]]);
        enum cell_fault fault;
        i += compact_encode_run(format, event->run_length[run], cells->channel0 + i, cells->channel1 + i,
                                cells->activation + i, out + i * sizeof(uint32_t), &fault);
        if (fault != CELL_FITS) {
            compact_explain(&format, fault, cause, sizeof cause);
            break;
        }
    }
    if (i == record.inputs)
        return true;
    *code = record_failed(request, record, GBTS_ERROR_BAD_EVENT,
                          "cell %zu (module %" PRIu64 ", channels %" PRIu32 " and %" PRIu32 ", activation %g): %s", i,
                          cells->module[i], cells->channel0[i], cells->channel1[i], cells->activation[i],
                          *cause ? cause : "the module is unknown");
    return false;
}

// `to_encode`, unless it is NULL, becomes the event's compact column.
static int append_event(gbts_request *request, struct event_record record, Gbts__Event *event,
                        const struct cells *to_encode)
{
    uint8_t prefix[MAX_PREFIX_BYTES], words_prefix[MAX_PREFIX_BYTES];
    event->event_id = record.id;
    size_t words_size = to_encode ? record.inputs * sizeof(uint32_t) : 0;
    size_t words_prefix_size = words_size ? write_prefix(words_prefix, EVENT_FIELD_COMPACT, words_size) : 0;
    size_t event_size = gbts__event__get_packed_size(event) + words_prefix_size + words_size;
    size_t prefix_size = write_prefix(prefix, BODY_FIELD_EVENTS, event_size);
    if (prefix_size + event_size > request->max_frame_bytes)
        return refuse_as_too_large(request, record, event->n_run_module);

    uint8_t *out = buffer_reserve(&request->body, prefix_size + event_size);
    if (!out)
        return GBTS_ERROR_NO_MEMORY;
    out = mempcpy(out, prefix, prefix_size);
    out += gbts__event__pack(event, out);
    out = mempcpy(out, words_prefix, words_prefix_size);
    int code;
    if (to_encode && !encode_cells(request, record, event, to_encode, out, &code))
        return code;
    return record_packed(request, record, prefix_size + event_size);
}

static bool reserve_runs(Gbts__Event *event, size_t capacity)
{
    uint64_t *modules = reallocarray(event->run_module, capacity, sizeof *modules);
    if (modules)
        event->run_module = modules;
    uint32_t *lengths = reallocarray(event->run_length, capacity, sizeof *lengths);
    if (lengths)
        event->run_length = lengths;
    return modules && lengths;
}

// One pass over the modules, the largest column. The caller frees run_module and run_length, also after a failure.
static bool find_runs(Gbts__Event *event, const uint64_t *module, size_t count)
{
    size_t runs = 0, capacity = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && module[end] == module[first])
            end++;
        if (runs == capacity) {
            capacity = 2 * capacity + FIRST_RUNS;
            if (!reserve_runs(event, capacity))
                return false;
        }
        event->run_module[runs] = module[first];
        event->run_length[runs++] = (uint32_t)(end - first);
    }
    event->n_run_module = event->n_run_length = runs;
    return true;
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
    struct cells cells = {module, channel0, channel1, activation};
    int code = GBTS_ERROR_NO_MEMORY;
    if (find_runs(&event, module, count))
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
    code = append_event(request, record, event, NULL);
    unpack_free(event);
    return code;
}
