// Protobuf whose columns are read where they lie. protobuf-c would allocate and copy each.
// A column is a repeated field of a fixed width, or a field of bytes.
#ifndef GBTS_PROTO_IN_PLACE_H
#define GBTS_PROTO_IN_PLACE_H

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

struct in_place_space {
    char *next; // aligned to 8 bytes
    size_t left;
    bool takes_unaligned; // the caller reads columns only with memcpy
};

// The message's structs lie in the space, and its columns in the bytes. NULL unless the bytes are sound and plain:
// every field known and no string, and every column packed in one piece. protobuf-c is the judge of all others.
void *in_place_read(const ProtobufCMessageDescriptor *descriptor, const uint8_t *bytes, size_t size,
                    struct in_place_space space);

// Packs the message at bytes + offset, with tags and lengths padded so that each column starts a whole number of its
// values from `bytes`. A column of 8-byte values must come first in its message. Returns the offset of the end. With
// NULL for `bytes` it only counts.
size_t in_place_write(const ProtobufCMessage *message, uint8_t *bytes, size_t offset);

#endif
