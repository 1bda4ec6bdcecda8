// Tracks that run so close together that their clusters merge.
#include "tests/unit/engine/engine_fixture.h"

enum {
    JETS = 6
};

// What became of the particles. A seed is a particle's if each of its hits has a cell of that particle.
struct harvest {
    uint32_t seeds, impure, found;
    uint32_t from_first_layer; // seeds that start there
    uint32_t fewest_hits;
};

static bool hit_is_of(const struct simulated_event *event, const struct engine_result *result, uint32_t hit,
                      uint64_t particle)
{
    const struct engine_measurements *measurements = &result->measurements;
    uint32_t own = result->seeds.hit_source[hit];
    bool has_cell = false;
    for (uint32_t i = measurements->cell_start[own]; i < measurements->cell_start[own + 1]; i++)
        has_cell |= event->truth.hits[event->cell_hit[measurements->cell_index[i]]].particle == particle;
    return has_cell;
}

static struct harvest harvest_with(int back_end, const char *settings, struct engine_options options,
                                   const struct shot_particle *particles, uint32_t count)
{
    options.with_cells = true;
    struct engine_fixture fixture = engine_fixture_open(back_end, (struct setup){.settings = settings});
    struct simulated_event event = sample_shots(particles, count);
    const struct engine_result result =
        engine_fixture_result(&fixture, (struct input){&event.cells, .options = options});
    const struct engine_seeds *seeds = &result.seeds;
    struct harvest harvest = {.seeds = seeds->count, .fewest_hits = UINT32_MAX};
    bool is_found[JETS * JET_TRACKS] = {0};
    for (uint32_t seed = 0; seed < seeds->count; seed++) {
        uint32_t first = seeds->hit_start[seed], hits = seed_hit_count(seeds, seed);
        bool is_true = false, is_new = false;
        for (uint32_t particle = 0; particle < count && !is_new; particle++) {
            uint32_t own = 0;
            for (uint32_t hit = first; hit < first + hits; hit++)
                own += hit_is_of(&event, &result, hit, particle + 1);
            is_true |= own == hits;
            is_new = own == hits && !is_found[particle];
            is_found[particle] |= is_new;
        }
        harvest.found += is_new;
        harvest.impure += !is_true;
        harvest.from_first_layer += hypotf(seeds->hit_x[first], seeds->hit_y[first]) < 45;
        harvest.fewest_hits = hits < harvest.fewest_hits ? hits : harvest.fewest_hits;
    }
    simulated_event_free(&event);
    engine_fixture_close(&fixture);
    return harvest;
}

static struct harvest harvest_of(int back_end, const char *settings, uint32_t min_hits,
                                 const struct shot_particle *particles, uint32_t count)
{
    return harvest_with(back_end, settings, (struct engine_options){.min_hits = min_hits}, particles, count);
}

START_TEST(only_a_close_neighbour_from_its_own_collision_costs_a_seed_its_first_hit)
{
    static const struct {
        double phi, z;
        uint32_t from_first_layer;
    } seconds[] = {{1.012, 10, 0}, {1.05, 10, 2}, {1.012, 14, 2}};
    for (size_t i = 0; i < COUNT_OF(seconds); i++) {
        const struct shot_particle pair[] = {{1, 30000, 0.3, 1, {0, 0, 10}},
                                             {1, 30000, 0.3, seconds[i].phi, {0, 0, seconds[i].z}}};
        struct harvest harvest = harvest_of(_i, NULL, 4, pair, 2);
        EXPECT(harvest.seeds == 2 && harvest.found == 2 && harvest.from_first_layer == seconds[i].from_first_layer,
               "pair %zu: of %u seeds, %u start in the first layer", i, harvest.seeds, harvest.from_first_layer);
    }
}
END_TEST

// The first two are neighbours. The others make the vertex.
START_TEST(a_neighbour_from_a_later_round_loses_its_own_first_hit_alone)
{
    const struct shot_particle particles[] = {{1, 30000, 0.3, 1, {0, 0, 10}},
                                              {-1, 600, 0.3, 1.012, {0, 0, 10}},
                                              {1, 5000, 0.1, 2, {0, 0, 10}},
                                              {1, 5000, -0.2, 3, {0, 0, 10}},
                                              {-1, 5000, 0.5, -1, {0, 0, 10}}};
    const struct engine_options options = {.min_pt = 400, .near_vertices = 1};
    struct harvest harvest = harvest_with(_i, NULL, options, particles, COUNT_OF(particles));
    ck_assert_uint_eq(harvest.found, COUNT_OF(particles));
    ck_assert_uint_eq(harvest.from_first_layer, COUNT_OF(particles) - 1);
}
END_TEST

// They are a pixel or two apart in the first two layers.
START_TEST(two_tracks_share_two_merged_clusters_unless_the_share_is_given)
{
    const struct shot_particle pair[] = {{1, 40000, 1, 1, {0, 0, 10}}, {1, 40000, 1, 1.0012, {0, 0, 10}}};
    struct harvest harvest = harvest_of(_i, NULL, 3, pair, 2);
    ck_assert(harvest.seeds == 2 && harvest.found == 2);
    ck_assert_uint_eq(harvest_of(_i, "shared-hits=0", 3, pair, 2).seeds, 1);
}
END_TEST

// On its way aside, the cluster in the first layer spoils the fit before it ceases to connect.
START_TEST(a_wrong_first_hit_does_not_cost_the_track_where_three_hits_suffice)
{
    const struct shot_particle particle = {1, 30000, 0.3, 1, {0, 0, 10}};
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){0});
    struct simulated_event event = sample_shots(&particle, 1);
    for (uint32_t step = 1; step < 30; step++) {
        for (size_t i = 0; i < event.cells.count; i++) {
            const double *position = event.truth.hits[event.cell_hit[i]].position;
            event.cells.channel0[i] += hypot(position[0], position[1]) < 45;
        }
        struct engine_result result =
            engine_fixture_result(&fixture, (struct input){&event.cells, .options.min_hits = 3});
        EXPECT(result.seeds.count == 1, "with a first hit %u channels aside there are %u seeds", step,
               result.seeds.count);
    }
    simulated_event_free(&event);
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(most_tracks_of_narrow_jets_get_a_pure_seed)
{
    struct shot_particle particles[JETS * JET_TRACKS];
    sample_jets(particles, JETS, 7);
    for (uint32_t min_hits = 3; min_hits <= 4; min_hits++) {
        struct harvest harvest = harvest_of(_i, NULL, min_hits, particles, COUNT_OF(particles));
        uint32_t unshared = harvest_of(_i, "shared-hits=0.25", min_hits, particles, COUNT_OF(particles)).found;
        EXPECT(harvest.found >= 75 && harvest.found >= unshared + 5 && harvest.seeds == harvest.found + harvest.impure,
               "%u seeds find %u tracks; %u if merged clusters count", harvest.seeds, harvest.found, unshared);
        ck_assert_uint_le(harvest.impure, harvest.seeds / 5);
        ck_assert_uint_eq(harvest.fewest_hits, min_hits);
    }
}
END_TEST

START_TEST(jets_give_the_bytes_of_the_cpu)
{
    struct engine_fixture cpu = engine_fixture_open(ON_CPU, (struct setup){0}),
                          fixture = engine_fixture_open(_i, (struct setup){0});
    struct shot_particle particles[JETS * JET_TRACKS];
    sample_jets(particles, JETS, 8);
    struct simulated_event event = sample_shots(particles, COUNT_OF(particles));
    const struct input input = {&event.cells, .options.min_hits = 3};
    struct snapshot *expected = engine_fixture_snapshot(&cpu, input);
    const struct engine_result result = engine_fixture_result(&fixture, input);
    ck_assert(result.seeds.count > 0 && snapshot_matches(expected, &result));
    free(expected);
    simulated_event_free(&event);
    engine_fixture_close(&fixture);
    engine_fixture_close(&cpu);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("jets");
    TCase *group = test_case(suite, "jets");
    add_on_back_ends(group, only_a_close_neighbour_from_its_own_collision_costs_a_seed_its_first_hit);
    add_on_back_ends(group, a_neighbour_from_a_later_round_loses_its_own_first_hit_alone);
    add_on_back_ends(group, two_tracks_share_two_merged_clusters_unless_the_share_is_given);
    add_on_back_ends(group, a_wrong_first_hit_does_not_cost_the_track_where_three_hits_suffice);
    add_on_back_ends(group, most_tracks_of_narrow_jets_get_a_pure_seed);
    add_on_back_ends(group, jets_give_the_bytes_of_the_cpu);
    return suite;
}
