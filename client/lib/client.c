// A client's life: its settings, connecting, and the end.
#include "client/lib/client.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "client/lib/farm/clock.h"
#include "proto/support/count_of.h"

#define FORKED_MESSAGE "gbts_connect was called before fork(): make another client in this process"

enum {
    MAX_PARALLEL = 64, // ZeroMQ picks an I/O thread by a bit of 64
    // How long gbts_connect waits for the other servers after the first, to learn whether they agree.
    STRAGGLER_MS = 250,
};

static int open_signal(void)
{
    return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

int gbts_client_create(gbts_client **client)
{
    gbts_client *made = malloc(sizeof *made);
    *client = NULL;
    if (!made)
        return GBTS_ERROR_NO_MEMORY;
    struct farm *farm = &made->farm;
    *made = (gbts_client){
        .process = getpid(),
        .farm.settings = {.ping_ms = 1000,
                          .silence_ms = 10000,
                          .max_pending = 65536,
                          .reconnect_ms = 1000,
                          .tries = 3,
                          .busy_tries = UINT32_MAX},
        .farm.lock = PTHREAD_MUTEX_INITIALIZER,
        .farm.server_changed = PTHREAD_COND_INITIALIZER,
        .farm.health.servers = &farm->servers,
        .farm.dispatcher = {.settings = &farm->settings,
                            .servers = &farm->servers,
                            .next_expiry = NEVER,
                            .collect_fd = open_signal(),
                            .reply_ended = PTHREAD_COND_INITIALIZER},
    };
    TAILQ_INIT(&farm->dispatcher.waiting);
    STAILQ_INIT(&farm->dispatcher.ended);
    if (farm->dispatcher.collect_fd < 0) {
        gbts_client_destroy(made);
        return GBTS_ERROR_SYSTEM;
    }
    *client = made;
    return GBTS_OK;
}

int gbts_client_set(gbts_client *client, enum gbts_client_setting setting, int64_t value)
{
    bool is_parallelism = setting == GBTS_CLIENT_CONNECTIONS || setting == GBTS_CLIENT_IO_THREADS;
    if (client->started || value < 1 || value > (is_parallelism ? MAX_PARALLEL : INT32_MAX))
        return GBTS_ERROR_ARGUMENT;
    struct client_settings *settings = &client->farm.settings;
    int64_t *const values[] = {
        [GBTS_CLIENT_CONNECTIONS] = &settings->connections,
        [GBTS_CLIENT_IO_THREADS] = &settings->io_threads,
        [GBTS_CLIENT_PING_MS] = &settings->ping_ms,
        [GBTS_CLIENT_SILENCE_MS] = &settings->silence_ms,
        [GBTS_CLIENT_MAX_PENDING] = &settings->max_pending,
        [GBTS_CLIENT_RECONNECT_MS] = &settings->reconnect_ms,
        [GBTS_CLIENT_TRIES] = &settings->tries,
        [GBTS_CLIENT_BUSY_TRIES] = &settings->busy_tries,
    };
    if ((size_t)setting >= COUNT_OF(values) || !values[setting])
        return GBTS_ERROR_ARGUMENT;
    *values[setting] = value;
    return GBTS_OK;
}

int gbts_client_set_keys(gbts_client *client, const char *secret_path, const char *server_public_path, char *message,
                         size_t message_size)
{
    struct outcome outcome = {0};
    struct failure failure;
    struct connection_keys keys;
    if (client->started) {
        outcome_set(&outcome, GBTS_ERROR_ARGUMENT, "keys must be set before connecting");
    } else if (key_read_secret(secret_path, &keys.own, &failure) &&
               key_read_public(server_public_path, &keys.server, &failure)) {
        client->farm.keys = keys;
        client->farm.has_keys = true;
    } else {
        outcome_set(&outcome, GBTS_ERROR_KEY, "%s", failure.message);
    }
    explicit_bzero(&keys, sizeof keys);
    return outcome_copy_out(&outcome, message, message_size);
}

static int add_server(gbts_client *client, const char *endpoint, bool is_fallback)
{
    if (client->started || (strncmp(endpoint, "tcp://", 6) != 0 && strncmp(endpoint, "ipc://", 6) != 0))
        return GBTS_ERROR_ARGUMENT;
    struct server_list *servers = &client->farm.servers;
    struct server *items = reallocarray(servers->items, servers->count + 1, sizeof *items);
    if (!items)
        return GBTS_ERROR_NO_MEMORY;
    servers->items = items;
    struct server *server = &items[servers->count];
    *server = (struct server){.number = servers->count, .endpoint = strdup(endpoint), .is_fallback = is_fallback};
    if (!server->endpoint)
        return GBTS_ERROR_NO_MEMORY;
    outcome_set(&server->state, GBTS_ERROR_NO_SERVER, "%s has not answered", endpoint);
    servers->count++;
    return GBTS_OK;
}

int gbts_client_add_server(gbts_client *client, const char *endpoint)
{
    return add_server(client, endpoint, false);
}

int gbts_client_add_fallback(gbts_client *client, const char *endpoint)
{
    return add_server(client, endpoint, true);
}

// Replaces the eventfd but keeps its descriptor number, which gbts_descriptor may have given out.
static bool renew_signal(int descriptor)
{
    int fresh = open_signal();
    if (fresh < 0)
        return false;
    bool renewed = dup3(fresh, descriptor, O_CLOEXEC) >= 0;
    close(fresh);
    return renewed;
}

// Processes that were forked between setting up and connecting would take each other's wake-ups.
static bool adopt(gbts_client *client)
{
    if (client->process == getpid())
        return true;
    if (!renew_signal(client->farm.dispatcher.collect_fd))
        return false;
    client->process = getpid();
    return true;
}

static int start(gbts_client *client, struct outcome *outcome)
{
    if (!adopt(client))
        return outcome_set(outcome, GBTS_ERROR_SYSTEM, "cannot open a descriptor: %s", zmq_strerror(errno));
    client->started = loop_start(&client->loop, &client->farm, outcome) == GBTS_OK;
    return outcome->code;
}

static const struct server *find_state(const gbts_client *client, int code)
{
    FOR_EACH_SERVER(server, &client->farm.servers)
        if (server->state.code == code)
            return server;
    return NULL;
}

// Servers with different versions fail gbts_connect: otherwise the first to answer would decide which results the
// client gets. Only a fallback may differ.
static const struct server *find_mismatch(const gbts_client *client)
{
    FOR_EACH_SERVER(server, &client->farm.servers) {
        if (server_is_mismatched(server) && !(server->is_fallback && server->state.code == GBTS_ERROR_PHYSICS))
            return server;
    }
    return NULL;
}

// A daemon that is ending may be back in time, or a load balancer may have another.
static bool is_worth_waiting(const gbts_client *client)
{
    bool one_is_ending = find_state(client, GBTS_ERROR_SHUTTING_DOWN) || find_state(client, GBTS_ERROR_DEVICE);
    return find_state(client, GBTS_ERROR_NO_SERVER) || (one_is_ending && !find_state(client, GBTS_OK));
}

static void await_hellos(gbts_client *client, int timeout_ms, struct outcome *outcome)
{
    int64_t deadline = clock_deadline(timeout_ms);
    while (is_worth_waiting(client)) {
        if (find_state(client, GBTS_OK))
            deadline = MIN(deadline, clock_now() + STRAGGLER_MS);
        if (!clock_wait(&client->farm.server_changed, &client->farm.lock, deadline))
            break;
    }
    const struct server *mismatched = find_mismatch(client);
    if (find_state(client, GBTS_OK) && !mismatched) {
        health_settle(&client->farm.health);
        farm_review(&client->farm);
        client->connected = true;
        return;
    }
    const struct server *reported = mismatched ? mismatched : client->farm.servers.items;
    for (size_t i = 1; i < client->farm.servers.count && reported->state.code == GBTS_ERROR_NO_SERVER; i++)
        reported = &client->farm.servers.items[i];
    *outcome = reported->state;
    if (outcome->code == GBTS_ERROR_NO_SERVER && client->farm.servers.count > 1)
        outcome_set(outcome, GBTS_ERROR_NO_SERVER, "none of the %zu servers answered: %s", client->farm.servers.count,
                    client->farm.servers.items->state.message);
}

int gbts_connect(gbts_client *client, int timeout_ms, char *message, size_t message_size)
{
    struct outcome outcome = {0};
    if (client_is_forked(client))
        outcome_set(&outcome, GBTS_ERROR_CLOSED, FORKED_MESSAGE);
    else if (client->farm.servers.count == 0)
        outcome_set(&outcome, GBTS_ERROR_ARGUMENT, "no server was added");
    else if (timeout_ms < GBTS_FOREVER)
        outcome_set(&outcome, GBTS_ERROR_ARGUMENT, "the time-out is negative");
    if (outcome.code != GBTS_OK)
        return outcome_copy_out(&outcome, message, message_size);

    pthread_mutex_lock(&client->farm.lock);
    if (client->farm.closed)
        outcome_set(&outcome, GBTS_ERROR_CLOSED, "the client was disconnected");
    else if (client->started || start(client, &outcome) == GBTS_OK)
        await_hellos(client, timeout_ms, &outcome);
    pthread_mutex_unlock(&client->farm.lock);
    return outcome_copy_out(&outcome, message, message_size);
}

int gbts_server_state(gbts_client *client, size_t server, char *message, size_t message_size)
{
    struct outcome state;
    if (client_is_forked(client)) {
        outcome_set(&state, GBTS_ERROR_CLOSED, FORKED_MESSAGE);
        return outcome_copy_out(&state, message, message_size);
    }
    pthread_mutex_lock(&client->farm.lock);
    if (server < client->farm.servers.count)
        state = client->farm.servers.items[server].state;
    else
        outcome_set(&state, GBTS_ERROR_ARGUMENT, "there is no server %zu", server);
    pthread_mutex_unlock(&client->farm.lock);
    return outcome_copy_out(&state, message, message_size);
}

int gbts_server_accept(gbts_client *client, size_t server)
{
    struct farm *farm = &client->farm;
    if (!client->started || server >= farm->servers.count)
        return GBTS_ERROR_ARGUMENT;
    if (client_is_forked(client))
        return GBTS_ERROR_CLOSED;
    pthread_mutex_lock(&farm->lock);
    int code = farm->servers.items[server].state.code;
    if (code == GBTS_ERROR_PHYSICS) {
        code = GBTS_OK;
        health_accept(&farm->health, &farm->servers.items[server]);
        farm_review(farm);
        dispatch_wake_thread(&farm->dispatcher);
    }
    pthread_mutex_unlock(&farm->lock);
    return code;
}

void gbts_disconnect(gbts_client *client)
{
    if (client_is_forked(client))
        return;
    pthread_mutex_lock(&client->farm.lock);
    client->farm.closed = true;
    if (client->started)
        dispatch_close(&client->farm.dispatcher);
    for (int watcher = 0; watcher < WATCHERS; watcher++)
        watch_wake(&client->farm.dispatcher.watches[watcher]);
    eventfd_write(client->farm.dispatcher.collect_fd, 1);
    pthread_cond_broadcast(&client->farm.server_changed);
    pthread_cond_broadcast(&client->farm.dispatcher.reply_ended);
    pthread_mutex_unlock(&client->farm.lock);
}

void gbts_client_destroy(gbts_client *client)
{
    if (!client || client_is_forked(client))
        return;
    if (client->started) {
        gbts_disconnect(client);
        loop_join(&client->loop);
    }
    for (gbts_reply *reply = STAILQ_FIRST(&client->farm.dispatcher.ended), *next; reply; reply = next) {
        next = STAILQ_NEXT(reply, link);
        gbts_reply_destroy(reply);
    }
    FOR_EACH_SERVER(server, &client->farm.servers)
        free(server->endpoint);
    free(client->farm.servers.items);
    unpack_free(client->farm.hellos.first);
    if (client->farm.dispatcher.collect_fd >= 0)
        close(client->farm.dispatcher.collect_fd);
    pthread_cond_destroy(&client->farm.server_changed);
    pthread_cond_destroy(&client->farm.dispatcher.reply_ended);
    pthread_mutex_destroy(&client->farm.lock);
    explicit_bzero(&client->farm.keys, sizeof client->farm.keys);
    free(client);
}
