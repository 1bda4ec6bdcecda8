#include "kernels/host/extent.h"

#define PATCH_HALF_WIDTH 0.05F // rad
#define MAX_CUTS 16

uint32_t extent_cuts(const struct extent *whole)
{
    return (uint32_t)clamp_float(whole->phi_half_width / PATCH_HALF_WIDTH, 1, MAX_CUTS);
}

static float distance_to_segment(const float *a, const float *b)
{
    float x = b[0] - a[0], y = b[1] - a[1];
    float share = clamp_float(-(a[0] * x + a[1] * y) / (x * x + y * y), 0, 1);
    return length_of(a[0] + share * x, a[1] + share * y);
}

struct extent extent_of_patch(const struct detector *detector, const struct module *module, uint32_t cuts,
                              uint32_t patch)
{
    const struct design *design = &detector->designs[module->design];
    float corners[4][3];
    for (int corner = 0; corner < 4; corner++) {
        uint32_t channel0 = design->channels[0] * (patch % cuts + (corner == 1 || corner == 2)) / cuts;
        uint32_t channel1 = design->channels[1] * (patch / cuts + (corner >= 2)) / cuts;
        float u = (float)cell_edge(detector->edges, design, 0, channel0) + module->shift_u;
        float v = (float)cell_edge(detector->edges, design, 1, channel1) + module->shift_v;
        for (int i = 0; i < 3; i++)
            corners[corner][i] = module->centre[i] + u * module->axis_u[i] + v * module->axis_v[i];
    }
    struct extent box = {
        azimuth_of(corners[0][0] + corners[2][0], corners[0][1] + corners[2][1]), 0, FLT_MAX, 0, FLT_MAX, -FLT_MAX};
    for (int corner = 0; corner < 4; corner++) {
        const float *at = corners[corner];
        box.phi_half_width = max_float(box.phi_half_width, fabsf(azimuth_radians(azimuth_of(at[0], at[1]) - box.phi)));
        box.r_min = min_float(box.r_min, distance_to_segment(at, corners[(corner + 1) % 4]));
        box.r_max = max_float(box.r_max, length_of(at[0], at[1]));
        box.z_min = min_float(box.z_min, at[2]);
        box.z_max = max_float(box.z_max, at[2]);
    }
    if (box.phi_half_width > PI_F / 2) { // it may cover the axis
        box.phi_half_width = PI_F;
        box.r_min = 0;
    }
    return box;
}
