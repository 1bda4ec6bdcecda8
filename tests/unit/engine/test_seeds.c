// Seeds of particles whose truth is known, and what each option does to them.
#include <string.h>

#include "proto/module_table.h"
#include "tests/unit/engine/engine_fixture.h"

static double wrapped(double angle)
{
    return remainder(angle, 2 * M_PI);
}

static bool seed_is_of(const struct engine_seeds *seeds, uint32_t seed, const struct shot_particle *particle)
{
    return fabs(wrapped(seeds->phi[seed] - particle->phi)) < 0.003 && fabs(seeds->eta[seed] - particle->eta) < 0.005 &&
           fabs(seeds->q_over_pt[seed] * particle->pt * particle->charge - 1) < 0.1 &&
           fabs(seeds->z0[seed] - particle->vertex[2]) < 0.5 && fabsf(seeds->d0[seed]) < 0.15;
}

static uint32_t seeds_of(const struct engine_seeds *seeds, const struct shot_particle *particle)
{
    uint32_t count = 0;
    for (uint32_t seed = 0; seed < seeds->count; seed++)
        count += seed_is_of(seeds, seed, particle);
    return count;
}

START_TEST(empty_and_tiny_events_in_a_batch)
{
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){0});
    struct event_cells none = {0}, one = {0}, normal = sample_collisions(4, 1);
    cells_add(&one, sample_module(ENGINE_LAYER_BARREL, 0), 0, 0, 1);
    const struct input inputs[] = {{0}, {.cells = &one}, {.cells = &normal}, {&none, .options.with_cells = true}};
    struct snapshot *alone = engine_fixture_snapshot(&fixture, inputs[2]);
    struct engine_result results[4];
    engine_fixture_run(&fixture, inputs, 4, results);
    for (int i = 0; i < 4; i++) {
        ck_assert_int_eq(results[i].status, ENGINE_OK);
        ck_assert_int_eq(results[i].seeds.count > 0, i == 2);
        ck_assert_uint_eq(results[i].seeds.hit_start[0], 0);
    }
    ck_assert(results[0].counts.clusters == 0 && results[1].counts.clusters == 1 && results[3].counts.clusters == 0);
    ck_assert(snapshot_matches(alone, &results[2]));
    engine_fixture_launch(&fixture, NULL, 0, NULL);
    free(alone);
    event_cells_free(&one);
    event_cells_free(&normal);
    engine_fixture_close(&fixture);
}
END_TEST

// The cells of one hit on each layer inside that radius.
static struct event_cells cells_within(const struct simulated_event *event, double radius)
{
    const Gbts__Geometry *geometry = sample_geometry();
    uint32_t *chosen_hit = zeroed(geometry->n_layers, sizeof *chosen_hit); // counted from 1
    struct event_cells cells = {0};
    for (size_t i = 0; i < event->cells.count; i++) {
        const struct truth_hit *hit = &event->truth.hits[event->cell_hit[i]];
        uint32_t *chosen = &chosen_hit[geometry->modules->layer[module_table_find(geometry->modules, hit->module)]];
        *chosen = *chosen ? *chosen : event->cell_hit[i] + 1;
        if (*chosen == event->cell_hit[i] + 1 && hypot(hit->position[0], hit->position[1]) < radius)
            cells_add(&cells, hit->module, event->cells.channel0[i], event->cells.channel1[i],
                      event->cells.activation[i]);
    }
    free(chosen_hit);
    return cells;
}

START_TEST(a_track_needs_four_hits_or_on_request_three)
{
    static const double radius[] = {45, 80, 115, 155}; // between the barrel's layers
    static const uint32_t asked[] = {0, 3, 4};
    const struct shot_particle particle = {1, 3000, 0.3, 1, {0, 0, 10}};
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){0});
    struct simulated_event event = sample_shots(&particle, 1);
    for (uint32_t hits = 1; hits <= 4; hits++) {
        struct event_cells cells = cells_within(&event, radius[hits - 1]);
        for (size_t i = 0; i < COUNT_OF(asked); i++) {
            struct engine_result result =
                engine_fixture_result(&fixture, (struct input){&cells, .options.min_hits = asked[i]});
            const struct engine_seeds *seeds = &result.seeds;
            ck_assert_uint_eq(result.counts.nodes, hits);
            ck_assert_uint_eq(seeds->count, hits >= (asked[i] == 3 ? 3 : 4));
            ck_assert(seeds->count == 0 || (seed_hit_count(seeds, 0) == hits && seed_is_of(seeds, 0, &particle)));
        }
        event_cells_free(&cells);
    }
    simulated_event_free(&event);
    engine_fixture_close(&fixture);
}
END_TEST

enum {
    FAN = 42
};

// Of both charges. Those that start within 0.03 rad of the middle and bend towards it cross it between two layers.
static void make_fan(struct shot_particle *particles, double phi, double pt)
{
    for (int i = 0; i < FAN; i++) {
        int step = i / 2 - FAN / 4;
        particles[i] = (struct shot_particle){i % 2 ? 1 : -1, pt, -1 + 0.05 * i, phi + 0.003 * step, {0, 0, 3 * step}};
    }
}

START_TEST(seeds_across_the_seams_in_phi_are_found_like_any_others)
{
    static const double middles[] = {1, M_PI, 0, M_PI / 2, -M_PI / 2, M_PI / 4};
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){0});
    for (size_t i = 0; i < COUNT_OF(middles); i++) {
        struct shot_particle particles[FAN];
        make_fan(particles, middles[i], 1500);
        struct simulated_event event = sample_shots(particles, FAN);
        struct engine_seeds seeds = engine_fixture_result(&fixture, (struct input){.cells = &event.cells}).seeds;
        ck_assert_uint_eq(seeds.count, FAN);
        for (int k = 0; k < FAN; k++)
            EXPECT(seeds_of(&seeds, &particles[k]) == 1, "near phi %g, particle %d has not one seed", middles[i], k);
        for (uint32_t seed = 0; seed < seeds.count; seed++)
            EXPECT(seed_hit_count(&seeds, seed) >= 5 && fabsf(seeds.phi[seed]) <= (float)M_PI,
                   "near phi %g, seed %u has %u hits and phi %g", middles[i], seed, seed_hit_count(&seeds, seed),
                   seeds.phi[seed]);
        simulated_event_free(&event);
    }
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(a_region_across_pi_keeps_its_own_tracks_only)
{
    const struct engine_region region = {-0.62F, 0.73F, (float)M_PI - 0.0135F, 0.0165F - (float)M_PI, -100, 10.5F};
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){0});
    struct shot_particle particles[FAN];
    make_fan(particles, M_PI, 1500);
    struct simulated_event event = sample_shots(particles, FAN);
    struct input input = {&event.cells, .options = {.region_count = 1, .regions = {region}}};
    struct engine_seeds seeds = engine_fixture_result(&fixture, input).seeds;
    ck_assert_uint_eq(seeds.count, 16);
    for (int i = 0; i < FAN; i++) // phi cuts off those before, and z those after
        ck_assert_uint_eq(seeds_of(&seeds, &particles[i]), i >= 12 && i < 28);
    simulated_event_free(&event);
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(the_pt_floor_moves)
{
    static const struct {
        float floor, pt;
        uint32_t seeds;
    } trials[] = {{0, 550, 0}, {500, 550, FAN}, {0, 1200, FAN}, {2000, 1200, 0}, {2000, 2300, FAN}};
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){0});
    for (size_t i = 0; i < COUNT_OF(trials); i++) {
        struct shot_particle particles[FAN];
        make_fan(particles, -2, trials[i].pt);
        struct simulated_event event = sample_shots(particles, FAN);
        uint32_t found =
            engine_fixture_result(&fixture, (struct input){&event.cells, .options.min_pt = trials[i].floor})
                .seeds.count;
        EXPECT(found == trials[i].seeds, "a floor of %g gives %u seeds at %g MeV", trials[i].floor, found,
               trials[i].pt);
        simulated_event_free(&event);
    }
    engine_fixture_close(&fixture);
}
END_TEST

// However alike their parameters count as, they have separate hits in the same modules.
START_TEST(close_neighbours_are_not_merged)
{
    const struct shot_particle pair[] = {{1, 3000, 0.3, 1, {0, 0, 10}}, {1, 3000, 0.3, 1.012, {0, 0, 10}}};
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){.settings = "merge-chi2=10000"});
    struct simulated_event event = sample_shots(pair, 2);
    const struct engine_seeds seeds = engine_fixture_result(&fixture, (struct input){.cells = &event.cells}).seeds;
    ck_assert(seeds.count == 2 && seeds_of(&seeds, &pair[0]) == 1 && seeds_of(&seeds, &pair[1]) == 1);
    simulated_event_free(&event);
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(parameters_are_taken_at_the_beam)
{
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){0});
    struct shot_particle particles[FAN];
    make_fan(particles, 1, 1500);
    for (int i = 0; i < FAN; i++) {
        particles[i].vertex[0] = 1.5;
        particles[i].vertex[1] = -1;
    }
    struct simulated_event event = sample_shots(particles, FAN);
    struct input input = {&event.cells, .options = {.beam_x = 1.5F, .beam_y = -1}};
    struct engine_seeds seeds = engine_fixture_result(&fixture, input).seeds;
    for (int i = 0; i < FAN; i++)
        ck_assert_uint_eq(seeds_of(&seeds, &particles[i]), 1);
    simulated_event_free(&event);
    engine_fixture_close(&fixture);
}
END_TEST

// No cluster on these seeds looks merged.
START_TEST(space_points_give_the_seeds_of_their_cells)
{
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){0}),
                          other = engine_fixture_open(_i, (struct setup){0});
    struct event_cells cells = sample_collisions(8, 2);
    struct engine_result clusters =
        engine_fixture_result(&fixture, (struct input){&cells, .options.clusters_only = true});
    struct points points = points_of(&clusters.measurements);
    struct engine_seeds wanted = engine_fixture_result(&fixture, (struct input){.cells = &cells}).seeds;
    struct engine_seeds seeds = engine_fixture_result(&other, (struct input){.points = &points}).seeds;
    ck_assert(wanted.count > 20 && seeds.count == wanted.count && seeds.hit_count == wanted.hit_count);
    ck_assert_mem_eq(seeds.q_over_pt, wanted.q_over_pt, seeds.count * sizeof(float));
    for (uint32_t hit = 0; hit < seeds.hit_count; hit++)
        EXPECT(seeds.hit_x[hit] == wanted.hit_x[hit] && points.x[seeds.hit_source[hit]] == seeds.hit_x[hit],
               "hit %u differs", hit);
    points_free(&points);
    event_cells_free(&cells);
    engine_fixture_close(&other);
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(space_points_differ_from_cells_only_at_a_merged_cluster)
{
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){0}),
                          other = engine_fixture_open(_i, (struct setup){0});
    struct shot_particle particles[FAN];
    make_fan(particles, 1, 1500);
    struct simulated_event event = sample_shots(particles, FAN);
    const struct input input = {&event.cells, .options.with_cells = true};
    struct engine_result plain = engine_fixture_result(&fixture, input);
    uint32_t second_hit = plain.seeds.hit_source[1]; // of seed 0
    cells_smudge(&event.cells, plain.measurements.cell_index[plain.measurements.cell_start[second_hit]], true);

    struct engine_result clusters =
        engine_fixture_result(&fixture, (struct input){&event.cells, .options.clusters_only = true});
    struct points points = points_of(&clusters.measurements);
    struct engine_seeds of_cells = engine_fixture_result(&fixture, input).seeds;
    struct engine_seeds of_points = engine_fixture_result(&other, (struct input){.points = &points}).seeds;
    ck_assert_uint_eq(of_cells.count, FAN);
    for (uint32_t seed = 0; seed < FAN; seed++)
        ck_assert_int_eq(seed_is_among(&of_cells, seed, &of_points), seed != 0);
    points_free(&points);
    simulated_event_free(&event);
    engine_fixture_close(&other);
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(seeds_bring_their_own_measurements_and_cells)
{
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){0}),
                          other = engine_fixture_open(_i, (struct setup){0});
    struct event_cells cells = sample_collisions(8, 3);
    feed_shuffle_cells(&cells, false, &(struct random){3});
    struct input input = {&cells, .options.with_cells = true};
    struct engine_result result = engine_fixture_result(&fixture, input);
    input.options.clusters_only = true;
    const struct engine_measurements all = engine_fixture_result(&other, input).measurements,
                                     some = result.measurements;
    ck_assert(some.count > 100 && some.count <= result.seeds.hit_count && !some.cell_label);
    for (uint32_t hit = 0; hit < result.seeds.hit_count; hit++) {
        uint32_t own = result.seeds.hit_source[hit], size = some.cell_start[own + 1] - some.cell_start[own];
        const uint32_t *listed = some.cell_index + some.cell_start[own], same = all.cell_label[listed[0]];
        EXPECT(some.z[own] == result.seeds.hit_z[hit] && some.x[own] == all.x[same] && some.u[own] == all.u[same] &&
                   some.module[own] == all.module[same] && size == all.cell_start[same + 1] - all.cell_start[same] &&
                   memcmp(listed, all.cell_index + all.cell_start[same], size * sizeof *listed) == 0,
               "hit %u has another cluster's measurement or cells", hit);
    }
    event_cells_free(&cells);
    engine_fixture_close(&other);
    engine_fixture_close(&fixture);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("seeds");
    TCase *group = test_case(suite, "seeds");
    add_on_back_ends(group, empty_and_tiny_events_in_a_batch);
    add_on_back_ends(group, a_track_needs_four_hits_or_on_request_three);
    add_on_back_ends(group, seeds_across_the_seams_in_phi_are_found_like_any_others);
    add_on_back_ends(group, a_region_across_pi_keeps_its_own_tracks_only);
    add_on_back_ends(group, the_pt_floor_moves);
    add_on_back_ends(group, close_neighbours_are_not_merged);
    add_on_back_ends(group, parameters_are_taken_at_the_beam);
    add_on_back_ends(group, space_points_give_the_seeds_of_their_cells);
    add_on_back_ends(group, space_points_differ_from_cells_only_at_a_merged_cluster);
    add_on_back_ends(group, seeds_bring_their_own_measurements_and_cells);
    return suite;
}
