// A Calibration, whether from a conditions file or as a request's trial. Safe from any thread.
#ifndef GBTS_PROTO_CALIBRATION_H
#define GBTS_PROTO_CALIBRATION_H

#include "proto/columns.h"
#include "proto/detector.pb-c.h"
#include "proto/support/failure.h"

enum {
    MAX_CALIBRATED_BEAM_MM = 20, // of its x, its y and its spread
    MAX_CALIBRATED_LAYERS = 1024,
};

// After this check every value is in its range, and every column is empty or has calibration_layer_count values.
bool calibration_check(const Gbts__Calibration *calibration, struct failure *failure);
// 0 when all columns are empty.
size_t calibration_layer_count(const Gbts__Calibration *calibration);
// Whether one that has passed its check suits a geometry of so many layers.
bool calibration_fits(const Gbts__Calibration *calibration, size_t layer_count, struct failure *failure);

// Continues a hash with every value that can change a result.
uint64_t calibration_hash(uint64_t hash, const Gbts__Calibration *calibration);

// Every part of the copy comes from malloc. NULL without memory.
Gbts__Calibration *calibration_copy(const Gbts__Calibration *calibration);
// NULL does nothing.
void calibration_free(Gbts__Calibration *calibration);

#endif
