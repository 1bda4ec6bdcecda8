// A report is a flat JSON object, written as one line of JSON or as a line for each value.
#ifndef GBTS_CLIENT_CLI_REPORT_H
#define GBTS_CLIENT_CLI_REPORT_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

// All zero is an empty report.
struct report {
    json_t *object;
    bool failed; // memory ran out; report_write says so
};

// Text that is not UTF-8 gets a question mark for each byte outside ASCII.
void report_text(struct report *report, const char *name, const char *text);
// Whole numbers are written as such.
void report_number(struct report *report, const char *name, double value);
void report_flag(struct report *report, const char *name, bool value);

// Writes the report and empties it. False, after a message, when it is not complete.
bool report_write(struct report *report, FILE *file, bool as_json);
// The same to standard output, which it closes. Returns an enum exit_status.
int report_print(struct report *report, bool as_json);

#endif
