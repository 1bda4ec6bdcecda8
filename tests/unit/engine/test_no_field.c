// Straight tracks: in a detector whose magnet is off, and in a telescope of disks that reaches eta 5.
#include "client/toolkit/detector/derive.h"
#include "client/toolkit/files/module_id.h"
#include "proto/stored_file.h"
#include "tests/unit/engine/volley.h"

enum {
    NEARLY_ALL = PARTICLES * 98 / 100,
    MANY_LOST = PARTICLES * 3 / 4,
};

static const Gbts__Geometry *magnet_off(void)
{
    static Gbts__Geometry geometry;
    geometry = *sample_geometry();
    geometry.field = 0;
    return &geometry;
}

// Disks 25 mm apart, each of four modules like the blades of a windmill round a hole of 10 mm. With a step of 2,
// a disk has every other blade, and the next disk has the rest.
static Gbts__Geometry *windmills(uint32_t disks, uint32_t blade_step)
{
    static const struct sensor sensor = {{{0, 1, {{800, 0.05}}}, {0, 1, {{600, 0.05}}}}, 0.2, false};
    struct module_list list = {0};
    struct failure failure;
    for (uint32_t disk = 0; disk < disks; disk++) {
        for (uint32_t blade = disk % blade_step; blade < 4; blade += blade_step) {
            double c = cos(blade * M_PI / 2), s = sin(blade * M_PI / 2);
            const struct placed_module module = {
                .id = module_id_pack((struct module_numbers){9, 2 * disk + 2, blade + 1}),
                .centre = {15 * c - 20 * s, 15 * s + 20 * c, 100 + 25 * disk},
                .axis_u = {c, s, 0},
                .axis_v = {-s, c, 0},
            };
            EXPECT(module_list_add(&list, &module, &sensor, &failure), "%s", failure.message);
        }
    }
    struct derivation settings = derivation_defaults();
    settings.field = 0;
    Gbts__Geometry *geometry = geometry_derive(&list, &settings, &failure);
    EXPECT(geometry, "%s", failure.message);
    module_list_free(&list);
    return geometry;
}

static const Gbts__Geometry *telescope(void)
{
    static Gbts__Geometry *geometry;
    if (!geometry)
        geometry = windmills(28, 1);
    return geometry;
}

static struct outcome outcome_of(int back_end, const Gbts__Geometry *geometry, const char *settings, struct aim aim)
{
    struct volley volley = volley_fire(geometry, aim);
    struct outcome outcome =
        volley_outcome_with(&volley, back_end, (struct setup){settings, geometry, NULL}, (struct engine_options){0});
    volley_free(&volley);
    return outcome;
}

static void expect_efficient(struct outcome outcome)
{
    ck_assert_uint_ge(outcome.found, NEARLY_ALL);
    ck_assert_uint_le(outcome.seeds, outcome.found + PARTICLES / 100);
}

START_TEST(tracks_are_found_with_the_magnet_off)
{
    expect_efficient(outcome_of(_i, magnet_off(), NULL, (struct aim){.min_pt = 900, 1200}));
    expect_efficient(outcome_of(_i, magnet_off(), NULL, (struct aim){.min_pt = 20000, 100000}));
    expect_efficient(outcome_of(_i, magnet_off(), NULL, (struct aim){900, 5000, .min_eta = -3.2, .max_eta = 3.2}));
}
END_TEST

START_TEST(the_floor_says_how_much_a_track_may_scatter)
{
    struct volley volley = volley_fire(magnet_off(), (struct aim){.min_pt = 300, 400});
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){.geometry = magnet_off()});
    expect_efficient(volley_outcome(&volley, &fixture, (struct engine_options){.min_pt = 300}));
    ck_assert_uint_le(volley_outcome(&volley, &fixture, (struct engine_options){.min_pt = 30000}).found, PARTICLES / 4);
    engine_fixture_close(&fixture);
    volley_free(&volley);
}
END_TEST

START_TEST(the_momentum_is_unknown_and_the_rest_is_measured)
{
    const float floor = 2000;
    struct volley volley = volley_fire(magnet_off(), (struct aim){.min_pt = floor, 1.1 * floor});
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){.geometry = magnet_off()});
    const struct input input = {&volley.event.cells, .options = {.with_covariance = true, .min_pt = floor}};
    const struct engine_seeds seeds = engine_fixture_result(&fixture, input).seeds;
    ck_assert_uint_ge(seeds.count, NEARLY_ALL);
    expect_sound_covariances(&seeds);
    double d0_pulls = 0;
    for (size_t seed = 0; seed < seeds.count; seed++) {
        const float *triangle = seeds.covariance + ENGINE_COVARIANCE_VALUES * seed;
        EXPECT(seeds.q_over_pt[seed] == 0 && triangle[1] == 0 && triangle[10] == 0, "seed %zu has a momentum", seed);
        EXPECT_NEAR(triangle[0] * floor * floor, 1, 1e-6);
        d0_pulls += pow(seeds.d0[seed], 2) / triangle[14];
    }
    // The scattering is taken from the floor's upwards, so the errors lean to the safe side.
    EXPECT_NEAR(sqrt(d0_pulls / seeds.count), 0.9, 0.2);
    engine_fixture_close(&fixture);
    volley_free(&volley);
}
END_TEST

START_TEST(straight_tracks_are_sought_further_from_the_beam_unless_a_setting_says_otherwise)
{
    const struct aim far = {1000, 3000, .min_eta = 0, .max_eta = 0.5, .z = 170}, aside = {1000, 3000, .x = 1.5};
    expect_efficient(outcome_of(_i, magnet_off(), NULL, far));
    ck_assert_uint_le(outcome_of(_i, magnet_off(), "max-z0=190", far).found, MANY_LOST);
    expect_efficient(outcome_of(_i, magnet_off(), NULL, aside));
    ck_assert_uint_le(outcome_of(_i, magnet_off(), "d0-spread=0.25", aside).found, MANY_LOST);
}
END_TEST

START_TEST(the_geometry_sets_the_reach_in_eta_unless_a_setting_says_otherwise)
{
    // They are few, since in so narrow a cone more would merge their clusters.
    const struct aim wide = {1000, 3000, .min_eta = 3, .max_eta = 4.7, .count = 30},
                     forward = {1000, 3000, .min_eta = 4.7, .max_eta = 5, .count = 30};
    for (int i = 0; i < 2; i++) {
        struct outcome outcome = outcome_of(_i, telescope(), NULL, i ? forward : wide);
        EXPECT(outcome.found == 30 && outcome.seeds == 30, "%u seeds find %u of 30", outcome.seeds, outcome.found);
    }
    ck_assert_uint_eq(outcome_of(_i, telescope(), "min-dr=2", forward).found, 0);
    ck_assert_uint_eq(outcome_of(_i, telescope(), "max-tau=36", forward).found, 0);
}
END_TEST

START_TEST(disks_find_the_tracks_of_decays_between_them)
{
    const struct aim aside = {1000, 3000, .min_eta = 2.5, .max_eta = 3.5, .x = 7, .count = 60},
                     downstream = {1000, 3000, .min_eta = 2.5, .max_eta = 3, .z = 400, .count = 60};
    ck_assert_uint_ge(outcome_of(_i, telescope(), NULL, aside).found, 58);
    ck_assert_uint_le(outcome_of(_i, telescope(), "d0-spread=2", aside).found, 45);
    ck_assert_uint_ge(outcome_of(_i, telescope(), NULL, downstream).found, 58);
    ck_assert_uint_eq(outcome_of(_i, telescope(), "max-z0=285", downstream).found, 0);
}
END_TEST

START_TEST(a_track_that_passes_close_by_a_module_has_no_hole_there)
{
    Gbts__Geometry *geometry = windmills(8, 2);
    const struct aim aim = {3000, 9000, .min_eta = 2.5, .max_eta = 3};
    uint32_t found = outcome_of(_i, geometry, "hole-chi2=0 stop-chi2=0", aim).found;
    ck_assert_uint_gt(found, PARTICLES / 2);
    ck_assert_uint_ge(outcome_of(_i, geometry, "hole-chi2=1000 stop-chi2=1000", aim).found + 1, found);
    geometry_free(geometry);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("no field");
    TCase *group = test_case(suite, "no field");
    add_on_back_ends(group, tracks_are_found_with_the_magnet_off);
    add_on_back_ends(group, the_floor_says_how_much_a_track_may_scatter);
    add_on_back_ends(group, the_momentum_is_unknown_and_the_rest_is_measured);
    add_on_back_ends(group, straight_tracks_are_sought_further_from_the_beam_unless_a_setting_says_otherwise);
    add_on_back_ends(group, the_geometry_sets_the_reach_in_eta_unless_a_setting_says_otherwise);
    add_on_back_ends(group, disks_find_the_tracks_of_decays_between_them);
    add_on_back_ends(group, a_track_that_passes_close_by_a_module_has_no_hole_there);
    return suite;
}
