// What a trigger asks for, on whole events: three hits, a pT floor, a beam spot and another field.
#include "tests/unit/engine/volley.h"

static struct outcome outcome_in(int back_end, float field, struct aim aim, struct engine_options options)
{
    Gbts__Geometry geometry = *sample_geometry();
    geometry.field = field;
    struct volley volley = volley_fire(&geometry, aim);
    struct outcome outcome = volley_outcome_with(&volley, back_end, (struct setup){.geometry = &geometry}, options);
    volley_free(&volley);
    return outcome;
}

static struct outcome outcome_of(int back_end, struct aim aim, struct engine_options options)
{
    return outcome_in(back_end, sample_geometry()->field, aim, options);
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
        expect_efficient(outcome_of(_i, (struct aim){.min_pt = floors[i], 1.2 * floors[i]}, options));
        expect_few(outcome_of(_i, (struct aim){.min_pt = 0.5 * floors[i], 0.8 * floors[i]}, options));
    }
}
END_TEST

START_TEST(a_beam_off_the_axis_must_be_named)
{
    const struct aim aim = {1000, 3000, .x = 2, .y = -1.5};
    ck_assert_uint_lt(outcome_of(_i, aim, (struct engine_options){0}).found, PARTICLES / 2);
    struct outcome named = outcome_of(_i, aim, (struct engine_options){.beam_x = 2, .beam_y = -1.5F});
    expect_efficient(named);
    ck_assert_double_lt(named.d0_rms, 0.06);
}
END_TEST

START_TEST(the_field_sets_the_charge_the_momentum_and_the_floor)
{
    static const float fields[] = {-2, 1, 3.8F, -3.8F};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        expect_efficient(outcome_in(_i, fields[i], (struct aim){.min_pt = 900, 2000}, (struct engine_options){0}));
        expect_few(outcome_in(_i, fields[i], (struct aim){.min_pt = 450, 650}, (struct engine_options){0}));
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
