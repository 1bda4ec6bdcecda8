// Tells a hung device from a slow one, by whether the batches that are in the engine advance.
#ifndef GBTS_SERVER_CORE_WATCHDOG_H
#define GBTS_SERVER_CORE_WATCHDOG_H

#include <stdatomic.h>

#include "kernels/engine.h"

struct watched_slot {
    struct engine_slot *slot;
    atomic_uint_fast64_t entries_and_exits; // its worker adds one on entering the engine and one on leaving it
    uint64_t seen_entries_and_exits, seen_progress, stall;
};

// It belongs to the loop. Times are those of uv_hrtime.
struct watchdog {
    uint64_t hang_time, last_check;
    uint32_t slot_count;
    struct watched_slot *slots;
};

enum engine_health {
    HEALTH_ALIVE,   // no batch is running, or one has advanced since the last check
    HEALTH_STALLED, // none has
    HEALTH_HUNG,    // one has not for hang_time
};

static inline bool slot_is_running(const struct watched_slot *watched)
{
    return watched->entries_and_exits % 2 == 1;
}

// A hang_ms of 0 takes the back end's default. False without memory.
bool watchdog_init(struct watchdog *watchdog, struct engine *engine, uint32_t hang_ms);
void watchdog_free(struct watchdog *watchdog);
enum engine_health watchdog_check(struct watchdog *watchdog, uint64_t now);

#endif
