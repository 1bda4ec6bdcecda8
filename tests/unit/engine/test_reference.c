// Each stage against the naive reference, on seeded random events.
#include "client/toolkit/detector/builtin.h"
#include "proto/module_table.h"
#include "server/config/detector_files.h"
#include "tests/unit/engine/engine_fixture.h"
#include "tests/unit/engine/reference/reference.h"
#include "tests/unit/engine/wear.h"

// The built-in detector with every kind of layer and width, a tau table, and modules outside the layers.
static const Gbts__Geometry *varied_geometry(void)
{
    static float tau_min[] = {0, 0, 0.1F, 9, 0.9F, 1.5F}, tau_max[] = {1, 1.7F, 2.5F, 0, 5, 70};
    static Gbts__TauTable table = GBTS__TAU_TABLE__INIT;
    static Gbts__Geometry *geometry;
    struct failure failure;
    if (geometry)
        return geometry;
    geometry = builtin_geometry(BUILTIN_SMALL, &failure);
    EXPECT(geometry, "%s", failure.message);
    table = (Gbts__TauTable){table.base, 0.0937F, COUNT_OF(tau_min), tau_min, COUNT_OF(tau_max), tau_max};
    geometry->field = -2.3F;
    for (size_t i = 0, barrels = 0; i < geometry->n_layers; i++) {
        Gbts__Layer *layer = geometry->layers[i];
        layer->width = (Gbts__Layer__Width)(i % 4);
        layer->material *= 1 + 0.1F * (float)i;
        if (layer->type == GBTS__LAYER__TYPE__BARREL && ++barrels == 2)
            layer->tau_table = &table;
        else if (i % 5 == 0)
            layer->type = GBTS__LAYER__TYPE__OTHER;
    }
    for (size_t i = 0; i < geometry->modules->n_id; i += 17)
        geometry->modules->layer[i] = -1;
    return geometry;
}

// The built-in detector with every third module turned in its own plane, each by another angle.
static const Gbts__Geometry *turned_geometry(void)
{
    static Gbts__Geometry *geometry;
    struct failure failure;
    if (geometry)
        return geometry;
    geometry = builtin_geometry(BUILTIN_SMALL, &failure);
    EXPECT(geometry, "%s", failure.message);
    for (size_t module = 0; module < geometry->modules->n_id; module += 3) {
        double angle = 0.37 * (double)module;
        for (size_t i = 3 * module; i < 3 * module + 3; i++) {
            double u = geometry->axis_u[i], v = geometry->axis_v[i];
            geometry->axis_u[i] = (float)(u * cos(angle) + v * sin(angle));
            geometry->axis_v[i] = (float)(v * cos(angle) - u * sin(angle));
        }
    }
    return geometry;
}

static const Gbts__Geometry *inclined_geometry(void)
{
    static Gbts__Geometry *geometry;
    struct failure failure;
    if (!geometry)
        geometry = builtin_geometry(BUILTIN_INCLINED, &failure);
    EXPECT(geometry, "%s", failure.message);
    return geometry;
}

enum {
    PATCHES = 16,
    MASKED = 30 * PATCHES
};

// Patches of every density, up to and past that at which one cluster spans them, with their modules' conditions.
struct patches {
    struct event_cells cells;
    uint64_t module[PATCHES], masked_module[MASKED];
    float threshold[PATCHES], shift_u[PATCHES], shift_v[PATCHES];
    uint32_t masked0[MASKED], masked1[MASKED];
};

static uint32_t random_under(struct random *random, uint32_t count)
{
    return (uint32_t)(random_bits(random) % count);
}

static void add_patch(struct patches *patches, uint32_t index, const Gbts__ModuleTable *table, struct random *random)
{
    uint32_t stretch = (uint32_t)table->n_id / PATCHES, module = index * stretch + random_under(random, stretch);
    const Gbts__ModuleDesign *design = table->designs[table->design[module]];
    uint32_t size[2], low[2], channels[] = {design->axis0->channels, design->axis1->channels};
    for (int axis = 0; axis < 2; axis++) {
        size[axis] = index % 4 == 0 ? 60 + random_under(random, 60) : 1 + random_under(random, 40);
        low[axis] = (channels[axis] - size[axis]) * random_under(random, 3) / 2; // at an edge, or in the middle
    }
    uint32_t count = 1 + (uint32_t)(size[0] * size[1] * random_between(random, 0.02, 1.5));
    for (uint32_t i = 0; i < count + MASKED / PATCHES; i++) {
        uint32_t channel0 = low[0] + random_under(random, size[0]), channel1 = low[1] + random_under(random, size[1]);
        if (i < count) {
            cells_add(&patches->cells, table->id[module], channel0, channel1, (float)random_under(random, 1000) / 1024);
            continue;
        }
        uint32_t masked = (i - count) * PATCHES + index;
        patches->masked_module[masked] = table->id[module];
        patches->masked0[masked] = channel0;
        patches->masked1[masked] = channel1;
    }
    patches->module[index] = table->id[module];
    patches->threshold[index] = (float)random_under(random, 4) / 16;
    patches->shift_u[index] = (float)random_between(random, -0.05, 0.05);
    patches->shift_v[index] = (float)random_between(random, -0.05, 0.05);
}

static Gbts__Conditions conditions_of(struct patches *patches, const Gbts__Geometry *geometry)
{
    Gbts__Conditions conditions = GBTS__CONDITIONS__INIT;
    conditions.fingerprint = module_table_fingerprint(geometry->modules);
    conditions.n_module = conditions.n_threshold = conditions.n_shift_u = conditions.n_shift_v = PATCHES - 2;
    conditions.module = patches->module;
    conditions.threshold = patches->threshold;
    conditions.shift_u = patches->shift_u;
    conditions.shift_v = patches->shift_v;
    conditions.n_masked_module = conditions.n_masked_channel0 = conditions.n_masked_channel1 = MASKED;
    conditions.masked_module = patches->masked_module;
    conditions.masked_channel0 = patches->masked0;
    conditions.masked_channel1 = patches->masked1;
    return conditions;
}

START_TEST(clusters_and_space_points)
{
    const Gbts__Geometry *geometry = varied_geometry();
    struct coverage seen = {0};
    for (uint64_t seed = 0; seed < 6; seed++) {
        struct random random = {seed};
        struct patches patches = {0};
        for (uint32_t i = 0; i < PATCHES; i++)
            add_patch(&patches, i, geometry->modules, &random);
        if (seed % 3 == 0)
            ck_assert(feed_sort_cells(&patches.cells));
        if (seed % 3 == 1)
            feed_shuffle_cells(&patches.cells, false, &random);
        Gbts__Conditions conditions = conditions_of(&patches, geometry);
        struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){NULL, geometry, &conditions});
        struct input input = {&patches.cells, .options = {.clusters_only = true, .with_cells = true}};
        struct engine_result result = engine_fixture_result(&fixture, input);
        check_clusters(geometry, &conditions, &patches.cells, &result, &seen);
        event_cells_free(&patches.cells);
        engine_fixture_close(&fixture);
    }
    ck_assert(seen.items > 1000 && seen.special > 10);
}
END_TEST

enum {
    WORN = 1,
    CALIBRATED = 2,
    WITH_TRIAL = 4, // the request has other values than the conditions
    NO_FIELD = 8,
    AS_POINTS = 16,
    WITH_JETS = 32,
    OFF_BEAM = 64, // the collisions lie 9 mm from it
    MAPPED = 128,
};

static const struct scenario {
    uint32_t collisions; // 0: a dense cone of space points
    uint32_t flags;
    const Gbts__Geometry *(*geometry)(void);
    const char *settings;
    struct engine_options options;
} scenarios[] = {
    {20, 0, sample_geometry, "", {0}},
    {15, 0, sample_geometry, "", {.triplets = true, .min_hits = 3}},
    {12,
     0,
     sample_geometry,
     "shared-hits=0.4 max-chi2=3 max-chi2-step=2 triplet-chi2=0.5 hit-reward=9",
     {.triplets = true}},
    {8,
     0,
     varied_geometry,
     "max-level=4 max-tau=9 min-dr=0.7",
     {.min_hits = 3, .min_pt = 500, .beam_x = 0.8F, .beam_y = -0.5F}},
    {12,
     CALIBRATED,
     varied_geometry,
     "max-z0=60 hit-error-scale=1.5 d0-spread=1 displaced-chi2=2",
     {.triplets = true, .min_pt = 1500}},
    {12,
     CALIBRATED,
     varied_geometry,
     "width-excess=0.2 width-deficit=1 end-cap-max-width=2.5 three-hit-chi2=9 hole-chi2=3",
     {.min_hits = 3}},
    {15, 0, sample_geometry, "merge-angle=0.1 merge-chi2=9000 max-kink-chi2=40", {.triplets = true, .min_pt = 300}},
    {0, 0, sample_geometry, "", {.triplets = true}},
    {0, 0, sample_geometry, "max-level=3 shared-hits=0.6 merge-angle=0.002", {.min_hits = 3}},
    {12, WORN, sample_geometry, "", {0}},
    {10, WORN | CALIBRATED, turned_geometry, "", {.min_hits = 3, .beam_x = -0.05F, .beam_y = 0.03F}},
    {6, WORN | CALIBRATED | WITH_TRIAL, inclined_geometry, "", {.min_hits = 3}},
    {8, WORN | AS_POINTS, varied_geometry, "", {.min_hits = 3}},
    {4, WORN | NO_FIELD, sample_geometry, "", {.min_hits = 3}},
    {4, CALIBRATED | NO_FIELD, sample_geometry, "max-z0=150 d0-spread=0.5", {.triplets = true, .min_pt = 2000}},
    {8, WORN, sample_geometry_without_jumps, "", {.min_hits = 3}},
    {1, WITH_JETS, sample_geometry, "", {.min_hits = 3}},
    {1, WITH_JETS, sample_geometry, "shared-hits=0.25", {0}},
    {12, 0, sample_geometry, "", {.min_pt = 250, .near_vertices = 5}},
    {6, WORN | CALIBRATED, inclined_geometry, "", {.min_hits = 3, .near_vertices = 2}},
    {15, OFF_BEAM, sample_geometry, "", {.min_pt = 400, .max_d0 = 30}},
    {10, OFF_BEAM | WORN | CALIBRATED, inclined_geometry, "", {.min_pt = 600, .max_d0 = 7}},
    {3, OFF_BEAM | NO_FIELD, sample_geometry, "max-level=4", {.max_d0 = 20}},
    {10, 0, sample_geometry, "", {.min_pt = 400, .near_vertices = 1, .max_d0 = 50}},
    {8, WORN | CALIBRATED | MAPPED, varied_geometry, "", {.min_hits = 3, .beam_x = 0.1F}},
    {5, WORN | MAPPED, sample_geometry_with_strips, "", {.min_hits = 3, .min_pt = 600}},
    {4, 0, sample_geometry_with_strips, "hit-error-scale=0.9", {0}},
    {6, OFF_BEAM | MAPPED, sample_geometry, "", {.min_pt = 600, .max_d0 = 30}},
};

// Sets of the rounds that a scenario may end with.
enum {
    FIRST = 1 << ENGINE_ROUND_FIRST,
    NEAR = 1 << ENGINE_ROUND_NEAR_VERTICES,
    DISPLACED = 1 << ENGINE_ROUND_DISPLACED,
    ANY = FIRST | NEAR | DISPLACED,
};

// Sets the trial's hits and result.
static void run_event(struct trial *trial, const struct engine_fixture *fixture, const struct event_cells *cells,
                      size_t index)
{
    struct points points;
    if (scenarios[index].collisions == 0) {
        points = sample_cone(50, 0.012, index);
    } else {
        const struct input clustering = {cells, .options = {.clusters_only = true, .with_cells = true}};
        struct engine_measurements clusters = engine_fixture_result(fixture, clustering).measurements;
        if (!(scenarios[index].flags & AS_POINTS)) {
            trial->hit_count = clusters.count;
            trial->hits = hits_of_clusters(trial, cells, &clusters);
            trial->result = engine_fixture_result(fixture, (struct input){cells, .options = trial->options});
            return;
        }
        points = points_of(&clusters);
    }
    trial->hit_count = points.count;
    trial->hits = hits_of_points(trial, &points);
    trial->result = engine_fixture_result(fixture, (struct input){.points = &points, .options = trial->options});
    points_free(&points);
}

static void add_jets(struct event_cells *cells, uint64_t seed)
{
    struct shot_particle particles[3 * JET_TRACKS];
    sample_jets(particles, 3, seed);
    struct simulated_event jets = sample_shots(particles, COUNT_OF(particles));
    for (size_t i = 0; i < jets.cells.count; i++)
        cells_add(cells, jets.cells.module[i], jets.cells.channel0[i], jets.cells.channel1[i],
                  jets.cells.activation[i]);
    simulated_event_free(&jets);
}

static void run_scenario(size_t index, stage_check *check, struct coverage *seen)
{
    const struct scenario *scenario = &scenarios[index];
    Gbts__Geometry geometry = *scenario->geometry();
    geometry.field = scenario->flags & NO_FIELD ? 0 : geometry.field;
    if (scenario->flags & MAPPED)
        sample_add_map(&geometry);
    struct simulation simulation = sample_simulation(scenario->collisions, index);
    simulation.beam_x = scenario->flags & OFF_BEAM ? 9 : 0;
    struct event_cells cells = sample_collisions_in(&geometry, simulation);
    for (size_t cell = 0, count = cells.count; cell < count; cell += 31)
        cells_smudge(&cells, cell, cell % 2);
    if (scenario->flags & WITH_JETS)
        add_jets(&cells, index);
    struct wear *wear = wear_create(&geometry), *tried = wear_create(&geometry);
    if (scenario->flags & WORN)
        wear_at_random(wear, &cells, index);
    wear_calibrate(wear, scenario->flags & CALIBRATED ? 1 : 0);
    wear_calibrate(tried, 0.6F);
    const struct engine_calibration trial_values = calibration_for_engine(&tried->calibration);
    struct trial trial = {
        .geometry = &geometry,
        .conditions = &wear->conditions,
        .calibration = scenario->flags & WITH_TRIAL ? &tried->calibration : &wear->calibration,
        .config = engine_fixture_config(scenario->settings),
        .options = scenario->options,
    };
    trial.options.with_covariance = trial.options.with_residuals = trial.options.with_vertices = true;
    trial.options.trial = scenario->flags & WITH_TRIAL ? &trial_values : NULL;
    outlines_make(&trial);

    struct engine_error error;
    struct engine *engine = trace_engine_create(&trial.config, &trial.trace, &error);
    EXPECT(engine, "%s", error.message);
    struct engine_fixture fixture = engine_fixture_on(engine, (struct setup){NULL, &geometry, trial.conditions});
    run_event(&trial, &fixture, &cells, index);
#define LEAVE_LAST_ROUND(name) trial.result.counts.name -= trial.trace.earlier_counts.name
    LEAVE_LAST_ROUND(edges), LEAVE_LAST_ROUND(connections), LEAVE_LAST_ROUND(roots), LEAVE_LAST_ROUND(candidates);
    LEAVE_LAST_ROUND(neighbour_cap_hits), LEAVE_LAST_ROUND(level_cap_hits);
    check(&trial, seen);
    engine_fixture_close(&fixture);
    trace_free(&trial.trace);
    outlines_free(&trial);
    free(trial.hits);
    wear_free(tried);
    wear_free(wear);
    event_cells_free(&cells);
}

static void check_stage(stage_check *check, int rounds)
{
    struct coverage seen = {0};
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        const struct engine_options *options = &scenarios[i].options;
        if (rounds & (options->max_d0 > 0 ? DISPLACED : options->near_vertices > 0 ? NEAR : FIRST))
            run_scenario(i, check, &seen);
    }
    EXPECT(seen.items >= 500 && seen.special >= 10 && seen.doubtful * 100 <= seen.items,
           "the events show too little: %zu items, %zu special, %zu doubtful", seen.items, seen.special, seen.doubtful);
}

// clang-format off
#define STAGES(X) \
    X(hits, FIRST) X(nodes, FIRST) X(leftovers, NEAR | DISPLACED) X(edges, ANY) X(bridges, FIRST) \
    X(connections, FIRST | NEAR) X(chains, FIRST | NEAR) X(candidates, FIRST | NEAR) X(following, DISPLACED) \
    X(fits, ANY) X(tracks, ANY) X(bidding, ANY) X(triplets, FIRST) X(seeds, ANY) X(vertices, ANY)
// clang-format on

#define DEFINE_TEST(stage, rounds)          \
    START_TEST(stage)                       \
    {                                       \
        check_stage(check_##stage, rounds); \
    }                                       \
    END_TEST
STAGES(DEFINE_TEST)

Suite *test_suite(void)
{
    Suite *suite = suite_create("reference");
    add_on_back_ends(test_case(suite, "cells"), clusters_and_space_points);
    varied_geometry(), turned_geometry(), inclined_geometry(), sample_geometry_without_jumps(),
        sample_geometry_with_strips(); // once, before any fork
    // These read the CPU's buffers. That the other back ends give the same bytes is tested elsewhere.
    TCase *group = test_case(suite, "seeds");
#define ADD_TEST(stage, rounds) tcase_add_test(group, stage);
    STAGES(ADD_TEST)
    return suite;
}
