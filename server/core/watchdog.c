#include "server/core/watchdog.h"

#include <stdlib.h>
#include <sys/param.h>

#include "server/core/request.h"

enum {
    GPU_HANG_MS = 10000,
    CPU_HANG_MS = 300000, // one event may take max-work steps in each of several stages, and run more than once
    LONGEST_INTERVAL_MS = 200,
};

bool watchdog_init(struct watchdog *watchdog, struct engine *engine, uint32_t hang_ms)
{
    struct engine_info info;
    engine_get_info(engine, &info);
    uint32_t usual = info.on_cpu ? CPU_HANG_MS : GPU_HANG_MS;
    *watchdog = (struct watchdog){
        .hang_time = (hang_ms ? hang_ms : usual) * NANOSECONDS_PER_MS,
        .slot_count = info.slots,
        .slots = calloc(info.slots, sizeof *watchdog->slots),
    };
    for (uint32_t i = 0; watchdog->slots && i < info.slots; i++)
        watchdog->slots[i].slot = engine_get_slot(engine, i);
    return watchdog->slots != NULL;
}

void watchdog_free(struct watchdog *watchdog)
{
    free(watchdog->slots);
}

enum engine_health watchdog_check(struct watchdog *watchdog, uint64_t now)
{
    // Time in which the whole process stood still, as under SIGSTOP, is not the device's fault.
    uint64_t elapsed = MIN(now - watchdog->last_check, LONGEST_INTERVAL_MS * NANOSECONDS_PER_MS);
    watchdog->last_check = now;
    bool any_running = false, any_advanced = false, any_hung = false;
    for (uint32_t i = 0; i < watchdog->slot_count; i++) {
        struct watched_slot *watched = &watchdog->slots[i];
        uint64_t entries_and_exits = watched->entries_and_exits, progress = engine_slot_progress(watched->slot);
        bool running = slot_is_running(watched);
        bool advanced = entries_and_exits != watched->seen_entries_and_exits || progress != watched->seen_progress;
        watched->seen_entries_and_exits = entries_and_exits;
        watched->seen_progress = progress;
        watched->stall = running && !advanced ? watched->stall + elapsed : 0;
        any_running |= running;
        any_advanced |= advanced;
        any_hung |= watched->stall >= watchdog->hang_time;
    }
    return any_hung ? HEALTH_HUNG : any_running && !any_advanced ? HEALTH_STALLED : HEALTH_ALIVE;
}
