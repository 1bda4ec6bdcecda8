// Seeds and their errors in the field of a short coil, and with strips.
#include <stdio.h>

#include "client/toolkit/detector/beam_pipe.h"
#include "client/toolkit/detector/field_map_reader.h"
#include "client/toolkit/simulator/random.h"
#include "tests/service/physics/sample.h"
#include "tests/support/scratch.h"

static struct failure failure;

// Br and Bz of a thin coil 3.5 m long and 1.25 m in radius, by Biot and Savart's law. The unit is arbitrary.
static void coil_field(double r, double z, double field[2])
{
    const double radius = 1250, half_length = 1750;
    field[0] = field[1] = 0;
    for (int i = 0; i < 16; i++) {
        double cosine = cos((i + 0.5) * M_PI / 16), across = radius * radius + r * r - 2 * radius * r * cosine;
        for (int end = -1; end <= 1; end += 2) {
            double height = z + end * half_length, distance = sqrt(across + height * height);
            field[0] -= end * cosine / distance;
            field[1] += end * (radius - r * cosine) * height / across / distance;
        }
    }
}

static void add_coil(struct sample *sample)
{
    const struct path path = scratch("coil.txt");
    FILE *file = fopen(path.text, "w");
    ck_assert(file);
    double centre[2], field[2];
    coil_field(0, 0, centre);
    double scale = sample->derivation.field / centre[1];
    for (int r = 0; r <= 600; r += 50)
        for (int z = 0; z <= 2800; z += 50) {
            coil_field(r, z, field);
            fprintf(file, "%d %d %g %g\n", r, z, scale * field[0], scale * field[1]);
        }
    ck_assert_int_eq(fclose(file), 0);
    Gbts__Geometry *geometry = sample->geometry;
    ASSERT_WORKS((geometry->field_map = field_map_read(path.text, &failure)) &&
                 beam_pipe_set(geometry, USUAL_BEAM_PIPE, 0, &failure) &&
                 geometry_write(sample->study.geometry, geometry, NULL, &failure));
}

// Pions that are spread evenly in that range of eta, and in that of pT.
static void shoot(struct sample *sample, size_t count, double min_eta, double max_eta, double min_pt, double max_pt)
{
    struct shot_particle *shots = zeroed(count, sizeof *shots);
    struct random random = random_stream(9, 0);
    for (struct shot_particle *shot = shots; shot < shots + count; shot++) {
        shot->charge = random_sign(&random);
        shot->pt = random_between(&random, min_pt, max_pt);
        shot->eta = random_between(&random, min_eta, max_eta);
        shot->phi = random_between(&random, -M_PI, M_PI);
        shot->vertex[2] = 55 * random_normal(&random);
    }
    simulated_event_free(&sample->event);
    struct simulator *simulator = simulator_create(sample->geometry, &failure);
    ASSERT_WORKS(simulator && simulator_shoot(simulator, &sample->simulation, shots, count, &sample->event, &failure));
    simulator_destroy(simulator);
    free(shots);
    sample_write(sample);
}

// Of the seeds that study_run has left.
static struct sheet parameters_of(const struct study *study)
{
    const struct path seeds = scratch(STUDY_SEEDS), plots = scratch("plots");
    GBTSCTL(0, "validate", "--geometry", study->geometry, "--seeds", seeds.text, "--plots", plots.text,
            study->events[0]);
    char *text = read_bytes(scratch("plots/parameters.csv").text, NULL);
    struct sheet sheet = sheet_parse(text);
    free(text);
    return sheet;
}

static void assert_pulls_by_eta(const struct study *study, size_t least_bins)
{
    struct sheet sheet = parameters_of(study);
    size_t bins = 0;
    for (size_t row = 0; row < sheet.rows; row++) {
        if (strcmp(sheet_text(&sheet, row, "axis"), "eta") != 0 || sheet_number(&sheet, row, "count") < 300)
            continue;
        double width = sheet_number(&sheet, row, "pull_width");
        EXPECT(width >= 0.8 && width <= 1.25, "the pulls of %s are %g wide from eta %s",
               sheet_text(&sheet, row, "parameter"), width, sheet_text(&sheet, row, "low"));
        bins++;
    }
    ck_assert_uint_ge(bins, 5 * least_bins);
    sheet_free(&sheet);
}

static const char *const detectors[] = {BUILTIN_SMALL, BUILTIN_INCLINED, BUILTIN_STRIPS};

static void calibrate(struct study *study)
{
    struct test_daemon *daemon = study_start_daemon(study);
    test_scratch_path("calibrated", study->conditions, PATH_MAX);
    GBTSCTL(0, "calibrate", "--server", test_daemon_endpoint(daemon), "--timeout=300", "--geometry", study->geometry,
            "-o", study->conditions, study->events[0]);
    test_daemon_stop(daemon);
}

// The last case tells the daemon of three times the true material, and calibrates.
START_TEST(pulls_are_right_in_every_bin_of_eta)
{
    struct sample sample = sample_of(detectors[_i % COUNT_OF(detectors)]);
    sample_derive(&sample);
    add_coil(&sample);
    if (_i < (int)COUNT_OF(detectors)) {
        shoot(&sample, 5000, _i == 1 ? -4 : 0, _i == 1 ? 0 : 4, 1000, 3000);
    } else {
        shoot(&sample, 8000, -3.5, 3.5, 1000, 3000);
        sample.derivation.material *= 3;
        sample_derive(&sample);
        add_coil(&sample);
        calibrate(&sample.study);
    }
    json_t *report = study_run(&sample.study, DEFAULT_REQUEST, NULL);
    assert_figure(report, "efficiency", 0.995, 1);
    assert_figure(report, "fake_rate", 0, 0.004);
    json_decref(report);
    assert_pulls_by_eta(&sample.study, 7);
    sample_free(&sample);
}

static double forward_bias(const struct study *study)
{
    json_decref(study_run(study, DEFAULT_REQUEST, NULL));
    struct sheet sheet = parameters_of(study);
    double bias = sheet_number(&sheet, 0, "relative_bias");
    sheet_free(&sheet);
    return bias;
}

START_TEST(the_map_takes_the_bias_out_of_forward_momenta)
{
    struct sample sample = sample_of(BUILTIN_INCLINED);
    sample_derive(&sample);
    add_coil(&sample);
    shoot(&sample, 1000, 2.5, 4, 1000, 3000);
    EXPECT_NEAR(forward_bias(&sample.study), 0, 0.02);
    sample_derive(&sample);
    ck_assert_double_lt(forward_bias(&sample.study), -0.2);
    sample_free(&sample);
}

static double seeded_share(struct sample *sample, double pt)
{
    enum {
        SHOTS = 400
    };
    shoot(sample, SHOTS, 2.5, 3, pt, pt);
    json_t *report = study_run(&sample->study, DEFAULT_REQUEST, "--min-pt=500");
    double share = json_number_at(report, "efficiency");
    json_decref(report);
    return share;
}

// These tracks bend as those of nearly twice their pT would at the origin.
START_TEST(the_floor_is_one_of_pt_at_the_beam)
{
    struct sample sample = sample_of(BUILTIN_INCLINED);
    sample_derive(&sample);
    add_coil(&sample);
    ck_assert_double_gt(seeded_share(&sample, 920), 0.97);
    ck_assert_double_lt(seeded_share(&sample, 600), 0.03);
    sample_free(&sample);
}

static double momentum_resolution(const struct study *study)
{
    json_t *report = study_run(study, DEFAULT_REQUEST, NULL);
    assert_figure(report, "efficiency", 0.995, 1);
    assert_figure(report, "duplicate_rate", 0, 0.01);
    double resolution = json_number_at(report, "q_over_pt_resolution");
    json_decref(report);
    return resolution;
}

// A stiff track scatters too little to hide a strip's error from the kink at the last pixel.
START_TEST(stiff_tracks_go_on_from_pixels_into_strips)
{
    enum {
        SHOTS = 500
    };
    struct sample sample = sample_of(BUILTIN_STRIPS);
    sample.simulation.interactions = 0;
    sample_derive(&sample);
    shoot(&sample, SHOTS, -1, 1, 10000, 50000);
    double with_strips = momentum_resolution(&sample.study);
    char *text = read_bytes(scratch(STUDY_SEEDS).text, NULL);
    struct sheet hits = sheet_parse(text);
    ck_assert_double_gt((double)hits.rows, 7.9 * SHOTS);
    sample.derivation.max_pitch = 0.5;
    sample_derive(&sample);
    ck_assert_double_lt(with_strips, momentum_resolution(&sample.study) / 3);
    sheet_free(&hits);
    free(text);
    sample_free(&sample);
}

START_TEST(strips_keep_the_scores_among_many_collisions)
{
    struct sample sample = sample_of(BUILTIN_STRIPS);
    sample_simulate(&sample);
    assert_scores(&sample.study, &(struct score_limits){THREE_HITS, 0.995, 0.99, 0.01, 0.01, NULL});
    sample_free(&sample);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("field maps and strips");
    TCase *group = test_case(suite, "coil");
    tcase_add_loop_test(group, pulls_are_right_in_every_bin_of_eta, 0, COUNT_OF(detectors) + 1);
    tcase_add_test(group, the_map_takes_the_bias_out_of_forward_momenta);
    tcase_add_test(group, the_floor_is_one_of_pt_at_the_beam);
    group = test_case(suite, "strips");
    tcase_add_test(group, stiff_tracks_go_on_from_pixels_into_strips);
    tcase_add_test(group, strips_keep_the_scores_among_many_collisions);
    return suite;
}
