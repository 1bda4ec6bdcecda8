// What is known of a detector, with uncertainties. detector.proto's Calibration defines the quantities.
#ifndef GBTS_CLIENT_TOOLKIT_CALIBRATION_DETECTOR_VALUES_H
#define GBTS_CLIENT_TOOLKIT_CALIBRATION_DETECTOR_VALUES_H

#include <math.h>
#include <stdbool.h>

#include "proto/calibration.h"

enum {
    MIN_TRACKS = 30 // fewer measure nothing
};

// Without an error, the value is only assumed.
struct estimate {
    double value, error;
};

#define ASSUMED(value) ((struct estimate){value, NAN})

static inline bool is_measured(struct estimate estimate)
{
    return !isnan(estimate.error);
}

// The root of an estimated square. Its error is the step upward, which stays finite at 0.
static inline struct estimate estimate_root(struct estimate square)
{
    double root = sqrt(fmax(square.value, 0));
    return (struct estimate){root, sqrt(root * root + square.error) - root};
}

static inline double clamp_beam(double coordinate)
{
    return fmin(fmax(coordinate, -MAX_CALIBRATED_BEAM_MM), MAX_CALIBRATED_BEAM_MM);
}

// In the order of CALIBRATION_COLUMNS. The first two also number the planes in which a track is fitted.
enum layer_quantity {
    ERROR_ACROSS,
    ERROR_ALONG,
    MATERIAL,
    LENGTH_SPREAD,
    LAYER_QUANTITIES,
    PLANES = MATERIAL,
};

struct quantity_description {
    const char *name;
    double max;
};

extern const struct quantity_description layer_quantities[LAYER_QUANTITIES];

struct layer_values {
    size_t hits; // on the tracks that were used
    struct estimate of[LAYER_QUANTITIES];
};

struct detector_values {
    struct estimate beam[2], beam_spread, seeds_per_node;
    double nodes_per_event; // of the events that gave seeds_per_node
    size_t layer_count;
    struct layer_values *layers;
};

// Assumes the values of `stored`, which may be NULL, and else the geometry's material. False when memory runs out.
// Either way the caller frees *found.
bool detector_values_create(struct detector_values *found, const Gbts__Geometry *geometry,
                            const Gbts__Calibration *stored);
// Both are of one geometry.
void detector_values_copy(struct detector_values *to, const struct detector_values *from);
void detector_values_free(struct detector_values *found);

// Puts the measured values, or all, into a message whose parts come from malloc. Its other values stay. False when
// memory runs out.
bool detector_values_store(const struct detector_values *found, bool with_assumed, Gbts__Calibration *stored);

#endif
