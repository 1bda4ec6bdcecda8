#include "client/lib/message/framing.h"

#include <string.h>

#include "proto/dense.h"

enum {
    BODY_FIELD_EVENTS = 1,
    EVENT_FIELD_COMPACT = 4,
    EVENT_FIELD_DENSE = 13,
    VARINT_BITS = 7,
    VARINT_MORE = 0x80,
};

static size_t prefix_size(size_t length)
{
    size_t size = 2;
    while (length >>= VARINT_BITS)
        size++;
    return size;
}

// Protobuf lets a length have more bytes than it needs.
static void write_prefix(uint8_t *out, size_t size, unsigned field, size_t length)
{
    out[0] = (uint8_t)(field << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
    for (size_t i = 1; i < size; i++, length >>= VARINT_BITS)
        out[i] = (uint8_t)(length % VARINT_MORE | (i + 1 < size ? VARINT_MORE : 0));
}

struct framing framing_for(size_t fields_size, size_t words)
{
    size_t column_size = words * sizeof(uint32_t), before_column = fields_size + (words ? prefix_size(column_size) : 0);
    size_t prefix = prefix_size(before_column + column_size);
    return (struct framing){prefix, fields_size, prefix + before_column, prefix + before_column + column_size};
}

size_t framing_write(struct framing framing, bool is_dense, size_t column_size, uint8_t *event)
{
    size_t size = framing.column_offset + column_size, fields_end = framing.fields_offset + framing.fields_size;
    write_prefix(event, framing.fields_offset, BODY_FIELD_EVENTS, size - framing.fields_offset);
    if (column_size > 0)
        write_prefix(event + fields_end, framing.column_offset - fields_end,
                     is_dense ? EVENT_FIELD_DENSE : EVENT_FIELD_COMPACT, column_size);
    return size;
}

void framing_copy_as_compact(struct event_record *record, const uint8_t *event, uint8_t *out)
{
    if (!record->is_dense) {
        memcpy(out, event, record->size);
        return;
    }
    struct framing framing = framing_for(record->fields_size, record->inputs);
    // The library wrote the column, so it is sound.
    struct dense_column column = {event + framing.column_offset,
                                  (uint32_t)((record->size - framing.column_offset) / sizeof(uint32_t)),
                                  (uint32_t)record->inputs};
    dense_decode(column, mempcpy(out, event, framing.column_offset), &(struct failure){0});
    record->size = framing_write(framing, false, record->inputs * sizeof(uint32_t), out);
    record->is_dense = false;
}
