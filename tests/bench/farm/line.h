// How one of a crowd's clients reaches the daemon, and what it learns of each request.
#ifndef GBTS_TESTS_BENCH_FARM_LINE_H
#define GBTS_TESTS_BENCH_FARM_LINE_H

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

// A line is for one thread at a time.
struct line_kind {
    // NULL on failure, with the cause in `message`.
    void *(*open)(const struct session_options *session, char message[GBTS_MESSAGE_BYTES]);
    // Never waits. Returns GBTS_OK or an error code.
    int (*send)(void *line, const struct known_request *known, size_t tag, int timeout_ms);
    // Waits up to `seconds` for a reply, and holds it. False when none came.
    bool (*await)(void *line, double seconds, size_t *tag);
    // Of the reply that is held.
    void (*judge)(void *line, const struct request_mix *mix, const struct known_request *known, struct ending *ending);
    void (*close)(void *line);
};

// Through libgbts, which holds work back from a busy daemon.
extern const struct line_kind library_line;
// A bare socket, which sends whatever the daemon says. It takes one server, no keys, and requests of one event.
extern const struct line_kind bare_line;

// Whether the descriptor became readable within that time. It has no lower limit of a millisecond.
bool line_poll(int descriptor, double seconds);

#endif
