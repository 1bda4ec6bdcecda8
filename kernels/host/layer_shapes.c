#include "kernels/host/layer_shapes.h"

#include <stdlib.h>

struct sums {
    double modules;
    double across, both; // squared pitches
    double normal_r, normal_z, r, z;
};

static void add_module(struct sums *sums, const struct module *module, const struct extent *extent)
{
    const float *u = module->axis_u, *v = module->axis_v, *pitch = module->error_pitch;
    float r = max_float(length_of(module->centre[0], module->centre[1]), 1e-3F);
    float out_x = module->centre[0] / r, out_y = module->centre[1] / r;
    float u_across = square(u[1] * out_x - u[0] * out_y), v_across = square(v[1] * out_x - v[0] * out_y);
    float v_share = v_across / max_float(u_across + v_across, 1e-6F);
    float normal_r = (u[1] * v[2] - u[2] * v[1]) * out_x + (u[2] * v[0] - u[0] * v[2]) * out_y;
    float normal_z = u[0] * v[1] - u[1] * v[0];
    // Modules may face either way.
    double side = normal_r * sums->normal_r + normal_z * sums->normal_z < 0 ? -1 : 1;

    sums->modules++;
    sums->across += square(pitch[0]) * (1 - v_share) + square(pitch[1]) * v_share;
    sums->both += square(pitch[0]) + square(pitch[1]);
    sums->normal_r += side * normal_r;
    sums->normal_z += side * normal_z;
    sums->r += (extent->r_min + extent->r_max) / 2;
    sums->z += (extent->z_min + extent->z_max) / 2;
}

static void take_means(struct layer *layer, const struct sums *sums)
{
    double count = fmax(sums->modules, 1);
    double length = fmax(sqrt(sums->normal_r * sums->normal_r + sums->normal_z * sums->normal_z), 1e-6);
    layer->pitch_across = (float)sqrt(sums->across / count);
    layer->pitch_along = (float)sqrt(fmax(sums->both - sums->across, 0) / count);
    layer->normal_r = (float)(sums->normal_r / length);
    layer->normal_z = (float)(sums->normal_z / length);
    layer->depth = (float)((layer->normal_r * sums->r + layer->normal_z * sums->z) / count);
    layer->along_min = FLT_MAX;
    layer->along_max = -FLT_MAX;
}

static void stretch_over(struct layer *layer, const struct extent *extent)
{
    for (int corner = 0; corner < 4; corner++) {
        float along = layer->normal_r * (corner % 2 ? extent->z_max : extent->z_min) -
                      layer->normal_z * (corner / 2 ? extent->r_max : extent->r_min);
        layer->along_min = min_float(layer->along_min, along);
        layer->along_max = max_float(layer->along_max, along);
    }
}

bool layers_describe(struct layer *layers, const struct detector *detector)
{
    const struct module *modules = detector->modules;
    struct sums *sums = calloc(detector->layer_count + 1, sizeof *sums);
    if (!sums)
        return false;
    for (uint32_t i = 0; i < detector->module_count; i++)
        if (modules[i].layer != NONE)
            add_module(&sums[modules[i].layer], &modules[i], &detector->extents[i]);
    for (uint32_t i = 0; i < detector->layer_count; i++)
        take_means(&layers[i], &sums[i]);
    for (uint32_t i = 0; i < detector->module_count; i++)
        if (modules[i].layer != NONE)
            stretch_over(&layers[modules[i].layer], &detector->extents[i]);
    free(sums);
    return true;
}

// A module's area is spread evenly over its stretch of the layer.
void layers_find_girths(float *girths, const struct detector *detector)
{
    for (uint32_t i = 0; i < detector->module_count; i++) {
        const struct module *module = &detector->modules[i];
        if (module->layer == NONE)
            continue;
        const struct layer *layer = &detector->layers[module->layer];
        struct layer own = {
            .normal_r = layer->normal_r, .normal_z = layer->normal_z, .along_min = FLT_MAX, .along_max = -FLT_MAX};
        stretch_over(&own, &detector->extents[i]);
        const struct design *design = &detector->designs[module->design];
        float area = (design->rim[0][1] - design->rim[0][0]) * (design->rim[1][1] - design->rim[1][0]);
        float step = (layer->along_max - layer->along_min) / GIRTH_ROWS;
        for (uint32_t row = 0; row < GIRTH_ROWS; row++) {
            float low = layer->along_min + step * (float)row;
            float shared = min_float(low + step, own.along_max) - max_float(low, own.along_min);
            if (shared > 0)
                girths[module->layer * GIRTH_ROWS + row] += area / (own.along_max - own.along_min) * shared / step;
        }
    }
}

bool layers_have_mixed_pitches(const struct detector *detector)
{
    const float most_alike = 2.5F; // as a ratio
    const struct layer *layers = detector->layers;
    for (uint32_t i = 0; i < detector->layer_count; i++)
        for (uint32_t j = 0; j < detector->layer_count; j++)
            if (layers[j].pitch_along > 0 && (layers[i].pitch_along > most_alike * layers[j].pitch_along ||
                                              layers[i].pitch_across > most_alike * layers[j].pitch_across))
                return true;
    return false;
}

// Of a track from the beam line through the layer.
static float steepest_tau(const struct layer *layer, float max_z0)
{
    float steepest = 0;
    for (int end = 0; end < 2; end++) {
        float along = end ? layer->along_max : layer->along_min;
        float r = layer->depth * layer->normal_r - along * layer->normal_z;
        float z = layer->depth * layer->normal_z + along * layer->normal_r;
        steepest = max_float(steepest, (fabsf(z) + max_z0) / max_float(r, 1));
    }
    return steepest;
}

void layers_find_reach(struct detector *detector, const struct engine_geometry *geometry, float max_z0)
{
    // A layer's modules lie a little to either side of its mean surface.
    const float margin = 1.1F, least_dr = 0.05F;
    detector->max_tau = 0;
    detector->min_dr = FLT_MAX;
    detector->has_only_disks = true;
    for (uint32_t i = 0; i < detector->layer_count; i++)
        detector->has_only_disks &= detector->layers[i].type == ENGINE_LAYER_END_CAP;
    for (size_t i = 0; i < geometry->link_count; i++) {
        const struct layer *inner = &detector->layers[detector->bin_layer[geometry->link_inner[i]]];
        const struct layer *outer = &detector->layers[detector->bin_layer[geometry->link_outer[i]]];
        float tau = margin * steepest_tau(outer, max_z0);
        float dz = fabsf(outer->depth * outer->normal_z - inner->depth * inner->normal_z);
        detector->max_tau = max_float(detector->max_tau, tau);
        if (inner != outer && inner->type == ENGINE_LAYER_END_CAP && outer->type == ENGINE_LAYER_END_CAP)
            detector->min_dr = min_float(detector->min_dr, max_float(dz / tau, least_dr));
    }
}
