// ZeroMQ names a connection only by its descriptor, and late: a message or a report may be about an earlier connection
// of the same number. So a report ends the oldest connection with that number, and a message belongs to the newest. A
// client may then be thought to stay too long, but is never thought to have left while it is there.
#include "server/transport/connections.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "server/config/address.h"
#include "server/config/descriptors.h"
#include "server/core/log.h"
#include "server/transport/accept_hook.h"

enum {
    REPORTS = ZMQ_EVENT_LISTENING | ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL |
              ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH,
    GENERATED_ID_BYTES = 5, // of a routing id that ZeroMQ made up: a zero, and a number that it does not use again
};

struct connection {
    LIST_ENTRY(connection) link, duplicate_link;
    int descriptor; // ZeroMQ's
    // ZeroMQ does not say who ended a connection. This second descriptor outlives its own, and shows whether the peer
    // is still there. It is -1 when descriptors are short.
    int duplicate;
    struct peer_address address;
    bool has_sent, has_generated_id;
    uint8_t id[GENERATED_ID_BYTES];
};

static struct connection *find_connection(const struct connections *connections, int descriptor, bool oldest)
{
    struct connection *found = NULL;
    for (struct connection *each = LIST_FIRST(&connections->buckets[(unsigned)descriptor % CONNECTION_BUCKETS]);
         each && (oldest || !found); each = LIST_NEXT(each, link))
        found = each->descriptor == descriptor ? each : found;
    return found;
}

// Serving one more client matters more than knowing why another left.
static void take_over_duplicate(struct connections *connections, int *socket)
{
    struct connection *holder = LIST_FIRST(&connections->with_duplicate);
    if (!holder || dup3(*socket, holder->duplicate, O_CLOEXEC) < 0)
        return;
    close(*socket);
    *socket = holder->duplicate;
    holder->duplicate = -1;
    LIST_REMOVE(holder, duplicate_link);
}

static bool add_connection(struct connections *connections, int *socket, struct failure *failure)
{
    uint32_t most = connections->settings->max_connections;
    if (most > 0 && connections->count >= most)
        return FAILED(failure, "all %" PRIu32 " of max-connections are taken", most);
    int ceiling = descriptors_client_ceiling(connections->settings);
    if (*socket >= ceiling)
        take_over_duplicate(connections, socket);
    if (*socket >= ceiling)
        return FAILED(failure, "the limit of %d open files allows no more", getdtablesize());
    struct connection *connection = malloc(sizeof *connection);
    if (!connection)
        return FAILED(failure, "there is not enough memory");
    int duplicate = fcntl(*socket, F_DUPFD_CLOEXEC, 0);
    if (duplicate >= ceiling) {
        close(duplicate);
        duplicate = -1;
    }
    *connection =
        (struct connection){.descriptor = *socket, .duplicate = duplicate, .address = address_of_peer(*socket)};
    LIST_INSERT_HEAD(&connections->buckets[*socket % CONNECTION_BUCKETS], connection, link);
    if (duplicate >= 0)
        LIST_INSERT_HEAD(&connections->with_duplicate, connection, duplicate_link);
    connections->count++;
    connections->has_accepted = true;
    return true;
}

static bool admit(void *context, int listener, int *socket, struct failure *failure)
{
    struct connections *connections = context;
    bool admitted = true;
    pthread_mutex_lock(&connections->lock);
    for (size_t i = 0; i < connections->listener_count; i++)
        if (connections->listeners[i] == listener)
            admitted = add_connection(connections, socket, failure);
    pthread_mutex_unlock(&connections->lock);
    return admitted;
}

// A report is an event of 16 bits and a value of 32, and then a frame with the endpoint.
static bool receive_report(void *monitor, uint16_t *event, int32_t *value)
{
    uint8_t bytes[sizeof *event + sizeof *value];
    if (TEMP_FAILURE_RETRY(zmq_recv(monitor, bytes, sizeof bytes, ZMQ_DONTWAIT)) < 0)
        return false;
    memcpy(event, bytes, sizeof *event);
    memcpy(value, bytes + sizeof *event, sizeof *value);
    return TEMP_FAILURE_RETRY(zmq_recv(monitor, bytes, sizeof bytes, ZMQ_DONTWAIT)) >= 0;
}

// It has no high-water mark, at which ZeroMQ's threads would block.
static bool start_monitor(struct connections *connections, const struct listener *listener)
{
    static const char name[] = "inproc://monitor";
    const int none = 0;
    connections->monitor = zmq_socket(listener->context, ZMQ_PAIR);
    return connections->monitor && zmq_setsockopt(connections->monitor, ZMQ_RCVHWM, &none, sizeof none) == 0 &&
           zmq_socket_monitor(listener->socket, name, REPORTS) == 0 && zmq_connect(connections->monitor, name) == 0 &&
           zmq_getsockopt(connections->monitor, ZMQ_FD, &connections->descriptor, &(size_t){sizeof(int)}) == 0;
}

bool connections_bind(struct connections *connections, struct listener *listener, const struct core_setup *setup,
                      struct failure *failure)
{
    *connections = (struct connections){
        .settings = setup->settings,
        .counters = setup->counters,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    if (!start_monitor(connections, listener))
        return FAILED(failure, "cannot watch the connections: %s", zmq_strerror(errno));
    accept_hook_set((struct accept_hook){admit, connections, setup->counters});
    // The lock holds back the first peers until every listening socket is known.
    pthread_mutex_lock(&connections->lock);
    bool bound = listener_bind(listener, setup->settings, failure);
    uint16_t event;
    for (int32_t descriptor; receive_report(connections->monitor, &event, &descriptor);)
        connections->listeners[connections->listener_count++] = descriptor;
    pthread_mutex_unlock(&connections->lock);
    return bound;
}

void connections_stop(struct connections *connections, struct listener *listener)
{
    if (!connections->monitor)
        return;
    zmq_socket_monitor(listener->socket, NULL, 0);
    zmq_close(connections->monitor);
}

static void free_connection(struct connection *connection)
{
    if (connection->duplicate >= 0)
        close(connection->duplicate);
    free(connection);
}

void connections_free(struct connections *connections)
{
    accept_hook_set((struct accept_hook){0});
    for (size_t i = 0; i < CONNECTION_BUCKETS; i++)
        for (struct connection *connection = LIST_FIRST(&connections->buckets[i]), *next; connection;
             connection = next) {
            next = LIST_NEXT(connection, link);
            free_connection(connection);
        }
}

uint32_t connections_limit(const struct connections *connections)
{
    uint32_t most = connections->settings->max_connections;
    uint32_t possible = (uint32_t)descriptors_client_ceiling(connections->settings);
    return most > 0 ? MIN(most, possible) : possible;
}

void connections_attach(struct connections *connections, struct core *core, struct client *client,
                        const zmq_msg_t *frame)
{
    int descriptor = zmq_msg_get(frame, ZMQ_SRCFD);
    pthread_mutex_lock(&connections->lock);
    struct connection *connection = find_connection(connections, descriptor, false);
    pthread_mutex_unlock(&connections->lock);
    // A client that chose its own id may connect again under it, and still await its replies.
    bool generated = client->id_size == GENERATED_ID_BYTES && client->id[0] == 0;
    if (!connection) {
        const char *host = zmq_msg_gets(frame, "Peer-Address");
        core_name_client(client, host ? host : "an unknown address");
        if (generated && descriptor >= 0 && connections->has_accepted)
            core_client_left(core, client->id, client->id_size);
        return;
    }
    core_name_client(client, connection->address.text);
    connection->has_sent = true;
    connection->has_generated_id = generated;
    memcpy(connection->id, client->id, sizeof connection->id);
}

static void log_end(struct connections *connections, const struct connection *connection)
{
    const char *address = connection->address.text;
    // The report of a failed handshake names no descriptor, but the disconnection is reported right after it.
    int handshake = connection->has_sent ? 0 : connections->handshake_event;
    if (handshake)
        connections->handshake_event = 0;
    bool known = connection->duplicate >= 0;
    bool peer_is_there = known && poll(&(struct pollfd){connection->duplicate, POLLRDHUP, 0}, 1, 0) == 0;
    if (!peer_is_there && (!handshake || handshake == ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL)) {
        // A peer without keys may give up first, on seeing that the daemon wants them.
        const char *end = handshake ? "ended during its handshake" : known ? "was closed" : "was closed or dropped";
        log_limited(known && !handshake ? LOG_DEBUG : LOG_INFO, "the connection from %s %s", address, end);
        return;
    }
    connections->counters->dropped_connections++;
    // access.c has named a peer whose key is not on the list.
    if (handshake != ZMQ_EVENT_HANDSHAKE_FAILED_AUTH)
        log_dropped(address, "%s",
                    handshake ? "its handshake failed; it has the wrong keys, or does not speak ZeroMQ"
                              : "there was not enough memory for its frame, the frame was over twice the size "
                                "allowed, or it broke ZeroMQ's protocol");
}

static void end_connection(struct connections *connections, struct core *core, int descriptor)
{
    pthread_mutex_lock(&connections->lock);
    struct connection *connection = find_connection(connections, descriptor, true);
    if (connection) {
        LIST_REMOVE(connection, link);
        if (connection->duplicate >= 0)
            LIST_REMOVE(connection, duplicate_link);
        connections->count--;
    }
    pthread_mutex_unlock(&connections->lock);
    if (!connection)
        return;
    log_end(connections, connection);
    if (connection->has_generated_id)
        core_client_left(core, connection->id, sizeof connection->id);
    free_connection(connection);
}

bool connections_take_report(struct connections *connections, struct core *core)
{
    uint16_t event;
    int32_t descriptor;
    if (!receive_report(connections->monitor, &event, &descriptor))
        return false;
    if (event == ZMQ_EVENT_DISCONNECTED)
        end_connection(connections, core, descriptor);
    else
        connections->handshake_event = event;
    return true;
}
