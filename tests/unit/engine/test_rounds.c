// Vertices, and the later rounds of seeding.
#include <stdio.h>

#include "tests/unit/engine/mixed_batch.h"
#include "tests/unit/engine/volley.h"
#include "tests/unit/engine/wear.h"

static const struct engine_options every_round = {
    .with_vertices = true, .min_pt = 300, .near_vertices = 3, .max_d0 = 30};

static struct volley fire_beside_beam(const Gbts__Geometry *geometry, double offset, double max_eta)
{
    return volley_fire(geometry, (struct aim){1000, 5000, -max_eta, max_eta, .x = offset});
}

START_TEST(tracks_that_miss_the_beam_are_found_up_to_max_d0)
{
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){0});
    struct volley volley = fire_beside_beam(fixture.geometry, 25, 2.5);
    ck_assert_uint_lt(volley_outcome(&volley, &fixture, (struct engine_options){0}).found, PARTICLES / 10);
    const struct outcome all = volley_outcome(&volley, &fixture, (struct engine_options){.max_d0 = 30});
    ck_assert_uint_ge(all.found, 0.93 * PARTICLES);
    ck_assert_uint_le(all.seeds, 1.03 * all.found);
    ck_assert_uint_eq(all.right_charge, all.found);
    EXPECT_NEAR(all.d0_rms, 25 / sqrt(2), 1);
    EXPECT_NEAR(all.mean_pt_ratio, 1, 0.02);
    const struct outcome some = volley_outcome(&volley, &fixture, (struct engine_options){.max_d0 = 10});
    for (int i = 0; i < PARTICLES; i++) {
        double d0 = fabs(25 * sin(volley.particles[i].phi));
        EXPECT(d0 > 9 ? d0 < 11 || !some.is_found[i] : some.is_found[i] == all.is_found[i],
               "particle %d has a d0 of %g", i, d0);
    }
    volley_free(&volley);
    engine_fixture_close(&fixture);
}
END_TEST

// The barrel has five layers. Without its last, tracks end in the one before.
START_TEST(displaced_tracks_are_followed_over_any_layer_that_is_off)
{
    const Gbts__Geometry *geometry = sample_geometry();
    struct volley volley = fire_beside_beam(geometry, 15, 1);
    uint32_t barrels = 0;
    for (size_t layer = 0; layer < geometry->n_layers; layer++) {
        if (geometry->layers[layer]->type != GBTS__LAYER__TYPE__BARREL)
            continue;
        struct wear *wear = wear_create(geometry);
        for (size_t module = 0; module < geometry->modules->n_id; module++)
            if (geometry->modules->layer[module] == (int32_t)layer)
                wear->conditions.threshold[module] = INFINITY;
        const struct setup setup = {.conditions = &wear->conditions};
        uint32_t found = volley_outcome_with(&volley, _i, setup, (struct engine_options){.max_d0 = 30}).found;
        EXPECT(found >= 0.9 * PARTICLES, "%u tracks are found without layer %zu", found, layer);
        barrels++;
        wear_free(wear);
    }
    ck_assert_uint_eq(barrels, 5);
    volley_free(&volley);
}
END_TEST

// From their last hit to their first, the field bends these tracks more and more.
START_TEST(displaced_tracks_are_followed_through_a_field_map)
{
    Gbts__Geometry geometry = *sample_geometry_with_strips();
    sample_add_map(&geometry);
    struct volley volley = volley_fire(&geometry, (struct aim){1000, 3000, 2, 2.4, .x = 15});
    const struct setup setup = {.geometry = &geometry};
    ck_assert_uint_ge(volley_outcome_with(&volley, _i, setup, (struct engine_options){.max_d0 = 30}).found,
                      0.9 * PARTICLES);
    volley_free(&volley);
}
END_TEST

START_TEST(a_region_keeps_its_displaced_tracks)
{
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){0});
    struct volley volley = fire_beside_beam(fixture.geometry, 25, 2.5);
    struct engine_options options = {.max_d0 = 30};
    const struct outcome all = volley_outcome(&volley, &fixture, options);
    options.regions[options.region_count++] = (struct engine_region){0.5F, 2, 1, 2.2F, -190, 190};
    const struct outcome some = volley_outcome(&volley, &fixture, options);
    for (int i = 0; i < PARTICLES; i++) {
        const struct shot_particle *shot = &volley.particles[i];
        double outside = fmax(fabs(shot->eta - 1.25) - 0.75, fabs(shot->phi - 1.6) - 0.6);
        EXPECT(fabs(outside) < 0.03 || some.is_found[i] == (outside < 0 && all.is_found[i]), "particle %d is wrong", i);
    }
    ck_assert_uint_gt(some.found, 10);
    volley_free(&volley);
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(later_rounds_only_add_seeds)
{
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){0});
    struct engine_fixture cpu = engine_fixture_open(ON_CPU, (struct setup){0});
    struct event_cells cells = sample_collisions(30, 1);
    const struct engine_seeds usual = engine_fixture_result(&cpu, (struct input){.cells = &cells}).seeds;
    const struct engine_seeds more =
        engine_fixture_result(&fixture, (struct input){&cells, .options = every_round}).seeds;
    uint32_t by_round[ENGINE_ROUNDS] = {0};
    for (uint32_t seed = 0; seed < more.count; seed++) {
        by_round[more.round[seed]]++;
        ck_assert_int_eq(seed_is_among(&more, seed, &usual), more.round[seed] == ENGINE_ROUND_FIRST);
    }
    ck_assert_uint_eq(by_round[ENGINE_ROUND_FIRST], usual.count);
    ck_assert(by_round[ENGINE_ROUND_NEAR_VERTICES] > 50 && by_round[ENGINE_ROUND_DISPLACED] > 0);
    event_cells_free(&cells);
    engine_fixture_close(&cpu);
    engine_fixture_close(&fixture);
}
END_TEST

enum {
    COLLISIONS = 4,
    STIFF_TRACKS = 10 // of each
};

static const double collision_z[COLLISIONS] = {31, -70, 32, 5};

// The collisions are softer one after the other. A particle's is its index modulo their number.
static struct volley fire_collisions(void)
{
    struct volley volley = volley_fire(sample_geometry(), (struct aim){350, .max_pt = 700});
    simulated_event_free(&volley.event);
    for (int i = 0; i < PARTICLES; i++) {
        volley.particles[i].vertex[2] = collision_z[i % COLLISIONS];
        volley.particles[i].pt += i < COLLISIONS * STIFF_TRACKS ? 1000 * (COLLISIONS + 1 - i % COLLISIONS) : 0;
    }
    volley.event = sample_shots(volley.particles, PARTICLES);
    return volley;
}

START_TEST(vertices_come_hardest_first_and_slow_tracks_only_from_the_first_ones)
{
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){0});
    struct volley volley = fire_collisions();
    const struct input input = {&volley.event.cells, .options.with_vertices = true};
    const struct engine_vertices vertices = engine_fixture_result(&fixture, input).vertices;
    ck_assert_uint_eq(vertices.count, COLLISIONS);
    for (int i = 0; i < COLLISIONS; i++) {
        EXPECT_NEAR(vertices.z[i], collision_z[i], 0.03);
        EXPECT_NEAR(vertices.seeds[i], STIFF_TRACKS, 1);
        EXPECT_NEAR(sqrt((double)vertices.sum_pt2[i] / vertices.seeds[i]), 525 + 1000 * (COLLISIONS + 1 - i), 300);
    }
    const struct outcome outcome =
        volley_outcome(&volley, &fixture, (struct engine_options){.min_pt = 300, .near_vertices = 2});
    uint32_t found[COLLISIONS] = {0};
    for (int i = 0; i < PARTICLES; i++)
        found[i % COLLISIONS] += outcome.is_found[i];
    ck_assert(found[0] >= 0.95 * PARTICLES / COLLISIONS && found[1] >= 0.95 * PARTICLES / COLLISIONS);
    EXPECT_NEAR(found[3], STIFF_TRACKS, 1);
    volley_free(&volley);
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(an_event_with_no_vertex_has_no_slow_tracks)
{
    struct mixed_batch mixed;
    mixed_batch_open(&mixed, _i, NULL);
    struct volley slow = volley_fire(sample_geometry(), (struct aim){350, .max_pt = 600});
    const struct input inputs[] = {{NULL, .options = every_round}, {&slow.event.cells, .options = every_round}};
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        const struct engine_result result = mixed_batch_result(&mixed, inputs[i]);
        EXPECT(result.status == ENGINE_OK, "%s", result.message);
        ck_assert_uint_eq(result.vertices.count + result.seeds.count, 0);
    }
    volley_free(&slow);
    mixed_batch_close(&mixed);
}
END_TEST

START_TEST(a_later_round_may_be_costly_or_pass_the_work_limit)
{
    struct simulation settings = sample_simulation(40, 2);
    settings.beam_sigma_z = 0;
    struct event_cells cells = sample_collisions_in(sample_geometry(), settings);
    const struct input input = {&cells,
                                .options = {.with_vertices = true, .min_pt = 100, .near_vertices = 1, .max_d0 = 100}};
    struct engine_fixture cpu = engine_fixture_open(ON_CPU, (struct setup){.settings = "min-pt=250 arena-mb=160"});
    struct snapshot *expected = engine_fixture_snapshot(&cpu, input);
    uint32_t first_pairs = engine_fixture_result(&cpu, (struct input){.cells = &cells}).counts.pairs_tried;
    engine_fixture_close(&cpu);

    struct engine_fixture tight =
        engine_fixture_open(_i, (struct setup){.settings = "min-pt=250 arena-mb=160 slot-arena-mb=1"});
    for (int known = 0; known < 2; known++) {
        struct engine_event event;
        struct engine_result result;
        engine_fixture_load(&tight, &input, 1, &event);
        event.effort = known ? ENGINE_KNOWN_COSTLY : ENGINE_ANY_EFFORT;
        engine_fixture_launch(&tight, &event, 1, &result);
        EXPECT(snapshot_matches(expected, &result), "%s", result.message);
    }
    engine_fixture_close(&tight);

    char limit[64];
    snprintf(limit, sizeof limit, "min-pt=250 arena-mb=160 max-work=%u", 2 * first_pairs);
    struct engine_fixture limited = engine_fixture_open(_i, (struct setup){.settings = limit});
    struct engine_result result;
    engine_fixture_run(&limited, &input, 1, &result);
    expect_failure(&result, ENGINE_WORK_LIMIT, "max-work");
    ck_assert_uint_gt(engine_fixture_result(&limited, (struct input){.cells = &cells}).seeds.count, 0);
    engine_fixture_close(&limited);
    free(expected);
    event_cells_free(&cells);
}
END_TEST

START_TEST(any_arena_gives_the_same_bytes_or_names_itself)
{
    struct simulation settings = sample_simulation(12, 3);
    settings.beam_x = 8;
    struct event_cells cells = sample_collisions_in(sample_geometry(), settings);
    const struct input input = {&cells, .options = {.with_vertices = true, .min_pt = 200, .max_d0 = 100}};
    struct engine_fixture cpu = engine_fixture_open(ON_CPU, (struct setup){0});
    struct snapshot *expected = engine_fixture_snapshot(&cpu, input);
    engine_fixture_close(&cpu);
    uint32_t refused = 0, run_again = 0;
    for (int mb = 1; mb <= 6; mb++) {
        char arena[32];
        snprintf(arena, sizeof arena, "arena-mb=%d", mb);
        struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){.settings = arena});
        struct engine_result result;
        engine_fixture_run(&fixture, &input, 1, &result);
        if (!snapshot_matches(expected, &result))
            expect_failure(&result, ENGINE_MEMORY_LIMIT, "arena-mb");
        refused += result.status != ENGINE_OK;
        run_again += result.status == ENGINE_OK && engine_fixture_reruns(&fixture) > 0;
        engine_fixture_close(&fixture);
    }
    EXPECT(refused > 0 && run_again > 0, "%u arenas were too small, and %u needed a second run", refused, run_again);
    free(expected);
    event_cells_free(&cells);
}
END_TEST

START_TEST(without_a_field_no_track_is_slow)
{
    Gbts__Geometry geometry = *sample_geometry();
    geometry.field = 0;
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){.geometry = &geometry});
    struct engine_result result;
    engine_fixture_run(&fixture, &(struct input){.options.near_vertices = 1}, 1, &result);
    expect_failure(&result, ENGINE_BAD_OPTION, "no field");
    struct volley volley = fire_beside_beam(&geometry, 25, 1);
    ck_assert_uint_ge(volley_outcome(&volley, &fixture, (struct engine_options){.max_d0 = 30}).found, 0.9 * PARTICLES);
    volley_free(&volley);
    engine_fixture_close(&fixture);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("rounds");
    TCase *group = test_case(suite, "rounds");
    add_on_back_ends(group, tracks_that_miss_the_beam_are_found_up_to_max_d0);
    add_on_cpu_and_device(group, displaced_tracks_are_followed_over_any_layer_that_is_off);
    add_on_cpu_and_device(group, displaced_tracks_are_followed_through_a_field_map);
    add_on_cpu_and_device(group, a_region_keeps_its_displaced_tracks);
    add_on_cpu_and_device(group, later_rounds_only_add_seeds);
    add_on_back_ends(group, vertices_come_hardest_first_and_slow_tracks_only_from_the_first_ones);
    add_on_back_ends(group, an_event_with_no_vertex_has_no_slow_tracks);
    add_on_cpu_and_device(group, a_later_round_may_be_costly_or_pass_the_work_limit);
    add_on_cpu_and_device(group, any_arena_gives_the_same_bytes_or_names_itself);
    add_on_cpu_and_device(group, without_a_field_no_track_is_slow);
    return suite;
}
