// Geometry, conditions and settings: what they do to a measurement, and which are refused.
#include <string.h>

#include "tests/unit/engine/engine_fixture.h"

enum {
    UNIFORM = 10, // module ids
    TABLED = 20,
    STRIP = 30,
};

// Three modules that face the x axis, with u along y and v along z. The last is in no layer.
static struct toy {
    double edges[5];
    struct engine_design designs[2];
    uint64_t id[3];
    uint32_t design[3];
    int32_t layer[3];
    float centre[9], axis_u[9], axis_v[9], tau_min[1], tau_max[1];
    struct engine_layer layers[2];
    uint32_t link_inner[2], link_outer[2];
    struct engine_geometry geometry;

    uint64_t conditioned[2], masked[2];
    float threshold[2], shift_u[2], shift_v[2];
    uint32_t masked0[2], masked1[2];
    struct engine_conditions conditions;
} toy;

static void toy_reset(void)
{
    toy = (struct toy){
        .edges = {-1, -0.4, -0.3, -0.2, 1},
        .designs = {{{{100, -5, 0.1, NULL}, {50, -5, 0.2, NULL}}, 0.15F, {7, 6}, 0.01F},
                    {{{100, -5, 0.1, NULL}, {4, 0, 0, toy.edges}}, 0.15F, {7, 2}, 0.01F}},
        .id = {UNIFORM, TABLED, STRIP},
        .design = {0, 1, 0},
        .layer = {0, 1, -1},
        .centre = {30, 0, 0, 60, 0, 7, 300, 0, 0},
        .axis_u = {0, 1, 0, 0, 1, 0, 0, 1, 0},
        .axis_v = {0, 0, 1, 0, 0, 1, 0, 0, 1},
        .tau_max = {5},
        .layers = {{.bin_count = 1, .eta_min = -1, .eta_bin_width = 2},
                   {ENGINE_LAYER_OTHER, 1, 2, -1, 1, ENGINE_WIDTH_CHANNEL1, 1, 0.1F, toy.tau_min, toy.tau_max, 0.02F}},
        .link_outer = {1, 2},
        .geometry = {2,
                     2,
                     toy.designs,
                     3,
                     toy.id,
                     toy.design,
                     toy.layer,
                     toy.centre,
                     toy.axis_u,
                     toy.axis_v,
                     2,
                     toy.layers,
                     2,
                     toy.link_inner,
                     toy.link_outer,
                     {0},
                     {0, 0}},
        .conditioned = {UNIFORM, STRIP},
        .threshold = {0.5F, 0},
        .shift_u = {0.01F, 0},
        .shift_v = {-0.02F, 0},
        .masked = {UNIFORM, UNIFORM},
        .masked0 = {71, 3},
        .masked1 = {40, 3},
        .conditions =
            {2, toy.conditioned, toy.threshold, toy.shift_u, toy.shift_v, 2, toy.masked, toy.masked0, toy.masked1, {0}},
    };
}

static void use_toy(struct engine_fixture *fixture)
{
    struct engine_error error;
    engine_detector_destroy(fixture->detector);
    fixture->detector = engine_detector_create(fixture->engine, &toy.geometry, &toy.conditions, &error);
    EXPECT(fixture->detector, "%s", error.message);
}

static struct engine_fixture toy_fixture(int back_end)
{
    struct engine_fixture fixture = engine_fixture_open(back_end, (struct setup){0});
    toy_reset();
    use_toy(&fixture);
    return fixture;
}

static struct engine_result clusters_of(const struct engine_fixture *fixture, const struct event_cells *cells)
{
    return engine_fixture_result(fixture,
                                 (struct input){cells, .options = {.clusters_only = true, .with_cells = true}});
}

START_TEST(thresholds_and_masks_apply_to_summed_cells)
{
    struct engine_fixture fixture = toy_fixture(_i);
    struct event_cells cells = {0};
    cells_add(&cells, UNIFORM, 10, 10, 0.25F); // with the last cell, above the threshold
    for (uint32_t i = 0; i < 3; i++) {
        cells_add(&cells, UNIFORM, 20 + i, 20, i == 1 ? 0.5F : 0.6F); // at the threshold: it cuts the row in two
        cells_add(&cells, UNIFORM, 70 + i, 40, 1);                    // so does the mask
    }
    cells_add(&cells, STRIP, 71, 40, 0.1F); // neither applies to another module
    cells_add(&cells, UNIFORM, 10, 10, 0.3F);
    struct engine_result result = clusters_of(&fixture, &cells);
    const uint32_t label[] = {0, 1, 3, ENGINE_NO_CLUSTER, ENGINE_NO_CLUSTER, 2, 4, 5, 0};
    ck_assert_mem_eq(result.measurements.cell_label, label, sizeof label);
    ck_assert(result.counts.suppressed_cells == 2 && result.counts.repeated_cells == 1);

    toy.threshold[0] = INFINITY;
    use_toy(&fixture);
    result = clusters_of(&fixture, &cells);
    ck_assert(result.measurements.count == 1 && result.measurements.module[0] == STRIP);
    event_cells_free(&cells);
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(a_shift_moves_the_weighted_mean)
{
    struct engine_fixture fixture = toy_fixture(_i);
    struct event_cells cells = {0};
    cells_add(&cells, UNIFORM, 60, 10, 1);
    cells_add(&cells, UNIFORM, 61, 10, 3);
    struct engine_measurements found = clusters_of(&fixture, &cells).measurements;
    EXPECT_NEAR(found.u[0], 1.125 + 0.01, 1e-6);
    EXPECT_NEAR(found.v[0], -2.9 - 0.02, 1e-6);
    EXPECT_NEAR(found.var_u[0], 0.01 * 3 / 16 + 0.01 / 12, 1e-9);
    EXPECT_NEAR(found.var_v[0], 0.04 / 12, 1e-9);
    ck_assert(found.x[0] == 30 && found.y[0] == found.u[0] && found.z[0] == found.v[0]);
    event_cells_free(&cells);
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(a_table_of_edges_and_each_kind_of_width)
{
    const double width[] = {0.7, 0.2, 0.7, hypot(0.2, 0.7)}; // by enum engine_width
    struct engine_fixture fixture = toy_fixture(_i);
    struct event_cells cells = {0};
    cells_add(&cells, TABLED, 51, 0, 1);
    cells_add(&cells, TABLED, 50, 1, 1);
    for (size_t kind = 0; kind < COUNT_OF(width); kind++) {
        toy.layers[1].width = (enum engine_width)kind;
        use_toy(&fixture);
        struct engine_measurements found = clusters_of(&fixture, &cells).measurements;
        EXPECT_NEAR(found.width[0], width[kind], 1e-6);
        EXPECT_NEAR(found.z[0], 7 + (-0.7 - 0.35) / 2, 1e-6);
        EXPECT_NEAR(found.var_v[0], 0.175 * 0.175 + 0.35 * 0.35 / 12, 1e-8);
    }
    event_cells_free(&cells);
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(a_module_outside_the_layers_gives_no_node)
{
    struct engine_fixture fixture = toy_fixture(_i);
    struct event_cells cells = {0};
    for (size_t i = 0; i < 3; i++)
        cells_add(&cells, toy.id[i], 50, 2, 1);
    struct engine_counts counts = engine_fixture_result(&fixture, (struct input){.cells = &cells}).counts;
    ck_assert(counts.clusters == 3 && counts.nodes == 2);

    toy.layer[0] = toy.layer[1] = -1;
    toy.geometry.layer_count = toy.geometry.link_count = 0;
    use_toy(&fixture);
    ck_assert_uint_eq(clusters_of(&fixture, &cells).measurements.count, 3);
    struct engine_result result;
    engine_fixture_run(&fixture, &(struct input){.cells = &cells}, 1, &result);
    expect_failure(&result, ENGINE_BAD_OPTION, "no seeding layers");
    event_cells_free(&cells);
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(two_detectors_share_a_batch)
{
    struct engine_fixture fixture = toy_fixture(_i);
    struct engine_detector *before = fixture.detector;
    fixture.detector = NULL;
    toy.shift_u[0] = 1;
    use_toy(&fixture);
    struct event_cells cells = {0};
    cells_add(&cells, UNIFORM, 50, 2, 1);
    const struct input input = {&cells, .options.clusters_only = true}, inputs[] = {input, input};
    struct engine_event events[2];
    struct engine_result results[2];
    engine_fixture_load(&fixture, inputs, 2, events);
    events[0].detector = before;
    engine_fixture_launch(&fixture, events, 2, results);
    EXPECT_NEAR(results[0].measurements.u[0], 0.06, 1e-6);
    EXPECT_NEAR(results[1].measurements.u[0], 1.05, 1e-6);
    engine_detector_destroy(before);
    event_cells_free(&cells);
    engine_fixture_close(&fixture);
}
END_TEST

static void expect_refusal(const struct engine_fixture *fixture, const char *words)
{
    struct engine_error error = {""};
    EXPECT(!engine_detector_create(fixture->engine, &toy.geometry, &toy.conditions, &error) &&
               strstr(error.message, words),
           "expected a refusal with \"%s\", but got \"%s\"", words, error.message);
    toy_reset();
}

#define REFUSED(change, words) ((change), expect_refusal(&fixture, words))

START_TEST(bad_geometry_is_refused_by_name)
{
    struct engine_fixture fixture = toy_fixture(_i);
    REFUSED(toy.geometry.field = 0.05F, "the field is 0.05");
    REFUSED(toy.geometry.field = NAN, "the field is nan");
    static const float two[] = {2, 2, 2, 2}, odd[] = {2, 2, NAN, 2};
    struct engine_field_map *map = &toy.geometry.field_map;
    REFUSED((*map = (struct engine_field_map){1, 4, 500, 900, -400, two, two}), "the field map has 1 by 4 points");
    REFUSED((*map = (struct engine_field_map){2, 2, 0, 900, -400, two, two}), "with steps of 0 in r");
    REFUSED((*map = (struct engine_field_map){2, 2, 500, 900, -400, odd, two}), "point 2 of the field map");
    REFUSED((*map = (struct engine_field_map){2, 2, 5, 900, -400, two, two}), "the field map reaches r = 5 ");
    REFUSED(toy.geometry.beam_pipe.material = 2, "the beam pipe has 2 radiation lengths");
    REFUSED(toy.geometry.module_count = 0, "0 modules");
    REFUSED(toy.designs[0].axis[1].channels = 0, "design 0, axis 1: it has 0 channels");
    REFUSED(toy.designs[0].axis[0].channels = 65536, "design 0, axis 0: it has 65536 channels");
    REFUSED(toy.designs[0].axis[0].pitch = -0.1, "design 0, axis 0: its pitch");
    REFUSED(toy.designs[0].axis[0].first_edge = NAN, "design 0, axis 0: its edges");
    REFUSED(toy.designs[1].channel_bits[0] = 6, "design 1, axis 0: 6 bits");
    REFUSED(toy.designs[1].channel_bits[0] = toy.designs[1].channel_bits[1] = 16, "design 1: its channels leave no");
    REFUSED(toy.designs[1].activation_scale = 0, "design 1: the activation scale");
    REFUSED(toy.designs[1].thickness = -1, "design 1: the thickness");
    REFUSED(toy.edges[2] = -0.4, "design 1, axis 1: its edges do not rise at channel 1");
    REFUSED(toy.id[2] = TABLED, "module 20: the ids must rise");
    REFUSED(toy.design[1] = 2, "module 20: there is no design 2");
    REFUSED(toy.layer[0] = 2, "module 10: there is no layer 2");
    REFUSED(toy.layer[0] = -2, "module 10: there is no layer -2");
    REFUSED(toy.centre[8] = INFINITY, "module 30: its centre");
    REFUSED(toy.axis_u[4] = 2, "module 20: its axes");
    REFUSED(toy.axis_v[0] = NAN, "module 10: its axes");
    REFUSED(toy.layers[0].type = 9, "layer 0: its type");
    REFUSED(toy.layers[1].first_bin = 2, "layer 1: its first bin is 2");
    REFUSED(toy.layers[1].bin_count = 0, "layer 1: it has 0 bins");
    REFUSED(toy.layers[1].bin_count = UINT32_MAX, "layer 1: it has 4294967295 bins");
    REFUSED(toy.layers[0].eta_bin_width = 0, "layer 0: its bins");
    REFUSED(toy.layers[0].material = -1, "layer 0: its material");
    REFUSED(toy.layers[1].tau_width_step = 0, "layer 1: its tau table's width step");
    REFUSED(toy.tau_max[0] = NAN, "layer 1: row 0 of its tau table");
    REFUSED(toy.link_outer[1] = 3, "link 1 joins bins 0 and 3");
    REFUSED(toy.link_outer[1] = 1, "link 1 is out of order, or stands twice");
    engine_fixture_close(&fixture);
}
END_TEST

static uint32_t strays_among(const struct engine_fixture *fixture, const struct points *points)
{
    return engine_fixture_result(fixture, (struct input){.points = points}).counts.stray_points;
}

START_TEST(space_points_far_from_their_modules_are_counted)
{
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){0});
    struct event_cells cells = sample_collisions(3, 1);
    struct engine_result clusters =
        engine_fixture_result(&fixture, (struct input){.cells = &cells, .options.clusters_only = true});
    struct points points = points_of(&clusters.measurements);
    ck_assert(points.count > 100 && clusters.counts.stray_points == 0);
    for (size_t i = 0; i < points.count; i++)
        points.z[i] += 9;
    ck_assert_uint_eq(strays_among(&fixture, &points), 0);
    points.z[0] += 200;
    points.x[1] *= 3, points.y[1] *= 3;
    points.x[2] *= -1, points.y[2] *= -1;
    ck_assert_uint_eq(strays_among(&fixture, &points), 3);
    for (size_t i = 0; i < points.count; i++) // centimetres
        points.x[i] /= 10, points.y[i] /= 10, points.z[i] /= 10;
    ck_assert_uint_eq(strays_among(&fixture, &points), points.count);
    points_free(&points);
    event_cells_free(&cells);
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(bad_conditions_are_refused_by_name)
{
    struct engine_fixture fixture = toy_fixture(_i);
    struct engine_info before, after;
    engine_get_info(fixture.engine, &before);
    REFUSED(toy.conditioned[1] = 11, "module 11, which the geometry does not have");
    REFUSED(toy.conditioned[1] = UNIFORM, "module 10 twice");
    REFUSED(toy.threshold[1] = -1, "module 30 has the threshold -1");
    REFUSED(toy.threshold[0] = NAN, "module 10 has the threshold nan");
    REFUSED(toy.shift_u[0] = 20, "module 10 has the shift (20, ");
    REFUSED(toy.shift_v[1] = NAN, "module 30 has the shift (0, nan)");
    REFUSED(toy.masked[1] = 12, "module 12, which the geometry does not have");
    REFUSED(toy.masked0[1] = 100, "(100, 3) lies outside module 10");
    REFUSED(toy.masked1[1] = 50, "(3, 50) lies outside module 10");
    engine_get_info(fixture.engine, &after);
    ck_assert_uint_eq(after.device_bytes, before.device_bytes);
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(every_setting_has_a_range_and_only_physics_is_hashed)
{
    size_t count;
    const struct engine_setting *settings = engine_settings(&count);
    for (size_t row = 0; row < count; row++) {
        const struct engine_setting *setting = &settings[row];
        const double refused[] = {setting->min - 1, setting->max + 1, NAN, setting->integer ? setting->min + 0.5 : NAN};
        struct engine_config config;
        struct engine_error error;
        engine_config_defaults(&config, ENGINE_BACKEND_CPU);
        uint64_t hash = engine_physics_hash(&config);
        for (size_t i = 0; i < COUNT_OF(refused); i++)
            ck_assert(!engine_config_set(&config, setting->name, refused[i], &error) &&
                      strstr(error.message, setting->name));
        double other = setting->default_value == setting->max ? setting->min : setting->max;
        ck_assert(engine_config_set(&config, setting->name, other, &error));
        ck_assert_msg((engine_physics_hash(&config) != hash) == setting->physics, "%s", setting->name);
        config.values[row] = NAN;
        ck_assert(!engine_create(&config, &error) && strstr(error.message, setting->name));
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("detector");
    TCase *group = test_case(suite, "detector");
    add_on_back_ends(group, thresholds_and_masks_apply_to_summed_cells);
    add_on_back_ends(group, a_shift_moves_the_weighted_mean);
    add_on_back_ends(group, a_table_of_edges_and_each_kind_of_width);
    add_on_back_ends(group, a_module_outside_the_layers_gives_no_node);
    add_on_back_ends(group, space_points_far_from_their_modules_are_counted);
    add_on_back_ends(group, two_detectors_share_a_batch);
    add_on_back_ends(group, bad_geometry_is_refused_by_name);
    add_on_back_ends(group, bad_conditions_are_refused_by_name);
    tcase_add_test(group, every_setting_has_a_range_and_only_physics_is_hashed);
    return suite;
}
