#include "tests/unit/engine/engine_fixture.h"
#include "tests/unit/engine/reference/reference.h"

bool is_given(const struct trial *trial, const char *name)
{
    return trial->config.given[config_row(name)];
}

static bool has_only_disks(const Gbts__Geometry *geometry)
{
    for (size_t i = 0; i < geometry->n_layers; i++)
        if (geometry->layers[i]->type != GBTS__LAYER__TYPE__END_CAP)
            return false;
    return true;
}

double setting(const struct trial *trial, const char *name)
{
    size_t row = config_row(name);
    double value = (float)trial->config.values[row]; // as the engine holds it
    if (trial->config.given[row])
        return value;
    if (strcmp(name, "max-tau") == 0)
        return fmin(value, trial->max_tau);
    if (strcmp(name, "min-dr") == 0)
        return fmin(value, trial->min_dr);
    if (trial->geometry->field == 0 && strcmp(name, "max-z0") == 0)
        return (has_only_disks(trial->geometry) ? 3 : 1.5) * value;
    if (trial->geometry->field == 0 && strcmp(name, "d0-spread") == 0)
        return has_only_disks(trial->geometry) ? 10 : 2;
    return value;
}

struct errors errors_of(const struct trial *trial, size_t module)
{
    const Gbts__Calibration *calibration = trial->calibration;
    int32_t layer = trial->geometry->modules->layer[module];
    bool adds = !is_given(trial, "hit-error-scale");
    return (struct errors){
        adds ? calibration->error_across[layer] : 0,
        adds ? calibration->error_along[layer] : 0,
        calibration->material[layer] > 0 ? calibration->material[layer] : layer_of(trial, module)->material,
        calibration->length_spread[layer],
    };
}

bool is_off(const struct trial *trial, size_t module)
{
    return isinf(trial->conditions->threshold[module]);
}

double pt_floor(const struct trial *trial)
{
    double usual = setting(trial, "min-pt"), asked = trial->options.min_pt != 0 ? trial->options.min_pt : usual;
    if (trial->options.near_vertices == 0 || trial->trace.round == ENGINE_ROUND_NEAR_VERTICES)
        return asked;
    return asked < usual ? usual : 2 * asked;
}

double floor_curvature(const struct trial *trial)
{
    return 0.299792458 * fabs((double)trial->geometry->field) / pt_floor(trial);
}

double max_edge_k(const struct trial *trial)
{
    return 1.06 * trial->strongest_field * floor_curvature(trial) / 2;
}

double q_over_pt_of(const struct trial *trial, double curvature)
{
    return trial->geometry->field != 0 ? -curvature / (0.299792458 * trial->geometry->field) : 0;
}

double kink_variance(const struct trial *trial, double curvature, double material)
{
    double per_pt = trial->geometry->field != 0 ? q_over_pt_of(trial, curvature) : 1 / pt_floor(trial);
    return material * pow(13.6 * per_pt, 2);
}

double beam_or_decay_chi2(const struct trial *trial, double value, double variance, double per_d0)
{
    double beam_variance = variance + pow(trial->calibration->beam_spread * per_d0, 2);
    double decay_variance = beam_variance + pow(setting(trial, "d0-spread") * per_d0, 2);
    return fmin(value * value / beam_variance, setting(trial, "displaced-chi2") + value * value / decay_variance);
}

double chi2_with_d0(const struct trial *trial, const struct fitted *fit)
{
    return fit->chi2 + start_of(trial, fit).chi2;
}

bool is_better(const struct traced_track *a, const struct traced_track *b)
{
    if (a->round != b->round)
        return a->round < b->round;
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

const Gbts__Axis *axis_of(const struct trial *trial, size_t module, int axis)
{
    return axis ? design_of(trial->geometry, module)->axis1 : design_of(trial->geometry, module)->axis0;
}

double edge_of_channel(const Gbts__Axis *axis, uint32_t channel)
{
    return axis->n_edges ? axis->edges[channel] : axis->first_edge + channel * axis->pitch;
}

double mean_pitch(const Gbts__Axis *axis)
{
    return (edge_of_channel(axis, axis->channels) - edge_of_channel(axis, 0)) / axis->channels;
}

bool has_long_cells(const struct trial *trial, size_t module, int axis)
{
    double thickness = design_of(trial->geometry, module)->thickness;
    return thickness > 0 && mean_pitch(axis_of(trial, module, axis)) > 2 * thickness;
}

double error_pitch(const struct trial *trial, size_t module, int axis)
{
    bool gains = !has_long_cells(trial, module, axis) || is_given(trial, "hit-error-scale");
    return mean_pitch(axis_of(trial, module, axis)) / (gains ? 1 : setting(trial, "hit-error-scale"));
}

double normal_along(const Gbts__Geometry *geometry, size_t module, double x, double y, double z)
{
    const float *u = geometry->axis_u + 3 * module, *v = geometry->axis_v + 3 * module;
    return u[0] * (v[1] * z - v[2] * y) + u[1] * (v[2] * x - v[0] * z) + u[2] * (v[0] * y - v[1] * x);
}
