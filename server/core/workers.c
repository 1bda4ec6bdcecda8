#include "server/core/workers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include "server/core/log.h"

struct worker {
    struct workers *pool;
    struct engine_slot *slot;
    pthread_t thread;
    bool started;

    // The requests that are in the slot, and their events end to end.
    struct request_list loaded;
    size_t event_count;
    struct engine_event *events;
    uint64_t *event_ids;
    struct engine_result *results;

    struct watched_slot *watched;
    pthread_mutex_t leaving; // whoever holds it keeps the worker inside the engine, and so its events in place
};

struct workers {
    struct workers_setup setup;
    atomic_bool device_failed;
    uint32_t count;
    struct worker each[];
};

// False when the request must wait until the slot is empty.
static bool load_request(struct worker *worker, struct request *request)
{
    uint64_t start = uv_hrtime();
    if (request_has_expired(request, start))
        return true;
    request->outcome.queue_us = microseconds_between(request->arrival, start);
    enum unpacking unpacking = worker->pool->setup.codec->unpack(
        request, worker->slot, worker->events + worker->event_count, worker->event_ids + worker->event_count);
    if (unpacking == UNPACK_INPUT_FULL && !TAILQ_EMPTY(&worker->loaded))
        return false;
    if (unpacking == UNPACK_INPUT_FULL)
        request_refuse(request, GBTS__CODE__TOO_LARGE,
                       "the body does not fit in the input buffer once unpacked: it has more events than its header "
                       "announces, or columns that are not packed");
    request->outcome.copy_us = microseconds_between(start, uv_hrtime());
    return true;
}

static void load_slot(struct worker *worker, struct request_list *batch)
{
    engine_slot_reset(worker->slot);
    worker->event_count = 0;
    while (!TAILQ_EMPTY(batch) && load_request(worker, TAILQ_FIRST(batch))) {
        struct request *request = request_list_pop(batch);
        if (request->outcome.code != GBTS__CODE__CODE_UNSET) {
            scheduler_finish(worker->pool->setup.scheduler, request);
            continue;
        }
        TAILQ_INSERT_TAIL(&worker->loaded, request, link);
        worker->event_count += request->event_count;
    }
}

static void keep_event(const struct worker *worker, const struct request *request, size_t index, const char *cause)
{
    const struct failed_event_sink *sink = &worker->pool->setup.failed_events;
    sink->keep(sink->context, request, &worker->events[index], worker->event_ids[index], cause);
}

// Any of its events may be what broke the device.
static void keep_whole_batch(const struct worker *worker, const char *cause)
{
    size_t index = 0;
    for (const struct request *request = TAILQ_FIRST(&worker->loaded); request; request = TAILQ_NEXT(request, link))
        for (size_t end = index + request->event_count; index < end; index++)
            keep_event(worker, request, index, cause);
}

static bool run_slot(struct worker *worker, struct engine_timing *timing, struct engine_error *error)
{
    struct workers *pool = worker->pool;
    if (pool->device_failed) {
        *error = (struct engine_error){"an earlier batch met a fault"};
        return false;
    }
    if (worker->event_count == 0)
        return true;
    pool->setup.counters->batches++;
    TAILQ_FIRST(&worker->loaded)->outcome.batch_events = (uint32_t)worker->event_count;
    worker->watched->crossings++;
    bool ran = engine_run(worker->slot, worker->events, worker->event_count, worker->results, timing, error);
    pthread_mutex_lock(&worker->leaving);
    worker->watched->crossings++;
    pthread_mutex_unlock(&worker->leaving);
    if (ran)
        return true;
    log_line(LOG_ERROR, "the device has failed: %s", error->message);
    pool->device_failed = true;
    keep_whole_batch(worker, error->message);
    return false;
}

static void report_failed_events(const struct worker *worker, const struct request *request, size_t first)
{
    for (size_t i = first; i < first + request->event_count; i++) {
        if (worker->results[i].status == ENGINE_OK)
            continue;
        const char *cause = worker->results[i].message;
        log_limited(LOG_INFO, "%s, request %" PRIu64 ": event %" PRIu64 " failed: %s", request->client->name,
                    request->id, worker->event_ids[i], cause);
        keep_event(worker, request, i, cause);
    }
}

static void answer_slot(struct worker *worker)
{
    struct engine_timing timing = {0};
    struct engine_error error;
    bool computed = run_slot(worker, &timing, &error);
    size_t first = 0;
    for (struct request *request; (request = request_list_pop(&worker->loaded));) {
        request->outcome.copy_us += timing.copy_us;
        request->outcome.compute_us = timing.compute_us;
        if (computed) {
            worker->pool->setup.codec->pack_results(request, worker->events + first, worker->event_ids + first,
                                                    worker->results + first, &timing);
            report_failed_events(worker, request, first);
        } else {
            request_refuse(request, GBTS__CODE__DEVICE_FAULT, "the device has failed: %s", error.message);
        }
        first += request->event_count;
        scheduler_finish(worker->pool->setup.scheduler, request);
    }
}

static void *work(void *data)
{
    struct worker *worker = data;
    struct batch batch;
    while (scheduler_take(worker->pool->setup.scheduler, &batch)) {
        while (!TAILQ_EMPTY(&batch.requests)) {
            load_slot(worker, &batch.requests);
            answer_slot(worker);
        }
        scheduler_end_batch(worker->pool->setup.scheduler, &batch);
    }
    return NULL;
}

static bool start_worker(struct worker *worker, size_t capacity, struct failure *failure)
{
    TAILQ_INIT(&worker->loaded);
    worker->leaving = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    worker->events = calloc(capacity, sizeof *worker->events);
    worker->event_ids = calloc(capacity, sizeof *worker->event_ids);
    worker->results = calloc(capacity, sizeof *worker->results);
    if (!worker->events || !worker->event_ids || !worker->results)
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
        free(worker->results);
    }
    free(workers);
}

void workers_keep_stalled(struct workers *workers)
{
    for (uint32_t i = 0; i < workers->count; i++) {
        struct worker *worker = &workers->each[i];
        pthread_mutex_lock(&worker->leaving);
        if (slot_is_running(worker->watched))
            keep_whole_batch(worker, "its batch had not ended when the daemon gave up");
        pthread_mutex_unlock(&worker->leaving);
    }
}
