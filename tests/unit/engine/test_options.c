// What a trigger asks for, on whole events: three hits, a pT floor, a beam spot and another field.
#include "tests/unit/engine/engine_fixture.h"

enum {
    PARTICLES = 300
};

struct volley {
    double min_pt, max_pt;
    float field, beam_x, beam_y; // a field of 0 is the detector's own
    struct engine_options options;
};

// A particle is found if some seed has only hits of its own.
struct outcome {
    uint32_t seeds, found, right_charge;
    double d0_rms, mean_pt_ratio; // true over fitted
};

// Particles that scatter, and cross the whole barrel.
static struct simulated_event shoot(const Gbts__Geometry *geometry, const struct volley *volley,
                                    struct shot_particle *particles)
{
    struct random random = {1};
    for (int i = 0; i < PARTICLES; i++) {
        particles[i] = (struct shot_particle){i % 2 ? 1 : -1, .vertex = {volley->beam_x, volley->beam_y}};
        particles[i].pt = random_between(&random, volley->min_pt, volley->max_pt);
        particles[i].eta = random_between(&random, -1.1, 1.1);
        particles[i].phi = random_between(&random, -M_PI, M_PI);
        particles[i].vertex[2] = random_between(&random, -80, 80);
    }
    const struct simulation settings = {.seed = 1, .scattering = 1, .fluctuation = 1};
    struct failure failure;
    struct simulated_event event;
    struct simulator *simulator = simulator_create(geometry, &failure);
    EXPECT(simulator && simulator_shoot(simulator, &settings, particles, PARTICLES, &event, &failure), "%s",
           failure.message);
    simulator_destroy(simulator);
    return event;
}

// Its id, or 0 for a seed with hits of several.
static uint64_t particle_of(const struct simulated_event *event, const struct engine_result *result, uint32_t seed)
{
    const struct engine_seeds *seeds = &result->seeds;
    uint64_t particle = 0;
    for (uint32_t hit = seeds->hit_start[seed]; hit < seeds->hit_start[seed + 1]; hit++) {
        uint32_t cell = result->measurements.cell_index[result->measurements.cell_start[seeds->hit_source[hit]]];
        uint64_t own = event->truth.hits[event->cell_hit[cell]].particle;
        if (particle != 0 && own != particle)
            return 0;
        particle = own;
    }
    return particle;
}

static struct outcome outcome_of(int back_end, struct volley volley)
{
    Gbts__Geometry geometry = *sample_geometry();
    geometry.field = volley.field != 0 ? volley.field : geometry.field;
    struct engine_fixture fixture = engine_fixture_open(back_end, (struct setup){.geometry = &geometry});
    struct shot_particle particles[PARTICLES];
    struct simulated_event event = shoot(&geometry, &volley, particles);
    volley.options.with_cells = true;
    struct engine_result result =
        engine_fixture_result(&fixture, (struct input){&event.cells, .options = volley.options});

    struct outcome outcome = {.seeds = result.seeds.count};
    bool found[PARTICLES + 1] = {true};
    for (uint32_t seed = 0; seed < result.seeds.count; seed++) {
        uint64_t id = particle_of(&event, &result, seed);
        if (found[id])
            continue;
        found[id] = true;
        outcome.found++;
        double pt_ratio = result.seeds.q_over_pt[seed] * particles[id - 1].charge * particles[id - 1].pt;
        outcome.right_charge += pt_ratio > 0;
        outcome.mean_pt_ratio += pt_ratio;
        outcome.d0_rms += pow(result.seeds.d0[seed], 2);
    }
    outcome.mean_pt_ratio /= fmax(outcome.found, 1);
    outcome.d0_rms = sqrt(outcome.d0_rms / fmax(outcome.found, 1));
    simulated_event_free(&event);
    engine_fixture_close(&fixture);
    return outcome;
}

static void expect_efficient(struct outcome outcome)
{
    ck_assert_uint_ge(outcome.found, PARTICLES * 98 / 100);
    ck_assert_uint_le(outcome.seeds, outcome.found + PARTICLES / 100);
    ck_assert_uint_eq(outcome.right_charge, outcome.found);
    EXPECT_NEAR(outcome.mean_pt_ratio, 1, 0.01);
}

// A short chain of a slow track can measure its pT so poorly that the floor is within two standard deviations.
static void expect_few(struct outcome outcome)
{
    ck_assert_uint_le(outcome.seeds, PARTICLES * 3 / 100);
}

START_TEST(tracks_just_above_each_floor_are_found_and_few_well_under_it)
{
    static const float floors[] = {500, 900, 2000};
    for (size_t i = 0; i < COUNT_OF(floors); i++) {
        const struct engine_options options = {.min_pt = floors[i]};
        expect_efficient(outcome_of(_i, (struct volley){floors[i], 1.2 * floors[i], .options = options}));
        expect_few(outcome_of(_i, (struct volley){0.5 * floors[i], 0.8 * floors[i], .options = options}));
    }
}
END_TEST

START_TEST(a_beam_off_the_axis_must_be_named)
{
    struct volley volley = {1000, 3000, .beam_x = 2, .beam_y = -1.5F};
    ck_assert_uint_lt(outcome_of(_i, volley).found, PARTICLES / 2);
    volley.options = (struct engine_options){.beam_x = volley.beam_x, .beam_y = volley.beam_y};
    struct outcome named = outcome_of(_i, volley);
    expect_efficient(named);
    ck_assert_double_lt(named.d0_rms, 0.06);
}
END_TEST

START_TEST(the_field_sets_the_charge_the_momentum_and_the_floor)
{
    static const float fields[] = {-2, 1, 3.8F, -3.8F};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        expect_efficient(outcome_of(_i, (struct volley){900, 2000, .field = fields[i]}));
        expect_few(outcome_of(_i, (struct volley){450, 650, .field = fields[i]}));
    }
}
END_TEST

START_TEST(seeds_of_three_hits_take_only_what_is_left_over)
{
    const struct setup setup = {.settings = "arena-mb=64"};
    struct engine_fixture fixture = engine_fixture_open(_i, setup), other = engine_fixture_open(_i, setup);
    struct event_cells cells = sample_collisions(60, 5);
    struct engine_seeds longer = engine_fixture_result(&other, (struct input){.cells = &cells}).seeds;
    struct engine_result result =
        engine_fixture_result(&fixture, (struct input){&cells, .options = {.min_hits = 3, .with_measurements = true}});
    const struct engine_seeds *seeds = &result.seeds;
    uint32_t *users = zeroed(result.measurements.count, sizeof *users), short_seeds = 0, unchanged = 0;
    for (uint32_t hit = 0; hit < seeds->hit_count; hit++)
        users[seeds->hit_source[hit]]++;
    for (uint32_t seed = 0; seed < seeds->count; seed++) {
        unchanged += seed_is_among(seeds, seed, &longer);
        if (seed_hit_count(seeds, seed) > 3)
            continue;
        short_seeds++;
        for (uint32_t hit = seeds->hit_start[seed]; hit < seeds->hit_start[seed + 1]; hit++)
            EXPECT(users[seeds->hit_source[hit]] == 1, "seed %u has three hits, and shares one", seed);
    }
    ck_assert(longer.count > 300 && short_seeds > 10);
    ck_assert_uint_eq(unchanged, longer.count);
    // The links over a missed layer that come with three hits also serve a few longer tracks.
    ck_assert_uint_le(seeds->count - short_seeds, longer.count + longer.count / 100);
    free(users);
    event_cells_free(&cells);
    engine_fixture_close(&other);
    engine_fixture_close(&fixture);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("options");
    TCase *group = test_case(suite, "options");
    add_on_back_ends(group, tracks_just_above_each_floor_are_found_and_few_well_under_it);
    add_on_back_ends(group, a_beam_off_the_axis_must_be_named);
    add_on_back_ends(group, the_field_sets_the_charge_the_momentum_and_the_floor);
    add_on_back_ends(group, seeds_of_three_hits_take_only_what_is_left_over);
    return suite;
}
