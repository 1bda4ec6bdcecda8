// No client, and no kind of request, can take every slot from the others.
#include <stdio.h>
#include <stdlib.h>

#include "tests/service/daemon/daemon_fixture.h"

enum {
    HEAVY_CELLS = 400000,    // 4.8 MB in the exact form
    TENFOLD_CELLS = 3000000, // ten times the cells of 200 collisions
};

static void expect_load(struct daemon_fixture *fixture, uint32_t busy_slots, uint32_t queued_requests)
{
    char line[64];
    snprintf(line, sizeof line, HELD_LINE, busy_slots);
    test_daemon_wait_for_log(fixture->daemon, line);
    for (unsigned turns = 0;; keep_waiting(&turns)) {
        Gbts__ServerStatus status = peer_status(fixture->peer);
        if (status.busy_slots == busy_slots && status.queued_requests == queued_requests)
            return;
    }
}

static void expect_service(struct daemon_fixture *fixture)
{
    peer_send_tracks(fixture->peer, 99, 2);
    peer_expect_tracks(fixture->peer, 99, 2);
}

// Signals of one kind merge, so each waits for the reply to the one before.
static void release_all(struct daemon_fixture *fixture, struct peer **peers, unsigned peer_count, unsigned requests)
{
    for (; requests > 0; requests--) {
        test_daemon_signal(fixture->daemon, SIGNAL_RELEASE);
        unsigned turns = 0;
        while (!peer_has_reply(peers[turns % peer_count]))
            keep_waiting(&turns);
        struct reply reply = peer_receive(peers[turns % peer_count]);
        ck_assert_int_eq(reply.header->code, GBTS__CODE__OK);
        reply_free(reply);
    }
    for (unsigned i = 0; i < peer_count; i++)
        peer_close(peers[i]);
}

static const struct {
    const char *client_slots;
    bool other_came_first;
    uint32_t held;
} shares[] = {{"0", true, 6}, {"0", false, 7}, {"2", false, 2}};

START_TEST(one_client_holds_only_its_share_of_the_slots)
{
    struct daemon_fixture fixture = daemon_fixture_start_held(DAEMON_ARGUMENTS(
        "--slots", "8", "--arena-mb", "16", "--merge-mb", "0", "--client-slots", shares[_i].client_slots));
    if (shares[_i].other_came_first)
        expect_service(&fixture);
    struct peer *hog = daemon_fixture_connect(&fixture);
    for (uint64_t id = 1; id <= 10; id++)
        peer_send_held(hog, id);
    expect_load(&fixture, shares[_i].held, 10 - shares[_i].held);
    expect_service(&fixture);
    release_all(&fixture, &hog, 1, 10);
    daemon_fixture_stop(&fixture);
}
END_TEST

// It lights the spare module's channels over and over.
static Gbts__Event *event_of_repeats(uint32_t cells)
{
    Gbts__Event *event = event_of_noise(1, 1);
    event->channel0 = realloc(event->channel0, cells * sizeof *event->channel0);
    event->channel1 = realloc(event->channel1, cells * sizeof *event->channel1);
    event->activation = realloc(event->activation, cells * sizeof *event->activation);
    ck_assert(event->channel0 && event->channel1 && event->activation);
    for (uint32_t i = 0; i < cells; i++) {
        event->channel0[i] = i % 256 * 2;
        event->channel1[i] = i / 256 % 256 * 2;
        event->activation[i] = 0.125F;
    }
    event->n_channel0 = event->n_channel1 = event->n_activation = event->run_length[0] = cells;
    return event;
}

START_TEST(large_events_of_many_clients_leave_a_slot_for_small_ones)
{
    struct daemon_fixture fixture = daemon_fixture_start_held(DAEMON_ARGUMENTS("--slots", "4"));
    Gbts__Options options = GBTS__OPTIONS__INIT;
    options.min_pt = HELD_MIN_PT;
    Gbts__RequestHeader header = header_for(GBTS__CALL__SEED, 1, 1);
    header.options = &options;
    struct peer *senders[5];
    for (int i = 0; i < 5; i++) {
        senders[i] = daemon_fixture_connect(&fixture);
        peer_send(senders[i], &header, (Gbts__Event *[]){event_of_repeats(HEAVY_CELLS)}, 1);
    }
    expect_load(&fixture, 3, 2);
    expect_service(&fixture);

    // A small request passes its own client's large one, which waits until it expires.
    header.deadline_ms = 1000;
    peer_send(fixture.peer, &header, (Gbts__Event *[]){event_of_repeats(HEAVY_CELLS)}, 1);
    peer_send_tracks(fixture.peer, 2, 2);
    peer_expect_tracks(fixture.peer, 2, 2);
    peer_expect_refusal(fixture.peer, 1, GBTS__CODE__EXPIRED, "deadline");
    release_all(&fixture, senders, 5, 5);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(a_client_whose_event_met_a_limit_is_merged_with_no_other)
{
    struct daemon_fixture fixture =
        daemon_fixture_start_held(DAEMON_ARGUMENTS("--slots", "1", "--cpu-threads", "8", "--output-mb", "1"));
    struct peer *costly = daemon_fixture_connect(&fixture);
    peer_send_noise(costly, 1, 60000);
    struct reply reply = peer_expect(costly, 1, GBTS__CODE__OK);
    ck_assert_int_eq(reply.body->results[0]->code, GBTS__CODE__MEMORY_LIMIT);
    reply_free(reply);

    daemon_fixture_hold_slot(&fixture, 2);
    peer_send_tracks(fixture.peer, 3, 3);
    peer_status(fixture.peer);
    peer_send_held(costly, 4);
    ck_assert_uint_eq(peer_status(costly).queued_requests, 2);
    daemon_fixture_release_slot(&fixture, 2);
    peer_expect_tracks(fixture.peer, 3, 3);
    test_daemon_wait_for_log(fixture.daemon, "holding batch 2");
    release_all(&fixture, &costly, 1, 1);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(ten_times_the_usual_cells_fit_the_default_limits)
{
    struct daemon_fixture fixture = {
        .daemon = test_daemon_spawn(DAEMON_ARGUMENTS("--geometry", telescope_write(NULL), "--backend",
                                                     test_daemon_backend(), "--listen", "tcp://127.0.0.1:*"))};
    fixture.peer = daemon_fixture_connect(&fixture);
    Gbts__Event *event = event_of_repeats(TENFOLD_CELLS);
    if (_i)
        event_make_compact(event);
    Gbts__RequestHeader header = header_for(GBTS__CALL__CLUSTER, 1, 1);
    peer_send(fixture.peer, &header, &event, 1);
    struct reply reply = peer_expect(fixture.peer, 1, GBTS__CODE__OK);
    const Gbts__EventResult *result = reply.body->results[0];
    ck_assert_msg(result->code == GBTS__CODE__OK, "%s", result->message);
    ck_assert(result->counts->cells == TENFOLD_CELLS && result->counts->clusters == 256 * 256);
    reply_free(reply);
    daemon_fixture_stop(&fixture);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("daemon isolation");
    TCase *group = test_case(suite, "isolation");
    tcase_add_loop_test(group, one_client_holds_only_its_share_of_the_slots, 0, COUNT_OF(shares));
    tcase_add_test(group, large_events_of_many_clients_leave_a_slot_for_small_ones);
    tcase_add_test(group, a_client_whose_event_met_a_limit_is_merged_with_no_other);
    tcase_add_loop_test(group, ten_times_the_usual_cells_fit_the_default_limits, 0, 2);
    return suite;
}
