// Lets the daemon decide on each connection before ZeroMQ gets it.
//
// libzmq accepts in its own threads, without limit, and reports it only afterwards. Once the descriptors have run out
// it spins or, on an ipc socket, aborts. It has no option against that, so gbtsd defines the accept4 that libzmq calls.
// libuv and libmicrohttpd call the same one.
#ifndef GBTS_SERVER_TRANSPORT_ACCEPT_HOOK_H
#define GBTS_SERVER_TRANSPORT_ACCEPT_HOOK_H

#include "server/core/counters.h"

struct accept_hook {
    // False has the socket closed, and the failure logged. It may move the socket to another descriptor.
    bool (*admit)(void *context, int listener, int *socket, struct failure *failure);
    void *context;
    struct counters *counters;
};

// All zero removes it.
void accept_hook_set(struct accept_hook hook);

#endif
