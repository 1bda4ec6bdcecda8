#include "tests/support/program.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/runner.h"

enum {
    EXIT_NOT_STARTED = 127,
    EXIT_BY_SIGNAL = 128,
};

size_t program_add_arguments(const char **list, size_t count, const char *const *arguments)
{
    for (; arguments && *arguments; arguments++) {
        EXPECT(count < PROGRAM_MAX_ARGUMENTS - 1, "there are too many arguments");
        list[count++] = *arguments;
    }
    return count;
}

static bool redirect(int stream, int file)
{
    return (file == PROGRAM_STREAM_CLOSED ? close(stream) : dup2(file, stream)) >= 0;
}

pid_t program_start(const char *name, const char *const *arguments, int out, int err)
{
    char path[PATH_MAX];
    test_program_path(name, path, sizeof path);
    ck_assert_msg(access(path, X_OK) == 0, "%s has not been built", path);
    const char *list[PROGRAM_MAX_ARGUMENTS] = {path};
    program_add_arguments(list, 1, arguments);
    pid_t parent = getpid(), pid = fork();
    if (pid == 0) {
        // The parent may have died before the request took effect.
        bool dies_with_parent = prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent;
        if (dies_with_parent && redirect(STDOUT_FILENO, out) && redirect(STDERR_FILENO, err))
            execv(path, (char *const *)list);
        _exit(EXIT_NOT_STARTED);
    }
    ck_assert_int_gt(pid, 0);
    return pid;
}

bool program_has_ended(pid_t pid, int wait_flags, int *status)
{
    int change = 0;
    pid_t changed = waitpid(pid, &change, wait_flags);
    ck_assert_int_ge(changed, 0);
    if (changed == 0 || WIFSTOPPED(change))
        return false;
    *status = WIFEXITED(change) ? WEXITSTATUS(change) : EXIT_BY_SIGNAL + WTERMSIG(change);
    return true;
}

int program_wait(pid_t pid)
{
    int status = 0;
    ck_assert(program_has_ended(pid, 0, &status));
    return status;
}

int program_output_create(void)
{
    int file = memfd_create("output", MFD_CLOEXEC);
    ck_assert(file >= 0 && fcntl(file, F_SETFL, O_APPEND) == 0);
    return file;
}

const char *program_output_read(int file, char **text)
{
    struct stat status;
    ck_assert_int_eq(fstat(file, &status), 0);
    free(*text);
    *text = zeroed((size_t)status.st_size, 1);
    ck_assert_int_eq(pread(file, *text, (size_t)status.st_size, 0), status.st_size);
    return *text;
}

void program_assert_status(const char *name, int status, int wanted, const char *messages)
{
    ck_assert_msg(status == wanted, "%s ended with status %d, not %d:\n%.*s", name, status, wanted,
                  PROGRAM_QUOTED_BYTES, messages);
    ck_assert_msg(!strstr(messages, "Sanitizer") && !strstr(messages, "runtime error"),
                  "a sanitizer reported on %s:\n%.*s", name, PROGRAM_QUOTED_BYTES, messages);
}
