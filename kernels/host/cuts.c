#include "kernels/cuts.h"

#include <math.h>

#include "kernels/device/math.h"
#include "kernels/error.h"
#include "kernels/host/calibration.h"

// Scattering bends a track by some percent of what the field does.
#define EDGE_CURVATURE_MARGIN 1.06F
#define REGION_ETA_MARGIN 0.03

// Straight tracks are so much easier to tell from chance that they can be sought further from the beam.
#define FIELDLESS_Z0_FACTOR 1.5F
#define FIELDLESS_D0_SPREAD 2.0F // mm
// A row of disks lies along the tracks' way, so whole tracks start in decays inside it. Its steps in r are small, which
// keeps the search for them cheap.
#define DISKS_Z0_FACTOR 3.0F
#define DISKS_D0_SPREAD 10.0F // mm

// Where the daemon's own floor is no higher than the request's, the tracks that give the vertices lie this far above
// it.
#define STIFF_FACTOR 2.0F

// MeV. Highland's constant.
#define SCATTERING_MOMENTUM 13.6F

static bool check_range(const char *name, float value, float min, float max, const char *unit,
                        struct engine_error *error)
{
    if (value >= min && value <= max)
        return true;
    return error_set(error, "%s is %g, but must be from %g to %g%s", name, value, min, max, unit);
}

static bool check_region(const struct engine_region *region, struct engine_error *error)
{
    const float max_phi = 2 * PI_F + 1e-3F;
    if (!check_range("eta_min", region->eta_min, -20, 20, "", error) ||
        !check_range("eta_max", region->eta_max, -20, 20, "", error) ||
        !check_range("phi_min", region->phi_min, -max_phi, max_phi, " rad", error) ||
        !check_range("phi_max", region->phi_max, -max_phi, max_phi, " rad", error) ||
        !check_range("z_min", region->z_min, -1e4F, 1e4F, " mm", error) ||
        !check_range("z_max", region->z_max, -1e4F, 1e4F, " mm", error))
        return false;
    if (region->eta_min >= region->eta_max)
        return error_set(error, "eta_min (%g) must be under eta_max (%g)", region->eta_min, region->eta_max);
    if (region->z_min >= region->z_max)
        return error_set(error, "z_min (%g) must be under z_max (%g)", region->z_min, region->z_max);
    if (region->phi_min == region->phi_max)
        return error_set(error, "phi_min and phi_max are both %g; a full turn is -3.1416 to 3.1416", region->phi_min);
    return true;
}

bool engine_options_check(const struct engine_options *options, struct engine_error *error)
{
    if (options->min_hits != 0 && options->min_hits != 3 && options->min_hits != 4)
        return error_set(error, "min_hits is %u, but must be 3 or 4", options->min_hits);
    if (options->min_pt != 0 && !check_range("min_pt", options->min_pt, 100, 1e5F, " MeV", error))
        return false;
    if (!check_range("beam_x", options->beam_x, -20, 20, " mm", error) ||
        !check_range("beam_y", options->beam_y, -20, 20, " mm", error))
        return false;
    if (options->near_vertices > ENGINE_MAX_NEAR_VERTICES)
        return error_set(error, "near_vertices is %u, but must be from 0 to %d", options->near_vertices,
                         ENGINE_MAX_NEAR_VERTICES);
    if (!check_range("max_d0", options->max_d0, 0, ENGINE_MAX_D0, " mm", error))
        return false;
    if (options->trial && !calibration_is_sound(options->trial, error))
        return false;
    if (options->region_count > ENGINE_MAX_REGIONS)
        return error_set(error, "there are %u regions, but at most %d are allowed", options->region_count,
                         ENGINE_MAX_REGIONS);
    for (uint32_t i = 0; i < options->region_count; i++) {
        struct engine_error cause;
        if (!check_region(&options->regions[i], &cause))
            return error_set(error, "region %u: %.200s", i, cause.message);
    }
    return true;
}

static struct region make_region(const struct engine_region *given)
{
    double width = (double)given->phi_max - given->phi_min;
    while (width <= 0)
        width += 2 * M_PI;
    double turns = (given->phi_min + width / 2) / (2 * M_PI);
    return (struct region){
        .eta_min = given->eta_min,
        .eta_max = given->eta_max,
        .tau_min = (float)sinh(given->eta_min - REGION_ETA_MARGIN),
        .tau_max = (float)sinh(given->eta_max + REGION_ETA_MARGIN),
        .z_min = given->z_min,
        .z_max = given->z_max,
        .phi_centre = (uint32_t)llround(turns * 4294967296.0),
        .phi_half_width = (float)(width / 2),
    };
}

float cuts_min_pt(const struct physics *physics, const struct engine_options *options, enum engine_round round)
{
    float floor = options->min_pt != 0 ? options->min_pt : physics->min_pt;
    if (options->near_vertices == 0 || round == ENGINE_ROUND_NEAR_VERTICES)
        return floor;
    return physics->min_pt > floor ? physics->min_pt : STIFF_FACTOR * floor;
}

void cuts_make(struct cuts *cuts, const struct physics *physics, const struct detector *detector,
               const struct engine_options *options, enum engine_round round)
{
    float field = detector->field;
    cuts->physics = *physics;
    if (!PHYSICS_IS_GIVEN(physics, max_tau))
        cuts->physics.max_tau = min_float(physics->max_tau, detector->max_tau);
    if (!PHYSICS_IS_GIVEN(physics, min_dr))
        cuts->physics.min_dr = min_float(physics->min_dr, detector->min_dr);
    if (field == 0 && !PHYSICS_IS_GIVEN(physics, max_z0))
        cuts->physics.max_z0 *= detector->has_only_disks ? DISKS_Z0_FACTOR : FIELDLESS_Z0_FACTOR;
    if (field == 0 && !PHYSICS_IS_GIVEN(physics, d0_spread))
        cuts->physics.d0_spread = detector->has_only_disks ? DISKS_D0_SPREAD : FIELDLESS_D0_SPREAD;
    cuts->physics.min_pt = cuts_min_pt(physics, options, round);
    float curvature = CURVATURE_PER_TESLA * fabsf(field) / cuts->physics.min_pt;
    cuts->max_k = EDGE_CURVATURE_MARGIN * detector->strongest_field * curvature / 2;
    cuts->max_curvature = curvature;
    // In a field along +z, a positive charge turns clockwise, which is a negative curvature.
    cuts->q_over_pt_per_curvature = field != 0 ? -1 / (CURVATURE_PER_TESLA * field) : 0;
    cuts->fieldless_scattering = field != 0 ? 0 : SCATTERING_MOMENTUM / cuts->physics.min_pt;
    cuts->scattering_per_curvature = SCATTERING_MOMENTUM * fabsf(cuts->q_over_pt_per_curvature);
    cuts->hit_variance = square(physics->hit_error_scale) / 12;
    cuts->beam_x = options->beam_x;
    cuts->beam_y = options->beam_y;
    cuts->beam_spread = options->trial ? options->trial->beam_spread : detector->beam_spread;
    cuts->widest_k = cuts->max_k * (cuts->physics.min_pt / cuts_min_pt(physics, options, ENGINE_ROUND_NEAR_VERTICES));
    cuts->max_d0 = options->max_d0;
    cuts->near_vertices = options->near_vertices;
    cuts->min_hits = options->min_hits ? options->min_hits : 4;
    cuts->region_count = options->clusters_only ? 0 : options->region_count;
    for (uint32_t i = 0; i < cuts->region_count; i++)
        cuts->regions[i] = make_region(&options->regions[i]);
}
