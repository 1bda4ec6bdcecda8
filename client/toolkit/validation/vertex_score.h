// Scores vertices, and the seeds' choice of them, against the true collisions.
#ifndef GBTS_CLIENT_TOOLKIT_VALIDATION_VERTEX_SCORE_H
#define GBTS_CLIENT_TOOLKIT_VALIDATION_VERTEX_SCORE_H

#include "client/toolkit/files/vertex_table.h"
#include "client/toolkit/truth/collisions.h"
#include "client/toolkit/validation/rates.h"

// A vertex has found the collision that is nearest to it, if that lies within this.
#define VERTEX_MATCH_MM 0.1

struct value_list {
    size_t count, capacity;
    double *items;
};

// It adds up over events. All zero is empty.
struct vertex_score {
    uint64_t vertices;
    struct share first_is_hardest; // of the events that have a collision
    struct share found;            // of the collisions with at least two targets on four layers
    struct share right, wrong;     // of the matched seeds whose particles come from a collision; the rest have none
    struct value_list residuals, pulls; // in z, of each vertex from its nearest collision
};

// `vertex` is the seed's, or NULL.
void vertex_score_add_seed(struct vertex_score *score, const struct true_collisions *collisions, size_t collision,
                           const struct vertex_row *vertex);
// The collisions must have their targets counted. False when memory runs out.
bool vertex_score_add_event(struct vertex_score *score, struct true_collisions *collisions,
                            struct event_vertices vertices);
void vertex_score_free(struct vertex_score *score);

#endif
