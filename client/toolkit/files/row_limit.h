// Stops the reading of an event's table as soon as it has more rows to send than the server takes.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_ROW_LIMIT_H
#define GBTS_CLIENT_TOOLKIT_FILES_ROW_LIMIT_H

#include "client/toolkit/files/event_modules.h"
#include "client/toolkit/files/table_row.h"

#define TOO_MANY_ROWS "too large: the event has more %s than the %zu that %s takes (see its max-cells and input-mb)"

// The caller sets the first, and the rest to zero.
struct row_limit {
    const struct module_lookup *modules; // or NULL
    size_t rows, sent;
    uint64_t module; // of the row before
    bool is_sent;
};

// Counts the current row, which is on that module. `items` is what the rows are, such as "cells".
void row_limit_count(struct row_limit *limit, struct table *table, uint64_t module, const char *items);

#endif
