#include "server/transport/inquiry.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proto/features.h"
#include "proto/support/escape.h"
#include "server/transport/reply.h"

enum {
    CAUSES_BYTES = 16 * LOSS_CAUSES
};

// Stored files and drivers may use any encoding, but strict readers refuse a whole message for one string that is not
// UTF-8. NULL without memory.
static char *copy_as_utf8(const char *text)
{
    size_t size = ESCAPED_SIZE(strlen(text));
    char *copy = malloc(size);
    return copy ? escape_to_utf8(text, copy, size) : NULL;
}

static void fill_calibration(Gbts__Hello *hello, const Gbts__Calibration *calibration)
{
    hello->calibrated = true;
    hello->beam_x = calibration->beam ? calibration->beam->x : 0;
    hello->beam_y = calibration->beam ? calibration->beam->y : 0;
    hello->beam_spread = calibration->beam_spread;
    hello->calibrated_seeds_per_node = calibration->seeds_per_node;
    hello->calibrated_nodes_per_event = calibration->nodes_per_event;
}

static void fill_hello(Gbts__Hello *hello, const struct status *status, bool with_module_table)
{
    const struct loaded_detector *detector = status->detector;
    hello->server_version = GBTS_VERSION;
    hello->backend = (char *)engine_backend_facts(status->engine.backend).name;
    hello->device = copy_as_utf8(status->engine.device);
    hello->geometry_name = copy_as_utf8(detector->geometry->name);
    hello->conditions_label = copy_as_utf8(detector->conditions ? detector->conditions->label : "");
    hello->fingerprint = detector->fingerprint;
    hello->max_frame_bytes = status->terms.max_frame_bytes;
    hello->max_events = status->terms.max_events;
    hello->max_cells = status->engine.max_cells;
    hello->credit_window = status->terms.credit_window;
    hello->client_connections = status->terms.client_connections;
    hello->features = (char *)features_all();
    hello->given_settings = (char *)status->given_settings;
    if (loaded_calibration(detector))
        fill_calibration(hello, loaded_calibration(detector));
    if (with_module_table)
        hello->module_table = detector->geometry->modules;
}

static void fill_status(Gbts__ServerStatus *message, const struct status *status)
{
    const struct counters *counters = status->counters;
    message->uptime_seconds = status->uptime_seconds;
    message->processor_seconds = status->processor_seconds;
    message->copied_requests = counters->copied_requests;
    message->clients = status->clients;
    message->requests = counters->requests;
    message->refused_requests = counters->refused_requests;
    message->events = counters->computed_events;
    message->failed_events = counters->computed_events - counters->events_by_code[GBTS__CODE__OK];
    message->batches = counters->batches;
    message->reruns = status->engine.reruns;
    message->queued_requests = status->queued_requests;
    message->queued_bytes = status->queued_bytes;
    message->slots = status->slots;
    message->busy_slots = status->busy_slots;
    message->arena_bytes = status->arena_bytes;
    message->arena_high_water_bytes = status->arena_high_water_bytes;
    message->device_bytes = status->device_bytes;
    message->served_requests = counters->request_seconds.count;
    message->served_seconds = counters->request_seconds.sum;
    message->dequeued_requests = counters->queue_seconds.count;
    message->dequeued_seconds = counters->queue_seconds.sum;
}

// The message borrows `causes`.
static void fill_seeds(Gbts__ServerStatus *message, const struct monitor_reading *reading, char causes[CAUSES_BYTES])
{
    message->beam_offset_x = reading->beam_offset_x;
    message->beam_offset_y = reading->beam_offset_y;
    message->beam_offset_error = reading->beam_offset_error;
    message->residual_scale = reading->residual_scale;
    message->seeds_per_node = reading->seeds_per_node;
    *causes = '\0';
    for (int cause = 0, length = 0; cause < LOSS_CAUSES; cause++)
        if (reading->losing[cause])
            length += snprintf(causes + length, (size_t)(CAUSES_BYTES - length), "%s%s", length ? " " : "",
                               loss_cause_names[cause]);
    message->losing_tracks = causes;
}

void inquiry_answer(struct request *request, const struct status *status)
{
    Gbts__ReplyBody body = GBTS__REPLY_BODY__INIT;
    Gbts__Hello hello = GBTS__HELLO__INIT;
    Gbts__ServerStatus server_status = GBTS__SERVER_STATUS__INIT;
    char causes[CAUSES_BYTES];
    fill_hello(&hello, status, request->with_module_table);
    body.hello = &hello;
    if (request->call == GBTS__CALL__STATUS) {
        fill_status(&server_status, status);
        fill_seeds(&server_status, &status->seeds, causes);
        body.status = &server_status;
    }
    if (hello.device && hello.geometry_name && hello.conditions_label)
        reply_append_body(request, &body, true);
    else
        request_refuse(request, GBTS__CODE__INTERNAL, "there is not enough memory for the reply");
    free(hello.device);
    free(hello.geometry_name);
    free(hello.conditions_label);
}
