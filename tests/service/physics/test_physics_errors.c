// The errors that come with seeds and measurements suit a track fit.
#include <stdio.h>

#include "client/toolkit/detector/plane.h"
#include "client/toolkit/simulator/random.h"
#include "proto/module_table.h"
#include "tests/service/physics/sample.h"
#include "tests/support/scratch.h"

enum {
    PARAMETERS = 5
};

static struct failure failure;

static struct sheet read_sheet(const char *name)
{
    char *text = read_bytes(scratch(name).text, NULL);
    struct sheet sheet = sheet_parse(text);
    free(text);
    return sheet;
}

// By Gauss's elimination on the lower triangle, all in single precision.
static void assert_positive_definite(const struct sheet *sheet, size_t row, const char *const names[PARAMETERS],
                                     bool is_for_acts)
{
    float matrix[PARAMETERS][PARAMETERS];
    for (int i = 0; i < PARAMETERS; i++)
        for (int j = 0; j <= i; j++) {
            char column[64];
            if (is_for_acts && i == j)
                snprintf(column, sizeof column, "var_%s", names[i]);
            else
                snprintf(column, sizeof column, "cov_%s%s%s", names[i], is_for_acts ? "" : "_", names[j]);
            matrix[i][j] = (float)sheet_number(sheet, row, column);
        }
    for (int pivot = 0; pivot < PARAMETERS; pivot++) {
        EXPECT(matrix[pivot][pivot] > 0, "in row %zu, the pivot of %s is %g", row, names[pivot], matrix[pivot][pivot]);
        for (int i = pivot + 1; i < PARAMETERS; i++)
            for (int j = pivot + 1; j <= i; j++)
                matrix[i][j] -= matrix[i][pivot] / matrix[pivot][pivot] * matrix[j][pivot];
    }
}

static void shoot_slow_forward_tracks(struct sample *sample)
{
    enum {
        SHOTS = 400
    };
    struct shot_particle shots[SHOTS];
    struct random random = random_stream(5, 0);
    for (struct shot_particle *shot = shots; shot < shots + SHOTS; shot++) {
        *shot = (struct shot_particle){.charge = random_sign(&random)};
        shot->pt = random_between(&random, 100, 400);
        shot->eta = random_between(&random, 2.5, 4.5);
        shot->eta *= random_sign(&random);
        shot->phi = random_between(&random, -M_PI, M_PI);
    }
    struct simulator *simulator = simulator_create(sample->geometry, &failure);
    ASSERT_WORKS(simulator && simulator_shoot(simulator, NULL, shots, SHOTS, &sample->event, &failure));
    simulator_destroy(simulator);
    sample_write(sample);
}

static const struct {
    const char *detector;
    double material, field;
    const char *setting;
} heavy[] = {
    {BUILTIN_SMALL, 0.1, 2, NULL},
    {BUILTIN_SMALL, 1, 2, "--hit-error-scale=0.1"},
    {BUILTIN_SMALL, 0.3, 0, NULL},
    {BUILTIN_INCLINED, 0.3, 3, NULL},
};

START_TEST(slow_forward_tracks_in_heavy_layers_have_positive_covariances)
{
    struct sample sample = sample_of(heavy[_i].detector);
    sample.derivation.material = heavy[_i].material;
    sample.derivation.field = heavy[_i].field;
    sample.study.setting = heavy[_i].setting;
    sample_derive(&sample);
    shoot_slow_forward_tracks(&sample);
    struct test_daemon *daemon = study_start_daemon(&sample.study);
    const char *server = test_daemon_endpoint(daemon), *event = sample.study.events[0];
    struct sheet own = sheet_parse(
        GBTSCTL(0, "seed", "--server", server, "--timeout=300", "--min-pt=100", THREE_HITS, "--covariance", event).out);
    GBTSCTL(0, "seed", "--server", server, "--timeout=300", "--min-pt=100", THREE_HITS, "--format=acts", "--overwrite",
            "-o", scratch("acts").text, event);
    test_daemon_stop(daemon);
    struct sheet acts = read_sheet("acts/event000000000-seed-parameters.csv");
    ck_assert_uint_gt(acts.rows, 100);
    for (size_t row = 0; row < own.rows; row++)
        assert_positive_definite(&own, row, (const char *const[]){"q_over_pt", "phi", "eta", "z0", "d0"}, false);
    for (size_t row = 0; row < acts.rows; row++)
        assert_positive_definite(&acts, row, (const char *const[]){"d0", "z0", "phi", "theta", "qop"}, true);
    sheet_free(&own);
    sheet_free(&acts);
    sample_free(&sample);
}

// From the true hit of that module that is nearest to the measurement, along u and v.
static void find_residuals(const struct sample *sample, const struct sheet *clusters, size_t row, double residuals[2])
{
    uint64_t id = strtoull(sheet_text(clusters, row, "module"), NULL, 10);
    const struct vector point = {sheet_number(clusters, row, "x"), sheet_number(clusters, row, "y"),
                                 sheet_number(clusters, row, "z")};
    struct vector nearest = {INFINITY, 0, 0};
    const struct truth *truth = &sample->event.truth;
    for (const struct truth_hit *hit = truth->hits; hit < truth->hits + truth->hit_count; hit++) {
        const struct vector apart = vector_minus(point, VECTOR_OF(hit->true_point));
        if (hit->module == id && vector_length(apart) < vector_length(nearest))
            nearest = apart;
    }
    const struct plane plane = module_plane(sample->geometry, module_table_find(sample->geometry->modules, id));
    for (int axis = 0; axis < 2; axis++)
        residuals[axis] = vector_dot(nearest, plane.axis[axis]);
}

START_TEST(position_errors_are_the_size_of_the_residuals)
{
    static const char *const columns[] = {"position_var_u", "position_var_v", "var_u", "var_v"};
    static const double max_pull = 5; // beyond it lie merged clusters, and those that an edge has cut
    struct sample sample = sample_of(BUILTIN_SMALL);
    sample.simulation.collisions = 10;
    sample.simulation.noise = 0;
    sample_simulate(&sample);
    struct test_daemon *daemon = study_start_daemon(&sample.study);
    struct sheet clusters = sheet_parse(GBTSCTL(0, "cluster", "--server", test_daemon_endpoint(daemon), "--timeout=300",
                                                "--position-errors", sample.study.events[0])
                                            .out);
    test_daemon_stop(daemon);

    double squares[2][COUNT_OF(columns)] = {0}, counts[2] = {0}; // of short clusters, and of long ones
    for (size_t row = 0; row < clusters.rows; row++) {
        double residuals[2], pulls[COUNT_OF(columns)];
        find_residuals(&sample, &clusters, row, residuals);
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            pulls[i] = residuals[i % 2] / sqrt(sheet_number(&clusters, row, columns[i]));
        if (fmax(fabs(pulls[0]), fabs(pulls[1])) > max_pull)
            continue;
        bool is_long = sheet_number(&clusters, row, "width") > 0.5;
        counts[is_long]++;
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            squares[is_long][i] += pulls[i] * pulls[i];
    }
    ck_assert_double_gt(counts[0] + counts[1], 0.97 * (double)clusters.rows);
    ck_assert_double_gt(counts[1], 100);
    // Simulated charges vary little, so they place a long cluster better than a real sensor's would.
    for (int is_long = 0; is_long < 2; is_long++)
        for (int axis = 0; axis < 2; axis++)
            EXPECT_NEAR(sqrt(squares[is_long][axis] / counts[is_long]), 0.8, 0.35);
    ck_assert_double_lt(sqrt(squares[1][3] / counts[1]), 0.05); // var_v is the spread of the charge
    sheet_free(&clusters);
    sample_free(&sample);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("errors of seeds and measurements");
    TCase *group = test_case(suite, "errors");
    tcase_add_loop_test(group, slow_forward_tracks_in_heavy_layers_have_positive_covariances, 0, COUNT_OF(heavy));
    tcase_add_test(group, position_errors_are_the_size_of_the_residuals);
    return suite;
}
