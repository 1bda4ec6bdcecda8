// The default limits, through libgbts, with the daemon under caps on its memory and processor time.
#include <stdlib.h>

#include "tests/service/farm/farm.h"
#include "tests/unit/engine/samples.h"

enum {
    SPARE_MB = 256, // beyond the buffers that the daemon makes at its start
    REFUSAL_SECONDS = 5,
    WORK_SECONDS = 60,
};

static struct farm start_capped(unsigned seconds)
{
    struct farm farm = farm_start(NULL);
    process_cap(farm.daemon, SPARE_MB, seconds);
    return farm;
}

static gbts_request *new_request(struct farm *farm)
{
    gbts_request *request;
    ck_assert_int_eq(gbts_request_create(farm->client, GBTS_SEED, &request), GBTS_OK);
    return request;
}

static void expect_event_error(const gbts_reply *reply, int code, const char *cause)
{
    const gbts_result *result = gbts_reply_event(reply, 0);
    ck_assert_int_eq(gbts_result_code(result), code);
    ASSERT_CONTAINS(gbts_result_message(result), cause);
}

// Destroys the request, and stops the daemon once it has served another event.
static void expect_too_large(struct farm *farm, gbts_request *request, const char *cause)
{
    gbts_reply *reply;
    gbts_call(farm->client, request, GBTS_FOREVER, &reply);
    ck_assert_ptr_nonnull(reply);
    expect_event_error(reply, GBTS_ERROR_TOO_LARGE, cause);
    gbts_reply_destroy(reply);
    gbts_request_destroy(request);
    farm_offer(farm, 1);
    farm_stop(farm);
}

static void add_words(gbts_request *request, uint32_t count)
{
    uint32_t *words = calloc(count, sizeof *words);
    ck_assert_ptr_nonnull(words);
    uint64_t module = sample_module(ENGINE_LAYER_BARREL, 0);
    ck_assert_int_eq(gbts_request_add_compact(request, 0, 1, &module, &count, count, words), GBTS_OK);
    free(words);
}

START_TEST(a_frame_past_the_limit)
{
    struct farm farm = start_capped(REFUSAL_SECONDS);
    gbts_request *request = new_request(&farm);
    add_words(request, (uint32_t)farm_fact(&farm, "max_frame_bytes") / 4);
    expect_too_large(&farm, request, "bytes");
}
END_TEST

START_TEST(one_event_too_many)
{
    struct farm farm = start_capped(REFUSAL_SECONDS);
    gbts_request *request = new_request(&farm);
    for (size_t left = (size_t)farm_fact(&farm, "max_events") + 1; left > 0; left--)
        add_words(request, 1);
    expect_too_large(&farm, request, "1025 events");
}
END_TEST

START_TEST(one_cell_too_many)
{
    struct farm farm = start_capped(REFUSAL_SECONDS);
    gbts_request *request = new_request(&farm);
    add_words(request, (uint32_t)farm_fact(&farm, "max_cells") + 1);
    expect_too_large(&farm, request, "max-cells");
}
END_TEST

// The other clients send until the cone's event has failed, so their events come before, beside and after it.
START_TEST(a_narrow_cone_fails_by_name_among_the_events_of_others)
{
    struct farm farm = start_capped(WORK_SECONDS);
    farm_offer(&farm, 3);
    farm_offer(&farm, 5);
    struct crowd crowd;
    farm_gather(&farm, &crowd, 3, 2, 0);
    crowd.options.rate = 30;
    crowd.options.load.duration = 0.2;
    ck_assert(crowd_run(&crowd));

    struct points cone = sample_cone(2000, 0.05, 3);
    gbts_request *request = new_request(&farm);
    ck_assert_int_eq(gbts_request_add_points(request, 0, cone.count, cone.module, cone.x, cone.y, cone.z, NULL), 0);
    ck_assert_int_eq(gbts_submit(farm.client, request, GBTS_FOREVER, NULL), GBTS_OK);
    gbts_reply *reply;
    do
        ck_assert(crowd_run(&crowd));
    while (gbts_collect(farm.client, 0, &reply) != GBTS_OK);
    expect_event_error(reply, GBTS_ERROR_WORK_LIMIT, "max-work");

    crowd.options.rate = 0;
    ck_assert(crowd_run(&crowd));
    ck_assert_uint_gt(crowd.events_sent, 0);
    ck_assert_uint_eq(crowd.events[OUTCOME_RIGHT], crowd.events_sent);
    gbts_reply_destroy(reply);
    gbts_request_destroy(request);
    points_free(&cone);
    crowd_free(&crowd);
    farm_stop(&farm);
}
END_TEST

START_TEST(ten_times_the_usual_event_is_served)
{
    struct farm farm = start_capped(WORK_SECONDS);
    farm_offer(&farm, 200);
    farm_offer(&farm, 2200); // the sizes of events vary
    const gbts_result *usual = gbts_reply_event(farm.mix.references[0], 0);
    const gbts_result *large = gbts_reply_event(farm.mix.references[1], 0);
    ck_assert_uint_ge(gbts_result_count(large, GBTS_COUNT_CELLS), 10 * gbts_result_count(usual, GBTS_COUNT_CELLS));
    ck_assert_uint_ge(gbts_result_count(large, GBTS_COUNT_SEEDS), 5 * gbts_result_count(usual, GBTS_COUNT_SEEDS));
    farm_stop(&farm);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("the default limits");
    process_tell_skipped("the cap on the daemon's memory");
    TCase *group = test_case(suite, "limits");
    tcase_add_test(group, a_frame_past_the_limit);
    tcase_add_test(group, one_event_too_many);
    tcase_add_test(group, one_cell_too_many);
    tcase_add_test(group, a_narrow_cone_fails_by_name_among_the_events_of_others);
    tcase_add_test(group, ten_times_the_usual_event_is_served);
    return suite;
}
