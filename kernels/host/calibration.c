#include "kernels/host/calibration.h"

#include "kernels/error.h"

#define MAX_BEAM_SPREAD 20.0F // mm

static bool check_column(const char *name, const float *values, size_t count, float most, const char *unit,
                         struct engine_error *error)
{
    for (size_t i = 0; values && i < count; i++)
        if (!(values[i] >= 0 && values[i] <= most))
            return error_set(error, "layer %zu has the %s %g, but it must be from 0 to %g %s", i, name, values[i], most,
                             unit);
    return true;
}

bool calibration_is_sound(const struct engine_calibration *calibration, struct engine_error *error)
{
    if (!(calibration->beam_spread >= 0 && calibration->beam_spread <= MAX_BEAM_SPREAD))
        return error_set(error, "beam_spread is %g, but must be from 0 to %g mm", calibration->beam_spread,
                         MAX_BEAM_SPREAD);
#define CHECK_COLUMN(name, most, unit)                                                        \
    if (!check_column(#name, calibration->name, calibration->layer_count, most, unit, error)) \
        return false;
    CALIBRATION_COLUMNS(CHECK_COLUMN)
    return true;
}

static float value_at(const float *column, uint32_t layer)
{
    return column ? column[layer] : 0;
}

bool calibration_apply(const struct engine_calibration *calibration, const struct detector *detector,
                       const struct physics *physics, struct layer_errors *errors, struct engine_error *error)
{
#define REFUSE_OTHER_LENGTH(name, ...)                                                                        \
    if (calibration->name && calibration->layer_count != detector->layer_count)                               \
        return error_set(error, "the calibration's " #name " has %zu values, but the geometry has %u layers", \
                         calibration->layer_count, detector->layer_count);
    CALIBRATION_COLUMNS(REFUSE_OTHER_LENGTH)
    bool has_errors = !PHYSICS_IS_GIVEN(physics, hit_error_scale);
    for (uint32_t i = 0; i < detector->layer_count; i++) {
        float material = value_at(calibration->material, i);
        errors[i] = (struct layer_errors){
            .across = has_errors ? value_at(calibration->error_across, i) : 0,
            .along = has_errors ? value_at(calibration->error_along, i) : 0,
            .material = material > 0 ? material : detector->layers[i].material,
            .length_spread = value_at(calibration->length_spread, i),
        };
    }
    return true;
}
