#include "tests/unit/engine/engine_fixture.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/error.h"
#include "server/config/detector_files.h"
#include "tests/unit/engine/lanes/backend.h"

// Several threads, so that the CPU's passes hold several events on any machine.
#define SMALL_ENGINE "slots=1 cpu-threads=3 batch-events=4 arena-mb=24 input-mb=16 output-mb=4"

static void apply_settings(struct engine_config *config, const char *settings)
{
    char setting[64];
    struct engine_error error;
    for (int length = 0; settings && sscanf(settings, "%63s%n", setting, &length) == 1; settings += length)
        EXPECT(feed_setting(config, setting, &error), "%s", error.message);
}

struct engine_config engine_fixture_config(const char *settings)
{
    struct engine_config config;
    engine_config_defaults(&config, ENGINE_BACKEND_CPU);
    apply_settings(&config, SMALL_ENGINE);
    apply_settings(&config, settings);
    return config;
}

size_t config_row(const char *name)
{
    size_t count, row = 0;
    const struct engine_setting *settings = engine_settings(&count);
    while (row < count && strcmp(settings[row].name, name) != 0)
        row++;
    EXPECT(row < count, "the engine has no setting named %s", name);
    return row;
}

double config_value(const struct engine_config *config, const char *name)
{
    return config->values[config_row(name)];
}

static const char *wanted_back_end(void)
{
    const char *name = getenv("GBTS_TEST_BACKEND");
    return name && *name ? name : NULL;
}

// That of ON_DEVICE: the one that is wanted, or else the first that was built.
static enum engine_backend device_back_end(void)
{
    enum engine_backend backend = 0;
    struct engine_error error;
    if (!wanted_back_end()) {
        while (!engine_backend_facts(backend).is_built)
            backend++;
    } else if (!engine_backend_find(wanted_back_end(), &backend, &error)) {
        fprintf(stderr, "GBTS_TEST_BACKEND: %s\n", error.message);
        exit(EXIT_FAILURE);
    }
    return backend;
}

static bool gpu_runs(void)
{
    struct engine_config config;
    struct engine_error error = {"this program was built with no back end for a GPU"};
    engine_config_defaults(&config, device_back_end());
    config.spares_cpu = true;
    engine_config_set(&config, "slots", 1, &error);
    engine_config_set(&config, "arena-mb", 1, &error);
    struct engine *engine = config.backend == ENGINE_BACKEND_CPU ? NULL : engine_create(&config, &error);
    if (!engine) {
        test_skip("the engine's tests on the GPU", error.message);
        return false;
    }
    engine_destroy(engine);
    return true;
}

static void add_tests(TCase *group, const TTest *test, bool with_lanes)
{
    static int first = ON_CPU, end;
    if (end == 0) {
        first = wanted_back_end() && device_back_end() != ENGINE_BACKEND_CPU ? ON_DEVICE : ON_CPU;
        bool with_device = first == ON_DEVICE || (!wanted_back_end() && gpu_runs());
        end = ON_DEVICE + with_device;
        // A context does not survive a fork, and a new one takes longer than most tests.
        if (with_device && setenv("CK_FORK", "no", 1) != 0)
            abort();
        sample_geometry(); // once, before any fork
    }
    for (int back_end = first; back_end < end; back_end++)
        if (with_lanes || back_end != ON_LANES)
            tcase_add_loop_test(group, test, back_end, back_end + 1);
}

void add_on_back_ends(TCase *group, const TTest *test)
{
    add_tests(group, test, true);
}

void add_on_cpu_and_device(TCase *group, const TTest *test)
{
    add_tests(group, test, false);
}

struct engine_fixture engine_fixture_on(struct engine *engine, struct setup setup)
{
    struct engine_error error;
    struct engine_fixture fixture = {.geometry = setup.geometry ? setup.geometry : sample_geometry(), .engine = engine};
    fixture.detector = detector_from_messages(engine, fixture.geometry, setup.conditions, &error);
    EXPECT(fixture.detector, "%s", error.message);
    fixture.slot = engine_get_slot(engine, 0);
    return fixture;
}

struct engine_fixture engine_fixture_open(int back_end, struct setup setup)
{
    struct engine_error error;
    struct engine_config config = engine_fixture_config(setup.settings);
    config.backend = back_end == ON_DEVICE ? device_back_end() : ENGINE_BACKEND_CPU;
    struct engine *engine = (back_end == ON_LANES ? lanes_engine_create : engine_create)(&config, &error);
    EXPECT(engine, "%s", error.message);
    struct engine_fixture fixture = engine_fixture_on(engine, setup);
    fixture.back_end = (enum back_end)back_end;
    return fixture;
}

void engine_fixture_close(struct engine_fixture *fixture)
{
    engine_detector_destroy(fixture->detector);
    engine_destroy(fixture->engine);
}

static bool load_column(struct engine_slot *slot, struct engine_column *column, const void *values, size_t length,
                        size_t value_bytes)
{
    return feed_column(slot, column, values, length, value_bytes) != NULL;
}

static bool load_points(struct engine_slot *slot, const struct points *points, struct engine_event *event)
{
    size_t count = points->count;
    return load_column(slot, &event->point_module, points->module, count, sizeof *points->module) &&
           load_column(slot, &event->point_x, points->x, count, sizeof(float)) &&
           load_column(slot, &event->point_y, points->y, count, sizeof(float)) &&
           load_column(slot, &event->point_z, points->z, count, sizeof(float)) &&
           load_column(slot, &event->point_width, points->width, points->with_widths ? count : 0, sizeof(float));
}

static bool load(const struct engine_fixture *fixture, const struct input *inputs, size_t count,
                 struct engine_event *events)
{
    engine_slot_reset(fixture->slot);
    if (fixture->back_end == ON_LANES)
        lanes_poison(fixture->slot);
    for (size_t i = 0; i < count; i++) {
        const struct input *input = &inputs[i];
        events[i] = (struct engine_event){.detector = fixture->detector, .options = &input->options};
        if (input->dense && !feed_dense_cells(fixture->slot, input->cells, fixture->geometry, &events[i]))
            return false;
        if (input->cells && !input->dense &&
            !feed_cells(fixture->slot, input->cells, input->compact ? fixture->geometry : NULL, &events[i]))
            return false;
        if (input->points && !load_points(fixture->slot, input->points, &events[i]))
            return false;
    }
    return true;
}

#define DOES_NOT_FIT "the events do not fit the input buffer, or the compact form"

bool engine_fixture_try(const struct engine_fixture *fixture, const struct input *inputs, size_t count,
                        struct engine_result *results, struct engine_error *error)
{
    struct engine_event events[MAX_BATCH];
    if (count > MAX_BATCH || !load(fixture, inputs, count, events))
        return error_set(error, DOES_NOT_FIT);
    return engine_run(fixture->slot, events, count, results, NULL, error);
}

void engine_fixture_load(const struct engine_fixture *fixture, const struct input *inputs, size_t count,
                         struct engine_event *events)
{
    EXPECT(load(fixture, inputs, count, events), DOES_NOT_FIT);
}

void engine_fixture_launch(const struct engine_fixture *fixture, const struct engine_event *events, size_t count,
                           struct engine_result *results)
{
    struct engine_error error;
    EXPECT(engine_run(fixture->slot, events, count, results, NULL, &error), "%s", error.message);
}

void engine_fixture_run(const struct engine_fixture *fixture, const struct input *inputs, size_t count,
                        struct engine_result *results)
{
    struct engine_error error;
    EXPECT(engine_fixture_try(fixture, inputs, count, results, &error), "%s", error.message);
}

struct engine_result engine_fixture_result(const struct engine_fixture *fixture, struct input input)
{
    struct engine_result result;
    engine_fixture_run(fixture, &input, 1, &result);
    EXPECT(result.status == ENGINE_OK, "%s", result.message);
    return result;
}

struct snapshot *engine_fixture_snapshot(const struct engine_fixture *fixture, struct input input)
{
    struct engine_result result = engine_fixture_result(fixture, input);
    struct snapshot *snapshot = snapshot_take(&result);
    EXPECT(snapshot, "out of memory");
    return snapshot;
}

uint64_t engine_fixture_reruns(const struct engine_fixture *fixture)
{
    struct engine_info info;
    engine_get_info(fixture->engine, &info);
    return info.reruns;
}

uint32_t seed_hit_count(const struct engine_seeds *seeds, uint32_t seed)
{
    return seeds->hit_start[seed + 1] - seeds->hit_start[seed];
}

bool seed_is_among(const struct engine_seeds *seeds, uint32_t seed, const struct engine_seeds *others)
{
    uint32_t hits = seed_hit_count(seeds, seed), first = seeds->hit_start[seed];
    for (uint32_t other = 0; other < others->count; other++) {
        bool same = others->q_over_pt[other] == seeds->q_over_pt[seed] && others->chi2[other] == seeds->chi2[seed] &&
                    (hits <= 4 || others->quality[other] == seeds->quality[seed]) &&
                    seed_hit_count(others, other) == hits;
        for (uint32_t i = 0, at = others->hit_start[other]; same && i < hits; i++, at++)
            same = others->hit_x[at] == seeds->hit_x[first + i] && others->hit_y[at] == seeds->hit_y[first + i] &&
                   others->hit_z[at] == seeds->hit_z[first + i];
        if (same)
            return true;
    }
    return false;
}

// By Cholesky's decomposition.
void expect_sound_covariances(const struct engine_seeds *seeds)
{
    const float *value = seeds->covariance;
    for (uint32_t seed = 0; seed < seeds->count; seed++) {
        double root[5][5];
        for (int row = 0; row < 5; row++) {
            for (int column = 0; column <= row; column++) {
                double rest = *value++;
                for (int i = 0; i < column; i++)
                    rest -= root[row][i] * root[column][i];
                EXPECT(isfinite(rest) && (column < row || rest > 0), "seed %u has a bad covariance in row %d", seed,
                       row);
                root[row][column] = column < row ? rest / root[column][column] : sqrt(rest);
            }
        }
    }
}

void expect_failure(const struct engine_result *result, enum engine_status status, const char *words)
{
    EXPECT(result->status == status && strstr(result->message, words),
           "expected status %d with \"%s\", but got %d with \"%s\"", status, words, result->status, result->message);
    EXPECT(memcmp(&result->counts, &(struct engine_counts){0}, sizeof result->counts) == 0 && !result->seeds.count &&
               !result->seeds.hit_start && !result->measurements.count && !result->measurements.module,
           "\"%s\" came with counts or columns", result->message);
}
