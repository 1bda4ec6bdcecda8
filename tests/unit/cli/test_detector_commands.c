// gbtsctl geometry, conditions, simulate and validate, as a user runs them.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/toolkit/files/truth.h"
#include "proto/stored_file.h"
#include "tests/support/command.h"
#include "tests/support/scratch.h"

#define SAMPLE "tests/data/format-1.geometry"
#define MODULE "volume_id,layer_id,module_id,"

static struct failure failure;

START_TEST(geometry_takes_its_options)
{
    struct path path = scratch("made.geometry");
    struct printed printed = GBTSCTL(0, "geometry", "tests/data/detector.csv", "--field", "-3.8", "--z0", "20",
                                     "--max-pitch", "2", "--name", "mine", "--list", "-o", path.text);
    ASSERT_CONTAINS(printed.err, "6 modules, 6 of them in 6 seeding layers");
    ASSERT_CONTAINS(printed.err, "barrel r=261");
    ck_assert_str_eq(printed.out, "");
    Gbts__Geometry *narrow = geometry_read(path.text, NULL, &failure);
    ASSERT_WORKS(narrow);
    ck_assert(narrow->field == -3.8F && strcmp(narrow->name, "mine") == 0);
    GBTSCTL(0, "geometry", "tests/data/detector.csv", "--max-pitch", "2", "-o", path.text);
    Gbts__Geometry *wide = geometry_read(path.text, NULL, &failure);
    ck_assert(wide && wide->n_link_inner > narrow->n_link_inner);
    geometry_free(narrow);
    geometry_free(wide);
}

START_TEST(geometry_names_its_faults)
{
    struct path path = scratch("never.geometry");
    GBTSCTL(2, "geometry", "-o", path.text);
    GBTSCTL(2, "geometry", "--builtin", "small", "tests/data/detector.csv", "-o", path.text);
    struct printed printed = GBTSCTL(1, "geometry", "tests/data/cells.csv", "-o", path.text);
    ASSERT_CONTAINS(printed.err, "cells.csv: line 1: the header has no column cx");
    ck_assert_int_ne(access(path.text, F_OK), 0);
    struct path nowhere = scratch("absent/x.geometry");
    printed = GBTSCTL(1, "geometry", "tests/data/detector.csv", "-o", nowhere.text);
    ASSERT_CONTAINS(printed.err, "absent/x.geometry: cannot write it");
}

START_TEST(a_standard_stream_serves_one_file)
{
    struct path path = scratch("never.conditions");
    ASSERT_CONTAINS(GBTSCTL(2, "geometry", "--from", SAMPLE, "-o", "-", "--json").err, "standard output");
    ASSERT_CONTAINS(GBTSCTL(2, "geometry", "--from", SAMPLE, "-o", "-", "--export-tables", "-").err, "standard output");
    ASSERT_CONTAINS(GBTSCTL(2, "geometry", "--from", SAMPLE, "--json", "--export-tables", "-").err, "standard output");
    ASSERT_CONTAINS(GBTSCTL(2, "conditions", "--geometry", SAMPLE, "-o", "-", "--json").err, "standard output");
    ASSERT_CONTAINS(
        GBTSCTL(2, "conditions", "--geometry", SAMPLE, "--modules", "-", "--masked", "-", "-o", path.text).err,
        "standard input");
}

// The file may have been made with other values than the defaults.
START_TEST(geometry_tells_of_options_that_its_source_overrules)
{
    ASSERT_CONTAINS(GBTSCTL(0, "geometry", "--from", SAMPLE, "--z0", "190", "--list").err, "--z0 has no effect");
    ASSERT_CONTAINS(GBTSCTL(0, "geometry", "--from", SAMPLE, "--min-layers", "4", "--list").err,
                    "--min-layers has no effect");
    ASSERT_CONTAINS(GBTSCTL(0, "geometry", "--from", SAMPLE, "--max-activation", "2", "--list").err,
                    "--max-activation has no effect");
    struct path absent = scratch("absent");
    ASSERT_CONTAINS(GBTSCTL(1, "geometry", "--from", SAMPLE, "--z0", "50", "--prune-links", absent.text, "--list").err,
                    "--z0 has no effect");
    ck_assert_ptr_null(
        strstr(GBTSCTL(0, "geometry", "tests/data/detector.csv", "--z0", "190", "--list").err, "no effect"));
}

START_TEST(conditions_are_the_same_from_rows_in_any_order)
{
    struct path path = scratch("made.conditions");
    struct path masked = write_text("masked.csv", MODULE "ch0,ch1\n8,2,1,3,4\n8,6,1,17,1599\n8,2,1,317,4\n8,2,1,3,4\n");
    GBTSCTL(0, "conditions", "--geometry", SAMPLE, "--modules", "tests/data/thresholds.csv", "--masked", masked.text,
            "--label", "sample", "-o", path.text);
    uint64_t made = 0, kept = 1;
    conditions_free(conditions_read(path.text, &made, &failure));
    conditions_free(conditions_read("tests/data/format-1.conditions", &kept, &failure));
    ck_assert_uint_eq(made, kept);
}

static const struct {
    const char *option, *text, *message;
} bad_conditions[] = {
    {"--modules", "module,threshold\n5,0.1\n", "bad.csv: line 2: module 5 is not in the geometry"},
    {"--modules", MODULE "threshold\n8,2,1,0.1\n8,2,1,0.2\n", "line 3: module 576460889742377216 is listed twice"},
    {"--modules", MODULE "threshold\n8,2,1,-1\n", "line 2: threshold is -1"},
    {"--modules", MODULE "threshold\n8,2,1,nan\n", "line 2: threshold is nan"},
    {"--modules", MODULE "shift_u\n8,2,1,25\n", "line 2: shift_u is 25 mm"},
    {"--modules", MODULE "threshhold,shift_u\n8,2,1,1,0\n", "line 1: the column 'threshhold'"},
    {"--modules", MODULE "treshold,shift_u\n8,2,1,1,0\n", "line 1: the column 'treshold'"},
    {"--modules", MODULE "channel0,channel1\n8,2,1,1,0\n", "line 1: the header has none of"},
    {"--masked", MODULE "channel0,channel1\n8,2,1,318,0\n", "line 2: channel0 is 318, but can be at most 317"},
};

START_TEST(conditions_name_their_faults)
{
    struct path table = write_text("bad.csv", bad_conditions[_i].text), path = scratch("never.conditions");
    struct printed printed =
        GBTSCTL(1, "conditions", "--geometry", SAMPLE, bad_conditions[_i].option, table.text, "-o", path.text);
    ASSERT_CONTAINS(printed.err, bad_conditions[_i].message);
    ck_assert_int_ne(access(path.text, F_OK), 0);
}

// Every particle's own hits as one seed, for event number 1.
static struct path write_perfect_seeds(const char *prefix)
{
    struct truth truth;
    ASSERT_WORKS(truth_read(prefix, &truth, &failure));
    struct path path = scratch("seeds.csv");
    FILE *file = fopen(path.text, "w");
    ck_assert_ptr_nonnull(file);
    fputs("event,seed_id,x,y,z\n", file);
    for (const struct truth_hit *hit = truth.hits; hit < truth.hits + truth.hit_count; hit++)
        if (hit->particle)
            fprintf(file, "1,%" PRIu64 ",%f,%f,%f\n", hit->particle, hit->position[0], hit->position[1],
                    hit->position[2]);
    ck_assert_int_eq(fclose(file), 0);
    truth_free(&truth);
    return path;
}

START_TEST(simulated_events_can_be_validated)
{
    struct path geometry = scratch("small.geometry"), folder = scratch("events"), again = scratch("again");
    struct path event = scratch("events/event000000001");
    GBTSCTL(0, "geometry", "--builtin", "small", "-o", geometry.text);
    struct printed printed =
        GBTSCTL(0, "simulate", "--geometry", geometry.text, "--events", "2", "--collisions", "5", "-o", folder.text);
    ASSERT_CONTAINS(printed.out, event.text);
    GBTSCTL(0, "simulate", "--geometry", geometry.text, "--first", "1", "--collisions", "5", "-o", again.text);
    struct path first = scratch("events/event000000001-cells.csv"), second = scratch("again/event000000001-cells.csv");
    char *first_bytes = read_bytes(first.text, NULL), *second_bytes = read_bytes(second.text, NULL);
    ck_assert(strlen(first_bytes) > 10000 && strcmp(first_bytes, second_bytes) == 0);
    free(first_bytes);
    free(second_bytes);

    // The same event twice, with seeds for the second alone.
    struct path seeds = write_perfect_seeds(event.text);
    printed =
        GBTSCTL(0, "validate", "--geometry", geometry.text, "--seeds", seeds.text, "--json", event.text, event.text);
    json_t *report = json_line(printed.out, 0);
    ck_assert_double_eq(json_number_at(report, "efficiency"), 0.5);
    ck_assert_double_eq(json_number_at(report, "duplicate_rate"), 0);
    ck_assert_double_gt(json_number_at(report, "targets"), 50);
    json_decref(report);

    printed = GBTSCTL(1, "validate", "--geometry", geometry.text, "--seeds", seeds.text, event.text);
    ASSERT_CONTAINS(printed.err, "seeds.csv: line 2: event is 1");
    printed = GBTSCTL(1, "validate", "--geometry", SAMPLE, "--seeds", seeds.text, event.text, event.text);
    ASSERT_CONTAINS(printed.err, "not in the geometry");
    seeds = write_text("seeds.csv", "event,seed_id,x,y,z\n0,0,1,1,1\n1,1,1,1,1\n0,2,1,1,1\n");
    printed = GBTSCTL(1, "validate", "--geometry", geometry.text, "--seeds", seeds.text, event.text, event.text);
    ASSERT_CONTAINS(printed.err, "line 4: the rows of event 0 do not stand together");
}

START_TEST(each_kind_of_wear_changes_the_cells)
{
    static const char *const options[] = {"--threshold=0",    "--threshold=0.02",    "--lost-pixels=0.03",
                                          "--hot-channels=1", "--misalignment=0.05", "--lorentz-drift=-0.1"};
    struct path folder = scratch("worn"), cells = scratch("worn/event000000000-cells.csv");
    char *texts[COUNT_OF(options)];
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        GBTSCTL(0, "simulate", "--geometry", SAMPLE, "--noise", "50", options[i], "-o", folder.text);
        texts[i] = read_bytes(cells.text, NULL);
        for (size_t j = 0; j < i; j++)
            ck_assert_msg(strcmp(texts[i], texts[j]) != 0, "%s does as %s", options[i], options[j]);
    }
    for (size_t i = 0; i < COUNT_OF(options); i++)
        free(texts[i]);
    ASSERT_CONTAINS(GBTSCTL(2, "simulate", "--geometry", SAMPLE, "--misalignment", "50", "-o", folder.text).err,
                    "--misalignment");
}

START_TEST(geometry_says_which_field_it_stored)
{
    const char *table = "tests/data/detector.csv", *assumed = "--field was not given, so the default of 2 T is assumed";
    ASSERT_CONTAINS(GBTSCTL(0, "geometry", table, "--list").err, assumed);
    ASSERT_CONTAINS(GBTSCTL(0, "geometry", table, "--json").err, assumed);
    struct path made = scratch("reversed.geometry");
    const char *said = GBTSCTL(0, "geometry", table, "--field=-3.8", "-o", made.text).err;
    ck_assert(strstr(said, "field: -3.8 T along +z\n") && !strstr(said, "assumed"));
    said = GBTSCTL(0, "geometry", "--from", made.text, "--list").err;
    ck_assert(strstr(said, "field: -3.8 T along +z\n") && !strstr(said, "assumed"));
    ASSERT_CONTAINS(GBTSCTL(0, "geometry", "--builtin", "inclined", "--list").err,
                    "field: 3 T along +z, this detector's default");
}

START_TEST(a_detector_may_have_no_field)
{
    struct path made = scratch("off.geometry"), tables = scratch("off.json"), again = scratch("again.geometry");
    const char *said =
        GBTSCTL(0, "geometry", "--builtin", "small", "--field=-0", "--export-tables", tables.text, "-o", made.text).err;
    ASSERT_CONTAINS(said, "field: none");
    GBTSCTL(0, "geometry", "--builtin", "small", "--tables", tables.text, "-o", again.text);
    assert_same_bytes(made.text, again.text);
    GBTSCTL(0, "geometry", "--builtin", "small", "--field", "0", "-o", again.text);
    assert_same_bytes(made.text, again.text);
    static const char *const too_weak[] = {"--field=0.09", "--field=-0.09", "--field=1e-60"};
    for (size_t i = 0; i < COUNT_OF(too_weak); i++)
        ASSERT_CONTAINS(GBTSCTL(2, "geometry", "--builtin", "small", too_weak[i], "--list").err, "must be 0, or");
    GBTSCTL(0, "geometry", "tests/data/detector.csv", "--field", "0.1", "--list");
}

// From the origin, only tracks with eta from 5.1 to 5.25 cross both of these sensors.
START_TEST(links_reach_far_forward)
{
    struct path table =
        write_text("forward.csv", "module,cx,cy,cz,rot_xu,rot_yu,rot_zu,rot_xv,rot_yv,rot_zv,module_t,module_maxhu,"
                                  "module_hv,pitch_u,pitch_v\n"
                                  "1,22.7,0,2000,1,0,0,0,1,0,0.2,1.7,1.7,0.05,0.05\n"
                                  "2,34,0,3000,1,0,0,0,1,0,0.2,2.5,2.5,0.05,0.05\n");
    json_t *report = json_line(GBTSCTL(0, "geometry", table.text, "--field", "0", "--z0", "0", "--json").out, 0);
    ck_assert_double_eq(json_number_at(report, "layer_links"), 1);
    json_decref(report);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("detector commands");
    TCase *group = test_case(suite, "detector commands");
    tcase_add_test(group, geometry_says_which_field_it_stored);
    tcase_add_test(group, a_detector_may_have_no_field);
    tcase_add_test(group, links_reach_far_forward);
    tcase_add_test(group, geometry_takes_its_options);
    tcase_add_test(group, geometry_names_its_faults);
    tcase_add_test(group, a_standard_stream_serves_one_file);
    tcase_add_test(group, geometry_tells_of_options_that_its_source_overrules);
    tcase_add_test(group, conditions_are_the_same_from_rows_in_any_order);
    tcase_add_loop_test(group, conditions_name_their_faults, 0, COUNT_OF(bad_conditions));
    tcase_add_test(group, simulated_events_can_be_validated);
    tcase_add_test(group, each_kind_of_wear_changes_the_cells);
    return suite;
}
