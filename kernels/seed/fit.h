// A track's parameters at the beam, with their covariance and chi2.
//
// A helix through three of the hits serves as the reference. The small departures from it are fitted by least squares
// from the outside in, with each hit's error taken from its module, and a kink allowed in each. That is a Kalman
// filter in its information form, which needs no starting guess. In a field map, the curvature is that which the track
// would have in the field at the origin, so it always stands for q/pT at the beam.
#ifndef GBTS_KERNELS_SEED_FIT_H
#define GBTS_KERNELS_SEED_FIT_H

#include "kernels/seed/helix.h"
#include "kernels/seed/material.h"
#include "kernels/seed/shape.h"

// The chi2 of the hits taken so far is x'Wx - 2b'x + constant, where x is the departure at the present hit: offset,
// slope and curvature. In the r-z plane the curvature is not used.
struct quadratic {
    double oo, os, oc, ss, sc, cc; // W
    double o, s, c;                // b
    double constant;
    double volume; // the product of all variances so far, for the likelihood
};

KERNEL_FN void quadratic_take(struct quadratic *chi2, float offset, float variance)
{
    double weight = 1 / variance;
    chi2->volume *= variance;
    chi2->oo += weight;
    chi2->o += weight * offset;
    chi2->constant += weight * offset * offset;
}

// What more a hit gives, if the curvature moves it by this much beyond the parabola. It follows quadratic_take.
KERNEL_FN void quadratic_take_deflection(struct quadratic *chi2, float offset, float variance, float deflection)
{
    double weighted = (double)(1 / variance) * deflection;
    chi2->oc += weighted;
    chi2->cc += weighted * deflection;
    chi2->c += weighted * offset;
}

// Lets the slope change here, at a price, and minimises over that change.
KERNEL_FN void quadratic_kink(struct quadratic *chi2, float variance)
{
    double widening = 1 + variance * chi2->ss, share = variance / widening;
    chi2->volume *= widening;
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

// A hit, as a track along the helix sees it.
struct hit_view {
    float path, offset, rise;             // where it lies: see helix_point. `rise` is in z
    float offset_variance, rise_variance; // what its cluster gives those two
    float kink_variance;                  // in phi, for each radiation length
    float thicknesses;                    // of its path through the module
    bool has_shape;
    float length_residual, length_variance; // in pitches, without the layer's spread
    float length_per_z0; // pitches for each mm by which another track through the hit starts elsewhere
    uint32_t layer;
    struct layer_errors errors;
};

// Of a cluster's length less one pitch, about the path's: it is the sum of two even errors.
#define LENGTH_VARIANCE (1.0F / 6)

// A factor on a hit's variance, for a track that moves so many thicknesses along that axis. Where it crosses a whole
// pitch, the charges of several cells place it better. Only the fit in a map pays for this.
KERNEL_FN float sharing_factor(const struct event *event, const struct module *module, int axis, float move)
{
    if (!event->detector.field_map.points || PHYSICS_IS_GIVEN(&event->cuts.physics, hit_error_scale))
        return 1;
    float depth = module->thickness / module->mean_pitch[axis];
    return depth < LONG_CELL_DEPTH ? 1 : 1 - 0.5F * min_float(depth * fabsf(move), 1);
}

// A hit is uncertain within its module's plane. What counts is that error as seen along the track.
KERNEL_FN struct hit_view fit_view_hit(const struct event *event, uint32_t node, struct hit hit,
                                       const struct helix *helix)
{
    const struct hit_traits traits = hit.traits;
    const struct module module = event->detector.modules[traits.module];
    float length = event->buffers.hit_length[node];
    const struct helix_point nearest = helix_point_near(helix, hit.x, hit.y);
    const struct layer_errors errors = event->detector.layer_errors[module.layer];
    // Here r is along the track, and phi to its left.
    const struct cylindrical u = cylindrical_of(module.axis_u, nearest.along_x, nearest.along_y);
    const struct cylindrical v = cylindrical_of(module.axis_v, nearest.along_x, nearest.along_y);
    float tau = helix->tau, u_up = u.z - tau * u.r, v_up = v.z - tau * v.r;
    // The module's area as the track sees it gives the path through it. A grazing track gets a bound.
    float secant = sqrtf(1 + tau * tau), per_facing = min_float(1 / fabsf(u.phi * v_up - u_up * v.phi), 20);

    const struct cylindrical lengthwise = traits.axis ? v : u;
    float pitch = traits.axis ? module.mean_pitch[1] : module.mean_pitch[0], depth = module.thickness / pitch;
    float crossed = depth * per_facing * fabsf(lengthwise.r + tau * lengthwise.z);
    float residual = length / pitch - 1 - crossed;
    bool has_length = length >= 0 && (depth >= LONG_CELL_DEPTH || depth == 0);
    bool has_shape = has_length && depth > 0 && !(residual > 0 ? traits.may_be_long : traits.may_be_short);

    float scale = event->cuts.hit_variance * (traits.merged ? square(MERGED_ERROR_FACTOR) : 1);
    // A cluster of the wrong length has lost an end, or gained another's. Its centre has moved by half of that.
    float moved = has_length ? 0.5F * max_float(fabsf(residual) - 0.7F, 0) * pitch : 0;
    float u_scale = scale * sharing_factor(event, &module, 0, per_facing * (u.r + tau * u.z));
    float v_scale = scale * sharing_factor(event, &module, 1, per_facing * (v.r + tau * v.z));
    float u_variance = u_scale * square(module.error_pitch[0]) + (traits.axis ? 0 : moved * moved);
    float v_variance = v_scale * square(module.error_pitch[1]) + (traits.axis ? moved * moved : 0);
    // The floor is for a module seen edge on.
    const float min_variance = 1e-8F;
    float thicknesses = min_float(secant * per_facing, 20);
    struct hit_view view = {
        nearest.path,
        nearest.offset,
        hit.z - helix->start.z - tau * nearest.path,
        max_float(u_variance * square(u.phi) + v_variance * square(v.phi), min_variance),
        max_float(u_variance * square(u_up) + v_variance * square(v_up), min_variance),
        thicknesses * (square(event->cuts.scattering_per_curvature * helix->curvature) +
                       square(event->cuts.fieldless_scattering)),
        thicknesses,
        has_shape,
        residual,
        LENGTH_VARIANCE + square(0.5F * PATH_TOLERANCE * crossed) + square(0.5F * MAX_DRIFT * depth * lengthwise.phi),
        depth * per_facing * per_facing / length_of(hit.x, hit.y),
        module.layer,
        errors,
    };
    return view;
}

// A cluster's length has long tails, so the chi2 of one that disagrees is bounded.
#define SHAPE_WIDENING 1.5F
#define MAX_SHAPE_CHI2 8.0F
// mm, of a collider's collisions.
#define USUAL_Z0_SPREAD 50.0F

// A hit that is there by chance has the length that another track gave it. Where lengths differ much from track to
// track, the right one therefore counts in favour.
KERNEL_FN float shape_chi2(const struct hit_view *view)
{
    if (!view->has_shape)
        return 0;
    float variance = SHAPE_WIDENING * view->length_variance + square(view->errors.length_spread);
    return min_float(square(view->length_residual) / variance, MAX_SHAPE_CHI2) - 1 -
           natural_log(1 + square(view->length_per_z0 * USUAL_Z0_SPREAD) / variance);
}

// Rounding to single precision must not make a covariance lose its positive eigenvalues, so its diagonal is raised.
#define DIAGONAL_MARGIN 1.0001

// Returns the chi2, and adds the last factor to the volume.
KERNEL_FN double fit_solve_bending(struct quadratic *w, const struct helix *helix, struct helix_point beam,
                                   struct track *track)
{
    double oo = w->ss * w->cc - w->sc * w->sc, os = w->oc * w->sc - w->os * w->cc, oc = w->os * w->sc - w->oc * w->ss;
    double ss = w->oo * w->cc - w->oc * w->oc, sc = w->os * w->oc - w->oo * w->sc, cc = w->oo * w->ss - w->os * w->os;
    double scale = 1 / (w->oo * oo + w->os * os + w->oc * oc);
    double offset = scale * (oo * w->o + os * w->s + oc * w->c), slope = scale * (os * w->o + ss * w->s + sc * w->c);
    double curvature = scale * (oc * w->o + sc * w->s + cc * w->c);

    w->volume /= scale;
    track->d0 = (float)offset - beam.offset;
    track->parameters.phi =
        azimuth_of(beam.along_x, beam.along_y) + azimuth_from_radians(clamp_float((float)slope, -1, 1));
    track->parameters.curvature = helix->curvature + (float)curvature;
    track->covariance.d0 = (float)(DIAGONAL_MARGIN * scale * oo);
    track->covariance.d0_phi = (float)(scale * os);
    track->covariance.d0_curvature = (float)(scale * oc);
    track->covariance.phi = (float)(DIAGONAL_MARGIN * scale * ss);
    track->covariance.phi_curvature = (float)(scale * sc);
    track->covariance.curvature = (float)(DIAGONAL_MARGIN * scale * cc);
    return w->constant - offset * w->o - slope * w->s - curvature * w->c;
}

// Returns the chi2, and adds the last factor to the volume.
KERNEL_FN double fit_solve_z(struct quadratic *w, const struct helix *helix, struct helix_point beam,
                             struct track *track)
{
    double scale = 1 / (w->oo * w->ss - w->os * w->os);
    double offset = scale * (w->ss * w->o - w->os * w->s), slope = scale * (w->oo * w->s - w->os * w->o);
    float tau = helix->tau + (float)slope, eta_per_tau = 1 / sqrtf(1 + tau * tau);
    w->volume /= scale;
    track->parameters.z0 = helix->start.z + helix->tau * beam.path + (float)offset;
    track->parameters.eta = eta_of(tau);
    track->covariance.z0 = (float)(DIAGONAL_MARGIN * scale * w->ss);
    track->covariance.z0_eta = (float)(-scale * w->os) * eta_per_tau;
    track->covariance.eta = (float)(DIAGONAL_MARGIN * scale * w->oo) * square(eta_per_tau);
    return w->constant - offset * w->o - slope * w->s;
}

// 1/mm. Without a field, the curvature is held to 0 with this error.
#define FIELDLESS_CURVATURE_ERROR 1e-12

// The hits' likelihood, for parameters that are equally likely to be anything, goes as exp(-chi2 / 2) / sqrt(volume).
struct fit_outcome {
    bool is_finite; // false for very odd hits
    float shape_chi2;
    double volume;
};

// Corrects the view's scattering, for a helix that was bent by that share of the field at the origin. With a map the
// covariance is to be right at every angle, so it also pays for the finer points of the material.
KERNEL_FN struct deflection view_in_map(const struct event *event, const struct helix *helix, float field,
                                        uint32_t node, struct hit_view *view)
{
    view->kink_variance *= thin_sheet_factor(view->errors.material * view->thicknesses) *
                           modules_crossed(event, view->layer, event->buffers.hits[node]) / (field * field);
    return deflection_at(event, helix, helix_point_near(helix, 0, 0).path, view->path);
}

// With the variance of scattering multiplied by that factor.
KERNEL_FN struct fit_outcome fit_with_scattering(const struct event *event, const struct helix *helix, float factor,
                                                 struct track *track)
{
    struct quadratic bending = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}, rising = bending;
    struct fit_outcome outcome = {false, 0, 0};
    bool has_map = event->detector.field_map.points != NULL;
    float field = has_map ? field_of_helix(event, helix, track->node, track->hit_count) : 1;
    float path = 0, secant_squared = 1 + helix->tau * helix->tau;
    struct hit next_hit = event->buffers.hits[track->node[track->hit_count - 1]];
    track->merged_hits = 0;
    for (uint32_t i = track->hit_count; i-- > 0;) {
        track->merged_hits |= (uint32_t)next_hit.traits.merged << i;
        struct hit_view view = fit_view_hit(event, track->node[i], next_hit, helix);
        next_hit = READ_WHOLE(&event->buffers.hits[track->node[i - (i > 0)]]); // it arrives during the sums below
        struct deflection deflection = {0, 0};
        if (has_map) {
            deflection = view_in_map(event, helix, field, track->node[i], &view);
            // The fit finds what the curvature has beyond the helix's, and with that the rest of the offset.
            view.offset -= helix->curvature * deflection.offset;
            view.rise -= helix->curvature / field * deflection.rise;
        }
        const struct layer_errors errors = view.errors;
        float kink_variance = factor * errors.material * view.kink_variance;
        quadratic_move(&bending, path - view.path);
        quadratic_move(&rising, path - view.path);
        quadratic_take(&bending, view.offset, view.offset_variance + square(errors.across));
        if (has_map)
            quadratic_take_deflection(&bending, view.offset, view.offset_variance + square(errors.across),
                                      deflection.offset);
        quadratic_take(&rising, view.rise, view.rise_variance + square(errors.along) * secant_squared);
        quadratic_kink(&bending, kink_variance);
        quadratic_kink(&rising, kink_variance * secant_squared);
        outcome.shape_chi2 += shape_chi2(&view);
        path = view.path;
    }
    struct helix_point beam = helix_point_near(helix, 0, 0);
    quadratic_move(&bending, path - beam.path);
    quadratic_move(&rising, path - beam.path);
    if (event->detector.field == 0)
        bending.cc += 1 / (FIELDLESS_CURVATURE_ERROR * FIELDLESS_CURVATURE_ERROR);
    float chi2 = (float)(fit_solve_bending(&bending, helix, beam, track) + fit_solve_z(&rising, helix, beam, track));
    if (event->detector.field == 0)
        track->parameters.curvature = 0;
    track->chi2 = max_float(chi2, 0);
    const struct covariance *covariance = &track->covariance;
    float all = chi2 + track->d0 + covariance->d0 + covariance->phi + covariance->z0 + covariance->eta;
    outcome.is_finite = fabsf(all) <= FLT_MAX && covariance->curvature > 0 && covariance->eta > 0;
    outcome.volume = bending.volume * rising.volume;
    return outcome;
}

KERNEL_FN float log_of_ratio(double ratio)
{
    return natural_log(clamp_float((float)ratio, 1e-30F, 1e30F));
}

// Without a field nothing tells the momentum but the scattering itself. So from the floor on, it is halved for as long
// as that makes the hits more likely.
KERNEL_FN struct fit_outcome fit_track(const struct event *event, struct track *track)
{
    const struct helix helix = helix_through(event, track->node, track->hit_count);
    struct fit_outcome before = {false, 0, 0};
    float factor = 1, chi2_before = 0;
    for (bool is_last = event->detector.field != 0;;) {
        const struct fit_outcome outcome = fit_with_scattering(event, &helix, factor, track);
        bool is_worse = before.is_finite && track->chi2 + log_of_ratio(outcome.volume / before.volume) >= chi2_before;
        if (is_last || !outcome.is_finite || (!is_worse && factor >= MAX_FIELDLESS_FACTOR))
            return outcome;
        is_last = is_worse;
        factor *= is_worse ? 0.25F : 4;
        before = outcome;
        chi2_before = track->chi2;
    }
}

// A hit of a fitted track, for a calibration. What a map does to the track is taken out.
KERNEL_FN struct hit_view fit_residuals(const struct event *event, const struct helix *helix, const struct track *track,
                                        uint32_t node)
{
    struct hit_view view = fit_view_hit(event, node, event->buffers.hits[node], helix);
    if (event->detector.field_map.points) {
        float field = field_of_helix(event, helix, track->node, track->hit_count);
        const struct deflection deflection = view_in_map(event, helix, field, node, &view);
        view.offset -= track->parameters.curvature * deflection.offset;
        view.rise -= track->parameters.curvature * deflection.rise;
    }
    return view;
}

#endif
