// Regions of interest. Modules, nodes and edges are kept if a track of some region may pass through them, with a
// margin. Only the finished seed is held to the exact ranges. With no regions, everything is kept.
#ifndef GBTS_KERNELS_SEED_REGIONS_H
#define GBTS_KERNELS_SEED_REGIONS_H

#include "kernels/device/lanes.h"
#include "kernels/device/math.h"
#include "kernels/event.h"

// Allowances for scattering, and for a track that misses the beam by a millimetre.
#define REGION_PHI_MARGIN 0.03F
#define REGION_Z_MARGIN 3.0F

KERNEL_FN float region_phi_distance(const struct region *region, uint32_t phi)
{
    return fabsf(azimuth_radians(phi - region->phi_centre)) - region->phi_half_width;
}

KERNEL_FN bool regions_may_hold(const struct cuts *cuts, struct extent box)
{
    float phi_reach = box.phi_half_width + cuts->widest_k * box.r_max + REGION_PHI_MARGIN;
    if (cuts->region_count > 0 && cuts->max_d0 > 0) {
        phi_reach += 0.5F * PI_F * min_float(cuts->max_d0 / box.r_min, 1);
        box.r_min = max_float(box.r_min - cuts->max_d0, 0);
    }
    for (uint32_t i = 0; i < cuts->region_count; i++) {
        const struct region *region = &cuts->regions[i];
        float lowest = region->z_min + min_float(region->tau_min * box.r_min, region->tau_min * box.r_max);
        float highest = region->z_max + max_float(region->tau_max * box.r_min, region->tau_max * box.r_max);
        if (region_phi_distance(region, box.phi) <= phi_reach && box.z_max >= lowest - REGION_Z_MARGIN &&
            box.z_min <= highest + REGION_Z_MARGIN)
            return true;
    }
    return cuts->region_count == 0;
}

// The share of a turn in which the regions keep nodes, at the r and z of one that they have kept.
KERNEL_FN float regions_share_of_turn(const struct cuts *cuts, uint32_t phi, float r, float z)
{
    const uint32_t step_shift = 25, steps = 1U << (32 - step_shift);
    uint32_t kept = 1;
    for (uint32_t step = 1; step < steps; step++) {
        const struct extent spot = {phi + (step << step_shift), 0, r, r, z, z};
        kept += regions_may_hold(cuts, spot);
    }
    return (float)kept / (float)steps;
}

KERNEL_FN bool regions_may_hold_module(const struct event *event, uint32_t module)
{
    if (event->cuts.region_count == 0 || event->wants.all_measurements)
        return true;
    // The extent is known from the z axis, and must hold as seen from the beam.
    struct extent box = event->detector.extents[module];
    float offset = length_of(event->cuts.beam_x, event->cuts.beam_y);
    box.r_min = max_float(box.r_min - offset, 0);
    box.r_max += offset;
    box.phi_half_width += box.r_min > 0 ? offset / box.r_min : PI_F;
    return regions_may_hold(&event->cuts, box);
}

KERNEL_FN bool regions_may_hold_edge(const struct cuts *cuts, struct node inner, float tau)
{
    float z0 = inner.z - inner.r * tau;
    // An error in the edge's slope grows on the way to the beam.
    float z_margin = REGION_Z_MARGIN * (1 + fabsf(tau));
    for (uint32_t i = 0; i < cuts->region_count; i++) {
        const struct region *region = &cuts->regions[i];
        if (tau >= region->tau_min && tau <= region->tau_max && z0 >= region->z_min - z_margin &&
            z0 <= region->z_max + z_margin)
            return true;
    }
    return cuts->region_count == 0;
}

KERNEL_FN bool regions_hold_track(const struct cuts *cuts, struct parameters track)
{
    for (uint32_t i = 0; i < cuts->region_count; i++) {
        const struct region *region = &cuts->regions[i];
        if (region_phi_distance(region, track.phi) <= 0 && track.eta >= region->eta_min &&
            track.eta <= region->eta_max && track.z0 >= region->z_min && track.z0 <= region->z_max)
            return true;
    }
    return cuts->region_count == 0;
}

#endif
