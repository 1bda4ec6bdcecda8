// At any limit an event is finished in full, or fails by name. Its neighbours never notice.
#include <stdio.h>

#include "kernels/host/state.h"
#include "tests/unit/engine/mixed_batch.h"

static struct snapshot *unconstrained(struct input input)
{
    struct engine_fixture cpu = engine_fixture_open(ON_CPU, (struct setup){.settings = "arena-mb=256 output-mb=32"});
    struct snapshot *snapshot = engine_fixture_snapshot(&cpu, input);
    engine_fixture_close(&cpu);
    return snapshot;
}

struct sweep {
    const char *setting;
    double first, factor;
    enum engine_status status;
};

// Raises the limit from where the event fails until it passes. Returns the reruns that the last try took.
static uint64_t sweep_limit(int back_end, struct input input, struct sweep sweep)
{
    struct snapshot *expected = unconstrained(input);
    uint64_t reruns = 0;
    bool passed = false;
    for (int step = 0; !passed; step++) {
        char setting[64];
        struct mixed_batch mixed;
        snprintf(setting, sizeof setting, "%s=%.0f", sweep.setting, sweep.first * pow(sweep.factor, step));
        mixed_batch_open(&mixed, back_end, setting);
        struct engine_result result = mixed_batch_result(&mixed, input);
        passed = result.status == ENGINE_OK;
        if (passed)
            EXPECT(step > 0 && snapshot_matches(expected, &result), "%s is no limit, or changes the result", setting);
        else
            expect_failure(&result, sweep.status, sweep.setting);
        reruns = engine_fixture_reruns(&mixed.fixture);
        mixed_batch_close(&mixed);
    }
    free(expected);
    return reruns;
}

START_TEST(many_cells_in_a_small_arena)
{
    struct event_cells cells = sample_collisions(25, 1);
    sweep_limit(_i, (struct input){.cells = &cells}, (struct sweep){"arena-mb", 2, 1.4, ENGINE_MEMORY_LIMIT});
    event_cells_free(&cells);
}
END_TEST

// Few points, but far more edges, neighbours and tracks than their number suggests.
START_TEST(a_dense_graph_is_run_again_with_larger_buffers)
{
    struct points cone = sample_cone(130, 0.03, 1);
    struct sweep sweep = {"arena-mb", 2, 1.4, ENGINE_MEMORY_LIMIT};
    ck_assert_uint_gt(sweep_limit(_i, (struct input){.points = &cone}, sweep), 0);
    points_free(&cone);
}
END_TEST

START_TEST(each_stage_keeps_to_the_work_limit)
{
    struct points cone = sample_cone(60, 0.015, 2);
    sweep_limit(_i, (struct input){.points = &cone}, (struct sweep){"max-work", 3e4, 3, ENGINE_WORK_LIMIT});
    points_free(&cone);
}
END_TEST

static struct event_cells lone_pixels(uint32_t count)
{
    struct event_cells cells = {0};
    for (uint32_t i = 0; i < count; i++)
        cells_add(&cells, sample_module(ENGINE_LAYER_END_CAP, i / 400), 2 * (i % 20), 2 * (i / 20 % 20), 1);
    return cells;
}

START_TEST(a_result_larger_than_the_output_buffer)
{
    struct event_cells cells = lone_pixels(30000);
    struct input input = {&cells, .options = {.clusters_only = true, .with_cells = true}};
    sweep_limit(_i, input, (struct sweep){"output-mb", 1, 2, ENGINE_MEMORY_LIMIT});
    event_cells_free(&cells);
}
END_TEST

START_TEST(results_that_fill_the_output_buffer_together)
{
    enum {
        EVENTS = 7
    };
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){.settings = "output-mb=1"});
    struct event_cells cells[EVENTS];
    struct input inputs[EVENTS];
    struct engine_result results[EVENTS];
    for (uint32_t i = 0; i < EVENTS; i++) {
        cells[i] = lone_pixels(i % 3 == 2 ? 100 + i : 9000 + 1000 * i);
        inputs[i] = (struct input){&cells[i], .options = {.clusters_only = true, .with_cells = i % 2}};
    }
    engine_fixture_run(&fixture, inputs, EVENTS, results);
    ck_assert_uint_gt(engine_fixture_reruns(&fixture), 0);
    for (uint32_t i = 0; i < EVENTS; i++) {
        struct snapshot *expected = unconstrained(inputs[i]);
        EXPECT(snapshot_matches(expected, &results[i]), "event %u differs. %s", i, results[i].message);
        free(expected);
        event_cells_free(&cells[i]);
    }
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(results_move_on_through_the_output_buffer_and_leave_all_of_it_to_a_large_one)
{
    enum {
        PIXELS = 1000,
        BUFFER_BYTES = 1 << 20
    };
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){.settings = "output-mb=1"});
    struct event_cells few = lone_pixels(PIXELS);
    const struct input small = {&few, .options.clusters_only = true};
    const char *first = (const char *)engine_fixture_result(&fixture, small).measurements.u;
    if (fixture.engine->backend->shares_host_memory)
        ck_assert_ptr_eq(engine_fixture_result(&fixture, small).measurements.u, first);
    fixture.engine->backend->shares_host_memory = false; // as on a card
    ptrdiff_t step = (const char *)engine_fixture_result(&fixture, small).measurements.u - first;
    ck_assert_int_gt(step, PIXELS);
    for (int turn = 0; engine_fixture_result(&fixture, small).measurements.u != (const float *)first; turn++)
        ck_assert_int_lt(turn * step, BUFFER_BYTES / 8);
    ck_assert_uint_eq(engine_fixture_reruns(&fixture), 0);

    struct event_cells many = lone_pixels((uint32_t)((ptrdiff_t)PIXELS * BUFFER_BYTES / step));
    const struct input large = {&many, .options = small.options};
    struct snapshot *expected = unconstrained(large);
    const struct engine_result result = engine_fixture_result(&fixture, large);
    ck_assert(snapshot_matches(expected, &result));
    ck_assert_uint_eq(engine_fixture_reruns(&fixture), 1);
    free(expected);
    event_cells_free(&few);
    event_cells_free(&many);
    engine_fixture_close(&fixture);
}
END_TEST

static bool fits_arena(int back_end, struct input input, enum engine_effort effort, uint32_t arena_mb)
{
    char setting[64];
    snprintf(setting, sizeof setting, "arena-mb=%u", arena_mb);
    struct engine_fixture fixture = engine_fixture_open(back_end, (struct setup){.settings = setting});
    struct engine_event event;
    struct engine_result result;
    engine_fixture_load(&fixture, &input, 1, &event);
    event.effort = effort;
    engine_fixture_launch(&fixture, &event, 1, &result);
    ck_assert(result.status == ENGINE_OK || result.status == ENGINE_MEMORY_LIMIT);
    engine_fixture_close(&fixture);
    return result.status == ENGINE_OK;
}

// Counting finds the edges but not the bridges, of which these many nodes have none.
START_TEST(an_event_needs_no_room_for_bridges_that_it_lacks)
{
    struct event_cells cells = lone_pixels(40000);
    uint32_t arena_mb = 2;
    while (!fits_arena(_i, (struct input){.cells = &cells}, ENGINE_ANY_EFFORT, arena_mb))
        arena_mb++;
    ck_assert_uint_gt(arena_mb, 2);
    ck_assert(fits_arena(_i, (struct input){.cells = &cells}, ENGINE_KNOWN_COSTLY, arena_mb));
    event_cells_free(&cells);
}
END_TEST

START_TEST(max_cells_is_exact)
{
    struct mixed_batch mixed;
    mixed_batch_open(&mixed, _i, "max-cells=20000");
    struct event_cells cells = lone_pixels(20001);
    struct points cone = sample_cone(4001, 1, 1);
    struct engine_result result = mixed_batch_result(&mixed, (struct input){.cells = &cells});
    expect_failure(&result, ENGINE_TOO_LARGE, "20001 cells, but max-cells is 20000");
    result = mixed_batch_result(&mixed, (struct input){.points = &cone});
    expect_failure(&result, ENGINE_TOO_LARGE, "20005 space points, but max-cells is 20000");
    cells.count--;
    ck_assert_uint_eq(mixed_batch_result(&mixed, (struct input){.cells = &cells}).counts.clusters, 20000);
    points_free(&cone);
    event_cells_free(&cells);
    mixed_batch_close(&mixed);
}
END_TEST

START_TEST(a_narrow_cone_of_hits)
{
    static const struct {
        const char *settings, *words;
        enum engine_status status;
    } trials[] = {{"max-work=1e6", "max-work", ENGINE_WORK_LIMIT}, {"arena-mb=16", "arena-mb", ENGINE_MEMORY_LIMIT}};
    struct points cone = sample_cone(700, 0.05, 3);
    for (size_t i = 0; i < COUNT_OF(trials); i++) {
        struct mixed_batch mixed;
        mixed_batch_open(&mixed, _i, trials[i].settings);
        struct engine_result result = mixed_batch_result(&mixed, (struct input){.points = &cone});
        expect_failure(&result, trials[i].status, trials[i].words);
        mixed_batch_close(&mixed);
    }
    points_free(&cone);
}
END_TEST

START_TEST(a_cone_of_2000_hits_a_layer_at_the_default_limits)
{
    struct engine_config defaults;
    engine_config_defaults(&defaults, ENGINE_BACKEND_CPU);
    char settings[64];
    snprintf(settings, sizeof settings, "arena-mb=%.0f", config_value(&defaults, "arena-mb"));
    struct mixed_batch mixed;
    mixed_batch_open(&mixed, _i, settings);
    struct points cone = sample_cone(2000, 0.05, 3);
    struct engine_result result = mixed_batch_result(&mixed, (struct input){.points = &cone});
    expect_failure(&result, ENGINE_WORK_LIMIT, "max-work");
    points_free(&cone);
    mixed_batch_close(&mixed);
}
END_TEST

START_TEST(a_node_may_start_8192_edges)
{
    enum {
        MOST = 8192
    };
    struct mixed_batch mixed;
    mixed_batch_open(&mixed, _i, NULL);
    // The innermost layer's last point, and after it those of the second layer.
    struct points cone = sample_cone(MOST + 1, 0.005, 4);
    struct points star = {1 + MOST, false, cone.module + MOST, cone.x + MOST, cone.y + MOST, cone.z + MOST, NULL};
    ck_assert_uint_eq(mixed_batch_result(&mixed, (struct input){.points = &star}).counts.edges, MOST);
    star.count++;
    struct engine_result result = mixed_batch_result(&mixed, (struct input){.points = &star});
    expect_failure(&result, ENGINE_WORK_LIMIT, "finding edges: a node has more than 8192");
    points_free(&cone);
    mixed_batch_close(&mixed);
}
END_TEST

// One edge between the two inner layers points at a crowd in the fourth.
START_TEST(a_crowd_of_over_256_nodes_gets_no_bridge_and_is_counted)
{
    enum {
        MOST = 256
    };
    struct mixed_batch mixed;
    mixed_batch_open(&mixed, _i, NULL);
    struct points cone = sample_cone(MOST + 1, 1e-4, 4);
    size_t first = 3 * (MOST + 1) - 2;
    for (size_t layer = 0; layer < 2; layer++) {
        size_t from = layer * (MOST + 1), to = first + layer;
        cone.module[to] = cone.module[from];
        cone.x[to] = cone.x[from];
        cone.y[to] = cone.y[from];
        cone.z[to] = cone.z[from];
    }
    struct points some = {2 + MOST, false, cone.module + first, cone.x + first, cone.y + first, cone.z + first, NULL};
    struct engine_counts counts = mixed_batch_result(&mixed, (struct input){.points = &some}).counts;
    ck_assert(counts.edges == 1 + 4 && counts.neighbour_cap_hits == 0); // a node keeps four
    some.count++;
    counts = mixed_batch_result(&mixed, (struct input){.points = &some}).counts;
    ck_assert(counts.edges == 1 && counts.neighbour_cap_hits == 1);
    points_free(&cone);
    mixed_batch_close(&mixed);
}
END_TEST

// Each track must wait a round for the one before it.
START_TEST(bidding_may_take_1024_rounds)
{
    struct mixed_batch mixed;
    mixed_batch_open(&mixed, _i, NULL);
    struct points longest = sample_zigzag(1024), too_long = sample_zigzag(1025);
    ck_assert_uint_eq(mixed_batch_result(&mixed, (struct input){.points = &longest}).seeds.count, 1024);
    struct engine_result result = mixed_batch_result(&mixed, (struct input){.points = &too_long});
    expect_failure(&result, ENGINE_WORK_LIMIT, "awarding hits: it needs more than 1024 rounds");
    points_free(&too_long);
    points_free(&longest);
    mixed_batch_close(&mixed);
}
END_TEST

START_TEST(the_input_buffer_is_a_stack_with_an_end)
{
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){.settings = "input-mb=1"});
    ck_assert_ptr_nonnull(engine_slot_take_input(fixture.slot, 1));
    size_t mark = engine_slot_input_mark(fixture.slot);
    char *rest = engine_slot_take_input(fixture.slot, (1 << 20) - mark);
    ck_assert(rest && (uintptr_t)rest % 16 == 0);
    ck_assert_ptr_null(engine_slot_take_input(fixture.slot, 1));
    engine_slot_release_input(fixture.slot, mark);
    ck_assert_ptr_null(engine_slot_take_input(fixture.slot, SIZE_MAX));
    ck_assert_ptr_eq(engine_slot_take_input(fixture.slot, 1), rest);
    engine_fixture_close(&fixture);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("limits");
    TCase *group = test_case(suite, "limits");
    add_on_back_ends(group, many_cells_in_a_small_arena);
    add_on_back_ends(group, a_dense_graph_is_run_again_with_larger_buffers);
    add_on_cpu_and_device(group, an_event_needs_no_room_for_bridges_that_it_lacks);
    add_on_back_ends(group, each_stage_keeps_to_the_work_limit);
    add_on_back_ends(group, a_result_larger_than_the_output_buffer);
    add_on_back_ends(group, results_that_fill_the_output_buffer_together);
    add_on_back_ends(group, results_move_on_through_the_output_buffer_and_leave_all_of_it_to_a_large_one);
    add_on_back_ends(group, max_cells_is_exact);
    add_on_back_ends(group, the_input_buffer_is_a_stack_with_an_end);
    add_on_back_ends(group, a_node_may_start_8192_edges);
    add_on_back_ends(group, a_crowd_of_over_256_nodes_gets_no_bridge_and_is_counted);
    add_on_back_ends(group, bidding_may_take_1024_rounds);
    group = test_case(suite, "cone");
    add_on_back_ends(group, a_narrow_cone_of_hits);
    add_on_cpu_and_device(group, a_cone_of_2000_hits_a_layer_at_the_default_limits);
    return suite;
}
