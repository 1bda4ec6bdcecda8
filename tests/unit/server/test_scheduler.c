// The shares of the slots and the merging of requests must not together leave a worker idle.
#include <stdlib.h>
#include <uv.h>

#include "server/core/scheduler.h"
#include "tests/support/runner.h"

enum {
    MOST_WORKERS = 12,
    MOST_CLIENTS = 32,
    BATCH_EVENTS = 8,
    ROUNDS = 3,
    REQUESTS_EACH = ROUNDS * MOST_WORKERS * BATCH_EVENTS,
};

static const struct {
    uint32_t workers, clients;
} crowds[] = {{2, 2}, {2, 8}, {3, 2}, {4, 3}, {12, 2}, {12, 8}, {12, 32}};

static void ignore(void *context)
{
    (void)context;
}

// Or else scheduler_take would wait for ever.
static bool any_has_share_left(const struct client *clients, uint32_t count, uint32_t workers)
{
    for (uint32_t i = 0; i < count; i++)
        if (clients[i].queue.slots < workers * 3 / 4)
            return true;
    return false;
}

START_TEST(a_backlog_of_several_clients_keeps_every_worker_busy)
{
    uint32_t workers = crowds[_i].workers, count = crowds[_i].clients;
    struct scheduler_limits limits = {.queue_bytes = SIZE_MAX,
                                      .merge_bytes = SIZE_MAX,
                                      .batch_bytes = SIZE_MAX,
                                      .batch_events = BATCH_EVENTS,
                                      .workers = workers};
    struct scheduler scheduler;
    scheduler_init(&scheduler, limits, ignore, NULL);
    struct client clients[MOST_CLIENTS] = {0};
    struct request *requests = calloc((size_t)count * REQUESTS_EACH, sizeof *requests);
    ck_assert_ptr_nonnull(requests);
    for (uint32_t i = 0; i < count; i++) {
        clients[i].number = i + 1;
        TAILQ_INIT(&clients[i].queue.requests);
    }
    for (uint32_t i = 0; i < count * REQUESTS_EACH; i++) {
        requests[i] = (struct request){.client = &clients[i % count],
                                       .arrival = uv_hrtime(),
                                       .deadline = NO_DEADLINE,
                                       .event_count = 1,
                                       .bytes = 1};
        ck_assert(scheduler_offer(&scheduler, &requests[i]));
    }

    struct batch batches[MOST_WORKERS];
    for (uint32_t turn = 0; turn < ROUNDS * workers; turn++) {
        struct batch *batch = &batches[turn % workers];
        if (turn >= workers)
            scheduler_end_batch(&scheduler, batch);
        ck_assert_msg(any_has_share_left(clients, count, workers), "worker %u finds no work", turn % workers);
        ck_assert(scheduler_take(&scheduler, batch));
    }
    struct scheduler_load load = scheduler_get_load(&scheduler);
    ck_assert_uint_eq(load.busy_workers, workers);
    ck_assert_uint_eq(count * REQUESTS_EACH - load.queued_requests, (uintmax_t)ROUNDS * workers * BATCH_EVENTS);
    free(requests);
    scheduler_destroy(&scheduler);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("scheduler");
    tcase_add_loop_test(test_case(suite, "shares"), a_backlog_of_several_clients_keeps_every_worker_busy, 0,
                        COUNT_OF(crowds));
    return suite;
}
