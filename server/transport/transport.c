#include "server/transport/transport.h"

#include <inttypes.h>
#include <sys/param.h>

#include "server/config/address.h"
#include "server/core/log.h"
#include "server/transport/inquiry.h"
#include "server/transport/intake.h"
#include "server/transport/reply.h"
#include "server/transport/request_body.h"
#include "server/transport/results.h"

enum {
    MESSAGES_PER_TURN = 64, // so that a flood cannot keep replies, timers and signals waiting
    GPU_CLIENT_CONNECTIONS = 4,
};

static void wake(void *transport)
{
    uv_async_send(&((struct transport *)transport)->wake_up);
}

static void send_reply(void *transport, const struct request *request, struct outcome *outcome)
{
    reply_send(((struct transport *)transport)->listener.socket, request, outcome);
}

const struct transport_calls transport_calls = {
    .codec = {.unpack = request_unpack_body, .pack_results = results_pack, .pack_status = inquiry_answer},
    .reply = send_reply,
    .wake = wake,
};

struct service_terms transport_choose_terms(const struct settings *settings, struct engine *engine)
{
    struct engine_info info;
    engine_get_info(engine, &info);
    uint32_t max_events = MIN(settings->max_events, request_body_max_events(info.input_bytes));
    // One connection carries more than a CPU can compute, and where they are counted none may be taken unasked.
    uint32_t connections = !info.on_cpu && !settings->max_connections ? GPU_CLIENT_CONNECTIONS : 1;
    return (struct service_terms){
        .max_frame_bytes = info.input_bytes - request_body_overhead(max_events),
        .max_events = max_events,
        .credit_window = settings->credit_window,
        .client_connections = settings->client_connections ? settings->client_connections : connections,
    };
}

// ZeroMQ's descriptor is edge-triggered, and any send may consume the edge. So every send is followed by receiving
// until nothing is left, or by another turn.
static void serve_requests(struct transport *transport)
{
    core_reply_to_finished(transport->core);
    for (int taken = 0; taken < MESSAGES_PER_TURN; taken++)
        if (!intake_next(&transport->listener, &transport->connections, transport->core, &transport->terms))
            return;
    wake(transport);
}

// Handshakes beyond one turn's worth wait for the next tick.
static void serve_peers(struct transport *transport)
{
    for (int taken = 0; taken < MESSAGES_PER_TURN && access_answer_next(&transport->listener.access);)
        taken++;
    // Reports need no such limit: they come no faster than ZeroMQ can close connections.
    while (connections_take_report(&transport->connections, transport->core))
        continue;
}

void transport_serve(struct transport *transport)
{
    serve_peers(transport);
    serve_requests(transport);
}

static void on_socket(uv_poll_t *watch, int status, int events)
{
    (void)status, (void)events;
    serve_requests(watch->data);
}

static void on_peer(uv_poll_t *watch, int status, int events)
{
    (void)status, (void)events;
    serve_peers(watch->data);
}

static void on_wake_up(uv_async_t *wake_up)
{
    serve_requests(wake_up->data);
}

static int watch_descriptor(uv_loop_t *loop, uv_poll_t *handle, int descriptor, uv_poll_cb on_readable)
{
    int error = uv_poll_init(loop, handle, descriptor);
    return error ? error : uv_poll_start(handle, UV_READABLE, on_readable);
}

bool transport_open(struct transport *transport, uv_loop_t *loop, struct core *core, const struct core_setup *setup,
                    struct failure *failure)
{
    struct listener *listener = &transport->listener;
    transport->core = core;
    transport->terms = setup->terms;
    transport->wake_up.data = transport->socket_watch.data = transport;
    transport->access_watch.data = transport->monitor_watch.data = transport;
    listener->access.counters = setup->counters;
    if (!listener_create(listener, setup->settings, setup->terms.max_frame_bytes, failure) ||
        !connections_bind(&transport->connections, listener, setup, failure))
        return false;
    int error = uv_async_init(loop, &transport->wake_up, on_wake_up);
    error = error ? error : watch_descriptor(loop, &transport->socket_watch, listener->descriptor, on_socket);
    error =
        error ? error : watch_descriptor(loop, &transport->monitor_watch, transport->connections.descriptor, on_peer);
    if (!error && listener->access.handler)
        error = watch_descriptor(loop, &transport->access_watch, listener->access.descriptor, on_peer);
    if (error)
        return FAILED(failure, "cannot watch the socket: %s", uv_strerror(error));
    // Binding may have consumed the edge of a first request.
    wake(transport);
    return true;
}

void transport_announce(const struct transport *transport)
{
    const struct listener *listener = &transport->listener;
    uint32_t most = connections_limit(&transport->connections);
    uint64_t each =
        howmany(listener_bytes_per_connection(transport->connections.settings, transport->terms.max_frame_bytes), MIB);
    log_line(LOG_INFO,
             "at most %" PRIu32 " connections, each with up to %" PRIu64 " MiB of requests on their way in: %" PRIu64
             " MiB beside queue-mb (see max-connections and read-ahead)",
             most, each, most * each);
    if (access_is_restricted(&listener->access))
        log_line(LOG_INFO, "CURVE is on, with %zu allowed keys", listener->access.allowed.count);
    for (size_t i = 0; i < listener->endpoint_count; i++) {
        const char *name = listener->endpoints[i].name;
        if (endpoint_is_remote(name) && !access_is_restricted(&listener->access))
            log_line(LOG_WARNING, "anyone who can reach %s can use this daemon: there is no authentication", name);
        log_always(LOG_INFO, "ready on %s", name);
    }
}

void transport_swap_keys(struct transport *transport, struct key_list *keys)
{
    struct key_list before = transport->listener.access.allowed;
    transport->listener.access.allowed = *keys;
    *keys = before;
}

void transport_close(struct transport *transport)
{
    connections_stop(&transport->connections, &transport->listener);
    listener_close(&transport->listener);
    connections_free(&transport->connections);
}
