// What seed and cluster share: each event in turn is read, sent, and written as rows of one CSV table or as
// ACTS's files.
#ifndef GBTS_CLIENT_CLI_REMOTE_EVENT_TABLE_H
#define GBTS_CLIENT_CLI_REMOTE_EVENT_TABLE_H

#include "client/cli/remote/event_input.h"

struct event_table {
    struct session_options session;
    struct request_options request;
    bool compact, renumber, overwrite;
    const char *path, *format;
    const char *measurements_path, *vertices_path; // of further tables, or NULL
};

// Rows for a command's table of options.
// clang-format off
#define EVENT_TABLE_OPTIONS(table) \
    SESSION_OPTIONS((table).session), \
    {"output", "FILE", "where to write (default: standard output); for --format acts, a folder", .letter = 'o', \
     .text = &(table).path}, \
    {"format", "table|acts", "one table (the default), or ACTS's CSV files for each event", .text = &(table).format}, \
    {"renumber", NULL, "number ACTS's files by the events' places, not as their sources", .flag = &(table).renumber}, \
    {"overwrite", NULL, "let --format acts replace files that are in the folder", .flag = &(table).overwrite}, \
    {"position-errors", NULL, "also get the variances of each measurement's position; ACTS's files then hold those", \
     .flag = &(table).request.position_errors}, \
    {"compact", NULL, "send at most 4 bytes a cell, with rounded activations", .flag = &(table).compact}
// clang-format on

// Parses the command line into *table, which the syntax's options point into, and runs. Returns the exit status.
int event_table_run(struct event_table *table, const struct command_syntax *syntax, int argc, char **argv);

#endif
