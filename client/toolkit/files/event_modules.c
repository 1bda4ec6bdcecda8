#include "client/toolkit/files/event_modules.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "client/toolkit/files/module_id.h"
#include "proto/module_table.h"

enum {
    EXTRA_BITS = 8,
    SENSITIVE_AND_EXTRA_MASK = 0xfffffff,
    FEWEST_STEPS = 8, // of the compact form, in an event's largest activation
};

static bool find_in_table(const void *context, uint64_t module, struct compact_format *format)
{
    const Gbts__ModuleTable *table = context;
    size_t index = module_table_find(table, module);
    if (index != MODULE_NOT_FOUND)
        *format = compact_format_of(table->designs[table->design[index]]);
    return index != MODULE_NOT_FOUND;
}

struct module_lookup module_lookup_of_table(const Gbts__ModuleTable *table)
{
    return (struct module_lookup){"the geometry", module_table_fingerprint(table), table, .find = find_in_table};
}

bool module_lookup_check(const struct module_lookup *lookup, uint64_t fingerprint, struct failure *failure)
{
    return !fingerprint || fingerprint == lookup->fingerprint ||
           FAILED(failure, "it was made for the module table %016" PRIx64 ", and %s has %016" PRIx64, fingerprint,
                  lookup->owner, lookup->fingerprint);
}

static bool is_known(const struct module_lookup *lookup, uint64_t module)
{
    struct compact_format format;
    return lookup->find(lookup->context, module, &format);
}

// 0 when there is none.
static uint64_t find_similar(const struct module_lookup *lookup, uint64_t module)
{
    for (uint64_t extra = 0; extra < 1 << EXTRA_BITS; extra++)
        if (is_known(lookup, module >> EXTRA_BITS << EXTRA_BITS | extra))
            return module >> EXTRA_BITS << EXTRA_BITS | extra;
    uint64_t low = module & SENSITIVE_AND_EXTRA_MASK, high = module - low;
    uint64_t newer = high | low << EXTRA_BITS, older = high | low >> EXTRA_BITS;
    if (low << EXTRA_BITS <= SENSITIVE_AND_EXTRA_MASK && is_known(lookup, newer))
        return newer;
    return is_known(lookup, older) ? older : 0;
}

void module_lookup_hint(const struct module_lookup *lookup, uint64_t module, char *hint, size_t size)
{
    uint64_t similar = module_id_unpack(module).volume ? find_similar(lookup, module) : 0;
    // Rounding often changes only the extra byte.
    snprintf(hint, size, "%s", module_id_rounding_hint(module));
    if (similar && !*hint)
        snprintf(hint, size,
                 "; %s has module %" PRIu64 ", which differs from %" PRIu64
                 " only in ACTS's extra byte: make the geometry from the detector file that came with these events",
                 lookup->owner, similar, module);
}

bool event_cells_round_coarsely(const struct event_cells *cells, const struct module_lookup *lookup)
{
    size_t largest = 0;
    bool differ = false;
    for (size_t i = 1; i < cells->count; i++) {
        differ |= cells->activation[i] != cells->activation[0];
        largest = cells->activation[i] > cells->activation[largest] ? i : largest;
    }
    struct compact_format format;
    return differ && lookup->find(lookup->context, cells->module[largest], &format) &&
           cells->activation[largest] < (float)MIN(FEWEST_STEPS, format.max_code / 2) * format.scale;
}

static bool fail_as_unknown(const struct module_lookup *lookup, const char *item, size_t index, uint64_t module,
                            struct failure *failure)
{
    char hint[MODULE_HINT_BYTES];
    module_lookup_hint(lookup, module, hint, sizeof hint);
    return FAILED(failure, "%s %zu: module %" PRIu64 " is unknown%s", item, index, module, hint);
}

// *format is that of the cell before.
static bool follow_format(const struct event_cells *cells, size_t cell, const struct module_lookup *lookup,
                          struct compact_format *format, struct failure *failure)
{
    uint64_t module = cells->module[cell];
    return (cell > 0 && module == cells->module[cell - 1]) || lookup->find(lookup->context, module, format) ||
           fail_as_unknown(lookup, "cell", cell, module, failure);
}

bool event_cells_encode(const struct event_cells *cells, const struct module_lookup *lookup, uint32_t *words,
                        struct failure *failure)
{
    struct compact_format format = {0};
    for (size_t i = 0; i < cells->count; i++) {
        if (!follow_format(cells, i, lookup, &format, failure))
            return false;
        struct cell cell = {cells->channel0[i], cells->channel1[i], cells->activation[i]};
        uint32_t unused;
        enum cell_fault fault = compact_encode(&format, cell, words ? &words[i] : &unused);
        if (fault == CELL_FITS || (fault == CELL_BEYOND_SCALE && !words))
            continue;
        char cause[128];
        compact_explain(&format, fault, cause, sizeof cause);
        return FAILED(failure, "cell %zu (module %" PRIu64 ", channels %" PRIu32 " and %" PRIu32 ", activation %g): %s",
                      i, cells->module[i], cell.channel0, cell.channel1, cell.activation, cause);
    }
    return true;
}

size_t event_cells_count_saturated(const struct event_cells *cells, const struct module_lookup *lookup)
{
    struct compact_format format = {0};
    struct failure failure;
    size_t count = 0;
    for (size_t i = 0; i < cells->count && follow_format(cells, i, lookup, &format, &failure); i++)
        count += format.saturates && compact_is_beyond_scale(&format, cells->activation[i]);
    return count;
}

bool event_cells_decode(struct event_cells *cells, const struct module_lookup *lookup, const uint32_t *words,
                        struct failure *failure)
{
    struct compact_format format = {0};
    for (size_t i = 0; i < cells->count; i++) {
        if (!follow_format(cells, i, lookup, &format, failure))
            return false;
        uint64_t word = words[i]; // a shift may be 32
        cells->channel1[i] = word >> format.shift1;
        cells->channel0[i] = (word & ((UINT64_C(1) << format.shift1) - 1)) >> format.shift0;
        cells->activation[i] = (float)(words[i] & format.max_code) * format.scale;
    }
    return true;
}

bool event_points_check(const struct event_points *points, const struct module_lookup *lookup, struct failure *failure)
{
    for (size_t i = 0; i < points->count; i++)
        if (!is_known(lookup, points->items[i].module))
            return fail_as_unknown(lookup, "space point", i, points->items[i].module, failure);
    return true;
}
