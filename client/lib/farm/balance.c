#include "client/lib/farm/balance.h"

#include <math.h>
#include <sys/param.h>

#include "client/lib/farm/clock.h"

enum {
    QUEUE_STEP_US = 2000,      // waits in a queue count in whole steps, so that idle servers are equal and take turns
    QUEUE_AVERAGE_REPLIES = 8, // of the moving average of those waits
    FIRST_BUSY_MS = 2,
    LONGEST_BUSY_MS = 64,
    REQUESTS_PER_LINK = 4,          // in flight, which keep its I/O threads busy
    BULKY_REQUEST_BYTES = 64 << 10, // for smaller ones, those threads are not the limit
    RANK_DOWN = 4,
    PREFERENCE_NONE = 2 * RANK_DOWN,
};

// A request goes only to the servers of the lowest rank among those that suit it, even while they are full.
static int rank(const struct server *server)
{
    if (server->state.code != GBTS_OK || server->send_error)
        return RANK_DOWN;
    return 2 * server->overdue + server->is_fallback;
}

static bool has_credit(const struct server *server, int64_t now)
{
    return server->credit_used < server->credit_window && server->credit_used + 1 <= server->congestion_window &&
           now >= server->busy_until;
}

bool balance_fits(const struct server *server, const struct submission *submission)
{
    return submission->compact_size <= server->max_frame_bytes &&
           submission->header_size + HEADER_TAIL_BYTES <= server->max_frame_bytes &&
           submission->event_count <= server->max_events &&
           !(submission->features && server_lacks(server, submission->features));
}

static bool suits(const struct server *server, const struct submission *submission)
{
    return balance_fits(server, submission) && !(submission->refused_by & server_bit(server));
}

bool balance_has_candidate(const struct server_list *servers, const struct submission *submission)
{
    FOR_EACH_SERVER(server, servers)
        if (rank(server) != RANK_DOWN && suits(server, submission))
            return true;
    return false;
}

bool balance_has_credit(const struct server_list *servers, int64_t now)
{
    int best = RANK_DOWN - 1;
    FOR_EACH_SERVER(server, servers)
        best = MIN(best, rank(server));
    FOR_EACH_SERVER(server, servers)
        if (rank(server) == best && has_credit(server, now))
            return true;
    return false;
}

// A request that is sent event by event starts over if the versions change, so it prefers a daemon with those of its
// replies so far. NULL if this server has no such daemon, or if there are no replies yet.
static struct link *matching_link(const struct server *server, const struct submission *submission)
{
    const struct split *split = submission->reply->split;
    for (unsigned i = 0; split && split->any_answered && i < server->link_count; i++)
        if (versions_equal(&server->links[i].versions, &split->versions))
            return &server->links[i];
    return NULL;
}

struct link *balance_choose_link(struct server *server, const struct submission *submission)
{
    struct link *link = matching_link(server, submission);
    if (link)
        return link;
    if (server->next_link >= server->link_count)
        server->next_link = 0;
    return &server->links[server->next_link++];
}

bool balance_wants_link(const struct server *server, const struct submission *submission)
{
    return server->credit_used > REQUESTS_PER_LINK * server->link_count &&
           server->link_count < MIN(server->link_capacity, server->offered_links) && !server->is_adding_link &&
           !server->lost_added_link && buffer_size(submission->body) >= BULKY_REQUEST_BYTES;
}

// The lower, the better.
static int preference(const struct server *server, const struct submission *submission)
{
    if (rank(server) == RANK_DOWN || !suits(server, submission))
        return PREFERENCE_NONE;
    return 2 * rank(server) + !matching_link(server, submission);
}

static bool is_last_one_up(const struct server_list *servers, const struct server *last)
{
    FOR_EACH_SERVER(server, servers)
        if (server != last && rank(server) != RANK_DOWN && !server->overdue)
            return false;
    return true;
}

// A suspect is a request that a server had when it failed. Suspects never share a server, so that the one which caused
// the failure cannot fail the others again. After two failures it stays off the last healthy server.
static bool may_take_suspect(const struct server_list *servers, const struct server *server,
                             const struct submission *submission)
{
    if (submission->reply->failed_tries == 0)
        return true;
    if (server->suspect)
        return false;
    return submission->reply->failed_tries == 1 || (submission->failed_on & server_bit(server)) ||
           !is_last_one_up(servers, server);
}

// The wait in its queue shows the load that other clients put on it.
static double load(const struct server *server)
{
    return (server->credit_used + 1) * (1 + floor(server->queue_us / QUEUE_STEP_US));
}

struct server *balance_choose(struct server_list *servers, const struct submission *submission, int64_t now)
{
    struct server *best = NULL;
    int wanted = PREFERENCE_NONE - 1;
    FOR_EACH_SERVER(server, servers)
        wanted = MIN(wanted, preference(server, submission));
    for (size_t i = 0; i < servers->count; i++) {
        struct server *server = &servers->items[(servers->next + i) % servers->count];
        if (preference(server, submission) == wanted && has_credit(server, now) &&
            may_take_suspect(servers, server, submission) && (!best || load(server) < load(best)))
            best = server;
    }
    if (best)
        servers->next = best->number + 1;
    return best;
}

// Suspects are sent one at a time, so a loaded server's window shrinks: behind a full one they would all time out.
void balance_note_suspect(struct server *server, const struct submission *suspect)
{
    server->suspect = suspect;
    if (server->last_queue_us >= QUEUE_STEP_US)
        server->congestion_window = 1;
}

void balance_note_reply(struct server *server, const Gbts__ReplyHeader *header, int64_t now)
{
    if (header->code == GBTS__CODE__BUSY) {
        server->congestion_window = fmax(1, server->credit_used - 1.0);
        if (now >= server->busy_until)
            server->busy_until = now + clock_back_off(&server->busy_ms, FIRST_BUSY_MS, LONGEST_BUSY_MS);
        return;
    }
    server->busy_ms = 0;
    server->congestion_window += 1 / server->congestion_window;
    // The lesser of the last two waits, so that a single outlier does not count as load.
    uint32_t waited_us = header->timing ? header->timing->queue_us : 0;
    server->queue_us += (fmin(waited_us, server->last_queue_us) - server->queue_us) / QUEUE_AVERAGE_REPLIES;
    server->last_queue_us = waited_us;
}

// A server that is passed over sends no news of its queue, so its average must decay.
void balance_note_ping(struct server *server)
{
    server->queue_us /= 2;
}

void balance_forget(struct server *server)
{
    server->congestion_window = INFINITY;
    server->queue_us = server->last_queue_us = 0;
    server->busy_until = server->busy_ms = 0;
}
