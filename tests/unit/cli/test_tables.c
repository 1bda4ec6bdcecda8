// gbtsctl geometry --export-tables and --tables, as a user runs them.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "proto/stored_file.h"
#include "tests/support/command.h"
#include "tests/support/scratch.h"

#define MODULES "tests/data/detector.csv"
#define KEPT_GEOMETRY "tests/data/format-1.geometry"
#define KEPT_TABLES "tests/data/format-1.tables.json"

static struct failure failure;

START_TEST(version_1_gives_its_geometry)
{
    struct path made = scratch("made.geometry");
    struct printed printed = GBTSCTL(0, "geometry", MODULES, "--tables", KEPT_TABLES, "-o", made.text);
    ck_assert_ptr_null(strstr(printed.err, "warning"));
    assert_same_bytes(made.text, KEPT_GEOMETRY);
}

START_TEST(a_round_trip_keeps_the_bytes)
{
    struct path first = scratch("first.geometry"), second = scratch("second.geometry"), tables = scratch("tables.json");
    GBTSCTL(0, "geometry", "--builtin", _i ? "inclined" : "small", "--name", "a \"b\"\\\n\xC2\xB5", "--field",
            "-1.2345678", "--eta-bin-width", "0.31", "--layer-gap", "2", "--export-tables", tables.text, "-o",
            first.text);
    GBTSCTL(0, "geometry", "--builtin", _i ? "inclined" : "small", "--tables", tables.text, "-o", second.text);
    assert_same_bytes(first.text, second.text);
}

START_TEST(ids_of_any_size_survive)
{
    struct path modules = write_text(
        "ids.csv",
        "module,cx,cy,cz,rot_xu,rot_yu,rot_zu,rot_xv,rot_yv,rot_zv,module_t,module_maxhu,module_hv,pitch_u,pitch_v\n"
        "0,30,0,0,0,1,0,0,0,1,0.15,8,40,0.05,0.05\n7,60,0,0,0,1,0,0,0,1,0.15,8,40,0.05,0.05\n"
        "18446744073709551615,-30,0,0,0,1,0,0,0,1,0.15,8,40,0.05,0.05\n");
    struct path first = scratch("first.geometry"), second = scratch("second.geometry"), tables = scratch("tables.json");
    GBTSCTL(0, "geometry", modules.text, "--export-tables", tables.text, "-o", first.text);
    GBTSCTL(0, "geometry", "--from", first.text, "--tables", tables.text, "-o", second.text);
    assert_same_bytes(first.text, second.text);
}

#define EDITED(links)                                                                                             \
    "\xEF\xBB\xBF{\"format\": \"gbts-tables\", \"version\": 1.0, \"comment\": [\"any\"], \"name\": \"mine\",\r\n" \
    "\"field\": -4, \"module_count\": 6, \"layers\": ["                                                           \
    "{\"name\": \"in\", \"type\": \"barrel\", \"modules\": [\"576460889742377216\"], \"material\": 0.02,"         \
    " \"width\": \"larger\", \"bins\": {\"count\": 2, \"eta_min\": -1, \"eta_width\": 1}, \"tau_table\": null},"  \
    "{\"name\": \"out\", \"type\": \"inclined\", \"modules\": [\"8/6/1..8/8/1\"], \"material\": 0,"               \
    " \"width\": \"channel0\", \"bins\": {\"count\": 3, \"eta_min\": -0.6, \"eta_width\": 0.4}}],"                \
    "\"links\": " links "}"

static const struct {
    const char *text;
    size_t links;
    const char *note;
} edits[] = {
    {EDITED("\"derive\""), 6, "6 bin pairs"},
    {EDITED("[{\"from\": \"in\", \"to\": \"out\", \"bins\": \"all\"}]"), 6, "6 bin pairs"},
    {EDITED("[{\"from\": \"in\", \"to\": \"out\", \"bins\": [[1, 1, 2], [1, 2, 2]]}]"), 2, "lacks 4 bin pairs"},
};

START_TEST(edits_reach_the_geometry)
{
    struct path tables = write_text("edited.json", edits[_i].text), made = scratch("made.geometry");
    struct printed printed = GBTSCTL(0, "geometry", "--from", KEPT_GEOMETRY, "--tables", tables.text, "-o", made.text);
    ASSERT_CONTAINS(printed.err, edits[_i].note);
    Gbts__Geometry *geometry = geometry_read(made.text, NULL, &failure);
    ASSERT_WORKS(geometry);
    ck_assert(geometry->field == -4 && strcmp(geometry->name, "mine") == 0 && geometry->n_layers == 2);
    const int32_t layers[] = {0, -1, 1, 1, -1, -1};
    ck_assert_mem_eq(geometry->modules->layer, layers, sizeof layers);
    const Gbts__Layer *in = geometry->layers[0], *out = geometry->layers[1];
    ck_assert(in->material == 0.02F && in->width == GBTS__LAYER__WIDTH__LARGER && !in->tau_table);
    ck_assert(out->type == GBTS__LAYER__TYPE__OTHER && out->first_bin == 2 && out->eta_min == -0.6F);
    ck_assert_uint_eq(geometry->n_link_inner, edits[_i].links);
    ck_assert(geometry->link_inner[edits[_i].links - 1] == 1 && geometry->link_outer[edits[_i].links - 1] == 4);
    geometry_free(geometry);
}

// Each replaces the first `before` of the kept file.
static const struct {
    const char *before, *after, *message;
} faults[] = {
    {"gbts-tables", "other", "'format' is the text \"other\""},
    {"\"version\": 1", "\"version\": 2, \"more\": 0", "it has version 2"},
    {"\"version\": 1,", "\"version\": 1", "line 4, column 4: it is not JSON"},
    {"\"field\": 2", "\"field\": 2, \"field\": 3", "duplicate"},
    {"\"field\": 2,", "", "'field' is missing"},
    {"\"field\": 2", "\"feild\": 2", "the key 'feild'"},
    {"\"field\": 2", "\"field\": \"2\"", "'field' is the text \"2\", but must be a number"},
    {"\"field\": 2", "\"field\": 0.05", "'field' is 0.05, but must be 0 or"},
    {"\"field\": 2", "\"field\": 1e300", "'field' is 1e+300"},
    {"\"sample\"", "true", "'name' is true or false"},
    {"\"module_count\": 6", "\"module_count\": 7", "'module_count' is 7, but the geometry has 6"},
    {"r=61 z=0", "r=31 z=0", "layers[1] (barrel r=31 z=0): an earlier layer has the same name"},
    {"\"barrel\"", "\"barel\"",
     "layers[0] (barrel r=31 z=0): 'type' is the text \"barel\", but must be one of barrel,"},
    {"\"barrel\"", "\"end_cap\"", "layers[0] (barrel r=31 z=0): its type is end_cap"},
    {"\"material\"", "\"Material\"", "layers[0] (barrel r=31 z=0): it has the key 'Material'"},
    {"0.011", "-0.011", "'material' is -0.011, but must be a number from 0 to 1"},
    {"\"channel1\"", "1", "'width' is 1"},
    {"\"8/2/1\"", "\"8/2/2\"", "\"8/2/2\", whose first module is not in the geometry"},
    {"\"8/2/1\"", "\"8/2/1..8/2/9\"", "whose last module is not"},
    {"\"8/2/1\"", "\"8/2/1..8/4/1\"", "one is already in the layer 'barrel r=31 z=0'"},
    {"\"8/2/1\"", "\"8/4/1..8/2/1\"", "an entry of 'modules' is"},
    {"\"8/2/1\"", "\"264/2/1\"", "an entry of 'modules' is"},
    {"\"8/2/1\"", "\"8/2/4294967297\"", "an entry of 'modules' is"},
    {"\"8/2/1\"", "\"8/2\"", "an entry of 'modules' is"},
    {"\"8/2/1\"", "576460889742377216", "an entry of 'modules' is 5.76"},
    {"\"8/2/1\"", "", "'modules' is a list of 0"},
    {"\"count\": 11", "\"count\": 10.5", "'count' is 10.5, but must be a whole number"},
    {"\"count\": 11", "\"count\": 4096", "the layers have 4113 eta bins"},
    {"\"count\": 11", "\"count\": 10", "bins[10]: the bin of 'from' is 10, but must be a whole number from 0 to 9"},
    {"-1.0854284", "5", "its bins cover eta from 5.00"},
    {"\"eta_width\"", "\"width\"", "'bins' has the key 'width'"},
    {"0.4073418", "0", "'width_step' is 0"},
    {"[36, 0]", "[36]", "tau_table.rows[1]: it is a list of 1"},
    {"[36, 0]", "[-1, 0]", "tau_table.rows[1]: the least |tau| is -1"},
    {"\"to\": \"barrel r=61", "\"to\": \"barrel r=62", "links[0]: 'to' is the text \"barrel r=62 z=0\""},
    {"[0, 0, 5]", "[0, 3, 2]", "bins[0]: the last bin of 'to' is 2"},
    {"[0, 0, 5]", "[0, 0, 6]", "bins[0]: the last bin of 'to' is 6"},
};

START_TEST(a_fault_is_named)
{
    char *kept = read_bytes(KEPT_TABLES, NULL), *at = strstr(kept, faults[_i].before), *text;
    ck_assert_ptr_nonnull(at);
    ck_assert_int_gt(
        asprintf(&text, "%.*s%s%s", (int)(at - kept), kept, faults[_i].after, at + strlen(faults[_i].before)), 0);
    struct path tables = write_text("bad.json", text), never = scratch("never.geometry");
    free(text);
    free(kept);
    struct printed printed = GBTSCTL(1, "geometry", MODULES, "--tables", tables.text, "-o", never.text);
    ASSERT_CONTAINS(printed.err, "bad.json: ");
    ASSERT_CONTAINS(printed.err, faults[_i].message);
    ck_assert_int_ne(access(never.text, F_OK), 0);
}

START_TEST(no_option_is_overruled_in_silence)
{
    GBTSCTL(2, "geometry", MODULES, "--tables", KEPT_TABLES, "--field", "3", "--list");
    GBTSCTL(2, "geometry", "--from", KEPT_GEOMETRY, "--material", "0.1", "--list");
    GBTSCTL(2, "geometry", "--from", KEPT_GEOMETRY, "--z0", "10", "--list");
    GBTSCTL(2, "geometry", "--from", KEPT_GEOMETRY, "--max-activation", "10", "--list");
    GBTSCTL(2, "geometry", MODULES, "--field", "0.05", "--list");
    GBTSCTL(2, "geometry", MODULES);
    struct printed printed = GBTSCTL(1, "geometry", MODULES, "--tables", "absent.json", "--list");
    ASSERT_CONTAINS(printed.err, "absent.json: cannot open it");
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("tables");
    TCase *group = test_case(suite, "tables");
    tcase_add_test(group, version_1_gives_its_geometry);
    tcase_add_loop_test(group, a_round_trip_keeps_the_bytes, 0, 2);
    tcase_add_test(group, ids_of_any_size_survive);
    tcase_add_loop_test(group, edits_reach_the_geometry, 0, COUNT_OF(edits));
    tcase_add_loop_test(group, a_fault_is_named, 0, COUNT_OF(faults));
    tcase_add_test(group, no_option_is_overruled_in_silence);
    return suite;
}
