// The StoredFile around the one message of each of our binary files. Safe from any thread.
#ifndef GBTS_PROTO_ENVELOPE_H
#define GBTS_PROTO_ENVELOPE_H

#include "proto/detector.pb-c.h"
#include "proto/support/failure.h"

enum {
    ENVELOPE_BYTES = 24, // the most that it adds to its message
};

struct file_kind {
    Gbts__StoredFile__Kind kind;
    const ProtobufCMessageDescriptor *descriptor;
    bool (*check)(const ProtobufCMessage *message, struct failure *failure);
    // The oldest that can hold the message, so that older programs read all that they can honour. NULL: always 1.
    uint32_t (*format_version)(const ProtobufCMessage *message);
};

// Bytes that need not come from a plain file. *got is less than `size` only at their end.
struct byte_reader {
    bool (*read)(void *context, void *buffer, size_t size, size_t *got, struct failure *failure);
    void *context;
};

// A message from malloc that has passed its check, or NULL with a failure that names the file. `version` may be NULL.
ProtobufCMessage *envelope_read(const char *path, const struct file_kind *kind, uint64_t *version,
                                struct failure *failure);
// The same, but a failure does not name the file.
ProtobufCMessage *envelope_read_from(struct byte_reader reader, const struct file_kind *kind, uint64_t *version,
                                     struct failure *failure);
bool envelope_write(const char *path, const struct file_kind *kind, const ProtobufCMessage *message, uint64_t *version,
                    struct failure *failure);

// Whether these first bytes of a file hold the mark of ours.
bool envelope_has_mark(const uint8_t *head, size_t size);

#endif
