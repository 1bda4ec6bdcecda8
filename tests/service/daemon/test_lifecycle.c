// Starting, failing to start, and stopping.
#include <stdio.h>
#include <unistd.h>

#include "kernels/engine.h"
#include "tests/service/daemon/daemon_fixture.h"
#include "tests/support/program.h"

#define SMALL_ENGINE "--slots", "1", "--arena-mb", "16", "--input-mb", "1", "--output-mb", "1"
#define FREE_PORT "tcp://127.0.0.1:*"

// The flag must be at fault, and the message must name its value.
static void expect_fault(const char *flag, const char *value, const char *cause, const char *last_flag)
{
    expect_run("gbtsd",
               DAEMON_ARGUMENTS("--geometry", telescope_write(NULL), "--listen", FREE_PORT, "--backend",
                                test_daemon_backend(), SMALL_ENGINE, flag, value, last_flag),
               1, value, cause);
}

// For a fault that --check cannot find, since it shows only when the socket is bound.
static void expect_no_bind(const char *flag, const char *value, const char *cause)
{
    expect_fault(flag, value, cause, NULL);
}

static void expect_no_start(const char *flag, const char *value, const char *cause)
{
    expect_fault(flag, value, cause, NULL);
    expect_fault(flag, value, cause, "--check");
}

START_TEST(help_version_and_usage)
{
    expect_run("gbtsd", DAEMON_ARGUMENTS("--help"), 0, "--credit-window", "--min-pt");
    expect_run("gbtsd", DAEMON_ARGUMENTS("--version"), 0, "gbtsd ", GBTS_VERSION);
    expect_run("gbtsd", NULL, 2, "--geometry is required", "--help");
    expect_run("gbtsd", DAEMON_ARGUMENTS("--geometry", "x", "--slot", "2"), 2, "'slot'", "did you mean 'slots'");
}
END_TEST

START_TEST(a_bad_file_is_named)
{
    struct path missing = scratch("missing"), cut = scratch("cut");
    expect_no_start("--geometry", missing.text, "No such file");
    expect_no_start("--conditions", missing.text, "No such file");
    expect_no_start("--config", missing.text, "No such file");
    expect_no_start("--geometry", write_text("table.csv", "volume_id,layer_id\n").text, "not a gbts geometry file");
    expect_no_start("--conditions", telescope_write(NULL), "a geometry file, not a conditions file");

    ck_assert(rename(telescope_write(NULL), cut.text) == 0 && truncate(cut.text, 100) == 0);
    expect_no_start("--geometry", cut.text, "cut off");

    expect_no_start("--conditions", telescope_write_conditions(TELESCOPE_SPARE_ID, 0xabc, "", NULL),
                    "made for module table 0000000000000abc");
    expect_no_start("--conditions", telescope_write_conditions(424242, telescope_fingerprint(), "", NULL), "424242");
}
END_TEST

START_TEST(a_bad_endpoint_is_named)
{
    expect_no_start("--listen", "127.0.0.1:5555", "tcp://ADDRESS:PORT");
    expect_no_start("--listen", "tcp://127.0.0.1", ":PORT");
    expect_no_start("--listen", "tcp://127.0.0.1:65536", "65535");
    expect_no_bind("--listen", scratch_endpoint("no/such/folder").text, "No such file");
    struct path precious = write_text("precious", "data");
    expect_no_start("--listen", scratch_endpoint("precious").text, "not a socket");
    expect_no_start("--control", precious.text, "not a socket");
    expect_no_start("--failed-events", precious.text, "Not a directory");
    expect_no_start("--http", "9100", ":PORT");
    expect_no_start("--http", ":9100", "must be a number");
    ck_assert_int_eq(access(precious.text, R_OK), 0);

    struct daemon_fixture fixture =
        daemon_fixture_start(DAEMON_ARGUMENTS(WITH_HTTP, "--control", scratch("control").text));
    expect_no_bind("--listen", test_daemon_endpoint(fixture.daemon), "in use");
    expect_no_bind("--http", test_daemon_http(fixture.daemon), "in use");
    expect_no_bind("--control", scratch("control").text, "another daemon");
    // A check passes beside the running daemon, and without a GPU.
    ck_assert_int_eq(setenv("CUDA_VISIBLE_DEVICES", "", 1), 0);
    expect_run("gbtsd",
               DAEMON_ARGUMENTS("--check", "--geometry", telescope_write(NULL), "--backend", "cuda", "--listen",
                                test_daemon_endpoint(fixture.daemon), "--http", test_daemon_http(fixture.daemon),
                                "--control", scratch("control").text),
               0, engine_backend_facts(ENGINE_BACKEND_CUDA).is_built ? "settings" : "it would not start", "good");
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(an_ipc_path_is_kept_from_a_second_daemon_but_not_from_a_successor)
{
    struct path endpoint = scratch_endpoint("socket");
    struct daemon_fixture fixture =
        daemon_fixture_start(DAEMON_ARGUMENTS("--listen", FREE_PORT, "--listen", endpoint.text));
    expect_no_bind("--listen", endpoint.text, "another daemon");
    struct peer *local = peer_connect(endpoint.text);
    peer_status(local);
    ck_assert_uint_eq(peer_status(fixture.peer).clients, 2);
    peer_close(local);
    test_daemon_signal(fixture.daemon, SIGKILL);
    test_daemon_wait(fixture.daemon);
    daemon_fixture_stop(&fixture);

    fixture = daemon_fixture_start(DAEMON_ARGUMENTS("--listen", endpoint.text));
    ck_assert_uint_eq(peer_status(fixture.peer).clients, 1);
    daemon_fixture_stop(&fixture);
    ck_assert_int_ne(access(endpoint.text + strlen("ipc://"), F_OK), 0);
}
END_TEST

START_TEST(without_a_gpu_cuda_fails_and_auto_says_so)
{
    ck_assert_int_eq(setenv("CUDA_VISIBLE_DEVICES", "", 1), 0);
    ck_assert_int_eq(setenv("ONEAPI_DEVICE_SELECTOR", "*:cpu", 1), 0);
    expect_run("gbtsd",
               DAEMON_ARGUMENTS("--geometry", telescope_write(NULL), "--listen", FREE_PORT, "--backend", "cuda"), 1,
               "error: ", "the CUDA back end cannot run: ");
    struct daemon_fixture fixture = daemon_fixture_start(DAEMON_ARGUMENTS("--backend", "auto", "--log-level", "error"));
    ASSERT_CONTAINS(test_daemon_log(fixture.daemon), "FALLING BACK ON THE CPU");
    peer_send_tracks(fixture.peer, 1, 1);
    peer_expect_tracks(fixture.peer, 1, 1);
    daemon_fixture_stop(&fixture);
}
END_TEST

#ifdef OLD_DRIVER
START_TEST(a_missing_driver_is_told_from_an_old_one)
{
    static const char *const versions[] = {"0", "11040"};
    static const char *const words[] = {"there is no NVIDIA driver (libcuda.so.1). This program has CUDA 1",
                                        "driver is too old: it is for CUDA 11.4. This program has CUDA 1"};
    ck_assert(setenv("LD_PRELOAD", OLD_DRIVER, 1) == 0 && setenv("GBTS_TEST_DRIVER_VERSION", versions[_i], 1) == 0);
    expect_run("gbtsd",
               DAEMON_ARGUMENTS("--geometry", telescope_write(NULL), "--listen", FREE_PORT, "--backend", "cuda"), 1,
               words[_i], ", and needs driver 5");
}
END_TEST
#endif

START_TEST(a_back_end_that_was_not_built_says_so_by_name)
{
    for (enum engine_backend backend = 0; backend < ENGINE_BACKEND_COUNT; backend++) {
        struct engine_backend_facts facts = engine_backend_facts(backend);
        char words[64];
        snprintf(words, sizeof words, "built without the %s back end", facts.title);
        if (!facts.is_built)
            expect_run(
                "gbtsd",
                DAEMON_ARGUMENTS("--geometry", telescope_write(NULL), "--listen", FREE_PORT, "--backend", facts.name),
                1, "error: ", words);
    }
}
END_TEST

START_TEST(the_settings_file_is_used_under_the_flags)
{
    struct path settings = write_text("gbtsd.ini", "[gbtsd]\ncredit-window = 5\nmax-events = 6\n");
    struct daemon_fixture fixture =
        daemon_fixture_start(DAEMON_ARGUMENTS("--max-events", "7", "--config", settings.text));
    Gbts__RequestHeader header = header_for(GBTS__CALL__HELLO, 1, 0);
    peer_send(fixture.peer, &header, NULL, 0);
    struct reply reply = peer_expect(fixture.peer, 1, GBTS__CODE__OK);
    ck_assert(reply.body->hello->credit_window == 5 && reply.body->hello->max_events == 7);
    reply_free(reply);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(text_from_outside_stays_on_its_line)
{
    telescope_geometry()->name = "a\ngbtsd: error: \x1b[2J\xc2\x9b\xc3\xa9";
    struct daemon_fixture fixture = daemon_fixture_start(NULL);
    ASSERT_CONTAINS(test_daemon_log(fixture.daemon), "'a\\x0agbtsd: error: \\x1b[2J\\xc2\\x9b\xc3\xa9'");
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(no_socket_takes_the_place_of_a_closed_log)
{
    struct path endpoint = scratch_endpoint("socket"), control = scratch("control");
    pid_t pid =
        program_start("gbtsd",
                      DAEMON_ARGUMENTS("--geometry", telescope_write(NULL), "--listen", endpoint.text, "--backend",
                                       test_daemon_backend(), "--control", control.text, SMALL_ENGINE),
                      STDOUT_FILENO, PROGRAM_STREAM_CLOSED);
    for (unsigned turns = 0; access(control.text, F_OK) != 0;) // the last step of starting
        keep_waiting(&turns);
    struct peer *peer = peer_connect(endpoint.text);
    peer_status(peer);
    peer_close(peer);
    char link[64], target[64] = {0};
    snprintf(link, sizeof link, "/proc/%d/fd/%d", (int)pid, STDERR_FILENO);
    ck_assert_int_gt(readlink(link, target, sizeof target - 1), 0);
    ck_assert_str_eq(target, "/dev/null");
    ck_assert_int_eq(kill(pid, SIGTERM), 0);
    ck_assert_int_eq(program_wait(pid), 0);
}
END_TEST

static struct daemon_fixture start_with_work_in_flight(const char *drain_ms)
{
    struct daemon_fixture fixture = daemon_fixture_start_held(DAEMON_ARGUMENTS("--slots", "1", "--drain-ms", drain_ms));
    daemon_fixture_hold_slot(&fixture, 1);
    for (unsigned id = 2; id <= 4; id++)
        peer_send_tracks(fixture.peer, id, id);
    ck_assert_uint_eq(peer_status(fixture.peer).queued_requests, 3);
    return fixture;
}

START_TEST(a_signal_drains_the_queue_and_refuses_new_work)
{
    struct daemon_fixture fixture = start_with_work_in_flight("600000");
    test_daemon_signal(fixture.daemon, SIGHUP);
    test_daemon_signal(fixture.daemon, _i ? SIGINT : SIGTERM);
    test_daemon_wait_for_log(fixture.daemon, "draining");
    peer_send_tracks(fixture.peer, 5, 1);
    peer_expect_refusal(fixture.peer, 5, GBTS__CODE__SHUTTING_DOWN, "shutting down");
    Gbts__RequestHeader header = header_for(GBTS__CALL__HELLO, 6, 0);
    peer_send(fixture.peer, &header, NULL, 0);
    peer_expect_refusal(fixture.peer, 6, GBTS__CODE__SHUTTING_DOWN, "shutting down");
    daemon_fixture_release_slot(&fixture, 1);
    for (unsigned id = 2; id <= 4; id++)
        peer_expect_tracks(fixture.peer, id, id);
    daemon_fixture_expect_end(&fixture, 0);
}
END_TEST

START_TEST(draining_waits_for_a_slow_reader)
{
    struct daemon_fixture fixture = daemon_fixture_start(
        DAEMON_ARGUMENTS("--listen", scratch_endpoint("socket").text, "--slots", "1", "--drain-ms", "600000"));
    struct peer *reader = daemon_fixture_add_slow_reader(&fixture);
    test_daemon_signal(fixture.daemon, SIGTERM);
    sleep(1); // longer than the socket lingers when it is closed
    slow_reader_finish(reader);
    daemon_fixture_expect_end(&fixture, 0);
}
END_TEST

START_TEST(a_second_signal_or_the_time_limit_refuses_what_is_left)
{
    struct daemon_fixture fixture = start_with_work_in_flight(_i ? "600000" : "1");
    test_daemon_signal(fixture.daemon, SIGTERM);
    test_daemon_wait_for_log(fixture.daemon, "draining");
    if (_i)
        test_daemon_signal(fixture.daemon, SIGTERM);
    for (unsigned id = 2; id <= 4; id++)
        peer_expect_refusal(fixture.peer, id, GBTS__CODE__SHUTTING_DOWN, "shutting down");
    test_daemon_signal(fixture.daemon, SIGNAL_RELEASE);
    peer_expect_refusal(fixture.peer, 1, GBTS__CODE__SHUTTING_DOWN, "shutting down");
    daemon_fixture_expect_end(&fixture, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("daemon lifecycle");
    TCase *group = test_case(suite, "starting");
    tcase_add_test(group, help_version_and_usage);
    tcase_add_test(group, a_bad_file_is_named);
    tcase_add_test(group, a_bad_endpoint_is_named);
    tcase_add_test(group, an_ipc_path_is_kept_from_a_second_daemon_but_not_from_a_successor);
    tcase_add_test(group, without_a_gpu_cuda_fails_and_auto_says_so);
#ifdef OLD_DRIVER
    if (engine_backend_facts(ENGINE_BACKEND_CUDA).is_built)
        tcase_add_loop_test(group, a_missing_driver_is_told_from_an_old_one, 0, 2);
#endif
    tcase_add_test(group, a_back_end_that_was_not_built_says_so_by_name);
    tcase_add_test(group, the_settings_file_is_used_under_the_flags);
    tcase_add_test(group, text_from_outside_stays_on_its_line);
    tcase_add_test(group, no_socket_takes_the_place_of_a_closed_log);
    group = test_case(suite, "stopping");
    tcase_add_loop_test(group, a_signal_drains_the_queue_and_refuses_new_work, 0, 2);
    tcase_add_test(group, draining_waits_for_a_slow_reader);
    tcase_add_loop_test(group, a_second_signal_or_the_time_limit_refuses_what_is_left, 0, 2);
    return suite;
}
