// A request's body, counted by reference, so that ZeroMQ can send it without a copy while its owner moves on.
#ifndef GBTS_CLIENT_LIB_MESSAGE_BUFFER_H
#define GBTS_CLIENT_LIB_MESSAGE_BUFFER_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

// Its bytes never change while it has more than one reference. NULL stands for an empty buffer throughout.
struct buffer {
    atomic_size_t references;
    size_t size, capacity;
    uint8_t bytes[];
};

// A part of a buffer.
struct slice {
    struct buffer *buffer;
    size_t offset, size;
};

struct buffer *buffer_retain(struct buffer *buffer);
void buffer_release(struct buffer *buffer);
size_t buffer_size(const struct buffer *buffer);

// Space for `extra` bytes past the end, in a buffer that nobody else holds. The caller adds what it wrote to the size.
// NULL when memory runs out, with the buffer unchanged.
uint8_t *buffer_reserve(struct buffer **buffer, size_t extra);
void buffer_clear(struct buffer **buffer);

#endif
