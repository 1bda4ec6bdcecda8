#include "client/toolkit/learning/learn.h"

#include <stdlib.h>

#include "client/toolkit/detector/derive.h"
#include "client/toolkit/files/array.h"
#include "client/toolkit/learning/learn_steps.h"
#include "client/toolkit/truth/true_clusters.h"
#include "proto/module_table.h"

// mm. A particle that starts further from the z axis is not one that seeding looks for.
#define MAX_VERTEX_RADIUS 10.0
// mm. Outlines that agree this well in a mirror belong to a symmetric pair of layers.
#define MIRROR_TOLERANCE 1.0

struct learning learning_defaults(void)
{
    return (struct learning){
        .min_pt = 500, .link_margin = 0.05, .tau_margin = 0.05, .min_layers = derivation_defaults().min_layers};
}

static bool are_images(const struct outline *a, const struct outline *b)
{
    double apart = fmax(fmax(fabs(a->r.low - b->r.low), fabs(a->r.high - b->r.high)),
                        fmax(fabs(a->z.low + b->z.high), fabs(a->z.high + b->z.low)));
    double lean = a->normal_r * a->normal_z + b->normal_r * b->normal_z;
    return a->type == b->type && apart < MIRROR_TOLERANCE &&
           fabs(lean) * (a->along.high - a->along.low) < MIRROR_TOLERANCE;
}

static bool find_mirrors(const Gbts__Geometry *geometry, struct training_hits *training,
                         struct learning_summary *learned)
{
    struct outline *outlines = geometry_outlines(geometry);
    size_t *mirror = training->mirror = calloc(geometry->n_layers + 1, sizeof *mirror);
    bool ok = outlines && mirror;
    for (size_t i = 0; ok && i < geometry->n_layers; i++) {
        mirror[i] = NO_LAYER;
        for (size_t j = 0; j < geometry->n_layers && mirror[i] == NO_LAYER; j++)
            mirror[i] = are_images(&outlines[i], &outlines[j]) ? j : NO_LAYER;
        learned->mirrored_layers += mirror[i] != NO_LAYER;
    }
    free(outlines);
    return ok;
}

// From outer edge to outer edge, as the engine takes it. The engine sees a cluster cut short at its module's end, but
// not one that left through the side, so a table must hold those.
static double cluster_width(const Gbts__Geometry *geometry, const struct true_cluster *cluster)
{
    const Gbts__ModuleDesign *design = module_design(geometry, cluster->module);
    const Gbts__Axis *axes[] = {design->axis0, design->axis1};
    const Gbts__Layer__Width kind = geometry->layers[cluster->layer]->width;
    const bool counts[] = {kind != GBTS__LAYER__WIDTH__ALONG_CHANNEL1, kind != GBTS__LAYER__WIDTH__ALONG_CHANNEL0};
    double extent[2] = {0, 0};
    for (int i = 0; i < 2; i++) {
        if (!counts[i])
            continue;
        if (cluster->low[i] == 0 || cluster->high[i] + 1 == axes[i]->channels)
            return -1;
        extent[i] = axis_edge(axes[i], cluster->high[i] + 1) - axis_edge(axes[i], cluster->low[i]);
    }
    return kind == GBTS__LAYER__WIDTH__DIAGONAL ? hypot(extent[0], extent[1]) : fmax(extent[0], extent[1]);
}

static bool take_examples(const Gbts__Geometry *geometry, const struct true_clusters *clusters, double min_pt,
                          struct training_hits *training, struct learning_summary *learned)
{
    for (size_t i = 0; i < clusters->count; i++) {
        const struct true_cluster *cluster = &clusters->items[i];
        const struct truth_particle *particle = cluster->particle;
        double pt = vector_radius(VECTOR_OF(particle->momentum));
        if (pt < min_pt || vector_radius(VECTOR_OF(particle->vertex)) > MAX_VERTEX_RADIUS)
            continue;
        learned->tracks += i == 0 || cluster[-1].particle != particle;
        struct training_hit example = {.track = learned->tracks,
                                       .layer = cluster->layer,
                                       .vertex_z = (float)particle->vertex[2],
                                       .eta = (float)asinh(cluster->position.z / vector_radius(cluster->position)),
                                       .tau = (float)fabs(particle->momentum[2] / pt),
                                       .width = (float)cluster_width(geometry, cluster)};
        if (!ARRAY_PUSH(training->items, training->count, training->capacity, example))
            return false;
    }
    return true;
}

bool geometry_learn(Gbts__Geometry *geometry, const struct learning *settings, const struct true_events *events,
                    struct learning_summary *learned, struct failure *failure)
{
    *learned = (struct learning_summary){0};
    struct training_hits training = {0};
    bool ok = find_mirrors(geometry, &training, learned) || FAILED(failure, OUT_OF_MEMORY);
    for (size_t i = 0; ok && i < events->count; i++) {
        struct true_clusters clusters;
        ok = true_clusters_read(events->names[i], geometry, &clusters, failure) &&
             (take_examples(geometry, &clusters, settings->min_pt, &training, learned) ||
              FAILED(failure, OUT_OF_MEMORY));
        true_clusters_free(&clusters);
        true_events_step(events, i + 1);
    }
    if (ok && learned->tracks == 0)
        ok = FAILED(failure, "the events have no track from the beam above %g MeV to learn from", settings->min_pt);
    if (ok && (settings->prunes_links || settings->learns_links))
        ok = learn_links(&training, settings, geometry, learned, failure);
    if (ok && settings->learns_widths)
        ok = learn_widths(&training, settings, geometry, learned, failure);
    free(training.items);
    free(training.mirror);
    return ok;
}
