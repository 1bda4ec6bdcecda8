#include "client/toolkit/files/module_id.h"

enum {
    WHOLE_ID,
    VOLUME,
    LAYER,
    MODULE,
};

enum {
    VOLUME_SHIFT = 56,
    VOLUME_MAX = 0xff,
    LAYER_SHIFT = 36,
    LAYER_MAX = 0xfff,
    MODULE_SHIFT = 8,
    MODULE_MAX = 0xfffff,
};

#define OLD_MODULE_BITS UINT64_C(0x000000000fffffff)
#define PASSIVE_BITS UINT64_C(0x00ff000ff0000000)

uint64_t module_id_pack(struct module_numbers numbers)
{
    return (uint64_t)numbers.volume << VOLUME_SHIFT | (uint64_t)numbers.layer << LAYER_SHIFT |
           (uint64_t)numbers.module << MODULE_SHIFT;
}

struct module_numbers module_id_unpack(uint64_t id)
{
    return (struct module_numbers){id >> VOLUME_SHIFT, id >> LAYER_SHIFT & LAYER_MAX, id >> MODULE_SHIFT & MODULE_MAX};
}

bool module_id_is_old_first(uint64_t id)
{
    return (id & OLD_MODULE_BITS) == 1;
}

struct module_numbers module_id_numbers(uint64_t id, bool is_old)
{
    struct module_numbers numbers = module_id_unpack(id);
    if (is_old)
        numbers.module = id & OLD_MODULE_BITS;
    return numbers;
}

uint8_t module_id_extra(uint64_t id, bool is_old)
{
    return is_old ? 0 : id & UINT8_MAX;
}

bool module_id_is_of_acts(uint64_t id)
{
    return (id & PASSIVE_BITS) == 0;
}

const char *module_id_rounding_hint(uint64_t id)
{
    const uint64_t beyond_15_digits = UINT64_C(1000000000000000);
    int zeros = 0;
    for (; id >= beyond_15_digits && id % 10 == 0; id /= 10)
        zeros++;
    // One zero is too often chance.
    return id < beyond_15_digits && zeros > 1 ? "; the id ends in zeros, so " SPREADSHEET_HINT : "";
}

bool table_has_module_numbers(const struct table *table)
{
    return table_has(table, VOLUME) && table_has(table, LAYER) && table_has(table, MODULE);
}

bool table_names_modules(const struct table *table)
{
    return table_has(table, WHOLE_ID) || table_has_module_numbers(table);
}

static struct table *require_modules(struct table *table)
{
    if (!table || table_names_modules(table))
        return table;
    table_fail(table, "the header needs a column module, or all of volume_id, layer_id and module_id");
    table_close(table);
    return NULL;
}

struct table *table_open_with_modules(const char *path, const struct table_column *columns, size_t count,
                                      struct failure *failure)
{
    return require_modules(table_open(path, columns, count, failure));
}

struct table *table_take_with_modules(struct byte_source *source, const char *path, const struct table_column *columns,
                                      size_t count, struct failure *failure)
{
    const struct table_layout layout = {.columns = columns, .column_count = count};
    return require_modules(table_open_any(source, path, &layout, 1, failure));
}

void table_forget_module_numbers(struct table *table)
{
    if (table_has(table, WHOLE_ID))
        table->field_of[VOLUME] = table->field_of[LAYER] = table->field_of[MODULE] = NO_FIELD;
}

struct module_numbers table_module_numbers(struct table *table)
{
    struct module_numbers numbers;
    numbers.volume = table_integer(table, VOLUME, VOLUME_MAX);
    numbers.layer = table_integer(table, LAYER, LAYER_MAX);
    numbers.module = table_integer(table, MODULE, MODULE_MAX);
    return numbers;
}

uint64_t table_module(struct table *table)
{
    return table_has(table, WHOLE_ID) ? table_integer(table, WHOLE_ID, UINT64_MAX)
                                      : module_id_pack(table_module_numbers(table));
}
