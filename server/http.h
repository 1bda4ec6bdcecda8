// Metrics, health and readiness over HTTP. The loop itself serves them, so any answer shows that it turns.
#ifndef GBTS_SERVER_HTTP_H
#define GBTS_SERVER_HTTP_H

#include <uv.h>

#include "proto/support/failure.h"

// All zero is closed.
struct http {
    struct MHD_Daemon *daemon;
    uv_poll_t watch;
};

struct server;

// Reads ADDRESS:PORT, where the address is a number, in brackets for IPv6.
bool http_parse_address(const char *text, struct sockaddr_storage *address, struct failure *failure);

// Does nothing without the setting.
bool http_open(struct server *server, struct failure *failure);
// For each tick: goes on with what the last turn left, and drops silent connections.
void http_serve(struct http *http);
// Only once the loop's handles are closed.
void http_close(struct http *http);

#endif
