// The steps of geometry_learn.
#ifndef GBTS_CLIENT_TOOLKIT_LEARNING_LEARN_STEPS_H
#define GBTS_CLIENT_TOOLKIT_LEARNING_LEARN_STEPS_H

#include "client/toolkit/detector/layer_tables.h"
#include "client/toolkit/learning/learning.h"
#include "proto/support/failure.h"

// What is kept of a true hit.
struct training_hit {
    size_t track;
    size_t layer;
    float vertex_z; // it tells collisions apart
    float eta;      // of the hit, seen from the origin
    float tau;      // the particle's |pz / pT|
    float width;    // mm; negative where the module's rim may have cut the cluster short
};

struct training_hits {
    size_t count, capacity;
    struct training_hit *items; // by track, then from the inside out
    size_t *mirror;             // for each layer: its image in z = 0, which may be itself, or NO_LAYER
};

bool learn_links(const struct training_hits *training, const struct learning *settings, Gbts__Geometry *geometry,
                 struct learning_summary *learned, struct failure *failure);
bool learn_widths(const struct training_hits *training, const struct learning *settings, Gbts__Geometry *geometry,
                  struct learning_summary *learned, struct failure *failure);

#endif
