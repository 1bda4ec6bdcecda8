#include "client/lib/message/buffer.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct buffer *buffer_retain(struct buffer *buffer)
{
    if (buffer)
        atomic_fetch_add(&buffer->references, 1);
    return buffer;
}

void buffer_release(struct buffer *buffer)
{
    if (buffer && atomic_fetch_sub(&buffer->references, 1) == 1)
        free(buffer);
}

size_t buffer_size(const struct buffer *buffer)
{
    return buffer ? buffer->size : 0;
}

static bool is_unshared(struct buffer *buffer)
{
    return buffer && atomic_load(&buffer->references) == 1;
}

uint8_t *buffer_reserve(struct buffer **buffer, size_t extra)
{
    struct buffer *old = *buffer;
    size_t size = buffer_size(old);
    bool unshared = is_unshared(old);
    if (unshared && old->capacity - size >= extra)
        return old->bytes + size;

    size_t capacity = 2 * size + extra;
    struct buffer *grown = realloc(unshared ? old : NULL, sizeof *grown + capacity);
    if (!grown)
        return NULL;
    if (old && !unshared) {
        memcpy(grown->bytes, old->bytes, size);
        buffer_release(old);
    }
    atomic_init(&grown->references, 1);
    grown->size = size;
    grown->capacity = capacity;
    *buffer = grown;
    return grown->bytes + size;
}

void buffer_clear(struct buffer **buffer)
{
    if (is_unshared(*buffer)) {
        (*buffer)->size = 0;
        return;
    }
    buffer_release(*buffer);
    *buffer = NULL;
}
