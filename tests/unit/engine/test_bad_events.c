// A bad event fails alone, with a message that names the first item at fault.
#include <inttypes.h>
#include <stdio.h>

#include "tests/unit/engine/mixed_batch.h"

enum {
    UNKNOWN_MODULE = 12345
};

static struct mixed_batch mixed;
static char words[ENGINE_MESSAGE_BYTES];

static void expect_words(enum engine_status status)
{
    struct engine_result result = mixed_batch_run(&mixed);
    expect_failure(&result, status, words);
}

// Runs what was loaded. The words are given as for printf.
#define EXPECT_REFUSAL(status, ...) (snprintf(words, sizeof words, __VA_ARGS__), expect_words(status))

// Three modules of 320 x 1000 channels, with 12 cells each.
static struct event_cells plain_cells(void)
{
    struct event_cells cells = {0};
    for (size_t i = 0; i < 3; i++)
        cells_add_block(&cells, sample_module(ENGINE_LAYER_END_CAP, i), 10, 20, 4, 3);
    return cells;
}

START_TEST(a_bad_cell_is_named)
{
    static const struct {
        uint32_t channel0, channel1;
        float activation;
        const char *cause;
    } faults[] = {
        {320, 5, 1, "the module has only 320 by 1000 channels"},
        {5, 1000, 1, "the module has only 320 by 1000 channels"},
        {0x10005, 5, 1, "the module has only"},
        {5, 0x10005, 1, "the module has only"},
        {UINT32_MAX, UINT32_MAX, 1, "the module has only"},
        {5, 5, NAN, "the activation is nan"},
        {5, 5, -0.5F, "the activation is -0.5"},
        {5, 5, -1e-42F, "the activation is -"},
        {5, 5, INFINITY, "the activation is inf"},
        {5, 5, -INFINITY, "the activation is -inf"},
    };
    mixed_batch_open(&mixed, _i, NULL);
    struct event_cells cells = plain_cells();
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        cells.channel0[17] = faults[i].channel0;
        cells.channel1[17] = faults[i].channel1;
        cells.activation[17] = faults[i].activation;
        mixed_batch_load(&mixed, (struct input){&cells, .options = {.clusters_only = i % 2, .with_cells = i % 3}});
        EXPECT_REFUSAL(ENGINE_BAD_EVENT, "cell 17 (module %" PRIu64 ", channel0 %u, channel1 %u): %s", cells.module[17],
                       faults[i].channel0, faults[i].channel1, faults[i].cause);
    }
    event_cells_free(&cells);
    mixed_batch_close(&mixed);
}
END_TEST

START_TEST(a_bad_compact_cell_is_named)
{
    mixed_batch_open(&mixed, _i, NULL);
    struct event_cells cells = plain_cells();
    struct engine_event *event = mixed_batch_load(&mixed, (struct input){&cells, .compact = true});
    ((uint32_t *)event->compact.data)[35] = UINT32_MAX;
    EXPECT_REFUSAL(ENGINE_BAD_EVENT, "cell 35 (module %" PRIu64 ", channel0 511, channel1 1023)", cells.module[35]);
    event_cells_free(&cells);
    mixed_batch_close(&mixed);
}
END_TEST

// They lie in many tiles, a crowded one among them, and the first in the caller's order may be in any.
START_TEST(of_many_bad_cells_the_first_is_named)
{
    mixed_batch_open(&mixed, _i, NULL);
    struct event_cells cells = sample_collisions(2, 1);
    cells_add_block(&cells, sample_module(ENGINE_LAYER_END_CAP, 0), 0, 0, 60, 60);
    struct random random = {1};
    for (int i = 0; i < 20; i++)
        cells.activation[random_bits(&random) % cells.count] = -1;
    for (int order = 0; order < 6; order++) {
        size_t first = 0;
        while (cells.activation[first] >= 0)
            first++;
        mixed_batch_load(&mixed, (struct input){.cells = &cells});
        EXPECT_REFUSAL(ENGINE_BAD_EVENT, "cell %zu (module %" PRIu64, first, cells.module[first]);
        feed_shuffle_cells(&cells, false, &random);
    }
    event_cells_free(&cells);
    mixed_batch_close(&mixed);
}
END_TEST

// In rising order, they look like the usual input, for whose tiles there is room only up to the number of modules.
START_TEST(more_unknown_modules_than_the_detector_has)
{
    mixed_batch_open(&mixed, _i, NULL);
    struct event_cells cells = {0};
    for (uint64_t id = 1; id <= 4 * sample_geometry()->modules->n_id; id++)
        ck_assert(event_cells_append(&cells, id, 0, 0, 1));
    mixed_batch_load(&mixed, (struct input){.cells = &cells});
    EXPECT_REFUSAL(ENGINE_BAD_EVENT, "cell 0 (run 0): module 1 is unknown");
    event_cells_free(&cells);
    mixed_batch_close(&mixed);
}
END_TEST

START_TEST(an_unknown_module_is_named)
{
    static const uint64_t ids[] = {0, UNKNOWN_MODULE, UINT64_MAX};
    mixed_batch_open(&mixed, _i, NULL);
    struct event_cells cells = plain_cells();
    cells.module[30] = UNKNOWN_MODULE + 1;
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        cells.module[14] = ids[i];
        mixed_batch_load(&mixed, (struct input){.cells = &cells});
        EXPECT_REFUSAL(ENGINE_BAD_EVENT, "cell 14 (run 2): module %" PRIu64 " is unknown", ids[i]);
    }
    event_cells_free(&cells);
    mixed_batch_close(&mixed);
}
END_TEST

START_TEST(columns_and_runs_must_agree)
{
    mixed_batch_open(&mixed, _i, NULL);
    struct event_cells cells = plain_cells();
    const struct input input = {.cells = &cells};
    mixed_batch_load(&mixed, input)->channel1.length = 30;
    EXPECT_REFUSAL(ENGINE_BAD_EVENT, "cell 30 has no channel1");
    mixed_batch_load(&mixed, input)->activation.length = 0;
    EXPECT_REFUSAL(ENGINE_BAD_EVENT, "cell 0 has no activation");
    mixed_batch_load(&mixed, input)->channel0.length = 35;
    EXPECT_REFUSAL(ENGINE_BAD_EVENT, "cell 35 has no channel0");
    mixed_batch_load(&mixed, input)->run_length.length = 2;
    EXPECT_REFUSAL(ENGINE_BAD_EVENT, "run 2 has no run_length");
    ((uint32_t *)mixed_batch_load(&mixed, input)->run_length.data)[1] = 11;
    EXPECT_REFUSAL(ENGINE_BAD_EVENT, "cell 35 is in no run");
    ((uint32_t *)mixed_batch_load(&mixed, input)->run_length.data)[1] = 13;
    EXPECT_REFUSAL(ENGINE_BAD_EVENT, "cell 36 is missing");

    uint32_t *length = (uint32_t *)mixed_batch_load(&mixed, input)->run_length.data;
    length[0] += 1U << 31; // in 32 bits, the sum is still right
    length[1] += 1U << 31;
    EXPECT_REFUSAL(ENGINE_BAD_EVENT, "cell 36 is missing");
    struct engine_event *event = mixed_batch_load(&mixed, input);
    event->run_module.length = event->run_length.length = 0;
    EXPECT_REFUSAL(ENGINE_BAD_EVENT, "cell 0 is in no run");
    event = mixed_batch_load(&mixed, input);
    event->channel0.length = event->channel1.length = event->activation.length = 0;
    EXPECT_REFUSAL(ENGINE_BAD_EVENT, "cell 0 is missing");
    event = mixed_batch_load(&mixed, input);
    event->compact = event->channel0;
    EXPECT_REFUSAL(ENGINE_BAD_EVENT, "both the compact and the exact form");
    mixed_batch_load(&mixed, input)->activation.data = cells.activation;
    EXPECT_REFUSAL(ENGINE_BAD_EVENT, "activation is not in the slot's input buffer");
    event_cells_free(&cells);
    mixed_batch_close(&mixed);
}
END_TEST

START_TEST(a_bad_space_point_is_named)
{
    mixed_batch_open(&mixed, _i, NULL);
    struct points points = sample_cone(10, 0.1, 1);
    struct event_cells cells = plain_cells();
    points.with_widths = true;
    const struct input input = {.points = &points};
    mixed_batch_load(&mixed, input)->point_z.length = 7;
    EXPECT_REFUSAL(ENGINE_BAD_EVENT, "space point 7 has no point_z");
    mixed_batch_load(&mixed, input)->point_width.length = 8;
    EXPECT_REFUSAL(ENGINE_BAD_EVENT, "space point 8 has no point_width");
    mixed_batch_load(&mixed, (struct input){.cells = &cells, .points = &points});
    EXPECT_REFUSAL(ENGINE_BAD_EVENT, "both cells and space points");
    mixed_batch_load(&mixed, (struct input){.points = &points, .options.clusters_only = true});
    EXPECT_REFUSAL(ENGINE_BAD_EVENT, "clustering needs cells");

    // Each fault comes before the last, which stays.
    const struct {
        float *column, value;
        const char *cause;
    } faults[] = {{points.x, NAN, "(nan, "},
                  {points.y, -INFINITY, "("},
                  {points.z, 1e30F, "("},
                  {points.width, -1, "the width is -1"},
                  {points.width, NAN, "the width"}};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        faults[i].column[40 - i] = faults[i].value;
        mixed_batch_load(&mixed, input);
        EXPECT_REFUSAL(ENGINE_BAD_EVENT, "space point %zu: %s", 40 - i, faults[i].cause);
    }
    points.module[3] = UNKNOWN_MODULE;
    mixed_batch_load(&mixed, input);
    EXPECT_REFUSAL(ENGINE_BAD_EVENT, "space point 3: module %d is unknown", UNKNOWN_MODULE);
    event_cells_free(&cells);
    points_free(&points);
    mixed_batch_close(&mixed);
}
END_TEST

START_TEST(a_bad_option_is_named)
{
    static const struct {
        struct engine_options options;
        const char *words;
    } faults[] = {
        {{.min_hits = 2}, "min_hits is 2"},
        {{.min_hits = 5}, "min_hits is 5"},
        {{.min_pt = 0.9F}, "min_pt is 0.9"},
        {{.min_pt = -900}, "min_pt is -900"},
        {{.min_pt = NAN}, "min_pt is nan"},
        {{.min_pt = 99}, "min_pt is 99, but must be from 100 to 100000 MeV"},
        {{.min_pt = 100001}, "min_pt is 100001"},
        {{.beam_x = -20.5F}, "beam_x is -20.5, but must be from -20 to 20 mm"},
        {{.beam_y = 20.5F}, "beam_y is 20.5"},
        {{.region_count = 1, .regions = {{-21, 1, 0, 1, -9, 9}}}, "region 0: eta_min is -21"},
        {{.region_count = 1, .regions = {{-1, NAN, 0, 1, -9, 9}}}, "region 0: eta_max is nan"},
        {{.region_count = 1, .regions = {{-1, 1, -7, 1, -9, 9}}}, "region 0: phi_min is -7"},
        {{.region_count = 1, .regions = {{-1, 1, 0, 1, -10001, 9}}}, "region 0: z_min is -10001"},
        {{.beam_x = 1000}, "beam_x is 1000"},
        {{.beam_y = NAN}, "beam_y is nan"},
        {{.region_count = ENGINE_MAX_REGIONS + 1}, "17 regions"},
        {{.region_count = 1, .regions = {{1, -1, 0, 1, -9, 9}}}, "region 0: eta_min"},
        {{.region_count = 1, .regions = {{-1, 1, 1, 1, -9, 9}}}, "region 0: phi_min"},
        {{.region_count = 1, .regions = {{-1, 1, 0, 90, -9, 9}}}, "region 0: phi_max is 90"},
        {{.region_count = 2, .regions = {{-1, 1, 0, 1, -9, 9}, {-1, 1, 0, 1, 0, 0}}}, "region 1: z_min"},
        {{.region_count = 1, .regions = {{-1, 1, 0, 1, -9, INFINITY}}}, "region 0: z_max is inf"},
    };
    mixed_batch_open(&mixed, _i, NULL);
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        mixed_batch_load(&mixed, (struct input){&mixed.ordinary[0], .options = faults[i].options});
        EXPECT_REFUSAL(ENGINE_BAD_OPTION, "%s", faults[i].words);
    }
    mixed_batch_close(&mixed);
}
END_TEST

// Legal, however odd: each must give finite numbers.
START_TEST(extreme_activations_and_coincident_points_are_no_fault)
{
    mixed_batch_open(&mixed, _i, NULL);
    struct event_cells cells = plain_cells();
    for (size_t i = 0; i < 24; i++)
        cells.activation[i] = i < 12 ? 3.4e38F : 1e-44F;
    cells_add(&cells, cells.module[0], 10, 20, 3.4e38F);
    struct engine_result result = mixed_batch_result(&mixed, (struct input){&cells, .options.clusters_only = true});
    ck_assert_uint_eq(result.measurements.count, 3);
    for (int i = 0; i < 2; i++) {
        EXPECT_NEAR(result.measurements.u[i], (12 - 160) * 0.05, 1e-4);
        EXPECT_NEAR(result.measurements.var_v[i], 0.15 * 0.15 / 12, 1e-5);
    }

    struct points points = sample_cone(3, 0, 1);
    points.x[0] = points.y[0] = points.z[0] = 0;
    result = mixed_batch_result(&mixed, (struct input){.points = &points});
    ck_assert_uint_eq(result.seeds.count, 1);
    EXPECT_NEAR(result.seeds.q_over_pt[0], 0, 1e-7);
    EXPECT_NEAR(result.seeds.eta[0], asinh(0.3), 1e-4);
    points_free(&points);
    event_cells_free(&cells);
    mixed_batch_close(&mixed);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("bad events");
    TCase *group = test_case(suite, "bad events");
    add_on_back_ends(group, a_bad_cell_is_named);
    add_on_back_ends(group, a_bad_compact_cell_is_named);
    add_on_back_ends(group, of_many_bad_cells_the_first_is_named);
    add_on_back_ends(group, an_unknown_module_is_named);
    add_on_back_ends(group, more_unknown_modules_than_the_detector_has);
    add_on_back_ends(group, columns_and_runs_must_agree);
    add_on_back_ends(group, a_bad_space_point_is_named);
    add_on_back_ends(group, a_bad_option_is_named);
    add_on_back_ends(group, extreme_activations_and_coincident_points_are_no_fault);
    return suite;
}
