#include "kernels/host/detector_tables.h"

#include <inttypes.h>
#include <stdlib.h>

#include "kernels/device/arena.h"
#include "kernels/error.h"
#include "kernels/host/blind_spots.h"
#include "kernels/host/calibration.h"
#include "kernels/host/extent.h"
#include "kernels/host/field_map.h"
#include "kernels/host/layer_shapes.h"

// mm. A drift is some tens of microns, so more than this is a mistake of units.
#define MAX_SHIFT 5.0F

// The kernels see the tables as constant. This file alone writes them.
#define WRITABLE(type, table) ((type *)(table)) // NOLINT(bugprone-macro-parentheses): type is a type.

size_t detector_lay_out(struct detector *detector, char *base, const struct engine_geometry *geometry,
                        size_t masked_count)
{
    size_t edge_count = 0, tau_row_count = 0;
    detector->module_count = (uint32_t)geometry->module_count;
    detector->layer_count = (uint32_t)geometry->layer_count;
    detector->bin_count = 0;
    detector->field = geometry->field;
    for (size_t i = 0; i < geometry->design_count; i++)
        for (int axis = 0; axis < 2; axis++)
            edge_count += geometry->designs[i].axis[axis].edges ? geometry->designs[i].axis[axis].channels + 1 : 0;
    for (size_t i = 0; i < geometry->layer_count; i++) {
        detector->bin_count += geometry->layers[i].bin_count;
        tau_row_count += geometry->layers[i].tau_rows;
    }
    while (detector->slot_mask < 4 * detector->module_count)
        detector->slot_mask = 2 * detector->slot_mask + 1;

    struct arena arena = arena_over(base, 128);
    detector->slots = ARENA_TAKE(&arena, struct module_slot, detector->slot_mask + 1);
    detector->module_id = ARENA_TAKE(&arena, uint64_t, detector->module_count);
    detector->modules = ARENA_TAKE(&arena, struct module, detector->module_count);
    detector->extents = ARENA_TAKE(&arena, struct extent, detector->module_count);
    detector->designs = ARENA_TAKE(&arena, struct design, geometry->design_count);
    detector->edges = ARENA_TAKE(&arena, double, edge_count);
    detector->masked_keys = ARENA_TAKE(&arena, uint32_t, masked_count);
    detector->layers = ARENA_TAKE(&arena, struct layer, geometry->layer_count);
    detector->tau_rows = ARENA_TAKE(&arena, struct tau_row, tau_row_count);
    detector->bin_layer = ARENA_TAKE(&arena, uint32_t, detector->bin_count);
    detector->layer_errors = ARENA_TAKE(&arena, struct layer_errors, geometry->layer_count);
    detector->blind = ARENA_TAKE(&arena, uint32_t, geometry->layer_count * BLIND_WORDS);
    detector->girths = ARENA_TAKE(&arena, float, geometry->layer_count *GIRTH_ROWS);
    const struct engine_field_map *map = &geometry->field_map;
    if (map->r_count > 0)
        detector->field_map =
            (struct field_map){ARENA_TAKE(&arena, struct field_point, (size_t)map->r_count * map->z_count),
                               map->r_count,
                               map->z_count,
                               1 / map->r_step,
                               1 / map->z_step,
                               map->z_min};
    detector->beam_pipe = geometry->beam_pipe;
    return arena.top;
}

static void fill_designs(const struct detector *detector, const struct engine_geometry *geometry)
{
    uint32_t edge_count = 0;
    for (size_t i = 0; i < geometry->design_count; i++) {
        const struct engine_design *given = &geometry->designs[i];
        struct design *design = WRITABLE(struct design, detector->designs) + i;
        for (int axis = 0; axis < 2; axis++) {
            const struct engine_axis *along = &given->axis[axis];
            design->channels[axis] = along->channels;
            design->first_edge[axis] = along->first_edge;
            design->pitch[axis] = along->pitch;
            design->edge_table[axis] = along->edges ? edge_count : NONE;
            for (uint32_t edge = 0; along->edges && edge <= along->channels; edge++)
                WRITABLE(double, detector->edges)[edge_count++] = along->edges[edge];
            design->rim[axis][0] = (float)cell_edge(detector->edges, design, axis, 0);
            design->rim[axis][1] = (float)cell_edge(detector->edges, design, axis, along->channels);
        }
    }
}

static void copy_design(struct module *module, const struct engine_design *given, const struct physics *physics)
{
    module->readout.code_bits = (uint8_t)(32 - given->channel_bits[0] - given->channel_bits[1]);
    module->readout.channel0_bits = (uint8_t)given->channel_bits[0];
    module->readout.activation_scale = given->activation_scale;
    module->thickness = given->thickness;
    for (int axis = 0; axis < 2; axis++) {
        const struct engine_axis *along = &given->axis[axis];
        module->readout.channels[axis] = (uint16_t)along->channels;
        module->readout.has_pitch_table |= along->edges != NULL;
        module->mean_pitch[axis] =
            (float)(along->edges ? (along->edges[along->channels] - along->edges[0]) / along->channels : along->pitch);
        float pitch = module->mean_pitch[axis];
        bool gains_nothing = given->thickness > 0 && given->thickness / pitch < LONG_CELL_DEPTH &&
                             !PHYSICS_IS_GIVEN(physics, hit_error_scale);
        module->error_pitch[axis] = gains_nothing ? pitch / physics->hit_error_scale : pitch;
    }
}

static void fill_modules(const struct detector *detector, const struct engine_geometry *geometry,
                         const struct physics *physics)
{
    struct module_slot *slots = WRITABLE(struct module_slot, detector->slots);
    for (uint32_t slot = 0; slot <= detector->slot_mask; slot++)
        slots[slot].index = NONE;
    for (uint32_t i = 0; i < detector->module_count; i++) {
        uint64_t id = geometry->module_id[i];
        WRITABLE(uint64_t, detector->module_id)[i] = id;
        slots[module_slot_of(slots, detector->slot_mask, id)] = (struct module_slot){id, i};
        struct module *module = WRITABLE(struct module, detector->modules) + i;
        module->layer = geometry->module_layer[i] < 0 ? NONE : (uint32_t)geometry->module_layer[i];
        module->design = geometry->module_design[i];
        copy_design(module, &geometry->designs[module->design], physics);
        memcpy(module->centre, geometry->centre + 3 * (size_t)i, sizeof module->centre);
        memcpy(module->axis_u, geometry->axis_u + 3 * (size_t)i, sizeof module->axis_u);
        memcpy(module->axis_v, geometry->axis_v + 3 * (size_t)i, sizeof module->axis_v);
    }
}

static void fill_layers(const struct detector *detector, const struct engine_geometry *geometry)
{
    uint32_t row_count = 0;
    for (uint32_t i = 0; i < geometry->layer_count; i++) {
        const struct engine_layer *given = &geometry->layers[i];
        WRITABLE(struct layer, detector->layers)
        [i] = (struct layer){
            .first_bin = given->first_bin,
            .bin_count = given->bin_count,
            .eta_min = given->eta_min,
            .bins_per_eta = 1 / given->eta_bin_width,
            .type = given->type,
            .width = given->width,
            .first_tau_row = row_count,
            .tau_rows = given->tau_rows,
            .tau_width_step = given->tau_width_step,
            .material = given->material,
        };
        struct tau_row *rows = WRITABLE(struct tau_row, detector->tau_rows);
        for (uint32_t row = 0; row < given->tau_rows; row++)
            rows[row_count++] = (struct tau_row){given->tau_min[row], given->tau_max[row]};
        for (uint32_t bin = 0; bin < given->bin_count; bin++)
            WRITABLE(uint32_t, detector->bin_layer)[given->first_bin + bin] = i;
    }
}

static struct module *conditioned_module(const struct detector *detector, uint64_t id, struct engine_error *error)
{
    uint32_t index = module_index_of(detector, id);
    if (index != NONE)
        return WRITABLE(struct module, detector->modules) + index;
    error_print(error, "the conditions name module %" PRIu64 ", which the geometry does not have", id);
    return NULL;
}

static bool fill_thresholds(const struct detector *detector, const struct engine_conditions *conditions,
                            struct engine_error *error)
{
    for (size_t i = 0; i < conditions->module_count; i++) {
        uint64_t id = conditions->module_id[i];
        struct module *module = conditioned_module(detector, id, error);
        if (!module)
            return false;
        // Until fill_masks sets it, first_masked marks the modules seen.
        if (module->first_masked++ > 0)
            return error_set(error, "the conditions list module %" PRIu64 " twice", id);
        module->readout.threshold = conditions->threshold[i];
        module->shift_u = conditions->shift_u[i];
        module->shift_v = conditions->shift_v[i];
        if (!(module->readout.threshold >= 0))
            return error_set(error, "module %" PRIu64 " has the threshold %g", id, module->readout.threshold);
        if (!(fabsf(module->shift_u) <= MAX_SHIFT && fabsf(module->shift_v) <= MAX_SHIFT))
            return error_set(error, "module %" PRIu64 " has the shift (%g, %g), but at most %g mm is allowed", id,
                             module->shift_u, module->shift_v, MAX_SHIFT);
    }
    return true;
}

static int compare_keys(const void *a, const void *b)
{
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

static bool fill_masks(const struct detector *detector, const struct engine_conditions *conditions,
                       struct engine_error *error)
{
    struct module *modules = WRITABLE(struct module, detector->modules);
    uint32_t *keys = WRITABLE(uint32_t, detector->masked_keys);
    for (size_t i = 0; i < conditions->masked_count; i++) {
        struct module *module = conditioned_module(detector, conditions->masked_module[i], error);
        if (!module)
            return false;
        const uint32_t *channels = detector->designs[module->design].channels;
        if (conditions->masked_channel0[i] >= channels[0] || conditions->masked_channel1[i] >= channels[1])
            return error_set(error, "the masked channel (%u, %u) lies outside module %" PRIu64,
                             conditions->masked_channel0[i], conditions->masked_channel1[i],
                             conditions->masked_module[i]);
        module->masked_count++;
        module->readout.has_masks = true;
    }
    // Each module's keys are filled in from its end.
    for (uint32_t i = 0, end = 0; i < detector->module_count; i++)
        modules[i].first_masked = end += modules[i].masked_count;
    for (size_t i = 0; i < conditions->masked_count; i++)
        keys[--modules[module_index_of(detector, conditions->masked_module[i])].first_masked] =
            cell_key(conditions->masked_channel0[i], conditions->masked_channel1[i]);
    for (uint32_t i = 0; i < detector->module_count; i++)
        qsort(keys + modules[i].first_masked, modules[i].masked_count, sizeof *keys, compare_keys);
    return true;
}

bool detector_fill(struct detector *detector, const struct physics *physics, const struct engine_geometry *geometry,
                   const struct engine_conditions *conditions, struct engine_error *error)
{
    fill_designs(detector, geometry);
    fill_modules(detector, geometry, physics);
    fill_layers(detector, geometry);
    if (conditions && !(fill_thresholds(detector, conditions, error) && fill_masks(detector, conditions, error)))
        return false;
    for (uint32_t i = 0; i < detector->module_count; i++)
        WRITABLE(struct extent, detector->extents)[i] = extent_of_patch(detector, &detector->modules[i], 1, 0);
    if (!layers_describe(WRITABLE(struct layer, detector->layers), detector))
        return error_set(error, "out of memory");
    if (!field_map_fill(WRITABLE(struct field_point, detector->field_map.points), detector, &geometry->field_map,
                        error))
        return false;
    layers_find_girths(WRITABLE(float, detector->girths), detector);
    detector->has_mixed_pitches = layers_have_mixed_pitches(detector);
    layers_find_reach(detector, geometry, physics->max_z0);
    blind_spots_find(WRITABLE(uint32_t, detector->blind), detector);
    const struct engine_calibration calibration = conditions ? conditions->calibration : (struct engine_calibration){0};
    detector->beam_spread = calibration.beam_spread;
    return calibration_is_sound(&calibration, error) &&
           calibration_apply(&calibration, detector, physics, WRITABLE(struct layer_errors, detector->layer_errors),
                             error);
}
