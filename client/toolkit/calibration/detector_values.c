#include "client/toolkit/calibration/detector_values.h"

#include <stdlib.h>
#include <string.h>

#include "proto/stored_file.h"

#define DESCRIBE(name, max, unit) {#name, max},
const struct quantity_description layer_quantities[LAYER_QUANTITIES] = {CALIBRATION_COLUMNS(DESCRIBE)};

static void assume_stored(struct detector_values *found, const Gbts__Calibration *stored)
{
    found->beam[0].value = stored->beam ? stored->beam->x : 0;
    found->beam[1].value = stored->beam ? stored->beam->y : 0;
    found->beam_spread.value = stored->beam_spread;
    found->seeds_per_node.value = stored->seeds_per_node;
    for (size_t i = 0; i < found->layer_count; i++) {
#define STORED_VALUE(name, ...) i < stored->n_##name ? stored->name[i] : 0,
        const float values[LAYER_QUANTITIES] = {CALIBRATION_COLUMNS(STORED_VALUE)};
        for (int quantity = 0; quantity < LAYER_QUANTITIES; quantity++)
            if (values[quantity] > 0)
                found->layers[i].of[quantity].value = values[quantity];
    }
}

bool detector_values_create(struct detector_values *found, const Gbts__Geometry *geometry,
                            const Gbts__Calibration *stored)
{
    *found =
        (struct detector_values){{ASSUMED(0), ASSUMED(0)}, ASSUMED(0), ASSUMED(0), .layer_count = geometry->n_layers};
    found->layers = calloc(geometry->n_layers + 1, sizeof *found->layers);
    if (!found->layers)
        return false;
    for (size_t i = 0; i < geometry->n_layers; i++)
        for (int quantity = 0; quantity < LAYER_QUANTITIES; quantity++)
            found->layers[i].of[quantity] = ASSUMED(quantity == MATERIAL ? geometry->layers[i]->material : 0);
    if (stored)
        assume_stored(found, stored);
    return true;
}

void detector_values_copy(struct detector_values *to, const struct detector_values *from)
{
    struct layer_values *layers = to->layers;
    *to = *from;
    to->layers = memcpy(layers, from->layers, from->layer_count * sizeof *layers);
}

void detector_values_free(struct detector_values *found)
{
    free(found->layers);
    *found = (struct detector_values){0};
}

static void store(struct estimate estimate, bool with_assumed, double min, double max, float *to)
{
    if (with_assumed || is_measured(estimate))
        *to = (float)fmin(fmax(estimate.value, min), max);
}

static bool store_column(const struct detector_values *found, enum layer_quantity quantity, bool with_assumed,
                         float **column, size_t *length)
{
    for (size_t i = 0; i < found->layer_count; i++) {
        struct estimate estimate = found->layers[i].of[quantity];
        if (!with_assumed && !is_measured(estimate))
            continue;
        if (*length == 0) {
            *column = calloc(found->layer_count, sizeof **column);
            if (!*column)
                return false;
            *length = found->layer_count;
        }
        store(estimate, true, 0, layer_quantities[quantity].max, &(*column)[i]);
    }
    return true;
}

bool detector_values_store(const struct detector_values *found, bool with_assumed, Gbts__Calibration *stored)
{
    if (!stored->beam)
        stored->beam = stored_message_create(&gbts__beam__descriptor);
    if (!stored->beam)
        return false;
    const double most = MAX_CALIBRATED_BEAM_MM;
    store(found->beam[0], with_assumed, -most, most, &stored->beam->x);
    store(found->beam[1], with_assumed, -most, most, &stored->beam->y);
    store(found->beam_spread, with_assumed, 0, most, &stored->beam_spread);
    store(found->seeds_per_node, with_assumed, 0, 1, &stored->seeds_per_node);
    if (is_measured(found->seeds_per_node))
        stored->nodes_per_event = (float)found->nodes_per_event;
    bool ok = true;
    enum layer_quantity quantity = 0;
#define STORE(name, ...) ok &= store_column(found, quantity++, with_assumed, &stored->name, &stored->n_##name);
    CALIBRATION_COLUMNS(STORE)
    return ok;
}
