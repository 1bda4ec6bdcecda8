// A device that fails or hangs: through the gate on any back end, and for real on a GPU.
#include <glob.h>
#include <unistd.h>

#include "tests/service/daemon/rig.h"

static const struct {
    const char *program, *hang_ms;
    float min_pt, beam_x; // of the request that does it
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

static struct rig start_for(int fault)
{
    return rig_start_program(faults[fault].program,
                             DAEMON_ARGUMENTS("--listen", scratch_endpoint("socket").text, WITH_HTTP, "--slots", "1",
                                              "--merge-mb", "0", "--drain-ms", "600000", "--hang-ms",
                                              faults[fault].hang_ms, "--failed-events", scratch("").text));
}

static void send_four(struct rig *rig, int fault)
{
    Gbts__Options options = GBTS__OPTIONS__INIT;
    options.min_pt = faults[fault].min_pt;
    options.beam_x = faults[fault].beam_x;
    Gbts__RequestHeader header = header_for(GBTS__CALL__SEED, 1, 1);
    header.options = &options;
    peer_send(rig->peer, &header, (Gbts__Event *[]){event_of_tracks(1, 1)}, 1);
    for (unsigned id = 2; id <= 4; id++)
        peer_send_tracks(rig->peer, id, id);
    if (!faults[fault].signal_number)
        return;
    test_daemon_wait_for_log(rig->daemon, "holding batch");
    ck_assert_uint_eq(peer_status(rig->peer).queued_requests, 3);
    test_daemon_signal(rig->daemon, faults[fault].signal_number);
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
    struct rig rig = start_for(_i);
    struct peer *reader = rig_add_slow_reader(&rig);
    rig_expect_http(&rig, "/readyz", 200);
    send_four(&rig, _i);
    expect_faults(rig.peer, 1, 4, faults[_i].cause);
    test_daemon_wait_for_log(rig.daemon, "error: the device has failed: ");
    rig_expect_http(&rig, "/readyz", 503);
    rig_expect_http(&rig, "/healthz", 503);
    ck_assert_double_eq(test_daemon_metric(rig.daemon, "gbts_events_total{status=\"device_fault\"}"), 4);
    slow_reader_finish(reader);
    ck_assert_int_eq(test_daemon_wait(rig.daemon), 3);
    ck_assert(!peer_has_reply(rig.peer));
    rig_stop(&rig);
    expect_one_saved_event();

    rig = start_for(_i);
    peer_send_tracks(rig.peer, 5, 5);
    peer_expect_tracks(rig.peer, 5, 5);
    rig_stop(&rig);
}
END_TEST

START_TEST(a_hung_batch_that_ends_after_all_is_not_answered_twice)
{
    struct rig rig = start_for(1);
    struct peer *reader = rig_add_slow_reader(&rig);
    rig_hold_slot(&rig, 1);
    expect_faults(rig.peer, 1, 1, "no progress");
    test_daemon_signal(rig.daemon, SIGNAL_RELEASE);
    for (unsigned turns = 0; test_daemon_metric(rig.daemon, "gbts_busy_slots") > 0;)
        keep_waiting(&turns);
    peer_send_tracks(rig.peer, 2, 1);
    expect_faults(rig.peer, 2, 1, "no progress");
    slow_reader_finish(reader);
    ck_assert_int_eq(test_daemon_wait(rig.daemon), 3);
    ck_assert(!peer_has_reply(rig.peer));
    rig_stop(&rig);
}
END_TEST

START_TEST(a_daemon_that_was_idle_or_stopped_is_not_hung)
{
    struct rig rig = rig_start_held(DAEMON_ARGUMENTS("--hang-ms", "1500"));
    sleep(2); // longer than a hang, here and below
    rig_hold_slot(&rig, 1);
    test_daemon_signal(rig.daemon, SIGSTOP);
    sleep(2);
    test_daemon_signal(rig.daemon, SIGCONT);
    peer_status(rig.peer);
    rig_release_slot(&rig, 1);
    rig_stop(&rig);
}
END_TEST

START_TEST(a_long_batch_that_advances_is_not_hung)
{
    struct rig rig = rig_start_held(DAEMON_ARGUMENTS("--hang-ms", "1000"));
    Gbts__Options options = GBTS__OPTIONS__INIT;
    options.min_pt = LONG_MIN_PT;
    Gbts__RequestHeader header = header_for(GBTS__CALL__SEED, 1, 1);
    header.options = &options;
    peer_send(rig.peer, &header, (Gbts__Event *[]){event_of_tracks(1, 1)}, 1);
    peer_expect_tracks(rig.peer, 1, 1);
    rig_stop(&rig);
}
END_TEST

START_TEST(a_batch_that_hangs_after_a_fault_is_answered_too)
{
    struct rig rig = rig_start_held(DAEMON_ARGUMENTS("--drain-ms", "0"));
    rig_hold_slot(&rig, 1);
    rig_hold_slot(&rig, 2);
    test_daemon_signal(rig.daemon, SIGNAL_FAULT);
    expect_faults(rig.peer, 1, 2, "device");
    test_daemon_wait_for_log(rig.daemon, "a batch has not ended");
    rig_expect_end(&rig, 3);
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
