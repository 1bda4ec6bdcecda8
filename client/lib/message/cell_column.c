#include "client/lib/message/cell_column.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "proto/module_table.h"
#include "proto/support/vectors.h"

enum {
    FIRST_RUNS = 1024,
    SCAN_CELLS = 64,  // a bit for each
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

// A bit for each of `count` cells that starts a run.
static uint64_t run_starts(const uint64_t *module, size_t first, size_t count)
{
    uint64_t starts = 0;
    for (size_t i = 0; i < count; i++)
        starts |= (uint64_t)(first + i == 0 || module[first + i] != module[first + i - 1]) << i;
    return starts;
}

#ifdef WITH_VECTORS
WITH_VECTORS static uint64_t run_starts_with_vectors(const uint64_t *module, size_t first, size_t count)
{
    if (first == 0 || count < SCAN_CELLS)
        return run_starts(module, first, count);
    uint64_t same = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < SCAN_CELLS; i += 4) {
#define IDS(at) _mm256_loadu_si256((const __m256i *)(module + (at)))
        same |= (uint64_t)_mm256_movemask_pd(_mm256_castsi256_pd(IDS(first + i) == IDS(first + i - 1))) << i;
        // The second half of the next block's ids. The first is fetched while this one is packed.
        size_t in_block = (first + i) % DENSE_BLOCK_CELLS;
        if (i % 16 == 0)
            FETCH_AHEAD((uintptr_t)(module + first + i) + sizeof *module * (3 * DENSE_BLOCK_CELLS - in_block) / 2);
    }
    return ~same;
}
#else
#define run_starts_with_vectors run_starts
#endif

// The last run ends there for now, and may go on. False without memory.
static bool find_runs_until(struct cells *cells, Gbts__Event *event, size_t end)
{
    uint64_t (*find_starts)(const uint64_t *, size_t, size_t) =
        vectors_usable() >= VECTORS_AVX2 ? run_starts_with_vectors : run_starts;
    size_t runs = event->n_run_module, start = runs ? cells->scanned - event->run_length[runs - 1] : 0;
    size_t first = cells->scanned;
    for (; first < end; first = MIN(first + SCAN_CELLS, end)) {
        if (runs + SCAN_CELLS > cells->run_capacity) {
            if (!reserve_runs(event, 2 * cells->run_capacity + FIRST_RUNS))
                break;
            cells->run_capacity = 2 * cells->run_capacity + FIRST_RUNS;
        }
        for (uint64_t starts = find_starts(cells->module, first, MIN(end - first, SCAN_CELLS)); starts;
             starts &= starts - 1) {
            size_t cell = first + (size_t)__builtin_ctzll(starts);
            if (runs > 0)
                event->run_length[runs - 1] = (uint32_t)(cell - start);
            event->run_module[runs++] = cells->module[cell];
            start = cell;
        }
    }
    if (runs > 0)
        event->run_length[runs - 1] = (uint32_t)(first - start);
    event->n_run_module = event->n_run_length = runs;
    cells->scanned = first;
    return first == end;
}

bool cell_column_find_runs(struct cells *cells, Gbts__Event *event)
{
    return find_runs_until(cells, event, cells->count);
}

// A place among the runs. The run before the next one starts at run_start, and has the module and design.
struct cursor {
    struct cells *cells;
    const Gbts__ModuleTable *table;
    const Gbts__Event *runs;
    size_t next_run, run_start, module;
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

// Where the cells end that have the next one's design, or else `limit`. 0 if its module is unknown.
static size_t end_of_design(struct cursor *cursor, size_t limit)
{
    const Gbts__ModuleTable *table = cursor->table;
    for (;;) {
        size_t end = cursor->run_start + (cursor->next_run ? cursor->runs->run_length[cursor->next_run - 1] : 0);
        if (end >= limit)
            return limit;
        size_t module = find_module(table, cursor->module, cursor->runs->run_module[cursor->next_run]);
        const Gbts__ModuleDesign *design = module == MODULE_NOT_FOUND ? NULL : table->designs[table->design[module]];
        if (design != cursor->design && end > cursor->cells->encoded)
            return end;
        if (!design)
            return 0;
        if (design != cursor->design)
            cursor->format = compact_format_of(design);
        cursor->design = design;
        cursor->module = module;
        cursor->run_start = end;
        cursor->next_run++;
    }
}

// `of_first` gets the format of the first of them.
static bool encode_next(struct cursor *cursor, size_t count, uint8_t *out, struct compact_format *of_first)
{
    struct cells *cells = cursor->cells;
    // Without vectors, one saturated charge slows all the cells that are encoded with it.
    size_t most = vectors_usable() >= VECTORS_AVX2 ? count : SCAN_CELLS;
    for (size_t first = cells->encoded, i = first; i < first + count; i = cells->encoded) {
        size_t end = end_of_design(cursor, MIN(first + count, i + most));
        if (end == 0) {
            snprintf(cells->cause, sizeof cells->cause, "the module is unknown");
            return false;
        }
        if (i == first)
            *of_first = cursor->format;
        struct run_outcome run = compact_encode_run(&cursor->format, end - i, cells->channel0 + i, cells->channel1 + i,
                                                    cells->activation + i, out + (i - first) * sizeof(uint32_t));
        cells->encoded += run.encoded;
        cells->saturated += run.saturated;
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
    return encode_next(&cursor, cells->count, out, &(struct compact_format){0}) ? cells->count * sizeof(uint32_t) : 0;
}

// The columns are larger than a core's caches. So all four are read in one pass, while a block before them is packed.
size_t cell_column_dense(struct cells *cells, const Gbts__ModuleTable *table, Gbts__Event *runs, uint8_t *out)
{
    struct cursor cursor = start(cells, table, runs);
    struct dense_writer writer = dense_begin((uint32_t)cells->count, out);
    while (cells->encoded < cells->count) {
        uint32_t words[DENSE_BLOCK_CELLS], count = (uint32_t)MIN(cells->count - cells->encoded, DENSE_BLOCK_CELLS);
        size_t next = cells->encoded + count;
        struct compact_format of_first;
        if (!find_runs_until(cells, runs, next) || !encode_next(&cursor, count, (uint8_t *)words, &of_first))
            return 0;
        writer.ahead[0] = (uintptr_t)(cells->channel0 + next);
        writer.ahead[1] = (uintptr_t)(cells->channel1 + next);
        writer.ahead[2] = (uintptr_t)(cells->activation + next);
        writer.ahead[3] = (uintptr_t)(cells->module + next);
        dense_add_block(&writer, &of_first, words, count);
    }
    return dense_end(&writer);
}
