// Many clients, queues, merging, and clients that do not read.
#include <stdlib.h>

#include "tests/service/daemon/daemon_fixture.h"

enum {
    NOISE_CELLS = 10000, // a request of 120 kB, and a reply of 440 kB
};

// A batch of the CPU back end has at most one event for each thread.
#define ONE_WIDE_SLOT "--slots", "1", "--cpu-threads", "8"

static void expect_noise(struct peer *peer, uint64_t id)
{
    struct reply reply = peer_expect(peer, id, GBTS__CODE__OK);
    ck_assert_uint_eq(reply.body->results[0]->measurements->n_module, NOISE_CELLS);
    reply_free(reply);
}

START_TEST(many_clients_each_get_their_own_replies_once)
{
    enum {
        CLIENTS = 48,
        IN_FLIGHT = 32,
    };
    struct daemon_fixture fixture = daemon_fixture_start(NULL);
    struct peer *peers[CLIENTS];
    for (int client = 0; client < CLIENTS; client++)
        peers[client] = daemon_fixture_connect(&fixture);
    // All use the same request ids, for different events.
    for (unsigned id = 0; id < IN_FLIGHT; id++)
        for (unsigned client = 0; client < CLIENTS; client++)
            peer_send_tracks(peers[client], id, (client + id) % (TELESCOPE_MAX_TRACKS + 1));
    for (unsigned client = 0; client < CLIENTS; client++) {
        bool seen[IN_FLIGHT] = {false};
        for (int i = 0; i < IN_FLIGHT; i++) {
            struct reply reply = peer_receive(peers[client]);
            uint64_t id = reply.header->request_id;
            ck_assert(reply.header->code == GBTS__CODE__OK && id < IN_FLIGHT && !seen[id]);
            seen[id] = true;
            ck_assert_uint_eq(reply.body->results[0]->event_id, id);
            ck_assert_uint_eq(reply.body->results[0]->seeds->n_quality, (client + id) % (TELESCOPE_MAX_TRACKS + 1));
            reply_free(reply);
        }
        peer_status(peers[client]);
        peer_close(peers[client]);
    }
    Gbts__ServerStatus status = peer_status(fixture.peer);
    ck_assert(status.events == (uint64_t)CLIENTS * IN_FLIGHT && status.clients == CLIENTS + 1);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(a_request_never_waits_while_a_slot_is_idle)
{
    struct daemon_fixture fixture = daemon_fixture_start_held(NULL);
    daemon_fixture_hold_slot(&fixture, 1);
    peer_send_tracks(fixture.peer, 2, 3);
    peer_expect_tracks(fixture.peer, 2, 3);
    daemon_fixture_release_slot(&fixture, 1);
    daemon_fixture_stop(&fixture);
}
END_TEST

static const struct {
    const char *flag, *value;
    uint64_t batches;
} merging[] = {{"--batch-events", "16", 1}, {"--batch-events", "4", 2}, {"--merge-mb", "0", 6}};

START_TEST(waiting_requests_of_different_clients_merge)
{
    struct daemon_fixture fixture =
        daemon_fixture_start_held(DAEMON_ARGUMENTS(ONE_WIDE_SLOT, merging[_i].flag, merging[_i].value));
    daemon_fixture_hold_slot(&fixture, 1);
    struct peer *peers[6];
    for (unsigned i = 0; i < 6; i++) {
        peers[i] = daemon_fixture_connect(&fixture);
        if (i % 2)
            peer_send_noise(peers[i], i, NOISE_CELLS);
        else
            peer_send_tracks(peers[i], i, i + 1);
        ck_assert_uint_eq(peer_status(peers[i]).queued_requests, i + 1);
    }
    ck_assert_uint_eq(peer_status(fixture.peer).busy_slots, 1);
    daemon_fixture_release_slot(&fixture, 1);
    for (unsigned i = 0; i < 6; i++) {
        if (i % 2)
            expect_noise(peers[i], i);
        else
            peer_expect_tracks(peers[i], i, i + 1);
        peer_close(peers[i]);
    }
    ck_assert_uint_eq(peer_status(fixture.peer).batches, 1 + merging[_i].batches);
    daemon_fixture_stop(&fixture);
}
END_TEST

// Columns that are not packed are valid protobuf, and take several times their size while they are read.
static void send_unpacked_column(struct peer *peer, uint64_t id, size_t cells)
{
    Gbts__Event *event = event_of_noise(id, (unsigned)cells);
    ProtobufCMessageUnknownField *fields = calloc(cells, sizeof *fields);
    ck_assert_ptr_nonnull(fields);
    for (size_t i = 0; i < cells; i++)
        fields[i] = (ProtobufCMessageUnknownField){5, PROTOBUF_C_WIRE_TYPE_32BIT, 4, (uint8_t *)&event->channel0[i]};
    Gbts__Event spread = *event, *events[] = {&spread};
    spread.n_channel0 = 0;
    spread.base.n_unknown_fields = (unsigned)cells;
    spread.base.unknown_fields = fields;
    Gbts__RequestHeader header = header_for(GBTS__CALL__CLUSTER, id, 1);
    ProtobufCBinaryData body = packed_events(events, 1);
    peer_send_body(peer, &header, body);
    free(body.data);
    free(fields);
    event_free(event);
}

START_TEST(a_merged_request_is_not_harmed_by_its_neighbours)
{
    struct daemon_fixture fixture = daemon_fixture_start_held(DAEMON_ARGUMENTS(ONE_WIDE_SLOT, "--input-mb", "1"));
    daemon_fixture_hold_slot(&fixture, 1);
    peer_send_tracks(fixture.peer, 2, 2);
    Gbts__RequestHeader header = header_for(GBTS__CALL__SEED, 3, 1);
    peer_send_body(fixture.peer, &header, (ProtobufCBinaryData){3, (uint8_t *)"bad"});
    // Either fits in the slot, but not both.
    send_unpacked_column(fixture.peer, 4, NOISE_CELLS);
    send_unpacked_column(fixture.peer, 5, NOISE_CELLS);
    ck_assert_uint_eq(peer_status(fixture.peer).queued_requests, 4);
    daemon_fixture_release_slot(&fixture, 1);
    peer_expect_refusal(fixture.peer, 3, GBTS__CODE__MALFORMED, "is not a RequestBody");
    peer_expect_tracks(fixture.peer, 2, 2);
    expect_noise(fixture.peer, 4);
    expect_noise(fixture.peer, 5);
    ck_assert_uint_eq(peer_status(fixture.peer).batches, 3);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(the_credit_window_is_for_each_client)
{
    struct daemon_fixture fixture = daemon_fixture_start_held(DAEMON_ARGUMENTS("--slots", "1", "--credit-window", "2"));
    daemon_fixture_hold_slot(&fixture, 1);
    peer_send_tracks(fixture.peer, 2, 2);
    peer_send_tracks(fixture.peer, 3, 3);
    peer_expect_refusal(fixture.peer, 3, GBTS__CODE__BUSY, "credit window of 2");
    struct peer *other = daemon_fixture_connect(&fixture);
    peer_send_tracks(other, 4, 4);
    ck_assert_uint_eq(peer_status(other).queued_requests, 2);
    daemon_fixture_release_slot(&fixture, 1);
    peer_expect_tracks(fixture.peer, 2, 2);
    peer_expect_tracks(other, 4, 4);

    // A client that sends as soon as it has a reply is never over its window.
    peer_send_tracks(fixture.peer, 10, 1);
    for (uint64_t id = 10; id < 300; id++) {
        peer_send_tracks(fixture.peer, id + 1, 1);
        peer_expect_tracks(fixture.peer, id, 1);
    }
    peer_close(other);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(a_full_queue_refuses_but_keeps_room_for_a_new_client)
{
    struct daemon_fixture fixture = daemon_fixture_start_held(DAEMON_ARGUMENTS("--slots", "1", "--queue-mb", "1"));
    daemon_fixture_hold_slot(&fixture, 1);
    for (uint64_t id = 2; id <= 6; id++)
        peer_send_noise(fixture.peer, id, NOISE_CELLS);
    peer_expect_refusal(fixture.peer, 6, GBTS__CODE__BUSY, "its share of the queue");
    struct peer *other = daemon_fixture_connect(&fixture);
    peer_send_noise(other, 7, 5 * NOISE_CELLS);
    peer_expect_refusal(other, 7, GBTS__CODE__BUSY, "the queue is full");
    peer_send_noise(other, 8, NOISE_CELLS);
    Gbts__ServerStatus status = peer_status(other);
    ck_assert(status.queued_requests == 5 && status.queued_bytes > 600000 && status.queued_bytes <= 1 << 20);
    daemon_fixture_release_slot(&fixture, 1);
    for (uint64_t id = 2; id <= 5; id++)
        expect_noise(fixture.peer, id);
    expect_noise(other, 8);
    ck_assert_uint_eq(peer_status(other).queued_bytes, 0);
    peer_close(other);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(a_backlog_does_not_delay_another_client)
{
    struct daemon_fixture fixture = daemon_fixture_start_held(DAEMON_ARGUMENTS("--slots", "1", "--merge-mb", "0"));
    daemon_fixture_hold_slot(&fixture, 1);
    for (uint64_t id = 2; id <= 10; id++)
        peer_send_held(fixture.peer, id);
    peer_status(fixture.peer);
    struct peer *other = daemon_fixture_connect(&fixture);
    peer_send_tracks(other, 50, 1);
    ck_assert_uint_eq(peer_status(other).queued_requests, 10);
    daemon_fixture_release_slot(&fixture, 1);
    peer_expect_tracks(other, 50, 1);
    for (uint64_t id = 2; id <= 10; id++)
        daemon_fixture_release_slot(&fixture, id);
    peer_close(other);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(expired_work_is_answered_and_not_computed)
{
    struct daemon_fixture fixture = daemon_fixture_start_held(DAEMON_ARGUMENTS("--slots", "1"));
    daemon_fixture_hold_slot(&fixture, 1);
    const uint32_t deadlines[] = {UINT32_MAX, 1, 70};
    for (uint64_t i = 0; i < 3; i++) {
        Gbts__RequestHeader header = header_for(GBTS__CALL__SEED, 2 + i, 1);
        header.deadline_ms = deadlines[i];
        peer_send(fixture.peer, &header, (Gbts__Event *[]){event_of_tracks(2 + i, 1)}, 1);
    }
    peer_expect_refusal(fixture.peer, 3, GBTS__CODE__EXPIRED, "deadline of 1 ms");
    peer_expect_refusal(fixture.peer, 4, GBTS__CODE__EXPIRED, "deadline of 70 ms");
    daemon_fixture_release_slot(&fixture, 1);
    struct reply reply = peer_expect(fixture.peer, 2, GBTS__CODE__OK);
    ck_assert_uint_ge(reply.header->timing->queue_us, 70000);
    reply_free(reply);
    ck_assert_uint_eq(peer_status(fixture.peer).events, 2);
    daemon_fixture_stop(&fixture);
}
END_TEST

// Over ipc the kernel buffers little, so unread replies stay in the daemon.
static struct daemon_fixture start_on_ipc(const char *flag, const char *value)
{
    return daemon_fixture_start(DAEMON_ARGUMENTS("--listen", scratch_endpoint("socket").text, "--slots", "1",
                                                 "--client-idle-ms", "1", flag, value));
}

static void wait_for_answers(struct peer *watcher, uint64_t count)
{
    for (unsigned turns = 0;; keep_waiting(&turns)) {
        Gbts__ServerStatus status = peer_status(watcher);
        if (status.events + status.refused_requests == count)
            return;
    }
}

START_TEST(a_slow_reader_gets_every_reply_and_stops_only_itself)
{
    enum {
        WINDOW = 24
    };
    struct daemon_fixture fixture = start_on_ipc("--unread-mb", "8");
    struct peer *sleeper = daemon_fixture_connect(&fixture);
    uint64_t sent = 0;
    while (peer_status(fixture.peer).refused_requests == 0) {
        ck_assert_uint_lt(sent, WINDOW);
        peer_send_noise(sleeper, sent++, NOISE_CELLS);
        wait_for_answers(fixture.peer, sent);
    }
    ck_assert_uint_gt(sent, 9);
    peer_send_noise(fixture.peer, 100, NOISE_CELLS);
    expect_noise(fixture.peer, 100);

    for (uint64_t id = 0; id < sent - 1; id++)
        expect_noise(sleeper, id);
    peer_expect_refusal(sleeper, sent - 1, GBTS__CODE__BUSY, "unread");
    peer_send_noise(sleeper, 101, NOISE_CELLS);
    expect_noise(sleeper, 101);
    peer_close(sleeper);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(thousands_of_unread_refusals_all_arrive)
{
    enum {
        REQUESTS = 10000 // far beyond ZeroMQ's default mark and the kernel's buffers
    };
    struct daemon_fixture fixture = start_on_ipc("--log-level", "info");
    struct peer *sleeper = daemon_fixture_connect(&fixture);
    for (uint64_t id = 0; id < REQUESTS; id++) {
        Gbts__RequestHeader header = header_for(GBTS__CALL__CALL_UNSET, id, 0);
        peer_send(sleeper, &header, NULL, 0);
    }
    wait_for_answers(fixture.peer, REQUESTS);
    for (uint64_t id = 0; id < REQUESTS; id++)
        peer_expect_refusal(sleeper, id, GBTS__CODE__MALFORMED, "no call");
    ck_assert_msg(strlen(test_daemon_log(fixture.daemon)) < (size_t)REQUESTS * 10, "every refusal was logged");
    peer_close(sleeper);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(a_peer_that_never_reads_is_at_last_ignored)
{
    struct daemon_fixture fixture = start_on_ipc("--log-level", "warning");
    struct peer *deaf = daemon_fixture_connect(&fixture);
    for (int i = 0; i < 80000; i++)
        peer_send_frames(deaf, &(ProtobufCBinaryData){0}, 1);
    test_daemon_wait_for_log(fixture.daemon, "is ignored until it reads");
    peer_send_tracks(fixture.peer, 1, 1);
    peer_expect_tracks(fixture.peer, 1, 1);
    ck_assert_ptr_null(strstr(test_daemon_log(fixture.daemon), "was refused"));
    peer_close(deaf);
    daemon_fixture_stop(&fixture);
}
END_TEST

// Computed, or dropped because their client had left.
static uint64_t events_ended(struct daemon_fixture *fixture)
{
    return peer_status(fixture->peer).events +
           (uint64_t)test_daemon_metric(fixture->daemon, "gbts_dropped_requests_total");
}

START_TEST(clients_that_leave_with_replies_unread_are_forgotten)
{
    struct daemon_fixture fixture = start_on_ipc("--http", "127.0.0.1:*");
    for (uint64_t client = 0; client < 8; client++) {
        struct peer *leaver = daemon_fixture_connect(&fixture);
        for (uint64_t id = 0; id < 6; id++)
            peer_send_noise(leaver, id, NOISE_CELLS);
        // Half of them leave while their work is still in the queue.
        for (unsigned turns = 0; peer_status(fixture.peer).requests < 6 * (client + 1);)
            keep_waiting(&turns);
        if (client % 2)
            for (unsigned turns = 0; events_ended(&fixture) < 6 * (client + 1);)
                keep_waiting(&turns);
        peer_close(leaver);
    }
    for (unsigned turns = 0; peer_status(fixture.peer).clients > 1;)
        keep_waiting(&turns);
    ck_assert_uint_eq(events_ended(&fixture), 48);
    ck_assert_uint_ge(peer_status(fixture.peer).events, 24);
    daemon_fixture_stop(&fixture);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("daemon under load");
    TCase *group = test_case(suite, "queues");
    tcase_add_test(group, many_clients_each_get_their_own_replies_once);
    tcase_add_test(group, a_request_never_waits_while_a_slot_is_idle);
    tcase_add_loop_test(group, waiting_requests_of_different_clients_merge, 0, COUNT_OF(merging));
    tcase_add_test(group, a_merged_request_is_not_harmed_by_its_neighbours);
    tcase_add_test(group, the_credit_window_is_for_each_client);
    tcase_add_test(group, a_full_queue_refuses_but_keeps_room_for_a_new_client);
    tcase_add_test(group, a_backlog_does_not_delay_another_client);
    tcase_add_test(group, expired_work_is_answered_and_not_computed);
    group = test_case(suite, "readers");
    tcase_add_test(group, a_slow_reader_gets_every_reply_and_stops_only_itself);
    tcase_add_test(group, thousands_of_unread_refusals_all_arrive);
    tcase_add_test(group, a_peer_that_never_reads_is_at_last_ignored);
    tcase_add_test(group, clients_that_leave_with_replies_unread_are_forgotten);
    return suite;
}
