// A layer's name, eta bins, and the axis along which its clusters' widths are taken.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/toolkit/detector/derive_steps.h"
#include "client/toolkit/files/array.h"

// The axis that follows the layer best in the r-z plane.
static Gbts__Layer__Width width_axis(const Gbts__Geometry *geometry, size_t layer, const struct outline *outline)
{
    double lengthwise[2] = {0, 0};
    for (size_t module = 0; module < geometry->modules->n_id; module++) {
        if (geometry->modules->layer[module] != (int32_t)layer)
            continue;
        struct plane plane = module_plane(geometry, module);
        for (int i = 0; i < 2; i++) {
            double outward = vector_radius(vector_step(plane.centre, 1, plane.axis[i])) - vector_radius(plane.centre);
            lengthwise[i] += fabs(outline_along(outline, outward, plane.axis[i].z));
        }
    }
    return lengthwise[0] > lengthwise[1] ? GBTS__LAYER__WIDTH__ALONG_CHANNEL0 : GBTS__LAYER__WIDTH__ALONG_CHANNEL1;
}

// Exported links name their layers, so a name that is taken gets the layer's number too.
static bool name_layer(const Gbts__Geometry *geometry, Gbts__Layer *layer, const struct outline *outline)
{
    static const char *const kinds[] = {"barrel", "disk", "ring"};
    char text[64];
    int length = snprintf(text, sizeof text, "%s r=%ld z=%ld", kinds[outline->type], lround(range_middle(outline->r)),
                          lround(range_middle(outline->z)));
    if (geometry_find_layer(geometry, text) != NO_LAYER)
        snprintf(text + length, sizeof text - length, " #%zu", geometry->n_layers - 1);
    layer->name = strdup(text);
    return layer->name != NULL;
}

static bool add_layer(const struct derivation *settings, const struct outline *outline, Gbts__Geometry *geometry,
                      uint32_t *bins)
{
    Gbts__Layer *layer = stored_message_create(&gbts__layer__descriptor);
    if (!layer)
        return false;
    layer->width = width_axis(geometry, geometry->n_layers, outline);
    geometry->layers[geometry->n_layers++] = layer;
    double span = fmax(outline->eta.high - outline->eta.low, settings->eta_bin_width / 2);
    layer->type = outline->type;
    layer->material = (float)settings->material;
    layer->first_bin = *bins;
    layer->bin_count = (uint32_t)fmax(1, round(span / settings->eta_bin_width));
    layer->eta_min = (float)outline->eta.low;
    layer->eta_bin_width = (float)(span / layer->bin_count);
    *bins += layer->bin_count;
    return name_layer(geometry, layer, outline);
}

bool derive_layers(const struct derivation *settings, const struct outline *layers, size_t count,
                   Gbts__Geometry *geometry, struct failure *failure)
{
    geometry->layers = calloc(count, sizeof(Gbts__Layer *));
    if (!geometry->layers)
        return FAILED(failure, OUT_OF_MEMORY);
    uint32_t bins = 0;
    for (size_t i = 0; i < count; i++)
        if (!add_layer(settings, &layers[i], geometry, &bins))
            return FAILED(failure, OUT_OF_MEMORY);
    return bins <= MAX_BINS ||
           FAILED(failure, "the layers have more than %d eta bins: try a larger --eta-bin-width", MAX_BINS);
}
