// The memory that a rush of clients takes.
#include <sys/socket.h>
#include <unistd.h>

#include "tests/service/daemon/bare_socket.h"
#include "tests/service/daemon/daemon_fixture.h"
#include "tests/support/process.h"

enum {
    FRAME_MB = 12,
    FRAME_BYTES = FRAME_MB << 20,
    // glibc maps each frame this large on its own. Smaller ones may leave a hole in the heap, depending on the timing.
    MAPPED_FRAME_BYTES = 33 << 20,
    CROWD = 24,
    KEPT_MB = 64 + 16, // what the daemon always keeps, and its own growth
};

static char zeros[MAPPED_FRAME_BYTES];

// The frame lacks its last byte, so ZeroMQ holds it until the connection ends.
static int send_unfinished_frame(struct daemon_fixture *fixture, size_t bytes)
{
    int socket = bare_connect(test_daemon_endpoint(fixture->daemon));
    bare_start_frame(socket, bytes + 1);
    ck_assert_int_eq(send(socket, zeros, bytes, MSG_NOSIGNAL), bytes);
    return socket;
}

// Another client may go on sending meanwhile, since a daemon in service is never idle.
static void wait_for_memory(struct daemon_fixture *fixture, double most_mb, bool with_traffic)
{
    for (unsigned turns = 0; process_resident_mb(fixture->daemon) > most_mb; keep_waiting(&turns))
        if (with_traffic) {
            peer_send_noise(fixture->peer, 1, 2000);
            reply_free(peer_expect(fixture->peer, 1, GBTS__CODE__OK));
        }
}

START_TEST(frames_that_came_at_once_are_given_back)
{
    struct daemon_fixture fixture = daemon_fixture_start(DAEMON_ARGUMENTS("--io-threads", "8"));
    peer_status(fixture.peer);
    double before = process_resident_mb(fixture.daemon);
    int crowd[CROWD];
    for (int i = 0; i < CROWD; i++)
        crowd[i] = send_unfinished_frame(&fixture, FRAME_BYTES);
    for (unsigned turns = 0; process_resident_mb(fixture.daemon) < before + 0.9 * CROWD * FRAME_MB;)
        keep_waiting(&turns);
    // The last stays, so the free memory lies below some that is in use.
    for (int i = 0; i < CROWD - 1; i++)
        close(crowd[i]);
    wait_for_memory(&fixture, before + FRAME_MB + KEPT_MB, _i == 1);
    close(crowd[CROWD - 1]);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(a_full_queue_is_given_back)
{
    struct daemon_fixture fixture = daemon_fixture_start_held(DAEMON_ARGUMENTS("--slots", "1"));
    daemon_fixture_hold_slot(&fixture, 1);
    double before = process_resident_mb(fixture.daemon);
    Gbts__RequestHeader header = header_for(GBTS__CALL__SEED, 2, 1);
    for (int i = 0; i < CROWD; i++)
        peer_send_body(fixture.peer, &header, (ProtobufCBinaryData){FRAME_BYTES, (uint8_t *)zeros});
    ck_assert_uint_eq(peer_status(fixture.peer).queued_requests, CROWD);
    ck_assert_double_gt(process_resident_mb(fixture.daemon), before + 0.9 * CROWD * FRAME_MB);
    daemon_fixture_release_slot(&fixture, 1);
    for (int i = 0; i < CROWD; i++)
        reply_free(peer_expect(fixture.peer, 2, GBTS__CODE__MALFORMED));
    wait_for_memory(&fixture, before + KEPT_MB, false);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(the_operator_bounds_a_rush_by_connections)
{
    struct daemon_fixture fixture = daemon_fixture_start(
        DAEMON_ARGUMENTS("--max-connections", "3", "--read-ahead", "1", "--input-mb", "17", "--max-events", "1"));
    ASSERT_CONTAINS(test_daemon_log(fixture.daemon), "at most 3 connections, each with up to 34 MiB of requests on "
                                                     "their way in: 102 MiB beside queue-mb");
    peer_status(fixture.peer);
    double before = process_peak_mb(fixture.daemon);
    int admitted[] = {send_unfinished_frame(&fixture, MAPPED_FRAME_BYTES),
                      send_unfinished_frame(&fixture, MAPPED_FRAME_BYTES)};
    for (int i = 0; i < CROWD; i++) {
        int socket = bare_connect(test_daemon_endpoint(fixture.daemon));
        bare_wait_for_log(socket, fixture.daemon, "turned away");
        close(socket);
    }
    Gbts__RequestHeader header = header_for(GBTS__CALL__SEED, 1, 1);
    for (int i = 0; i < CROWD; i++)
        peer_send_body(fixture.peer, &header, (ProtobufCBinaryData){MAPPED_FRAME_BYTES, (uint8_t *)zeros});
    for (int i = 0; i < CROWD; i++)
        reply_free(peer_expect(fixture.peer, 1, GBTS__CODE__TOO_LARGE));
    // One more request is in the hands of the loop.
    process_assert_growth(fixture.daemon, before, 102 + 34);
    close(admitted[0]);
    close(admitted[1]);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(under_a_cap_each_client_that_is_dropped_is_named)
{
    struct daemon_fixture fixture = daemon_fixture_start(NULL);
    peer_status(fixture.peer);
    process_cap(fixture.daemon, 2.5 * FRAME_MB, 60);
    int admitted[] = {send_unfinished_frame(&fixture, FRAME_BYTES), send_unfinished_frame(&fixture, FRAME_BYTES)};
    for (int i = 0; i < CROWD; i++) {
        int socket = bare_connect(test_daemon_endpoint(fixture.daemon));
        bare_start_frame(socket, FRAME_BYTES);
        bare_wait_for_log(socket, fixture.daemon, "dropped: there was not enough memory for its frame");
        close(socket);
    }
    peer_send_tracks(fixture.peer, 1, 2);
    peer_expect_tracks(fixture.peer, 1, 2);
    close(admitted[0]);
    close(admitted[1]);
    daemon_fixture_stop(&fixture);
}
END_TEST

Suite *test_suite(void)
{
    process_tell_skipped("the daemon's memory in a rush");
    if (!process_memory_is_judged())
        return NULL;
    Suite *suite = suite_create("daemon memory");
    TCase *group = test_case(suite, "memory");
    tcase_add_loop_test(group, frames_that_came_at_once_are_given_back, 0, 2);
    tcase_add_test(group, a_full_queue_is_given_back);
    tcase_add_test(group, the_operator_bounds_a_rush_by_connections);
    tcase_add_test(group, under_a_cap_each_client_that_is_dropped_is_named);
    return suite;
}
