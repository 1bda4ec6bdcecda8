// Modules that should see the same rate of hits: those of one layer and design at the same r and z.
#ifndef GBTS_CLIENT_TOOLKIT_CALIBRATION_RINGS_H
#define GBTS_CLIENT_TOOLKIT_CALIBRATION_RINGS_H

#include "proto/detector.pb-c.h"

struct ring_member {
    size_t module; // an index into the module table
    uint64_t ring;
    double place; // for rings_sort's own use
};

// Takes members with their modules set, numbers their rings, and puts those of each ring, and of each layer,
// together.
void rings_sort(struct ring_member *members, size_t count, const Gbts__Geometry *geometry);

#endif
