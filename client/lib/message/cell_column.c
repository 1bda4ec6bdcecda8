#include "client/lib/message/cell_column.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "proto/module_table.h"
#include "proto/support/vectors.h"

enum {
    FIRST_RUNS = 1024,
    NEAR_MODULES = 8, // ids mostly rise, so the next module is sought among these before it is in the whole table
};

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

static size_t run_end(const uint64_t *module, size_t first, size_t count)
{
    size_t end = first + 1;
    while (end < count && module[end] == module[first])
        end++;
    return end;
}

#ifdef WITH_VECTORS
WITH_VECTORS static size_t run_end_with_vectors(const uint64_t *module, size_t first, size_t count)
{
    const __m256i id = _mm256_set1_epi64x((long long)module[first]);
    size_t end = first + 1;
    for (; end + 8 <= count; end += 8) {
#define SAME(at) _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_loadu_si256((const __m256i *)(module + (at))) == id))
        unsigned same = (unsigned)(SAME(end) | SAME(end + 4) << 4);
        if (same != 0xff)
            return end + (size_t)__builtin_ctz(~same);
    }
    return run_end(module, end - 1, count);
}
#else
#define run_end_with_vectors run_end
#endif

bool cell_column_find_runs(const struct cells *cells, Gbts__Event *event)
{
    size_t (*find_end)(const uint64_t *, size_t, size_t) = vectors_are_usable() ? run_end_with_vectors : run_end;
    size_t runs = 0, capacity = 0;
    for (size_t first = 0, end = 0; first < cells->count; first = end) {
        end = find_end(cells->module, first, cells->count);
        if (runs == capacity) {
            capacity = 2 * capacity + FIRST_RUNS;
            if (!reserve_runs(event, capacity))
                return false;
        }
        event->run_module[runs] = cells->module[first];
        event->run_length[runs++] = (uint32_t)(end - first);
    }
    event->n_run_module = event->n_run_length = runs;
    return true;
}

// A place among the runs. It is in the run of the next cell.
struct cursor {
    struct cells *cells;
    const Gbts__ModuleTable *table;
    const Gbts__Event *runs;
    size_t next_run, run_end, module;
    const Gbts__ModuleDesign *design;
    struct compact_format format;
};

static size_t find_module(const Gbts__ModuleTable *table, size_t last, uint64_t id)
{
    for (size_t i = last + 1; i < MIN(last + 1 + NEAR_MODULES, table->n_id); i++)
        if (table->id[i] == id)
            return i;
    return module_table_find(table, id);
}

static bool enter_run(struct cursor *cursor)
{
    if (cursor->cells->encoded < cursor->run_end)
        return true;
    cursor->module = find_module(cursor->table, cursor->module, cursor->runs->run_module[cursor->next_run]);
    if (cursor->module == MODULE_NOT_FOUND) {
        snprintf(cursor->cells->cause, sizeof cursor->cells->cause, "the module is unknown");
        return false;
    }
    cursor->run_end += cursor->runs->run_length[cursor->next_run++];
    const Gbts__ModuleDesign *design = cursor->table->designs[cursor->table->design[cursor->module]];
    if (design != cursor->design)
        cursor->format = compact_format_of(design);
    cursor->design = design;
    return true;
}

static bool encode_next(struct cursor *cursor, size_t count, uint8_t *out)
{
    struct cells *cells = cursor->cells;
    for (size_t end = cells->encoded + count; cells->encoded < end;) {
        if (!enter_run(cursor))
            return false;
        size_t i = cells->encoded;
        struct run_outcome run = compact_encode_run(&cursor->format, MIN(cursor->run_end, end) - i, cells->channel0 + i,
                                                    cells->channel1 + i, cells->activation + i, out);
        cells->encoded += run.encoded;
        cells->saturated += run.saturated;
        out += run.encoded * sizeof(uint32_t);
        if (run.fault != CELL_FITS) {
            compact_explain(&cursor->format, run.fault, cells->cause, sizeof cells->cause);
            return false;
        }
    }
    return true;
}

static struct cursor start(struct cells *cells, const Gbts__ModuleTable *table, const Gbts__Event *runs)
{
    cells->encoded = cells->saturated = 0;
    return (struct cursor){.cells = cells, .table = table, .runs = runs};
}

size_t cell_column_compact(struct cells *cells, const Gbts__ModuleTable *table, const Gbts__Event *runs, uint8_t *out)
{
    struct cursor cursor = start(cells, table, runs);
    return encode_next(&cursor, cells->count, out) ? cells->count * sizeof(uint32_t) : 0;
}

size_t cell_column_dense(struct cells *cells, const Gbts__ModuleTable *table, const Gbts__Event *runs, uint8_t *out)
{
    struct cursor cursor = start(cells, table, runs);
    struct dense_writer writer = dense_begin((uint32_t)cells->count, out);
    while (cells->encoded < cells->count) {
        uint32_t words[DENSE_BLOCK_CELLS], count = (uint32_t)MIN(cells->count - cells->encoded, DENSE_BLOCK_CELLS);
        if (!enter_run(&cursor))
            return 0;
        const struct compact_format of_first = cursor.format;
        if (!encode_next(&cursor, count, (uint8_t *)words))
            return 0;
        dense_add_block(&writer, &of_first, words, count);
    }
    return dense_end(&writer);
}
