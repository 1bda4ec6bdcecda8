#include "kernels/host/next_layers.h"

// mm. A layer's modules lie to either side of its surface, so a track this near its end may hit it or not.
#define END_MARGIN 5.0F

enum {
    BIN_STEPS = 2,
    BEAM_STEPS = 8,
    MAX_MISSED = 8, // layers in a row. It bounds the cost
};

struct spot {
    float r, z;
};

static float crossing_r(const struct layer *layer, float z0, float tau)
{
    return (layer->depth - layer->normal_z * z0) / (layer->normal_r + layer->normal_z * tau);
}

static float along_layer(const struct layer *layer, float r, float z)
{
    return layer->normal_r * z - layer->normal_z * r;
}

static struct spot spot_at(const struct layer *layer, float eta)
{
    float tau = sinhf(eta), r = crossing_r(layer, 0, tau);
    float along = clamp_float(along_layer(layer, r, tau * r), layer->along_min, layer->along_max);
    return (struct spot){layer->depth * layer->normal_r - along * layer->normal_z,
                         layer->depth * layer->normal_z + along * layer->normal_r};
}

struct ray {
    float z0, tau;
};

// How far inside the layer's ends the ray crosses it at that radius.
static float inside_of(const struct layer *layer, struct ray ray, float r)
{
    float along = along_layer(layer, r, ray.z0 + ray.tau * r);
    return min_float(along - layer->along_min, layer->along_max - along);
}

// The layer that the ray may cross next beyond *r, which moves on to there. NULL if there is none.
static const struct layer *cross_next(const struct detector *detector, const struct layer *own, struct ray ray,
                                      float *r)
{
    const struct layer *nearest = NULL;
    float from = *r;
    *r = MAX_COORDINATE;
    for (const struct layer *layer = detector->layers; layer < detector->layers + detector->layer_count; layer++) {
        float at = crossing_r(layer, ray.z0, ray.tau);
        if (layer != own && at > from && at < *r && inside_of(layer, ray, at) > -END_MARGIN) {
            nearest = layer;
            *r = at;
        }
    }
    return nearest;
}

uint64_t next_layers_find(const struct detector *detector, uint32_t bin, float max_z0, const uint64_t *dark,
                          uint64_t *next)
{
    const struct layer *own = &detector->layers[detector->bin_layer[bin]], *layer;
    uint64_t with_none = 0;
    memset(next, 0, detector->layer_count * sizeof *next);
    for (int across = 0; across <= BIN_STEPS; across++) {
        float place = (float)(bin - own->first_bin) + (float)across / BIN_STEPS;
        const struct spot spot = spot_at(own, own->eta_min + place / own->bins_per_eta);
        for (int along = 0; along <= BEAM_STEPS; along++) {
            float z0 = max_z0 * (2 * (float)along / BEAM_STEPS - 1), r = spot.r;
            const struct ray ray = {z0, (spot.z - z0) / spot.r};
            uint64_t unseen = UINT64_MAX;
            for (int missed = 0; unseen && missed <= MAX_MISSED && (layer = cross_next(detector, own, ray, &r));
                 missed++) {
                next[layer - detector->layers] |= unseen;
                if (inside_of(layer, ray, r) > END_MARGIN)
                    unseen &= dark[layer_bin_at(layer, eta_of(z0 / r + ray.tau))];
            }
            with_none |= unseen;
        }
    }
    return with_none;
}
