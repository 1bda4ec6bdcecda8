// What a geometry or a set of conditions must satisfy before anything indexes its columns.
#include <inttypes.h>
#include <math.h>

#include "proto/calibration.h"
#include "proto/module_table.h"
#include "proto/stored_file.h"

static bool check_vectors(const Gbts__ModuleTable *table, const char *name, const float *values, size_t count,
                          struct failure *failure)
{
    if (count != 3 * table->n_id)
        return FAILED(failure, "%s has %zu values, but %zu modules need three each", name, count, table->n_id);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return FAILED(failure, "%s of module %" PRIu64 " is not finite", name, table->id[i / 3]);
    return true;
}

static bool check_tau_table(const Gbts__TauTable *table, struct failure *failure)
{
    if (table->n_tau_min == 0 || table->n_tau_min != table->n_tau_max)
        return FAILED(failure, "its tau table has %zu minima and %zu maxima", table->n_tau_min, table->n_tau_max);
    if (!isfinite(table->width_step) || table->width_step <= 0)
        return FAILED(failure, "the width step of its tau table must be a finite number above 0");
    for (size_t i = 0; i < table->n_tau_min; i++)
        if (!isfinite(table->tau_min[i]) || !isfinite(table->tau_max[i]))
            return FAILED(failure, "row %zu of its tau table is not finite", i);
    return true;
}

static bool check_layer(const Gbts__Layer *layer, uint64_t first_bin, struct failure *failure)
{
    if ((unsigned)layer->type > GBTS__LAYER__TYPE__OTHER || (unsigned)layer->width > GBTS__LAYER__WIDTH__DIAGONAL)
        return FAILED(failure, "its type or its way of taking widths is unknown");
    if (layer->first_bin != first_bin || layer->bin_count == 0)
        return FAILED(failure, "it must have one bin or more, from number %" PRIu64, first_bin);
    if (!isfinite(layer->eta_min) || !isfinite(layer->eta_bin_width) || layer->eta_bin_width <= 0)
        return FAILED(failure, "its eta bins must be finite and wider than 0");
    if (!isfinite(layer->material) || layer->material < 0)
        return FAILED(failure, "its material must be finite and not negative");
    return !layer->tau_table || check_tau_table(layer->tau_table, failure);
}

static bool check_layers(const Gbts__Geometry *geometry, uint64_t *bins, struct failure *failure)
{
    *bins = 0;
    for (size_t i = 0; i < geometry->n_layers; i++) {
        if (!check_layer(geometry->layers[i], *bins, failure)) {
            failure_prefix(failure, "layer %zu", i);
            return false;
        }
        *bins += geometry->layers[i]->bin_count;
    }
    const Gbts__ModuleTable *table = geometry->modules;
    for (size_t i = 0; i < table->n_id; i++)
        if (table->layer[i] >= 0 && (size_t)table->layer[i] >= geometry->n_layers)
            return FAILED(failure, "module %" PRIu64 " is in layer %" PRId32 ", but there are %zu layers", table->id[i],
                          table->layer[i], geometry->n_layers);
    return true;
}

static uint64_t link_order(const Gbts__Geometry *geometry, size_t link)
{
    return (uint64_t)geometry->link_inner[link] << 32 | geometry->link_outer[link];
}

static bool check_links(const Gbts__Geometry *geometry, uint64_t bins, struct failure *failure)
{
    if (geometry->n_link_inner != geometry->n_link_outer)
        return FAILED(failure, "the links have %zu inner and %zu outer bins", geometry->n_link_inner,
                      geometry->n_link_outer);
    for (size_t i = 0; i < geometry->n_link_inner; i++) {
        if (geometry->link_inner[i] >= bins || geometry->link_outer[i] >= bins)
            return FAILED(failure, "link %zu names a bin beyond the %" PRIu64 " that there are", i, bins);
        if (i > 0 && link_order(geometry, i) <= link_order(geometry, i - 1))
            return FAILED(failure, "link %zu is listed twice or out of order", i);
    }
    return true;
}

static bool check_field_map(const Gbts__FieldMap *map, float field, struct failure *failure)
{
    uint64_t points = (uint64_t)map->r_count * map->z_count;
    if (map->r_count < 2 || map->z_count < 2 || points > MAX_FIELD_MAP_POINTS)
        return FAILED(failure,
                      "the field map has %" PRIu32 " by %" PRIu32 " points, but needs from 2 by 2 to %d in all",
                      map->r_count, map->z_count, MAX_FIELD_MAP_POINTS);
    if (map->n_br != points || map->n_bz != points)
        return FAILED(failure, "the field map has %zu values of Br and %zu of Bz for %" PRIu64 " points", map->n_br,
                      map->n_bz, points);
    if (!(map->r_step > 0 && map->z_step > 0) || !isfinite(map->r_step + map->z_step + map->z_min))
        return FAILED(failure, "the field map's grid must be finite, with steps above 0");
    for (size_t i = 0; i < points; i++)
        if (!isfinite(map->br[i]) || !isfinite(map->bz[i]))
            return FAILED(failure, "point %zu of the field map is not finite", i);
    return field != 0 || FAILED(failure, "the field is 0, but there is a field map");
}

static bool check_beam_pipe(const Gbts__BeamPipe *pipe, struct failure *failure)
{
    return (pipe->radius > 0 && pipe->material > 0 && isfinite(pipe->radius + pipe->material)) ||
           FAILED(failure, "the beam pipe's radius and material must be finite and above 0");
}

bool geometry_check(const Gbts__Geometry *geometry, struct failure *failure)
{
    if (!isfinite(geometry->field))
        return FAILED(failure, "the field is not finite");
    if ((geometry->field_map && !check_field_map(geometry->field_map, geometry->field, failure)) ||
        (geometry->beam_pipe && !check_beam_pipe(geometry->beam_pipe, failure)))
        return false;
    const Gbts__ModuleTable *table = geometry->modules;
    uint64_t bins;
    return module_table_check(table, failure) &&
           check_vectors(table, "centre", geometry->centre, geometry->n_centre, failure) &&
           check_vectors(table, "axis_u", geometry->axis_u, geometry->n_axis_u, failure) &&
           check_vectors(table, "axis_v", geometry->axis_v, geometry->n_axis_v, failure) &&
           check_layers(geometry, &bins, failure) && check_links(geometry, bins, failure);
}

bool conditions_check(const Gbts__Conditions *conditions, struct failure *failure)
{
    size_t modules = conditions->n_module, masked = conditions->n_masked_module;
    if (conditions->n_threshold != modules || conditions->n_shift_u != modules || conditions->n_shift_v != modules)
        return FAILED(failure, "%zu modules have %zu thresholds, %zu shifts in u and %zu shifts in v", modules,
                      conditions->n_threshold, conditions->n_shift_u, conditions->n_shift_v);
    if (conditions->n_masked_channel0 != masked || conditions->n_masked_channel1 != masked)
        return FAILED(failure, "%zu masked cells have %zu values of channel0 and %zu of channel1", masked,
                      conditions->n_masked_channel0, conditions->n_masked_channel1);
    return !conditions->calibration || calibration_check(conditions->calibration, failure) ||
           FAILED_IN(failure, "the calibration");
}
