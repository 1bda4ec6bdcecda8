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

#include "client/toolkit/files/byte_source.h"

#define SPREADSHEET_HINT \
    "a spreadsheet, which keeps 15 digits, seems to have rounded it: take the ids from the original"

#define NO_FIELD SIZE_MAX

enum {
    TABLE_MAX_COLUMNS = 32
};

// Names match whatever their case, spaces and underscores.
struct table_column {
    const char *name;
    const char *other_name; // or NULL
    bool required;
};

struct table;

// One of several headers that a file may have.
struct table_layout {
    const struct table_column *columns;
    size_t column_count;
    const char *description; // or NULL. When no header is found, the message adds "; nor is it DESCRIPTION"
    // Or NULL. Given a line that has the required columns: NULL if it is the header, else why it is not.
    const char *(*objection)(const struct table *table);
};

// Finds the header. Columns are known by their index in `columns`. "-" is standard input. The arguments must outlive
// the table. NULL after a failure: table_next and table_close accept that, and nothing else does.
struct table *table_open(const char *path, const struct table_column *columns, size_t count, struct failure *failure);
// The same for a source that is open, which it takes over. The header is the first line that fits any of the layouts,
// and the earlier layout wins. Where none does, the message is about the first layout, or is an objection.
struct table *table_open_any(struct byte_source *source, const char *path, const struct table_layout *layouts,
                             size_t count, struct failure *failure);
// Whether the header that was found is that of these columns.
bool table_is(const struct table *table, const struct table_column *columns);
bool table_next(struct table *table);
bool table_close(struct table *table);

typedef void table_warner(const char *format, ...) __attribute__((format(printf, 1, 2)));
// For a table whose reading is likely but not certain. Set it before any is opened. Without one, such a table fails.
void table_warn_through(table_warner *warner);

bool table_ok(const struct table *table);
// Makes a fault of the current row, unless there is one already. Gives false.
bool table_fail(struct table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));

bool table_has(const struct table *table, size_t column);
// Before the first row: a column of the header that was not asked for and begins with one of the stems, which end
// with NULL. NULL when there is none.
const char *table_unknown_column(const struct table *table, const char *const *stems);
// Before the first row: the last field of the header with a name of that column, or NO_FIELD. It is for a column that
// is only glanced at, and may hold anything. table_field gives its text in the current row.
size_t table_find_field(const struct table *table, const struct table_column *column);
const char *table_field(const struct table *table, size_t field);
// Empty for a column that the file lacks. It lasts until the next row.
const char *table_text(const struct table *table, size_t column);
uint64_t table_integer(struct table *table, size_t column, uint64_t max);
// A finite number.
double table_number(struct table *table, size_t column);
// NaN and the infinities too.
double table_any_number(struct table *table, size_t column);
// A finite number, or the fallback where the column is absent or the field empty.
double table_number_or(struct table *table, size_t column, double fallback);

// Lets a row hold that run of columns several times over, with the fields after it moved along. It does nothing unless
// they stand side by side in the header, in this order.
void table_let_repeat(struct table *table, size_t first_column, size_t count);
// How many more times than once the current row holds them.
size_t table_repeats(const struct table *table);
// Until the next row, those columns read as that repeat. 0 is where the header has them.
void table_choose_repeat(struct table *table, size_t repeat);

#endif
