// The events of an event file go to the server as they were saved.
#include <stdlib.h>

#include "proto/event_file.h"
#include "tests/service/client/fixture.h"
#include "tests/service/client/relay.h"
#include "tests/support/command.h"

static char path[PATH_MAX];

static void save(Gbts__Event **events, size_t count, const Gbts__Options *options, uint64_t fingerprint)
{
    Gbts__EventFile file = GBTS__EVENT_FILE__INIT;
    file.fingerprint = fingerprint;
    file.call = GBTS__CALL__SEED;
    file.options = (Gbts__Options *)options;
    file.note = "it\nfailed";
    file.n_events = count;
    file.events = events;
    struct failure failure;
    test_scratch_path("saved.gbts", path, sizeof path);
    ck_assert_msg(event_file_write(path, &file, &failure), "%s", failure.message);
}

static enum relay_action save_first(struct exchange *exchange)
{
    if (exchange->number == 0)
        save(exchange->request->events, 1, exchange->request_header->options, exchange->request_header->fingerprint);
    return RELAY_PASS;
}

START_TEST(a_replay_has_its_saved_options_unless_others_are_given)
{
    const char *event = fixture.event_paths[0];
    struct relay *relay = relay_start(fixture.endpoint, save_first, NULL);
    char *first = strdup(GBTSCTL(0, "seed", "--server", relay_endpoint(relay), "--compact", "--triplets", "--beam",
                                 "0.1,0", "--region", "-2,2,0,3,-200,200", event)
                             .out);
    relay_stop(relay);
    char *plain = strdup(GBTSCTL(0, "seed", "--server", fixture.endpoint, "--compact", event).out);
    ASSERT_CONTAINS(first, "\n0,0,");
    ck_assert(strcmp(first, plain) != 0);
    struct printed printed = GBTSCTL(0, "seed", "--server", fixture.endpoint, path);
    ck_assert(strcmp(printed.out, first) == 0);
    ASSERT_CONTAINS(printed.err, "it\\x0afailed");
    ck_assert(strcmp(GBTSCTL(0, "seed", "--server", fixture.endpoint, "--min-hits", "4", path).out, plain) == 0);
    ASSERT_CONTAINS(GBTSCTL(0, "cluster", "--server", fixture.endpoint, "--cells", path).out, "\n0,");
    free(first);
    free(plain);
}
END_TEST

START_TEST(a_bad_event_fails_again_and_space_points_give_seeds)
{
    gbts_request *request = fixture_request(fixture.client, GBTS_CLUSTER, 0);
    ck_assert_int_eq(gbts_request_add_packed(request, 1, "\xff", 1), GBTS_ERROR_ARGUMENT);
    gbts_reply *reply = fixture_call(fixture.client, request, GBTS_OK);
    const gbts_result *clusters = gbts_reply_event(reply, 0);
    Gbts__Event points = GBTS__EVENT__INIT;
    points.point_module = (uint64_t *)gbts_result_modules(clusters, &points.n_point_module);
    points.point_x = (float *)gbts_result_floats(clusters, GBTS_MEASUREMENT_X, &points.n_point_x);
    points.point_y = (float *)gbts_result_floats(clusters, GBTS_MEASUREMENT_Y, &points.n_point_y);
    points.point_z = (float *)gbts_result_floats(clusters, GBTS_MEASUREMENT_Z, &points.n_point_z);
    Gbts__Event uneven = points;
    uneven.n_point_y--;
    save((Gbts__Event *[]){&uneven, &points}, 2, NULL, gbts_module_fingerprint(fixture.client));
    gbts_reply_destroy(reply);

    struct printed printed = GBTSCTL(1, "seed", "--server", fixture.endpoint, "--cells", path, fixture.event_paths[0]);
    ASSERT_CONTAINS(printed.err, "event 0 (");
    ASSERT_CONTAINS(printed.err, "bad event");
    ASSERT_CONTAINS(printed.err, "from 2 of 3 events");
    struct sheet sheet = sheet_parse(printed.out);
    ck_assert(sheet_number(&sheet, 0, "event") == 1 && sheet_number(&sheet, sheet.rows - 1, "event") == 2);
    ck_assert_str_eq(sheet_text(&sheet, 0, "cell_indices"), "");
    sheet_free(&sheet);
}
END_TEST

START_TEST(a_file_for_another_detector_or_of_another_kind_is_refused)
{
    struct printed printed = GBTSCTL(1, "seed", "--server", fixture.endpoint, "tests/data/format-1.events",
                                     fixture.geometry_path, fixture.event_paths[0]);
    ASSERT_CONTAINS(printed.err, "format-1.events: it was made for the module table 5234fa984ee3d28d");
    ASSERT_CONTAINS(printed.err, "not an event file");
    ASSERT_CONTAINS(printed.out, "\n3,0,");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("gbtsctl with event files");
    TCase *group = fixture_case(suite, "replay");
    tcase_add_test(group, a_replay_has_its_saved_options_unless_others_are_given);
    tcase_add_test(group, a_bad_event_fails_again_and_space_points_give_seeds);
    tcase_add_test(group, a_file_for_another_detector_or_of_another_kind_is_refused);
    return suite;
}
