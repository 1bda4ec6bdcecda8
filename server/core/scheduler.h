// The queue between the loop and the workers: bounded in bytes, and fair between clients. Safe from any thread.
#ifndef GBTS_SERVER_CORE_SCHEDULER_H
#define GBTS_SERVER_CORE_SCHEDULER_H

#include <pthread.h>

#include "server/core/clients.h"

struct scheduler_limits {
    size_t queue_bytes;
    size_t merge_bytes; // a request of this size or more runs alone
    size_t batch_bytes; // merging stops at either of these
    uint32_t batch_events;
    uint32_t workers;
    uint32_t client_slots; // 0: a share of the workers
    bool spread;           // leave the busy workers their share too, since a larger batch is no faster for each event
};

struct scheduler_load {
    uint32_t queued_requests;
    size_t queued_bytes;
    uint32_t busy_workers;
};

enum {
    MAX_BATCH_CLIENTS = 64
};

// What one worker has taken. Each client in it holds the worker's slot until the batch ends.
struct batch {
    struct request_list requests;
    bool heavy, costly;
    uint32_t client_count, most_clients; // from the latter on, no client with a backlog joins
    struct client_queue *clients[MAX_BATCH_CLIENTS];
};

struct scheduler {
    struct scheduler_limits limits;
    void (*on_finished)(void *context);
    void *context;

    pthread_mutex_t lock;     // of all that follows
    struct sleeper *sleepers; // idle workers, the latest first
    uint32_t waking;          // those that have been woken and have not yet looked
    TAILQ_HEAD(, client_queue) waiting;
    struct request_list finished;
    struct scheduler_load load;
    int64_t virtual_time;
    uint32_t heavy_batches;
    uint64_t last_client, last_arrival; // of the latest request
    uint64_t contested_until;           // while more than one client sends work
    bool stopped;
};

// on_finished is called, from any thread, when there is something for scheduler_collect.
void scheduler_init(struct scheduler *scheduler, struct scheduler_limits limits, void (*on_finished)(void *),
                    void *context);
void scheduler_destroy(struct scheduler *scheduler);

// For the loop.

// Queues the request, or refuses it as busy. Every request queued comes back once, from scheduler_collect.
bool scheduler_offer(struct scheduler *scheduler, struct request *request);
// Appends the finished requests to the list.
void scheduler_collect(struct scheduler *scheduler, struct request_list *finished);
// Finishes the queued requests that have been stopped. Like those that a worker gives up, they have no outcome.
void scheduler_remove_stopped(struct scheduler *scheduler);
struct scheduler_load scheduler_get_load(struct scheduler *scheduler);
void scheduler_stop(struct scheduler *scheduler);

// For the workers.

// Waits for work, and fills the batch with one request or several. False after scheduler_stop.
bool scheduler_take(struct scheduler *scheduler, struct batch *batch);
// Charges the request's client for the work that so many of its events took.
void scheduler_bill(struct scheduler *scheduler, struct request *request, uint64_t work, uint32_t events);
// Whether a client that has been served less than this request's is waiting for a worker.
bool scheduler_owes_another(struct scheduler *scheduler, const struct request *request);
// Takes a request back. It is finished if it has an outcome or has been stopped, and else waits for its next turn.
void scheduler_give_back(struct scheduler *scheduler, struct request *request);
// Ends each successful scheduler_take.
void scheduler_end_batch(struct scheduler *scheduler, const struct batch *batch);

#endif
