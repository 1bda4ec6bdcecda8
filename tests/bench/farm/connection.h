// How one of a crowd's clients reaches the daemon, and what it learns of each request.
#ifndef GBTS_TESTS_BENCH_FARM_CONNECTION_H
#define GBTS_TESTS_BENCH_FARM_CONNECTION_H

#include "client/cli/bench/samples.h"
#include "client/cli/remote/session.h"
#include "tests/bench/farm/request_mix.h"

enum request_outcome {
    OUTCOME_RIGHT, // as when sent alone, which for a bad event is its error
    OUTCOME_BUSY,
    OUTCOME_LATE, // expired, or timed out
    OUTCOME_LOST, // with a server that stopped, failed or was not there
    OUTCOME_WRONG,
    OUTCOMES
};

struct ending {
    enum request_outcome outcome;
    size_t bad_events;
    struct sample sample;             // all but the round and the latency
    char message[GBTS_MESSAGE_BYTES]; // for OUTCOME_WRONG
};

// A connection is for one thread at a time.
struct connection_kind {
    // NULL on failure, with the cause in `message`.
    void *(*open)(const struct session_options *session, char message[GBTS_MESSAGE_BYTES]);
    // Never waits. Returns GBTS_OK or an error code.
    int (*send)(void *connection, const struct known_request *known, size_t tag, int timeout_ms);
    // Waits up to `seconds` for a reply, and holds it. False when none came.
    bool (*await)(void *connection, double seconds, size_t *tag);
    // Of the reply that is held.
    void (*judge)(void *connection, const struct request_mix *mix, const struct known_request *known,
                  struct ending *ending);
    void (*close)(void *connection);
};

// Through libgbts, which holds work back from a busy daemon.
extern const struct connection_kind library_connection;
// A bare socket, which goes on sending to a busy daemon. It takes one server, no keys, and requests of one event.
extern const struct connection_kind bare_connection;

// Whether the descriptor became readable within that time. Unlike poll, it can wait less than a millisecond.
bool connection_poll(int descriptor, double seconds);

#endif
