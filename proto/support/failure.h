// Why a call failed, as one sentence for the user.
#ifndef GBTS_PROTO_SUPPORT_FAILURE_H
#define GBTS_PROTO_SUPPORT_FAILURE_H

#include <stdbool.h>

// The message may quote paths and values from outside: escape it when it is shown.
struct failure {
    char message[1024];
};

void failure_set(struct failure *failure, const char *format, ...) __attribute__((format(printf, 2, 3)));
// Puts "CONTEXT: " before the message that is there.
void failure_prefix(struct failure *failure, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Sets the message and gives false, so that a function can end with `return FAILED(failure, ...)`.
#define FAILED(...) (failure_set(__VA_ARGS__), false)
// The same for failure_prefix.
#define FAILED_IN(...) (failure_prefix(__VA_ARGS__), false)

#endif
