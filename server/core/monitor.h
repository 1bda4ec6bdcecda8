// Follows a sample of the seeds that the daemon serves, and logs when they show that tracks are being lost. Only
// monitor_wants and monitor_offer are for the workers; the rest belongs to the loop.
#ifndef GBTS_SERVER_CORE_MONITOR_H
#define GBTS_SERVER_CORE_MONITOR_H

#include <pthread.h>
#include <stdatomic.h>

#include "proto/seed_monitor.h"
#include "server/core/request.h"

struct monitor {
    pthread_mutex_t lock; // for the next two, and for changing the two after them
    const struct loaded_detector *detector;
    struct seed_monitor samples;
    atomic_uint_fast64_t paid_until; // uv_hrtime: each seed that is taken moves it on
    atomic_bool has_news;

    struct monitor_reading reading;
    uint64_t next_review;
    struct {
        bool is_told;
        uint64_t quiet_until;
    } causes[LOSS_CAUSES];
};

void monitor_init(struct monitor *monitor);
// Forgets everything, and from now on heeds only the requests for this detector.
void monitor_restart(struct monitor *monitor, const struct loaded_detector *detector);

// The columns that it needs of the request's next result, whichever the caller chose; none while it has enough samples.
// Safe from any thread.
column_set monitor_wants(const struct monitor *monitor, const struct request *request);
// For a good result, whose event had those spare columns. Safe from any thread. For an event that is not sampled, it
// only reads the clock.
void monitor_offer(struct monitor *monitor, const struct request *request, const struct engine_result *result,
                   column_set spare_columns);

// Brings the reading up to date, and logs what has changed.
void monitor_review(struct monitor *monitor, uint64_t now);
// Does so once a second.
void monitor_tick(struct monitor *monitor, uint64_t now);

#endif
