// The scoring rules, on a truth small enough to count by eye. Particle p's hit on layer l lies at (l, p, 0) * 10 mm.
#include "client/toolkit/truth/score.h"
#include "proto/stored_file.h"
#include "tests/support/scratch.h"

enum {
    PARTICLES = 6,
    LAYERS = 4,
    STRIP_MODULE = 5,
};

static struct failure failure;
static Gbts__Geometry *geometry;
static struct truth_hit hits[(PARTICLES + 1) * LAYERS];
static struct truth_particle particles[PARTICLES] = {
    {1, .momentum = {1001, 0, 0}},
    {2, .momentum = {0, 2000, 0}},                       // its last hit is on a strip
    {3, .momentum = {2000, 0, 0}},                       // its last two hits share a layer
    {4, .momentum = {600, 800, 0}},                      // not above 1 GeV
    {5, .vertex = {10, 0, 0}, .momentum = {2000, 0, 0}}, // not from the beam
    {6, .momentum = {2000, 0, 55000}},                   // beyond eta 4
};
static const struct truth truth = {PARTICLES, COUNT_OF(hits), particles, hits, .is_of_acts = false};

static void set_up(void)
{
    geometry = geometry_read("tests/data/format-1.geometry", NULL, &failure);
    ASSERT_WORKS(geometry);
    const uint64_t *ids = geometry->modules->id;
    for (int p = 0; p <= PARTICLES; p++)
        for (int l = 0; l < LAYERS; l++)
            hits[p * LAYERS + l] = (struct truth_hit){ids[l], p, .position = {10 * l, 10 * p, 0}};
    hits[2 * LAYERS + 3].module = ids[STRIP_MODULE];
    hits[3 * LAYERS + 3].module = ids[2];
}

static void tear_down(void)
{
    geometry_free(geometry);
}

static const struct {
    uint32_t count;
    float x[5], y[5], z[5];
    int matched, found, found_3;
} cases[] = {
    {4, {0, 10, 20, 30}, {10, 10, 10, 10}, {0}, 1, 1, 1},
    {4, {0, 10, 20, 30}, {10, 10, 10, 30}, {0}, 1, 1, 1},         // three of four
    {5, {0, 10, 20, 30, 0}, {10, 10, 10, 30, 30}, {0}, 0, 0, 0},  // three of five
    {5, {0, 10, 20, 30, 30}, {10, 10, 10, 30, 30}, {0}, 1, 1, 1}, // a repeated hit counts once
    {3, {0, 10, 10}, {10, 10, 10}, {0}, 0, 0, 0},
    {3, {0, 10, 20}, {10, 10, 20}, {0}, 0, 0, 0},
    {3, {-1, 11, 20}, {10, 10, 10}, {0, 0, 1}, 1, 1, 1}, // just near enough
    {3, {0, 10, 20}, {10, 10, 10}, {0, 0, 1.01F}, 0, 0, 0},
    {4, {0, 10, 20, 30}, {0, 0, 0, 0}, {0}, 0, 0, 0}, // noise is no particle
    {3, {0, 10, 20}, {20, 20, 20}, {0}, 1, 0, 1},
    {3, {10, 20, 30}, {20, 20, 20}, {0}, 0, 0, 0}, // a strip's hit is nobody's
    {3, {0, 10, 20}, {40, 40, 40}, {0}, 1, 0, 0},  // true, but no target
};

START_TEST(one_seed)
{
    const struct seed_hits seeds = {1, (const uint32_t[]){0, cases[_i].count}, cases[_i].x, cases[_i].y, cases[_i].z};
    struct score score = {0};
    ASSERT_WORKS(score_event(geometry, &truth, &seeds, SCORE_DEFAULT_MIN_PT, &score, &failure));
    ck_assert(score.seeds == 1 && score.targets == 1 && score.targets_3 == 3);
    ck_assert_uint_eq(score.matched_seeds, cases[_i].matched);
    ck_assert_uint_eq(score.found, cases[_i].found);
    ck_assert_uint_eq(score.found_3, cases[_i].found_3);
}

START_TEST(rates_add_up_over_events)
{
    const float x[] = {0, 10, 20, 10, 20, 30, 0, 10, 20, 0, 10, 20}, z[12] = {0};
    const float y[] = {10, 10, 10, 10, 10, 10, 40, 40, 40, 10, 20, 30};
    const struct seed_hits seeds = {4, (const uint32_t[]){0, 3, 6, 9, 12}, x, y, z}, none = {0};
    struct score score = {0};
    ck_assert_double_eq(score_rates(&score).fake_rate, 0);
    ASSERT_WORKS(score_event(geometry, &truth, &seeds, 500, &score, &failure));
    ASSERT_WORKS(score_event(geometry, &truth, &none, 500, &score, &failure));
    struct score_rates rates = score_rates(&score);
    ck_assert_double_eq(rates.efficiency, 2 / 4.0);
    ck_assert_double_eq(rates.efficiency_3, 2 / 8.0);
    ck_assert_double_eq(rates.fake_rate, 1 / 4.0);
    ck_assert_double_eq(rates.duplicate_rate, 1 / 3.0);
}

START_TEST(a_truth_that_does_not_fit_is_refused)
{
    struct score score = {0};
    if (_i)
        hits[5].module = 12345;
    else
        hits[5].particle = TRUTH_UNKNOWN;
    ck_assert(!score_event(geometry, &truth, &(struct seed_hits){0}, 1000, &score, &failure));
    ASSERT_CONTAINS(failure.message, _i ? "module 12345" : "lacks the hit at 10, 10, 0");
    ck_assert_uint_eq(score.targets_3, 0);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("score");
    TCase *group = test_case(suite, "score");
    tcase_add_checked_fixture(group, set_up, tear_down);
    tcase_add_loop_test(group, one_seed, 0, COUNT_OF(cases));
    tcase_add_test(group, rates_add_up_over_events);
    tcase_add_loop_test(group, a_truth_that_does_not_fit_is_refused, 0, 2);
    return suite;
}
