#include "tests/service/seeing/screen.h"

#include <fcntl.h>
#include <limits.h>
#include <pty.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/runner.h"

static pid_t fork_with_pipe(int *descriptor)
{
    int ends[2];
    ck_assert_int_eq(pipe2(ends, O_CLOEXEC), 0);
    pid_t pid = fork();
    if (pid == 0 && (dup2(ends[1], STDOUT_FILENO) < 0 || dup2(ends[1], STDERR_FILENO) < 0))
        _exit(127);
    close(ends[1]);
    *descriptor = ends[0];
    return pid;
}

void screen_start(struct screen *screen, const char *terminal, unsigned short columns, const char *const *arguments)
{
    char program[PATH_MAX];
    test_program_path("gbtsctl", program, sizeof program);
    const char *list[32] = {program};
    for (size_t i = 0; arguments[i]; i++)
        list[i + 1] = arguments[i];
    ck_assert_int_eq(setenv("TERM", terminal ? terminal : "xterm", 1), 0);
    memset(screen, 0, sizeof *screen);
    screen->pid = terminal
                      ? forkpty(&screen->descriptor, NULL, NULL, &(struct winsize){.ws_row = 24, .ws_col = columns})
                      : fork_with_pipe(&screen->descriptor);
    if (screen->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execv(program, (char *const *)list);
        _exit(127);
    }
    ck_assert_int_gt(screen->pid, 0);
}

static bool read_more(struct screen *screen)
{
    ck_assert_uint_lt(screen->size + 1, sizeof screen->text);
    ssize_t size = read(screen->descriptor, screen->text + screen->size, sizeof screen->text - 1 - screen->size);
    screen->size += size > 0 ? (size_t)size : 0;
    return size > 0;
}

void screen_await(struct screen *screen, const char *text)
{
    const char *found;
    while (!(found = strstr(screen->text + screen->seen, text)))
        ck_assert_msg(read_more(screen), "it ended without '%s': %.2000s", text, screen->text);
    screen->seen = (size_t)(found - screen->text) + strlen(text);
}

void screen_type(struct screen *screen, const char *keys)
{
    ck_assert_int_eq(write(screen->descriptor, keys, strlen(keys)), (ssize_t)strlen(keys));
}

void screen_finish(struct screen *screen, int status)
{
    while (read_more(screen))
        continue;
    int ended;
    ck_assert_int_eq(waitpid(screen->pid, &ended, 0), screen->pid);
    close(screen->descriptor);
    ck_assert_msg(WIFEXITED(ended) && WEXITSTATUS(ended) == status && !strstr(screen->text, "Sanitizer"),
                  "wait status %#x: %.2000s", ended, screen->text);
}

static size_t line_start(const char *shown, size_t at)
{
    while (at > 0 && shown[at - 1] != '\n')
        at--;
    return at;
}

// It knows what gbtsctl may send: a cursor that goes back only ever comes before a clearing of all that follows.
const char *screen_shown(const struct screen *screen)
{
    static char shown[sizeof screen->text];
    size_t end = 0;
    for (const char *at = screen->text; *at; at++) {
        if (*at != '\033') {
            shown[end] = *at;
            end += *at != '\r';
            continue;
        }
        char *letter;
        unsigned long lines = strtoul(at + 2 + (at[2] == '?'), &letter, 10);
        for (; *letter == 'A' && lines > 0 && end > 0; lines--)
            end = line_start(shown, end - 1);
        if (*letter == 'K' || *letter == 'J') {
            ck_assert_int_eq(at[-1], '\r');
            end = line_start(shown, end);
        }
        at = letter;
    }
    shown[end] = '\0';
    return shown;
}
