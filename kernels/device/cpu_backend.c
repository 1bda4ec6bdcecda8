// The CPU back end. One thread runs a whole event. A queue's caller works through its own pass, and a pool of helpers
// takes events from it while there are processors to spare.
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "kernels/device/backend.h"
#include "kernels/device/buffer_table.h"
#include "kernels/device/profile_range.h"
#include "kernels/error.h"

#ifdef WITH_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#endif

enum {
    ALIGNMENT = 128,
    HUGE_PAGE = 2 << 20
};

struct cpu_backend {
    struct backend base;
    stage_runner *runner;
    uint32_t thread_count, helper_count;
    pthread_t *helpers;

    pthread_mutex_t lock; // guards what follows, and the queues' counts
    pthread_cond_t work_offered, event_done;
    struct backend_queue *offering; // a list of the queues with events that nobody has started
    uint32_t running;
    bool closing;
};

struct backend_queue {
    struct cpu_backend *cpu;
    char *input;
    const struct pass *pass;
    uint32_t count, started, done;
    struct backend_queue *next;
};

// The sanitizer sees the arena as one block, so it is told where the stage's buffers end.
static void guard_buffers(const struct event *event, bool on)
{
#ifdef WITH_ADDRESS_SANITIZER
    void (*mark)(const volatile void *, size_t) = on ? __asan_poison_memory_region : __asan_unpoison_memory_region;
    size_t bytes[BUFFER_COUNT];
    buffer_sizes(&event->capacity, bytes);
    for (uint32_t i = 0; i < BUFFER_COUNT; i++) {
        const char *start = buffer_address(&event->buffers, i);
        if (start) {
            mark(start - BUFFER_GUARD, BUFFER_GUARD);
            mark(start + bytes[i], BUFFER_GUARD);
        }
    }
#else
    (void)event, (void)on;
#endif
}

static void run_round(const struct cpu_backend *cpu, const struct event *event)
{
    const struct buffer_use *uses = buffer_uses();
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (!event_has_stage(event, stage))
            continue;
        struct event view = *event;
        for (uint32_t i = 0; i < BUFFER_COUNT && !cpu->base.keeps_buffers; i++)
            if (!(uses[i].stages >> stage & 1))
                buffer_set_address(&view.buffers, i, NULL);
        // The stage before may have left its work half done.
        if (stage > 0 && flag_is_set(event->stop) && event->tally->verdict == VERDICT_GOOD)
            event->tally->verdict = verdict_of(event->round, stage - 1, 0, FAILURE_WORK);
        PROFILE_RANGE_BEGIN(engine_stage_name(stage));
        guard_buffers(&view, true);
        cpu->runner(&view, stage);
        guard_buffers(&view, false);
        PROFILE_RANGE_END();
    }
}

// With the lock held, which it lets go meanwhile.
static void run_next_event(struct backend_queue *queue)
{
    struct cpu_backend *cpu = queue->cpu;
    uint32_t index = queue->started++;
    if (queue->started == queue->count) {
        struct backend_queue **link = &cpu->offering;
        while (*link != queue)
            link = &(*link)->next;
        *link = queue->next;
    }
    cpu->running++;
    pthread_mutex_unlock(&cpu->lock);
    for (uint32_t round = 0; round < ENGINE_ROUNDS; round++)
        if (queue->pass->stages[round])
            run_round(cpu, pass_event_at(queue->input, queue->pass, round, index));
    pthread_mutex_lock(&cpu->lock);
    cpu->running--;
    queue->done++;
}

static void *help(void *argument)
{
    struct cpu_backend *cpu = argument;
    pthread_mutex_lock(&cpu->lock);
    while (!cpu->closing) {
        if (cpu->offering && cpu->running < cpu->thread_count) {
            run_next_event(cpu->offering);
            pthread_cond_broadcast(&cpu->event_done);
        } else {
            pthread_cond_wait(&cpu->work_offered, &cpu->lock);
        }
    }
    pthread_mutex_unlock(&cpu->lock);
    return NULL;
}

static bool queue_run(struct backend_queue *queue, const struct pass *pass, struct engine_error *error)
{
    (void)error;
    struct cpu_backend *cpu = queue->cpu;
    for (const struct transfer *each = pass->transfers; each < pass->transfers + pass->transfer_count; each++)
        if (each->from != queue->input + each->offset)
            memcpy(queue->input + each->offset, each->from, each->bytes);
    pthread_mutex_lock(&cpu->lock);
    *queue = (struct backend_queue){cpu, queue->input, pass, pass->event_count, 0, 0, cpu->offering};
    cpu->offering = queue;
    if (pass->event_count > 1)
        pthread_cond_broadcast(&cpu->work_offered);
    while (queue->started < queue->count)
        run_next_event(queue);
    if (cpu->offering)
        pthread_cond_signal(&cpu->work_offered); // this processor is free now
    while (queue->done < queue->count)
        pthread_cond_wait(&cpu->event_done, &cpu->lock);
    pthread_mutex_unlock(&cpu->lock);
    return true;
}

static struct backend_queue *queue_open(struct backend *backend, char *host_input, char *device_input,
                                        struct engine_error *error)
{
    (void)device_input;
    struct backend_queue *queue = calloc(1, sizeof *queue);
    if (!queue) {
        error_print(error, "out of memory");
        return NULL;
    }
    queue->cpu = (struct cpu_backend *)backend;
    queue->input = host_input;
    return queue;
}

static void queue_close(struct backend_queue *queue)
{
    free(queue);
}

static void *allocate(struct backend *backend, enum memory_kind kind, size_t bytes, struct engine_error *error)
{
    (void)backend;
    void *memory = NULL;
    if (posix_memalign(&memory, kind == MEMORY_DEVICE ? HUGE_PAGE : ALIGNMENT, bytes) != 0) {
        error_print(error, "cannot allocate %zu MiB of memory", bytes >> 20);
        return NULL;
    }
    // The stages jump about in the arena. This is only advice, so a refusal is no fault.
    if (kind == MEMORY_DEVICE)
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

static void release(struct backend *backend, enum memory_kind kind, void *memory)
{
    (void)backend, (void)kind;
    free(memory);
}

static bool copy(struct backend *backend, void *to, const void *from, size_t bytes, struct engine_error *error)
{
    (void)backend, (void)error;
    memcpy(to, from, bytes);
    return true;
}

static void close_backend(struct backend *backend)
{
    struct cpu_backend *cpu = (struct cpu_backend *)backend;
    pthread_mutex_lock(&cpu->lock);
    cpu->closing = true;
    pthread_cond_broadcast(&cpu->work_offered);
    pthread_mutex_unlock(&cpu->lock);
    for (uint32_t i = 0; i < cpu->helper_count; i++)
        pthread_join(cpu->helpers[i], NULL);
    pthread_cond_destroy(&cpu->event_done);
    pthread_cond_destroy(&cpu->work_offered);
    pthread_mutex_destroy(&cpu->lock);
    free(cpu->helpers);
    free(cpu);
}

static uint32_t allowed_processors(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (uint32_t)CPU_COUNT(&allowed) : 1;
}

struct backend *threaded_backend_open(const struct resources *resources, stage_runner *runner,
                                      struct engine_error *error)
{
    uint32_t threads = resources->cpu_threads ? resources->cpu_threads : allowed_processors();
    struct cpu_backend *cpu = calloc(1, sizeof *cpu);
    pthread_t *helpers = calloc(threads, sizeof *helpers);
    if (!cpu || !helpers) {
        free(cpu);
        free(helpers);
        error_print(error, "out of memory");
        return NULL;
    }
    cpu->base = (struct backend){
        .on_cpu = true,
        .shares_host_memory = true,
        .default_slots = threads,
        .default_slot_arena_mb = resources->arena_mb, // pages that are not touched cost nothing
        // More would only spread the same work over more memory.
        .pass_events = min_u32(threads, resources->batch_events),
        .close = close_backend,
        .allocate = allocate,
        .release = release,
        .upload = copy,
        .download = copy,
        .queue_open = queue_open,
        .queue_close = queue_close,
        .queue_run = queue_run,
    };
    snprintf(cpu->base.device, sizeof cpu->base.device, "CPU, %u thread%s", threads, threads == 1 ? "" : "s");
    cpu->runner = runner;
    cpu->thread_count = threads;
    cpu->helpers = helpers;
    pthread_mutex_init(&cpu->lock, NULL);
    pthread_cond_init(&cpu->work_offered, NULL);
    pthread_cond_init(&cpu->event_done, NULL);

    for (; cpu->helper_count + 1 < threads; cpu->helper_count++) {
        int cause = pthread_create(&helpers[cpu->helper_count], NULL, help, cpu);
        if (cause != 0) {
            error_print(error, "cannot start %u threads: %s", threads, strerror(cause));
            close_backend(&cpu->base);
            return NULL;
        }
    }
    return &cpu->base;
}

struct backend *cpu_backend_open(const struct resources *resources, struct engine_error *error)
{
    return threaded_backend_open(resources, cpu_run_stage, error);
}
