// A track's parameters at the beam, with their covariance and chi2.
//
// A helix through three of the hits serves as the reference. The small departures from it are fitted by least squares
// from the outside in, with each hit's error taken from its module, and a kink allowed in each. That is a Kalman
// filter in its information form, which needs no starting guess.
#ifndef GBTS_KERNELS_SEED_FIT_H
#define GBTS_KERNELS_SEED_FIT_H

#include "kernels/device/lanes.h"
#include "kernels/device/math.h"
#include "kernels/event.h"

// It starts at `start`, in the direction (along_x, along_y).
struct helix {
    struct hit start;
    float along_x, along_y, curvature, tau;
};

// Where a point lies beside the helix.
struct helix_point {
    float path;             // the arc in the bending plane, from the start
    float offset;           // to the left
    float along_x, along_y; // the helix's direction there
};

// The signed curvature of the circle through three points.
KERNEL_FN float curvature_through(struct hit a, struct hit b, struct hit c)
{
    float ab_x = b.x - a.x, ab_y = b.y - a.y, ac_x = c.x - a.x, ac_y = c.y - a.y;
    float lengths =
        (square(ab_x) + square(ab_y)) * (square(ac_x) + square(ac_y)) * (square(c.x - b.x) + square(c.y - b.y));
    return 2 * (ab_x * ac_y - ab_y * ac_x) / sqrtf(lengths);
}

// asin(x) / x, good to 1e-4 up to x = 0.5.
KERNEL_FN float arc_over_sine(float sine)
{
    float squared = sine * sine;
    return 1 + squared * (1.0F / 6 + squared * (3.0F / 40 + squared * (15.0F / 336)));
}

KERNEL_FN struct helix helix_through(struct hit first, struct hit middle, struct hit last)
{
    float curvature = curvature_through(first, middle, last), x = last.x - first.x, y = last.y - first.y;
    // The tangent is the chord, turned back by half the arc's angle.
    float chord = length_of(x, y), sine = clamp_float(0.5F * curvature * chord, -1, 1), cosine = sqrtf(1 - sine * sine);
    struct helix helix = {first, (x * cosine + y * sine) / chord, (y * cosine - x * sine) / chord, curvature,
                          (last.z - first.z) / (chord * arc_over_sine(sine))};
    return helix;
}

KERNEL_FN struct helix_point helix_point_near(const struct helix *helix, float point_x, float point_y)
{
    float x = point_x - helix->start.x, y = point_y - helix->start.y, curvature = helix->curvature;
    float ahead = x * helix->along_x + y * helix->along_y, left = y * helix->along_x - x * helix->along_y;
    // The cosine and sine of the angle turned, times the point's distance from the centre in radii.
    float cosine = 1 - curvature * left, sine = curvature * ahead;
    float distance = length_of(cosine, sine), per_distance = 1 / distance;
    cosine *= per_distance;
    sine *= per_distance;
    float per_half_cosine = 1 / sqrtf(0.5F * (1 + cosine));
    struct helix_point nearest = {
        ahead * per_distance * per_half_cosine * arc_over_sine(0.5F * sine * per_half_cosine),
        (2 * left - curvature * (ahead * ahead + left * left)) / (1 + distance),
        helix->along_x * cosine - helix->along_y * sine,
        helix->along_y * cosine + helix->along_x * sine,
    };
    return nearest;
}

// The chi2 of the hits taken so far is x'Wx - 2b'x + constant, where x is the departure at the present hit: offset,
// slope and curvature. In the r-z plane the curvature is not used.
struct quadratic {
    double oo, os, oc, ss, sc, cc; // W
    double o, s, c;                // b
    double constant;
};

KERNEL_FN void quadratic_take(struct quadratic *chi2, float offset, float variance)
{
    double weight = 1 / variance;
    chi2->oo += weight;
    chi2->o += weight * offset;
    chi2->constant += weight * offset * offset;
}

// Lets the slope change here, at a price, and minimises over that change.
KERNEL_FN void quadratic_kink(struct quadratic *chi2, float variance)
{
    double share = variance / (1 + variance * chi2->ss);
    double via_o = share * chi2->os, via_s = share * chi2->ss, via_c = share * chi2->sc;
    chi2->constant -= share * chi2->s * chi2->s;
    chi2->o -= via_o * chi2->s;
    chi2->c -= via_c * chi2->s;
    chi2->s -= via_s * chi2->s;
    chi2->oo -= via_o * chi2->os;
    chi2->oc -= via_o * chi2->sc;
    chi2->cc -= via_c * chi2->sc;
    chi2->os -= via_s * chi2->os;
    chi2->sc -= via_s * chi2->sc;
    chi2->ss -= via_s * chi2->ss;
}

// States it in terms of the departure that far further in.
KERNEL_FN void quadratic_move(struct quadratic *chi2, double step)
{
    double half_square = 0.5 * step * step;
    double oc = half_square * chi2->oo + step * chi2->os + chi2->oc;
    double sc = half_square * chi2->os + step * chi2->ss + chi2->sc;
    double os = step * chi2->oo + chi2->os;
    chi2->cc += half_square * (oc + chi2->oc) + step * (sc + chi2->sc);
    chi2->ss += step * (os + chi2->os);
    chi2->sc = step * oc + sc;
    chi2->oc = oc;
    chi2->os = os;
    chi2->c += half_square * chi2->o + step * chi2->s;
    chi2->s += step * chi2->o;
}

// The centre of two merged clusters lies off either track.
#define MERGED_ERROR_FACTOR 3.0F

struct hit_errors {
    float offset_variance, z_variance, kink_variance;
};

// A hit is uncertain within its module's plane. What counts is that error as seen along the track.
KERNEL_FN struct hit_errors fit_hit_errors(const struct event *event, struct hit hit, const struct helix *helix,
                                           struct helix_point nearest)
{
    const struct module *module = &event->detector.modules[hit.module];
    const float *u = module->axis_u, *v = module->axis_v;
    float scale = square(event->cuts.physics.hit_error_scale * (hit.merged ? MERGED_ERROR_FACTOR : 1)) / 12;
    float tau = helix->tau;
    float u_variance = scale * square(module->mean_pitch[0]), v_variance = scale * square(module->mean_pitch[1]);
    float u_left = u[1] * nearest.along_x - u[0] * nearest.along_y;
    float v_left = v[1] * nearest.along_x - v[0] * nearest.along_y;
    float u_up = u[2] - tau * (u[0] * nearest.along_x + u[1] * nearest.along_y);
    float v_up = v[2] - tau * (v[0] * nearest.along_x + v[1] * nearest.along_y);
    // The module's area as the track sees it gives the path through its material. A grazing track gets a bound.
    float path = min_float(sqrtf(1 + tau * tau) / fabsf(u_left * v_up - u_up * v_left), 20);
    float material = module->material * path;
    // The floor is for a module seen edge on.
    const float min_variance = 1e-8F;
    struct hit_errors errors = {
        max_float(u_variance * square(u_left) + v_variance * square(v_left), min_variance),
        max_float(u_variance * square(u_up) + v_variance * square(v_up), min_variance),
        material * square(event->cuts.scattering_per_curvature * helix->curvature),
    };
    return errors;
}

// Returns the chi2.
KERNEL_FN double fit_solve_bending(const struct quadratic *w, const struct helix *helix, struct helix_point beam,
                                   struct track *track)
{
    double oo = w->ss * w->cc - w->sc * w->sc, os = w->oc * w->sc - w->os * w->cc, oc = w->os * w->sc - w->oc * w->ss;
    double ss = w->oo * w->cc - w->oc * w->oc, sc = w->os * w->oc - w->oo * w->sc, cc = w->oo * w->ss - w->os * w->os;
    double scale = 1 / (w->oo * oo + w->os * os + w->oc * oc);
    double offset = scale * (oo * w->o + os * w->s + oc * w->c), slope = scale * (os * w->o + ss * w->s + sc * w->c);
    double curvature = scale * (oc * w->o + sc * w->s + cc * w->c);

    track->d0 = (float)offset - beam.offset;
    track->parameters.phi =
        azimuth_of(beam.along_x, beam.along_y) + azimuth_from_radians(clamp_float((float)slope, -1, 1));
    track->parameters.curvature = helix->curvature + (float)curvature;
    track->covariance.d0 = (float)(scale * oo);
    track->covariance.d0_phi = (float)(scale * os);
    track->covariance.d0_curvature = (float)(scale * oc);
    track->covariance.phi = (float)(scale * ss);
    track->covariance.phi_curvature = (float)(scale * sc);
    track->covariance.curvature = (float)(scale * cc);
    return w->constant - offset * w->o - slope * w->s - curvature * w->c;
}

// Returns the chi2.
KERNEL_FN double fit_solve_z(const struct quadratic *w, const struct helix *helix, struct helix_point beam,
                             struct track *track)
{
    double scale = 1 / (w->oo * w->ss - w->os * w->os);
    double offset = scale * (w->ss * w->o - w->os * w->s), slope = scale * (w->oo * w->s - w->os * w->o);
    float tau = helix->tau + (float)slope, eta_per_tau = 1 / sqrtf(1 + tau * tau);
    track->parameters.z0 = helix->start.z + helix->tau * beam.path + (float)offset;
    track->parameters.eta = eta_of(tau);
    track->covariance.z0 = (float)(scale * w->ss);
    track->covariance.z0_eta = (float)(-scale * w->os) * eta_per_tau;
    track->covariance.eta = (float)(scale * w->oo) * square(eta_per_tau);
    return w->constant - offset * w->o - slope * w->s;
}

// False for hits so odd that the result is not finite.
KERNEL_FN bool fit_track(const struct event *event, const uint32_t *node, uint32_t hit_count, struct track *track)
{
    const struct hit *hits = event->buffers.hits;
    const struct helix helix = helix_through(hits[node[0]], hits[node[hit_count / 2]], hits[node[hit_count - 1]]);
    struct quadratic bending = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0}, rising = bending;
    float path = 0;
    for (uint32_t i = hit_count; i-- > 0;) {
        const struct hit hit = hits[node[i]];
        struct helix_point nearest = helix_point_near(&helix, hit.x, hit.y);
        struct hit_errors errors = fit_hit_errors(event, hit, &helix, nearest);
        quadratic_move(&bending, path - nearest.path);
        quadratic_move(&rising, path - nearest.path);
        quadratic_take(&bending, nearest.offset, errors.offset_variance);
        quadratic_take(&rising, hit.z - helix.start.z - helix.tau * nearest.path, errors.z_variance);
        quadratic_kink(&bending, errors.kink_variance);
        quadratic_kink(&rising, errors.kink_variance * (1 + helix.tau * helix.tau));
        path = nearest.path;
    }
    struct helix_point beam = helix_point_near(&helix, 0, 0);
    quadratic_move(&bending, path - beam.path);
    quadratic_move(&rising, path - beam.path);
    float chi2 = (float)(fit_solve_bending(&bending, &helix, beam, track) + fit_solve_z(&rising, &helix, beam, track));
    track->chi2 = max_float(chi2, 0);
    const struct covariance *covariance = &track->covariance;
    float all = chi2 + track->d0 + covariance->d0 + covariance->phi + covariance->z0 + covariance->eta;
    return fabsf(all) <= FLT_MAX && covariance->curvature > 0 && covariance->eta > 0;
}

#endif
