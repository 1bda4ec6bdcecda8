#include "client/lib/farm/health.h"

#include <inttypes.h>

#include "client/lib/farm/hello.h"

// NULL until some are approved.
static const struct versions *versions_in_use(const struct health *health)
{
    if (health->has_newest)
        return &health->newest;
    FOR_EACH_SERVER(server, health->servers)
        FOR_EACH_LINK(link, server)
            if (link->has_approved)
                return &link->approved;
    return NULL;
}

static bool is_approved(const struct health *health, const struct server *asker, const struct versions *versions)
{
    if (health->has_newest && versions_equal(versions, &health->newest))
        return true;
    FOR_EACH_SERVER(server, health->servers) {
        bool counts = !health->has_newest || server == asker || server->state.code == GBTS_OK;
        FOR_EACH_LINK(link, server)
            if (counts && link->has_approved && versions_equal(&link->approved, versions))
                return true;
    }
    return false;
}

static void approve(struct link *link)
{
    link->has_approved = true;
    link->approved = link->versions;
}

static void approve_all(struct server *server)
{
    FOR_EACH_LINK(link, server)
        approve(link);
}

static void set_newest(struct health *health, struct versions newest)
{
    health->has_newest = true;
    health->newest = newest;
}

// After a reload, neither a server that is down nor a fallback may bring the old versions back.
static void retire(const struct health *health, struct versions old)
{
    FOR_EACH_SERVER(server, health->servers)
        FOR_EACH_LINK(link, server)
            if (server->is_fallback ? versions_equal(&link->approved, &old) : !link->has_hello)
                link->has_approved = false;
}

// A fallback's reload approves its new versions, but retires none.
static void follow_reload(struct health *health, const struct server *server, struct link *link, struct versions old)
{
    if (!server->is_fallback) {
        retire(health, old);
        set_newest(health, link->versions);
    }
    approve(link);
}

// False, with the cause in the server's state, when it must get no work.
static bool judge_link(const struct health *health, struct server *server, struct link *link)
{
    if (link->state.code != GBTS_OK) {
        server->state = link->state;
        return false;
    }
    const struct versions *has = &link->versions, *used = versions_in_use(health);
    if (!used && !server->is_fallback)
        approve(link);
    if (!used || is_approved(health, server, has))
        return true;
    outcome_set(&server->state, GBTS_ERROR_PHYSICS,
                "%s has geometry %016" PRIx64 ", conditions %016" PRIx64 " and settings %016" PRIx64
                ", but the client has been served with %016" PRIx64 ", %016" PRIx64 " and %016" PRIx64,
                server->endpoint, has->geometry, has->conditions, has->settings, used->geometry, used->conditions,
                used->settings);
    return false;
}

// Until every link has had its hello, the state still says why the server was closed.
static void judge(const struct health *health, struct server *server)
{
    FOR_EACH_LINK(link, server)
        if (!link->has_hello)
            return;
    server->answered = true;
    FOR_EACH_LINK(link, server)
        if (!judge_link(health, server, link))
            return;
    // Approvals change only after all links are judged: behind a load balancer, two links may have swapped daemons.
    if (!server->is_fallback)
        approve_all(server);
    server->state.code = GBTS_OK;
    server->reopen_ms = 0;
}

void health_review(struct health *health)
{
    // Fallbacks come last, as they follow the others.
    for (int fallbacks = 0; fallbacks <= 1; fallbacks++)
        FOR_EACH_SERVER(server, health->servers)
            if (server->is_fallback == fallbacks)
                judge(health, server);
}

void health_note_hello(struct health *health, struct server *server, struct link *link, const struct outcome *state,
                       struct versions versions)
{
    struct versions old = link->versions;
    bool was_in_use = link->has_hello && link->state.code == GBTS_OK && is_approved(health, server, &old);
    link->state = *state;
    if (state->code == GBTS_OK)
        link->versions = versions;
    if (was_in_use && !versions_equal(&link->versions, &old))
        follow_reload(health, server, link, old);
    link->has_hello = true;
}

void health_note_reply(struct health *health, struct server *server, struct link *link, const Gbts__ReplyHeader *header)
{
    if (header->code == GBTS__CODE__SHUTTING_DOWN || header->code == GBTS__CODE__DEVICE_FAULT) {
        link->state = hello_refusal(server, header);
        judge(health, server);
        return;
    }
    // Replies come in any order, so only a ping can say which versions are the newer.
    struct versions versions = versions_of(header);
    if (header->versions && !versions_equal(&versions, &link->versions))
        link->ping_time = 0;
}

void health_settle(struct health *health)
{
    FOR_EACH_SERVER(server, health->servers)
        if (server->state.code == GBTS_OK && !versions_in_use(health))
            approve_all(server);
}

void health_accept(struct health *health, struct server *server)
{
    approve_all(server);
    if (!server->is_fallback)
        set_newest(health, server->links->versions);
    outcome_set(&server->state, GBTS_ERROR_NO_SERVER, "%s has not answered", server->endpoint);
    server->reopen_time = 0;
}
