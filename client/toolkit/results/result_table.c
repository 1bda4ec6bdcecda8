#include "client/toolkit/results/result_table.h"

#include <inttypes.h>

void write_floats(FILE *file, const float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fprintf(file, ",%.9g", values[i]);
}

uint64_t result_source_id(const struct event_input *input, size_t source)
{
    return input->is_points ? input->points.items[source].id : source;
}

void write_vertex_id(FILE *file, uint32_t vertex)
{
    fputc(',', file);
    if (vertex != UINT32_MAX)
        fprintf(file, "%" PRIu32, vertex);
}

// A row of a table, with its place in each kind of column. The header has no result.
struct row {
    FILE *file;
    struct result_content content;
    const struct event_input *input;
    const struct event_result *result;
    size_t seed, hit, measurement; // the last is the hit's source, in a table of seeds
};

// Writes the name of a column that the table has, or else tells whether to write its value.
static bool takes_value(const struct row *row, column_set column, const char *name)
{
    if (!(row->content.columns & column))
        return false;
    if (!row->result)
        fprintf(row->file, ",%s", name);
    else if (column & ALL_MEASUREMENT_COLUMNS && row->result->measurement_count == 0) // space points have none
        fputc(',', row->file);
    else
        return true;
    return false;
}

static void put_float(FILE *file, float value)
{
    write_floats(file, &value, 1);
}

static void put_integer(FILE *file, uint64_t value)
{
    fprintf(file, ",%" PRIu64, value);
}

#define FIELD(put, part, column, index, name) \
    (takes_value(row, COLUMN(column), name) ? put(row->file, row->result->part.column[row->index]) : (void)0)
#define SEED_FLOAT(column) FIELD(put_float, seeds, column, seed, #column)
#define HIT_FLOAT(column, name) FIELD(put_float, seeds, column, hit, name)
#define MEASUREMENT_FLOAT(column, name) FIELD(put_float, measurements, column, measurement, name)

// Cells are named by their places in the event's file, not by those in the request.
static void write_cells(const struct row *row)
{
    const struct measurement_columns *found = &row->result->measurements;
    const uint32_t *start = found->cell_start + row->measurement;
    for (uint32_t at = start[0]; at < start[1]; at++)
        fprintf(row->file, "%c%zu", at == start[0] ? ',' : ' ',
                row->input->saved ? found->cell_index[at] : row->input->origin[found->cell_index[at]]);
}

static void write_measurement(const struct row *row)
{
    FIELD(put_integer, measurements, module, measurement, "module");
    FIELD(put_integer, measurements, cells, measurement, "cells");
    MEASUREMENT_FLOAT(u, "u");
    MEASUREMENT_FLOAT(v, "v");
    MEASUREMENT_FLOAT(var_u, "var_u");
    MEASUREMENT_FLOAT(var_v, "var_v");
    MEASUREMENT_FLOAT(x, row->content.seeds ? "measurement_x" : "x");
    MEASUREMENT_FLOAT(y, row->content.seeds ? "measurement_y" : "y");
    MEASUREMENT_FLOAT(z, row->content.seeds ? "measurement_z" : "z");
    MEASUREMENT_FLOAT(width, "width");
    if (takes_value(row, COLUMN(cell_index), "cell_indices"))
        write_cells(row);
    MEASUREMENT_FLOAT(position_var_u, "position_var_u");
    MEASUREMENT_FLOAT(position_var_v, "position_var_v");
}

static void write_covariance(const struct row *row)
{
    static const char *const parameters[] = {"q_over_pt", "phi", "eta", "z0", "d0"};
    if (row->result)
        write_floats(row->file, row->result->seeds.covariance + row->seed * COVARIANCE_VALUES, COVARIANCE_VALUES);
    for (size_t i = 0; !row->result && i < COUNT_OF(parameters); i++)
        for (size_t j = 0; j <= i; j++)
            fprintf(row->file, ",cov_%s_%s", parameters[i], parameters[j]);
}

static void write_residuals(const struct row *row)
{
    FIELD(put_integer, seeds, hit_layer, hit, "layer");
    HIT_FLOAT(hit_path, "path");
    HIT_FLOAT(hit_residual_across, "residual_across");
    HIT_FLOAT(hit_residual_along, "residual_along");
    HIT_FLOAT(hit_variance_across, "variance_across");
    HIT_FLOAT(hit_variance_along, "variance_along");
    HIT_FLOAT(hit_scattering, "scattering");
    HIT_FLOAT(hit_length_residual, "length_residual");
}

static void write_seed(const struct row *row)
{
    HIT_FLOAT(hit_x, "x");
    HIT_FLOAT(hit_y, "y");
    HIT_FLOAT(hit_z, "z");
    SEED_FLOAT(quality);
    SEED_FLOAT(q_over_pt);
    SEED_FLOAT(phi);
    SEED_FLOAT(eta);
    SEED_FLOAT(z0);
    SEED_FLOAT(d0);
    SEED_FLOAT(chi2);
    if (row->content.columns & COLUMN(covariance))
        write_covariance(row);
    write_measurement(row);
    write_residuals(row);
    if (takes_value(row, COLUMN(hit_source), "measurement_id"))
        put_integer(row->file, result_source_id(row->input, row->measurement));
    FIELD(write_vertex_id, seeds, vertex, seed, "vertex_id");
    FIELD(put_integer, seeds, round, seed, "round");
    if (takes_value(row, COLUMN(d0), "beam_x,beam_y"))
        WRITE_FLOATS(row->file, (float)row->result->beam[0], (float)row->result->beam[1]);
}

void result_table_write_header(FILE *file, struct result_content content)
{
    const struct row header = {file, .content = content};
    fputs(content.seeds ? "event,seed_id" : "event", file);
    (content.seeds ? write_seed : write_measurement)(&header);
    fputc('\n', file);
}

void result_table_write_event(FILE *file, struct result_content content, const struct event_input *input,
                              const struct event_result *result, size_t first_seed)
{
    struct row row = {file, content, input, .result = result};
    for (; !content.seeds && row.measurement < result->measurement_count; row.measurement++) {
        fprintf(file, "%zu", input->number);
        write_measurement(&row);
        fputc('\n', file);
    }
    const uint32_t *start = content.columns & HIT_COLUMNS ? result->seeds.hit_start : NULL;
    for (; content.seeds && row.seed < result->seed_count; row.seed++) {
        for (size_t end = start ? start[row.seed + 1] : row.hit + 1; row.hit < end; row.hit++) {
            row.measurement = result->seeds.hit_source && start ? result->seeds.hit_source[row.hit] : 0;
            fprintf(file, "%zu,%zu", input->number, first_seed + row.seed);
            write_seed(&row);
            fputc('\n', file);
        }
    }
}

void vertex_table_write_header(FILE *file)
{
    fputs("event,vertex_id,z,sigma_z,seeds,sum_pt2\n", file);
}

void vertex_table_write_event(FILE *file, const struct event_input *input, const struct event_result *result)
{
    const struct vertex_columns *vertices = &result->vertices;
    for (size_t i = 0; i < vertices->n_z; i++) {
        fprintf(file, "%zu,%zu", input->number, i);
        WRITE_FLOATS(file, vertices->z[i], vertices->sigma_z[i]);
        put_integer(file, vertices->seeds[i]);
        put_float(file, vertices->sum_pt2[i]);
        fputc('\n', file);
    }
}
