// Scattering that the plain fit leaves out.
#ifndef GBTS_KERNELS_SEED_MATERIAL_H
#define GBTS_KERNELS_SEED_MATERIAL_H

#include "kernels/seed/field.h"

// By Highland's formula, a thin sheet scatters less than its radiation lengths alone would say.
KERNEL_FN float thin_sheet_factor(float material)
{
    return square(1 + 0.038F * natural_log(max_float(material, 1e-6F)));
}

// How many of the layer's modules a track crosses there on average. They all scatter it, but it has a hit in one.
KERNEL_FN float modules_crossed(const struct event *event, uint32_t index, struct hit hit)
{
    const struct layer *layer = &event->detector.layers[index];
    float r = length_of(hit.x + event->cuts.beam_x, hit.y + event->cuts.beam_y);
    float along = layer->normal_r * hit.z - layer->normal_z * r - layer->along_min;
    float place = place_on_grid(along / (layer->along_max - layer->along_min) * GIRTH_ROWS - 0.5F, GIRTH_ROWS);
    uint32_t row = min_u32((uint32_t)place, GIRTH_ROWS - 2);
    const float *girth = &event->detector.girths[index * GIRTH_ROWS + row];
    return max_float((girth[0] + (place - (float)row) * (girth[1] - girth[0])) / (2 * PI_F * max_float(r, 1)), 1);
}

// Sums over the kinks in phi: of their variances, and of those times their paths from the beam, once and twice.
struct kink_sums {
    float variance, first, second;
};

KERNEL_FN void kink_sums_add(struct kink_sums *sums, float material, float path)
{
    float variance = material * thin_sheet_factor(material);
    sums->variance += variance;
    sums->first += variance * path;
    sums->second += variance * path * path;
}

// Adds the scattering before the first hit: in the beam pipe, and in layers that gave the track no hit. That moves no
// fitted value and no chi2, so only those who read the covariance need it. The track is taken for straight there.
KERNEL_FN struct covariance covariance_at_beam(const struct event *event, const struct track *track)
{
    const struct detector *detector = &event->detector;
    const struct hit first = event->buffers.hits[track->node[0]];
    float d0_squared = square(track->d0), z0 = track->parameters.z0;
    float first_r = length_of(first.x, first.y), first_path = sqrtf(max_float(first_r * first_r - d0_squared, 1));
    float tau = (first.z - z0) / first_path, secant = sqrtf(1 + tau * tau);
    struct kink_sums sums = {0, 0, 0}; // in radiation lengths
    float pipe_squared = square(detector->beam_pipe.radius) - d0_squared;
    if (pipe_squared > 0)
        kink_sums_add(&sums, detector->beam_pipe.material * secant, sqrtf(pipe_squared));
    uint32_t first_layer = detector->modules[first.traits.module].layer;
    for (uint32_t i = 0; i < detector->layer_count; i++) {
        const struct layer *layer = &detector->layers[i];
        float facing = layer->normal_r + layer->normal_z * tau, r = (layer->depth - layer->normal_z * z0) / facing;
        float along = layer->normal_r * (z0 + tau * r) - layer->normal_z * r;
        if (i != first_layer && r > fabsf(track->d0) && r < first_r && along > layer->along_min &&
            along < layer->along_max)
            kink_sums_add(&sums, detector->layer_errors[i].material * min_float(secant / fabsf(facing), 20),
                          sqrtf(r * r - d0_squared));
    }
    float scale = square(event->cuts.scattering_per_curvature * track->parameters.curvature) +
                  square(event->cuts.fieldless_scattering);
    // A kink in eta is as large as one in phi. The diagonal gets a margin for rounding, as in the fit.
    float diagonal = 1.0001F * scale;
    struct covariance covariance = track->covariance;
    covariance.phi += diagonal * sums.variance;
    covariance.d0_phi -= scale * sums.first;
    covariance.d0 += diagonal * sums.second;
    covariance.eta += diagonal * sums.variance;
    covariance.z0_eta -= scale * sums.first * secant;
    covariance.z0 += diagonal * sums.second * secant * secant;
    return covariance;
}

#endif
