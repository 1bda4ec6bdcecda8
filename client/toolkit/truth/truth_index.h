// Ties points in space to the particles of an event's truth. score.h states the rules.
#ifndef GBTS_CLIENT_TOOLKIT_TRUTH_TRUTH_INDEX_H
#define GBTS_CLIENT_TOOLKIT_TRUTH_TRUTH_INDEX_H

#include "client/toolkit/detector/vector.h"
#include "client/toolkit/files/truth.h"
#include "proto/detector.pb-c.h"

struct true_hit {
    struct vector position;
    uint64_t particle;
    int32_t layer;
};

struct truth_index {
    size_t hit_count;
    struct true_hit *hits; // those of the seeding layers, by rising x
    uint32_t *layers_hit;  // for each of the truth's particles
};

// Fails when the truth does not fit the geometry. Either way the caller frees *index.
bool truth_index_make(struct truth_index *index, const Gbts__Geometry *geometry, const struct truth *truth,
                      struct failure *failure);
void truth_index_free(struct truth_index *index);

// The id of the nearest hit's particle: 0 for noise, and where no hit is near. Of two as near, the lower id wins.
uint64_t truth_particle_at(const struct truth_index *index, struct vector point);

// The particle that a seed with hits of these particles matches, or 0. It sorts them.
uint64_t matched_particle(uint64_t *owners, size_t count);

// By its momentum alone, wherever it was made.
bool is_in_acceptance(const struct truth_particle *particle, double min_pt);
bool is_target(const struct truth_particle *particle, double min_pt);

#endif
