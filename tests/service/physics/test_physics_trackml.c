// What the seeds of a real TrackML event must reach, with every setting at its default.
#include <string.h>

#include "tests/service/physics/study.h"

static struct study study;
static char detectors[PATH_MAX], small_event[PATH_MAX];

static void set_up(void)
{
    test_scratch_path("trackml.geometry", study.geometry, PATH_MAX);
    GBTSCTL(0, "geometry", detectors, "-o", study.geometry);
    *study.conditions = '\0';
}

// Each limit is at most two tracks worse than its figure in docs/physics.md and the README.
static const struct score_limits goals[] = {
    {DEFAULT_REQUEST, 0.996, 0.91, 0.0006, 0.0031, NULL},
    {"--triplets", 0.996, 0.91, 0.0015, 0.0295, NULL},
    {"--min-hits=3", 0.996, 0.99, 0.008, 0.0085, NULL},
};

START_TEST(the_scores_reach_their_goals)
{
    assert_scores(&study, &goals[_i]);
}

// TrackML's barrel has a Lorentz drift, which is a condition. Left out, it alone moves d0 by a fifth of the resolution.
START_TEST(the_parameters_match_the_truth)
{
    test_scratch_path("trackml.conditions", study.conditions, PATH_MAX);
    GBTSCTL(0, "conditions", "--geometry", study.geometry, "--learn-shifts", small_event, "-o", study.conditions);
    json_t *report = study_run(&study, DEFAULT_REQUEST, NULL);
    assert_parameters(report, 0.73, 1.08);
    assert_figure(report, "right_charge", 0.998, 1);
    assert_figure(report, "q_over_pt_resolution", 0, 4.5e-5);
    assert_figure(report, "phi_resolution", 0, 0.00182);
    assert_figure(report, "eta_resolution", 0, 0.00127);
    assert_figure(report, "z0_resolution", 0, 0.131);
    assert_figure(report, "d0_resolution", 0, 0.0505);
    json_decref(report);
}

static bool find_event(const char *cells_file, char prefix[PATH_MAX])
{
    if (!test_data_path(cells_file, prefix, PATH_MAX))
        return false;
    *strrchr(prefix, '-') = '\0';
    return true;
}

Suite *test_suite(void)
{
    if (!test_data_path("trackml/detectors.csv.gz", detectors, sizeof detectors) ||
        !find_event("trackml/event000021000-cells.csv.gz", study.events[0]) ||
        !find_event("trackml/event000000001-cells.csv.gz", small_event)) {
        test_skip("scores and parameters on TrackML", "GBTS_TEST_DATA does not hold its events");
        return NULL;
    }
    Suite *suite = suite_create("physics on TrackML");
    TCase *group = test_case(suite, "trackml");
    tcase_add_checked_fixture(group, set_up, NULL);
    tcase_add_loop_test(group, the_scores_reach_their_goals, 0, sizeof goals / sizeof *goals);
    tcase_add_test(group, the_parameters_match_the_truth);
    return suite;
}
