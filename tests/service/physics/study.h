// Seeds events through the real daemon, and holds the report of gbtsctl validate to limits.
#ifndef GBTS_TESTS_SERVICE_PHYSICS_STUDY_H
#define GBTS_TESTS_SERVICE_PHYSICS_STUDY_H

#include <limits.h>

#include "tests/support/command.h"
#include "tests/support/daemon.h"
#include "tests/support/runner.h"

// The paths of the conditions and of the second event may be empty.
struct study {
    char geometry[PATH_MAX], conditions[PATH_MAX];
    char events[2][PATH_MAX];
    const char *setting;        // one option of gbtsd, or NULL
    struct test_daemon *daemon; // NULL: each run starts its own
};

#define DEFAULT_REQUEST "--min-hits=4"
#define THREE_HITS "--min-hits=3"
// Names in the scratch folder.
#define STUDY_SEEDS "seeds.csv"
#define STUDY_CONTROL "control"

struct score_limits {
    const char *request; // one option of gbtsctl seed
    double efficiency, efficiency_3, fake_rate, duplicate_rate;
    const char *targets; // one option of gbtsctl validate, or NULL
};

// With the control socket STUDY_CONTROL.
struct test_daemon *study_start_daemon(const struct study *study);
// Leaves the seeds in STUDY_SEEDS. The caller releases the report.
json_t *study_run(const struct study *study, const char *request, const char *targets);

void assert_scores(const struct study *study, const struct score_limits *limits);
// The right charge for 99%, no bias beyond a fifth of the resolution, and the pulls' widths within the range.
void assert_parameters(const json_t *report, double min_pull_width, double max_pull_width);
void assert_figure(const json_t *report, const char *name, double min, double max);

#endif
