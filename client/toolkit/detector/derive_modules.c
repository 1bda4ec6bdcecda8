// The module table: designs with their compact form, and the modules by rising id.
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "client/toolkit/detector/derive_steps.h"
#include "client/toolkit/files/array.h"
#include "client/toolkit/files/module_id.h"
#include "proto/module_table.h"

enum {
    MAX_CHANNEL_BITS = 16
};

static Gbts__Axis *create_axis(const struct sensor_axis *source)
{
    Gbts__Axis *axis = stored_message_create(&gbts__axis__descriptor);
    if (!axis)
        return NULL;
    axis->channels = sensor_axis_channels(source);
    double first_edge = source->offset - sensor_axis_length(source) / 2;
    if (source->run_count == 1) {
        axis->first_edge = first_edge;
        axis->pitch = source->runs[0].pitch;
        return axis;
    }
    axis->edges = calloc(axis->channels + 1, sizeof *axis->edges);
    if (!axis->edges) {
        free(axis);
        return NULL;
    }
    axis->edges[axis->n_edges++] = first_edge;
    for (const struct pitch_run *run = source->runs; run < source->runs + source->run_count; run++) {
        double start = axis->edges[axis->n_edges - 1];
        for (uint32_t i = 1; i <= run->channels; i++)
            axis->edges[axis->n_edges++] = start + i * run->pitch;
    }
    return axis;
}

static uint32_t channel_bits(uint32_t channels)
{
    uint32_t bits = 1;
    while (UINT32_C(1) << bits < channels)
        bits++;
    return bits;
}

// A power of two, so that every code's activation is exact.
static float activation_scale(uint32_t code_bits, double max_activation)
{
    double max_code = fmax(1, ldexp(1, (int)(code_bits < MAX_CODE_BITS ? code_bits : MAX_CODE_BITS)) - 1);
    return (float)exp2(ceil(log2(max_activation / max_code)));
}

static bool add_design(const struct sensor *sensor, const struct derivation *settings, Gbts__ModuleTable *table)
{
    Gbts__ModuleDesign *design = stored_message_create(&gbts__module_design__descriptor);
    if (!design)
        return false;
    table->designs[table->n_designs++] = design;
    design->axis0 = create_axis(&sensor->axis[0]);
    design->axis1 = create_axis(&sensor->axis[1]);
    if (!design->axis0 || !design->axis1)
        return false;
    design->thickness = (float)sensor->thickness;
    design->channel0_bits = channel_bits(design->axis0->channels);
    design->channel1_bits = channel_bits(design->axis1->channels);
    design->activation_scale =
        activation_scale(32 - design->channel0_bits - design->channel1_bits, settings->max_activation);
    return true;
}

// The channels take all the bits that the charge does not, so that every reader of compact words has the width right.
static bool narrow_code(Gbts__ModuleDesign *design, const struct derivation *settings, struct failure *failure)
{
    uint32_t charge_bits = (uint32_t)settings->charge_bits;
    uint32_t code_bits = 32 - design->channel0_bits - design->channel1_bits;
    if (charge_bits > code_bits)
        return FAILED(failure, "a module of %u by %u channels leaves %u bits for the charge, and not %u",
                      design->axis0->channels, design->axis1->channels, code_bits, charge_bits);
    design->channel1_bits = MIN(design->channel1_bits + code_bits - charge_bits, MAX_CHANNEL_BITS);
    design->channel0_bits = 32 - charge_bits - design->channel1_bits;
    design->activation_scale = (float)(settings->max_activation / (ldexp(1, (int)charge_bits) - 1));
    design->saturates = true;
    return true;
}

static bool is_pixel_sensor(const struct sensor *sensor, const struct derivation *settings)
{
    for (int i = 0; i < 2; i++)
        if (sensor_axis_length(&sensor->axis[i]) > settings->max_pitch * sensor_axis_channels(&sensor->axis[i]))
            return false;
    return !sensor->is_placeholder;
}

static bool allocate_columns(const struct module_list *list, Gbts__Geometry *geometry)
{
    Gbts__ModuleTable *table = geometry->modules = stored_message_create(&gbts__module_table__descriptor);
    if (!table)
        return false;
    table->n_id = table->n_design = table->n_layer = list->count;
    geometry->n_centre = geometry->n_axis_u = geometry->n_axis_v = 3 * list->count;
    table->designs = calloc(list->sensor_count, sizeof(Gbts__ModuleDesign *));
    table->id = calloc(list->count, sizeof *table->id);
    table->design = calloc(list->count, sizeof *table->design);
    table->layer = calloc(list->count, sizeof *table->layer);
    geometry->centre = calloc(3 * list->count, sizeof(float));
    geometry->axis_u = calloc(3 * list->count, sizeof(float));
    geometry->axis_v = calloc(3 * list->count, sizeof(float));
    return table->designs && table->id && table->design && table->layer && geometry->centre && geometry->axis_u &&
           geometry->axis_v;
}

static bool sort_ids(const struct module_list *list, Gbts__ModuleTable *table, struct failure *failure)
{
    for (size_t i = 0; i < list->count; i++)
        table->id[i] = list->modules[i].id;
    array_sort(table->id, table->n_id, sizeof *table->id, compare_ids);
    for (size_t i = 1; i < table->n_id; i++) {
        struct module_numbers numbers = module_id_unpack(table->id[i]);
        if (table->id[i] == table->id[i - 1])
            return FAILED(failure, "module %" PRIu64 " (volume %u, layer %u, module %u) is listed twice%s",
                          table->id[i], numbers.volume, numbers.layer, numbers.module,
                          module_id_rounding_hint(table->id[i]));
    }
    return true;
}

static void place_modules(const struct module_list *list, const struct derivation *settings, Gbts__Geometry *geometry)
{
    Gbts__ModuleTable *table = geometry->modules;
    for (const struct placed_module *module = list->modules; module < list->modules + list->count; module++) {
        size_t index = module_table_find(table, module->id);
        table->design[index] = module->sensor;
        table->layer[index] = is_pixel_sensor(&list->sensors[module->sensor], settings) ? 0 : -1;
        // Adding 0 turns -0 into 0, which would otherwise give the same detector another version.
        for (int i = 0; i < 3; i++) {
            geometry->centre[3 * index + i] = (float)module->centre[i] + 0.0F;
            geometry->axis_u[3 * index + i] = (float)module->axis_u[i] + 0.0F;
            geometry->axis_v[3 * index + i] = (float)module->axis_v[i] + 0.0F;
        }
    }
}

// Turns sensor indices into design indices, numbered in order of first use by module id, whatever the list's order.
static bool add_designs(const struct module_list *list, const struct derivation *settings, Gbts__ModuleTable *table)
{
    uint32_t *design_plus_one = calloc(list->sensor_count, sizeof *design_plus_one);
    bool ok = design_plus_one != NULL;
    for (size_t i = 0; ok && i < table->n_id; i++) {
        uint32_t sensor = table->design[i];
        if (!design_plus_one[sensor]) {
            ok = add_design(&list->sensors[sensor], settings, table);
            design_plus_one[sensor] = table->n_designs;
        }
        table->design[i] = design_plus_one[sensor] - 1;
    }
    free(design_plus_one);
    return ok;
}

bool derive_modules(const struct module_list *list, const struct derivation *settings, Gbts__Geometry *geometry,
                    struct failure *failure)
{
    if (list->count == 0)
        return FAILED(failure, "there are no modules");
    if (!allocate_columns(list, geometry))
        return FAILED(failure, OUT_OF_MEMORY);
    if (!sort_ids(list, geometry->modules, failure))
        return false;
    place_modules(list, settings, geometry);
    if (!add_designs(list, settings, geometry->modules))
        return FAILED(failure, OUT_OF_MEMORY);
    for (size_t i = 0; settings->charge_bits && i < geometry->modules->n_designs; i++)
        if (!narrow_code(geometry->modules->designs[i], settings, failure))
            return false;
    return module_table_check(geometry->modules, failure);
}
