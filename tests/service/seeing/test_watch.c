// gbtsctl status --watch: its sums, and what it does as real daemons come and go.
#include <math.h>
#include <signal.h>

#include "client/cli/watch/reading.h"
#include "tests/service/client/fixture.h"
#include "tests/service/client/relay.h"
#include "tests/service/seeing/screen.h"
#include "tests/support/command.h"

// The time-out is one that a busy machine does not reach.
#define WATCH(...) DAEMON_ARGUMENTS("status", "--watch", "--interval", "0.05", "--timeout", "100", __VA_ARGS__)

static struct screen screen;

static struct snapshot snapshot_at(double time, double uptime, double events, double seconds)
{
    return (struct snapshot){
        time, time + 0.001, uptime,
        .counters = {[COUNTER_EVENTS] = events, [COUNTER_SERVED] = events / 2, [COUNTER_SERVED_SECONDS] = seconds}};
}

START_TEST(rates_and_means_are_those_of_the_interval)
{
    struct snapshot none = {0}, first = snapshot_at(50, 10, 1000, 90), second = snapshot_at(52, 12, 1600, 90.9);
    struct snapshot other = snapshot_at(52, 12, 1200, 90.7);
    struct reading readings[] = {reading_between(&first, &second),
                                 reading_between(&first, &other),
                                 reading_between(&none, &first),
                                 {.error = "down", .rates = {1e9}}};
    ck_assert(!readings[0].has_restarted && !readings[2].has_restarted);
    ck_assert_double_eq(readings[0].rates[COUNTER_EVENTS], 300);
    ck_assert_double_eq_tol(reading_latency_ms(&readings[0]), 3, 1e-9);
    ck_assert_double_nan(reading_wait_ms(&readings[0]));
    ck_assert_double_nan(readings[2].rates[COUNTER_EVENTS]);
    struct reading total = reading_total(readings, 4);
    ck_assert_double_eq(total.rates[COUNTER_EVENTS], 400);
    ck_assert_double_eq_tol(reading_latency_ms(&total), 4, 1e-9);
}

START_TEST(a_restart_counts_from_zero)
{
    // In the second case, the new process has already passed the old one's uptime and counters.
    const struct snapshot before = snapshot_at(50, 10, 1000, 1),
                          after[] = {snapshot_at(52, 1, 100, 0.1), snapshot_at(110, 40, 4000, 4)};
    struct reading reading = reading_between(&before, &after[_i]);
    ck_assert(reading.has_restarted);
    ck_assert_double_eq(reading.rates[COUNTER_EVENTS], 100);
}

static void serve(gbts_client *client, size_t times)
{
    fixture_submit(client, PATIENT_MS, times);
    fixture_expect(client, GBTS_OK, times);
}

// Sums rate * seconds over the reports so far, times the figure `mean` if one is named. NaN if that is always null.
static double add_up(const char *rate, const char *mean)
{
    double sum = NAN;
    for (const char *line = screen.text; line < screen.text + screen.seen; line = strchr(line, '\n') + 1) {
        json_t *report = json_line(line, 0);
        if (!mean || !json_is_null(json_object_get(report, mean)))
            sum = (isnan(sum) ? 0 : sum) + json_number_at(report, rate) * json_number_at(report, "seconds") *
                                               (mean ? json_number_at(report, mean) : 1);
        json_decref(report);
    }
    return sum;
}

static void watch_five_requests(const char *endpoint, gbts_client *client)
{
    screen_start(&screen, NULL, 0, WATCH("--json", "--server", endpoint));
    screen_await(&screen, "\n");
    serve(client, 5);
    while (add_up("events_per_second", NULL) < 4.5)
        screen_await(&screen, "\n");
    kill(screen.pid, SIGTERM);
    screen_finish(&screen, 0);
    ck_assert_double_eq_tol(add_up("events_per_second", NULL), 5, 1e-5);
    ck_assert_double_eq_tol(add_up("requests_per_second", NULL), 5, 1e-5);
    ck_assert_double_eq(add_up("failed_events_per_second", NULL), 0);
}

START_TEST(the_reports_add_up_to_the_daemons_metrics)
{
    struct test_daemon *daemon = test_daemon_start(fixture.geometry_path, DAEMON_ARGUMENTS("--http", "127.0.0.1:*"));
    gbts_client *client = fixture_connect(test_daemon_endpoint(daemon));
    serve(client, 2);
    double served = test_daemon_metric(daemon, "gbts_request_seconds_sum");
    double queued = test_daemon_metric(daemon, "gbts_queue_seconds_sum");
    watch_five_requests(test_daemon_endpoint(daemon), client);
    served = test_daemon_metric(daemon, "gbts_request_seconds_sum") - served;
    queued = test_daemon_metric(daemon, "gbts_queue_seconds_sum") - queued;
    // A request counts when it arrives, but its times when it is served, as does its one event.
    ck_assert_double_eq_tol(add_up("events_per_second", "latency_mean_ms"), 1e3 * served, 1e-3 * served);
    ck_assert_double_eq_tol(add_up("events_per_second", "queue_mean_ms"), 1e3 * queued, 1e-3 * queued + 1e-9);
    gbts_client_destroy(client);
    test_daemon_stop(daemon);
}

static enum relay_action drop_the_sums(struct exchange *exchange)
{
    Gbts__ServerStatus *status = exchange->body ? exchange->body->status : NULL;
    if (status) {
        status->served_requests = status->dequeued_requests = 0;
        status->served_seconds = status->dequeued_seconds = 0;
    }
    return RELAY_PASS;
}

START_TEST(an_older_daemon_has_rates_but_no_times)
{
    struct relay *relay = relay_start(fixture.endpoint, NULL, drop_the_sums);
    watch_five_requests(relay_endpoint(relay), fixture.client);
    ck_assert_double_nan(add_up("requests_per_second", "latency_mean_ms"));
    relay_stop(relay);
}

START_TEST(it_outlives_a_server_that_returns_with_another_detector)
{
    char other[PATH_MAX];
    test_scratch_path("other.geometry", other, sizeof other);
    GBTSCTL(0, "geometry", "tests/data/detector.csv", "-o", other);
    const char *endpoint = fixture_private_endpoint();
    screen_start(&screen, NULL, 0, DAEMON_ARGUMENTS("status", "--watch", "--interval", "0.05", "--server", endpoint));
    screen_await(&screen, " down: ");
    struct test_daemon *daemon = fixture_start_daemon(fixture.geometry_path, endpoint);
    screen_await(&screen, " 0/2\n");
    fixture_kill(daemon);
    test_daemon_stop(daemon);
    screen_await(&screen, " down: ");
    daemon = fixture_start_daemon(other, endpoint);
    screen_await(&screen, " 0/2 restarted\n");
    screen_await(&screen, " 0/2\n");
    kill(screen.pid, SIGINT);
    screen_finish(&screen, 0);
    ck_assert_ptr_null(strchr(screen.text, '\033'));
    ck_assert_ptr_null(strstr(strchr(screen.text, '\n'), "events/s"));
    test_daemon_stop(daemon);
}

static size_t count_lines(const char *text)
{
    size_t lines = 0;
    for (; *text; text++)
        lines += *text == '\n';
    return lines;
}

START_TEST(a_terminal_keeps_one_table_until_ctrl_c)
{
    screen_start(&screen, "xterm", 80, WATCH("--server", fixture.endpoint, "--server", fixture.endpoint));
    for (int i = 0; i < 3; i++)
        screen_await(&screen, " 0/4\r\n\033[?7h");
    // A terminal drops output at Ctrl-C, so only what came before counts.
    screen_type(&screen, "\003");
    screen_finish(&screen, 0);
    screen.text[screen.seen] = '\0';
    const char *shown = screen_shown(&screen);
    ck_assert_uint_eq(count_lines(shown), 4);
    ck_assert_msg(strncmp(shown, "server ", 7) == 0 && strstr(shown, "\nall "), "%s", shown);
}

START_TEST(a_count_ends_it_with_the_status_of_the_last_poll)
{
    ck_assert_uint_eq(count_lines(gbtsctl(0, WATCH("--count", "3", "--server", fixture.endpoint)).out), 1 + 3);
    const char *out = GBTSCTL(3, "status", "--watch", "--json", "--count", "2", "--interval", "0.01", "--timeout",
                              "0.05", "--server", fixture_private_endpoint())
                          .out;
    ck_assert_uint_eq(count_lines(out), 2);
    ASSERT_CONTAINS(out, "\"error\": ");
}

START_TEST(what_no_wait_can_mend_ends_it_at_once)
{
    ASSERT_CONTAINS(gbtsctl(2, WATCH("--server", "nonsense")).err, "--server takes");
    ASSERT_CONTAINS(
        gbtsctl(1, WATCH("--server", fixture.endpoint, "--key", "no.secret", "--server-key", "no.public")).err, "no.");
    ASSERT_CONTAINS(GBTSCTL(2, "status", "--count", "1", "--server", fixture.endpoint).err, "go with --watch");
    ASSERT_CONTAINS(GBTSCTL(2, "ping", "--watch", "--server", fixture.endpoint).err, "unknown option");
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("watch");
    TCase *sums = test_case(suite, "sums"), *group = fixture_case(suite, "daemons");
    tcase_add_test(sums, rates_and_means_are_those_of_the_interval);
    tcase_add_loop_test(sums, a_restart_counts_from_zero, 0, 2);
    tcase_add_test(group, the_reports_add_up_to_the_daemons_metrics);
    tcase_add_test(group, an_older_daemon_has_rates_but_no_times);
    tcase_add_test(group, it_outlives_a_server_that_returns_with_another_detector);
    tcase_add_test(group, a_terminal_keeps_one_table_until_ctrl_c);
    tcase_add_test(group, a_count_ends_it_with_the_status_of_the_last_poll);
    tcase_add_test(group, what_no_wait_can_mend_ends_it_at_once);
    return suite;
}
