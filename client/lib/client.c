// A client's life: its settings, connecting, and the end.
#include "client/lib/client.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "client/lib/reply.h"
#include "client/lib/unpack.h"
#include "proto/support/port.h"

#define ORPHAN_MESSAGE "gbts_connect was called before fork(): make another client in this process"

enum {
    MAX_PARALLEL = 64, // ZeroMQ picks an I/O thread by a bit of 64
    // How long gbts_connect waits for the other servers after the first, to learn whether they agree.
    STRAGGLER_MS = 250,
    // A connection takes three sockets, and closed ones linger for a moment.
    SOCKETS_PER_CONNECTION = 12,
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
    *made = (gbts_client){
        .connection_count = 1,
        .io_threads = 1,
        .ping_ms = 1000,
        .silence_ms = 10000,
        .reconnect_ms = 1000,
        .tries = 3,
        .busy_tries = UINT32_MAX,
        .max_pending = 65536,
        .process = getpid(),
        .wake_fd = open_signal(),
        .collect_fd = open_signal(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .server_changed = PTHREAD_COND_INITIALIZER,
        .reply_ended = PTHREAD_COND_INITIALIZER,
        .next_expiry = NEVER,
    };
    TAILQ_INIT(&made->waiting);
    STAILQ_INIT(&made->ended);
    if (made->wake_fd < 0 || made->collect_fd < 0) {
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
    switch (setting) {
    case GBTS_CLIENT_CONNECTIONS:
        client->connection_count = (unsigned)value;
        return GBTS_OK;
    case GBTS_CLIENT_IO_THREADS:
        client->io_threads = (unsigned)value;
        return GBTS_OK;
    case GBTS_CLIENT_PING_MS:
        client->ping_ms = value;
        return GBTS_OK;
    case GBTS_CLIENT_SILENCE_MS:
        client->silence_ms = value;
        return GBTS_OK;
    case GBTS_CLIENT_MAX_PENDING:
        client->max_pending = (size_t)value;
        return GBTS_OK;
    case GBTS_CLIENT_RECONNECT_MS:
        client->reconnect_ms = value;
        return GBTS_OK;
    case GBTS_CLIENT_TRIES:
        client->tries = (uint32_t)value;
        return GBTS_OK;
    case GBTS_CLIENT_BUSY_TRIES:
        client->busy_tries = (uint32_t)value;
        return GBTS_OK;
    }
    return GBTS_ERROR_ARGUMENT;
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
        client->keys = keys;
        client->has_keys = true;
    } else {
        outcome_set(&outcome, GBTS_ERROR_KEY, "%s", failure.message);
    }
    explicit_bzero(&keys, sizeof keys);
    return outcome_copy_out(&outcome, message, message_size);
}

int gbts_client_add_server(gbts_client *client, const char *endpoint)
{
    if (client->started || (strncmp(endpoint, "tcp://", 6) != 0 && strncmp(endpoint, "ipc://", 6) != 0))
        return GBTS_ERROR_ARGUMENT;
    struct server *servers = reallocarray(client->servers, client->server_count + 1, sizeof *servers);
    if (!servers)
        return GBTS_ERROR_NO_MEMORY;
    client->servers = servers;
    struct server *server = &servers[client->server_count];
    *server = (struct server){.endpoint = strdup(endpoint)};
    if (!server->endpoint)
        return GBTS_ERROR_NO_MEMORY;
    outcome_set(&server->state, GBTS_ERROR_NO_SERVER, "%s has not answered", endpoint);
    client->server_count++;
    return GBTS_OK;
}

int gbts_client_add_fallback(gbts_client *client, const char *endpoint)
{
    int code = gbts_client_add_server(client, endpoint);
    if (code == GBTS_OK)
        client->servers[client->server_count - 1].is_fallback = true;
    return code;
}

// Undoes `start`, or as much of it as was done. The thread is not running.
static void release_sockets(gbts_client *client)
{
    for (size_t i = 0; i < client->server_count; i++) {
        struct server *server = &client->servers[i];
        if (server->links)
            server_close(client, server);
        free(server->links);
        server->links = NULL;
    }
    while (client->context && zmq_ctx_term(client->context) != 0 && errno == EINTR)
        continue;
    client->context = NULL;
    free(client->watched);
    client->watched = NULL;
}

static int open_servers(gbts_client *client, struct outcome *outcome)
{
    for (size_t i = 0; i < client->server_count; i++) {
        struct server *server = &client->servers[i];
        TAILQ_INIT(&server->inquiries);
        TAILQ_INIT(&server->sent);
        server->links = calloc(client->connection_count, sizeof *server->links);
        if (!server->links)
            return outcome_set(outcome, GBTS_ERROR_NO_MEMORY, "out of memory");
        balance_forget(server);
        bool lacks_port = strncmp(server->endpoint, "tcp://", 6) == 0 && !ends_in_port(server->endpoint);
        int error = lacks_port ? EINVAL : server_open(client, server);
        if (error == EINVAL || error == ENAMETOOLONG)
            return outcome_set(outcome, GBTS_ERROR_ARGUMENT, "%s is not a valid endpoint", server->endpoint);
        if (error)
            return outcome_set(outcome, GBTS_ERROR_SYSTEM, "cannot connect to %s: %s", server->endpoint,
                               zmq_strerror(error));
    }
    return GBTS_OK;
}

// The number stays, as gbts_descriptor may have given it out.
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
    if (!renew_signal(client->wake_fd) || !renew_signal(client->collect_fd))
        return false;
    client->process = getpid();
    return true;
}

static int start(gbts_client *client, struct outcome *outcome)
{
    if (!adopt(client))
        return outcome_set(outcome, GBTS_ERROR_SYSTEM, "cannot open a descriptor: %s", zmq_strerror(errno));
    size_t connections = client->server_count * client->connection_count;
    client->watched = calloc(1 + connections * CONNECTION_DESCRIPTORS, sizeof *client->watched);
    client->context = zmq_ctx_new();
    if (!client->watched || !client->context || zmq_ctx_set(client->context, ZMQ_IO_THREADS, (int)client->io_threads) ||
        zmq_ctx_set(client->context, ZMQ_MAX_SOCKETS, (int)connections * SOCKETS_PER_CONNECTION))
        return outcome_set(outcome, GBTS_ERROR_SYSTEM, "cannot start ZeroMQ: %s", zmq_strerror(errno));
    if (open_servers(client, outcome) != GBTS_OK)
        return outcome->code;
    int error = pthread_create(&client->thread, NULL, loop_run, client);
    if (error)
        return outcome_set(outcome, GBTS_ERROR_SYSTEM, "cannot start a thread: %s", zmq_strerror(error));
    client->started = true;
    return GBTS_OK;
}

// The thread inherits the mask, so that it never takes a signal that is meant for the program.
static int start_without_signals(gbts_client *client, struct outcome *outcome)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int code = start(client, outcome);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (code != GBTS_OK)
        release_sockets(client);
    return code;
}

static const struct server *find_state(const gbts_client *client, int code)
{
    for (size_t i = 0; i < client->server_count; i++)
        if (client->servers[i].state.code == code)
            return &client->servers[i];
    return NULL;
}

// Where servers differ, the choice between them would fall to whichever was quicker. A fallback has no say in versions.
static const struct server *find_dissenter(const gbts_client *client)
{
    for (size_t i = 0; i < client->server_count; i++) {
        const struct server *server = &client->servers[i];
        if (server_is_foreign(server) && !(server->is_fallback && server->state.code == GBTS_ERROR_PHYSICS))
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
            deadline = earlier(deadline, clock_deadline(STRAGGLER_MS));
        if (!clock_wait(&client->server_changed, &client->lock, deadline))
            break;
    }
    const struct server *foreign = find_dissenter(client);
    if (find_state(client, GBTS_OK) && !foreign) {
        health_settle(client);
        client->connected = true;
        return;
    }
    const struct server *telling = foreign ? foreign : client->servers;
    for (size_t i = 1; i < client->server_count && telling->state.code == GBTS_ERROR_NO_SERVER; i++)
        telling = &client->servers[i];
    *outcome = telling->state;
    if (outcome->code == GBTS_ERROR_NO_SERVER && client->server_count > 1)
        outcome_set(outcome, GBTS_ERROR_NO_SERVER, "none of the %zu servers answered: %s", client->server_count,
                    client->servers->state.message);
}

int gbts_connect(gbts_client *client, int timeout_ms, char *message, size_t message_size)
{
    struct outcome outcome = {0};
    if (client_is_orphan(client))
        outcome_set(&outcome, GBTS_ERROR_CLOSED, ORPHAN_MESSAGE);
    else if (client->server_count == 0)
        outcome_set(&outcome, GBTS_ERROR_ARGUMENT, "no server was added");
    else if (timeout_ms < GBTS_FOREVER)
        outcome_set(&outcome, GBTS_ERROR_ARGUMENT, "the time-out is negative");
    if (outcome.code != GBTS_OK)
        return outcome_copy_out(&outcome, message, message_size);

    pthread_mutex_lock(&client->lock);
    if (client->closed)
        outcome_set(&outcome, GBTS_ERROR_CLOSED, "the client was disconnected");
    else if (client->started || start_without_signals(client, &outcome) == GBTS_OK)
        await_hellos(client, timeout_ms, &outcome);
    pthread_mutex_unlock(&client->lock);
    return outcome_copy_out(&outcome, message, message_size);
}

int gbts_server_state(gbts_client *client, size_t server, char *message, size_t message_size)
{
    struct outcome state;
    if (client_is_orphan(client)) {
        outcome_set(&state, GBTS_ERROR_CLOSED, ORPHAN_MESSAGE);
        return outcome_copy_out(&state, message, message_size);
    }
    pthread_mutex_lock(&client->lock);
    if (server < client->server_count)
        state = client->servers[server].state;
    else
        outcome_set(&state, GBTS_ERROR_ARGUMENT, "there is no server %zu", server);
    pthread_mutex_unlock(&client->lock);
    return outcome_copy_out(&state, message, message_size);
}

void gbts_disconnect(gbts_client *client)
{
    if (client_is_orphan(client))
        return;
    pthread_mutex_lock(&client->lock);
    client->closed = true;
    if (client->started)
        dispatch_close(client);
    loop_wake(client);
    eventfd_write(client->collect_fd, 1);
    pthread_cond_broadcast(&client->server_changed);
    pthread_cond_broadcast(&client->reply_ended);
    pthread_mutex_unlock(&client->lock);
}

void gbts_client_destroy(gbts_client *client)
{
    if (!client || client_is_orphan(client))
        return;
    if (client->started) {
        gbts_disconnect(client);
        pthread_join(client->thread, NULL);
    }
    release_sockets(client);
    for (gbts_reply *reply = STAILQ_FIRST(&client->ended), *next; reply; reply = next) {
        next = STAILQ_NEXT(reply, link);
        gbts_reply_destroy(reply);
    }
    for (size_t i = 0; i < client->server_count; i++)
        free(client->servers[i].endpoint);
    free(client->servers);
    unpack_free(client->first_hello);
    if (client->wake_fd >= 0)
        close(client->wake_fd);
    if (client->collect_fd >= 0)
        close(client->collect_fd);
    pthread_cond_destroy(&client->server_changed);
    pthread_cond_destroy(&client->reply_ended);
    pthread_mutex_destroy(&client->lock);
    explicit_bzero(&client->keys, sizeof client->keys);
    free(client);
}
