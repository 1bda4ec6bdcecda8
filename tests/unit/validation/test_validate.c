// The tables of gbtsctl validate, on an event whose answers are known.
//
// Its 101 particles leave (1, 0, 0) along -x with a pT of 1.5 GeV and an eta of asinh(1). A hundred have a seed, whose
// z0 is off by 0.01 to 1 mm. The first ten also have a worse seed, and there are twenty fakes.
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "client/toolkit/detector/vector.h"
#include "client/toolkit/simulator/random.h"
#include "client/toolkit/validation/validation.h"
#include "proto/stored_file.h"
#include "tests/support/command.h"
#include "tests/support/scratch.h"

#define GEOMETRY "tests/data/format-1.geometry"
#define HITS "seed_id,x,y,z"
#define FIT HITS ",quality,q_over_pt,phi,eta,z0,d0"
#define COVARIANCE FIT ",cov_q_over_pt_q_over_pt,cov_phi_phi,cov_eta_eta,cov_z0_z0,cov_d0_d0"
#define VALIDATE(status, seeds, ...) \
    GBTSCTL(status, "validate", "--geometry", GEOMETRY, "--seeds", (seeds).text, event.text, __VA_ARGS__)

enum {
    PARTICLES = 101,
    LAYERS = 4,
};

static struct path event, plots;

static FILE *begin_file(const char *name, const char *header)
{
    struct path path = scratch(name);
    FILE *file = fopen(path.text, "we");
    ck_assert_ptr_nonnull(file);
    fprintf(file, "%s\n", header);
    return file;
}

// Only the truth ties these hits to the particles' momenta: they lie on straight lines at an eta of 0.
static void set_up(void)
{
    struct failure failure;
    Gbts__Geometry *geometry = geometry_read(GEOMETRY, NULL, &failure);
    ASSERT_WORKS(geometry);
    FILE *particles = begin_file("event-particles.csv", "particle_id,vx,vy,vz,px,py,pz,q");
    FILE *hits = begin_file("event-hits.csv", "hit_id,module,x,y,z");
    FILE *truth = begin_file("event-truth.csv", "hit_id,particle_id");
    for (int particle = 1; particle <= PARTICLES; particle++) {
        fprintf(particles, "%d,1,0,0,-1.5,0,1.5,1\n", particle);
        for (int layer = 0; layer < LAYERS; layer++) {
            int hit = particle * LAYERS + layer;
            fprintf(hits, "%d,%" PRIu64 ",%d,0,%d\n", hit, geometry->modules->id[layer], 10 * layer, 10 * particle);
            fprintf(truth, "%d,%d\n", hit, particle);
        }
    }
    ck_assert(fclose(particles) == 0 && fclose(hits) == 0 && fclose(truth) == 0);
    geometry_free(geometry);
    event = scratch("event");
    plots = scratch("plots");
}

static void write_seed(FILE *file, const char *header, int seed, int particle, int quality, const double fit[5])
{
    for (int layer = 0; layer < LAYERS; layer++) {
        fprintf(file, "%d,%d,0,%d", seed, 10 * layer, 10 * particle);
        if (strstr(header, "phi"))
            fprintf(file, ",%d,%.9g,%.9g,%.9g,%.9g,%.9g", quality, fit[0], fit[1], fit[2], fit[3], fit[4]);
        fputs(strstr(header, "cov") ? ",1,1,1,0.25,1\n" : "\n", file);
    }
}

static struct path write_seeds(const char *header)
{
    FILE *file = begin_file("seeds.csv", header);
    int seed = 0;
    for (int particle = 1; particle <= 10; particle++)
        write_seed(file, header, seed++, particle, 1, (double[]){1 / 400.0, 0, 9, 50, 5});
    for (int particle = 1; particle < PARTICLES; particle++) {
        double charge = particle <= 2 ? -1 : 1;
        write_seed(file, header, seed++, particle, 2,
                   (double[]){charge / 1500, 0.002 - M_PI, asinh(1), 0.01 * particle, 0});
    }
    for (int fake = 1; fake <= 20; fake++)
        write_seed(file, header, seed++, -fake, 3, (double[]){0, 0, -1.2, 0, 0});
    ck_assert_int_eq(fclose(file), 0);
    return scratch("seeds.csv");
}

static void assert_file_has(const char *name, const char *const *parts)
{
    struct path path = scratch(name);
    char *text = read_bytes(path.text, NULL);
    for (; *parts; parts++)
        ck_assert_msg(strstr(text, *parts), "%s lacks %s", name, *parts);
    free(text);
}

#define ASSERT_FILE_HAS(name, ...) assert_file_has(name, (const char *const[]){__VA_ARGS__, NULL})

START_TEST(rates_fall_into_their_bins)
{
    struct path seeds = write_seeds(COVARIANCE);
    ck_assert_str_eq(VALIDATE(0, seeds, "--plots", plots.text, "--title", "R&D").err, "");
    ASSERT_FILE_HAS("plots/rates.csv", "figure,axis,low,high,count,total,value,value_low,value_high\n",
                    "\nefficiency,pt,0,200,0,0,,,\n", "\nefficiency,pt,1400,2000,100,101,0.990099,",
                    "\nefficiency_3,eta,0.5,1,100,101,", "\nfake_rate,pt,10000,inf,20,20,1,0.952381,1\n",
                    "\nfake_rate,eta,-1.5,-1,20,20,", "\nfake_rate,eta,0.5,1,0,100,0,0,0.00990099\n",
                    "\nduplicate_rate,pt,350,500,10,10,", "\nduplicate_rate,eta,3.5,inf,10,10,",
                    "\nduplicate_rate,eta,-1.5,-1,0,0,");
    ASSERT_FILE_HAS("plots/rates.svg", ">R&#38;D</text>", "<circle");
}

START_TEST(an_empty_plot_names_what_the_seeds_lack)
{
    struct path seeds = write_seeds(COVARIANCE);
    VALIDATE(0, seeds, "--min-pt", "2000", "--plots", plots.text);
    ASSERT_FILE_HAS("plots/pulls.svg", "too few entries");
    seeds = write_seeds(HITS);
    VALIDATE(0, seeds, "--plots", plots.text);
    ASSERT_FILE_HAS("plots/pulls.svg", "the seeds have no track parameters");
    ASSERT_FILE_HAS("plots/resolutions.svg", "the seeds have no track parameters");
}

START_TEST(the_best_seed_is_held_against_the_truth)
{
    struct path seeds = write_seeds(COVARIANCE);
    json_t *report = json_line(VALIDATE(0, seeds, "--beam", "1,0", "--json", "--plots", plots.text).out, 0);
    static const struct {
        const char *name;
        double value;
    } figures[] = {{"fitted_targets", 100}, {"right_charge", 0.98},    {"phi_bias", 0.002},    {"eta_bias", 0},
                   {"z0_bias", 0.505},      {"z0_resolution", 0.3379}, {"z0_pull_mean", 1.01}, {"d0_bias", 0},
                   {"z0_pull_rms", 0.5773}, {"z0_pull_width", 0.6759}};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        ck_assert_double_eq_tol(json_number_at(report, figures[i].name), figures[i].value, 1e-6);
    json_decref(report);
    ASSERT_FILE_HAS("plots/parameters.csv",
                    ("parameter,axis,low,high,count,bias,resolution,mean,rms,pull_median,pull_width,pull_mean,pull_rms,"
                     "relative_bias\n"),
                    "\nz0,all,,,100,0.505,0.337932,0.505,0.288661,1.01,0.675863,1.01,0.577321,\n",
                    "\nz0,pt,1400,2000,100,0.505,", "\nz0,eta,0.5,1,100,0.505,", "\nz0,eta,-inf,-3.5,0,,,,,,,,,\n");

    // The particles rise by 1 mm on their way to the origin.
    report = json_line(VALIDATE(0, seeds, "--json").out, 0);
    ck_assert_double_eq_tol(json_number_at(report, "z0_bias"), -0.495, 1e-6);
    json_decref(report);
}

START_TEST(fewer_columns_give_fewer_figures)
{
    struct path seeds = write_seeds(FIT);
    struct printed printed = VALIDATE(0, seeds, "--plots", plots.text);
    ck_assert(strstr(printed.out, "z0_resolution") && !strstr(printed.out, "pull"));
    ASSERT_CONTAINS(printed.err, "--covariance");
    ASSERT_FILE_HAS("plots/parameters.csv", ",0.288661,,,,,\n");
    ASSERT_FILE_HAS("plots/pulls.svg", "the seeds have no covariance");

    seeds = write_seeds(HITS);
    printed = VALIDATE(0, seeds, "--plots", plots.text, "--json");
    ASSERT_CONTAINS(
        printed.out,
        "\"fake_rate\": 0.1538, \"duplicate_rate\": 0.0909, "
        "\"targets_d0_0_1\": 101, \"efficiency_d0_0_1\": 0.9901, \"targets_d0_1_10\": 0, \"efficiency_d0_1_10\": 0, "
        "\"targets_d0_10_30\": 0, \"efficiency_d0_10_30\": 0, \"fitted_targets\": 0}");
    ASSERT_CONTAINS(printed.err, "a helix through their hits");
    ASSERT_FILE_HAS("plots/rates.csv", "\nfake_rate,pt,10000,inf,20,130,", "\nduplicate_rate,eta,0,0.5,10,110,");
    ASSERT_FILE_HAS("plots/parameters.csv", "\nz0,all,,,0,,,,,,,,,\n");
}

// Such seeds have a q/pT of 0, and its variance is 0 or a stand-in.
START_TEST(without_a_field_nothing_is_said_of_charge_or_pt)
{
    static const char *const headers[] = {COVARIANCE, COVARIANCE, HITS};
    struct path geometry = scratch("off.geometry"), seeds = scratch("seeds.csv");
    GBTSCTL(0, "geometry", "tests/data/detector.csv", "--field", "0", "-o", geometry.text);
    FILE *file = begin_file("seeds.csv", headers[_i]);
    for (int particle = 1; particle < PARTICLES; particle++)
        for (int layer = 0; layer < LAYERS; layer++) {
            fprintf(file, "%d,%d,%g,%d", particle, 10 * layer, layer % 2 * 0.1, 10 * particle);
            fprintf(file, _i < 2 ? ",1,0,3.14,0.1,1.5,0,%d,1,1,0.25,1\n" : "\n", _i);
        }
    ck_assert_int_eq(fclose(file), 0);
    const char *out = GBTSCTL(0, "validate", "--geometry", geometry.text, "--seeds", seeds.text, "--json", "--plots",
                              plots.text, event.text)
                          .out;
    ck_assert_msg(!strstr(out, "charge") && !strstr(out, "q_over_pt") && !strstr(out, "null"), "%s", out);
    ASSERT_CONTAINS(out, _i < 2 ? "\"z0_pull_mean\": 1," : "\"efficiency\": 0.9901");
    ASSERT_FILE_HAS("plots/rates.csv", "\nefficiency,pt,1400,2000,100,101,", "\nfake_rate,eta,0,0.5,0,100,",
                    "\nfake_rate,pt,0,200,0,0,", "\nfake_rate,pt,10000,inf,0,0,");
    ASSERT_FILE_HAS("plots/parameters.csv", "\nq_over_pt,all,,,0,,,,,,,,,\n");
    ASSERT_FILE_HAS("plots/rates.svg", WHY_NO_PT);
    ASSERT_FILE_HAS("plots/pulls.svg", WHY_NO_PT);
    if (_i == 0)
        ASSERT_CONTAINS(VALIDATE(1, seeds, "--json").err,
                        "line 2: q_over_pt and its variance are 0, as without a field");
}

// Event 0 gets no rows, event 1 the seeds of no particle, and event 2 its own.
START_TEST(events_that_the_seeds_are_not_of_are_pointed_out)
{
    FILE *file = begin_file("seeds.csv", "event," HITS);
    for (int seed = 1; seed <= 40; seed++)
        for (int layer = 0; layer < LAYERS; layer++)
            fprintf(file, "%d,%d,%d,0,%d\n", seed <= 20 ? 1 : 2, seed, 10 * layer, seed <= 20 ? -10 * seed : 10 * seed);
    ck_assert_int_eq(fclose(file), 0);
    struct path seeds = scratch("seeds.csv"), second = scratch("./event");
    struct printed printed = VALIDATE(0, seeds, second.text, event.text);
    char expected[PATH_MAX + 100];
    snprintf(expected, sizeof expected, "in 1 of 3 events, the first being %s, hardly any seed", second.text);
    ASSERT_CONTAINS(printed.err, expected);
    snprintf(expected, sizeof expected, "in 1 of 3 events, the first being %s, there are targets but", event.text);
    ASSERT_CONTAINS(printed.err, expected);
}

START_TEST(faults_are_named)
{
    struct path seeds = write_text("seeds.csv", COVARIANCE "\n0,1,1,1,1,1,1,1,1,1,1,0,1,1,1\n");
    ASSERT_CONTAINS(VALIDATE(1, seeds, "--json").err, "line 2: cov_phi_phi is 0, but a variance must be above 0");
    seeds = write_text("seeds.csv", FIT "\n0,1,1,1,1,1,1,1,1e200,1\n");
    ASSERT_CONTAINS(VALIDATE(1, seeds, "--json").err, "line 2: z0 is 1e+200");
    seeds = write_text("seeds.csv", FIT "\n0,1,1,1,1,1,1,nan,1,1\n");
    ASSERT_CONTAINS(VALIDATE(1, seeds, "--json").err, "line 2: eta");
    seeds = write_text("seeds.csv", HITS "\n");
    ASSERT_CONTAINS(VALIDATE(2, seeds, "--beam", "1").err, "--beam");
    struct path nowhere = scratch("no/folder");
    ASSERT_CONTAINS(VALIDATE(1, seeds, "--plots", nowhere.text).err, nowhere.text);
    struct printed printed = VALIDATE(1, seeds, "--plots", seeds.text);
    ASSERT_CONTAINS(printed.err, "seeds.csv: File exists");
    ASSERT_CONTAINS(printed.out, "efficiency");
}

// Moves a particle under the Lorentz force in many small steps. `path` is measured in the bending plane.
static void fly(struct truth_particle *particle, double field, double path)
{
    enum {
        STEPS = 2000
    };
    struct vector position = VECTOR_OF(particle->vertex), momentum = VECTOR_OF(particle->momentum);
    const struct vector force = {0, 0, particle->charge * field * 0.299792458};
    double step = path / STEPS / vector_radius(momentum);
    for (int i = 0; i < STEPS; i++) {
        struct vector midway = vector_step(momentum, step / 2, vector_cross(momentum, force));
        position = vector_step(position, step, midway);
        momentum = vector_step(momentum, step, vector_cross(midway, force));
    }
    vector_store(position, particle->vertex);
    vector_store(momentum, particle->momentum);
}

START_TEST(a_helix_gives_back_its_parameters)
{
    struct random random = {3};
    for (int trial = 0; trial < 200; trial++) {
        const double field = (double[]){2, -3.8, 0}[trial % 3], beam[2] = {random_between(&random, -2, 2), -1};
        double pt = random_between(&random, 200, 3000), phi = random_between(&random, -3.14, 3.14),
               eta = random_between(&random, -4, 4);
        double z0 = random_between(&random, -100, 100), d0 = random_between(&random, -5, 5);
        struct truth_particle particle = {.vertex = {beam[0] - d0 * sin(phi), beam[1] + d0 * cos(phi), z0},
                                          .momentum = {pt * cos(phi), pt * sin(phi), pt * sinh(eta)},
                                          .charge = trial % 2 ? 1 : -2};
        fly(&particle, field, random_between(&random, -30, 30));
        const double expected[PARAMETERS] = {particle.charge / pt, phi, eta, z0, d0};
        struct track_parameters found = track_of_particle(&particle, field, beam);
        for (int i = 0; i < PARAMETERS; i++)
            ck_assert_double_eq_tol(found.values[i], expected[i], i == Q_OVER_PT ? 1e-9 : 1e-4);
        if (field == 0 || particle.charge != 1)
            continue;
        struct seed_point points[LAYERS];
        for (int i = 0; i < LAYERS; i++) {
            fly(&particle, field, 50);
            memcpy(points[(i + trial / 2) % LAYERS].position, particle.vertex, sizeof particle.vertex);
        }
        struct place place = track_place_from_hits(points, LAYERS, field), true_place = place_of(pt, eta);
        ck_assert_mem_eq(&place, &true_place, sizeof place);
    }
}

// Each end is one of its own standard deviations from the share seen.
START_TEST(the_binomial_interval_is_wilsons)
{
    struct interval interval = share_interval((struct share){7, 40});
    ck_assert_double_eq_tol(0.175 - interval.low, sqrt(interval.low * (1 - interval.low) / 40), 1e-12);
    ck_assert_double_eq_tol(interval.high - 0.175, sqrt(interval.high * (1 - interval.high) / 40), 1e-12);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("validate");
    TCase *group = test_case(suite, "command");
    tcase_add_checked_fixture(group, set_up, NULL);
    tcase_add_test(group, rates_fall_into_their_bins);
    tcase_add_test(group, the_best_seed_is_held_against_the_truth);
    tcase_add_test(group, an_empty_plot_names_what_the_seeds_lack);
    tcase_add_test(group, fewer_columns_give_fewer_figures);
    tcase_add_test(group, events_that_the_seeds_are_not_of_are_pointed_out);
    tcase_add_loop_test(group, without_a_field_nothing_is_said_of_charge_or_pt, 0, 3);
    tcase_add_test(group, faults_are_named);
    group = test_case(suite, "arithmetic");
    tcase_add_test(group, a_helix_gives_back_its_parameters);
    tcase_add_test(group, the_binomial_interval_is_wilsons);
    return suite;
}
