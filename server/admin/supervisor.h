// What the daemon tells systemd. Without libsystemd, or outside a unit, none of this does anything.
#ifndef GBTS_SERVER_ADMIN_SUPERVISOR_H
#define GBTS_SERVER_ADMIN_SUPERVISOR_H

#include <stdbool.h>
#include <stdint.h>

// Times are those of uv_hrtime.
struct supervisor {
    uint64_t feed_interval; // 0 without a watchdog
    uint64_t last_fed;
    bool was_alive; // since last_fed
};

void supervisor_tell_ready(struct supervisor *supervisor, uint64_t hang_time);
void supervisor_tell_stopping(void);
// For each tick. `alive` says that the engine is idle or has advanced: without that, the watchdog is not fed.
void supervisor_feed(struct supervisor *supervisor, bool alive, uint64_t now);

#endif
