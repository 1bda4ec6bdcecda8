// A card proves itself before it serves. gbtsd_skipping has a card, or the CPU in its place, that can skip a stage.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/service/daemon/daemon_fixture.h"

#define PASSED "gave the CPU's bytes in its proof"

static const char *card(void)
{
    return strcmp(test_daemon_backend(), "cpu") == 0 ? "auto" : test_daemon_backend();
}

START_TEST(a_sound_card_serves_with_no_trace_of_its_proof)
{
    struct daemon_fixture fixture =
        daemon_fixture_start_program("gbtsd_skipping", DAEMON_ARGUMENTS("--backend", card(), WITH_HTTP));
    ASSERT_CONTAINS(test_daemon_log(fixture.daemon), PASSED);
    ck_assert_uint_eq(peer_status(fixture.peer).events, 0);
    ck_assert(test_daemon_metric(fixture.daemon, "gbts_arena_high_water_bytes") == 0);
    peer_send_tracks(fixture.peer, 1, 3);
    peer_expect_tracks(fixture.peer, 1, 3);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(a_faulty_card_is_never_ready)
{
    static const char *const stages[] = {"clustering", "connecting edges", "writing the output"};
    struct path geometry = scratch("small.geometry"), endpoint = scratch_endpoint("socket");
    expect_run("gbtsctl", DAEMON_ARGUMENTS("geometry", "--builtin", "small", "-o", geometry.text), 0, "small", "");
    ck_assert_int_eq(setenv("GBTS_TEST_SKIPPED_STAGE", stages[_i], 1), 0);
    char words[96];
    snprintf(words, sizeof words, "must not serve: it differs from the CPU in the stage \"%s\"", stages[_i]);
    expect_run(
        "gbtsd_skipping",
        DAEMON_ARGUMENTS("--geometry", geometry.text, "--backend", card(), "--slots", "1", "--listen", endpoint.text),
        4, "error: ", words);
    ck_assert_int_ne(access(scratch("socket.lock").text, F_OK), 0);
}
END_TEST

START_TEST(the_cpu_needs_no_proof)
{
    struct daemon_fixture fixture = daemon_fixture_start(DAEMON_ARGUMENTS("--backend", "cpu"));
    ck_assert_ptr_null(strstr(test_daemon_log(fixture.daemon), PASSED));
    daemon_fixture_stop(&fixture);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("daemon proof");
    TCase *group = test_case(suite, "proof");
    tcase_add_test(group, a_sound_card_serves_with_no_trace_of_its_proof);
    tcase_add_loop_test(group, a_faulty_card_is_never_ready, 0, 3);
    tcase_add_test(group, the_cpu_needs_no_proof);
    return suite;
}
