// More kinds of value for a report: hashes, and for its JSON form, lists of reports.
#ifndef GBTS_CLIENT_CLI_REPORT_LIST_H
#define GBTS_CLIENT_CLI_REPORT_LIST_H

#include <stdint.h>

#include "client/cli/report.h"

// As 16 hexadecimal digits, since readers of JSON round numbers that large.
void report_hash(struct report *report, const char *name, uint64_t hash);
// Moves the item to the end of the list of that name, and leaves it empty. The report must already have a value.
void report_append(struct report *report, const char *name, struct report *item);

#endif
