// The truth and the seeds in the layouts of ACTS and traccc: scoring them, and learning from them.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/toolkit/files/seed_table.h"
#include "client/toolkit/files/truth.h"
#include "tests/support/command.h"
#include "tests/support/scratch.h"

#define SAMPLE "tests/data/format-1.geometry"
#define FIVE_PARTS "particle_id_pv,particle_id_sv,particle_id_part,particle_id_gen,particle_id_subpart"
#define HIT_COLUMNS ",volume_id,layer_id,module_id,tx,ty,tz\n"
#define PARTICLE_COLUMNS ",vx,vy,vz,px,py,pz,q\n"
#define SEED_COLUMNS \
    "seed_id,particleId,pT,eta,phi,bX,bY,bZ,mX,mY,mZ,tX,tY,tZ,good/duplicate/fake,vertexZ,quality,Hits_ID\n"
#define SEED(id, points, quality) #id ",vp=1|vs=0|p=1|g=0|sp=0,9,0,0," points ",good,0," quality ",\"[0,1,2,]\"\n"
// clang-format off
#define TRACK(name, y) \
    name ",8,2,1,30.5," y ",0.5\n" name ",8,4,1,60.5," y ",1\n" name ",8,6,1,90.5," y ",1.5\n" name ",8,8,1,120.5," y ",2\n"
// clang-format on
#define POINTS(y, last_y) "30.5," y ",0.5,60.5," y ",1,90.5," last_y ",1.5"
#define PARTICLE(name) name ",0,0,0,9,0,0.1,1\n"

static struct failure failure;
static char folder_name[32];

static struct path in_folder(const char *name, const char *text)
{
    char both[128];
    snprintf(both, sizeof both, "%s/%s", folder_name, name);
    return text ? write_text(both, text) : scratch(both);
}

static struct path new_folder(const char *name, int number)
{
    snprintf(folder_name, sizeof folder_name, "%s-%d", name, number);
    struct path folder = scratch(folder_name);
    ck_assert_int_eq(mkdir(folder.text, 0700), 0);
    return folder;
}

// Two targets, and a third track whose particle is not listed.
static const struct {
    const char *hits, *particles_name, *particles;
} layouts[] = {
    {FIVE_PARTS HIT_COLUMNS TRACK("1,0,1,0,0", "0") TRACK("1,0,1,0,1", "3") TRACK("1,0,1,1,0", "6"),
     "event7-particles_simulated.csv", FIVE_PARTS PARTICLE_COLUMNS PARTICLE("1,0,1,0,1") PARTICLE("1,0,1,0,0")},
    {"particle_id" HIT_COLUMNS TRACK("0", "0") TRACK("18446744073709551615", "3") TRACK("5", "6"),
     "event7-particles_initial.csv", "particle_id" PARTICLE_COLUMNS PARTICLE("18446744073709551615") PARTICLE("0")},
};

static void write_event(int layout)
{
    in_folder("event7-hits.csv", layouts[layout].hits);
    in_folder(layouts[layout].particles_name, layouts[layout].particles);
    in_folder("event7-particles.csv", "the generator's, which must not be read");
    in_folder("event7-seed.csv", SEED_COLUMNS SEED(0, POINTS("0", "0"), "-inf") SEED(1, POINTS("0", "0"), "2")
                                     SEED(2, POINTS("3", "0"), "nan") SEED(3, POINTS("6", "6"), "1"));
}

#define VALIDATE(status, seeds, ...) \
    GBTSCTL(status, "validate", "--geometry", SAMPLE, "--json", "--seeds", seeds, __VA_ARGS__)

START_TEST(seeds_are_scored_in_every_layout)
{
    struct path folder = new_folder("scored", _i), prefix = in_folder("event7", NULL);
    struct path seeds = in_folder("event7-seed.csv", NULL);
    write_event(_i);
    const char *scores = "\"seeds\": 4, \"targets\": 2, \"targets_3\": 2, \"efficiency\": 0.5, \"efficiency_3\": 0.5, "
                         "\"fake_rate\": 0.25, \"duplicate_rate\": 0.3333";
    ASSERT_CONTAINS(VALIDATE(0, folder.text, folder.text).out, scores);
    ASSERT_CONTAINS(VALIDATE(0, seeds.text, prefix.text).out, scores);
    ck_assert_ptr_null(strstr(VALIDATE(0, seeds.text, prefix.text).err, "is not read"));
    ASSERT_CONTAINS(VALIDATE(1, seeds.text, prefix.text, prefix.text).err, "give --seeds the folder");
    ASSERT_CONTAINS(VALIDATE(0, seeds.text, prefix.text, "--min-pt", "10000").err, "no target above 10000");
    ck_assert_int_eq(unlink(seeds.text), 0);
    ASSERT_CONTAINS(VALIDATE(1, folder.text, folder.text).err, "event7-seed.csv");
}

START_TEST(a_truth_without_targets_gets_its_own_cause)
{
    struct path folder = new_folder("hollow", _i);
    write_event(1);
    if (_i)
        in_folder("event7-hits.csv", "particle_id" HIT_COLUMNS);
    else
        in_folder("event7-measurement-simhit-map.csv", "measurement_id,hit_id\n");
    const char *warnings = VALIDATE(0, folder.text, folder.text).err;
    ASSERT_CONTAINS(warnings, _i ? "has no rows" : "-measurement-simhit-map.csv file is empty");
    ck_assert_ptr_null(strstr(warnings, "MeV"));
}

START_TEST(a_bad_true_hit_is_blamed_on_its_own_file)
{
    struct path folder = new_folder("blamed", 0);
    write_event(1);
    in_folder("event7-cells.csv", "measurement_id,channel0,channel1,value\n");
    in_folder("event7-hits.csv", "particle_id" HIT_COLUMNS "0,99,2,1,30.5,0,0\n");
    const char *cause = "event7-hits.csv: a true hit lies on module";
    ASSERT_CONTAINS(VALIDATE(1, folder.text, folder.text).err, cause);
    ASSERT_CONTAINS(GBTSCTL(1, "geometry", "--from", SAMPLE, "--learn-links", "--list", folder.text).err, cause);

    in_folder("event7-hits.csv", "hit_id,volume_id,layer_id,module_id,x,y,z\n1,8,2,1,30.5,0,0\n");
    in_folder("event7-truth.csv", "hit_id,particle_id\n");
    in_folder("event7-particles.csv", "particle_id" PARTICLE_COLUMNS);
    const char *error = VALIDATE(1, folder.text, folder.text).err;
    ASSERT_CONTAINS(error, "event7-truth.csv lacks the hit at 30.5, 0, 0");
    ck_assert_ptr_null(strstr(error, "-cells.csv"));
}

#define LONG_SEED "0,p,9,0,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,good,0,2.5"

START_TEST(a_long_seed_keeps_all_its_points)
{
    struct path path =
        write_text("long.csv", SEED_COLUMNS LONG_SEED ",\"[0,1,2,3,4,]\"\n" SEED(1, POINTS("0", "0"), "7"));
    struct seed_table seeds;
    ASSERT_WORKS(seed_table_open(&seeds, path.text, &failure) && table_next(seeds.table));
    struct seed_row row = seed_table_row(&seeds);
    ck_assert(row.point_count == 5 && row.quality == 2.5);
    for (int i = 0; i < 15; i++)
        ck_assert_double_eq(row.positions[i / 3][i % 3], i + 1);
    ASSERT_WORKS(table_next(seeds.table));
    row = seed_table_row(&seeds);
    ck_assert(row.point_count == 3 && row.quality == 7 && row.positions[2][0] == 90.5);
    ASSERT_WORKS(table_close(seeds.table));
}

#define TEN_POINTS "1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,"

static const struct {
    const char *text, *cause;
} bad_seeds[] = {
    {SEED_COLUMNS LONG_SEED "\n", "the header has 18 fields, but this row has 23"},
    {SEED_COLUMNS LONG_SEED ",\"[0,1,2,3,]\"\n", "not a list for the row's 5 points"},
    {SEED_COLUMNS "0,p,9,0,0,1,2,3,4,5,6,7,8,9,10,11,12,13", "Hits_ID is '13'"},
    {SEED_COLUMNS "0,p,9,0,0,1,2,3,4,5,6,7,8,9,good,0,2,[0,1,2,]\n", "Hits_ID is ']'"},
    {SEED_COLUMNS SEED(0, TEN_POINTS TEN_POINTS TEN_POINTS POINTS("0", "0"), "1"), "33 points, and the most is 32"},
    {"seed_id,bX,bY,bZ,mX,mY,mZ,tX,tY,tZ\n0,1,2,3,4,5,6,7,8,9,10,11,12\n", "the header has 10 fields"},
    {"seed_id,x,y,z,tx,ty,tz,Hits_ID\n0,1,2,3,4,5,6,7,8,9,[]\n", "the header has 8 fields"},
};

START_TEST(a_seed_that_is_cut_or_has_slipped_is_refused)
{
    struct path path = write_text("bad-seed.csv", bad_seeds[_i].text);
    struct seed_table seeds;
    ASSERT_WORKS(seed_table_open(&seeds, path.text, &failure));
    while (table_next(seeds.table))
        seed_table_row(&seeds);
    ck_assert(!table_close(seeds.table));
    ASSERT_CONTAINS(failure.message, bad_seeds[_i].cause);
}

START_TEST(a_folder_counts_its_events_as_seed_does)
{
    struct path folder = new_folder("counted", 0);
    write_event(0);
    in_folder("event10-hits.csv", "particle_id" HIT_COLUMNS TRACK("1", "-4"));
    in_folder("event10-particles.csv", "particle_id" PARTICLE_COLUMNS PARTICLE("1"));
    struct path seeds =
        write_text("ours.csv", "event,seed_id,x,y,z\n1,0,30.5,-4,0.5\n1,0,60.5,-4,1\n1,0,90.5,-4,1.5\n");
    ASSERT_CONTAINS(VALIDATE(0, seeds.text, folder.text).out,
                    "\"targets\": 3, \"targets_3\": 3, \"efficiency\": 0.3333");
}

START_TEST(a_hit_without_a_measurement_does_not_count)
{
    struct path folder = new_folder("unmeasured", 0);
    write_event(0);
    in_folder("event7-measurement-simhit-map.csv", "measurement_id,hit_id\n0,3\n1,2\n2,1\n3,0\n4,4\n5,5\n6,7\n");
    ASSERT_CONTAINS(VALIDATE(0, folder.text, folder.text).out, "\"targets\": 1, \"targets_3\": 2, \"efficiency\": 1,");
}

static const struct {
    const char *name, *text, *cause;
} faults[] = {
    {"event7-measurement-simhit-map.csv", "measurement_id,hit_id\n0,12\n",
     "line 2: hit_id is 12, but the event has 12"},
    {"event7-hits.csv", "hit_id,x,y,z,geometry_id\n", "event7-truth.csv as in TrackML"},
    {"event7-hits.csv", "particle_id_pv,particle_id_sv" HIT_COLUMNS, "only some of"},
    {"event7-hits.csv", "particle_id" HIT_COLUMNS, "by 5 columns, but the file of hits by 1"},
    {"event7-particles_simulated.csv", FIVE_PARTS PARTICLE_COLUMNS PARTICLE("1,2,3,4,5") PARTICLE("1,2,3,4,5"),
     "rows 1 and 2 name the same particle"},
};

START_TEST(a_fault_is_named)
{
    new_folder("faulty", _i);
    write_event(0);
    in_folder(faults[_i].name, faults[_i].text);
    struct path prefix = in_folder("event7", NULL);
    struct truth truth;
    ck_assert(!truth_read(prefix.text, &truth, &failure));
    ASSERT_CONTAINS(failure.message, faults[_i].cause);
    ck_assert_ptr_null(truth.hits);
}

static FILE *create(const char *name, const char *header)
{
    struct path path = in_folder(name, header);
    FILE *file = fopen(path.text, "a");
    ck_assert_ptr_nonnull(file);
    return file;
}

// The hits go in reverse, so that only the map can tie them to their cells. Older cells call a measurement hit_id.
static void rewrite_as_acts(const char *prefix, const char *cells_path, bool is_old)
{
    struct truth truth;
    ASSERT_WORKS(truth_read(prefix, &truth, &failure));
    FILE *hits = create("event0-hits.csv", "particle_id,geometry_id,tx,ty,tz\n");
    FILE *map = create("event0-measurement-simhit-map.csv", "measurement_id,hit_id\n");
    FILE *particles = create("event0-particles.csv", "particle_id" PARTICLE_COLUMNS);
    for (size_t row = 0; row < truth.hit_count; row++) {
        const struct truth_hit *hit = &truth.hits[truth.hit_count - 1 - row];
        fprintf(hits, "%" PRIu64 ",%" PRIu64 ",%.17g,%.17g,%.17g\n", hit->particle, hit->module, hit->position[0],
                hit->position[1], hit->position[2]);
        fprintf(map, "%" PRIu64 ",%zu\n", hit->cells_id, row);
    }
    for (const struct truth_particle *p = truth.particles; p < truth.particles + truth.particle_count; p++)
        fprintf(particles, "%" PRIu64 ",%.17g,%.17g,%.17g,%.17g,%.17g,%.17g,%d\n", p->id, p->vertex[0], p->vertex[1],
                p->vertex[2], p->momentum[0] / MEV_PER_GEV, p->momentum[1] / MEV_PER_GEV, p->momentum[2] / MEV_PER_GEV,
                p->charge);
    char *text = read_bytes(cells_path, NULL);
    FILE *cells = create("event0-cells.csv", is_old ? "hit_id" : "measurement_id");
    fprintf(cells, ",channel0,channel1,value%s", strchr(text, '\n'));
    ck_assert((fclose(hits) | fclose(map) | fclose(particles) | fclose(cells)) == 0);
    free(text);
    truth_free(&truth);
}

START_TEST(learning_is_the_same_as_from_trackml)
{
    struct path geometry = scratch("small.geometry"), trackml = new_folder("trackml", _i);
    struct path prefix = in_folder("event000000000", NULL), cells = in_folder("event000000000-cells.csv", NULL);
    GBTSCTL(0, "geometry", "--builtin", "small", "-o", geometry.text);
    GBTSCTL(0, "simulate", "--geometry", geometry.text, "--collisions", "20", "-o", trackml.text);
    struct path acts = new_folder("acts", _i), first = scratch("first"), second = scratch("second");
    rewrite_as_acts(prefix.text, cells.text, _i);
    GBTSCTL(0, "geometry", "--from", geometry.text, "--learn-widths", trackml.text, "-o", first.text);
    json_t *report = json_line(
        GBTSCTL(0, "geometry", "--from", geometry.text, "--learn-widths", acts.text, "-o", second.text, "--json").out,
        0);
    ck_assert(json_number_at(report, "width_tables") > 0 && json_number_at(report, "learned_tracks") > 100);
    json_decref(report);
    assert_same_bytes(first.text, second.text);
}

START_TEST(shifts_are_learned_from_unshared_cells)
{
    struct path folder = new_folder("shifts", 0), output = scratch("made.conditions");
    in_folder("event7-hits.csv",
              "particle_id" HIT_COLUMNS "1,8,2,1,30.5,0.1,0.5\n2,8,2,1,30.5,0.2,0.5\n3,8,2,1,30.5,0.1,0.5\n");
    in_folder("event7-particles.csv", "particle_id" PARTICLE_COLUMNS PARTICLE("1") PARTICLE("2") PARTICLE("3"));
    in_folder("event7-cells.csv", "measurement_id,channel0,channel1,value\n0,160,810,1\n1,160,810,1\n");
    const char *arguments[] = {"conditions", "--geometry", SAMPLE, "--learn-shifts", folder.text, "-o",
                               output.text,  "--json",     NULL};
    ASSERT_CONTAINS(gbtsctl(1, arguments).err, "no file");
    in_folder("event7-measurement-simhit-map.csv", "measurement_id,hit_id\n0,0\n0,1\n");
    ASSERT_CONTAINS(gbtsctl(1, arguments).err, "line 3: measurement 1 is not in");
    in_folder("event7-measurement-simhit-map.csv", "measurement_id,hit_id\n0,0\n0,1\n1,2\n");
    json_t *report = json_line(gbtsctl(0, arguments).out, 0);
    ck_assert(json_number_at(json_array_get(json_object_get(report, "layers"), 0), "hits") == 1);
    ck_assert_uint_eq(json_string_length(json_object_get(report, "version")), 16);
    json_decref(report);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("acts_truth");
    TCase *tests = test_case(suite, "acts_truth");
    tcase_add_loop_test(tests, seeds_are_scored_in_every_layout, 0, COUNT_OF(layouts));
    tcase_add_loop_test(tests, a_truth_without_targets_gets_its_own_cause, 0, 2);
    tcase_add_test(tests, a_bad_true_hit_is_blamed_on_its_own_file);
    tcase_add_test(tests, a_long_seed_keeps_all_its_points);
    tcase_add_loop_test(tests, a_seed_that_is_cut_or_has_slipped_is_refused, 0, sizeof bad_seeds / sizeof *bad_seeds);
    tcase_add_test(tests, a_folder_counts_its_events_as_seed_does);
    tcase_add_test(tests, a_hit_without_a_measurement_does_not_count);
    tcase_add_loop_test(tests, a_fault_is_named, 0, COUNT_OF(faults));
    tcase_add_loop_test(tests, learning_is_the_same_as_from_trackml, 0, 2);
    tcase_add_test(tests, shifts_are_learned_from_unshared_cells);
    return suite;
}
