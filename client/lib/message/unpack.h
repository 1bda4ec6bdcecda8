// Unpacks messages within a memory budget, so that a small bad one cannot ask for a great deal.
#ifndef GBTS_CLIENT_LIB_MESSAGE_UNPACK_H
#define GBTS_CLIENT_LIB_MESSAGE_UNPACK_H

#include <protobuf-c/protobuf-c.h>
#include <zmq.h>

// A message as it was received.
struct frames {
    zmq_msg_t header, body;
    size_t count; // any other than 2 is a fault
};

void frames_close(struct frames *frames);

// `events` is how many results the message should hold. NULL with GBTS_ERROR_BAD_REPLY or GBTS_ERROR_NO_MEMORY.
void *unpack_frame(const ProtobufCMessageDescriptor *descriptor, zmq_msg_t *frame, size_t events, int *error);
void *unpack_bytes(const ProtobufCMessageDescriptor *descriptor, const void *bytes, size_t size, size_t events,
                   int *error);
// Takes NULL.
void unpack_free(void *message);

#endif
