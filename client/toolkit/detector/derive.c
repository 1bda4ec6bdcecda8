#include "client/toolkit/detector/derive.h"

#include <stdlib.h>
#include <string.h>

#include "client/toolkit/detector/derive_steps.h"
#include "client/toolkit/files/array.h"

struct derivation derivation_defaults(void)
{
    return (struct derivation){.name = "",
                               .field = 2,
                               .z0 = 190,
                               .max_pitch = 0.5,
                               .layer_gap = 10,
                               .eta_bin_width = 0.2,
                               .material = 0.01,
                               .max_activation = 2,
                               .min_layers = 4};
}

static bool fill_geometry(const struct module_list *list, const struct derivation *settings, struct outline *layers,
                          Gbts__Geometry *geometry, struct failure *failure)
{
    geometry->field = (float)settings->field + 0.0F; // -0 would give the same detector another version
    geometry->name = strdup(settings->name);
    if (!geometry->name || !layers)
        return FAILED(failure, OUT_OF_MEMORY);
    size_t count;
    return derive_modules(list, settings, geometry, failure) &&
           derive_grouping(settings, geometry, layers, &count, failure) &&
           derive_layers(settings, layers, count, geometry, failure) &&
           derive_links(settings, layers, geometry, failure) && geometry_check(geometry, failure);
}

Gbts__Geometry *geometry_derive(const struct module_list *list, const struct derivation *settings,
                                struct failure *failure)
{
    Gbts__Geometry *geometry = stored_message_create(&gbts__geometry__descriptor);
    struct outline *layers = calloc(MAX_LAYERS, sizeof *layers);
    bool ok = geometry ? fill_geometry(list, settings, layers, geometry, failure) : FAILED(failure, OUT_OF_MEMORY);
    free(layers);
    if (ok)
        return geometry;
    geometry_free(geometry);
    return NULL;
}
