// The estimators on tracks that are drawn from their own model, so that the truth is known exactly.
#include "client/toolkit/calibration/beam_fit.h"
#include "client/toolkit/calibration/layer_fit.h"
#include "client/toolkit/calibration/length_fit.h"
#include "client/toolkit/files/array.h"
#include "client/toolkit/simulator/random.h"
#include "tests/support/runner.h"

enum {
    BARRELS = 6, // the tracks cross these, and not the disk after them
    LAYERS,
};

#define PITCH_VARIANCE 1.3e-4

static Gbts__Layer barrel = {.type = GBTS__LAYER__TYPE__BARREL, .material = 0.01F};
static Gbts__Layer disk = {.type = GBTS__LAYER__TYPE__END_CAP, .material = 0.01F};
static const Gbts__Geometry geometry = {
    .n_layers = LAYERS, .layers = (Gbts__Layer *[]){&barrel, &barrel, &barrel, &barrel, &barrel, &barrel, &disk}};

struct truth {
    size_t tracks;
    double error[PLANES], material, length_spread, length_bias;
    double beam[2], beam_spread;
    double fake_share, fake_d0; // a fake's d0 lies anywhere within that
    double fake_error;          // 0: gross
    double third_layer_error;   // across, in place of the others'
    bool is_straight;
};

static struct random draws;
static struct track_sample sample;
static struct detector_values start, found;

static void draw_track(struct sample_track *track, const struct truth *truth)
{
    double pt = 900 / sqrt(random_share(&draws)), phi = random_between(&draws, -M_PI, M_PI);
    double eta = random_between(&draws, -1.5, 1.5), scattering = pow(13.6 / pt, 2) * cosh(eta);
    double fake_error = truth->fake_error > 0 ? truth->fake_error : 0.6;
    bool is_fake = random_share(&draws) < truth->fake_share;
    *track = (struct sample_track){(float)(1 / pt), (float)phi, (float)eta, .hit_count = BARRELS};
    for (int plane = 0; plane < PLANES; plane++) {
        double stretch = plane == ERROR_ALONG ? cosh(eta) : 1, offset = 0, slope = 0;
        double bend = plane == ERROR_ACROSS && !truth->is_straight ? 1e-5 * random_normal(&draws) : 0;
        for (uint32_t i = 0; i < BARRELS; i++) {
            struct sample_hit *hit = &track->hits[i];
            bool is_odd = plane == ERROR_ACROSS && i == 2 && truth->third_layer_error > 0;
            double error = is_fake ? fake_error : is_odd ? truth->third_layer_error : truth->error[plane];
            hit->layer = i;
            hit->path = 35.0F * (float)(i + 1);
            hit->scattering = (float)scattering;
            hit->variance[plane] = PITCH_VARIANCE;
            offset += 35 * slope;
            hit->residual[plane] = (float)(offset + 0.2 + (1e-3 + bend * hit->path) * hit->path +
                                           hypot(sqrt(PITCH_VARIANCE), stretch * error) * random_normal(&draws));
            slope += stretch * sqrt(scattering * truth->material) * random_normal(&draws);
            double spread = is_fake ? 4 : sqrt(1.0 / 6 + pow(truth->length_spread, 2));
            hit->length_residual = (float)(truth->length_bias + spread * random_normal(&draws));
        }
    }
    double d0 = truth->beam[1] * cos(phi) - truth->beam[0] * sin(phi) + truth->beam_spread * random_normal(&draws);
    track->d0 = (float)(is_fake ? random_between(&draws, -truth->fake_d0, truth->fake_d0) : d0);
}

static void draw(struct truth truth)
{
    sample.is_bent = !truth.is_straight;
    sample.count = truth.tracks;
    ck_assert(ARRAY_RESERVE(sample.tracks, sample.capacity, sample.count));
    for (size_t i = 0; i < sample.count; i++)
        draw_track(&sample.tracks[i], &truth);
}

static void measure(struct truth truth)
{
    draw(truth);
    detector_values_free(&found);
    ck_assert(detector_values_create(&found, &geometry, NULL));
    ck_assert(lengths_measure(&found, &start, &sample, &geometry) &&
              layers_measure(&found, &start, &sample, &geometry) && beam_measure(&found, &start, &sample));
}

static void set_up(void)
{
    draws = random_stream(5, 0);
    ck_assert(detector_values_create(&start, &geometry, NULL));
    for (size_t i = 0; i < LAYERS; i++)
        start.layers[i].of[ERROR_ACROSS].value = start.layers[i].of[ERROR_ALONG].value = 0.05;
}

static void tear_down(void)
{
    detector_values_free(&start);
    detector_values_free(&found);
    free(sample.tracks);
    sample = (struct track_sample){0};
}

static double mean_of(enum layer_quantity quantity)
{
    double sum = 0;
    for (size_t i = 1; i < BARRELS - 1; i++) {
        ck_assert(is_measured(found.layers[i].of[quantity]));
        sum += found.layers[i].of[quantity].value;
    }
    return sum / (BARRELS - 2);
}

static const struct truth detectors[] = {
    {2000, .error = {0.03, 0.06}, 0.02, 0.8},
    {10000, .error = {0.1, 0.1}, 0.03, 0.5},
    {2000, .error = {0.02, 0.02}, 0.1, 2},
    {2000, .error = {0.03, 0.06}, 0.02, 0.8, .is_straight = true},
    {2000, .error = {0.03, 0.06}, 0.02, 0.8, .fake_share = 0.25, .fake_d0 = 1},
};

START_TEST(errors_material_and_lengths_are_found)
{
    struct truth truth = detectors[_i];
    measure(truth);
    EXPECT_NEAR(mean_of(ERROR_ACROSS), truth.error[ERROR_ACROSS], 0.003 + 0.06 * truth.error[ERROR_ACROSS]);
    EXPECT_NEAR(mean_of(ERROR_ALONG), truth.error[ERROR_ALONG], 0.003 + 0.06 * truth.error[ERROR_ALONG]);
    EXPECT_NEAR(mean_of(MATERIAL), truth.material, 0.12 * truth.material);
    EXPECT_NEAR(mean_of(LENGTH_SPREAD), truth.length_spread, 0.08 * truth.length_spread);
}

START_TEST(a_perfect_detector_gets_no_error)
{
    measure((struct truth){2000, .material = 0.01});
    EXPECT_NEAR(mean_of(ERROR_ACROSS), 0, 0.006);
    EXPECT_NEAR(mean_of(ERROR_ALONG), 0, 0.006);
    EXPECT_NEAR(mean_of(LENGTH_SPREAD), 0, 0.1);
    ck_assert(mean_of(LENGTH_SPREAD) > 0);
}

START_TEST(one_bad_layer_stands_out)
{
    measure((struct truth){3000, {0.02, 0.02}, 0.01, .third_layer_error = 0.08});
    EXPECT_NEAR(found.layers[2].of[ERROR_ACROSS].value, 0.08, 0.012);
    EXPECT_NEAR(found.layers[4].of[ERROR_ACROSS].value, 0.02, 0.012);
    EXPECT_NEAR(found.layers[2].of[ERROR_ALONG].value, 0.02, 0.008);
}

START_TEST(a_layer_without_tracks_gets_the_common_errors_and_says_how_unsure_they_are)
{
    measure(detectors[0]);
    const struct layer_values *unseen = &found.layers[BARRELS];
    ck_assert_uint_eq(unseen->hits, 0);
    EXPECT_NEAR(unseen->of[ERROR_ALONG].value, 0.06, 0.006);
    ck_assert_double_gt(unseen->of[ERROR_ALONG].error, 4 * found.layers[2].of[ERROR_ALONG].error);
    ck_assert(!is_measured(unseen->of[LENGTH_SPREAD]));
}

START_TEST(short_clusters_count_as_a_spread)
{
    measure((struct truth){1000, .material = 0.01, .length_bias = -1.5});
    EXPECT_NEAR(mean_of(LENGTH_SPREAD), 1.5, 0.05);
}

START_TEST(the_uncertainties_match_the_scatter)
{
    const struct truth truth = {300, {0.04, 0.04}, 0.02, 1, .beam = {0.05, -0.03}, .beam_spread = 0.3};
    const int samples = 25;
    double squares[4] = {0};
    for (int i = 0; i < samples; i++) {
        measure(truth);
        const struct estimate *of = found.layers[2].of;
        const struct estimate estimates[] = {of[ERROR_ALONG], of[MATERIAL], of[LENGTH_SPREAD], found.beam[0]};
        const double true_values[] = {0.04, 0.02, 1, 0.05};
        for (size_t j = 0; j < COUNT_OF(squares); j++)
            squares[j] += pow((estimates[j].value - true_values[j]) / estimates[j].error, 2);
    }
    // The layers are alike here, so leaning on each other makes them better than they claim.
    for (size_t j = 0; j < COUNT_OF(squares); j++)
        EXPECT_NEAR(sqrt(squares[j] / samples), 0.9, 0.45);
}

START_TEST(too_few_tracks_measure_nothing)
{
    measure((struct truth){_i ? 8 : 0, .error = {0.03, 0.03}, 0.02, 1});
    ck_assert(!is_measured(found.beam[0]) && !is_measured(found.beam_spread));
    for (int quantity = 0; quantity < LAYER_QUANTITIES; quantity++)
        ck_assert(!is_measured(found.layers[2].of[quantity]));
}

START_TEST(material_that_the_hit_errors_drown_is_left_alone)
{
    measure((struct truth){100, .error = {0.4, 0.4}, 0.01});
    EXPECT_NEAR(mean_of(ERROR_ALONG), 0.4, 0.06);
    ck_assert(!is_measured(found.layers[2].of[MATERIAL]));
    ck_assert_double_eq(found.layers[2].of[MATERIAL].value, barrel.material);
}

START_TEST(the_beam_and_its_spread_are_found_among_fakes)
{
    measure((struct truth){3000, .material = 0.01, .beam = {0.1, -0.06}, .beam_spread = 0.25, .fake_share = 0.1,
                           .fake_d0 = 3});
    EXPECT_NEAR(found.beam[0].value, 0.1, 0.02);
    EXPECT_NEAR(found.beam[1].value, -0.06, 0.02);
    EXPECT_NEAR(found.beam_spread.value, 0.25, 0.02);
}

START_TEST(fakes_that_fit_nearly_as_well_as_tracks_are_told_by_their_lengths)
{
    measure((struct truth){4000, .error = {0.1, 0.1}, .material = 0.01, .length_spread = 0.3, .beam_spread = 0.3,
                           .fake_share = 0.3, .fake_d0 = 1.5, .fake_error = 0.2});
    EXPECT_NEAR(found.layers[2].of[ERROR_ALONG].value, 0.1, 0.008);
    EXPECT_NEAR(found.layers[2].of[LENGTH_SPREAD].value, 0.3, 0.08);
    EXPECT_NEAR(sample.count, 0.7 * 4000, 0.08 * 4000);
}

START_TEST(a_far_beam_is_found_where_nine_tracks_in_ten_are_fakes)
{
    draw(
        (struct truth){2000, .material = 0.01, .beam = {-7, 4}, .beam_spread = 0.05, .fake_share = 0.9, .fake_d0 = 15});
    struct beam_peak peak;
    ck_assert(beam_find(&peak, &sample, start.layers));
    EXPECT_NEAR(peak.offset[0], -7, 0.1);
    EXPECT_NEAR(peak.offset[1], 4, 0.1);
    ck_assert(peak.is_surrounded);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("estimators");
    TCase *group = test_case(suite, "estimators");
    tcase_add_checked_fixture(group, set_up, tear_down);
    tcase_add_loop_test(group, errors_material_and_lengths_are_found, 0, COUNT_OF(detectors));
    tcase_add_test(group, a_perfect_detector_gets_no_error);
    tcase_add_test(group, one_bad_layer_stands_out);
    tcase_add_test(group, a_layer_without_tracks_gets_the_common_errors_and_says_how_unsure_they_are);
    tcase_add_test(group, short_clusters_count_as_a_spread);
    tcase_add_test(group, the_uncertainties_match_the_scatter);
    tcase_add_loop_test(group, too_few_tracks_measure_nothing, 0, 2);
    tcase_add_test(group, material_that_the_hit_errors_drown_is_left_alone);
    tcase_add_test(group, the_beam_and_its_spread_are_found_among_fakes);
    tcase_add_test(group, fakes_that_fit_nearly_as_well_as_tracks_are_told_by_their_lengths);
    tcase_add_test(group, a_far_beam_is_found_where_nine_tracks_in_ten_are_fakes);
    return suite;
}
