// Finds, before any work, an output that is one of the inputs, under whatever name or link.
// Add all outputs, then name the inputs, then finish. Paths may be NULL, and "-" is the standard stream.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_OUTPUT_GUARD_H
#define GBTS_CLIENT_TOOLKIT_FILES_OUTPUT_GUARD_H

#include <limits.h>
#include <stddef.h>

#include "proto/support/failure.h"

// All zero has no outputs.
struct output_guard {
    size_t count, capacity;
    struct guarded_file *outputs; // only regular files that are there: with none, no input is looked at
    bool is_sorted, lacks_memory;
    const char *clash;    // the first output that is an input
    char input[PATH_MAX]; // and that input
};

void guard_add_output(struct output_guard *guard, const char *path);
// Every file in it.
void guard_add_folder(struct output_guard *guard, const char *folder);

void guard_input(struct output_guard *guard, const char *path);
// EVENT arguments, each with its hits and its truth.
void guard_events(struct output_guard *guard, char *const *arguments, size_t count);
// A table of seeds, or a folder of ACTS's.
void guard_seeds(struct output_guard *guard, const char *seeds);

// Frees the outputs. Fails when one is an input, and then `input` still names that.
bool guard_finish(struct output_guard *guard, struct failure *failure);

#endif
