#include "client/toolkit/validation/vertex_score.h"

#include <math.h>
#include <stdlib.h>

#include "client/toolkit/files/array.h"

enum {
    MIN_COLLISION_TARGETS = 2
};

static bool is_near(const struct vertex_row *vertex, const struct true_collision *collision)
{
    return fabs(vertex->z - collision->z) <= VERTEX_MATCH_MM;
}

// Collisions that lie too near to tell apart are all right, and so is a vertex that is off but has no nearer one.
void vertex_score_add_seed(struct vertex_score *score, const struct true_collisions *collisions, size_t collision,
                           const struct vertex_row *vertex)
{
    const struct true_collision *own = &collisions->items[collision];
    bool is_right = vertex && (is_near(vertex, own) || true_collisions_nearest(collisions, vertex->z) == own);
    share_count(&score->right, is_right);
    share_count(&score->wrong, vertex && !is_right);
}

static bool push(struct value_list *list, double value)
{
    return ARRAY_PUSH(list->items, list->count, list->capacity, value);
}

bool vertex_score_add_event(struct vertex_score *score, struct true_collisions *collisions,
                            struct event_vertices vertices)
{
    score->vertices += vertices.count;
    if (collisions->count == 0)
        return true;
    share_count(&score->first_is_hardest,
                vertices.count > 0 && is_near(vertices.rows, true_collisions_hardest(collisions)));
    for (size_t i = 0; i < vertices.count; i++) {
        const struct vertex_row *vertex = &vertices.rows[i];
        const struct true_collision *nearest = true_collisions_nearest(collisions, vertex->z);
        collisions->items[nearest - collisions->items].is_found |= is_near(vertex, nearest);
        double residual = vertex->z - nearest->z;
        if (!push(&score->residuals, residual) ||
            (vertex->sigma_z > 0 && !push(&score->pulls, residual / vertex->sigma_z)))
            return false;
    }
    for (size_t i = 0; i < collisions->count; i++)
        if (collisions->items[i].targets >= MIN_COLLISION_TARGETS)
            share_count(&score->found, collisions->items[i].is_found);
    return true;
}

void vertex_score_free(struct vertex_score *score)
{
    free(score->residuals.items);
    free(score->pulls.items);
    *score = (struct vertex_score){0};
}
