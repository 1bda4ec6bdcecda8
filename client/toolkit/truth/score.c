#include "client/toolkit/truth/score.h"

#include <stdlib.h>

#include "client/toolkit/files/array.h"
#include "client/toolkit/truth/truth_index.h"

enum {
    FULL_LAYERS = 4,
    FEW_LAYERS = 3,
};

struct scorer {
    struct truth_index index;
    const struct score_observer *observer;
    uint64_t *owners; // scratch: the particle of each hit of one seed
    size_t seed_count;
    struct scored_seed *seeds;
    const struct scored_seed **best; // for each of the truth's particles
};

static int by_seed_and_position(const void *left, const void *right)
{
    const struct seed_point *a = left, *b = right;
    int order = ORDER(a->seed, b->seed);
    for (int i = 0; i < 3 && order == 0; i++)
        order = ORDER(a->position[i], b->position[i]);
    return order;
}

// The particle that the seed matches, or 0.
static uint64_t match_seed(const struct scorer *scorer, const struct seed_point *points, size_t count)
{
    size_t hits = 0;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || by_seed_and_position(&points[i - 1], &points[i]) != 0)
            scorer->owners[hits++] = truth_particle_at(&scorer->index, VECTOR_OF(points[i].position));
    return matched_particle(scorer->owners, hits);
}

static int by_particle_and_merit(const void *left, const void *right)
{
    const struct scored_seed *a = left, *b = right;
    if (a->particle != b->particle)
        return ORDER(a->particle, b->particle);
    int order = ORDER(b->points->quality, a->points->quality);
    return order ? order : ORDER(a->points->seed, b->points->seed);
}

static void match_seeds(struct scorer *scorer, struct seed_point *points, size_t count)
{
    array_sort(points, count, sizeof *points, by_seed_and_position);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && points[end].seed == points[first].seed)
            end++;
        scorer->seeds[scorer->seed_count++] =
            (struct scored_seed){points + first, end - first, match_seed(scorer, points + first, end - first), false};
    }
    array_sort(scorer->seeds, scorer->seed_count, sizeof *scorer->seeds, by_particle_and_merit);
}

static void count_seeds(struct scorer *scorer, const struct truth *truth, struct score *score)
{
    for (size_t i = 0; i < scorer->seed_count; i++) {
        struct scored_seed *seed = &scorer->seeds[i];
        seed->is_duplicate = seed->particle && i > 0 && seed->particle == seed[-1].particle;
        const struct truth_particle *particle = truth_find_particle(truth, seed->particle);
        if (particle && !seed->is_duplicate)
            scorer->best[particle - truth->particles] = seed;
        score->seeds++;
        score->matched_seeds += seed->particle != 0;
        score->matched_particles += seed->particle && !seed->is_duplicate;
        if (scorer->observer)
            scorer->observer->seed(scorer->observer->context, seed);
    }
}

static void count_targets(const struct scorer *scorer, const struct truth *truth, double min_pt, struct score *score)
{
    for (size_t i = 0; i < truth->particle_count; i++) {
        uint32_t layers = scorer->index.layers_hit[i];
        if (layers < FEW_LAYERS || !is_in_acceptance(&truth->particles[i], min_pt))
            continue;
        const struct scored_target target = {&truth->particles[i], layers >= FULL_LAYERS, scorer->best[i]};
        if (target.has_four_layers && scorer->observer && scorer->observer->from_anywhere)
            scorer->observer->from_anywhere(scorer->observer->context, &target);
        if (!is_target(target.particle, min_pt))
            continue;
        score->targets += target.has_four_layers;
        score->found += target.has_four_layers && target.seed;
        score->targets_3++;
        score->found_3 += target.seed != NULL;
        if (scorer->observer)
            scorer->observer->target(scorer->observer->context, &target);
    }
}

bool score_points(const Gbts__Geometry *geometry, const struct truth *truth, struct seed_point *points, size_t count,
                  double min_pt, const struct score_observer *observer, struct score *score, struct failure *failure)
{
    struct scorer scorer = {.observer = observer,
                            .owners = calloc(count + 1, sizeof *scorer.owners),
                            .seeds = calloc(count + 1, sizeof *scorer.seeds),
                            .best = calloc(truth->particle_count + 1, sizeof(const struct scored_seed *))};
    bool ok = ((scorer.owners && scorer.seeds && scorer.best) || FAILED(failure, OUT_OF_MEMORY)) &&
              truth_index_make(&scorer.index, geometry, truth, failure);
    if (ok) {
        match_seeds(&scorer, points, count);
        count_seeds(&scorer, truth, score);
        count_targets(&scorer, truth, min_pt, score);
    }
    truth_index_free(&scorer.index);
    free(scorer.owners);
    free(scorer.seeds);
    free(scorer.best);
    return ok;
}

bool score_event(const Gbts__Geometry *geometry, const struct truth *truth, const struct seed_hits *seeds,
                 double min_pt, struct score *score, struct failure *failure)
{
    size_t count = 0;
    struct seed_point *points = calloc((seeds->count ? seeds->hit_start[seeds->count] : 0) + 1, sizeof *points);
    if (!points)
        return FAILED(failure, OUT_OF_MEMORY);
    for (size_t seed = 0; seed < seeds->count; seed++)
        for (size_t hit = seeds->hit_start[seed]; hit < seeds->hit_start[seed + 1]; hit++)
            points[count++] = (struct seed_point){seed, .position = {seeds->x[hit], seeds->y[hit], seeds->z[hit]}};
    bool ok = score_points(geometry, truth, points, count, min_pt, NULL, score, failure);
    free(points);
    return ok;
}

static double share(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

struct score_rates score_rates(const struct score *score)
{
    return (struct score_rates){
        .efficiency = share(score->found, score->targets),
        .efficiency_3 = share(score->found_3, score->targets_3),
        .fake_rate = share(score->seeds - score->matched_seeds, score->seeds),
        .duplicate_rate = share(score->matched_seeds - score->matched_particles, score->matched_seeds),
    };
}
