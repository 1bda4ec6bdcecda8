// The requests that a benchmark sends over and over, and the results that they must get.
#ifndef GBTS_CLIENT_CLI_BENCH_WORKLOAD_H
#define GBTS_CLIENT_CLI_BENCH_WORKLOAD_H

#include "client/cli/remote/event_input.h"

enum packing {
    PACK_ONCE,
    PACK_WORDS, // every request anew, by gbts_request_add_compact
    PACK_CELLS, // the same by gbts_request_add_cells
};

struct workload_options {
    struct request_options request;
    uint64_t batch;
    enum packing packing;
    bool keep_order, all_modules, stages;
};

// Any threads may use one once it is made.
struct workload {
    const struct workload_options *options;
    size_t listed_count;     // events, with folders expanded
    gbts_reply **references; // by the event's number: its reply when sent alone, or NULL if it failed
    size_t event_count;      // those that did not fail
    size_t cells, seeds;     // summed over them
    struct event_input *inputs;
    struct event_words *words; // for PACK_WORDS

    size_t request_count;
    gbts_request **requests; // for PACK_ONCE
};

// Returns an enum exit_status. After EXIT_BAD_INPUT there may still be requests, made of the events that are good.
// Either way the caller frees *workload.
int workload_make(struct workload *workload, const struct workload_options *options,
                  const struct session_options *session, gbts_client *client, const struct event_list *events);
void workload_free(struct workload *workload);

// Both return a code of the library. The first makes an empty request, which the caller frees whatever the code. The
// second replaces its events by those of the workload's request of that number.
int workload_start_request(const struct workload *workload, gbts_client *client, gbts_request **request);
int workload_fill(const struct workload *workload, size_t number, gbts_request *request);

// Whether a good result has the very bytes that its event got when it was sent alone.
bool workload_confirms(const struct workload *workload, const gbts_result *result);

#endif
