// Clusters of awkward shapes, sizes and orders, whose right answer is known by construction.
#include "tests/unit/engine/engine_fixture.h"

#define PITCH 0.05

static const struct engine_options with_cells = {.clusters_only = true, .with_cells = true};

static uint64_t disk_module(size_t index)
{
    return sample_module(ENGINE_LAYER_END_CAP, index);
}

static struct engine_fixture roomy_fixture(int back_end)
{
    return engine_fixture_open(back_end, (struct setup){.settings = "arena-mb=64"});
}

// Sorted and shuffled, the cells give that many clusters, and the same bytes as on the CPU.
static struct engine_result expect_clusters(const struct engine_fixture *fixture, struct event_cells *cells,
                                            uint32_t clusters)
{
    struct engine_fixture cpu = roomy_fixture(ON_CPU);
    struct input input = {cells, .options.clusters_only = true};
    ck_assert(feed_sort_cells(cells));
    struct snapshot *expected = engine_fixture_snapshot(&cpu, input);
    struct engine_result result;
    for (int order = 0; order < 2; order++) {
        if (order > 0)
            feed_shuffle_cells(cells, false, &(struct random){cells->count});
        result = engine_fixture_result(fixture, input);
        ck_assert_uint_eq(result.counts.clusters, clusters);
        ck_assert_uint_eq(result.measurements.count, clusters);
        ck_assert_uint_eq(result.counts.cells, cells->count);
        ck_assert(snapshot_matches(expected, &result));
    }
    free(expected);
    event_cells_free(cells);
    engine_fixture_close(&cpu);
    return result;
}

START_TEST(a_block_sent_three_times)
{
    struct engine_fixture fixture = roomy_fixture(_i);
    struct event_cells cells = {0};
    for (uint32_t i = 0; i < 27; i++)
        cells_add(&cells, disk_module(0), 159 + i % 3, 499 + i / 3 % 3, 0.25F);
    struct engine_result result = expect_clusters(&fixture, &cells, 1);
    ck_assert_uint_eq(result.measurements.cells[0], 9);
    ck_assert_uint_eq(result.counts.repeated_cells, 18);
    EXPECT_NEAR(result.measurements.u[0], PITCH / 2, 1e-6);
    EXPECT_NEAR(result.measurements.v[0], PITCH / 2, 1e-6);
    EXPECT_NEAR(result.measurements.var_u[0], PITCH * PITCH * (2.0 / 3 + 1.0 / 12), 1e-9);
    EXPECT_NEAR(result.measurements.width[0], 3 * PITCH, 1e-6);
    engine_fixture_close(&fixture);
}
END_TEST

// Activations so unlike that the order of a sum would show, and more of them than a bucket of the sort holds.
START_TEST(two_channels_sent_thousands_of_times)
{
    struct engine_fixture fixture = roomy_fixture(_i);
    for (uint32_t count = 1500; count <= 6000; count *= 4) {
        struct event_cells cells = {0};
        struct random random = {count};
        for (uint32_t i = 0; i < count; i++)
            cells_add(&cells, disk_module(0), 7 + i % 2, 7, (float)exp(random_between(&random, -30, 30)));
        cells_add_block(&cells, disk_module(1), 0, 0, 2, 2);
        struct engine_result result = expect_clusters(&fixture, &cells, 2);
        ck_assert_uint_eq(result.counts.repeated_cells, count - 2);
        ck_assert_uint_eq(result.measurements.cells[0], 2);
    }
    engine_fixture_close(&fixture);
}
END_TEST

// With its bends along either axis: labels must travel both with the order of the cells and against it.
START_TEST(a_snake_of_5000_cells)
{
    struct engine_fixture fixture = roomy_fixture(_i);
    for (int upright = 0; upright < 2; upright++) {
        struct event_cells cells = {0};
        for (uint32_t i = 0; i < 5000; i++) {
            uint32_t stretch = i / 101, step = i % 101, along = step < 100 ? step : 99;
            uint32_t a = stretch % 2 ? 99 - along : along, b = 2 * stretch + (step == 100);
            cells_add(&cells, disk_module(0), upright ? b : a, upright ? a : b, 0.5F);
        }
        ck_assert_uint_eq(expect_clusters(&fixture, &cells, 1).measurements.cells[0], 5000);
    }
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(a_solid_block_of_300_by_300)
{
    struct engine_fixture fixture = roomy_fixture(_i);
    struct event_cells cells = {0};
    cells_add_block(&cells, disk_module(0), 10, 20, 300, 300);
    struct engine_result result = expect_clusters(&fixture, &cells, 1);
    ck_assert_uint_eq(result.measurements.cells[0], 90000);
    EXPECT_NEAR(result.measurements.width[0], 300 * PITCH, 1e-5);
    EXPECT_NEAR(result.measurements.var_v[0], pow(300 * PITCH, 2) / 12, 0.01);
    engine_fixture_close(&fixture);
}
END_TEST

// Their cells alternate in the sorted order, so each spans thousands of places.
START_TEST(long_bars_side_by_side)
{
    struct engine_fixture fixture = roomy_fixture(_i);
    struct event_cells cells = {0};
    for (uint32_t bar = 0; bar < 30; bar++)
        cells_add_block(&cells, disk_module(bar / 6), 5 * bar, bar, 1 + bar % 2, 900);
    struct engine_measurements found = expect_clusters(&fixture, &cells, 30).measurements;
    for (uint32_t bar = 0; bar < 30; bar++)
        ck_assert_uint_eq(found.cells[bar], bar % 2 ? 1800 : 900);
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(a_whole_module_lit)
{
    struct engine_fixture fixture = roomy_fixture(_i);
    struct event_cells cells = {0};
    cells_add_block(&cells, disk_module(0), 0, 0, 320, 1000);
    struct engine_result result = expect_clusters(&fixture, &cells, 1);
    ck_assert_uint_eq(result.measurements.cells[0], 320000);
    EXPECT_NEAR(result.measurements.u[0], 0, 1e-3);
    EXPECT_NEAR(result.measurements.v[0], 0, 1e-3);
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(isolated_pixels_then_an_ordinary_module)
{
    struct engine_fixture fixture = roomy_fixture(_i);
    struct event_cells cells = {0};
    cells_add_block(&cells, disk_module(1), 3, 4, 2, 3);
    cells_add_block(&cells, disk_module(1), 200, 900, 3, 1);
    struct engine_result alone = engine_fixture_result(&fixture, (struct input){&cells, .options.clusters_only = true});
    struct points second = points_of(&alone.measurements);
    for (uint32_t i = 0; i < 7000; i++)
        cells_add(&cells, disk_module(0), 2 * (i % 160), 2 * (i / 160), 0.5F);

    struct engine_measurements found = expect_clusters(&fixture, &cells, 7002).measurements;
    for (uint32_t i = 0; i < 7000; i++)
        EXPECT(found.cells[i] == 1 && found.module[i] == disk_module(0), "cluster %u is not a lone pixel", i);
    ck_assert(found.cells[7000] == 6 && found.cells[7001] == 3);
    ck_assert_mem_eq(found.x + 7000, second.x, 2 * sizeof(float));
    ck_assert_mem_eq(found.y + 7000, second.y, 2 * sizeof(float));
    points_free(&second);
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(a_cluster_split_over_two_runs)
{
    struct engine_fixture fixture = roomy_fixture(_i);
    struct event_cells cells = {0};
    cells_add_block(&cells, disk_module(0), 10, 11, 2, 1);
    cells_add_block(&cells, disk_module(1), 10, 10, 1, 3);
    cells_add_block(&cells, disk_module(0), 10, 10, 2, 1);
    struct input input = {&cells, .options.clusters_only = true};
    struct snapshot *split = engine_fixture_snapshot(&fixture, input);
    ck_assert(feed_sort_cells(&cells));
    struct engine_result sorted = engine_fixture_result(&fixture, input);
    ck_assert(snapshot_matches(split, &sorted));
    ck_assert(sorted.measurements.count == 2 && sorted.measurements.cells[0] == 4);
    free(split);
    event_cells_free(&cells);
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(runs_of_no_cells_change_nothing)
{
    struct engine_fixture fixture = roomy_fixture(_i);
    struct event_cells cells = {0};
    cells_add_block(&cells, disk_module(1), 10, 10, 2, 2);
    const struct input input = {&cells, .options = with_cells};
    struct snapshot *plain = engine_fixture_snapshot(&fixture, input);
    struct engine_event event;
    struct engine_result result;
    engine_fixture_load(&fixture, &input, 1, &event);
    const uint64_t modules[] = {disk_module(0), disk_module(1), disk_module(1), disk_module(2)};
    const uint32_t lengths[] = {0, 0, 4, 0};
    ck_assert(feed_column(fixture.slot, &event.run_module, modules, 4, sizeof *modules));
    ck_assert(feed_column(fixture.slot, &event.run_length, lengths, 4, sizeof *lengths));
    engine_fixture_launch(&fixture, &event, 1, &result);
    ck_assert(snapshot_matches(plain, &result));
    free(plain);
    event_cells_free(&cells);
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(corners_touch_but_rows_and_modules_do_not_wrap)
{
    struct engine_fixture fixture = roomy_fixture(_i);
    struct event_cells cells = {0};
    static const uint32_t channels[][2] = {{319, 0}, {0, 1}, {50, 50}, {51, 51}, {50, 52}, {53, 52}, {319, 999}};
    for (size_t i = 0; i < COUNT_OF(channels); i++)
        cells_add(&cells, disk_module(0), channels[i][0], channels[i][1], 1);
    cells_add(&cells, disk_module(1), 319, 999, 1);
    const uint32_t sizes[] = {1, 1, 3, 1, 1, 1};
    ck_assert_mem_eq(expect_clusters(&fixture, &cells, 6).measurements.cells, sizes, sizeof sizes);
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(lists_and_labels_are_in_the_callers_order)
{
    struct engine_fixture fixture = roomy_fixture(_i);
    struct event_cells cells = {0};
    cells_add(&cells, disk_module(1), 5, 5, 1);
    cells_add(&cells, disk_module(0), 9, 9, 1);
    cells_add(&cells, disk_module(0), 1, 1, 0); // not above the default threshold
    cells_add(&cells, disk_module(0), 8, 8, 1);
    cells_add(&cells, disk_module(1), 5, 5, 0); // a repeat
    cells_add(&cells, disk_module(0), 2, 2, 1);
    struct engine_result result = engine_fixture_result(&fixture, (struct input){&cells, .options = with_cells});
    const uint32_t label[] = {2, 1, ENGINE_NO_CLUSTER, 1, 2, 0}, start[] = {0, 1, 3, 5}, index[] = {5, 1, 3, 0, 4};
    ck_assert_uint_eq(result.measurements.count, 3);
    ck_assert_mem_eq(result.measurements.cell_label, label, sizeof label);
    ck_assert_mem_eq(result.measurements.cell_start, start, sizeof start);
    ck_assert_mem_eq(result.measurements.cell_index, index, sizeof index);
    ck_assert(result.counts.suppressed_cells == 1 && result.counts.repeated_cells == 1);
    event_cells_free(&cells);
    engine_fixture_close(&fixture);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("clusters");
    TCase *group = test_case(suite, "small");
    add_on_back_ends(group, a_block_sent_three_times);
    add_on_back_ends(group, two_channels_sent_thousands_of_times);
    add_on_back_ends(group, a_snake_of_5000_cells);
    add_on_back_ends(group, long_bars_side_by_side);
    add_on_back_ends(group, isolated_pixels_then_an_ordinary_module);
    add_on_back_ends(group, a_cluster_split_over_two_runs);
    add_on_back_ends(group, runs_of_no_cells_change_nothing);
    add_on_back_ends(group, corners_touch_but_rows_and_modules_do_not_wrap);
    add_on_back_ends(group, lists_and_labels_are_in_the_callers_order);
    group = test_case(suite, "huge");
    add_on_back_ends(group, a_solid_block_of_300_by_300);
    add_on_back_ends(group, a_whole_module_lit);
    return suite;
}
