#include "proto/calibration.h"

#include <stdlib.h>

#include "proto/support/count_of.h"
#include "proto/support/hash.h"

struct column {
    const char *name, *unit;
    float max;
    const float *values;
    size_t length;
};

#define RANGED_COLUMN(name, max, unit) {#name, unit, max, calibration->name, calibration->n_##name},

static bool check_value(const char *name, float value, float min, float max, const char *unit, struct failure *failure)
{
    if (value >= min && value <= max)
        return true;
    return FAILED(failure, "%s is %g, but must be from %g to %g %s", name, value, min, max, unit);
}

static bool check_column(const struct column *column, size_t layer_count, struct failure *failure)
{
    if (column->length > MAX_CALIBRATED_LAYERS)
        return FAILED(failure, "%s has %zu values, but there can be at most %d layers", column->name, column->length,
                      MAX_CALIBRATED_LAYERS);
    if (column->length > 0 && column->length != layer_count)
        return FAILED(failure, "%s has %zu values, but another column has %zu", column->name, column->length,
                      layer_count);
    for (size_t i = 0; i < column->length; i++)
        if (!check_value(column->name, column->values[i], 0, column->max, column->unit, failure))
            return FAILED_IN(failure, "layer %zu", i);
    return true;
}

bool calibration_check(const Gbts__Calibration *calibration, struct failure *failure)
{
    const struct column columns[] = {CALIBRATION_COLUMNS(RANGED_COLUMN)};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (!check_column(&columns[i], calibration_layer_count(calibration), failure))
            return false;
    const Gbts__Beam *beam = calibration->beam;
    const float most = MAX_CALIBRATED_BEAM_MM;
    return (!beam || (check_value("the beam's x", beam->x, -most, most, "mm", failure) &&
                      check_value("the beam's y", beam->y, -most, most, "mm", failure))) &&
           check_value("beam_spread", calibration->beam_spread, 0, most, "mm", failure) &&
           check_value("seeds_per_node", calibration->seeds_per_node, 0, 1, "seeds", failure) &&
           check_value("nodes_per_event", calibration->nodes_per_event, 0, 1e9F, "nodes", failure);
}

size_t calibration_layer_count(const Gbts__Calibration *calibration)
{
    const struct column columns[] = {CALIBRATION_COLUMNS(RANGED_COLUMN)};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (columns[i].length > 0)
            return columns[i].length;
    return 0;
}

bool calibration_fits(const Gbts__Calibration *calibration, size_t layer_count, struct failure *failure)
{
    size_t count = calibration_layer_count(calibration);
    if (count == 0 || count == layer_count)
        return true;
    return FAILED(failure, "it has values for %zu layers, but the geometry has %zu", count, layer_count);
}

uint64_t calibration_hash(uint64_t hash, const Gbts__Calibration *calibration)
{
    hash = hash_number(hash, calibration->beam_spread);
    if (calibration->beam)
        hash = hash_number(hash_number(hash, calibration->beam->x), calibration->beam->y);
    const struct column columns[] = {CALIBRATION_COLUMNS(RANGED_COLUMN)};
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        hash = hash_integer(hash, columns[i].length);
        hash = hash_bytes(hash, columns[i].values, columns[i].length * sizeof *columns[i].values);
    }
    return hash;
}

Gbts__Calibration *calibration_copy(const Gbts__Calibration *calibration)
{
    uint8_t *bytes = malloc(gbts__calibration__get_packed_size(calibration) + 1);
    if (!bytes)
        return NULL;
    Gbts__Calibration *copy = gbts__calibration__unpack(NULL, gbts__calibration__pack(calibration, bytes), bytes);
    free(bytes);
    return copy;
}

void calibration_free(Gbts__Calibration *calibration)
{
    gbts__calibration__free_unpacked(calibration, NULL);
}
