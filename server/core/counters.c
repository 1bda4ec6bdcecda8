#include "server/core/counters.h"

#include <math.h>
#include <uv.h>

static const double second_bounds[] = {0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025,   0.05,
                                       0.1,    0.25,    0.5,    1,     2.5,    5,     10,   INFINITY};
static const double event_bounds[] = {1, 2, 4, 8, 16, 32, 64, 256, 1024, INFINITY};
_Static_assert(sizeof second_bounds <= MAX_BUCKETS * sizeof(double) && sizeof event_bounds <= sizeof second_bounds,
               "a histogram has a count for every bound");

void counters_init(struct counters *counters)
{
    *counters = (struct counters){
        .request_seconds.bounds = second_bounds,
        .queue_seconds.bounds = second_bounds,
        .compute_seconds.bounds = second_bounds,
        .batch_events.bounds = event_bounds,
    };
}

static void observe(struct histogram *histogram, double value)
{
    size_t bucket = 0;
    while (value > histogram->bounds[bucket])
        bucket++;
    histogram->counts[bucket]++;
    histogram->count++;
    histogram->sum += value;
}

void counters_add_reply(struct counters *counters, const struct request *request, const struct outcome *outcome)
{
    if (request_is_inquiry(request))
        return;
    counters->requests_by_code[outcome->code]++;
    if (outcome->batch_events > 0)
        observe(&counters->batch_events, outcome->batch_events);
    if (outcome->code == GBTS__CODE__OK || outcome->code == GBTS__CODE__EXPIRED)
        observe(&counters->queue_seconds, outcome->queue_us / 1e6);
    if (outcome->code != GBTS__CODE__OK) {
        counters->refused_requests++;
        counters->events_by_code[outcome->code] += request->event_count;
        return;
    }
    counters->computed_events += request->event_count;
    for (int code = 0; code < CODE_COUNT; code++)
        counters->events_by_code[code] += outcome->events_by_code[code];
    observe(&counters->request_seconds, microseconds_between(request->arrival, uv_hrtime()) / 1e6);
    observe(&counters->compute_seconds, outcome->timing.compute_us / 1e6);
}
