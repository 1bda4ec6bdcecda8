// What a server has done between two polls, from its counters.
#ifndef GBTS_CLIENT_CLI_WATCH_READING_H
#define GBTS_CLIENT_CLI_WATCH_READING_H

#include <stdbool.h>

#include "client/lib/gbts.h"

enum counter {
    COUNTER_EVENTS,
    COUNTER_FAILED_EVENTS,
    COUNTER_REQUESTS,
    COUNTER_REFUSED,
    COUNTER_SERVED,
    COUNTER_SERVED_SECONDS,
    COUNTER_DEQUEUED,
    COUNTER_DEQUEUED_SECONDS,
    COUNTERS,
};

enum gauge {
    GAUGE_QUEUED_REQUESTS,
    GAUGE_QUEUED_BYTES,
    GAUGE_BUSY_SLOTS,
    GAUGE_SLOTS,
    GAUGE_CLIENTS,
    GAUGES,
};

// As ServerStatus names them.
extern const char *const gauge_names[GAUGES];

// One answer. All zero is none yet.
struct snapshot {
    double asked, answered; // seconds, on this machine's clock
    double uptime;
    double counters[COUNTERS], gauges[GAUGES];
};

struct reading {
    const char *server;
    const char *error; // NULL when it answered. Otherwise nothing below holds
    bool has_restarted;
    double seconds;         // that the rates cover. NaN, like them, after a server's first answer
    double rates[COUNTERS]; // a second
    double gauges[GAUGES];
};

struct snapshot snapshot_of(const gbts_reply *status, double asked, double answered);
struct reading reading_between(const struct snapshot *before, const struct snapshot *now);

// Means in milliseconds; NaN when there was no request, or the daemon is too old to say.
double reading_latency_ms(const struct reading *reading);
double reading_wait_ms(const struct reading *reading);

// Of the servers that answered. Only its rates and gauges hold.
struct reading reading_total(const struct reading *readings, size_t count);

#endif
