#include "server/core/workers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <uv.h>

#include "server/core/log.h"

// Going on with a request means unpacking it again, so its turn lasts at least this many times as long as that took.
enum {
    MIN_TURN_UNPACKINGS = 4
};

// A request in the slot.
struct loaded {
    struct request *request;
    size_t first;             // its place in the worker's events
    uint32_t slice;           // how many of them are in the present run, from events_done on
    column_set spare_columns; // for the monitor, in that run
};

struct worker {
    struct workers *pool;
    struct engine_slot *slot;
    pthread_t thread;
    bool started;

    // The requests that are in the slot, and all their events end to end.
    struct loaded loaded[ENGINE_MAX_BATCH_EVENTS];
    size_t loaded_count, event_count;
    struct engine_event *events;
    uint64_t *event_ids;
    // Their slices, end to end.
    struct engine_event running[ENGINE_MAX_BATCH_EVENTS];
    struct engine_result results[ENGINE_MAX_BATCH_EVENTS];

    struct watched_slot *watched;
    pthread_mutex_t leaving; // whoever holds it keeps the worker inside the engine, and so its events in place
};

struct workers {
    struct workers_setup setup;
    atomic_bool device_failed;
    uint32_t count;
    struct worker each[];
};

// The loop stops late requests too, but only at its ticks.
static bool goes_on(struct request *request, uint64_t now)
{
    if (now >= request->deadline)
        request_stop(request);
    return request->outcome.code == GBTS__CODE__CODE_UNSET && !request_is_stopped(request);
}

static void give_back(const struct worker *worker, struct request *request)
{
    // Freed now, while it is warm, the frame's memory serves the next request.
    if (!goes_on(request, uv_hrtime()))
        request_release_body(request);
    scheduler_give_back(worker->pool->setup.scheduler, request);
}

// False when the request must wait until the slot is empty.
static bool unpack_request(struct worker *worker, struct request *request, uint64_t start)
{
    enum unpacking unpacking = worker->pool->setup.codec->unpack(
        request, worker->slot, worker->events + worker->event_count, worker->event_ids + worker->event_count);
    if (unpacking == UNPACK_INPUT_FULL && worker->loaded_count > 0)
        return false;
    if (unpacking == UNPACK_INPUT_FULL)
        request_refuse(request, GBTS__CODE__TOO_LARGE,
                       "the body does not fit in the input buffer once unpacked: it has more events than its header "
                       "announces, or columns that are not packed");
    if (!request->started)
        request->outcome.queue_us = microseconds_between(request->arrival, start);
    request->started = true;
    request->outcome.timing.copy_us += microseconds_between(start, uv_hrtime());
    return true;
}

static void load_slot(struct worker *worker, struct request_list *batch)
{
    engine_slot_reset(worker->slot);
    worker->loaded_count = worker->event_count = 0;
    for (struct request *request; worker->loaded_count < ENGINE_MAX_BATCH_EVENTS && (request = TAILQ_FIRST(batch));) {
        uint64_t now = uv_hrtime();
        if (goes_on(request, now) && !unpack_request(worker, request, now))
            break;
        request_list_pop(batch);
        if (!goes_on(request, now)) {
            give_back(worker, request);
            continue;
        }
        worker->loaded[worker->loaded_count++] = (struct loaded){request, worker->event_count, 0, 0};
        worker->event_count += request->event_count;
    }
    if (worker->event_count > 0) {
        worker->pool->setup.counters->batches++;
        worker->loaded[0].request->outcome.batch_events = (uint32_t)worker->event_count;
    }
}

// A slice is one costly event, or cheap ones. Several requests together never have more events than one launch takes.
static size_t choose_slices(struct worker *worker)
{
    size_t count = 0;
    for (struct loaded *loaded = worker->loaded; loaded < worker->loaded + worker->loaded_count; loaded++) {
        struct request *request = loaded->request;
        loaded->slice =
            MIN(request->event_count - request->events_done, worker->pool->setup.scheduler->limits.batch_events);
        if (request->costly_events)
            loaded->slice = MAX((uint32_t)__builtin_ctzll(request->costly_events), 1);
        loaded->spare_columns = monitor_wants(worker->pool->setup.monitor, request);
        for (uint32_t i = 0; i < loaded->slice; i++) {
            struct engine_event *event = &worker->running[count++];
            *event = worker->events[loaded->first + request->events_done + i];
            event->effort = request_is_costly(request) ? ENGINE_KNOWN_COSTLY : ENGINE_CHEAP_ONLY;
            event->stop = &request->stop;
            event->spare_columns = loaded->spare_columns;
        }
    }
    return count;
}

// `index` counts from the start of the slice.
static void keep_event(const struct worker *worker, const struct loaded *loaded, size_t index, const char *cause)
{
    const struct failed_event_sink *sink = &worker->pool->setup.failed_events;
    index += loaded->first + loaded->request->events_done;
    sink->keep(sink->context, loaded->request, &worker->events[index], worker->event_ids[index], cause);
}

// Any of them may be what broke the device.
static void keep_running_events(const struct worker *worker, const char *cause)
{
    for (const struct loaded *loaded = worker->loaded; loaded < worker->loaded + worker->loaded_count; loaded++)
        for (uint32_t i = 0; i < loaded->slice; i++)
            keep_event(worker, loaded, i, cause);
}

static bool run_slices(struct worker *worker, struct engine_timing *timing, struct engine_error *error)
{
    struct workers *pool = worker->pool;
    if (pool->device_failed) {
        *error = (struct engine_error){"an earlier batch met a fault"};
        return false;
    }
    size_t count = choose_slices(worker);
    if (count == 0)
        return true;
    worker->watched->entries_and_exits++;
    bool ran = engine_run(worker->slot, worker->running, count, worker->results, timing, error);
    pthread_mutex_lock(&worker->leaving);
    worker->watched->entries_and_exits++;
    pthread_mutex_unlock(&worker->leaving);
    if (ran)
        return true;
    log_line(LOG_ERROR, "the device has failed: %s", error->message);
    pool->device_failed = true;
    keep_running_events(worker, error->message);
    return false;
}

// A reply has its results in order, so those after an event that is not done are computed again later.
static void take_results(const struct worker *worker, const struct loaded *loaded, struct engine_result *results)
{
    struct request *request = loaded->request;
    const uint64_t *event_ids = worker->event_ids + loaded->first + request->events_done;
    uint32_t done = loaded->slice;
    uint64_t work = 0;
    for (uint32_t i = 0; i < loaded->slice; i++) {
        work += results[i].work;
        request->costly_events |= (uint64_t)(results[i].status == ENGINE_COSTLY) << i;
        if (results[i].status == ENGINE_COSTLY || results[i].status == ENGINE_STOPPED)
            done = MIN(done, i);
    }
    for (uint32_t i = 0; i < done; i++) {
        if (results[i].status == ENGINE_OK) {
            monitor_offer(worker->pool->setup.monitor, request, &results[i], loaded->spare_columns);
            continue;
        }
        log_limited(LOG_INFO, "%s, request %" PRIu64 ": event %" PRIu64 " failed: %s", request->client->name,
                    request->id, event_ids[i], results[i].message);
        keep_event(worker, loaded, i, results[i].message);
    }
    worker->pool->setup.codec->pack_results(request, event_ids, results, done);
    scheduler_bill(worker->pool->setup.scheduler, request, work, loaded->slice);
    request->events_done += done;
    request->costly_events = done < 64 ? request->costly_events >> done : 0;
}

static void answer_slices(struct worker *worker)
{
    struct engine_timing timing = {0};
    struct engine_error error;
    bool computed = run_slices(worker, &timing, &error);
    struct engine_result *results = worker->results;
    for (const struct loaded *loaded = worker->loaded; loaded < worker->loaded + worker->loaded_count; loaded++) {
        engine_timing_add(&loaded->request->outcome.timing, &timing, 1);
        if (computed)
            take_results(worker, loaded, results);
        else
            request_refuse(loaded->request, GBTS__CODE__DEVICE_FAULT, "the device has failed: %s", error.message);
        results += loaded->slice;
        if (worker->loaded_count > 1)
            give_back(worker, loaded->request);
    }
}

// Whether a request that has the slot to itself runs its next slice at once.
static bool keeps_slot(const struct worker *worker, const struct batch *batch, uint64_t min_turn_end)
{
    struct request *request = worker->loaded[0].request;
    uint64_t now = uv_hrtime();
    if (!goes_on(request, now) || request_is_costly(request) != batch->costly)
        return false;
    return now < min_turn_end || !(batch->costly || scheduler_owes_another(worker->pool->setup.scheduler, request));
}

static void serve_one_load(struct worker *worker, struct batch *batch)
{
    uint64_t start = uv_hrtime();
    load_slot(worker, &batch->requests);
    uint64_t min_turn_end = start + MIN_TURN_UNPACKINGS * (uv_hrtime() - start);
    do
        answer_slices(worker);
    while (worker->loaded_count == 1 && keeps_slot(worker, batch, min_turn_end));
    if (worker->loaded_count == 1)
        give_back(worker, worker->loaded[0].request);
}

static void *work(void *data)
{
    struct worker *worker = data;
    struct batch batch;
    while (scheduler_take(worker->pool->setup.scheduler, &batch)) {
        while (!TAILQ_EMPTY(&batch.requests))
            serve_one_load(worker, &batch);
        scheduler_end_batch(worker->pool->setup.scheduler, &batch);
    }
    return NULL;
}

static bool start_worker(struct worker *worker, size_t capacity, struct failure *failure)
{
    worker->leaving = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    worker->events = calloc(capacity, sizeof *worker->events);
    worker->event_ids = calloc(capacity, sizeof *worker->event_ids);
    if (!worker->events || !worker->event_ids)
        return FAILED(failure, "there is not enough memory for a worker");
    int error = pthread_create(&worker->thread, NULL, work, worker);
    if (error)
        return FAILED(failure, "cannot start a worker: %s", strerror(error));
    worker->started = true;
    pthread_setname_np(worker->thread, "gbtsd-worker");
    return true;
}

struct workers *workers_start(struct workers_setup setup, struct failure *failure)
{
    const struct scheduler_limits *limits = &setup.scheduler->limits;
    struct workers *workers = calloc(1, sizeof *workers + limits->workers * sizeof(struct worker));
    if (!workers) {
        failure_set(failure, "there is not enough memory for the workers");
        return NULL;
    }
    workers->setup = setup;
    workers->count = limits->workers;
    // A batch is one request, or several within batch_events.
    size_t capacity = setup.max_events > limits->batch_events ? setup.max_events : limits->batch_events;
    for (uint32_t i = 0; i < workers->count; i++) {
        workers->each[i].pool = workers;
        workers->each[i].slot = setup.slots[i].slot;
        workers->each[i].watched = &setup.slots[i];
        if (!start_worker(&workers->each[i], capacity, failure)) {
            workers_stop(workers);
            return NULL;
        }
    }
    return workers;
}

void workers_stop(struct workers *workers)
{
    if (!workers)
        return;
    scheduler_stop(workers->setup.scheduler);
    for (uint32_t i = 0; i < workers->count; i++) {
        struct worker *worker = &workers->each[i];
        if (worker->started)
            pthread_join(worker->thread, NULL);
        free(worker->events);
        free(worker->event_ids);
    }
    free(workers);
}

void workers_keep_stalled(struct workers *workers)
{
    for (uint32_t i = 0; i < workers->count; i++) {
        struct worker *worker = &workers->each[i];
        pthread_mutex_lock(&worker->leaving);
        if (slot_is_running(worker->watched))
            keep_running_events(worker, "its batch had not ended when the daemon gave up");
        pthread_mutex_unlock(&worker->leaving);
    }
}
