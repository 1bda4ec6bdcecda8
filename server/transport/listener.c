#include "server/transport/listener.h"

#include <errno.h>
#include <sched.h>
#include <unistd.h>
#include <zmq.h>

#include "server/config/address.h"

enum {
    LINGER_MS = 500,
    BACKLOG = 4096, // a whole farm connects at once after a restart
    KEEPALIVE_IDLE_SECONDS = 60,
    KEEPALIVE_INTERVAL_SECONDS = 10,
    MIN_IO_THREADS = 2,
    MAX_IO_THREADS = 16,
};

// A connection stays with one thread, and two busy ones that share a thread wait for each other. An idle one is free.
static int choose_io_threads(const struct settings *settings)
{
    if (settings->io_threads > 0)
        return (int)settings->io_threads;
    cpu_set_t allowed;
    int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : MAX_IO_THREADS;
    return count < MIN_IO_THREADS ? MIN_IO_THREADS : count > MAX_IO_THREADS ? MAX_IO_THREADS : count;
}

static bool set_option(void *socket, int option, int value)
{
    return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

// A frame that is somewhat too large is still taken, so that its sender can be told.
static int64_t largest_frame(size_t max_frame_bytes)
{
    return 2 * (int64_t)max_frame_bytes;
}

// At its high-water mark ZeroMQ reads just one more frame, which is the next request's header.
uint64_t listener_bytes_per_connection(const struct settings *settings, size_t max_frame_bytes)
{
    return settings->read_ahead * (uint64_t)largest_frame(max_frame_bytes);
}

// Sending has no high-water mark, at which a ROUTER would lose replies: the core bounds unread ones, in bytes.
// There are no ZMTP heartbeats either, which can abort libzmq 4.3.4 when a receive queue is full.
static bool configure(void *socket, const struct settings *settings, size_t max_frame_bytes)
{
    int64_t largest = largest_frame(max_frame_bytes);
    return set_option(socket, ZMQ_LINGER, LINGER_MS) && set_option(socket, ZMQ_ROUTER_MANDATORY, 1) &&
           set_option(socket, ZMQ_SNDHWM, 0) && set_option(socket, ZMQ_RCVHWM, (int)settings->read_ahead) &&
           set_option(socket, ZMQ_BACKLOG, BACKLOG) && set_option(socket, ZMQ_TCP_KEEPALIVE, 1) &&
           set_option(socket, ZMQ_TCP_KEEPALIVE_IDLE, KEEPALIVE_IDLE_SECONDS) &&
           set_option(socket, ZMQ_TCP_KEEPALIVE_INTVL, KEEPALIVE_INTERVAL_SECONDS) &&
           zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &largest, sizeof largest) == 0;
}

static bool bind_endpoint(void *socket, struct endpoint *endpoint, const char *name, struct failure *failure)
{
    *endpoint = (struct endpoint){.lock_file = -1};
    const char *address = endpoint_address(name), *path = endpoint_path(name);
    if (path && !socket_path_claim(path, &endpoint->lock_file, failure))
        return false;
    size_t size = sizeof endpoint->name;
    if (set_option(socket, ZMQ_IPV6, address && *address == '[') && zmq_bind(socket, name) == 0 &&
        zmq_getsockopt(socket, ZMQ_LAST_ENDPOINT, endpoint->name, &size) == 0)
        return true;
    if (errno == ENODEV)
        return FAILED(failure, "its address must be a number, such as 127.0.0.1 or [::1], or the name of an interface, "
                               "in brackets for IPv6");
    return FAILED(failure, "%s", zmq_strerror(errno));
}

bool listener_create(struct listener *listener, const struct settings *settings, size_t max_frame_bytes,
                     struct failure *failure)
{
    if (!access_read(&listener->access, settings, failure))
        return false;
    listener->context = zmq_ctx_new();
    if (listener->context && zmq_ctx_set(listener->context, ZMQ_IO_THREADS, choose_io_threads(settings)) == 0)
        listener->socket = zmq_socket(listener->context, ZMQ_ROUTER);
    size_t size = sizeof listener->descriptor;
    if (!listener->socket || !configure(listener->socket, settings, max_frame_bytes) ||
        !access_guard(&listener->access, listener->context, listener->socket) ||
        zmq_getsockopt(listener->socket, ZMQ_FD, &listener->descriptor, &size) != 0)
        return FAILED(failure, "cannot make a socket: %s", zmq_strerror(errno));
    return true;
}

bool listener_bind(struct listener *listener, const struct settings *settings, struct failure *failure)
{
    for (size_t i = 0; i < settings->listen.count; i++) {
        const char *name = settings->listen.items[i];
        if (!bind_endpoint(listener->socket, &listener->endpoints[listener->endpoint_count++], name, failure))
            return FAILED_IN(failure, "cannot listen on %s", name);
    }
    return true;
}

void listener_close(struct listener *listener)
{
    if (listener->socket)
        zmq_close(listener->socket);
    access_close(&listener->access);
    if (listener->context)
        TEMP_FAILURE_RETRY(zmq_ctx_term(listener->context));
    for (size_t i = 0; i < listener->endpoint_count; i++) {
        const struct endpoint *endpoint = &listener->endpoints[i];
        if (endpoint->lock_file < 0)
            continue;
        const char *path = endpoint_path(endpoint->name);
        if (path)
            unlink(path);
        close(endpoint->lock_file);
    }
    *listener = (struct listener){0};
}
