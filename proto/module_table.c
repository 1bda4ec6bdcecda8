#include "proto/module_table.h"

#include <inttypes.h>
#include <math.h>

#include "proto/support/hash.h"

static bool check_edge_table(const Gbts__Axis *axis, struct failure *failure)
{
    if (axis->pitch != 0)
        return FAILED(failure, "it has both a pitch and a table of edges");
    if (axis->n_edges != (size_t)axis->channels + 1)
        return FAILED(failure, "it has %zu edges for %" PRIu32 " channels", axis->n_edges, axis->channels);
    for (size_t i = 0; i < axis->n_edges; i++)
        if (!isfinite(axis->edges[i]) || (i > 0 && axis->edges[i] <= axis->edges[i - 1]))
            return FAILED(failure, "edge %zu is not a finite number above the one before", i);
    return true;
}

static bool check_axis(const Gbts__Axis *axis, uint32_t bits, struct failure *failure)
{
    if (!axis || axis->channels < 1 || axis->channels > AXIS_MAX_CHANNELS)
        return FAILED(failure, "it must have 1 to %d channels", AXIS_MAX_CHANNELS);
    if (bits > 16 || axis->channels > UINT32_C(1) << bits)
        return FAILED(failure, "%" PRIu32 " bits do not suit its %" PRIu32 " channels", bits, axis->channels);
    if (axis->n_edges > 0)
        return check_edge_table(axis, failure);
    if (!(axis->pitch > 0) || !isfinite(axis_edge(axis, axis->channels)))
        return FAILED(failure, "its pitch must be above 0 and its edges finite");
    return true;
}

static bool check_design(const Gbts__ModuleDesign *design, struct failure *failure)
{
    const Gbts__Axis *axes[] = {design->axis0, design->axis1};
    const uint32_t bits[] = {design->channel0_bits, design->channel1_bits};
    for (int i = 0; i < 2; i++) {
        if (!check_axis(axes[i], bits[i], failure)) {
            failure_prefix(failure, "the axis of channel%d", i);
            return false;
        }
    }
    if (bits[0] + bits[1] >= 32)
        return FAILED(failure, "its channels leave no bit of the compact form for the activation");
    if (!isfinite(design->activation_scale) || design->activation_scale <= 0)
        return FAILED(failure, "its activation scale must be a finite number above 0");
    if (!isfinite(design->thickness) || design->thickness < 0)
        return FAILED(failure, "its thickness must be finite and not negative");
    return true;
}

static bool check_module(const Gbts__ModuleTable *table, size_t module, struct failure *failure)
{
    uint64_t id = table->id[module];
    if (module > 0 && id <= table->id[module - 1])
        return FAILED(failure, "module %" PRIu64 " is listed twice or out of order", id);
    if (table->design[module] >= table->n_designs)
        return FAILED(failure, "module %" PRIu64 " has design %" PRIu32 ", but there are %zu designs", id,
                      table->design[module], table->n_designs);
    if (table->layer[module] < -1)
        return FAILED(failure, "module %" PRIu64 " has layer %" PRId32, id, table->layer[module]);
    return true;
}

bool module_table_check(const Gbts__ModuleTable *table, struct failure *failure)
{
    if (!table || table->n_id == 0)
        return FAILED(failure, "the module table is empty");
    if (table->n_design != table->n_id || table->n_layer != table->n_id)
        return FAILED(failure, "the module table has %zu ids, %zu design indices and %zu layer indices", table->n_id,
                      table->n_design, table->n_layer);
    for (size_t i = 0; i < table->n_designs; i++) {
        if (!check_design(table->designs[i], failure)) {
            failure_prefix(failure, "design %zu", i);
            return false;
        }
    }
    for (size_t i = 0; i < table->n_id; i++)
        if (!check_module(table, i, failure))
            return false;
    return true;
}

static uint64_t hash_design(uint64_t hash, const Gbts__ModuleDesign *design)
{
    hash = hash_integer(hash, design->axis0->channels);
    hash = hash_integer(hash, design->axis1->channels);
    hash = hash_integer(hash, design->channel0_bits);
    hash = hash_integer(hash, design->channel1_bits);
    return hash_number(hash, design->activation_scale);
}

uint64_t module_table_fingerprint(const Gbts__ModuleTable *table)
{
    uint64_t hash = HASH_START;
    for (size_t i = 0; i < table->n_id; i++) {
        hash = hash_integer(hash, table->id[i]);
        hash = hash_integer(hash, table->layer[i] >= 0);
        hash = hash_design(hash, table->designs[table->design[i]]);
    }
    // On the wire, 0 means "unset".
    return hash ? hash : 1;
}

size_t module_table_find(const Gbts__ModuleTable *table, uint64_t id)
{
    size_t low = 0, high = table->n_id;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table->id[middle] < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < table->n_id && table->id[low] == id ? low : MODULE_NOT_FOUND;
}

double axis_edge(const Gbts__Axis *axis, uint32_t channel)
{
    return axis->n_edges > 0 ? axis->edges[channel] : axis->first_edge + channel * axis->pitch;
}

uint32_t axis_channel(const Gbts__Axis *axis, double position)
{
    if (axis->n_edges == 0)
        return (uint32_t)fmin(fmax((position - axis->first_edge) / axis->pitch, 0), axis->channels - 1);
    uint32_t low = 0, high = axis->channels - 1;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (axis->edges[middle + 1] <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
