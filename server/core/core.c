#include "server/core/core.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

#include "server/core/awake.h"
#include "server/core/log.h"

enum {
    // Refusals need memory too, so a peer that sends without ever reading must at last be ignored.
    MAX_UNREAD_REPLIES = 65536,
    // Replies are on their way to the best of readers.
    UNREAD_BYTES_ALWAYS_ALLOWED = 1 << 20,
    USUAL_SPIN_US = 2000,
    SPINNING_PROCESSORS = 8,
};

struct core {
    struct core_setup setup;
    struct loaded_detector *detector; // for requests that arrive from now on
    uint64_t settings_version;
    char given_settings[ENGINE_MAX_SETTINGS * 32];
    struct clients clients;
    struct scheduler scheduler;
    struct watchdog watchdog;
    struct monitor monitor;
    struct workers *workers;
    LIST_HEAD(, request) admitted;
    uint64_t start_time; // uv_hrtime
    time_t start_date;

    struct outcome stop; // once its code is set, every new request gets this refusal
    bool stops_work;     // and so do the admitted ones
    bool abandoned;      // all admitted requests have been answered, though workers still hold some
};

static void name_given_settings(const struct engine_config *config, char *text, size_t size)
{
    size_t count, length = 0;
    const struct engine_setting *rows = engine_settings(&count);
    for (size_t i = 0; i < count && length < size; i++)
        if (rows[i].physics && config->given[i])
            length += (size_t)snprintf(text + length, size - length, "%s%s", length ? " " : "", rows[i].name);
}

static struct scheduler_limits choose_limits(const struct settings *settings, struct engine *engine)
{
    struct engine_info info;
    engine_get_info(engine, &info);
    return (struct scheduler_limits){
        .queue_bytes = settings->queue_mb * MIB,
        .merge_bytes = settings->merge_mb * MIB,
        .batch_bytes = info.input_bytes,
        .batch_events = info.batch_events,
        .workers = info.slots,
        .client_slots = settings->client_slots,
        .spread = info.backend == ENGINE_BACKEND_CPU,
    };
}

// On the CPU, or with few processors, spinning would take them from the work.
static uint32_t choose_spin_time(const struct settings *settings, struct engine *engine)
{
    struct engine_info info;
    engine_get_info(engine, &info);
    cpu_set_t allowed;
    bool pays = !info.on_cpu && sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
                CPU_COUNT(&allowed) >= SPINNING_PROCESSORS;
    return settings->spin_us || !pays ? settings->spin_us : USUAL_SPIN_US;
}

struct core *core_start(struct core_setup setup, struct failure *failure)
{
    const struct settings *settings = setup.settings;
    struct core *core = calloc(1, sizeof *core);
    if (!core || !watchdog_init(&core->watchdog, setup.engine, settings->hang_ms)) {
        failure_set(failure, "there is not enough memory to start");
        free(core);
        return NULL;
    }
    core->setup = setup;
    awake_set_time(choose_spin_time(settings, setup.engine));
    core->settings_version = engine_physics_hash(&settings->engine);
    name_given_settings(&settings->engine, core->given_settings, sizeof core->given_settings);
    core->start_time = uv_hrtime();
    core->start_date = time(NULL);
    clients_init(&core->clients);
    monitor_init(&core->monitor);
    scheduler_init(&core->scheduler, choose_limits(settings, setup.engine), setup.calls->wake, setup.transport);
    struct workers_setup workers = {
        .scheduler = &core->scheduler,
        .slots = core->watchdog.slots,
        .counters = setup.counters,
        .monitor = &core->monitor,
        .codec = &setup.calls->codec,
        .failed_events = setup.failed_events,
        .max_events = setup.terms.max_events,
    };
    core->detector = detector_files_load(setup.engine, settings->geometry, settings->conditions, failure);
    if (core->detector)
        monitor_restart(&core->monitor, core->detector);
    core->workers = core->detector ? workers_start(workers, failure) : NULL;
    if (core->workers)
        return core;
    core_free(core);
    return NULL;
}

void core_stop_workers(struct core *core)
{
    if (!core)
        return;
    workers_stop(core->workers);
    monitor_review(&core->monitor, uv_hrtime());
}

void core_free(struct core *core)
{
    if (!core)
        return;
    scheduler_destroy(&core->scheduler);
    watchdog_free(&core->watchdog);
    clients_free(&core->clients);
    loaded_detector_release(core->detector);
    free(core);
}

static bool is_stopping(const struct core *core)
{
    return core->stop.code != GBTS__CODE__CODE_UNSET;
}

// Every reply leaves through here, and is counted here.
static void reply(struct core *core, const struct request *request, struct outcome *outcome)
{
    if (request->client->has_left && outcome->code == GBTS__CODE__EXPIRED) {
        core->setup.counters->dropped_requests += !request_is_inquiry(request);
        return;
    }
    counters_add_reply(core->setup.counters, request, outcome);
    if (outcome->code != GBTS__CODE__OK)
        log_limited(LOG_INFO, "%s, request %" PRIu64 " was refused: %s", request->client->name, request->id,
                    outcome->message);
    core->setup.calls->reply(core->setup.transport, request, outcome);
}

struct client *core_meet_client(struct core *core, const void *id, size_t id_size)
{
    return clients_meet(&core->clients, id, id_size, uv_hrtime());
}

void core_name_client(struct client *client, const char *address)
{
    snprintf(client->name, sizeof client->name, "client %" PRIu64 " at %s", client->number, address);
}

// Stops the admitted requests that nobody awaits any more, whether they wait or run.
static void stop_unawaited(struct core *core, uint64_t now)
{
    bool any = false;
    for (struct request *request = LIST_FIRST(&core->admitted); request; request = LIST_NEXT(request, admitted_link)) {
        if (core->stops_work || request->client->has_left || now >= request->deadline) {
            request_stop(request);
            any = true;
        }
    }
    if (any)
        scheduler_remove_stopped(&core->scheduler);
}

static void refuse_stopped(const struct core *core, struct request *request)
{
    uint64_t now = uv_hrtime();
    if (!request->started)
        request->outcome.queue_us = microseconds_between(request->arrival, now);
    if (request->client->has_left)
        request_refuse(request, GBTS__CODE__EXPIRED, "its client has left");
    else if (now >= request->deadline)
        request_refuse(request, GBTS__CODE__EXPIRED, "the deadline of %" PRIu64 " ms passed before the work %s",
                       (request->deadline - request->arrival) / NANOSECONDS_PER_MS,
                       request->started ? "was done" : "could start");
    else
        request_refuse(request, core->stop.code, "%s", core->stop.message);
}

void core_client_left(struct core *core, const void *id, size_t id_size)
{
    struct client *client = clients_find(&core->clients, id, id_size);
    if (!client)
        return;
    client->has_left = true;
    if (client->unanswered == 0)
        return;
    log_limited(LOG_INFO, "%s has left with %" PRIu32 " requests unanswered", client->name, client->unanswered);
    stop_unawaited(core, uv_hrtime());
}

struct request *core_create_request(struct core *core, struct client *client)
{
    if (client && client->unread.replies >= MAX_UNREAD_REPLIES) {
        log_limited(LOG_WARNING, "%s has left %d replies unread, and is ignored until it reads", client->name,
                    MAX_UNREAD_REPLIES);
        return NULL;
    }
    struct request *request = client ? request_create(client, core->detector, core->settings_version) : NULL;
    if (!request)
        log_limited(LOG_ERROR, "there is not enough memory to answer a request of %s",
                    client ? client->name : "a new client");
    return request;
}

// As with the queue, no client may hold more than is left free: those that do not read stop only themselves.
static bool check_reader(const struct core *core, struct request *request)
{
    size_t own = request->client->unread.bytes, all = core->clients.unread.bytes;
    if (own <= UNREAD_BYTES_ALWAYS_ALLOWED || own + all <= core->setup.settings->unread_mb * MIB)
        return true;
    return request_refuse(request, GBTS__CODE__BUSY, "this client has left %zu bytes of replies unread", own);
}

static bool check_credit(const struct core *core, struct request *request)
{
    uint32_t window = core->setup.settings->credit_window;
    if (request->client->unanswered < window)
        return true;
    return request_refuse(request, GBTS__CODE__BUSY, "this client's credit window of %" PRIu32 " requests is full",
                          window);
}

static struct status take_snapshot(struct core *core)
{
    struct engine_info info;
    engine_get_info(core->setup.engine, &info);
    struct scheduler_load load = scheduler_get_load(&core->scheduler);
    return (struct status){
        .engine = info,
        .detector = core->detector,
        .settings_version = core->settings_version,
        .given_settings = core->given_settings,
        .terms = core->setup.terms,
        .device_failed = core->stop.code == GBTS__CODE__DEVICE_FAULT,
        .start_date = core->start_date,
        .uptime_seconds = microseconds_between(core->start_time, uv_hrtime()) / 1e6,
        .processor_seconds = (double)clock() / CLOCKS_PER_SEC,
        .counters = core->setup.counters,
        .seeds = core->monitor.reading,
        .ready = !is_stopping(core),
        .queued_requests = load.queued_requests,
        .queued_bytes = load.queued_bytes,
        .clients = core->clients.count,
        .slots = info.slots,
        .busy_slots = load.busy_workers,
        .arena_bytes = info.arena_bytes,
        .arena_high_water_bytes = info.arena_high_water_bytes,
        .device_bytes = info.device_bytes,
    };
}

struct status core_get_status(struct core *core)
{
    monitor_review(&core->monitor, uv_hrtime());
    return take_snapshot(core);
}

static void note_admitted(const struct core *core)
{
    const struct request *first = LIST_FIRST(&core->admitted);
    awake_note_requests(first && LIST_NEXT(first, admitted_link));
}

// True when the request has been queued. Otherwise it has its outcome.
static bool admit(struct core *core, struct request *request)
{
    if (request->client->has_left)
        return request_refuse(request, GBTS__CODE__EXPIRED, "its client has left");
    if (is_stopping(core))
        return request_refuse(request, core->stop.code, "%s", core->stop.message);
    // These are answered at once, so that they work however long the queue is.
    if (request_is_inquiry(request)) {
        struct status status = request->call == GBTS__CALL__STATUS ? core_get_status(core) : take_snapshot(core);
        if (!request->with_module_table || check_reader(core, request))
            core->setup.calls->codec.pack_status(request, &status);
        return false;
    }
    if (!check_credit(core, request) || !check_reader(core, request) || !scheduler_offer(&core->scheduler, request))
        return false;
    request->client->unanswered++;
    LIST_INSERT_HEAD(&core->admitted, request, admitted_link);
    note_admitted(core);
    return true;
}

void core_submit(struct core *core, struct request *request)
{
    core->setup.counters->requests += !request_is_inquiry(request);
    if (request->outcome.code == GBTS__CODE__CODE_UNSET && admit(core, request))
        return;
    reply(core, request, &request->outcome);
    request_free(request);
}

static void stop_for_fault(struct core *core, const char *message)
{
    if (core->stop.code == GBTS__CODE__DEVICE_FAULT)
        return;
    core->stop.code = GBTS__CODE__DEVICE_FAULT;
    snprintf(core->stop.message, sizeof core->stop.message, "%s", message);
    core_refuse_admitted(core);
}

void core_reply_to_finished(struct core *core)
{
    struct request_list finished = TAILQ_HEAD_INITIALIZER(finished);
    scheduler_collect(&core->scheduler, &finished);
    for (struct request *request; (request = request_list_pop(&finished));) {
        if (request->outcome.code == GBTS__CODE__CODE_UNSET)
            refuse_stopped(core, request);
        if (request->outcome.code == GBTS__CODE__DEVICE_FAULT)
            stop_for_fault(core, request->outcome.message);
        LIST_REMOVE(request, admitted_link);
        note_admitted(core);
        request->client->unanswered--;
        if (!core->abandoned)
            reply(core, request, &request->outcome);
        request_free(request);
    }
}

bool core_tick(struct core *core, uint64_t now)
{
    stop_unawaited(core, now);
    monitor_tick(&core->monitor, now);
    clients_expire(&core->clients, now, core->setup.settings->client_idle_ms * NANOSECONDS_PER_MS);
    enum engine_health health = watchdog_check(&core->watchdog, now);
    if (health == HEALTH_HUNG && !core->abandoned) {
        char message[OUTCOME_MESSAGE_BYTES];
        snprintf(message, sizeof message, "the device has failed: a batch has made no progress for %" PRIu64 " ms",
                 core->watchdog.hang_time / NANOSECONDS_PER_MS);
        log_line(LOG_ERROR, "%s", message);
        stop_for_fault(core, message);
        core_abandon_running(core);
    }
    return health == HEALTH_ALIVE;
}

struct loaded_detector *core_swap_detector(struct core *core, struct loaded_detector *detector)
{
    struct loaded_detector *before = core->detector;
    core->detector = detector;
    monitor_restart(&core->monitor, detector);
    return before;
}

uint64_t core_hang_time(const struct core *core)
{
    return core->watchdog.hang_time;
}

void core_refuse_new(struct core *core)
{
    if (!is_stopping(core))
        core->stop = (struct outcome){.code = GBTS__CODE__SHUTTING_DOWN, .message = "the daemon is shutting down"};
}

void core_refuse_admitted(struct core *core)
{
    core->stops_work = true;
    stop_unawaited(core, uv_hrtime());
}

// Workers still hold these requests, so only what never changes in them is read.
void core_abandon_running(struct core *core)
{
    core_reply_to_finished(core);
    for (struct request *request = LIST_FIRST(&core->admitted); request && !core->abandoned;
         request = LIST_NEXT(request, admitted_link))
        reply(core, request, &core->stop);
    core->abandoned = true;
}

struct core_progress core_get_progress(const struct core *core)
{
    return (struct core_progress){
        .stop_message = is_stopping(core) ? core->stop.message : NULL,
        .device_failed = core->stop.code == GBTS__CODE__DEVICE_FAULT,
        .all_answered = core->abandoned || LIST_EMPTY(&core->admitted),
        .all_ended = LIST_EMPTY(&core->admitted),
        .unread_replies = core->clients.unread.replies,
    };
}

void core_keep_stalled(struct core *core)
{
    workers_keep_stalled(core->workers);
}
