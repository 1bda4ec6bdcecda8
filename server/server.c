// Start-up and clean-up.
#include "server/server.h"

#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "server/log.h"
#include "server/request_body.h"

enum {
    CUDA_HANG_MS = 10000,
    CPU_HANG_MS = 300000, // one event may take max-work steps in each of several stages, and run more than once
    CLEAN_UP_SECONDS = 10,
};

static struct engine *create_engine(const struct settings *settings, struct failure *failure)
{
    struct engine_config config = settings->engine;
    struct engine_error error;
    config.backend = settings->backend == BACKEND_CPU ? ENGINE_BACKEND_CPU : ENGINE_BACKEND_CUDA;
    struct engine *engine = engine_create(&config, &error);
    if (!engine && settings->backend == BACKEND_AUTO) {
        log_always(LOG_WARNING, "FALLING BACK ON THE CPU, which is far slower. The CUDA back end cannot run: %s",
                   error.message);
        config.backend = ENGINE_BACKEND_CPU;
        engine = engine_create(&config, &error);
    }
    if (!engine)
        failure_set(failure, "the %s back end cannot run: %s", config.backend == ENGINE_BACKEND_CUDA ? "CUDA" : "CPU",
                    error.message);
    return engine;
}

static struct service_terms choose_terms(const struct settings *settings, const struct engine_info *info)
{
    uint32_t fitting = request_body_max_events(info->input_bytes);
    uint32_t max_events = settings->max_events < fitting ? settings->max_events : fitting;
    return (struct service_terms){
        .settings_version = engine_physics_hash(&settings->engine),
        .max_frame_bytes = info->input_bytes - request_body_overhead(max_events),
        .max_events = max_events,
    };
}

static struct scheduler_limits choose_limits(const struct settings *settings, const struct engine_info *info)
{
    return (struct scheduler_limits){
        .queue_bytes = settings->queue_mb * MIB,
        .merge_bytes = settings->merge_mb * MIB,
        .batch_bytes = info->input_bytes,
        .batch_events = info->batch_events,
        .workers = info->slots,
        .client_slots = settings->client_slots,
        .spread = info->backend == ENGINE_BACKEND_CPU,
    };
}

static uint64_t choose_hang_time(const struct settings *settings, const struct engine_info *info)
{
    uint32_t usual = info->backend == ENGINE_BACKEND_CUDA ? CUDA_HANG_MS : CPU_HANG_MS;
    return (settings->hang_ms ? settings->hang_ms : usual) * NANOSECONDS_PER_MS;
}

static void announce(const struct server *server, const struct engine_info *info)
{
    const struct loaded_detector *detector = server->detector;
    log_line(LOG_INFO, "version %s, back end %s (%s), %" PRIu32 " slots", GBTS_VERSION, backend_name(info->backend),
             info->device, info->slots);
    log_line(LOG_INFO, "geometry '%.200s' of %zu modules, version %016" PRIx64 "; settings %016" PRIx64,
             detector->geometry->name, detector->geometry->modules->n_id, detector->geometry_version,
             server->terms.settings_version);
    if (detector->conditions)
        log_line(LOG_INFO, "conditions '%.200s', version %016" PRIx64, detector->conditions->label,
                 detector->conditions_version);
    if (access_is_restricted(&server->listener.access))
        log_line(LOG_INFO, "CURVE is on, with %zu allowed keys", server->listener.access.allowed.count);
    for (size_t i = 0; i < server->listener.endpoint_count; i++) {
        const char *name = server->listener.endpoints[i].name;
        if (endpoint_is_remote(name) && !access_is_restricted(&server->listener.access))
            log_line(LOG_WARNING, "anyone who can reach %s can use this daemon: there is no authentication", name);
        log_always(LOG_INFO, "ready on %s", name);
    }
}

// The endpoints are bound late, so that a daemon that cannot compute never accepts a connection.
static bool start(struct server *server, struct failure *failure)
{
    const struct settings *settings = server->settings;
    server->detector = detector_files_load(server->engine, settings->geometry, settings->conditions, failure);
    if (!server->detector || !failed_events_start(&server->failed_events, settings, failure))
        return false;
    server->workers =
        workers_start(server->engine, &server->scheduler, server->failed_events, server->terms.max_events, failure);
    return server->workers && listener_open(&server->listener, settings, server->terms.max_frame_bytes, failure) &&
           loop_open(server, failure) && http_open(server, failure) && control_open(server, failure);
}

static void *exit_later(void *status)
{
    for (unsigned left = CLEAN_UP_SECONDS; left > 0;)
        left = sleep(left);
    log_line(LOG_WARNING, "exiting without waiting any longer for a reload, the saving of events or the device");
    _exit(*(enum exit_status *)status);
}

// A read or write on a dead file system cannot be called off, and would keep a successor from starting for ever.
static void limit_clean_up(enum exit_status status)
{
    static enum exit_status kept;
    kept = status;
    pthread_t thread;
    if (pthread_create(&thread, NULL, exit_later, &kept) == 0)
        pthread_detach(thread);
}

static enum exit_status serve(struct server *server)
{
    reload_hold_signal(false);
    bool all_ended = loop_run(server);
    reload_hold_signal(true);
    enum exit_status status =
        all_ended && server->stop_code != GBTS__CODE__DEVICE_FAULT ? EXIT_STOPPED : EXIT_DEVICE_FAULT;
    limit_clean_up(status);
    if (!all_ended) {
        log_line(LOG_ERROR, "a batch has not ended; its requests have been refused, and the daemon exits without it");
        control_close(&server->control);
        listener_close(&server->listener);
        workers_keep_stalled(server->workers);
        failed_events_finish(server->failed_events);
        // The worker cannot be joined, and exit handlers could wait for the device as well.
        _exit(status);
    }
    if (server->clients.unread.replies > 0)
        log_line(LOG_WARNING, "stopping with %zu replies unread", (size_t)server->clients.unread.replies);
    log_line(LOG_INFO, "stopped after %" PRIu64 " requests and %" PRIu64 " events", server->counts.requests,
             server->counts.events);
    return status;
}

static void clean_up(struct server *server)
{
    workers_stop(server->workers);
    failed_events_free(server->failed_events);
    control_close(&server->control);
    loop_close(server);
    reload_close(&server->reload);
    http_close(&server->http);
    listener_close(&server->listener);
    scheduler_destroy(&server->scheduler);
    clients_free(&server->clients);
    loaded_detector_release(server->detector);
    engine_destroy(server->engine);
}

enum exit_status server_run(const struct settings *settings)
{
    struct failure failure;
    struct server server = {.settings = settings};
    if (server_check_settings(settings, &failure))
        server.engine = create_engine(settings, &failure);
    if (!server.engine) {
        log_line(LOG_ERROR, "%s", failure.message);
        return EXIT_CANNOT_START;
    }
    struct engine_info info;
    engine_get_info(server.engine, &info);
    server.terms = choose_terms(settings, &info);
    server.start_time = uv_hrtime();
    server.metrics.start_date = time(NULL);
    server.hang_time = choose_hang_time(settings, &info);
    clients_init(&server.clients);
    scheduler_init(&server.scheduler, choose_limits(settings, &info), loop_wake, &server);

    enum exit_status status = EXIT_CANNOT_START;
    if (start(&server, &failure)) {
        announce(&server, &info);
        supervisor_tell_ready(&server.supervisor, server.hang_time);
        status = serve(&server);
    } else {
        log_line(LOG_ERROR, "%s", failure.message);
    }
    clean_up(&server);
    return status;
}
