// A line on standard error that shows how far long work has come: "events: 120 of 500 (24%), 31.5/s, 12 s left".
//
// Nothing is written unless standard error is a terminal, nor in the first half second. message_*() lines take the
// line away first, and a later step draws it again. Call message_clear_transient() before writing results that may go
// to the same terminal. One thread at a time may use a struct.
#ifndef GBTS_CLIENT_CLI_PROGRESS_H
#define GBTS_CLIENT_CLI_PROGRESS_H

#include <stdbool.h>
#include <stddef.h>

// All zero draws nothing.
struct progress {
    const char *what;
    size_t total;
    double start, next_drawing; // seconds
    bool is_shown;
};

// `what` names the things counted, and must last until the end. A total of 0 means that it is not known.
void progress_begin(struct progress *progress, const char *what, size_t total);
// `done` counts from the beginning. Cheap enough to call for every event.
void progress_step(struct progress *progress, size_t done);
// Clears the line.
void progress_end(struct progress *progress);

#endif
