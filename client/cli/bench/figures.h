// A benchmark's figures, worked out from its samples.
#ifndef GBTS_CLIENT_CLI_BENCH_FIGURES_H
#define GBTS_CLIENT_CLI_BENCH_FIGURES_H

#include "client/cli/bench/samples.h"
#include "client/cli/report.h"

// There is at least one sample, and each stands for `batch` events. Reorders the samples.
void figures_report(struct report *report, struct samples *samples, const struct load_options *options, uint64_t batch);
// Microseconds for each event. Nothing, if either number is unknown and so 0.
void figures_report_processor(struct report *report, const char *name, double seconds, double events);
// Where the server's time went.
void figures_report_server(struct report *report, struct samples *samples);

#endif
