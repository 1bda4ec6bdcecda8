// Field maps and beam pipes: gbtsctl geometry, the stored file, and the simulator.
#include "client/toolkit/detector/beam_pipe.h"
#include "client/toolkit/detector/builtin.h"
#include "client/toolkit/detector/field.h"
#include "client/toolkit/detector/field_map_reader.h"
#include "client/toolkit/simulator/simulator.h"
#include "tests/support/command.h"
#include "tests/support/scratch.h"

#define PLAIN "tests/data/format-1.geometry"
#define MAPPED "tests/data/format-2.geometry"
#define MAP "tests/data/field-map.txt"

static struct failure failure;

START_TEST(format_2_keeps_its_meaning)
{
    Gbts__Geometry *geometry = geometry_read(MAPPED, NULL, &failure);
    ASSERT_WORKS(geometry);
    const struct vector field = field_of_geometry(geometry, (struct vector){0, -300, -750});
    EXPECT_NEAR(field.x, 0, 1e-9);
    EXPECT_NEAR(field.y, 0.01125, 1e-6);
    EXPECT_NEAR(field.z, 1.96875, 1e-6);
    ck_assert(geometry->field == 2 && geometry->beam_pipe->material == 0.0023F);
    EXPECT_NEAR(geometry->beam_pipe->radius, 0.7 * 30.5, 0.01);
    geometry_free(geometry);

    const struct path path = scratch("again");
    GBTSCTL(0, "geometry", "--from", PLAIN, "--field-map", MAP, "-o", path.text);
    assert_same_bytes(path.text, MAPPED);
    GBTSCTL(0, "geometry", "--from", MAPPED, "-o", path.text);
    assert_same_bytes(path.text, MAPPED);
}

static const char *const same_maps[] = {
    "0 -900 0 1.9\n400 -900 -0.05 1.8\n0 0 0 2\n400 0 0 2.1\n0 900 0 1.9\n400 900 0.05 1.8\n",
    "0 0 0 2\n400 0 0 2.1\n0 900 0 1.9\n400 900 0.05 1.8",
    ("% A coil, in r z Br Bz\nr [mm] z [mm] Br [T] Bz [T]\n\n  4.0e+02\t900   0.05 1.8 \r\n#more\n% on\n0 0 0 2\n0 900 "
     "0 1.9\n400 0 0 2.1\n"),
    "# z r Bz Br\n0 0 2 0\n0 400 2.1 0\n900 0 1.9 0\n900 400 1.8 0.05\n",
    "0, 0, 0, 2\n400, 0, 0, 2.1\n0, 900, 0, 1.9\n400, 900, 0.05, 1.8\n",
    "B_z;B_r;z;r;note\n2;0;0;0;a\n2,1;0;0;400;b\n1,9;0;900;0;c\n1,8;0,05;900;400;d\n",
};

START_TEST(a_map_may_be_written_in_many_ways)
{
    const struct path text = write_text("map.txt", same_maps[_i]);
    Gbts__FieldMap *map = field_map_read(text.text, &failure);
    ASSERT_WORKS(map);
    ck_assert(map->r_count == 2 && map->z_count == 3 && map->r_step == 400 && map->z_step == 900 && map->z_min == -900);
    static const float br[] = {0, -0.05F, 0, 0, 0, 0.05F}, bz[] = {1.9F, 1.8F, 2, 2.1F, 1.9F, 1.8F};
    ck_assert_mem_eq(map->br, br, sizeof br);
    ck_assert_mem_eq(map->bz, bz, sizeof bz);
    field_map_free(map);
}

#define FIRST_THREE "0 0 0 2\n400 0 0 2\n0 900 0 2\n"

static const struct {
    const char *text, *words;
    int status;
} odd_maps[] = {
    {"", "it is empty", 1},
    {"r z Br Bz\n", "at least two values of r, and this has 0", 1},
    {"x,y\na,b\n", "rows of the four numbers r, z, Br and Bz", 1},
    {"0 0 0 0 0 2\n", "line 1: such a table has 4 fields, but this row has 6", 1},
    {FIRST_THREE "400 900 0\n", "line 4: such a table has 4 fields, but this row has 3", 1},
    {FIRST_THREE "400 900 nan 2\n", "not a finite number", 1},
    {FIRST_THREE, "has no row for r = 400, z = 900", 1},
    {FIRST_THREE "400 900 0 2\n400 0 0 2\n", "has two rows for r = 400, z = 0", 1},
    {FIRST_THREE "400 900 0 2\n0 2000 0 2\n400 2000 0 2\n", "values of z are not evenly spaced", 1},
    {"0 0 0 2\n400 0 0 2\n", "at least two values of z", 1},
    {"-900 0 0 2\n", "r is -900", 1},
    {"10 0 0 2\n400 0 0 2\n10 900 0 2\n400 900 0 2\n", "it must include r = 0, z = 0", 1},
    {"0 0 0 20000\n", "not in gauss", 1},
    {"0 0 0 2\n400000 0 0 2\n", "lengths must be in mm", 1},
    {"0 0 0 2\n40 0 0 2\n0 90 0 2\n40 90 0 2\n", "not in cm or m", 1},
    {"0 0 0 2\n100 0 0 2\n0 900 0 2\n100 900 0 2\n", "reaches r = 100 and z = -900 to 900, but the seeding layers", 1},
    {"0 0 2 0\n400 0 2 0\n0 900 2 0\n400 900 2 0\n", "Bz is 0 at the origin", 1},
    {"0 0 0 20\n400 0 0 20\n0 900 0 20\n400 900 0 20\n", "is it in kilogauss?", 0},
    {"r[mm] z[mm] Br[kG] Bz[kG]\n0 0 0 5\n400 0 0 5\n0 900 0 5\n400 900 0 5\n", "line 1 names the unit kG", 0},
    {"% Coil\n% r (cm), z (cm), Br, Bz\n" FIRST_THREE "400 900 0 2\n", "line 2 names the unit cm", 0},
    {"0 0 0 2\n400 0 0 2\n0 900 0 1.5\n400 900 -0.2 1.5\n", "check the sign and the unit of Br", 0},
};

START_TEST(an_odd_map_is_named)
{
    const struct path text = write_text("odd.txt", odd_maps[_i].text), output = scratch("odd.geometry");
    const char *err =
        GBTSCTL(odd_maps[_i].status, "geometry", "--from", PLAIN, "--field-map", text.text, "-o", output.text).err;
    ASSERT_CONTAINS(err, "odd.txt");
    ASSERT_CONTAINS(err, odd_maps[_i].words);
}

START_TEST(the_options_go_together)
{
    const char *table = "tests/data/detector.csv";
    ck_assert(!strstr(GBTSCTL(0, "geometry", table, "--field-map", MAP, "--list").err, "warning"));
    ck_assert(
        !strstr(GBTSCTL(0, "geometry", table, "--field-map", MAP, "--field=2", "--beam-pipe=0", "--list").err, "pipe"));
    ASSERT_CONTAINS(GBTSCTL(1, "geometry", table, "--field-map", MAP, "--field=3", "--list").err, "2 T at the origin");
    ASSERT_CONTAINS(GBTSCTL(0, "geometry", "--from", MAPPED, "--beam-pipe-radius=19", "--list").err,
                    "0.0023 radiation lengths at r = 19.0 mm");
    ASSERT_CONTAINS(GBTSCTL(1, "geometry", "--from", PLAIN, "--beam-pipe-radius=40", "--list").err,
                    "start at r = 30.5");
    const struct path map = write_text("map.txt", same_maps[0]);
    GBTSCTL(2, "geometry", table, "--field-map", map.text, "-o", map.text);
}

static void spoil(Gbts__Geometry *geometry, int way)
{
    // clang-format off
    switch (way) {
    case 0: geometry->field_map->r_count = 1; break;
    case 1: geometry->field_map->n_br--; break;
    case 2: geometry->field_map->z_step = 0; break;
    case 3: geometry->field_map->bz[4] = NAN; break;
    case 4: geometry->field = 0; break;
    default: geometry->beam_pipe->radius = -1;
    }
    // clang-format on
}

START_TEST(an_unsound_map_is_not_stored)
{
    static const char *const causes[] = {"1 by 5 points", "14 values of Br", "steps above 0",
                                         "point 4",       "the field is 0",  "beam pipe"};
    Gbts__Geometry *geometry = geometry_read(MAPPED, NULL, &failure);
    ASSERT_WORKS(geometry);
    spoil(geometry, _i);
    ck_assert(!geometry_check(geometry, &failure));
    ASSERT_CONTAINS(failure.message, causes[_i]);
    geometry_free(geometry);
}

// It frees the geometry.
static struct simulated_event shoot(Gbts__Geometry *geometry, const struct simulation *settings,
                                    const struct shot_particle *shots, size_t count)
{
    struct simulated_event event;
    struct simulator *simulator = simulator_create(geometry, &failure);
    ASSERT_WORKS(simulator && simulator_shoot(simulator, settings, shots, count, &event, &failure));
    simulator_destroy(simulator);
    geometry_free(geometry);
    return event;
}

// In Bz = 2 - z / 1000 and Br = r / 2000, a track from the axis keeps x py - y px = -q c Bz r^2 / 2. The chord between
// its two hits in overlapping modules gives its direction there.
START_TEST(simulated_tracks_keep_their_canonical_angular_momentum)
{
    Gbts__Geometry *geometry = builtin_geometry(BUILTIN_SMALL, &failure);
    const struct path map = write_text("map.txt", "0 -1500 0 3.5\n400 -1500 0.2 3.5\n0 1500 0 0.5\n400 1500 0.2 0.5\n");
    ASSERT_WORKS(geometry && (geometry->field_map = field_map_read(map.text, &failure)));
    struct shot_particle shots[40];
    for (int i = 0; i < 40; i++)
        shots[i] = (struct shot_particle){i % 2 ? 1 : -1, 300, (i % 4 < 2 ? 1 : -1) * (2.4 + 0.03 * i), i, {0}};
    struct simulated_event event = shoot(geometry, NULL, shots, COUNT_OF(shots));
    size_t pairs = 0;
    const struct truth_hit *hits = event.truth.hits, *end = hits + event.truth.hit_count;
    for (const struct truth_hit *a = hits; a < end; a++)
        for (const struct truth_hit *b = hits; b < end; b++) {
            const struct vector chord = vector_minus(VECTOR_OF(b->true_point), VECTOR_OF(a->true_point));
            const struct vector at = vector_step(VECTOR_OF(a->true_point), 0.5, chord);
            if (a == b || a->particle != b->particle || vector_length(chord) > 5 || chord.z * at.z < 0)
                continue;
            const struct shot_particle *shot = &shots[a->particle - 1];
            double got = vector_cross(at, chord).z / vector_length(chord) * shot->pt * cosh(shot->eta);
            double wanted = -shot->charge * 0.299792458 * (2 - at.z / 1000) * pow(vector_radius(at), 2) / 2;
            EXPECT_NEAR(got, wanted, 1e-3 * fabs(wanted));
            pairs += fabs(at.z) > 700;
        }
    ck_assert_uint_gt(pairs, 20);
    simulated_event_free(&event);
}

START_TEST(the_beam_pipe_scatters_by_highlands_formula)
{
    enum {
        SHOTS = 500
    };
    Gbts__Geometry *geometry = builtin_geometry(BUILTIN_SMALL, &failure);
    ASSERT_WORKS(geometry && beam_pipe_set(geometry, 0.01, 20, &failure));
    geometry->field = 0;
    for (size_t i = 0; i < geometry->n_layers; i++)
        geometry->layers[i]->material = 0;
    struct shot_particle shots[SHOTS];
    for (int i = 0; i < SHOTS; i++)
        shots[i] = (struct shot_particle){1, 1000, 2, i, {0}};
    struct simulated_event event = shoot(geometry, &(struct simulation){.seed = 3, .scattering = 1}, shots, SHOTS);
    double squares = 0;
    for (const struct truth_hit *hit = event.truth.hits; hit < event.truth.hits + event.truth.hit_count; hit++) {
        double phi = shots[hit->particle - 1].phi, x = hit->true_point[0], y = hit->true_point[1];
        squares += pow((y * cos(phi) - x * sin(phi)) / (hypot(x, y) - 20), 2) / (double)event.truth.hit_count;
    }
    double material = 0.01 * cosh(2), wanted = 13.6 / 1000 * sqrt(material) * (1 + 0.038 * log(material));
    EXPECT_NEAR(sqrt(squares), wanted, 0.1 * wanted);
    simulated_event_free(&event);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("field maps");
    TCase *group = test_case(suite, "maps");
    tcase_add_test(group, format_2_keeps_its_meaning);
    tcase_add_loop_test(group, a_map_may_be_written_in_many_ways, 0, COUNT_OF(same_maps));
    tcase_add_loop_test(group, an_odd_map_is_named, 0, COUNT_OF(odd_maps));
    tcase_add_test(group, the_options_go_together);
    tcase_add_loop_test(group, an_unsound_map_is_not_stored, 0, 6);
    tcase_add_test(group, simulated_tracks_keep_their_canonical_angular_momentum);
    tcase_add_test(group, the_beam_pipe_scatters_by_highlands_formula);
    return suite;
}
