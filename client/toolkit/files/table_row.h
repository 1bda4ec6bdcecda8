// A table and its current row. Only the table_*.c files look inside the structs.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_TABLE_ROW_H
#define GBTS_CLIENT_TOOLKIT_FILES_TABLE_ROW_H

#include <csv.h>

#include "client/toolkit/files/lines.h"

#define NO_FIELD SIZE_MAX

enum {
    TABLE_MAX_COLUMNS = 32,
    TABLE_MAX_ROWS = 30000000, // the most cells that any daemon takes in an event
};

// Names match whatever their case, spaces and underscores.
struct table_column {
    const char *name;
    const char *other_name; // or NULL
    bool required;
};

// The fields of one row: terminated strings, one after the other.
struct table_row {
    char *bytes;
    size_t byte_count, byte_capacity;
    size_t *starts;
    size_t count, capacity;
    size_t filled; // the count without empty fields at the end
    bool complete, out_of_memory;
};

struct table {
    const char *path;
    const struct table_column *columns;
    size_t column_count;
    struct failure *failure;
    bool failed;

    struct lines lines;
    struct csv_parser parser;
    struct table_row row;
    size_t row_line; // where the row begins
    size_t field_of[TABLE_MAX_COLUMNS];
    const char *name_of[TABLE_MAX_COLUMNS]; // whichever of its names the header uses
    size_t header_filled;
    bool may_be_bare;      // see table_open_bare
    bool holds_first_row;  // there is no header, and the current line has yet to be read as a row
    bool has_started;      // the header has been dealt with
    size_t rows, max_rows; // see table_limit_rows
    struct {
        size_t first, width; // in fields. A width of 0: nothing may repeat
        size_t count, chosen;
    } repeat;

    // The first line on which each was seen in a number, or 0.
    size_t point_line, comma_line;
    bool point_is_decimal, comma_is_decimal; // and not a mark of thousands, as in 1.234 or 1,234
    bool has_bare_number;                    // one without a mark, where a fraction could stand
};

bool table_ok(const struct table *table);
// Makes a fault of the current row, unless there is one already. Gives false.
bool table_fail(struct table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));

bool table_has(const struct table *table, size_t column);
const char *table_field(const struct table *table, size_t field);
// Empty for a column that the file lacks. It lasts until the next row.
const char *table_text(const struct table *table, size_t column);

// For the parts of the table reader.

const char *row_field(const struct table_row *row, size_t field);
// Forgets the row, and any part of one that the parser holds. A space as the delimiter stands for any run of blanks.
void table_begin_row(struct table *table, char delimiter);
// Adds the current line to the row. False when its quotes are malformed.
bool table_parse_line(struct table *table);
// Moves to the next line. False at the end, and after a fault.
bool table_next_line(struct table *table);
// Whether that field of each row is one of the columns asked for.
bool table_reads_field(const struct table *table, size_t field);

#endif
