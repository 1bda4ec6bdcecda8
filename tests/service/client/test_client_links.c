// The connections that a busy client adds of its own accord, and callers that receive on them.
#include <signal.h>
#include <time.h>

#include "tests/service/client/fixture.h"

enum {
    BULKY_BYTES = 64 << 10
};

struct case_of_load {
    const char *offered, *max_connections;
    int64_t set; // 0: not
    size_t in_flight;
    bool bulky;
    double connections;
};

static const struct case_of_load cases[] = {
    {"3", "0", .in_flight = 20, .bulky = true, .connections = 3},
    {"4", "0", .in_flight = 8, .bulky = true, .connections = 2},
    {"4", "0", .in_flight = 4, .bulky = true, .connections = 1},
    {"4", "0", .in_flight = 20, .bulky = false, .connections = 1},
    {"4", "0", .set = 1, .in_flight = 20, .bulky = true, .connections = 1},
    {"0", "9", .in_flight = 20, .bulky = true, .connections = 1},
    {"4", "2", .in_flight = 20, .bulky = true, .connections = 2},
};

// Its cells are exact, and so never take fewer bytes.
static gbts_request *make_request(gbts_client *client, bool bulky)
{
    gbts_request *request;
    ASSERT_OK(gbts_request_create(client, GBTS_CLUSTER, &request));
    struct event_cells cells = fixture.events[0].cells;
    size_t wanted = bulky ? BULKY_BYTES / 12 + 1 : 10;
    ck_assert_uint_ge(cells.count, wanted);
    cells.count = wanted;
    fixture_add_event(request, 1, GBTS_EXACT, &cells);
    return request;
}

// No request may be tried twice, so a connection that fails must not disturb the others.
static gbts_client *connect_with_one_try(struct test_daemon *daemon, int64_t connections)
{
    gbts_client *client = fixture_new_client(test_daemon_endpoint(daemon));
    ASSERT_OK(gbts_client_set(client, GBTS_CLIENT_TRIES, 1));
    if (connections)
        ASSERT_OK(gbts_client_set(client, GBTS_CLIENT_CONNECTIONS, connections));
    fixture_connect_all(client, 1);
    return client;
}

// The daemon stands still meanwhile, so that all are in flight at once.
static void send_at_once(struct test_daemon *daemon, gbts_client *client, const gbts_request *request, size_t count)
{
    test_daemon_signal(daemon, SIGSTOP);
    for (size_t i = 0; i < count; i++)
        ASSERT_OK(gbts_submit(client, request, PATIENT_MS, NULL));
    test_daemon_signal(daemon, SIGCONT);
    fixture_expect(client, GBTS_OK, count);
}

START_TEST(connections_follow_the_load_within_what_is_offered)
{
    const struct case_of_load *load = &cases[_i];
    struct test_daemon *daemon = test_daemon_start(
        fixture.geometry_path, DAEMON_ARGUMENTS("--client-connections", load->offered, "--max-connections",
                                                load->max_connections, "--http", "127.0.0.1:*"));
    gbts_client *client = connect_with_one_try(daemon, load->set);
    gbts_request *request = make_request(client, load->bulky);
    bool is_turned_away = _i == sizeof cases / sizeof *cases - 1;
    while (test_daemon_metric(daemon, "gbts_clients") < load->connections ||
           test_daemon_metric(daemon, "gbts_refused_connections_total") < is_turned_away)
        send_at_once(daemon, client, request, load->in_flight);
    for (int more = 0; more < 2; more++)
        send_at_once(daemon, client, request, load->in_flight);
    ck_assert_double_eq(test_daemon_metric(daemon, "gbts_connections"), load->connections);
    ck_assert_double_eq(test_daemon_metric(daemon, "gbts_refused_connections_total"), is_turned_away);
    gbts_request_destroy(request);
    gbts_client_destroy(client);
    test_daemon_stop(daemon);
}
END_TEST

START_TEST(a_restarted_daemon_gets_one_connection_and_then_more_again)
{
    const char *const *arguments =
        DAEMON_ARGUMENTS("--client-connections", "2", "--http", "127.0.0.1:*", "--listen", fixture_private_endpoint());
    struct test_daemon *daemon = test_daemon_start(fixture.geometry_path, arguments);
    gbts_client *client = connect_with_one_try(daemon, 0);
    gbts_request *request = make_request(client, true);
    for (int life = 0; life < 2; life++) {
        if (life > 0)
            daemon = test_daemon_start(fixture.geometry_path, arguments);
        fixture_await_state(client, 0, GBTS_OK);
        ck_assert_double_eq(test_daemon_metric(daemon, "gbts_connections"), 1);
        while (test_daemon_metric(daemon, "gbts_clients") < 2)
            send_at_once(daemon, client, request, 8);
        send_at_once(daemon, client, request, 8);
        fixture_kill(daemon);
        test_daemon_stop(daemon);
        fixture_await_state(client, 0, GBTS_ERROR_NO_SERVER);
    }
    gbts_request_destroy(request);
    gbts_client_destroy(client);
}
END_TEST

static void ignore(int number)
{
    (void)number;
}

// The client's own thread blocks signals, but a caller that receives in its place does not.
START_TEST(signals_do_not_disturb_a_waiting_caller)
{
    gbts_client *client = connect_with_one_try(fixture.daemon, 0);
    gbts_request *request = make_request(client, false);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore}, NULL);
    timer_t timer;
    struct sigevent signal = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
    ck_assert_int_eq(timer_create(CLOCK_MONOTONIC, &signal, &timer), 0);
    timer_settime(timer, 0, &(struct itimerspec){{0, 100000}, {0, 100000}}, NULL);
    int code = GBTS_OK;
    for (int i = 0; i < 500 && code == GBTS_OK; i++) {
        gbts_reply *reply;
        code = gbts_call(client, request, PATIENT_MS, &reply);
        gbts_reply_destroy(reply);
    }
    timer_delete(timer);
    ASSERT_OK(code);
    gbts_request_destroy(request);
    gbts_client_destroy(client);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("client links");
    TCase *group = fixture_case(suite, "links");
    tcase_add_loop_test(group, connections_follow_the_load_within_what_is_offered, 0, sizeof cases / sizeof *cases);
    tcase_add_test(group, a_restarted_daemon_gets_one_connection_and_then_more_again);
    tcase_add_test(group, signals_do_not_disturb_a_waiting_caller);
    return suite;
}
