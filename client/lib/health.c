// Whether a server is given work, judged from what its links have heard.
//
// Results must not change with the server that happens to get a request. So the first daemon to answer vouches for its
// versions, and any other is used only if it has versions that are vouched for. New ones come in only by a reload of a
// daemon that is in use, which shows as a change on an unbroken connection, or by gbts_server_accept. Once the farm has
// moved on, a server that is down vouches for older versions only to itself.
#include <inttypes.h>

#include "client/lib/client.h"

static struct link *link_at(const gbts_client *client, size_t index)
{
    return &client->servers[index / client->connection_count].links[index % client->connection_count];
}

static const struct server *server_at(const gbts_client *client, size_t link_index)
{
    return &client->servers[link_index / client->connection_count];
}

// NULL until a daemon has vouched.
static const struct versions *versions_in_use(const gbts_client *client)
{
    if (client->has_moved_on)
        return &client->newest;
    for (size_t i = 0; i < client->server_count * client->connection_count; i++)
        if (link_at(client, i)->vouches)
            return &link_at(client, i)->vouched;
    return NULL;
}

static bool is_vouched_for(const gbts_client *client, const struct server *asker, const struct versions *versions)
{
    if (client->has_moved_on && versions_equal(versions, &client->newest))
        return true;
    for (size_t i = 0; i < client->server_count * client->connection_count; i++) {
        const struct link *link = link_at(client, i);
        const struct server *server = server_at(client, i);
        bool counts = !client->has_moved_on || server == asker || server->state.code == GBTS_OK;
        if (counts && link->vouches && versions_equal(&link->vouched, versions))
            return true;
    }
    return false;
}

static void vouch(struct link *link)
{
    link->vouches = true;
    link->vouched = link->versions;
}

static void accept_versions(const gbts_client *client, struct server *server)
{
    for (unsigned i = 0; i < client->connection_count; i++)
        vouch(&server->links[i]);
}

static void move_on(gbts_client *client, struct versions newest)
{
    client->has_moved_on = true;
    client->newest = newest;
}

// A server that is down, or a fallback, must not bring back what the farm has left behind.
static void retire(gbts_client *client, struct versions old)
{
    for (size_t i = 0; i < client->server_count * client->connection_count; i++) {
        struct link *link = link_at(client, i);
        if (server_at(client, i)->is_fallback ? versions_equal(&link->vouched, &old) : !link->greeted)
            link->vouches = false;
    }
}

// A fallback's reload says nothing of the farm.
static void follow_reload(gbts_client *client, const struct server *server, struct link *link, struct versions old)
{
    if (!server->is_fallback) {
        retire(client, old);
        move_on(client, link->versions);
    }
    vouch(link);
}

// False, with the cause in the server's state, when it must get no work.
static bool judge_link(const gbts_client *client, struct server *server, struct link *link)
{
    if (link->state.code != GBTS_OK) {
        server->state = link->state;
        return false;
    }
    const struct versions *has = &link->versions, *used = versions_in_use(client);
    if (!used && !server->is_fallback)
        vouch(link);
    if (!used || is_vouched_for(client, server, has))
        return true;
    outcome_set(&server->state, GBTS_ERROR_PHYSICS,
                "%s has geometry %016" PRIx64 ", conditions %016" PRIx64 " and settings %016" PRIx64
                ", but the client has been served with %016" PRIx64 ", %016" PRIx64 " and %016" PRIx64,
                server->endpoint, has->geometry, has->conditions, has->settings, used->geometry, used->conditions,
                used->settings);
    return false;
}

// Until every link has been greeted, the state still says why the server was closed.
static void judge(const gbts_client *client, struct server *server)
{
    for (unsigned i = 0; i < client->connection_count; i++)
        if (!server->links[i].greeted || client->closed)
            return;
    server->answered = true;
    for (unsigned i = 0; i < client->connection_count; i++)
        if (!judge_link(client, server, &server->links[i]))
            return;
    // Only now: behind a load balancer, the links may have changed places.
    if (!server->is_fallback)
        accept_versions(client, server);
    server->state.code = GBTS_OK;
    server->reopen_ms = 0;
}

void health_review(gbts_client *client)
{
    // Fallbacks come last, as they follow the others.
    for (int fallbacks = 0; fallbacks <= 1; fallbacks++)
        for (size_t i = 0; i < client->server_count; i++)
            if (client->servers[i].is_fallback == fallbacks)
                judge(client, &client->servers[i]);
    dispatch_review(client);
    pthread_cond_broadcast(&client->server_changed);
}

void health_take_hello(gbts_client *client, struct server *server, struct link *link, const Gbts__ReplyHeader *header,
                       zmq_msg_t *body)
{
    struct versions old = link->versions;
    bool was_in_use = link->greeted && link->state.code == GBTS_OK && is_vouched_for(client, server, &old);
    link->state = hello_take(client, server, header, body);
    if (link->state.code == GBTS_OK)
        link->versions = versions_of(header);
    if (was_in_use && !versions_equal(&link->versions, &old))
        follow_reload(client, server, link, old);
    link->greeted = true;
    health_review(client);
}

void health_note_reply(gbts_client *client, struct server *server, struct link *link, const Gbts__ReplyHeader *header)
{
    if (header->code == GBTS__CODE__SHUTTING_DOWN || header->code == GBTS__CODE__DEVICE_FAULT) {
        link->state = hello_refusal(server, header);
        judge(client, server);
        return;
    }
    // Replies come in any order, so only a ping can say which versions are the newer.
    struct versions versions = versions_of(header);
    if (header->versions && !versions_equal(&versions, &link->versions))
        link->ping_time = 0;
}

void health_settle(gbts_client *client)
{
    for (size_t i = 0; i < client->server_count && !versions_in_use(client); i++)
        if (client->servers[i].state.code == GBTS_OK)
            accept_versions(client, &client->servers[i]);
    health_review(client);
}

int gbts_server_accept(gbts_client *client, size_t server)
{
    if (!client->started || server >= client->server_count)
        return GBTS_ERROR_ARGUMENT;
    if (client_is_orphan(client))
        return GBTS_ERROR_CLOSED;
    struct server *chosen = &client->servers[server];
    pthread_mutex_lock(&client->lock);
    int code = chosen->state.code;
    if (code == GBTS_ERROR_PHYSICS) {
        code = GBTS_OK;
        accept_versions(client, chosen);
        if (!chosen->is_fallback)
            move_on(client, chosen->links->versions);
        outcome_set(&chosen->state, GBTS_ERROR_NO_SERVER, "%s has not answered", chosen->endpoint);
        chosen->reopen_time = 0;
        health_review(client);
        loop_wake(client);
    }
    pthread_mutex_unlock(&client->lock);
    return code;
}
