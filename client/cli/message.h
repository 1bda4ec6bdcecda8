// What gbtsctl tells its user: exit statuses, and lines on standard error.
#ifndef GBTS_CLIENT_CLI_MESSAGE_H
#define GBTS_CLIENT_CLI_MESSAGE_H

#include <stdio.h>

enum exit_status {
    EXIT_DONE = 0,
    EXIT_BAD_INPUT = 1, // also a failed event, or output that could not be written
    EXIT_USAGE = 2,
    EXIT_NO_SERVER = 3,
};

// Each of these writes one line, with control characters escaped, and is safe from any thread.

// A remark or a summary.
void message_note(const char *format, ...) __attribute__((format(printf, 1, 2)));
// "gbtsctl: ...". Returns EXIT_BAD_INPUT, so that a command can end with `return message_error(...)`.
int message_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
// "gbtsctl COMMAND: ...", and a pointer to the command's help. Returns EXIT_USAGE.
int message_usage(const char *command, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Shows a line, cut to the terminal's width, in place of the last such line. Any message takes it away first. Only for
// a standard error that terminal_can_redraw().
void message_transient(const char *text);
// Writes nothing unless such a line is showing.
void message_clear_transient(void);

// Writes text from outside with its control characters as \xNN, so that it cannot add a line or steer a terminal.
void write_escaped(FILE *file, const char *text);

#endif
