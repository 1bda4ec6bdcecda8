// HELLO and STATUS. The loop answers them itself, so that they work however long the queue is.
#include "server/server.h"

static void fill_hello(Gbts__Hello *hello, const struct server *server, const struct request *request,
                       struct engine_info *info)
{
    const struct loaded_detector *detector = request->detector;
    hello->server_version = GBTS_VERSION;
    hello->backend = backend_name(info->backend);
    hello->device = info->device;
    hello->geometry_name = detector->geometry->name;
    if (detector->conditions)
        hello->conditions_label = detector->conditions->label;
    hello->fingerprint = detector->fingerprint;
    hello->max_frame_bytes = server->terms.max_frame_bytes;
    hello->max_events = server->terms.max_events;
    hello->max_cells = info->max_cells;
    hello->credit_window = server->settings->credit_window;
    if (request->with_module_table)
        hello->module_table = detector->geometry->modules;
}

static void fill_status(Gbts__ServerStatus *status, struct server *server, const struct engine_info *info)
{
    struct scheduler_load load = scheduler_get_load(&server->scheduler);
    status->uptime_seconds = microseconds_between(server->start_time, uv_hrtime()) / 1e6;
    status->clients = server->clients.count;
    status->requests = server->counts.requests;
    status->refused_requests = server->counts.refused_requests;
    status->events = server->counts.events;
    status->failed_events = server->counts.failed_events;
    status->batches = workers_batches(server->workers);
    status->reruns = info->reruns;
    status->queued_requests = load.queued_requests;
    status->queued_bytes = load.queued_bytes;
    status->slots = info->slots;
    status->busy_slots = load.busy_workers;
    status->arena_bytes = info->arena_bytes;
    status->arena_high_water_bytes = info->arena_high_water_bytes;
    status->device_bytes = info->device_bytes;
    status->served_requests = histogram_count(&server->metrics.request_seconds);
    status->served_seconds = server->metrics.request_seconds.sum;
    status->dequeued_requests = histogram_count(&server->metrics.queue_seconds);
    status->dequeued_seconds = server->metrics.queue_seconds.sum;
}

void inquiry_answer(struct server *server, struct request *request)
{
    struct engine_info info;
    engine_get_info(server->engine, &info);
    Gbts__ReplyBody body = GBTS__REPLY_BODY__INIT;
    Gbts__Hello hello = GBTS__HELLO__INIT;
    Gbts__ServerStatus status = GBTS__SERVER_STATUS__INIT;
    fill_hello(&hello, server, request, &info);
    body.hello = &hello;
    if (request->call == GBTS__CALL__STATUS) {
        fill_status(&status, server, &info);
        body.status = &status;
    }
    request_answer(request, &body);
}
