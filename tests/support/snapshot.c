#include "tests/support/snapshot.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_PARTS = 32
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
    parts->bytes[parts->count++] = data ? bytes : 0;
}

static struct parts parts_of(const struct engine_result *result)
{
    const struct engine_seeds *seeds = &result->seeds;
    const struct engine_measurements *found = &result->measurements;
    const void *by_seed[] = {seeds->quality, seeds->q_over_pt, seeds->phi, seeds->eta,
                             seeds->z0,      seeds->d0,        seeds->chi2};
    const void *by_hit[] = {seeds->hit_x, seeds->hit_y, seeds->hit_z, seeds->hit_source};
    const void *by_measurement[] = {found->cells, found->u, found->v, found->var_u, found->var_v,
                                    found->width, found->x, found->y, found->z};
    const size_t word = sizeof(uint32_t);
    struct parts parts = {0};
    add_part(&parts, &result->status, sizeof result->status);
    add_part(&parts, result->message, strlen(result->message));
    add_part(&parts, &result->counts, sizeof result->counts);
    for (size_t i = 0; i < sizeof by_seed / sizeof *by_seed; i++)
        add_part(&parts, by_seed[i], word * seeds->count);
    add_part(&parts, seeds->covariance, word * seeds->count * ENGINE_COVARIANCE_VALUES);
    add_part(&parts, seeds->hit_start, word * (seeds->count + 1));
    for (size_t i = 0; i < sizeof by_hit / sizeof *by_hit; i++)
        add_part(&parts, by_hit[i], word * seeds->hit_count);
    add_part(&parts, found->module, sizeof *found->module * found->count);
    for (size_t i = 0; i < sizeof by_measurement / sizeof *by_measurement; i++)
        add_part(&parts, by_measurement[i], word * found->count);
    add_part(&parts, found->cell_start, word * (found->count + 1));
    add_part(&parts, found->cell_index, found->cell_start ? word * found->cell_start[found->count] : 0);
    add_part(&parts, found->cell_label, word * result->counts.cells);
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
