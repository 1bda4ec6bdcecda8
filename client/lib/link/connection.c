#include "client/lib/link/connection.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    // In effect never. With -1, ZeroMQ would throw away the replies that came just before a disconnection.
    RECONNECT_MS = 1 << 29,
    END_EVENTS = ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_CONNECT_RETRIED | ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL |
                 ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH,
};

static bool set_option(void *socket, int option, int value)
{
    return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

static bool get_option(void *socket, int option, int *value)
{
    size_t size = sizeof *value;
    return zmq_getsockopt(socket, option, value, &size) == 0;
}

// ZMQ_IMMEDIATE stays off: work is sent only after a hello's reply, and a lost server's sockets are closed, so nothing
// piles up for a server that is down. The credit window bounds the send queue.
static bool configure(void *socket, const struct connection_target *target)
{
    uint64_t affinity = UINT64_C(1) << target->io_thread;
    return set_option(socket, ZMQ_LINGER, 0) && set_option(socket, ZMQ_SNDHWM, 0) &&
           set_option(socket, ZMQ_TCP_KEEPALIVE, 1) && set_option(socket, ZMQ_RECONNECT_IVL, RECONNECT_MS) &&
           set_option(socket, ZMQ_IPV6, target->ipv6 || strchr(target->endpoint, '[')) &&
           zmq_setsockopt(socket, ZMQ_AFFINITY, &affinity, sizeof affinity) == 0;
}

static bool set_keys(void *socket, const struct connection_keys *keys)
{
    return zmq_setsockopt(socket, ZMQ_CURVE_SERVERKEY, keys->server.bytes, KEY_BYTES) == 0 &&
           zmq_setsockopt(socket, ZMQ_CURVE_PUBLICKEY, keys->own.public_key.bytes, KEY_BYTES) == 0 &&
           zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, keys->own.secret.bytes, KEY_BYTES) == 0;
}

static bool start_monitor(struct connection *connection, void *context, uint64_t serial)
{
    char name[48];
    snprintf(name, sizeof name, "inproc://monitor-%" PRIu64, serial);
    connection->monitor = zmq_socket(context, ZMQ_PAIR);
    return connection->monitor && set_option(connection->monitor, ZMQ_LINGER, 0) &&
           zmq_socket_monitor(connection->socket, name, END_EVENTS) == 0 &&
           zmq_connect(connection->monitor, name) == 0 &&
           get_option(connection->monitor, ZMQ_FD, &connection->monitor_fd);
}

static bool start_watching(struct connection *connection, const struct watch *watches)
{
    connection->watches = watches;
    // A greeting is news for connection_check.
    bool *flag = connection->only_asks ? &connection->monitor_readable : &connection->socket_readable;
    for (int watcher = connection->only_asks ? WATCHER_THREAD : 0; watcher < WATCHERS; watcher++)
        if (!watch_add(&watches[watcher], connection->socket_fd, flag))
            return false;
    return watch_add(&watches[WATCHER_THREAD], connection->monitor_fd, &connection->monitor_readable);
}

int connection_open(struct connection *connection, const struct connection_target *target, uint64_t serial)
{
    *connection = (struct connection){.socket_readable = true,
                                      .monitor_readable = true,
                                      .only_asks = target->only_asks,
                                      .has_keys = target->keys != NULL};
    connection->socket = zmq_socket(target->context, target->only_asks ? ZMQ_STREAM : ZMQ_DEALER);
    if (connection->socket && configure(connection->socket, target) &&
        (!target->keys || set_keys(connection->socket, target->keys)) &&
        start_monitor(connection, target->context, serial) &&
        get_option(connection->socket, ZMQ_FD, &connection->socket_fd) && start_watching(connection, target->watches) &&
        zmq_connect(connection->socket, target->endpoint) == 0)
        return 0;
    int error = errno;
    connection_close(connection);
    return error;
}

void connection_close(struct connection *connection)
{
    for (int watcher = 0; connection->watches && watcher < WATCHERS; watcher++) {
        watch_remove(&connection->watches[watcher], connection->socket_fd);
        watch_remove(&connection->watches[watcher], connection->monitor_fd);
    }
    if (connection->socket) {
        // The monitor stops first: an I/O thread that reports to one without a reader would block.
        zmq_socket_monitor(connection->socket, NULL, 0);
        zmq_close(connection->socket);
    }
    if (connection->monitor)
        zmq_close(connection->monitor);
    *connection = (struct connection){0};
}

static void release_body(void *bytes, void *body)
{
    (void)bytes;
    buffer_release(body);
}

static bool lend_body(zmq_msg_t *frame, struct slice body)
{
    if (body.size == 0)
        return zmq_msg_init(frame) == 0;
    if (zmq_msg_init_data(frame, body.buffer->bytes + body.offset, body.size, release_body, body.buffer) != 0)
        return false;
    buffer_retain(body.buffer);
    return true;
}

// This can run in the caller's thread, where signals are not blocked.
static bool send_frame(void *socket, zmq_msg_t *frame, int flags)
{
    while (zmq_msg_send(frame, socket, flags | ZMQ_DONTWAIT) < 0)
        if (errno != EINTR)
            return false;
    return true;
}

int connection_send(struct connection *connection, const void *header, size_t header_size, struct slice body)
{
    if (connection->only_asks)
        return 0;
    struct frames frames;
    if (zmq_msg_init_size(&frames.header, header_size) != 0)
        return ENOMEM;
    memcpy(zmq_msg_data(&frames.header), header, header_size);
    if (!lend_body(&frames.body, body)) {
        zmq_msg_close(&frames.header);
        return ENOMEM;
    }
    bool sent =
        send_frame(connection->socket, &frames.header, ZMQ_SNDMORE) && send_frame(connection->socket, &frames.body, 0);
    int error = sent ? 0 : errno;
    frames_close(&frames);

    // A send can swallow the signal for a reply that has just come in.
    int events;
    if (!get_option(connection->socket, ZMQ_EVENTS, &events) || (events & ZMQ_POLLIN))
        connection->socket_readable = true;
    return error;
}

bool connection_receive(struct connection *connection, struct frames *frames)
{
    if (connection->only_asks) {
        connection->socket_readable = false;
        return false;
    }
    zmq_msg_init(&frames->header);
    zmq_msg_init(&frames->body);
    if (zmq_msg_recv(&frames->header, connection->socket, ZMQ_DONTWAIT) < 0) {
        connection->socket_readable = errno == EINTR;
        frames_close(frames);
        return false;
    }
    // The frames of a message arrive together.
    frames->count = 1;
    for (bool more = zmq_msg_more(&frames->header); more; more = zmq_msg_more(&frames->body)) {
        if (TEMP_FAILURE_RETRY(zmq_msg_recv(&frames->body, connection->socket, ZMQ_DONTWAIT)) < 0)
            break;
        frames->count++;
    }
    return true;
}

static enum connection_end end_of(uint16_t event, uint32_t detail)
{
    switch (event) {
    case ZMQ_EVENT_CONNECT_RETRIED:
        return CONNECTION_UNREACHABLE;
    case ZMQ_EVENT_HANDSHAKE_FAILED_AUTH:
        return CONNECTION_KEY_REFUSED;
    case ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL:
        return detail == ZMQ_PROTOCOL_ERROR_ZMTP_MECHANISM_MISMATCH ? CONNECTION_OTHER_SECURITY
                                                                    : CONNECTION_NO_HANDSHAKE;
    case ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL:
        return CONNECTION_NO_HANDSHAKE;
    default:
        return CONNECTION_CLOSED;
    }
}

enum connection_end connection_check(struct connection *connection)
{
    if (!connection->monitor_readable)
        return CONNECTION_ALIVE;
    enum greeting_answer answer =
        connection->only_asks ? greeting_follow(&connection->greeting, connection->socket) : GREETING_AWAITED;
    if (answer == (connection->has_keys ? GREETING_WITHOUT_KEYS : GREETING_WITH_KEYS))
        return CONNECTION_OTHER_SECURITY;
    if (answer != GREETING_AWAITED)
        return CONNECTION_NO_HANDSHAKE;
    // The monitor reports nothing but ends, the most specific first.
    uint16_t event;
    uint32_t detail;
    uint8_t report[sizeof event + sizeof detail] = {0};
    if (zmq_recv(connection->monitor, report, sizeof report, ZMQ_DONTWAIT) < 0) {
        connection->monitor_readable = errno == EINTR;
        return CONNECTION_ALIVE;
    }
    memcpy(&event, report, sizeof event);
    memcpy(&detail, report + sizeof event, sizeof detail);
    return end_of(event, detail);
}

void connection_explain(const struct connection_target *target, enum connection_end end, struct outcome *fault)
{
    const char *endpoint = target->endpoint;
    char key[KEY_TEXT_BYTES] = "";
    if (target->keys)
        key_to_text(target->keys->own.public_key.bytes, key);
    if (end == CONNECTION_UNREACHABLE)
        outcome_set(fault, GBTS_ERROR_LOST, "%s has not answered: it takes no connection", endpoint);
    else if (end == CONNECTION_KEY_REFUSED)
        outcome_set(fault, GBTS_ERROR_KEY, "%s refused the client's key: %s is not among its allowed keys", endpoint,
                    key);
    else if (end == CONNECTION_OTHER_SECURITY)
        outcome_set(fault, GBTS_ERROR_KEY, "%s %s", endpoint,
                    target->keys ? "uses no keys, and the client was given some"
                                 : "needs keys, and the client was given none");
    else if (end == CONNECTION_NO_HANDSHAKE)
        outcome_set(fault, GBTS_ERROR_LOST, "%s hung up during the handshake; %s", endpoint,
                    target->keys ? "the server key that the client was given may be wrong" : "it may need keys");
    else
        outcome_set(fault, GBTS_ERROR_LOST, "%s closed the connection", endpoint);
}
