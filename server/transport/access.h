// Who may use the daemon: CURVE, with a list of allowed client keys. All of this belongs to the loop.
#ifndef GBTS_SERVER_TRANSPORT_ACCESS_H
#define GBTS_SERVER_TRANSPORT_ACCESS_H

#include <zmq.h>

#include "proto/keys.h"
#include "server/config/settings.h"
#include "server/core/counters.h"

// All zero lets everyone in.
struct access {
    struct key_pair own;
    struct key_list allowed; // a reload replaces it
    void *handler;           // the socket on which ZeroMQ asks about each new peer
    int descriptor;          // readable when that should be asked for messages
    uint64_t admissions;
    struct counters *counters;
};

static inline bool access_is_restricted(const struct access *access)
{
    return access->allowed.count > 0;
}

// Reads the files of keys, if the settings name any. Even after a failure, end with access_close.
bool access_read(struct access *access, const struct settings *settings, struct failure *failure);
// Must come before the service's socket is bound. On failure zmq_errno says why.
bool access_guard(struct access *access, void *context, void *service);
// Only after the service's socket has been closed.
void access_close(struct access *access);

// Admits or turns away the next peer that waits. False when there is none.
bool access_answer_next(struct access *access);
// For each request, since a connection may outlive its key's place on the list. Once a request has been ignored,
// its connection is noted in *shut_out and ignored for good: only total silence makes its client resend elsewhere.
bool access_allows(struct access *access, const zmq_msg_t *frame, uint64_t *shut_out);

#endif
