#include "client/toolkit/results/acts_parameters.h"

#include <math.h>

#include "client/toolkit/files/truth_data.h"

// The least eigenvalue that the matrix of correlations may have. Rounding to single precision moves it by under 3e-7.
#define LEAST_EIGENVALUE 1e-6

// The order of our covariance.
enum {
    Q_OVER_PT,
    PHI,
    ETA,
    Z0,
    D0,
    PARAMETERS,
};

float acts_q_over_pt(const struct seed_columns *seeds, size_t seed)
{
    return seeds->q_over_pt[seed] != 0 ? seeds->q_over_pt[seed] : sqrtf(seeds->covariance[seed * COVARIANCE_VALUES]);
}

// Each argument is a row of the Jacobian: the derivatives of one of ACTS's parameters by ours.
static double covariance_of(const float *triangle, const double *jacobian_a, const double *jacobian_b)
{
    double sum = 0;
    for (size_t i = 0; i < PARAMETERS; i++)
        for (size_t j = 0; j < PARAMETERS; j++)
            sum += jacobian_a[i] * jacobian_b[j] * triangle[i > j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i];
    return sum;
}

// Cholesky's test, with every variance multiplied by `scale`. It takes a copy, which it uses up.
static bool is_positive_definite(struct acts_parameters track, double scale)
{
    for (size_t i = 0; i < ACTS_PARAMETERS; i++)
        track.covariance[i][i] *= scale;
    for (size_t pivot = 0; pivot < ACTS_PARAMETERS; pivot++) {
        const double *row = track.covariance[pivot];
        if (!(row[pivot] > 0))
            return false;
        for (size_t i = pivot + 1; i < ACTS_PARAMETERS; i++)
            for (size_t j = i; j < ACTS_PARAMETERS; j++)
                track.covariance[i][j] -= row[i] * row[j] / row[pivot];
    }
    return true;
}

// A slow, forward track can have correlations so near to 1 that rounding takes them past it. Its variances then grow,
// by about the least that will do.
static void widen_until_definite(struct acts_parameters *track)
{
    double growth = 0;
    while (growth < 1 && !is_positive_definite(*track, (1 + growth) * (1 - LEAST_EIGENVALUE)))
        growth = fmax(2 * growth, LEAST_EIGENVALUE);
    for (size_t i = 0; i < ACTS_PARAMETERS; i++)
        track->covariance[i][i] *= 1 + growth;
}

struct acts_parameters acts_parameters_of(const struct seed_columns *seeds, size_t seed)
{
    double eta = seeds->eta[seed], sin_theta = 1 / cosh(eta);
    double q_over_p = acts_q_over_pt(seeds, seed) * MEV_PER_GEV * sin_theta;
    const double jacobian[ACTS_PARAMETERS][PARAMETERS] = {
        {[D0] = 1},
        {[Z0] = 1},
        {[PHI] = 1},
        {[ETA] = -sin_theta},
        {[Q_OVER_PT] = MEV_PER_GEV * sin_theta, [ETA] = -q_over_p * tanh(eta)},
    };
    struct acts_parameters track = {
        .values = {seeds->d0[seed], seeds->z0[seed], seeds->phi[seed], 2 * atan(exp(-eta)), q_over_p}};
    const float *triangle = seeds->covariance + seed * COVARIANCE_VALUES;
    for (size_t i = 0; i < ACTS_PARAMETERS; i++)
        for (size_t j = 0; j <= i; j++)
            track.covariance[i][j] = track.covariance[j][i] = covariance_of(triangle, jacobian[i], jacobian[j]);
    widen_until_definite(&track);
    return track;
}
