// Failing over never changes the physics unnoticed, and a reload is followed.
#include <signal.h>

#include "proto/stored_file.h"
#include "tests/service/client/fixture.h"
#include "tests/service/client/relay.h"
#include "tests/service/client/tcp_proxy.h"

static char path[PATH_MAX];

// Writes the fixture's geometry with another field and the same modules. Gives the file's version.
static uint64_t write_geometry(float field)
{
    struct failure failure;
    uint64_t version;
    Gbts__Geometry geometry = *fixture.geometry;
    geometry.field = field;
    test_scratch_path("changing.geometry", path, sizeof path);
    ck_assert_msg(geometry_write(path, &geometry, &version, &failure), "%s", failure.message);
    return version;
}

static void assert_served_with(gbts_client *client, gbts_request *request, uint64_t geometry)
{
    gbts_reply *reply = fixture_call(client, request, GBTS_OK);
    ck_assert_uint_eq(gbts_reply_get(reply, GBTS_REPLY_GEOMETRY), geometry);
    gbts_reply_destroy(reply);
}

static void reload(struct test_daemon *daemon)
{
    test_daemon_signal(daemon, SIGHUP);
    test_daemon_wait_for_log(daemon, "reloaded");
}

START_TEST(servers_that_differ_connect_nobody)
{
    write_geometry(1);
    struct test_daemon *other = fixture_start_daemon(path, NULL);
    gbts_client *client = fixture_new_client(fixture.endpoint);
    ASSERT_OK(gbts_client_add_server(client, test_daemon_endpoint(other)));
    test_daemon_signal(other, SIGSTOP);
    ASSERT_OK(gbts_connect(client, PATIENT_MS, NULL, 0));
    test_daemon_signal(other, SIGCONT);
    fixture_await_state(client, 1, GBTS_ERROR_PHYSICS);
    char message[GBTS_MESSAGE_BYTES];
    ck_assert_int_eq(gbts_connect(client, PATIENT_MS, message, sizeof message), GBTS_ERROR_PHYSICS);
    ASSERT_CONTAINS(message, test_daemon_endpoint(other));
    fixture_assert_served_by(client, 0, 8);
    gbts_client_destroy(client);
    test_daemon_stop(other);
}
END_TEST

START_TEST(another_daemon_at_the_same_endpoint_must_be_accepted)
{
    uint64_t version = write_geometry(1);
    struct test_daemon *first = fixture_start_daemon(fixture.geometry_path, fixture_numbered_endpoint(0));
    struct test_daemon *second = fixture_start_daemon(path, fixture_numbered_endpoint(1));
    struct tcp_proxy *balancer = tcp_proxy_start(fixture_numbered_endpoint(0));
    gbts_client *client = fixture_connect(tcp_proxy_endpoint(balancer));
    tcp_proxy_route(balancer, fixture_numbered_endpoint(1));
    test_daemon_signal(first, SIGSTOP);
    fixture_submit(client, PATIENT_MS, 3);
    fixture_kill(first);
    fixture_expect(client, GBTS_ERROR_PHYSICS, 3);
    gbts_reply_destroy(fixture_call(client, fixture_request(client, GBTS_SEED, 0), GBTS_ERROR_PHYSICS));

    ck_assert_int_eq(gbts_server_accept(client, 1), GBTS_ERROR_ARGUMENT);
    ASSERT_OK(gbts_server_accept(client, 0));
    assert_served_with(client, fixture_request(client, GBTS_SEED, 0), version);
    gbts_client_destroy(client);
    tcp_proxy_stop(balancer);
    test_daemon_stop(first);
    test_daemon_stop(second);
}
END_TEST

START_TEST(a_reload_is_followed_and_leaves_a_stale_fallback_behind)
{
    write_geometry(1);
    struct test_daemon *daemon = fixture_start_daemon(path, NULL), *fallback = fixture_start_daemon(path, NULL);
    gbts_client *client = fixture_new_client(test_daemon_endpoint(daemon));
    ASSERT_OK(gbts_client_add_fallback(client, test_daemon_endpoint(fallback)));
    fixture_connect_all(client, 2);
    uint64_t version = write_geometry(3);
    reload(daemon);
    assert_served_with(client, fixture_request(client, GBTS_SEED, 0), version);
    fixture_await_state(client, 1, GBTS_ERROR_PHYSICS);

    fixture_kill(daemon);
    fixture_await_state(client, 0, GBTS_ERROR_NO_SERVER);
    gbts_reply *reply;
    gbts_request *request = fixture_request(client, GBTS_SEED, 0);
    ck_assert_int_eq(gbts_call(client, request, BRIEF_MS, &reply), GBTS_ERROR_NO_SERVER);
    ASSERT_CONTAINS(gbts_reply_message(reply), "has been served with");
    gbts_reply_destroy(reply);
    reload(fallback);
    assert_served_with(client, request, version);
    gbts_client_destroy(client);
    test_daemon_stop(daemon);
    test_daemon_stop(fallback);
}
END_TEST

START_TEST(halfway_through_a_farm_s_reload_a_request_finds_what_it_insists_on)
{
    uint64_t versions[2] = {write_geometry(1)};
    struct test_daemon *old = fixture_start_daemon(path, NULL), *reloaded = fixture_start_daemon(path, NULL);
    gbts_client *client = fixture_new_client(test_daemon_endpoint(old));
    ASSERT_OK(gbts_client_add_server(client, test_daemon_endpoint(reloaded)));
    ASSERT_OK(gbts_client_set(client, GBTS_CLIENT_PING_MS, PATIENT_MS));
    fixture_connect_all(client, 2);
    versions[1] = write_geometry(3);
    reload(reloaded);
    for (int i = 0; i < 8; i++) {
        gbts_request *request = fixture_request(client, GBTS_SEED, 0);
        gbts_request_insist(request, versions[i / 4], 0, 0);
        assert_served_with(client, request, versions[i / 4]);
    }
    gbts_client_destroy(client);
    test_daemon_stop(old);
    test_daemon_stop(reloaded);
}
END_TEST

// The whole request fails, and its first event is then answered under other conditions than all that follows.
static enum relay_action change_between_events(struct exchange *exchange)
{
    if (exchange->number == 0)
        exchange->header->code = GBTS__CODE__INTERNAL;
    if (exchange->number == 1) {
        exchange->header->versions->conditions = 1;
        exchange->body->results[0]->seeds->quality[0] += 1;
    }
    return RELAY_PASS;
}

START_TEST(events_that_go_alone_are_not_mixed_across_versions)
{
    struct relay *relay = relay_start(fixture.endpoint, change_between_events, NULL);
    gbts_client *client = fixture_connect(relay_endpoint(relay));
    gbts_request *request = fixture_request(client, GBTS_SEED, 0);
    fixture_add_event(request, 1, GBTS_EXACT, &fixture.events[1].cells);
    gbts_reply *reply = fixture_call(client, request, GBTS_OK);
    gbts_reply *expected = fixture_call(fixture.client, fixture_request(fixture.client, GBTS_SEED, 0), GBTS_OK);
    ck_assert_uint_eq(gbts_reply_get(reply, GBTS_REPLY_CONDITIONS), 0);
    assert_same_seeds(gbts_reply_event(reply, 0), gbts_reply_event(expected, 0));
    gbts_reply_destroy(reply);
    gbts_reply_destroy(expected);
    gbts_client_destroy(client);
    relay_stop(relay);
}
END_TEST

static struct test_daemon *farm[FIXTURE_ENDPOINTS];

// All serve the same file. The client is not yet connected, and numbers the fallbacks last.
static gbts_client *start_farm(size_t servers, size_t fallbacks)
{
    gbts_client *client;
    ASSERT_OK(gbts_client_create(&client));
    ASSERT_OK(gbts_client_set(client, GBTS_CLIENT_PING_MS, BRIEF_MS));
    ASSERT_OK(gbts_client_set(client, GBTS_CLIENT_RECONNECT_MS, BRIEF_MS));
    write_geometry(1);
    for (size_t i = 0; i < servers + fallbacks; i++) {
        farm[i] = fixture_start_daemon(path, fixture_numbered_endpoint(i));
        ASSERT_OK(
            (i < servers ? gbts_client_add_server : gbts_client_add_fallback)(client, fixture_numbered_endpoint(i)));
    }
    return client;
}

static void stop_farm(gbts_client *client, size_t count)
{
    gbts_client_destroy(client);
    for (size_t i = 0; i < count; i++)
        test_daemon_stop(farm[i]);
}

static void kill_server(gbts_client *client, size_t server)
{
    fixture_kill(farm[server]);
    fixture_await_state(client, server, GBTS_ERROR_NO_SERVER);
}

static void restart_server(size_t server)
{
    test_daemon_stop(farm[server]);
    farm[server] = fixture_start_daemon(path, fixture_numbered_endpoint(server));
}

// Other versions in a reply bring on a ping, whose answer comes before that of the next call.
static void let_client_notice(gbts_client *client, size_t server)
{
    for (int i = 0; i < 4; i++) {
        gbts_reply *reply;
        ASSERT_OK(gbts_ping(client, server, PATIENT_MS, &reply));
        gbts_reply_destroy(reply);
    }
}

START_TEST(a_fallback_s_own_reload_is_followed)
{
    gbts_client *client = start_farm(1, 1);
    fixture_connect_all(client, 2);
    kill_server(client, 0);
    uint64_t version = write_geometry(3);
    reload(farm[1]);
    let_client_notice(client, 1);
    ASSERT_OK(gbts_server_state(client, 1, NULL, 0));
    assert_served_with(client, fixture_request(client, GBTS_SEED, 0), version);
    write_geometry(_i ? 3 : 1);
    restart_server(0);
    fixture_await_state(client, 0, GBTS_OK);
    stop_farm(client, 2);
}
END_TEST

// The farm moves on by a reload, or by a restart that is accepted. The second server dies before its turn.
START_TEST(a_dead_server_keeps_no_stale_fallback_in_use)
{
    gbts_client *client = start_farm(2, 1);
    fixture_connect_all(client, 3);
    write_geometry(3);
    if (_i) {
        restart_server(0);
        fixture_await_state(client, 0, GBTS_ERROR_PHYSICS);
        ASSERT_OK(gbts_server_accept(client, 0));
    } else {
        reload(farm[0]);
    }
    let_client_notice(client, 0);
    ASSERT_OK(gbts_server_state(client, 2, NULL, 0));
    kill_server(client, 1);
    kill_server(client, 0);
    ck_assert_int_eq(gbts_server_state(client, 2, NULL, 0), GBTS_ERROR_PHYSICS);
    write_geometry(1);
    restart_server(1);
    fixture_await_state(client, 1, GBTS_OK);
    stop_farm(client, 3);
}
END_TEST

START_TEST(a_server_that_was_down_during_a_reload_brings_nothing_back)
{
    gbts_client *client = start_farm(2, 0);
    fixture_connect_all(client, 2);
    write_geometry(3);
    reload(farm[0]);
    let_client_notice(client, 0);
    kill_server(client, 1);
    gbts_request *request = fixture_request(client, GBTS_SEED, 0);
    gbts_request_insist(request, write_geometry(4), 0, 0);
    test_daemon_signal(farm[0], SIGHUP);
    for (int code = GBTS_ERROR_PHYSICS; code != GBTS_OK;) {
        gbts_reply *reply;
        code = gbts_call(client, request, PATIENT_MS, &reply);
        gbts_reply_destroy(reply);
    }
    gbts_request_destroy(request);
    let_client_notice(client, 0);
    write_geometry(1);
    restart_server(1);
    let_client_notice(client, 1);
    ck_assert_int_eq(gbts_server_state(client, 1, NULL, 0), GBTS_ERROR_PHYSICS);
    stop_farm(client, 2);
}
END_TEST

// Of two requests, one is first refused by the reloaded server. Both then are with the other when it dies.
START_TEST(a_request_ends_when_the_last_server_with_its_versions_has_gone)
{
    gbts_client *client = start_farm(2, 0);
    ASSERT_OK(gbts_client_set(client, GBTS_CLIENT_PING_MS, PATIENT_MS));
    fixture_connect_all(client, 2);
    gbts_request *request = fixture_request(client, GBTS_SEED, 0);
    gbts_request_insist(request, write_geometry(1), 0, 0);
    write_geometry(3);
    reload(farm[0]);
    test_daemon_signal(farm[1], SIGSTOP);
    for (int i = 0; i < 2; i++)
        ASSERT_OK(gbts_submit(client, request, GBTS_FOREVER, NULL));
    gbts_request_destroy(request);
    let_client_notice(client, 0);
    kill_server(client, 1);
    fixture_expect(client, GBTS_ERROR_PHYSICS, 2);
    stop_farm(client, 2);
}
END_TEST

// The two servers that are left differ, and take turns when they can.
START_TEST(events_that_go_alone_get_through_halfway_through_a_reload)
{
    gbts_client *client = start_farm(3, 0);
    ASSERT_OK(gbts_client_set(client, GBTS_CLIENT_PING_MS, PATIENT_MS));
    fixture_connect_all(client, 3);
    write_geometry(3);
    reload(farm[1]);
    let_client_notice(client, 1);
    gbts_request *request = fixture_request(client, GBTS_SEED, 0);
    for (size_t i = 1; i < 20; i++)
        fixture_add_event(request, i, GBTS_EXACT, &fixture.events[0].cells);
    test_daemon_signal(farm[0], SIGSTOP);
    ASSERT_OK(gbts_submit(client, request, GBTS_FOREVER, NULL));
    gbts_request_destroy(request);
    kill_server(client, 0);
    gbts_reply *reply = fixture_collect(client);
    ASSERT_OK(gbts_reply_code(reply));
    ck_assert_uint_eq(gbts_reply_get(reply, GBTS_REPLY_FAILED_TRIES), 1);
    gbts_reply_destroy(reply);
    stop_farm(client, 3);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("client versions");
    TCase *group = fixture_case(suite, "versions");
    tcase_add_test(group, servers_that_differ_connect_nobody);
    tcase_add_test(group, another_daemon_at_the_same_endpoint_must_be_accepted);
    tcase_add_test(group, a_reload_is_followed_and_leaves_a_stale_fallback_behind);
    tcase_add_test(group, halfway_through_a_farm_s_reload_a_request_finds_what_it_insists_on);
    tcase_add_test(group, events_that_go_alone_are_not_mixed_across_versions);
    tcase_add_loop_test(group, a_fallback_s_own_reload_is_followed, 0, 2);
    tcase_add_loop_test(group, a_dead_server_keeps_no_stale_fallback_in_use, 0, 2);
    tcase_add_test(group, a_server_that_was_down_during_a_reload_brings_nothing_back);
    tcase_add_test(group, a_request_ends_when_the_last_server_with_its_versions_has_gone);
    tcase_add_test(group, events_that_go_alone_get_through_halfway_through_a_reload);
    return suite;
}
