// The tags and lengths round an event in a request's body, and round its column of cells.
#ifndef GBTS_CLIENT_LIB_MESSAGE_FRAMING_H
#define GBTS_CLIENT_LIB_MESSAGE_FRAMING_H

#include "client/lib/message/request.h"

// An event lies as: a prefix, its other fields, and then a prefix and its compact or dense column, if it has one.
// Prefixes take the bytes that the compact form needs, so either column starts at the same place.
struct framing {
    size_t fields_offset, fields_size, column_offset;
    size_t compact_size; // of it all
};

struct framing framing_for(size_t fields_size, size_t words);
// Writes the prefixes, and returns the event's size.
size_t framing_write(struct framing framing, bool is_dense, size_t column_size, uint8_t *event);

// Copies an event to `out`, in the compact form if it is dense, and makes its record say so. The offset is the
// caller's.
void framing_copy_as_compact(struct event_record *record, const uint8_t *event, uint8_t *out);

#endif
