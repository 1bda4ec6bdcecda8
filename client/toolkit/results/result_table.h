// The CSV tables of seed and cluster: a row for each hit of each seed, or for each cluster. See docs/cli.md.
#ifndef GBTS_CLIENT_TOOLKIT_RESULTS_RESULT_TABLE_H
#define GBTS_CLIENT_TOOLKIT_RESULTS_RESULT_TABLE_H

#include <stdio.h>

#include "client/toolkit/files/event_input.h"
#include "client/toolkit/results/event_result.h"
#include "proto/support/count_of.h"

void result_table_write_header(FILE *file, struct result_content content);
// Seeds are numbered through the file, from `first_seed` in this event.
void result_table_write_event(FILE *file, struct result_content content, const struct event_input *input,
                              const struct event_result *result, size_t first_seed);

// Each value after a comma, and with nine digits, so that the text reads back as the same float.
#define WRITE_FLOATS(file, ...) \
    write_floats(file, (const float[]){__VA_ARGS__}, COUNT_OF(((const float[]){__VA_ARGS__})))
void write_floats(FILE *file, const float *values, size_t count);

#endif
