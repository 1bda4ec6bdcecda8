#include "kernels/host/detector_check.h"

#include <inttypes.h>

#include "kernels/detector.h"
#include "kernels/error.h"
#include "kernels/host/field_map.h"
#include "kernels/seed/buffers.h"

// Every event pays for clearing every bin.
enum {
    MAX_MODULES = 1 << 22,
    MAX_BINS = 4096,
    MAX_TAU_ROWS = 4096
};
#define MIN_PITCH 1e-4

static bool check_axis(const struct engine_axis *axis, uint32_t bits, struct engine_error *error)
{
    if (axis->channels < 1 || axis->channels > MAX_CHANNELS)
        return error_set(error, "it has %u channels, but must have from 1 to %u", axis->channels, MAX_CHANNELS);
    if (bits > 16 || axis->channels > 1U << bits)
        return error_set(error, "%u bits do not suit its %u channels", bits, axis->channels);
    double low = axis->edges ? axis->edges[0] : axis->first_edge;
    double high = axis->edges ? axis->edges[axis->channels] : low + axis->pitch * axis->channels;
    if (!(fabs(low) <= MAX_COORDINATE && fabs(high) <= MAX_COORDINATE))
        return error_set(error, "its edges run from %g to %g mm", low, high);
    if (!axis->edges && !(axis->pitch >= MIN_PITCH))
        return error_set(error, "its pitch is %g mm, but must be at least %g", axis->pitch, MIN_PITCH);
    for (uint32_t i = 0; axis->edges && i < axis->channels; i++)
        if (!(axis->edges[i + 1] - axis->edges[i] >= MIN_PITCH))
            return error_set(error, "its edges do not rise at channel %u", i);
    return true;
}

static bool check_design(const struct engine_design *design, size_t index, struct engine_error *error)
{
    for (int axis = 0; axis < 2; axis++) {
        struct engine_error cause;
        if (!check_axis(&design->axis[axis], design->channel_bits[axis], &cause))
            return error_set(error, "design %zu, axis %d: %.200s", index, axis, cause.message);
    }
    if (design->channel_bits[0] + design->channel_bits[1] > 31)
        return error_set(error, "design %zu: its channels leave no bit for the activation", index);
    if (!(design->activation_scale > 0 && design->activation_scale <= 1e20F))
        return error_set(error, "design %zu: the activation scale is %g", index, design->activation_scale);
    if (!(design->thickness >= 0 && design->thickness <= MAX_COORDINATE))
        return error_set(error, "design %zu: the thickness is %g mm", index, design->thickness);
    return true;
}

static float dot(const float *a, const float *b)
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static bool check_module(const struct engine_geometry *geometry, size_t index, struct engine_error *error)
{
    uint64_t id = geometry->module_id[index];
    const float *centre = geometry->centre + 3 * index;
    const float *u = geometry->axis_u + 3 * index, *v = geometry->axis_v + 3 * index;
    int32_t layer = geometry->module_layer[index];
    if (index > 0 && id <= geometry->module_id[index - 1])
        return error_set(error, "module %" PRIu64 ": the ids must rise, none twice", id);
    if (geometry->module_design[index] >= geometry->design_count)
        return error_set(error, "module %" PRIu64 ": there is no design %u", id, geometry->module_design[index]);
    if (layer < -1 || layer >= (int64_t)geometry->layer_count)
        return error_set(error, "module %" PRIu64 ": there is no layer %d", id, layer);
    if (!position_is_sound(centre[0], centre[1], centre[2]))
        return error_set(error, "module %" PRIu64 ": its centre is not within %g mm", id, MAX_COORDINATE);
    if (!(fabsf(dot(u, u) - 1) < 0.01F && fabsf(dot(v, v) - 1) < 0.01F && fabsf(dot(u, v)) < 0.01F))
        return error_set(error, "module %" PRIu64 ": its axes are not unit vectors at a right angle", id);
    return true;
}

static bool check_tau_table(const struct engine_layer *layer, struct engine_error *error)
{
    if (layer->tau_rows == 0)
        return true;
    if (layer->tau_rows > MAX_TAU_ROWS)
        return error_set(error, "its tau table has %u rows, but at most %d are allowed", layer->tau_rows, MAX_TAU_ROWS);
    if (!(layer->tau_width_step >= MIN_PITCH && layer->tau_width_step <= MAX_COORDINATE))
        return error_set(error, "its tau table's width step is %g mm", layer->tau_width_step);
    for (uint32_t row = 0; row < layer->tau_rows; row++)
        if (!isfinite(layer->tau_min[row]) || !isfinite(layer->tau_max[row]))
            return error_set(error, "row %u of its tau table is not finite", row);
    return true;
}

static bool check_layer(const struct engine_layer *layer, uint32_t first_bin, struct engine_error *error)
{
    if ((uint32_t)layer->type > ENGINE_LAYER_OTHER || (uint32_t)layer->width > ENGINE_WIDTH_DIAGONAL)
        return error_set(error, "its type or its kind of width is unknown");
    if (layer->first_bin != first_bin)
        return error_set(error, "its first bin is %u, but must be %u, to follow on", layer->first_bin, first_bin);
    if (layer->bin_count < 1 || layer->bin_count > MAX_BINS - first_bin)
        return error_set(error, "it has %u bins, but needs one, and all layers together may have %d", layer->bin_count,
                         MAX_BINS);
    if (!(fabsf(layer->eta_min) <= 20 && layer->eta_bin_width >= 1e-4F && layer->eta_bin_width <= 40))
        return error_set(error, "its bins start at eta %g and are %g wide", layer->eta_min, layer->eta_bin_width);
    if (!(layer->material >= 0 && layer->material <= 1))
        return error_set(error, "its material is %g, but must be from 0 to 1 radiation lengths", layer->material);
    return check_tau_table(layer, error);
}

static bool check_links(const struct engine_geometry *geometry, uint32_t bin_count, struct engine_error *error)
{
    const uint32_t *inner = geometry->link_inner, *outer = geometry->link_outer;
    for (size_t i = 0; i < geometry->link_count; i++) {
        if (inner[i] >= bin_count || outer[i] >= bin_count)
            return error_set(error, "link %zu joins bins %u and %u, but there are only %u", i, inner[i], outer[i],
                             bin_count);
        if (i > 0 && (inner[i] != inner[i - 1] ? inner[i] < inner[i - 1] : outer[i] <= outer[i - 1]))
            return error_set(error, "link %zu is out of order, or stands twice", i);
        if (i >= MAX_SEARCHES && inner[i - MAX_SEARCHES] == inner[i])
            return error_set(error, "bin %u has more than %d links", inner[i], MAX_SEARCHES);
    }
    return true;
}

bool geometry_is_sound(const struct engine_geometry *geometry, struct engine_error *error)
{
    if (geometry->field != 0 && !(fabsf(geometry->field) >= 0.1F && fabsf(geometry->field) <= 20))
        return error_set(error, "the field is %g T, but must be 0, or its size must be from 0.1 to 20",
                         geometry->field);
    if (!field_map_is_sound(geometry, error))
        return false;
    const struct engine_beam_pipe pipe = geometry->beam_pipe;
    if (!(pipe.radius >= 0 && pipe.radius <= MAX_COORDINATE && pipe.material >= 0 && pipe.material <= 1))
        return error_set(error, "the beam pipe has %g radiation lengths at r = %g mm, but may have up to 1, within %g",
                         pipe.material, pipe.radius, MAX_COORDINATE);
    if (geometry->module_count < 1 || geometry->module_count > MAX_MODULES)
        return error_set(error, "there are %zu modules, but must be from 1 to %d", geometry->module_count, MAX_MODULES);
    for (size_t i = 0; i < geometry->design_count; i++)
        if (!check_design(&geometry->designs[i], i, error))
            return false;
    for (size_t i = 0; i < geometry->module_count; i++)
        if (!check_module(geometry, i, error))
            return false;
    uint32_t bin_count = 0;
    for (size_t i = 0; i < geometry->layer_count; i++) {
        struct engine_error cause;
        if (!check_layer(&geometry->layers[i], bin_count, &cause))
            return error_set(error, "layer %zu: %.200s", i, cause.message);
        bin_count += geometry->layers[i].bin_count;
    }
    return check_links(geometry, bin_count, error);
}
