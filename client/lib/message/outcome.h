#ifndef GBTS_CLIENT_LIB_MESSAGE_OUTCOME_H
#define GBTS_CLIENT_LIB_MESSAGE_OUTCOME_H

#include "client/lib/gbts.h"
#include "proto/service.pb-c.h"

// An error code with its cause in words.
struct outcome {
    int code;
    char message[GBTS_MESSAGE_BYTES];
};

// Returns the code.
int outcome_set(struct outcome *outcome, int code, const char *format, ...) __attribute__((format(printf, 3, 4)));
// Hands an outcome to a caller of the library, whose buffer may be NULL. Returns the code.
int outcome_copy_out(const struct outcome *outcome, char *message, size_t size);

int error_from_wire(Gbts__Code code);
// "" for GBTS_OK, and the code's own text in place of an empty cause.
const char *cause_or_default(int code, const char *cause);
// What a header says of its request. Returns the code.
int header_outcome(const Gbts__ReplyHeader *header, struct outcome *outcome);

#endif
