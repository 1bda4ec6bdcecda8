// Who is served. No test here listens beyond loopback.
#include <stdio.h>
#include <unistd.h>

#include "tests/service/daemon/daemon_fixture.h"

enum holder {
    SERVER,
    FIRST,
    SECOND,
    HOLDERS
};

static struct key_pair pairs[HOLDERS];
static struct path secret_paths[HOLDERS], list_path;

static void allow_only(enum holder holder)
{
    char text[KEY_TEXT_BYTES], line[128];
    key_to_text(pairs[holder].public_key.bytes, text);
    snprintf(line, sizeof line, "gbts-public-key 1 %s node\n", text);
    list_path = write_text("allowed", line);
}

static void make_keys(void)
{
    for (int holder = 0; holder < HOLDERS; holder++) {
        char name[32];
        snprintf(name, sizeof name, "key-%d-%d", (int)getpid(), holder);
        struct failure failure;
        ASSERT_WORKS(key_files_create(scratch(name).text, &pairs[holder].public_key, &failure));
        snprintf(name, sizeof name, "key-%d-%d.secret", (int)getpid(), holder);
        secret_paths[holder] = scratch(name);
        ASSERT_WORKS(key_read_secret(secret_paths[holder].text, &pairs[holder], &failure));
    }
    allow_only(FIRST);
}

#define WITH_KEYS "--secret-key", secret_paths[SERVER].text, "--allowed-keys", list_path.text

static struct peer *connect_as(struct daemon_fixture *fixture, enum holder holder)
{
    return peer_connect_with_keys(test_daemon_endpoint(fixture->daemon), &pairs[holder], &pairs[SERVER].public_key);
}

static struct daemon_fixture start(const char *endpoint)
{
    struct daemon_fixture fixture = {
        .daemon = test_daemon_start(telescope_write(NULL), DAEMON_ARGUMENTS(WITH_KEYS, WITH_HTTP, "--listen", endpoint,
                                                                            "--control", scratch("control").text))};
    fixture.peer = connect_as(&fixture, FIRST);
    peer_send_tracks(fixture.peer, 1, 3);
    peer_expect_tracks(fixture.peer, 1, 3);
    return fixture;
}

START_TEST(a_large_frame_is_decrypted_in_pinned_memory)
{
    struct daemon_fixture fixture = start("tcp://127.0.0.1:*");
    peer_send_noise(fixture.peer, 2, 30000);
    struct reply reply = peer_expect(fixture.peer, 2, GBTS__CODE__OK);
    ck_assert_uint_eq(reply.body->results[0]->counts->clusters, 30000);
    reply_free(reply);
    ck_assert_uint_eq(peer_status(fixture.peer).copied_requests, 0);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(an_unlisted_key_or_none_gets_nothing)
{
    struct path local = scratch_endpoint("socket");
    struct daemon_fixture fixture = start(_i ? local.text : "tcp://127.0.0.1:*");
    // Each sends while its daemon is stopped, since a socket that has been turned away takes no more.
    test_daemon_signal(fixture.daemon, SIGSTOP);
    struct peer *strangers[] = {daemon_fixture_connect(&fixture), connect_as(&fixture, SECOND)};
    for (int i = 0; i < 2; i++)
        peer_send_tracks(strangers[i], 2, 1);
    test_daemon_signal(fixture.daemon, SIGCONT);
    test_daemon_wait_for_log(fixture.daemon, "is not on the list");
    test_daemon_wait_for_log(fixture.daemon, "its handshake"); // of the one without a key
    Gbts__ServerStatus status = peer_status(fixture.peer);
    ck_assert(status.clients == 1 && status.requests == 1);
    ck_assert_double_eq(test_daemon_metric(fixture.daemon, "gbts_refused_keys_total"), 1);
    for (int i = 0; i < 2; i++) {
        ck_assert(!peer_has_reply(strangers[i]));
        peer_close(strangers[i]);
    }
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(a_reload_admits_a_new_key_and_shuts_out_a_connected_one)
{
    struct daemon_fixture fixture = start("tcp://127.0.0.1:*");
    struct path control = scratch("control");
    const char *const *reload = DAEMON_ARGUMENTS("reload", "--control", control.text);
    expect_run("gbtsctl", reload, 1, "nothing was reloaded", write_text("allowed", "not a key\n").text);
    peer_status(fixture.peer);

    allow_only(SECOND);
    expect_run("gbtsctl", reload, 0, "geometry", "1 allowed keys");
    peer_send_tracks(fixture.peer, 2, 1);
    test_daemon_wait_for_log(fixture.daemon, "is no longer on the list");
    struct peer *second = connect_as(&fixture, SECOND);
    ck_assert_uint_eq(peer_status(second).requests, 1);
    ck_assert(!peer_has_reply(fixture.peer));
    peer_close(second);

    allow_only(FIRST);
    expect_run("gbtsctl", reload, 0, "geometry", "1 allowed keys");
    peer_send_tracks(fixture.peer, 3, 1);
    test_daemon_wait_for_log(fixture.daemon, "must connect again");
    struct peer *again = connect_as(&fixture, FIRST);
    ck_assert_uint_eq(peer_status(again).requests, 1);
    ck_assert(!peer_has_reply(fixture.peer));
    peer_close(again);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(a_crowd_can_connect_at_once)
{
    enum {
        CROWD = 150 // more than the loop admits in one turn
    };
    struct daemon_fixture fixture = start("tcp://127.0.0.1:*");
    struct peer *peers[CROWD];
    for (int i = 0; i < CROWD; i++)
        peers[i] = connect_as(&fixture, FIRST);
    for (int i = 0; i < CROWD; i++) {
        ck_assert_uint_eq(peer_status(peers[i]).clients, i + 2);
        peer_close(peers[i]);
    }
    daemon_fixture_stop(&fixture);
}
END_TEST

#define CHECKING "--check", "--geometry", telescope_write(NULL)

static const char *const open_endpoints[] = {"tcp://*:5555", "tcp://0.0.0.0:*", "tcp://[::]:5555", "tcp://eth0:5555",
                                             "tcp://127.x:5555"};

START_TEST(an_open_network_takes_keys_or_the_setting)
{
    const char *endpoint = open_endpoints[_i];
    expect_run("gbtsd", DAEMON_ARGUMENTS(CHECKING, "--listen", endpoint), 1, endpoint, "allow-open-network");
    expect_run("gbtsd", DAEMON_ARGUMENTS(CHECKING, "--listen", endpoint, "--allow-open-network"), 0, "good", "");
    expect_run("gbtsd", DAEMON_ARGUMENTS(CHECKING, "--listen", endpoint, WITH_KEYS), 0, "good", "");
    // A real start is refused as well. Should that guard fail, the missing geometry stops it before it binds.
    expect_run("gbtsd",
               DAEMON_ARGUMENTS("--geometry", scratch("missing").text, "--backend", "cpu", "--listen", endpoint,
                                "--allow-open-network=no"),
               1, endpoint, "allow-open-network");
}
END_TEST

START_TEST(half_the_keys_or_a_bad_file_stops_the_start)
{
    expect_run("gbtsd", DAEMON_ARGUMENTS(CHECKING, "--allowed-keys", list_path.text), 1, "secret-key",
               "both or neither");
    expect_run("gbtsd", DAEMON_ARGUMENTS(CHECKING, "--secret-key", secret_paths[SERVER].text), 1, "allowed-keys",
               "both");
    expect_run("gbtsd", DAEMON_ARGUMENTS(CHECKING, WITH_KEYS, "--secret-key", list_path.text), 1, list_path.text,
               "secret");
    expect_run("gbtsd", DAEMON_ARGUMENTS(CHECKING, WITH_KEYS), 1, write_text("allowed", "# nobody\n").text, "key");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("daemon keys");
    TCase *group = test_case(suite, "keys");
    tcase_add_checked_fixture(group, make_keys, NULL);
    tcase_add_test(group, a_large_frame_is_decrypted_in_pinned_memory);
    tcase_add_loop_test(group, an_unlisted_key_or_none_gets_nothing, 0, 2);
    tcase_add_test(group, a_reload_admits_a_new_key_and_shuts_out_a_connected_one);
    tcase_add_test(group, a_crowd_can_connect_at_once);
    tcase_add_loop_test(group, an_open_network_takes_keys_or_the_setting, 0, COUNT_OF(open_endpoints));
    tcase_add_test(group, half_the_keys_or_a_bad_file_stops_the_start);
    return suite;
}
