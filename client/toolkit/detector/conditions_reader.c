#include "client/toolkit/detector/conditions_reader.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "client/toolkit/detector/traccc_conditions.h"
#include "client/toolkit/files/array.h"
#include "client/toolkit/files/json_scan.h"
#include "client/toolkit/files/module_id.h"
#include "proto/module_table.h"

enum {
    THRESHOLD = MODULE_COLUMN_COUNT,
    SHIFT_U,
    SHIFT_V,
    SETTING_COLUMNS,
};

enum {
    CHANNEL0 = MODULE_COLUMN_COUNT,
    CHANNEL1,
    MASK_COLUMNS,
    MAX_MASKS = 1 << 26, // at 16 bytes each, they fill a conditions file
};

static const struct table_column setting_columns[SETTING_COLUMNS] = {
    MODULE_COLUMNS, {"threshold", NULL, false}, {"shift_u", NULL, false}, {"shift_v", NULL, false}};
static const struct table_column mask_columns[MASK_COLUMNS] = {
    MODULE_COLUMNS, {"channel0", "ch0", true}, {"channel1", "ch1", true}};

struct mask {
    uint64_t module;
    uint32_t channel0, channel1;
};

struct masks {
    size_t count, capacity;
    struct mask *items;
};

// The design of the row's module, or NULL after a fault.
static const Gbts__ModuleDesign *read_module(struct table *table, const Gbts__ModuleTable *modules, size_t *index)
{
    uint64_t id = table_module(table);
    *index = module_table_find(modules, id);
    if (*index != MODULE_NOT_FOUND)
        return modules->designs[modules->design[*index]];
    table_fail(table, "module %" PRIu64 " is not in the geometry%s", id, module_id_rounding_hint(id));
    return NULL;
}

static float read_shift(struct table *table, size_t column, const Gbts__Axis *axis, float fallback)
{
    double shift = table_number_or(table, column, fallback),
           length = axis_edge(axis, axis->channels) - axis_edge(axis, 0);
    if (fabs(shift) > length)
        table_fail(table, "%s is %g mm, which is more than the module's %g mm", setting_columns[column].name, shift,
                   length);
    return (float)shift;
}

static void read_setting(struct table *table, const Gbts__ModuleTable *modules, struct module_setting *settings)
{
    size_t index;
    const Gbts__ModuleDesign *design = read_module(table, modules, &index);
    if (!design)
        return;
    struct module_setting *setting = &settings[index];
    if (setting->listed)
        table_fail(table, "module %" PRIu64 " is listed twice", modules->id[index]);
    setting->listed = true;
    setting->threshold = *table_text(table, THRESHOLD) ? (float)table_any_number(table, THRESHOLD) : 0;
    if (!(setting->threshold >= 0))
        table_fail(table, "threshold is %g, but must be 0 or more; inf turns the module off", setting->threshold);
    setting->shift_u = read_shift(table, SHIFT_U, design->axis0, setting->shift_u);
    setting->shift_v = read_shift(table, SHIFT_V, design->axis1, setting->shift_v);
}

// Every setting is optional, so a misspelt one would otherwise be dropped without a word.
static void check_setting_columns(struct table *table)
{
    static const char *const stems[] = {"thr", "tre", "shi", "shf", "lor", NULL};
    const char *stray = table_unknown_column(table, stems);
    if (stray)
        table_fail(table, "the column '%.60s' is none of threshold, shift_u and shift_v", stray);
    if (!table_has(table, THRESHOLD) && !table_has(table, SHIFT_U) && !table_has(table, SHIFT_V))
        table_fail(table, "the header has none of threshold, shift_u and shift_v");
}

static void warn_of_unread(struct table *table)
{
    table_forget_module_numbers(table);
    table_warn_of_unread(table, NULL);
}

static bool read_settings(const char *path, const Gbts__ModuleTable *modules, struct module_setting *settings,
                          struct failure *failure)
{
    struct byte_source *source = byte_source_open(path, failure);
    if (!source)
        return FAILED_IN(failure, "%s", input_name(path));
    if (json_begins(source))
        return traccc_conditions_read(source, path, modules, settings, failure);
    struct table *table = table_take_with_modules(source, path, setting_columns, SETTING_COLUMNS, failure);
    if (table) {
        check_setting_columns(table);
        warn_of_unread(table);
    }
    while (table_next(table))
        read_setting(table, modules, settings);
    return table_close(table);
}

static void shift_layers(const Gbts__ModuleTable *modules, const struct layer_shift *shifts,
                         struct module_setting *settings)
{
    for (size_t i = 0; i < modules->n_id; i++) {
        if (modules->layer[i] < 0)
            continue;
        settings[i].shift_u = shifts[modules->layer[i]].shift[0];
        settings[i].shift_v = shifts[modules->layer[i]].shift[1];
    }
}

static bool read_masks(const char *path, const Gbts__ModuleTable *modules, struct masks *masks, struct failure *failure)
{
    struct table *table = table_open_with_modules(path, mask_columns, MASK_COLUMNS, failure);
    table_limit_rows(table, MAX_MASKS);
    if (table)
        warn_of_unread(table);
    while (table_next(table)) {
        size_t index;
        const Gbts__ModuleDesign *design = read_module(table, modules, &index);
        if (!design)
            break;
        struct mask mask = {.module = modules->id[index]};
        mask.channel0 = table_integer(table, CHANNEL0, design->axis0->channels - 1);
        mask.channel1 = table_integer(table, CHANNEL1, design->axis1->channels - 1);
        if (!ARRAY_PUSH(masks->items, masks->count, masks->capacity, mask))
            table_fail(table, OUT_OF_MEMORY);
    }
    return table_close(table);
}

static bool store_settings(const Gbts__ModuleTable *modules, const struct module_setting *settings,
                           Gbts__Conditions *to)
{
    to->module = calloc(modules->n_id, sizeof *to->module);
    to->threshold = calloc(modules->n_id, sizeof(float));
    to->shift_u = calloc(modules->n_id, sizeof(float));
    to->shift_v = calloc(modules->n_id, sizeof(float));
    if (!to->module || !to->threshold || !to->shift_u || !to->shift_v)
        return false;
    for (size_t i = 0; i < modules->n_id; i++) {
        if (!settings[i].listed && settings[i].shift_u == 0 && settings[i].shift_v == 0)
            continue;
        to->module[to->n_module++] = modules->id[i];
        to->threshold[to->n_threshold++] = settings[i].threshold;
        to->shift_u[to->n_shift_u++] = settings[i].shift_u;
        to->shift_v[to->n_shift_v++] = settings[i].shift_v;
    }
    return true;
}

static int by_place(const void *left, const void *right)
{
    const struct mask *a = left, *b = right;
    if (a->module != b->module)
        return ORDER(a->module, b->module);
    return a->channel1 != b->channel1 ? ORDER(a->channel1, b->channel1) : ORDER(a->channel0, b->channel0);
}

static bool store_masks(struct masks *masks, Gbts__Conditions *to)
{
    array_sort(masks->items, masks->count, sizeof *masks->items, by_place);
    to->masked_module = calloc(masks->count + 1, sizeof *to->masked_module);
    to->masked_channel0 = calloc(masks->count + 1, sizeof *to->masked_channel0);
    to->masked_channel1 = calloc(masks->count + 1, sizeof *to->masked_channel1);
    if (!to->masked_module || !to->masked_channel0 || !to->masked_channel1)
        return false;
    for (size_t i = 0; i < masks->count; i++) {
        const struct mask *mask = &masks->items[i];
        if (i > 0 && by_place(mask - 1, mask) == 0)
            continue;
        to->masked_module[to->n_masked_module++] = mask->module;
        to->masked_channel0[to->n_masked_channel0++] = mask->channel0;
        to->masked_channel1[to->n_masked_channel1++] = mask->channel1;
    }
    return true;
}

Gbts__Conditions *conditions_from_tables(const Gbts__ModuleTable *modules, const char *label, const char *modules_path,
                                         const char *masked_path, const struct layer_shift *shifts,
                                         struct failure *failure)
{
    Gbts__Conditions *conditions = stored_message_create(&gbts__conditions__descriptor);
    struct module_setting *settings = calloc(modules->n_id, sizeof *settings);
    struct masks masks = {0};
    if (settings && shifts)
        shift_layers(modules, shifts, settings);
    bool ok = ((conditions && settings) || FAILED(failure, OUT_OF_MEMORY)) &&
              (!modules_path || read_settings(modules_path, modules, settings, failure)) &&
              (!masked_path || read_masks(masked_path, modules, &masks, failure));
    if (ok) {
        conditions->fingerprint = module_table_fingerprint(modules);
        conditions->label = strdup(label);
        ok = (conditions->label && store_settings(modules, settings, conditions) && store_masks(&masks, conditions)) ||
             FAILED(failure, OUT_OF_MEMORY);
    }
    free(settings);
    free(masks.items);
    if (ok)
        return conditions;
    conditions_free(conditions);
    return NULL;
}
