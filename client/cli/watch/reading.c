#include "client/cli/watch/reading.h"

#include <math.h>

// A generous bound on the difference in rate between two machines' clocks.
#define CLOCK_DRIFT 0.01
#define CLOCK_JITTER 0.001 // seconds

static const char *const counter_names[COUNTERS] = {
    "events",          "failed_events",  "requests",          "refused_requests",
    "served_requests", "served_seconds", "dequeued_requests", "dequeued_seconds"};
const char *const gauge_names[GAUGES] = {"queued_requests", "queued_bytes", "busy_slots", "slots", "clients"};

static double fact(const gbts_reply *reply, const char *name)
{
    double value;
    return gbts_fact_number(reply, name, &value) == GBTS_OK ? value : 0;
}

struct snapshot snapshot_of(const gbts_reply *status, double asked, double answered)
{
    struct snapshot snapshot = {asked, answered, .uptime = fact(status, "uptime_seconds")};
    for (int i = 0; i < COUNTERS; i++)
        snapshot.counters[i] = fact(status, counter_names[i]);
    for (int i = 0; i < GAUGES; i++)
        snapshot.gauges[i] = fact(status, gauge_names[i]);
    return snapshot;
}

// A restart shows as a counter that fell, or as an uptime that grew by less than the time between the two polls.
static bool is_new_process(const struct snapshot *before, const struct snapshot *now)
{
    for (int i = 0; i < COUNTERS; i++)
        if (now->counters[i] < before->counters[i])
            return true;
    return now->uptime - before->uptime < (now->asked - before->answered) * (1 - CLOCK_DRIFT) - CLOCK_JITTER;
}

struct reading reading_between(const struct snapshot *before, const struct snapshot *now)
{
    static const struct snapshot start;
    bool is_first = before->answered == 0;
    struct reading reading = {.has_restarted = !is_first && is_new_process(before, now)};
    if (reading.has_restarted)
        before = &start;
    reading.seconds = is_first || now->uptime <= before->uptime ? NAN : now->uptime - before->uptime;
    for (int i = 0; i < COUNTERS; i++)
        reading.rates[i] = (now->counters[i] - before->counters[i]) / reading.seconds;
    for (int i = 0; i < GAUGES; i++)
        reading.gauges[i] = now->gauges[i];
    return reading;
}

static double mean_ms(double seconds, double count)
{
    return count > 0 ? 1e3 * seconds / count : NAN;
}

double reading_latency_ms(const struct reading *reading)
{
    return mean_ms(reading->rates[COUNTER_SERVED_SECONDS], reading->rates[COUNTER_SERVED]);
}

double reading_wait_ms(const struct reading *reading)
{
    return mean_ms(reading->rates[COUNTER_DEQUEUED_SECONDS], reading->rates[COUNTER_DEQUEUED]);
}

struct reading reading_total(const struct reading *readings, size_t count)
{
    struct reading total = {.server = "all"};
    bool has_rates = false;
    for (const struct reading *reading = readings; reading < readings + count; reading++) {
        if (reading->error)
            continue;
        for (int i = 0; i < GAUGES; i++)
            total.gauges[i] += reading->gauges[i];
        for (int i = 0; i < COUNTERS && !isnan(reading->seconds); i++)
            total.rates[i] += reading->rates[i];
        has_rates |= !isnan(reading->seconds);
    }
    for (int i = 0; i < COUNTERS && !has_rates; i++)
        total.rates[i] = NAN;
    return total;
}
