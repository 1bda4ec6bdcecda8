// The tags and lengths round an event in a request's body, and round its column of cells.
#ifndef GBTS_CLIENT_LIB_MESSAGE_FRAMING_H
#define GBTS_CLIENT_LIB_MESSAGE_FRAMING_H

#include "client/lib/message/request.h"

// An event lies as: a prefix, a prefix and its compact or dense column if it has one, and then its other fields. A
// prefix has a fixed size, so the column can be written before anything else is known.
enum {
    FRAMING_PREFIX_BYTES = 6,
    FRAMING_COLUMN_OFFSET = 2 * FRAMING_PREFIX_BYTES,
};

size_t framing_fields_offset(size_t column_size);
// Writes the prefixes, and returns the event's size.
size_t framing_write(bool is_dense, size_t column_size, size_t fields_size, uint8_t *event);

// Copies an event to `out`, in the compact form if it is dense, and makes its record say so. The offset is the
// caller's.
void framing_copy_as_compact(struct event_record *record, const uint8_t *event, uint8_t *out);

#endif
