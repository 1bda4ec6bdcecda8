// Calibrations in the conditions, trials in a request, and the settings that win over both.
#include "server/config/detector_files.h"
#include "tests/unit/engine/mixed_batch.h"
#include "tests/unit/engine/volley.h"
#include "tests/unit/engine/wear.h"

static void fill(float *column, float value)
{
    for (size_t i = 0; i < sample_geometry()->n_layers; i++)
        column[i] = value;
}

static uint32_t found_with(int back_end, const struct volley *volley, const char *settings, const struct wear *wear)
{
    const struct setup setup = {settings, NULL, wear ? &wear->conditions : NULL};
    return volley_outcome_with(volley, back_end, setup, (struct engine_options){0}).found;
}

enum {
    NEARLY_ALL = PARTICLES * 98 / 100,
    MANY_LOST = PARTICLES * 3 / 4,
};

START_TEST(hit_errors_bring_back_the_tracks_of_a_misaligned_detector)
{
    struct volley volley = volley_fire(sample_geometry(), (struct aim){2000, 20000, .misalignment = 0.1});
    struct wear *wear = wear_create(sample_geometry());
    uint32_t uncalibrated = found_with(_i, &volley, NULL, wear);
    fill(wear->calibration.error_across, 0.1F);
    fill(wear->calibration.error_along, 0.1F);
    ck_assert_uint_le(uncalibrated, MANY_LOST);
    ck_assert_uint_ge(found_with(_i, &volley, NULL, wear), NEARLY_ALL);
    // It wins even at the default's value.
    ck_assert_uint_eq(found_with(_i, &volley, "hit-error-scale=0.8", wear), uncalibrated);
    wear_free(wear);
    volley_free(&volley);
}
END_TEST

START_TEST(material_brings_back_the_tracks_of_a_heavy_detector)
{
    const Gbts__Geometry *geometry = sample_geometry();
    struct wear *wear = wear_create(geometry);
    for (size_t i = 0; i < geometry->n_layers; i++)
        wear->calibration.material[i] = geometry->layers[i]->material;
    struct event_cells cells = sample_collisions(5, 1);
    struct engine_fixture perfect = engine_fixture_open(_i, (struct setup){0}),
                          fixture = engine_fixture_open(_i, (struct setup){.conditions = &wear->conditions});
    struct snapshot *expected = engine_fixture_snapshot(&perfect, (struct input){.cells = &cells});
    struct engine_result result = engine_fixture_result(&fixture, (struct input){.cells = &cells});
    ck_assert_msg(snapshot_matches(expected, &result), "it takes the place of the layer's, and is not added");

    struct volley volley = volley_fire(geometry, (struct aim){1000, 1500, .extra_scattering = 3});
    for (size_t i = 0; i < geometry->n_layers; i++)
        wear->calibration.material[i] *= 16;
    ck_assert_uint_le(found_with(_i, &volley, NULL, NULL), MANY_LOST);
    ck_assert_uint_ge(found_with(_i, &volley, NULL, wear), NEARLY_ALL);
    volley_free(&volley);
    free(expected);
    engine_fixture_close(&fixture);
    engine_fixture_close(&perfect);
    event_cells_free(&cells);
    wear_free(wear);
}
END_TEST

START_TEST(the_beams_spread_brings_back_tracks_that_start_beside_it)
{
    struct volley volley = volley_fire(sample_geometry(), (struct aim){1000, 3000, .x = 2, .y = -1.5});
    struct wear *wear = wear_create(sample_geometry());
    ck_assert_uint_le(found_with(_i, &volley, NULL, wear), MANY_LOST);
    wear->calibration.beam_spread = 2;
    ck_assert_uint_ge(found_with(_i, &volley, NULL, wear), NEARLY_ALL);
    wear_free(wear);
    volley_free(&volley);
}
END_TEST

// The hits of the seeds of one track, whose clusters in the barrel are all that many pitches too long.
static uint32_t hits_with_lengths(int back_end, float surplus, const char *settings, float length_spread)
{
    struct wear *wear = wear_create(sample_geometry());
    fill(wear->calibration.length_spread, length_spread);
    struct engine_fixture fixture = engine_fixture_open(back_end, (struct setup){settings, NULL, &wear->conditions});
    struct simulated_event event = sample_shots(&(struct shot_particle){1, 3000, 1.4, 1.1, {0, 0, -30}}, 1);
    struct engine_result clusters =
        engine_fixture_result(&fixture, (struct input){&event.cells, .options.clusters_only = true});
    struct points points = points_of(&clusters.measurements);
    for (size_t i = 0; i < points.count; i++)
        points.width[i] += 0.05F * surplus;
    uint32_t hits = engine_fixture_result(&fixture, (struct input){.points = &points}).seeds.hit_count;
    points_free(&points);
    simulated_event_free(&event);
    engine_fixture_close(&fixture);
    wear_free(wear);
    return hits;
}

START_TEST(a_spread_of_lengths_widens_each_tolerance_that_is_not_given)
{
    uint32_t all = hits_with_lengths(_i, 0, NULL, 0);
    ck_assert_uint_ge(all, 5);
    for (int is_long = 0; is_long < 2; is_long++) {
        static const char *const given[] = {"width-deficit=1", "width-excess=1"};
        float surplus = is_long ? 4 : -4;
        ck_assert_uint_eq(hits_with_lengths(_i, surplus, NULL, 0), 0);
        ck_assert_uint_eq(hits_with_lengths(_i, surplus, NULL, 4), all);
        ck_assert_uint_eq(hits_with_lengths(_i, surplus, given[is_long], 4), 0);
        ck_assert_uint_eq(hits_with_lengths(_i, surplus, given[!is_long], 4), all);
    }
}
END_TEST

// On the first disk, a track at 45 degrees to it could add a pitch or more to a cluster.
START_TEST(a_given_width_in_the_end_caps_is_the_whole_limit)
{
    struct event_cells cells = {0};
    cells_add_block(&cells, sample_module(ENGINE_LAYER_END_CAP, 0), 100, 900, 1, 5);
    static const struct {
        const char *settings;
        uint32_t nodes;
    } cases[] = {{NULL, 1}, {"end-cap-max-width=4.5", 0}, {"end-cap-max-width=5.1", 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){.settings = cases[i].settings});
        ck_assert_uint_eq(engine_fixture_result(&fixture, (struct input){.cells = &cells}).counts.nodes,
                          cases[i].nodes);
        engine_fixture_close(&fixture);
    }
    event_cells_free(&cells);
}
END_TEST

START_TEST(giving_a_default_changes_the_hash_just_where_it_can_change_results)
{
    static const char *const derived[] = {"hit-error-scale",   "width-excess", "width-deficit",
                                          "end-cap-max-width", "max-z0",       "d0-spread",
                                          "max-tau",           "min-dr",       "shared-hits"};
    size_t count;
    const struct engine_setting *settings = engine_settings(&count);
    for (size_t row = 0; row < count; row++) {
        struct engine_config config;
        struct engine_error error;
        engine_config_defaults(&config, ENGINE_BACKEND_CPU);
        uint64_t hash = engine_physics_hash(&config);
        bool is_derived = false;
        for (size_t i = 0; i < COUNT_OF(derived); i++)
            is_derived |= config_row(derived[i]) == row;
        ck_assert(engine_config_set(&config, settings[row].name, settings[row].default_value, &error));
        ck_assert_msg((engine_physics_hash(&config) != hash) == is_derived, "%s", settings[row].name);
    }
}
END_TEST

enum {
    SIZES = 3
};

// One batch, in which each event tries other values than its neighbours.
static void expect_trials_as_conditions(int back_end, const char *settings)
{
    struct event_cells cells = sample_collisions(8, 1);
    struct wear *wears[SIZES];
    struct engine_calibration trials[SIZES];
    struct snapshot *expected[SIZES];
    struct input inputs[SIZES + 1];
    const struct input plain = {&cells, .options = {.min_hits = 3,
                                                    .with_covariance = true,
                                                    .with_residuals = true,
                                                    .with_measurements = true,
                                                    .with_position_errors = true}};
    for (int i = 0; i < SIZES; i++) {
        wears[i] = wear_create(sample_geometry());
        wear_calibrate(wears[i], (float)i);
        struct engine_fixture cpu = engine_fixture_open(ON_CPU, (struct setup){settings, NULL, &wears[i]->conditions});
        expected[i] = engine_fixture_snapshot(&cpu, plain);
        engine_fixture_close(&cpu);
        trials[i] = i == 0 ? (struct engine_calibration){0} : calibration_for_engine(&wears[i]->calibration);
        inputs[i] = plain;
        inputs[i].options.trial = &trials[i];
    }
    inputs[SIZES] = plain;
    struct engine_fixture fixture =
        engine_fixture_open(back_end, (struct setup){settings, NULL, &wears[1]->conditions});
    struct engine_result results[SIZES + 1];
    engine_fixture_run(&fixture, inputs, SIZES + 1, results);
    for (int event = 0; event <= SIZES; event++)
        for (int i = 0; i < SIZES; i++)
            EXPECT(snapshot_matches(expected[i], &results[event]) == (i == (event < SIZES ? event : 1)),
                   "event %d against calibration %d", event, i);
    engine_fixture_close(&fixture);
    for (int i = 0; i < SIZES; i++) {
        free(expected[i]);
        wear_free(wears[i]);
    }
    event_cells_free(&cells);
}

START_TEST(a_trial_takes_the_place_of_the_calibration_for_its_event_alone)
{
    expect_trials_as_conditions(_i, NULL);
    expect_trials_as_conditions(_i, "hit-error-scale=1.5 width-excess=2 width-deficit=2");
}
END_TEST

// As a trial between two ordinary events, and as conditions.
static void expect_refusal(struct mixed_batch *mixed, struct wear *wear, const char *words)
{
    const struct engine_calibration trial = calibration_for_engine(&wear->calibration);
    struct engine_result result = mixed_batch_result(mixed, (struct input){mixed->ordinary, .options.trial = &trial});
    expect_failure(&result, ENGINE_BAD_OPTION, words);
    struct engine_error error = {""};
    ck_assert(!detector_from_messages(mixed->fixture.engine, wear->geometry, &wear->conditions, &error));
    wear_calibrate(wear, 0);
}

START_TEST(a_bad_value_is_named)
{
    struct mixed_batch mixed;
    mixed_batch_open(&mixed, _i, NULL);
    struct wear *wear = wear_create(sample_geometry());
    Gbts__Calibration *calibration = &wear->calibration;
#define REFUSED(change, words) ((change), expect_refusal(&mixed, wear, words))
    REFUSED(calibration->beam_spread = -1, "beam_spread is -1");
    REFUSED(calibration->beam_spread = NAN, "beam_spread is nan");
    REFUSED(calibration->beam_spread = 21, "beam_spread is 21");
    REFUSED(calibration->error_across[0] = 6, "layer 0 has the error_across 6");
    REFUSED(calibration->error_along[14] = -0.1F, "layer 14 has the error_along -0.1");
    REFUSED(calibration->material[3] = NAN, "layer 3 has the material nan");
    REFUSED(calibration->length_spread[7] = INFINITY, "layer 7 has the length_spread inf");
#define SHORTEN(name, ...) calibration->n_##name--;
    CALIBRATION_COLUMNS(SHORTEN)
    expect_refusal(&mixed, wear, "has 14 values, but the geometry has 15 layers");
    wear_free(wear);
    mixed_batch_close(&mixed);
}
END_TEST

START_TEST(the_largest_values_give_finite_seeds)
{
    struct mixed_batch mixed;
    mixed_batch_open(&mixed, _i, NULL);
    struct wear *wear = wear_create(sample_geometry());
#define FILL_WITH_MOST(name, most, ...) fill(wear->calibration.name, most);
    CALIBRATION_COLUMNS(FILL_WITH_MOST)
    wear->calibration.beam_spread = 20;
    const struct engine_calibration trial = calibration_for_engine(&wear->calibration);
    struct simulated_event event = sample_shots(&(struct shot_particle){1, 3000, 0.3, 1.1, {0, 0, 10}}, 1);
    struct engine_result result =
        mixed_batch_result(&mixed, (struct input){&event.cells, .options = {.with_covariance = true, .trial = &trial}});
    ck_assert(result.status == ENGINE_OK && result.seeds.count == 1);
    expect_sound_covariances(&result.seeds);
    simulated_event_free(&event);
    wear_free(wear);
    mixed_batch_close(&mixed);
}
END_TEST

START_TEST(a_trial_needs_space_in_the_input_buffer)
{
    struct mixed_batch mixed;
    mixed_batch_open(&mixed, _i, NULL);
    mixed_batch_load(&mixed, (struct input){mixed.ordinary, .options.trial = &(struct engine_calibration){0}});
    for (size_t bytes = (size_t)1 << 30; bytes >= 16; bytes /= 2)
        engine_slot_take_input(mixed.fixture.slot, bytes);
    struct engine_result result = mixed_batch_run(&mixed);
    expect_failure(&result, ENGINE_TOO_LARGE, "no space left for the trial");
    mixed_batch_close(&mixed);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("calibrations");
    TCase *group = test_case(suite, "values");
    add_on_back_ends(group, hit_errors_bring_back_the_tracks_of_a_misaligned_detector);
    add_on_back_ends(group, material_brings_back_the_tracks_of_a_heavy_detector);
    add_on_back_ends(group, the_beams_spread_brings_back_tracks_that_start_beside_it);
    add_on_back_ends(group, a_spread_of_lengths_widens_each_tolerance_that_is_not_given);
    add_on_back_ends(group, a_given_width_in_the_end_caps_is_the_whole_limit);
    tcase_add_test(group, giving_a_default_changes_the_hash_just_where_it_can_change_results);
    group = test_case(suite, "trials");
    add_on_back_ends(group, a_trial_takes_the_place_of_the_calibration_for_its_event_alone);
    add_on_back_ends(group, a_bad_value_is_named);
    add_on_back_ends(group, the_largest_values_give_finite_seeds);
    add_on_back_ends(group, a_trial_needs_space_in_the_input_buffer);
    return suite;
}
