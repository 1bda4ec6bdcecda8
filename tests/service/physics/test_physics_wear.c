// A worn detector keeps its tracks with no setting changed. The limits lie a few tracks short of what these events
// score.
#include <inttypes.h>
#include <stdio.h>

#include "client/toolkit/files/module_id.h"
#include "client/toolkit/simulator/defects.h"
#include "proto/module_table.h"
#include "tests/service/physics/sample.h"
#include "tests/support/scratch.h"

enum {
    BARREL = 8, // volumes of the built-in detectors
    POSITIVE_END = 9,
};

static FILE *begin_table(const char *header)
{
    FILE *table = fopen(scratch("known.csv").text, "w");
    ck_assert_ptr_nonnull(table);
    fprintf(table, "%s\n", header);
    return table;
}

static void make_conditions(struct study *study, const char *option, FILE *table)
{
    ck_assert_int_eq(fclose(table), 0);
    test_scratch_path("known.conditions", study->conditions, PATH_MAX);
    GBTSCTL(0, "conditions", "--geometry", study->geometry, option, scratch("known.csv").text, "-o", study->conditions);
}

static const struct {
    const char *detector;
    double lost_share, threshold, misalignment, lorentz_drift;
    bool is_calibrated;
    struct score_limits limits;
} wear[] = {
    {BUILTIN_SMALL, .lost_share = 0.03, .limits = {THREE_HITS, 0.995, 0.99, 0.01, 0.005, NULL}},
    {BUILTIN_SMALL, .threshold = 0.02, .limits = {THREE_HITS, 0.995, 0.99, 0.01, 0.005, NULL}},
    {BUILTIN_SMALL, .misalignment = 0.02, .limits = {THREE_HITS, 0.985, 0.985, 0.01, 0.01, NULL}},
    {BUILTIN_SMALL, .lorentz_drift = 0.15, .limits = {THREE_HITS, 0.995, 0.99, 0.01, 0.005, NULL}},
    {BUILTIN_SMALL, .misalignment = 0.1, .is_calibrated = true, .limits = {THREE_HITS, 0.99, 0.98, 0.03, 0.03, NULL}},
    {BUILTIN_SMALL, 0.03, 0.02, 0.05, 0.15, true, {THREE_HITS, 0.99, 0.985, 0.02, 0.02, NULL}},
    {BUILTIN_INCLINED, .lost_share = 0.03, .limits = {THREE_HITS, 0.995, 0.995, 0.015, 0.005, NULL}},
    {BUILTIN_INCLINED, .lorentz_drift = -0.1, .limits = {THREE_HITS, 0.995, 0.995, 0.01, 0.005, NULL}},
    {BUILTIN_INCLINED, 0.03, 0.02, 0.05, 0.1, true, {THREE_HITS, 0.995, 0.99, 0.03, 0.01, NULL}},
};

static void calibrate(struct study *study)
{
    struct test_daemon *daemon = study_start_daemon(study);
    test_scratch_path("measured.conditions", study->conditions, PATH_MAX);
    GBTSCTL(0, "calibrate", "--server", test_daemon_endpoint(daemon), "--timeout=300", "--geometry", study->geometry,
            "-o", study->conditions, study->events[0]);
    test_daemon_stop(daemon);
}

START_TEST(wear_that_nobody_has_listed)
{
    struct sample sample = sample_of(wear[_i].detector);
    sample.simulation.lost_share = wear[_i].lost_share;
    sample.simulation.threshold = wear[_i].threshold;
    sample.simulation.misalignment = wear[_i].misalignment;
    sample.simulation.lorentz_drift = wear[_i].lorentz_drift;
    sample_simulate(&sample);
    if (wear[_i].is_calibrated)
        calibrate(&sample.study);
    assert_scores(&sample.study, &wear[_i].limits);
    sample_free(&sample);
}

START_TEST(learned_shifts_undo_the_bias_of_a_lorentz_drift)
{
    struct sample sample = sample_of(BUILTIN_SMALL);
    sample.simulation.lorentz_drift = 0.2;
    sample_simulate(&sample);
    json_t *report = study_run(&sample.study, DEFAULT_REQUEST, NULL);
    ck_assert_double_gt(fabs(json_number_at(report, "d0_bias")), json_number_at(report, "d0_resolution") / 5);
    json_decref(report);

    struct study *study = &sample.study;
    test_scratch_path("shifts.conditions", study->conditions, PATH_MAX);
    GBTSCTL(0, "conditions", "--geometry", study->geometry, "--learn-shifts", study->events[0], "-o",
            study->conditions);
    report = study_run(study, DEFAULT_REQUEST, NULL);
    assert_parameters(report, 0.8, 1.15);
    json_decref(report);
    sample_free(&sample);
}

// Masks that many channels along the beam, in the middle of each cluster of the first barrel that is longer by two.
static size_t mask_middles(struct sample *sample, uint32_t gap)
{
    const struct simulated_event *event = &sample->event;
    const struct event_cells *cells = &event->cells;
    struct {
        uint32_t first, end;
    } *spans = zeroed(event->truth.hit_count, sizeof *spans);
    for (size_t i = 0; i < cells->count; i++) {
        uint32_t hit = event->cell_hit[i];
        spans[hit].first = spans[hit].end ? spans[hit].first : cells->channel1[i];
        spans[hit].end = cells->channel1[i] + 1;
    }
    FILE *table = begin_table("module,channel0,channel1");
    size_t masked = 0;
    for (size_t i = 0; i < cells->count; i++) {
        struct module_numbers numbers = module_id_unpack(cells->module[i]);
        uint32_t first = spans[event->cell_hit[i]].first, length = spans[event->cell_hit[i]].end - first;
        if (numbers.volume != BARREL || numbers.layer != 2 || length < gap + 2 ||
            cells->channel1[i] - first - (length - gap) / 2 >= gap)
            continue;
        fprintf(table, "%" PRIu64 ",%u,%u\n", cells->module[i], cells->channel0[i], cells->channel1[i]);
        masked++;
    }
    make_conditions(&sample->study, "--masked", table);
    free(spans);
    return masked;
}

START_TEST(masks_that_break_every_long_cluster_of_the_first_layer)
{
    struct sample sample = sample_of(BUILTIN_SMALL);
    sample_simulate(&sample);
    ck_assert_uint_gt(mask_middles(&sample, 1 + 3 * _i), 2000);
    assert_scores(&sample.study, &(struct score_limits){DEFAULT_REQUEST, 0.995, 0.92, 0.004, 0.005, NULL});
    sample_free(&sample);
}

static const struct dead_region {
    const char *detector;
    uint32_t volume, first_layer, last_layer; // 0: modules here and there
    struct score_limits limits;
} dead_regions[] = {
    {BUILTIN_SMALL, 0, 0, 0, {THREE_HITS, 0.99, 0.99, 0.02, 0.005, NULL}},
    {BUILTIN_SMALL, BARREL, 2, 2, {THREE_HITS, 0.99, 0.99, 0.02, 0.005, NULL}},
    {BUILTIN_SMALL, BARREL, 6, 6, {THREE_HITS, 0.99, 0.99, 0.02, 0.005, NULL}},
    {BUILTIN_SMALL, BARREL, 4, 6, {THREE_HITS, 0.99, 0.99, 0.02, 0.005, NULL}},
    {BUILTIN_SMALL, POSITIVE_END, 4, 6, {THREE_HITS, 0.99, 0.99, 0.02, 0.005, NULL}},
    {BUILTIN_INCLINED, POSITIVE_END, 6, 10, {THREE_HITS, 0.99, 0.99, 0.02, 0.005, NULL}},
};

static bool is_dead(const struct dead_region *region, const struct sample *sample, uint64_t id)
{
    if (region->volume == 0)
        return defect_module_is_dead(&(struct simulation){.seed = 1, .dead_share = 0.1},
                                     module_table_find(sample->geometry->modules, id));
    struct module_numbers numbers = module_id_unpack(id);
    return numbers.volume == region->volume && numbers.layer >= region->first_layer &&
           numbers.layer <= region->last_layer;
}

// The dead modules still scatter. Their hits become noise, so that the targets count their live layers.
static void turn_off(const struct dead_region *region, struct sample *sample)
{
    struct truth *truth = &sample->event.truth;
    for (struct truth_hit *hit = truth->hits; hit < truth->hits + truth->hit_count; hit++)
        if (is_dead(region, sample, hit->module))
            hit->particle = 0;
    sample_write(sample);
    const Gbts__ModuleTable *modules = sample->geometry->modules;
    FILE *table = begin_table("module,threshold");
    for (size_t i = 0; i < modules->n_id; i++)
        if (is_dead(region, sample, modules->id[i]))
            fprintf(table, "%" PRIu64 ",inf\n", modules->id[i]);
    make_conditions(&sample->study, "--modules", table);
}

static void turn_all_on(struct study *study)
{
    test_scratch_path("known.conditions", study->conditions, PATH_MAX);
    GBTSCTL(0, "conditions", "--geometry", study->geometry, "-o", study->conditions);
}

START_TEST(links_jump_what_a_reload_turns_off_until_it_is_back)
{
    struct sample sample = sample_of(dead_regions[_i].detector);
    struct study *study = &sample.study;
    sample_simulate(&sample);
    turn_all_on(study);
    study->daemon = study_start_daemon(study);
    json_decref(study_run(study, THREE_HITS, NULL));
    ck_assert_int_eq(rename(scratch(STUDY_SEEDS).text, scratch("before.csv").text), 0);

    turn_off(&dead_regions[_i], &sample);
    GBTSCTL(0, "reload", "--control", scratch(STUDY_CONTROL).text);
    assert_scores(study, &dead_regions[_i].limits);

    turn_all_on(study);
    GBTSCTL(0, "reload", "--control", scratch(STUDY_CONTROL).text);
    json_decref(study_run(study, THREE_HITS, NULL));
    assert_same_bytes(scratch(STUDY_SEEDS).text, scratch("before.csv").text);
    test_daemon_stop(study->daemon);
    sample_free(&sample);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("physics of a worn detector");
    TCase *group = test_case(suite, "wear");
    tcase_add_loop_test(group, wear_that_nobody_has_listed, 0, COUNT_OF(wear));
    tcase_add_test(group, learned_shifts_undo_the_bias_of_a_lorentz_drift);
    tcase_add_loop_test(group, masks_that_break_every_long_cluster_of_the_first_layer, 0, 2);
    tcase_add_loop_test(group, links_jump_what_a_reload_turns_off_until_it_is_back, 0, COUNT_OF(dead_regions));
    return suite;
}
