// Fields into numbers.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_TABLE_VALUE_H
#define GBTS_CLIENT_TOOLKIT_FILES_TABLE_VALUE_H

#include "client/toolkit/files/table_row.h"

#define SPREADSHEET_HINT \
    "a spreadsheet, which keeps 15 digits, seems to have rounded it: take the ids from the original"

uint64_t table_integer(struct table *table, size_t column, uint64_t max);
// A finite number.
double table_number(struct table *table, size_t column);
// NaN and the infinities too.
double table_any_number(struct table *table, size_t column);
// A finite number, or the fallback where the column is absent or the field empty.
double table_number_or(struct table *table, size_t column, double fallback);

// At the end of the file: fails if a number's meaning stayed in doubt.
void table_check_numbers(struct table *table);

#endif
