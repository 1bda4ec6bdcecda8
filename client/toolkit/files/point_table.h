// Tables of space points.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_POINT_TABLE_H
#define GBTS_CLIENT_TOOLKIT_FILES_POINT_TABLE_H

#include "client/toolkit/files/row_limit.h"
#include "client/toolkit/files/table.h"

// With x, y and z, and with the tx, ty and tz of simulated hits.
extern const struct table_layout measured_point_layout, true_point_layout;

// Reads all the rows of a table in either layout, and closes it.
bool point_table_read(struct table *table, struct row_limit *limit, struct event_data *data);

#endif
