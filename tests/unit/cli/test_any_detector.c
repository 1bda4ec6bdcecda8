// A detector unlike TrackML's gets good seeds from tables that are derived or learned, with no cut of its own.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/toolkit/detector/builtin.h"
#include "client/toolkit/simulator/simulator.h"
#include "client/toolkit/truth/score.h"
#include "client/toolkit/truth/truth_index.h"
#include "server/config/detector_files.h"
#include "tests/support/command.h"
#include "tests/support/feed.h"
#include "tests/support/scratch.h"

static struct failure failure;

struct outcome {
    struct score_rates rates;
    uint64_t edges;
};

// Event 0 of that seed, at 200 collisions, with the default settings.
static struct outcome seed_event(const char *geometry_path, uint64_t seed)
{
    struct engine_config config;
    struct engine_error error;
    engine_config_defaults(&config, ENGINE_BACKEND_CPU);
    struct engine *engine = engine_create(&config, &error);
    ck_assert_msg(engine, "%s", error.message);
    struct loaded_detector *loaded = detector_files_load(engine, geometry_path, NULL, &failure);
    ASSERT_WORKS(loaded);
    struct simulation simulation = simulation_defaults();
    simulation.seed = seed;
    struct simulator *simulator = simulator_create(loaded->geometry, &failure);
    struct simulated_event event;
    ASSERT_WORKS(simulator && simulator_run(simulator, &simulation, 0, &event, &failure));

    struct engine_slot *slot = engine_get_slot(engine, 0);
    const struct engine_options options = {0};
    struct engine_event given = {.detector = loaded->detector, .options = &options};
    struct engine_result result;
    engine_slot_reset(slot);
    ck_assert(feed_cells(slot, &event.cells, NULL, &given));
    ck_assert(engine_run(slot, &given, 1, &result, NULL, &error) && result.status == ENGINE_OK);
    const struct engine_seeds *seeds = &result.seeds;
    const struct seed_hits hits = {seeds->count, seeds->hit_start, seeds->hit_x, seeds->hit_y, seeds->hit_z};
    struct score score = {0};
    ASSERT_WORKS(score_event(loaded->geometry, &event.truth, &hits, SCORE_DEFAULT_MIN_PT, &score, &failure));
    ck_assert_uint_gt(score.targets, 1000);

    simulated_event_free(&event);
    simulator_destroy(simulator);
    loaded_detector_release(loaded);
    engine_destroy(engine);
    return (struct outcome){score_rates(&score), result.counts.edges};
}

static void assert_good(struct outcome outcome)
{
    ck_assert_double_ge(outcome.rates.efficiency, 0.98);
    ck_assert_double_le(outcome.rates.fake_rate, 0.01);
}

static struct path derive_inclined(void)
{
    struct path path = scratch("inclined.geometry");
    GBTSCTL(0, "geometry", "--builtin", BUILTIN_INCLINED, "-o", path.text);
    return path;
}

START_TEST(derived_tables_give_good_seeds)
{
    struct path geometry = derive_inclined();
    assert_good(seed_event(geometry.text, 11 + _i));
}

START_TEST(learned_tables_save_edges_on_other_events)
{
    struct path derived = derive_inclined(), learned = scratch("learned.geometry");
    struct path folder = scratch("events"), event = scratch("events/event000000000");
    GBTSCTL(0, "simulate", "--geometry", derived.text, "--seed", "7", "-o", folder.text);
    struct outcome before = seed_event(derived.text, 11);
    static const char *const ways[] = {"--prune-links", "--learn-widths"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        GBTSCTL(0, "geometry", "--from", derived.text, ways[i], event.text, "-o", learned.text);
        struct outcome after = seed_event(learned.text, 11);
        assert_good(after);
        ck_assert_double_ge(after.rates.efficiency, before.rates.efficiency - 0.003);
        ck_assert_uint_lt(after.edges, before.edges * 9 / 10);
    }
}

static struct path write_modules(const struct module_list *list)
{
    struct path path = scratch("modules.csv");
    FILE *file = fopen(path.text, "w");
    ck_assert_ptr_nonnull(file);
    fputs("module,cx,rot_xu,rot_xv,cy,rot_yu,rot_yv,cz,rot_zu,rot_zv,module_maxhu,pitch_u,module_hv,pitch_v,module_t\n",
          file);
    for (size_t row = list->count; row-- > 0;) {
        const struct placed_module *module = &list->modules[row];
        const struct sensor *sensor = &list->sensors[module->sensor];
        fprintf(file, "%" PRIu64, module->id);
        for (int i = 0; i < 3; i++)
            fprintf(file, ",%.17g,%.17g,%.17g", module->centre[i], module->axis_u[i], module->axis_v[i]);
        for (int i = 0; i < 2; i++)
            fprintf(file, ",%g,%g", sensor_axis_length(&sensor->axis[i]) / 2, sensor->axis[i].runs[0].pitch);
        fprintf(file, ",%g\n", sensor->thickness);
    }
    ck_assert_int_eq(fclose(file), 0);
    return path;
}

START_TEST(the_same_modules_in_a_table_give_the_same_geometry)
{
    struct module_list list;
    ASSERT_WORKS(builtin_modules(BUILTIN_INCLINED, &list, &failure));
    struct path modules = write_modules(&list), builtin = derive_inclined(), own = scratch("own.geometry");
    module_list_free(&list);
    GBTSCTL(0, "geometry", modules.text, "--field", "3", "--name", BUILTIN_INCLINED, "-o", own.text);
    assert_same_bytes(own.text, builtin.text);
}

START_TEST(no_track_slips_between_the_modules)
{
    enum {
        SHOTS = 5000
    };
    static struct shot_particle shots[SHOTS];
    struct random random = random_stream(5, 0);
    for (struct shot_particle *shot = shots; shot < shots + SHOTS; shot++) {
        *shot = (struct shot_particle){.charge = random_sign(&random), .pt = 1000};
        shot->eta = random_between(&random, -4, 4);
        shot->phi = random_between(&random, -M_PI, M_PI);
        shot->vertex[2] = random_between(&random, -100, 100);
    }
    Gbts__Geometry *geometry = builtin_geometry(BUILTIN_INCLINED, &failure);
    struct simulator *simulator = geometry ? simulator_create(geometry, &failure) : NULL;
    struct simulated_event event;
    ASSERT_WORKS(simulator && simulator_shoot(simulator, NULL, shots, SHOTS, &event, &failure));
    struct truth_index index;
    ASSERT_WORKS(truth_index_make(&index, geometry, &event.truth, &failure));
    size_t with_five = 0;
    for (size_t i = 0; i < SHOTS; i++) {
        ck_assert_uint_ge(index.layers_hit[i], 4);
        with_five += index.layers_hit[i] >= 5;
    }
    ck_assert_uint_ge(with_five, SHOTS * 99 / 100);
    truth_index_free(&index);
    simulated_event_free(&event);
    simulator_destroy(simulator);
    geometry_free(geometry);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("any detector");
    TCase *group = test_case(suite, "any detector");
    tcase_add_loop_test(group, derived_tables_give_good_seeds, 0, 2);
    tcase_add_test(group, learned_tables_save_edges_on_other_events);
    tcase_add_test(group, the_same_modules_in_a_table_give_the_same_geometry);
    tcase_add_test(group, no_track_slips_between_the_modules);
    return suite;
}
