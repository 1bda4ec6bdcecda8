#include "client/toolkit/truth/truth_index.h"

#include <stdlib.h>

#include "client/toolkit/files/array.h"
#include "proto/module_table.h"

#define MATCH_MM 1.0
#define MIN_PURITY 0.75
#define MAX_TARGET_ETA 4.0
#define MAX_TARGET_RADIUS 10.0

enum {
    MIN_MATCHED_HITS = 3
};

static int by_x(const void *left, const void *right)
{
    const struct true_hit *a = left, *b = right;
    return ORDER(a->position.x, b->position.x);
}

static int by_particle_and_layer(const void *left, const void *right)
{
    const struct true_hit *a = left, *b = right;
    return a->particle != b->particle ? ORDER(a->particle, b->particle) : ORDER(a->layer, b->layer);
}

static bool take_seeding_hits(const Gbts__ModuleTable *table, const struct truth *truth, struct truth_index *index,
                              struct failure *failure)
{
    for (size_t i = 0; i < truth->hit_count; i++) {
        const struct truth_hit *hit = &truth->hits[i];
        size_t module = module_table_find(table, hit->module);
        if (module == MODULE_NOT_FOUND)
            return truth_fail_on_module(truth, hit->module, failure);
        if (table->layer[module] < 0)
            continue;
        if (hit->particle == TRUTH_UNKNOWN)
            return FAILED(failure, "%s lacks the hit at %g, %g, %g",
                          truth->owners_path ? truth->owners_path : "the -truth file", hit->position[0],
                          hit->position[1], hit->position[2]);
        index->hits[index->hit_count++] =
            (struct true_hit){VECTOR_OF(hit->position), hit->particle, table->layer[module]};
    }
    return true;
}

static void count_layers(struct truth_index *index, const struct truth *truth)
{
    const struct true_hit *hits = index->hits;
    array_sort(index->hits, index->hit_count, sizeof *hits, by_particle_and_layer);
    for (size_t i = 0; i < index->hit_count; i++) {
        if (i > 0 && by_particle_and_layer(&hits[i - 1], &hits[i]) == 0)
            continue;
        const struct truth_particle *particle = truth_find_particle(truth, hits[i].particle);
        if (particle)
            index->layers_hit[particle - truth->particles]++;
    }
}

bool truth_index_make(struct truth_index *index, const Gbts__Geometry *geometry, const struct truth *truth,
                      struct failure *failure)
{
    *index = (struct truth_index){.hits = calloc(truth->hit_count + 1, sizeof *index->hits),
                                  .layers_hit = calloc(truth->particle_count + 1, sizeof *index->layers_hit)};
    if (!index->hits || !index->layers_hit)
        return FAILED(failure, OUT_OF_MEMORY);
    if (!take_seeding_hits(geometry->modules, truth, index, failure))
        return false;
    count_layers(index, truth);
    array_sort(index->hits, index->hit_count, sizeof *index->hits, by_x);
    return true;
}

void truth_index_free(struct truth_index *index)
{
    free(index->hits);
    free(index->layers_hit);
    *index = (struct truth_index){0};
}

uint64_t truth_particle_at(const struct truth_index *index, struct vector point)
{
    size_t low = 0, high = index->hit_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (point.x - index->hits[middle].position.x > MATCH_MM)
            low = middle + 1;
        else
            high = middle;
    }
    double nearest = MATCH_MM;
    uint64_t particle = TRUTH_UNKNOWN;
    for (size_t i = low; i < index->hit_count && index->hits[i].position.x - point.x <= nearest; i++) {
        const struct true_hit *hit = &index->hits[i];
        double distance = vector_length(vector_minus(hit->position, point));
        if (distance < nearest || (distance == nearest && hit->particle < particle)) {
            nearest = distance;
            particle = hit->particle;
        }
    }
    return particle == TRUTH_UNKNOWN ? 0 : particle;
}

uint64_t matched_particle(uint64_t *owners, size_t count)
{
    // A particle with the majority of the hits must be the median of the sorted ids.
    array_sort(owners, count, sizeof *owners, compare_ids);
    uint64_t particle = count ? owners[count / 2] : 0;
    size_t given = 0;
    for (size_t i = 0; i < count; i++)
        given += owners[i] == particle;
    return given >= MIN_MATCHED_HITS && (double)given >= MIN_PURITY * (double)count ? particle : 0;
}

bool is_in_acceptance(const struct truth_particle *particle, double min_pt)
{
    double pt = hypot(particle->momentum[0], particle->momentum[1]);
    return pt > min_pt && fabs(asinh(particle->momentum[2] / pt)) < MAX_TARGET_ETA;
}

bool is_target(const struct truth_particle *particle, double min_pt)
{
    return is_in_acceptance(particle, min_pt) && hypot(particle->vertex[0], particle->vertex[1]) < MAX_TARGET_RADIUS;
}
