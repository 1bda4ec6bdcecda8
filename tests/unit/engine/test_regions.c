// Regions of interest give the seeds of the whole event that lie inside them, for a share of the work.
#include "tests/unit/engine/engine_fixture.h"

#define PI ((float)M_PI)
#define ROOMY "arena-mb=64"
// The share of seeds that may be lost, and that may be new: near a border, a track can have other rivals for its hits.
#define TOLERANCE 0.01

static bool lies_inside(const struct engine_seeds *seeds, uint32_t seed, const struct engine_options *options)
{
    for (uint32_t i = 0; i < options->region_count; i++) {
        const struct engine_region *region = &options->regions[i];
        float phi = seeds->phi[seed];
        bool in_phi = region->phi_min < region->phi_max ? phi >= region->phi_min && phi <= region->phi_max
                                                        : phi >= region->phi_min || phi <= region->phi_max;
        if (in_phi && seeds->eta[seed] >= region->eta_min && seeds->eta[seed] <= region->eta_max &&
            seeds->z0[seed] >= region->z_min && seeds->z0[seed] <= region->z_max)
            return true;
    }
    return false;
}

static void expect_those_inside(const struct engine_seeds *some, const struct engine_seeds *all,
                                const struct engine_options *options)
{
    uint32_t inside = 0, lost = 0, added = 0;
    for (uint32_t seed = 0; seed < all->count; seed++) {
        if (lies_inside(all, seed, options)) {
            inside++;
            lost += !seed_is_among(all, seed, some);
        }
    }
    for (uint32_t seed = 0; seed < some->count; seed++) {
        EXPECT(lies_inside(some, seed, options), "seed %u lies in no region", seed);
        added += !seed_is_among(some, seed, all);
    }
    EXPECT(inside >= 20 && lost <= TOLERANCE * inside && added <= TOLERANCE * inside,
           "of %u seeds inside, %u are lost, and %u are new", inside, lost, added);
    ck_assert_uint_eq(some->count, inside - lost + added); // so none stands twice
}

START_TEST(the_seeds_are_those_of_the_whole_event_that_lie_inside)
{
    static const struct engine_options requests[] = {
        {.region_count = 1, .regions = {{-1, 1, 0.5F, 2.5F, -150, 150}}},
        {.region_count = 1, .regions = {{1.5F, 4, 2, -2, -150, 150}}},
        {.region_count = 1, .regions = {{-4, 4, -PI, PI, 10, 40}}},
        {.region_count = 3, .regions = {{-3, -2, -3, 0, -99, 99}, {0, 1, -1, 1, -150, 0}, {2, 3, 1, 3, -20, 150}}},
        {.region_count = 3, .regions = {{-2, 1, 0, 2, -99, 50}, {0, 2, 1, 3, -50, 99}, {-2, 1, 0, 2, -99, 50}}},
        {.min_pt = 500, .beam_x = 0.1F, .region_count = 1, .regions = {{-2, 2, -1, 0, -150, 150}}},
    };
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){.settings = ROOMY});
    struct engine_fixture whole = engine_fixture_open(ON_CPU, (struct setup){.settings = ROOMY});
    struct event_cells cells = sample_collisions(60, 1);
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        struct input input = {&cells, .options = requests[i]};
        struct engine_seeds some = engine_fixture_result(&fixture, input).seeds;
        input.options.region_count = 0;
        struct engine_seeds all = engine_fixture_result(&whole, input).seeds;
        expect_those_inside(&some, &all, &requests[i]);
    }
    event_cells_free(&cells);
    engine_fixture_close(&whole);
    engine_fixture_close(&fixture);
}
END_TEST

static uint32_t count_three_hits(const struct engine_fixture *fixture, struct input input)
{
    struct engine_seeds seeds = engine_fixture_result(fixture, input).seeds;
    uint32_t count = 0;
    for (uint32_t seed = 0; seed < seeds.count; seed++)
        count += seed_hit_count(&seeds, seed) == 3;
    return count;
}

// A short track is weighed against the density of nodes, and a region must not make the detector look empty.
START_TEST(narrow_regions_are_as_strict_with_short_tracks_as_the_whole_event)
{
    const int wedges = 16;
    const float width = 2 * PI / (float)wedges;
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){.settings = "arena-mb=192"});
    struct event_cells cells = sample_collisions(200, 4);
    struct input input = {&cells, .options.min_hits = 3};
    uint32_t whole = count_three_hits(&fixture, input), in_wedges = 0;
    input.options.region_count = 1;
    for (int i = 0; i < wedges; i++) {
        input.options.regions[0] = (struct engine_region){-6, 6, width * (float)i, width * (float)(i + 1), -200, 200};
        in_wedges += count_three_hits(&fixture, input);
    }
    ck_assert_uint_gt(whole, 100);
    EXPECT_NEAR(in_wedges, whole, 0.05 * whole);
    event_cells_free(&cells);
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(the_work_follows_the_size_of_the_region)
{
    // rad. On either side a region needs room for the tracks' bending, and for clusters also the width of a module.
    const double node_margin = 0.1, cluster_margin = 0.3;
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){.settings = ROOMY});
    struct event_cells cells = sample_collisions(60, 2);
    const struct engine_counts all = engine_fixture_result(&fixture, (struct input){.cells = &cells}).counts;
    for (int parts = 2; parts <= 16; parts *= 2) {
        const struct engine_region wedge = {-5, 5, -PI, 2 * PI / (float)parts - PI, -200, 200};
        struct input input = {&cells, .options = {.region_count = 1, .regions = {wedge}}};
        const struct engine_counts some = engine_fixture_result(&fixture, input).counts;
        ck_assert_double_le(some.clusters, all.clusters * (1.0 / parts + cluster_margin / M_PI));
        ck_assert_double_le(some.nodes, all.nodes * (1.0 / parts + node_margin / M_PI));
        ck_assert_double_le(some.pairs_tried, all.pairs_tried * (1.0 / parts + node_margin / M_PI));
    }
    const struct engine_region spot = {0.4F, 0.6F, 1, 1.2F, -10, 10};
    struct input input = {&cells, .options = {.region_count = 1, .regions = {spot}}};
    const struct engine_counts few = engine_fixture_result(&fixture, input).counts;
    ck_assert(few.nodes > 0 && few.clusters < all.clusters / 50 && few.nodes < all.nodes / 200 &&
              few.pairs_tried < all.pairs_tried / 200);
    event_cells_free(&cells);
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(cells_outside_every_region_are_neither_checked_nor_clustered)
{
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){0});
    struct event_cells cells = sample_collisions(8, 3);
    struct input input = {&cells, .options = {.region_count = 1, .regions = {{0, 4, -PI, PI, -100, 100}}}};
    struct engine_result result = engine_fixture_result(&fixture, input);
    struct engine_counts wanted = result.counts;
    uint32_t seeds = result.seeds.count;

    uint64_t backward = sample_module(ENGINE_LAYER_END_CAP, 0);
    cells_add(&cells, backward, 5, 5, 1);
    cells_add(&cells, backward, 5, 5, 1);
    cells_add(&cells, backward, 9, 9, 0);
    cells_add(&cells, backward, 7, 7, NAN);
    cells_add(&cells, backward, 5000, 7, 1);
    wanted.cells += 5; // which is what was sent
    result = engine_fixture_result(&fixture, input);
    ck_assert(seeds > 10 && result.seeds.count == seeds);
    ck_assert_mem_eq(&result.counts, &wanted, sizeof wanted);

    input.options.regions[0].eta_min = -4;
    engine_fixture_run(&fixture, &input, 1, &result);
    expect_failure(&result, ENGINE_BAD_EVENT, "the activation is nan");
    event_cells_free(&cells);
    engine_fixture_close(&fixture);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("regions");
    TCase *group = test_case(suite, "regions");
    add_on_back_ends(group, the_seeds_are_those_of_the_whole_event_that_lie_inside);
    add_on_cpu_and_device(group, narrow_regions_are_as_strict_with_short_tracks_as_the_whole_event);
    add_on_back_ends(group, the_work_follows_the_size_of_the_region);
    add_on_back_ends(group, cells_outside_every_region_are_neither_checked_nor_clustered);
    return suite;
}
