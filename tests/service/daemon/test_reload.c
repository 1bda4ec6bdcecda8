// New geometry and conditions under load.
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/support/escape.h"
#include "tests/service/daemon/daemon_fixture.h"

static struct path control;

// The conditions turn off either the spare module or another, so a result shows which of the two it was made with.
static const char *write_conditions(bool spare_is_off, uint64_t *version)
{
    return telescope_write_conditions(spare_is_off ? TELESCOPE_SPARE_ID : TELESCOPE_FIRST_ID, telescope_fingerprint(),
                                      "", version);
}

static struct daemon_fixture start(uint64_t *conditions_version)
{
    control = scratch("control");
    return daemon_fixture_start_held(DAEMON_ARGUMENTS(WITH_HTTP, "--control", control.text, "--slots", "1",
                                                      "--conditions", write_conditions(false, conditions_version)));
}

static void expect_reload(int status, const char *text, const char *more_text)
{
    expect_run("gbtsctl", DAEMON_ARGUMENTS("reload", "--control", control.text), status, text, more_text);
}

static void expect_conditions(struct daemon_fixture *fixture, uint64_t id, uint64_t version, size_t clusters)
{
    struct reply reply = peer_expect(fixture->peer, id, GBTS__CODE__OK);
    ck_assert_uint_eq(reply.header->versions->conditions, version);
    ck_assert_uint_eq(reply.body->results[0]->measurements->n_module, clusters);
    reply_free(reply);
}

START_TEST(work_in_flight_ends_on_the_version_that_it_came_to)
{
    uint64_t old, new, geometry;
    struct daemon_fixture fixture = start(&old);
    struct stat socket;
    ck_assert(stat(control.text, &socket) == 0 && (socket.st_mode & 0777) == 0600);
    daemon_fixture_hold_slot(&fixture, 1);
    peer_send_noise(fixture.peer, 2, 7);
    ck_assert_uint_eq(peer_status(fixture.peer).queued_requests, 1);

    write_conditions(true, &new);
    telescope_geometry()->centre[0] += 0.01F;
    telescope_write(&geometry);
    char text[32];
    snprintf(text, sizeof text, "%016" PRIx64, geometry);
    expect_reload(0, "geometry", text);
    peer_send_noise(fixture.peer, 3, 7);
    test_daemon_signal(fixture.daemon, SIGNAL_RELEASE);
    struct reply held = peer_expect(fixture.peer, 1, GBTS__CODE__OK);
    ck_assert_uint_ne(held.header->versions->geometry, geometry);
    reply_free(held);
    expect_conditions(&fixture, 2, old, 7);
    expect_conditions(&fixture, 3, new, 0);
    daemon_fixture_stop(&fixture);
    ck_assert_int_ne(access(control.text, F_OK), 0);
    expect_reload(3, control.text, "No such file");
}
END_TEST

START_TEST(no_event_is_lost_while_reloads_follow_each_other)
{
    enum {
        RELOADS = 20,
        IN_FLIGHT = 16,
    };
    uint64_t versions[2], sent = 0, received = 0;
    struct daemon_fixture fixture = start(&versions[0]);
    for (unsigned round = 1; round <= RELOADS; round++) {
        write_conditions(round % 2, &versions[round % 2]);
        test_daemon_signal(fixture.daemon, SIGHUP);
        for (bool switched = false; !switched;) {
            while (sent < received + IN_FLIGHT)
                peer_send_noise(fixture.peer, ++sent, 500);
            struct reply reply = peer_expect(fixture.peer, ++received, GBTS__CODE__OK);
            size_t clusters = reply.body->results[0]->measurements->n_module;
            ck_assert(clusters == 0 || clusters == 500);
            ck_assert_uint_eq(reply.header->versions->conditions, versions[clusters == 0]);
            switched = (clusters == 0) == round % 2;
            reply_free(reply);
        }
    }
    while (received < sent)
        expect_conditions(&fixture, ++received, versions[RELOADS % 2], 500);
    ck_assert_double_eq(test_daemon_metric(fixture.daemon, "gbts_reloads_total{result=\"ok\"}"), RELOADS);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(a_bad_file_leaves_the_old_ones_serving)
{
    uint64_t old;
    struct daemon_fixture fixture = start(&old);
    expect_reload(1, telescope_write_conditions(424242, telescope_fingerprint(), "", NULL), "424242");
    write_conditions(true, NULL);
    ck_assert_int_eq(truncate(telescope_write(NULL), 100), 0);
    expect_reload(1, "telescope.gbts", "cut off");

    Gbts__ModuleDesign *design = telescope_geometry()->modules->designs[0];
    design->activation_scale *= 2;
    write_conditions(true, NULL);
    expect_reload(1, telescope_write(NULL), "another table takes a restart");
    design->activation_scale /= 2;

    test_daemon_wait_for_log(fixture.daemon, "error: nothing was reloaded");
    ck_assert_double_eq(test_daemon_metric(fixture.daemon, "gbts_reloads_total{result=\"failed\"}"), 3);
    peer_send_noise(fixture.peer, 1, 7);
    expect_conditions(&fixture, 1, old, 7);

    ck_assert_double_eq(test_daemon_metric(fixture.daemon, "gbts_reload_owed"), 1);
    telescope_write(NULL);
    write_conditions(true, NULL);
    expect_reload(0, "geometry", "conditions");
    ck_assert_double_eq(test_daemon_metric(fixture.daemon, "gbts_reload_owed"), 0);
    daemon_fixture_stop(&fixture);
}
END_TEST

static void expect_names(struct daemon_fixture *fixture, Gbts__Call call, const char *geometry, const char *conditions)
{
    Gbts__RequestHeader header = header_for(call, 1, 0);
    peer_send(fixture->peer, &header, NULL, 0);
    struct reply reply = peer_expect(fixture->peer, 1, GBTS__CODE__OK);
    ck_assert_str_eq(reply.body->hello->geometry_name, geometry);
    ck_assert_str_eq(reply.body->hello->conditions_label, conditions);
    reply_free(reply);
}

// Strict readers of protobuf refuse a whole reply for one string that is not UTF-8.
START_TEST(names_in_another_encoding_are_served_escaped)
{
    struct path link = scratch("caf\xe9");
    ck_assert_int_eq(symlink(write_conditions(true, NULL), link.text), 0);
    telescope_geometry()->name = "Gen\xe8ve";
    control = scratch("control");
    struct daemon_fixture fixture =
        daemon_fixture_start(DAEMON_ARGUMENTS("--control", control.text, "--conditions", link.text));
    expect_names(&fixture, GBTS__CALL__HELLO, "Gen\\xe8ve", "");
    const char *conditions =
        telescope_write_conditions(TELESCOPE_SPARE_ID, telescope_fingerprint(), "Z\xfcrich, Z\xc3\xbcrich", NULL);
    expect_reload(0, "geometry", "conditions");
    expect_names(&fixture, GBTS__CALL__STATUS, "Gen\\xe8ve", "Z\\xfcrich, Z\xc3\xbcrich");
    ck_assert_int_eq(unlink(conditions), 0);
    expect_reload(1, "caf\\xe9", "No such file");
    ASSERT_CONTAINS(test_daemon_log(fixture.daemon), "geometry 'Gen\\xe8ve'");
    ck_assert(text_is_utf8(test_daemon_log(fixture.daemon)));
    daemon_fixture_stop(&fixture);
}
END_TEST

// Returns once the daemon is reading the pipe, where it stays until the descriptor is closed.
static int catch_reader(const char *fifo)
{
    int writer = open(fifo, O_WRONLY | O_CLOEXEC);
    ck_assert_int_ge(writer, 0);
    return writer;
}

START_TEST(a_signal_during_the_start_is_not_lost)
{
    struct path settings = scratch("slow.ini");
    ck_assert_int_eq(mkfifo(settings.text, 0600), 0);
    struct test_daemon *daemon = test_daemon_spawn(
        DAEMON_ARGUMENTS("--config", settings.text, "--geometry", telescope_write(NULL), "--listen",
                         "tcp://127.0.0.1:*", "--backend", test_daemon_backend(), "--slots", "1", "--arena-mb", "16"));
    int writer = catch_reader(settings.text);
    test_daemon_signal(daemon, SIGHUP);
    close(writer);
    test_daemon_wait_for_log(daemon, "info: reloaded");
    test_daemon_stop(daemon);
}
END_TEST

START_TEST(a_reload_that_hangs_is_shown_and_hinders_neither_work_nor_the_exit)
{
    struct path link = scratch("link"), fifo = scratch("fifo");
    ck_assert(symlink(write_conditions(true, NULL), link.text) == 0 && mkfifo(fifo.text, 0600) == 0);
    struct daemon_fixture fixture = daemon_fixture_start(DAEMON_ARGUMENTS(WITH_HTTP, "--conditions", link.text));
    ck_assert_int_eq(rename(fifo.text, link.text), 0);
    test_daemon_signal(fixture.daemon, SIGHUP);
    int writer = catch_reader(link.text);
    ck_assert_double_eq(test_daemon_metric(fixture.daemon, "gbts_reload_owed"), 1);
    peer_send_tracks(fixture.peer, 1, 1);
    peer_expect_tracks(fixture.peer, 1, 1);
    test_daemon_signal(fixture.daemon, SIGTERM);
    test_daemon_wait_for_log(fixture.daemon, "exiting without waiting");
    daemon_fixture_expect_end(&fixture, 0);
    close(writer);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("daemon reload");
    TCase *group = test_case(suite, "reload");
    tcase_add_test(group, work_in_flight_ends_on_the_version_that_it_came_to);
    tcase_add_test(group, no_event_is_lost_while_reloads_follow_each_other);
    tcase_add_test(group, a_bad_file_leaves_the_old_ones_serving);
    tcase_add_test(group, names_in_another_encoding_are_served_escaped);
    tcase_add_test(group, a_signal_during_the_start_is_not_lost);
    tcase_add_test(group, a_reload_that_hangs_is_shown_and_hinders_neither_work_nor_the_exit);
    return suite;
}
