// The replies to HELLO and STATUS.
#ifndef GBTS_SERVER_TRANSPORT_INQUIRY_H
#define GBTS_SERVER_TRANSPORT_INQUIRY_H

#include "server/core/status.h"

// The codec's `pack_status`.
void inquiry_answer(struct request *request, const struct status *status);

#endif
