// gbtsctl seed: a row for each hit of each seed.
#include "client/cli/commands/commands.h"
#include "client/cli/remote/event_table.h"
#include "client/cli/remote/result_fields.h"

static const char *const parameter_names[] = {"q_over_pt", "phi", "eta", "z0", "d0"};
static const enum gbts_float_column hit_columns[] = {GBTS_HIT_X, GBTS_HIT_Y, GBTS_HIT_Z};
static const enum gbts_float_column seed_columns[] = {
    GBTS_SEED_QUALITY, GBTS_SEED_Q_OVER_PT, GBTS_SEED_PHI, GBTS_SEED_ETA, GBTS_SEED_Z0, GBTS_SEED_D0, GBTS_SEED_CHI2};

static void write_header(FILE *file, const struct request_options *request)
{
    fputs("event,seed_id,x,y,z,quality,q_over_pt,phi,eta,z0,d0,chi2", file);
    for (size_t row = 0; request->covariance && row < COUNT_OF(parameter_names); row++)
        for (size_t column = 0; column <= row; column++)
            fprintf(file, ",cov_%s_%s", parameter_names[row], parameter_names[column]);
    if (request->measurements)
        fputs(",module,cells,u,v,var_u,var_v,width", file);
    fputs(request->cells ? ",cell_indices\n" : "\n", file);
}

static void write_extras(FILE *file, const struct request_options *request, const struct event_input *input,
                         const gbts_result *result, size_t seed, size_t hit)
{
    const float *covariance = gbts_result_floats(result, GBTS_SEED_COVARIANCE, NULL);
    for (size_t i = 0; request->covariance && i < GBTS_COVARIANCE_VALUES; i++)
        write_float(file, covariance[seed * GBTS_COVARIANCE_VALUES + i]);
    if (!request->measurements)
        return;
    if (gbts_result_count(result, GBTS_COUNT_MEASUREMENTS) == 0) { // space points have none
        fputs(request->cells ? ",,,,,,,," : ",,,,,,,", file);
        return;
    }
    size_t measurement = gbts_result_integers(result, GBTS_HIT_SOURCE, NULL)[hit];
    write_measurement(file, result, measurement);
    write_float(file, gbts_result_floats(result, GBTS_MEASUREMENT_WIDTH, NULL)[measurement]);
    if (request->cells)
        write_cell_indices(file, result, measurement, input);
}

static size_t write_seeds(FILE *file, const struct request_options *request, const struct event_input *input,
                          const gbts_result *result, size_t written)
{
    size_t count = gbts_result_count(result, GBTS_COUNT_SEEDS);
    const uint32_t *hit_start = gbts_result_integers(result, GBTS_SEED_HIT_START, NULL);
    for (size_t seed = 0; seed < count; seed++) {
        for (size_t hit = hit_start[seed]; hit < hit_start[seed + 1]; hit++) {
            fprintf(file, "%zu,%zu", input->number, written + seed);
            write_floats(file, result, hit_columns, COUNT_OF(hit_columns), hit);
            write_floats(file, result, seed_columns, COUNT_OF(seed_columns), seed);
            write_extras(file, request, input, result, seed, hit);
            fputc('\n', file);
        }
    }
    return count;
}

int command_seed(int argc, char **argv)
{
    struct event_table table = {
        .session = SESSION_DEFAULTS,
        .request = {.task = GBTS_SEED},
        .write_header = write_header,
        .write_event = write_seeds,
        .items = "seeds",
    };
    const struct command_option options[] = {EVENT_TABLE_OPTIONS(table), SEED_OPTIONS(table.request)};
    const struct command_syntax syntax = {
        .name = "seed",
        .operands = "EVENT...",
        .min_operands = 1,
        .max_operands = SIZE_MAX,
        .description = "Sends the cells of the seeding layers, and writes CSV with a row for each hit of each seed.\n"
                       "EVENT is a table of cells or space points, a TrackML or ACTS prefix, an event file, a folder\n"
                       "of those, or - for standard input. Files may be gzipped.\n"
                       "An event that fails does not stop the others.\n"
                       "Units: mm, rad, MeV.",
        .example = "gbtsctl seed --server tcp://127.0.0.1:5555 --triplets -o seeds.csv events",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    return event_table_run(&table, &syntax, argc, argv);
}
