// The connections of the ROUTER socket: how many are let in, who is behind each, and why one ended. ZeroMQ's threads
// add them, and all else belongs to the loop.
#ifndef GBTS_SERVER_TRANSPORT_CONNECTIONS_H
#define GBTS_SERVER_TRANSPORT_CONNECTIONS_H

#include <pthread.h>

#include "server/core/core.h"
#include "server/transport/listener.h"

enum {
    CONNECTION_BUCKETS = 1024
};

// All zero is closed.
struct connections {
    const struct settings *settings;
    struct counters *counters;
    void *monitor;       // the socket on which ZeroMQ reports
    int descriptor;      // readable when that should be asked for reports
    int handshake_event; // a failure whose disconnection has not been reported yet, or 0

    pthread_mutex_t lock; // of the rest, and of each connection's `duplicate`
    size_t listener_count;
    int listeners[MAX_ENDPOINTS];
    LIST_HEAD(, connection) buckets[CONNECTION_BUCKETS]; // by descriptor, the newest first
    LIST_HEAD(, connection) with_duplicate;
    atomic_uint count;
    atomic_bool has_accepted; // stays false with a libzmq that does not call accept4
};

// Binds the listener's endpoints, and watches all that connects to them. Even after a failure, end with
// connections_stop, listener_close and connections_free, in this order.
bool connections_bind(struct connections *connections, struct listener *listener, const struct core_setup *setup,
                      struct failure *failure);
void connections_stop(struct connections *connections, struct listener *listener);
void connections_free(struct connections *connections);

// The most that can be open at once.
uint32_t connections_limit(const struct connections *connections);
// For a client's first message: names the client by its address, and ties it to its connection.
void connections_attach(struct connections *connections, struct core *core, struct client *client,
                        const zmq_msg_t *frame);
// Takes ZeroMQ's next report. False when there is none.
bool connections_take_report(struct connections *connections, struct core *core);

#endif
