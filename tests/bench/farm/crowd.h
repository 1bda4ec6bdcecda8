// Clients, each with a thread and a connection of its own, that send from a mix of requests and check every reply.
#ifndef GBTS_TESTS_BENCH_FARM_CROWD_H
#define GBTS_TESTS_BENCH_FARM_CROWD_H

#include <stdatomic.h>
#include <stdio.h>

#include "tests/bench/farm/connection.h"

// `due`, `sent` and `ended` count from the start of the rounds.
#define CROWD_TRACE_COLUMNS "client,outcome,due_ms,sent_ms,ended_ms,queue_ms,copy_ms,compute_ms"

struct crowd_options {
    struct load_options load;
    // Requests a second from all clients together, sent at random times whatever the replies do. A latency then runs
    // from when its request was due. 0: each client keeps load.in_flight requests unanswered.
    double rate;
    bool regular;     // at even intervals instead
    uint64_t events;  // stop once this many are sent; 0: at the end of the rounds
    double prompt_ms; // a reply within this time counts as prompt
    bool bare;        // see bare_connection
    FILE *trace;      // gets a row of CROWD_TRACE_COLUMNS for each request, or is NULL
};

// The caller sets the first three, and the rest to zero.
struct crowd {
    struct crowd_options options;
    const struct session_options *session;
    const struct request_mix *mix;

    // Of the whole run, with the warm-up.
    atomic_size_t events_sent, events[OUTCOMES], bad_events;
    size_t clients_served;
    double seconds;
    // The requests that were due during the rounds, and those of them that came back right within prompt_ms.
    atomic_size_t due, prompt;
    // The replies that came during the rounds.
    struct samples right, busy;

    struct sender *senders;
    double start, end; // of the rounds
    atomic_bool failed;
};

// Both give false after a message. Call crowd_free whatever they return.
bool crowd_connect(struct crowd *crowd);
// Returns when every request has ended. A wrong reply is a failure.
bool crowd_run(struct crowd *crowd);
void crowd_free(struct crowd *crowd);

#endif
