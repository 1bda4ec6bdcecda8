// Values of a result as fields of CSV. Each function writes a comma before every field.
#ifndef GBTS_CLIENT_CLI_REMOTE_RESULT_FIELDS_H
#define GBTS_CLIENT_CLI_REMOTE_RESULT_FIELDS_H

#include <stdio.h>

#include "client/cli/remote/event_input.h"

// Nine digits, so that the text reads back as the same float.
void write_float(FILE *file, float value);
// Row `row` of each column.
void write_floats(FILE *file, const gbts_result *result, const enum gbts_float_column *columns, size_t count,
                  size_t row);
// The fields module, cells, u, v, var_u and var_v.
void write_measurement(FILE *file, const gbts_result *result, size_t measurement);
// One field: the places in the event's file of the measurement's cells, from 0, with spaces between them.
void write_cell_indices(FILE *file, const gbts_result *result, size_t measurement, const struct event_input *input);

#endif
