// The parameters of a track where it is nearest to the beam, with the meaning and units that seeds give them.
#ifndef GBTS_CLIENT_TOOLKIT_VALIDATION_TRACK_H
#define GBTS_CLIENT_TOOLKIT_VALIDATION_TRACK_H

#include "client/toolkit/truth/score.h"
#include "client/toolkit/validation/bins.h"

enum {
    Q_OVER_PT,
    PHI,
    ETA,
    Z0,
    D0,
    PARAMETERS,
};

struct track_parameters {
    double values[PARAMETERS];
};

extern const char *const track_parameter_names[PARAMETERS];

// Follows the particle's helix from its vertex, forward or back. The field is in tesla, and the pT must not be 0.
struct track_parameters track_of_particle(const struct truth_particle *particle, double field, const double beam[2]);

// NaN without a field.
double track_pt(double q_over_pt, double field);

// For a seed that comes without parameters: the bins of the helix through its end hits and its most central hit, or
// without a field those of the line through its ends.
struct place track_place_from_hits(const struct seed_point *points, size_t count, double field);

#endif
