// The life of the links to one server: opened, pinged, dropped when one breaks or falls silent, and opened again.
#include <inttypes.h>

#include "client/lib/client.h"
#include "client/lib/unpack.h"

enum {
    FIRST_REOPEN_MS = 25,
    REPLIES_PER_TURN = 64, // so that one busy connection cannot keep the lock
    PING_BYTES = 32,
};

static void send_ping(gbts_client *client, struct server *server, struct link *link, int64_t now)
{
    Gbts__RequestHeader header = GBTS__REQUEST_HEADER__INIT;
    header.protocol_version = PROTOCOL_VERSION;
    header.request_id = link->ping_id = ++client->last_serial;
    header.call = GBTS__CALL__HELLO;
    header.with_module_table = client->table == NULL;
    uint8_t bytes[PING_BYTES];
    size_t size = gbts__request_header__pack(&header, bytes);
    int error = connection_send(&link->connection, bytes, size, (struct slice){0});
    if (error)
        server->send_error = error;
    link->quiet_since = now;
}

int server_open(gbts_client *client, struct server *server)
{
    size_t first = (size_t)(server - client->servers) * client->connection_count;
    for (unsigned i = 0; i < client->connection_count; i++) {
        int error = connection_open(&server->links[i].connection, client->context, server->endpoint,
                                    client->has_keys ? &client->keys : NULL, ++client->last_serial,
                                    (unsigned)((first + i) % client->io_threads));
        if (error) {
            server_close(client, server);
            return error;
        }
    }
    server->open = true;
    for (unsigned i = 0; i < client->connection_count; i++)
        send_ping(client, server, &server->links[i], clock_now());
    return 0;
}

void server_close(gbts_client *client, struct server *server)
{
    for (unsigned i = 0; i < client->connection_count; i++) {
        struct link *link = &server->links[i];
        connection_close(&link->connection);
        link->greeted = false;
        link->ping_id = 0;
    }
    server->open = server->answered = false;
    server->send_error = 0;
    balance_forget(server);
    server->reopen_time = clock_now() + clock_back_off(&server->reopen_ms, FIRST_REOPEN_MS, client->reconnect_ms);
}

// New sockets follow, so that nothing queued for the old connections can reach another daemon, and no late reply us.
static void drop(gbts_client *client, struct server *server, const struct outcome *cause)
{
    server->state = *cause;
    if (cause->code == GBTS_ERROR_LOST)
        server->state.code = GBTS_ERROR_NO_SERVER;
    dispatch_recall(client, server, cause);
    server_close(client, server);
    health_review(client);
}

// False when it cannot be told which request is answered.
static bool take_frames(gbts_client *client, struct server *server, struct link *link, struct frames *frames,
                        struct outcome *fault)
{
    int error;
    Gbts__ReplyHeader *header = unpack_frame(&gbts__reply_header__descriptor, &frames->header, 0, &error);
    if (!header || frames->count != 2 || header->request_id == 0) {
        outcome_set(fault, header ? GBTS_ERROR_BAD_REPLY : error, "%s sent something that is not a reply%s%s",
                    server->endpoint, header && *header->message ? ": " : "", header ? header->message : "");
        unpack_free(header);
        return false;
    }
    link->quiet_since = clock_now();
    if (header->request_id == link->ping_id) {
        link->ping_id = 0;
        link->ping_time = link->quiet_since + client->ping_ms;
        health_take_hello(client, server, link, header, &frames->body);
        balance_note_ping(server);
    } else {
        health_note_reply(client, server, link, header);
        dispatch_take_reply(client, server, header, frames);
    }
    unpack_free(header);
    return true;
}

static bool read_replies(gbts_client *client, struct server *server, struct link *link, size_t most,
                         struct outcome *fault)
{
    struct frames frames;
    struct connection *connection = &link->connection;
    for (size_t i = 0; i < most && connection->socket_readable && connection_receive(connection, &frames); i++) {
        bool understood = take_frames(client, server, link, &frames, fault);
        frames_close(&frames);
        if (!understood)
            return false;
    }
    return true;
}

static void explain_end(const gbts_client *client, const char *endpoint, enum connection_end end, struct outcome *fault)
{
    char key[KEY_TEXT_BYTES];
    key_to_text(client->keys.own.public_key.bytes, key);
    if (end == CONNECTION_UNREACHABLE)
        outcome_set(fault, GBTS_ERROR_LOST, "%s has not answered: it takes no connection", endpoint);
    else if (end == CONNECTION_KEY_REFUSED)
        outcome_set(fault, GBTS_ERROR_KEY, "%s refused the client's key: %s is not among its allowed keys", endpoint,
                    key);
    else if (end == CONNECTION_OTHER_SECURITY)
        outcome_set(fault, GBTS_ERROR_KEY, "%s %s", endpoint,
                    client->has_keys ? "uses no keys, and the client was given some"
                                     : "needs keys, and the client was given none");
    else if (end == CONNECTION_NO_HANDSHAKE)
        outcome_set(fault, GBTS_ERROR_LOST, "%s hung up during the handshake; %s", endpoint,
                    client->has_keys ? "the server key that the client was given may be wrong" : "it may need keys");
    else
        outcome_set(fault, GBTS_ERROR_LOST, "%s closed the connection", endpoint);
}

// When the longest of the waits for a ping's reply began.
static int64_t quiet_since(const gbts_client *client, const struct server *server)
{
    int64_t since = NEVER;
    for (unsigned i = 0; i < client->connection_count; i++)
        if (server->links[i].ping_id)
            since = earlier(since, server->links[i].quiet_since);
    return since;
}

// False, with the cause, when the server must be dropped.
static bool read_and_check(gbts_client *client, struct server *server, int64_t now, struct outcome *fault)
{
    enum connection_end end = CONNECTION_ALIVE;
    for (unsigned i = 0; i < client->connection_count && !end; i++)
        end = connection_check(&server->links[i].connection);
    for (unsigned i = 0; i < client->connection_count; i++) {
        // A server that exits has often answered first, and those replies count.
        server->links[i].connection.socket_readable |= end != CONNECTION_ALIVE;
        size_t most = REPLIES_PER_TURN + (end ? server->credit_used : 0);
        if (!read_replies(client, server, &server->links[i], most, fault))
            return false;
    }
    if (end)
        explain_end(client, server->endpoint, end, fault);
    else if (server->send_error)
        outcome_set(fault, GBTS_ERROR_LOST, "cannot send to %s: %s", server->endpoint,
                    zmq_strerror(server->send_error));
    else if (now - quiet_since(client, server) >= client->silence_ms)
        outcome_set(fault, GBTS_ERROR_LOST, "%s was silent for %" PRId64 " ms", server->endpoint, client->silence_ms);
    else
        return true;
    return false;
}

// Behind a load balancer, a new connection may reach a daemon that is of more use.
static bool is_worth_leaving(const struct server *server)
{
    return server->answered && server->state.code != GBTS_OK && TAILQ_EMPTY(&server->sent) &&
           TAILQ_EMPTY(&server->inquiries);
}

static void reopen(gbts_client *client, struct server *server)
{
    int error = server_open(client, server);
    if (error)
        outcome_set(&server->state, GBTS_ERROR_SYSTEM, "cannot connect to %s: %s", server->endpoint,
                    zmq_strerror(error));
}

// Returns when the next ping is due, or the next judgement on one.
static int64_t keep_pinging(gbts_client *client, struct server *server, int64_t now)
{
    int64_t due = NEVER;
    for (unsigned i = 0; i < client->connection_count; i++) {
        struct link *link = &server->links[i];
        if (!link->ping_id && now >= link->ping_time)
            send_ping(client, server, link, now);
        if (!link->ping_id)
            due = earlier(due, link->ping_time);
    }
    int64_t since = quiet_since(client, server);
    server->overdue = now - since >= client->ping_ms;
    if (since == NEVER)
        return due;
    return earlier(due, since + (server->overdue ? client->silence_ms : earlier(client->ping_ms, client->silence_ms)));
}

int64_t server_turn(gbts_client *client, struct server *server, int64_t now)
{
    struct outcome fault;
    if (server->open && !read_and_check(client, server, now, &fault))
        drop(client, server, &fault);
    if (is_worth_leaving(server))
        server_close(client, server);
    if (!server->open && now >= server->reopen_time)
        reopen(client, server);
    if (!server->open)
        return server->reopen_time;
    int64_t due = keep_pinging(client, server, now);
    if (server->send_error)
        return now;
    return server->busy_until > now ? earlier(due, server->busy_until) : due;
}
