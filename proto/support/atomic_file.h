// A file that replaces its path at once or not at all, so that no reader ever sees half of it.
#ifndef GBTS_PROTO_SUPPORT_ATOMIC_FILE_H
#define GBTS_PROTO_SUPPORT_ATOMIC_FILE_H

#include <limits.h>
#include <stdio.h>

#include "proto/support/failure.h"

struct atomic_file {
    FILE *stream; // write here; atomic_file_commit finds any error
    char path[PATH_MAX];
    char temporary[PATH_MAX]; // empty when the path is a device or a pipe, which is written in place
};

// Whether the path is "-", or one of the system's names for standard output, such as /dev/stdout.
bool names_standard_output(const char *path);

// A path that is a symbolic link stays one: its target is replaced. Standard output is written from where it stands.
bool atomic_file_open(struct atomic_file *file, const char *path, struct failure *failure);
// Ends every successful open. When it fails, what was at the path before is still there.
bool atomic_file_commit(struct atomic_file *file, struct failure *failure);
// Ends the opens of files that belong together. They replace their paths, in this order, only if `keep` is true and all
// have been written whole. Otherwise none of them is left, and the result is false.
bool atomic_files_finish(struct atomic_file *files, size_t count, bool keep, struct failure *failure);

#endif
