#include "tests/service/physics/study.h"

#include <stdio.h>

#include "tests/support/scratch.h"

struct test_daemon *study_start_daemon(const struct study *study)
{
    const struct path control = scratch(STUDY_CONTROL);
    const char *arguments[6] = {"--control", control.text}, **next = arguments + 2;
    if (*study->conditions) {
        *next++ = "--conditions";
        *next++ = study->conditions;
    }
    *next = study->setting;
    return test_daemon_start(study->geometry, arguments);
}

json_t *study_run(const struct study *study, const char *request, const char *targets)
{
    char seeds[PATH_MAX];
    test_scratch_path(STUDY_SEEDS, seeds, sizeof seeds);
    const char *first = study->events[0], *second = *study->events[1] ? study->events[1] : NULL;
    struct test_daemon *daemon = study->daemon ? study->daemon : study_start_daemon(study);
    GBTSCTL(0, "seed", "--server", test_daemon_endpoint(daemon), "--timeout=300", "--covariance", request, "-o", seeds,
            first, second);
    if (!study->daemon)
        test_daemon_stop(daemon);
    struct printed printed = GBTSCTL(0, "validate", "--geometry", study->geometry, "--seeds", seeds, "--json",
                                     targets ? targets : "--min-pt=1000", first, second);
    json_t *report = json_line(printed.out, 0);
    ck_assert_int_eq(json_object_set_new(report, "request", json_string(request)), 0);
    return report;
}

void assert_figure(const json_t *report, const char *name, double min, double max)
{
    double value = json_number_at(report, name);
    ck_assert_msg(value >= min && value <= max, "with %s, %s is %g, outside %g to %g",
                  json_string_value(json_object_get(report, "request")), name, value, min, max);
}

void assert_scores(const struct study *study, const struct score_limits *limits)
{
    ck_assert_msg(limits->efficiency > 0 && limits->efficiency_3 > 0, "a limit of 0 on an efficiency cannot fail");
    json_t *report = study_run(study, limits->request, limits->targets);
    assert_figure(report, "efficiency", limits->efficiency, 1);
    assert_figure(report, "efficiency_3", limits->efficiency_3, 1);
    assert_figure(report, "fake_rate", 0, limits->fake_rate);
    assert_figure(report, "duplicate_rate", 0, limits->duplicate_rate);
    json_decref(report);
}

void assert_parameters(const json_t *report, double min_pull_width, double max_pull_width)
{
    assert_figure(report, "right_charge", 0.99, 1);
    for (const char *const *parameter = (const char *const[]){"q_over_pt", "phi", "eta", "z0", "d0", NULL}; *parameter;
         parameter++) {
        char name[64];
        snprintf(name, sizeof name, "%s_resolution", *parameter);
        double max_bias = json_number_at(report, name) / 5;
        snprintf(name, sizeof name, "%s_bias", *parameter);
        assert_figure(report, name, -max_bias, max_bias);
        snprintf(name, sizeof name, "%s_pull_width", *parameter);
        assert_figure(report, name, min_pull_width, max_pull_width);
    }
}
