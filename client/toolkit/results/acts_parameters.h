// A seed's parameters and covariance, as ACTS has them: d0, z0, phi, theta and q/p in 1/GeV.
#ifndef GBTS_CLIENT_TOOLKIT_RESULTS_ACTS_PARAMETERS_H
#define GBTS_CLIENT_TOOLKIT_RESULTS_ACTS_PARAMETERS_H

#include "client/toolkit/results/event_result.h"

enum {
    ACTS_PARAMETERS = 5
};

struct acts_parameters {
    double values[ACTS_PARAMETERS];
    // Symmetric, and positive definite even once it is rounded to single precision.
    double covariance[ACTS_PARAMETERS][ACTS_PARAMETERS];
};

// The seeds must have their covariances, for both calls.
struct acts_parameters acts_parameters_of(const struct seed_columns *seeds, size_t seed);
// In 1/MeV. ACTS cannot follow a track of infinite momentum, which is what a seed has without a field. Such a seed gets
// one standard deviation, which is the request's pT floor.
float acts_q_over_pt(const struct seed_columns *seeds, size_t seed);

#endif
