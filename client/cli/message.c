#include "client/cli/message.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/cli/terminal.h"
#include "proto/support/escape.h"

static bool transient_is_showing; // guarded by the lock of stderr

void write_escaped(FILE *file, const char *text)
{
    while (*text) {
        char piece[256];
        text = escape_controls(text, piece, sizeof piece);
        fputs(piece, file);
    }
}

void message_transient(const char *text)
{
    char line[256];
    escape_controls(text, line, sizeof line);
    flockfile(stderr);
    // A line that wrapped could not be taken back.
    fprintf(stderr, TERMINAL_CLEAR_LINE "%.*s", terminal_size(STDERR_FILENO).columns - 1, line);
    fflush(stderr);
    transient_is_showing = true;
    funlockfile(stderr);
}

void message_clear_transient(void)
{
    flockfile(stderr);
    if (transient_is_showing) {
        fputs(TERMINAL_CLEAR_LINE, stderr);
        fflush(stderr);
    }
    transient_is_showing = false;
    funlockfile(stderr);
}

static void write_line(const char *prefix, const char *format, va_list arguments)
{
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    flockfile(stderr);
    message_clear_transient();
    fputs(prefix, stderr);
    write_escaped(stderr, text ? text : "out of memory");
    fputc('\n', stderr);
    funlockfile(stderr);
    free(text);
}

void message_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line("", format, arguments);
    va_end(arguments);
}

int message_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line("gbtsctl: ", format, arguments);
    va_end(arguments);
    return EXIT_BAD_INPUT;
}

int message_usage(const char *command, const char *format, ...)
{
    char prefix[64];
    snprintf(prefix, sizeof prefix, "gbtsctl %s: ", command);
    va_list arguments;
    va_start(arguments, format);
    write_line(prefix, format, arguments);
    va_end(arguments);
    fprintf(stderr, "See 'gbtsctl %s --help'.\n", command);
    return EXIT_USAGE;
}
