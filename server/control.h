// The operator's socket: see proto/control.h. Only its owner can connect. All of this belongs to the loop.
#ifndef GBTS_SERVER_CONTROL_H
#define GBTS_SERVER_CONTROL_H

#include <sys/queue.h>
#include <uv.h>

#include "proto/support/failure.h"

// All zero is closed.
struct control {
    const char *path;
    int lock_file;
    uv_pipe_t socket;
    LIST_HEAD(, caller) callers;
};

struct server;

bool control_check(const char *path, struct failure *failure);
// Does nothing without the setting.
bool control_open(struct server *server, struct failure *failure);
// Answers all who wait for the reload of this number.
void control_answer(struct control *control, uint64_t reload, bool ok, const char *text);
// Before the loop's other handles are closed.
void control_close(struct control *control);

#endif
