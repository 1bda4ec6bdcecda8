#include "server/transport/event_view.h"

struct engine_event event_for_engine(const struct request *request, const Gbts__Event *message)
{
#define FOR_ENGINE(name, ...) .name = {message->name, message->n_##name},
    return (struct engine_event){
        .detector = request->detector->detector, .options = &request->options, EVENT_COLUMNS(FOR_ENGINE)};
}

Gbts__Event event_as_message(const struct engine_event *event, uint64_t id)
{
#define AS_MESSAGE(name, ...) .name = (void *)event->name.data, .n_##name = event->name.length,
    return (Gbts__Event){
        .base = PROTOBUF_C_MESSAGE_INIT(&gbts__event__descriptor), .event_id = id, EVENT_COLUMNS(AS_MESSAGE)};
}

static Gbts__Region *region_as_message(Gbts__Region *message, const struct engine_region *region)
{
    gbts__region__init(message);
    message->eta_min = region->eta_min;
    message->eta_max = region->eta_max;
    message->phi_min = region->phi_min;
    message->phi_max = region->phi_max;
    message->z_min = region->z_min;
    message->z_max = region->z_max;
    return message;
}

Gbts__Options *options_as_message(struct options_message *storage, const struct request *request)
{
    const struct engine_options *options = &request->options;
    Gbts__Options *message = &storage->options;
    gbts__options__init(message);
    message->triplets = options->triplets;
    message->min_hits = options->min_hits;
    message->min_pt = options->min_pt;
    message->beam_x = options->beam_x;
    message->beam_y = options->beam_y;
    message->with_covariance = options->with_covariance;
    message->with_measurements = options->with_measurements;
    message->with_cells = options->with_cells;
    message->with_residuals = options->with_residuals;
    message->with_position_errors = options->with_position_errors;
    message->with_all_measurements = options->with_all_measurements;
    message->with_vertices = options->with_vertices;
    message->near_vertices = options->near_vertices;
    message->max_d0 = options->max_d0;
    message->seed_columns = column_names_format(options->seed_columns, storage->seed_columns);
    message->measurement_columns = column_names_format(options->measurement_columns, storage->measurement_columns);
    message->trial = request->trial;
    message->n_regions = options->region_count;
    message->regions = storage->pointers;
    for (uint32_t i = 0; i < options->region_count; i++)
        message->regions[i] = region_as_message(&storage->regions[i], &options->regions[i]);
    return message;
}
