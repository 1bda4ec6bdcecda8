// The operator's socket: see proto/control.h. Only its owner can connect. All of this belongs to the loop.
#ifndef GBTS_SERVER_ADMIN_CONTROL_H
#define GBTS_SERVER_ADMIN_CONTROL_H

#include <sys/queue.h>
#include <uv.h>

#include "proto/support/failure.h"

// Closed until control_open.
struct control {
    // Gives the number of the reload that the caller is to wait for, or 0 and the reason why there is none.
    uint64_t (*ask_reload)(void *context, struct failure *failure);
    void *context;

    const char *path;
    int lock_file;
    uv_pipe_t socket;
    LIST_HEAD(, caller) callers;
};

// A path of NULL opens nothing. The callback must be set.
bool control_open(struct control *control, uv_loop_t *loop, const char *path, struct failure *failure);
// Answers all who wait for the reload of this number.
void control_answer(struct control *control, uint64_t reload, bool ok, const char *text);
// Before the loop's other handles are closed.
void control_close(struct control *control);

#endif
