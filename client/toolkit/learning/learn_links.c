// The links that true tracks use. A step leads from a hit to one on the track's next layer, or on the one after that.
#include <stdlib.h>

#include "client/toolkit/files/array.h"
#include "client/toolkit/learning/learn_steps.h"

// Links that would fail more of other tracks' steps than this were learned from too little.
#define MAX_UNLINKED_SHARE 0.002

// The tracks that need one link. Leave-one-out by collision, since its tracks share a vertex: the share of steps on
// links that only one collision needs estimates how often a new collision will lack a link.
struct support {
    float vertex_z; // of the first collision that asked for the link
    uint32_t steps;
    bool shared;
};

struct learner {
    const struct training_hits *training;
    const struct learning *settings;
    const Gbts__Geometry *geometry;
    struct link_set wanted;
    struct support *support; // numbered like the links
};

static void want_links(const struct learner *learner, struct training_hit inner, struct training_hit outer)
{
    const Gbts__Layer *from = learner->geometry->layers[inner.layer], *to = learner->geometry->layers[outer.layer];
    double margin = learner->settings->link_margin;
    for (size_t i = layer_bin(from, inner.eta - margin); i <= layer_bin(from, inner.eta + margin); i++) {
        for (size_t j = layer_bin(to, outer.eta - margin); j <= layer_bin(to, outer.eta + margin); j++) {
            struct support *support = &learner->support[i * learner->wanted.bins + j];
            bool *wanted = link_at(&learner->wanted, i, j);
            support->vertex_z = *wanted ? support->vertex_z : inner.vertex_z;
            support->shared |= support->vertex_z != inner.vertex_z;
            *wanted = true;
        }
    }
}

static struct training_hit mirrored(const struct training_hits *training, struct training_hit hit)
{
    hit.layer = training->mirror[hit.layer];
    hit.eta = -hit.eta;
    return hit;
}

static void take_step(const struct learner *learner, struct training_hit inner, struct training_hit outer)
{
    Gbts__Layer *const *layers = learner->geometry->layers;
    size_t from = layer_bin(layers[inner.layer], inner.eta), to = layer_bin(layers[outer.layer], outer.eta);
    learner->support[from * learner->wanted.bins + to].steps++;
    want_links(learner, inner, outer);
    inner = mirrored(learner->training, inner);
    outer = mirrored(learner->training, outer);
    if (inner.layer != NO_LAYER && outer.layer != NO_LAYER)
        want_links(learner, inner, outer);
}

// Another track may lack any of these hits, so a layer is also jumped where the rest would still make a seed.
static void follow_track(const struct learner *learner, const struct training_hit *hits, size_t count)
{
    size_t layers = 1;
    for (size_t i = 1; i < count; i++)
        layers += hits[i].layer != hits[i - 1].layer;
    size_t reach = layers > learner->settings->min_layers ? 2 : 1;
    for (size_t inner = 0; inner < count; inner++) {
        size_t ahead = 0;
        for (size_t outer = inner + 1; outer < count; outer++) {
            ahead += hits[outer].layer != hits[outer - 1].layer;
            if (ahead <= reach && hits[outer].layer != hits[inner].layer)
                take_step(learner, hits[inner], hits[outer]);
        }
    }
}

static double follow_tracks(const struct learner *learner)
{
    const struct training_hit *hits = learner->training->items;
    for (size_t first = 0, end = 0; first < learner->training->count; first = end) {
        while (end < learner->training->count && hits[end].track == hits[first].track)
            end++;
        follow_track(learner, hits + first, end - first);
    }
    double steps = 0, alone = 0;
    for (size_t i = 0; i < learner->wanted.bins * learner->wanted.bins; i++) {
        steps += learner->support[i].steps;
        alone += learner->support[i].shared ? 0 : learner->support[i].steps;
    }
    return steps > 0 ? alone / steps : 1;
}

static bool drop_new_links(const struct learner *learner, struct failure *failure)
{
    struct link_set present;
    if (!link_set_make(&present, learner->geometry, true, failure))
        return false;
    for (size_t i = 0; i < present.bins * present.bins; i++)
        learner->wanted.linked[i] &= present.linked[i];
    free(present.linked);
    return true;
}

bool learn_links(const struct training_hits *training, const struct learning *settings, Gbts__Geometry *geometry,
                 struct learning_summary *learned, struct failure *failure)
{
    struct learner learner = {training, settings, geometry, .support = NULL};
    if (!link_set_make(&learner.wanted, geometry, false, failure))
        return false;
    learner.support = calloc(learner.wanted.bins * learner.wanted.bins, sizeof *learner.support);
    bool ok = learner.support || FAILED(failure, OUT_OF_MEMORY);
    if (ok)
        learned->unlinked_share = follow_tracks(&learner);
    if (ok && learned->unlinked_share > MAX_UNLINKED_SHARE)
        ok = FAILED(failure,
                    "%zu tracks are too few: about %.2f%% of other tracks' steps would have no link, and %g%% is the "
                    "limit. Give more events, or a larger --link-margin",
                    learned->tracks, 100 * learned->unlinked_share, 100 * MAX_UNLINKED_SHARE);
    ok = ok && (!settings->prunes_links || drop_new_links(&learner, failure)) &&
         link_set_store(&learner.wanted, geometry, failure);
    free(learner.support);
    free(learner.wanted.linked);
    return ok;
}
