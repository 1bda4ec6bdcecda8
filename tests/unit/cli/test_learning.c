// Links, width tables and shifts from events with truth, as a user asks for them.
#include <stdlib.h>

#include "client/toolkit/detector/builtin.h"
#include "client/toolkit/detector/layer_tables.h"
#include "client/toolkit/simulator/random.h"
#include "client/toolkit/simulator/simulator.h"
#include "proto/module_table.h"
#include "tests/support/command.h"
#include "tests/support/scratch.h"

enum {
    SHOTS = 6000
};

static struct failure failure;

struct lesson {
    Gbts__Geometry *geometry;
    struct simulated_event event;
    struct path geometry_path, prefix;
};

// The small detector, moved along z, and tracks that all go forward.
static struct lesson prepare(double offset_z, size_t count)
{
    struct module_list list;
    ASSERT_WORKS(builtin_modules(BUILTIN_SMALL, &list, &failure));
    for (size_t i = 0; i < list.count; i++)
        list.modules[i].centre[2] += offset_z;
    struct derivation settings = derivation_defaults();
    struct lesson lesson = {geometry_derive(&list, &settings, &failure), .geometry_path = scratch("small.geometry"),
                            .prefix = scratch("event")};
    module_list_free(&list);
    ASSERT_WORKS(lesson.geometry && geometry_write(lesson.geometry_path.text, lesson.geometry, NULL, &failure));
    static struct shot_particle shots[SHOTS];
    struct random random = random_stream(4, 0);
    for (struct shot_particle *shot = shots; shot < shots + count; shot++) {
        *shot = (struct shot_particle){.charge = random_sign(&random), .pt = 2000};
        shot->eta = random_between(&random, 1, 3);
        shot->phi = random_between(&random, -M_PI, M_PI);
        shot->vertex[2] = random_between(&random, -10, 10);
    }
    struct simulator *simulator = simulator_create(lesson.geometry, &failure);
    ASSERT_WORKS(simulator && simulator_shoot(simulator, NULL, shots, count, &lesson.event, &failure));
    simulator_destroy(simulator);
    ASSERT_WORKS(simulated_event_write(&lesson.event, lesson.prefix.text, &failure));
    return lesson;
}

static void finish(struct lesson *lesson)
{
    simulated_event_free(&lesson->event);
    geometry_free(lesson->geometry);
}

static Gbts__Geometry *learn(const struct lesson *lesson, const char *way, const char *option)
{
    struct path path = scratch("learned.geometry");
    GBTSCTL(0, "geometry", "--from", lesson->geometry_path.text, way, lesson->prefix.text, "-o", path.text, option);
    Gbts__Geometry *geometry = geometry_read(path.text, NULL, &failure);
    ASSERT_WORKS(geometry);
    return geometry;
}

static size_t links_to_backward_disks(const Gbts__Geometry *geometry)
{
    size_t count = 0;
    for (size_t i = 0; i < geometry->n_link_outer; i++)
        count += geometry->link_outer[i] >= geometry->layers[5]->first_bin &&
                 geometry->link_outer[i] < geometry->layers[10]->first_bin;
    return count;
}

START_TEST(only_a_symmetric_detector_is_mirrored)
{
    struct lesson lesson = prepare(_i ? 20 : 0, SHOTS);
    Gbts__Geometry *learned = learn(&lesson, "--learn-links", NULL);
    ck_assert_uint_lt(learned->n_link_inner, lesson.geometry->n_link_inner / 2);
    ck_assert_uint_gt(learned->n_link_inner, 100);
    ck_assert_int_eq(links_to_backward_disks(learned) == 0, _i);
    geometry_free(learned);
    finish(&lesson);
}

START_TEST(pruning_adds_no_link_and_learning_may)
{
    struct lesson lesson = prepare(0, SHOTS);
    lesson.geometry->n_link_inner = lesson.geometry->n_link_outer = 400;
    ASSERT_WORKS(geometry_write(lesson.geometry_path.text, lesson.geometry, NULL, &failure));
    struct link_set given;
    ASSERT_WORKS(link_set_make(&given, lesson.geometry, true, &failure));
    Gbts__Geometry *pruned = learn(&lesson, "--prune-links", NULL), *learned = learn(&lesson, "--learn-links", NULL);
    Gbts__Geometry *wider = learn(&lesson, "--learn-links", "--link-margin=0.3");
    size_t common = 0;
    for (size_t i = 0; i < learned->n_link_inner; i++)
        common += *link_at(&given, learned->link_inner[i], learned->link_outer[i]);
    ck_assert(common > 0 && pruned->n_link_inner == common && learned->n_link_inner > common);
    ck_assert_uint_gt(wider->n_link_inner, learned->n_link_inner);
    free(given.linked);
    geometry_free(pruned);
    geometry_free(learned);
    geometry_free(wider);
    finish(&lesson);
}

// A track of slope tau lights 0.15 tau / 0.05 cells, rounded up, or one more. One that leaves through its module's side
// lights fewer, which raises the upper end of some rows.
START_TEST(a_width_table_holds_its_tracks_tightly)
{
    struct lesson lesson = prepare(0, SHOTS);
    Gbts__Geometry *learned = learn(&lesson, "--learn-widths", NULL);
    const Gbts__TauTable *table = learned->layers[0]->tau_table;
    ck_assert(table && !learned->layers[10]->tau_table && learned->n_link_inner == lesson.geometry->n_link_inner);
    int tight = 0;
    for (int cells = 7; cells < 25; cells++) {
        size_t row = (size_t)((float)(cells * 0.05) / table->width_step);
        ck_assert(table->tau_min[row] <= (cells - 1.5) / 3 && table->tau_max[row] >= (cells - 0.5) / 3);
        ck_assert(table->tau_min[row] > (cells - 2) / 4.0 - 0.3);
        tight += table->tau_max[row] < cells / 2.5 + 0.3;
    }
    ck_assert_int_ge(tight, 9);
    size_t last = table->n_tau_min - 1;
    ck_assert(table->tau_min[0] == 0 && table->tau_min[last] == 0 && table->tau_max[last] > 50);

    struct path made = scratch("learned.geometry"), tables = scratch("tables.json"), again = scratch("again.geometry");
    GBTSCTL(0, "geometry", "--from", made.text, "--export-tables", tables.text);
    GBTSCTL(0, "geometry", "--builtin", BUILTIN_SMALL, "--tables", tables.text, "-o", again.text);
    assert_same_bytes(made.text, again.text);
    geometry_free(learned);
    finish(&lesson);
}

// The engine applies the table to such a cluster as to any other.
START_TEST(a_width_table_holds_a_track_that_leaves_through_the_side)
{
    struct lesson lesson = prepare(0, 1000);
    struct event_cells *cells = &lesson.event.cells;
    const struct truth *truth = &lesson.event.truth;
    size_t cut = 0;
    for (size_t i = 0; i < cells->count; i++) {
        const struct truth_hit *hit = &truth->hits[lesson.event.cell_hit[i]];
        const double *momentum = truth->particles[hit->particle - 1].momentum;
        size_t module = module_table_find(lesson.geometry->modules, hit->module);
        if (lesson.geometry->modules->layer[module] != 0 || momentum[2] < 8 * 2000)
            continue;
        cells->channel0[i] = 0;
        cells->channel1[i] = 600;
        struct plane plane = module_plane(lesson.geometry, module);
        vector_store(plane_point(&plane, plane.low[0], 0), truth->hits[lesson.event.cell_hit[i]].position);
        cut++;
    }
    ck_assert_uint_gt(cut, 0);
    ASSERT_WORKS(simulated_event_write(&lesson.event, lesson.prefix.text, &failure));
    Gbts__Geometry *learned = learn(&lesson, "--learn-widths", NULL);
    ck_assert_float_gt(learned->layers[0]->tau_table->tau_max[1], 8);
    geometry_free(learned);
    finish(&lesson);
}

START_TEST(too_little_or_foreign_truth_is_refused)
{
    struct lesson lesson = prepare(0, 20);
    const char *geometry = lesson.geometry_path.text, *event = lesson.prefix.text;
    struct printed printed = GBTSCTL(1, "geometry", "--from", geometry, "--prune-links", event, "--list");
    ASSERT_CONTAINS(printed.err, "20 tracks are too few");
    printed = GBTSCTL(1, "geometry", "--from", geometry, "--learn-widths", event, "--list");
    ASSERT_CONTAINS(printed.err, "no barrel or inclined layer has");
    printed = GBTSCTL(1, "geometry", "--from", geometry, "--learn-links", "--learn-min-pt", "3000", event, "--list");
    ASSERT_CONTAINS(printed.err, "no track from the beam above 3000 MeV");
    printed = GBTSCTL(1, "geometry", "tests/data/detector.csv", "--learn-links", event, "--list");
    ASSERT_CONTAINS(printed.err, "which is not in the geometry");
    GBTSCTL(2, "geometry", "--from", geometry, "--learn-links", "--list");
    GBTSCTL(2, "geometry", "--from", geometry, event, "--list");
    GBTSCTL(2, "geometry", "--from", geometry, "--learn-links", "--prune-links", event, "--list");
    struct path never = scratch("never.conditions");
    GBTSCTL(2, "conditions", "--geometry", geometry, "--learn-shifts", "-o", never.text);

    lesson.event.truth.hits[0].position[2] += 5;
    ASSERT_WORKS(simulated_event_write(&lesson.event, event, &failure));
    printed = GBTSCTL(1, "conditions", "--geometry", geometry, "--learn-shifts", event, "-o", never.text);
    ASSERT_CONTAINS(printed.err, "lies 5 mm from its cells");
    finish(&lesson);
}

START_TEST(a_layer_gets_its_shift_unless_the_table_has_one)
{
    struct lesson lesson = prepare(0, 500);
    const Gbts__ModuleTable *modules = lesson.geometry->modules;
    const struct truth *truth = &lesson.event.truth;
    for (struct truth_hit *hit = truth->hits; hit < truth->hits + truth->hit_count; hit++) {
        size_t module = module_table_find(modules, hit->module);
        struct plane plane = module_plane(lesson.geometry, module);
        struct vector moved = vector_step(VECTOR_OF(hit->position), 0.02, plane.axis[0]);
        if (modules->layer[module] == 1)
            vector_store(vector_step(moved, -0.01, plane.axis[1]), hit->position);
    }
    ASSERT_WORKS(simulated_event_write(&lesson.event, lesson.prefix.text, &failure));
    struct path path = scratch("made.conditions");
    struct path table =
        write_text("own.csv", "volume_id,layer_id,module_id,threshold,shift_u\n8,4,1,,0.5\n8,4,2,0.1,\n");
    GBTSCTL(0, "conditions", "--geometry", lesson.geometry_path.text, "--learn-shifts", lesson.prefix.text, "--modules",
            table.text, "-o", path.text);
    Gbts__Conditions *conditions = conditions_read(path.text, NULL, &failure);
    ASSERT_WORKS(conditions);
    size_t listed = 0;
    for (size_t module = 0; module < modules->n_id; module++) {
        if (modules->layer[module] != 1)
            continue;
        ck_assert(listed < conditions->n_module && conditions->module[listed] == modules->id[module]);
        ck_assert(conditions->shift_u[listed] == (listed ? 0.02F : 0.5F) && conditions->shift_v[listed] == -0.01F);
        listed++;
    }
    ck_assert_uint_eq(listed, conditions->n_module);
    conditions_free(conditions);
    finish(&lesson);
}

START_TEST(trackml_has_a_shift_in_its_barrel_alone)
{
    struct path detector, event, geometry = scratch("trackml.geometry"), path = scratch("trackml.conditions");
    ck_assert(test_data_path("trackml/detectors.csv.gz", detector.text, PATH_MAX));
    ck_assert(test_data_path("trackml/event000000001-cells.csv.gz", event.text, PATH_MAX));
    GBTSCTL(0, "geometry", detector.text, "-o", geometry.text);
    GBTSCTL(0, "conditions", "--geometry", geometry.text, "--learn-shifts", event.text, "-o", path.text);
    Gbts__Conditions *conditions = conditions_read(path.text, NULL, &failure);
    ASSERT_WORKS(conditions);
    ck_assert_uint_eq(conditions->n_module, 2492);
    for (size_t i = 0; i < conditions->n_module; i++)
        ck_assert(conditions->module[i] >> 56 == 8 && conditions->shift_u[i] == 0.0181F && conditions->shift_v[i] == 0);
    conditions_free(conditions);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("learning");
    TCase *group = test_case(suite, "learning");
    tcase_add_loop_test(group, only_a_symmetric_detector_is_mirrored, 0, 2);
    tcase_add_test(group, pruning_adds_no_link_and_learning_may);
    tcase_add_test(group, a_width_table_holds_its_tracks_tightly);
    tcase_add_test(group, a_width_table_holds_a_track_that_leaves_through_the_side);
    tcase_add_test(group, too_little_or_foreign_truth_is_refused);
    tcase_add_test(group, a_layer_gets_its_shift_unless_the_table_has_one);
    struct path path;
    if (test_data_path("trackml/detectors.csv.gz", path.text, PATH_MAX))
        tcase_add_test(group, trackml_has_a_shift_in_its_barrel_alone);
    else
        test_skip("TrackML's shift", "GBTS_TEST_DATA does not hold it");
    return suite;
}
