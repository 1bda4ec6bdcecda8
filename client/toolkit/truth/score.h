// Scores seeds against the truth. Safe from any thread.
//
// Each hit of a seed takes the particle of the nearest true hit of a seeding layer within 1 mm. A seed matches the
// particle that gave at least three of its hits and at least 75% of them. Targets are the particles above the pT floor
// with |eta| < 4 and a vertex within 10 mm of the z axis.
#ifndef GBTS_CLIENT_TOOLKIT_TRUTH_SCORE_H
#define GBTS_CLIENT_TOOLKIT_TRUTH_SCORE_H

#include "client/toolkit/files/truth.h"
#include "proto/detector.pb-c.h"

#define SCORE_DEFAULT_MIN_PT 1000.0 // MeV

// The columns of one event's seeds, as the engine and the replies have them.
struct seed_hits {
    size_t count;
    const uint32_t *hit_start; // count + 1 values; may be NULL when there are no seeds
    const float *x, *y, *z;
};

// Counts, which add up over events.
struct score {
    uint64_t seeds, matched_seeds, matched_particles;
    uint64_t targets, found;     // with hits on at least 4 seeding layers
    uint64_t targets_3, found_3; // on at least 3
};

struct score_rates {
    double efficiency, efficiency_3;
    double fake_rate;      // the share of the seeds that match no particle
    double duplicate_rate; // the share of the matched seeds beyond the first of each particle
};

// Adds one event to *score. Fails when the truth does not fit the geometry, and then adds nothing.
bool score_event(const Gbts__Geometry *geometry, const struct truth *truth, const struct seed_hits *seeds,
                 double min_pt, struct score *score, struct failure *failure);

// A hit of a seed as a file has it. The hits of a seed may come in any order, and one that is repeated counts once.
struct seed_point {
    uint64_t seed;
    double position[3];
    double quality; // the seed's: of a particle's seeds, all but the best are duplicates
    size_t tag;     // for the caller
};

struct scored_seed {
    const struct seed_point *points;
    size_t count;
    uint64_t particle; // 0 for a fake
    bool is_duplicate;
};

struct scored_target {
    const struct truth_particle *particle;
    bool has_four_layers;           // otherwise three
    const struct scored_seed *seed; // its best; NULL when it was missed
};

// Is told of each seed and each target that the score counts.
struct score_observer {
    void *context;
    void (*seed)(void *context, const struct scored_seed *seed);
    void (*target)(void *context, const struct scored_target *target);
    // May be NULL. For each particle on four layers that is a target, or would be but for where it was made.
    void (*from_anywhere)(void *context, const struct scored_target *target);
};

// As score_event. It sorts the points. The observer may be NULL.
bool score_points(const Gbts__Geometry *geometry, const struct truth *truth, struct seed_point *points, size_t count,
                  double min_pt, const struct score_observer *observer, struct score *score, struct failure *failure);

// A share of nothing is 0.
struct score_rates score_rates(const struct score *score);

#endif
