// What the engine's tests share: an engine with a detector, on each back end in turn.
#ifndef GBTS_TESTS_UNIT_ENGINE_ENGINE_FIXTURE_H
#define GBTS_TESTS_UNIT_ENGINE_ENGINE_FIXTURE_H

#include "tests/support/feed.h"
#include "tests/support/runner.h"
#include "tests/support/snapshot.h"
#include "tests/unit/engine/samples.h"

enum back_end {
    ON_CPU,
    ON_LANES,
    ON_DEVICE, // CUDA, HIP or SYCL
};

// Adds a loop test, whose _i is the back end. GBTS_TEST_BACKEND=cpu leaves the device out, and any other name leaves
// only that one, which then must work. With a device the program does not fork, so that its tests share one context.
void add_on_back_ends(TCase *group, const TTest *test);
// For a test that would take too long on the shuffled lanes.
void add_on_cpu_and_device(TCase *group, const TTest *test);

// All zero is the built-in detector, with one slot and small buffers.
struct setup {
    const char *settings; // "NAME=VALUE NAME=VALUE ..."
    const Gbts__Geometry *geometry;
    const Gbts__Conditions *conditions;
};

struct engine_fixture {
    enum back_end back_end;
    const Gbts__Geometry *geometry;
    struct engine *engine;
    struct engine_detector *detector;
    struct engine_slot *slot;
};

struct engine_config engine_fixture_config(const char *settings);
size_t config_row(const char *name);
double config_value(const struct engine_config *config, const char *name);
// It takes the engine over.
struct engine_fixture engine_fixture_on(struct engine *engine, struct setup setup);
struct engine_fixture engine_fixture_open(int back_end, struct setup setup);
void engine_fixture_close(struct engine_fixture *fixture);

// An event. With neither cells nor points it is empty.
struct input {
    const struct event_cells *cells;
    const struct points *points;
    bool compact, dense; // the second goes before the first
    struct engine_options options;
};

enum {
    MAX_BATCH = 40
};

// Asserts nothing, so any thread may call it. False, with the cause, if the input does not fit or the device fails.
bool engine_fixture_try(const struct engine_fixture *fixture, const struct input *inputs, size_t count,
                        struct engine_result *results, struct engine_error *error);
void engine_fixture_run(const struct engine_fixture *fixture, const struct input *inputs, size_t count,
                        struct engine_result *results);
// The event must succeed. The columns last until the fixture runs again.
struct engine_result engine_fixture_result(const struct engine_fixture *fixture, struct input input);
// The same, as a snapshot to be freed.
struct snapshot *engine_fixture_snapshot(const struct engine_fixture *fixture, struct input input);

// The two halves of engine_fixture_run, for a test that alters the events in between. They point at the inputs'
// options.
void engine_fixture_load(const struct engine_fixture *fixture, const struct input *inputs, size_t count,
                         struct engine_event *events);
void engine_fixture_launch(const struct engine_fixture *fixture, const struct engine_event *events, size_t count,
                           struct engine_result *results);

uint64_t engine_fixture_reruns(const struct engine_fixture *fixture);

uint32_t seed_hit_count(const struct engine_seeds *seeds, uint32_t seed);
// Whether one of the others has the same hits, fit and quality. The quality of a short track is left out, as it
// depends on the density of all nodes.
bool seed_is_among(const struct engine_seeds *seeds, uint32_t seed, const struct engine_seeds *others);

// Each is finite and positive definite.
void expect_sound_covariances(const struct engine_seeds *seeds);
// The result has that status, no counts or columns, and those words in its message.
void expect_failure(const struct engine_result *result, enum engine_status status, const char *words);

#endif
