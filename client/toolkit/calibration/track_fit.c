#include "client/toolkit/calibration/track_fit.h"

#include "client/toolkit/calibration/matrix.h"

enum {
    MAX_TERMS = 3
};

static void fill_covariance(double *covariance, const struct sample_track *track, int plane, double stretch,
                            const struct layer_values *layers)
{
    size_t count = track->hit_count;
    double kink_variance[MAX_TRACK_HITS];
    for (size_t i = 0; i < count; i++) {
        const struct sample_hit *hit = &track->hits[i];
        const struct estimate *of = layers[hit->layer].of;
        kink_variance[i] = stretch * hit->scattering * of[MATERIAL].value;
        for (size_t j = 0; j <= i; j++) {
            double sum = j == i ? hit->variance[plane] + stretch * of[plane].value * of[plane].value : 0;
            for (size_t kinked = 0; kinked < j; kinked++)
                sum += kink_variance[kinked] * kink_lever(track, kinked, i) * kink_lever(track, kinked, j);
            covariance[i * count + j] = covariance[j * count + i] = sum;
        }
    }
}

// Takes the powers of the path out of the weight one by one, the constant last. What weight the constant then still
// has is the inverse of its variance.
static bool free_terms(struct plane_fit *fit, const struct sample_track *track, int terms)
{
    size_t count = track->hit_count;
    for (int power = terms - 1; power >= 0; power--) {
        double term[MAX_TRACK_HITS], weighted[MAX_TRACK_HITS];
        for (size_t i = 0; i < count; i++) {
            double path = track->hits[i].path;
            term[i] = power == 0 ? 1 : power == 1 ? path : path * path;
        }
        for (size_t i = 0; i < count; i++)
            weighted[i] = dot_product(&fit->weight[i * count], term, count);
        fit->origin_variance = 1 / dot_product(weighted, term, count);
        if (!(fit->origin_variance > 0) || !isfinite(fit->origin_variance))
            return false;
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0; j < count; j++)
                fit->weight[i * count + j] -= fit->origin_variance * weighted[i] * weighted[j];
    }
    return true;
}

bool plane_fit(struct plane_fit *fit, const struct sample_track *track, int plane, bool is_bent,
               const struct layer_values *layers)
{
    size_t count = track->hit_count;
    int terms = plane == ERROR_ACROSS && is_bent ? MAX_TERMS : MAX_TERMS - 1;
    fit->stretch = plane == ERROR_ALONG ? pow(cosh((double)track->eta), 2) : 1;
    fit->freedom = count - terms;
    fill_covariance(fit->weight, track, plane, fit->stretch, layers);
    if (!matrix_invert(fit->weight, count) || !free_terms(fit, track, terms))
        return false;
    double residual[MAX_TRACK_HITS];
    for (size_t i = 0; i < count; i++)
        residual[i] = track->hits[i].residual[plane];
    for (size_t i = 0; i < count; i++)
        fit->weighted_residual[i] = dot_product(&fit->weight[i * count], residual, count);
    fit->chi2 = fmax(dot_product(fit->weighted_residual, residual, count), 0);
    return true;
}

struct outlier_weight outlier_weight(double chi2, size_t freedom)
{
    // This costs Gaussian data about a tenth of their precision, however long the track.
    double a = 1 / ((double)freedom + 4);
    return (struct outlier_weight){exp(((double)freedom * log1p(a) - a * chi2) / 2), 1 + a};
}
