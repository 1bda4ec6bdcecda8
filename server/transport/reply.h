// The two frames of a reply.
#ifndef GBTS_SERVER_TRANSPORT_REPLY_H
#define GBTS_SERVER_TRANSPORT_REPLY_H

#include "server/core/request.h"

// Gives the request this body and the code OK, or refuses it when the body is too large or finds no memory.
// Safe from any thread.
void reply_append_body(struct request *request, const Gbts__ReplyBody *part, bool is_last);
// Sends the outcome as the reply to the request, and takes its body.
void reply_send(void *socket, const struct request *request, struct outcome *outcome);

#endif
