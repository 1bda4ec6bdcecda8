#include "server/core/log.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "proto/support/count_of.h"
#include "proto/support/escape.h"

enum {
    TEXT_BYTES = 2048,
    FRAME_BYTES = 128, // for all that is written around a text
    LIMITED_LINES_PER_SECOND = 10,
    CONNECTION_LINES_AT_ONCE = 100,
    PATIENCE_MS = 100, // with a full log, for the rare lines that no peer can cause
};

static const char *const level_names[] = {"error", "warning", "info", "debug"};
static enum log_level threshold = LOG_INFO;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // of the next two
static unsigned long lost_lines;
// Token buckets: one for each level, so that a flood of refusals cannot hide a warning, and then one for each fate.
static struct limiter {
    enum log_level level;
    const char *subject;
    time_t capacity, tokens;
    time_t second; // of the last refill
    unsigned long left_out;
} limiters[] = {
    {LOG_ERROR, "requests", .capacity = LIMITED_LINES_PER_SECOND},
    {LOG_WARNING, "requests", .capacity = LIMITED_LINES_PER_SECOND},
    {LOG_INFO, "requests", .capacity = LIMITED_LINES_PER_SECOND},
    {LOG_DEBUG, "requests", .capacity = LIMITED_LINES_PER_SECOND},
    {LOG_WARNING, "refused connections", .capacity = CONNECTION_LINES_AT_ONCE},
    {LOG_WARNING, "dropped connections", .capacity = CONNECTION_LINES_AT_ONCE},
};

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

static void refill(struct limiter *limiter)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (now.tv_sec == limiter->second)
        return;
    time_t earned = limiter->second ? (now.tv_sec - limiter->second) * LIMITED_LINES_PER_SECOND : limiter->capacity;
    limiter->tokens = MIN(limiter->capacity, limiter->tokens + earned);
    limiter->second = now.tv_sec;
    if (limiter->left_out == 0)
        return;
    char text[FRAME_BYTES];
    snprintf(text, sizeof text, "%lu lines about %s were left out", limiter->left_out, limiter->subject);
    write_text(limiter->level, text, 0);
    limiter->left_out = 0;
}

static bool take_token(struct limiter *limiter)
{
    refill(limiter);
    bool taken = limiter->tokens > 0;
    limiter->tokens -= taken;
    limiter->left_out += !taken;
    return taken;
}

void log_tick(void)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < COUNT_OF(limiters); i++)
        refill(&limiters[i]);
    pthread_mutex_unlock(&lock);
}

// The limiter may be NULL.
static void write_line(enum log_level level, struct limiter *limiter, const char *start, const char *format,
                       va_list arguments)
{
    pthread_mutex_lock(&lock);
    if (!limiter || take_token(limiter)) {
        char text[TEXT_BYTES], *rest = stpcpy(text, start);
        vsnprintf(rest, sizeof text - (size_t)(rest - text), format, arguments);
        write_text(level, text, limiter ? 0 : PATIENCE_MS);
    }
    pthread_mutex_unlock(&lock);
}

void log_always(enum log_level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(level, NULL, "", format, arguments);
    va_end(arguments);
}

void log_line(enum log_level level, const char *format, ...)
{
    if (level > threshold)
        return;
    va_list arguments;
    va_start(arguments, format);
    write_line(level, NULL, "", format, arguments);
    va_end(arguments);
}

void log_limited(enum log_level level, const char *format, ...)
{
    if (level > threshold)
        return;
    va_list arguments;
    va_start(arguments, format);
    write_line(level, &limiters[level], "", format, arguments);
    va_end(arguments);
}

void log_connection(enum connection_fate fate, const char *peer, const char *format, ...)
{
    if (LOG_WARNING > threshold)
        return;
    char start[FRAME_BYTES];
    snprintf(start, sizeof start, "the connection from %s was %s: ", peer,
             fate == CONNECTION_DROPPED ? "dropped" : "turned away");
    va_list arguments;
    va_start(arguments, format);
    write_line(LOG_WARNING, &limiters[LOG_DEBUG + 1 + fate], start, format, arguments);
    va_end(arguments);
}
