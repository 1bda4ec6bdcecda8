// libgbts with a healthy daemon: what goes into a request, and what comes back.
#include <math.h>
#include <stdlib.h>

#include "client/toolkit/truth/score.h"
#include "tests/service/client/fixture.h"

static double module_value(uint64_t module, enum gbts_module_property property)
{
    double value = 0;
    ASSERT_OK(gbts_module_get(fixture.client, module, property, &value));
    return value;
}

static gbts_request *empty_request(enum gbts_task task)
{
    gbts_request *request;
    ASSERT_OK(gbts_request_create(fixture.client, task, &request));
    return request;
}

static gbts_reply *seeds_with(enum gbts_option option, double value)
{
    gbts_request *request = fixture_request(fixture.client, GBTS_SEED, 0);
    ASSERT_OK(gbts_request_set(request, option, value));
    return fixture_call(fixture.client, request, GBTS_OK);
}

static double server_limit(const char *name)
{
    gbts_reply *reply;
    double limit = 0;
    ASSERT_OK(gbts_ping(fixture.client, 0, PATIENT_MS, &reply));
    ASSERT_OK(gbts_fact_number(reply, name, &limit));
    gbts_reply_destroy(reply);
    return limit;
}

START_TEST(the_seeds_are_those_of_the_simulated_particles)
{
    gbts_reply *reply = fixture_call(fixture.client, fixture_request(fixture.client, GBTS_SEED, 0), GBTS_OK);
    const gbts_result *result = gbts_reply_event(reply, 0);
    struct seed_hits seeds = {
        gbts_result_count(result, GBTS_COUNT_SEEDS), gbts_result_integers(result, GBTS_SEED_HIT_START, NULL),
        gbts_result_floats(result, GBTS_HIT_X, NULL), gbts_result_floats(result, GBTS_HIT_Y, NULL),
        gbts_result_floats(result, GBTS_HIT_Z, NULL)};
    struct score score = {0};
    struct failure failure;
    ck_assert(score_event(fixture.geometry, &fixture.events[0].truth, &seeds, SCORE_DEFAULT_MIN_PT, &score, &failure));
    ck_assert_double_gt(score_rates(&score).efficiency, 0.8);
    ck_assert_double_lt(score_rates(&score).fake_rate, 0.1);
    ck_assert_ptr_null(gbts_result_floats(result, GBTS_SEED_COVARIANCE, NULL));
    ck_assert_ptr_null(gbts_result_modules(result, NULL));
    ck_assert_ptr_null(gbts_reply_event(reply, 1));
    gbts_reply_destroy(reply);
}
END_TEST

START_TEST(the_module_table_is_the_geometry_s)
{
    const Gbts__ModuleTable *table = fixture.geometry->modules;
    size_t count;
    const uint64_t *ids = gbts_module_ids(fixture.client, &count);
    ck_assert_uint_eq(count, table->n_id);
    ck_assert(memcmp(ids, table->id, count * sizeof *ids) == 0);
    ck_assert_double_eq(module_value(ids[0], GBTS_MODULE_LAYER), -1);
    ck_assert_double_eq(module_value(ids[1], GBTS_MODULE_LAYER), table->layer[1]);
    ck_assert_double_eq(module_value(ids[1], GBTS_MODULE_CHANNELS0), table->designs[table->design[1]]->axis0->channels);
    ck_assert_double_eq(module_value(ids[1], GBTS_MODULE_CHANNELS1), table->designs[table->design[1]]->axis1->channels);
    double value;
    ck_assert_int_eq(gbts_module_get(fixture.client, UNKNOWN_MODULE, GBTS_MODULE_LAYER, &value), GBTS_ERROR_ARGUMENT);
    ck_assert_int_eq(gbts_module_get(fixture.client, ids[0], 99, &value), GBTS_ERROR_ARGUMENT);
}
END_TEST

// The compact cells are encoded here from the module properties alone, as a read-out system would make them.
START_TEST(the_three_ways_to_add_cells_agree)
{
    struct event_cells cells = fixture.events[0].cells;
    uint32_t *words = calloc(cells.count, sizeof *words), *ones = calloc(cells.count, sizeof *ones);
    float *rounded = calloc(cells.count, sizeof *rounded);
    ck_assert(words && ones && rounded);
    for (size_t i = 0; i < cells.count; i++) {
        float scale = (float)module_value(cells.module[i], GBTS_MODULE_ACTIVATION_SCALE);
        unsigned shift1 = 32 - (unsigned)module_value(cells.module[i], GBTS_MODULE_CHANNEL1_BITS);
        unsigned shift0 = shift1 - (unsigned)module_value(cells.module[i], GBTS_MODULE_CHANNEL0_BITS);
        uint32_t code = (uint32_t)fmax(round((double)cells.activation[i] / scale), 1);
        words[i] = cells.channel1[i] << shift1 | cells.channel0[i] << shift0 | code;
        ones[i] = 1;
        rounded[i] = (float)code * scale;
    }
    gbts_request *request = empty_request(GBTS_SEED);
    fixture_add_event(request, UINT64_MAX, GBTS_COMPACT, &cells);
    ASSERT_OK(gbts_request_add_compact(request, 0, cells.count, cells.module, ones, cells.count, words));
    cells.activation = rounded;
    fixture_add_event(request, 0, GBTS_EXACT, &cells);
    free(words);
    free(ones);
    free(rounded);

    gbts_reply *reply = fixture_call(fixture.client, request, GBTS_OK);
    ck_assert_uint_eq(gbts_result_event_id(gbts_reply_event(reply, 0)), UINT64_MAX);
    assert_same_seeds(gbts_reply_event(reply, 0), gbts_reply_event(reply, 1));
    assert_same_seeds(gbts_reply_event(reply, 0), gbts_reply_event(reply, 2));
    gbts_reply_destroy(reply);
}
END_TEST

START_TEST(the_compact_form_turns_no_cell_off)
{
    uint64_t module = fixture.geometry->modules->id[1];
    gbts_request *request = empty_request(GBTS_CLUSTER);
    ASSERT_OK(gbts_request_add_cells(request, 0, GBTS_COMPACT, 2, (uint64_t[]){module, module}, (uint32_t[]){1, 9},
                                     (uint32_t[]){1, 9}, (float[]){1e-30F, 0}));
    gbts_reply *reply = fixture_call(fixture.client, request, GBTS_OK);
    ck_assert_uint_eq(gbts_result_count(gbts_reply_event(reply, 0), GBTS_COUNT_CLUSTERS), 1);
    ck_assert_uint_eq(gbts_result_count(gbts_reply_event(reply, 0), GBTS_COUNT_SUPPRESSED_CELLS), 1);
    gbts_reply_destroy(reply);
}
END_TEST

static const struct bad_cell {
    enum gbts_cell_form form;
    bool unknown_module;
    uint32_t channel0, channel1;
    float activation;
} bad_cells[] = {
    {GBTS_EXACT, true, 0, 0, 1},        {GBTS_COMPACT, true, 0, 0, 1},         {GBTS_EXACT, false, 70000, 0, 1},
    {GBTS_COMPACT, false, 70000, 0, 1}, {GBTS_EXACT, false, 0, 70000, 1},      {GBTS_COMPACT, false, 0, 70000, 1},
    {GBTS_EXACT, false, 0, 0, NAN},     {GBTS_COMPACT, false, 0, 0, NAN},      {GBTS_EXACT, false, 0, 0, -1},
    {GBTS_COMPACT, false, 0, 0, -1},    {GBTS_COMPACT, false, 0, 0, INFINITY}, {GBTS_COMPACT, false, 0, 0, 1e30F},
};

START_TEST(a_bad_cell_fails_its_event_alone)
{
    const struct bad_cell *bad = &bad_cells[_i];
    uint64_t module = fixture.geometry->modules->id[1];
    gbts_request *request = fixture_request(fixture.client, GBTS_SEED, 0);
    ASSERT_OK(gbts_request_add_cells(
        request, 77, bad->form, 2, (uint64_t[]){module, bad->unknown_module ? UNKNOWN_MODULE : module},
        (uint32_t[]){5, bad->channel0}, (uint32_t[]){5, bad->channel1}, (float[]){0.1F, bad->activation}));
    fixture_add_event(request, 2, GBTS_EXACT, &fixture.events[0].cells);
    gbts_reply *reply = fixture_call(fixture.client, request, GBTS_ERROR_EVENT);
    ASSERT_CONTAINS(gbts_reply_message(reply), "event 77");
    const gbts_result *failed = gbts_reply_event(reply, 1);
    ck_assert_int_eq(gbts_result_code(failed), GBTS_ERROR_BAD_EVENT);
    ASSERT_CONTAINS(gbts_result_message(failed), "cell 1");
    ck_assert_uint_eq(gbts_result_count(failed, GBTS_COUNT_SEEDS), 0);
    assert_same_seeds(gbts_reply_event(reply, 0), gbts_reply_event(reply, 2));
    gbts_reply_destroy(reply);
}
END_TEST

START_TEST(empty_requests_and_events_succeed)
{
    enum gbts_task task = _i ? GBTS_CLUSTER : GBTS_SEED;
    gbts_reply *reply = fixture_call(fixture.client, empty_request(task), GBTS_OK);
    ck_assert_uint_eq(gbts_reply_event_count(reply), 0);
    gbts_reply_destroy(reply);

    gbts_request *request = empty_request(task);
    ASSERT_OK(gbts_request_set(request, GBTS_OPTION_CELLS, 1));
    fixture_add_event(request, 0, GBTS_EXACT, &(struct event_cells){0});
    fixture_add_event(request, 0, GBTS_COMPACT, &(struct event_cells){0});
    ASSERT_OK(gbts_request_add_compact(request, 0, 0, NULL, NULL, 0, NULL));
    reply = fixture_call(fixture.client, request, GBTS_OK);
    ck_assert_uint_eq(gbts_reply_event_count(reply), 3);
    gbts_reply_destroy(reply);
}
END_TEST

START_TEST(clusters_sent_as_space_points_give_the_same_seeds)
{
    gbts_reply *clustered = fixture_call(fixture.client, fixture_request(fixture.client, GBTS_CLUSTER, 0), GBTS_OK);
    const gbts_result *clusters = gbts_reply_event(clustered, 0);
    size_t count, hits;
    const uint64_t *modules = gbts_result_modules(clusters, &count);
    const float *x = gbts_result_floats(clusters, GBTS_MEASUREMENT_X, NULL);
    gbts_request *request = fixture_request(fixture.client, GBTS_SEED, 0);
    ASSERT_OK(gbts_request_add_points(request, 1, count, modules, x,
                                      gbts_result_floats(clusters, GBTS_MEASUREMENT_Y, NULL),
                                      gbts_result_floats(clusters, GBTS_MEASUREMENT_Z, NULL),
                                      gbts_result_floats(clusters, GBTS_MEASUREMENT_WIDTH, NULL)));
    const float origin = 0;
    ASSERT_OK(gbts_request_add_points(request, 2, 1, modules, &origin, &origin, &origin, NULL));
    gbts_reply *reply = fixture_call(fixture.client, request, GBTS_OK);
    const gbts_result *seeds = gbts_reply_event(reply, 1);
    ck_assert_uint_eq(gbts_result_count(seeds, GBTS_COUNT_STRAY_POINTS), 0);
    ck_assert_uint_eq(gbts_result_count(gbts_reply_event(reply, 2), GBTS_COUNT_STRAY_POINTS), 1);
    assert_same_seeds(gbts_reply_event(reply, 0), seeds);
    const uint32_t *source = gbts_result_integers(seeds, GBTS_HIT_SOURCE, &hits);
    ck_assert_uint_eq(hits, gbts_result_count(seeds, GBTS_COUNT_HITS));
    for (size_t i = 0; i < hits; i++)
        ck_assert_float_eq(gbts_result_floats(seeds, GBTS_HIT_X, NULL)[i], x[source[i]]);
    gbts_reply_destroy(reply);
    gbts_reply_destroy(clustered);
}
END_TEST

START_TEST(cell_lists_and_labels_point_into_the_caller_s_cells)
{
    gbts_request *request = fixture_request(fixture.client, GBTS_CLUSTER, 0);
    ASSERT_OK(gbts_request_set(request, GBTS_OPTION_CELLS, 1));
    gbts_reply *reply = fixture_call(fixture.client, request, GBTS_OK);
    const gbts_result *result = gbts_reply_event(reply, 0);
    size_t count, listed;
    const uint64_t *module = gbts_result_modules(result, &count);
    const uint32_t *start = gbts_result_integers(result, GBTS_MEASUREMENT_CELL_START, NULL);
    const uint32_t *cell = gbts_result_integers(result, GBTS_CELL_INDEX, &listed);
    const uint32_t *label = gbts_result_integers(result, GBTS_CELL_LABEL, NULL);
    ck_assert_uint_eq(listed, fixture.events[0].cells.count);
    for (size_t i = 0; i < count; i++)
        for (size_t at = start[i]; at < start[i + 1]; at++)
            ck_assert(label[cell[at]] == i && fixture.events[0].cells.module[cell[at]] == module[i]);
    gbts_reply_destroy(reply);
}
END_TEST

START_TEST(options_shape_the_result)
{
    gbts_reply *triplets = seeds_with(GBTS_OPTION_TRIPLETS, 1), *covariance = seeds_with(GBTS_OPTION_COVARIANCE, 1);
    gbts_reply *measured = seeds_with(GBTS_OPTION_MEASUREMENTS, 1), *hard = seeds_with(GBTS_OPTION_MIN_PT, 5000);
    const gbts_result *result = gbts_reply_event(triplets, 0);
    ck_assert_uint_gt(gbts_result_count(result, GBTS_COUNT_SEEDS), 0);
    ck_assert_uint_eq(gbts_result_count(result, GBTS_COUNT_HITS), 3 * gbts_result_count(result, GBTS_COUNT_SEEDS));

    size_t length, seeds = gbts_result_count(gbts_reply_event(covariance, 0), GBTS_COUNT_SEEDS);
    ck_assert_ptr_nonnull(gbts_result_floats(gbts_reply_event(covariance, 0), GBTS_SEED_COVARIANCE, &length));
    ck_assert_uint_eq(length, GBTS_COVARIANCE_VALUES * seeds);
    ck_assert_uint_lt(gbts_result_count(gbts_reply_event(hard, 0), GBTS_COUNT_SEEDS), seeds);

    result = gbts_reply_event(measured, 0);
    const uint32_t *source = gbts_result_integers(result, GBTS_HIT_SOURCE, &length);
    ck_assert_uint_gt(length, 0);
    for (size_t i = 0; i < length; i++)
        ck_assert_float_eq(gbts_result_floats(result, GBTS_HIT_Z, NULL)[i],
                           gbts_result_floats(result, GBTS_MEASUREMENT_Z, NULL)[source[i]]);
    gbts_reply_destroy(triplets);
    gbts_reply_destroy(covariance);
    gbts_reply_destroy(measured);
    gbts_reply_destroy(hard);
}
END_TEST

START_TEST(bad_options_and_arguments_are_refused)
{
    gbts_request *request = fixture_request(fixture.client, GBTS_SEED, 0), *other;
    ck_assert_int_eq(gbts_request_create(fixture.client, 0, &other), GBTS_ERROR_ARGUMENT);
    ck_assert_int_eq(gbts_request_set(request, GBTS_OPTION_TRIPLETS, 2), GBTS_ERROR_ARGUMENT);
    ck_assert_int_eq(gbts_request_set(request, GBTS_OPTION_MIN_HITS, 3.5), GBTS_ERROR_ARGUMENT);
    ck_assert_int_eq(gbts_request_set(request, GBTS_OPTION_MIN_PT, NAN), GBTS_ERROR_ARGUMENT);
    ck_assert_int_eq(gbts_request_set(request, 99, 0), GBTS_ERROR_ARGUMENT);
    ck_assert_int_eq(gbts_request_add_cells(request, 0, GBTS_EXACT, 1, NULL, NULL, NULL, NULL), GBTS_ERROR_ARGUMENT);
    ck_assert_int_eq(gbts_request_add_cells(request, 0, 0, 0, NULL, NULL, NULL, NULL), GBTS_ERROR_ARGUMENT);
    ck_assert_int_eq(gbts_submit(fixture.client, request, 0, NULL), GBTS_ERROR_ARGUMENT);

    ASSERT_OK(gbts_request_set(request, GBTS_OPTION_MIN_HITS, 7));
    gbts_reply *reply = fixture_call(fixture.client, request, GBTS_ERROR_OPTION);
    ck_assert_uint_eq(gbts_reply_event_count(reply), 1);
    ck_assert_int_eq(gbts_result_code(gbts_reply_event(reply, 0)), GBTS_ERROR_OPTION);
    ASSERT_CONTAINS(gbts_result_message(gbts_reply_event(reply, 0)), "hits");
    gbts_reply_destroy(reply);
}
END_TEST

START_TEST(a_request_can_insist_on_the_versions)
{
    gbts_reply *first = fixture_call(fixture.client, fixture_request(fixture.client, GBTS_SEED, 0), GBTS_OK);
    uint64_t geometry = gbts_reply_get(first, GBTS_REPLY_GEOMETRY),
             settings = gbts_reply_get(first, GBTS_REPLY_SETTINGS);
    ck_assert(geometry && settings);
    for (uint64_t change = 0; change < 3; change++) {
        gbts_request *request = fixture_request(fixture.client, GBTS_SEED, 0);
        gbts_request_insist(request, geometry ^ (change & 1), 0, settings ^ (change & 2));
        gbts_reply_destroy(fixture_call(fixture.client, request, change ? GBTS_ERROR_PHYSICS : GBTS_OK));
    }
    gbts_reply_destroy(first);
}
END_TEST

// Were it sent, the daemon would drop the connection without a word.
START_TEST(an_event_beyond_the_frame_limit_fails_alone)
{
    size_t count = (size_t)server_limit("max_frame_bytes") / sizeof(uint32_t);
    uint32_t *words = calloc(count, sizeof *words), length = (uint32_t)count;
    ck_assert_ptr_nonnull(words);
    gbts_request *request = fixture_request(fixture.client, GBTS_SEED, 0);
    ASSERT_OK(gbts_request_add_compact(request, 1, 1, fixture.geometry->modules->id, &length, count, words));
    free(words);
    gbts_reply *reply = fixture_call(fixture.client, request, GBTS_ERROR_EVENT);
    ASSERT_OK(gbts_result_code(gbts_reply_event(reply, 0)));
    ck_assert_int_eq(gbts_result_code(gbts_reply_event(reply, 1)), GBTS_ERROR_TOO_LARGE);
    gbts_reply_destroy(reply);
}
END_TEST

START_TEST(a_request_of_too_many_events_never_leaves)
{
    gbts_request *request = empty_request(GBTS_SEED);
    for (size_t i = 0, limit = (size_t)server_limit("max_events"); i <= limit; i++)
        fixture_add_event(request, i, GBTS_EXACT, &(struct event_cells){0});
    gbts_reply *reply = fixture_call(fixture.client, request, GBTS_ERROR_TOO_LARGE);
    ck_assert_uint_eq(gbts_reply_get(reply, GBTS_REPLY_SENT_BYTES), 0);
    gbts_reply_destroy(reply);
}
END_TEST

START_TEST(status_gives_the_server_s_facts)
{
    gbts_reply_destroy(fixture_call(fixture.client, fixture_request(fixture.client, GBTS_SEED, 0), GBTS_OK));
    gbts_reply *reply;
    double events = 0;
    ASSERT_OK(gbts_status(fixture.client, 0, PATIENT_MS, &reply));
    ck_assert_str_eq(gbts_fact_text(reply, "backend"), test_daemon_backend());
    ck_assert_uint_eq(strlen(gbts_fact_text(reply, "fingerprint")), 16);
    ASSERT_OK(gbts_fact_number(reply, "events", &events));
    ck_assert_double_eq(events, 1);
    ck_assert_ptr_null(gbts_fact_text(reply, "events"));
    ck_assert_int_eq(gbts_fact_number(reply, "backend", &events), GBTS_ERROR_ARGUMENT);
    gbts_reply_destroy(reply);
    ck_assert_int_eq(gbts_status(fixture.client, 1, PATIENT_MS, &reply), GBTS_ERROR_ARGUMENT);
}
END_TEST

START_TEST(stage_times_come_on_request_and_make_up_the_compute_time)
{
    gbts_reply *plain = seeds_with(GBTS_OPTION_STAGE_TIMES, 0), *timed = seeds_with(GBTS_OPTION_STAGE_TIMES, 1);
    const gbts_result *result = gbts_reply_event(timed, 0);
    assert_same_seeds(gbts_reply_event(plain, 0), result);
    ck_assert_uint_gt(gbts_result_count(result, GBTS_COUNT_PAIRS_TRIED), gbts_result_count(result, GBTS_COUNT_EDGES));
    double us = 1, sum = 0, edges_us = 0;
    ck_assert(!gbts_reply_stage(plain, 0, &us) && us == 0);
    const char *name;
    for (size_t i = 0; (name = gbts_reply_stage(timed, i, &us)); i++) {
        sum += us;
        edges_us += strcmp(name, "finding edges") == 0 ? us : 0;
    }
    ck_assert(edges_us > 0 && edges_us < sum);
    double compute_us = (double)gbts_reply_get(timed, GBTS_REPLY_COMPUTE_US);
    ck_assert_double_eq_tol(sum, compute_us, 2 + 0.05 * compute_us);
    gbts_reply_destroy(plain);
    gbts_reply_destroy(timed);
}
END_TEST

START_TEST(a_refused_request_has_no_stage_times)
{
    gbts_request *request = fixture_request(fixture.client, GBTS_SEED, 0);
    ASSERT_OK(gbts_request_set(request, GBTS_OPTION_STAGE_TIMES, 1));
    ASSERT_OK(gbts_request_set(request, GBTS_OPTION_MIN_HITS, 9));
    gbts_reply *reply = fixture_call(fixture.client, request, GBTS_ERROR_OPTION);
    double us;
    ck_assert_ptr_null(gbts_reply_stage(reply, 0, &us));
    gbts_reply_destroy(reply);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("client events");
    TCase *group = fixture_case(suite, "events");
    tcase_add_test(group, the_seeds_are_those_of_the_simulated_particles);
    tcase_add_test(group, the_module_table_is_the_geometry_s);
    tcase_add_test(group, the_three_ways_to_add_cells_agree);
    tcase_add_test(group, the_compact_form_turns_no_cell_off);
    tcase_add_loop_test(group, a_bad_cell_fails_its_event_alone, 0, sizeof bad_cells / sizeof *bad_cells);
    tcase_add_loop_test(group, empty_requests_and_events_succeed, 0, 2);
    tcase_add_test(group, clusters_sent_as_space_points_give_the_same_seeds);
    tcase_add_test(group, cell_lists_and_labels_point_into_the_caller_s_cells);
    tcase_add_test(group, options_shape_the_result);
    tcase_add_test(group, bad_options_and_arguments_are_refused);
    tcase_add_test(group, a_request_can_insist_on_the_versions);
    tcase_add_test(group, an_event_beyond_the_frame_limit_fails_alone);
    tcase_add_test(group, a_request_of_too_many_events_never_leaves);
    tcase_add_test(group, status_gives_the_server_s_facts);
    tcase_add_test(group, stage_times_come_on_request_and_make_up_the_compute_time);
    tcase_add_test(group, a_refused_request_has_no_stage_times);
    return suite;
}
