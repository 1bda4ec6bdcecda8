// The geometry and conditions files: a StoredFile envelope around one message. All of this is safe from any thread.
#ifndef GBTS_PROTO_STORED_FILE_H
#define GBTS_PROTO_STORED_FILE_H

#include <stdint.h>

#include "proto/detector.pb-c.h"
#include "proto/support/failure.h"

enum {
    MAX_FIELD_MAP_POINTS = 1 << 21
};

// Reading gives a message that has passed its check, or NULL with a failure that names the file. version may be NULL;
// it gets the checksum by which replies name the file. Free the message with the matching function below.
Gbts__Geometry *geometry_read(const char *path, uint64_t *version, struct failure *failure);
Gbts__Conditions *conditions_read(const char *path, uint64_t *version, struct failure *failure);

// Writing checks the message first, and replaces the file at once or not at all. version may be NULL.
bool geometry_write(const char *path, const Gbts__Geometry *geometry, uint64_t *version, struct failure *failure);
bool conditions_write(const char *path, const Gbts__Conditions *conditions, uint64_t *version, struct failure *failure);

// A message from malloc with no field set, for building one that the functions below can free. NULL without memory.
void *stored_message_create(const ProtobufCMessageDescriptor *descriptor);

// For any message whose every part came from malloc. NULL does nothing.
void geometry_free(Gbts__Geometry *geometry);
void conditions_free(Gbts__Conditions *conditions);

// After this check every column has its full length, every index is in range and every number is finite.
bool geometry_check(const Gbts__Geometry *geometry, struct failure *failure);
// Checks the column lengths and the calibration. Whether the modules, channels and layers exist depends on a geometry,
// and is not checked.
bool conditions_check(const Gbts__Conditions *conditions, struct failure *failure);

#endif
