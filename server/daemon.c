#include "server/daemon.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

#include "server/admin/control.h"
#include "server/admin/failed_events.h"
#include "server/admin/http.h"
#include "server/admin/reload.h"
#include "server/admin/supervisor.h"
#include "server/config/check.h"
#include "server/core/log.h"
#include "server/core/proof.h"
#include "server/transport/frame_heap.h"
#include "server/transport/frame_pool.h"
#include "server/transport/transport.h"

enum {
    TICK_MS = 20,
    LAST_BATCH_MS = 5000, // how long after the drain's end a batch may take to stop
    CLEAN_UP_SECONDS = 10,
};

struct daemon {
    const struct settings *settings;
    struct engine *engine;
    struct counters counters;
    struct core *core;
    struct transport transport;
    struct frame_heap frame_heap;
    struct http http;
    struct control control;
    struct reload reload;
    struct failed_events *failed_events;
    struct supervisor supervisor;
    bool failed_proof;
    uint64_t drain_end; // uv_hrtime; 0 until the daemon is stopping

    uv_loop_t loop;
    uv_timer_t tick;
    uv_signal_t terminate, interrupt, hang_up;
};

static struct status get_status(void *context)
{
    struct daemon *daemon = context;
    struct status status = core_get_status(daemon->core);
    status.reload_owed = reload_is_owed(&daemon->reload);
    status.connections = daemon->transport.connections.count;
    return status;
}

static uint64_t ask_reload(void *context, struct failure *failure)
{
    struct daemon *daemon = context;
    const char *stop_message = core_get_progress(daemon->core).stop_message;
    return stop_message ? FAILED(failure, "%s", stop_message) : reload_ask(&daemon->reload);
}

static void swap_reloaded(void *context, struct loaded_detector **detector, struct key_list *keys)
{
    struct daemon *daemon = context;
    *detector = core_swap_detector(daemon->core, *detector);
    transport_swap_keys(&daemon->transport, keys);
}

static void report_reload(void *context, uint64_t number, bool ok, const char *text)
{
    control_answer(&((struct daemon *)context)->control, number, ok, text);
}

static void begin_draining(struct daemon *daemon)
{
    core_refuse_new(daemon->core);
    daemon->drain_end = uv_hrtime() + daemon->settings->drain_ms * NANOSECONDS_PER_MS;
    daemon->reload.stopped = true;
    supervisor_tell_stopping();
}

static void continue_draining(struct daemon *daemon, uint64_t now)
{
    bool late = now >= daemon->drain_end;
    if (late)
        core_refuse_admitted(daemon->core);
    if (now >= daemon->drain_end + LAST_BATCH_MS * NANOSECONDS_PER_MS)
        core_abandon_running(daemon->core);
    transport_serve(&daemon->transport);
    struct core_progress progress = core_get_progress(daemon->core);
    if (progress.all_answered && (late || progress.unread_replies == 0))
        uv_stop(&daemon->loop);
}

static void on_tick(uv_timer_t *timer)
{
    struct daemon *daemon = timer->loop->data;
    uint64_t now = uv_hrtime();
    supervisor_feed(&daemon->supervisor, core_tick(daemon->core, now), now);
    transport_serve(&daemon->transport);
    http_serve(&daemon->http);
    reload_sweep(&daemon->reload);
    frame_heap_tick(&daemon->frame_heap, now);
    log_tick();
    if (!daemon->drain_end && core_get_progress(daemon->core).device_failed)
        begin_draining(daemon);
    if (daemon->drain_end)
        continue_draining(daemon, now);
}

static void on_signal(uv_signal_t *handle, int number)
{
    struct daemon *daemon = handle->loop->data;
    const char *name = number == SIGTERM ? "SIGTERM" : "SIGINT";
    if (number == SIGHUP) {
        reload_ask(&daemon->reload);
    } else if (daemon->drain_end) {
        log_line(LOG_INFO, "%s: not waiting for the queue any longer", name);
        uint64_t now = uv_hrtime();
        daemon->drain_end = MIN(now, daemon->drain_end);
    } else {
        begin_draining(daemon);
        log_line(LOG_INFO, "%s: draining", name);
    }
}

void daemon_hold_reload_signal(bool hold)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGHUP);
    pthread_sigmask(hold ? SIG_BLOCK : SIG_UNBLOCK, &signals, NULL);
}

static int watch_signal(uv_loop_t *loop, uv_signal_t *handle, int number)
{
    int error = uv_signal_init(loop, handle);
    return error ? error : uv_signal_start(handle, on_signal, number);
}

static bool open_loop(struct daemon *daemon, struct failure *failure)
{
    uv_loop_t *loop = &daemon->loop;
    int error = uv_loop_init(loop);
    loop->data = error ? NULL : daemon;
    error = error ? error : uv_timer_init(loop, &daemon->tick);
    error = error ? error : uv_timer_start(&daemon->tick, on_tick, TICK_MS, TICK_MS);
    error = error ? error : watch_signal(loop, &daemon->terminate, SIGTERM);
    error = error ? error : watch_signal(loop, &daemon->hang_up, SIGHUP);
    error = error ? error : watch_signal(loop, &daemon->interrupt, SIGINT);
    return !error || FAILED(failure, "cannot start the event loop: %s", uv_strerror(error));
}

static void close_handle(uv_handle_t *handle, void *unused)
{
    (void)unused;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

static void close_loop(uv_loop_t *loop)
{
    if (!loop->data)
        return;
    uv_walk(loop, close_handle, NULL);
    // Without its handler, one more signal would kill the daemon before its last replies have left.
    signal(SIGTERM, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
}

// Of the first back end that has a GPU. Without one, it warns with the cause of each.
static struct engine *create_gpu_engine(struct engine_config config)
{
    char causes[ENGINE_BACKEND_CPU * (ENGINE_MESSAGE_BYTES + 64)] = ". This gbtsd was built with no back end for a GPU";
    int length = 0;
    config.spares_cpu = true;
    for (config.backend = 0; config.backend < ENGINE_BACKEND_CPU; config.backend++) {
        struct engine_backend_facts facts = engine_backend_facts(config.backend);
        if (!facts.is_built)
            continue;
        struct engine_error error;
        struct engine *engine = engine_create(&config, &error);
        if (engine)
            return engine;
        length += snprintf(causes + length, sizeof causes - (size_t)length, ". The %s back end cannot run: %s",
                           facts.title, error.message);
    }
    log_always(LOG_WARNING, "FALLING BACK ON THE CPU, which is far slower%s", causes);
    return NULL;
}

static struct engine *create_engine(const struct settings *settings, struct failure *failure)
{
    struct engine_config config = settings->engine;
    struct engine *engine = settings->backend == BACKEND_AUTO ? create_gpu_engine(config) : NULL;
    if (engine)
        return engine;
    config.backend = settings_backend(settings);
    struct engine_error error;
    engine = engine_create(&config, &error);
    if (!engine)
        failure_set(failure, "the %s back end cannot run: %s", engine_backend_facts(config.backend).title,
                    error.message);
    return engine;
}

// The endpoints are bound late, so that a daemon that cannot compute never accepts a connection.
static bool start(struct daemon *daemon, struct failure *failure)
{
    const struct settings *settings = daemon->settings;
    counters_init(&daemon->counters);
    daemon->engine = check_settings(settings, failure) ? create_engine(settings, failure) : NULL;
    if (!daemon->engine || !frame_pool_open(daemon->engine, settings, failure) ||
        !failed_events_start(&daemon->failed_events, settings, &daemon->counters, failure))
        return false;
    struct core_setup setup = {
        .settings = settings,
        .engine = daemon->engine,
        .terms = transport_choose_terms(settings, daemon->engine),
        .counters = &daemon->counters,
        .calls = &transport_calls,
        .transport = &daemon->transport,
        .failed_events = {failed_events_keep, daemon->failed_events},
    };
    daemon->core = core_start(setup, failure);
    if (!daemon->core ||
        !prove_device(daemon->engine, get_status(daemon).detector->detector, &daemon->failed_proof, failure))
        return false;
    daemon->reload.setup = (struct reload_setup){
        .loop = &daemon->loop,
        .settings = settings,
        .engine = daemon->engine,
        .fingerprint = get_status(daemon).detector->fingerprint,
        .counters = &daemon->counters,
        .swap = swap_reloaded,
        .report = report_reload,
        .context = daemon,
    };
    daemon->http = (struct http){.get_status = get_status, .context = daemon};
    daemon->control = (struct control){.ask_reload = ask_reload, .context = daemon};
    return open_loop(daemon, failure) &&
           transport_open(&daemon->transport, &daemon->loop, daemon->core, &setup, failure) &&
           http_open(&daemon->http, &daemon->loop, settings->http, failure) &&
           control_open(&daemon->control, &daemon->loop, settings->control, failure);
}

static void announce(struct daemon *daemon)
{
    struct status status = get_status(daemon);
    const struct loaded_detector *detector = status.detector;
    log_line(LOG_INFO, "version %s, back end %s (%s), %" PRIu32 " slots", GBTS_VERSION,
             engine_backend_facts(status.engine.backend).name, status.engine.device, status.engine.slots);
    log_line(LOG_INFO, "geometry '%.200s' of %zu modules, version %016" PRIx64 "; settings %016" PRIx64,
             detector->geometry->name, detector->geometry->modules->n_id, detector->geometry_version,
             status.settings_version);
    if (detector->conditions)
        log_line(LOG_INFO, "conditions '%.200s', version %016" PRIx64, detector->conditions->label,
                 detector->conditions_version);
    transport_announce(&daemon->transport);
    supervisor_tell_ready(&daemon->supervisor, core_hang_time(daemon->core));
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

static enum exit_status serve(struct daemon *daemon)
{
    announce(daemon);
    daemon_hold_reload_signal(false);
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    daemon_hold_reload_signal(true);
    struct core_progress progress = core_get_progress(daemon->core);
    enum exit_status status = progress.all_ended && !progress.device_failed ? EXIT_STOPPED : EXIT_DEVICE_FAULT;
    limit_clean_up(status);
    if (!progress.all_ended) {
        log_line(LOG_ERROR, "a batch has not ended; its requests have been refused, and the daemon exits without it");
        control_close(&daemon->control);
        transport_close(&daemon->transport);
        core_keep_stalled(daemon->core);
        failed_events_finish(daemon->failed_events);
        // The worker cannot be joined, and exit handlers could wait for the device as well.
        _exit(status);
    }
    if (progress.unread_replies > 0)
        log_line(LOG_WARNING, "stopping with %zu replies unread", progress.unread_replies);
    log_line(LOG_INFO, "stopped after %" PRIu64 " requests and %" PRIu64 " events", daemon->counters.requests,
             daemon->counters.computed_events);
    return status;
}

static void clean_up(struct daemon *daemon)
{
    core_stop_workers(daemon->core);
    failed_events_free(daemon->failed_events);
    control_close(&daemon->control);
    close_loop(&daemon->loop);
    reload_close(&daemon->reload);
    http_close(&daemon->http);
    transport_close(&daemon->transport);
    core_free(daemon->core);
    frame_pool_close();
    engine_destroy(daemon->engine);
}

enum exit_status daemon_run(const struct settings *settings)
{
    struct failure failure;
    struct daemon daemon = {.settings = settings};
    enum exit_status status = EXIT_CANNOT_START;
    if (start(&daemon, &failure))
        status = serve(&daemon);
    else
        log_line(LOG_ERROR, "%s", failure.message);
    if (daemon.failed_proof)
        limit_clean_up(status = EXIT_FAILED_PROOF);
    clean_up(&daemon);
    return status;
}
