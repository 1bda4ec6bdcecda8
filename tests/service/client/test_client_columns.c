// One request gives the seeds and every measurement, in the columns that the caller chose and no others.
#include <glob.h>
#include <stdlib.h>

#include "proto/column_names.h"
#include "tests/service/client/fixture.h"
#include "tests/service/client/relay.h"
#include "tests/support/command.h"
#include "tests/support/scratch.h"

struct column {
    const void *values;
    size_t bytes;
};

struct columns {
    struct column of[RESULT_COLUMN_COUNT];
};

static struct columns columns_of(const gbts_reply *reply)
{
    const gbts_result *result = gbts_reply_event(reply, 0);
    struct columns all;
    size_t length;
#define VALUES_float(constant) gbts_result_floats(result, constant, &length)
#define VALUES_uint32_t(constant) gbts_result_integers(result, constant, &length)
#define VALUES_uint64_t(constant) gbts_result_modules(result, &length)
#define TAKE(name, type, its_length, constant)                    \
    all.of[COLUMN_INDEX_##name].values = VALUES_##type(constant); \
    all.of[COLUMN_INDEX_##name].bytes = length * sizeof(type);
    SEED_COLUMNS(TAKE)
    MEASUREMENT_COLUMNS(TAKE)
    return all;
}

static column_set given_in(const gbts_reply *reply)
{
    struct columns all = columns_of(reply);
    column_set given = 0;
    for (size_t i = 0; i < RESULT_COLUMN_COUNT; i++)
        given |= (column_set)(all.of[i].values != NULL) << i;
    return given;
}

static void assert_same_columns(const gbts_reply *a, const gbts_reply *b, column_set set)
{
    struct columns one = columns_of(a), other = columns_of(b);
    char name[COLUMN_NAMES_BYTES];
    for (size_t i = 0; i < RESULT_COLUMN_COUNT; i++)
        ck_assert_msg(!(set >> i & 1) || (one.of[i].bytes > 0 && one.of[i].bytes == other.of[i].bytes &&
                                          memcmp(one.of[i].values, other.of[i].values, one.of[i].bytes) == 0),
                      "%s differs, or is empty", column_names_format((column_set)1 << i, name));
}

static size_t count_in(const gbts_reply *reply, enum gbts_count count)
{
    return gbts_result_count(gbts_reply_event(reply, 0), count);
}

static gbts_request *with_option(gbts_request *request, enum gbts_option option, double value)
{
    ASSERT_OK(gbts_request_set(request, option, value));
    return request;
}

static gbts_request *with_columns(gbts_request *request, column_set set)
{
    char seeds[COLUMN_NAMES_BYTES], measurements[COLUMN_NAMES_BYTES];
    ASSERT_OK(gbts_request_set_columns(request, column_names_format(set & ALL_SEED_COLUMNS, seeds),
                                       column_names_format(set & ALL_MEASUREMENT_COLUMNS, measurements), NULL, 0));
    return request;
}

static gbts_request *for_seeds(gbts_client *client, bool all_measurements)
{
    return with_option(fixture_request(client, GBTS_SEED, 0), GBTS_OPTION_ALL_MEASUREMENTS, all_measurements);
}

static gbts_request *with_every_detail(gbts_request *request)
{
    static const enum gbts_option details[] = {GBTS_OPTION_CELLS, GBTS_OPTION_POSITION_ERRORS, GBTS_OPTION_COVARIANCE,
                                               GBTS_OPTION_RESIDUALS, GBTS_OPTION_VERTICES};
    for (size_t i = 0; i < COUNT_OF(details); i++)
        with_option(request, details[i], 1);
    return request;
}

static gbts_request *in_region(gbts_request *request, bool has_region)
{
    if (has_region)
        ASSERT_OK(gbts_request_add_region(request, -4, 4, 0, 1.5F, -200, 200));
    return request;
}

static gbts_reply *served(gbts_request *request)
{
    return fixture_call(fixture.client, request, GBTS_OK);
}

START_TEST(all_measurements_are_those_of_cluster_whatever_the_regions)
{
    gbts_reply *clusters = served(with_every_detail(fixture_request(fixture.client, GBTS_CLUSTER, 0)));
    gbts_reply *all = served(in_region(with_every_detail(for_seeds(fixture.client, true)), _i));
    gbts_reply *on_seeds = served(in_region(with_every_detail(for_seeds(fixture.client, false)), _i));
    assert_same_columns(all, clusters, ALL_MEASUREMENT_COLUMNS);
    assert_same_columns(all, on_seeds, ALL_SEED_COLUMNS & ~(COLUMN(hit_source) | COLUMN(round)));
    ck_assert_uint_lt(count_in(on_seeds, GBTS_COUNT_MEASUREMENTS), count_in(all, GBTS_COUNT_MEASUREMENTS) / 2);

    const gbts_result *one = gbts_reply_event(all, 0), *other = gbts_reply_event(on_seeds, 0);
    for (size_t hit = 0; hit < count_in(all, GBTS_COUNT_HITS); hit++) {
        uint32_t a = gbts_result_integers(one, GBTS_HIT_SOURCE, NULL)[hit];
        uint32_t b = gbts_result_integers(other, GBTS_HIT_SOURCE, NULL)[hit];
        ck_assert(gbts_result_modules(one, NULL)[a] == gbts_result_modules(other, NULL)[b]);
        ck_assert(gbts_result_floats(one, GBTS_MEASUREMENT_V, NULL)[a] ==
                  gbts_result_floats(other, GBTS_MEASUREMENT_V, NULL)[b]);
    }
    gbts_reply_destroy(clusters);
    gbts_reply_destroy(all);
    gbts_reply_destroy(on_seeds);
}

// With no option to ask for it, and beside one column of the other message.
START_TEST(each_column_comes_alone_with_its_usual_bytes)
{
    const column_set all = ALL_SEED_COLUMNS | ALL_MEASUREMENT_COLUMNS;
    gbts_reply *usual = served(with_every_detail(for_seeds(fixture.client, _i)));
    gbts_reply *whole = served(with_columns(for_seeds(fixture.client, _i), all));
    ck_assert(given_in(whole) == all &&
              given_in(usual) == (all & ~COLUMN(round) & ~columns_if(!_i, COLUMN(cell_label))));
    assert_same_columns(usual, whole, given_in(usual));
    for (column_set column = 1; column & all; column *= 2) {
        column_set set = column | (column & ALL_SEED_COLUMNS ? COLUMN(v) : COLUMN(hit_y));
        gbts_reply *reply = served(with_columns(for_seeds(fixture.client, _i), set));
        ck_assert(given_in(reply) == set);
        assert_same_columns(reply, whole, set);
        for (enum gbts_count count = GBTS_COUNT_SEEDS; count <= GBTS_COUNT_MEASUREMENTS; count++)
            ck_assert_uint_eq(count_in(reply, count), count_in(usual, count));
        gbts_reply_destroy(reply);
    }
    gbts_reply_destroy(usual);
    gbts_reply_destroy(whole);
}

START_TEST(a_track_finder_is_served_with_16_bytes_a_measurement)
{
    gbts_request *request = with_every_detail(for_seeds(fixture.client, true));
    ASSERT_OK(gbts_request_set_columns(with_option(request, GBTS_OPTION_VERTICES, 0), "hit_start hit_source",
                                       "v, u,module,", NULL, 0));
    gbts_reply *reply = served(request);
    size_t columns = 16 * count_in(reply, GBTS_COUNT_CLUSTERS) +
                     4 * (count_in(reply, GBTS_COUNT_SEEDS) + 1 + count_in(reply, GBTS_COUNT_HITS));
    ck_assert_uint_gt(gbts_reply_get(reply, GBTS_REPLY_RECEIVED_BYTES), columns);
    ck_assert_uint_lt(gbts_reply_get(reply, GBTS_REPLY_RECEIVED_BYTES), columns + 200);
    gbts_reply_destroy(reply);
}

START_TEST(space_points_and_empty_events_have_no_measurements)
{
    gbts_reply *clusters = served(fixture_request(fixture.client, GBTS_CLUSTER, 0));
    const gbts_result *points = gbts_reply_event(clusters, 0);
    const float *x = gbts_result_floats(points, GBTS_MEASUREMENT_X, NULL);
    gbts_request *request;
    ASSERT_OK(gbts_request_create(fixture.client, GBTS_SEED, &request));
    with_columns(with_option(request, GBTS_OPTION_ALL_MEASUREMENTS, 1),
                 COLUMN(hit_x) | COLUMN(hit_source) | COLUMN(u) | COLUMN(cell_start));
    ASSERT_OK(gbts_request_add_points(request, 0, count_in(clusters, GBTS_COUNT_CLUSTERS),
                                      gbts_result_modules(points, NULL), x,
                                      gbts_result_floats(points, GBTS_MEASUREMENT_Y, NULL),
                                      gbts_result_floats(points, GBTS_MEASUREMENT_Z, NULL), NULL));
    ASSERT_OK(gbts_request_add_points(request, 1, 0, NULL, NULL, NULL, NULL, NULL));
    ASSERT_OK(gbts_request_add_cells(request, 2, GBTS_EXACT, 0, NULL, NULL, NULL, NULL));
    gbts_reply *reply = served(request);
    ck_assert(given_in(reply) == (COLUMN(hit_x) | COLUMN(hit_source)));
    const gbts_result *result = gbts_reply_event(reply, 0);
    for (size_t hit = 0; hit < count_in(reply, GBTS_COUNT_HITS); hit++)
        ck_assert(x[gbts_result_integers(result, GBTS_HIT_SOURCE, NULL)[hit]] ==
                  gbts_result_floats(result, GBTS_HIT_X, NULL)[hit]);
    for (size_t event = 0; event < 3; event++)
        ck_assert_uint_eq(gbts_result_count(gbts_reply_event(reply, event), GBTS_COUNT_MEASUREMENTS), 0);
    gbts_reply_destroy(reply);
    gbts_reply_destroy(clusters);
}

START_TEST(a_bad_name_is_told_and_changes_nothing)
{
    static const char *const cases[][3] = {
        {"quality,pt", NULL, "seeds have no column 'pt'; they have quality,q_over_pt,"},
        {"module", NULL, "seeds have no column 'module'"},
        {"phi", "u,hit_x", "measurements have no column 'hit_x'; they have module,cells,"},
        {NULL, " , ", "measurements have no column ''"},
        {"\x1b[2J", "", "no column '?[2J'"},
    };
    gbts_request *request = with_columns(for_seeds(fixture.client, false), COLUMN(eta));
    char message[GBTS_MESSAGE_BYTES];
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ck_assert_int_eq(gbts_request_set_columns(request, cases[i][0], cases[i][1], message, sizeof message),
                         GBTS_ERROR_ARGUMENT);
        ASSERT_CONTAINS(message, cases[i][2]);
    }
    gbts_reply *reply = served(request);
    ck_assert(given_in(reply) == COLUMN(eta));
    gbts_reply_destroy(reply);
}

START_TEST(a_round_out_of_range_is_named)
{
    static const struct {
        enum gbts_option option;
        double value;
        const char *cause;
    } cases[] = {
        {GBTS_OPTION_NEAR_VERTICES, 17, "near_vertices is 17, but must be from 0 to 16"},
        {GBTS_OPTION_MAX_D0, 101, "max_d0 is 101, but must be from 0 to 100 mm"},
        {GBTS_OPTION_MAX_D0, -1, "max_d0 is -1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        gbts_request *request = with_option(for_seeds(fixture.client, false), cases[i].option, cases[i].value);
        gbts_reply *reply = fixture_call(fixture.client, request, GBTS_ERROR_OPTION);
        ASSERT_CONTAINS(gbts_reply_message(reply), cases[i].cause);
        gbts_reply_destroy(reply);
    }
}

static const char *const faults[] = {
    "column phi has the wrong length",
    "column hit_source has the wrong length",
    "column u has the wrong length",
    "some clusters have no measurement",
    "it has no vertices",
    "vertex is out of range",
    "round is unknown",
    "column z has the wrong length",
};
static size_t fault;

static enum relay_action spoil(struct exchange *exchange)
{
    Gbts__EventResult *result = exchange->body->results[0];
    result->seeds->count += fault == 0;
    result->seeds->hit_count += fault == 1;
    result->measurements->count += fault == 2;
    result->counts->clusters += fault == 3;
    if (fault == 5)
        result->seeds->vertex[0] = (uint32_t)result->vertices->n_z;
    if (fault == 6)
        result->seeds->round[0] = GBTS_ROUND_DISPLACED + 1;
    if (fault == 4) {
        protobuf_c_message_free_unpacked(&result->vertices->base, NULL);
        result->vertices = NULL;
    }
    if (fault == 7) { // which was not chosen
        result->measurements->z = calloc(1, sizeof(float));
        result->measurements->n_z = 1;
    }
    return RELAY_PASS;
}

START_TEST(a_reply_that_does_not_hold_together_is_refused)
{
    fault = _i;
    struct relay *relay = relay_start(fixture.endpoint, spoil, NULL);
    gbts_client *client = fixture_connect(relay_endpoint(relay));
    column_set set = COLUMN(phi) | COLUMN(hit_source) | COLUMN(vertex) | COLUMN(round) | COLUMN(u);
    gbts_reply *reply = fixture_call(client, with_columns(for_seeds(client, true), set), GBTS_ERROR_BAD_REPLY);
    ASSERT_CONTAINS(gbts_reply_message(reply), faults[fault]);
    gbts_reply_destroy(reply);
    gbts_client_destroy(client);
    relay_stop(relay);
}

static enum relay_action hide_features(struct exchange *exchange)
{
    exchange->body->hello->features[0] = '\0';
    return RELAY_PASS;
}

START_TEST(a_daemon_without_these_features_is_avoided)
{
    struct relay *relay = relay_start(fixture.endpoint, NULL, hide_features);
    gbts_client *client = fixture_new_client(relay_endpoint(relay));
    ASSERT_OK(gbts_client_add_server(client, fixture.endpoint));
    fixture_connect_all(client, 2);
    // Twice each, as servers take turns.
    for (int i = 0; i < 10; i++) {
        gbts_request *request = for_seeds(client, false);
        enum gbts_option option = GBTS_OPTION_ALL_MEASUREMENTS + i / 2;
        request = option <= GBTS_OPTION_MAX_D0 ? with_option(request, option, 1) : with_columns(request, COLUMN(u));
        gbts_reply *reply = fixture_call(client, request, GBTS_OK);
        ck_assert_uint_eq(gbts_reply_get(reply, GBTS_REPLY_SERVER), 1);
        gbts_reply_destroy(reply);
    }
    gbts_client_destroy(client);
    relay_stop(relay);
}

static enum relay_action expect_saved_options(struct exchange *exchange)
{
    const Gbts__Options *options = exchange->request_header->options;
    bool has_all = options->with_all_measurements && options->with_vertices && options->near_vertices == 2 &&
                   options->max_d0 == 7.5F && strstr(options->seed_columns, "hit_path") &&
                   strcmp(options->measurement_columns, "module,width") == 0;
    return has_all ? RELAY_PASS : RELAY_NO_BODY;
}

START_TEST(a_saved_event_keeps_these_options_and_replays_with_them)
{
    struct path folder = scratch(""), pattern = scratch("failed-*.gbts");
    struct test_daemon *daemon = test_daemon_start(
        fixture.geometry_path, DAEMON_ARGUMENTS("--failed-events", folder.text, "--max-work", "1000"));
    gbts_client *client = fixture_connect(test_daemon_endpoint(daemon));
    gbts_request *request = with_columns(for_seeds(client, true), COLUMN(hit_path) | COLUMN(module) | COLUMN(width));
    with_option(with_option(request, GBTS_OPTION_NEAR_VERTICES, 2), GBTS_OPTION_MAX_D0, 7.5);
    gbts_reply_destroy(fixture_call(client, with_option(request, GBTS_OPTION_VERTICES, 1), GBTS_ERROR_EVENT));
    gbts_client_destroy(client);
    test_daemon_stop(daemon);
    glob_t saved;
    ck_assert(glob(pattern.text, 0, NULL, &saved) == 0 && saved.gl_pathc == 1);

    struct relay *relay = relay_start(fixture.endpoint, expect_saved_options, NULL);
    const char *rows = GBTSCTL(0, "seed", "--server", relay_endpoint(relay), saved.gl_pathv[0]).out;
    ASSERT_CONTAINS(rows, "event,seed_id,x,y,z,quality,q_over_pt,phi,eta,z0,d0,chi2,beam_x,beam_y\n0,0,");
    relay_stop(relay);
    globfree(&saved);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("columns");
    TCase *group = fixture_case(suite, "columns");
    tcase_add_loop_test(group, all_measurements_are_those_of_cluster_whatever_the_regions, 0, 2);
    tcase_add_loop_test(group, each_column_comes_alone_with_its_usual_bytes, 0, 2);
    tcase_add_test(group, a_track_finder_is_served_with_16_bytes_a_measurement);
    tcase_add_test(group, space_points_and_empty_events_have_no_measurements);
    tcase_add_test(group, a_bad_name_is_told_and_changes_nothing);
    tcase_add_test(group, a_round_out_of_range_is_named);
    tcase_add_loop_test(group, a_reply_that_does_not_hold_together_is_refused, 0, COUNT_OF(faults));
    tcase_add_test(group, a_daemon_without_these_features_is_avoided);
    tcase_add_test(group, a_saved_event_keeps_these_options_and_replays_with_them);
    return suite;
}
