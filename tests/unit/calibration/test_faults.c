// Hot and dead modules and channels: those that are planted are found, and a sound detector has none.
#include "client/toolkit/calibration/faults.h"
#include "client/toolkit/detector/builtin.h"
#include "client/toolkit/detector/conditions_reader.h"
#include "client/toolkit/files/array.h"
#include "client/toolkit/simulator/random.h"
#include "client/toolkit/simulator/simulator.h"
#include "tests/support/runner.h"

enum {
    RING = 12,     // modules, with ids from 0
    CHANNELS = 64, // on each side
};

static struct failure failure;
static struct random draws;
static Gbts__Geometry *geometry;
static Gbts__Conditions *conditions;
static struct occupancy occupancy;
static struct event_input event;
static struct faults faults;

static void begin(Gbts__Geometry *made)
{
    ASSERT_WORKS(made);
    geometry = made;
    draws = random_stream(3, 0);
    conditions = conditions_from_tables(geometry->modules, "", NULL, NULL, NULL, &failure);
    ASSERT_WORKS(conditions && occupancy_create(&occupancy, geometry, conditions, &failure));
}

// Two barrels of one ring each.
static void begin_with_rings(uint32_t channels)
{
    const struct sensor_axis axis = {0, 1, {{channels, 12.8 / channels}}};
    struct module_list list = {0};
    for (int i = 0; i < 2 * RING; i++) {
        double phi = 2 * M_PI * i / RING, radius = i < RING ? 30 : 60;
        const struct placed_module module = {
            i, 0, {radius * cos(phi), radius * sin(phi), 0}, {-sin(phi), cos(phi), 0}, {0, 0, 1}, false};
        ASSERT_WORKS(module_list_add(&list, &module, &(struct sensor){{axis, axis}, 0.2, false}, &failure));
    }
    struct derivation settings = derivation_defaults();
    settings.max_pitch = 10;
    begin(geometry_derive(&list, &settings, &failure));
    module_list_free(&list);
}

static void tear_down(void)
{
    faults_free(&faults);
    occupancy_free(&occupancy);
    conditions_free(conditions);
    geometry_free(geometry);
}

static void light(uint64_t module, uint32_t channel0, uint32_t channel1)
{
    EXPECT(event_cells_append(&event.cells, module, channel0, channel1, 1), "out of memory");
}

static void scatter(uint64_t module, double mean)
{
    for (uint32_t hits = random_poisson(&draws, mean); hits > 0; hits--) {
        uint64_t bits = random_bits(&draws);
        struct event_point point = {module, .position = {(float)random_share(&draws)}};
        if (event.is_points)
            EXPECT(ARRAY_PUSH(event.points.items, event.points.count, event.points.capacity, point), "out of memory");
        else
            light(module, bits % CHANNELS, bits / CHANNELS % CHANNELS);
    }
}

// Whether it was a repeat.
static bool count_event(void)
{
    bool is_repeat;
    EXPECT(occupancy_add(&occupancy, &event, &is_repeat, &failure), "%s", failure.message);
    event_input_free(&event);
    return is_repeat;
}

static void assert_found(size_t hot_modules, size_t dead_modules, size_t hot_channels, size_t dead_channels)
{
    faults_free(&faults);
    ck_assert(faults_find(&faults, &occupancy));
    ck_assert_uint_eq(faults.of[HOT_MODULE].count, hot_modules);
    ck_assert_uint_eq(faults.of[DEAD_MODULE].count, dead_modules);
    ck_assert_uint_eq(faults.of[HOT_CHANNEL].count, hot_channels);
    ck_assert_uint_eq(faults.of[DEAD_CHANNEL].count, dead_channels);
}

START_TEST(a_sound_detector_has_no_fault)
{
    static const struct {
        uint32_t events, collisions;
    } samples[] = {{1, 300}, {150, 1}};
    begin(builtin_geometry(BUILTIN_SMALL, &failure));
    struct simulator *simulator = simulator_create(geometry, &failure);
    struct simulation settings = simulation_defaults();
    settings.collisions = samples[_i].collisions;
    settings.noise = 0;
    for (uint32_t i = 0; i < samples[_i].events; i++) {
        struct simulated_event simulated;
        ASSERT_WORKS(simulator && simulator_run(simulator, &settings, i, &simulated, &failure));
        event.cells = simulated.cells;
        simulated.cells = (struct event_cells){0};
        count_event();
        simulated_event_free(&simulated);
    }
    simulator_destroy(simulator);
    assert_found(0, 0, 0, 0);
    ck_assert_uint_gt(faults.of[DEAD_MODULE].tested_modules, 0);
}

START_TEST(hot_and_dead_modules_are_found_in_cells_and_in_points)
{
    begin_with_rings(CHANNELS);
    for (int i = 0; i < 20; i++) {
        event.is_points = _i;
        for (int module = 0; module < 2 * RING; module++)
            scatter(module, module == 3 ? 0 : module == 17 ? 60 : 2);
        count_event();
    }
    assert_found(1, 1, 0, 0);
    ck_assert_uint_eq(KEY_MODULE(faults.of[HOT_MODULE].items[0].key), 17);
    ck_assert_uint_eq(KEY_MODULE(faults.of[DEAD_MODULE].items[0].key), 3);
    EXPECT_NEAR(faults.noise_share, 60.0 / (60 + 22 * 2), 0.05);
}

START_TEST(a_silent_module_means_nothing_where_the_others_have_few_hits)
{
    begin_with_rings(CHANNELS);
    for (int module = 1; module < 2 * RING; module++)
        scatter(module, 8);
    count_event();
    assert_found(0, 0, 0, 0);
    ck_assert_uint_eq(faults.of[DEAD_MODULE].tested_modules, 0);
}

START_TEST(a_long_cluster_is_one_hit)
{
    begin_with_rings(CHANNELS);
    for (uint32_t i = 0; i < CHANNELS; i++) {
        light(0, i, 5);
        light(1, 5, i);
        light(2, i, i);
        light(3, CHANNELS - 1 - i, i);
    }
    light(4, 0, 0);
    light(4, 2, 0);
    light(4, 0, 2);
    count_event();
    for (int module = 0; module < 5; module++)
        ck_assert_uint_eq(occupancy.modules[module].hits, module < 4 ? 1 : 3);
}

START_TEST(showers_and_a_mostly_dead_ring_make_nothing_hot)
{
    begin_with_rings(CHANNELS);
    for (int i = 0; i < 20; i++) {
        for (int module = 0; module < RING + 4; module++)
            scatter(module, module == 2 && i < 2 ? 600 : module < RING ? 0.3 : 10);
        count_event();
    }
    assert_found(0, 0, 0, 0);
}

START_TEST(a_hot_channel_is_masked_and_its_module_stays_on)
{
    begin_with_rings(CHANNELS);
    for (int i = 0; i < 300; i++) {
        for (int module = 0; module < 2 * RING; module++)
            scatter(module, 0.02);
        light(5, 10, 20);
        if (i % 10 == 0)
            light(6, 63, 0);
        scatter(RING + i % RING, 5);
        count_event();
    }
    assert_found(0, 0, 2, 0);
    ck_assert_uint_eq(faults.of[HOT_CHANNEL].items[0].key, channel_key(5, 10, 20));
    ck_assert_uint_eq(faults.of[HOT_CHANNEL].items[1].key, channel_key(6, 63, 0));
}

START_TEST(a_repeated_event_counts_once_in_any_order)
{
    begin_with_rings(CHANNELS);
    for (uint32_t i = 0; i < 20; i++) {
        for (uint32_t cell = 0; cell < 7; cell++)
            light((cell + i) % 7, 9, 9);
        ck_assert(count_event() == (i > 0));
    }
    ck_assert_uint_eq(occupancy.events, 1);
    assert_found(0, 0, 0, 0);
}

START_TEST(a_dead_column_is_found_once_its_neighbours_have_enough_hits)
{
    const uint32_t side = 8;
    begin_with_rings(side);
    for (int i = 0; i < 400; i++) {
        for (uint32_t cell = 0; cell < 2 * RING * side * side; cell++) {
            uint32_t module = cell / side / side, channel0 = cell % side;
            if (random_share(&draws) < 0.2 && (module != 7 || channel0 != 2))
                light(module, channel0, cell / side % side);
        }
        count_event();
        if (i == 50)
            assert_found(0, 0, 0, 0);
    }
    assert_found(0, 0, 0, side);
    ck_assert_uint_eq(faults.of[DEAD_CHANNEL].items[1].key, channel_key(7, 2, 1));
}

START_TEST(what_the_conditions_know_is_kept_and_not_found_again)
{
    begin_with_rings(CHANNELS);
    for (int run = 0; run < 2; run++) {
        for (int i = 0; i < 30; i++) {
            for (int module = 1 + run; module < 2 * RING; module++)
                scatter(module, 2);
            light(5, 10, 20);
            count_event();
        }
        assert_found(0, 1, run == 0, 0);
        ck_assert(faults_store(&faults, geometry->modules, conditions));
        conditions->shift_u[0] += 0.25F;
        occupancy_free(&occupancy);
        ASSERT_WORKS(conditions_check(conditions, &failure));
        ASSERT_WORKS(occupancy_create(&occupancy, geometry, conditions, &failure));
    }
    ck_assert(conditions->n_module == 2 && conditions->module[1] == 1 && conditions->shift_u[0] == 0.5F);
    ck_assert(isinf(conditions->threshold[0]) && isinf(conditions->threshold[1]));
    ck_assert(conditions->n_masked_module == 1 && conditions->masked_channel1[0] == 20);
}

START_TEST(a_silent_layer_is_named)
{
    begin(builtin_geometry(BUILTIN_SMALL, &failure));
    const Gbts__ModuleTable *table = geometry->modules;
    for (size_t i = 0; i < table->n_id; i++)
        scatter(table->id[i], table->layer[i] == 2 ? 0 : 8);
    count_event();
    assert_found(0, 0, 0, 0);
    ck_assert(faults.silent_layer_count == 1 && faults.silent_layers[0] == 2);
}

START_TEST(a_full_table_keeps_the_frequent_channels_and_overcounts_none)
{
    begin_with_rings(CHANNELS);
    struct channel_counts counts = {.max_slots = 1024};
    for (uint64_t key = 1; key <= 100000; key++)
        EXPECT(channel_counts_add(&counts, key % 100 ? key : 0), "out of memory");
    ck_assert_uint_eq(counts.slot_count, 1024);
    ck_assert_uint_eq(channel_counts_get(&counts, 0), 1000);
    ck_assert_uint_eq(channel_counts_get(&counts, 1), 0);
    ck_assert_uint_eq(channel_counts_get(&counts, 99999), 1);
    free(counts.slots);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("faults");
    TCase *group = test_case(suite, "faults");
    tcase_add_checked_fixture(group, NULL, tear_down);
    tcase_add_loop_test(group, a_sound_detector_has_no_fault, 0, 2);
    tcase_add_loop_test(group, hot_and_dead_modules_are_found_in_cells_and_in_points, 0, 2);
    tcase_add_test(group, a_silent_module_means_nothing_where_the_others_have_few_hits);
    tcase_add_test(group, a_long_cluster_is_one_hit);
    tcase_add_test(group, showers_and_a_mostly_dead_ring_make_nothing_hot);
    tcase_add_test(group, a_hot_channel_is_masked_and_its_module_stays_on);
    tcase_add_test(group, a_repeated_event_counts_once_in_any_order);
    tcase_add_test(group, a_dead_column_is_found_once_its_neighbours_have_enough_hits);
    tcase_add_test(group, what_the_conditions_know_is_kept_and_not_found_again);
    tcase_add_test(group, a_silent_layer_is_named);
    tcase_add_test(group, a_full_table_keeps_the_frequent_channels_and_overcounts_none);
    return suite;
}
