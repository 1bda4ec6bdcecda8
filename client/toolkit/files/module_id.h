// How files name a module: by one 64-bit id, or by volume, layer and module numbers, which are packed as in ACTS.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_MODULE_ID_H
#define GBTS_CLIENT_TOOLKIT_FILES_MODULE_ID_H

#include "client/toolkit/files/table.h"

struct module_numbers {
    uint32_t volume, layer, module; // 8, 12 and 20 bits
};

uint64_t module_id_pack(struct module_numbers numbers);
// Bits of the id that belong to none of the three are lost.
struct module_numbers module_id_unpack(uint64_t id);

// ACTS's older ids end with the module's number, where newer ones have 8 extra bits. An id does not show which it is,
// but among old ones is that of a first module, which ends as no new one can.
bool module_id_is_old_first(uint64_t id);
struct module_numbers module_id_numbers(uint64_t id, bool is_old);
uint8_t module_id_extra(uint64_t id, bool is_old);
// Whether it lacks the bits that ACTS keeps for boundaries and approach surfaces. detray's id of a module has one.
bool module_id_is_of_acts(uint64_t id);

// For a message on an id that is unknown or repeated: "; ..." when it looks rounded by a spreadsheet, else "".
const char *module_id_rounding_hint(uint64_t id);

// A format with a module in each row begins its columns with these, and numbers its own from MODULE_COLUMN_COUNT.
// clang-format off
#define MODULE_COLUMNS \
    {"module", "geometry_id", false}, {"volume_id", NULL, false}, {"layer_id", NULL, false}, {"module_id", NULL, false}
// clang-format on
enum {
    MODULE_COLUMN_COUNT = 4
};

bool table_names_modules(const struct table *table);
// table_open, which also fails when the header does not name modules.
struct table *table_open_with_modules(const char *path, const struct table_column *columns, size_t count,
                                      struct failure *failure);
// The same for a source that is open, which it takes over.
struct table *table_take_with_modules(struct byte_source *source, const char *path, const struct table_column *columns,
                                      size_t count, struct failure *failure);
uint64_t table_module(struct table *table);
// Where the table has the id, which counts, the three numbers become columns that were not asked for.
void table_forget_module_numbers(struct table *table);
// Whether the table has the three numbers, with or without the id, and the row's values of them.
bool table_has_module_numbers(const struct table *table);
struct module_numbers table_module_numbers(struct table *table);

#endif
