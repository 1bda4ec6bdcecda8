// More connections than the daemon may or can hold, and what it says of those that end.
#include <stdio.h>
#include <unistd.h>

#include "tests/service/daemon/bare_socket.h"
#include "tests/service/daemon/daemon_fixture.h"
#include "tests/support/process.h"

enum socket_kind {
    TCP,
    IPC,
    HTTP,
    CONTROL,
    SOCKET_KINDS
};

enum {
    DESCRIPTORS = 160,
    CROWD = 200,
};

static struct path control;

// The fixture's client uses ipc if that is the kind, and tcp otherwise.
static struct daemon_fixture start(enum socket_kind kind, const char *max_connections)
{
    char endpoint[sizeof(struct path) + 16] = "tcp://127.0.0.1:*";
    if (kind == IPC)
        snprintf(endpoint, sizeof endpoint, "ipc://%s", scratch("socket").text);
    control = scratch("control");
    struct daemon_fixture fixture =
        daemon_fixture_start_held(DAEMON_ARGUMENTS(WITH_HTTP, "--control", control.text, "--listen", endpoint,
                                                   "--max-connections", max_connections, "--slots", "1"));
    peer_status(fixture.peer);
    return fixture;
}

static int connect_to(struct daemon_fixture *fixture, enum socket_kind kind)
{
    return bare_connect(kind == CONTROL ? control.text
                        : kind == HTTP  ? test_daemon_http(fixture->daemon)
                                        : test_daemon_endpoint(fixture->daemon));
}

static void wait_for_metric(struct daemon_fixture *fixture, const char *series, double value)
{
    for (unsigned turns = 0; test_daemon_metric(fixture->daemon, series) != value;)
        keep_waiting(&turns);
}

static void expect_served(struct peer *peer)
{
    peer_send_tracks(peer, 1, 2);
    peer_expect_tracks(peer, 1, 2);
}

static void expect_every_socket_serves(struct daemon_fixture *fixture)
{
    expect_served(fixture->peer);
    daemon_fixture_expect_http(fixture, "/healthz", 200);
    expect_run("gbtsctl", DAEMON_ARGUMENTS("reload", "--control", control.text), 0, "geometry", "conditions");
}

static void expect_no_spinning(struct daemon_fixture *fixture)
{
    double before = process_cpu_seconds(fixture->daemon);
    usleep(500000);
    ck_assert_double_lt(process_cpu_seconds(fixture->daemon) - before, 0.15);
}

START_TEST(past_max_connections_a_client_is_named_and_turned_away_until_another_leaves)
{
    struct daemon_fixture fixture = start(_i, "2");
    struct peer *second = daemon_fixture_connect(&fixture);
    expect_served(second);
    int third = connect_to(&fixture, _i);
    bare_wait_for_end(third);
    bare_wait_for_log(third, fixture.daemon, "turned away: all 2 of max-connections are taken");
    close(third);
    ck_assert_double_eq(test_daemon_metric(fixture.daemon, "gbts_refused_connections_total"), 1);
    expect_every_socket_serves(&fixture);

    peer_close(second);
    wait_for_metric(&fixture, "gbts_connections", 1);
    second = daemon_fixture_connect(&fixture);
    expect_served(second);
    peer_close(second);
    ck_assert_double_eq(test_daemon_metric(fixture.daemon, "gbts_dropped_connections_total"), 0);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(a_crowd_at_one_socket_leaves_descriptors_for_the_others)
{
    struct daemon_fixture fixture = start(_i, "0");
    process_limit_descriptors(fixture.daemon, DESCRIPTORS);
    int crowd[CROWD];
    for (int i = 0; i < CROWD; i++)
        crowd[i] = connect_to(&fixture, _i);
    // Clients keep their place. At the other sockets, the oldest connection makes room.
    bool clients = _i == TCP || _i == IPC;
    int loser = crowd[clients ? CROWD - 1 : 0];
    bare_wait_for_end(loser);
    bare_wait_for_log(loser, fixture.daemon, clients ? "turned away: the limit of 160 open files" : "dropped");
    expect_every_socket_serves(&fixture);
    if (clients)
        ck_assert_double_gt(test_daemon_metric(fixture.daemon, "gbts_connections"), 0.65 * DESCRIPTORS);
    expect_no_spinning(&fixture);

    for (int i = 0; i < CROWD; i++)
        close(crowd[i]);
    wait_for_metric(&fixture, "gbts_connections", 1);
    struct peer *newcomer = daemon_fixture_connect(&fixture);
    expect_served(newcomer);
    peer_close(newcomer);
    daemon_fixture_stop(&fixture);
}
END_TEST

// The limit falls to the lowest free descriptor, so only the one that the daemon holds back is left.
START_TEST(with_no_descriptor_left_a_connection_is_named_and_closed)
{
    struct daemon_fixture fixture = start(_i, "0");
    char path[64];
    unsigned used = 0;
    do
        snprintf(path, sizeof path, "/proc/%d/fd/%u", (int)test_daemon_pid(fixture.daemon), used++);
    while (access(path, F_OK) == 0);
    process_limit_descriptors(fixture.daemon, used - 1);
    for (int i = 0; i < 3; i++) {
        int socket = connect_to(&fixture, _i);
        bare_wait_for_end(socket);
        bare_wait_for_log(socket, fixture.daemon, "turned away: Too many open files");
        close(socket);
    }
    expect_served(fixture.peer);
    process_limit_descriptors(fixture.daemon, DESCRIPTORS);
    expect_every_socket_serves(&fixture);
    daemon_fixture_stop(&fixture);
}
END_TEST

// Under this limit not even the spare descriptor can be used.
START_TEST(a_connection_that_cannot_even_be_closed_causes_a_pause)
{
    struct daemon_fixture fixture = start(_i, "0");
    process_limit_descriptors(fixture.daemon, 3);
    int socket = connect_to(&fixture, _i);
    test_daemon_wait_for_log(fixture.daemon, "cannot take a connection, and pausing: Too many open files");
    expect_no_spinning(&fixture);
    expect_served(fixture.peer);
    process_limit_descriptors(fixture.daemon, DESCRIPTORS);
    expect_every_socket_serves(&fixture);
    close(socket);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(a_connection_that_the_daemon_drops_is_named)
{
    struct daemon_fixture fixture = start(_i, "0");
    int oversized = connect_to(&fixture, _i);
    bare_start_frame(oversized, 1 << 30);
    bare_wait_for_end(oversized);
    bare_wait_for_log(oversized, fixture.daemon,
                      "dropped: there was not enough memory for its frame, the frame was over");

    int stranger = connect_to(&fixture, _i);
    const char greeting[64] = {'\xff', [9] = 0x7f, 3, 0, 'P', 'L', 'A', 'I', 'N'};
    ck_assert_int_eq(write(stranger, greeting, sizeof greeting), sizeof greeting);
    bare_wait_for_end(stranger);
    bare_wait_for_log(stranger, fixture.daemon, "dropped: its handshake failed");
    close(oversized);
    close(stranger);

    // One that leaves by itself, like a probe of the port, was not dropped.
    close(connect_to(&fixture, _i));
    struct peer *last = daemon_fixture_connect(&fixture);
    expect_served(last);
    peer_close(last);
    wait_for_metric(&fixture, "gbts_connections", 1);
    ck_assert_double_eq(test_daemon_metric(fixture.daemon, "gbts_dropped_connections_total"), 2);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(the_queued_requests_of_a_client_that_left_are_not_computed)
{
    struct daemon_fixture fixture = start(_i, "0");
    daemon_fixture_hold_slot(&fixture, 1);
    // Each has the descriptor of the one before.
    for (unsigned left = 1; left <= 3; left++) {
        struct peer *leaver = daemon_fixture_connect(&fixture);
        peer_send_tracks(leaver, 1, 1);
        ck_assert_uint_eq(peer_status(leaver).queued_requests, 1);
        peer_close(leaver);
        wait_for_metric(&fixture, "gbts_dropped_requests_total", left);
    }
    daemon_fixture_release_slot(&fixture, 1);
    ck_assert_uint_eq(peer_status(fixture.peer).events, 1);
    daemon_fixture_stop(&fixture);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("daemon connections");
    TCase *group = test_case(suite, "connections");
    tcase_add_loop_test(group, past_max_connections_a_client_is_named_and_turned_away_until_another_leaves, TCP, HTTP);
    tcase_add_loop_test(group, a_crowd_at_one_socket_leaves_descriptors_for_the_others, TCP, SOCKET_KINDS);
    tcase_add_loop_test(group, with_no_descriptor_left_a_connection_is_named_and_closed, TCP, SOCKET_KINDS);
    tcase_add_loop_test(group, a_connection_that_cannot_even_be_closed_causes_a_pause, TCP, SOCKET_KINDS);
    tcase_add_loop_test(group, a_connection_that_the_daemon_drops_is_named, TCP, HTTP);
    tcase_add_loop_test(group, the_queued_requests_of_a_client_that_left_are_not_computed, TCP, HTTP);
    return suite;
}
