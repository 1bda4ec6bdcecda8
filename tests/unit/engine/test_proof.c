// The start-up proof passes a sound back end, and names the stage of a planted fault.
#include <stdio.h>
#include <string.h>

#include "client/toolkit/detector/derive.h"
#include "proto/stored_file.h"
#include "tests/faults/skipped_stage.h"
#include "tests/unit/engine/engine_fixture.h"

static struct engine_proof expect_pass(int back_end, struct setup setup)
{
    struct engine_fixture fixture = engine_fixture_open(back_end, setup);
    struct engine_proof proof;
    struct engine_error error;
    EXPECT(engine_prove(fixture.detector, &proof, &error), "%s", error.message);
    ck_assert(!proof.device_is_faulty && engine_fixture_reruns(&fixture) == 0);
    engine_fixture_close(&fixture);
    return proof;
}

static void expect_blame(const struct engine_fixture *fixture, const char *words, const char *more_words)
{
    struct engine_proof proof;
    struct engine_error error;
    EXPECT(!engine_prove(fixture->detector, &proof, &error), "it passed, and not: %s", words);
    ck_assert(proof.device_is_faulty);
    ASSERT_CONTAINS(error.message, words);
    ASSERT_CONTAINS(error.message, more_words);
}

START_TEST(every_stage_and_round_has_work_in_any_detector)
{
    Gbts__Geometry mapped = *sample_geometry();
    sample_add_map(&mapped);
    const struct setup setups[] = {{0}, {.geometry = sample_geometry_with_strips()}, {.geometry = &mapped}};
    for (size_t i = 0; i < COUNT_OF(setups); i++) {
        struct engine_proof proof = expect_pass(_i, setups[i]);
        EXPECT(proof.unproven_stages == 0, "geometry %zu leaves out the stages %x", i, proof.unproven_stages);
        for (enum engine_round round = 0; round < ENGINE_ROUNDS; round++)
            EXPECT(proof.seeds[round] >= 10, "geometry %zu has %u seeds in round %d", i, proof.seeds[round], round);
    }
}
END_TEST

// The built-in detectors have few tracks of over eight hits, which one compiler has got wrong.
START_TEST(long_tracks_compete_for_hits_alike)
{
    enum {
        BARRELS = 12,
        STAVES = 16
    };
    struct module_list list = {0};
    struct failure failure;
    for (uint32_t i = 0; i < BARRELS * STAVES; i++) {
        uint32_t barrel = i / STAVES, channels = 150 + 65 * barrel;
        double r = 35 + 15.0 * barrel, phi = 2 * M_PI * i / STAVES;
        const struct sensor sensor = {{{0, 1, {{channels, 0.1}}}, {0, 1, {{10000, 0.1}}}}, 0.15, false};
        const struct placed_module module = {i + 1,     0,    {r * cos(phi), r * sin(phi), 0}, {-sin(phi), cos(phi), 0},
                                             {0, 0, 1}, false};
        EXPECT(module_list_add(&list, &module, &sensor, &failure), "%s", failure.message);
    }
    struct derivation settings = derivation_defaults();
    Gbts__Geometry *geometry = geometry_derive(&list, &settings, &failure);
    EXPECT(geometry, "%s", failure.message);
    ck_assert_uint_eq(geometry->n_layers, BARRELS);
    ck_assert_uint_ge(expect_pass(_i, (struct setup){.geometry = geometry}).seeds[ENGINE_ROUND_FIRST], 50);
    geometry_free(geometry);
    module_list_free(&list);
}
END_TEST

START_TEST(the_operators_limits_do_not_stop_it)
{
    struct engine_proof proof =
        expect_pass(_i, (struct setup){.settings = "max-cells=1 max-work=1000 arena-mb=1 min-pt=50000"});
    ck_assert(proof.unproven_stages == 0 && proof.seeds[ENGINE_ROUND_FIRST] >= 100);
}
END_TEST

START_TEST(stages_without_work_are_reported)
{
    struct engine_proof proof = expect_pass(_i, (struct setup){.settings = "min-dr=1000"});
    ck_assert(proof.unproven_stages >> STAGE_TRACKS & 1);
    ck_assert(!(proof.unproven_stages >> STAGE_TILES & 1));
}
END_TEST

START_TEST(a_skipped_stage_is_named)
{
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){0});
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        // Without fits the next stage writes out of bounds, which would end this program. A wrong fit is planted below.
        if (stage == STAGE_TRACKS)
            continue;
        char words[96];
        snprintf(words, sizeof words, "in the stage \"%s\"", engine_stage_name(stage));
        skip_stage(fixture.engine, stage, NULL);
        expect_blame(&fixture, words, "differs from the CPU");
    }
    engine_fixture_close(&fixture);
}
END_TEST

static bool is_busy(const struct pass *pass, enum engine_round round)
{
    return pass->feigns_load && round == ENGINE_ROUND_FIRST;
}

static bool is_uneven(const struct pass *pass, enum engine_round round)
{
    return pass->is_uneven && round == ENGINE_ROUND_FIRST;
}

static bool is_displaced(const struct pass *pass, enum engine_round round)
{
    (void)pass;
    return round == ENGINE_ROUND_DISPLACED;
}

static bool is_whole(const struct pass *pass, enum engine_round round)
{
    return __builtin_popcount(pass->stages[round]) > 1;
}

START_TEST(a_fault_of_some_passes_alone_is_found)
{
    static const struct {
        fault_filter *filter;
        const char *words;
    } faults[] = {{is_busy, "a busy pass"},
                  {is_uneven, "an uneven detector"},
                  {is_displaced, "\"finding edges\" of the displaced round"},
                  {is_whole, "in a whole pass"}};
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){0});
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        skip_stage(fixture.engine, STAGE_EDGES, faults[i].filter);
        expect_blame(&fixture, faults[i].words, "differs from the CPU");
    }
    engine_fixture_close(&fixture);
}
END_TEST

static bool (*real_run)(struct backend_queue *queue, const struct pass *pass, struct engine_error *error);

// What a card with other arithmetic would do: every count is right, and the last bit of some numbers is not.
static bool run_with_other_rounding(struct backend_queue *queue, const struct pass *pass, struct engine_error *error)
{
    char *input = (char *)pass->transfers->from - pass->transfers->offset;
    if (pass->stages[ENGINE_ROUND_FIRST] >> STAGE_TRACKS & 1) {
        float *variance = &pass_event_at(input, pass, ENGINE_ROUND_FIRST, 0)->cuts.hit_variance, kept = *variance;
        *variance = nextafterf(kept, 0);
        bool ran = real_run(queue, pass, error);
        *variance = kept;
        return ran;
    }
    return real_run(queue, pass, error);
}

START_TEST(a_wrong_last_bit_is_found_and_traced_to_its_stage)
{
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){0});
    real_run = fixture.engine->backend->queue_run;
    fixture.engine->backend->queue_run = run_with_other_rounding;
    expect_blame(&fixture, "in the stage \"fitting tracks\" of the first round", "differs from the CPU");
    engine_fixture_close(&fixture);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("proof");
    TCase *group = test_case(suite, "sound");
    add_on_cpu_and_device(group, every_stage_and_round_has_work_in_any_detector);
    add_on_back_ends(group, long_tracks_compete_for_hits_alike);
    add_on_cpu_and_device(group, the_operators_limits_do_not_stop_it);
    add_on_cpu_and_device(group, stages_without_work_are_reported);
    group = test_case(suite, "faulty");
    add_on_cpu_and_device(group, a_skipped_stage_is_named);
    add_on_cpu_and_device(group, a_fault_of_some_passes_alone_is_found);
    add_on_cpu_and_device(group, a_wrong_last_bit_is_found_and_traced_to_its_stage);
    return suite;
}
