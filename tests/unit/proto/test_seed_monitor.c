// The monitor, on made-up seeds whose beam, residuals and numbers are known.
#include "client/toolkit/simulator/random.h"
#include "proto/seed_monitor.h"
#include "tests/support/runner.h"

enum {
    MOST_SEEDS = 2000,
    HITS = 5,
};

// A tenth of the seeds are fakes, with any d0 and a large chi2.
struct sample {
    size_t seeds, nodes;
    double beam_x, beam_y, residual_scale;
    double phi_range; // from 0; 0: all round
    bool no_field, is_triplets, is_restricted;
    uint32_t round;  // of all its seeds
    uint64_t number; // the same number gives the same event
};

static struct seed_monitor monitor;
static struct monitor_reading reading;

static void add(struct sample sample)
{
    static float q_over_pt[MOST_SEEDS], phi[MOST_SEEDS], d0[MOST_SEEDS], chi2[MOST_SEEDS];
    static uint32_t hit_start[MOST_SEEDS + 1], rounds[MOST_SEEDS];
    struct random random = random_stream(1, sample.number);
    for (size_t i = 0; i < sample.seeds; i++) {
        q_over_pt[i] = sample.no_field ? 0 : (float)random_between(&random, -1e-3, 1e-3);
        phi[i] = (float)random_between(&random, 0, sample.phi_range > 0 ? sample.phi_range : 2 * M_PI);
        double from_beam = -sample.beam_x * sinf(phi[i]) + sample.beam_y * cosf(phi[i]), sum = 0;
        for (int freedom = 0; freedom < 2 * HITS - 5 + sample.no_field; freedom++)
            sum += pow(sample.residual_scale * random_normal(&random), 2);
        bool is_fake = i % 10 == 9;
        d0[i] = (float)(is_fake ? random_between(&random, -2, 2) : from_beam + 0.06 * random_normal(&random));
        chi2[i] = (float)(is_fake ? 40 : sum);
        rounds[i] = sample.round;
        hit_start[i + 1] = hit_start[i] + HITS;
    }
    seed_monitor_add(&monitor, &(struct monitor_event){sample.seeds, sample.nodes, q_over_pt, phi, d0, chi2, hit_start,
                                                       rounds, sample.is_triplets, sample.is_restricted});
}

// Adds so many further events of that kind, and gives a bit for each cause that is then raised.
static unsigned causes_after(unsigned events, struct sample sample)
{
    static uint64_t number;
    for (unsigned i = 0; i < events; i++) {
        sample.number = ++number;
        add(sample);
    }
    seed_monitor_judge(&monitor, &reading);
    unsigned causes = 0;
    for (int cause = 0; cause < LOSS_CAUSES; cause++)
        causes |= (unsigned)reading.losing[cause] << cause;
    return causes;
}

#define BUSY(...) ((struct sample){.seeds = MOST_SEEDS, .nodes = 60000, __VA_ARGS__})

START_TEST(the_figures_are_those_of_the_seeds)
{
    ck_assert_uint_eq(causes_after(0, (struct sample){0}), 0);
    ck_assert(isnan(reading.beam_offset_x) && isnan(reading.residual_scale) && isnan(reading.seeds_per_node));
    ck_assert_uint_eq(causes_after(4, BUSY(.beam_x = 0.03, .beam_y = -0.06, .residual_scale = 1, .no_field = _i)), 0);
    EXPECT_NEAR(reading.beam_offset_x, 0.03, 3 * reading.beam_offset_error);
    EXPECT_NEAR(reading.beam_offset_y, -0.06, 3 * reading.beam_offset_error);
    EXPECT_NEAR(reading.beam_offset_error, 0.0025, 0.001);
    EXPECT_NEAR(reading.residual_scale, 1.045, 0.04); // the fakes move the median up
    EXPECT_NEAR(reading.seeds_per_node, 1 / 30.0, 1e-9);
}

START_TEST(one_busy_event_raises_a_cause_and_later_ones_clear_it)
{
    monitor.assumed = (struct monitor_assumptions){.seeds_per_node = 1 / 30.0, .nodes_per_event = 60000};
    const struct sample faults[LOSS_CAUSES] = {
        [LOSS_BEAM] = BUSY(.beam_y = -0.2, .residual_scale = 1),
        [LOSS_RESIDUALS] = BUSY(.residual_scale = 1.6),
        [LOSS_SEEDS] = {.seeds = 1000, .nodes = 60000, .residual_scale = 1},
    };
    const char *const words[LOSS_CAUSES] = {"-0.20 mm in y", "times as far", "0.0167 seeds for each node"};
    ck_assert_uint_eq(causes_after(1, faults[_i]), 1U << _i);
    char text[MONITOR_TEXT_BYTES];
    seed_monitor_explain(&monitor.assumed, &reading, (enum loss_cause)_i, text);
    ASSERT_CONTAINS(text, words[_i]);
    ASSERT_CONTAINS(text, "'gbtsctl calibrate' on recent events, and give the daemon the conditions that it writes");
    ck_assert_uint_eq(causes_after(4, BUSY(.residual_scale = 1)), 0);
    causes_after(100, BUSY(.residual_scale = 1));
    ck_assert_uint_eq(causes_after(4, faults[_i]), 1U << _i);
}

START_TEST(chance_raises_nothing_even_just_within_the_limits)
{
    for (int run = 0; run < 20; run++) {
        monitor = (struct seed_monitor){.assumed.seeds_per_node = 0.013};
        const struct sample quiet = {
            .seeds = 10, .nodes = 1000, .beam_x = 0.09, .residual_scale = 1.25, .phi_range = run % 2 * 0.1};
        for (int step = 0; step < 20; step++)
            ck_assert_uint_eq(causes_after(1, quiet), 0);
    }
}

START_TEST(a_repeated_event_does_not_confirm_itself)
{
    const struct sample few = {.seeds = 9, .beam_x = 0.3, .residual_scale = 2};
    for (int i = 0; i < 300; i++)
        add(few);
    ck_assert_uint_eq(causes_after(0, few), 0);
    ck_assert_uint_eq(causes_after(30, few), 1U << LOSS_BEAM | 1U << LOSS_RESIDUALS);
}

START_TEST(a_narrow_region_shows_the_beam_across_it)
{
    ck_assert_uint_eq(causes_after(1, BUSY(.beam_y = 0.2, .residual_scale = 1, .phi_range = 0.001)), 1U << LOSS_BEAM);
    ck_assert_double_gt(reading.beam_offset_error, 1);
}

START_TEST(a_wide_beam_allows_a_larger_offset)
{
    monitor.assumed.beam_spread = 0.1;
    ck_assert_uint_eq(causes_after(1, BUSY(.beam_x = 0.3, .residual_scale = 1)), 0);
    ck_assert_uint_eq(causes_after(4, BUSY(.beam_x = 0.5, .residual_scale = 1)), 1U << LOSS_BEAM);
}

START_TEST(what_cannot_be_compared_is_left_out)
{
    monitor.assumed = (struct monitor_assumptions){.seeds_per_node = 0.1, .nodes_per_event = 60000};
    ck_assert_uint_eq(causes_after(4, BUSY(.residual_scale = 3, .is_triplets = true)), 0);
    ck_assert_uint_eq(causes_after(4, BUSY(.residual_scale = 1, .is_restricted = true)), 0);
    ck_assert(isnan(reading.seeds_per_node));
    ck_assert_uint_eq(causes_after(50, (struct sample){.seeds = 50, .nodes = 5000, .residual_scale = 1}), 0);
    ck_assert_uint_eq(causes_after(4, BUSY(.residual_scale = 1)), 1U << LOSS_SEEDS);
}

START_TEST(seeds_of_later_rounds_are_left_out)
{
    ck_assert_uint_eq(causes_after(2, BUSY(.residual_scale = 1)), 0);
    for (uint32_t round = 1; round <= 2; round++)
        ck_assert_uint_eq(causes_after(1, BUSY(.beam_x = 3, .residual_scale = 3, .round = round)), 0);
    EXPECT_NEAR(reading.beam_offset_x, 0, 0.02);
    EXPECT_NEAR(reading.seeds_per_node, 1 / 60.0, 1e-9);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("seed monitor");
    TCase *group = test_case(suite, "seed monitor");
    tcase_add_loop_test(group, the_figures_are_those_of_the_seeds, 0, 2);
    tcase_add_loop_test(group, one_busy_event_raises_a_cause_and_later_ones_clear_it, 0, LOSS_CAUSES);
    tcase_add_test(group, chance_raises_nothing_even_just_within_the_limits);
    tcase_add_test(group, a_repeated_event_does_not_confirm_itself);
    tcase_add_test(group, a_narrow_region_shows_the_beam_across_it);
    tcase_add_test(group, a_wide_beam_allows_a_larger_offset);
    tcase_add_test(group, what_cannot_be_compared_is_left_out);
    tcase_add_test(group, seeds_of_later_rounds_are_left_out);
    return suite;
}
