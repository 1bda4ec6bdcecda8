// Tables of cells.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_CELL_TABLE_H
#define GBTS_CLIENT_TOOLKIT_FILES_CELL_TABLE_H

#include "client/toolkit/files/row_limit.h"
#include "client/toolkit/files/table.h"

extern const struct table_layout cell_layout;

// Whether the header of that file names the columns of cells.
bool cell_table_is_at(const char *path);
// Reads all the rows of a table in that layout, and closes it. `failure` is the one that the table was opened with.
bool cell_table_read(struct table *table, const char *path, struct row_limit *limit, struct event_data *data,
                     struct failure *failure);

#endif
