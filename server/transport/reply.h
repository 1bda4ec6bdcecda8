// The two frames of a reply.
#ifndef GBTS_SERVER_TRANSPORT_REPLY_H
#define GBTS_SERVER_TRANSPORT_REPLY_H

#include "server/core/request.h"

// Adds to the reply's body, which the last part makes an OK one. Refuses the request when there is no memory for it.
// Safe from any thread.
void reply_append_body(struct request *request, const Gbts__ReplyBody *part, bool is_last);
// Sends the outcome as the reply to the request, and takes its body.
void reply_send(void *socket, const struct request *request, struct outcome *outcome);

#endif
