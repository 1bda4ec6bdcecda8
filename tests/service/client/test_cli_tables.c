// What gbtsctl seed writes beside the seeds, and in chosen columns.
#include "tests/service/client/fixture.h"
#include "tests/support/command.h"
#include "tests/support/scratch.h"

#define RUN(status, command, ...) GBTSCTL(status, command, "--server", fixture.endpoint, __VA_ARGS__)
#define EVENT fixture.event_paths[0]

static void assert_header(const char *text, const char *header)
{
    ck_assert_msg(strncmp(text, header, strlen(header)) == 0, "the table starts with %.200s", text);
}

START_TEST(all_measurements_are_the_table_of_cluster_and_hits_point_into_it)
{
    struct path all = scratch("all.csv"), clusters = scratch("clusters.csv");
    RUN(0, "cluster", "--cells", "--position-errors", "-o", clusters.text, EVENT, fixture.event_paths[1]);
    assert_header(
        RUN(0, "seed", "--all-measurements", all.text, "--cells", "--position-errors", EVENT, fixture.event_paths[1])
            .out,
        "event,seed_id,x,y,z,quality,q_over_pt,phi,eta,z0,d0,chi2,measurement_id,beam_x,beam_y\n");
    assert_same_bytes(all.text, clusters.text);

    struct sheet usual = sheet_parse(RUN(0, "seed", "--measurements", EVENT, fixture.event_paths[1]).out);
    struct sheet seeds = sheet_parse(RUN(0, "seed", "--all-measurements", all.text, EVENT, fixture.event_paths[1]).out);
    struct sheet found = sheet_read(all.text);
    size_t first[2] = {0};
    while (sheet_number(&found, first[1], "event") == 0)
        first[1]++;
    ck_assert(seeds.rows == usual.rows && sheet_number(&seeds, seeds.rows - 1, "event") == 1);
    for (size_t row = 0; row < seeds.rows; row++) {
        size_t at = first[sheet_number(&seeds, row, "event") > 0] + (size_t)sheet_number(&seeds, row, "measurement_id");
        ck_assert_str_eq(sheet_text(&seeds, row, "z"), sheet_text(&usual, row, "z"));
        ck_assert_str_eq(sheet_text(&found, at, "module"), sheet_text(&usual, row, "module"));
        ck_assert_str_eq(sheet_text(&found, at, "u"), sheet_text(&usual, row, "u"));
    }
    sheet_free(&usual);
    sheet_free(&seeds);
    sheet_free(&found);
}

START_TEST(a_folder_for_acts_gets_both_with_matching_ids)
{
    struct path both = scratch("both"), clusters = scratch("clusters"), table = scratch("all.csv");
    RUN(0, "cluster", "--overwrite", "--format", "acts", "--renumber", "-o", clusters.text, EVENT);
    RUN(0, "seed", "--overwrite", "--format", "acts", "--renumber", "-o", both.text, "--all-measurements",
        _i ? table.text : both.text, "--vertices", "-", EVENT);
    assert_same_bytes(scratch("both/event000000000-measurements.csv").text,
                      scratch("clusters/event000000000-measurements.csv").text);
    struct sheet found = sheet_read(scratch("both/event000000000-measurements.csv").text);
    struct sheet points = sheet_read(scratch("both/event000000000-spacepoint.csv").text);
    struct sheet origins = sheet_read(scratch("both/event000000000-seed-origin.csv").text);
    ck_assert(origins.rows > 10 && points.rows >= 3 * origins.rows && found.rows > 2 * points.rows);
    for (size_t row = 0; row < points.rows; row++) {
        size_t id = (size_t)sheet_number(&points, row, "measurement_id_1");
        ck_assert_str_eq(sheet_text(&found, id, "geometry_id"), sheet_text(&points, row, "geometry_id_1"));
        ck_assert_double_eq_tol(sheet_number(&found, id, "global_z"), sheet_number(&points, row, "z"), 1);
    }
    if (_i) {
        struct sheet all = sheet_read(table.text);
        ck_assert_uint_eq(all.rows, found.rows);
        sheet_free(&all);
    }
    sheet_free(&found);
    sheet_free(&points);
    sheet_free(&origins);
}

START_TEST(chosen_columns_are_the_only_ones)
{
    struct path all = scratch("all.csv");
    struct sheet usual = sheet_parse(RUN(0, "seed", "--cells", EVENT).out);
    const char *text =
        RUN(0, "seed", "--seed-columns", "eta,hit_y", "--measurement-columns", "cell_index,x", EVENT).out;
    assert_header(text, "event,seed_id,y,eta,measurement_x,cell_indices\n");
    struct sheet chosen = sheet_parse(text);
    ck_assert_uint_eq(chosen.rows, usual.rows);
    for (size_t row = 0; row < usual.rows; row++)
        for (const char *const *name = (const char *[]){"seed_id", "y", "eta", "cell_indices", NULL}; *name; name++)
            ck_assert_str_eq(sheet_text(&chosen, row, *name), sheet_text(&usual, row, *name));
    sheet_free(&chosen);

    text = RUN(0, "seed", "--seed-columns", "phi", EVENT).out;
    assert_header(text, "event,seed_id,phi\n");
    chosen = sheet_parse(text);
    ck_assert(chosen.rows == sheet_number(&usual, usual.rows - 1, "seed_id") + 1); // a row for each seed
    ck_assert_str_eq(sheet_text(&chosen, chosen.rows - 1, "phi"), sheet_text(&usual, usual.rows - 1, "phi"));
    sheet_free(&chosen);
    sheet_free(&usual);

    assert_header(RUN(0, "seed", "--seed-columns", "hit_source", "--all-measurements", all.text,
                      "--measurement-columns", "module,u,v", EVENT)
                      .out,
                  "event,seed_id,measurement_id\n0,0,");
    text = RUN(0, "cluster", "--measurement-columns", "v,u,module", EVENT).out;
    assert_header(text, "event,module,u,v\n0,");
    assert_same_bytes(all.text, write_text("clusters.csv", text).text);
}

START_TEST(what_cannot_be_written_is_refused_by_name)
{
    struct path file = scratch("out.csv"), same = scratch("./out.csv"),
                copy = write_text("cells.csv", "module,ch0,ch1,value\n");
    ASSERT_CONTAINS(RUN(2, "seed", "--seed-columns", "x", EVENT).err, "--seed-columns: seeds have no column 'x'");
    ASSERT_CONTAINS(RUN(2, "cluster", "--measurement-columns", "cell_label", EVENT).err, "no place for cell_label");
    ASSERT_CONTAINS(RUN(2, "seed", "--format=acts", "-o", file.text, "--seed-columns=phi", EVENT).err,
                    "none can be chosen");
    ASSERT_CONTAINS(RUN(2, "seed", "--vertices", "-", EVENT).err,
                    "--vertices and the seeds would both be written to standard");
    ASSERT_CONTAINS(RUN(2, "seed", "--vertices", file.text, "--all-measurements", same.text, EVENT).err,
                    "--all-measurements and --vertices would both");
    ASSERT_CONTAINS(RUN(2, "seed", "--all-measurements", copy.text, copy.text).err, "would destroy the input");
    ASSERT_CONTAINS(RUN(2, "seed", "--vertices", copy.text, copy.text).err, "would destroy the input");
    ASSERT_CONTAINS(RUN(1, "seed", "--vertices", scratch("no/file").text, EVENT).err, "cannot write");
    ASSERT_CONTAINS(RUN(1, "seed", "--all-measurements", "/dev/full", EVENT).err, "No space left");
    ASSERT_CONTAINS(RUN(2, "seed", "--max-d0", "200", EVENT).err, "max_d0 is 200, but must be from 0 to 100 mm");
    ck_assert(!strstr(RUN(0, "seed", "--max-d0", "1e-50", EVENT).out, "round"));
    ASSERT_CONTAINS(RUN(2, "seed", "--near-vertices", "17", EVENT).err, "near_vertices is 17");
}

static double reply_bytes(const char *option, const char *other)
{
    json_t *figures = json_line(RUN(0, "bench", "--json", "--clients=1", "--in-flight=1", "--warm-up=0", "--rounds=1",
                                    "--duration=0.4", "--seed-columns=hit_start,hit_source", "--all-measurements",
                                    "--all-modules", EVENT, option, other)
                                    .out,
                                0);
    double bytes = json_number_at(figures, "reply_bytes");
    json_decref(figures);
    return bytes;
}

START_TEST(bench_asks_for_the_chosen_columns)
{
    struct sheet clusters = sheet_parse(RUN(0, "cluster", "--compact", EVENT).out);
    EXPECT_NEAR(reply_bytes(NULL, NULL) - reply_bytes("--measurement-columns", "module,u,v"),
                28.0 * (double)clusters.rows, 100);
    sheet_free(&clusters);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("tables of gbtsctl seed");
    TCase *group = fixture_case(suite, "tables");
    tcase_add_test(group, all_measurements_are_the_table_of_cluster_and_hits_point_into_it);
    tcase_add_loop_test(group, a_folder_for_acts_gets_both_with_matching_ids, 0, 2);
    tcase_add_test(group, chosen_columns_are_the_only_ones);
    tcase_add_test(group, what_cannot_be_written_is_refused_by_name);
    tcase_add_test(group, bench_asks_for_the_chosen_columns);
    return suite;
}
