// gbtsctl seed and cluster.
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/service/client/fixture.h"
#include "tests/service/client/relay.h"
#include "tests/support/command.h"

struct named_column {
    const char *name;
    enum gbts_float_column column;
};

// Each list ends with a NULL name.
static const struct named_column hit_columns[] = {{"x", GBTS_HIT_X}, {"y", GBTS_HIT_Y}, {"z", GBTS_HIT_Z}, {0}};
static const struct named_column seed_columns[] = {{"quality", GBTS_SEED_QUALITY}, {"q_over_pt", GBTS_SEED_Q_OVER_PT},
                                                   {"phi", GBTS_SEED_PHI},         {"eta", GBTS_SEED_ETA},
                                                   {"z0", GBTS_SEED_Z0},           {"d0", GBTS_SEED_D0},
                                                   {"chi2", GBTS_SEED_CHI2},       {0}};
static const struct named_column measurement_columns[] = {
    {"u", GBTS_MEASUREMENT_U},         {"v", GBTS_MEASUREMENT_V},         {"var_u", GBTS_MEASUREMENT_VAR_U},
    {"var_v", GBTS_MEASUREMENT_VAR_V}, {"width", GBTS_MEASUREMENT_WIDTH}, {"x", GBTS_MEASUREMENT_X},
    {"y", GBTS_MEASUREMENT_Y},         {"z", GBTS_MEASUREMENT_Z},         {0}};

static void assert_exact(const struct sheet *sheet, size_t row, const struct named_column *columns,
                         const gbts_result *result, size_t index)
{
    for (; columns->name; columns++)
        if (strtof(sheet_text(sheet, row, columns->name), NULL) !=
            gbts_result_floats(result, columns->column, NULL)[index])
            ck_abort_msg("%s in row %zu is not the library's value", columns->name, row);
}

// The result is that of all the file's cells, so its indices are places in the file.
static void assert_measurement(const struct sheet *sheet, size_t row, const gbts_result *result, size_t index)
{
    assert_exact(sheet, row, measurement_columns, result, index);
    ck_assert_uint_eq(strtoull(sheet_text(sheet, row, "module"), NULL, 10), gbts_result_modules(result, NULL)[index]);
    ck_assert_double_eq(sheet_number(sheet, row, "cells"),
                        gbts_result_integers(result, GBTS_MEASUREMENT_CELLS, NULL)[index]);
    const uint32_t *start = gbts_result_integers(result, GBTS_MEASUREMENT_CELL_START, NULL);
    char *list = (char *)sheet_text(sheet, row, "cell_indices");
    for (size_t i = start[index]; i < start[index + 1]; i++)
        ck_assert_uint_eq(strtoul(list, &list, 10), gbts_result_integers(result, GBTS_CELL_INDEX, NULL)[i]);
    ck_assert_str_eq(list, "");
}

static gbts_reply *full_reply(enum gbts_task task, size_t event)
{
    gbts_request *request = fixture_request(fixture.client, task, event);
    ASSERT_OK(gbts_request_set(request, GBTS_OPTION_CELLS, 1));
    ASSERT_OK(gbts_request_set(request, GBTS_OPTION_COVARIANCE, task == GBTS_SEED));
    return fixture_call(fixture.client, request, GBTS_OK);
}

START_TEST(seed_writes_the_library_s_values_exactly)
{
    const char *text = GBTSCTL(0, "seed", "--server", fixture.endpoint, "--covariance", "--cells",
                               fixture.event_paths[0], fixture.event_paths[1])
                           .out;
    ck_assert_ptr_eq(strstr(text, "event,seed_id,x,y,z,"), text);
    struct sheet sheet = sheet_parse(text);
    size_t row = 0, seed_id = 0;
    for (size_t event = 0; event < 2; event++) {
        gbts_reply *reply = full_reply(GBTS_SEED, event);
        const gbts_result *result = gbts_reply_event(reply, 0);
        const uint32_t *start = gbts_result_integers(result, GBTS_SEED_HIT_START, NULL);
        for (size_t seed = 0; seed < gbts_result_count(result, GBTS_COUNT_SEEDS); seed++, seed_id++) {
            const float *covariance = gbts_result_floats(result, GBTS_SEED_COVARIANCE, NULL) + 15 * seed;
            ck_assert_float_eq((float)sheet_number(&sheet, row, "cov_eta_phi"), covariance[4]);
            ck_assert_float_eq((float)sheet_number(&sheet, row, "cov_d0_d0"), covariance[14]);
            for (size_t hit = start[seed]; hit < start[seed + 1]; hit++, row++) {
                ck_assert(sheet_number(&sheet, row, "event") == event &&
                          sheet_number(&sheet, row, "seed_id") == seed_id);
                assert_exact(&sheet, row, hit_columns, result, hit);
                assert_exact(&sheet, row, seed_columns, result, seed);
                assert_measurement(&sheet, row, result, gbts_result_integers(result, GBTS_HIT_SOURCE, NULL)[hit]);
            }
        }
        gbts_reply_destroy(reply);
    }
    ck_assert(row > 0 && row == sheet.rows);
    sheet_free(&sheet);
}
END_TEST

START_TEST(cluster_writes_the_library_s_values_exactly)
{
    struct sheet sheet =
        sheet_parse(GBTSCTL(0, "cluster", "--server", fixture.endpoint, "--cells", fixture.event_paths[0]).out);
    gbts_reply *reply = full_reply(GBTS_CLUSTER, 0);
    ck_assert_uint_gt(sheet.rows, 0);
    ck_assert_uint_eq(sheet.rows, gbts_result_count(gbts_reply_event(reply, 0), GBTS_COUNT_CLUSTERS));
    for (size_t row = 0; row < sheet.rows; row++)
        assert_measurement(&sheet, row, gbts_reply_event(reply, 0), row);
    gbts_reply_destroy(reply);
    sheet_free(&sheet);
}
END_TEST

static enum relay_action inspect(struct exchange *exchange)
{
    const Gbts__Options *options = exchange->request_header->options;
    const Gbts__Event *event = exchange->request->events[0];
    if (exchange->number == 0) {
        ck_assert(event->n_activation == fixture_seeding_cells(0) && event->n_compact + event->n_dense == 0);
        ck_assert(!options->triplets && !options->min_hits && !options->with_measurements && options->min_pt == 0);
        return RELAY_PASS;
    }
    ck_assert(dense_cells_of(event) == fixture_seeding_cells(0) && event->n_activation == 0);
    ck_assert(options->triplets && options->min_hits == 3 && options->min_pt == 1500 && options->with_measurements);
    ck_assert(options->beam_x == -0.25F && options->beam_y == 0.5F && options->n_regions == 2);
    const Gbts__Region *region = options->regions[1];
    ck_assert(region->eta_min == -1 && region->eta_max == 2 && region->phi_min == 3 && region->phi_max == -3);
    ck_assert(region->z_min == -50 && region->z_max == 60);
    return RELAY_PASS;
}

START_TEST(seed_sends_its_options_and_only_seeding_cells)
{
    struct relay *relay = relay_start(fixture.endpoint, inspect, NULL);
    GBTSCTL(0, "seed", "--server", relay_endpoint(relay), fixture.event_paths[0]);
    GBTSCTL(0, "seed", "--server", relay_endpoint(relay), "--compact", "--triplets", "--min-hits", "3", "--min-pt=1500",
            "--beam", "-0.25,0.5", "--region", "0,1,0,1,-9,9", "--region", "-1,2,3,-3,-50,60", "--measurements",
            fixture.event_paths[0]);
    relay_stop(relay);
}
END_TEST

START_TEST(a_failed_event_does_not_stop_the_others)
{
    const char *command = _i ? "cluster" : "seed";
    char unknown[PATH_MAX], not_a_number[PATH_MAX], missing[PATH_MAX];
    struct event_cells cell = {1, 1, &(uint64_t){UNKNOWN_MODULE}, &(uint32_t){1}, &(uint32_t){1}, &(float){1}};
    fixture_write_cells(&cell, "unknown.csv", unknown);
    cell.module[0] = fixture.geometry->modules->id[1];
    cell.activation[0] = NAN;
    fixture_write_cells(&cell, "nan.csv", not_a_number);
    test_scratch_path("missing\x1b.csv", missing, sizeof missing);

    struct sheet alone = sheet_parse(GBTSCTL(0, command, "--server", fixture.endpoint, fixture.event_paths[0]).out);
    struct printed printed = GBTSCTL(1, command, "--server", fixture.endpoint, unknown, fixture.event_paths[0], missing,
                                     not_a_number, fixture.event_paths[0]);
    ASSERT_CONTAINS(printed.err, "unknown.csv): bad event: ");
    ASSERT_CONTAINS(printed.err, "missing\\x1b.csv");
    ASSERT_CONTAINS(printed.err, "nan.csv): bad event: ");
    ASSERT_CONTAINS(printed.err, "from 2 of 5 events");
    struct sheet sheet = sheet_parse(printed.out);
    ck_assert(alone.rows > 0 && sheet.rows == 2 * alone.rows);
    ck_assert(sheet_number(&sheet, alone.rows - 1, "event") == 1 && sheet_number(&sheet, alone.rows, "event") == 4);
    sheet_free(&alone);
    sheet_free(&sheet);
}
END_TEST

START_TEST(output_that_cannot_be_written_is_an_error)
{
    char path[PATH_MAX];
    test_scratch_path("seeds.csv", path, sizeof path);
    ck_assert_str_eq(GBTSCTL(0, "seed", "--server", fixture.endpoint, "-o", path, fixture.event_paths[0]).out, "");
    ck_assert_int_eq(unlink(path), 0);
    test_scratch_path("no-folder/seeds.csv", path, sizeof path);
    ASSERT_CONTAINS(GBTSCTL(1, "seed", "--server", fixture.endpoint, "-o", path, fixture.event_paths[0]).err, path);
    ASSERT_CONTAINS(GBTSCTL(1, "seed", "--server", fixture.endpoint, "-o", "/dev/full", fixture.event_paths[0]).err,
                    "/dev/full");
}
END_TEST

START_TEST(an_option_that_the_server_refuses_is_a_usage_error)
{
    struct printed printed = GBTSCTL(2, "seed", "--server", fixture.endpoint, "--region", "2,1,0,1,0,1",
                                     fixture.event_paths[0], fixture.event_paths[1]);
    ASSERT_CONTAINS(printed.err, "region");
    ck_assert_ptr_null(strstr(printed.err, "event 1"));
}
END_TEST

static enum relay_action drop_first(struct exchange *exchange)
{
    return exchange->number == 0 ? RELAY_DROP : RELAY_PASS;
}

START_TEST(a_time_out_fails_one_event_while_the_server_answers)
{
    struct relay *relay = relay_start(fixture.endpoint, drop_first, NULL);
    struct printed printed = GBTSCTL(1, "seed", "--server", relay_endpoint(relay), "--timeout", "3",
                                     fixture.event_paths[0], fixture.event_paths[1]);
    ASSERT_CONTAINS(printed.err, "event0.csv): timed out");
    ASSERT_CONTAINS(printed.out, "\n1,0,");
    relay_stop(relay);
}
END_TEST

static bool has_fallen_silent;

static enum relay_action fall_silent_after_first(struct exchange *exchange)
{
    has_fallen_silent |= exchange->number > 0 && exchange->request_header->call == GBTS__CALL__SEED;
    return has_fallen_silent ? RELAY_DROP : RELAY_PASS;
}

START_TEST(a_server_that_falls_silent_gives_status_3)
{
    struct relay *relay = relay_start(fixture.endpoint, fall_silent_after_first, fall_silent_after_first);
    struct printed printed =
        GBTSCTL(3, "seed", "--server", relay_endpoint(relay), "--timeout", "3", "--connect-timeout", "3",
                fixture.event_paths[0], fixture.event_paths[1], fixture.event_paths[2]);
    ASSERT_CONTAINS(printed.out, "\n0,0,");
    ASSERT_CONTAINS(printed.err, "from 1 of 3 events");
    ck_assert_ptr_null(strstr(printed.err, "event 2"));
    relay_stop(relay);
}
END_TEST

static enum relay_action be_busy_twice(struct exchange *exchange)
{
    if (exchange->number < 2)
        exchange->header->code = GBTS__CODE__BUSY;
    return RELAY_PASS;
}

START_TEST(an_event_is_sent_again_while_the_server_is_busy)
{
    struct relay *relay = relay_start(fixture.endpoint, be_busy_twice, NULL);
    ASSERT_CONTAINS(GBTSCTL(0, "seed", "--server", relay_endpoint(relay), fixture.event_paths[0]).out, "\n0,0,");
    relay_stop(relay);
}
END_TEST

START_TEST(one_server_of_two_is_enough)
{
    struct printed printed = GBTSCTL(0, "seed", "--server", fixture_private_endpoint(), "--server", fixture.endpoint,
                                     fixture.event_paths[0]);
    ASSERT_CONTAINS(printed.err, fixture_private_endpoint());
    ASSERT_CONTAINS(printed.out, "\n0,0,");
}
END_TEST

START_TEST(the_fallback_serves_when_no_server_does)
{
    struct printed printed = GBTSCTL(0, "seed", "--server", fixture_private_endpoint(), "--fallback", fixture.endpoint,
                                     fixture.event_paths[0]);
    ASSERT_CONTAINS(printed.out, "\n0,0,");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("gbtsctl seed and cluster");
    TCase *group = fixture_case(suite, "events");
    tcase_add_test(group, seed_writes_the_library_s_values_exactly);
    tcase_add_test(group, cluster_writes_the_library_s_values_exactly);
    tcase_add_test(group, seed_sends_its_options_and_only_seeding_cells);
    tcase_add_loop_test(group, a_failed_event_does_not_stop_the_others, 0, 2);
    tcase_add_test(group, output_that_cannot_be_written_is_an_error);
    tcase_add_test(group, an_option_that_the_server_refuses_is_a_usage_error);
    tcase_add_test(group, a_time_out_fails_one_event_while_the_server_answers);
    tcase_add_test(group, a_server_that_falls_silent_gives_status_3);
    tcase_add_test(group, an_event_is_sent_again_while_the_server_is_busy);
    tcase_add_test(group, one_server_of_two_is_enough);
    tcase_add_test(group, the_fallback_serves_when_no_server_does);
    return suite;
}
