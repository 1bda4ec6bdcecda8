// A device that fails or hangs: simulated by gbtsd_held on any back end, and for real on a GPU.
#include <glob.h>
#include <unistd.h>

#include "tests/service/daemon/daemon_fixture.h"

static const struct {
    const char *program, *hang_ms;
    float min_pt, beam_x; // the options that make a request cause the fault
    int signal_number;
    const char *cause;
} faults[] = {
    {"gbtsd_held", "0", HELD_MIN_PT, 0, SIGNAL_FAULT, FAULT_CAUSE},
    {"gbtsd_held", "1000", HELD_MIN_PT, 0, 0, "no progress for 1000 ms"},
    {"gbtsd_faulty", "0", 0, 19, 0, "illegal"},
    {"gbtsd_faulty", "1000", 0, -19, 0, "no progress for 1000 ms"},
};

enum {
    FIRST_REAL_FAULT = 2
};

static void expect_faults(struct peer *peer, unsigned first_id, unsigned count, const char *cause)
{
    unsigned seen = 0;
    for (unsigned i = 0; i < count; i++) {
        struct reply reply = peer_receive(peer);
        ck_assert_int_eq(reply.header->code, GBTS__CODE__DEVICE_FAULT);
        ASSERT_CONTAINS(reply.header->message, "the device has failed");
        if (reply.header->request_id == first_id)
            ASSERT_CONTAINS(reply.header->message, cause);
        ck_assert_uint_lt(reply.header->request_id - first_id, count);
        seen |= 1U << (reply.header->request_id - first_id);
        reply_free(reply);
    }
    ck_assert_uint_eq(seen, (1U << count) - 1);
}

static struct daemon_fixture start_for(int fault)
{
    return daemon_fixture_start_program(
        faults[fault].program, DAEMON_ARGUMENTS("--listen", scratch_endpoint("socket").text, WITH_HTTP, "--slots", "1",
                                                "--merge-mb", "0", "--drain-ms", "600000", "--hang-ms",
                                                faults[fault].hang_ms, "--failed-events", scratch("").text));
}

static void send_four(struct daemon_fixture *fixture, int fault)
{
    Gbts__Options options = GBTS__OPTIONS__INIT;
    options.min_pt = faults[fault].min_pt;
    options.beam_x = faults[fault].beam_x;
    Gbts__RequestHeader header = header_for(GBTS__CALL__SEED, 1, 1);
    header.options = &options;
    peer_send(fixture->peer, &header, (Gbts__Event *[]){event_of_tracks(1, 1)}, 1);
    for (unsigned id = 2; id <= 4; id++)
        peer_send_tracks(fixture->peer, id, id);
    if (!faults[fault].signal_number)
        return;
    test_daemon_wait_for_log(fixture->daemon, "holding batch");
    ck_assert_uint_eq(peer_status(fixture->peer).queued_requests, 3);
    test_daemon_signal(fixture->daemon, faults[fault].signal_number);
}

static void expect_one_saved_event(void)
{
    glob_t saved;
    ck_assert_int_eq(glob(scratch("failed-*").text, 0, NULL, &saved), 0);
    ck_assert_uint_eq(saved.gl_pathc, 1);
    ck_assert_int_eq(unlink(saved.gl_pathv[0]), 0);
    globfree(&saved);
}

START_TEST(a_fault_answers_all_in_flight_drops_readiness_and_exits)
{
    struct daemon_fixture fixture = start_for(_i);
    struct peer *reader = daemon_fixture_add_slow_reader(&fixture);
    daemon_fixture_expect_http(&fixture, "/readyz", 200);
    send_four(&fixture, _i);
    expect_faults(fixture.peer, 1, 4, faults[_i].cause);
    test_daemon_wait_for_log(fixture.daemon, "error: the device has failed: ");
    daemon_fixture_expect_http(&fixture, "/readyz", 503);
    daemon_fixture_expect_http(&fixture, "/healthz", 503);
    ck_assert_double_eq(test_daemon_metric(fixture.daemon, "gbts_events_total{status=\"device_fault\"}"), 4);
    slow_reader_finish(reader);
    ck_assert_int_eq(test_daemon_wait(fixture.daemon), 3);
    ck_assert(!peer_has_reply(fixture.peer));
    daemon_fixture_stop(&fixture);
    expect_one_saved_event();

    fixture = start_for(_i);
    peer_send_tracks(fixture.peer, 5, 5);
    peer_expect_tracks(fixture.peer, 5, 5);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(a_hung_batch_that_ends_after_all_is_not_answered_twice)
{
    struct daemon_fixture fixture = start_for(1);
    struct peer *reader = daemon_fixture_add_slow_reader(&fixture);
    daemon_fixture_hold_slot(&fixture, 1);
    expect_faults(fixture.peer, 1, 1, "no progress");
    test_daemon_signal(fixture.daemon, SIGNAL_RELEASE);
    for (unsigned turns = 0; test_daemon_metric(fixture.daemon, "gbts_busy_slots") > 0;)
        keep_waiting(&turns);
    peer_send_tracks(fixture.peer, 2, 1);
    expect_faults(fixture.peer, 2, 1, "no progress");
    slow_reader_finish(reader);
    ck_assert_int_eq(test_daemon_wait(fixture.daemon), 3);
    ck_assert(!peer_has_reply(fixture.peer));
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(a_daemon_that_was_idle_or_stopped_is_not_hung)
{
    struct daemon_fixture fixture = daemon_fixture_start_held(DAEMON_ARGUMENTS("--hang-ms", "1500"));
    sleep(2); // longer than --hang-ms, here and below
    daemon_fixture_hold_slot(&fixture, 1);
    test_daemon_signal(fixture.daemon, SIGSTOP);
    sleep(2);
    test_daemon_signal(fixture.daemon, SIGCONT);
    peer_status(fixture.peer);
    daemon_fixture_release_slot(&fixture, 1);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(a_long_batch_that_advances_is_not_hung)
{
    struct daemon_fixture fixture = daemon_fixture_start_held(DAEMON_ARGUMENTS("--hang-ms", "1000"));
    Gbts__Options options = GBTS__OPTIONS__INIT;
    options.min_pt = LONG_MIN_PT;
    Gbts__RequestHeader header = header_for(GBTS__CALL__SEED, 1, 1);
    header.options = &options;
    peer_send(fixture.peer, &header, (Gbts__Event *[]){event_of_tracks(1, 1)}, 1);
    peer_expect_tracks(fixture.peer, 1, 1);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(a_batch_that_hangs_after_a_fault_is_answered_too)
{
    struct daemon_fixture fixture = daemon_fixture_start_held(DAEMON_ARGUMENTS("--drain-ms", "0"));
    daemon_fixture_hold_slot(&fixture, 1);
    daemon_fixture_hold_slot(&fixture, 2);
    test_daemon_signal(fixture.daemon, SIGNAL_FAULT);
    expect_faults(fixture.peer, 1, 2, "device");
    test_daemon_wait_for_log(fixture.daemon, "a batch has not ended");
    daemon_fixture_expect_end(&fixture, 3);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("daemon faults");
    TCase *group = test_case(suite, "gate");
    tcase_add_loop_test(group, a_fault_answers_all_in_flight_drops_readiness_and_exits, 0, FIRST_REAL_FAULT);
    tcase_add_test(group, a_hung_batch_that_ends_after_all_is_not_answered_twice);
    tcase_add_test(group, a_daemon_that_was_idle_or_stopped_is_not_hung);
    tcase_add_test(group, a_long_batch_that_advances_is_not_hung);
    tcase_add_test(group, a_batch_that_hangs_after_a_fault_is_answered_too);
    if (strcmp(test_daemon_backend(), "cuda") == 0)
        tcase_add_loop_test(test_case(suite, "gpu"), a_fault_answers_all_in_flight_drops_readiness_and_exits,
                            FIRST_REAL_FAULT, COUNT_OF(faults));
    else
        test_skip("real faults of the GPU", "GBTS_TEST_BACKEND is not cuda");
    return suite;
}
