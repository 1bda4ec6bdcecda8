// Large frames, which arrive in pinned memory and whose columns the engine fetches from there.
#include <stdlib.h>

#include "tests/service/daemon/daemon_fixture.h"

enum {
    CELLS = 20000, // each of their three columns is large enough to be fetched
    ALIGNMENTS = 8,
    POOL_MB = 2,
    CROWD = 12, // of 240 kB each
};

// Its cells differ with `variant`, so that what an earlier event left in a slot cannot pass for them.
static Gbts__Event *large_event(uint64_t id, unsigned variant)
{
    Gbts__Event *event = event_of_noise(id, CELLS);
    for (size_t i = 0; i < CELLS; i++)
        event->channel1[i] += variant;
    return event;
}

static void send_large(struct peer *peer, unsigned variant)
{
    Gbts__RequestHeader header = header_for(GBTS__CALL__CLUSTER, 1, 1);
    peer_send(peer, &header, (Gbts__Event *[]){large_event(variant, variant)}, 1);
}

// The event's id is its variant.
static void check_large(const Gbts__EventResult *result)
{
    ck_assert_int_eq(result->code, GBTS__CODE__OK);
    ck_assert_uint_eq(result->measurements->n_v, CELLS);
    Gbts__Event *event = large_event(0, (unsigned)result->event_id);
    double sum = 0, expected = 0;
    for (size_t i = 0; i < CELLS; i++) {
        sum += result->measurements->v[i];
        expected += (event->channel1[i] - TELESCOPE_CHANNELS / 2.0) * TELESCOPE_PITCH;
    }
    ck_assert_double_eq_tol(sum / CELLS, expected / CELLS, TELESCOPE_PITCH / 100);
    event_free(event);
}

static void expect_large(struct peer *peer)
{
    struct reply reply = peer_expect(peer, 1, GBTS__CODE__OK);
    check_large(reply.body->results[0]);
    reply_free(reply);
}

// An empty event with an id takes 11 bytes, which moves all that follows to another alignment.
START_TEST(columns_may_lie_at_any_alignment)
{
    // As on a GPU, the daemon's threads spin between these requests.
    struct daemon_fixture fixture = daemon_fixture_start(DAEMON_ARGUMENTS("--spin-us", "2000"));
    Gbts__Event empty = GBTS__EVENT__INIT;
    empty.event_id = 1;
    for (unsigned shift = 0; shift < ALIGNMENTS; shift++) {
        Gbts__Event *events[ALIGNMENTS + 1];
        for (unsigned i = 0; i < shift; i++)
            events[i] = &empty;
        events[shift] = large_event(shift + 1, shift + 1);
        events[shift + 1] = large_event(shift + 100, shift + 100);
        Gbts__RequestHeader header = header_for(GBTS__CALL__CLUSTER, 1, shift + 2);
        ProtobufCBinaryData body = packed_events(events, shift + 2);
        peer_send_body(fixture.peer, &header, body);
        struct reply reply = peer_expect(fixture.peer, 1, GBTS__CODE__OK);
        for (unsigned i = shift; i < shift + 2; i++) {
            check_large(reply.body->results[i]);
            event_free(events[i]);
        }
        reply_free(reply);
        free(body.data);
    }
    ck_assert_uint_eq(peer_status(fixture.peer).copied_requests, 0);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(a_bad_cell_in_a_fetched_column_is_named)
{
    struct daemon_fixture fixture = daemon_fixture_start(NULL);
    Gbts__Event *event = large_event(1, 0);
    event->channel0[CELLS - 1] = 4321;
    Gbts__RequestHeader header = header_for(GBTS__CALL__CLUSTER, 1, 1);
    peer_send(fixture.peer, &header, &event, 1);
    struct reply reply = peer_expect(fixture.peer, 1, GBTS__CODE__OK);
    ASSERT_CONTAINS(reply.body->results[0]->message, "cell 19999 (module 1004, channel0 4321, channel1 156)");
    reply_free(reply);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(frames_that_find_the_pool_full_are_copied_and_counted)
{
    struct daemon_fixture fixture =
        daemon_fixture_start_held(DAEMON_ARGUMENTS("--slots", "1", "--pinned-mb", "2", WITH_HTTP));
    const uint64_t most_in_pool = (POOL_MB << 20) / (CELLS * 12);
    uint64_t copied = 0;
    // The second time shows that the pool has got all its room back.
    for (int round = 0; round < 2; round++) {
        daemon_fixture_hold_slot(&fixture, 2);
        for (unsigned i = 1; i <= CROWD; i++)
            send_large(fixture.peer, i);
        uint64_t more = peer_status(fixture.peer).copied_requests - copied;
        ck_assert_uint_ge(more, CROWD - most_in_pool);
        ck_assert_uint_le(more, CROWD - most_in_pool + 1);
        copied += more;
        daemon_fixture_release_slot(&fixture, 2);
        for (unsigned i = 0; i < CROWD; i++)
            expect_large(fixture.peer);
    }
    ck_assert_double_eq(test_daemon_metric(fixture.daemon, "gbts_copied_requests_total"), (double)copied);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(one_frame_cannot_take_much_of_the_pool)
{
    struct daemon_fixture fixture = daemon_fixture_start(DAEMON_ARGUMENTS("--pinned-mb", "1"));
    send_large(fixture.peer, 3);
    expect_large(fixture.peer);
    ck_assert_uint_eq(peer_status(fixture.peer).copied_requests, 1);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(the_pool_may_have_any_size)
{
    static const char *const sizes[] = {"9", "37", "300"};
    struct daemon_fixture fixture = daemon_fixture_start(DAEMON_ARGUMENTS("--pinned-mb", sizes[_i]));
    send_large(fixture.peer, 3);
    expect_large(fixture.peer);
    ck_assert_uint_eq(peer_status(fixture.peer).copied_requests, 0);
    daemon_fixture_stop(&fixture);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("daemon frames");
    TCase *group = test_case(suite, "frames");
    tcase_add_test(group, columns_may_lie_at_any_alignment);
    tcase_add_test(group, a_bad_cell_in_a_fetched_column_is_named);
    tcase_add_test(group, frames_that_find_the_pool_full_are_copied_and_counted);
    tcase_add_test(group, one_frame_cannot_take_much_of_the_pool);
    tcase_add_loop_test(group, the_pool_may_have_any_size, 0, 3);
    return suite;
}
