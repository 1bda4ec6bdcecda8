// One request, from its arrival to its reply. The loop owns it, except from scheduler_offer to scheduler_collect, when
// workers may change its body, its progress and its outcome.
#ifndef GBTS_SERVER_CORE_REQUEST_H
#define GBTS_SERVER_CORE_REQUEST_H

#include <sys/queue.h>

#include "kernels/engine.h"
#include "proto/service.pb-c.h"
#include "server/config/detector_files.h"

#define OUTCOME_MESSAGE_BYTES (ENGINE_MESSAGE_BYTES + 64)
#define NO_DEADLINE UINT64_MAX
#define NANOSECONDS_PER_MS UINT64_C(1000000)

enum {
    CODE_COUNT = GBTS__CODE__MEMORY_LIMIT + 1
};

struct client;

// Bytes in memory that the transport owns.
struct borrowed_bytes {
    const uint8_t *data;
    size_t size;
    void (*release)(void *owner); // safe from any thread; NULL when there is nothing to release
    void *owner;
};

// A packed reply. It is lent to the transport until the peer has taken it, so it lies on the heap and not in a slot.
struct reply_body {
    struct client *reader;
    size_t size, capacity;
    uint8_t bytes[];
};

struct outcome {
    Gbts__Code code; // unset until it is decided
    char message[OUTCOME_MESSAGE_BYTES];
    struct reply_body *body; // NULL: empty
    double queue_us;
    struct engine_timing timing;
    uint32_t events_by_code[CODE_COUNT];
    uint32_t batch_events; // set in one request of each batch
};

struct request {
    TAILQ_ENTRY(request) link;         // in a client's queue, a batch, or the finished ones
    LIST_ENTRY(request) admitted_link; // among all that are admitted and not yet answered
    struct client *client;
    struct loaded_detector *detector; // the one in service at its arrival
    Gbts__Versions versions;          // what it is, or would have been, computed with
    uint64_t arrival, deadline;       // uv_hrtime

    uint64_t id;
    Gbts__Call call;
    bool with_module_table, with_stage_times;
    uint32_t event_count;
    struct engine_options options;        // with the beam that is used
    Gbts__Calibration *trial;             // its own copy, or NULL
    struct engine_calibration trial_view; // what options.trial points to

    struct borrowed_bytes body;
    size_t bytes; // what it holds of the queue

    bool stop; // nobody awaits the rest of it; for request_stop and request_is_stopped
    bool started;
    uint32_t events_done;
    uint64_t costly_events; // a bit for each of the next events that has proved costly
    int64_t prepaid_work;   // the scheduler's
    struct outcome outcome;
};

TAILQ_HEAD(request_list, request);

// NULL without memory. It takes its own reference to the detector.
struct request *request_create(struct client *client, struct loaded_detector *detector, uint64_t settings_version);
void request_free(struct request *request);
void request_release_body(struct request *request);

// Gives false, so that a check can end with `return request_refuse(...)`.
bool request_refuse(struct request *request, Gbts__Code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// Safe from any thread, like the next.
static inline void request_stop(struct request *request)
{
    __atomic_store_n(&request->stop, true, __ATOMIC_RELAXED);
}

static inline bool request_is_stopped(const struct request *request)
{
    return __atomic_load_n(&request->stop, __ATOMIC_RELAXED);
}

// Its next event is.
static inline bool request_is_costly(const struct request *request)
{
    return request->costly_events & 1;
}

static inline bool request_is_inquiry(const struct request *request)
{
    return request->call == GBTS__CALL__HELLO || request->call == GBTS__CALL__STATUS;
}

static inline double microseconds_between(uint64_t start, uint64_t end)
{
    return (double)(end - start) / 1e3;
}

// Takes the first request off a list. NULL when it is empty.
struct request *request_list_pop(struct request_list *list);

#endif
