// Which server gets a submission.
#include <math.h>

#include "client/lib/client.h"
#include "client/lib/reply.h"

enum {
    QUEUE_STEP_US = 2000, // waits in a queue count in whole steps, so that idle servers are equal and take turns
    QUEUE_MEMORY = 8,     // replies
    FIRST_BUSY_MS = 2,
    LONGEST_BUSY_MS = 64,
    RANK_DOWN = 4,
    STANDING_NONE = 2 * RANK_DOWN,
};

// A request goes only to the servers of the lowest rank among those that suit it, even while they are full.
static int rank(const struct server *server)
{
    if (server->state.code != GBTS_OK || server->send_error)
        return RANK_DOWN;
    return 2 * server->overdue + server->is_fallback;
}

static bool has_room(const struct server *server, int64_t now)
{
    return server->credit_used < server->credit_window && server->credit_used + 1 <= server->allowance &&
           now >= server->busy_until;
}

bool balance_fits(const struct server *server, const struct submission *submission)
{
    return buffer_size(submission->body) <= server->max_frame_bytes &&
           submission->header_size + HEADER_TAIL_BYTES <= server->max_frame_bytes &&
           submission->event_count <= server->max_events;
}

static bool suits(const gbts_client *client, const struct server *server, const struct submission *submission)
{
    return balance_fits(server, submission) && !(submission->refused_by & server_bit(client, server));
}

bool balance_has_taker(const gbts_client *client, const struct submission *submission)
{
    for (size_t i = 0; i < client->server_count; i++)
        if (rank(&client->servers[i]) != RANK_DOWN && suits(client, &client->servers[i], submission))
            return true;
    return false;
}

bool balance_has_room(const gbts_client *client, int64_t now)
{
    int best = RANK_DOWN - 1;
    for (size_t i = 0; i < client->server_count; i++)
        best = (int)earlier(best, rank(&client->servers[i]));
    for (size_t i = 0; i < client->server_count; i++)
        if (rank(&client->servers[i]) == best && has_room(&client->servers[i], now))
            return true;
    return false;
}

// Events that go alone begin again whenever the versions change, so they keep to a daemon like the last. NULL if this
// server has none, or if none of them has been answered.
static struct link *matching_link(const gbts_client *client, const struct server *server,
                                  const struct submission *submission)
{
    const struct pieces *pieces = submission->reply->pieces;
    for (unsigned i = 0; pieces && pieces->any_answered && i < client->connection_count; i++)
        if (versions_equal(&server->links[i].versions, &pieces->versions))
            return &server->links[i];
    return NULL;
}

struct link *balance_choose_link(const gbts_client *client, struct server *server, const struct submission *submission)
{
    struct link *link = matching_link(client, server, submission);
    if (link)
        return link;
    if (server->next_link == client->connection_count)
        server->next_link = 0;
    return &server->links[server->next_link++];
}

// The lower, the better.
static int standing(const gbts_client *client, const struct server *server, const struct submission *submission)
{
    if (rank(server) == RANK_DOWN || !suits(client, server, submission))
        return STANDING_NONE;
    return 2 * rank(server) + !matching_link(client, server, submission);
}

static bool is_last_one_up(const gbts_client *client, const struct server *server)
{
    for (size_t i = 0; i < client->server_count; i++)
        if (&client->servers[i] != server && rank(&client->servers[i]) != RANK_DOWN && !client->servers[i].overdue)
            return false;
    return true;
}

// Suspects never share a server, so that a guilty one cannot take the others with it a second time.
static bool may_risk(const gbts_client *client, const struct server *server, const struct submission *submission)
{
    if (submission->reply->failed_tries == 0)
        return true;
    if (server->suspect)
        return false;
    return submission->reply->failed_tries == 1 || (submission->failed_on & server_bit(client, server)) ||
           !is_last_one_up(client, server);
}

// The wait in its queue shows the load that other clients put on it.
static double load(const struct server *server)
{
    return (server->credit_used + 1) * (1 + floor(server->queue_us / QUEUE_STEP_US));
}

struct server *balance_choose(gbts_client *client, const struct submission *submission, int64_t now)
{
    struct server *best = NULL;
    int wanted = STANDING_NONE - 1;
    for (size_t i = 0; i < client->server_count; i++)
        wanted = (int)earlier(wanted, standing(client, &client->servers[i], submission));
    for (size_t i = 0; i < client->server_count; i++) {
        struct server *server = &client->servers[(client->next_server + i) % client->server_count];
        if (standing(client, server, submission) == wanted && has_room(server, now) &&
            may_risk(client, server, submission) && (!best || load(server) < load(best)))
            best = server;
    }
    if (best)
        client->next_server = (size_t)(best - client->servers) + 1;
    return best;
}

// Suspects go one at a time, so if each waited behind a full window of newer requests, all would run out of time.
void balance_note_suspect(struct server *server, const struct submission *suspect)
{
    server->suspect = suspect;
    if (server->last_queue_us >= QUEUE_STEP_US)
        server->allowance = 1;
}

void balance_note_reply(struct server *server, const Gbts__ReplyHeader *header, int64_t now)
{
    if (header->code == GBTS__CODE__BUSY) {
        server->allowance = fmax(1, server->credit_used - 1.0);
        if (now >= server->busy_until)
            server->busy_until = now + clock_back_off(&server->busy_ms, FIRST_BUSY_MS, LONGEST_BUSY_MS);
        return;
    }
    server->busy_ms = 0;
    server->allowance += 1 / server->allowance;
    // One long wait alone is chance, not load.
    uint32_t waited_us = header->timing ? header->timing->queue_us : 0;
    server->queue_us += (fmin(waited_us, server->last_queue_us) - server->queue_us) / QUEUE_MEMORY;
    server->last_queue_us = waited_us;
}

// A server that is passed over sends no news of its queue, so the old news must fade.
void balance_note_ping(struct server *server)
{
    server->queue_us /= 2;
}

void balance_forget(struct server *server)
{
    server->allowance = INFINITY;
    server->queue_us = server->last_queue_us = 0;
    server->busy_until = server->busy_ms = 0;
}
