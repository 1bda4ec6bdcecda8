// What the parts of the table reader share. Its users need only table.h.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_TABLE_STATE_H
#define GBTS_CLIENT_TOOLKIT_FILES_TABLE_STATE_H

#include <csv.h>

#include "client/toolkit/files/lines.h"
#include "client/toolkit/files/table.h"

// The fields of one row: terminated strings, one after the other.
struct row {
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
    struct row row;
    size_t row_line; // where the row begins
    size_t field_of[TABLE_MAX_COLUMNS];
    const char *name_of[TABLE_MAX_COLUMNS]; // whichever of its names the header uses
    size_t header_filled;
    struct {
        size_t first, width; // in fields. A width of 0: nothing may repeat
        size_t count, chosen;
    } repeat;

    // The first line on which each was seen in a number, or 0.
    size_t point_line, comma_line;
    bool point_is_decimal, comma_is_decimal; // and not a mark of thousands, as in 1.234 or 1,234
    bool has_bare_number;                    // one without a mark, where a fraction could stand
};

const char *row_field(const struct row *row, size_t field);
// Forgets the row, and any part of one that the parser holds.
void table_begin_row(struct table *table, char delimiter);
// Adds the current line to the row. False when its quotes are malformed.
bool table_parse_line(struct table *table);
// Moves to the next line. False at the end, and after a fault.
bool table_next_line(struct table *table);

bool table_find_header(struct table *table, const struct table_layout *layouts, size_t count);
// Whether that field of each row is one of the columns asked for.
bool table_reads_field(const struct table *table, size_t field);
// At the end of the file: fails if a number's meaning stayed in doubt.
void table_check_numbers(struct table *table);

#endif
