#include "client/lib/farm/clock.h"

#include <sys/param.h>
#include <sys/random.h>
#include <time.h>

#include "client/lib/gbts.h"

int64_t clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t clock_deadline(int timeout_ms)
{
    if (timeout_ms == GBTS_FOREVER)
        return NEVER;
    // The clock rounds down, and a time-out must not end early.
    return clock_now() + timeout_ms + (timeout_ms > 0);
}

int64_t clock_back_off(int64_t *ms, int64_t first_ms, int64_t longest_ms)
{
    *ms = MIN(*ms ? 2 * *ms : first_ms, longest_ms);
    uint32_t draw;
    if (getrandom(&draw, sizeof draw, GRND_NONBLOCK) != sizeof draw)
        return *ms;
    return *ms - draw % (*ms / 2 + 1);
}

bool clock_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline)
{
    if (deadline == NEVER)
        return pthread_cond_wait(condition, lock) == 0;
    if (clock_now() >= deadline)
        return false;
    struct timespec until = {deadline / 1000, deadline % 1000 * 1000000};
    pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &until);
    return true;
}
