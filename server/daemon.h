// The running daemon: its parts wired together on one libuv loop, its signals, and its stopping.
#ifndef GBTS_SERVER_DAEMON_H
#define GBTS_SERVER_DAEMON_H

#include "server/config/settings.h"

enum exit_status {
    EXIT_STOPPED = 0,
    EXIT_CANNOT_START = 1,
    EXIT_USAGE = 2,
    EXIT_DEVICE_FAULT = 3,
    EXIT_FAILED_PROOF = 4, // a supervisor must not try again: a card that errs now and then would pass in the end
};

// SIGHUP is blocked from before the first thread until the loop watches it. One that comes during the start may be
// about a file that has been read already, so it must not be dropped.
void daemon_hold_reload_signal(bool hold);
// Starts, serves until it is told to stop or the device fails, and frees everything.
enum exit_status daemon_run(const struct settings *settings);

#endif
