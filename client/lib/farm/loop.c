#include "client/lib/farm/loop.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "client/lib/farm/balance.h"
#include "client/lib/farm/clock.h"
#include "proto/support/count_of.h"
#include "proto/support/descriptor_table.h"
#include "proto/support/port.h"

enum {
    DESCRIPTORS_PER_LINK = 10 // with a context of its own
};

static unsigned link_capacity(const struct farm *farm)
{
    return farm_first_links(farm) + (farm->settings.connections ? 0 : MAX_ADDED_LINKS);
}

// Returns when the next turn is due.
static int64_t take_turn(struct farm *farm)
{
    int64_t now = clock_now(), due = NEVER;
    FOR_EACH_SERVER(server, &farm->servers) {
        int64_t next = farm_poll_server(farm, server, now);
        due = MIN(due, next);
    }
    if (now >= farm->dispatcher.next_expiry)
        dispatch_expire(&farm->dispatcher, now);
    dispatch_run(&farm->dispatcher);
    return MIN(due, farm->dispatcher.next_expiry);
}

static void sleep_until(struct farm *farm, int64_t due)
{
    int64_t timeout = due - clock_now();
    FOR_EACH_SERVER(server, &farm->servers)
        FOR_EACH_POSSIBLE_LINK(link, server)
            if (link->connection.socket && (link->connection.socket_readable || link->connection.monitor_readable))
                timeout = 0;
    farm->dispatcher.wake_time = due;
    watch_sleep(&farm->dispatcher.watches[WATCHER_THREAD], &farm->lock, timeout);
}

bool loop_await(struct farm *farm, pthread_cond_t *condition, int64_t deadline)
{
    struct dispatcher *dispatcher = &farm->dispatcher;
    int64_t now = clock_now();
    if (dispatcher->caller_on || now >= deadline)
        return clock_wait(condition, &farm->lock, deadline);
    dispatcher->caller_on = condition;
    watch_sleep(&dispatcher->watches[WATCHER_CALLER], &farm->lock, deadline - now);
    dispatcher->caller_on = NULL;
    if (farm->closed)
        return true;
    FOR_EACH_SERVER(server, &farm->servers)
        if (!farm_read_server(farm, server))
            dispatch_wake_thread(dispatcher);
    dispatch_run(dispatcher);
    return true;
}

static void *run(void *argument)
{
    const struct loop *loop = argument;
    struct farm *farm = loop->farm;
    pthread_mutex_lock(&farm->lock);
    while (!farm->closed)
        sleep_until(farm, take_turn(farm));
    FOR_EACH_SERVER(server, &farm->servers)
        farm_close_server(farm, server);
    pthread_mutex_unlock(&farm->lock);
    return NULL;
}

static int open_servers(struct farm *farm, struct outcome *outcome)
{
    FOR_EACH_SERVER(server, &farm->servers) {
        TAILQ_INIT(&server->inquiries);
        TAILQ_INIT(&server->sent);
        server->link_count = farm_first_links(farm);
        server->link_capacity = link_capacity(farm);
        server->links = calloc(server->link_capacity, sizeof *server->links);
        if (!server->links)
            return outcome_set(outcome, GBTS_ERROR_NO_MEMORY, "out of memory");
        balance_forget(server);
        bool lacks_port = strncmp(server->endpoint, "tcp://", 6) == 0 && !ends_in_port(server->endpoint);
        int error = lacks_port ? EINVAL : farm_open_server(farm, server);
        if (error == EINVAL || error == ENAMETOOLONG)
            return outcome_set(outcome, GBTS_ERROR_ARGUMENT, "%s is not a valid endpoint", server->endpoint);
        if (error)
            return outcome_set(outcome, GBTS_ERROR_SYSTEM, "cannot connect to %s: %s", server->endpoint,
                               zmq_strerror(error));
    }
    return GBTS_OK;
}

static int start(struct loop *loop, struct farm *farm, struct outcome *outcome)
{
    size_t connections = farm->servers.count * link_capacity(farm);
    *loop = (struct loop){.farm = farm};
    // Links are added under load, when a stall would delay requests.
    if (!farm->settings.connections)
        descriptor_table_reserve((int)connections * DESCRIPTORS_PER_LINK);
    for (int watcher = 0; watcher < WATCHERS; watcher++) {
        int error = watch_open(&farm->dispatcher.watches[watcher], connections * CONNECTION_DESCRIPTORS);
        if (error)
            return outcome_set(outcome, GBTS_ERROR_SYSTEM, "cannot watch the connections: %s", zmq_strerror(error));
    }
    if (open_servers(farm, outcome) != GBTS_OK)
        return outcome->code;
    int error = pthread_create(&loop->thread, NULL, run, loop);
    return error ? outcome_set(outcome, GBTS_ERROR_SYSTEM, "cannot start a thread: %s", zmq_strerror(error)) : GBTS_OK;
}

// Undoes `start`, or as much of it as was done. The thread is not running.
static void release(struct loop *loop)
{
    struct farm *farm = loop->farm;
    FOR_EACH_SERVER(server, &farm->servers) {
        farm_close_server(farm, server);
        free(server->links);
        server->links = NULL;
    }
    for (size_t i = 0; i < COUNT_OF(farm->contexts); i++) {
        while (farm->contexts[i] && zmq_ctx_term(farm->contexts[i]) != 0 && errno == EINTR)
            continue;
        farm->contexts[i] = NULL;
    }
    for (int watcher = 0; watcher < WATCHERS; watcher++)
        watch_close(&farm->dispatcher.watches[watcher]);
}

// The thread inherits the mask, so that it never takes a signal that is meant for the program.
int loop_start(struct loop *loop, struct farm *farm, struct outcome *outcome)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int code = start(loop, farm, outcome);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (code != GBTS_OK)
        release(loop);
    return code;
}

void loop_join(struct loop *loop)
{
    pthread_join(loop->thread, NULL);
    release(loop);
}
