// Many clients of libgbts at once.
#include "tests/service/farm/farm.h"
#include "tests/unit/engine/samples.h"

START_TEST(five_hundred_clients_are_all_served)
{
    struct farm farm = farm_start(DAEMON_ARGUMENTS("--client-idle-ms", "600000"));
    for (int i = 0; i < 5; i++)
        farm_offer(&farm, 1);
    struct crowd crowd;
    farm_gather(&farm, &crowd, 500, 2, 3000);
    ck_assert(crowd_run(&crowd));
    ck_assert_uint_eq(crowd.clients_served, 500);
    ck_assert_uint_ge(crowd.events_sent, 3000);
    ck_assert_uint_eq(crowd.events[OUTCOME_RIGHT], crowd.events_sent);
    ck_assert_double_eq(farm_fact(&farm, "clients"), 501);
    ck_assert_double_eq(farm_fact(&farm, "events"), (double)(crowd.events_sent + farm.mix.reference_count));
    crowd_free(&crowd);
    farm_stop(&farm);
}
END_TEST

// The clients keep about ten times what the queue holds in flight, and send some 500 MB.
START_TEST(an_overload_is_refused_as_busy_in_level_memory)
{
    struct farm farm = farm_start(DAEMON_ARGUMENTS("--queue-mb", "2"));
    farm_offer(&farm, 20);
    double before = process_peak_mb(farm.daemon);
    struct crowd crowd;
    farm_gather_by(&farm, &crowd, _i == 1, 8, 16, 4000);
    ck_assert(crowd_run(&crowd));
    size_t right = crowd.events[OUTCOME_RIGHT], busy = crowd.events[OUTCOME_BUSY];
    ck_assert(right > 0 && busy > 0);
    ck_assert_uint_eq(right + busy, crowd.events_sent);
    ck_assert_double_eq(farm_fact(&farm, "events"), (double)right + 1);
    ck_assert_double_eq(farm_fact(&farm, "refused_requests"), (double)busy);
    ck_assert_double_eq(farm_fact(&farm, "queued_bytes"), 0);
    process_assert_growth(farm.daemon, before, 64);
    crowd_free(&crowd);

    farm_gather(&farm, &crowd, 2, 1, 20);
    ck_assert(crowd_run(&crowd));
    ck_assert_uint_eq(crowd.events[OUTCOME_RIGHT], crowd.events_sent);
    crowd_free(&crowd);
    farm_stop(&farm);
}
END_TEST

START_TEST(mixed_events_get_what_they_get_alone)
{
    struct farm farm = farm_start(NULL);
    ck_assert(request_mix_add_mixture(&farm.mix, sample_geometry(), 10));
    struct crowd crowd;
    farm_gather(&farm, &crowd, 6, 8, 2000);
    ck_assert(crowd_run(&crowd));
    ck_assert_uint_eq(crowd.events[OUTCOME_RIGHT], crowd.events_sent);
    ck_assert_uint_gt(crowd.bad_events, 0);
    crowd_free(&crowd);
    farm_stop(&farm);
}
END_TEST

START_TEST(the_crowd_notices_another_result)
{
    struct farm farm = farm_start(NULL), other = farm_start(DAEMON_ARGUMENTS("--hit-reward", "15"));
    farm_offer(&farm, 1);
    struct crowd crowd;
    farm_gather_by(&other, &crowd, _i == 1, 1, 1, 1);
    crowd.mix = &farm.mix;
    ck_assert(!crowd_run(&crowd));
    ck_assert_uint_eq(crowd.events[OUTCOME_WRONG], 1);
    crowd_free(&crowd);
    farm_stop(&other);
    farm_stop(&farm);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("crowds of clients");
    process_tell_skipped("the daemon's memory under overload");
    TCase *group = test_case(suite, "crowds");
    tcase_add_test(group, five_hundred_clients_are_all_served);
    tcase_add_loop_test(group, an_overload_is_refused_as_busy_in_level_memory, 0, 2);
    tcase_add_test(group, mixed_events_get_what_they_get_alone);
    tcase_add_loop_test(group, the_crowd_notices_another_result, 0, 2);
    return suite;
}
