// A thread for each slot of the engine. It takes a batch from the scheduler, unpacks it, runs it and packs the replies.
// A request of many events runs in slices of one launch. Between them it may stop, or give way to another client.
#ifndef GBTS_SERVER_CORE_WORKERS_H
#define GBTS_SERVER_CORE_WORKERS_H

#include "server/core/codec.h"
#include "server/core/monitor.h"
#include "server/core/scheduler.h"
#include "server/core/watchdog.h"

// Where the workers offer the events that fail. `keep` is called from any thread, and copies what it wants.
struct failed_event_sink {
    void (*keep)(void *context, const struct request *request, const struct engine_event *event, uint64_t event_id,
                 const char *cause);
    void *context;
};

struct workers_setup {
    struct scheduler *scheduler;
    struct watched_slot *slots; // one for each of the scheduler's workers
    struct counters *counters;
    struct monitor *monitor;
    const struct codec *codec;
    struct failed_event_sink failed_events;
    uint32_t max_events; // in one request
};

struct workers;

struct workers *workers_start(struct workers_setup setup, struct failure *failure);
// Stops the scheduler and waits for the batches that are running. NULL does nothing.
void workers_stop(struct workers *workers);

// For a daemon that exits without its workers: offers the events that are still in the engine for saving.
void workers_keep_stalled(struct workers *workers);

#endif
