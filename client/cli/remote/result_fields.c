#include "client/cli/remote/result_fields.h"

#include <inttypes.h>

void write_float(FILE *file, float value)
{
    fprintf(file, ",%.9g", value);
}

void write_floats(FILE *file, const gbts_result *result, const enum gbts_float_column *columns, size_t count,
                  size_t row)
{
    for (size_t i = 0; i < count; i++)
        write_float(file, gbts_result_floats(result, columns[i], NULL)[row]);
}

void write_measurement(FILE *file, const gbts_result *result, size_t measurement)
{
    static const enum gbts_float_column local[] = {GBTS_MEASUREMENT_U, GBTS_MEASUREMENT_V, GBTS_MEASUREMENT_VAR_U,
                                                   GBTS_MEASUREMENT_VAR_V};
    fprintf(file, ",%" PRIu64 ",%" PRIu32, gbts_result_modules(result, NULL)[measurement],
            gbts_result_integers(result, GBTS_MEASUREMENT_CELLS, NULL)[measurement]);
    write_floats(file, result, local, COUNT_OF(local), measurement);
}

void write_cell_indices(FILE *file, const gbts_result *result, size_t measurement, const struct event_input *input)
{
    const uint32_t *start = gbts_result_integers(result, GBTS_MEASUREMENT_CELL_START, NULL) + measurement;
    const uint32_t *index = gbts_result_integers(result, GBTS_CELL_INDEX, NULL);
    for (uint32_t i = start[0]; i < start[1]; i++)
        fprintf(file, "%c%zu", i == start[0] ? ',' : ' ', input->saved ? index[i] : input->origin[index[i]]);
}
