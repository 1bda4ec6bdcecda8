// Folders, converted files and ACTS's layouts, through gbtsctl and the daemon.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/service/client/fixture.h"
#include "tests/support/command.h"
#include "tests/support/program.h"
#include "tests/support/scratch.h"

#define SEED(status, ...) GBTSCTL(status, "seed", "--server", fixture.endpoint, __VA_ARGS__)
#define CLUSTER(status, ...) GBTSCTL(status, "cluster", "--server", fixture.endpoint, __VA_ARGS__)

// The fixture's first two events, numbered 9 and 10.
static struct path make_folder(void)
{
    char path[PATH_MAX];
    struct path folder = scratch("in");
    mkdir(folder.text, 0777);
    fixture_write_cells(&fixture.events[0].cells, "in/event9-cells.csv", path);
    fixture_write_cells(&fixture.events[1].cells, "in/event10-cells.csv", path);
    return folder;
}

// The list of hits, which has quotes and commas, becomes one field with spaces.
static struct sheet read_sheet(const char *name)
{
    char *text = read_bytes(scratch(name).text, NULL);
    bool quoted = false;
    for (char *at = text; *at; at++) {
        quoted ^= *at == '"';
        if (strchr("\"[]", *at) || (quoted && *at == ','))
            *at = ' ';
    }
    struct sheet sheet = sheet_parse(text);
    free(text);
    ck_assert_uint_gt(sheet.rows, 0);
    return sheet;
}

START_TEST(a_folder_and_its_conversion_give_the_bytes_of_their_sources)
{
    struct path in = make_folder(), exact = scratch("exact"), compact = scratch("compact");
    GBTSCTL(0, "convert", "-o", exact.text, in.text);
    GBTSCTL(0, "convert", "--compact", "--geometry", fixture.geometry_path, "-o", compact.text, in.text);
    const char *command = _i ? "cluster" : "seed", *first = fixture.event_paths[0], *second = fixture.event_paths[1];
    for (int is_compact = 0; is_compact < 2; is_compact++) {
        const char *form = is_compact ? "--compact" : "--format=table";
        struct printed printed = GBTSCTL(0, command, "--server", fixture.endpoint, "--cells", form, first, second);
        char *out = strdup(printed.out), *err = strdup(printed.err);
        ASSERT_CONTAINS(out, "\n1,");
        const char *same[][2] = {{form, in.text}, {form, exact.text}, {"--format=table", compact.text}};
        for (int i = 0; i < 2 + is_compact; i++) {
            printed = GBTSCTL(0, command, "--server", fixture.endpoint, "--cells", same[i][0], same[i][1]);
            ck_assert(strcmp(printed.out, out) == 0 && strcmp(printed.err, err) == 0);
        }
        free(out);
        free(err);
    }
}

START_TEST(a_bad_folder_is_one_failed_event)
{
    struct path empty = scratch("empty");
    ck_assert_int_eq(mkdir(empty.text, 0777), 0);
    struct printed printed = SEED(1, empty.text, fixture.event_paths[0]);
    ASSERT_CONTAINS(printed.err, "a folder with no events");
    ASSERT_CONTAINS(printed.out, "\n1,0,");
}

START_TEST(convert_refuses_what_would_lose_an_event)
{
    struct path in = make_folder(), one = scratch("one.gbts"), out = scratch("refused");
    const char *first = fixture.event_paths[0];
    ASSERT_CONTAINS(GBTSCTL(2, "convert", "-o", one.text, in.text).err, "a file holds one event, and there are 2");
    ASSERT_CONTAINS(GBTSCTL(2, "convert", "-o", out.text, in.text, in.text).err, "two events would become");
    ASSERT_CONTAINS(GBTSCTL(2, "convert", "-o", first, first).err, "named like a table");
    ASSERT_CONTAINS(GBTSCTL(2, "convert", "--compact", "-o", one.text, first).err, "needs --geometry");
    ASSERT_CONTAINS(GBTSCTL(1, "convert", "-o", "/dev/full", first).err, "/dev/full");
    ASSERT_CONTAINS(GBTSCTL(1, "convert", "-o", one.text, "tests/data/format-1.events").err, "saved for a replay");
    struct path bad = write_text("bad.csv", "module,ch0,ch1,value\n5,0,0,1\n");
    ASSERT_CONTAINS(GBTSCTL(1, "convert", "--geometry", fixture.geometry_path, "-o", out.text, bad.text, in.text).err,
                    "cell 0: module 5 is unknown");
    ck_assert(access(scratch("refused/bad.gbts").text, F_OK) && !access(scratch("refused/event10.gbts").text, F_OK));
    ASSERT_CONTAINS(SEED(1, "tests/data/format-1.compact.events").err, "convert its source again");
}

START_TEST(activations_in_another_unit_are_noted)
{
    char path[PATH_MAX];
    struct event_cells *cells = &fixture.events[0].cells;
    ck_assert(!strstr(SEED(0, "--compact", fixture.event_paths[0]).err, "activations"));
    for (size_t i = 0; i < cells->count; i++)
        cells->activation[i] *= _i ? 0 : 1e-6F;
    fixture_write_cells(cells, "faint.csv", path);
    ASSERT_CONTAINS(SEED(0, "--compact", path).err, _i ? "at or under their thresholds" : "lower --max-activation");
}

START_TEST(cells_that_are_left_out_must_fit_too)
{
    char path[PATH_MAX];
    const char *warning = "probably that of another detector";
    const Gbts__ModuleTable *table = fixture.geometry->modules;
    const Gbts__ModuleDesign *design = table->designs[table->design[0]];
    uint32_t channels[] = {design->axis0->channels - 1, design->axis1->channels - 1};
    const struct event_cells cell = {1, 1, table->id, &channels[0], &channels[1], &(float){1}};
    ck_assert_int_eq(table->layer[0], -1);
    fixture_write_cells(&cell, "corner.csv", path);
    ck_assert(!strstr(SEED(0, path, fixture.event_paths[0]).err, warning));
    channels[_i]++;
    fixture_write_cells(&cell, "beyond.csv", path);
    ASSERT_CONTAINS(SEED(0, path).err, warning);
    ASSERT_CONTAINS(GBTSCTL(0, "show", "--geometry", fixture.geometry_path, "-o", "-", path).err, warning);
    ASSERT_CONTAINS(CLUSTER(1, path).err, _i ? "channel1" : "channel0");
}

static const struct {
    const char *id;
    bool looks_rounded;
} unknown_ids[] = {{"1152921642045800000", true},  {"576460889742377000", true},   {"1.15E+18", true},
                   {"1152921642045800192", false}, {"1152921642045800100", false}, {"5000", false}};

START_TEST(an_id_that_a_spreadsheet_rounded_is_pointed_out)
{
    char text[128];
    snprintf(text, sizeof text, "geometry_id,channel0,channel1,value\n%s,0,0,1\n", unknown_ids[_i].id);
    struct path cells = write_text("rounded.csv", text), out = scratch("rounded.out");
    const char *geometry = fixture.geometry_path;
    const char *const runs[][8] = {{"seed", "--server", fixture.endpoint, cells.text},
                                   {"convert", "--geometry", geometry, "-o", "-", cells.text},
                                   {"show", "--geometry", geometry, "-o", out.text, cells.text},
                                   {"conditions", "--geometry", geometry, "-o", out.text, "--masked", cells.text}};
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        const char *error = gbtsctl(1, runs[i]).err;
        ck_assert_msg((strstr(error, "spreadsheet") != NULL) == unknown_ids[_i].looks_rounded, "%s", error);
    }
}

START_TEST(clusters_serve_as_space_points)
{
    struct path points = scratch("event5-spacepoint.csv"), file = scratch("points.gbts");
    CLUSTER(0, "-o", points.text, fixture.event_paths[0]);
    char *expected = strdup(SEED(0, fixture.event_paths[0]).out);
    ASSERT_CONTAINS(expected, "\n0,0,");
    ck_assert(strcmp(SEED(0, points.text).out, expected) == 0);
    GBTSCTL(0, "convert", "-o", file.text, points.text);
    ck_assert(strcmp(SEED(0, file.text).out, expected) == 0);
    free(expected);
    ASSERT_CONTAINS(CLUSTER(1, file.text).err, "it holds space points");

    SEED(0, "--format", "acts", "-o", scratch("of-points").text, file.text);
    struct sheet all = read_sheet("event5-spacepoint.csv");
    struct sheet used = read_sheet("of-points/event000000005-spacepoint.csv");
    for (size_t row = 0; row < used.rows; row++) {
        size_t source = (size_t)sheet_number(&used, row, "measurement_id_1");
        ck_assert_str_eq(sheet_text(&used, row, "geometry_id_1"), sheet_text(&all, source, "module"));
        ck_assert_str_eq(sheet_text(&used, row, "z"), sheet_text(&all, source, "z"));
    }
    sheet_free(&all);
    sheet_free(&used);

    GBTSCTL(0, "convert", "-o", scratch("cells.gbts").text, fixture.event_paths[0]);
    json_t *figures = json_line(GBTSCTL(0, "bench", "--server", fixture.endpoint, "--json", "--pack=words",
                                        "--clients=1", "--warm-up=0", "--rounds=1", "--duration=2", "--in-flight=1",
                                        "--region", "0,1,0,1,-200,200", file.text, scratch("cells.gbts").text)
                                    .out,
                                0);
    ck_assert(json_number_at(figures, "events") == 2);
    json_decref(figures);
}

START_TEST(space_points_far_from_their_modules_get_a_warning)
{
    struct path points = scratch("near.csv");
    CLUSTER(0, "-o", points.text, fixture.event_paths[0]);
    ck_assert(!strstr(SEED(0, points.text).err, "from their modules"));
    const Gbts__ModuleTable *table = fixture.geometry->modules;
    size_t seeding = 0;
    while (table->layer[seeding] < 0)
        seeding++;
    char text[128];
    snprintf(text, sizeof text, "module,x,y,z\n%" PRIu64 ",0.1,0.2,0.3\n", table->id[seeding]);
    ASSERT_CONTAINS(SEED(0, write_text("far.csv", text).text).err, "from their modules");
}

START_TEST(the_farms_load_takes_no_space_points)
{
    struct path points = scratch("load.csv");
    CLUSTER(0, "-o", points.text, fixture.event_paths[0]);
    const char *arguments[] = {"--server", fixture.endpoint, "--geometry", fixture.geometry_path, points.text, NULL};
    int output = program_output_create();
    int status = program_wait(program_start("gbts-farm-load", arguments, output, output));
    char *text = NULL;
    program_assert_status("gbts-farm-load", status, 1, program_output_read(output, &text));
    ASSERT_CONTAINS(text, "it holds space points");
    free(text);
    close(output);
}

static void assert_near(double value, double expected)
{
    ck_assert_double_le(fabs(value - expected), 1e-5 * fabs(expected));
}

static void assert_parameters(const struct sheet *acts, size_t seed, const struct sheet *ours, size_t row)
{
    double eta = sheet_number(ours, row, "eta"), q_over_pt = sheet_number(ours, row, "q_over_pt");
    double theta = sheet_number(acts, seed, "theta"), by_q = 1000 * sin(theta);
    double by_eta = -by_q * q_over_pt * cos(theta);
    assert_near(sinh(eta) * sin(theta), cos(theta));
    assert_near(sheet_number(acts, seed, "qop"), by_q * q_over_pt);
    assert_near(sheet_number(acts, seed, "var_d0"), sheet_number(ours, row, "cov_d0_d0"));
    assert_near(sheet_number(acts, seed, "cov_z0theta"), -sin(theta) * sheet_number(ours, row, "cov_z0_eta"));
    assert_near(sheet_number(acts, seed, "cov_qopz0"),
                by_q * sheet_number(ours, row, "cov_z0_q_over_pt") + by_eta * sheet_number(ours, row, "cov_z0_eta"));
}

START_TEST(seeds_for_acts_say_what_the_table_says)
{
    struct path in = make_folder();
    SEED(0, "--format", "acts", "-o", scratch("seeds").text, in.text);
    struct sheet ours = sheet_parse(SEED(0, "--covariance", "--measurements", fixture.event_paths[1]).out);
    struct sheet sheets[] = {
        read_sheet("seeds/event000000010-seed.csv"), read_sheet("seeds/event000000010-seed-parameters.csv"),
        read_sheet("seeds/event000000010-measurements.csv"), read_sheet("seeds/event000000010-spacepoint_pixel.csv")};
    const struct sheet *seeds = &sheets[0], *measurements = &sheets[2];
    size_t row = 0;
    for (size_t seed = 0; seed < seeds->rows; seed++) {
        assert_parameters(&sheets[1], seed, &ours, row);
        assert_near(sheet_number(seeds, seed, "pT"), 1e-3 / fabs(sheet_number(&ours, row, "q_over_pt")));
        ck_assert_str_eq(sheet_text(seeds, seed, "bX"), sheet_text(&ours, row, "x"));
        ck_assert_str_eq(sheet_text(seeds, seed, "vertexZ"), sheet_text(&ours, row, "z0"));
        char *end;
        const char *list = sheet_text(seeds, seed, "Hits_ID");
        for (size_t id; id = strtoul(list, &end, 10), end != list; list = end, row++) {
            ck_assert(sheet_number(&ours, row, "seed_id") == (double)seed);
            ck_assert_str_eq(sheet_text(measurements, id, "geometry_id"), sheet_text(&ours, row, "module"));
            ck_assert_str_eq(sheet_text(measurements, id, "local1"), sheet_text(&ours, row, "v"));
            ck_assert_str_eq(sheet_text(measurements, id, "local_key"), "\x06");
            ck_assert_str_eq(sheet_text(&sheets[3], id, "sp_y"), sheet_text(&ours, row, "y"));
        }
        ck_assert_str_eq(sheet_text(seeds, seed, "tZ"), sheet_text(&ours, row - 1, "z"));
    }
    ck_assert_uint_eq(row, ours.rows);
    sheet_free(&ours);
    for (size_t i = 0; i < COUNT_OF(sheets); i++)
        sheet_free(&sheets[i]);
}

START_TEST(clusters_for_acts_read_back_and_replace_nothing)
{
    struct path in = make_folder(), out = scratch("clusters");
    CLUSTER(0, "--format", "acts", "--cells", "-o", out.text, in.text);
    char *expected = strdup(CLUSTER(0, in.text).out);
    ck_assert(strcmp(CLUSTER(0, out.text).out, expected) == 0);
    free(expected);
    ASSERT_CONTAINS(CLUSTER(2, "--format", "acts", "-o", in.text, in.text).err, "choose another folder");
    ASSERT_CONTAINS(SEED(1, "--format", "acts", "--overwrite", "-o", out.text, in.text).err,
                    "9-cells.csv would not match");
    ASSERT_CONTAINS(CLUSTER(1, "--format", "acts", "--overwrite", "--cells", "-o", out.text, in.text, in.text).err,
                    "from 2 of 4 events");
    CLUSTER(0, "--format", "acts", "--renumber", "-o", out.text, in.text, in.text);
    assert_same_bytes(scratch("clusters/event000000003-measurements.csv").text,
                      scratch("clusters/event000000010-measurements.csv").text);
    ASSERT_CONTAINS(CLUSTER(1, "--format", "acts", "-o", fixture.geometry_path, in.text).err, "cannot make the folder");
    ASSERT_CONTAINS(CLUSTER(2, "--format", "acts", in.text).err, "needs -o FOLDER");
    ASSERT_CONTAINS(CLUSTER(2, "--format", "root", in.text).err, "table or acts");
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("gbtsctl with folders and other formats");
    TCase *group = fixture_case(suite, "formats");
    tcase_add_loop_test(group, a_folder_and_its_conversion_give_the_bytes_of_their_sources, 0, 2);
    tcase_add_test(group, a_bad_folder_is_one_failed_event);
    tcase_add_test(group, convert_refuses_what_would_lose_an_event);
    tcase_add_loop_test(group, activations_in_another_unit_are_noted, 0, 2);
    tcase_add_loop_test(group, cells_that_are_left_out_must_fit_too, 0, 2);
    tcase_add_loop_test(group, an_id_that_a_spreadsheet_rounded_is_pointed_out, 0, COUNT_OF(unknown_ids));
    tcase_add_test(group, clusters_serve_as_space_points);
    tcase_add_test(group, space_points_far_from_their_modules_get_a_warning);
    tcase_add_test(group, the_farms_load_takes_no_space_points);
    tcase_add_test(group, seeds_for_acts_say_what_the_table_says);
    tcase_add_test(group, clusters_for_acts_read_back_and_replace_nothing);
    return suite;
}
