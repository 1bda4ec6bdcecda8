#include "server/config/detector_files.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "proto/calibration.h"
#include "proto/module_table.h"
#include "proto/stored_file.h"

#define SAME_VALUE(a, b) ((int)(a) == (int)(b))
_Static_assert(SAME_VALUE(ENGINE_LAYER_BARREL, GBTS__LAYER__TYPE__BARREL) &&
                   SAME_VALUE(ENGINE_LAYER_END_CAP, GBTS__LAYER__TYPE__END_CAP) &&
                   SAME_VALUE(ENGINE_LAYER_OTHER, GBTS__LAYER__TYPE__OTHER),
               "layer types are passed on by value");
_Static_assert(SAME_VALUE(ENGINE_WIDTH_CHANNEL1, GBTS__LAYER__WIDTH__ALONG_CHANNEL1) &&
                   SAME_VALUE(ENGINE_WIDTH_CHANNEL0, GBTS__LAYER__WIDTH__ALONG_CHANNEL0) &&
                   SAME_VALUE(ENGINE_WIDTH_LARGER, GBTS__LAYER__WIDTH__LARGER) &&
                   SAME_VALUE(ENGINE_WIDTH_DIAGONAL, GBTS__LAYER__WIDTH__DIAGONAL),
               "width rules are passed on by value");

static struct engine_axis view_axis(const Gbts__Axis *axis)
{
    return (struct engine_axis){axis->channels, axis->first_edge, axis->pitch, axis->n_edges > 0 ? axis->edges : NULL};
}

static struct engine_design view_design(const Gbts__ModuleDesign *design)
{
    return (struct engine_design){
        .axis = {view_axis(design->axis0), view_axis(design->axis1)},
        .thickness = design->thickness,
        .channel_bits = {design->channel0_bits, design->channel1_bits},
        .activation_scale = design->activation_scale,
    };
}

static struct engine_layer view_layer(const Gbts__Layer *layer)
{
    struct engine_layer view = {
        .type = (enum engine_layer_type)layer->type,
        .first_bin = layer->first_bin,
        .bin_count = layer->bin_count,
        .eta_min = layer->eta_min,
        .eta_bin_width = layer->eta_bin_width,
        .width = (enum engine_width)layer->width,
        .material = layer->material,
    };
    if (layer->tau_table) {
        view.tau_rows = (uint32_t)layer->tau_table->n_tau_min;
        view.tau_width_step = layer->tau_table->width_step;
        view.tau_min = layer->tau_table->tau_min;
        view.tau_max = layer->tau_table->tau_max;
    }
    return view;
}

static struct engine_field_map view_field_map(const Gbts__FieldMap *map)
{
    if (!map)
        return (struct engine_field_map){0};
    return (struct engine_field_map){map->r_count, map->z_count, map->r_step, map->z_step,
                                     map->z_min,   map->br,      map->bz};
}

static struct engine_beam_pipe view_beam_pipe(const Gbts__BeamPipe *pipe)
{
    return pipe ? (struct engine_beam_pipe){pipe->radius, pipe->material} : (struct engine_beam_pipe){0};
}

static struct engine_geometry view_geometry(const Gbts__Geometry *geometry, struct engine_design *designs,
                                            struct engine_layer *layers)
{
    const Gbts__ModuleTable *modules = geometry->modules;
    for (size_t i = 0; i < modules->n_designs; i++)
        designs[i] = view_design(modules->designs[i]);
    for (size_t i = 0; i < geometry->n_layers; i++)
        layers[i] = view_layer(geometry->layers[i]);
    return (struct engine_geometry){
        .field = geometry->field,
        .design_count = modules->n_designs,
        .designs = designs,
        .module_count = modules->n_id,
        .module_id = modules->id,
        .module_design = modules->design,
        .module_layer = modules->layer,
        .centre = geometry->centre,
        .axis_u = geometry->axis_u,
        .axis_v = geometry->axis_v,
        .layer_count = geometry->n_layers,
        .layers = layers,
        .link_count = geometry->n_link_inner,
        .link_inner = geometry->link_inner,
        .link_outer = geometry->link_outer,
        .field_map = view_field_map(geometry->field_map),
        .beam_pipe = view_beam_pipe(geometry->beam_pipe),
    };
}

struct engine_calibration calibration_for_engine(const Gbts__Calibration *calibration)
{
#define VIEW_COLUMN(name, ...) .name = calibration->n_##name > 0 ? calibration->name : NULL,
    return (struct engine_calibration){.beam_spread = calibration->beam_spread,
                                       .layer_count = calibration_layer_count(calibration),
                                       CALIBRATION_COLUMNS(VIEW_COLUMN)};
}

static struct engine_conditions view_conditions(const Gbts__Conditions *conditions)
{
    return (struct engine_conditions){
        .module_count = conditions->n_module,
        .module_id = conditions->module,
        .threshold = conditions->threshold,
        .shift_u = conditions->shift_u,
        .shift_v = conditions->shift_v,
        .masked_count = conditions->n_masked_module,
        .masked_module = conditions->masked_module,
        .masked_channel0 = conditions->masked_channel0,
        .masked_channel1 = conditions->masked_channel1,
        .calibration =
            conditions->calibration ? calibration_for_engine(conditions->calibration) : (struct engine_calibration){0},
    };
}

static bool conditions_fit(const Gbts__Conditions *conditions, const Gbts__Geometry *geometry, struct failure *failure)
{
    uint64_t fingerprint = module_table_fingerprint(geometry->modules);
    if (conditions->fingerprint != fingerprint)
        return FAILED(failure,
                      "the conditions were made for module table %016" PRIx64 ", but the geometry has %016" PRIx64,
                      conditions->fingerprint, fingerprint);
    return !conditions->calibration || calibration_fits(conditions->calibration, geometry->n_layers, failure) ||
           FAILED_IN(failure, "the calibration");
}

// Each message must have passed its own check.
static struct engine_detector *upload(struct engine *engine, const Gbts__Geometry *geometry,
                                      const Gbts__Conditions *conditions, struct failure *failure)
{
    if (conditions && !conditions_fit(conditions, geometry, failure))
        return NULL;
    // One more than needed, since calloc may give NULL for none.
    struct engine_design *designs = calloc(geometry->modules->n_designs + 1, sizeof *designs);
    struct engine_layer *layers = calloc(geometry->n_layers + 1, sizeof *layers);
    struct engine_detector *detector = NULL;
    struct engine_error error = {"there is not enough memory for the detector"};
    if (designs && layers) {
        struct engine_geometry geometry_view = view_geometry(geometry, designs, layers);
        struct engine_conditions conditions_view = {0};
        if (conditions)
            conditions_view = view_conditions(conditions);
        detector = engine_detector_create(engine, &geometry_view, conditions ? &conditions_view : NULL, &error);
    }
    free(designs);
    free(layers);
    if (!detector)
        failure_set(failure, "%s", error.message);
    return detector;
}

struct engine_detector *detector_from_messages(struct engine *engine, const Gbts__Geometry *geometry,
                                               const Gbts__Conditions *conditions, struct engine_error *error)
{
    struct failure failure;
    struct engine_detector *detector = NULL;
    if (geometry_check(geometry, &failure) && (!conditions || conditions_check(conditions, &failure)))
        detector = upload(engine, geometry, conditions, &failure);
    if (!detector)
        snprintf(error->message, sizeof error->message, "%.*s", (int)sizeof error->message - 1, failure.message);
    return detector;
}

// The engine takes both files at once, so the way to tell which it refused is to offer the geometry alone.
static bool geometry_is_at_fault(struct engine *engine, const struct loaded_detector *loaded, struct failure *failure)
{
    if (!loaded->conditions)
        return true;
    struct engine_detector *alone = upload(engine, loaded->geometry, NULL, failure);
    if (!alone)
        return true;
    engine_detector_destroy(alone);
    return false;
}

static bool load(struct loaded_detector *loaded, struct engine *engine, const char *geometry_path,
                 const char *conditions_path, struct failure *failure)
{
    loaded->geometry = geometry_read(geometry_path, &loaded->geometry_version, failure);
    if (!loaded->geometry)
        return false;
    loaded->fingerprint = module_table_fingerprint(loaded->geometry->modules);
    if (conditions_path) {
        loaded->conditions = conditions_read(conditions_path, &loaded->conditions_version, failure);
        if (!loaded->conditions)
            return false;
    }
    loaded->detector = upload(engine, loaded->geometry, loaded->conditions, failure);
    if (loaded->detector)
        return true;
    failure_prefix(failure, "%s", geometry_is_at_fault(engine, loaded, failure) ? geometry_path : conditions_path);
    return false;
}

struct loaded_detector *detector_files_load(struct engine *engine, const char *geometry_path,
                                            const char *conditions_path, struct failure *failure)
{
    struct loaded_detector *loaded = calloc(1, sizeof *loaded);
    if (!loaded) {
        failure_set(failure, "%s: there is not enough memory to load it", geometry_path);
        return NULL;
    }
    atomic_init(&loaded->references, 1);
    if (load(loaded, engine, geometry_path, conditions_path, failure))
        return loaded;
    loaded_detector_release(loaded);
    return NULL;
}

struct loaded_detector *loaded_detector_retain(struct loaded_detector *loaded)
{
    atomic_fetch_add(&loaded->references, 1);
    return loaded;
}

void loaded_detector_release(struct loaded_detector *loaded)
{
    if (!loaded || atomic_fetch_sub(&loaded->references, 1) > 1)
        return;
    if (loaded->detector)
        engine_detector_destroy(loaded->detector);
    conditions_free(loaded->conditions);
    geometry_free(loaded->geometry);
    free(loaded);
}
