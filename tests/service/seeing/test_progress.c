// Progress shows on a terminal and leaves nothing behind, and a pipe gets none. The work is made long by a named pipe
// in the place of a file that it writes.
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/service/client/fixture.h"
#include "tests/service/seeing/screen.h"
#include "tests/support/command.h"
#include "tests/support/scratch.h"

static struct screen screen;

static struct path in_folder(struct path folder, const char *name)
{
    ck_assert_uint_lt(strlen(folder.text) + strlen(name), sizeof folder.text);
    memcpy(folder.text + strlen(folder.text), name, strlen(name) + 1);
    return folder;
}

// The first event is held up past the quiet start. With `fails`, the second cannot be written.
static struct path simulate_slowly(const char *terminal, unsigned short columns, bool fails)
{
    char name[32], bytes[4096];
    snprintf(name, sizeof name, "events-%d", (int)getpid());
    struct path folder = scratch(name), geometry = scratch("geometry");
    struct path held = in_folder(folder, "/event000000000-hits.csv");
    GBTSCTL(0, "geometry", "--builtin", "small", "-o", geometry.text);
    ck_assert(mkdir(folder.text, 0700) == 0 && mkfifo(held.text, 0600) == 0);
    ck_assert(!fails || mkdir(in_folder(folder, "/event000000001-hits.csv").text, 0700) == 0);
    screen_start(&screen, terminal, columns,
                 DAEMON_ARGUMENTS("simulate", "--geometry", geometry.text, "--events", "2", "--collisions", "10", "-o",
                                  folder.text));
    // The file is larger than a pipe holds, so its writer waits.
    int pipe = open(held.text, O_RDONLY | O_CLOEXEC);
    ck_assert_int_ge(pipe, 0);
    usleep(550000);
    while (read(pipe, bytes, sizeof bytes) > 0)
        continue;
    close(pipe);
    screen_finish(&screen, fails);
    return folder;
}

static void assert_only_the_listing(const char *text, struct path folder)
{
    char expected[3 * PATH_MAX];
    snprintf(expected, sizeof expected, "%s/event000000000\n%s/event000000001\n", folder.text, folder.text);
    ck_assert_str_eq(text, expected);
}

START_TEST(a_terminal_shows_it_for_a_while)
{
    struct path folder = simulate_slowly("xterm", 80, false);
    ASSERT_CONTAINS(screen.text, "events: 1 of 2 (50%), ");
    ASSERT_CONTAINS(screen.text, " s left");
    assert_only_the_listing(screen_shown(&screen), folder);
}

START_TEST(a_narrow_terminal_does_not_wrap_it)
{
    simulate_slowly("xterm", 15, false);
    ASSERT_CONTAINS(screen.text, "events: 1 of 2\r\033[K");
}

START_TEST(a_message_has_its_line_to_itself)
{
    simulate_slowly("xterm", 80, true);
    ASSERT_CONTAINS(screen.text, "events: 1 of 2");
    ASSERT_CONTAINS(screen_shown(&screen), "event000000000\ngbtsctl: ");
    ck_assert_ptr_null(strstr(screen_shown(&screen), "events: "));
}

START_TEST(a_pipe_or_a_dumb_terminal_gets_none)
{
    struct path folder = simulate_slowly(_i ? "dumb" : NULL, 80, false);
    ck_assert_ptr_null(strchr(screen.text, '\033'));
    assert_only_the_listing(_i ? screen_shown(&screen) : screen.text, folder);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("progress");
    TCase *group = test_case(suite, "progress");
    tcase_add_test(group, a_terminal_shows_it_for_a_while);
    tcase_add_test(group, a_narrow_terminal_does_not_wrap_it);
    tcase_add_test(group, a_message_has_its_line_to_itself);
    tcase_add_loop_test(group, a_pipe_or_a_dumb_terminal_gets_none, 0, 2);
    return suite;
}
