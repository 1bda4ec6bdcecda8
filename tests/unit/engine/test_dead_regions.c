// Modules that the conditions turn off: links jump them, and a track pays nothing for having crossed them.
#include "proto/module_table.h"
#include "tests/unit/engine/volley.h"
#include "tests/unit/engine/wear.h"

// Layers are named by their ranks from the collisions outwards: a bit each, in the barrel or the forward end cap.
struct layers {
    uint32_t barrels, disks;
};

static bool is_among(struct layers layers, uint64_t module_id)
{
    static const double barrel_ends[] = {45, 80, 115, 155}, disk_ends[] = {500, 640, 820, 1050}; // between layers
    const Gbts__Geometry *geometry = sample_geometry();
    size_t module = module_table_find(geometry->modules, module_id);
    const float *centre = geometry->centre + 3 * module;
    bool is_barrel = geometry->layers[geometry->modules->layer[module]]->type == GBTS__LAYER__TYPE__BARREL;
    uint32_t rank = 0;
    while (rank < 4 && (is_barrel ? hypotf(centre[0], centre[1]) > barrel_ends[rank] : centre[2] > disk_ends[rank]))
        rank++;
    return is_barrel ? layers.barrels >> rank & 1 : centre[2] > 0 && layers.disks >> rank & 1;
}

static void turn_off_layers(struct wear *wear, struct layers layers)
{
    for (size_t i = 0; i < wear->conditions.n_module; i++)
        if (is_among(layers, wear->conditions.module[i]))
            wear_turn_off(wear, wear->conditions.module[i]);
}

// As if the modules that are off had failed, and nobody had said so.
static struct event_cells live_cells(const struct event_cells *cells, const struct wear *wear)
{
    struct event_cells live = {0};
    for (size_t i = 0; i < cells->count; i++)
        if (!wear_is_off(wear, cells->module[i]))
            cells_add(&live, cells->module[i], cells->channel0[i], cells->channel1[i], cells->activation[i]);
    return live;
}

static uint32_t live_layers_crossed(const struct truth *truth, uint64_t particle, const struct wear *wear)
{
    const Gbts__ModuleTable *table = wear->geometry->modules;
    uint32_t layers = 0;
    for (const struct truth_hit *hit = truth->hits; hit < truth->hits + truth->hit_count; hit++)
        if (hit->particle == particle && !wear_is_off(wear, hit->module))
            layers |= 1U << table->layer[module_table_find(table, hit->module)];
    return (uint32_t)__builtin_popcount(layers);
}

// Of the particles that cross enough live layers.
static double share_found(int back_end, const struct volley *volley, const struct wear *wear, uint32_t min_hits)
{
    struct outcome outcome = volley_outcome_with(volley, back_end, (struct setup){.conditions = &wear->conditions},
                                                 (struct engine_options){.min_hits = min_hits});
    uint32_t findable = 0, found = 0;
    for (uint32_t i = 0; i < PARTICLES; i++) {
        bool is_findable = live_layers_crossed(&volley->event.truth, i + 1, wear) >= min_hits;
        findable += is_findable;
        found += is_findable && outcome.is_found[i];
    }
    ck_assert_uint_ge(findable, PARTICLES / 4);
    ck_assert_uint_le(outcome.seeds, outcome.found + PARTICLES / 100);
    return (double)found / findable;
}

static const struct outage {
    struct layers off;
    uint32_t min_hits;
    double min_eta, max_eta;
} outages[] = {
    {{0x01, 0}, 4, 0, 0},     {{0x02, 0}, 4, 0, 0},     {{0x04, 0}, 4, 0, 0},        {{0x10, 0}, 4, 0, 0},
    {{0x03, 0}, 3, 0, 0},     {{0x06, 0}, 3, 0, 0},     {{0x0c, 0}, 3, 0, 0},        {{0x0a, 0}, 3, 0, 0},
    {{0, 0x03}, 4, 2.6, 2.9}, {{0, 0x06}, 4, 2.6, 2.9}, {{0x02, 0x03}, 4, 2.6, 2.9}, {{0, 0x0e}, 3, 2.6, 2.9},
};

START_TEST(tracks_are_found_across_whole_layers_that_are_off)
{
    for (const struct outage *outage = outages; outage < outages + COUNT_OF(outages); outage++) {
        struct volley volley = volley_fire(
            sample_geometry(), (struct aim){1000, 5000, .min_eta = outage->min_eta, .max_eta = outage->max_eta});
        struct wear *wear = wear_create(sample_geometry());
        turn_off_layers(wear, outage->off);
        double share = share_found(_i, &volley, wear, outage->min_hits);
        EXPECT(share >= 0.98, "outage %td leaves %.3f of the tracks", outage - outages, share);
        wear_free(wear);
        volley_free(&volley);
    }
}
END_TEST

START_TEST(tracks_are_found_among_scattered_modules_that_are_off)
{
    struct volley volley = volley_fire(sample_geometry(), (struct aim){1000, 5000, .min_eta = -3, .max_eta = 3});
    struct wear *wear = wear_create(sample_geometry());
    struct random random = {1};
    for (size_t i = 0; i < wear->conditions.n_module; i++)
        if (random_share(&random) < 0.3)
            wear_turn_off(wear, wear->conditions.module[i]);
    ck_assert_double_ge(share_found(_i, &volley, wear, 4), 0.98);
    ck_assert_double_ge(share_found(_i, &volley, wear, 3), 0.98);
    wear_free(wear);
    volley_free(&volley);
}
END_TEST

// The same engine serves both detectors, as after a reload.
struct verdicts {
    struct engine_seeds unsaid, said;
    float unsaid_quality, said_quality;
};

// One track has no hits in those layers, and the conditions either say that its modules there are off, or do not.
static struct verdicts miss_layers(const struct engine_fixture *fixture, const struct shot_particle *particle,
                                   struct layers missed, uint32_t min_hits)
{
    struct simulated_event event = sample_shots(particle, 1);
    struct wear *wear = wear_create(sample_geometry());
    for (size_t i = 0; i < event.cells.count; i++)
        if (is_among(missed, event.cells.module[i]))
            wear_turn_off(wear, event.cells.module[i]);
    struct event_cells cells = live_cells(&event.cells, wear);
    const struct input input = {&cells, .options.min_hits = min_hits};
    struct verdicts verdicts = {.unsaid = engine_fixture_result(fixture, input).seeds};
    verdicts.unsaid_quality = verdicts.unsaid.count ? verdicts.unsaid.quality[0] : 0;
    struct engine_fixture worn =
        engine_fixture_on(fixture->engine, (struct setup){NULL, fixture->geometry, &wear->conditions});
    verdicts.said = engine_fixture_result(&worn, input).seeds;
    verdicts.said_quality = verdicts.said.count ? verdicts.said.quality[0] : 0;
    engine_detector_destroy(worn.detector);
    event_cells_free(&cells);
    wear_free(wear);
    simulated_event_free(&event);
    return verdicts;
}

// All round the beam, so that every sector's border and both seams in phi are met.
START_TEST(a_link_jumps_single_modules_once_they_are_said_to_be_off)
{
    const int turns = 24;
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){0});
    for (int i = 0; i < turns; i++) {
        const struct shot_particle particle = {i % 2 ? 1 : -1, 1000, 2.75, 2 * M_PI * i / turns, {0, 0, 10}};
        struct verdicts verdicts = miss_layers(&fixture, &particle, (struct layers){0, 0x06}, 4);
        EXPECT(verdicts.unsaid.count == 0 && verdicts.said.count == 1 && verdicts.said.hit_count >= 4,
               "at phi %g there are %u seeds, and %u once it is said", particle.phi, verdicts.unsaid.count,
               verdicts.said.count);
    }
    engine_fixture_close(&fixture);
}
END_TEST

// It crosses one module in each barrel layer, far from its edges.
static const struct shot_particle central = {1, 3000, 0.3, 1.1, {0, 0, 10}};

START_TEST(a_module_that_is_off_is_no_hole)
{
    static const struct {
        uint32_t barrels, min_hits;
        const char *fatal;
    } cases[] = {
        {0x01, 4, "hole-chi2=1000"}, {0x02, 4, "hole-chi2=1000"}, {0x04, 4, "hole-chi2=1000"},
        {0x08, 4, "hole-chi2=1000"}, {0x10, 4, "stop-chi2=1000"}, {0x03, 3, "hole-chi2=1000"},
        {0x12, 3, "hole-chi2=1000"}, {0x18, 3, "stop-chi2=1000"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){.settings = cases[i].fatal});
        struct verdicts verdicts =
            miss_layers(&fixture, &central, (struct layers){cases[i].barrels, 0}, cases[i].min_hits);
        EXPECT(verdicts.unsaid.count == 0 && verdicts.said.count == 1 && verdicts.said.hit_count == cases[i].min_hits,
               "case %zu gives %u seeds, and %u once it is said", i, verdicts.unsaid.count, verdicts.said.count);
        engine_fixture_close(&fixture);
    }
}
END_TEST

START_TEST(a_hole_that_nobody_has_named_costs_quality_but_not_the_track)
{
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){0});
    for (uint32_t i = 0; i < 5; i++) {
        struct verdicts verdicts = miss_layers(&fixture, &central, (struct layers){1U << i, 0}, 4);
        EXPECT(verdicts.unsaid.count == 1 && verdicts.unsaid_quality <= verdicts.said_quality,
               "a hole in layer %u gives the quality %g, and %g once it is said", i, verdicts.unsaid_quality,
               verdicts.said_quality);
    }
    // With three hits too: in the first, third and fourth layer, and in the first, second and fourth.
    ck_assert_uint_eq(miss_layers(&fixture, &central, (struct layers){0x12, 0}, 3).unsaid.count, 1);
    ck_assert_uint_eq(miss_layers(&fixture, &central, (struct layers){0x14, 0}, 3).unsaid.count, 1);
    engine_fixture_close(&fixture);
}
END_TEST

START_TEST(three_hits_may_skip_a_layer_that_no_link_of_the_geometry_jumps)
{
    struct engine_fixture fixture =
        engine_fixture_open(_i, (struct setup){.geometry = sample_geometry_without_jumps()});
    ck_assert_uint_eq(miss_layers(&fixture, &central, (struct layers){0x12, 0}, 3).unsaid.count, 1);
    ck_assert_uint_eq(miss_layers(&fixture, &central, (struct layers){0x14, 0}, 3).unsaid.count, 1);
    ck_assert_uint_eq(miss_layers(&fixture, &central, (struct layers){0x04, 0}, 4).unsaid.count, 0);
    engine_fixture_close(&fixture);
}
END_TEST

// Half a turn of the middle layers is off. Tracks in the other half gain no link, and have no hole excused.
START_TEST(modules_that_are_off_change_nothing_elsewhere)
{
    const Gbts__Geometry *geometry = sample_geometry();
    struct wear *wear = wear_create(geometry);
    for (size_t i = 0; i < wear->conditions.n_module; i++)
        if (geometry->centre[3 * i + 1] < 0 && is_among((struct layers){0x0e, 0x0e}, wear->conditions.module[i]))
            wear_turn_off(wear, wear->conditions.module[i]);
    struct engine_fixture perfect = engine_fixture_open(_i, (struct setup){0}),
                          worn = engine_fixture_open(_i, (struct setup){.conditions = &wear->conditions});
    struct event_cells all = sample_collisions(20, 1), cells = {0};
    for (size_t i = 0; i < all.count; i++) {
        const float *centre = geometry->centre + 3 * module_table_find(geometry->modules, all.module[i]);
        if (centre[1] > 1.5F * fabsf(centre[0]))
            cells_add(&cells, all.module[i], all.channel0[i], all.channel1[i], all.activation[i]);
    }
    for (uint32_t min_hits = 3; min_hits <= 4; min_hits++) {
        const struct input input = {&cells, .options.min_hits = min_hits};
        struct snapshot *expected = engine_fixture_snapshot(&perfect, input);
        struct engine_result result = engine_fixture_result(&worn, input);
        ck_assert(result.seeds.count > 20 && snapshot_matches(expected, &result));
        free(expected);
    }
    event_cells_free(&cells);
    event_cells_free(&all);
    engine_fixture_close(&worn);
    engine_fixture_close(&perfect);
    wear_free(wear);
}
END_TEST

START_TEST(a_detector_that_is_all_off_gives_nothing)
{
    struct wear *wear = wear_create(sample_geometry());
    for (size_t layer = 0; layer < wear->geometry->n_layers; layer++)
        wear_turn_off_layer(wear, layer);
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){.conditions = &wear->conditions});
    struct event_cells cells = sample_collisions(2, 1);
    struct engine_result result = engine_fixture_result(&fixture, (struct input){&cells, .options.min_hits = 3});
    ck_assert(result.counts.suppressed_cells > 0 && result.counts.clusters == 0 && result.seeds.count == 0);
    event_cells_free(&cells);
    engine_fixture_close(&fixture);
    wear_free(wear);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("dead regions");
    TCase *group = test_case(suite, "links");
    add_on_back_ends(group, tracks_are_found_across_whole_layers_that_are_off);
    add_on_back_ends(group, tracks_are_found_among_scattered_modules_that_are_off);
    add_on_back_ends(group, a_link_jumps_single_modules_once_they_are_said_to_be_off);
    add_on_back_ends(group, modules_that_are_off_change_nothing_elsewhere);
    add_on_back_ends(group, a_detector_that_is_all_off_gives_nothing);
    group = test_case(suite, "holes");
    add_on_back_ends(group, a_module_that_is_off_is_no_hole);
    add_on_back_ends(group, a_hole_that_nobody_has_named_costs_quality_but_not_the_track);
    add_on_back_ends(group, three_hits_may_skip_a_layer_that_no_link_of_the_geometry_jumps);
    return suite;
}
