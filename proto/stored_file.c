#include "proto/stored_file.h"

#include <stdlib.h>

#include "proto/envelope.h"

static bool check_geometry(const ProtobufCMessage *message, struct failure *failure)
{
    return geometry_check((const Gbts__Geometry *)message, failure);
}

static bool check_conditions(const ProtobufCMessage *message, struct failure *failure)
{
    return conditions_check((const Gbts__Conditions *)message, failure);
}

static uint32_t geometry_format_version(const ProtobufCMessage *message)
{
    const Gbts__Geometry *geometry = (const Gbts__Geometry *)message;
    return geometry->field_map || geometry->beam_pipe ? 2 : 1;
}

static uint32_t conditions_format_version(const ProtobufCMessage *message)
{
    return ((const Gbts__Conditions *)message)->calibration ? 2 : 1;
}

static const struct file_kind geometry_kind = {GBTS__STORED_FILE__KIND__GEOMETRY, &gbts__geometry__descriptor,
                                               check_geometry, geometry_format_version};
static const struct file_kind conditions_kind = {GBTS__STORED_FILE__KIND__CONDITIONS, &gbts__conditions__descriptor,
                                                 check_conditions, conditions_format_version};

Gbts__Geometry *geometry_read(const char *path, uint64_t *version, struct failure *failure)
{
    return (Gbts__Geometry *)envelope_read(path, &geometry_kind, version, failure);
}

Gbts__Conditions *conditions_read(const char *path, uint64_t *version, struct failure *failure)
{
    return (Gbts__Conditions *)envelope_read(path, &conditions_kind, version, failure);
}

bool geometry_write(const char *path, const Gbts__Geometry *geometry, uint64_t *version, struct failure *failure)
{
    return envelope_write(path, &geometry_kind, &geometry->base, version, failure);
}

bool conditions_write(const char *path, const Gbts__Conditions *conditions, uint64_t *version, struct failure *failure)
{
    return envelope_write(path, &conditions_kind, &conditions->base, version, failure);
}

void *stored_message_create(const ProtobufCMessageDescriptor *descriptor)
{
    void *message = malloc(descriptor->sizeof_message);
    if (message)
        protobuf_c_message_init(descriptor, message);
    return message;
}

void geometry_free(Gbts__Geometry *geometry)
{
    gbts__geometry__free_unpacked(geometry, NULL);
}

void conditions_free(Gbts__Conditions *conditions)
{
    gbts__conditions__free_unpacked(conditions, NULL);
}
