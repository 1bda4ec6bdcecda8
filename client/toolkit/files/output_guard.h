// Finds, before any work, an output that is one of the inputs, under whatever name or link.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_OUTPUT_GUARD_H
#define GBTS_CLIENT_TOOLKIT_FILES_OUTPUT_GUARD_H

#include <limits.h>
#include <stddef.h>

#include "proto/support/failure.h"

// What a command will write and read. Any path may be NULL, and "-" is the standard stream.
struct command_files {
    const char *output;
    char *const *more_outputs;
    size_t more_output_count;
    const char *output_folder; // every file in it counts

    const char *inputs[4];
    const char *seeds;   // a table of seeds, or a folder of ACTS's
    char *const *events; // EVENT arguments, each with its hits and its truth
    size_t event_count;
};

// Fails when an output is one of the inputs.
bool outputs_check(const struct command_files *files, struct failure *failure);

#endif
