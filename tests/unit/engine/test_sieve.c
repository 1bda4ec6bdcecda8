// The sieve compares slopes as codes of 15 bits. It may keep too many edges, but never too few.
#include "client/toolkit/simulator/random.h"
#include "kernels/seed/connections.h"
#include "tests/support/expect.h"
#include "tests/support/runner.h"

enum {
    GROUPS = 5,
    EDGES = GROUPS * TAU_GROUP,
    ROUNDS = 20000,
};

// Either way, from far under a code's step to past the last code.
static float any_slope(struct random *random)
{
    return (random_bits(random) % 2 ? 1.0F : -1.0F) * powf(10, (float)(11 * random_share(random) - 5));
}

START_TEST(a_window_holds_the_edges_within_it_and_few_others)
{
    struct random random = {1};
    struct tau_group groups[GROUPS];
    const struct event event = {.buffers.edge_taus = groups, .cuts.physics.max_kink_chi2 = 1};
    size_t inside = 0, outside = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        float tau = any_slope(&random), sigma = powf(10, (float)(-4 * random_share(&random))), taus[EDGES];
        const struct kink_model model = {.edge.tau = tau, .fieldless_scattering = sigma * sigma};
        float width = sigma * sqrtf(1 + tau * tau);
        uint32_t count = 1 + (uint32_t)(random_bits(&random) % MAX_TAU_SPAN);
        uint32_t first = (uint32_t)(random_bits(&random) % (EDGES - count + 1));
        memset(groups, 0xff, sizeof groups); // rubbish after the last edge
        for (uint32_t i = 0; i < first + count; i++) {
            taus[i] = i % 3 ? tau + width * (float)(4 * random_share(&random) - 2) : any_slope(&random);
            groups[i / TAU_GROUP].code[i % TAU_GROUP] = (uint16_t)tau_code(taus[i]);
        }
        uint32_t near = taus_near(&event, first, count, tau_window_of(&event, &model, (struct edge_bounds){0, 0}));
        ck_assert_uint_eq(near >> count, 0);
        for (uint32_t i = 0; i < count; i++) {
            float miss = fabsf(taus[first + i] - tau);
            bool is_far = miss > 1.01F * width + 0.002F * (1 + fabsf(tau)) && fabsf(tau) < 1e4F;
            EXPECT(near >> i & 1 ? !is_far : miss > width, "%g against %g +- %g", taus[first + i], tau, width);
            inside += miss <= width;
            outside += is_far;
        }
    }
    ck_assert(inside > ROUNDS && outside > ROUNDS);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("sieve");
    tcase_add_test(test_case(suite, "codes"), a_window_holds_the_edges_within_it_and_few_others);
    return suite;
}
