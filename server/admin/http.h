// Metrics, health and readiness over HTTP. The loop itself serves them, so any answer shows that it runs.
#ifndef GBTS_SERVER_ADMIN_HTTP_H
#define GBTS_SERVER_ADMIN_HTTP_H

#include <uv.h>

#include "server/core/status.h"

// Closed until http_open.
struct http {
    struct status (*get_status)(void *context);
    void *context;

    struct MHD_Daemon *daemon;
    uv_poll_t watch;
    TAILQ_HEAD(, http_peer) peers; // the oldest first, without those that are being dropped
    unsigned peer_count;
    bool has_closed_one;
};

// `name` is ADDRESS:PORT, or NULL to serve nothing. The callback must be set.
bool http_open(struct http *http, uv_loop_t *loop, const char *name, struct failure *failure);
// For each tick: goes on with what the last turn left, and drops silent connections.
void http_serve(struct http *http);
// Only once the loop's handles are closed.
void http_close(struct http *http);

#endif
