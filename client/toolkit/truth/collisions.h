// The collisions of an event, from where its particles were made. Files of truth do not all name them.
//
// A collision is a point on the beam line at which charged particles start. The beam line is that of the truth itself:
// the median of all starting points.
#ifndef GBTS_CLIENT_TOOLKIT_TRUTH_COLLISIONS_H
#define GBTS_CLIENT_TOOLKIT_TRUTH_COLLISIONS_H

#include "client/toolkit/files/truth_data.h"

struct true_collision {
    double z;
    double sum_pt2; // of its charged particles within the targets' range of eta
    size_t targets; // this and the next are for the caller
    bool is_found;
};

#define NO_COLLISION SIZE_MAX

// All zero is empty.
struct true_collisions {
    size_t count;
    struct true_collision *items; // by rising z
    size_t *of_particle;          // for each of the truth's, or NO_COLLISION
};

// False when memory runs out. Either way the caller frees.
bool true_collisions_find(struct true_collisions *collisions, const struct truth *truth);
void true_collisions_free(struct true_collisions *collisions);

// For these two there must be at least one.
const struct true_collision *true_collisions_nearest(const struct true_collisions *collisions, double z);
const struct true_collision *true_collisions_hardest(const struct true_collisions *collisions);

#endif
