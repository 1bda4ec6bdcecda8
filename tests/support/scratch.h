// Files made for one test. Every function fails the test when it cannot do its job.
#ifndef GBTS_TESTS_SUPPORT_SCRATCH_H
#define GBTS_TESTS_SUPPORT_SCRATCH_H

#include <limits.h>

#include "tests/support/runner.h"

// As a function's result, its text lasts only to the end of the statement, unless the struct is kept in a variable.
struct path {
    char text[PATH_MAX];
};

struct path scratch(const char *name);
// "ipc://" and that path.
struct path scratch_endpoint(const char *name);
struct path write_bytes(const char *name, const void *bytes, size_t size);
struct path write_text(const char *name, const char *text);
// The caller frees the bytes, which end with an extra NUL. size may be NULL.
char *read_bytes(const char *path, size_t *size);
void assert_same_bytes(const char *path, const char *other_path);

#endif
