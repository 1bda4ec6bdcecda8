// Failed events on disk.
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "proto/event_file.h"
#include "tests/service/daemon/daemon_fixture.h"

static glob_t saved;

static struct daemon_fixture start(void)
{
    return daemon_fixture_start(DAEMON_ARGUMENTS(WITH_HTTP, "--max-cells", "100", "--failed-events", scratch("").text,
                                                 "--failed-events-mb", "1"));
}

static void wait_for_saver(struct daemon_fixture *fixture, double written, double left_out)
{
    for (unsigned turns = 0; test_daemon_metric(fixture->daemon, "gbts_saved_events_total") != written ||
                             test_daemon_metric(fixture->daemon, "gbts_unsaved_events_total") != left_out;)
        keep_waiting(&turns);
    globfree(&saved);
    ck_assert_int_eq(glob(scratch("failed-*.gbts").text, 0, NULL, &saved), 0);
}

static void remove_saved(void)
{
    for (size_t i = 0; i < saved.gl_pathc; i++)
        unlink(saved.gl_pathv[i]);
}

static Gbts__Event *bad_event(int form)
{
    Gbts__Event *event = event_of_tracks(77, 2);
    if (form == 1)
        event_make_compact(event);
    if (form == 2)
        event_make_points(event);
    *(form == 2 ? event->point_module : event->run_module) = 424242;
    return event;
}

START_TEST(a_failed_event_is_saved_as_it_came_and_fails_again)
{
    struct daemon_fixture fixture = start();
    Gbts__Region region = GBTS__REGION__INIT, *regions[] = {&region};
    region.eta_min = -1, region.eta_max = 2, region.phi_min = -0.5F, region.phi_max = 0.25F;
    region.z_min = -30, region.z_max = 40;
    Gbts__Options options = GBTS__OPTIONS__INIT;
    options.triplets = options.with_covariance = true;
    options.min_hits = 3, options.min_pt = 700, options.beam_x = 0.5F, options.beam_y = -0.25F;
    options.n_regions = 1, options.regions = regions;
    Gbts__RequestHeader header = header_for(GBTS__CALL__SEED, 1, 3);
    header.options = &options;
    peer_send(fixture.peer, &header, (Gbts__Event *[]){event_of_tracks(1, 1), bad_event(_i), event_of_tracks(3, 1)}, 3);
    struct reply reply = peer_expect(fixture.peer, 1, GBTS__CODE__OK);
    wait_for_saver(&fixture, 1, 0);
    ck_assert_uint_eq(saved.gl_pathc, 1);

    struct failure failure;
    Gbts__EventFile *file = event_file_read(saved.gl_pathv[0], &failure);
    ASSERT_WORKS(file);
    ck_assert(file->fingerprint == telescope_fingerprint() && file->call == GBTS__CALL__SEED && file->n_events == 1);
    ck_assert_str_eq(file->note, reply.body->results[1]->message);
    Gbts__Event *sent = bad_event(_i);
    assert_same_message(&file->events[0]->base, &sent->base);
    assert_same_message(&file->options->base, &options.base);
    assert_same_message(&file->versions->base, &reply.header->versions->base);
    daemon_fixture_stop(&fixture);

    fixture = daemon_fixture_start(NULL);
    expect_run("gbtsctl", DAEMON_ARGUMENTS("seed", "--server", test_daemon_endpoint(fixture.daemon), saved.gl_pathv[0]),
               1, "424242", "");
    event_free(sent);
    event_file_free(file);
    reply_free(reply);
    daemon_fixture_stop(&fixture);
}
END_TEST

static void send_too_many_cells(struct daemon_fixture *fixture)
{
    peer_send_noise(fixture->peer, 1, 25000); // 300 kB
    struct reply reply = peer_expect(fixture->peer, 1, GBTS__CODE__OK);
    ck_assert_int_eq(reply.body->results[0]->code, GBTS__CODE__TOO_LARGE);
    reply_free(reply);
}

START_TEST(the_budget_holds_across_restarts_and_nothing_is_deleted)
{
    struct daemon_fixture fixture = start();
    for (int i = 0; i < 5; i++)
        send_too_many_cells(&fixture);
    wait_for_saver(&fixture, 3, 2);
    daemon_fixture_stop(&fixture);

    fixture = start();
    send_too_many_cells(&fixture);
    wait_for_saver(&fixture, 0, 1);
    ck_assert_uint_eq(saved.gl_pathc, 3);
    ASSERT_CONTAINS(test_daemon_log(fixture.daemon), "would pass failed-events-mb");

    remove_saved();
    usleep(1100000); // the folder is measured at most once a second
    send_too_many_cells(&fixture);
    wait_for_saver(&fixture, 1, 1);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(a_limit_on_file_size_costs_only_the_file)
{
    struct daemon_fixture fixture = start();
    send_too_many_cells(&fixture);
    wait_for_saver(&fixture, 1, 0);
    ck_assert_int_eq(prlimit(test_daemon_pid(fixture.daemon), RLIMIT_FSIZE, &(struct rlimit){100000, 100000}, NULL), 0);
    send_too_many_cells(&fixture);
    wait_for_saver(&fixture, 1, 1);
    ASSERT_CONTAINS(test_daemon_log(fixture.daemon), "File too large");
    globfree(&saved);
    ck_assert(glob(scratch("failed-*").text, 0, NULL, &saved) == 0 && saved.gl_pathc == 1);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(the_file_of_a_daemon_with_the_same_process_id_is_not_replaced)
{
    enum {
        SECONDS = 40
    };
    struct daemon_fixture fixture = start();
    time_t now = time(NULL);
    for (time_t second = now; second < now + SECONDS; second++) {
        char name[64];
        struct tm date;
        size_t length = strftime(name, sizeof name, "failed-%Y%m%dT%H%M%SZ", gmtime_r(&second, &date));
        snprintf(name + length, sizeof name - length, "-%d-0.gbts", (int)test_daemon_pid(fixture.daemon));
        write_text(name, "another's");
    }
    send_too_many_cells(&fixture);
    wait_for_saver(&fixture, 1, 0);
    ck_assert_uint_eq(saved.gl_pathc, SECONDS + 1);
    daemon_fixture_stop(&fixture);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("daemon saving");
    TCase *group = test_case(suite, "saving");
    tcase_add_checked_fixture(group, NULL, remove_saved);
    tcase_add_loop_test(group, a_failed_event_is_saved_as_it_came_and_fails_again, 0, 3);
    tcase_add_test(group, the_budget_holds_across_restarts_and_nothing_is_deleted);
    tcase_add_test(group, a_limit_on_file_size_costs_only_the_file);
    tcase_add_test(group, the_file_of_a_daemon_with_the_same_process_id_is_not_replaced);
    return suite;
}
