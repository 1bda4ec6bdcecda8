// What the daemon has done since its start. STATUS and /metrics both read this one set. HELLO and STATUS themselves are
// not counted.
#ifndef GBTS_SERVER_CORE_COUNTERS_H
#define GBTS_SERVER_CORE_COUNTERS_H

#include <stdatomic.h>

#include "server/core/request.h"

// Any thread may add to these. Each is the metric gbts_NAME_total.
// X(name, help)
// clang-format off
#define DAEMON_COUNTERS(X) \
    X(refused_keys, "Handshakes and requests with a key that is not allowed.") \
    X(refused_connections, "Connections that were turned away, at max-connections or for want of descriptors.") \
    X(dropped_connections, "Client connections that were dropped: a failed handshake, too large a frame, or no memory for one.") \
    X(dropped_requests, "Requests that were not computed, or not to the end, as their client had left.") \
    X(copied_requests, "Requests of 64 KiB or more that found no room in pinned memory, and so must be copied there.") \
    X(saved_events, "Failed events that were written to disk.") \
    X(unsaved_events, "Failed events that should have been, and were not.")
// clang-format on

enum {
    MAX_BUCKETS = 24
};

struct histogram {
    const double *bounds;         // the last is infinite
    uint64_t counts[MAX_BUCKETS]; // each of its own range alone
    uint64_t count;
    double sum;
};

struct counters {
#define DECLARE_COUNTER(name, help) atomic_uint_fast64_t name;
    DAEMON_COUNTERS(DECLARE_COUNTER)
    atomic_uint_fast64_t batches; // runs of the engine

    // The rest belongs to the loop.
    uint64_t requests; // at their arrival
    uint64_t refused_requests, computed_events;
    uint64_t requests_by_code[CODE_COUNT], events_by_code[CODE_COUNT];
    struct histogram request_seconds, queue_seconds, compute_seconds, batch_events;
    uint64_t reloads, failed_reloads;
};

void counters_init(struct counters *counters);
void counters_add_reply(struct counters *counters, const struct request *request, const struct outcome *outcome);

#endif
