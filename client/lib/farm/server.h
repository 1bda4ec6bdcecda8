// What the client knows of its servers.
#ifndef GBTS_CLIENT_LIB_FARM_SERVER_H
#define GBTS_CLIENT_LIB_FARM_SERVER_H

#include "client/lib/farm/submission.h"
#include "client/lib/link/connection.h"

enum {
    MAX_ADDED_LINKS = 7
};

// A connection, and what is known of the daemon at its end. Behind a load balancer, each may have another.
struct link {
    struct connection connection;
    uint64_t ping_id;    // 0: none is unanswered
    int64_t ping_time;   // of the next
    int64_t quiet_since; // the unanswered ping, or any later sign of life

    bool has_hello;       // a hello has come since it was opened
    struct outcome state; // according to the daemon's last hello or refusal
    struct versions versions;
    feature_set features;
    bool has_approved; // these two last through reconnections: see health.h
    struct versions approved;
};

struct server {
    size_t number;
    char *endpoint;
    bool is_fallback;
    struct link *links;
    unsigned link_count, next_link; // of those in use
    // Unless the caller has set their number, links are added under load, one at a time. They last until it is closed.
    unsigned link_capacity, offered_links;
    bool is_adding_link;                  // the next one, which is used once it has answered
    bool lost_added_link;                 // before it answered, so no other is tried
    bool failed_handshake, asks_greeting; // of the last try, and of the next or present one
    bool open;
    bool ipv6;            // the family in which its name is looked up
    bool answered;        // on every link, since it was opened
    bool overdue;         // a ping is late, though not yet by enough to drop the server
    int send_error;       // an errno value, for the client's thread to act on
    struct outcome fault; // likewise, if its code is set: what it sent could not be read
    struct outcome state; // GBTS_OK: it may be given work
    int64_t reopen_time, reopen_ms;

    uint64_t max_frame_bytes; // from its last hello; 0 before the first
    uint32_t max_events, credit_window;
    uint32_t credit_used;
    struct submission_list inquiries; // not yet sent
    struct submission_list sent;
    const struct submission *suspect; // the one among those sent that a failed server had: see balance.c

    uint32_t last_queue_us;
    double queue_us;          // the recent wait in its queue
    double congestion_window; // requests in flight: cut for BUSY and for suspects, and grown by one each round trip
    int64_t busy_until, busy_ms;
};

struct server_list {
    struct server *items;
    size_t count;
    size_t next; // among equally loaded servers, the search starts here
};

#define FOR_EACH_SERVER(server, list) \
    for (struct server * (server) = (list)->items; (server) && (server) < (list)->items + (list)->count; (server)++)
#define FOR_EACH_LINK(link, server) \
    for (struct link * (link) = (server)->links; (link) && (link) < (server)->links + (server)->link_count; (link)++)

#define FOR_EACH_POSSIBLE_LINK(link, server) \
    for (struct link * (link) = (server)->links; (link) && (link) < (server)->links + (server)->link_capacity; (link)++)

static inline bool server_is_mismatched(const struct server *server)
{
    return server->state.code == GBTS_ERROR_MODULE_TABLE || server->state.code == GBTS_ERROR_PHYSICS;
}

// Those of the features that any of its daemons lacks.
static inline feature_set server_lacks(const struct server *server, feature_set features)
{
    feature_set lacking = 0;
    FOR_EACH_LINK(link, server)
        lacking |= features & ~link->features;
    return lacking;
}

// For a set of servers as a bit mask. Beyond 64 servers bits are shared, which only makes retries less exact.
static inline uint64_t server_bit(const struct server *server)
{
    return UINT64_C(1) << server->number % 64;
}

#endif
