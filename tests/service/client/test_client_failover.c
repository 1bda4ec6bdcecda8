// A request goes to another server when its own fails, and no request can bring down more than a few.
#include <sys/wait.h>
#include <unistd.h>

#include "tests/service/client/fixture.h"
#include "tests/service/client/fragile.h"
#include "tests/service/client/relay.h"
#include "tests/service/client/tcp_proxy.h"
#include "tests/service/daemon/held.h"

enum {
    REQUESTS = 12,
    DEFAULT_TRIES = 3,
};

static struct test_daemon *daemons[FIXTURE_ENDPOINTS];

static void start_daemon(const char *program, size_t number)
{
    daemons[number] =
        test_daemon_start_program(program, fixture.geometry_path,
                                  DAEMON_ARGUMENTS("--listen", fixture_numbered_endpoint(number), "--slots", "1"));
}

// The client is not yet connected.
static gbts_client *start_farm(const char *program, size_t count)
{
    gbts_client *client;
    ASSERT_OK(gbts_client_create(&client));
    for (size_t i = 0; i < count; i++) {
        start_daemon(program, i);
        ASSERT_OK(gbts_client_add_server(client, fixture_numbered_endpoint(i)));
    }
    return client;
}

// Each daemon that the test has not seen end must still stop cleanly.
static void stop_farm(gbts_client *client, size_t count)
{
    gbts_client_destroy(client);
    for (size_t i = 0; i < count; i++)
        test_daemon_stop(daemons[i]);
}

static bool has_exited(const struct test_daemon *daemon)
{
    siginfo_t child = {0};
    ck_assert_int_eq(waitid(P_PID, (id_t)test_daemon_pid(daemon), &child, WEXITED | WNOHANG | WNOWAIT), 0);
    return child.si_pid != 0;
}

// A daemon that has failed answers no ping with success, while one that is only slow does so in the end.
static size_t count_dead(gbts_client *client, size_t count)
{
    size_t dead = 0;
    for (size_t i = 0; i < count; i++) {
        int code = GBTS_ERROR_NO_SERVER;
        while (code != GBTS_OK && !has_exited(daemons[i])) {
            gbts_reply *reply;
            code = gbts_ping(client, i, 10 * BRIEF_MS, &reply);
            gbts_reply_destroy(reply);
        }
        dead += code != GBTS_OK && test_daemon_wait(daemons[i]) != 0;
    }
    return dead;
}

static gbts_request *request_for_all_events(gbts_client *client)
{
    gbts_request *request = fixture_request(client, GBTS_SEED, 0);
    for (size_t i = 1; i < FIXTURE_EVENTS; i++)
        fixture_add_event(request, i, GBTS_EXACT, &fixture.events[i].cells);
    return request;
}

START_TEST(requests_move_from_a_dead_or_silent_server)
{
    gbts_client *client = start_farm("gbtsd", 2);
    ASSERT_OK(gbts_client_set(client, GBTS_CLIENT_SILENCE_MS, _i ? 3000 : PATIENT_MS));
    ASSERT_OK(gbts_client_set(client, GBTS_CLIENT_PING_MS, 2000));
    fixture_connect_all(client, 2);
    gbts_reply *expected = fixture_call(fixture.client, request_for_all_events(fixture.client), GBTS_OK);
    gbts_request *request = request_for_all_events(client);
    test_daemon_signal(daemons[0], SIGSTOP);
    for (size_t i = 0; i < REQUESTS; i++)
        ASSERT_OK(gbts_submit(client, request, PATIENT_MS, NULL));
    if (!_i)
        fixture_kill(daemons[0]);
    uint64_t moved = 0;
    for (size_t i = 0; i < REQUESTS; i++) {
        gbts_reply *reply = fixture_collect(client);
        ck_assert_msg(gbts_reply_code(reply) == GBTS_OK, "%s", gbts_reply_message(reply));
        ck_assert_uint_eq(gbts_reply_get(reply, GBTS_REPLY_SERVER), 1);
        ck_assert_uint_eq(gbts_reply_get(reply, GBTS_REPLY_GEOMETRY), gbts_reply_get(expected, GBTS_REPLY_GEOMETRY));
        for (size_t event = 0; event < FIXTURE_EVENTS; event++)
            assert_same_seeds(gbts_reply_event(reply, event), gbts_reply_event(expected, event));
        moved += gbts_reply_get(reply, GBTS_REPLY_FAILED_TRIES);
        gbts_reply_destroy(reply);
    }
    ck_assert_uint_gt(moved, 0);
    gbts_reply_destroy(expected);
    if (_i) {
        test_daemon_signal(daemons[0], SIGCONT);
        fixture_await_state(client, 0, GBTS_OK);
        gbts_reply_destroy(fixture_call(client, request, GBTS_OK));
        ck_assert_int_eq(gbts_collect(client, BRIEF_MS, &expected), GBTS_ERROR_NOT_READY);
    } else {
        gbts_request_destroy(request);
    }
    stop_farm(client, 2);
}
END_TEST

// Its events are good, poisonous, and good.
static void submit_poison(gbts_client *client, size_t cells, void *tag)
{
    struct event_cells poison = fixture.events[0].cells;
    poison.count = cells;
    gbts_request *request = fixture_request(client, GBTS_SEED, 0);
    fixture_add_event(request, 1, GBTS_EXACT, &poison);
    fixture_add_event(request, 2, GBTS_EXACT, &fixture.events[2].cells);
    ASSERT_OK(gbts_submit(client, request, GBTS_FOREVER, tag));
    gbts_request_destroy(request);
}

static void assert_only_poison_failed(const gbts_reply *reply, int code)
{
    ck_assert_int_eq(gbts_reply_code(reply), GBTS_ERROR_EVENT);
    ck_assert_uint_eq(gbts_reply_get(reply, GBTS_REPLY_FAILED_TRIES), DEFAULT_TRIES);
    ck_assert_int_eq(gbts_result_code(gbts_reply_event(reply, 1)), code);
    ASSERT_CONTAINS(gbts_result_message(gbts_reply_event(reply, 1)), "given up after 3 tries");
    gbts_reply *expected = fixture_call(fixture.client, request_for_all_events(fixture.client), GBTS_OK);
    assert_same_seeds(gbts_reply_event(reply, 0), gbts_reply_event(expected, 0));
    assert_same_seeds(gbts_reply_event(reply, 2), gbts_reply_event(expected, 2));
    gbts_reply_destroy(expected);
}

START_TEST(a_poisonous_event_fails_alone)
{
    gbts_client *client = start_farm("gbtsd_fragile", FIXTURE_ENDPOINTS);
    fixture_connect_all(client, FIXTURE_ENDPOINTS);
    fixture_submit(client, PATIENT_MS, REQUESTS);
    submit_poison(client, _i ? CELLS_THAT_KILL : CELLS_THAT_FAULT, client);
    fixture_submit(client, PATIENT_MS, REQUESTS);
    for (size_t i = 0; i < 2 * REQUESTS + 1; i++) {
        gbts_reply *reply = fixture_collect(client);
        if (gbts_reply_tag(reply))
            assert_only_poison_failed(reply, _i ? GBTS_ERROR_LOST : GBTS_ERROR_DEVICE);
        else
            ck_assert(gbts_reply_code(reply) == GBTS_OK && gbts_reply_get(reply, GBTS_REPLY_FAILED_TRIES) <= 1);
        gbts_reply_destroy(reply);
    }
    ck_assert_uint_eq(count_dead(client, FIXTURE_ENDPOINTS), DEFAULT_TRIES);
    stop_farm(client, FIXTURE_ENDPOINTS);
}
END_TEST

static size_t count_down(gbts_client *client, size_t count, size_t *one_of_them)
{
    size_t down = 0;
    for (size_t i = 0; i < count; i++) {
        if (gbts_server_state(client, i, NULL, 0) != GBTS_OK) {
            *one_of_them = i;
            down++;
        }
    }
    return down;
}

START_TEST(the_last_server_is_spared)
{
    gbts_client *client = start_farm("gbtsd_fragile", 3);
    fixture_connect_all(client, 3);
    submit_poison(client, CELLS_THAT_KILL, NULL);
    size_t dead = 0;
    while (count_down(client, 3, &dead) < 2)
        usleep(1000);
    fixture_submit(client, PATIENT_MS, REQUESTS);
    fixture_expect(client, GBTS_OK, REQUESTS);
    gbts_reply *reply;
    ck_assert_int_eq(gbts_collect(client, BRIEF_MS, &reply), GBTS_ERROR_NOT_READY);

    test_daemon_wait(daemons[dead]);
    test_daemon_stop(daemons[dead]);
    start_daemon("gbtsd_fragile", dead);
    reply = fixture_collect(client);
    assert_only_poison_failed(reply, GBTS_ERROR_LOST);
    gbts_reply_destroy(reply);
    ck_assert_uint_eq(count_dead(client, 3), 2);
    stop_farm(client, 3);
}
END_TEST

// Submits requests that gbtsd_held will hold, and returns once the daemon has received them.
static void submit_held(gbts_client *client, size_t times)
{
    gbts_request *request = fixture_request(client, GBTS_SEED, 0);
    ASSERT_OK(gbts_request_set(request, GBTS_OPTION_MIN_PT, HELD_MIN_PT));
    for (size_t i = 0; i < times; i++)
        ASSERT_OK(gbts_submit(client, request, PATIENT_MS, NULL));
    gbts_request_destroy(request);
    gbts_reply *reply;
    ASSERT_OK(gbts_ping(client, 0, PATIENT_MS, &reply));
    gbts_reply_destroy(reply);
    test_daemon_wait_for_log(daemons[0], "holding batch");
}

// With one try, the four requests in flight end with the fault. With more, they wait for the restart.
START_TEST(a_client_goes_on_after_a_device_fault_and_a_restart)
{
    gbts_client *client = start_farm("gbtsd_held", 1);
    ASSERT_OK(gbts_client_set(client, GBTS_CLIENT_TRIES, _i ? DEFAULT_TRIES : 1));
    fixture_connect_all(client, 1);
    submit_held(client, 4);
    test_daemon_signal(daemons[0], SIGNAL_FAULT);
    ck_assert_int_ne(test_daemon_wait(daemons[0]), 0);
    test_daemon_stop(daemons[0]);
    start_daemon("gbtsd", 0);
    fixture_expect(client, _i ? GBTS_OK : GBTS_ERROR_DEVICE, 4);
    gbts_reply_destroy(fixture_call(client, fixture_request(client, GBTS_SEED, 0), GBTS_OK));
    stop_farm(client, 1);
}
END_TEST

START_TEST(a_request_that_runs_out_of_time_tells_of_its_failed_try)
{
    test_daemon_signal(fixture.daemon, SIGSTOP);
    fixture_submit(fixture.client, 3000, 1);
    fixture_kill(fixture.daemon);
    fixture_expect(fixture.client, GBTS_ERROR_LOST, 1);
}
END_TEST

// The daemon cannot exit while it holds another client's batch. One try is enough, as a refusal does no harm.
START_TEST(a_draining_daemon_behind_a_balancer_is_left)
{
    gbts_client *holder = start_farm("gbtsd_held", 1);
    fixture_connect_all(holder, 1);
    start_daemon("gbtsd", 1);
    struct tcp_proxy *balancer = tcp_proxy_start(fixture_numbered_endpoint(0));
    gbts_client *client = fixture_new_client(tcp_proxy_endpoint(balancer));
    ASSERT_OK(gbts_client_set(client, GBTS_CLIENT_TRIES, 1));
    ASSERT_OK(gbts_client_set(client, GBTS_CLIENT_PING_MS, PATIENT_MS));
    fixture_connect_all(client, 1);
    submit_held(holder, 1);
    test_daemon_signal(daemons[0], SIGTERM);
    fixture_await_state(holder, 0, GBTS_ERROR_SHUTTING_DOWN);
    tcp_proxy_route(balancer, fixture_numbered_endpoint(1));
    fixture_submit(client, PATIENT_MS, REQUESTS);
    fixture_expect(client, GBTS_OK, REQUESTS);
    test_daemon_signal(daemons[0], SIGNAL_RELEASE);
    fixture_expect(holder, GBTS_OK, 1);
    ck_assert_int_eq(test_daemon_wait(daemons[0]), 0);
    gbts_client_destroy(holder);
    gbts_client_destroy(client);
    tcp_proxy_stop(balancer);
    test_daemon_stop(daemons[0]);
    test_daemon_stop(daemons[1]);
}
END_TEST

START_TEST(a_fallback_works_only_while_no_other_does)
{
    gbts_client *client = start_farm("gbtsd", 1);
    ASSERT_OK(gbts_client_add_fallback(client, fixture.endpoint));
    ASSERT_OK(gbts_client_set(client, GBTS_CLIENT_PING_MS, PATIENT_MS));
    fixture_connect_all(client, 2);
    fixture_assert_served_by(client, 0, 100); // more than the credit window
    fixture_kill(daemons[0]);
    fixture_assert_served_by(client, 1, REQUESTS);
    test_daemon_stop(daemons[0]);
    start_daemon("gbtsd", 0);
    fixture_await_state(client, 0, GBTS_OK);
    fixture_assert_served_by(client, 0, REQUESTS);
    stop_farm(client, 1);
}
END_TEST

START_TEST(a_request_that_only_the_fallback_can_take_goes_there)
{
    struct test_daemon *small = test_daemon_start(fixture.geometry_path, DAEMON_ARGUMENTS("--max-events", "1"));
    gbts_client *client = fixture_new_client(test_daemon_endpoint(small));
    ASSERT_OK(gbts_client_add_fallback(client, fixture.endpoint));
    fixture_connect_all(client, 2);
    gbts_reply *reply = fixture_call(client, request_for_all_events(client), GBTS_OK);
    ck_assert_uint_eq(gbts_reply_get(reply, GBTS_REPLY_SERVER), 1);
    gbts_reply_destroy(reply);
    gbts_client_destroy(client);
    test_daemon_stop(small);
}
END_TEST

static enum relay_action be_ending_at_first(struct exchange *exchange)
{
    static unsigned hellos;
    if (hellos++ < 2)
        exchange->header->code = hellos == 1 ? GBTS__CODE__SHUTTING_DOWN : GBTS__CODE__DEVICE_FAULT;
    return RELAY_PASS;
}

START_TEST(connecting_outlasts_a_daemon_that_is_ending)
{
    struct relay *relay = relay_start(fixture.endpoint, NULL, be_ending_at_first);
    gbts_client *client = fixture_connect(relay_endpoint(relay));
    fixture_assert_served_by(client, 0, 1);
    gbts_client_destroy(client);
    relay_stop(relay);
}
END_TEST

static enum relay_action be_busy_often(struct exchange *exchange)
{
    if (exchange->number < 2 * DEFAULT_TRIES)
        exchange->header->code = GBTS__CODE__BUSY;
    return RELAY_PASS;
}

START_TEST(a_busy_reply_is_no_failed_try)
{
    struct relay *relay = relay_start(fixture.endpoint, be_busy_often, NULL);
    gbts_client *client = fixture_new_client(relay_endpoint(relay));
    if (_i)
        ASSERT_OK(gbts_client_set(client, GBTS_CLIENT_BUSY_TRIES, 2));
    fixture_connect_all(client, 1);
    gbts_reply *reply = fixture_call(client, fixture_request(client, GBTS_SEED, 0), _i ? GBTS_ERROR_BUSY : GBTS_OK);
    ck_assert_uint_eq(gbts_reply_get(reply, GBTS_REPLY_BUSY_REPLIES), _i ? 2 : 2 * DEFAULT_TRIES);
    ck_assert_uint_eq(gbts_reply_get(reply, GBTS_REPLY_FAILED_TRIES), 0);
    gbts_reply_destroy(reply);
    gbts_client_destroy(client);
    relay_stop(relay);
}
END_TEST

static enum relay_action report_a_long_queue(struct exchange *exchange)
{
    exchange->header->timing->queue_us = UINT32_MAX;
    return RELAY_PASS;
}

START_TEST(a_server_with_a_long_queue_is_passed_over)
{
    struct relay *relay = relay_start(fixture.endpoint, report_a_long_queue, NULL);
    gbts_client *client = fixture_new_client(relay_endpoint(relay));
    ASSERT_OK(gbts_client_add_server(client, fixture.endpoint));
    ASSERT_OK(gbts_client_set(client, GBTS_CLIENT_PING_MS, PATIENT_MS));
    fixture_connect_all(client, 2);
    for (int long_waits = 0; long_waits < 2;) {
        gbts_reply *reply = fixture_call(client, fixture_request(client, GBTS_SEED, 0), GBTS_OK);
        long_waits += gbts_reply_get(reply, GBTS_REPLY_SERVER) == 0;
        gbts_reply_destroy(reply);
    }
    fixture_assert_served_by(client, 1, REQUESTS);
    gbts_client_destroy(client);
    relay_stop(relay);
}
END_TEST

static enum relay_action fail_first_with_a_long_queue(struct exchange *exchange)
{
    if (exchange->number == 0)
        exchange->header->code = GBTS__CODE__INTERNAL;
    return report_a_long_queue(exchange);
}

// The relay serves in the order of arrival, as the daemon does for one client.
START_TEST(a_suspect_does_not_queue_behind_a_full_window_for_each_event)
{
    const size_t window = 64;
    struct relay *relay = relay_start(fixture.endpoint, fail_first_with_a_long_queue, NULL);
    gbts_client *client = fixture_connect(relay_endpoint(relay));
    gbts_request *request = request_for_all_events(client);
    test_daemon_signal(fixture.daemon, SIGSTOP);
    ASSERT_OK(gbts_submit(client, request, PATIENT_MS, client));
    gbts_request_destroy(request);
    fixture_submit(client, PATIENT_MS, FIXTURE_EVENTS * window);
    test_daemon_signal(fixture.daemon, SIGCONT);
    for (size_t i = 0; i <= FIXTURE_EVENTS * window; i++) {
        gbts_reply *reply = fixture_collect(client);
        ASSERT_OK(gbts_reply_code(reply));
        if (gbts_reply_tag(reply))
            ck_assert_uint_lt(i, 2 * window);
        gbts_reply_destroy(reply);
    }
    gbts_client_destroy(client);
    relay_stop(relay);
}
END_TEST

// A slow machine can only make the waits longer.
START_TEST(reconnections_back_off)
{
    struct tcp_proxy *dead_end = tcp_proxy_start(fixture_private_endpoint());
    gbts_client *client = fixture_new_client(tcp_proxy_endpoint(dead_end));
    double start = fixture_now_ms();
    ck_assert_int_eq(gbts_connect(client, 0, NULL, 0), GBTS_ERROR_NO_SERVER);
    while (tcp_proxy_connections(dead_end) < 7)
        usleep(1000);
    ck_assert_double_ge(fixture_now_ms() - start, (25 + 50 + 100 + 200 + 400 + 800) / 2.0 - 6);
    gbts_client_destroy(client);
    tcp_proxy_stop(dead_end);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("client failover");
    TCase *group = fixture_case(suite, "failover");
    tcase_add_loop_test(group, requests_move_from_a_dead_or_silent_server, 0, 2);
    tcase_add_loop_test(group, a_poisonous_event_fails_alone, 0, 2);
    tcase_add_test(group, the_last_server_is_spared);
    tcase_add_loop_test(group, a_client_goes_on_after_a_device_fault_and_a_restart, 0, 2);
    tcase_add_test(group, a_request_that_runs_out_of_time_tells_of_its_failed_try);
    tcase_add_test(group, a_draining_daemon_behind_a_balancer_is_left);
    tcase_add_test(group, a_fallback_works_only_while_no_other_does);
    tcase_add_test(group, a_request_that_only_the_fallback_can_take_goes_there);
    tcase_add_test(group, connecting_outlasts_a_daemon_that_is_ending);
    tcase_add_loop_test(group, a_busy_reply_is_no_failed_try, 0, 2);
    tcase_add_test(group, a_server_with_a_long_queue_is_passed_over);
    tcase_add_test(group, a_suspect_does_not_queue_behind_a_full_window_for_each_event);
    tcase_add_test(group, reconnections_back_off);
    return suite;
}
