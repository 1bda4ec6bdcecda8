// What the daemon has done since its start, and the same in Prometheus's text format.
#ifndef GBTS_SERVER_METRICS_H
#define GBTS_SERVER_METRICS_H

#include <stdio.h>
#include <time.h>

#include "server/request.h"

enum {
    MAX_BUCKETS = 24
};

struct histogram {
    uint64_t counts[MAX_BUCKETS]; // each of its own range alone
    double sum;
};

// It belongs to the loop. HELLO and STATUS are not counted.
struct metrics {
    uint64_t requests_by_code[CODE_COUNT];
    uint64_t events_by_code[CODE_COUNT];
    struct histogram request_seconds, queue_seconds, compute_seconds, batch_events;
    uint64_t reloads, failed_reloads;
    time_t start_date;
};

struct server;

uint64_t histogram_count(const struct histogram *histogram);

void metrics_count_reply(struct metrics *metrics, const struct request *request, const struct outcome *outcome);
// The caller checks the stream for errors.
void metrics_write(FILE *stream, struct server *server);

#endif
