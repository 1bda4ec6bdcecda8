// How far each layer's true hits lie from the middle of their cells: the drift of charge in the magnetic field.
#ifndef GBTS_CLIENT_CLI_DETECTOR_LEARN_SHIFTS_H
#define GBTS_CLIENT_CLI_DETECTOR_LEARN_SHIFTS_H

#include <stddef.h>

#include "client/cli/detector/true_events.h"
#include "proto/detector.pb-c.h"
#include "proto/failure.h"

struct layer_shift {
    size_t hits;
    double mean[2], spread[2]; // mm, along u and v
    float shift[2];            // the mean, or 0 where the hits cannot tell it from 0
};

// One for each of the geometry's layers, from malloc.
struct layer_shift *learn_shifts(const Gbts__Geometry *geometry, const struct true_events *events,
                                 struct failure *failure);

#endif
