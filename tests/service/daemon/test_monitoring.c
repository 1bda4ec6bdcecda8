// What Prometheus, a probe and systemd see.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "tests/service/daemon/daemon_fixture.h"

static const struct {
    const char *series;
    double value;
} after_four_requests[] = {
    {"gbts_events_total{status=\"ok\"}", 3},
    {"gbts_events_total{status=\"bad_event\"}", 1},
    {"gbts_events_total{status=\"busy\"}", 1},
    {"gbts_events_total{status=\"work_limit\"}", 0},
    {"gbts_requests_total{code=\"ok\"}", 2},
    {"gbts_requests_total{code=\"busy\"}", 1},
    {"gbts_requests_total{code=\"malformed\"}", 1},
    {"gbts_request_seconds_count", 2},
    {"gbts_queue_seconds_bucket{le=\"+Inf\"}", 2},
    {"gbts_compute_seconds_count", 2},
    {"gbts_batch_events_bucket{le=\"1\"}", 1},
    {"gbts_batch_events_bucket{le=\"2\"}", 1},
    {"gbts_batch_events_bucket{le=\"4\"}", 2},
    {"gbts_batch_events_sum", 4},
    {"gbts_queued_bytes", 0},
    {"gbts_clients", 1},
    {"gbts_slots", 1},
    {"gbts_ready", 1},
};

START_TEST(the_metrics_count_what_happened)
{
    struct daemon_fixture fixture =
        daemon_fixture_start_held(DAEMON_ARGUMENTS(WITH_HTTP, "--slots", "1", "--credit-window", "2"));
    daemon_fixture_hold_slot(&fixture, 1);
    Gbts__Event *events[] = {event_of_tracks(1, 1), event_of_tracks(2, 1), event_of_tracks(3, 1)};
    events[1]->run_module[0] = 424242;
    Gbts__RequestHeader header = header_for(GBTS__CALL__SEED, 2, 3);
    peer_send(fixture.peer, &header, events, 3);
    peer_send_tracks(fixture.peer, 3, 1);
    peer_expect_refusal(fixture.peer, 3, GBTS__CODE__BUSY, "window");
    peer_send_frames(fixture.peer, &(ProtobufCBinaryData){0}, 1);
    peer_expect_refusal(fixture.peer, 0, GBTS__CODE__MALFORMED, "frames");
    ck_assert_double_eq(test_daemon_metric(fixture.daemon, "gbts_queued_requests"), 1);
    ck_assert_double_eq(test_daemon_metric(fixture.daemon, "gbts_busy_slots"), 1);
    daemon_fixture_release_slot(&fixture, 1);
    reply_free(peer_expect(fixture.peer, 2, GBTS__CODE__OK));
    peer_status(fixture.peer);

    for (size_t i = 0; i < COUNT_OF(after_four_requests); i++) {
        double value = test_daemon_metric(fixture.daemon, after_four_requests[i].series);
        ck_assert_msg(value == after_four_requests[i].value, "%s is %g", after_four_requests[i].series, value);
    }
    ck_assert_double_gt(test_daemon_metric(fixture.daemon, "gbts_arena_high_water_bytes"), 0);
    ck_assert_double_gt(test_daemon_metric(fixture.daemon, "process_resident_memory_bytes"), 1e6);
    ck_assert_double_eq_tol(test_daemon_metric(fixture.daemon, "process_start_time_seconds"), (double)time(NULL), 3600);
    uint64_t version;
    telescope_write(&version);
    char label[64];
    snprintf(label, sizeof label, "geometry=\"%016" PRIx64 "\"", version);
    const char *text = test_daemon_get(fixture.daemon, "/metrics", NULL);
    ASSERT_CONTAINS(text, label);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(a_draining_daemon_is_healthy_but_not_ready)
{
    struct daemon_fixture fixture = daemon_fixture_start_held(DAEMON_ARGUMENTS(WITH_HTTP, "--drain-ms", "600000"));
    daemon_fixture_expect_http(&fixture, "/readyz", 200);
    daemon_fixture_expect_http(&fixture, "/reload", 404);
    daemon_fixture_hold_slot(&fixture, 1);
    test_daemon_signal(fixture.daemon, SIGTERM);
    test_daemon_wait_for_log(fixture.daemon, "draining");
    daemon_fixture_expect_http(&fixture, "/readyz", 503);
    daemon_fixture_expect_http(&fixture, "/healthz", 200);
    ck_assert_double_eq(test_daemon_metric(fixture.daemon, "gbts_ready"), 0);
    daemon_fixture_release_slot(&fixture, 1);
    daemon_fixture_expect_end(&fixture, 0);
}
END_TEST

// The next message to the test's stand-in for systemd, or "" if there is none.
static const char *next_notice(int socket, int flags)
{
    static char text[64];
    ssize_t size = recv(socket, text, sizeof text - 1, flags);
    text[size > 0 ? size : 0] = '\0';
    return text;
}

START_TEST(the_watchdog_is_fed_only_while_the_engine_is_idle_or_advancing)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    test_scratch_path("notify", address.sun_path, sizeof address.sun_path);
    int systemd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    ck_assert(systemd >= 0 && bind(systemd, (struct sockaddr *)&address, sizeof address) == 0);
    ck_assert(setenv("NOTIFY_SOCKET", address.sun_path, 1) == 0 && setenv("WATCHDOG_USEC", "800000", 1) == 0);
    struct daemon_fixture fixture = daemon_fixture_start_held(NULL);
    ck_assert_str_eq(next_notice(systemd, 0), "READY=1");
    ck_assert_str_eq(next_notice(systemd, 0), "WATCHDOG=1");

    daemon_fixture_hold_slot(&fixture, 1);
    while (*next_notice(systemd, MSG_DONTWAIT))
        continue;
    sleep(1); // long enough for ten WATCHDOG=1 messages
    // Two may still come from before the hold: one for the idle engine, and one for the batch's start.
    int feeds = 0;
    while (*next_notice(systemd, MSG_DONTWAIT))
        feeds++;
    ck_assert_int_le(feeds, 2);
    daemon_fixture_release_slot(&fixture, 1);
    ck_assert_str_eq(next_notice(systemd, 0), "WATCHDOG=1");
    test_daemon_signal(fixture.daemon, SIGTERM);
    while (strcmp(next_notice(systemd, 0), "STOPPING=1") != 0)
        continue;
    daemon_fixture_expect_end(&fixture, 0);
    close(systemd);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("daemon monitoring");
    TCase *group = test_case(suite, "monitoring");
    tcase_add_test(group, the_metrics_count_what_happened);
    tcase_add_test(group, a_draining_daemon_is_healthy_but_not_ready);
    if (HAVE_SYSTEMD)
        tcase_add_test(group, the_watchdog_is_fed_only_while_the_engine_is_idle_or_advancing);
    else
        test_skip("systemd's notifications", "built without libsystemd");
    return suite;
}
