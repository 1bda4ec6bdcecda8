#include "server/admin/supervisor.h"

#include <stdlib.h>
#include <string.h>
#ifdef GBTS_HAVE_SYSTEMD
#include <systemd/sd-daemon.h>
#endif

#include "server/core/log.h"

enum {
    FEEDS_PER_TIMEOUT = 8
};

#ifdef GBTS_HAVE_SYSTEMD
static void notify(const char *state)
{
    int result = sd_notify(0, state);
    if (result < 0)
        log_limited(LOG_WARNING, "cannot tell systemd %s: %s", state, strerror(-result));
}

static uint64_t watchdog_time(void)
{
    uint64_t microseconds = 0;
    return sd_watchdog_enabled(0, &microseconds) > 0 ? microseconds * 1000 : 0;
}
#else
static void notify(const char *state)
{
    if (getenv("NOTIFY_SOCKET"))
        log_line(LOG_WARNING, "cannot tell systemd %s: this gbtsd was built without libsystemd", state);
}

static uint64_t watchdog_time(void)
{
    return 0;
}
#endif

void supervisor_tell_ready(struct supervisor *supervisor, uint64_t hang_time)
{
    uint64_t timeout = watchdog_time();
    if (timeout > 0 && timeout <= hang_time)
        log_line(LOG_WARNING, "systemd's watchdog is no longer than hang-ms, so a slow batch may end the daemon with "
                              "requests unanswered");
    supervisor->feed_interval = timeout / FEEDS_PER_TIMEOUT;
    notify("READY=1");
}

void supervisor_tell_stopping(void)
{
    notify("STOPPING=1");
}

void supervisor_feed(struct supervisor *supervisor, bool alive, uint64_t now)
{
    supervisor->was_alive |= alive;
    if (supervisor->feed_interval == 0 || now - supervisor->last_fed < supervisor->feed_interval ||
        !supervisor->was_alive)
        return;
    supervisor->last_fed = now;
    supervisor->was_alive = false;
    notify("WATCHDOG=1");
}
