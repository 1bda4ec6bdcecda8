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

// Protobuf lets a length have more bytes than it needs.
static void write_prefix(uint8_t *out, unsigned field, size_t length)
{
    out[0] = (uint8_t)(field << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
    for (size_t i = 1; i < FRAMING_PREFIX_BYTES; i++, length >>= VARINT_BITS)
        out[i] = (uint8_t)(length % VARINT_MORE | (i + 1 < FRAMING_PREFIX_BYTES ? VARINT_MORE : 0));
}

size_t framing_fields_offset(size_t column_size)
{
    return column_size > 0 ? FRAMING_COLUMN_OFFSET + column_size : FRAMING_PREFIX_BYTES;
}

size_t framing_write(bool is_dense, size_t column_size, size_t fields_size, uint8_t *event)
{
    size_t size = framing_fields_offset(column_size) + fields_size;
    write_prefix(event, BODY_FIELD_EVENTS, size - FRAMING_PREFIX_BYTES);
    if (column_size > 0)
        write_prefix(event + FRAMING_PREFIX_BYTES, is_dense ? EVENT_FIELD_DENSE : EVENT_FIELD_COMPACT, column_size);
    return size;
}

void framing_copy_as_compact(struct event_record *record, const uint8_t *event, uint8_t *out)
{
    if (!record->is_dense) {
        memcpy(out, event, record->size);
        return;
    }
    size_t fields_offset = record->size - record->fields_size, compact_size = record->inputs * sizeof(uint32_t);
    // The library wrote the column, so it is sound.
    struct dense_column column = {event + FRAMING_COLUMN_OFFSET,
                                  (uint32_t)((fields_offset - FRAMING_COLUMN_OFFSET) / sizeof(uint32_t)),
                                  (uint32_t)record->inputs};
    dense_decode(column, out + FRAMING_COLUMN_OFFSET, &(struct failure){0});
    memcpy(out + framing_fields_offset(compact_size), event + fields_offset, record->fields_size);
    record->size = framing_write(false, compact_size, record->fields_size, out);
    record->is_dense = false;
}
