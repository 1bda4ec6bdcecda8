// Clients share the device by the work that they cause, and work that nobody awaits is stopped.
#include <stdio.h>

#include "tests/service/daemon/daemon_fixture.h"

// Cells on each layer of a burst.
enum {
    DENSE = 90, // within the budget of a cheap event
    COSTLY = 200,
    PAST_MAX_WORK = 2000,
};

// Sends and frees the events.
static void send_with_floor(struct peer *peer, uint64_t id, float min_pt, uint32_t deadline_ms, Gbts__Event **events,
                            uint32_t count)
{
    Gbts__Options options = GBTS__OPTIONS__INIT;
    options.min_pt = min_pt;
    Gbts__RequestHeader header = header_for(GBTS__CALL__SEED, id, count);
    header.options = &options;
    header.deadline_ms = deadline_ms;
    header.with_stage_times = true;
    peer_send(peer, &header, events, count);
}

static void wait_until_held(struct daemon_fixture *fixture, unsigned batch)
{
    char line[64];
    snprintf(line, sizeof line, HELD_LINE, batch);
    test_daemon_wait_for_log(fixture->daemon, line);
}

static void release(struct daemon_fixture *fixture, unsigned batch)
{
    wait_until_held(fixture, batch);
    test_daemon_signal(fixture->daemon, SIGNAL_RELEASE);
}

START_TEST(small_dense_events_do_not_pass_large_plain_ones)
{
    struct daemon_fixture fixture = daemon_fixture_start_held(DAEMON_ARGUMENTS("--slots", "1", "--merge-mb", "0"));
    struct peer *plain = daemon_fixture_connect(&fixture);
    for (uint64_t id = 1; id <= 2; id++)
        send_with_floor(fixture.peer, id, HELD_MIN_PT, 0, (Gbts__Event *[]){event_of_burst(id, DENSE)}, 1);
    wait_until_held(&fixture, 1);
    // Each has fourteen times the bytes of a dense one.
    for (uint64_t id = 1; id <= 8; id++)
        peer_send_noise(plain, id, 5000);
    for (unsigned turns = 0; peer_status(plain).queued_requests < 9;)
        keep_waiting(&turns);
    release(&fixture, 1);
    for (uint64_t id = 1; id <= 8; id++)
        reply_free(peer_expect(plain, id, GBTS__CODE__OK));
    release(&fixture, 2);
    for (uint64_t id = 1; id <= 2; id++)
        reply_free(peer_expect(fixture.peer, id, GBTS__CODE__OK));
    peer_close(plain);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(a_request_of_many_events_gives_way_and_goes_on)
{
    enum {
        EVENTS = 20
    };
    struct daemon_fixture fixture = daemon_fixture_start_held(DAEMON_ARGUMENTS("--slots", "1", "--batch-events", "1"));
    Gbts__Event *events[EVENTS];
    for (unsigned i = 0; i < EVENTS; i++)
        events[i] = event_of_tracks(i, i % TELESCOPE_MAX_TRACKS);
    send_with_floor(fixture.peer, 1, HELD_MIN_PT, 0, events, EVENTS);
    wait_until_held(&fixture, 1);
    struct peer *other = daemon_fixture_connect(&fixture);
    peer_send_tracks(other, 2, 3);
    ck_assert_uint_eq(peer_status(other).queued_requests, 1);
    for (unsigned batch = 1; batch < EVENTS; batch++)
        release(&fixture, batch);
    peer_expect_tracks(other, 2, 3);
    release(&fixture, EVENTS);
    struct reply reply = peer_expect(fixture.peer, 1, GBTS__CODE__OK);
    ck_assert_uint_eq(reply.body->n_results, EVENTS);
    for (unsigned i = 0; i < EVENTS; i++)
        ck_assert(reply.body->results[i]->event_id == i &&
                  reply.body->results[i]->seeds->n_quality == i % TELESCOPE_MAX_TRACKS);
    reply_free(reply);
    ck_assert_uint_eq(peer_status(other).events, EVENTS + 1);
    peer_close(other);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(costly_events_leave_a_slot_for_cheap_ones_of_any_client)
{
    struct daemon_fixture fixture = daemon_fixture_start_held(NULL);
    for (uint64_t id = 1; id <= 3; id++)
        send_with_floor(fixture.peer, id, COSTLY_HELD_MIN_PT, 0, (Gbts__Event *[]){event_of_burst(id, COSTLY)}, 1);
    wait_until_held(&fixture, 1);
    peer_send_tracks(fixture.peer, 4, 2);
    peer_expect_tracks(fixture.peer, 4, 2);
    struct peer *other = daemon_fixture_connect(&fixture);
    peer_send_tracks(other, 5, 2);
    peer_expect_tracks(other, 5, 2);
    for (unsigned batch = 1; batch <= 3; batch++) {
        release(&fixture, batch);
        struct reply reply = peer_receive(fixture.peer);
        ck_assert(reply.header->code == GBTS__CODE__OK && reply.body->results[0]->code == GBTS__CODE__OK);
        reply_free(reply);
    }
    peer_close(other);
    daemon_fixture_stop(&fixture);
}
END_TEST

static Gbts__Event *mixed_event(unsigned index)
{
    static const unsigned bursts[] = {0, COSTLY, COSTLY + 1, 0, 0, PAST_MAX_WORK, DENSE, 0, 0, 0, COSTLY};
    return bursts[index] ? event_of_burst(index, bursts[index]) : event_of_tracks(index, index % TELESCOPE_MAX_TRACKS);
}

START_TEST(costly_and_cheap_events_in_one_request_get_what_they_get_alone)
{
    enum {
        EVENTS = 11
    };
    struct daemon_fixture fixture = daemon_fixture_start(DAEMON_ARGUMENTS("--cpu-threads", "4"));
    Gbts__Event *events[EVENTS];
    for (unsigned i = 0; i < EVENTS; i++)
        events[i] = mixed_event(i);
    send_with_floor(fixture.peer, 100, 0, 0, events, EVENTS);
    struct reply together = peer_expect(fixture.peer, 100, GBTS__CODE__OK);
    ck_assert_uint_eq(together.body->n_results, EVENTS);
    for (unsigned i = 0; i < EVENTS; i++) {
        send_with_floor(fixture.peer, i, 0, 0, (Gbts__Event *[]){mixed_event(i)}, 1);
        struct reply alone = peer_expect(fixture.peer, i, GBTS__CODE__OK);
        ck_assert_int_eq(alone.body->results[0]->code, i == 5 ? GBTS__CODE__WORK_LIMIT : GBTS__CODE__OK);
        assert_same_message(&alone.body->results[0]->base, &together.body->results[i]->base);
        ck_assert(alone.body->n_stages > 0 && alone.body->n_stages == together.body->n_stages);
        reply_free(alone);
    }
    reply_free(together);
    ck_assert_uint_eq(peer_status(fixture.peer).events, (uint64_t)2 * EVENTS);
    daemon_fixture_stop(&fixture);
}
END_TEST

static void start_endless(struct daemon_fixture *fixture, struct peer *peer, uint32_t deadline_ms)
{
    send_with_floor(peer, 1, ENDLESS_MIN_PT, deadline_ms,
                    (Gbts__Event *[]){event_of_tracks(1, 1), event_of_tracks(2, 1)}, 2);
    wait_until_held(fixture, 1);
}

START_TEST(running_work_stops_at_its_deadline)
{
    struct daemon_fixture fixture = daemon_fixture_start_held(DAEMON_ARGUMENTS("--slots", "1"));
    start_endless(&fixture, fixture.peer, 500);
    peer_send_tracks(fixture.peer, 2, 2);
    peer_expect_refusal(fixture.peer, 1, GBTS__CODE__EXPIRED, "deadline of 500 ms passed before the work was done");
    peer_expect_tracks(fixture.peer, 2, 2);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(running_work_stops_when_its_client_leaves)
{
    struct daemon_fixture fixture = daemon_fixture_start_held(DAEMON_ARGUMENTS("--slots", "1"));
    struct peer *leaver = daemon_fixture_connect(&fixture);
    start_endless(&fixture, leaver, 0);
    peer_close(leaver);
    peer_send_tracks(fixture.peer, 2, 2);
    peer_expect_tracks(fixture.peer, 2, 2);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(running_work_stops_at_the_end_of_a_drain)
{
    struct daemon_fixture fixture = daemon_fixture_start_held(DAEMON_ARGUMENTS("--drain-ms", "50"));
    start_endless(&fixture, fixture.peer, 0);
    test_daemon_signal(fixture.daemon, SIGTERM);
    peer_expect_refusal(fixture.peer, 1, GBTS__CODE__SHUTTING_DOWN, "shutting down");
    daemon_fixture_expect_end(&fixture, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("daemon sharing");
    TCase *group = test_case(suite, "sharing");
    tcase_add_test(group, small_dense_events_do_not_pass_large_plain_ones);
    tcase_add_test(group, a_request_of_many_events_gives_way_and_goes_on);
    tcase_add_test(group, costly_events_leave_a_slot_for_cheap_ones_of_any_client);
    tcase_add_test(group, costly_and_cheap_events_in_one_request_get_what_they_get_alone);
    group = test_case(suite, "stopping");
    tcase_add_test(group, running_work_stops_at_its_deadline);
    tcase_add_test(group, running_work_stops_when_its_client_leaves);
    tcase_add_test(group, running_work_stops_at_the_end_of_a_drain);
    return suite;
}
