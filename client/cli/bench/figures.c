#include "client/cli/bench/figures.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "client/toolkit/files/array.h"

static void report_rounded(struct report *report, const char *name, double value, double steps_per_unit)
{
    report_number(report, name, round(value * steps_per_unit) / steps_per_unit);
}

static int compare_counts(const void *left, const void *right)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return ORDER(a, b);
}

// Returns the median of the rounds' requests a second.
static double report_rates(struct report *report, const struct samples *samples, const struct load_options *options,
                           uint64_t batch)
{
    size_t replies[MAX_ROUNDS] = {0}, rounds = options->rounds;
    for (size_t i = 0; i < samples->count; i++)
        replies[samples->items[i].round]++;
    qsort(replies, rounds, sizeof *replies, compare_counts);
    size_t middle_two = replies[(rounds - 1) / 2] + replies[rounds / 2];
    double median = (double)middle_two / 2;
    double rate_per_reply = (double)batch / options->duration;
    report_rounded(report, "events_per_second", median * rate_per_reply, 10);
    report_rounded(report, "events_per_second_min", (double)replies[0] * rate_per_reply, 10);
    report_rounded(report, "events_per_second_max", (double)replies[rounds - 1] * rate_per_reply, 10);
    return median / options->duration;
}

static int compare_values(const void *left, const void *right, void *context)
{
    enum sample_value value = *(const enum sample_value *)context;
    float a = ((const struct sample *)left)->values[value], b = ((const struct sample *)right)->values[value];
    return ORDER(a, b);
}

static void sort_by(struct samples *samples, enum sample_value value)
{
    qsort_r(samples->items, samples->count, sizeof *samples->items, compare_values, &value);
}

// The smallest value that at least that share of the sorted samples do not exceed.
static double percentile(const struct samples *samples, enum sample_value value, size_t per_mille)
{
    return samples->items[(samples->count * per_mille + 999) / 1000 - 1].values[value];
}

static void report_latencies(struct report *report, struct samples *samples)
{
    static const struct {
        const char *name;
        size_t per_mille;
    } rows[] = {{"latency_p50_ms", 500},
                {"latency_p90_ms", 900},
                {"latency_p99_ms", 990},
                {"latency_p999_ms", 999},
                {"latency_max_ms", 1000}};
    sort_by(samples, SAMPLE_LATENCY_MS);
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        report_rounded(report, rows[i].name, percentile(samples, SAMPLE_LATENCY_MS, rows[i].per_mille), 1e3);
}

static void report_median(struct report *report, const char *name, struct samples *samples, enum sample_value value)
{
    sort_by(samples, value);
    report_rounded(report, name, percentile(samples, value, 500), 1e3);
}

// The name is a server's text, and only its letters and digits go into the figure's.
static void report_stage(struct report *report, const struct stage_sum *stage)
{
    char name[96];
    snprintf(name, sizeof name, "stage_%.64s_mean_ms", stage->name);
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = '_';
    report_rounded(report, name, stage->ms / (double)stage->replies, 1e4);
}

static double mean(const struct samples *samples, enum sample_value value)
{
    double sum = 0;
    for (size_t i = 0; i < samples->count; i++)
        sum += samples->items[i].values[value];
    return sum / (double)samples->count;
}

void figures_report(struct report *report, struct samples *samples, const struct load_options *options, uint64_t batch)
{
    double requests_per_second = report_rates(report, samples, options, batch);
    report_latencies(report, samples);
    report_rounded(report, "sent_mb_per_second", mean(samples, SAMPLE_SENT_BYTES) * requests_per_second / 1e6, 10);
    report_rounded(report, "received_mb_per_second", mean(samples, SAMPLE_RECEIVED_BYTES) * requests_per_second / 1e6,
                   10);
    report_rounded(report, "request_bytes", mean(samples, SAMPLE_SENT_BYTES), 1);
    report_rounded(report, "reply_bytes", mean(samples, SAMPLE_RECEIVED_BYTES), 1);
    report_number(report, "timed_events", (double)(samples->count * batch));
}

void figures_report_processor(struct report *report, const char *name, double seconds, double events)
{
    if (seconds > 0 && events > 0)
        report_rounded(report, name, seconds / events * 1e6, 10);
}

void figures_report_server(struct report *report, struct samples *samples)
{
    report_number(report, "busy_replies", (double)samples->busy);
    report_median(report, "queue_p50_ms", samples, SAMPLE_QUEUE_MS);
    report_median(report, "copy_p50_ms", samples, SAMPLE_COPY_MS);
    report_median(report, "compute_p50_ms", samples, SAMPLE_COMPUTE_MS);
    for (size_t i = 0; i < MAX_STAGES && samples->stages[i].name; i++)
        report_stage(report, &samples->stages[i]);
}
