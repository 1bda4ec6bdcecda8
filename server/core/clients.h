// What the daemon remembers of each peer, under the id that the transport gives it.
// All of this belongs to the loop, except where noted.
#ifndef GBTS_SERVER_CORE_CLIENTS_H
#define GBTS_SERVER_CORE_CLIENTS_H

#include <stdatomic.h>

#include "server/core/request.h"

enum {
    CLIENT_ID_BYTES = 255,
    CLIENT_NAME_BYTES = 128,
};

// Replies that the transport holds because the peer has not taken them yet. Its I/O threads lower the counts.
struct unread {
    atomic_size_t bytes, replies;
};

// A client's waiting requests. It belongs to the scheduler, under its lock.
struct client_queue {
    TAILQ_ENTRY(client_queue) link; // among the queues that are not empty
    struct request_list requests;
    size_t bytes;
    int64_t served;        // work, on the scheduler's virtual clock
    int64_t event_work;    // what its latest events cost, each
    bool suspect;          // its latest event was costly, or met a limit
    uint32_t costly_slots; // those of the following that run a costly event
    atomic_uint slots;     // running batches that it has a part in; the loop may read it
};

struct client {
    size_t id_size;
    uint8_t id[CLIENT_ID_BYTES];
    uint64_t number;
    char name[CLIENT_NAME_BYTES]; // for the log; empty until core_name_client, and fixed from then on
    atomic_bool has_left;         // nobody awaits its work any more; any thread may read it
    uint32_t unanswered;
    TAILQ_ENTRY(client) link;
    uint64_t last_seen; // uv_hrtime
    uint64_t shut_out;  // the transport's: a connection of this client that it ignores
    struct unread unread, *unread_by_all;
    struct client_queue queue;
};

struct clients {
    void *tree;
    TAILQ_HEAD(, client) by_last_seen;
    uint32_t count;
    uint64_t ever_seen;
    struct unread unread;
};

void clients_init(struct clients *clients);
// Only after the transport has given back every reply.
void clients_free(struct clients *clients);

// NULL when there is none.
struct client *clients_find(const struct clients *clients, const void *id, size_t id_size);
// Finds or adds the client, and notes that it was seen. NULL without memory.
struct client *clients_meet(struct clients *clients, const void *id, size_t id_size, uint64_t now);
// Forgets those that were last seen idle_time ago or earlier, and are owed nothing.
void clients_expire(struct clients *clients, uint64_t now, uint64_t idle_time);

void client_note_reply_sent(struct client *client, size_t bytes);
// Safe from any thread. The client may be forgotten as soon as it returns.
void client_note_reply_taken(struct client *client, size_t bytes);

#endif
