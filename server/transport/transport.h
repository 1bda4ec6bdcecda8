// The service over ZeroMQ, on the daemon's loop. All of this belongs to that loop.
#ifndef GBTS_SERVER_TRANSPORT_TRANSPORT_H
#define GBTS_SERVER_TRANSPORT_TRANSPORT_H

#include <uv.h>

#include "server/transport/connections.h"

// All zero is closed.
struct transport {
    struct core *core;
    struct service_terms terms;
    struct listener listener;
    struct connections connections;
    uv_poll_t socket_watch, access_watch, monitor_watch;
    uv_async_t wake_up;
};

// For the core, whose `transport` is a struct transport.
extern const struct transport_calls transport_calls;

// The largest requests that are sure to fit in a slot.
struct service_terms transport_choose_terms(const struct settings *settings, struct engine *engine);
// Binds the endpoints. Even after a failure, end with transport_close.
bool transport_open(struct transport *transport, uv_loop_t *loop, struct core *core, const struct core_setup *setup,
                    struct failure *failure);
// Logs each endpoint, with the port that "*" stood for.
void transport_announce(const struct transport *transport);
// Sends the replies that are due, and takes the requests and the reports on connections that wait.
void transport_serve(struct transport *transport);
// Exchanges the list of allowed keys for this one.
void transport_swap_keys(struct transport *transport, struct key_list *keys);
// Only once the loop has stopped. Returns when every reply has left or been given up.
void transport_close(struct transport *transport);

#endif
