// Events held against a module table, which is a server's or a geometry file's.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_EVENT_MODULES_H
#define GBTS_CLIENT_TOOLKIT_FILES_EVENT_MODULES_H

#include "client/toolkit/files/event_data.h"
#include "proto/cell_encoding.h"

enum {
    MODULE_HINT_BYTES = 256
};

struct module_lookup {
    const char *owner; // such as "the server"
    uint64_t fingerprint;
    const void *context;
    // False for a module that is not in the table.
    bool (*find)(const void *context, uint64_t module, struct compact_format *format);
    // Only the lookup of a server has these two.
    bool (*gives_no_seeds)(const void *context, uint64_t module); // it is in the table, but in no seeding layer
    size_t max_cells; // of an event, without those of the modules for which gives_no_seeds is set and true
};

// The table must outlive the result.
struct module_lookup module_lookup_of_table(const Gbts__ModuleTable *table);

// A fingerprint of 0 suits every table.
bool module_lookup_check(const struct module_lookup *lookup, uint64_t fingerprint, struct failure *failure);

// Of an unknown id: says that it looks rounded, or finds a module whose id differs only in ACTS's extra byte, or in
// having none. Such ids are never matched up, since one id can mean two modules in the two layouts. The hint begins
// with "; ", or is empty.
void module_lookup_hint(const struct module_lookup *lookup, uint64_t module, char *hint, size_t size);

// Whether the activations differ, and are all so small that the compact form loses most of that.
bool event_cells_round_coarsely(const struct event_cells *cells, const struct module_lookup *lookup);

size_t event_cells_count_saturated(const struct event_cells *cells, const struct module_lookup *lookup);

// Fails on the first cell that a daemon would refuse. Unless `words` is NULL it gets the compact form, a word a cell.
bool event_cells_encode(const struct event_cells *cells, const struct module_lookup *lookup, uint32_t *words,
                        struct failure *failure);
// Sets the channels and activations of cells that have their modules, as the daemon reads the words.
bool event_cells_decode(struct event_cells *cells, const struct module_lookup *lookup, const uint32_t *words,
                        struct failure *failure);
// Fails on the first point whose module is unknown.
bool event_points_check(const struct event_points *points, const struct module_lookup *lookup, struct failure *failure);

#endif
