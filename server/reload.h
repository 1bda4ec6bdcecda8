// Replaces the detector and the allowed keys while the daemon serves. The loop only swaps pointers: files are read,
// and old detectors freed, on libuv's threads. All of this belongs to the loop.
#ifndef GBTS_SERVER_RELOAD_H
#define GBTS_SERVER_RELOAD_H

#include <sys/queue.h>
#include <uv.h>

#include "proto/keys.h"
#include "server/detector_files.h"

// All zero is the state at the start.
struct reload {
    uint64_t started, ended, wanted; // reloads are numbered from 1, and run one at a time
    uint64_t succeeded;              // the last that did
    LIST_HEAD(, retired) retired;    // old detectors that requests may still hold

    // The work's own, while it runs.
    uv_work_t work;
    bool loaded;
    struct retired *spare; // holds the new detector, and after the swap the old one
    struct key_list keys;
    struct failure failure;
};

struct server;

// SIGHUP is held from before the first thread until the loop watches it. One that comes during the start may be about
// a file that has been read already, so it must not be dropped.
void reload_hold_signal(bool hold);
// Gives the number of a reload that reads the files no earlier than now. control_answer gets its result.
uint64_t reload_ask(struct server *server);
// True from when a reload is asked for until the last that was asked for has succeeded.
bool reload_is_owed(const struct reload *reload);
// For each tick: frees the old detectors that no request holds any more.
void reload_sweep(struct server *server);
// Only once the loop has been closed.
void reload_close(struct reload *reload);

#endif
