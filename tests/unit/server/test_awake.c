// When a waiting thread spins. Spinning lasts for an hour here, so no test depends on the clock.
#include <pthread.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "server/core/awake.h"
#include "tests/support/runner.h"

#define HOUR_US 3600000000U

static atomic_int looks, spinners;

static bool is_third_look(void *unused)
{
    (void)unused;
    return ++looks == 3;
}

static bool spins(void)
{
    looks = 0;
    return awake_spin(is_third_look, NULL, &(int){-1});
}

START_TEST(only_while_requests_come_one_at_a_time)
{
    awake_note_requests(false);
    ck_assert(!spins());
    awake_set_time(HOUR_US);
    ck_assert(!spins());
    awake_note_requests(false);
    ck_assert(spins());
    awake_note_requests(true);
    awake_renew();
    ck_assert(!spins());
    awake_set_time(1);
    awake_note_requests(false);
    usleep(10);
    ck_assert(!spins());
}
END_TEST

static bool is_never_ready(void *has_looked)
{
    spinners += !*(bool *)has_looked;
    *(bool *)has_looked = true;
    return false;
}

static void *spin_on(void *unused)
{
    awake_spin(is_never_ready, &(bool){false}, &(int){-1});
    return unused;
}

START_TEST(at_most_three_threads_and_a_second_request_stops_them)
{
    awake_set_time(HOUR_US);
    awake_renew();
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, spin_on, NULL), 0);
    while (spinners < 3)
        usleep(100);
    ck_assert(!spins());
    awake_note_requests(true);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}
END_TEST

START_TEST(a_spinning_epoll_wait_keeps_its_time_out_and_its_events)
{
    awake_set_time(HOUR_US);
    awake_renew();
    int epoll = epoll_create1(0), ends[2];
    struct epoll_event event = {.events = EPOLLIN | EPOLLET};
    ck_assert(pipe(ends) == 0 && epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &event) == 0);
    ck_assert_int_eq(epoll_wait(epoll, &event, 1, 2), 0);
    ck_assert_int_eq(write(ends[1], "", 1), 1);
    ck_assert_int_eq(epoll_wait(epoll, &event, 1, -1), 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("staying awake");
    TCase *group = test_case(suite, "spinning");
    tcase_add_test(group, only_while_requests_come_one_at_a_time);
    tcase_add_test(group, at_most_three_threads_and_a_second_request_stops_them);
    tcase_add_test(group, a_spinning_epoll_wait_keeps_its_time_out_and_its_events);
    return suite;
}
