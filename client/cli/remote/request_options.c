#include "client/cli/remote/request_options.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "client/cli/message.h"
#include "proto/column_names.h"

static bool parse_floats(const char *text, double *values, size_t count)
{
    if (!parse_numbers(text, values, count))
        return false;
    for (size_t i = 0; i < count; i++)
        if (fabs(values[i]) > FLT_MAX)
            return false;
    return true;
}

int request_options_finish(const char *command, struct request_options *options)
{
    struct failure failure;
    if (!column_names_parse(options->seed_names, ALL_SEED_COLUMNS, &options->seed_columns, &failure))
        return message_usage(command, "--seed-columns: %s", failure.message);
    if (!column_names_parse(options->measurement_names, ALL_MEASUREMENT_COLUMNS, &options->measurement_columns,
                            &failure))
        return message_usage(command, "--measurement-columns: %s", failure.message);
    options->measurements |= !options->all_measurements && (options->cells || options->position_errors);
    options->region_count = options->region_texts.count;
    options->has_beam = options->beam_text != NULL;
    if (options->has_beam && !parse_floats(options->beam_text, options->beam, COUNT_OF(options->beam)))
        return message_usage(command, "--beam takes two numbers, X,Y, not '%s'", options->beam_text);
    for (size_t i = 0; i < options->region_texts.count; i++)
        if (!parse_floats(options->region_texts.items[i], options->regions[i], REGION_VALUES))
            return message_usage(command,
                                 "--region takes six numbers, ETA_MIN,ETA_MAX,PHI_MIN,PHI_MAX,Z_MIN,Z_MAX, not '%s'",
                                 options->region_texts.items[i]);
    return EXIT_DONE;
}

struct result_wishes request_options_wishes(const struct request_options *options)
{
    return (struct result_wishes){
        .seeds = options->task == GBTS_SEED,
        .covariance = options->covariance,
        .residuals = options->residuals,
        .vertices = options->vertices,
        .rounds = options->near_vertices || (float)options->max_d0 != 0, // as it is sent
        .measurements = options->measurements,
        .all_measurements = options->all_measurements,
        .cells = options->cells,
        .position_errors = options->position_errors,
        .seed_columns = options->seed_columns,
        .measurement_columns = options->measurement_columns,
    };
}

column_set request_options_columns(const struct request_options *options)
{
    return result_form_of(request_options_wishes(options), false).columns;
}

static bool add_saved_columns(struct request_options *options, const Gbts__Options *saved, struct failure *failure)
{
    column_set own = request_options_columns(options), seeds, measurements;
    if (!column_names_parse(saved->seed_columns, ALL_SEED_COLUMNS, &seeds, failure) ||
        !column_names_parse(saved->measurement_columns, ALL_MEASUREMENT_COLUMNS, &measurements, failure))
        return false;
    if (seeds)
        options->seed_columns = seeds | (own & ALL_SEED_COLUMNS);
    if (measurements)
        options->measurement_columns = measurements | (own & ALL_MEASUREMENT_COLUMNS);
    return true;
}

bool request_options_take_saved(struct request_options *options, const Gbts__EventFile *file, struct failure *failure)
{
    const Gbts__Options *saved = file->options;
    if (!saved || file->call != (options->task == GBTS_SEED ? GBTS__CALL__SEED : GBTS__CALL__CLUSTER))
        return true;
    if (!add_saved_columns(options, saved, failure))
        return false;
    options->covariance |= saved->with_covariance != 0;
    options->measurements |= saved->with_measurements != 0;
    options->cells |= saved->with_cells != 0;
    options->position_errors |= saved->with_position_errors != 0;
    options->residuals |= saved->with_residuals != 0;
    options->all_measurements |= saved->with_all_measurements != 0;
    options->vertices |= saved->with_vertices != 0;
    if (options->triplets || options->min_hits || options->min_pt > 0 || options->has_beam ||
        options->region_texts.count || options->near_vertices || options->max_d0 > 0)
        return true;
    if (saved->n_regions > TEXT_LIST_CAPACITY)
        return FAILED(failure, "it has more than %d regions", TEXT_LIST_CAPACITY);
    options->triplets = saved->triplets;
    options->min_hits = saved->min_hits;
    options->min_pt = saved->min_pt;
    options->near_vertices = saved->near_vertices;
    options->max_d0 = saved->max_d0;
    options->trial = saved->trial;
    options->has_beam = true;
    options->beam[0] = saved->beam_x;
    options->beam[1] = saved->beam_y;
    options->region_count = saved->n_regions;
    for (size_t i = 0; i < saved->n_regions; i++) {
        const Gbts__Region *region = saved->regions[i];
        const double range[REGION_VALUES] = {region->eta_min, region->eta_max, region->phi_min,
                                             region->phi_max, region->z_min,   region->z_max};
        memcpy(options->regions[i], range, sizeof range);
    }
    return true;
}

static int apply_beam(const double beam[2], gbts_request *request)
{
    int code = gbts_request_set(request, GBTS_OPTION_BEAM_X, beam[0]);
    return code == GBTS_OK ? gbts_request_set(request, GBTS_OPTION_BEAM_Y, beam[1]) : code;
}

static int apply_trial(const Gbts__Calibration *trial, gbts_request *request)
{
    const float beam[] = {trial->beam ? trial->beam->x : 0, trial->beam ? trial->beam->y : 0};
    const struct {
        enum gbts_trial_part part;
        size_t count;
        const float *values;
    } parts[] = {
        {GBTS_TRIAL_BEAM, trial->beam ? COUNT_OF(beam) : 0, beam},
        {GBTS_TRIAL_BEAM_SPREAD, 1, &trial->beam_spread},
        {GBTS_TRIAL_ERROR_ACROSS, trial->n_error_across, trial->error_across},
        {GBTS_TRIAL_ERROR_ALONG, trial->n_error_along, trial->error_along},
        {GBTS_TRIAL_MATERIAL, trial->n_material, trial->material},
        {GBTS_TRIAL_LENGTH_SPREAD, trial->n_length_spread, trial->length_spread},
    };
    int code = GBTS_OK;
    for (size_t i = 0; code == GBTS_OK && i < COUNT_OF(parts); i++)
        code = gbts_request_set_trial(request, parts[i].part, parts[i].count, parts[i].values);
    return code;
}

int request_options_apply(const struct request_options *options, gbts_client *client, gbts_request **request)
{
    const struct {
        enum gbts_option option;
        double value;
    } values[] = {
        {GBTS_OPTION_TRIPLETS, options->triplets},
        {GBTS_OPTION_MIN_HITS, (double)options->min_hits},
        {GBTS_OPTION_MIN_PT, options->min_pt},
        {GBTS_OPTION_COVARIANCE, options->covariance},
        {GBTS_OPTION_MEASUREMENTS, options->measurements},
        {GBTS_OPTION_CELLS, options->cells},
        {GBTS_OPTION_RESIDUALS, options->residuals},
        {GBTS_OPTION_POSITION_ERRORS, options->position_errors},
        {GBTS_OPTION_ALL_MEASUREMENTS, options->all_measurements},
        {GBTS_OPTION_VERTICES, options->vertices},
        {GBTS_OPTION_NEAR_VERTICES, (double)options->near_vertices},
        {GBTS_OPTION_MAX_D0, options->max_d0},
    };
    int code = gbts_request_create(client, options->task, request);
    for (size_t i = 0; code == GBTS_OK && i < COUNT_OF(values); i++)
        code = gbts_request_set(*request, values[i].option, values[i].value);
    char seeds[COLUMN_NAMES_BYTES], measurements[COLUMN_NAMES_BYTES];
    if (code == GBTS_OK)
        code = gbts_request_set_columns(*request, column_names_format(options->seed_columns, seeds),
                                        column_names_format(options->measurement_columns, measurements), NULL, 0);
    if (code == GBTS_OK && options->has_beam)
        code = apply_beam(options->beam, *request);
    if (code == GBTS_OK && options->trial)
        code = apply_trial(options->trial, *request);
    for (size_t i = 0; code == GBTS_OK && i < options->region_count; i++) {
        const double *range = options->regions[i];
        code = gbts_request_add_region(*request, range[0], range[1], range[2], range[3], range[4], range[5]);
    }
    if (code != GBTS_OK) {
        gbts_request_destroy(*request);
        *request = NULL;
    }
    return code;
}
