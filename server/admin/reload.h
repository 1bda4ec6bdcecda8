// Replaces the detector and the allowed keys while the daemon serves. The loop only swaps pointers: files are read,
// and old detectors freed, on libuv's threads. All of this belongs to the loop.
#ifndef GBTS_SERVER_ADMIN_RELOAD_H
#define GBTS_SERVER_ADMIN_RELOAD_H

#include <sys/queue.h>
#include <uv.h>

#include "proto/keys.h"
#include "server/config/settings.h"
#include "server/core/counters.h"

struct reload_setup {
    uv_loop_t *loop;
    const struct settings *settings;
    struct engine *engine;
    uint64_t fingerprint; // of the module table, which no reload may change
    struct counters *counters;
    // Puts the detector and the keys in service, and leaves the old ones in their place.
    void (*swap)(void *context, struct loaded_detector **detector, struct key_list *keys);
    // Gets the result of each reload.
    void (*report)(void *context, uint64_t number, bool ok, const char *text);
    void *context;
};

// All but the setup is zero at the start.
struct reload {
    struct reload_setup setup;
    bool stopped;                    // once it is set, no more reloads start
    uint64_t started, ended, wanted; // reloads are numbered from 1, and run one at a time
    uint64_t succeeded;              // the last that did
    LIST_HEAD(, retired) retired;    // old detectors that requests may still hold

    // These belong to the loading thread while a reload runs.
    uv_work_t work;
    bool loaded;
    struct retired *holder; // of the new detector, and after the swap of the old one
    struct key_list keys;
    struct failure failure;
};

// Gives the number of a reload that reads the files no earlier than now.
uint64_t reload_ask(struct reload *reload);
// True from when a reload is asked for until the last that was asked for has succeeded.
bool reload_is_owed(const struct reload *reload);
// For each tick: frees the old detectors that no request holds any more.
void reload_sweep(struct reload *reload);
// Only once the loop has been closed.
void reload_close(struct reload *reload);

#endif
