// The settings from which a geometry is derived.
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_DERIVATION_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_DERIVATION_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

// Tesla. The daemon takes no field at all, or one of a size between these.
#define MIN_FIELD 0.1F
#define MAX_FIELD 20.0F

// Beyond these a float cannot tell codes apart.
#define MAX_CODE_BITS 24

static inline bool field_is_too_weak(double field)
{
    return field != 0 && fabsf((float)field) < MIN_FIELD;
}

struct derivation {
    const char *name;
    double field;          // tesla
    double z0;             // mm: links serve the tracks that start this near the origin along z
    double max_pitch;      // mm: a module with a larger mean pitch along either axis gives no seeds
    double layer_gap;      // mm: modules this near in the r-z plane share a layer
    double eta_bin_width;  // about
    double material;       // radiation lengths of a layer
    double max_activation; // what the compact form must be able to hold
    uint64_t charge_bits;  // of a code that saturates at max_activation; 0: all that the channels leave
    uint64_t min_layers;   // a link jumps a layer where the track keeps this many without it
};

#endif
