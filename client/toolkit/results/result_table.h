// The CSV tables of seed and cluster: a row for each hit of each seed, for each cluster, or for each vertex.
#ifndef GBTS_CLIENT_TOOLKIT_RESULTS_RESULT_TABLE_H
#define GBTS_CLIENT_TOOLKIT_RESULTS_RESULT_TABLE_H

#include <stdio.h>

#include "client/toolkit/files/event_input.h"
#include "client/toolkit/results/event_result.h"
#include "proto/support/count_of.h"

// With none of these, a table has a row for each seed. With any, or with measurements, its content needs hit_start.
#define HIT_COLUMNS COLUMNS_FROM_TO(hit_start, hit_length_residual)

void result_table_write_header(FILE *file, struct result_content content);
// Seeds are numbered through the file, from `first_seed` in this event.
void result_table_write_event(FILE *file, struct result_content content, const struct event_input *input,
                              const struct event_result *result, size_t first_seed);

void vertex_table_write_header(FILE *file);
void vertex_table_write_event(FILE *file, const struct event_input *input, const struct event_result *result);

// The id of a hit's space point in its file, or else its index in the event's measurements.
uint64_t result_source_id(const struct event_input *input, size_t source);
// After a comma; nothing for a seed without one.
void write_vertex_id(FILE *file, uint32_t vertex);

// Each value after a comma, and with nine digits, so that the text reads back as the same float.
#define WRITE_FLOATS(file, ...) \
    write_floats(file, (const float[]){__VA_ARGS__}, COUNT_OF(((const float[]){__VA_ARGS__})))
void write_floats(FILE *file, const float *values, size_t count);

#endif
