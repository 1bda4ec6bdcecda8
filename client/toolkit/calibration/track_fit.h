// The linear model of a track in one plane: a + b path (+ c path^2 across, in a field), plus an error in each hit, plus
// a kink at each hit that moves all later ones.
#ifndef GBTS_CLIENT_TOOLKIT_CALIBRATION_TRACK_FIT_H
#define GBTS_CLIENT_TOOLKIT_CALIBRATION_TRACK_FIT_H

#include "client/toolkit/calibration/track_sample.h"

// Vectors have a value for each of the track's hits, and the matrix a row and a column.
struct plane_fit {
    // The inverse of the hits' covariance, less what the track's own parameters take up: chi2 = r' weight r.
    double weight[MAX_TRACK_HITS * MAX_TRACK_HITS];
    double weighted_residual[MAX_TRACK_HITS];
    double stretch;         // a variance at right angles to the track is this many times larger in the residuals
    double origin_variance; // of the track's offset at the beam
    double chi2;
    size_t freedom;
};

// False for a track whose hits do not fix its parameters.
bool plane_fit(struct plane_fit *fit, const struct sample_track *track, int plane, bool is_bent,
               const struct layer_values *layers);

// How far a kink of 1 at one hit moves another.
static inline double kink_lever(const struct sample_track *track, size_t kinked, size_t moved)
{
    return moved > kinked ? (double)track->hits[moved].path - track->hits[kinked].path : 0;
}

// Fakes and tails are kept out by a weight of exp(-a chi2 / 2). Under it, Gaussian residuals stay Gaussian, with their
// variance smaller by 1 + a. That is undone exactly, where a cut on chi2 would leave a bias.
struct outlier_weight {
    double weight;         // 1 on average
    double variance_scale; // 1 + a
};

struct outlier_weight outlier_weight(double chi2, size_t freedom);

#endif
