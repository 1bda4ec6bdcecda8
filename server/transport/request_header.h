#ifndef GBTS_SERVER_TRANSPORT_REQUEST_HEADER_H
#define GBTS_SERVER_TRANSPORT_REQUEST_HEADER_H

#include "server/core/status.h"

// Fills the request from its header, and checks all that can be checked without looking into the body. False when it
// has been refused; its id is then set if the header could be read.
bool request_read_header(struct request *request, const uint8_t *header, size_t size, size_t frame_count,
                         const struct service_terms *terms);

#endif
