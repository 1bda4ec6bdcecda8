// Asks a server whether it uses keys. When only one side does, libzmq mostly hangs up before it has sent the part of
// its greeting that says so. A peer that holds back the rest of its own greeting is told all.
#ifndef GBTS_CLIENT_LIB_LINK_GREETING_H
#define GBTS_CLIENT_LIB_LINK_GREETING_H

#include <stdbool.h>
#include <stddef.h>

enum {
    GREETING_MECHANISM_AT = 12,
    GREETING_MECHANISM_BYTES = 5, // of its 20
};

struct greeting {
    bool is_asked;
    size_t size;
    char bytes[GREETING_MECHANISM_AT + GREETING_MECHANISM_BYTES];
};

enum greeting_answer {
    GREETING_AWAITED,
    GREETING_WITH_KEYS,
    GREETING_WITHOUT_KEYS,
    GREETING_UNKNOWN,
};

// Takes all that waits on a ZMQ_STREAM socket that connects to the server. The greeting starts as zero.
enum greeting_answer greeting_follow(struct greeting *greeting, void *stream);

#endif
