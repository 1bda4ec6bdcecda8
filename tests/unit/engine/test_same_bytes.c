// A result depends on the cells and the options alone. Each test holds a back end to what the CPU gives for the
// sorted event on its own.
#include <pthread.h>
#include <stdio.h>

#include "proto/module_table.h"
#include "tests/unit/engine/engine_fixture.h"
#include "tests/unit/engine/wear.h"

static const float trial_values[15] = {0.03F, 0, 0.02F, 0.05F, 0.01F, 0.04F, 0.02F, 0.06F, 0, 0.03F, 0.01F};
static const struct engine_calibration trial = {0.05F, COUNT_OF(trial_values), .error_across = trial_values,
                                                .material = trial_values};

static const struct variant {
    const char *name;
    struct engine_options options;
} variants[] = {
    {"defaults", {0}},
    {"triplets", {.triplets = true}},
    {"covariance", {.with_covariance = true}},
    {"measurements", {.with_measurements = true}},
    {"cells", {.with_cells = true}},
    {"residuals", {.with_residuals = true}},
    {"position errors", {.with_measurements = true, .with_position_errors = true}},
    {"a trial", {.trial = &trial}},
    {"three hits", {.min_hits = 3}},
    {"a low pT floor", {.min_pt = 400}},
    {"a high pT floor", {.min_pt = 2000}},
    {"a beam offset", {.beam_x = 0.3F, .beam_y = -0.2F}},
    {"regions", {.region_count = 2, .regions = {{-2, 1, 2, -2, -150, 150}, {0, 3, -1, 1, -100, 100}}}},
    {"vertices", {.with_vertices = true}},
    {"slow tracks near vertices", {.with_vertices = true, .near_vertices = 2, .min_pt = 300}},
    {"displaced tracks", {.max_d0 = 30}},
    {"clusters only", {.clusters_only = true}},
    {"clusters with cells", {.clusters_only = true, .with_cells = true}},
    {"everything",
     {.triplets = true,
      .with_covariance = true,
      .with_cells = true,
      .with_residuals = true,
      .with_position_errors = true,
      .trial = &trial,
      .with_vertices = true,
      .min_hits = 3,
      .near_vertices = 3,
      .min_pt = 600,
      .max_d0 = 10,
      .beam_x = -0.1F,
      .region_count = 1,
      .regions = {{-3, 3, 0.5F, 6, -150, 150}}}},
};

enum {
    VARIANTS = COUNT_OF(variants)
};

// A comparison of two empty results would show nothing.
static struct snapshot *expected_of(const struct engine_fixture *cpu, struct input input)
{
    struct engine_result result = engine_fixture_result(cpu, input);
    EXPECT(result.seeds.count + result.measurements.count > 0, "the sample gives no result");
    struct snapshot *snapshot = snapshot_take(&result);
    EXPECT(snapshot, "out of memory");
    return snapshot;
}

static void expect_same(const struct engine_fixture *fixture, struct input input, const struct snapshot *expected,
                        const char *what)
{
    struct engine_result result = engine_fixture_result(fixture, input);
    EXPECT(snapshot_matches(expected, &result), "the result differs with %s (%s form)", what,
           input.dense     ? "dense"
           : input.compact ? "compact"
                           : "exact");
}

// It frees the cells.
static void try_every_option(int back_end, struct setup setup, struct event_cells sorted)
{
    struct engine_fixture cpu = engine_fixture_open(ON_CPU, setup), fixture = engine_fixture_open(back_end, setup);
    struct random random = {1};
    ck_assert(feed_sort_cells(&sorted));
    for (size_t i = 0; i < 2 * VARIANTS; i++) {
        const struct variant *variant = &variants[i / 2];
        struct event_cells cells = cells_copy(&sorted);
        struct input input = {.cells = &cells, .compact = i % 2, .options = variant->options};
        input.options.near_vertices *= cpu.geometry->field != 0;
        struct snapshot *expected = expected_of(&cpu, input);
        // The compact form's cells go once in the dense form, and twice as they are. The options take turns in which.
        input.dense = input.compact && i / 2 % 3 == 2;
        expect_same(&fixture, input, expected, variant->name);
        for (size_t fully = 0; fully < 2; fully++) {
            input.dense = false;
            feed_shuffle_cells(&cells, !fully, &random);
            if (input.options.with_cells) { // these are indices in the caller's order
                free(expected);
                expected = expected_of(&cpu, input);
            }
            input.dense = input.compact && i / 2 % 3 == fully;
            expect_same(&fixture, input, expected, variant->name);
        }
        free(expected);
        event_cells_free(&cells);
    }
    event_cells_free(&sorted);
    engine_fixture_close(&fixture);
    engine_fixture_close(&cpu);
}

START_TEST(every_option_in_every_form_and_any_order)
{
    try_every_option(_i, (struct setup){0}, sample_collisions(6, 1));
}
END_TEST

START_TEST(every_option_in_a_worn_detector)
{
    struct wear *wear = wear_create(sample_geometry());
    try_every_option(_i, (struct setup){.conditions = &wear->conditions}, wear_collisions(wear, 6, 1));
    wear_free(wear);
}
END_TEST

START_TEST(every_option_in_a_worn_detector_without_a_field)
{
    Gbts__Geometry geometry = *sample_geometry();
    geometry.field = 0;
    struct wear *wear = wear_create(&geometry);
    try_every_option(_i, (struct setup){NULL, &geometry, &wear->conditions}, wear_collisions(wear, 2, 1));
    wear_free(wear);
}
END_TEST

START_TEST(every_option_in_a_field_map)
{
    Gbts__Geometry geometry = *sample_geometry();
    sample_add_map(&geometry);
    try_every_option(_i, (struct setup){NULL, &geometry, NULL},
                     sample_collisions_in(&geometry, sample_simulation(3, 1)));
}
END_TEST

START_TEST(both_forms_agree_on_activations_that_both_can_hold)
{
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){0});
    struct event_cells cells = sample_collisions(6, 2);
    const Gbts__ModuleTable *table = fixture.geometry->modules;
    for (size_t i = 0; i < cells.count; i++) {
        float scale = table->designs[table->design[module_table_find(table, cells.module[i])]]->activation_scale;
        cells.activation[i] = ceilf(cells.activation[i] / scale) * scale;
    }
    struct input input = {.cells = &cells, .options = {.with_cells = true, .with_covariance = true}};
    struct snapshot *exact = expected_of(&fixture, input);
    input.compact = true;
    expect_same(&fixture, input, exact, "whole codes");
    free(exact);
    event_cells_free(&cells);
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(space_points_with_every_option)
{
    struct engine_fixture cpu = engine_fixture_open(ON_CPU, (struct setup){0}),
                          fixture = engine_fixture_open(_i, (struct setup){0});
    struct event_cells cells = sample_collisions(6, 3);
    struct engine_result clusters = engine_fixture_result(&cpu, (struct input){&cells, .options.clusters_only = true});
    struct points points = points_of(&clusters.measurements);
    for (size_t i = 0; i < 2 * VARIANTS; i++) {
        struct input input = {.points = &points, .options = variants[i / 2].options};
        if (input.options.clusters_only)
            continue;
        points.with_widths = i % 2;
        struct snapshot *expected = expected_of(&cpu, input);
        expect_same(&fixture, input, expected, variants[i / 2].name);
        free(expected);
    }
    points_free(&points);
    event_cells_free(&cells);
    engine_fixture_close(&fixture);
    engine_fixture_close(&cpu);
}
END_TEST

START_TEST(a_batch_of_unlike_events)
{
    struct engine_fixture cpu = engine_fixture_open(ON_CPU, (struct setup){0});
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){.settings = "batch-events=8 arena-mb=48"});
    struct event_cells cells[VARIANTS];
    struct points cone = sample_cone(20, 0.02, 1);
    struct input inputs[VARIANTS + 1];
    struct snapshot *expected[VARIANTS + 1];
    struct engine_result results[VARIANTS + 1];
    for (size_t i = 0; i < VARIANTS; i++) {
        cells[i] = sample_collisions(2 + i % 5, 10 + i);
        inputs[i] = (struct input){.cells = &cells[i], .compact = i % 2, .options = variants[i].options};
    }
    inputs[VARIANTS] = (struct input){.points = &cone};
    for (size_t i = 0; i <= VARIANTS; i++) {
        expected[i] = expected_of(&cpu, inputs[i]);
        inputs[i].dense = i % 4 == 1;
    }
    // Each start gives the events other neighbours, and passes of other sizes.
    for (size_t first = 0; first < VARIANTS; first += 3) {
        engine_fixture_run(&fixture, inputs + first, VARIANTS + 1 - first, results + first);
        for (size_t i = first; i <= VARIANTS; i++)
            EXPECT(snapshot_matches(expected[i], &results[i]), "event %zu differs in the batch from %zu on", i, first);
    }
    for (size_t i = 0; i <= VARIANTS; i++)
        free(expected[i]);
    for (size_t i = 0; i < VARIANTS; i++)
        event_cells_free(&cells[i]);
    points_free(&cone);
    engine_fixture_close(&fixture);
    engine_fixture_close(&cpu);
}
END_TEST

START_TEST(an_event_of_200_collisions)
{
    const struct setup setup = {.settings = "arena-mb=160"};
    struct engine_fixture cpu = engine_fixture_open(ON_CPU, setup), fixture = engine_fixture_open(_i, setup);
    struct event_cells cells = sample_collisions(200, 4);
    struct input input = {&cells, .compact = true, .options = {.with_covariance = true, .with_measurements = true}};
    struct snapshot *expected = expected_of(&cpu, input);
    input.dense = true;
    expect_same(&fixture, input, expected, "200 collisions");
    input.dense = false;
    feed_shuffle_cells(&cells, true, &(struct random){4});
    expect_same(&fixture, input, expected, "200 collisions");
    free(expected);
    event_cells_free(&cells);
    engine_fixture_close(&fixture);
    engine_fixture_close(&cpu);
}
END_TEST

START_TEST(a_worn_event_of_100_collisions)
{
    struct wear *wear = wear_create(sample_geometry());
    struct event_cells cells = wear_collisions(wear, 100, 4);
    const struct setup setup = {"arena-mb=160", NULL, &wear->conditions};
    struct engine_fixture cpu = engine_fixture_open(ON_CPU, setup), fixture = engine_fixture_open(_i, setup);
    struct input input = {&cells, .compact = true,
                          .options = {.min_hits = 3, .with_residuals = true, .with_measurements = true}};
    struct snapshot *expected = expected_of(&cpu, input);
    feed_shuffle_cells(&cells, true, &(struct random){4});
    struct engine_result result = engine_fixture_result(&fixture, input);
    ck_assert(result.counts.joined_clusters > 1000 && snapshot_matches(expected, &result));
    free(expected);
    event_cells_free(&cells);
    engine_fixture_close(&fixture);
    engine_fixture_close(&cpu);
    wear_free(wear);
}
END_TEST

// Many a piece is in line with several others, and lanes gather their clusters at the same time.
START_TEST(modules_crowded_with_pieces)
{
    struct engine_fixture cpu = engine_fixture_open(ON_CPU, (struct setup){0}),
                          fixture = engine_fixture_open(_i, (struct setup){0});
    struct event_cells cells = {0};
    struct random random = {5};
    for (uint32_t module = 0; module < 12; module++)
        for (uint32_t row = 0; row < (module % 2 ? 1200 : 60); row++)
            for (uint32_t column = 0; column < 16; column++)
                if (random_share(&random) < 0.1 + 0.02 * module)
                    cells_add(&cells, sample_module(ENGINE_LAYER_BARREL, module), 100 + column, row, 0.1F);
    const struct input input = {&cells, .options.with_measurements = true};
    struct snapshot *expected = engine_fixture_snapshot(&cpu, input);
    for (int round = 0; round < 5; round++) {
        feed_shuffle_cells(&cells, round % 2, &random);
        struct engine_result result = engine_fixture_result(&fixture, input);
        ck_assert(result.counts.joined_clusters > 1000 && snapshot_matches(expected, &result));
    }
    free(expected);
    event_cells_free(&cells);
    engine_fixture_close(&fixture);
    engine_fixture_close(&cpu);
}
END_TEST

// Chunks with more pairs than shared memory holds, full lists, and many rounds of bidding.
START_TEST(a_dense_jet)
{
    static const struct setup setups[] = {{0}, {.settings = "shared-hits=0.5 max-level=3"}};
    for (size_t i = 0; i < COUNT_OF(setups); i++) {
        struct engine_fixture cpu = engine_fixture_open(ON_CPU, setups[i]),
                              fixture = engine_fixture_open(_i, setups[i]);
        for (uint32_t size = 1; size <= 5; size++) {
            struct points cone = sample_cone(40 + 20 * size, 0.02 * size, size);
            struct input input = {.points = &cone, .options.triplets = i};
            struct snapshot *expected = expected_of(&cpu, input);
            expect_same(&fixture, input, expected, "a dense jet");
            free(expected);
            points_free(&cone);
        }
        engine_fixture_close(&fixture);
        engine_fixture_close(&cpu);
    }
}
END_TEST

enum {
    SLOTS = 4,
    REPEATS = 100
};

struct driver {
    struct engine_fixture fixture;
    struct event_cells cells;
    struct random random;
    const struct snapshot *expected;
    int matches;
    struct engine_error error;
};

static const struct engine_options repeated_options = {.with_covariance = true, .with_measurements = true};

static void *drive_slot(void *argument)
{
    struct driver *driver = argument;
    const struct input input = {.cells = &driver->cells, .options = repeated_options}, batch[] = {input, {0}};
    for (int round = 0; round < REPEATS / SLOTS; round++) {
        struct engine_result results[2];
        feed_shuffle_cells(&driver->cells, round < REPEATS / SLOTS / 2, &driver->random);
        if (!engine_fixture_try(&driver->fixture, batch, 1 + round % 2, results, &driver->error))
            break;
        driver->matches += snapshot_matches(driver->expected, &results[0]);
    }
    return NULL;
}

static void repeat_on_all_slots(int back_end, const struct event_cells *cells, const char *settings)
{
    struct engine_fixture cpu = engine_fixture_open(ON_CPU, (struct setup){0});
    struct engine_fixture fixture = engine_fixture_open(back_end, (struct setup){.settings = settings});
    struct snapshot *expected = expected_of(&cpu, (struct input){cells, .options = repeated_options});
    struct driver drivers[SLOTS];
    pthread_t threads[SLOTS];
    for (uint32_t i = 0; i < SLOTS; i++) {
        drivers[i] = (struct driver){fixture, cells_copy(cells), {i}, expected, 0, {""}};
        drivers[i].fixture.slot = engine_get_slot(fixture.engine, i);
        ck_assert_int_eq(pthread_create(&threads[i], NULL, drive_slot, &drivers[i]), 0);
    }
    for (uint32_t i = 0; i < SLOTS; i++)
        pthread_join(threads[i], NULL);
    for (uint32_t i = 0; i < SLOTS; i++) {
        EXPECT(drivers[i].matches == REPEATS / SLOTS, "slot %u: only %d results of %d match. %s", i, drivers[i].matches,
               REPEATS / SLOTS, drivers[i].error.message);
        event_cells_free(&drivers[i].cells);
    }
    free(expected);
    engine_fixture_close(&fixture);
    engine_fixture_close(&cpu);
}

START_TEST(collisions_100_times_on_all_slots)
{
    struct event_cells cells = sample_collisions(2, 6);
    repeat_on_all_slots(_i, &cells, "slots=4 arena-mb=8 output-mb=1");
    event_cells_free(&cells);
}
END_TEST

// The limits' tests show that these need more than 2 MiB.
START_TEST(all_slots_take_turns_in_the_large_arena)
{
    struct event_cells cells = sample_collisions(25, 1);
    repeat_on_all_slots(_i, &cells, "slots=4 slot-arena-mb=1 arena-mb=16 output-mb=4");
    event_cells_free(&cells);
}
END_TEST

// Here ties and near ties decide everything.
START_TEST(nearly_parallel_tracks_100_times_on_all_slots)
{
    struct shot_particle particles[30];
    for (int i = 0; i < 30; i++) {
        int row = i / 6, column = i % 6;
        particles[i] = (struct shot_particle){1, 20000, 0.4 + 0.008 * row, 1 + 0.006 * column, {0, 0, 0}};
    }
    struct simulated_event event = sample_shots(particles, COUNT_OF(particles));
    repeat_on_all_slots(_i, &event.cells, "slots=4 arena-mb=8 output-mb=1");
    simulated_event_free(&event);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("same bytes");
    TCase *group = test_case(suite, "options");
    add_on_back_ends(group, every_option_in_every_form_and_any_order);
    add_on_back_ends(group, every_option_in_a_worn_detector);
    add_on_back_ends(group, every_option_in_a_worn_detector_without_a_field);
    add_on_back_ends(group, every_option_in_a_field_map);
    add_on_back_ends(group, both_forms_agree_on_activations_that_both_can_hold);
    add_on_back_ends(group, space_points_with_every_option);
    add_on_back_ends(group, a_batch_of_unlike_events);
    group = test_case(suite, "dense");
    add_on_back_ends(group, an_event_of_200_collisions);
    add_on_back_ends(group, a_worn_event_of_100_collisions);
    add_on_back_ends(group, modules_crowded_with_pieces);
    add_on_back_ends(group, a_dense_jet);
    group = test_case(suite, "repeats");
    add_on_back_ends(group, collisions_100_times_on_all_slots);
    add_on_cpu_and_device(group, all_slots_take_turns_in_the_large_arena);
    add_on_back_ends(group, nearly_parallel_tracks_100_times_on_all_slots);
    return suite;
}
