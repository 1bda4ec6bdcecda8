// What a daemon's process uses, and caps on it. Every function fails the test when it cannot do its job.
#ifndef GBTS_TESTS_SUPPORT_PROCESS_H
#define GBTS_TESTS_SUPPORT_PROCESS_H

#include "tests/support/daemon.h"
#include "tests/support/runner.h"

// A sanitizer holds freed memory back and maps terabytes, so under one no memory is judged or capped.
// This says so, and is for use while the suite is being built.
void process_tell_skipped(const char *what);

double process_cpu_seconds(const struct test_daemon *daemon);
// Only the soft limit, so that it can be raised again.
void process_limit_descriptors(const struct test_daemon *daemon, unsigned limit);

bool process_memory_is_judged(void);
double process_resident_mb(const struct test_daemon *daemon);
// The most memory that it has ever had resident.
double process_peak_mb(const struct test_daemon *daemon);
void process_assert_growth(const struct test_daemon *daemon, double earlier_peak_mb, double most_mb);

// Allocations fail once it has grown by that much, and it is killed once it has computed for that long.
void process_cap(const struct test_daemon *daemon, double more_mb, unsigned seconds);

#endif
