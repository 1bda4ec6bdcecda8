// A request, a ping or a status call, from its submission until its end.
#ifndef GBTS_CLIENT_LIB_FARM_SUBMISSION_H
#define GBTS_CLIENT_LIB_FARM_SUBMISSION_H

#include <pthread.h>

#include "client/lib/message/reply.h"
#include "proto/features.h"

enum {
    HEADER_TAIL_BYTES = 24, // a packed request id, deadline and event count
};

// A caller blocked in gbts_call.
struct waiter {
    pthread_cond_t woken;
    bool ended;
};

struct submission {
    TAILQ_ENTRY(submission) link;
    uint64_t id;
    int64_t deadline;
    int timeout_ms;
    // NULL once it has ended. One that timed out stays in its server's list, because it holds credit until answered.
    gbts_reply *reply;
    struct waiter *waiter; // NULL: it goes to gbts_collect
    bool is_inquiry;       // a ping or status, which goes to one given server and takes no credit
    uint32_t event_count;
    feature_set features;           // that it needs
    uint64_t refused_by, failed_on; // sets of servers: see server_bit
    struct buffer *body;            // kept until the end, so that it could be sent elsewhere
    size_t compact_size;            // above the body's if that has dense events
    size_t header_size;
    uint8_t header[]; // without the fields that each sending sets, and with HEADER_TAIL_BYTES to spare for them
};

TAILQ_HEAD(submission_list, submission);

#endif
