#include "client/lib/farm/farm.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "client/lib/farm/balance.h"
#include "client/lib/farm/clock.h"
#include "proto/protocol_version.h"

enum {
    FIRST_REOPEN_MS = 25,
    REPLIES_PER_TURN = 64, // so that one busy connection cannot keep the lock
    PING_BYTES = 32,
    SOCKETS_PER_CONNECTION = 12, // it takes three, and closed ones linger for a moment
};

static void send_ping(struct farm *farm, struct server *server, struct link *link, int64_t now)
{
    Gbts__RequestHeader header = GBTS__REQUEST_HEADER__INIT;
    header.protocol_version = PROTOCOL_VERSION;
    header.request_id = link->ping_id = ++farm->dispatcher.last_serial;
    header.call = GBTS__CALL__HELLO;
    header.with_module_table = farm->hellos.table == NULL;
    uint8_t bytes[PING_BYTES];
    size_t size = gbts__request_header__pack(&header, bytes);
    int error = connection_send(&link->connection, bytes, size, (struct slice){0});
    if (error)
        server->send_error = error;
    link->quiet_since = now;
}

unsigned farm_first_links(const struct farm *farm)
{
    return (unsigned)MAX(farm->settings.connections, 1);
}

static struct connection_target target_of(const struct farm *farm, const struct server *server)
{
    return (struct connection_target){.watches = farm->dispatcher.watches,
                                      .endpoint = server->endpoint,
                                      .keys = farm->has_keys ? &farm->keys : NULL,
                                      .ipv6 = server->ipv6,
                                      .only_asks = server->asks_greeting};
}

// NULL, with errno set, if it cannot be made.
static void *make_context(const struct farm *farm, const struct server *server, int io_threads)
{
    int sockets = (int)(farm->servers.count * server->link_capacity) * SOCKETS_PER_CONNECTION;
    void *context = zmq_ctx_new();
    if (context &&
        (zmq_ctx_set(context, ZMQ_IO_THREADS, io_threads) || zmq_ctx_set(context, ZMQ_MAX_SOCKETS, sockets))) {
        zmq_ctx_term(context);
        errno = EMFILE;
        return NULL;
    }
    return context;
}

// Returns 0 or an errno value.
static int open_link(struct farm *farm, struct server *server, unsigned index)
{
    const struct client_settings *settings = &farm->settings;
    size_t io_threads = (size_t)MAX(settings->io_threads, 1);
    void **context = &farm->contexts[settings->connections || settings->io_threads ? 0 : index];
    if (!*context)
        *context = make_context(farm, server, (int)io_threads);
    if (!*context)
        return errno;
    struct connection_target target = target_of(farm, server);
    target.context = *context;
    target.io_thread = (unsigned)((server->number * farm_first_links(farm) + index) % io_threads);
    return connection_open(&server->links[index].connection, &target, ++farm->dispatcher.last_serial);
}

int farm_open_server(struct farm *farm, struct server *server)
{
    for (unsigned i = 0; i < server->link_count; i++) {
        int error = open_link(farm, server, i);
        if (error) {
            farm_close_server(farm, server);
            return error;
        }
    }
    server->open = true;
    FOR_EACH_LINK(link, server)
        send_ping(farm, server, link, clock_now());
    return 0;
}

// Turning dense events back takes time under the lock, so none are made while an older daemon is at work.
static void choose_cell_form(struct farm *farm)
{
    bool any_is_up[2] = {false, false}, all_take_dense[2] = {true, true}; // of the main servers, and of the fallbacks
    FOR_EACH_SERVER(server, &farm->servers) {
        bool is_up = server->state.code == GBTS_OK;
        any_is_up[server->is_fallback] |= is_up;
        all_take_dense[server->is_fallback] &= !is_up || !server_lacks(server, FEATURE(dense));
    }
    if (any_is_up[0] || any_is_up[1])
        farm->hellos.all_take_dense = all_take_dense[any_is_up[0] ? 0 : 1];
}

void farm_review(struct farm *farm)
{
    if (!farm->closed)
        health_review(&farm->health);
    choose_cell_form(farm);
    dispatch_review(&farm->dispatcher);
    pthread_cond_broadcast(&farm->server_changed);
}

void farm_close_server(struct farm *farm, struct server *server)
{
    FOR_EACH_POSSIBLE_LINK(link, server) {
        connection_close(&link->connection);
        link->has_hello = false;
        link->ping_id = 0;
    }
    server->link_count = farm_first_links(farm);
    server->open = server->answered = server->is_adding_link = server->lost_added_link = false;
    server->send_error = 0;
    server->fault.code = GBTS_OK;
    balance_forget(server);
    server->reopen_time =
        clock_now() + clock_back_off(&server->reopen_ms, FIRST_REOPEN_MS, farm->settings.reconnect_ms);
}

// The sockets are closed too, so that nothing queued in them can reach another daemon, and no late reply can reach us.
static void drop(struct farm *farm, struct server *server, const struct outcome *cause)
{
    server->state = *cause;
    if (cause->code == GBTS_ERROR_LOST)
        server->state.code = GBTS_ERROR_NO_SERVER;
    dispatch_recall(&farm->dispatcher, server, cause);
    farm_close_server(farm, server);
    farm_review(farm);
}

// A host name may have addresses of either family or of both, and its daemon may listen on one only. So the two take
// turns until one answers. IPv6 follows IPv4 at once, so that each is tried as often as a numeric address would be.
static void try_other_family(struct server *server)
{
    const char *host = server->endpoint + strlen("tcp://");
    if (strncmp(server->endpoint, "tcp://", strlen("tcp://")) != 0 || *host == '[' ||
        !host[strspn(host, "0123456789.:")])
        return;
    server->ipv6 = !server->ipv6;
    if (server->ipv6)
        server->reopen_time = 0;
}

// False unless it is a good reply to a request, since any other may change when the next turn is due.
static bool take_frames(struct farm *farm, struct server *server, struct link *link, struct frames *frames)
{
    int error;
    Gbts__ReplyHeader *header = unpack_frame(&gbts__reply_header__descriptor, &frames->header, 0, &error);
    if (!header || frames->count != 2 || header->request_id == 0) {
        outcome_set(&server->fault, header ? GBTS_ERROR_BAD_REPLY : error, "%s sent something that is not a reply%s%s",
                    server->endpoint, header && *header->message ? ": " : "", header ? header->message : "");
        unpack_free(header);
        return false;
    }
    link->quiet_since = clock_now();
    bool is_usual = header->request_id != link->ping_id && header->code == GBTS__CODE__OK;
    if (header->request_id == link->ping_id) {
        link->ping_id = 0;
        link->ping_time = link->quiet_since + farm->settings.ping_ms;
        struct outcome state = hello_take(&farm->hellos, server, link, header, &frames->body);
        health_note_hello(&farm->health, server, link, &state, versions_of(header));
        farm_review(farm);
        balance_note_ping(server);
    } else {
        health_note_reply(&farm->health, server, link, header);
        dispatch_take_reply(&farm->dispatcher, server, header, frames);
    }
    unpack_free(header);
    return is_usual;
}

// Whether all were usual.
static bool read_replies(struct farm *farm, struct server *server, struct link *link, size_t most)
{
    struct frames frames;
    struct connection *connection = &link->connection;
    bool are_usual = true;
    for (size_t i = 0; i < most && server->fault.code == GBTS_OK && connection->socket_readable &&
                       connection_receive(connection, &frames);
         i++) {
        are_usual &= take_frames(farm, server, link, &frames);
        frames_close(&frames);
    }
    return are_usual;
}

bool farm_read_server(struct farm *farm, struct server *server)
{
    if (!server->open)
        return true;
    bool is_settled = !server->is_adding_link || !server->links[server->link_count].connection.socket_readable;
    FOR_EACH_LINK(link, server) {
        if (link->connection.socket_readable)
            is_settled &= read_replies(farm, server, link, REPLIES_PER_TURN) && !link->connection.socket_readable &&
                          link->ping_time > 0 && server->state.code == GBTS_OK;
    }
    return is_settled;
}

// When the longest of the waits for a ping's reply began.
static int64_t quiet_since(const struct server *server)
{
    int64_t since = NEVER;
    FOR_EACH_LINK(link, server)
        if (link->ping_id)
            since = MIN(since, link->quiet_since);
    return since;
}

// False, with the cause, when the server must be dropped. *is_absent then says whether nothing at all was there.
static bool read_and_check(struct farm *farm, struct server *server, int64_t now, struct outcome *fault,
                           bool *is_absent)
{
    enum connection_end end = CONNECTION_ALIVE;
    for (unsigned i = 0; i < server->link_count && !end; i++)
        end = connection_check(&server->links[i].connection);
    FOR_EACH_LINK(link, server) {
        // A server that exits has often answered first, and those replies count.
        // So does a ping's whose news has woken a caller that is then held up, as by a signal.
        link->connection.socket_readable |= end != CONNECTION_ALIVE || server->overdue;
        read_replies(farm, server, link, REPLIES_PER_TURN + (end ? server->credit_used : 0));
    }
    if (server->fault.code != GBTS_OK) {
        *fault = server->fault;
        return false;
    }
    struct connection_target target = target_of(farm, server);
    if (end)
        connection_explain(&target, end, fault);
    else if (server->send_error)
        outcome_set(fault, GBTS_ERROR_LOST, "cannot send to %s: %s", server->endpoint,
                    zmq_strerror(server->send_error));
    else if (now - quiet_since(server) >= farm->settings.silence_ms)
        outcome_set(fault, GBTS_ERROR_LOST, "%s was silent for %" PRId64 " ms", server->endpoint,
                    farm->settings.silence_ms);
    else
        return true;
    // The next try looks into a first failed handshake, and so do all while only one side has keys.
    server->asks_greeting =
        end == CONNECTION_OTHER_SECURITY || (end == CONNECTION_NO_HANDSHAKE && !server->failed_handshake);
    server->failed_handshake = end == CONNECTION_OTHER_SECURITY || end == CONNECTION_NO_HANDSHAKE;
    *is_absent = end == CONNECTION_UNREACHABLE || (!end && !server->answered);
    return false;
}

// Behind a load balancer, a new connection may reach a daemon that is of more use.
static bool should_reconnect(const struct server *server)
{
    return server->answered && server->state.code != GBTS_OK && TAILQ_EMPTY(&server->sent) &&
           TAILQ_EMPTY(&server->inquiries);
}

static void reopen(struct farm *farm, struct server *server)
{
    int error = farm_open_server(farm, server);
    if (error)
        outcome_set(&server->state, GBTS_ERROR_SYSTEM, "cannot connect to %s: %s", server->endpoint,
                    zmq_strerror(error));
}

// Behind a load balancer, an added link may reach a daemon that would put the whole server out of use.
static bool answers_as_first_link(const struct server *server, const struct link *link, struct frames *frames)
{
    int error;
    Gbts__ReplyHeader *header = unpack_frame(&gbts__reply_header__descriptor, &frames->header, 0, &error);
    if (!header)
        return false;
    struct versions versions = versions_of(header);
    bool is_alike = frames->count == 2 && header->request_id == link->ping_id && header->code == GBTS__CODE__OK &&
                    versions_equal(&versions, &server->links->versions);
    unpack_free(header);
    return is_alike;
}

// The server does without a link that fails before it has answered.
static void add_link(struct farm *farm, struct server *server, int64_t now)
{
    struct link *link = &server->links[server->link_count];
    struct connection *connection = &link->connection;
    if (!connection->socket) {
        *link = (struct link){0};
        if (open_link(farm, server, server->link_count) == 0)
            send_ping(farm, server, link, now);
    }
    bool is_good = connection->socket && connection_check(connection) == CONNECTION_ALIVE;
    if (is_good) {
        struct frames frames;
        if (!connection->socket_readable || !connection_receive(connection, &frames))
            return;
        is_good = answers_as_first_link(server, link, &frames);
        server->link_count += is_good;
        if (is_good)
            take_frames(farm, server, link, &frames);
        frames_close(&frames);
    }
    if (!is_good)
        connection_close(connection);
    server->lost_added_link = !is_good;
    server->is_adding_link = false;
}

// Returns when the next ping is due, or the next judgement on one.
static int64_t keep_pinging(struct farm *farm, struct server *server, int64_t now)
{
    int64_t due = NEVER;
    FOR_EACH_LINK(link, server) {
        if (!link->ping_id && now >= link->ping_time)
            send_ping(farm, server, link, now);
        if (!link->ping_id)
            due = MIN(due, link->ping_time);
    }
    int64_t since = quiet_since(server);
    server->overdue = now - since >= farm->settings.ping_ms;
    if (since == NEVER)
        return due;
    return MIN(due, since + (server->overdue ? farm->settings.silence_ms
                                             : MIN(farm->settings.ping_ms, farm->settings.silence_ms)));
}

int64_t farm_poll_server(struct farm *farm, struct server *server, int64_t now)
{
    struct outcome fault;
    bool is_absent = false;
    if (server->open && !read_and_check(farm, server, now, &fault, &is_absent))
        drop(farm, server, &fault);
    if (is_absent)
        try_other_family(server);
    if (should_reconnect(server))
        farm_close_server(farm, server);
    if (!server->open && now >= server->reopen_time)
        reopen(farm, server);
    if (!server->open)
        return server->reopen_time;
    if (server->is_adding_link)
        add_link(farm, server, now);
    int64_t due = keep_pinging(farm, server, now);
    if (server->send_error)
        return now;
    return server->busy_until > now ? MIN(due, server->busy_until) : due;
}
