// Start-time fair queueing: the next request is that of the client that has caused the least work. A client that was
// silent starts level with the others, so it neither saves up a claim nor waits behind their backlog. Work is known
// only afterwards, so a client first pays what its latest events cost, and then the difference.
//
// A running event cannot be set aside, so order alone does not protect a client: some slots are also kept from any one
// client, and from heavy requests together. A request is heavy if its events are large, or its next one is costly.
#include "server/core/scheduler.h"

#include <semaphore.h>
#include <sys/param.h>
#include <uv.h>

#include "server/core/awake.h"

enum {
    MEMORY_MS = 10000,           // for how long a second client is remembered
    HEAVY_EVENT_BYTES = 4 << 20, // from about here, an event waits for the shared arena while it holds its slot
    BYTES_PER_WORK = 4,          // unpacking these takes about as long as the engine's unit of work
    FEW_WORKERS = 4,             // with no more than these, a spare one would cost a lone client too much
};

// It lies on its worker's stack. Whoever takes it off the scheduler's list must post it.
struct sleeper {
    struct sleeper *next;
    sem_t woken;
};

void scheduler_init(struct scheduler *scheduler, struct scheduler_limits limits, void (*on_finished)(void *),
                    void *context)
{
    *scheduler = (struct scheduler){
        .limits = limits,
        .on_finished = on_finished,
        .context = context,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    TAILQ_INIT(&scheduler->waiting);
    TAILQ_INIT(&scheduler->finished);
}

void scheduler_destroy(struct scheduler *scheduler)
{
    pthread_mutex_destroy(&scheduler->lock);
}

// No client may hold more than is left free, so however many fill their share, there is room for one more.
static bool has_room(const struct scheduler *scheduler, struct request *request)
{
    size_t queued = scheduler->load.queued_bytes, limit = scheduler->limits.queue_bytes;
    // An empty queue takes any request: one that is larger than the queue would be busy for ever.
    if (queued == 0)
        return true;
    if (queued + request->bytes > limit)
        return request_refuse(request, GBTS__CODE__BUSY, "the queue is full, with %zu of %zu bytes", queued, limit);
    size_t own = request->client->queue.bytes;
    if (own + request->bytes > limit - queued)
        return request_refuse(request, GBTS__CODE__BUSY, "this client's %zu bytes fill its share of the queue", own);
    return true;
}

static void enqueue(struct scheduler *scheduler, struct request *request)
{
    struct client_queue *queue = &request->client->queue;
    if (TAILQ_EMPTY(&queue->requests)) {
        if (queue->served < scheduler->virtual_time)
            queue->served = scheduler->virtual_time;
        TAILQ_INSERT_TAIL(&scheduler->waiting, queue, link);
    }
    // Requests that have had a turn go on before the others, in their order of arrival.
    struct request *next = request->started ? TAILQ_FIRST(&queue->requests) : NULL;
    while (next && next->arrival <= request->arrival)
        next = TAILQ_NEXT(next, link);
    if (next)
        TAILQ_INSERT_BEFORE(next, request, link);
    else
        TAILQ_INSERT_TAIL(&queue->requests, request, link);
    queue->bytes += request->bytes;
    scheduler->load.queued_bytes += request->bytes;
    scheduler->load.queued_requests++;
}

static void move_from_queue(struct scheduler *scheduler, struct request *request, struct request_list *list)
{
    struct client_queue *queue = &request->client->queue;
    TAILQ_REMOVE(&queue->requests, request, link);
    if (TAILQ_EMPTY(&queue->requests))
        TAILQ_REMOVE(&scheduler->waiting, queue, link);
    queue->bytes -= request->bytes;
    scheduler->load.queued_bytes -= request->bytes;
    scheduler->load.queued_requests--;
    TAILQ_INSERT_TAIL(list, request, link);
}

// The last to fall asleep: its slot's buffers are the most likely to be in a cache still.
static struct sleeper *take_sleeper(struct scheduler *scheduler)
{
    struct sleeper *sleeper = scheduler->sleepers;
    if (!sleeper)
        return NULL;
    scheduler->sleepers = sleeper->next;
    scheduler->waking++;
    return sleeper;
}

static bool takes_post(void *semaphore)
{
    return sem_trywait(semaphore) == 0;
}

// Lets go of the lock meanwhile.
static void sleep_until_woken(struct scheduler *scheduler)
{
    struct sleeper sleeper = {.next = scheduler->sleepers};
    sem_init(&sleeper.woken, 0, 0);
    scheduler->sleepers = &sleeper;
    pthread_mutex_unlock(&scheduler->lock);
    if (!awake_spin(takes_post, &sleeper.woken, &(int){-1}))
        while (sem_wait(&sleeper.woken) != 0)
            continue;
    sem_destroy(&sleeper.woken);
    pthread_mutex_lock(&scheduler->lock);
    scheduler->waking--;
}

static void note_sender(struct scheduler *scheduler, const struct request *request)
{
    uint64_t memory = MEMORY_MS * NANOSECONDS_PER_MS;
    bool follows_another = scheduler->last_client != 0 && scheduler->last_client != request->client->number;
    if (follows_another && (request->arrival < scheduler->last_arrival + memory || scheduler->load.busy_workers > 0))
        scheduler->contested_until = request->arrival + memory;
    scheduler->last_client = request->client->number;
    scheduler->last_arrival = request->arrival;
}

// The most slots for one client, and for all heavy requests together.
static uint32_t slot_share(const struct scheduler *scheduler, uint64_t now)
{
    uint32_t workers = scheduler->limits.workers;
    if (scheduler->limits.client_slots > 0)
        return scheduler->limits.client_slots;
    if (now < scheduler->contested_until && workers > 1)
        return workers * 3 / 4;
    return workers > FEW_WORKERS ? workers - 1 : workers;
}

static bool is_heavy(const struct request *request)
{
    return request_is_costly(request) ||
           (request->event_count > 0 && request->bytes / request->event_count >= HEAVY_EVENT_BYTES);
}

static bool batch_has_client(const struct batch *batch, const struct client_queue *queue)
{
    for (uint32_t i = 0; batch && i < batch->client_count; i++)
        if (batch->clients[i] == queue)
            return true;
    return false;
}

static bool has_slot_for_its_kind(const struct scheduler *scheduler, const struct request *request, uint32_t share)
{
    // Costly events leave a slot of the share to cheap ones, which may be their own client's.
    if (request_is_costly(request))
        return scheduler->heavy_batches < MAX(MIN(share, scheduler->limits.workers) - 1, 1);
    // Even the first try of a costly event slows others, so a suspect client gets one at a time, and alone.
    const struct client_queue *queue = &request->client->queue;
    if (queue->suspect && queue->slots > queue->costly_slots)
        return false;
    return !is_heavy(request) || scheduler->heavy_batches < share;
}

// The queue's first request that may join the batch or, given NULL, start one. NULL if there is none.
static struct request *next_to_run(const struct scheduler *scheduler, const struct client_queue *queue,
                                   const struct batch *batch, uint64_t now)
{
    uint32_t share = slot_share(scheduler, now);
    struct request *request = TAILQ_FIRST(&queue->requests);
    bool has_backlog = TAILQ_NEXT(request, link) != NULL;
    if (!batch_has_client(batch, queue) &&
        (queue->slots >= share || (batch && has_backlog && batch->client_count >= batch->most_clients)))
        return NULL;
    while (request && !has_slot_for_its_kind(scheduler, request, share))
        request = TAILQ_NEXT(request, link);
    return request;
}

bool scheduler_offer(struct scheduler *scheduler, struct request *request)
{
    pthread_mutex_lock(&scheduler->lock);
    note_sender(scheduler, request);
    bool queued = has_room(scheduler, request);
    if (queued)
        enqueue(scheduler, request);
    bool can_start = queued && next_to_run(scheduler, &request->client->queue, NULL, request->arrival);
    struct sleeper *sleeper = can_start ? take_sleeper(scheduler) : NULL;
    pthread_mutex_unlock(&scheduler->lock);
    if (sleeper)
        sem_post(&sleeper->woken);
    return queued;
}

void scheduler_collect(struct scheduler *scheduler, struct request_list *finished)
{
    pthread_mutex_lock(&scheduler->lock);
    TAILQ_CONCAT(finished, &scheduler->finished, link);
    pthread_mutex_unlock(&scheduler->lock);
}

void scheduler_remove_stopped(struct scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->lock);
    for (struct client_queue *queue = TAILQ_FIRST(&scheduler->waiting), *next_queue; queue; queue = next_queue) {
        next_queue = TAILQ_NEXT(queue, link);
        for (struct request *request = TAILQ_FIRST(&queue->requests), *next; request; request = next) {
            next = TAILQ_NEXT(request, link);
            if (request_is_stopped(request))
                move_from_queue(scheduler, request, &scheduler->finished);
        }
    }
    pthread_mutex_unlock(&scheduler->lock);
    scheduler->on_finished(scheduler->context);
}

struct scheduler_load scheduler_get_load(struct scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->lock);
    struct scheduler_load load = scheduler->load;
    pthread_mutex_unlock(&scheduler->lock);
    return load;
}

void scheduler_stop(struct scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->lock);
    scheduler->stopped = true;
    for (struct sleeper *sleeper; (sleeper = take_sleeper(scheduler));)
        sem_post(&sleeper->woken);
    pthread_mutex_unlock(&scheduler->lock);
}

// The next request of the client that has been served least. NULL when none may run.
static struct request *least_served(const struct scheduler *scheduler, const struct batch *batch, uint64_t now)
{
    struct request *least = NULL;
    for (struct client_queue *queue = TAILQ_FIRST(&scheduler->waiting); queue; queue = TAILQ_NEXT(queue, link)) {
        bool is_less = !least || queue->served < least->client->queue.served;
        struct request *request = is_less ? next_to_run(scheduler, queue, batch, now) : NULL;
        least = request ? request : least;
    }
    return least;
}

// A worker leaves an equal share of the queue to each idle worker that could take one. So requests merge only when
// they outnumber those.
static uint32_t share_of_queue(const struct scheduler *scheduler, uint64_t now)
{
    uint32_t sharers = scheduler->limits.workers - (scheduler->limits.spread ? 0 : scheduler->load.busy_workers);
    const struct client_queue *first = TAILQ_FIRST(&scheduler->waiting);
    if (!scheduler->limits.spread && !TAILQ_NEXT(first, link)) {
        uint32_t allowed = slot_share(scheduler, now) - first->slots;
        sharers = allowed < sharers ? allowed : sharers;
    }
    return (scheduler->load.queued_requests + sharers - 1) / sharers;
}

// Each client in a batch spends one slot of its share. If every batch took from all of them, their shares would run out
// with workers still idle.
static uint32_t clients_for_a_batch(const struct scheduler *scheduler, uint64_t now)
{
    uint32_t count = 0, workers = scheduler->limits.workers;
    for (const struct client_queue *queue = TAILQ_FIRST(&scheduler->waiting); queue; queue = TAILQ_NEXT(queue, link))
        count++;
    return count * slot_share(scheduler, now) / workers;
}

static void add_to_batch(struct scheduler *scheduler, struct batch *batch, struct request *request)
{
    struct client_queue *queue = &request->client->queue;
    if (!batch_has_client(batch, queue)) {
        batch->clients[batch->client_count++] = queue;
        queue->slots++;
    }
    // A client that was held back by its share of the slots is behind the clock, and must not turn it back.
    if (queue->served > scheduler->virtual_time)
        scheduler->virtual_time = queue->served;
    uint32_t events = MIN(request->event_count - request->events_done, scheduler->limits.batch_events);
    request->prepaid_work = events * queue->event_work;
    // Unpacking is work too, even if it shows the request to be malformed.
    queue->served = scheduler->virtual_time + request->prepaid_work + (int64_t)request->bytes / BYTES_PER_WORK;
    move_from_queue(scheduler, request, &batch->requests);
}

// False when nothing may run.
static bool fill_batch(struct scheduler *scheduler, struct batch *batch, uint64_t now)
{
    const struct scheduler_limits *limits = &scheduler->limits;
    struct request *request = least_served(scheduler, NULL, now);
    if (!request)
        return false;
    batch->most_clients = clients_for_a_batch(scheduler, now);
    size_t bytes = 0, events = 0;
    for (uint32_t left = share_of_queue(scheduler, now); request; request = least_served(scheduler, batch, now)) {
        bytes += request->bytes;
        events += request->event_count;
        bool alone = is_heavy(request) || request->bytes >= limits->merge_bytes || request->client->queue.suspect;
        if (batch->client_count > 0 && (alone || bytes > limits->batch_bytes || events > limits->batch_events))
            break;
        add_to_batch(scheduler, batch, request);
        batch->heavy = is_heavy(request);
        batch->costly = request_is_costly(request);
        if (alone || --left == 0 || batch->client_count == MAX_BATCH_CLIENTS)
            break;
    }
    batch->clients[0]->costly_slots += batch->costly;
    scheduler->heavy_batches += batch->heavy;
    scheduler->load.busy_workers++;
    return true;
}

bool scheduler_take(struct scheduler *scheduler, struct batch *batch)
{
    *batch = (struct batch){.requests = TAILQ_HEAD_INITIALIZER(batch->requests)};
    pthread_mutex_lock(&scheduler->lock);
    while (!scheduler->stopped && !fill_batch(scheduler, batch, uv_hrtime()))
        sleep_until_woken(scheduler);
    bool running = !scheduler->stopped;
    // The end of one batch can free the shares of several clients, and no offer announces that.
    bool more = scheduler->sleepers && scheduler->waking == 0 && least_served(scheduler, NULL, uv_hrtime());
    struct sleeper *sleeper = more ? take_sleeper(scheduler) : NULL;
    pthread_mutex_unlock(&scheduler->lock);
    if (sleeper)
        sem_post(&sleeper->woken);
    return running;
}

static void bill(struct request *request, uint64_t work)
{
    request->client->queue.served += (int64_t)work - request->prepaid_work;
    request->prepaid_work = 0;
}

void scheduler_bill(struct scheduler *scheduler, struct request *request, uint64_t work, uint32_t events)
{
    pthread_mutex_lock(&scheduler->lock);
    bill(request, work);
    if (events > 0)
        request->client->queue.event_work = (int64_t)(work / events);
    const uint32_t *ended = request->outcome.events_by_code;
    request->client->queue.suspect =
        request->costly_events || ended[GBTS__CODE__WORK_LIMIT] > 0 || ended[GBTS__CODE__MEMORY_LIMIT] > 0;
    pthread_mutex_unlock(&scheduler->lock);
}

bool scheduler_owes_another(struct scheduler *scheduler, const struct request *request)
{
    pthread_mutex_lock(&scheduler->lock);
    const struct request *next = scheduler->sleepers ? NULL : least_served(scheduler, NULL, uv_hrtime());
    bool owes = next && next->client->queue.served < request->client->queue.served;
    pthread_mutex_unlock(&scheduler->lock);
    return owes;
}

// A request that goes back on the queue needs nobody woken: its worker looks there next.
void scheduler_give_back(struct scheduler *scheduler, struct request *request)
{
    pthread_mutex_lock(&scheduler->lock);
    bill(request, 0);
    bool finished = request->outcome.code != GBTS__CODE__CODE_UNSET || request_is_stopped(request);
    if (finished)
        TAILQ_INSERT_TAIL(&scheduler->finished, request, link);
    else
        enqueue(scheduler, request);
    pthread_mutex_unlock(&scheduler->lock);
    if (finished)
        scheduler->on_finished(scheduler->context);
}

void scheduler_end_batch(struct scheduler *scheduler, const struct batch *batch)
{
    pthread_mutex_lock(&scheduler->lock);
    batch->clients[0]->costly_slots -= batch->costly; // before `slots`, which keeps the client from being forgotten
    for (uint32_t i = 0; i < batch->client_count; i++)
        batch->clients[i]->slots--;
    scheduler->heavy_batches -= batch->heavy;
    scheduler->load.busy_workers--;
    pthread_mutex_unlock(&scheduler->lock);
}
