// One event's result, checked so that a caller can index any column by any other without checks of its own.
#ifndef GBTS_CLIENT_LIB_MESSAGE_RESULT_H
#define GBTS_CLIENT_LIB_MESSAGE_RESULT_H

#include "client/lib/message/request.h"

// What a good result must be like.
struct expectation {
    struct result_wishes wishes;
    bool triplets;
};

struct gbts_result {
    struct event_record event; // owns its message
    int code;
    const char *message;
    // Never NULL. A failed event has empty ones.
    const Gbts__Counts *counts;
    const Gbts__Seeds *seeds;
    const Gbts__Measurements *measurements;
    const Gbts__Vertices *vertices;
    struct result_lengths lengths;
};

// Leaves the result without values. The message is not copied.
void result_set_status(gbts_result *result, int code, const char *message);
// Points the result at the message's values. Returns what is wrong with them, or NULL.
const char *result_take(gbts_result *result, const Gbts__EventResult *wire, const struct expectation *expected);

#endif
