#include "server/core/clients.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

void clients_init(struct clients *clients)
{
    *clients = (struct clients){0};
    TAILQ_INIT(&clients->by_last_seen);
}

void clients_free(struct clients *clients)
{
    tdestroy(clients->tree, free);
}

static int compare_ids(const void *left, const void *right)
{
    const struct client *a = left, *b = right;
    if (a->id_size != b->id_size)
        return a->id_size < b->id_size ? -1 : 1;
    return memcmp(a->id, b->id, a->id_size);
}

static struct client *add_client(struct clients *clients, const void *id, size_t id_size)
{
    struct client *client = calloc(1, sizeof *client);
    if (!client)
        return NULL;
    client->id_size = id_size;
    memcpy(client->id, id, id_size);
    if (!tsearch(client, &clients->tree, compare_ids)) {
        free(client);
        return NULL;
    }
    client->number = ++clients->ever_seen;
    client->unread_by_all = &clients->unread;
    TAILQ_INIT(&client->queue.requests);
    TAILQ_INSERT_TAIL(&clients->by_last_seen, client, link);
    clients->count++;
    return client;
}

static void note_seen(struct clients *clients, struct client *client, uint64_t now)
{
    client->last_seen = now;
    TAILQ_REMOVE(&clients->by_last_seen, client, link);
    TAILQ_INSERT_TAIL(&clients->by_last_seen, client, link);
}

struct client *clients_find(const struct clients *clients, const void *id, size_t id_size)
{
    if (id_size > CLIENT_ID_BYTES)
        return NULL;
    struct client key = {.id_size = id_size};
    memcpy(key.id, id, id_size);
    struct client **found = tfind(&key, &clients->tree, compare_ids);
    return found ? *found : NULL;
}

struct client *clients_meet(struct clients *clients, const void *id, size_t id_size, uint64_t now)
{
    struct client *client = clients_find(clients, id, id_size);
    if (!client && id_size <= CLIENT_ID_BYTES)
        client = add_client(clients, id, id_size);
    if (client)
        note_seen(clients, client, now);
    return client;
}

void clients_expire(struct clients *clients, uint64_t now, uint64_t idle_time)
{
    struct client *next = TAILQ_FIRST(&clients->by_last_seen);
    while (next && now - next->last_seen >= idle_time) {
        struct client *client = next;
        next = TAILQ_NEXT(client, link);
        if (client->unanswered > 0 || client->unread.replies > 0 || client->queue.slots > 0) {
            note_seen(clients, client, now);
            continue;
        }
        TAILQ_REMOVE(&clients->by_last_seen, client, link);
        tdelete(client, &clients->tree, compare_ids);
        clients->count--;
        free(client);
    }
}

void client_note_reply_sent(struct client *client, size_t bytes)
{
    client->unread_by_all->bytes += bytes;
    client->unread_by_all->replies++;
    client->unread.bytes += bytes;
    client->unread.replies++;
}

void client_note_reply_taken(struct client *client, size_t bytes)
{
    client->unread_by_all->bytes -= bytes;
    client->unread_by_all->replies--;
    client->unread.bytes -= bytes;
    // Last, since this count is what keeps the client.
    client->unread.replies--;
}
