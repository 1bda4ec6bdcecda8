#include "client/toolkit/results/result_table.h"

#include <inttypes.h>

void write_floats(FILE *file, const float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fprintf(file, ",%.9g", values[i]);
}

void result_table_write_header(FILE *file, struct result_content content)
{
    static const char *const parameters[] = {"q_over_pt", "phi", "eta", "z0", "d0"};
    fputs(content.seeds ? "event,seed_id,x,y,z,quality,q_over_pt,phi,eta,z0,d0,chi2"
                        : "event,module,cells,u,v,var_u,var_v,x,y,z,width",
          file);
    for (size_t row = 0; content.covariance && row < COUNT_OF(parameters); row++)
        for (size_t column = 0; column <= row; column++)
            fprintf(file, ",cov_%s_%s", parameters[row], parameters[column]);
    if (content.seeds && content.measurements)
        fputs(",module,cells,u,v,var_u,var_v,width", file);
    if (content.cells)
        fputs(",cell_indices", file);
    if (content.position_errors)
        fputs(",position_var_u,position_var_v", file);
    fputs(content.seeds ? ",beam_x,beam_y\n" : "\n", file);
}

// Cells are named by their places in the event's file, not by those in the request.
static void write_cells(FILE *file, const struct event_input *input, const struct measurement_columns *found, size_t i)
{
    for (uint32_t at = found->cell_start[i]; at < found->cell_start[i + 1]; at++)
        fprintf(file, "%c%zu", at == found->cell_start[i] ? ',' : ' ',
                input->saved ? found->cell_index[at] : input->origin[found->cell_index[at]]);
}

static void write_measurement(FILE *file, struct result_content content, const struct event_input *input,
                              const struct event_result *result, size_t i)
{
    const struct measurement_columns *found = &result->measurements;
    fprintf(file, ",%" PRIu64 ",%" PRIu32, found->module[i], found->cells[i]);
    WRITE_FLOATS(file, found->u[i], found->v[i], found->var_u[i], found->var_v[i]);
    if (!content.seeds)
        WRITE_FLOATS(file, found->x[i], found->y[i], found->z[i]);
    WRITE_FLOATS(file, found->width[i]);
    if (content.cells)
        write_cells(file, input, found, i);
    if (content.position_errors)
        WRITE_FLOATS(file, found->position_var_u[i], found->position_var_v[i]);
}

static void write_hit(FILE *file, struct result_content content, const struct event_input *input,
                      const struct event_result *result, size_t seed, size_t hit)
{
    const struct seed_columns *seeds = &result->seeds;
    WRITE_FLOATS(file, seeds->hit_x[hit], seeds->hit_y[hit], seeds->hit_z[hit], seeds->quality[seed],
                 seeds->q_over_pt[seed], seeds->phi[seed], seeds->eta[seed], seeds->z0[seed], seeds->d0[seed],
                 seeds->chi2[seed]);
    if (content.covariance)
        write_floats(file, seeds->covariance + seed * COVARIANCE_VALUES, COVARIANCE_VALUES);
    if (content.measurements && result->measurements.n_module > 0)
        write_measurement(file, content, input, result, seeds->hit_source[hit]);
    else if (content.measurements) // space points have none
        fprintf(file, ",,,,,,,%s%s", content.cells ? "," : "", content.position_errors ? ",," : "");
    WRITE_FLOATS(file, (float)result->beam[0], (float)result->beam[1]);
}

void result_table_write_event(FILE *file, struct result_content content, const struct event_input *input,
                              const struct event_result *result, size_t first_seed)
{
    for (size_t i = 0; !content.seeds && i < result->measurements.n_module; i++) {
        fprintf(file, "%zu", input->number);
        write_measurement(file, content, input, result, i);
        fputc('\n', file);
    }
    for (size_t seed = 0; content.seeds && seed < result->seeds.n_quality; seed++) {
        for (size_t hit = result->seeds.hit_start[seed]; hit < result->seeds.hit_start[seed + 1]; hit++) {
            fprintf(file, "%zu,%zu", input->number, first_seed + seed);
            write_hit(file, content, input, result, seed, hit);
            fputc('\n', file);
        }
    }
}
