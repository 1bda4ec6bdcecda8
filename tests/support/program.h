// Runs the programs that were built beside a test. Every function fails the test when it cannot do its job.
#ifndef GBTS_TESTS_SUPPORT_PROGRAM_H
#define GBTS_TESTS_SUPPORT_PROGRAM_H

#include <stdbool.h>
#include <sys/types.h>

enum {
    PROGRAM_MAX_ARGUMENTS = 96,
    PROGRAM_STREAM_CLOSED = -1,
    PROGRAM_QUOTED_BYTES = 3000, // of its output in a message: Check refuses one over 4 KB
};

// Adds the arguments to a list of PROGRAM_MAX_ARGUMENTS that has `count`, and gives the new count. They may be NULL.
size_t program_add_arguments(const char **list, size_t count, const char *const *arguments);

// `out` and `err` become its standard output and error. It is killed when the thread that started it ends.
pid_t program_start(const char *name, const char *const *arguments, int out, int err);
// Whether it has ended, as waitpid finds with these flags. If so, *status is its exit status, or 128 + the number of
// the signal that killed it.
bool program_has_ended(pid_t pid, int wait_flags, int *status);
// Waits for its end, and gives that status.
int program_wait(pid_t pid);

// A file in memory for a program to write to.
int program_output_create(void);
// All that the file holds so far. It replaces *text, which is NULL or from an earlier call. The caller frees the last.
const char *program_output_read(int file, char **text);

// A sanitizer's finding gives status 1, which may be the one that is wanted, so this also looks for one in `messages`.
void program_assert_status(const char *name, int status, int wanted, const char *messages);

#endif
