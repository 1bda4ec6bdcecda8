// A request's life and its options. message/pack.c adds its events.

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/lib/client.h"
#include "proto/calibration.h"

int gbts_request_create(gbts_client *client, enum gbts_task task, gbts_request **request)
{
    *request = NULL;
    if (!client->connected || (task != GBTS_SEED && task != GBTS_CLUSTER))
        return GBTS_ERROR_ARGUMENT;
    gbts_request *made = calloc(1, sizeof *made);
    if (!made)
        return GBTS_ERROR_NO_MEMORY;
    const struct hello_cache *hellos = &client->farm.hellos;
    made->table = hellos->table;
    made->servers_take_dense = &hellos->all_take_dense;
    made->fingerprint = hellos->fingerprint;
    uint64_t largest_frame = atomic_load(&hellos->largest_frame_bytes);
    made->max_frame_bytes = largest_frame < INT32_MAX ? largest_frame : INT32_MAX; // protobuf's own limit
    made->max_cells = gbts_client_max_cells(client);
    made->call = task == GBTS_SEED ? GBTS__CALL__SEED : GBTS__CALL__CLUSTER;
    gbts__options__init(&made->options);
    made->options.regions = made->region_pointers;
    gbts__versions__init(&made->insist);
    *request = made;
    return GBTS_OK;
}

void gbts_request_clear(gbts_request *request)
{
    for (size_t i = 0; i < request->event_count; i++)
        free(request->events[i].message);
    request->event_count = 0;
    request->packed_count = 0;
    request->compact_size = 0;
    buffer_clear(&request->body);
}

void gbts_request_destroy(gbts_request *request)
{
    if (!request)
        return;
    gbts_request_clear(request);
    buffer_release(request->body);
    calibration_free(request->options.trial);
    free(request->events);
    free(request);
}

static int set_flag(protobuf_c_boolean *flag, double value)
{
    if (value != 0 && value != 1)
        return GBTS_ERROR_ARGUMENT;
    *flag = value == 1;
    return GBTS_OK;
}

static int set_integer(uint32_t *integer, double value)
{
    if (!(value >= 0 && value <= UINT32_MAX && value == floor(value)))
        return GBTS_ERROR_ARGUMENT;
    *integer = (uint32_t)value;
    return GBTS_OK;
}

static int set_float(float *number, double value)
{
    if (!(fabs(value) <= FLT_MAX))
        return GBTS_ERROR_ARGUMENT;
    *number = (float)value;
    return GBTS_OK;
}

static int set_beam(gbts_request *request, float *coordinate, double value)
{
    int code = set_float(coordinate, value);
    request->has_beam |= code == GBTS_OK;
    return code;
}

int gbts_request_set(gbts_request *request, enum gbts_option option, double value)
{
    Gbts__Options *options = &request->options;
    switch (option) {
    case GBTS_OPTION_TRIPLETS:
        return set_flag(&options->triplets, value);
    case GBTS_OPTION_MIN_HITS:
        return set_integer(&options->min_hits, value);
    case GBTS_OPTION_MIN_PT:
        return set_float(&options->min_pt, value);
    case GBTS_OPTION_BEAM_X:
        return set_beam(request, &options->beam_x, value);
    case GBTS_OPTION_BEAM_Y:
        return set_beam(request, &options->beam_y, value);
    case GBTS_OPTION_COVARIANCE:
        return set_flag(&options->with_covariance, value);
    case GBTS_OPTION_MEASUREMENTS:
        return set_flag(&options->with_measurements, value);
    case GBTS_OPTION_CELLS:
        return set_flag(&options->with_cells, value);
    case GBTS_OPTION_STAGE_TIMES:
        return set_flag(&request->with_stage_times, value);
    case GBTS_OPTION_RESIDUALS:
        return set_flag(&options->with_residuals, value);
    case GBTS_OPTION_POSITION_ERRORS:
        return set_flag(&options->with_position_errors, value);
    case GBTS_OPTION_ALL_MEASUREMENTS:
        return set_flag(&options->with_all_measurements, value);
    case GBTS_OPTION_VERTICES:
        return set_flag(&options->with_vertices, value);
    case GBTS_OPTION_NEAR_VERTICES:
        return set_integer(&options->near_vertices, value);
    case GBTS_OPTION_MAX_D0:
        return set_float(&options->max_d0, value);
    }
    return GBTS_ERROR_ARGUMENT;
}

int gbts_request_add_region(gbts_request *request, float eta_min, float eta_max, float phi_min, float phi_max,
                            float z_min, float z_max)
{
    size_t index = request->options.n_regions;
    if (index == REQUEST_MAX_REGIONS)
        return GBTS_ERROR_ARGUMENT;
    Gbts__Region *region = &request->regions[index];
    gbts__region__init(region);
    region->eta_min = eta_min;
    region->eta_max = eta_max;
    region->phi_min = phi_min;
    region->phi_max = phi_max;
    region->z_min = z_min;
    region->z_max = z_max;
    request->region_pointers[index] = region;
    request->options.n_regions++;
    return GBTS_OK;
}

int gbts_request_set_columns(gbts_request *request, const char *seed_columns, const char *measurement_columns,
                             char *message, size_t message_size)
{
    column_set seeds, measurements;
    struct failure failure;
    bool are_known = column_names_parse(seed_columns, ALL_SEED_COLUMNS, &seeds, &failure) &&
                     column_names_parse(measurement_columns, ALL_MEASUREMENT_COLUMNS, &measurements, &failure);
    if (message)
        snprintf(message, message_size, "%s", are_known ? "" : failure.message);
    if (!are_known)
        return GBTS_ERROR_ARGUMENT;
    request->seed_columns = seeds;
    request->measurement_columns = measurements;
    request->options.seed_columns = column_names_format(seeds, request->seed_names);
    request->options.measurement_columns = column_names_format(measurements, request->measurement_names);
    return GBTS_OK;
}

// `trial` only borrows the values and `beam`. False for a part that does not exist, or cannot have so many values.
static bool lend_to_trial(Gbts__Calibration *trial, Gbts__Beam *beam, enum gbts_trial_part part, size_t count,
                          float *values)
{
#define LEND_COLUMN(name) (trial->name = values, trial->n_##name = count, count <= MAX_CALIBRATED_LAYERS)
    switch (part) {
    case GBTS_TRIAL_BEAM:
        trial->beam = count == 2 ? beam : NULL;
        if (trial->beam) {
            beam->x = values[0];
            beam->y = values[1];
        }
        return count == 0 || count == 2;
    case GBTS_TRIAL_BEAM_SPREAD:
        trial->beam_spread = count > 0 ? values[0] : 0;
        return count <= 1;
    case GBTS_TRIAL_ERROR_ACROSS:
        return LEND_COLUMN(error_across);
    case GBTS_TRIAL_ERROR_ALONG:
        return LEND_COLUMN(error_along);
    case GBTS_TRIAL_MATERIAL:
        return LEND_COLUMN(material);
    case GBTS_TRIAL_LENGTH_SPREAD:
        return LEND_COLUMN(length_spread);
    }
    return false;
}

int gbts_request_set_trial(gbts_request *request, enum gbts_trial_part part, size_t count, const float *values)
{
    Gbts__Calibration changed = GBTS__CALIBRATION__INIT;
    Gbts__Beam beam = GBTS__BEAM__INIT;
    if (request->options.trial)
        changed = *request->options.trial;
    if ((count > 0 && !values) || !lend_to_trial(&changed, &beam, part, count, (float *)values))
        return GBTS_ERROR_ARGUMENT;
    Gbts__Calibration *trial = calibration_copy(&changed);
    if (!trial)
        return GBTS_ERROR_NO_MEMORY;
    calibration_free(request->options.trial);
    request->options.trial = trial;
    return GBTS_OK;
}

void gbts_request_insist(gbts_request *request, uint64_t geometry, uint64_t conditions, uint64_t settings)
{
    request->insist.geometry = geometry;
    request->insist.conditions = conditions;
    request->insist.settings = settings;
}
