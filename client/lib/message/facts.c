#include "client/lib/message/facts.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

// False for a kind of field that is not a fact.
static bool read_field(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field, struct fact *fact)
{
    const void *value = (const char *)message + field->offset;
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        return false;
    fact->name = field->name;
    switch (field->type) {
    case PROTOBUF_C_TYPE_STRING:
        fact->text = *(const char *const *)value;
        return true;
    case PROTOBUF_C_TYPE_FIXED64:
        snprintf(fact->hash, sizeof fact->hash, "%016" PRIx64, *(const uint64_t *)value);
        fact->text = fact->hash;
        return true;
    case PROTOBUF_C_TYPE_BOOL:
    case PROTOBUF_C_TYPE_UINT32:
        fact->number = *(const uint32_t *)value;
        return true;
    case PROTOBUF_C_TYPE_UINT64:
        fact->number = (double)*(const uint64_t *)value;
        return true;
    case PROTOBUF_C_TYPE_FLOAT:
        fact->number = *(const float *)value;
        return true;
    case PROTOBUF_C_TYPE_DOUBLE:
        fact->number = *(const double *)value;
        return true;
    default:
        return false;
    }
}

static void add_fields(struct facts *facts, const ProtobufCMessageDescriptor *descriptor, const void *message)
{
    for (unsigned i = 0; message && i < descriptor->n_fields; i++)
        facts->count += read_field(message, &descriptor->fields[i], &facts->items[facts->count]);
}

bool facts_gather(struct facts *facts, const Gbts__ReplyBody *body, const Gbts__Versions *versions)
{
    size_t most = gbts__hello__descriptor.n_fields + gbts__versions__descriptor.n_fields +
                  gbts__server_status__descriptor.n_fields;
    facts->items = calloc(most, sizeof *facts->items);
    if (!facts->items)
        return false;
    add_fields(facts, &gbts__hello__descriptor, body->hello);
    add_fields(facts, &gbts__versions__descriptor, versions);
    add_fields(facts, &gbts__server_status__descriptor, body->status);
    return true;
}
