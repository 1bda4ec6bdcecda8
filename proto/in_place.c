#include "proto/in_place.h"

#include <stdalign.h>
#include <string.h>
#include <sys/param.h>

enum {
    WIDEST_VALUE = 8,
    VARINT_BYTES = 5,    // the most for a tag or a length
    USUAL_PREFIX = 8,    // a padded tag and length
    MOST_SHIFT = 2,      // by which a prefix can be longer or shorter
    STRUCT_BYTES = 1024, // more than any message's struct
};

// A number, or else bytes.
struct wire_field {
    uint32_t id, type;
    uint32_t number;
    const uint8_t *data;
    size_t size;
};

struct cursor {
    const uint8_t *at, *end;
};

#define MEMBER(type, message, offset) ((type *)((char *)(message) + (offset)))

// 0 for a type whose bytes on the wire are not those in memory.
static size_t fixed_width(const ProtobufCFieldDescriptor *field)
{
    if (__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
        return 0;
    if (field->type == PROTOBUF_C_TYPE_FIXED32 || field->type == PROTOBUF_C_TYPE_FLOAT)
        return sizeof(uint32_t);
    return field->type == PROTOBUF_C_TYPE_FIXED64 ? sizeof(uint64_t) : 0;
}

static bool is_repeated(const ProtobufCFieldDescriptor *field)
{
    return field->label == PROTOBUF_C_LABEL_REPEATED;
}

static bool read_varint(struct cursor *cursor, uint32_t *value)
{
    uint64_t sum = 0;
    for (unsigned i = 0; i < VARINT_BYTES && cursor->at < cursor->end; i++) {
        uint8_t byte = *cursor->at++;
        sum |= (uint64_t)(byte & 0x7f) << 7 * i;
        *value = (uint32_t)sum;
        if (byte < 0x80)
            return sum <= UINT32_MAX;
    }
    return false;
}

static bool read_field(struct cursor *cursor, struct wire_field *field)
{
    uint32_t tag;
    if (!read_varint(cursor, &tag))
        return false;
    *field = (struct wire_field){.id = tag >> 3, .type = tag & 7};
    if (field->type == PROTOBUF_C_WIRE_TYPE_VARINT)
        return read_varint(cursor, &field->number);
    if (field->type == PROTOBUF_C_WIRE_TYPE_32BIT || field->type == PROTOBUF_C_WIRE_TYPE_64BIT)
        field->size = field->type == PROTOBUF_C_WIRE_TYPE_32BIT ? sizeof(uint32_t) : sizeof(uint64_t);
    else if (field->type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED && read_varint(cursor, &field->number))
        field->size = field->number;
    else
        return false;
    if (field->size > (size_t)(cursor->end - cursor->at))
        return false;
    field->data = cursor->at;
    cursor->at += field->size;
    return true;
}

static void *take(struct in_place_space *space, size_t bytes)
{
    bytes = (bytes + WIDEST_VALUE - 1) / WIDEST_VALUE * WIDEST_VALUE;
    if (bytes > space->left)
        return NULL;
    space->left -= bytes;
    space->next += bytes;
    return space->next - bytes;
}

static bool read_scalar(void *member, const ProtobufCFieldDescriptor *field, const struct wire_field *wire)
{
    bool is_varint = wire->type == PROTOBUF_C_WIRE_TYPE_VARINT;
    if (is_varint && (field->type == PROTOBUF_C_TYPE_UINT32 || field->type == PROTOBUF_C_TYPE_ENUM))
        memcpy(member, &wire->number, sizeof wire->number);
    else if (!is_varint && wire->size == fixed_width(field))
        memcpy(member, wire->data, wire->size);
    else
        return false;
    return true;
}

static bool read_column(void *message, const ProtobufCFieldDescriptor *field, const struct wire_field *wire,
                        bool takes_unaligned)
{
    if (field->type == PROTOBUF_C_TYPE_BYTES && !is_repeated(field)) {
        *MEMBER(ProtobufCBinaryData, message, field->offset) =
            (ProtobufCBinaryData){wire->size, wire->size ? (uint8_t *)wire->data : NULL};
        return true;
    }
    size_t width = fixed_width(field), *count = MEMBER(size_t, message, field->quantifier_offset);
    if (!is_repeated(field) || width == 0 || *count > 0 || wire->size % width != 0 ||
        !(takes_unaligned || (uintptr_t)wire->data % width == 0))
        return false;
    *count = wire->size / width;
    *MEMBER(const void *, message, field->offset) = *count ? wire->data : NULL;
    return true;
}

// Where the pointer to the field's next message goes. `rest` is what follows that one. NULL if it has no place.
static void **place_of_child(void *message, const ProtobufCFieldDescriptor *field, struct cursor rest,
                             struct in_place_space *space)
{
    void **member = MEMBER(void *, message, field->offset);
    if (!is_repeated(field))
        return *member ? NULL : member;
    if (!*member) {
        size_t count = 1;
        for (struct wire_field wire; read_field(&rest, &wire);)
            count += wire.id == field->id;
        *member = take(space, count * sizeof(void *));
    }
    return *member ? (void **)*member + (*MEMBER(size_t, message, field->quantifier_offset))++ : NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): the schema has no cycles.
static void *read_message(const ProtobufCMessageDescriptor *descriptor, struct cursor cursor,
                          struct in_place_space *space)
{
    void *message = take(space, descriptor->sizeof_message);
    if (!message)
        return NULL;
    protobuf_c_message_init(descriptor, message);
    for (bool good = true; good;) {
        struct wire_field wire;
        if (cursor.at == cursor.end)
            return message;
        const ProtobufCFieldDescriptor *field =
            read_field(&cursor, &wire) ? protobuf_c_message_descriptor_get_field(descriptor, wire.id) : NULL;
        if (!field)
            break;
        if (wire.type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) {
            good = !is_repeated(field) && read_scalar(MEMBER(void, message, field->offset), field, &wire);
        } else if (field->type != PROTOBUF_C_TYPE_MESSAGE) {
            good = read_column(message, field, &wire, space->takes_unaligned);
        } else {
            void **child = place_of_child(message, field, cursor, space);
            if (child)
                *child = read_message(field->descriptor, (struct cursor){wire.data, cursor.at}, space);
            good = child && *child;
        }
    }
    return NULL;
}

void *in_place_read(const ProtobufCMessageDescriptor *descriptor, const uint8_t *bytes, size_t size,
                    struct in_place_space space)
{
    return read_message(descriptor, (struct cursor){bytes, size ? bytes + size : bytes}, &space);
}

static void write_varint(uint8_t *out, size_t value, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++, value >>= 7)
        out[i] = (uint8_t)((value & 0x7f) | (i + 1 < bytes ? 0x80 : 0));
}

// Where the field's contents start: as near to that alignment as its prefix can bring them.
static size_t after_prefix(const ProtobufCFieldDescriptor *field, size_t offset, size_t alignment)
{
    size_t past = offset % alignment, ahead = alignment - past, usual = offset + USUAL_PREFIX;
    // A tag from 16 on takes two bytes.
    size_t most_back = field->id < 16 ? MOST_SHIFT : MOST_SHIFT - 1;
    return past < ahead ? usual - MIN(past, most_back) : usual + MIN(ahead, MOST_SHIFT);
}

// The contents lie from `start` to `end`, and the prefix fills what is before them from `offset` on.
static void write_prefix(const ProtobufCFieldDescriptor *field, uint8_t *bytes, size_t offset, size_t start, size_t end)
{
    if (!bytes)
        return;
    write_varint(bytes + offset, field->id << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED, start - offset - VARINT_BYTES);
    write_varint(bytes + start - VARINT_BYTES, end - start, VARINT_BYTES);
}

// Each of these two takes the field out of the message, and returns the offset of its end.
static size_t move_column(void *message, const ProtobufCFieldDescriptor *field, uint8_t *bytes, size_t offset)
{
    size_t *count = MEMBER(size_t, message, field->quantifier_offset), size = *count * fixed_width(field);
    if (size == 0)
        return offset;
    size_t start = after_prefix(field, offset, fixed_width(field));
    write_prefix(field, bytes, offset, start, start + size);
    if (bytes)
        memcpy(bytes + start, *MEMBER(void *, message, field->offset), size);
    *count = 0;
    return start + size;
}

// NOLINTNEXTLINE(misc-no-recursion): the schema has no cycles.
static size_t move_children(void *message, const ProtobufCFieldDescriptor *field, uint8_t *bytes, size_t offset)
{
    void **member = MEMBER(void *, message, field->offset), **children = is_repeated(field) ? *member : member;
    if (!*member)
        return offset;
    size_t one = 1, *count = is_repeated(field) ? MEMBER(size_t, message, field->quantifier_offset) : &one;
    for (size_t i = 0; i < *count; i++) {
        size_t start = after_prefix(field, offset, WIDEST_VALUE), end = in_place_write(children[i], bytes, start);
        write_prefix(field, bytes, offset, start, end);
        offset = end;
    }
    *count = 0;
    *member = NULL;
    return offset;
}

// NOLINTNEXTLINE(misc-no-recursion): the schema has no cycles.
size_t in_place_write(const ProtobufCMessage *message, uint8_t *bytes, size_t offset)
{
    const ProtobufCMessageDescriptor *descriptor = message->descriptor;
    alignas(WIDEST_VALUE) char rest[STRUCT_BYTES];
    if (descriptor->sizeof_message <= sizeof rest) {
        message = memcpy(rest, message, descriptor->sizeof_message);
        for (const ProtobufCFieldDescriptor *field = descriptor->fields;
             field < descriptor->fields + descriptor->n_fields; field++)
            if (field->type == PROTOBUF_C_TYPE_MESSAGE)
                offset = move_children(rest, field, bytes, offset);
            else if (is_repeated(field))
                offset = move_column(rest, field, bytes, offset);
    }
    return offset +
           (bytes ? protobuf_c_message_pack(message, bytes + offset) : protobuf_c_message_get_packed_size(message));
}
