#include "client/toolkit/truth/collisions.h"

#include <math.h>
#include <stdlib.h>

#include "client/toolkit/files/array.h"
#include "client/toolkit/truth/truth_index.h"

// A point is on the beam line within this, or within so many times the particles' median distance from it.
#define LEAST_BEAM_RADIUS 0.1 // mm
#define BEAM_RADIUS_PER_MEDIAN 4.0

struct start {
    const double *point;
    size_t particle;
    double key; // for taking medians
};

static int by_key(const void *left, const void *right)
{
    return ORDER(((const struct start *)left)->key, ((const struct start *)right)->key);
}

static int by_point(const void *left, const void *right)
{
    const struct start *a = left, *b = right;
    int order = 0;
    for (int axis = 2; axis >= 0 && order == 0; axis--)
        order = ORDER(a->point[axis], b->point[axis]);
    return order;
}

// A file may give no charges at all.
static size_t list_charged(const struct truth *truth, struct start *starts)
{
    bool has_charges = false;
    for (size_t i = 0; i < truth->particle_count; i++)
        has_charges |= truth->particles[i].charge != 0;
    size_t count = 0;
    for (size_t i = 0; i < truth->particle_count; i++)
        if (truth->particles[i].charge != 0 || !has_charges)
            starts[count++] = (struct start){truth->particles[i].vertex, i, 0};
    return count;
}

static double median_key(struct start *starts, size_t count)
{
    array_sort(starts, count, sizeof *starts, by_key);
    return starts[(count - 1) / 2].key;
}

// Moves them to the front, and gives their number.
static size_t keep_on_beam(struct start *starts, size_t count)
{
    double beam[2];
    for (int axis = 0; axis < 2; axis++) {
        for (size_t i = 0; i < count; i++)
            starts[i].key = starts[i].point[axis];
        beam[axis] = median_key(starts, count);
    }
    for (size_t i = 0; i < count; i++)
        starts[i].key = hypot(starts[i].point[0] - beam[0], starts[i].point[1] - beam[1]);
    double radius = fmax(LEAST_BEAM_RADIUS, BEAM_RADIUS_PER_MEDIAN * median_key(starts, count));
    while (count > 0 && starts[count - 1].key > radius)
        count--;
    return count;
}

static void gather(struct true_collisions *collisions, const struct truth *truth, struct start *starts)
{
    for (size_t i = 0; i < truth->particle_count; i++)
        collisions->of_particle[i] = NO_COLLISION;
    size_t count = list_charged(truth, starts);
    count = count ? keep_on_beam(starts, count) : 0;
    array_sort(starts, count, sizeof *starts, by_point);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || by_point(&starts[i - 1], &starts[i]) != 0)
            collisions->items[collisions->count++].z = starts[i].point[2];
        const struct truth_particle *particle = &truth->particles[starts[i].particle];
        double pt = hypot(particle->momentum[0], particle->momentum[1]);
        collisions->items[collisions->count - 1].sum_pt2 += is_in_acceptance(particle, 0) ? pt * pt : 0;
        collisions->of_particle[starts[i].particle] = collisions->count - 1;
    }
}

bool true_collisions_find(struct true_collisions *collisions, const struct truth *truth)
{
    size_t most = truth->particle_count + 1;
    *collisions = (struct true_collisions){0, calloc(most, sizeof *collisions->items), calloc(most, sizeof(size_t))};
    struct start *starts = calloc(most, sizeof *starts);
    bool has_memory = starts && collisions->items && collisions->of_particle;
    if (has_memory)
        gather(collisions, truth, starts);
    free(starts);
    return has_memory;
}

void true_collisions_free(struct true_collisions *collisions)
{
    free(collisions->items);
    free(collisions->of_particle);
    *collisions = (struct true_collisions){0};
}

const struct true_collision *true_collisions_nearest(const struct true_collisions *collisions, double z)
{
    const struct true_collision *low = collisions->items, *high = low + collisions->count - 1;
    while (high - low > 1) {
        const struct true_collision *middle = low + (high - low) / 2;
        *(middle->z < z ? &low : &high) = middle;
    }
    return fabs(high->z - z) < fabs(low->z - z) ? high : low;
}

const struct true_collision *true_collisions_hardest(const struct true_collisions *collisions)
{
    const struct true_collision *hardest = collisions->items;
    for (size_t i = 1; i < collisions->count; i++)
        if (collisions->items[i].sum_pt2 > hardest->sum_pt2)
            hardest = &collisions->items[i];
    return hardest;
}
