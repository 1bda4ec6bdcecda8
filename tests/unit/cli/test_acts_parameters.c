// The parameters in the files for ACTS are sound, whatever the seed.
#include "client/toolkit/results/acts_parameters.h"
#include "tests/support/runner.h"

enum {
    Q_OVER_PT_VARIANCE = 0,
    PHI_Q_OVER_PT = 1,
    D0_Q_OVER_PT = 10,
    D0_PHI = 11,
};

static float q_over_pt, eta = 3.9F, zero;
// The standard deviations are 1e-3, 1e-2, 1e-3, 1 and 0.5.
static float triangle[COVARIANCE_VALUES] = {1e-6F, 0, 1e-4F, 0, 0, 1e-6F, 0, 0, 0, 1, 0, 0, 0, 0, 0.25F};
static const struct seed_columns seeds = {
    .q_over_pt = &q_over_pt, .phi = &zero, .eta = &eta, .z0 = &zero, .d0 = &zero, .covariance = triangle};

// By Gauss's elimination, on the values as a reader in single precision has them.
static void assert_positive_definite(const struct acts_parameters *track)
{
    double matrix[ACTS_PARAMETERS][ACTS_PARAMETERS];
    for (int i = 0; i < ACTS_PARAMETERS; i++) {
        for (int j = 0; j < ACTS_PARAMETERS; j++) {
            EXPECT(track->covariance[i][j] == track->covariance[j][i], "it is not symmetric");
            matrix[i][j] = (float)track->covariance[i][j];
        }
    }
    for (int pivot = 0; pivot < ACTS_PARAMETERS; pivot++) {
        EXPECT(matrix[pivot][pivot] > 0, "pivot %d is %g", pivot, matrix[pivot][pivot]);
        for (int i = pivot + 1; i < ACTS_PARAMETERS; i++)
            for (int j = pivot + 1; j < ACTS_PARAMETERS; j++)
                matrix[i][j] -= matrix[i][pivot] * matrix[pivot][j] / matrix[pivot][pivot];
    }
}

START_TEST(correlations_near_1_stay_under_it_at_a_small_price)
{
    q_over_pt = 1e-2F;
    for (int step = -100; step <= 100; step++) {
        float correlation = 1 + 1e-7F * (float)step;
        triangle[PHI_Q_OVER_PT] = 1e-5F * correlation;
        triangle[D0_Q_OVER_PT] = -5e-4F * correlation;
        triangle[D0_PHI] = -5e-3F * correlation;
        const struct acts_parameters track = acts_parameters_of(&seeds, 0);
        assert_positive_definite(&track);
        EXPECT_NEAR(track.covariance[0][0], 0.25, step < -50 ? 0 : 1e-5);
    }
}

START_TEST(without_a_field_the_momentum_is_finite)
{
    const struct acts_parameters track = acts_parameters_of(&seeds, 0);
    assert_positive_definite(&track);
    EXPECT_NEAR(1 / acts_q_over_pt(&seeds, 0), 1 / sqrtf(triangle[Q_OVER_PT_VARIANCE]), 1e-3);
    EXPECT_NEAR(track.values[ACTS_PARAMETERS - 1], 1 / coshf(eta), 1e-6);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("parameters for ACTS");
    TCase *group = test_case(suite, "parameters");
    tcase_add_test(group, correlations_near_1_stay_under_it_at_a_small_price);
    tcase_add_test(group, without_a_field_the_momentum_is_finite);
    return suite;
}
