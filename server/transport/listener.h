// The ROUTER socket and its endpoints.
#ifndef GBTS_SERVER_TRANSPORT_LISTENER_H
#define GBTS_SERVER_TRANSPORT_LISTENER_H

#include "server/transport/access.h"

enum {
    ENDPOINT_BYTES = 256
};

struct endpoint {
    char name[ENDPOINT_BYTES]; // as bound, so with the port that "*" stood for
    int lock_file;             // of an ipc path, or -1
};

// All zero is a closed listener.
struct listener {
    void *context;
    void *socket;
    int descriptor; // readable when the socket should be asked for messages
    struct access access;
    size_t endpoint_count;
    struct endpoint endpoints[MAX_ENDPOINTS];
};

// The settings must have passed check_settings. Even after a failure, end with listener_close.
bool listener_create(struct listener *listener, const struct settings *settings, size_t max_frame_bytes,
                     struct failure *failure);
bool listener_bind(struct listener *listener, const struct settings *settings, struct failure *failure);
// The most bytes of requests that ZeroMQ holds for one connection before the daemon sees them.
uint64_t listener_bytes_per_connection(const struct settings *settings, size_t max_frame_bytes);
// Gives unsent replies half a second, and returns once ZeroMQ holds none.
void listener_close(struct listener *listener);

#endif
