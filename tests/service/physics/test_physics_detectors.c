// The seeds do not depend on how a detector is described, and unusual sensors and fields need no setting.
#include <stdio.h>

#include "client/toolkit/detector/plane.h"
#include "proto/module_table.h"
#include "tests/service/physics/sample.h"
#include "tests/support/scratch.h"

static struct failure failure;
static const char *const detectors[] = {BUILTIN_SMALL, BUILTIN_INCLINED};

// The eight ways to number a rectangle's cells are the sums of these.
enum {
    REVERSE_U = 1,
    REVERSE_V = 2,
    EXCHANGE = 4,
    FRAMES = 8
};

static unsigned frame_of(const struct sample *sample, uint64_t id)
{
    return module_table_find(sample->geometry->modules, id) % FRAMES;
}

static void renumber_cells(struct sample *sample)
{
    struct event_cells *cells = &sample->event.cells;
    for (size_t i = 0; i < cells->count; i++) {
        const Gbts__ModuleDesign *design =
            module_design(sample->geometry, module_table_find(sample->geometry->modules, cells->module[i]));
        unsigned frame = frame_of(sample, cells->module[i]);
        uint32_t u = frame & REVERSE_U ? design->axis0->channels - 1 - cells->channel0[i] : cells->channel0[i];
        uint32_t v = frame & REVERSE_V ? design->axis1->channels - 1 - cells->channel1[i] : cells->channel1[i];
        cells->channel0[i] = frame & EXCHANGE ? v : u;
        cells->channel1[i] = frame & EXCHANGE ? u : v;
    }
}

// The built-in sensors are symmetric, so a reversed axis keeps its pitches.
static void reframe_modules(struct sample *sample)
{
    struct module_list list = {0};
    for (size_t i = 0; i < sample->modules.count; i++) {
        struct placed_module module = sample->modules.modules[i];
        const struct sensor *old = &sample->modules.sensors[module.sensor];
        unsigned frame = frame_of(sample, module.id);
        bool exchange = frame & EXCHANGE;
        const struct vector u = vector_scale(VECTOR_OF(module.axis_u), frame & REVERSE_U ? -1 : 1);
        const struct vector v = vector_scale(VECTOR_OF(module.axis_v), frame & REVERSE_V ? -1 : 1);
        vector_store(exchange ? v : u, module.axis_u);
        vector_store(exchange ? u : v, module.axis_v);
        const struct sensor sensor = {{old->axis[exchange], old->axis[!exchange]}, old->thickness, false};
        ASSERT_WORKS(module_list_add(&list, &module, &sensor, &failure));
    }
    module_list_free(&sample->modules);
    sample->modules = list;
}

// For each seed, the sum of its hits' positions.
struct seed_sums {
    size_t count;
    struct vector *sums;
};

static struct seed_sums find_seeds(const struct study *study)
{
    json_decref(study_run(study, THREE_HITS, NULL));
    char *text = read_bytes(scratch(STUDY_SEEDS).text, NULL);
    struct sheet hits = sheet_parse(text);
    struct seed_sums seeds = {0, zeroed(hits.rows, sizeof *seeds.sums)};
    for (size_t row = 0; row < hits.rows; row++) {
        seeds.count += row == 0 || sheet_number(&hits, row, "seed_id") != sheet_number(&hits, row - 1, "seed_id");
        const struct vector hit = {sheet_number(&hits, row, "x"), sheet_number(&hits, row, "y"),
                                   sheet_number(&hits, row, "z")};
        seeds.sums[seeds.count - 1] = vector_step(seeds.sums[seeds.count - 1], 1, hit);
    }
    sheet_free(&hits);
    free(text);
    return seeds;
}

static size_t count_missing(struct seed_sums wanted, struct seed_sums found)
{
    size_t missing = 0;
    for (size_t i = 0; i < wanted.count; i++) {
        size_t j = 0;
        while (j < found.count && vector_length(vector_minus(wanted.sums[i], found.sums[j])) > 0.005)
            j++;
        missing += j == found.count;
    }
    return missing;
}

START_TEST(every_numbering_of_the_cells_gives_the_same_seeds)
{
    struct sample sample = sample_of(detectors[_i % 2]);
    bool is_worn = _i >= 2;
    sample.simulation.lost_share = is_worn ? 0.03 : 0;
    sample_simulate(&sample);
    struct seed_sums before = find_seeds(&sample.study);
    renumber_cells(&sample);
    reframe_modules(&sample);
    sample_derive(&sample);
    sample_write(&sample);
    struct seed_sums after = find_seeds(&sample.study);
    ck_assert_uint_gt(before.count, 500);
    // Where the pieces of two broken clusters lie in line, their order decides which are joined.
    ck_assert_uint_le(count_missing(before, after) + count_missing(after, before), is_worn ? before.count / 200 : 0);
    free(before.sums);
    free(after.sums);
    sample_free(&sample);
}

// Turning opens wide gaps between the modules, so many tracks are left with three hits far apart.
static const struct {
    const char *detector;
    double degrees, lost_share;
    struct score_limits limits;
} turns[] = {
    {BUILTIN_SMALL, 45, 0, {THREE_HITS, 0.99, 0.935, 0.015, 0.005, NULL}},
    {BUILTIN_SMALL, 45, 0.03, {THREE_HITS, 0.99, 0.93, 0.015, 0.005, NULL}},
    {BUILTIN_SMALL, -20, 0, {THREE_HITS, 0.995, 0.99, 0.007, 0.005, NULL}},
    {BUILTIN_INCLINED, 45, 0, {THREE_HITS, 0.995, 0.94, 0.015, 0.005, NULL}},
    {BUILTIN_INCLINED, 90, 0, {DEFAULT_REQUEST, 0.99, 0.775, 0.004, 0.005, NULL}},
};

START_TEST(modules_may_be_turned_in_their_planes)
{
    struct sample sample = sample_of(turns[_i].detector);
    double cosine = cos(turns[_i].degrees * M_PI / 180), sine = sin(turns[_i].degrees * M_PI / 180);
    for (size_t i = 0; i < sample.modules.count; i++) {
        struct placed_module *module = &sample.modules.modules[i];
        const struct vector u = VECTOR_OF(module->axis_u), v = VECTOR_OF(module->axis_v);
        vector_store(vector_step(vector_scale(u, cosine), sine, v), module->axis_u);
        vector_store(vector_step(vector_scale(v, cosine), -sine, u), module->axis_v);
    }
    sample.simulation.lost_share = turns[_i].lost_share;
    sample_simulate(&sample);
    assert_scores(&sample.study, &turns[_i].limits);
    sample_free(&sample);
}

static const struct {
    double pitch[2], thickness, lost_share, lorentz_drift;
    struct score_limits limits;
} sensors[] = {
    {{0.01, 0.01}, 0.3, 0, 0, {THREE_HITS, 0.99, 0.985, 0.01, 0.01, NULL}},
    {{0.01, 0.01}, 0.3, 0.03, 0, {THREE_HITS, 0.99, 0.985, 0.01, 0.01, NULL}},
    {{0.01, 0.01}, 0.3, 0, 0.15, {THREE_HITS, 0.99, 0.985, 0.01, 0.01, NULL}},
    {{0.02, 0.02}, 0.025, 0, 0, {THREE_HITS, 0.99, 0.985, 0.01, 0.01, NULL}},
    {{0.1, 0.15}, 0.285, 0, 0, {THREE_HITS, 0.99, 0.985, 0.01, 0.01, NULL}},
    {{0.05, 0.25}, 0.2, 0, 0, {THREE_HITS, 0.99, 0.985, 0.01, 0.01, NULL}},
    {{0.1, 1.5}, 0.3, 0, 0, {THREE_HITS, 0.99, 0.97, 0.03, 0.025, NULL}},
    {{0.025, 0.025}, 0.6, 0, 0, {THREE_HITS, 0.99, 0.985, 0.01, 0.01, NULL}},
};

START_TEST(pixels_may_have_any_size)
{
    struct sample sample = sample_of(BUILTIN_SMALL);
    for (size_t i = 0; i < sample.modules.sensor_count; i++) {
        struct sensor *sensor = &sample.modules.sensors[i];
        sensor->thickness = sensors[_i].thickness;
        for (int axis = 0; axis < 2; axis++) {
            double pitch = sensors[_i].pitch[axis], length = sensor_axis_length(&sensor->axis[axis]);
            sensor->axis[axis] = (struct sensor_axis){0, 1, {{(uint32_t)lround(length / pitch), pitch}}};
        }
    }
    sample.derivation.max_pitch = 1.6;
    sample.simulation.collisions = 50;
    sample.simulation.lost_share = sensors[_i].lost_share;
    sample.simulation.lorentz_drift = sensors[_i].lorentz_drift;
    sample_simulate(&sample);
    assert_scores(&sample.study, &sensors[_i].limits);
    sample_free(&sample);
}

static double efficiency_of(const struct study *study)
{
    json_t *report = study_run(study, DEFAULT_REQUEST, NULL);
    double efficiency = json_number_at(report, "efficiency");
    json_decref(report);
    return efficiency;
}

START_TEST(a_looser_tolerance_costs_no_tracks)
{
    static const char *const looser[] = {
        "--width-excess=10",        "--width-excess=1000", "--width-deficit=10", "--width-deficit=1000",
        "--end-cap-max-width=1000", "--max-z0=400",        "--d0-spread=1",      "--max-kink-chi2=100",
        "--max-chi2=100",           "--hit-error-scale=2", "--min-dr=0.5",       "--max-tau=127",
    };
    struct sample sample = sample_of(detectors[_i]);
    sample_simulate(&sample);
    double usual = efficiency_of(&sample.study);
    ck_assert_double_gt(usual, 0.99);
    for (size_t i = 0; i < COUNT_OF(looser); i++) {
        sample.study.setting = looser[i];
        double efficiency = efficiency_of(&sample.study);
        ck_assert_msg(efficiency >= usual - 0.005, "%s takes the efficiency from %g to %g", looser[i], usual,
                      efficiency);
    }
    sample_free(&sample);
}

static const struct {
    const char *detector;
    double field;
    struct score_limits limits;
} fields[] = {
    {BUILTIN_SMALL, 0, {DEFAULT_REQUEST, 0.99, 0.92, 0.004, 0.005, NULL}},
    {BUILTIN_SMALL, 0, {THREE_HITS, 0.99, 0.985, 0.007, 0.005, NULL}},
    {BUILTIN_INCLINED, 0, {DEFAULT_REQUEST, 0.99, 0.98, 0.004, 0.005, NULL}},
    {BUILTIN_SMALL, 0.5, {DEFAULT_REQUEST, 0.985, 0.915, 0.004, 0.005, NULL}},
    {BUILTIN_SMALL, -4, {DEFAULT_REQUEST, 0.99, 0.92, 0.004, 0.005, NULL}},
};

START_TEST(the_field_may_be_off_weak_or_reversed)
{
    struct sample sample = sample_of(fields[_i].detector);
    sample.derivation.field = fields[_i].field;
    sample.simulation.collisions = 50;
    sample_simulate(&sample);
    assert_scores(&sample.study, &fields[_i].limits);
    sample_free(&sample);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("physics in other detectors");
    TCase *group = test_case(suite, "detectors");
    tcase_add_loop_test(group, every_numbering_of_the_cells_gives_the_same_seeds, 0, 2 * COUNT_OF(detectors));
    tcase_add_loop_test(group, modules_may_be_turned_in_their_planes, 0, COUNT_OF(turns));
    tcase_add_loop_test(group, pixels_may_have_any_size, 0, COUNT_OF(sensors));
    tcase_add_loop_test(group, a_looser_tolerance_costs_no_tracks, 0, COUNT_OF(detectors));
    tcase_add_loop_test(group, the_field_may_be_off_weak_or_reversed, 0, COUNT_OF(fields));
    return suite;
}
