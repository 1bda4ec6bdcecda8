// gbtsctl ping, status and bench, and what all commands share.
#include <math.h>
#include <signal.h>
#include <stdio.h>

#include "tests/service/client/fixture.h"
#include "tests/service/client/relay.h"
#include "tests/support/command.h"

#define SHORT_BENCH "--warm-up", "0", "--duration", "0.5", "--rounds", "3"

static const char *const commands[] = {"ping", "status", "seed", "cluster", "bench"};

START_TEST(every_command_has_help_with_an_example)
{
    char example[64];
    snprintf(example, sizeof example, "Example:\n  gbtsctl %s --server", commands[_i]);
    ASSERT_CONTAINS(GBTSCTL(0, commands[_i], "--help").out, example);
    ASSERT_CONTAINS(GBTSCTL(0, "--help").out, commands[_i]);
    ASSERT_CONTAINS(GBTSCTL(2, commands[_i]).err, "--server is required");
}
END_TEST

START_TEST(usage_errors_name_their_cause)
{
    const char *server = fixture_private_endpoint();
    ASSERT_CONTAINS(GBTSCTL(2, "sede").err, "sede");
    ASSERT_CONTAINS(GBTSCTL(2, "ping", "--server", "127.0.0.1").err, "tcp://HOST:PORT");
    ASSERT_CONTAINS(GBTSCTL(2, "ping", "--server", "tcp://127.0.0.1").err, "not a valid endpoint");
    ASSERT_CONTAINS(GBTSCTL(2, "ping", "--server", server, "--timeout").err, "--timeout needs a value");
    ASSERT_CONTAINS(GBTSCTL(2, "ping", "--sever", server).err, "did you mean '--server'?");
    ASSERT_CONTAINS(GBTSCTL(2, "status", "--server", server, "extra").err, "extra");
    ASSERT_CONTAINS(GBTSCTL(2, "seed", "--server", server).err, "EVENT");
    ASSERT_CONTAINS(GBTSCTL(2, "seed", "--server", server, "--triplet", "event").err, "--triplet'");
    ASSERT_CONTAINS(GBTSCTL(2, "seed", "--server", server, "--min-hits", "5", "event").err, "--min-hits");
    ASSERT_CONTAINS(GBTSCTL(2, "seed", "--server", server, "--min-pt", "nan", "event").err, "--min-pt");
    ASSERT_CONTAINS(GBTSCTL(2, "seed", "--server", server, "--beam", "1e99,0", "event").err, "--beam");
    ASSERT_CONTAINS(GBTSCTL(2, "bench", "--server", server, "--region", "1,2,3", "event").err, "--region");
    ASSERT_CONTAINS(GBTSCTL(2, "bench", "--server", server, "--clients", "0", "event").err, "--clients");
}
END_TEST

START_TEST(no_server_gives_status_3)
{
    test_daemon_signal(fixture.daemon, SIGSTOP);
    const char *servers[] = {fixture_private_endpoint(), fixture.endpoint};
    for (size_t i = 0; i < 2; i++) {
        struct printed printed = _i < 2 ? GBTSCTL(3, commands[_i], "--server", servers[i], "--timeout", "0.05")
                                        : GBTSCTL(3, commands[_i], "--server", servers[i], "--connect-timeout", "0.05",
                                                  fixture.event_paths[0]);
        ASSERT_CONTAINS(printed.err, servers[i]);
        ck_assert_str_eq(printed.out, "");
    }
}
END_TEST

START_TEST(ping_names_the_server_and_its_back_end)
{
    struct printed printed = GBTSCTL(0, "ping", "--server", fixture.endpoint);
    ASSERT_CONTAINS(printed.out, fixture.endpoint);
    ASSERT_CONTAINS(printed.out, test_daemon_backend());
    ASSERT_CONTAINS(GBTSCTL(0, "status", "--server", fixture.endpoint).out, "\ncredit_window ");
}
END_TEST

START_TEST(status_writes_a_line_of_json_for_each_server)
{
    GBTSCTL(0, "seed", "--server", fixture.endpoint, fixture.event_paths[0], fixture.event_paths[1]);
    const char *text = GBTSCTL(3, "status", "--json", "--timeout", "2", "--server", fixture_private_endpoint(),
                               "--server", fixture.endpoint)
                           .out;
    json_t *down = json_line(text, 0), *up = json_line(text, 1);
    ck_assert(json_is_string(json_object_get(down, "error")));
    ck_assert_str_eq(json_string_value(json_object_get(up, "server")), fixture.endpoint);
    ck_assert_str_eq(json_string_value(json_object_get(up, "backend")), test_daemon_backend());
    ck_assert_double_eq(json_number_at(up, "events"), 2);
    json_decref(down);
    json_decref(up);
}
END_TEST

static enum relay_action spoil_the_name(struct exchange *exchange)
{
    char *name = exchange->body->hello->geometry_name;
    name[0] = '\x1b';
    name[1] = '\xff';
    return RELAY_PASS;
}

START_TEST(a_server_s_text_stays_text)
{
    struct relay *relay = relay_start(fixture.endpoint, NULL, spoil_the_name);
    ASSERT_CONTAINS(GBTSCTL(0, "ping", "--server", relay_endpoint(relay)).out, "\\x1b");
    ASSERT_CONTAINS(GBTSCTL(0, "status", "--server", relay_endpoint(relay)).out, "\\x1b?");
    json_t *status = json_line(GBTSCTL(0, "status", "--json", "--server", relay_endpoint(relay)).out, 0);
    ASSERT_CONTAINS(json_string_value(json_object_get(status, "geometry_name")), "\x1b?");
    json_decref(status);
    relay_stop(relay);
}
END_TEST

START_TEST(bench_s_figures_agree_with_one_another_and_with_the_server)
{
    json_t *bench = json_line(GBTSCTL(0, "bench", "--server", fixture.endpoint, "--json", SHORT_BENCH, "--clients", "2",
                                      "--connections", "2", "--in-flight", "2", "--batch", "2", fixture.event_paths[0],
                                      fixture.event_paths[1], fixture.event_paths[2])
                                  .out,
                              0);
    json_t *status = json_line(GBTSCTL(0, "status", "--server", fixture.endpoint, "--json").out, 0);
    double timed = json_number_at(bench, "timed_events"), rate = json_number_at(bench, "events_per_second");
    double least = json_number_at(bench, "events_per_second_min"),
           most = json_number_at(bench, "events_per_second_max");
    ck_assert(least <= rate && rate <= most);
    ck_assert_double_eq((least + rate + most) * 0.5, timed);
    // The daemon also counts untimed events: three sent alone at the start, and up to eight in flight at the end.
    ck_assert(timed > 0 && json_number_at(status, "events") >= timed + 3 &&
              json_number_at(status, "events") <= timed + 11);
    ck_assert_double_gt(json_number_at(bench, "compute_p50_ms"), 0);
    ck_assert_double_ge(json_number_at(bench, "latency_p50_ms"), json_number_at(bench, "compute_p50_ms"));
    ck_assert_double_ge(json_number_at(bench, "latency_p99_ms"), json_number_at(bench, "latency_p50_ms"));
    ck_assert_double_ge(json_number_at(bench, "latency_max_ms"), json_number_at(bench, "latency_p99_ms"));
    ck_assert_double_eq(json_number_at(bench, "connections"), 2);
    ck_assert_str_eq(json_string_value(json_object_get(bench, "backend")), test_daemon_backend());
    json_decref(bench);
    json_decref(status);
}
END_TEST

// The benchmark itself holds every result against the one that its event got alone.
START_TEST(bench_sends_the_same_however_it_packs)
{
    static const char *const packings[] = {"once", "words", "cells"};
    double first_bytes = 0;
    for (size_t i = 0; i < sizeof packings / sizeof *packings; i++) {
        json_t *bench =
            json_line(GBTSCTL(0, "bench", "--server", fixture.endpoint, "--json", SHORT_BENCH, "--clients", "1",
                              "--batch", "2", "--pack", packings[i], fixture.event_paths[0], fixture.event_paths[1])
                          .out,
                      0);
        double bytes = json_number_at(bench, "request_bytes");
        first_bytes = i == 0 ? bytes : first_bytes;
        double cells = (double)(fixture_seeding_cells(0) + fixture_seeding_cells(1));
        ck_assert(bytes > 2 * cells && bytes < 4 * cells); // dense
        ck_assert_double_eq_tol(bytes, first_bytes, 8);    // the header's deadline varies
        ck_assert_double_eq(json_number_at(bench, "connections"), 0);
        ck_assert_ptr_null(json_object_get(bench, "stage_finding_edges_mean_ms"));
        json_decref(bench);
    }
    ASSERT_CONTAINS(GBTSCTL(2, "bench", "--server", fixture.endpoint, "--pack", "never", fixture.event_paths[0]).err,
                    "'never'");
}
END_TEST

static enum relay_action rename_a_stage(struct exchange *exchange)
{
    if (exchange->body->n_stages > 0)
        exchange->body->stages[0]->name[0] = '\n';
    return RELAY_PASS;
}

START_TEST(bench_reports_the_stages_under_plain_names)
{
    struct relay *relay = relay_start(fixture.endpoint, rename_a_stage, NULL);
    json_t *bench = json_line(GBTSCTL(0, "bench", "--server", relay_endpoint(relay), "--json", SHORT_BENCH, "--clients",
                                      "1", "--in-flight", "1", "--stages", fixture.event_paths[0])
                                  .out,
                              0);
    ck_assert_double_gt(json_number_at(bench, "stage_finding_edges_mean_ms"), 0);
    ck_assert_double_lt(json_number_at(bench, "stage_finding_edges_mean_ms"), json_number_at(bench, "latency_max_ms"));
    const char *first_stage =
        json_object_iter_key(json_object_iter_next(bench, json_object_iter_at(bench, "compute_p50_ms")));
    ASSERT_CONTAINS(first_stage, "stage__");
    json_decref(bench);
    relay_stop(relay);
}
END_TEST

static enum relay_action change_one_bit_late(struct exchange *exchange)
{
    ck_assert_uint_eq(dense_cells_of(exchange->request->events[0]), fixture_seeding_cells(0));
    float *z = exchange->body->results[0]->seeds->hit_z;
    if (exchange->number == 5)
        *z = nextafterf(*z, INFINITY);
    return RELAY_PASS;
}

START_TEST(bench_finds_one_changed_bit)
{
    struct relay *relay = relay_start(fixture.endpoint, change_one_bit_late, NULL);
    struct printed printed = GBTSCTL(1, "bench", "--server", relay_endpoint(relay), "--clients", "1", "--in-flight",
                                     "1", "--duration", "60", fixture.event_paths[0]);
    ASSERT_CONTAINS(printed.err, "the result of event 0");
    ck_assert_str_eq(printed.out, "");
    relay_stop(relay);
}
END_TEST

START_TEST(bench_measures_the_events_that_are_good)
{
    char missing[PATH_MAX];
    test_scratch_path("missing.csv", missing, sizeof missing);
    struct printed printed =
        GBTSCTL(1, "bench", "--server", fixture.endpoint, SHORT_BENCH, missing, fixture.event_paths[0]);
    ASSERT_CONTAINS(printed.err, missing);
    ASSERT_CONTAINS(printed.out, "events_per_second ");
    ck_assert_str_eq(GBTSCTL(1, "bench", "--server", fixture.endpoint, missing).out, "");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("gbtsctl reports");
    int command_count = sizeof commands / sizeof *commands;
    TCase *group = test_case(suite, "usage");
    tcase_add_loop_test(group, every_command_has_help_with_an_example, 0, command_count);
    tcase_add_test(group, usage_errors_name_their_cause);
    group = fixture_case(suite, "reports");
    tcase_add_loop_test(group, no_server_gives_status_3, 0, command_count);
    tcase_add_test(group, ping_names_the_server_and_its_back_end);
    tcase_add_test(group, status_writes_a_line_of_json_for_each_server);
    tcase_add_test(group, a_server_s_text_stays_text);
    tcase_add_test(group, bench_s_figures_agree_with_one_another_and_with_the_server);
    tcase_add_test(group, bench_sends_the_same_however_it_packs);
    tcase_add_test(group, bench_reports_the_stages_under_plain_names);
    tcase_add_test(group, bench_finds_one_changed_bit);
    tcase_add_test(group, bench_measures_the_events_that_are_good);
    return suite;
}
