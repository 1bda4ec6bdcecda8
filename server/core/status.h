// A snapshot of the daemon, for HELLO, STATUS and HTTP. Its pointers hold until the loop goes on.
#ifndef GBTS_SERVER_CORE_STATUS_H
#define GBTS_SERVER_CORE_STATUS_H

#include <time.h>

#include "proto/seed_monitor.h"
#include "server/core/counters.h"

// Each is the metric gbts_NAME.
// X(name, help)
// clang-format off
#define DAEMON_GAUGES(X) \
    X(ready, "1 while the daemon takes new work.") \
    X(reload_owed, "1 while the last reload that was asked for has failed or has not ended.") \
    X(queued_requests, "Requests that wait for a slot.") \
    X(queued_bytes, "Size of the requests that wait for a slot.") \
    X(clients, "Clients heard from within client-idle-ms.") \
    X(connections, "Connections to the service that are open.") \
    X(slots, "Batches that can run at once.") \
    X(busy_slots, "Batches that are running.") \
    X(arena_bytes, "The most working memory that a launch can have.") \
    X(arena_high_water_bytes, "The most working memory that a launch has needed.") \
    X(device_bytes, "Memory that the engine holds on the device.")
// clang-format on

// What the daemon tells its clients, and holds them to.
struct service_terms {
    size_t max_frame_bytes;
    uint32_t max_events, credit_window, client_connections;
};

struct status {
    struct engine_info engine;
    const struct loaded_detector *detector;
    uint64_t settings_version;
    const char *given_settings; // as in Hello
    struct service_terms terms;
    bool device_failed;
    time_t start_date;
    double uptime_seconds, processor_seconds;
    const struct counters *counters;
    struct monitor_reading seeds;
#define DECLARE_GAUGE(name, help) uint64_t name;
    DAEMON_GAUGES(DECLARE_GAUGE)
};

#endif
