#include "server/core/log.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "proto/support/escape.h"

enum {
    TEXT_BYTES = 2048,
    FRAME_BYTES = 128, // for all that is written around a text
    LIMITED_LINES_PER_SECOND = 10,
    PATIENCE_MS = 100, // with a full log, for the rare lines that no peer can cause
};

static const char *const level_names[] = {"error", "warning", "info", "debug"};
static enum log_level threshold = LOG_INFO;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // of the next two
static unsigned long lost_lines;
// One for each level, so that a flood of refusals cannot hide a warning.
static struct limiter {
    time_t second;
    unsigned written;
    unsigned long left_out;
} limiters[LOG_DEBUG + 1];

void log_set_level(enum log_level level)
{
    threshold = level;
}

// A log that cannot be written is no reason to stop serving. A pipe that polls as writable takes PIPE_BUF bytes at
// once. O_NONBLOCK would do too, but would change the descriptor for every process that shares it.
static void write_text(enum log_level level, const char *text, int patience_ms)
{
    char escaped[PIPE_BUF - FRAME_BYTES], lines[PIPE_BUF];
    escape_controls(text, escaped, sizeof escaped);
    int size = 0;
    if (lost_lines > 0)
        size = snprintf(lines, sizeof lines, "gbtsd: warning: %lu lines were lost, as the log was full\n", lost_lines);
    size += snprintf(lines + size, sizeof lines - (size_t)size, "gbtsd: %s: %s\n", level_names[level], escaped);
    struct pollfd log = {.fd = STDERR_FILENO, .events = POLLOUT};
    int ready = (int)TEMP_FAILURE_RETRY(poll(&log, 1, patience_ms));
    // poll itself can fail for want of memory, and that line is the one most wanted.
    bool written = ready != 0 && TEMP_FAILURE_RETRY(write(log.fd, lines, (size_t)size)) == size;
    lost_lines = written ? 0 : lost_lines + 1;
}

static bool limiter_allows(enum log_level level)
{
    struct limiter *limiter = &limiters[level];
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (now.tv_sec != limiter->second) {
        char text[FRAME_BYTES];
        snprintf(text, sizeof text, "%lu lines about requests were left out", limiter->left_out);
        if (limiter->left_out > 0)
            write_text(level, text, 0);
        *limiter = (struct limiter){.second = now.tv_sec};
    }
    bool allowed = limiter->written < LIMITED_LINES_PER_SECOND;
    limiter->written += allowed;
    limiter->left_out += !allowed;
    return allowed;
}

static void write_line(enum log_level level, bool limited, const char *format, va_list arguments)
{
    pthread_mutex_lock(&lock);
    if (!limited || limiter_allows(level)) {
        char text[TEXT_BYTES];
        vsnprintf(text, sizeof text, format, arguments);
        write_text(level, text, limited ? 0 : PATIENCE_MS);
    }
    pthread_mutex_unlock(&lock);
}

void log_always(enum log_level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(level, false, format, arguments);
    va_end(arguments);
}

void log_line(enum log_level level, const char *format, ...)
{
    if (level > threshold)
        return;
    va_list arguments;
    va_start(arguments, format);
    write_line(level, false, format, arguments);
    va_end(arguments);
}

void log_limited(enum log_level level, const char *format, ...)
{
    if (level > threshold)
        return;
    va_list arguments;
    va_start(arguments, format);
    write_line(level, true, format, arguments);
    va_end(arguments);
}
