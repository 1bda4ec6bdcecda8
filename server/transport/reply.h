// The two frames of a reply.
#ifndef GBTS_SERVER_TRANSPORT_REPLY_H
#define GBTS_SERVER_TRANSPORT_REPLY_H

#include "server/core/request.h"

// Makes this the body of an OK reply, or refuses the request when there is no memory for it. Safe from any thread.
void reply_pack_body(struct request *request, const Gbts__ReplyBody *body);
// Sends the outcome as the reply to the request, and takes its body.
void reply_send(void *socket, const struct request *request, struct outcome *outcome);

#endif
