#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "server/core/log.h"
#include "tests/support/runner.h"

static int pipe_ends[2], real_log;

static void set_up(void)
{
    real_log = dup(STDERR_FILENO);
    ck_assert(pipe(pipe_ends) == 0 && fcntl(pipe_ends[0], F_SETFL, O_NONBLOCK) == 0);
    ck_assert(real_log >= 0 && dup2(pipe_ends[1], STDERR_FILENO) >= 0);
}

static void tear_down(void)
{
    ck_assert_int_ge(dup2(real_log, STDERR_FILENO), 0);
}

static const char *read_log(void)
{
    static char text[1 << 20];
    ssize_t size = read(pipe_ends[0], text, sizeof text - 1);
    text[size > 0 ? size : 0] = '\0';
    return text;
}

START_TEST(a_stalled_reader_costs_counted_lines_and_stops_nothing)
{
    int pipe_bytes = fcntl(STDERR_FILENO, F_SETPIPE_SZ, 1);
    ck_assert_int_eq(dprintf(STDERR_FILENO, "%*s", pipe_bytes, ""), pipe_bytes);
    log_limited(LOG_INFO, "first");
    log_line(LOG_ERROR, "second");
    ck_assert_uint_eq(strlen(read_log()), pipe_bytes);
    log_line(LOG_INFO, "third");
    ck_assert_str_eq(read_log(), "gbtsd: warning: 2 lines were lost, as the log was full\ngbtsd: info: third\n");

    // Escapes make this longer than the pipe.
    char controls[2000] = {0};
    memset(controls, '\n', sizeof controls - 1);
    log_line(LOG_INFO, "%s", controls);
    const char *text = read_log();
    ck_assert(text == strstr(text, "gbtsd: info: \\x0a") && strchr(text, '\n') == text + strlen(text) - 1);
}
END_TEST

START_TEST(a_flood_is_counted_and_hides_no_line_of_another_level)
{
    for (int i = 0; i < 1000; i++)
        log_limited(LOG_INFO, "refused");
    log_limited(LOG_WARNING, "turned away");
    const char *text = read_log();
    ASSERT_CONTAINS(text, "warning: turned away");
    ck_assert_uint_lt(strlen(text), 100 * strlen("gbtsd: info: refused\n"));
    sleep(1); // for the allowance of lines to be renewed
    log_limited(LOG_INFO, "refused");
    ck_assert(strstr(text, "were left out") || strstr(read_log(), "were left out"));
}
END_TEST

START_TEST(a_crowd_is_named_whole_and_a_flood_is_counted_at_the_next_tick)
{
    char peer[32];
    for (int i = 0; i < 300; i++)
        log_turned_away("a", "%s", "full");
    for (int i = 1; i <= 100; i++) {
        snprintf(peer, sizeof peer, "peer %d", i);
        log_dropped(peer, "cause %d", i);
    }
    sleep(1);
    log_tick();
    const char *text = read_log();
    ASSERT_CONTAINS(text, "warning: the connection from peer 100 was dropped: cause 100\n");
    ASSERT_CONTAINS(text, "lines about refused connections were left out");
    ck_assert_ptr_null(strstr(text, "about dropped connections"));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("daemon log");
    TCase *group = test_case(suite, "log");
    tcase_add_checked_fixture(group, set_up, tear_down);
    tcase_add_test(group, a_stalled_reader_costs_counted_lines_and_stops_nothing);
    tcase_add_test(group, a_flood_is_counted_and_hides_no_line_of_another_level);
    tcase_add_test(group, a_crowd_is_named_whole_and_a_flood_is_counted_at_the_next_tick);
    return suite;
}
