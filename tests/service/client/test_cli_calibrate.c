// gbtsctl calibrate through the real daemon, on simulated events whose defects are known.
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/toolkit/simulator/random.h"
#include "proto/stored_file.h"
#include "tests/service/client/fixture.h"
#include "tests/service/client/relay.h"
#include "tests/support/command.h"
#include "tests/support/scratch.h"

#define GEOMETRY "--geometry", "geometry"
#define CALIBRATE(status, endpoint, ...) \
    GBTSCTL(status, "calibrate", "--server", endpoint, "--timeout=300", GEOMETRY, "-o", "calibrated", __VA_ARGS__)
#define SIMULATE(...) GBTSCTL(0, "simulate", GEOMETRY, "-o", "events", __VA_ARGS__)

static struct failure failure;
static struct test_daemon *server;

static void enter_folder(void)
{
    struct path folder = scratch("work-XXXXXX");
    ck_assert(mkdtemp(folder.text) && chdir(folder.text) == 0);
    GBTSCTL(0, "geometry", "--builtin=small", "-o", "geometry");
}

static void stop(void)
{
    if (server)
        test_daemon_stop(server);
    server = NULL;
}

static const char *serve(const char *const *arguments)
{
    stop();
    server = test_daemon_start("geometry", arguments);
    return test_daemon_endpoint(server);
}

static void put(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static Gbts__Conditions *read_conditions(const char *path)
{
    Gbts__Conditions *conditions = conditions_read(path, NULL, &failure);
    ASSERT_WORKS(conditions);
    return conditions;
}

static const json_t *busiest_layer(const json_t *report)
{
    const json_t *layers = json_object_get(report, "layers"), *best = json_array_get(layers, 0);
    for (size_t i = 0; i < json_array_size(layers); i++)
        if (json_number_at(json_array_get(layers, i), "hits") > json_number_at(best, "hits"))
            best = json_array_get(layers, i);
    return best;
}

static double efficiency(const char *conditions)
{
    const char *endpoint = serve(conditions ? DAEMON_ARGUMENTS("--conditions", conditions) : NULL);
    GBTSCTL(0, "seed", "--server", endpoint, "--timeout=300", "--min-hits=3", "-o", "seeds.csv", "events");
    json_t *scores = json_line(GBTSCTL(0, "validate", GEOMETRY, "--seeds", "seeds.csv", "--json", "events").out, 0);
    double value = json_number_at(scores, "efficiency_3");
    ck_assert_double_lt(json_number_at(scores, "fake_rate"), 0.03);
    json_decref(scores);
    return value;
}

START_TEST(a_misaligned_detector_with_its_beam_off_gets_its_tracks_back)
{
    SIMULATE("--events=2", "--collisions=40", "--misalignment=0.06", "--beam-x=0.8", "--beam-y=-0.5");
    ck_assert_double_lt(efficiency(NULL), 0.8);
    json_t *report = json_line(CALIBRATE(0, test_daemon_endpoint(server), "--json", "events").out, 0);
    ck_assert(json_is_true(json_object_get(report, "settled")));
    EXPECT_NEAR(json_number_at(report, "beam_x"), 0.8, 0.04);
    EXPECT_NEAR(json_number_at(report, "beam_y"), -0.5, 0.04);
    EXPECT_NEAR(json_number_at(report, "beam_x_uncertainty"), 0.01, 0.009);
    EXPECT_NEAR(json_number_at(busiest_layer(report), "error_across"), 0.06, 0.025);
    EXPECT_NEAR(json_number_at(busiest_layer(report), "error_along"), 0.06, 0.02);
    Gbts__Conditions *written = read_conditions("calibrated");
    EXPECT_NEAR(written->calibration->seeds_per_node, json_number_at(report, "seeds_per_node"), 1e-6);
    ck_assert(written->calibration->nodes_per_event > 5000 && written->n_module == 0 && written->n_masked_module == 0);
    conditions_free(written);
    json_decref(report);
    ck_assert_double_gt(efficiency("calibrated"), 0.98);
}

START_TEST(a_far_beam_is_found_within_the_limit_on_work)
{
    SIMULATE("--events=2", "--collisions=20", "--beam-x=-5", "--beam-y=3");
    const char *endpoint = serve(_i ? DAEMON_ARGUMENTS("--max-work=30000") : NULL);
    json_t *report = json_line(CALIBRATE(0, endpoint, "--json", "events").out, 0);
    EXPECT_NEAR(json_number_at(report, "beam_x"), -5, 0.03);
    EXPECT_NEAR(json_number_at(report, "beam_y"), 3, 0.03);
    json_decref(report);
    json_t *status = json_line(GBTSCTL(0, "status", "--server", endpoint, "--json").out, 0);
    ck_assert_int_eq(json_number_at(status, "failed_events") > 0, _i);
    json_decref(status);
}

START_TEST(the_material_follows_the_scattering_and_a_second_run_gives_the_same_file)
{
    SIMULATE("--events=12", "--collisions=3", "--scattering=2");
    const char *endpoint = serve(NULL);
    struct printed printed = CALIBRATE(0, endpoint, "events");
    ASSERT_CONTAINS(printed.out, "error_across");
    ASSERT_CONTAINS(printed.out, " +- ");
    ck_assert_msg(!strstr(printed.err, "warning"), "%s", printed.err);
    ck_assert_int_eq(rename("calibrated", "first"), 0);
    // A repeated event changes nothing.
    printed = CALIBRATE(0, endpoint, "--json", "events", "events/event000000003");
    ASSERT_CONTAINS(printed.err, "repeats an earlier event");
    json_t *report = json_line(printed.out, 0);
    assert_same_bytes("first", "calibrated");
    // Highland's formula, for 0.01 radiation lengths.
    EXPECT_NEAR(json_number_at(busiest_layer(report), "material"), 0.01 * pow(2 * (1 + 0.038 * log(0.01)), 2), 0.005);
    EXPECT_NEAR(json_number_at(busiest_layer(report), "error_along"), 0, 0.02);
    json_decref(report);
}

// Returns the innermost barrel's material, or 0 if it was left alone.
static double calibrate_with_layer_off(int32_t layer)
{
    Gbts__Geometry *geometry = geometry_read("geometry", NULL, &failure);
    ASSERT_WORKS(geometry);
    FILE *table = fopen("off.csv", "we");
    ck_assert(table && fprintf(table, "geometry_id,threshold\n") > 0);
    for (size_t i = 0; i < geometry->modules->n_id; i++)
        fprintf(table, "%" PRIu64 ",%s\n", geometry->modules->id[i],
                geometry->modules->layer[i] == layer ? "inf" : "0");
    ck_assert(fclose(table) == 0 && geometry->layers[2]->type == GBTS__LAYER__TYPE__BARREL);
    geometry_free(geometry);
    GBTSCTL(0, "conditions", GEOMETRY, "--modules", "off.csv", "-o", "off");
    CALIBRATE(0, serve(DAEMON_ARGUMENTS("--conditions", "off")), "--conditions", "off", "events");
    Gbts__Conditions *written = read_conditions("calibrated");
    double material = written->calibration->n_material ? written->calibration->material[0] : 0;
    conditions_free(written);
    return material;
}

START_TEST(a_layer_that_is_off_keeps_its_neighbours_material_from_falling)
{
    SIMULATE("--events=2", "--collisions=40", "--scattering=0.5");
    EXPECT_NEAR(calibrate_with_layer_off(INT32_MAX), 0.002, 0.0015);
    EXPECT_NEAR(calibrate_with_layer_off(2), 0, 0);
}
END_TEST

START_TEST(hot_channels_and_dead_modules_join_the_given_conditions)
{
    SIMULATE("--events=12", "--collisions=15", "--dead-modules=0.02", "--hot-channels=0.01");
    Gbts__Geometry *geometry = geometry_read("geometry", NULL, &failure);
    uint64_t id = geometry->modules->id[0];
    geometry_free(geometry);
    char table[200];
    snprintf(table, sizeof table, "module,shift_u\n%" PRIu64 ",0.0078125\n", id);
    put("modules.csv", table);
    snprintf(table, sizeof table, "module,channel0,channel1\n%" PRIu64 ",1,2\n", id);
    put("masked.csv", table);
    GBTSCTL(0, "conditions", GEOMETRY, "--modules=modules.csv", "--masked=masked.csv", "--label=run-7", "-o", "given");

    struct printed printed =
        CALIBRATE(0, serve(DAEMON_ARGUMENTS("--conditions", "given")), "--conditions=given", "--json", "events");
    ck_assert_msg(!strstr(printed.err, "warning"), "%s", printed.err);
    json_t *report = json_line(printed.out, 0);
    size_t hot = json_array_size(json_object_get(report, "hot_channels"));
    size_t dead = json_array_size(json_object_get(report, "dead_modules"));
    json_decref(report);
    EXPECT(hot >= 25 && hot <= 65 && dead >= 1 && dead <= 20, "%zu hot channels and %zu dead modules", hot, dead);
    Gbts__Conditions *written = read_conditions("calibrated");
    ck_assert_str_eq(written->label, "run-7");
    ck_assert(written->module[0] == id && written->shift_u[0] == 0.0078125F && written->masked_channel1[0] == 2);
    ck_assert_uint_eq(written->n_masked_module, 1 + hot);
    ck_assert_uint_eq(written->n_module, 1 + dead);
    conditions_free(written);
    serve(DAEMON_ARGUMENTS("--conditions", "calibrated"));
}

enum {
    RING_MODULES = 8,
    RINGS = 4,
    CHANNELS = 16, // along each axis
    // The modules are numbered from 1, ring by ring. Those of the first ring are busy.
    WITH_DEAD_CHANNEL = 3,
    HOT_MODULE = 12,
    DEAD_MODULE = 21,
};

static void write_rings(void)
{
    FILE *file = fopen("rings.csv", "we");
    ck_assert(file);
    fputs("module,cx,cy,cz,rot_xu,rot_yu,rot_zu,rot_xv,rot_yv,rot_zv,module_t,module_maxhu,module_hv,pitch_u,pitch_v\n",
          file);
    for (int i = 0; i < RINGS * RING_MODULES; i++) {
        int r = 30 * (1 + i / RING_MODULES);
        double c = cos(2 * M_PI * i / RING_MODULES), s = sin(2 * M_PI * i / RING_MODULES);
        fprintf(file, "%d,%f,%f,0,%f,%f,0,0,0,1,0.15,2,2,0.25,0.25\n", i + 1, r * c, r * s, -s, c);
    }
    ck_assert_int_eq(fclose(file), 0);
    GBTSCTL(0, "geometry", "rings.csv", "-o", "geometry");
}

static void write_noise(int event, struct random *random)
{
    char path[64];
    snprintf(path, sizeof path, "events/event%09d-cells.csv", event);
    FILE *file = fopen(path, "we");
    ck_assert(file && fputs("module,ch0,ch1,value\n", file) >= 0);
    for (int module = 1; module <= RINGS * RING_MODULES; module++) {
        double share = module <= RING_MODULES ? 0.6 : module == HOT_MODULE ? 0.15 : module == DEAD_MODULE ? 0 : 0.004;
        for (int cell = 0; cell < CHANNELS * CHANNELS; cell++)
            if (random_share(random) < share && !(module == WITH_DEAD_CHANNEL && cell == 5 * CHANNELS + 7))
                fprintf(file, "%d,%d,%d,0.1\n", module, cell / CHANNELS, cell % CHANNELS);
    }
    ck_assert_int_eq(fclose(file), 0);
}

static const json_t *only_fault(const json_t *report, const char *kind, long module)
{
    const json_t *list = json_object_get(report, kind), *fault = json_array_get(list, 0);
    EXPECT(json_array_size(list) == 1, "there are %zu %s", json_array_size(list), kind);
    ck_assert_int_eq(strtol(json_string_value(json_object_get(fault, "module")), NULL, 10), module);
    return fault;
}

START_TEST(faults_are_named_and_the_daemon_then_leaves_them_out)
{
    write_rings();
    ck_assert_int_eq(mkdir("events", 0700), 0);
    struct random random = {1};
    for (int event = 0; event < 100; event++)
        write_noise(event, &random);
    const char *endpoint = serve(NULL);
    json_t *report = json_line(CALIBRATE(0, endpoint, "--json", "events").out, 0);
    only_fault(report, "hot_modules", HOT_MODULE);
    only_fault(report, "dead_modules", DEAD_MODULE);
    const json_t *channel = only_fault(report, "dead_channels", WITH_DEAD_CHANNEL);
    ck_assert(json_number_at(channel, "channel0") == 5 && json_number_at(channel, "channel1") == 7);
    ck_assert_uint_eq(json_array_size(json_object_get(report, "hot_channels")), 0);
    ck_assert_double_eq(json_number_at(report, "tested_for_dead_channels"), RING_MODULES);
    json_decref(report);
    ASSERT_CONTAINS(CALIBRATE(0, endpoint, "events").out, "module 3, channel 5,7: 0 hits");

    put("probe.csv", "module,ch0,ch1,value\n3,5,7,1\n3,9,9,1\n12,0,0,1\n21,0,0,1\n22,0,0,1\n");
    endpoint = serve(DAEMON_ARGUMENTS("--conditions", "calibrated"));
    struct sheet clusters = sheet_parse(GBTSCTL(0, "cluster", "--server", endpoint, "probe.csv").out);
    ck_assert_uint_eq(clusters.rows, 2);
    sheet_free(&clusters);
}

static struct {
    gbts_request *request;
    gbts_reply *before;
    unsigned calls;
} bystander;

static enum relay_action seed_meanwhile(struct exchange *exchange)
{
    (void)exchange;
    gbts_reply *reply;
    ASSERT_OK(gbts_call(fixture.client, bystander.request, PATIENT_MS, &reply));
    assert_same_seeds(gbts_reply_event(bystander.before, 0), gbts_reply_event(reply, 0));
    ck_assert_uint_eq(gbts_reply_get(bystander.before, GBTS_REPLY_SETTINGS),
                      gbts_reply_get(reply, GBTS_REPLY_SETTINGS));
    gbts_reply_destroy(reply);
    bystander.calls++;
    return RELAY_PASS;
}

// The trials move the beam by 3 mm, which would cost the other client most of its seeds.
START_TEST(another_client_gets_the_same_seeds_between_all_trials)
{
    GBTSCTL(0, "geometry", "--from", fixture.geometry_path, "-o", "geometry");
    SIMULATE("--collisions=20", "--beam-x=3", "--misalignment=0.07");
    bystander.request = fixture_request(fixture.client, GBTS_SEED, 0);
    ASSERT_OK(gbts_call(fixture.client, bystander.request, PATIENT_MS, &bystander.before));
    struct relay *relay = relay_start(fixture.endpoint, seed_meanwhile, NULL);
    json_t *report = json_line(CALIBRATE(0, relay_endpoint(relay), "--json", "events").out, 0);
    relay_stop(relay);
    EXPECT_NEAR(json_number_at(report, "beam_x"), 3, 0.05);
    ck_assert_double_eq(bystander.calls, json_number_at(report, "passes"));
    json_decref(report);
    ASSERT_CONTAINS(GBTSCTL(0, "status", "--server", fixture.endpoint, "--json").out, "\"losing_tracks\": \"\"");
    gbts_reply_destroy(bystander.before);
    gbts_request_destroy(bystander.request);
}

START_TEST(the_fakes_of_a_busy_event_do_not_drive_the_errors_up)
{
    SIMULATE("--collisions=200", "--misalignment=0.15");
    json_t *report = json_line(CALIBRATE(0, serve(NULL), "--json", "events").out, 0);
    ck_assert(json_is_true(json_object_get(report, "settled")));
    EXPECT_NEAR(json_number_at(busiest_layer(report), "error_along"), 0.15, 0.03);
    ck_assert_double_lt(json_number_at(report, "beam_spread"), 0.2);
    json_decref(report);
}

START_TEST(too_few_tracks_leave_an_earlier_calibration_alone)
{
    SIMULATE("--collisions=20", "--beam-x=0.3");
    const char *endpoint = serve(NULL);
    CALIBRATE(0, endpoint, "events");
    ck_assert_int_eq(rename("calibrated", "earlier"), 0);
    SIMULATE("--collisions=0", "--noise=3");
    struct printed printed = CALIBRATE(0, endpoint, "--conditions=earlier", "--json", "events");
    ASSERT_CONTAINS(printed.err, "too few tracks");
    ASSERT_CONTAINS(printed.err, "--conditions names others");
    ASSERT_CONTAINS(printed.out, "\"beam_x\": null");
    assert_same_bytes("earlier", "calibrated");

    CALIBRATE(0, endpoint, "events");
    Gbts__Conditions *written = read_conditions("calibrated");
    ck_assert_ptr_null(written->calibration);
    conditions_free(written);
}

START_TEST(space_points_without_a_field_give_the_beam)
{
    GBTSCTL(0, "geometry", "--builtin=small", "--field=0", "-o", "geometry");
    SIMULATE("--collisions=10", "--beam-y=0.6");
    const char *endpoint = serve(NULL);
    GBTSCTL(0, "cluster", "--server", endpoint, "-o", "points.csv", "events");
    json_t *report = json_line(CALIBRATE(0, endpoint, "--json", "points.csv").out, 0);
    EXPECT_NEAR(json_number_at(report, "beam_x"), 0, 0.05);
    EXPECT_NEAR(json_number_at(report, "beam_y"), 0.6, 0.05);
    // Most tracks are slower than min-pt.
    ck_assert_double_gt(json_number_at(busiest_layer(report), "material"), 0.02);
    json_decref(report);
}

START_TEST(a_bad_event_costs_only_itself)
{
    SIMULATE("--collisions=10");
    put("bad.csv", "module,ch0,ch1,value\n5,0,0,1\n");
    const char *endpoint = serve(NULL);
    ASSERT_CONTAINS(CALIBRATE(1, endpoint, "bad.csv", "absent").err, "no good event");
    ck_assert_int_ne(access("calibrated", F_OK), 0);
    struct printed printed = CALIBRATE(1, endpoint, "--json", "bad.csv", "events");
    ASSERT_CONTAINS(printed.err, "event 0 (bad.csv)");
    ASSERT_CONTAINS(printed.out, "\"failed_events\": 1");
    Gbts__Conditions *written = read_conditions("calibrated");
    ck_assert_ptr_nonnull(written->calibration);
    conditions_free(written);
}

static enum relay_action hide_features(struct exchange *exchange)
{
    if (exchange->body->hello)
        exchange->body->hello->features[0] = '\0';
    return RELAY_PASS;
}

static enum relay_action reload_meanwhile(struct exchange *exchange)
{
    EXPECT(exchange->request_header->insist && exchange->request_header->insist->geometry, "it does not insist");
    if (exchange->number > 0)
        exchange->header->code = GBTS__CODE__WRONG_PHYSICS;
    return RELAY_PASS;
}

START_TEST(a_server_that_does_not_suit_is_named)
{
    SIMULATE("--collisions=2");
    const char *endpoint = serve(DAEMON_ARGUMENTS("--hit-error-scale=2"));
    struct relay *relay = relay_start(endpoint, NULL, hide_features);
    const char *err = CALIBRATE(1, relay_endpoint(relay), "events").err;
    ASSERT_CONTAINS(err, "too old");
    ASSERT_CONTAINS(err, relay_endpoint(relay));
    relay_stop(relay);

    relay = relay_start(endpoint, reload_meanwhile, NULL);
    err = CALIBRATE(1, relay_endpoint(relay), "events").err;
    ASSERT_CONTAINS(err, "as in a reload");
    ASSERT_CONTAINS(err, "was given hit-error-scale");
    relay_stop(relay);

    GBTSCTL(0, "geometry", "--builtin=inclined", "-o", "other");
    GBTSCTL(0, "conditions", "--geometry=other", "-o", "foreign");
    ASSERT_CONTAINS(CALIBRATE(1, endpoint, "--conditions=foreign", "events").err,
                    "foreign: they were made for another");
    GBTSCTL(0, "geometry", "--builtin=small", "--material=0.02", "-o", "geometry");
    ASSERT_CONTAINS(CALIBRATE(1, endpoint, "events").err, "serves another geometry");
    CALIBRATE(3, fixture_private_endpoint(), "--connect-timeout=0.05", "events");
    ck_assert_int_ne(access("calibrated", F_OK), 0);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("calibrate");
    TCase *group = test_case(suite, "calibrate");
    tcase_add_checked_fixture(group, enter_folder, stop);
    tcase_add_test(group, a_misaligned_detector_with_its_beam_off_gets_its_tracks_back);
    tcase_add_loop_test(group, a_far_beam_is_found_within_the_limit_on_work, 0, 2);
    tcase_add_test(group, a_layer_that_is_off_keeps_its_neighbours_material_from_falling);
    tcase_add_test(group, the_material_follows_the_scattering_and_a_second_run_gives_the_same_file);
    tcase_add_test(group, hot_channels_and_dead_modules_join_the_given_conditions);
    tcase_add_test(group, too_few_tracks_leave_an_earlier_calibration_alone);
    tcase_add_test(group, space_points_without_a_field_give_the_beam);
    tcase_add_test(group, a_bad_event_costs_only_itself);
    tcase_add_test(group, a_server_that_does_not_suit_is_named);
    tcase_add_test(group, faults_are_named_and_the_daemon_then_leaves_them_out);
    tcase_add_test(group, the_fakes_of_a_busy_event_do_not_drive_the_errors_up);
    group = fixture_case(suite, "other clients");
    tcase_add_checked_fixture(group, enter_folder, stop);
    tcase_add_test(group, another_client_gets_the_same_seeds_between_all_trials);
    return suite;
}
