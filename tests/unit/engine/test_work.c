// Work is counted before it is done, is billed, and can be stopped.
#include <stdio.h>

#include "client/toolkit/detector/builtin.h"
#include "kernels/host/state.h"
#include "tests/unit/engine/mixed_batch.h"
#include "tests/unit/engine/wear.h"

static struct engine_result run_with(const struct engine_fixture *fixture, const struct input *input,
                                     enum engine_effort effort)
{
    struct engine_event event;
    struct engine_result result;
    engine_fixture_load(fixture, input, 1, &event);
    event.effort = effort;
    engine_fixture_launch(fixture, &event, 1, &result);
    return result;
}

// These events are so small that, with any effort, the stages themselves meet max-work.
static uint32_t least_max_work(const struct engine_fixture *fixture, const struct input *input)
{
    uint32_t refused = 1, served = 1000000;
    while (refused + 1 < served) {
        uint32_t middle = fixture->engine->resources.max_work = (refused + served) / 2;
        *(run_with(fixture, input, ENGINE_CHEAP_ONLY).status == ENGINE_OK ? &served : &refused) = middle;
    }
    fixture->engine->resources.max_work = served;
    return served;
}

// It frees the cells.
static void expect_exact_counts(int back_end, struct setup setup, struct event_cells cells)
{
    // Bridges need the edges, so what they add cannot be counted ahead. Three layers have none.
    struct points cone = sample_cone(45, 0.03, 2), three_layers = cone;
    three_layers.count = cone.count / 5 * 3;
    const struct {
        struct input input;
        const char *stage;
    } trials[] = {
        {{.cells = &cells, .options.min_pt = 700}, "counting pairs of nodes"},
        {{.cells = &cells, .options = {.min_hits = 3, .min_pt = 700}}, "counting pairs of nodes"},
        {{.points = &three_layers}, "counting pairs of edges"},
        {{.points = &cone}, "sieving edges"},
        {{.points = &three_layers, .options = {.region_count = 1, .regions = {{0.3F, 0.31F, -1, 1, -1, 1}}}},
         "counting pairs"},
    };
    struct engine_fixture cpu = engine_fixture_open(ON_CPU, setup), fixture = engine_fixture_open(back_end, setup);
    for (size_t i = 0; i < COUNT_OF(trials); i++) {
        const struct input *input = &trials[i].input;
        fixture.engine->resources.max_work = least_max_work(&cpu, input);
        struct snapshot *uncounted = engine_fixture_snapshot(&cpu, *input);
        struct engine_result result = run_with(&fixture, input, ENGINE_KNOWN_COSTLY);
        EXPECT(snapshot_matches(uncounted, &result), "trial %zu differs. %s", i, result.message);
        free(uncounted);
        fixture.engine->resources.max_work--;
        result = run_with(&fixture, input, ENGINE_KNOWN_COSTLY);
        expect_failure(&result, ENGINE_WORK_LIMIT, trials[i].stage);
    }
    engine_fixture_close(&fixture);
    engine_fixture_close(&cpu);
    points_free(&cone);
    event_cells_free(&cells);
}

START_TEST(counting_gives_the_very_steps_that_the_stages_take)
{
    expect_exact_counts(_i, (struct setup){0}, sample_collisions(20, 1));
    struct wear *wear = wear_create(sample_geometry());
    expect_exact_counts(_i, (struct setup){.conditions = &wear->conditions}, wear_collisions(wear, 20, 1));
    wear_free(wear);
}
END_TEST

START_TEST(a_costly_event_is_served_unless_only_cheap_ones_are_wanted)
{
    struct mixed_batch mixed;
    mixed_batch_open(&mixed, _i, "arena-mb=64");
    struct points cone = sample_cone(200, 0.02, 3);
    const struct input input = {.points = &cone};
    mixed_batch_load(&mixed, input)->effort = ENGINE_CHEAP_ONLY;
    struct engine_result tried = mixed_batch_run(&mixed);
    expect_failure(&tried, ENGINE_COSTLY, "far more work");
    struct engine_result result = mixed_batch_result(&mixed, input);
    ck_assert(result.status == ENGINE_OK && result.seeds.count > 0 && tried.work > 0 && result.work > 2 * tried.work);
    struct snapshot *served = snapshot_take(&result);
    mixed_batch_load(&mixed, input)->effort = ENGINE_KNOWN_COSTLY;
    result = mixed_batch_run(&mixed);
    ck_assert(snapshot_matches(served, &result));
    free(served);
    points_free(&cone);
    mixed_batch_close(&mixed);
}
END_TEST

// In 3 T, `inclined` has ten times the edges that TrackML's detector would have, and its first events count as costly.
START_TEST(a_dense_detector_is_learned_but_a_burst_is_not)
{
    struct failure failure;
    Gbts__Geometry *geometry = builtin_geometry(BUILTIN_INCLINED, &failure);
    EXPECT(geometry, "%s", failure.message);
    struct engine_fixture fixture = engine_fixture_open(ON_CPU, (struct setup){"arena-mb=128", geometry, NULL});
    struct event_cells cells[] = {sample_collisions_in(geometry, sample_simulation(240, 1)),
                                  sample_collisions_in(geometry, sample_simulation(250, 2))};
    const struct input inputs[] = {{.cells = &cells[0]}, {.cells = &cells[1]}};
    ck_assert_int_eq(run_with(&fixture, &inputs[0], ENGINE_CHEAP_ONLY).status, ENGINE_COSTLY);
    for (int i = 0; i < 3; i++)
        ck_assert_int_eq(run_with(&fixture, &inputs[0], ENGINE_KNOWN_COSTLY).status, ENGINE_OK);
    uint64_t reruns = engine_fixture_reruns(&fixture);
    ck_assert_int_eq(run_with(&fixture, &inputs[1], ENGINE_CHEAP_ONLY).status, ENGINE_OK);
    ck_assert_uint_eq(engine_fixture_reruns(&fixture), reruns);
    engine_fixture_close(&fixture);
    event_cells_free(&cells[0]);
    event_cells_free(&cells[1]);
    gbts__geometry__free_unpacked(geometry, NULL);

    fixture = engine_fixture_open(ON_CPU, (struct setup){.settings = "arena-mb=64"});
    struct points burst = sample_cone(200, 0.02, 3);
    ck_assert_int_eq(run_with(&fixture, &(struct input){.points = &burst}, ENGINE_KNOWN_COSTLY).status, ENGINE_OK);
    ck_assert(fixture.detector->densities.edges == 2);
    points_free(&burst);
    engine_fixture_close(&fixture);
}
END_TEST

// Too many nodes in one bucket, too many pairs of nodes, and too many pairs of edges. Each would be 2e9 steps or more.
START_TEST(a_refusal_costs_less_than_ten_usual_events)
{
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){.settings = "arena-mb=128"});
    struct event_cells cells = sample_collisions(200, 1);
    struct engine_result usual = run_with(&fixture, &(struct input){.cells = &cells}, ENGINE_CHEAP_ONLY);
    ck_assert_int_eq(usual.status, ENGINE_OK);
    struct points cones[] = {sample_cone(30000, 0.001, 1), sample_cone(27000, 0.04, 1), sample_cone(2000, 0.05, 1)};
    const char *stages[] = {"ordering nodes", "counting pairs of nodes", "counting pairs of edges"};
    for (size_t i = 0; i < COUNT_OF(cones); i++) {
        struct engine_result result = run_with(&fixture, &(struct input){.points = &cones[i]}, ENGINE_ANY_EFFORT);
        expect_failure(&result, ENGINE_WORK_LIMIT, stages[i]);
        ck_assert_uint_lt(result.work, 10 * usual.work);
        points_free(&cones[i]);
    }
    event_cells_free(&cells);
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(a_stopped_event_does_not_start)
{
    struct mixed_batch mixed;
    mixed_batch_open(&mixed, _i, NULL);
    const bool stop = true;
    mixed_batch_load(&mixed, (struct input){.cells = &mixed.ordinary[0]})->stop = &stop;
    struct engine_result result = mixed_batch_run(&mixed);
    expect_failure(&result, ENGINE_STOPPED, "stopped");
    ck_assert_uint_eq(result.work, 0);
    mixed_batch_close(&mixed);
}
END_TEST

static enum stage stopping_stage;
static bool stop_flag;
static struct tally after_stop;

static void stop_at_stage(const struct event *event, enum stage stage)
{
    bool stops_here = stage == stopping_stage;
    stop_flag |= stops_here;
    cpu_run_stage(event, stage);
    if (stops_here)
        after_stop = *event->tally;
}

static struct backend *open_stopping_backend(const struct resources *resources, struct engine_error *error)
{
    return threaded_backend_open(resources, stop_at_stage, error);
}

START_TEST(on_the_cpu_an_event_stops_within_any_stage)
{
    struct engine_config config = engine_fixture_config("arena-mb=64");
    struct engine_error error;
    struct engine *engine = engine_create_on(&config, open_stopping_backend, &error);
    EXPECT(engine, "%s", error.message);
    struct engine_fixture fixture = engine_fixture_on(engine, (struct setup){0});
    struct points cone = sample_cone(100, 0.02, 3);
    const struct input input = {.points = &cone, .options = {.with_vertices = true, .max_d0 = 5}};
    stopping_stage = STAGE_COUNT;
    const struct engine_counts whole = engine_fixture_result(&fixture, (struct input){.points = &cone}).counts;
    for (stopping_stage = STAGE_POINTS; stopping_stage < STAGE_OUTPUT; stopping_stage++) {
        struct engine_event event;
        struct engine_result result;
        engine_fixture_load(&fixture, &input, 1, &event);
        event.effort = ENGINE_KNOWN_COSTLY;
        event.stop = &stop_flag;
        stop_flag = false;
        engine_fixture_launch(&fixture, &event, 1, &result);
        expect_failure(&result, ENGINE_STOPPED, "stopped");
        if (stopping_stage == STAGE_COUNT_CONNECTIONS || stopping_stage == STAGE_EDGES)
            ck_assert_uint_lt(after_stop.edges, whole.edges / 10);
        if (stopping_stage == STAGE_CONNECTIONS)
            ck_assert_uint_lt(after_stop.neighbour_lists, whole.connections / 100);
        if (stopping_stage == STAGE_CHAINS)
            ck_assert_uint_eq(after_stop.tracks, 0);
    }
    points_free(&cone);
    engine_fixture_close(&fixture);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("work");
    TCase *group = test_case(suite, "work");
    add_on_back_ends(group, counting_gives_the_very_steps_that_the_stages_take);
    add_on_back_ends(group, a_costly_event_is_served_unless_only_cheap_ones_are_wanted);
    add_on_cpu_and_device(group, a_refusal_costs_less_than_ten_usual_events);
    tcase_add_test(group, a_dense_detector_is_learned_but_a_burst_is_not);
    add_on_back_ends(group, a_stopped_event_does_not_start);
    tcase_add_test(group, on_the_cpu_an_event_stops_within_any_stage);
    return suite;
}
