// The daemon and gbtsctl seed tell when tracks are being lost, and only then.
#include "proto/seed_monitor.h"
#include "tests/service/client/fixture.h"
#include "tests/support/command.h"
#include "tests/support/scratch.h"

#define WARNING "tracks are being lost: "

static struct test_daemon *watched;
static struct path control, events;

static void start(const Gbts__Calibration *calibration)
{
    control = scratch("control");
    watched = test_daemon_start(fixture.geometry_path,
                                DAEMON_ARGUMENTS("--http", "127.0.0.1:*", "--control", control.text, "--conditions",
                                                 fixture_write_calibration(calibration)));
}

static void simulate(const char *collisions, const char *flag, const char *value)
{
    events = scratch("events");
    GBTSCTL(0, "simulate", "--geometry", fixture.geometry_path, "--collisions", collisions, flag, value, "-o",
            events.text);
}

#define SEED(...) GBTSCTL(0, "seed", "--server", test_daemon_endpoint(watched), __VA_ARGS__)

static size_t count_of_warnings(const char *text)
{
    size_t count = 0;
    for (; (text = strstr(text, WARNING)); text++)
        count++;
    return count;
}

// The status and the metrics name this one cause, or none for "". Gives one of the status's figures, or NaN.
static double expect_cause(const char *name, const char *figure)
{
    json_t *status = json_line(GBTSCTL(0, "status", "--json", "--server", test_daemon_endpoint(watched)).out, 0);
    ck_assert_pstr_eq(json_string_value(json_object_get(status, "losing_tracks")), name);
    double value = json_is_null(json_object_get(status, figure)) ? NAN : json_number_at(status, figure);
    json_decref(status);
    for (int cause = 0; cause < LOSS_CAUSES; cause++) {
        char series[64];
        snprintf(series, sizeof series, "gbts_losing_tracks{cause=\"%s\"}", loss_cause_names[cause]);
        ck_assert_double_eq(test_daemon_metric(watched, series), strcmp(name, loss_cause_names[cause]) == 0);
    }
    return value;
}

START_TEST(a_sound_detector_raises_nothing)
{
    start(NULL);
    simulate("30", "--scattering", _i ? "1.414" : "1"); // as with twice the material
    static const char *const options[] = {"--min-hits=3", "--triplets", "--min-pt=300", "--region=-4,4,0,1,-200,200"};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        ck_assert_uint_eq(count_of_warnings(SEED(options[i], events.text).err), 0);
    EXPECT_NEAR(expect_cause("", "residual_scale"), _i ? 1 : 0.8, 0.2);
    ck_assert_uint_eq(count_of_warnings(test_daemon_log(watched)), 0);
    test_daemon_stop(watched);
}

START_TEST(a_moved_beam_is_told_once_and_a_reload_starts_afresh)
{
    start(NULL);
    simulate("30", "--beam-x", "0.5");
    ck_assert_uint_eq(count_of_warnings(SEED("--beam", "0.5,0", events.text).err), 0);
    EXPECT_NEAR(expect_cause("", "beam_offset_x"), 0, 0.03);
    GBTSCTL(0, "reload", "--control", control.text);
    ck_assert(isnan(expect_cause("", "beam_offset_x")));

    const char *said = SEED(events.text, events.text).err;
    ck_assert_uint_eq(count_of_warnings(said), 1);
    ASSERT_CONTAINS(said, "the beam lies about +0.");
    test_daemon_wait_for_log(watched, "warning: " WARNING "the beam lies about +0.");
    SEED(events.text);
    EXPECT_NEAR(expect_cause("beam", "beam_offset_x"), 0.5, 0.05);
    EXPECT_NEAR(test_daemon_metric(watched, "gbts_beam_offset_x_meters"), 0.5e-3, 0.05e-3);
    ck_assert_uint_eq(count_of_warnings(test_daemon_log(watched)), 1);

    Gbts__Calibration calibration = GBTS__CALIBRATION__INIT;
    calibration.beam = &(Gbts__Beam){PROTOBUF_C_MESSAGE_INIT(&gbts__beam__descriptor), 0.5F, 0};
    fixture_write_calibration(&calibration);
    GBTSCTL(0, "reload", "--control", control.text);
    ck_assert_uint_eq(count_of_warnings(SEED(events.text).err), 0);
    EXPECT_NEAR(expect_cause("", "beam_offset_x"), 0, 0.03);
    test_daemon_stop(watched);
}

START_TEST(misplaced_modules_are_told)
{
    start(NULL);
    simulate("30", "--misalignment", "0.07");
    ASSERT_CONTAINS(SEED(events.text).err, WARNING "hits lie");
    ck_assert_double_gt(expect_cause("residuals", "residual_scale"), 1.5);
    ASSERT_CONTAINS(test_daemon_log(watched), "gbtsctl calibrate");
    test_daemon_stop(watched);
}

START_TEST(fewer_seeds_than_calibrated_are_told)
{
    start(NULL);
    simulate("150", "--dead-modules", "0");
    SEED(events.text);
    Gbts__Calibration calibration = GBTS__CALIBRATION__INIT;
    calibration.seeds_per_node = (float)expect_cause("", "seeds_per_node");
    fixture_write_calibration(&calibration);
    GBTSCTL(0, "reload", "--control", control.text);
    ck_assert_uint_eq(count_of_warnings(SEED("--min-hits", "3", events.text).err), 0);
    ck_assert_uint_eq(count_of_warnings(SEED("--min-pt", "5000", events.text).err), 0);
    EXPECT_NEAR(expect_cause("", "seeds_per_node"), calibration.seeds_per_node, 0.001);

    GBTSCTL(0, "reload", "--control", control.text);
    simulate("200", "--dead-modules", "0.6");
    ASSERT_CONTAINS(SEED(events.text).err, "seeds for each node, where the calibration had");
    expect_cause("seeds", "seeds_per_node");
    test_daemon_stop(watched);
}

START_TEST(trials_and_clusters_are_not_followed)
{
    start(NULL);
    gbts_client *client = fixture_connect(test_daemon_endpoint(watched));
    gbts_request *request = fixture_request(client, GBTS_SEED, 0);
    ASSERT_OK(gbts_request_set_trial(request, GBTS_TRIAL_BEAM, 2, (float[]){0.5F, 0}));
    gbts_reply_destroy(fixture_call(client, request, GBTS_OK));
    gbts_reply_destroy(fixture_call(client, fixture_request(client, GBTS_CLUSTER, 0), GBTS_OK));
    ck_assert(isnan(expect_cause("", "seeds_per_node")) && isnan(expect_cause("", "beam_offset_x")));
    gbts_client_destroy(client);
    test_daemon_stop(watched);
}

static double d0_resolution(const char *seeds, const char *flag)
{
    json_t *report = json_line(
        GBTSCTL(0, "validate", "--geometry", fixture.geometry_path, "--json", "--seeds", seeds, events.text, flag).out,
        0);
    double resolution = json_number_at(report, "d0_resolution");
    json_decref(report);
    return resolution;
}

START_TEST(the_seeds_file_names_the_calibrated_beam_and_validate_follows_it)
{
    Gbts__Calibration calibration = GBTS__CALIBRATION__INIT;
    calibration.beam = &(Gbts__Beam){PROTOBUF_C_MESSAGE_INIT(&gbts__beam__descriptor), 0, -2};
    start(&calibration);
    simulate("30", "--beam-y", "-2");
    struct path seeds = write_text("seeds.csv", SEED(events.text).out), folder = scratch("acts");
    ck_assert_double_lt(d0_resolution(seeds.text, NULL), 0.1);
    ck_assert_double_eq(d0_resolution(seeds.text, NULL), d0_resolution(seeds.text, "--beam=0,-2"));
    ck_assert_double_gt(d0_resolution(seeds.text, "--beam=0,0"), 1);
    ASSERT_CONTAINS(SEED("--format", "acts", "-o", folder.text, events.text).err, "refer to the beam at 0,-2 mm");
    test_daemon_stop(watched);
}

START_TEST(the_daemon_follows_seeds_whichever_columns_their_caller_chose)
{
    start(NULL);
    simulate("30", "--beam-x", "0.5");
    ck_assert_uint_eq(count_of_warnings(SEED("--seed-columns", "eta", events.text).err), 0);
    EXPECT_NEAR(expect_cause("beam", "beam_offset_x"), 0.5, 0.1);
    test_daemon_stop(watched);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("losing tracks");
    TCase *group = fixture_case(suite, "losses");
    tcase_add_loop_test(group, a_sound_detector_raises_nothing, 0, 2);
    tcase_add_test(group, a_moved_beam_is_told_once_and_a_reload_starts_afresh);
    tcase_add_test(group, misplaced_modules_are_told);
    tcase_add_test(group, fewer_seeds_than_calibrated_are_told);
    tcase_add_test(group, trials_and_clusters_are_not_followed);
    tcase_add_test(group, the_seeds_file_names_the_calibrated_beam_and_validate_follows_it);
    tcase_add_test(group, the_daemon_follows_seeds_whichever_columns_their_caller_chose);
    return suite;
}
