// Reads a table of text a row at a time, in whichever way it was saved (docs/files.md). Every CSV format uses it:
//
//     struct table *table = table_open(path, columns, count, failure);
//     while (table_next(table))
//         use(table_integer(table, ID, UINT64_MAX), table_number(table, X));
//     return table_close(table);
//
// The first fault sticks. It is put in *failure with file, line and cause; a value that cannot be read is 0; and
// table_next and table_close then give false.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_TABLE_H
#define GBTS_CLIENT_TOOLKIT_FILES_TABLE_H

#include "client/toolkit/files/table_header.h"
#include "client/toolkit/files/table_value.h"

// Finds the header. Columns are known by their index in `columns`. "-" is standard input. The arguments must outlive
// the table. NULL after a failure: table_next and table_close accept that, and nothing else does.
struct table *table_open(const char *path, const struct table_column *columns, size_t count, struct failure *failure);
// The same for a table that programs write as bare numbers: blanks may part the fields, % starts a comment too, and
// without a header the fields are the columns in their order.
struct table *table_open_bare(const char *path, const struct table_layout *layout, struct failure *failure);
// As table_open, for a source that is open, which it takes over. The header is the first line that fits any of the
// layouts, and the earlier layout wins. Where none does, the message is about the first layout, or is an objection.
struct table *table_open_any(struct byte_source *source, const char *path, const struct table_layout *layouts,
                             size_t count, struct failure *failure);
// Whether the header that was found is that of these columns.
bool table_is(const struct table *table, const struct table_column *columns);
bool table_next(struct table *table);
bool table_close(struct table *table);
// Allows that many rows from here on, in place of TABLE_MAX_ROWS. One more is a fault. It takes NULL.
void table_limit_rows(struct table *table, size_t max_rows);

// Lets a row hold that run of columns several times over, with the fields after it moved along. It does nothing unless
// they stand side by side in the header, in this order.
void table_let_repeat(struct table *table, size_t first_column, size_t count);
// How many more times than once the current row holds them.
size_t table_repeats(const struct table *table);
// Until the next row, those columns read as that repeat. 0 is where the header has them.
void table_choose_repeat(struct table *table, size_t repeat);

#endif
