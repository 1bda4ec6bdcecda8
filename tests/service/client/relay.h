// Stands between clients and a real daemon, one request at a time, so that a test can see requests and spoil replies.
#ifndef GBTS_TESTS_SERVICE_CLIENT_RELAY_H
#define GBTS_TESTS_SERVICE_CLIENT_RELAY_H

#include "proto/service.pb-c.h"

// A test may lower the lengths in a reply, and change its numbers.
struct exchange {
    const Gbts__RequestHeader *request_header;
    const Gbts__RequestBody *request;
    Gbts__ReplyHeader *header;
    Gbts__ReplyBody *body;
    unsigned number; // how many requests for seeds or clusters came before
};

enum relay_action {
    RELAY_PASS,
    RELAY_DROP,
    RELAY_TWICE,
    RELAY_CUT_BODY,
    RELAY_NO_BODY,
};

// How many cells it has in the dense form.
static inline size_t dense_cells_of(const Gbts__Event *event)
{
    return event->n_dense > 0 ? event->dense[0] : 0;
}

// It runs in the relay's thread.
typedef enum relay_action relay_hook(struct exchange *exchange);

struct relay;

// The first hook sees the requests for seeds and clusters, and the second the others. Either may be NULL.
struct relay *relay_start(const char *daemon_endpoint, relay_hook *on_work, relay_hook *on_inquiry);
const char *relay_endpoint(const struct relay *relay);
void relay_stop(struct relay *relay);

#endif
