// A report is a JSON object, written as one line of JSON or as a line for each value.
#ifndef GBTS_CLIENT_CLI_REPORT_H
#define GBTS_CLIENT_CLI_REPORT_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

// All zero is an empty report.
struct report {
    json_t *object;
    bool failed; // memory ran out; report_write says so
};

// Text that is not UTF-8 gets a question mark for each byte outside ASCII.
void report_text(struct report *report, const char *name, const char *text);
// Whole numbers are written as such, and what is not finite as null.
void report_number(struct report *report, const char *name, double value);
void report_flag(struct report *report, const char *name, bool value);
// As 16 hexadecimal digits, since readers of JSON round numbers that large.
void report_hash(struct report *report, const char *name, uint64_t hash);
// Starts a list of that name, unless there is one.
void report_list(struct report *report, const char *name);
// Moves the item to the end of the list of that name, and leaves it empty.
void report_append(struct report *report, const char *name, struct report *item);

// Writes the report and empties it. False, after a message, when it is not complete.
bool report_write(struct report *report, FILE *file, bool as_json);
// The same to standard output, which it flushes and checks. Returns an enum exit_status.
int report_print(struct report *report, bool as_json);

#endif
