// Calibrations, trials and the beam, from a file or a caller to the engine and back.
#include <glob.h>

#include "proto/calibration.h"
#include "tests/service/client/fixture.h"
#include "tests/service/client/relay.h"
#include "tests/support/command.h"
#include "tests/support/scratch.h"

static float errors[MAX_CALIBRATED_LAYERS + 1];
static struct test_daemon *calibrated;

static const float *errors_of(float value)
{
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        errors[i] = value;
    return errors;
}

// Starts a daemon whose beam is at (0.25, -0.125), and whose hits have this error across.
static gbts_client *connect_calibrated(float error)
{
    Gbts__Beam beam = {PROTOBUF_C_MESSAGE_INIT(&gbts__beam__descriptor), 0.25F, -0.125F};
    Gbts__Calibration calibration = GBTS__CALIBRATION__INIT;
    calibration.beam = &beam;
    calibration.error_across = (float *)errors_of(error);
    calibration.n_error_across = error > 0 ? fixture.geometry->n_layers : 0;
    calibration.seeds_per_node = 0.5F;
    calibrated = test_daemon_start(fixture.geometry_path,
                                   DAEMON_ARGUMENTS("--conditions", fixture_write_calibration(&calibration)));
    return fixture_connect(test_daemon_endpoint(calibrated));
}

static void stop_calibrated(gbts_client *client)
{
    gbts_client_destroy(client);
    test_daemon_stop(calibrated);
}

static gbts_request *request_with_beam(gbts_client *client, double x, double y)
{
    gbts_request *request = fixture_request(client, GBTS_SEED, 0);
    ASSERT_OK(gbts_request_set(request, GBTS_OPTION_BEAM_X, x));
    ASSERT_OK(gbts_request_set(request, GBTS_OPTION_BEAM_Y, y));
    return request;
}

static gbts_request *request_with_trial(gbts_client *client, size_t layers, float error)
{
    gbts_request *request = fixture_request(client, GBTS_SEED, 0);
    ASSERT_OK(gbts_request_set_trial(request, GBTS_TRIAL_ERROR_ACROSS, layers, errors_of(error)));
    return request;
}

// The reply names that beam, and has the seeds that a daemon without a calibration finds from there.
static void expect_beam(gbts_client *client, gbts_request *request, double x, double y)
{
    gbts_reply *reply = fixture_call(client, request, GBTS_OK);
    gbts_reply *plain = fixture_call(fixture.client, request_with_beam(fixture.client, x, y), GBTS_OK);
    double used_x, used_y;
    gbts_reply_beam(reply, &used_x, &used_y);
    ck_assert_msg(used_x == x && used_y == y, "the beam is at %g, %g", used_x, used_y);
    assert_same_seeds(gbts_reply_event(reply, 0), gbts_reply_event(plain, 0));
    gbts_reply_destroy(plain);
    gbts_reply_destroy(reply);
}

static void expect_refusal(gbts_client *client, gbts_request *request, const char *cause)
{
    gbts_reply *reply = fixture_call(client, request, GBTS_ERROR_OPTION);
    ASSERT_CONTAINS(gbts_reply_message(reply), cause);
    gbts_reply_destroy(reply);
}

START_TEST(the_beam_is_the_requests_then_the_trials_then_the_calibrated_one)
{
    gbts_client *client = connect_calibrated(0);
    expect_beam(client, fixture_request(client, GBTS_SEED, 0), 0.25, -0.125);
    expect_beam(client, request_with_beam(client, 0, 0), 0, 0);
    expect_beam(client, request_with_beam(client, 0, 0.5), 0, 0.5);
    expect_beam(client, request_with_trial(client, 0, 0), 0.25, -0.125);
    for (int has_beam = 0; has_beam <= 1; has_beam++) {
        gbts_request *request = has_beam ? request_with_beam(client, 0, 0) : fixture_request(client, GBTS_SEED, 0);
        ASSERT_OK(gbts_request_set_trial(request, GBTS_TRIAL_BEAM, 2, (float[]){-0.5F, 0}));
        expect_beam(client, request, has_beam ? 0 : -0.5, 0);
    }
    gbts_reply *hello;
    double beam_y, seeds_per_node;
    ASSERT_OK(gbts_ping(client, 0, PATIENT_MS, &hello));
    ASSERT_OK(gbts_fact_number(hello, "beam_y", &beam_y));
    ASSERT_OK(gbts_fact_number(hello, "calibrated_seeds_per_node", &seeds_per_node));
    ck_assert(beam_y == -0.125 && seeds_per_node == 0.5);
    gbts_reply_destroy(hello);
    stop_calibrated(client);
}

static float first_chi2(const gbts_reply *reply)
{
    const float *chi2 = gbts_result_floats(gbts_reply_event(reply, 0), GBTS_SEED_CHI2, NULL);
    EXPECT(chi2, "there are no seeds");
    return chi2[0];
}

START_TEST(a_trial_gives_what_its_calibration_would_and_disturbs_nobody)
{
    gbts_client *client = connect_calibrated(0.05F);
    gbts_reply *stored = fixture_call(client, request_with_beam(client, 0, 0), GBTS_OK);
    stop_calibrated(client);
    const float values[] = {0, 0.05F, 0.02F, 0.05F, 0};
    gbts_reply *replies[COUNT_OF(values)];
    uint64_t settings[COUNT_OF(values)];
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        gbts_request *request = values[i] > 0
                                    ? request_with_trial(fixture.client, fixture.geometry->n_layers, values[i])
                                    : fixture_request(fixture.client, GBTS_SEED, 0);
        gbts_request_insist(request, 0, 0, gbts_reply_get(stored, GBTS_REPLY_SETTINGS));
        replies[i] = fixture_call(fixture.client, request, GBTS_OK);
        settings[i] = gbts_reply_get(replies[i], GBTS_REPLY_SETTINGS);
        ASSERT_OK(gbts_server_state(fixture.client, 0, NULL, 0));
    }
    assert_same_seeds(gbts_reply_event(replies[1], 0), gbts_reply_event(stored, 0));
    assert_same_seeds(gbts_reply_event(replies[0], 0), gbts_reply_event(replies[4], 0));
    ck_assert(settings[0] == settings[4] && settings[1] == settings[3]);
    ck_assert(settings[0] != settings[1] && settings[1] != settings[2]);
    ck_assert(first_chi2(replies[0]) != first_chi2(replies[1]));
    for (size_t i = 0; i < COUNT_OF(values); i++)
        gbts_reply_destroy(replies[i]);
    gbts_reply_destroy(stored);
}

START_TEST(a_bad_trial_is_named)
{
    gbts_client *client = fixture.client;
    expect_refusal(client, request_with_trial(client, fixture.geometry->n_layers, 6),
                   "the trial: layer 0: error_across is 6");
    expect_refusal(client, request_with_trial(client, 3, 0), "it has values for 3 layers, but the geometry has");
    gbts_request *largest = fixture_request(client, GBTS_SEED, 0);
    for (enum gbts_trial_part part = GBTS_TRIAL_ERROR_ACROSS; part <= GBTS_TRIAL_LENGTH_SPREAD; part++) {
        ASSERT_OK(gbts_request_set_trial(largest, part, MAX_CALIBRATED_LAYERS, errors_of(0.5F)));
        ck_assert_int_eq(gbts_request_set_trial(largest, part, COUNT_OF(errors), errors), GBTS_ERROR_ARGUMENT);
        ck_assert_int_eq(gbts_request_set_trial(largest, part, 1, NULL), GBTS_ERROR_ARGUMENT);
    }
    ck_assert_int_eq(gbts_request_set_trial(largest, GBTS_TRIAL_BEAM, 1, errors), GBTS_ERROR_ARGUMENT);
    ck_assert_int_eq(gbts_request_set_trial(largest, GBTS_TRIAL_BEAM_SPREAD, 2, errors), GBTS_ERROR_ARGUMENT);
    ck_assert_int_eq(gbts_request_set_trial(largest, (enum gbts_trial_part)0, 0, NULL), GBTS_ERROR_ARGUMENT);
    expect_refusal(client, largest, "it has values for 1024 layers");
}

START_TEST(a_calibration_for_other_layers_stops_the_start)
{
    Gbts__Calibration calibration = GBTS__CALIBRATION__INIT;
    calibration.material = errors;
    calibration.n_material = 3;
    struct test_daemon *daemon = test_daemon_spawn(
        DAEMON_ARGUMENTS("--backend", "cpu", "--check", "--listen", fixture_private_endpoint(), "--geometry",
                         fixture.geometry_path, "--conditions", fixture_write_calibration(&calibration)));
    ck_assert_int_ne(test_daemon_wait(daemon), 0);
    ASSERT_CONTAINS(test_daemon_log(daemon), "fixture.conditions: the calibration: it has values for 3 layers");
    test_daemon_stop(daemon);
}

static enum relay_action hide_trials(struct exchange *exchange)
{
    // Its text stays the relay's to free.
    memcpy(strstr(exchange->body->hello->features, "trial"), "later", strlen("later"));
    return RELAY_PASS;
}

static enum relay_action refuse_trials(struct exchange *exchange)
{
    const Gbts__Options *options = exchange->request_header->options;
    return options->trial ? RELAY_NO_BODY : RELAY_PASS;
}

START_TEST(a_request_goes_only_where_its_features_are)
{
    struct relay *relay = relay_start(fixture.endpoint, refuse_trials, hide_trials);
    gbts_client *client = fixture_connect(relay_endpoint(relay));
    expect_refusal(client, request_with_trial(client, 0, 0), "the request needs the feature 'trial', which tcp://");
    expect_beam(client, request_with_beam(client, 0, 0), 0, 0);
    gbts_client_destroy(client);

    client = fixture_new_client(relay_endpoint(relay));
    ASSERT_OK(gbts_client_add_server(client, fixture.endpoint));
    fixture_connect_all(client, 2);
    for (int i = 0; i < 4; i++) {
        gbts_reply *reply = fixture_call(client, request_with_trial(client, 0, 0), GBTS_OK);
        ck_assert_uint_eq(gbts_reply_get(reply, GBTS_REPLY_SERVER), 1);
        ck_assert_uint_eq(gbts_reply_get(reply, GBTS_REPLY_FAILED_TRIES), 0);
        gbts_reply_destroy(reply);
    }
    gbts_client_destroy(client);
    relay_stop(relay);
}

static gbts_request *request_for_everything(gbts_client *client)
{
    gbts_request *request = request_with_trial(client, fixture.geometry->n_layers, 0.05F);
    ASSERT_OK(gbts_request_set_trial(request, GBTS_TRIAL_BEAM, 2, (float[]){0.125F, 0}));
    for (size_t i = 0; i < 3; i++)
        ASSERT_OK(gbts_request_set(
            request,
            (enum gbts_option[]){GBTS_OPTION_MEASUREMENTS, GBTS_OPTION_RESIDUALS, GBTS_OPTION_POSITION_ERRORS}[i], 1));
    return request;
}

START_TEST(a_saved_event_keeps_its_trial_and_replays_with_it)
{
    struct path folder = scratch(""), pattern = scratch("failed-*.gbts");
    struct test_daemon *daemon = test_daemon_start(
        fixture.geometry_path, DAEMON_ARGUMENTS("--failed-events", folder.text, "--max-work", "1000"));
    gbts_client *client = fixture_connect(test_daemon_endpoint(daemon));
    gbts_reply_destroy(fixture_call(client, request_for_everything(client), GBTS_ERROR_EVENT));
    gbts_client_destroy(client);
    test_daemon_stop(daemon);
    glob_t saved;
    ck_assert(glob(pattern.text, 0, NULL, &saved) == 0 && saved.gl_pathc == 1);
    char *bytes = read_bytes(saved.gl_pathv[0], NULL);
    ck_assert_mem_eq(bytes, "\x0dGBTS\x10\x03\x18\x02", 9); // format version 2
    free(bytes);

    gbts_reply *reply = fixture_call(fixture.client, request_for_everything(fixture.client), GBTS_OK);
    const gbts_result *result = gbts_reply_event(reply, 0);
    size_t residuals;
    gbts_result_floats(result, GBTS_HIT_RESIDUAL_ACROSS, &residuals);
    struct sheet sheet =
        sheet_parse(GBTSCTL(0, "seed", "--server", fixture.endpoint, "--position-errors", saved.gl_pathv[0]).out);
    ck_assert_uint_eq(sheet.rows, residuals);
    ck_assert((float)sheet_number(&sheet, 0, "chi2") == first_chi2(reply) &&
              sheet_number(&sheet, 0, "beam_x") == 0.125);
    uint32_t source = gbts_result_integers(result, GBTS_HIT_SOURCE, NULL)[0];
    ck_assert((float)sheet_number(&sheet, 0, "position_var_v") ==
              gbts_result_floats(result, GBTS_MEASUREMENT_POSITION_VAR_V, NULL)[source]);
    sheet_free(&sheet);
    gbts_reply_destroy(reply);
    globfree(&saved);
}

START_TEST(position_errors_go_into_the_files_for_acts_on_request)
{
    struct sheet table = sheet_parse(
        GBTSCTL(0, "cluster", "--server", fixture.endpoint, "--position-errors", fixture.event_paths[0]).out);
    struct path folder = scratch(_i ? "asked" : "plain");
    struct path path = scratch(_i ? "asked/event000000000-measurements.csv" : "plain/event000000000-measurements.csv");
    GBTSCTL(0, "cluster", "--server", fixture.endpoint, "--format", "acts", "--renumber", "-o", folder.text,
            _i ? "--position-errors" : "--cells", fixture.event_paths[0]);
    char *text = read_bytes(path.text, NULL);
    struct sheet acts = sheet_parse(text);
    ck_assert_uint_eq(acts.rows, table.rows);
    size_t differing = 0;
    for (size_t row = 0; row < table.rows; row++) {
        EXPECT(sheet_number(&acts, row, "var_local0") == sheet_number(&table, row, _i ? "position_var_u" : "var_u") &&
                   sheet_number(&acts, row, "var_local1") == sheet_number(&table, row, _i ? "position_var_v" : "var_v"),
               "row %zu has other variances", row);
        differing += sheet_number(&table, row, "position_var_v") != sheet_number(&table, row, "var_v");
    }
    ck_assert_uint_gt(differing, 0);
    sheet_free(&acts);
    sheet_free(&table);
    free(text);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("calibrations and trials");
    TCase *group = fixture_case(suite, "trials");
    tcase_add_test(group, the_beam_is_the_requests_then_the_trials_then_the_calibrated_one);
    tcase_add_test(group, a_trial_gives_what_its_calibration_would_and_disturbs_nobody);
    tcase_add_test(group, a_bad_trial_is_named);
    tcase_add_test(group, a_calibration_for_other_layers_stops_the_start);
    tcase_add_test(group, a_request_goes_only_where_its_features_are);
    tcase_add_test(group, a_saved_event_keeps_its_trial_and_replays_with_it);
    tcase_add_loop_test(group, position_errors_go_into_the_files_for_acts_on_request, 0, 2);
    return suite;
}
