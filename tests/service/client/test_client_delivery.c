// Every submitted request ends exactly once: from many threads, past time-outs, and with daemons that come and go.
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/stored_file.h"
#include "tests/service/client/fixture.h"

enum {
    THREADS = 4,
    SUBMISSIONS = 300, // more than the credit window
};

static bool is_readable(const gbts_client *client, int timeout_ms)
{
    return poll(&(struct pollfd){.fd = gbts_descriptor(client), .events = POLLIN}, 1, timeout_ms) == 1;
}

static void assert_nothing_to_collect(gbts_client *client)
{
    gbts_reply *reply;
    ck_assert_int_eq(gbts_collect(client, BRIEF_MS, &reply), GBTS_ERROR_NOT_READY);
    ck_assert_ptr_null(reply);
    ck_assert(!is_readable(client, 0));
}

static gbts_client *connect_with(enum gbts_client_setting setting, int64_t value)
{
    gbts_client *client = fixture_new_client(fixture.endpoint);
    ASSERT_OK(gbts_client_set(client, setting, value));
    ASSERT_OK(gbts_connect(client, PATIENT_MS, NULL, 0));
    return client;
}

// The one request is refilled while its earlier contents still wait to be sent.
START_TEST(each_submission_is_collected_once_with_its_own_result)
{
    gbts_client *client = connect_with(GBTS_CLIENT_CONNECTIONS, _i ? 4 : 1);
    gbts_reply *alone[FIXTURE_EVENTS];
    for (size_t i = 0; i < FIXTURE_EVENTS; i++)
        alone[i] = fixture_call(client, fixture_request(client, GBTS_SEED, i), GBTS_OK);
    assert_nothing_to_collect(client);

    int collected[SUBMISSIONS] = {0};
    gbts_request *request = fixture_request(client, GBTS_SEED, 0);
    for (size_t i = 0; i < SUBMISSIONS; i++) {
        gbts_request_clear(request);
        fixture_add_event(request, i, GBTS_EXACT, &fixture.events[i % FIXTURE_EVENTS].cells);
        ASSERT_OK(gbts_submit(client, request, GBTS_FOREVER, &collected[i]));
    }
    gbts_request_destroy(request);
    for (size_t i = 0; i < SUBMISSIONS; i++) {
        gbts_reply *reply;
        ck_assert(is_readable(client, PATIENT_MS));
        ASSERT_OK(gbts_collect(client, 0, &reply));
        ck_assert_msg(gbts_reply_code(reply) == GBTS_OK, "%s", gbts_reply_message(reply));
        int *times = gbts_reply_tag(reply);
        ck_assert_int_eq(++*times, 1);
        ck_assert_uint_eq(gbts_result_event_id(gbts_reply_event(reply, 0)), times - collected);
        assert_same_seeds(gbts_reply_event(reply, 0), gbts_reply_event(alone[(times - collected) % FIXTURE_EVENTS], 0));
        gbts_reply_destroy(reply);
    }
    assert_nothing_to_collect(client);
    gbts_client_destroy(client);
    for (size_t i = 0; i < FIXTURE_EVENTS; i++)
        gbts_reply_destroy(alone[i]);
}
END_TEST

static void *call_and_collect(void *expected)
{
    for (int i = 0; i < SUBMISSIONS / THREADS / 2; i++) {
        fixture_submit(fixture.client, PATIENT_MS, 1);
        gbts_reply *reply = fixture_call(fixture.client, fixture_request(fixture.client, GBTS_SEED, 1), GBTS_OK);
        assert_same_seeds(gbts_reply_event(reply, 0), gbts_reply_event(expected, 0));
        gbts_reply_destroy(reply);
        fixture_expect(fixture.client, GBTS_OK, 1);
    }
    return NULL;
}

START_TEST(threads_share_one_client)
{
    gbts_reply *expected = fixture_call(fixture.client, fixture_request(fixture.client, GBTS_SEED, 1), GBTS_OK);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, call_and_collect, expected), 0);
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
    assert_nothing_to_collect(fixture.client);
    gbts_reply_destroy(expected);
}
END_TEST

START_TEST(a_late_reply_is_not_delivered)
{
    gbts_client *client = connect_with(GBTS_CLIENT_SILENCE_MS, PATIENT_MS);
    test_daemon_signal(fixture.daemon, SIGSTOP);
    fixture_submit(client, BRIEF_MS, SUBMISSIONS);
    fixture_expect(client, GBTS_ERROR_TIMEOUT, SUBMISSIONS);
    test_daemon_signal(fixture.daemon, SIGCONT);
    gbts_reply_destroy(fixture_call(client, fixture_request(client, GBTS_SEED, 1), GBTS_OK));
    assert_nothing_to_collect(client);
    gbts_client_destroy(client);
}
END_TEST

START_TEST(a_silent_server_is_lost_and_found_again)
{
    gbts_client *client = fixture_new_client(fixture.endpoint);
    ASSERT_OK(gbts_client_set(client, GBTS_CLIENT_SILENCE_MS, 2000));
    ASSERT_OK(gbts_client_set(client, GBTS_CLIENT_TRIES, 1));
    ASSERT_OK(gbts_connect(client, PATIENT_MS, NULL, 0));
    test_daemon_signal(fixture.daemon, SIGSTOP);
    fixture_submit(client, GBTS_FOREVER, 2);
    fixture_expect(client, GBTS_ERROR_LOST, 2);
    test_daemon_signal(fixture.daemon, SIGCONT);
    fixture_submit(client, PATIENT_MS, 1);
    fixture_expect(client, GBTS_OK, 1);
    assert_nothing_to_collect(client);
    gbts_client_destroy(client);
}
END_TEST

START_TEST(a_client_outlives_its_daemon)
{
    char message[GBTS_MESSAGE_BYTES];
    gbts_client *client = fixture_new_client(fixture_private_endpoint());
    ASSERT_OK(gbts_client_set(client, GBTS_CLIENT_TRIES, 1));
    gbts_request *request;
    ck_assert_int_eq(gbts_connect(client, BRIEF_MS, message, sizeof message), GBTS_ERROR_NO_SERVER);
    ASSERT_CONTAINS(message, fixture_private_endpoint());
    ck_assert_int_eq(gbts_request_create(client, GBTS_SEED, &request), GBTS_ERROR_ARGUMENT);
    struct test_daemon *daemon = fixture_start_daemon(fixture.geometry_path, fixture_private_endpoint());
    ASSERT_OK(gbts_connect(client, PATIENT_MS, NULL, 0));

    test_daemon_signal(daemon, SIGSTOP);
    fixture_submit(client, GBTS_FOREVER, 3);
    fixture_kill(daemon);
    test_daemon_stop(daemon);
    fixture_expect(client, GBTS_ERROR_LOST, 3);
    fixture_submit(client, BRIEF_MS, 1);
    fixture_expect(client, GBTS_ERROR_NO_SERVER, 1);

    fixture_submit(client, PATIENT_MS, 2);
    daemon = fixture_start_daemon(fixture.geometry_path, fixture_private_endpoint());
    fixture_expect(client, GBTS_OK, 2);
    assert_nothing_to_collect(client);
    gbts_client_destroy(client);
    test_daemon_stop(daemon);
}
END_TEST

static void count_servers(gbts_client *client, int served[2])
{
    for (int i = 0; i < 6; i++) {
        gbts_reply *reply = fixture_call(client, fixture_request(client, GBTS_SEED, 0), GBTS_OK);
        served[gbts_reply_get(reply, GBTS_REPLY_SERVER)]++;
        gbts_reply_destroy(reply);
    }
}

START_TEST(work_spreads_over_the_servers_that_are_up)
{
    gbts_client *client = fixture_new_client(fixture_private_endpoint());
    ASSERT_OK(gbts_client_add_server(client, fixture.endpoint));
    ASSERT_OK(gbts_connect(client, PATIENT_MS, NULL, 0));
    int before[2] = {0}, both[2] = {0}, after[2] = {0};
    count_servers(client, before);
    struct test_daemon *late = fixture_start_daemon(fixture.geometry_path, fixture_private_endpoint());
    fixture_await_state(client, 0, GBTS_OK);
    // Shares follow the load, which on a busy machine can differ for a while.
    while (both[0] == 0 || both[1] == 0)
        count_servers(client, both);
    fixture_kill(fixture.daemon);
    fixture_await_state(client, 1, GBTS_ERROR_NO_SERVER);
    count_servers(client, after);
    ck_assert(before[0] == 0 && after[1] == 0);
    gbts_client_destroy(client);
    test_daemon_stop(late);
}
END_TEST

START_TEST(a_server_with_another_module_table_gets_no_work)
{
    char path[PATH_MAX];
    struct failure failure;
    test_scratch_path("other.geometry", path, sizeof path);
    fixture.geometry->modules->designs[0]->activation_scale *= 2;
    ck_assert(geometry_write(path, fixture.geometry, NULL, &failure));
    fixture.geometry->modules->designs[0]->activation_scale /= 2;

    gbts_client *client = fixture_new_client(fixture_private_endpoint());
    ASSERT_OK(gbts_client_add_server(client, fixture.endpoint));
    ASSERT_OK(gbts_connect(client, PATIENT_MS, NULL, 0));
    struct test_daemon *other = fixture_start_daemon(path, fixture_private_endpoint());
    fixture_await_state(client, 0, GBTS_ERROR_MODULE_TABLE);
    int served[2] = {0};
    count_servers(client, served);
    ck_assert_int_eq(served[0], 0);

    gbts_client *other_client = fixture_connect(fixture_private_endpoint());
    gbts_reply_destroy(fixture_call(other_client, fixture_request(client, GBTS_SEED, 0), GBTS_ERROR_MODULE_TABLE));
    gbts_client_destroy(other_client);
    gbts_client_destroy(client);
    test_daemon_stop(other);
}
END_TEST

START_TEST(pending_requests_are_bounded)
{
    gbts_client *client = connect_with(GBTS_CLIENT_MAX_PENDING, 2);
    gbts_request *request = fixture_request(client, GBTS_SEED, 0);
    fixture_submit(client, PATIENT_MS, 2);
    ck_assert_int_eq(gbts_submit(client, request, PATIENT_MS, NULL), GBTS_ERROR_QUEUE_FULL);
    fixture_expect(client, GBTS_OK, 1);
    ASSERT_OK(gbts_submit(client, request, PATIENT_MS, NULL));
    gbts_request_destroy(request);
    gbts_client_destroy(client);
}
END_TEST

static void *collect_until_closed(void *count)
{
    gbts_reply *reply;
    int code;
    while ((code = gbts_collect(fixture.client, GBTS_FOREVER, &reply)) == GBTS_OK) {
        *(int *)count += gbts_reply_code(reply) == GBTS_ERROR_CLOSED;
        gbts_reply_destroy(reply);
    }
    ck_assert_int_eq(code, GBTS_ERROR_CLOSED);
    return NULL;
}

START_TEST(disconnecting_ends_every_request_and_wakes_the_waiting)
{
    pthread_t thread;
    int closed = 0;
    test_daemon_signal(fixture.daemon, SIGSTOP);
    ck_assert_int_eq(pthread_create(&thread, NULL, collect_until_closed, &closed), 0);
    fixture_submit(fixture.client, GBTS_FOREVER, SUBMISSIONS);
    gbts_disconnect(fixture.client);
    ck_assert_int_eq(pthread_join(thread, NULL), 0);
    ck_assert_int_eq(closed, SUBMISSIONS);
    ck_assert(is_readable(fixture.client, 0));
    gbts_request *request = fixture_request(fixture.client, GBTS_SEED, 0);
    ck_assert_int_eq(gbts_submit(fixture.client, request, PATIENT_MS, NULL), GBTS_ERROR_CLOSED);
    gbts_request_destroy(request);
}
END_TEST

static void expect_child_to_pass(pid_t child)
{
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}

START_TEST(a_connected_client_is_closed_in_a_forked_child)
{
    gbts_request *request = fixture_request(fixture.client, GBTS_SEED, 0);
    pid_t child = fork();
    if (child == 0) {
        gbts_reply *reply;
        const int codes[] = {gbts_call(fixture.client, request, GBTS_FOREVER, &reply),
                             gbts_submit(fixture.client, request, GBTS_FOREVER, NULL),
                             gbts_collect(fixture.client, GBTS_FOREVER, &reply),
                             gbts_ping(fixture.client, 0, GBTS_FOREVER, &reply),
                             gbts_connect(fixture.client, GBTS_FOREVER, NULL, 0),
                             gbts_server_state(fixture.client, 0, NULL, 0),
                             gbts_server_accept(fixture.client, 0)};
        gbts_disconnect(fixture.client);
        gbts_client_destroy(fixture.client);
        for (size_t i = 0; i < COUNT_OF(codes); i++)
            if (codes[i] != GBTS_ERROR_CLOSED)
                _exit(1);
        _exit(0);
    }
    expect_child_to_pass(child);
    assert_nothing_to_collect(fixture.client);
    gbts_reply_destroy(fixture_call(fixture.client, request, GBTS_OK));
}
END_TEST

// The child leaves a reply uncollected, which must not show on the parent's descriptor.
START_TEST(a_client_that_was_only_set_up_connects_in_each_process)
{
    gbts_client_destroy(fixture.client); // ThreadSanitizer starts no thread in the child of a process that had several
    fixture.client = fixture_new_client(fixture.endpoint);
    pid_t child = fork();
    if (child == 0) {
        gbts_request *request;
        bool served = gbts_connect(fixture.client, PATIENT_MS, NULL, 0) == GBTS_OK &&
                      gbts_request_create(fixture.client, GBTS_SEED, &request) == GBTS_OK &&
                      gbts_submit(fixture.client, request, PATIENT_MS, NULL) == GBTS_OK &&
                      is_readable(fixture.client, PATIENT_MS);
        _exit(!served);
    }
    expect_child_to_pass(child);
    ASSERT_OK(gbts_connect(fixture.client, PATIENT_MS, NULL, 0));
    assert_nothing_to_collect(fixture.client);
    fixture_assert_served_by(fixture.client, 0, 1);
}
END_TEST

// ZeroMQ by itself would reach the daemon through each of these.
START_TEST(a_port_is_not_read_loosely)
{
    const char *colon = strrchr(fixture.endpoint, ':');
    char endpoint[128];
    snprintf(endpoint, sizeof endpoint, "%.*s:%ld%s", (int)(colon - fixture.endpoint), fixture.endpoint,
             strtol(colon + 1, NULL, 10) + (_i ? 0 : 65536), _i ? "x" : "");
    gbts_client *client = fixture_new_client(endpoint);
    ck_assert_int_eq(gbts_connect(client, PATIENT_MS, NULL, 0), GBTS_ERROR_ARGUMENT);
    gbts_client_destroy(client);
}
END_TEST

START_TEST(a_bad_set_up_is_refused)
{
    gbts_client *client;
    char message[GBTS_MESSAGE_BYTES];
    ASSERT_OK(gbts_client_create(&client));
    ck_assert_int_eq(gbts_connect(client, BRIEF_MS, NULL, 0), GBTS_ERROR_ARGUMENT);
    ck_assert_int_eq(gbts_client_set(client, GBTS_CLIENT_CONNECTIONS, 0), GBTS_ERROR_ARGUMENT);
    ck_assert_int_eq(gbts_client_set(client, GBTS_CLIENT_IO_THREADS, 65), GBTS_ERROR_ARGUMENT);
    ck_assert_int_eq(gbts_client_add_server(client, "127.0.0.1"), GBTS_ERROR_ARGUMENT);
    ASSERT_OK(gbts_client_add_server(client, "tcp://127.0.0.1"));
    ck_assert_int_eq(gbts_connect(client, BRIEF_MS, message, sizeof message), GBTS_ERROR_ARGUMENT);
    ASSERT_CONTAINS(message, "tcp://127.0.0.1 is not a valid endpoint");
    gbts_client_destroy(client);
    ck_assert_int_eq(gbts_client_set(fixture.client, GBTS_CLIENT_CONNECTIONS, 2), GBTS_ERROR_ARGUMENT);
    ck_assert_int_eq(gbts_client_add_server(fixture.client, fixture.endpoint), GBTS_ERROR_ARGUMENT);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("client delivery");
    TCase *group = fixture_case(suite, "delivery");
    tcase_add_loop_test(group, each_submission_is_collected_once_with_its_own_result, 0, 2);
    tcase_add_test(group, threads_share_one_client);
    tcase_add_test(group, a_late_reply_is_not_delivered);
    tcase_add_test(group, a_silent_server_is_lost_and_found_again);
    tcase_add_test(group, a_client_outlives_its_daemon);
    tcase_add_test(group, work_spreads_over_the_servers_that_are_up);
    tcase_add_test(group, a_server_with_another_module_table_gets_no_work);
    tcase_add_test(group, pending_requests_are_bounded);
    tcase_add_test(group, disconnecting_ends_every_request_and_wakes_the_waiting);
    tcase_add_test(group, a_connected_client_is_closed_in_a_forked_child);
    tcase_add_test(group, a_client_that_was_only_set_up_connects_in_each_process);
    tcase_add_loop_test(group, a_port_is_not_read_loosely, 0, 2);
    tcase_add_test(group, a_bad_set_up_is_refused);
    return suite;
}
