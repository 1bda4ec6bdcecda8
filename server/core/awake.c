#include "server/core/awake.h"

#include <sched.h>
#include <stdatomic.h>
#include <uv.h>

enum {
    MOST_SPINNING = 3, // an I/O thread, the loop and a worker
    NS_PER_US = 1000,
    NS_PER_MS = 1000000,
};

static _Atomic uint64_t duration, end; // uv_hrtime
static atomic_bool is_busy;
static atomic_uint spinning;

void awake_set_time(uint32_t microseconds)
{
    duration = (uint64_t)microseconds * NS_PER_US;
}

void awake_note_requests(bool are_several)
{
    if (is_busy != are_several)
        is_busy = are_several;
    awake_renew();
}

void awake_renew(void)
{
    if (duration > 0 && !is_busy)
        end = uv_hrtime() + duration;
}

bool awake_spin(bool (*is_ready)(void *context), void *context, int *most_ms)
{
    if (duration == 0 || is_busy || *most_ms == 0)
        return false;
    uint64_t start = uv_hrtime(), now = start, limit = *most_ms < 0 ? UINT64_MAX : (uint64_t)*most_ms * NS_PER_MS;
    bool may_spin = ++spinning <= MOST_SPINNING, ready = false;
    while (may_spin && !is_busy && now < end && now - start < limit && !(ready = is_ready(context))) {
        sched_yield();
        now = uv_hrtime();
    }
    spinning--;
    if (*most_ms > 0)
        *most_ms = now - start < limit ? *most_ms - (int)((now - start) / NS_PER_MS) : 0;
    return ready;
}
