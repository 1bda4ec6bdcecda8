// Runs gbtsctl with both its streams on a pseudo-terminal, or in a pipe. Every function fails the test when it cannot
// do its job.
#ifndef GBTS_TESTS_SERVICE_SEEING_SCREEN_H
#define GBTS_TESTS_SERVICE_SEEING_SCREEN_H

#include <stddef.h>
#include <sys/types.h>

struct screen {
    pid_t pid;
    int descriptor;
    size_t size, seen;
    char text[1 << 18]; // all that it wrote
};

// `terminal` is the value of TERM, or NULL for a pipe.
void screen_start(struct screen *screen, const char *terminal, unsigned short columns, const char *const *arguments);
// Reads until that comes, after whatever was waited for before.
void screen_await(struct screen *screen, const char *text);
void screen_type(struct screen *screen, const char *keys);
// Reads the rest. The program must end with this status.
void screen_finish(struct screen *screen, int status);
// What a terminal would show in the end, without regard to its width. It lasts until the next call.
const char *screen_shown(const struct screen *screen);

#endif
