// A request's life and its options. message/pack.c adds its events.

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "client/lib/client.h"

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
    buffer_clear(&request->body);
}

void gbts_request_destroy(gbts_request *request)
{
    if (!request)
        return;
    gbts_request_clear(request);
    buffer_release(request->body);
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
        return set_float(&options->beam_x, value);
    case GBTS_OPTION_BEAM_Y:
        return set_float(&options->beam_y, value);
    case GBTS_OPTION_COVARIANCE:
        return set_flag(&options->with_covariance, value);
    case GBTS_OPTION_MEASUREMENTS:
        return set_flag(&options->with_measurements, value);
    case GBTS_OPTION_CELLS:
        return set_flag(&options->with_cells, value);
    case GBTS_OPTION_STAGE_TIMES:
        return set_flag(&request->with_stage_times, value);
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

void gbts_request_insist(gbts_request *request, uint64_t geometry, uint64_t conditions, uint64_t settings)
{
    request->insist.geometry = geometry;
    request->insist.conditions = conditions;
    request->insist.settings = settings;
}
