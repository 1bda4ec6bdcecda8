#include "client/toolkit/learning/learn_shifts.h"

#include <stdlib.h>

#include "client/toolkit/detector/plane.h"
#include "client/toolkit/files/array.h"
#include "client/toolkit/truth/true_clusters.h"

// Shifts are rounded to 0.1 um, which is about how well files state a position.
#define STEPS_PER_MM 1e4
#define MIN_STANDARD_ERRORS 3

enum {
    MIN_HITS = 30
};

// Until finish_layer, mean and spread hold the sums of the offsets and of their squares.
static void add_cluster(const Gbts__Geometry *geometry, const struct true_cluster *cluster, struct layer_shift *layer)
{
    struct plane plane = module_plane(geometry, cluster->module);
    for (int i = 0; i < 2; i++) {
        double offset = vector_dot(vector_minus(cluster->position, plane.centre), plane.axis[i]) - cluster->centre[i];
        layer->mean[i] += offset;
        layer->spread[i] += offset * offset;
    }
    layer->hits++;
}

static void finish_layer(struct layer_shift *layer)
{
    double hits = fmax((double)layer->hits, 1);
    for (int i = 0; i < 2; i++) {
        double mean = layer->mean[i] /= hits;
        layer->spread[i] = sqrt(fmax(layer->spread[i] / hits - mean * mean, 0));
        if (layer->hits >= MIN_HITS && fabs(mean) > MIN_STANDARD_ERRORS * layer->spread[i] / sqrt(hits))
            layer->shift[i] = (float)((double)lround(mean * STEPS_PER_MM) / STEPS_PER_MM);
    }
}

struct layer_shift *learn_shifts(const Gbts__Geometry *geometry, const struct true_events *events,
                                 struct failure *failure)
{
    struct layer_shift *layers = calloc(geometry->n_layers + 1, sizeof *layers);
    bool ok = layers || FAILED(failure, OUT_OF_MEMORY);
    for (size_t event = 0; ok && event < events->count; event++) {
        struct true_clusters clusters;
        ok = true_clusters_read(events->names[event], geometry, &clusters, failure);
        for (size_t i = 0; ok && i < clusters.count; i++)
            add_cluster(geometry, &clusters.items[i], &layers[clusters.items[i].layer]);
        true_clusters_free(&clusters);
        true_events_step(events, event + 1);
    }
    if (!ok) {
        free(layers);
        return NULL;
    }
    for (size_t i = 0; i < geometry->n_layers; i++)
        finish_layer(&layers[i]);
    return layers;
}
