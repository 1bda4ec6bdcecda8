// The figures of gbtsctl validate for vertices, rounds and displaced particles, on an event whose answers are known.
//
// The beam is at 0.5, 0. Three collisions, at z = -20, 0 and 30, have 4, 3 and 2 particles, and that at 0 is the
// hardest. Four more particles start off the beam, with a |d0| of 5, 5, 20 and 50 mm.
#include <inttypes.h>

#include "proto/stored_file.h"
#include "proto/support/count_of.h"
#include "tests/support/command.h"
#include "tests/support/scratch.h"

#define GEOMETRY "tests/data/format-1.geometry"
#define HEADER "event,vertex_id,z,sigma_z,seeds,sum_pt2\n"
#define VERTICES HEADER "0,1,-20.05,0.05,3,9e6\n0,0,0.02,0.01,3,7e7\n0,2,30.4,0.1,2,5e6\n"

enum {
    LAYERS = 4
};

static const struct {
    double y, z, pt;
    const char *seed; // its vertex_id and round, or NULL if it is missed
} particles[] = {
    {0, -20, 2, "1,0"}, {0, -20, 2, "1,1"}, {0, -20, 2, "0,1"}, {0, -20, 2, NULL}, {0, 0, 5, "0,0"},
    {0, 0, 5, "0,0"},   {0, 0, 5, ",0"},    {0, 30, 2, "2,0"},  {0, 30, 2, "2,0"}, {5, 9, 50, ",2"},
    {-5, 9, 50, NULL},  {20, 9, 50, "0,2"}, {50, 9, 50, ",2"},
};

static struct path event, seeds;

static FILE *begin_file(const char *name, const char *header)
{
    FILE *file = fopen(scratch(name).text, "we");
    ck_assert_ptr_nonnull(file);
    fprintf(file, "%s\n", header);
    return file;
}

static void write_seed(FILE *file, int seed, const char *origin)
{
    for (int layer = 0; origin && layer < LAYERS; layer++)
        fprintf(file, "%d,%d,0,%d,%s,0.5,0\n", seed, 10 * layer, 10 * seed, origin);
}

static void set_up(void)
{
    struct failure failure;
    Gbts__Geometry *geometry = geometry_read(GEOMETRY, NULL, &failure);
    ASSERT_WORKS(geometry);
    FILE *made = begin_file("event-particles.csv", "particle_id,vx,vy,vz,px,py,pz,q");
    FILE *hits = begin_file("event-hits.csv", "hit_id,module,x,y,z");
    FILE *truth = begin_file("event-truth.csv", "hit_id,particle_id");
    FILE *found = begin_file("seeds.csv", "seed_id,x,y,z,vertex_id,round,beam_x,beam_y");
    for (int id = 1; id <= (int)COUNT_OF(particles); id++) {
        fprintf(made, "%d,0.5,%g,%g,%g,0,0,1\n", id, particles[id - 1].y, particles[id - 1].z, particles[id - 1].pt);
        for (int layer = 0; layer < LAYERS; layer++) {
            fprintf(hits, "%d,%" PRIu64 ",%d,0,%d\n", id * LAYERS + layer, geometry->modules->id[layer], 10 * layer,
                    10 * id);
            fprintf(truth, "%d,%d\n", id * LAYERS + layer, id);
        }
        write_seed(found, id, particles[id - 1].seed);
    }
    fputs("99,0.5,0,-20,900,0,0,0\n", made); // a neutral one makes no collision harder
    write_seed(found, 100, ",2");            // a fake
    ck_assert(fclose(made) == 0 && fclose(hits) == 0 && fclose(truth) == 0 && fclose(found) == 0);
    geometry_free(geometry);
    event = scratch("event");
    seeds = scratch("seeds.csv");
}

static struct printed validate(int status, const char *vertices)
{
    struct path path = write_text("vertices.csv", vertices ? vertices : "");
    return GBTSCTL(status, "validate", "--json", "--geometry", GEOMETRY, "--seeds", seeds.text, event.text,
                   vertices ? "--vertices" : NULL, path.text);
}

START_TEST(displaced_particles_count_by_their_d0_and_fakes_by_their_round)
{
    const char *figures = validate(0, NULL).out;
    ASSERT_CONTAINS(figures, "\"targets\": 11,");
    ASSERT_CONTAINS(figures, "\"targets_d0_0_1\": 9, \"efficiency_d0_0_1\": 0.8889, \"targets_d0_1_10\": 2, "
                             "\"efficiency_d0_1_10\": 0.5, \"targets_d0_10_30\": 1, \"efficiency_d0_10_30\": 1, ");
    ASSERT_CONTAINS(figures, "\"seeds_round_0\": 6, \"fake_rate_round_0\": 0, \"seeds_round_1\": 2, "
                             "\"fake_rate_round_1\": 0, \"seeds_round_2\": 4, \"fake_rate_round_2\": 0.25, ");
    ck_assert_ptr_null(strstr(figures, "vert"));
}

START_TEST(vertices_are_held_against_the_collisions)
{
    const char *figures = validate(0, VERTICES).out;
    ASSERT_CONTAINS(figures,
                    "\"vertices\": 3, \"collisions\": 3, \"vertex_efficiency\": 0.6667, "
                    "\"first_vertex_is_hardest\": 1, \"vertex_z_bias\": 0.02, \"vertex_z_resolution\": 0.1536, "
                    "\"vertex_z_pull_width\": 1.707, \"right_vertex\": 0.75, \"wrong_vertex\": 0.125}");
    ASSERT_CONTAINS(validate(0, "vertex_id,z\n0,0.11\n1,-20\n2,30\n").out, "\"first_vertex_is_hardest\": 0,");
    ASSERT_CONTAINS(validate(0, "vertex_id,z\n1,0\n0,-20\n2,30\n").out,
                    "\"vertex_efficiency\": 1, \"first_vertex_is_hardest\": 0,");
}

START_TEST(faults_are_named)
{
    static const char *const cases[][2] = {
        {HEADER "0,0,0,0.1,3,1\n0,1,5,0.1,3,1\n", "vertex_id is 2, but "},
        {VERTICES "0,1,7,0.1,3,1\n", "vertex_id 1 of event 0 is listed twice"},
        {VERTICES "1,0,7,0.1,3,1\n", "it has event 1, but the events given end with number 0"},
        {VERTICES "0,3,7,-1,3,1\n", "sigma_z is -1"},
        {VERTICES "0,3,nan,1,3,1\n", "line 5"},
        {"event,z\n0,1\n", "vertex_id"},
        {"seed_id,z,vertex_id\n0,1,0\n", "a table of seeds and not of vertices"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_CONTAINS(validate(1, cases[i][0]).err, cases[i][1]);
    struct path vertices = write_text("vertices.csv", VERTICES);
    ASSERT_CONTAINS(GBTSCTL(2, "validate", "--geometry", GEOMETRY, "--seeds", seeds.text, "--vertices", vertices.text,
                            "-o", vertices.text, event.text)
                        .err,
                    "would destroy the input");
    seeds = write_text("seeds.csv", "seed_id,x,y,z,round\n0,1,2,3,3\n");
    ASSERT_CONTAINS(validate(1, NULL).err, "round");
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("validate: vertices and rounds");
    TCase *group = test_case(suite, "origins");
    tcase_add_checked_fixture(group, set_up, NULL);
    tcase_add_test(group, displaced_particles_count_by_their_d0_and_fakes_by_their_round);
    tcase_add_test(group, vertices_are_held_against_the_collisions);
    tcase_add_test(group, faults_are_named);
    return suite;
}
