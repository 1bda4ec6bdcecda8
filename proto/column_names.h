// A caller's choice of columns, as text and as a set.
#ifndef GBTS_PROTO_COLUMN_NAMES_H
#define GBTS_PROTO_COLUMN_NAMES_H

#include "proto/columns.h"
#include "proto/support/failure.h"

// Holds the names of any set.
#define COLUMN_NAME_AND_COMMA(name, ...) #name ","
enum {
    COLUMN_NAMES_BYTES = sizeof(SEED_COLUMNS(COLUMN_NAME_AND_COMMA) MEASUREMENT_COLUMNS(COLUMN_NAME_AND_COMMA))
};

// Reads names with commas or spaces between them. `among` is ALL_SEED_COLUMNS or ALL_MEASUREMENT_COLUMNS. NULL and ""
// give the empty set. The failure names the first that is not among those, and lists them.
bool column_names_parse(const char *text, column_set among, column_set *set, struct failure *failure);
// In the order of columns.h, with commas between them. Gives `text`.
char *column_names_format(column_set set, char text[COLUMN_NAMES_BYTES]);

#endif
