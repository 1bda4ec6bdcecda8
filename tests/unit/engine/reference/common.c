#include "tests/unit/engine/engine_fixture.h"
#include "tests/unit/engine/reference/reference.h"

double setting(const struct trial *trial, const char *name)
{
    return (float)config_value(&trial->config, name); // as the engine holds it
}

double floor_curvature(const struct trial *trial)
{
    double pt_floor = trial->options.min_pt != 0 ? trial->options.min_pt : setting(trial, "min-pt");
    return 1 / fabs(pt_floor * q_over_pt_of(trial, 1));
}

double q_over_pt_of(const struct trial *trial, double curvature)
{
    return -curvature / (0.299792458 * trial->geometry->field);
}

double kink_variance(const struct trial *trial, double curvature, double material)
{
    return material * pow(13.6 * q_over_pt_of(trial, curvature), 2);
}

double beam_or_decay_chi2(const struct trial *trial, double value, double variance, double per_d0)
{
    double decay_variance = variance + pow(setting(trial, "d0-spread") * per_d0, 2);
    return fmin(value * value / variance, setting(trial, "displaced-chi2") + value * value / decay_variance);
}

double chi2_with_d0(const struct trial *trial, const struct fitted *fit)
{
    return fit->chi2 + beam_or_decay_chi2(trial, fit->value[D0], fit->covariance[D0][D0], 1);
}

bool is_better(const struct traced_track *a, const struct traced_track *b)
{
    return a->quality != b->quality ? a->quality > b->quality : a->precedence > b->precedence;
}

const Gbts__Layer *layer_of(const struct trial *trial, size_t module)
{
    int32_t layer = trial->geometry->modules->layer[module];
    return layer < 0 ? NULL : trial->geometry->layers[layer];
}

const struct layer_outline *outline_of(const struct trial *trial, size_t module)
{
    return &trial->outlines[trial->geometry->modules->layer[module]];
}

size_t module_with_id(const Gbts__Geometry *geometry, uint64_t id)
{
    size_t module = 0;
    while (module < geometry->modules->n_id && geometry->modules->id[module] != id)
        module++;
    EXPECT(module < geometry->modules->n_id, "a module is unknown");
    return module;
}

const Gbts__ModuleDesign *design_of(const Gbts__Geometry *geometry, size_t module)
{
    return geometry->modules->designs[geometry->modules->design[module]];
}

double edge_of_channel(const Gbts__Axis *axis, uint32_t channel)
{
    return axis->n_edges ? axis->edges[channel] : axis->first_edge + channel * axis->pitch;
}

double mean_pitch(const Gbts__Axis *axis)
{
    return (edge_of_channel(axis, axis->channels) - edge_of_channel(axis, 0)) / axis->channels;
}

double normal_along(const Gbts__Geometry *geometry, size_t module, double x, double y, double z)
{
    const float *u = geometry->axis_u + 3 * module, *v = geometry->axis_v + 3 * module;
    return u[0] * (v[1] * z - v[2] * y) + u[1] * (v[2] * x - v[0] * z) + u[2] * (v[0] * y - v[1] * x);
}
