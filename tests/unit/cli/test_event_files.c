// Events and their truth from files.
#include <math.h>

#include "client/toolkit/files/event_reader.h"
#include "client/toolkit/files/truth.h"
#include "tests/support/scratch.h"

#define HITS_HEADER "hit_id,x,y,z,volume_id,layer_id,module_id\n"
#define PARTICLES_HEADER "particle_id,vx,vy,vz,px,py,pz\n"
#define FIRST_MODULE UINT64_C(0x0800002000000100)
#define SECOND_MODULE UINT64_C(0x09000e0000006c00)

static void write_event(void)
{
    write_text("a-cells.csv", "hit_id,ch0,ch1,value\n9,1,2,0.5\n4,3,4,nan\n9,5,6,-1\n");
    write_text("a-hits.csv", HITS_HEADER "9,1,2,3,8,2,1\n4,4,5,6,9,224,108\n");
    write_text("a-truth.csv", "hit_id,particle_id\n9,77\n");
    write_text("a-particles.csv", PARTICLES_HEADER "77,0,0,5,1.5,0,-2\n12,0,0,0,1,1,1\n");
}

START_TEST(cells_get_their_hits_modules)
{
    struct path path = scratch(_i ? "a-cells.csv" : "a");
    struct failure failure;
    struct event_cells cells;
    ASSERT_WORKS(event_read(path.text, &cells, &failure));
    ck_assert_uint_eq(cells.count, 3);
    ck_assert(cells.module[0] == FIRST_MODULE && cells.module[1] == SECOND_MODULE && cells.module[2] == FIRST_MODULE);
    ck_assert(cells.channel0[2] == 5 && cells.channel1[2] == 6);
    ck_assert(cells.activation[0] == 0.5 && isnan(cells.activation[1]) && cells.activation[2] == -1);
    event_cells_free(&cells);
}

START_TEST(a_cell_file_stands_alone)
{
    struct failure failure;
    struct event_cells cells;
    ASSERT_WORKS(event_read("tests/data/cells.csv", &cells, &failure));
    ck_assert(cells.count == 8 && cells.module[0] == FIRST_MODULE && cells.activation[7] == 0.0625);
    event_cells_free(&cells);

    struct path path = write_text("acts.csv", "geometry_id,hit_id,channel0,channel1,timestamp,value\n"
                                              "18446744073709551615,0,7,8,0,1\n");
    ASSERT_WORKS(event_read(path.text, &cells, &failure));
    ck_assert(cells.count == 1 && cells.module[0] == UINT64_MAX && cells.channel1[0] == 8);
    event_cells_free(&cells);

    path = write_text("empty.csv", "module,ch0,ch1,value\n");
    ASSERT_WORKS(event_read(path.text, &cells, &failure));
    ck_assert_uint_eq(cells.count, 0);
}

static const struct fault {
    const char *file, *text, *event, *message;
} event_faults[] =
    {
        {"a-hits.csv", HITS_HEADER "9,1,2,3,8,2,1\n", "a", "a-cells.csv: line 3: hit_id 4 is not in"},
        {"a-hits.csv", HITS_HEADER "9,1,2,3,8,2,1\n9,1,2,3,8,2,2\n", "a", "a-hits.csv: hit_id 9 is listed twice"},
        {"a-hits.csv", HITS_HEADER "9,1,2,3,256,2,1\n", "a",
         "a-hits.csv: line 2: volume_id is 256, but can be at most 255"},
        {"a-hits.csv", "hit_id,layer_id,module_id\n", "a", "a-hits.csv: line 1: the header needs a column module"},
        {"a-cells.csv", "hit_id,ch0,ch1,value\n9,4294967296,0,1\n", "a", "line 2: ch0 is 4294967296"},
        {"b-cells.csv", "hit_id,ch0,ch1,value\n", "b", "b-hits.csv, with or without .gz"},
        {"c.csv", "hit_id,ch0,ch1,value\n", "c.csv", "c.csv: line 1: the header needs a column module"},
        {"c.csv", "", "absent", "absent: no such file or prefix"},
        {"c.csv", "", ".", "it is a folder"},
},
  truth_faults[] = {
      {"a-truth.csv", "hit_id,particle_id\n9,1\n9,2\n", "a", "a-truth.csv: hit_id 9 is listed twice"},
      {"a-particles.csv", PARTICLES_HEADER "7,0,0,0,1,1,1\n7,0,0,0,1,1,1\n", "a", "particle_id 7 is listed twice"},
      {"a-particles.csv", PARTICLES_HEADER "0,0,0,0,1,1,1\n", "a", "line 2: particle_id is 0"},
      {"a-hits.csv", HITS_HEADER "9,1,inf,3,8,2,1\n", "a", "a-hits.csv: line 2: y is 'inf'"},
      {"c.csv", "", "absent", "absent-truth.csv"},
};

START_TEST(a_bad_event_is_named)
{
    write_text(event_faults[_i].file, event_faults[_i].text);
    struct path path = scratch(event_faults[_i].event);
    struct failure failure;
    struct event_cells cells;
    ck_assert(!event_read(path.text, &cells, &failure));
    ASSERT_CONTAINS(failure.message, event_faults[_i].message);
    ck_assert(cells.count == 0 && !cells.module);
}

START_TEST(truth_joins_its_three_files)
{
    struct path path = scratch("a");
    struct failure failure;
    struct truth truth;
    ASSERT_WORKS(truth_read(path.text, &truth, &failure));
    ck_assert(truth.hit_count == 2 && truth.hits[0].particle == 77 && truth.hits[1].particle == TRUTH_UNKNOWN);
    ck_assert(truth.hits[1].module == SECOND_MODULE && truth.hits[1].position[2] == 6);
    const struct truth_particle *particle = truth_find_particle(&truth, 77);
    ck_assert(particle && particle->vertex[2] == 5 && particle->momentum[0] == 1500);
    ck_assert(truth_find_particle(&truth, 12) && !truth_find_particle(&truth, 13));
    truth_free(&truth);
}

START_TEST(a_bad_truth_is_named)
{
    write_text(truth_faults[_i].file, truth_faults[_i].text);
    struct path path = scratch(truth_faults[_i].event);
    struct failure failure;
    struct truth truth;
    ck_assert(!truth_read(path.text, &truth, &failure));
    ASSERT_CONTAINS(failure.message, truth_faults[_i].message);
    ck_assert(!truth.hits && !truth.particles);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("event files");
    TCase *group = test_case(suite, "event files");
    tcase_add_checked_fixture(group, write_event, NULL);
    tcase_add_loop_test(group, cells_get_their_hits_modules, 0, 2);
    tcase_add_test(group, a_cell_file_stands_alone);
    tcase_add_loop_test(group, a_bad_event_is_named, 0, COUNT_OF(event_faults));
    tcase_add_test(group, truth_joins_its_three_files);
    tcase_add_loop_test(group, a_bad_truth_is_named, 0, COUNT_OF(truth_faults));
    return suite;
}
