// A reply is made when its request is submitted, so that ending a request needs no memory and cannot fail.
#ifndef GBTS_CLIENT_LIB_MESSAGE_REPLY_H
#define GBTS_CLIENT_LIB_MESSAGE_REPLY_H

#include <sys/queue.h>

#include "client/lib/message/facts.h"
#include "client/lib/message/outcome.h"
#include "client/lib/message/result.h"
#include "client/lib/message/unpack.h"
#include "client/lib/message/versions.h"

// The reply to one event that was sent alone.
struct single_reply {
    bool answered;
    zmq_msg_t frame;
    Gbts__ReplyBody *body; // once it is opened
};

// A request whose events are sent one at a time: see farm/retry.c.
struct split {
    size_t current;
    bool any_answered;
    struct versions versions;    // of all that are answered
    struct outcome failure;      // of the others, once it is opened
    struct single_reply items[]; // one for each result
};

struct gbts_reply {
    STAILQ_ENTRY(gbts_reply) link;
    void *tag;
    Gbts__Call call;
    struct expectation expected;

    struct outcome outcome; // until the request ends, that of its last try
    uint32_t failed_tries, busy_replies;
    struct split *split; // NULL while the request goes whole
    size_t server, sent_bytes, received_bytes;
    Gbts__Versions versions;
    Gbts__Timing timing;
    float beam_x, beam_y; // the request's, until a server names the one that it used
    zmq_msg_t frame;
    Gbts__ReplyBody *body; // once it is opened
    void *in_place;        // not NULL: the body's structs lie here, and its columns in the frame

    struct facts facts;
    size_t result_count;
    gbts_result results[];
};

// `request` is NULL for a ping or a status. NULL when memory runs out.
gbts_reply *reply_create(Gbts__Call call, const gbts_request *request, void *tag);
// Keeps the header's values and the body's frame. Cheap, as it runs under the client's lock.
void reply_take_frames(gbts_reply *reply, const Gbts__ReplyHeader *header, struct frames *frames);
void reply_take_beam(gbts_reply *reply, const Gbts__ReplyHeader *header);
// Unpacks and checks the body of an ended reply, and gives every event its status. Returns the reply's code.
int reply_open(gbts_reply *reply);

#endif
