#include "tests/bench/driver.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/message.h"
#include "kernels/device/clock.h"

enum {
    MAX_TIMED_CALLS = 1 << 20
};
#define WARM_UP_SHARE 0.1

// A slot holds several batches, each event in its own copy, and runs them in turn.
struct worker {
    const struct driver_plan *plan;
    struct engine_slot *slot;
    size_t first, held; // which of the set's events it holds; the range wraps round
    struct engine_event *events;
    struct engine_result *results;
    char *input, *ordinary_copy;
    size_t *input_start; // each event's offset in `input`, and then the end
    uint64_t begin_ns, end_ns;

    pthread_t thread;
    bool started, failed;
    size_t calls;
    double busy_seconds;
    float *call_us;
    struct engine_timing timing;
};

static size_t set_index(const struct worker *worker, size_t held)
{
    return (worker->first + held) % worker->plan->set->count;
}

static bool worker_prepare(struct worker *worker, const struct driver_plan *plan, uint32_t index)
{
    size_t share = (plan->set->count + plan->threads - 1) / plan->threads;
    *worker = (struct worker){.plan = plan, .slot = engine_get_slot(plan->engine, index), .first = index * share};
    worker->held = (share + plan->batch - 1) / plan->batch * plan->batch;
    worker->events = calloc(worker->held, sizeof *worker->events);
    worker->results = calloc(plan->batch, sizeof *worker->results);
    worker->input_start = calloc(worker->held + 1, sizeof *worker->input_start);
    worker->call_us = calloc(MAX_TIMED_CALLS, sizeof *worker->call_us);
    if (!worker->events || !worker->results || !worker->input_start || !worker->call_us)
        return !message_error("out of memory");

    engine_slot_reset(worker->slot);
    worker->input = engine_slot_take_input(worker->slot, 0);
    for (size_t i = 0; i < worker->held; i++) {
        worker->events[i] = plan->blank;
        if (!(plan->dense ? feed_dense_cells : feed_cells)(worker->slot, &plan->set->cells[set_index(worker, i)],
                                                           plan->geometry, &worker->events[i]))
            return !message_error("a slot cannot hold %zu events: raise input-mb", worker->held);
        worker->input_start[i + 1] = engine_slot_input_mark(worker->slot);
    }
    worker->ordinary_copy = malloc(worker->input_start[worker->held] + 1);
    if (!worker->ordinary_copy)
        return !message_error("out of memory");
    memcpy(worker->ordinary_copy, worker->input, worker->input_start[worker->held]);
    return true;
}

static bool worker_call(struct worker *worker, size_t first)
{
    const struct driver_plan *plan = worker->plan;
    uint64_t began = host_clock_ns();
    size_t start = worker->input_start[first];
    if (plan->staged)
        memcpy(worker->input + start, worker->ordinary_copy + start, worker->input_start[first + plan->batch] - start);
    struct engine_timing timing;
    struct engine_error error;
    if (!engine_run(worker->slot, worker->events + first, plan->batch, worker->results, &timing, &error))
        return !message_error("%s", error.message);
    uint64_t returned = host_clock_ns();
    for (size_t i = 0; i < plan->batch; i++)
        if (!snapshot_matches(plan->set->expected[set_index(worker, first + i)], &worker->results[i]))
            return !message_error("event %zu differs from the CPU's result. %s", set_index(worker, first + i),
                                  worker->results[i].message);
    if (began >= worker->begin_ns) {
        worker->call_us[worker->calls++] = (float)(returned - began) / 1e3F;
        worker->busy_seconds += (double)(host_clock_ns() - began) / 1e9;
        engine_timing_add(&worker->timing, &timing, 1);
    }
    return true;
}

static void *worker_run(void *argument)
{
    struct worker *worker = argument;
    for (size_t first = 0; !worker->failed && worker->calls < MAX_TIMED_CALLS;) {
        worker->failed = !worker_call(worker, first);
        first = (first + worker->plan->batch) % worker->held;
        if (worker->calls > 0 && host_clock_ns() >= worker->end_ns)
            break;
    }
    return NULL;
}

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

// The percentiles and the timing are the first worker's.
static void sum_up(struct worker *workers, const struct driver_plan *plan, struct driver_figures *figures)
{
    *figures = (struct driver_figures){0};
    for (uint32_t i = 0; i < plan->threads; i++)
        figures->events_per_second += (double)workers[i].calls * plan->batch / workers[i].busy_seconds;
    qsort(workers->call_us, workers->calls, sizeof *workers->call_us, compare_floats);
    figures->median_us = workers->call_us[workers->calls / 2];
    figures->p99_us = workers->call_us[workers->calls * 99 / 100];
    engine_timing_add(&figures->timing, &workers->timing, 1 / (double)workers->calls);
}

static bool run_workers(struct worker *workers, const struct driver_plan *plan)
{
    uint64_t begin = host_clock_ns() + (uint64_t)(WARM_UP_SHARE * plan->seconds * 1e9);
    for (uint32_t i = 0; i < plan->threads; i++) {
        workers[i].begin_ns = begin;
        workers[i].end_ns = begin + (uint64_t)(plan->seconds * 1e9);
        workers[i].started = pthread_create(&workers[i].thread, NULL, worker_run, &workers[i]) == 0;
    }
    bool done = true;
    for (uint32_t i = 0; i < plan->threads; i++) {
        if (workers[i].started)
            pthread_join(workers[i].thread, NULL);
        else
            message_error("cannot start a thread");
        done &= workers[i].started && !workers[i].failed;
    }
    return done;
}

bool driver_measure(const struct driver_plan *plan, struct driver_figures *figures)
{
    struct worker *workers = calloc(plan->threads, sizeof *workers);
    if (!workers)
        return !message_error("out of memory");
    bool done = true;
    for (uint32_t i = 0; done && i < plan->threads; i++)
        done = worker_prepare(&workers[i], plan, i);
    done = done && run_workers(workers, plan);
    if (done)
        sum_up(workers, plan, figures);
    for (uint32_t i = 0; i < plan->threads; i++) {
        free(workers[i].events);
        free(workers[i].results);
        free(workers[i].input_start);
        free(workers[i].ordinary_copy);
        free(workers[i].call_us);
    }
    free(workers);
    return done;
}
