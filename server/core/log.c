#include "server/core/log.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "proto/support/escape.h"

enum {
    TEXT_BYTES = 2048,
    PREFIX_BYTES = 128, // for all that is written before a text
    LIMITED_LINES_PER_SECOND = 10,
    CONNECTION_LINES_AT_ONCE = 100,
    FULL_LOG_WAIT_MS = 100, // only for the rare lines that no peer can cause
};

static const char *const level_names[] = {"error", "warning", "info", "debug"};
static enum log_level threshold = LOG_INFO;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // of the next two
static unsigned long lost_lines;
// Token buckets. Each level has its own, so that a flood of refusals cannot hide a warning.
static struct limiter {
    time_t spent;
    time_t second; // of the last refill
    unsigned long left_out;
} limiters[LOG_POLICIES][LOG_LEVELS];

void log_set_level(enum log_level level)
{
    threshold = level;
}

// A log that cannot be written is no reason to stop serving. A pipe that polls as writable takes PIPE_BUF bytes at
// once. O_NONBLOCK would do too, but would change the descriptor for every process that shares it.
static void write_text(enum log_level level, const char *text, int wait_ms)
{
    char escaped[PIPE_BUF - PREFIX_BYTES], lines[PIPE_BUF];
    escape_controls(text, escaped, sizeof escaped);
    int size = 0;
    if (lost_lines > 0)
        size = snprintf(lines, sizeof lines, "gbtsd: warning: %lu lines were lost, as the log was full\n", lost_lines);
    size += snprintf(lines + size, sizeof lines - (size_t)size, "gbtsd: %s: %s\n", level_names[level], escaped);
    struct pollfd log = {.fd = STDERR_FILENO, .events = POLLOUT};
    int ready = (int)TEMP_FAILURE_RETRY(poll(&log, 1, wait_ms));
    // poll itself can fail for want of memory, and that line is the one most wanted.
    bool written = ready != 0 && TEMP_FAILURE_RETRY(write(log.fd, lines, (size_t)size)) == size;
    lost_lines = written ? 0 : lost_lines + 1;
}

static void refill(enum log_policy policy, enum log_level level)
{
    static const char *const subjects[] = {
        [LOG_ABOUT_REQUEST] = "requests", "refused connections", "dropped connections"};
    struct limiter *limiter = &limiters[policy][level];
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (now.tv_sec == limiter->second)
        return;
    if (limiter->left_out > 0) {
        char text[PREFIX_BYTES];
        snprintf(text, sizeof text, "%lu lines about %s were left out", limiter->left_out, subjects[policy]);
        write_text(level, text, 0);
    }
    time_t earned = (now.tv_sec - limiter->second) * LIMITED_LINES_PER_SECOND;
    *limiter = (struct limiter){.spent = MAX(0, limiter->spent - earned), .second = now.tv_sec};
}

static bool take_token(enum log_policy policy, enum log_level level)
{
    refill(policy, level);
    struct limiter *limiter = &limiters[policy][level];
    bool taken = limiter->spent < (policy == LOG_ABOUT_REQUEST ? LIMITED_LINES_PER_SECOND : CONNECTION_LINES_AT_ONCE);
    limiter->spent += taken;
    limiter->left_out += !taken;
    return taken;
}

void log_tick(void)
{
    pthread_mutex_lock(&lock);
    for (enum log_policy policy = LOG_ABOUT_REQUEST; policy < LOG_POLICIES; policy++)
        for (enum log_level level = LOG_ERROR; level < LOG_LEVELS; level++)
            refill(policy, level);
    pthread_mutex_unlock(&lock);
}

void log_write(enum log_policy policy, enum log_level level, const char *format, ...)
{
    if (level > threshold && policy != LOG_AT_ANY_LEVEL)
        return;
    bool limited = policy >= LOG_ABOUT_REQUEST;
    pthread_mutex_lock(&lock);
    if (!limited || take_token(policy, level)) {
        char text[TEXT_BYTES];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(text, sizeof text, format, arguments);
        va_end(arguments);
        write_text(level, text, limited ? 0 : FULL_LOG_WAIT_MS);
    }
    pthread_mutex_unlock(&lock);
}
