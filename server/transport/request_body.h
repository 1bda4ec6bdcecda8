// Gives a request's events to a slot. Their columns may stay in the body, which must then last until they have run.
#ifndef GBTS_SERVER_TRANSPORT_REQUEST_BODY_H
#define GBTS_SERVER_TRANSPORT_REQUEST_BODY_H

#include "server/core/codec.h"

// The most that a body with packed columns takes in a slot beyond its own size.
size_t request_body_overhead(uint32_t event_count);
// The most events whose overhead stays within a quarter of an input buffer.
uint32_t request_body_max_events(size_t input_bytes);

// The codec's `unpack`.
enum unpacking request_unpack_body(struct request *request, struct engine_slot *slot, struct engine_event *events,
                                   uint64_t *event_ids);

// For a protobuf-c allocator whose memory is given back all at once.
void free_nothing(void *data, void *memory);

#endif
