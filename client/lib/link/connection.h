// One socket to a server. It is used under the client's lock, and only the client's thread opens or closes it.
#ifndef GBTS_CLIENT_LIB_LINK_CONNECTION_H
#define GBTS_CLIENT_LIB_LINK_CONNECTION_H

#include <stdbool.h>
#include <zmq.h>

#include "client/lib/link/greeting.h"
#include "client/lib/link/watch.h"
#include "client/lib/message/buffer.h"
#include "client/lib/message/outcome.h"
#include "client/lib/message/unpack.h"
#include "proto/keys.h"

enum {
    CONNECTION_DESCRIPTORS = 2
};

struct connection {
    void *socket, *monitor;
    int socket_fd, monitor_fd;
    const struct watch *watches; // by watcher; NULL until they have the descriptors
    // ZeroMQ's descriptors only signal a change, so each flag stays set until a read finds nothing.
    bool socket_readable, monitor_readable;
    bool only_asks, has_keys; // as its target has them
    struct greeting greeting;
};

struct connection_keys {
    struct key_pair own;
    struct key server;
};

// Where a connection goes, and how.
struct connection_target {
    void *context;
    const struct watch *watches; // by watcher
    const char *endpoint;
    const struct connection_keys *keys; // or NULL
    unsigned io_thread;
    bool ipv6; // for a host name. ZeroMQ tries only one of its addresses, and this says of which family
    // It carries nothing, and asks for the greeting. Unless only one side has keys, it ends as a failed handshake.
    bool only_asks;
};

enum connection_end {
    CONNECTION_ALIVE,
    CONNECTION_UNREACHABLE,
    CONNECTION_NO_HANDSHAKE,
    CONNECTION_OTHER_SECURITY, // one side has keys, and the other has none
    CONNECTION_KEY_REFUSED,
    CONNECTION_CLOSED,
};

// It connects once, and so only ever talks to one daemon. `serial` is unique within the context.
// Returns 0 or an errno value.
int connection_open(struct connection *connection, const struct connection_target *target, uint64_t serial);
// Drops whatever is unsent. Does nothing to one that is closed.
void connection_close(struct connection *connection);

// The header is copied, and the body is retained until it has left. Returns 0 or an errno value.
int connection_send(struct connection *connection, const void *header, size_t header_size, struct slice body);
// False when nothing waits. Otherwise the caller closes the frames.
bool connection_receive(struct connection *connection, struct frames *frames);
// Tells once that the peer has gone, and why. What it sent before that can still be received.
enum connection_end connection_check(struct connection *connection);
// Puts an end into words.
void connection_explain(const struct connection_target *target, enum connection_end end, struct outcome *fault);

#endif
