// The header is the first line that names every required column, split by whichever delimiter makes it do so.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_TABLE_HEADER_H
#define GBTS_CLIENT_TOOLKIT_FILES_TABLE_HEADER_H

#include "client/toolkit/files/table_row.h"

// One of several headers that a file may have.
struct table_layout {
    const struct table_column *columns;
    size_t column_count;
    const char *description; // or NULL. When no header is found, the message adds "; nor is it DESCRIPTION"
    // Or NULL. Given a line that has the required columns: NULL if it is the header, else why it is not.
    const char *(*objection)(const struct table *table);
};

bool table_find_header(struct table *table, const struct table_layout *layouts, size_t count);

// Before the first row: a column of the header that was not asked for and begins with one of the stems, which end
// with NULL. NULL when there is none.
const char *table_unknown_column(const struct table *table, const char *const *stems);
// Before the first row, for a table that people write: names every column that was not asked for, but for the expected
// ones, which end with NULL or are NULL.
void table_warn_of_unread(struct table *table, const char *const *expected);
// What table_next does for any other table: names those whose name is nearly that of a column that the header lacks.
void table_warn_of_misspelt(const struct table *table);
// Before the first row: the last field of the header with a name of that column, or NO_FIELD. It is for a column that
// is only glanced at, and may hold anything. table_field gives its text in the current row.
size_t table_find_field(const struct table *table, const struct table_column *column);

#endif
