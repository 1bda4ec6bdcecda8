#include "server/admin/metrics.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <uv.h>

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

static void write_histogram(FILE *stream, const char *name, const struct histogram *histogram, const char *help)
{
    write_head(stream, name, "histogram", help);
    uint64_t count = histogram->counts[0];
    for (size_t bucket = 0; isfinite(histogram->bounds[bucket]); count += histogram->counts[++bucket])
        fprintf(stream, "%s_bucket{le=\"%g\"} %" PRIu64 "\n", name, histogram->bounds[bucket], count);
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

static void write_info(FILE *stream, const struct status *status)
{
    write_head(stream, "gbts_info", "gauge", "What the daemon runs and serves. Always 1.");
    fprintf(stream, "gbts_info{version=\"%s\",backend=\"%s\",device=\"", GBTS_VERSION,
            engine_backend_facts(status->engine.backend).name);
    write_label_value(stream, status->engine.device);
    fprintf(stream, "\",geometry=\"%016" PRIx64 "\",conditions=\"%016" PRIx64 "\",settings=\"%016" PRIx64 "\"} 1\n",
            status->detector->geometry_version, status->detector->conditions_version, status->settings_version);
}

static void write_resident_memory(FILE *stream)
{
    size_t bytes;
    if (uv_resident_set_memory(&bytes) == 0)
        write_gauge(stream, "process_resident_memory_bytes", bytes, "Resident memory of the process.");
}

static void write_counts(FILE *stream, const struct counters *counters)
{
    write_by_code(stream, "gbts_events_total", "status", counters->events_by_code,
                  "Events answered, by their own code or by that of their refused request.");
    write_by_code(stream, "gbts_requests_total", "code", counters->requests_by_code,
                  "Requests answered, other than HELLO and STATUS.");
    write_histogram(stream, "gbts_request_seconds", &counters->request_seconds,
                    "From arrival to reply, for requests that were computed.");
    write_histogram(stream, "gbts_queue_seconds", &counters->queue_seconds,
                    "The wait for a slot, for requests that were computed or expired.");
    write_histogram(stream, "gbts_compute_seconds", &counters->compute_seconds,
                    "Compute time of each request's batch.");
    write_histogram(stream, "gbts_batch_events", &counters->batch_events, "Events in each batch.");
    write_head(stream, "gbts_reloads_total", "counter", "Reloads of the detector and the allowed keys.");
    fprintf(stream, "gbts_reloads_total{result=\"ok\"} %" PRIu64 "\n", counters->reloads);
    fprintf(stream, "gbts_reloads_total{result=\"failed\"} %" PRIu64 "\n", counters->failed_reloads);
#define WRITE_COUNTER(name, help) write_counter(stream, "gbts_" #name "_total", counters->name, help);
    DAEMON_COUNTERS(WRITE_COUNTER)
}

static void write_figure(FILE *stream, const char *name, double value, const char *help)
{
    write_head(stream, name, "gauge", help);
    if (isnan(value))
        fprintf(stream, "%s NaN\n", name);
    else
        fprintf(stream, "%s %.6g\n", name, value);
}

static void write_seeds(FILE *stream, const struct status *status)
{
    const struct monitor_reading *reading = &status->seeds;
    const Gbts__Calibration *calibration = loaded_calibration(status->detector);
    // Prometheus wants base units.
    const double meters_per_mm = 1e-3;
    write_figure(stream, "gbts_beam_offset_x_meters", reading->beam_offset_x * meters_per_mm,
                 "Where recent tracks come from in x, seen from the beam that their requests used.");
    write_figure(stream, "gbts_beam_offset_y_meters", reading->beam_offset_y * meters_per_mm, "The same in y.");
    write_figure(stream, "gbts_residual_scale", reading->residual_scale,
                 "How far recent hits lie from their tracks, in units of their errors.");
    write_figure(stream, "gbts_seeds_per_node", reading->seeds_per_node,
                 "Recent seeds of four hits or more, for each node.");
    write_figure(stream, "gbts_calibrated_seeds_per_node",
                 calibration && calibration->seeds_per_node > 0 ? calibration->seeds_per_node : NAN,
                 "What the calibration's events gave.");
    write_head(stream, "gbts_losing_tracks", "gauge", "1 while this has left what the conditions assume.");
    for (int cause = 0; cause < LOSS_CAUSES; cause++)
        fprintf(stream, "gbts_losing_tracks{cause=\"%s\"} %d\n", loss_cause_names[cause], reading->losing[cause]);
}

void metrics_write(FILE *stream, const struct status *status)
{
    write_info(stream, status);
    write_counts(stream, status->counters);
    write_counter(stream, "gbts_reruns_total", status->engine.reruns,
                  "Events that outgrew their buffers and ran again alone.");
#define WRITE_GAUGE(name, help) write_gauge(stream, "gbts_" #name, status->name, help);
    DAEMON_GAUGES(WRITE_GAUGE)
    write_seeds(stream, status);
    write_gauge(stream, "process_start_time_seconds", (uint64_t)status->start_date,
                "When the daemon started, in seconds since 1970.");
    write_head(stream, "process_cpu_seconds_total", "counter", "Processor time of all threads, in the kernel too.");
    fprintf(stream, "process_cpu_seconds_total %.6f\n", status->processor_seconds);
    write_resident_memory(stream);
}
