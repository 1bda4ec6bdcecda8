// The tracks that a calibration is measured from. service.proto's Seeds defines their values.
#ifndef GBTS_CLIENT_TOOLKIT_CALIBRATION_TRACK_SAMPLE_H
#define GBTS_CLIENT_TOOLKIT_CALIBRATION_TRACK_SAMPLE_H

#include <stdint.h>

#include "client/toolkit/calibration/detector_values.h"
#include "client/toolkit/results/event_result.h"

enum {
    MIN_TRACK_HITS = 4,
    MAX_TRACK_HITS = 16, // further ones are left out
    // More would cost time, and gain less than the model's own faults.
    MAX_SAMPLE_TRACKS = 10000,
};

struct sample_hit {
    uint32_t layer;
    float path, residual[PLANES], variance[PLANES], scattering, length_residual;
};

struct sample_track {
    float q_over_pt, phi, eta, d0;
    size_t hit_count;
    struct sample_hit hits[MAX_TRACK_HITS];
};

// All zero, but for is_bent, is empty. The owner frees `tracks`.
struct track_sample {
    bool is_bent; // by a field
    size_t count, capacity;
    struct sample_track *tracks;
};

// Takes the seeds of one event, which have residuals. Where they outnumber the room left, it takes them evenly. Seeds
// with a value that is not finite or a layer beyond the count are left out. False when memory runs out.
bool track_sample_add(struct track_sample *sample, const struct seed_columns *seeds, size_t layer_count);

// The pT floor that the tracks were sought with, roughly. A few lie below it. There must be tracks, and a field.
double track_sample_floor(const struct track_sample *sample);

// Sorts the values, and gives the one with that share of them before it. There must be at least one.
double quantile(double *values, size_t count, double share);

#endif
