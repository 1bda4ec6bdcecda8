// Of the tracks that won their hits, those with no better twin are the result's seeds, in order of phi.
#include "tests/unit/engine/reference/reference.h"

#define MARGIN 1e-4 // relative

static struct ruling judge_twins(const struct trial *trial, const struct fitted *a, const struct fitted *b)
{
    struct ruling ruling = {0};
    double angle = setting(trial, "merge-angle"), chi2 = 0;
    for (int i = CURVATURE; i <= Z0; i++) {
        double difference = i == PHI ? angle_between(a->value[i], b->value[i]) : a->value[i] - b->value[i];
        if (i == PHI || i == ETA)
            cut_above(&ruling, fabs(difference), angle, MARGIN * angle);
        chi2 += difference * difference / (a->covariance[i][i] + b->covariance[i][i]);
    }
    if (!ruling.refused)
        cut_above(&ruling, chi2, setting(trial, "merge-chi2"), MARGIN * chi2);
    return ruling;
}

static uint32_t hits_side_by_side(const struct traced_node *nodes, const struct hit_list *own,
                                  const struct hit_list *other)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < own->count; i++) {
        uint32_t j = 0;
        while (j < other->count &&
               (other->node[j] == own->node[i] || nodes[other->node[j]].module != nodes[own->node[i]].module))
            j++;
        count += j < other->count;
    }
    return count;
}

static struct ruling judge_survivor(const struct trial *trial, const struct traced_track *track)
{
    struct ruling stays = {0};
    for (uint32_t i = 0; i < trial->trace.track_count; i++) {
        const struct traced_track *other = &trial->trace.tracks[i];
        if (!other->won_its_hits || !is_better(other, track) ||
            hits_side_by_side(trial->trace.nodes, &track->hits, &other->hits) >= 2)
            continue;
        struct ruling twins = judge_twins(trial, &track->fit, &other->fit);
        stays.near |= is_doubtful(twins);
        stays.refused |= !is_doubtful(twins) && !twins.refused;
    }
    return stays;
}

// Whether another particle leaves the same collision in nearly the same direction.
static struct ruling judge_lone(const struct trial *trial, const struct traced_track *track)
{
    struct ruling alone = {0};
    for (uint32_t i = 0; i < trial->trace.track_count; i++) {
        const struct traced_track *other = &trial->trace.tracks[i];
        if (!other->won_its_hits || other == track || other->round > track->round)
            continue;
        const struct fitted *a = &track->fit, *b = &other->fit;
        struct ruling close = {0}, twins = judge_twins(trial, a, b);
        double angle = setting(trial, "merge-angle");
        double z0_chi2 = pow(a->value[Z0] - b->value[Z0], 2) / (a->covariance[Z0][Z0] + b->covariance[Z0][Z0]);
        cut_above(&close, fabs(angle_between(a->value[PHI], b->value[PHI])), angle, MARGIN * angle);
        cut_above(&close, fabs(a->value[ETA] - b->value[ETA]), angle, MARGIN * angle);
        cut_above(&close, z0_chi2, setting(trial, "merge-chi2"), MARGIN * z0_chi2);
        if (close.refused)
            continue;
        bool differs = twins.refused || hits_side_by_side(trial->trace.nodes, &track->hits, &other->hits) >= 2;
        alone.near |= close.near || is_doubtful(twins);
        alone.refused |= differs && !close.near;
    }
    return alone;
}

static uint32_t hits_in_jet(const struct trial *trial, const struct traced_track *track)
{
    uint32_t hits = track->seed_hits[0], least = trial->options.min_hits ? trial->options.min_hits : 4;
    uint32_t spare = trial->options.triplets ? 0 : track->hits.count - least;
    for (uint32_t i = 0; i < track->hits.count && spare > 0; i++) {
        if (i == 0 || trial->trace.nodes[track->hits.node[i]].shape.merged) {
            hits -= 1U << i;
            spare--;
        }
    }
    return hits;
}

static bool seed_has_hits(const struct trial *trial, uint32_t seed, const struct hit_list *hits, uint32_t bits)
{
    const struct engine_seeds *seeds = &trial->result.seeds;
    uint32_t hit = seeds->hit_start[seed], end = seeds->hit_start[seed + 1];
    for (uint32_t i = 0; i < hits->count; i++) {
        const double *position = trial->trace.nodes[hits->node[i]].position;
        if (!(bits >> i & 1))
            continue;
        if (hit == end || seeds->hit_x[hit] != position[0] || seeds->hit_y[hit] != position[1] ||
            seeds->hit_z[hit] != position[2])
            return false;
        hit++;
    }
    return hit == end;
}

static void check_columns(const struct trial *trial, uint32_t seed, const struct traced_track *track)
{
    const struct engine_seeds *seeds = &trial->result.seeds;
    struct ruling ruling = {0};
    const struct fitted at_beam = fit_at_beam(trial, track, &ruling), *fit = &at_beam;
    const double scale[PARAMETERS] = {q_over_pt_of(trial, 1), 1, 1, 1, 1};
    EXPECT_NEAR(seeds->q_over_pt[seed], scale[CURVATURE] * fit->value[CURVATURE], 1e-9);
    EXPECT_NEAR(angle_between(seeds->phi[seed], fit->value[PHI]), 0, 5e-7);
    EXPECT(seeds->quality[seed] == track->quality && seeds->eta[seed] == fit->value[ETA] &&
               seeds->z0[seed] == fit->value[Z0] && seeds->d0[seed] == fit->value[D0] && seeds->chi2[seed] == fit->chi2,
           "seed %u has another track's values", seed);
    EXPECT(!seeds->round || seeds->round[seed] == track->round, "seed %u names another round", seed);
    const float *covariance = seeds->covariance + (size_t)seed * ENGINE_COVARIANCE_VALUES;
    for (int row = 0; row < PARAMETERS; row++) {
        for (int column = 0; column <= row; column++, covariance++) {
            double wanted = fit->covariance[row][column] * scale[row] * scale[column];
            if (row == CURVATURE && trial->geometry->field == 0)
                wanted = pow(pt_floor(trial), -2);
            // The engine gives what it adds a margin of 1e-4.
            double added = fabs(fit->covariance[row][column] - track->fit.covariance[row][column]);
            if (!ruling.torn)
                EXPECT_NEAR(*covariance, wanted, 1e-6 * fabs(wanted) + 1e-3 * added);
        }
    }
}

static void check_residual(const struct trial *trial, uint32_t hit, const struct traced_node *node,
                           const struct sighting *wanted, double curvature)
{
    const struct engine_seeds *seeds = &trial->result.seeds;
    const struct shape *shape = &node->shape;
    EXPECT_NEAR(seeds->hit_layer[hit], trial->geometry->modules->layer[node->module], 0);
    EXPECT_NEAR(seeds->hit_path[hit], wanted->path, MARGIN * wanted->path);
    EXPECT_NEAR(seeds->hit_residual_across[hit], wanted->across - curvature * wanted->deflection.across,
                1e-6 * node->r);
    EXPECT_NEAR(seeds->hit_residual_along[hit], wanted->along - curvature * wanted->deflection.along,
                1e-6 * (node->r + fabs(node->z)));
    EXPECT_NEAR(seeds->hit_variance_across[hit], wanted->variance_across, 1e-3 * wanted->variance_across);
    EXPECT_NEAR(seeds->hit_variance_along[hit], wanted->variance_along, 1e-3 * wanted->variance_along);
    EXPECT_NEAR(sqrt((double)seeds->hit_scattering[hit]), sqrt(wanted->scattering),
                1e-3 * sqrt(wanted->scattering) + 1e-6);
    if (shape->may_be_long || shape->may_be_short || has_long_cells(trial, node->module, shape->axis))
        EXPECT(isnan(seeds->hit_length_residual[hit]), "the length of hit %u says nothing, but has a residual", hit);
    else
        EXPECT_NEAR(seeds->hit_length_residual[hit], wanted->length_residual, 1e-3);
}

static void check_residuals(const struct trial *trial, uint32_t seed, const struct traced_track *track, uint32_t bits)
{
    const struct hit_list *hits = &track->hits;
    const struct own_fit own = fit_hits(trial, hits);
    for (uint32_t i = 0, hit = trial->result.seeds.hit_start[seed]; i < hits->count; i++)
        if (bits >> i & 1)
            check_residual(trial, hit++, &trial->trace.nodes[hits->node[i]], &own.sightings[i],
                           track->fit.value[CURVATURE]);
}

// Returns how many of the track's seeds the result has.
static uint32_t find_seeds(const struct trial *trial, const struct traced_track *track, bool in_jet)
{
    const uint32_t hits[2] = {in_jet ? hits_in_jet(trial, track) : track->seed_hits[0], track->seed_hits[1]};
    uint32_t found = 0;
    for (uint32_t seed = 0; seed < trial->result.seeds.count && found < 2; seed++) {
        if (trial->result.seeds.eta[seed] == track->fit.value[ETA] &&
            seed_has_hits(trial, seed, &track->hits, hits[found])) {
            check_columns(trial, seed, track);
            check_residuals(trial, seed, track, hits[found++]);
        }
    }
    return found;
}

void check_seeds(const struct trial *trial, struct coverage *seen)
{
    const struct engine_seeds *seeds = &trial->result.seeds;
    uint32_t total = 0;
    for (uint32_t i = 0; i < trial->trace.track_count; i++) {
        const struct traced_track *track = &trial->trace.tracks[i];
        if (!track->won_its_hits)
            continue;
        struct ruling stays = judge_survivor(trial, track);
        struct ruling alone = judge_lone(trial, track);
        uint32_t found = find_seeds(trial, track, alone.refused);
        if (found == 0 && is_doubtful(alone))
            found = find_seeds(trial, track, true);
        EXPECT(ruling_allows(stays, found > 0), "track %u should %s", i, found ? "be merged away" : "give a seed");
        EXPECT(found == 0 || found == 1U + (track->seed_hits[1] != 0), "track %u gives %u seeds", i, found);
        total += found;
        seen->items++;
        seen->doubtful += is_doubtful(stays);
        seen->special += stays.refused;
    }
    ck_assert_uint_eq(seeds->count, total);
    ck_assert_uint_eq(seeds->hit_count, seeds->hit_start[total]);
    for (uint32_t seed = 1; seed < total; seed++)
        EXPECT(seeds->phi[seed - 1] <= seeds->phi[seed], "seed %u is out of order", seed);
}
