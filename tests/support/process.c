#include "tests/support/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

enum {
    SANITIZER_SLOWNESS = 20
};

static const bool sanitized = sizeof GBTS_SANITIZERS > 1;

void process_tell_skipped(const char *what)
{
    if (sanitized)
        test_skip(what, "a sanitizer manages the memory");
}

double process_cpu_seconds(const struct test_daemon *daemon)
{
    clockid_t clock;
    struct timespec used = {0};
    ck_assert(clock_getcpuclockid(test_daemon_pid(daemon), &clock) == 0 && clock_gettime(clock, &used) == 0);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

void process_limit_descriptors(const struct test_daemon *daemon, unsigned limit)
{
    struct rlimit limits;
    ck_assert_int_eq(prlimit(test_daemon_pid(daemon), RLIMIT_NOFILE, NULL, &limits), 0);
    limits.rlim_cur = limit;
    ck_assert_int_eq(prlimit(test_daemon_pid(daemon), RLIMIT_NOFILE, &limits, NULL), 0);
}

bool process_memory_is_judged(void)
{
    return !sanitized;
}

static double status_mb(const struct test_daemon *daemon, const char *field)
{
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/status", (int)test_daemon_pid(daemon));
    FILE *file = fopen(line, "r");
    ck_assert_ptr_nonnull(file);
    double kb = 0;
    while (fgets(line, sizeof line, file))
        if (strncmp(line, field, strlen(field)) == 0)
            kb = strtod(line + strlen(field), NULL);
    fclose(file);
    ck_assert_msg(kb > 0, "the daemon's status has no %s", field);
    return kb / 1024;
}

double process_resident_mb(const struct test_daemon *daemon)
{
    return status_mb(daemon, "VmRSS:");
}

double process_peak_mb(const struct test_daemon *daemon)
{
    return status_mb(daemon, "VmHWM:");
}

void process_assert_growth(const struct test_daemon *daemon, double earlier_peak_mb, double most_mb)
{
    double now = process_peak_mb(daemon);
    ck_assert_msg(sanitized || now <= earlier_peak_mb + most_mb, "the daemon grew from %.1f to %.1f MiB",
                  earlier_peak_mb, now);
}

void process_cap(const struct test_daemon *daemon, double more_mb, unsigned seconds)
{
    rlim_t time = (rlim_t)seconds * (sanitized ? SANITIZER_SLOWNESS : 1);
    ck_assert_int_eq(prlimit(test_daemon_pid(daemon), RLIMIT_CPU, &(struct rlimit){time, time}, NULL), 0);
    if (sanitized)
        return;
    rlim_t bytes = (rlim_t)(status_mb(daemon, "VmData:") + more_mb) << 20;
    ck_assert_int_eq(prlimit(test_daemon_pid(daemon), RLIMIT_DATA, &(struct rlimit){bytes, bytes}, NULL), 0);
}
