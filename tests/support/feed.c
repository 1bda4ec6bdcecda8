#include "tests/support/feed.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/error.h"
#include "proto/dense.h"
#include "proto/module_table.h"

bool feed_setting(struct engine_config *config, const char *setting, struct engine_error *error)
{
    char name[64], *end = NULL;
    const char *equals = strchr(setting, '=');
    double value = equals ? strtod(equals + 1, &end) : 0;
    if (!equals || end == equals + 1 || *end)
        return error_set(error, "%s is not of the form NAME=NUMBER", setting);
    snprintf(name, sizeof name, "%.*s", (int)(equals - setting), setting);
    return engine_config_set(config, name, value, error);
}

bool feed_simulate_cells(const struct simulator *simulator, const struct simulation *settings, uint64_t index,
                         struct event_cells *cells, struct failure *failure)
{
    struct simulated_event event = {0};
    bool done = simulator_run(simulator, settings, index, &event, failure);
    *cells = event.cells;
    event.cells = (struct event_cells){0};
    simulated_event_free(&event);
    return done;
}

struct row {
    uint64_t module;
    struct cell cell;
};

static struct row row_get(const struct event_cells *cells, size_t i)
{
    return (struct row){cells->module[i], {cells->channel0[i], cells->channel1[i], cells->activation[i]}};
}

static void row_set(struct event_cells *cells, size_t i, struct row row)
{
    cells->module[i] = row.module;
    cells->channel0[i] = row.cell.channel0;
    cells->channel1[i] = row.cell.channel1;
    cells->activation[i] = row.cell.activation;
}

void feed_keep_seeding_cells(struct event_cells *cells, const Gbts__Geometry *geometry)
{
    size_t kept = 0;
    for (size_t i = 0; i < cells->count; i++) {
        size_t module = module_table_find(geometry->modules, cells->module[i]);
        if (module == MODULE_NOT_FOUND || geometry->modules->layer[module] >= 0)
            row_set(cells, kept++, row_get(cells, i));
    }
    cells->count = kept;
}

static int compare_rows(const void *first, const void *second)
{
    const struct row *a = first, *b = second;
    if (a->module != b->module)
        return a->module < b->module ? -1 : 1;
    if (a->cell.channel1 != b->cell.channel1)
        return a->cell.channel1 < b->cell.channel1 ? -1 : 1;
    if (a->cell.channel0 != b->cell.channel0)
        return a->cell.channel0 < b->cell.channel0 ? -1 : 1;
    return (a->cell.activation > b->cell.activation) - (a->cell.activation < b->cell.activation);
}

bool feed_sort_cells(struct event_cells *cells)
{
    struct row *rows = calloc(cells->count + 1, sizeof *rows);
    if (!rows)
        return false;
    for (size_t i = 0; i < cells->count; i++)
        rows[i] = row_get(cells, i);
    qsort(rows, cells->count, sizeof *rows, compare_rows);
    for (size_t i = 0; i < cells->count; i++)
        row_set(cells, i, rows[i]);
    free(rows);
    return true;
}

void feed_shuffle_cells(struct event_cells *cells, bool within_modules, struct random *random)
{
    for (size_t i = 1, first = 0; i < cells->count; i++) {
        if (within_modules && cells->module[i] != cells->module[first])
            first = i;
        size_t other = first + random_bits(random) % (i - first + 1);
        struct row row = row_get(cells, i);
        row_set(cells, i, row_get(cells, other));
        row_set(cells, other, row);
    }
}

void *feed_column(struct engine_slot *slot, struct engine_column *column, const void *values, size_t length,
                  size_t value_bytes)
{
    void *data = engine_slot_take_input(slot, length * value_bytes);
    if (data && values)
        memcpy(data, values, length * value_bytes);
    *column = (struct engine_column){data, length};
    return data;
}

static bool load_runs(struct engine_slot *slot, const struct event_cells *cells, struct engine_event *event)
{
    size_t count = 0;
    for (size_t i = 0; i < cells->count; i++)
        count += i == 0 || cells->module[i] != cells->module[i - 1];
    uint64_t *module = feed_column(slot, &event->run_module, NULL, count, sizeof *module);
    uint32_t *length = feed_column(slot, &event->run_length, NULL, count, sizeof *length);
    if (!module || !length)
        return false;
    for (size_t run = 0, i = 0; run < count; run++) {
        module[run] = cells->module[i];
        for (length[run] = 0; i < cells->count && cells->module[i] == module[run]; i++)
            length[run]++;
    }
    return true;
}

// `words` may be NULL, which fails.
static bool make_words(const struct event_cells *cells, const Gbts__ModuleTable *table, uint32_t *words)
{
    struct compact_format format = {0};
    for (size_t i = 0; words && i < cells->count; i++) {
        if (i == 0 || cells->module[i] != cells->module[i - 1]) {
            size_t module = module_table_find(table, cells->module[i]);
            if (module == MODULE_NOT_FOUND)
                return false;
            format = compact_format_of(table->designs[table->design[module]]);
        }
        if (compact_encode(&format, row_get(cells, i).cell, &words[i]) != CELL_FITS)
            return false;
    }
    return words != NULL;
}

bool feed_cells(struct engine_slot *slot, const struct event_cells *cells, const Gbts__Geometry *compact_for,
                struct engine_event *event)
{
    *event = (struct engine_event){.detector = event->detector, .options = event->options};
    if (!load_runs(slot, cells, event))
        return false;
    if (compact_for)
        return make_words(cells, compact_for->modules,
                          feed_column(slot, &event->compact, NULL, cells->count, sizeof(uint32_t)));
    return feed_column(slot, &event->channel0, cells->channel0, cells->count, sizeof *cells->channel0) &&
           feed_column(slot, &event->channel1, cells->channel1, cells->count, sizeof *cells->channel1) &&
           feed_column(slot, &event->activation, cells->activation, cells->count, sizeof *cells->activation);
}

bool feed_dense_cells(struct engine_slot *slot, const struct event_cells *cells, const Gbts__Geometry *geometry,
                      struct engine_event *event)
{
    *event = (struct engine_event){.detector = event->detector, .options = event->options};
    Gbts__Event compact = {.n_compact = cells->count, .compact = calloc(cells->count + 1, sizeof(uint32_t))};
    uint8_t *bytes = malloc(dense_most_bytes((uint32_t)cells->count));
    bool fed = bytes && make_words(cells, geometry->modules, compact.compact) && load_runs(slot, cells, event);
    compact.n_run_module = compact.n_run_length = event->run_module.length;
    compact.run_module = (uint64_t *)event->run_module.data;
    compact.run_length = (uint32_t *)event->run_length.data;
    size_t size = fed ? dense_encode(geometry->modules, &compact, bytes) : 0;
    fed = fed && feed_column(slot, &event->dense, bytes, size / sizeof(uint32_t), sizeof(uint32_t));
    free(compact.compact);
    free(bytes);
    return fed;
}
