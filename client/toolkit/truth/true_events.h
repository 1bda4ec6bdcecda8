// The events with truth that a long piece of work goes through, and whom it tells how far it has come.
#ifndef GBTS_CLIENT_TOOLKIT_TRUTH_TRUE_EVENTS_H
#define GBTS_CLIENT_TOOLKIT_TRUTH_TRUE_EVENTS_H

#include <stddef.h>

struct progress;

struct true_events {
    char *const *names; // as truth_read takes them
    size_t count;
    void (*step)(struct progress *progress, size_t done); // or NULL
    struct progress *progress;
};

static inline void true_events_step(const struct true_events *events, size_t done)
{
    if (events->step)
        events->step(events->progress, done);
}

#endif
