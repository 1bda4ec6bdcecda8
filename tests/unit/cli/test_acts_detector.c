// Detectors in the layouts of ACTS and traccc: the table of surfaces and the digitisation JSON.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "client/toolkit/detector/acts_detector.h"
#include "client/toolkit/detector/plane.h"
#include "client/toolkit/files/module_id.h"
#include "proto/module_table.h"
#include "proto/stored_file.h"
#include "tests/support/command.h"
#include "tests/support/daemon.h"
#include "tests/support/scratch.h"
#include "tests/unit/cli/digitization_text.h"

#define RECTANGLE "6,-8.4,-36,8.4,36"

enum layout {
    NEWEST,
    OLD_IDS,
    BARE, // only the id and the placement, which is all that traccc reads
    BARE_OLD_IDS,
    LAYOUTS,
};

struct row {
    struct module_numbers numbers;
    const char *bounds;
};

static struct failure failure;
static struct module_list list;
static struct acts_findings findings;

static uint64_t id_in(enum layout layout, struct module_numbers numbers)
{
    uint64_t layer = module_id_pack((struct module_numbers){numbers.volume, numbers.layer, 0});
    return layout == OLD_IDS || layout == BARE_OLD_IDS ? layer | numbers.module : module_id_pack(numbers);
}

// Barrel modules, each 40 mm outside the one before.
static struct path write_surfaces(enum layout layout, const struct row *rows, int count)
{
    struct path path = scratch("detectors.csv");
    FILE *file = fopen(path.text, "w");
    ck_assert_ptr_nonnull(file);
    fprintf(file, "geometry_id,cx,cy,cz,rot_xu,rot_xv,rot_xw,rot_yu,rot_yv,rot_yw,rot_zu,rot_zv,rot_zw%s\n",
            layout >= BARE ? ""
                           : ",volume_id,boundary_id,layer_id,module_id,bounds_type,bound_param0,bound_param1,"
                             "bound_param2,bound_param3,module_t,pitch_u,pitch_v");
    for (int i = 0; i < count; i++) {
        struct module_numbers numbers = rows[i].numbers;
        fprintf(file, "%" PRIu64 ",%d,0,0,0,0,1,1,0,0,0,1,0", id_in(layout, numbers), 40 + 40 * i);
        if (layout < BARE)
            fprintf(file, ",%u,0,%u,%u,%s,0.5,-1,-1", numbers.volume, numbers.layer, numbers.module, rows[i].bounds);
        fputc('\n', file);
    }
    ck_assert_int_eq(fclose(file), 0);
    return path;
}

static bool read_detector(enum layout layout, const struct row *rows, int count, const char *json)
{
    struct path table = write_surfaces(layout, rows, count), digitization = write_text("digi.json", json);
    module_list_free(&list);
    return acts_detector_read(&(struct acts_source){table.text, digitization.text, 0}, &list, &findings, &failure);
}

static const struct sensor *sensor_at(size_t module)
{
    ck_assert_uint_lt(module, list.count);
    return &list.sensors[list.modules[module].sensor];
}

static const struct row one_module[] = {{{8, 2, 1}, RECTANGLE}};

START_TEST(the_most_specific_entry_wins_in_every_layout)
{
    static const struct row rows[] = {{{8, 2, 1}, RECTANGLE},     {{8, 2, 2}, RECTANGLE}, {{8, 2, 512}, RECTANGLE},
                                      {{8, 4, 2}, RECTANGLE},     {{9, 2, 2}, RECTANGLE}, {{7, 2, 2}, RECTANGLE},
                                      {{8, 3, 0}, "1,50,900,3,0"}};
    // clang-format off
    const char *json = MAP(
        ENTRY(VOLUME(8) LAYER(2) SENSITIVE(2), 0.4, PIXELS) "," ENTRY(VOLUME(8), 0.2, PIXELS) ","
        ENTRY(VOLUME(8) LAYER(2), 0.3, PIXELS) "," ENTRY("", 0.1, PIXELS) ","
        ENTRY(VOLUME(8) SENSITIVE(2), 9, PIXELS) "," ENTRY(LAYER(2), 9, PIXELS) ","
        ENTRY(VOLUME(9) "\"boundary\": 1,", 9, PIXELS));
    // clang-format on
    ASSERT_WORKS(read_detector(_i, rows, COUNT_OF(rows), json));
    static const double thickness[] = {0.3, 0.4, 0.3, 0.2, 0.1, 0.1};
    ck_assert_uint_eq(list.count, COUNT_OF(thickness));
    for (size_t i = 0; i < list.count; i++) {
        ck_assert_double_eq(sensor_at(i)->thickness, thickness[i]);
        ck_assert_uint_eq(list.modules[i].id, id_in(_i, rows[i].numbers));
    }
    ck_assert(findings.has_old_ids == (_i == OLD_IDS || _i == BARE_OLD_IDS));
}

// As pyacts 48.1.0 digitises: a layer's largest extra number wins, and a module's own entry must not be above its id.
START_TEST(extra_numbers_count_as_in_acts)
{
    // clang-format off
    ASSERT_WORKS(read_detector(NEWEST, one_module, 1, MAP(
        ENTRY(VOLUME(8) LAYER(2), 0.1, PIXELS) "," ENTRY(VOLUME(8) LAYER(2) "\"extra\": 2,", 0.2, PIXELS) ","
        ENTRY(VOLUME(8) LAYER(2) SENSITIVE(1) "\"extra\": 1,", 0.3, PIXELS))));
    // clang-format on
    ck_assert_double_eq(sensor_at(0)->thickness, 0.2);
}

static Gbts__Geometry *make_geometry(const char *json)
{
    struct path table = write_surfaces(NEWEST, one_module, 1), digitization = write_text("digi.json", json);
    struct path path = scratch("made.geometry");
    GBTSCTL(0, "geometry", table.text, "--digitization", digitization.text, "--max-pitch", "100", "-o", path.text);
    Gbts__Geometry *geometry = geometry_read(path.text, NULL, &failure);
    ASSERT_WORKS(geometry);
    return geometry;
}

START_TEST(cells_lie_where_the_binning_says)
{
    static const char *const spellings[] = {
        MAP(ENTRY("", 0, EDGES("-1, -0.9, -0.85, -0.8, -0.75, 2") "," EQUAL("AxisY", 100, 10, 30))),
        MAP(ENTRY("", 0, VARIABLE(5, "-1, -0.9, -0.85, -0.8, -0.75, 2") "," EQUAL("binY", 100, 10, 30)))};
    Gbts__Geometry *geometry = make_geometry(spellings[_i]);
    const Gbts__ModuleDesign *design = module_design(geometry, 0);
    static const double edges[] = {-1, -0.9, -0.85, -0.8, -0.75, 2};
    ck_assert_uint_eq(design->axis0->channels, 5);
    for (size_t i = 0; i < COUNT_OF(edges); i++)
        ck_assert_double_eq_tol(axis_edge(design->axis0, i), edges[i], 1e-9);
    ck_assert_double_eq_tol(axis_edge(design->axis1, 1), 10.2, 1e-9);
    ck_assert_float_eq(design->thickness, 0.5F);
    struct plane plane = module_plane(geometry, 0);
    struct vector point = plane_point(&plane, 2, 30);
    ck_assert(point.x == 40 && point.y == 2 && point.z == 30);
    geometry_free(geometry);
}

// Pitches that differ by less than a rounding error still add up, so they must not be taken as uniform.
START_TEST(a_long_list_of_edges_is_followed)
{
    static char edges[1 << 16], json[1 << 17];
    double growth = _i * 1e-7;
    size_t used = 0;
    for (int i = 0; i <= 1000; i++)
        used += sprintf(edges + used, "%s%.17g", i ? "," : "", (float)(-30 + 0.05 * i + growth * i * i));
    snprintf(json, sizeof json, MAP(ENTRY("", 0.1, EDGES("%s"))), edges);
    Gbts__Geometry *geometry = make_geometry(json);
    const Gbts__ModuleDesign *design = module_design(geometry, 0);
    for (int i = 0; i <= 1000; i++)
        ck_assert_double_eq_tol(axis_edge(design->axis0, i), -30 + 0.05 * i + growth * i * i, 1.1e-4);
    ck_assert((design->axis0->n_edges == 0) == (growth == 0));
    ck_assert(design->axis1->channels == 1 && design->axis1->pitch == 72);
    geometry_free(geometry);
}

START_TEST(spelling_precision_and_gzip_change_nothing)
{
    struct path table = write_surfaces(NEWEST, one_module, 1), first = scratch("first"), second = scratch("second");
    struct path plain = write_text("plain.json", MAP(ENTRY("", 0.15, PIXELS))), packed = scratch("packed");
    gzFile file = gzopen(packed.text, "wb");
    ck_assert_int_gt(
        gzputs(file, "\xEF\xBB\xBF" MAP(ENTRY("", 0.15000000596046448,
                                              EQUAL("AxisX", 336, -8.399999618530273,
                                                    8.399999618530273) "," EQUAL("AxisY", 1440, -36.0, 36.0)))),
        0);
    ck_assert_int_eq(gzclose(file), Z_OK);
    GBTSCTL(0, "geometry", table.text, "--digitization", plain.text, "-o", first.text);
    GBTSCTL(0, "geometry", table.text, "--digitization", packed.text, "-o", second.text);
    assert_same_bytes(first.text, second.text);

    size_t size;
    char *bytes = read_bytes(packed.text, &size);
    struct path cut = write_bytes("cut", bytes, size - 4);
    free(bytes);
    ASSERT_CONTAINS(GBTSCTL(1, "geometry", table.text, "--digitization", cut.text, "--list").err, "cut off");
}

START_TEST(strips_beyond_their_cells_do_not_put_the_seeds_in_doubt)
{
    static const struct row rows[] = {{{1, 2, 1}, RECTANGLE}, {{2, 2, 1}, RECTANGLE}};
    struct path table = write_surfaces(NEWEST, rows, COUNT_OF(rows));
    struct path json =
        write_text("digi.json", MAP(ENTRY(VOLUME(1), 0.1, PIXELS) "," ENTRY(VOLUME(2), 0.1, EQUAL("binX", 40, -2, 2))));
    ASSERT_CONTAINS(GBTSCTL(0, "geometry", table.text, "--digitization", json.text, "--list").err,
                    "this detector? None of them gives seeds");
}

START_TEST(what_cannot_be_served_is_named_and_gives_no_seeds)
{
    static const struct row rows[] = {{{1, 2, 1}, RECTANGLE},         {{2, 2, 1}, "11,380,400,-0.1,0.1"},
                                      {{3, 2, 1}, RECTANGLE},         {{4, 2, 1}, RECTANGLE},
                                      {{5, 2, 1}, "6,-.1,-.1,.1,.1"}, {{6, 2, 1}, "7,8,12,36,-1"},
                                      {{7, 2, 1}, RECTANGLE},         {{8, 2, 1}, RECTANGLE}};
    // clang-format off
    struct path json = write_text("digi.json", MAP(
        ENTRY(VOLUME(1), 0.1, PIXELS) "," ENTRY(VOLUME(2), 0.1, PIXELS) ","
        ENTRY(VOLUME(3), 0.1, EQUAL("binR", 9, 1, 2) "," EQUAL("binPhi", 9, 0, 1)) ","
        ENTRY(VOLUME(4), 0.1, PIXELS) ",{" VOLUME(4) LAYER(2) "\"value\": {\"smearing\": []}},"
        ENTRY(VOLUME(6), 0.1, PIXELS) ","
        ENTRY(VOLUME(7), 0.1, EQUAL("binX", 336, -8.4, 8.4) "," EQUAL("binY", 144, -36, 36)) ","
        ENTRY(VOLUME(8), 0.1, EQUAL("binY", 1440, -36, 36) "," EQUAL("binX", 336, -8.4, 8.4))));
    // clang-format on
    struct path table = write_surfaces(NEWEST, rows, COUNT_OF(rows));
    struct printed printed = GBTSCTL(0, "geometry", table.text, "--digitization", json.text, "--json", "--list");
    ASSERT_CONTAINS(printed.err, "2 modules (volume 4, 5) have no cells");
    ASSERT_CONTAINS(printed.err, "3 modules (volume 2, 3, 8) are no planes with a grid");
    ASSERT_CONTAINS(printed.err, "1 modules (volume 6) reach beyond");
    ASSERT_CONTAINS(printed.err, "Seeding layers have 1 of them");
    json_t *report = json_line(printed.out, 0);
    ck_assert(json_number_at(report, "seeding_modules_beyond_cells") == 1);
    ck_assert(json_number_at(report, "modules") == 8 && json_number_at(report, "seeding_modules") == 2);
    ck_assert(json_number_at(report, "modules_without_grid") == 3);
    ck_assert_str_eq(json_string_value(json_object_get(json_array_get(json_object_get(report, "layers"), 1), "name")),
                     "barrel r=240 z=0");
    json_decref(report);
    printed = GBTSCTL(0, "geometry", table.text, "--digitization", json.text, "--json", "--max-pitch", "1000");
    ASSERT_CONTAINS(printed.out, "\"seeding_modules\": 3,");
}

START_TEST(cells_that_cannot_be_placed_stop_only_clustering)
{
    static const struct row rows[] = {
        {{1, 2, 1}, RECTANGLE}, {{1, 4, 1}, RECTANGLE}, {{2, 2, 1}, "11,380,400,-0.1,0.1"}};
    struct path table = write_surfaces(NEWEST, rows, COUNT_OF(rows)), geometry = scratch("mixed.geometry");
    struct path json = write_text("digi.json", MAP(ENTRY("", 0.1, PIXELS)));
    struct path cells =
        write_text("cells.csv", "volume_id,layer_id,module_id,channel0,channel1,value\n1,2,1,5,5,1\n2,2,1,0,700,1\n");
    GBTSCTL(0, "geometry", table.text, "--digitization", json.text, "-o", geometry.text);
    struct test_daemon *daemon = test_daemon_start(geometry.text, NULL);
    const char *server = test_daemon_endpoint(daemon);
    GBTSCTL(0, "seed", "--server", server, cells.text);
    ASSERT_CONTAINS(GBTSCTL(1, "cluster", "--server", server, cells.text).err, "700");
    test_daemon_stop(daemon);
}

static const struct {
    const char *json, *cause;
} faults[] = {
    {"[]", "digi.json: it is no digitisation file"},
    {"{\"acts-geometry-hierarchy-map\": {\"format-version\": 1}}", "'format-version' is 1"},
    {"{\"acts-geometry-hierarchy-map\": {\"format-version\": 0, \"value-identifier\": \"material\"}}", "material"},
    {MAP("{\"value\": {\"smearing\": []}}"), "only smears"},
    {MAP(ENTRY(VOLUME(9), 0.1, PIXELS)), "no 'geometric' entry for any"},
    {MAP(ENTRY("", 0.1, EQUAL("binR", 9, 1, 2))), "no module is a plane"},
    {MAP(ENTRY("\"volumes\": 8,", 0.1, PIXELS)), "entries[0]: it has the key 'volumes'"},
    {MAP(ENTRY(VOLUME(256), 0.1, PIXELS)), "volume is 256"},
    {MAP("{\"volume\": 8}"), "'value' is missing"},
    {MAP("{\"value\": {\"geometric\": {}}}"), "binningdata' is missing"},
    {MAP(ENTRY(VOLUME(8), 0.1, PIXELS) "," ENTRY(VOLUME(8), 0.2, PIXELS)), "two entries are for volume 8"},
    {MAP(ENTRY("", 0.1, EQUAL("binx", 9, 1, 2))), "binningdata[0]: 'value' is the text \"binx\""},
    {MAP(ENTRY("", 0.1, EQUAL("binX", 70000, 1, 2))), "'bins' is 70000"},
    {MAP(ENTRY("", 0.1, EQUAL("binX", 9, 2, 1))), "must be above 'min'"},
    {MAP(ENTRY("", 0.1, EDGES("0, 2, 1"))), "1 follows 2"},
    {MAP(ENTRY("", 0.1, VARIABLE(2, "0, 2, 1"))), "'edges' must rise, but 1 follows 2"},
    {MAP("{\"value\": {\"geometric\": {\"segmentation\": {\"binningdata\": {\"shift\": [0, 0]}}}}}"),
     "gbtsctl conditions"},
    {MAP(""), "'entries' is missing or empty"},
    {MAP(ENTRY("", 0, PIXELS)), "(volume 8, layer 2, module 1): neither its entry's 'thickness'"},
};

START_TEST(a_fault_is_named)
{
    ck_assert(!read_detector(BARE, one_module, 1, faults[_i].json));
    ASSERT_CONTAINS(failure.message, faults[_i].cause);
    ck_assert_uint_eq(list.count, 0);
}

START_TEST(the_command_says_what_it_needs)
{
    struct path table = write_surfaces(NEWEST, one_module, 1);
    ASSERT_CONTAINS(GBTSCTL(1, "geometry", table.text, "--list").err, "--digitization");
    ASSERT_CONTAINS(GBTSCTL(2, "geometry", "-", "--digitization", "-", "--list").err, "standard input");
    ASSERT_CONTAINS(GBTSCTL(2, "geometry", "--builtin", "small", "--digitization", "x", "--list").err, "a table");
    ASSERT_CONTAINS(GBTSCTL(2, "geometry", table.text, "--json", "--export-tables", "-").err, "standard output");
}

START_TEST(a_header_alone_points_to_the_json_of_gen3)
{
    struct path table = write_surfaces(NEWEST, NULL, 0), json = write_text("digi.json", MAP(ENTRY("", 0.1, PIXELS)));
    ASSERT_CONTAINS(GBTSCTL(1, "geometry", table.text, "--list").err, "TrackingGeometryJsonConverter");
    ASSERT_CONTAINS(GBTSCTL(1, "geometry", table.text, "--digitization", json.text, "--list").err,
                    "TrackingGeometryJsonConverter");
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("acts_detector");
    TCase *tests = test_case(suite, "acts_detector");
    tcase_add_loop_test(tests, the_most_specific_entry_wins_in_every_layout, 0, LAYOUTS);
    tcase_add_test(tests, extra_numbers_count_as_in_acts);
    tcase_add_loop_test(tests, cells_lie_where_the_binning_says, 0, 2);
    tcase_add_loop_test(tests, a_long_list_of_edges_is_followed, 0, 3);
    tcase_add_test(tests, spelling_precision_and_gzip_change_nothing);
    tcase_add_test(tests, strips_beyond_their_cells_do_not_put_the_seeds_in_doubt);
    tcase_add_test(tests, what_cannot_be_served_is_named_and_gives_no_seeds);
    tcase_add_test(tests, cells_that_cannot_be_placed_stop_only_clustering);
    tcase_add_loop_test(tests, a_fault_is_named, 0, COUNT_OF(faults));
    tcase_add_test(tests, the_command_says_what_it_needs);
    tcase_add_test(tests, a_header_alone_points_to_the_json_of_gen3);
    return suite;
}
