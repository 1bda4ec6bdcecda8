#include "tests/support/snapshot.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_PARTS = 64
};

struct parts {
    size_t count;
    const void *data[MAX_PARTS];
    size_t bytes[MAX_PARTS];
};

struct snapshot {
    size_t bytes[MAX_PARTS];
    char data[];
};

static void add_part(struct parts *parts, const void *data, size_t bytes)
{
    parts->data[parts->count] = data;
    parts->bytes[parts->count++] = bytes;
}

static struct parts parts_of(const struct engine_result *result)
{
    struct parts parts = {0};
    add_part(&parts, &result->status, sizeof result->status);
    add_part(&parts, result->message, strlen(result->message));
    add_part(&parts, &result->counts, sizeof result->counts);
#define ADD_SEED_COLUMN(name, type, length, ...) \
    add_part(&parts, result->seeds.name, result->seeds.name ? sizeof(type) * result->lengths.length : 0);
#define ADD_MEASUREMENT_COLUMN(name, type, length, ...) \
    add_part(&parts, result->measurements.name, result->measurements.name ? sizeof(type) * result->lengths.length : 0);
#define ADD_VERTEX_COLUMN(name, type, length, ...) \
    add_part(&parts, result->vertices.name, result->vertices.name ? sizeof(type) * result->lengths.length : 0);
    SEED_COLUMNS(ADD_SEED_COLUMN)
    MEASUREMENT_COLUMNS(ADD_MEASUREMENT_COLUMN)
    VERTEX_COLUMNS(ADD_VERTEX_COLUMN)
    return parts;
}

struct snapshot *snapshot_take(const struct engine_result *result)
{
    struct parts parts = parts_of(result);
    size_t total = 0;
    for (size_t i = 0; i < parts.count; i++)
        total += parts.bytes[i];
    struct snapshot *snapshot = malloc(sizeof *snapshot + total);
    if (!snapshot)
        return NULL;
    memcpy(snapshot->bytes, parts.bytes, sizeof snapshot->bytes);
    char *place = snapshot->data;
    for (size_t i = 0; i < parts.count; place += parts.bytes[i++])
        if (parts.bytes[i] > 0)
            memcpy(place, parts.data[i], parts.bytes[i]);
    return snapshot;
}

bool snapshot_matches(const struct snapshot *snapshot, const struct engine_result *result)
{
    struct parts parts = parts_of(result);
    if (memcmp(snapshot->bytes, parts.bytes, sizeof parts.bytes) != 0)
        return false;
    const char *place = snapshot->data;
    for (size_t i = 0; i < parts.count; place += parts.bytes[i++])
        if (parts.bytes[i] > 0 && memcmp(place, parts.data[i], parts.bytes[i]) != 0)
            return false;
    return true;
}
