// traccc's conditions JSON, given to gbtsctl conditions.
#include <stdio.h>

#include "tests/support/command.h"
#include "tests/support/scratch.h"
#include "tests/unit/cli/digitization_text.h"

#define SHIFT(list) "\"segmentation\": {\"binningdata\": {\"shift\": [" list "]}}"
#define CONDITION(where, geometric) "{" where "\"value\": {\"geometric\": {" geometric "}}}"
#define ENTRIES(entries) "{\"entries\": [" entries "]}"

// Modules 8/2/1, 8/2/2, 8/4/1 and 9/2/1 in ACTS's two layouts, and then one of detray's that looks like volume 8.
static const char *const ids[][5] = {
    {"576460889742377216", "576460889742377472", "576461027181330688", "648518483780305152", "576742227280134207"},
    {"576460889742376961", "576460889742376962", "576461027181330433", "648518483780304897", "576742227280134207"},
};

static struct path make_geometry(int layout)
{
    struct path table = scratch("detector.csv"), geometry = scratch("made.geometry");
    FILE *file = fopen(table.text, "w");
    ck_assert_ptr_nonnull(file);
    fputs("module,cx,cy,cz,rot_xu,rot_yu,rot_zu,rot_xv,rot_yv,rot_zv,module_t,module_maxhu,module_hv,pitch_u,pitch_v\n",
          file);
    for (size_t i = 0; i < COUNT_OF(*ids); i++)
        fprintf(file, "%s,%zu,0,0,0,1,0,0,0,1,0.15,8,40,0.05,0.05\n", ids[layout][i], 30 + 30 * i);
    ck_assert_int_eq(fclose(file), 0);
    GBTSCTL(0, "geometry", table.text, "--field=2", "-o", geometry.text);
    return geometry;
}

static const char *make_conditions(int status, int layout, const char *text, const char *name)
{
    struct path geometry = make_geometry(layout), input = write_text("given", text), output = scratch(name);
    return GBTSCTL(status, "conditions", "--geometry", geometry.text, "--modules", input.text, "-o", output.text).err;
}

START_TEST(entries_give_the_conditions_of_the_same_table)
{
    // clang-format off
    const char *said = make_conditions(0, _i, ENTRIES(
        CONDITION(VOLUME(8) LAYER(2) SENSITIVE(2), SHIFT("-0.03, 0")) ","
        CONDITION(VOLUME(8), "\"threshold\": 0.01, " SHIFT("0.01, 0.002")) ","
        CONDITION(VOLUME(8) LAYER(4), "\"threshold\": 0.02, \"segmentation\": {\"binningdata\": [" PIXELS "]}") ","
        CONDITION("", SHIFT("0, 0.5"))), "of_json");
    // clang-format on
    ck_assert_ptr_null(strstr(said, "warning"));
    char table[512];
    snprintf(table, sizeof table,
             "module,threshold,shift_u,shift_v\n%s,0.01,0.01,0.002\n%s,,-0.03,\n%s,0.02,,\n%s,,,0.5\n%s,,,0.5\n",
             ids[_i][0], ids[_i][1], ids[_i][2], ids[_i][3], ids[_i][4]);
    make_conditions(0, _i, table, "of_table");
    assert_same_bytes(scratch("of_json").text, scratch("of_table").text);
}

static const struct {
    int status;
    const char *json, *words;
} remarks[] = {
    {0, ENTRIES(CONDITION(VOLUME(8), SHIFT("0.01, 0"))), "2 modules have no entry"},
    {0, MAP(ENTRY("", 0.1, PIXELS)), "no module's entry has a 'threshold' or a 'shift'"},
    {1, ENTRIES(CONDITION(VOLUME(7), SHIFT("0.01, 0"))), "given: none of its entries is for a module"},
    {1, "{\"data\": {}}", "'entries' is missing"},
    {1, ENTRIES(CONDITION("", SHIFT("0.01"))), "given: line 1, entries[0]: 'shift' is a list of 1"},
    {1, ENTRIES(CONDITION("", SHIFT("25, 0"))), "entries[0], for module 576460889742377216: 'shift' has 25 mm"},
    {1, ENTRIES(CONDITION("", "\"threshold\": -1")), "'threshold' is -1"},
    {1, ENTRIES(CONDITION("", "\"segmentation\": {\"binningdata\": [{\"shift\": 1}]}")), "would not read this 'shift'"},
    {1, ENTRIES(CONDITION(VOLUME(8), "") "," CONDITION(VOLUME(8), "")), "two entries are for volume 8"},
};

START_TEST(nothing_is_passed_over_in_silence)
{
    const char *said = make_conditions(remarks[_i].status, 0, remarks[_i].json, "made");
    ASSERT_CONTAINS(said, remarks[_i].words);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("traccc_conditions");
    TCase *tests = test_case(suite, "traccc_conditions");
    tcase_add_loop_test(tests, entries_give_the_conditions_of_the_same_table, 0, COUNT_OF(ids));
    tcase_add_loop_test(tests, nothing_is_passed_over_in_silence, 0, COUNT_OF(remarks));
    return suite;
}
