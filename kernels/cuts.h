// The cuts of one round of an event: the settings, scaled for its pT floor and field, and its regions.
#ifndef GBTS_KERNELS_CUTS_H
#define GBTS_KERNELS_CUTS_H

#include "kernels/detector.h"
#include "kernels/settings.h"

// A track of pT MeV in B tesla has the curvature CURVATURE_PER_TESLA * B / pT, in 1/mm.
#define CURVATURE_PER_TESLA 0.299792458F

struct region {
    float eta_min, eta_max, z_min, z_max;
    float tau_min, tau_max; // a little wider than the range in eta, since tracks scatter
    uint32_t phi_centre;    // an azimuth
    float phi_half_width;
};

struct cuts {
    struct physics physics; // with the request's pT floor, and what the geometry gives
    float max_k;            // of an edge that points at the beam: dphi/dr, which is half the curvature
    float max_curvature;    // of a track at the floor
    float q_over_pt_per_curvature;
    float scattering_per_curvature; // mm rad: the kink in phi in one radiation length, over the curvature
    float fieldless_scattering;     // rad: that kink at the pT floor if there is no field, and else 0
    float hit_variance;             // in pitches squared
    float beam_x, beam_y, beam_spread;
    float widest_k, max_d0; // in any round, as all use the first one's nodes
    uint32_t near_vertices;
    uint32_t min_hits;
    uint32_t region_count;
    struct region regions[ENGINE_MAX_REGIONS];
};

// Without a field a track's momentum is unknown. Its scattering may have up to this many times the floor's variance.
#define MAX_FIELDLESS_FACTOR 64.0F

float cuts_min_pt(const struct physics *physics, const struct engine_options *options, enum engine_round round);

// The options must have passed engine_options_check.
void cuts_make(struct cuts *cuts, const struct physics *physics, const struct detector *detector,
               const struct engine_options *options, enum engine_round round);

#endif
