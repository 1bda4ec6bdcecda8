// The stages keep to the buffers that they declare, and a sanitized build sees where each one ends.
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels/device/buffer_table.h"
#include "kernels/host/state.h"
#include "tests/unit/engine/engine_fixture.h"
#include "tests/unit/engine/wear.h"

#ifdef WITH_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#endif

static stage_runner *watcher;
static uint32_t stages_seen;

static void run_watched(const struct event *event, enum stage stage)
{
    stages_seen |= event->stages & 1U << stage;
    watcher(event, stage);
}

static struct backend *open_backend(const struct resources *resources, struct engine_error *error)
{
    return threaded_backend_open(resources, run_watched, error);
}

// Worn cells with a crowded module, and space points, with and without counting first.
static void run_every_stage(stage_runner *runner)
{
    watcher = runner;
    struct engine_config config = engine_fixture_config(NULL);
    struct engine_error error;
    struct engine *engine = engine_create_on(&config, open_backend, &error);
    EXPECT(engine, "%s", error.message);
    struct wear *wear = wear_create(sample_geometry());
    struct event_cells cells = wear_collisions(wear, 5, 1);
    struct engine_fixture fixture = engine_fixture_on(engine, (struct setup){.conditions = &wear->conditions});
    uint64_t crowded = sample_module(ENGINE_LAYER_BARREL, 0);
    ck_assert(!wear_is_off(wear, crowded));
    cells_add_block(&cells, crowded, 0, 0, 80, 80);
    for (uint32_t piece = 0; piece < 400; piece++)
        cells_add_block(&cells, crowded, 100 + 5 * (piece / 10), 3 * (piece % 10), 1, 2);
    struct points cone = sample_cone(20, 0.02, 1);
    const struct input inputs[] = {
        {.cells = &cells, .options = {.with_cells = true, .with_covariance = true}},
        {.cells = &cells, .options = {.min_hits = 3, .with_residuals = true, .trial = &(struct engine_calibration){0}}},
        {.cells = &cells, .options = {.with_measurements = true, .with_position_errors = true}},
        {.cells = &cells, .options.clusters_only = true},
        {.cells = &cells, .options = {.with_vertices = true, .near_vertices = 2, .min_pt = 400, .max_d0 = 20}},
        {.cells = &cells, .options = {.with_all_measurements = true, .with_vertices = true}},
        {.cells = &cells, .dense = true, .options.max_d0 = 5},
        {.points = &cone}};
    for (size_t i = 0; i < 2 * COUNT_OF(inputs); i++) {
        struct engine_event event;
        struct engine_result result;
        engine_fixture_load(&fixture, &inputs[i / 2], 1, &event);
        event.effort = i % 2 ? ENGINE_KNOWN_COSTLY : ENGINE_ANY_EFFORT;
        engine_fixture_launch(&fixture, &event, 1, &result);
        EXPECT(result.status == ENGINE_OK, "%s", result.message);
    }
    ck_assert_uint_eq(stages_seen, (1U << STAGE_COUNT) - 1);
    points_free(&cone);
    event_cells_free(&cells);
    engine_fixture_close(&fixture);
    wear_free(wear);
}

// All that the stages name, and which a stage may not change, is copied before it and compared after it.
static void compare_unwritten(const struct event *event, enum stage stage)
{
    size_t bytes[BUFFER_COUNT];
    char *before[BUFFER_COUNT] = {0};
    buffer_sizes(&event->capacity, bytes);
    for (uint32_t i = 0; i < BUFFER_COUNT; i++) {
        const char *buffer = buffer_address(&event->buffers, i);
        bool named = (buffer_uses()[i].stages & event->stages) >> stage & 1;
        EXPECT(named == (buffer != NULL), "%s is wrongly shown or hidden", buffer_uses()[i].name);
        if (named && !(buffer_uses()[i].writers >> stage & 1))
            before[i] = memcpy(zeroed(bytes[i], 1), buffer, bytes[i]);
    }
    cpu_run_stage(event, stage);
    for (uint32_t i = 0; i < BUFFER_COUNT; i++) {
        EXPECT(!before[i] || memcmp(before[i], buffer_address(&event->buffers, i), bytes[i]) == 0,
               "%s changes %s, which it says that it only reads", engine_stage_name(stage), buffer_uses()[i].name);
        free(before[i]);
    }
}

START_TEST(a_stage_sees_what_it_names_and_changes_only_what_it_writes)
{
    run_every_stage(compare_unwritten);
}
END_TEST

static struct {
    const char *begin, *end;
    uint32_t first, last;
} lives[BUFFER_COUNT];
static uint32_t sharing_pairs;

static void compare_lives(const struct event *event, enum stage stage)
{
    size_t bytes[BUFFER_COUNT];
    buffer_sizes(&event->capacity, bytes);
    if (stage == 0)
        memset(lives, 0, sizeof lives);
    uint32_t now = event->round * STAGE_COUNT + stage;
    for (uint32_t i = 0; i < BUFFER_COUNT; i++) {
        const char *buffer = buffer_address(&event->buffers, i);
        if (buffer && bytes[i] > 0)
            lives[i] = (__typeof__(*lives)){buffer, buffer + bytes[i], lives[i].begin ? lives[i].first : now, now};
    }
    for (uint32_t a = 0; stage + 1 == STAGE_COUNT && a < BUFFER_COUNT; a++) {
        for (uint32_t b = 0; b < a; b++) {
            bool share = lives[a].begin < lives[b].end && lives[b].begin < lives[a].end;
            EXPECT(!share || lives[a].last < lives[b].first || lives[b].last < lives[a].first,
                   "%s and %s are alive in the same memory", buffer_uses()[a].name, buffer_uses()[b].name);
            sharing_pairs += share;
        }
    }
    cpu_run_stage(event, stage);
}

START_TEST(buffers_share_memory_only_at_different_times)
{
    run_every_stage(compare_lives);
    ck_assert_uint_gt(sharing_pairs, 0);
}
END_TEST

#ifdef WITH_ADDRESS_SANITIZER
static void look_at_both_ends(const struct event *event, enum stage stage)
{
    size_t bytes[BUFFER_COUNT];
    buffer_sizes(&event->capacity, bytes);
    for (uint32_t i = 0; i < BUFFER_COUNT; i++) {
        char *buffer = buffer_address(&event->buffers, i);
        EXPECT(!buffer || (__asan_address_is_poisoned(buffer - 1) && !__asan_region_is_poisoned(buffer, bytes[i]) &&
                           __asan_address_is_poisoned(buffer + bytes[i])),
               "%s is not guarded while %s", buffer_uses()[i].name, engine_stage_name(stage));
    }
    cpu_run_stage(event, stage);
}

START_TEST(every_buffer_is_guarded_to_the_byte)
{
    run_every_stage(look_at_both_ends);
}
END_TEST

// The real stage then stores its edges past the end of their buffer.
static void overrun_the_edges(const struct event *event, enum stage stage)
{
    struct event shifted = *event;
    if (stage == STAGE_EDGES && event_has_stage(event, stage))
        shifted.buffers.edge_inner += event->capacity.edges - 1;
    cpu_run_stage(&shifted, stage);
}

START_TEST(a_planted_overrun_is_caught)
{
    FILE *report = tmpfile();
    ck_assert_ptr_nonnull(report);
    pid_t child = fork();
    if (child == 0) {
        dup2(fileno(report), STDERR_FILENO);
        run_every_stage(overrun_the_edges);
        _exit(0);
    }
    int status;
    ck_assert(waitpid(child, &status, 0) == child && status != 0);
    char text[4096] = "";
    ck_assert_int_gt(pread(fileno(report), text, sizeof text - 1, 0), 0);
    EXPECT(strstr(text, "use-after-poison") && strstr(text, "WRITE of size 4"), "%.1000s", text);
    fclose(report);
}
END_TEST
#endif

Suite *test_suite(void)
{
    Suite *suite = suite_create("buffers");
    TCase *group = test_case(suite, "buffers");
    tcase_add_test(group, a_stage_sees_what_it_names_and_changes_only_what_it_writes);
    tcase_add_test(group, buffers_share_memory_only_at_different_times);
#ifdef WITH_ADDRESS_SANITIZER
    tcase_add_test(group, every_buffer_is_guarded_to_the_byte);
    tcase_add_test(group, a_planted_overrun_is_caught);
#else
    test_skip("the guards between the arena's buffers", "this build has no address sanitizer");
#endif
    return suite;
}
