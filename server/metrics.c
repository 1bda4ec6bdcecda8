#include "server/metrics.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/server.h"

static const double second_bounds[] = {0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025,   0.05,
                                       0.1,    0.25,    0.5,    1,     2.5,    5,     10,   INFINITY};
static const double event_bounds[] = {1, 2, 4, 8, 16, 32, 64, 256, 1024, INFINITY};
_Static_assert(sizeof second_bounds <= MAX_BUCKETS * sizeof(double) && sizeof event_bounds <= sizeof second_bounds,
               "a histogram has a count for every bound");

static void observe(struct histogram *histogram, const double *bounds, double value)
{
    size_t bucket = 0;
    while (value > bounds[bucket])
        bucket++;
    histogram->counts[bucket]++;
    histogram->sum += value;
}

uint64_t histogram_count(const struct histogram *histogram)
{
    uint64_t count = 0;
    for (size_t bucket = 0; bucket < MAX_BUCKETS; bucket++)
        count += histogram->counts[bucket];
    return count;
}

void metrics_count_reply(struct metrics *metrics, const struct request *request, const struct outcome *outcome)
{
    if (request_is_inquiry(request))
        return;
    metrics->requests_by_code[outcome->code]++;
    if (outcome->batch_events > 0)
        observe(&metrics->batch_events, event_bounds, outcome->batch_events);
    if (outcome->code == GBTS__CODE__OK || outcome->code == GBTS__CODE__EXPIRED)
        observe(&metrics->queue_seconds, second_bounds, outcome->queue_us / 1e6);
    if (outcome->code != GBTS__CODE__OK) {
        metrics->events_by_code[outcome->code] += request->event_count;
        return;
    }
    for (int code = 0; code < CODE_COUNT; code++)
        metrics->events_by_code[code] += outcome->events_by_code[code];
    observe(&metrics->request_seconds, second_bounds, microseconds_between(request->arrival, uv_hrtime()) / 1e6);
    observe(&metrics->compute_seconds, second_bounds, outcome->compute_us / 1e6);
}

static void write_head(FILE *stream, const char *name, const char *type, const char *help)
{
    fprintf(stream, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_gauge(FILE *stream, const char *name, uint64_t value, const char *help)
{
    write_head(stream, name, "gauge", help);
    fprintf(stream, "%s %" PRIu64 "\n", name, value);
}

static void write_counter(FILE *stream, const char *name, uint64_t value, const char *help)
{
    write_head(stream, name, "counter", help);
    fprintf(stream, "%s %" PRIu64 "\n", name, value);
}

// Every code has its series from the start, so that a rate sees the first of its kind.
static void write_by_code(FILE *stream, const char *name, const char *label, const uint64_t *counts, const char *help)
{
    write_head(stream, name, "counter", help);
    for (int code = GBTS__CODE__OK; code < CODE_COUNT; code++) {
        const ProtobufCEnumValue *value = protobuf_c_enum_descriptor_get_value(&gbts__code__descriptor, code);
        if (!value)
            continue;
        fprintf(stream, "%s{%s=\"", name, label);
        for (const char *letter = value->name; *letter; letter++)
            fputc(tolower((unsigned char)*letter), stream);
        fprintf(stream, "\"} %" PRIu64 "\n", counts[code]);
    }
}

static void write_histogram(FILE *stream, const char *name, const struct histogram *histogram, const double *bounds,
                            const char *help)
{
    write_head(stream, name, "histogram", help);
    uint64_t count = histogram->counts[0];
    for (size_t bucket = 0; isfinite(bounds[bucket]); count += histogram->counts[++bucket])
        fprintf(stream, "%s_bucket{le=\"%g\"} %" PRIu64 "\n", name, bounds[bucket], count);
    fprintf(stream, "%s_bucket{le=\"+Inf\"} %" PRIu64 "\n", name, count);
    fprintf(stream, "%s_sum %.17g\n%s_count %" PRIu64 "\n", name, histogram->sum, name, count);
}

// The driver chooses this text, and one stray byte would spoil the whole scrape.
static void write_label_value(FILE *stream, const char *text)
{
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            fputc('\\', stream);
        fputc(*text >= ' ' && *text <= '~' ? *text : '?', stream);
    }
}

static void write_info(FILE *stream, const struct server *server, const struct engine_info *info)
{
    write_head(stream, "gbts_info", "gauge", "What the daemon runs and serves. Always 1.");
    fprintf(stream, "gbts_info{version=\"%s\",backend=\"%s\",device=\"", GBTS_VERSION, backend_name(info->backend));
    write_label_value(stream, info->device);
    fprintf(stream, "\",geometry=\"%016" PRIx64 "\",conditions=\"%016" PRIx64 "\",settings=\"%016" PRIx64 "\"} 1\n",
            server->detector->geometry_version, server->detector->conditions_version, server->terms.settings_version);
}

static void write_resident_memory(FILE *stream)
{
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file)
        return;
    char line[256];
    const char *resident = fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    fclose(file);
    if (resident)
        write_gauge(stream, "process_resident_memory_bytes",
                    strtoull(resident, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE), "Resident memory of the process.");
}

static void write_counts(FILE *stream, const struct metrics *metrics)
{
    write_by_code(stream, "gbts_events_total", "status", metrics->events_by_code,
                  "Events answered, by their own code or by that of their refused request.");
    write_by_code(stream, "gbts_requests_total", "code", metrics->requests_by_code,
                  "Requests answered, other than HELLO and STATUS.");
    write_histogram(stream, "gbts_request_seconds", &metrics->request_seconds, second_bounds,
                    "From arrival to reply, for requests that were computed.");
    write_histogram(stream, "gbts_queue_seconds", &metrics->queue_seconds, second_bounds,
                    "The wait for a slot, for requests that were computed or expired.");
    write_histogram(stream, "gbts_compute_seconds", &metrics->compute_seconds, second_bounds,
                    "Compute time of each request's batch.");
    write_histogram(stream, "gbts_batch_events", &metrics->batch_events, event_bounds, "Events in each batch.");
    write_head(stream, "gbts_reloads_total", "counter", "Reloads of the detector and the allowed keys.");
    fprintf(stream, "gbts_reloads_total{result=\"ok\"} %" PRIu64 "\n", metrics->reloads);
    fprintf(stream, "gbts_reloads_total{result=\"failed\"} %" PRIu64 "\n", metrics->failed_reloads);
}

void metrics_write(FILE *stream, struct server *server)
{
    struct engine_info info;
    engine_get_info(server->engine, &info);
    struct scheduler_load load = scheduler_get_load(&server->scheduler);
    write_info(stream, server, &info);
    write_counts(stream, &server->metrics);
    write_gauge(stream, "gbts_ready", !server_is_stopping(server), "1 while the daemon takes new work.");
    write_gauge(stream, "gbts_reload_owed", reload_is_owed(&server->reload),
                "1 while the last reload that was asked for has failed or has not ended.");
    write_gauge(stream, "gbts_queued_requests", load.queued_requests, "Requests that wait for a slot.");
    write_gauge(stream, "gbts_queued_bytes", load.queued_bytes, "Size of the requests that wait for a slot.");
    write_gauge(stream, "gbts_clients", server->clients.count, "Clients heard from within client-idle-ms.");
    write_gauge(stream, "gbts_slots", info.slots, "Batches that can run at once.");
    write_gauge(stream, "gbts_busy_slots", load.busy_workers, "Batches that are running.");
    write_gauge(stream, "gbts_arena_bytes", info.arena_bytes, "The most working memory that a launch can have.");
    write_gauge(stream, "gbts_arena_high_water_bytes", info.arena_high_water_bytes,
                "The most working memory that a launch has needed.");
    write_gauge(stream, "gbts_device_bytes", info.device_bytes, "Memory that the engine holds on the device.");
    write_counter(stream, "gbts_reruns_total", info.reruns, "Events that outgrew their room and ran again alone.");
    write_counter(stream, "gbts_refused_keys_total", server->listener.access.refusals,
                  "Handshakes and requests with a key that is not allowed.");
    struct failed_event_counts kept = failed_events_count(server->failed_events);
    write_counter(stream, "gbts_saved_events_total", kept.saved, "Failed events that were written to disk.");
    write_counter(stream, "gbts_unsaved_events_total", kept.left_out,
                  "Failed events that should have been, and were not.");
    write_gauge(stream, "process_start_time_seconds", (uint64_t)server->metrics.start_date,
                "When the daemon started, in seconds since 1970.");
    write_resident_memory(stream);
}
