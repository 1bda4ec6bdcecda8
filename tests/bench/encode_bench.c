// gbts-encode-bench: how long libgbts takes to pack an event on one core, and to how many bytes. It needs no server.
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "client/cli/message.h"
#include "client/cli/options.h"
#include "client/lib/message/cell_column.h"
#include "client/lib/message/request.h"
#include "client/toolkit/files/array.h"
#include "proto/stored_file.h"
#include "proto/support/vectors.h"
#include "tests/support/feed.h"

enum {
    REPEATS = 201
};

static double thread_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static int compare_times(const void *first, const void *second)
{
    const double *a = first, *b = second;
    return (*a > *b) - (*a < *b);
}

// The median. With `words` it packs those, and else the cells.
static double time_packing(gbts_request *request, const struct cells *cells, const Gbts__Event *words)
{
    double times[REPEATS];
    for (size_t i = 0; i < REPEATS; i++) {
        gbts_request_clear(request);
        double start = thread_ms();
        if (words)
            gbts_request_add_compact(request, 0, words->n_run_module, words->run_module, words->run_length,
                                     cells->count, words->compact);
        else
            gbts_request_add_cells(request, 0, GBTS_COMPACT, cells->count, cells->module, cells->channel0,
                                   cells->channel1, cells->activation);
        times[i] = thread_ms() - start;
    }
    qsort(times, REPEATS, sizeof *times, compare_times);
    return times[REPEATS / 2];
}

static bool have_same_bytes(const struct buffer *a, const struct buffer *b)
{
    return a && b && a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

// Every way of making a form must give the same bytes.
static bool measure_form(gbts_request *request, const struct cells *cells, const Gbts__Event *words)
{
    struct buffer *first = NULL;
    bool are_same = true;
    static const char *const names[] = {"no", "avx2", "avx512"};
    vectors_limit(VECTORS_WIDE);
    for (int widest = vectors_usable(); widest >= VECTORS_NONE; widest--) {
        vectors_limit(widest);
        double from_cells = time_packing(request, cells, NULL);
        first = first ? first : buffer_retain(request->body);
        are_same &= have_same_bytes(first, request->body);
        double from_words = time_packing(request, cells, words);
        are_same &= have_same_bytes(first, request->body);
        printf("form=%s vectors=%s cells=%zu bytes=%zu from_cells_ms=%.3f from_words_ms=%.3f\n",
               *request->servers_take_dense ? "dense" : "compact", names[widest], cells->count,
               buffer_size(request->body), from_cells, from_words);
    }
    buffer_release(first);
    return are_same || !message_error("the ways of packing do not all give the same bytes");
}

static bool measure(const Gbts__ModuleTable *table, const struct event_cells *given)
{
    struct cells cells = {given->count,    given->module,     given->channel0,
                          given->channel1, given->activation, .encoded = 0};
    Gbts__Event words = {.compact = calloc(cells.count + 1, sizeof(uint32_t))};
    gbts_request *request = calloc(1, sizeof *request);
    atomic_bool is_dense = true;
    bool done = request && words.compact && cell_column_find_runs(&cells, &words);
    if (!done)
        message_error(OUT_OF_MEMORY);
    if (done && !cell_column_compact(&cells, table, &words, (uint8_t *)words.compact))
        done = !message_error("cell %zu: %s", cells.encoded, cells.count ? cells.cause : "the event has none");
    if (done) {
        *request = (gbts_request){.table = table, .servers_take_dense = &is_dense, .max_frame_bytes = INT32_MAX};
        done = measure_form(request, &cells, &words);
        is_dense = false;
        done = done && measure_form(request, &cells, &words);
    }
    gbts_request_destroy(request);
    free(words.run_module);
    free(words.run_length);
    free(words.compact);
    return done;
}

int main(int argc, char **argv)
{
    const char *geometry_path = NULL, *event = NULL;
    bool keeps_order = false;
    const struct command_option options[] = {
        {"geometry", "FILE", "the detector", .required = true, .text = &geometry_path},
        {"event", "EVENT", "its cells in the seeding layers are packed", .required = true, .text = &event},
        {"keep-order", NULL, "do not sort them", .flag = &keeps_order},
    };
    const struct command_syntax syntax = {.name = "encode-bench",
                                          .description = "Times the packing of an event by libgbts.",
                                          .example = "gbts-encode-bench --geometry small.geometry --event cells.csv",
                                          .options = options,
                                          .option_count = COUNT_OF(options)};
    int status = EXIT_DONE;
    struct operands none;
    if (!options_parse(&syntax, argc, argv, &none, &status))
        return status;
    struct failure failure;
    struct event_cells cells = {0};
    Gbts__Geometry *geometry = geometry_read(geometry_path, NULL, &failure);
    if (!geometry || !event_read(event, &cells, &failure)) {
        status = message_error("%s", failure.message);
    } else {
        feed_keep_seeding_cells(&cells, geometry);
        bool is_ready = keeps_order || feed_sort_cells(&cells) || !message_error(OUT_OF_MEMORY);
        status = is_ready && measure(geometry->modules, &cells) ? EXIT_DONE : EXIT_BAD_INPUT;
    }
    event_cells_free(&cells);
    geometry_free(geometry);
    return status;
}
