// The geometry JSON of detray and of ACTS.
#include "client/toolkit/detector/acts_detector.h"
#include "tests/support/command.h"
#include "tests/support/scratch.h"
#include "tests/unit/cli/digitization_text.h"
#include "tests/unit/cli/surface_text.h"

#define ANY_MODULE MAP(ENTRY("", 0.1, PIXELS))
#define BIG_GEO_ID "{\"volume\": 200, \"layer\": 2, \"sensitive\": 1, \"extra\": 3}"
#define PIXEL_MASK MASKS(5, "8.4, 36")

static struct failure failure;
static struct module_list list;
static struct acts_findings findings;

static bool read_detector(const char *geometry, const char *digitization, double thickness)
{
    struct path first = write_text("geometry.json", geometry), second = write_text("digi.json", digitization);
    module_list_free(&list);
    return acts_detector_read(&(struct acts_source){first.text, second.text, thickness}, &list, &findings, &failure);
}

static double thickness_at(size_t module)
{
    ck_assert_uint_lt(module, list.count);
    return list.sensors[list.modules[module].sensor].thickness;
}

// clang-format off
static const char *const one_module[] = {
    DETRAY(DETRAY_SURFACE(IDENTIFIER(1), 0, "144396663052566528", MASKS(4, "25, -9, 9")) ","
           DETRAY_SURFACE(IDENTIFIER(2), 2, NO_SOURCE, MASKS(4, "19, -9, 9")) ","
           DETRAY_SURFACE(IDENTIFIER(3), 1, BIG_ID, PIXEL_MASK)),
    DETRAY(DETRAY_SURFACE("\"barcode\": 0", 1, BIG_ID, "\"mask\": " MASK(7, "6, 8.4, 36, 0.0139"))),
    DETRAY(DETRAY_SURFACE(IDENTIFIER(3), 2, BIG_ID, PIXEL_MASK)),
    GEN3("{\"geo_id\": null, \"sensitive\": false},"
         ACTS_SURFACE("{\"volume\": 200, \"boundary\": 2}", BOUNDS("Disc", "Radial", "0, 9, 3, 0")) ","
         ACTS_SURFACE(BIG_GEO_ID, "\"sensitive\": true, " ACTS_RECTANGLE)),
    SURFACE_MAP("surfaces", ACTS_SURFACE(BIG_ID, BOUNDS("Plane", "Trapezoid", "6, 8.4, 36"))),
    "{\"Surfaces\": " SURFACE_MAP("Material Surface Map", ACTS_SURFACE(BIG_GEO_ID, ACTS_RECTANGLE)) "}",
};
// clang-format on

START_TEST(every_layout_gives_the_same_module)
{
    ASSERT_WORKS(
        read_detector(one_module[_i], MAP(ENTRY("", 0.1, PIXELS) "," ENTRY(VOLUME(200) LAYER(2), 0.2, PIXELS)), 0));
    ck_assert_uint_eq(list.count, 1);
    const struct placed_module *module = list.modules;
    ck_assert(module->id == (module_id_pack((struct module_numbers){200, 2, 1}) | 3));
    static const double centre[] = {30, 40, 5}, u[] = {-0.8, 0.6, 0}, v[] = {0, 0, 1};
    for (int i = 0; i < 3; i++)
        ck_assert(module->centre[i] == centre[i] && module->axis_u[i] == u[i] && module->axis_v[i] == v[i]);
    ck_assert(thickness_at(0) == 0.2 && !module->reaches_beyond_cells && findings.detray_ids == 0);

    ASSERT_WORKS(read_detector(one_module[_i], MAP(ENTRY("", 0.1, EQUAL("binX", 140, -7, 7))), 0));
    ck_assert(list.modules->reaches_beyond_cells && sensor_axis_length(&list.sensors->axis[1]) == 72);
}

START_TEST(a_null_transform_of_acts_is_the_identity)
{
    ASSERT_WORKS(read_detector(
        GEN3("{\"geo_id\": 256, \"transform\": {\"rotation\": null, \"translation\": null}," ACTS_RECTANGLE "}"),
        ANY_MODULE, 0));
    ck_assert(list.modules->centre[0] == 0 && list.modules->axis_u[0] == 1 && list.modules->axis_v[1] == 1);
}

// Read as one of ACTS, this identifier would be of volume 1.
START_TEST(without_a_source_the_identifier_names_a_module_and_no_volume)
{
    const char *geometry = DETRAY(DETRAY_SURFACE(IDENTIFIER(76842676972816191), 1, NO_SOURCE,
                                                 PIXEL_MASK) "," DETRAY_SURFACE("\"barcode\": 1", 1, "0", PIXEL_MASK));
    ASSERT_WORKS(read_detector(geometry, MAP(ENTRY("", 0.1, PIXELS) "," ENTRY(VOLUME(1), 0.2, PIXELS)), 0));
    ck_assert(list.modules[0].id == UINT64_C(76842676972816191) && list.modules[1].id == 1);
    ck_assert(thickness_at(0) == 0.1 && findings.detray_ids == 2 && !findings.has_old_ids);
    ck_assert(!read_detector(geometry, MAP(ENTRY(VOLUME(1), 0.2, PIXELS)), 0));
    ASSERT_CONTAINS(failure.message, "entry that names no volume");
}

START_TEST(a_source_may_have_the_older_layout)
{
    const char *geometry = DETRAY(DETRAY_SURFACE(IDENTIFIER(1), 1, "576460889742376961", PIXEL_MASK) "," DETRAY_SURFACE(
        IDENTIFIER(2), 1, "576460889742376962", PIXEL_MASK));
    ASSERT_WORKS(read_detector(
        geometry, MAP(ENTRY(VOLUME(8), 0.1, PIXELS) "," ENTRY(VOLUME(8) LAYER(2) SENSITIVE(2), 0.2, PIXELS)), 0));
    ck_assert(findings.has_old_ids && thickness_at(0) == 0.1 && thickness_at(1) == 0.2);
}

START_TEST(the_thickness_is_the_entrys_or_the_options_or_the_slabs)
{
    const char *geometry = GEN3(
        ACTS_SURFACE(GEO_ID(7, 1), ACTS_RECTANGLE SLAB(0.4)) "," ACTS_SURFACE(GEO_ID(7, 2), ACTS_RECTANGLE SLAB(0.4)));
    const char *digitization = MAP(ENTRY(VOLUME(7), 0, PIXELS) "," ENTRY(VOLUME(7) SENSITIVE(2), 0.1, PIXELS));
    ASSERT_WORKS(read_detector(geometry, digitization, 0));
    ck_assert(thickness_at(0) == 0.4 && thickness_at(1) == 0.1);
    ASSERT_WORKS(read_detector(geometry, digitization, 0.25));
    ck_assert(thickness_at(0) == 0.25 && thickness_at(1) == 0.1);
    ck_assert(!read_detector(one_module[0], MAP(ENTRY("", 0, PIXELS)), 0));
    ASSERT_CONTAINS(failure.message, "--thickness");
}

// clang-format off
static const char *const mixed_shapes[] = {
    DETRAY(DETRAY_SURFACE(IDENTIFIER(1), 1, NO_SOURCE, PIXEL_MASK) ","
           DETRAY_SURFACE(IDENTIFIER(2), 1, NO_SOURCE, MASKS(0, "380, 400, -0.1, 0.1, 0, 2, 3")) ","
           DETRAY_SURFACE(IDENTIFIER(3), 1, NO_SOURCE, MASKS(0, "380, 400, -0.1, 0.1, 0, 2, 3")) ","
           DETRAY_SURFACE(IDENTIFIER(4), 1, NO_SOURCE, MASKS(9, "2, 700"))),
    GEN3(ACTS_SURFACE(GEO_ID(2, 1), ACTS_RECTANGLE) ","
         ACTS_SURFACE(GEO_ID(1, 1), BOUNDS("Disc", "Annulus", "380, 400, -0.1, 0.1, 0, 2, 3")) ","
         ACTS_SURFACE(GEO_ID(1, 2), BOUNDS("Disc", "Annulus", "380, 400, -0.1, 0.1, 0, 2, 3")) ","
         ACTS_SURFACE(GEO_ID(1, 3), BOUNDS("Straw", "Line", "2, 700"))),
};
// clang-format on

START_TEST(other_shapes_are_counted_and_named)
{
    struct path geometry = write_text("geometry.json", mixed_shapes[_i]), cells = write_text("digi.json", ANY_MODULE);
    struct printed printed = GBTSCTL(0, "geometry", geometry.text, "--digitization", cells.text, "--json");
    ASSERT_CONTAINS(printed.err, "3 modules (volume 1) are no planes");
    ASSERT_CONTAINS(printed.err, "By shape: annulus 2, wire 1");
    ck_assert((strstr(printed.err, "4 modules have no id of ACTS") != NULL) == (_i == 0));
    ASSERT_CONTAINS(printed.out, "\"modules\": 4, \"seeding_modules\": 1,");
}

#define DETRAY_WITH(rest) DETRAY("{\"type\": 1, \"source\": 256, " rest "}")

static const struct {
    const char *json, *cause;
} faults[] = {
    {"{\"format\": \"gbts-tables\"}", "geometry.json: it is JSON, but no geometry of detray or ACTS"},
    {ANY_MODULE, "it is a digitisation file: give it with --digitization"},
    {"{\"header\": {\"common\": {\"tag\": \"material_maps\"}}}", "ends in _geometry.json"},
    {"{\"acts-geometry-volumes\": {\"format-version\": 2}}", "'format-version' is 2"},
    {SURFACE_MAP("surfaces", "null"), "TrackingGeometryJsonConverter"},
    {DETRAY(""), "no sensitive surfaces"},
    {DETRAY("{}"), "geometry.json: line 2, data.volumes[1].surfaces[0]: 'type' is missing"},
    {DETRAY("{\"type\": 1}"), "'identifier' is missing"},
    {DETRAY("{\"type\": 0, \"source\": 1.8446744073709552e19}"), "'source' is 1.8446744073709552e+19, and no id"},
    {DETRAY_WITH(PIXEL_MASK), "'transform' is missing"},
    {DETRAY_WITH("\"transform\": {\"translation\": null}"), "'translation' is null"},
    {DETRAY_WITH(TRANSFORM("1, 0, 0")), "'rotation' is a list of 3, but must be a list of 9"},
    {DETRAY_WITH(TRANSFORM("1, 0, 0, 0, 1, 0, 0, 0, 1e999")), "'rotation'[8] is inf"},
    {DETRAY_WITH(TRANSFORM("1, 0, 0, 1, 0, 0, 0, 0, 1")), "surfaces[0]: the module's u and v axes must"},
    {DETRAY_WITH(TRANSFORM(BY_COLUMNS)), "'masks' is missing"},
    {DETRAY_WITH(TRANSFORM(BY_COLUMNS) "," MASKS(5, "-8, -36, 8, 36")), "'boundaries' is a list of 4"},
    {GEN3("{\"sensitive\": true, \"geo_id\": null}"), "line 2, surfaces[0]: 'geo_id' is null"},
    {GEN3("{\"sensitive\": 1}"), "'sensitive' is 1"},
    {GEN3(ACTS_SURFACE(GEO_ID(256, 1), ACTS_RECTANGLE)), "volume is 256"},
    {GEN3(ACTS_SURFACE("{\"module\": 1}", ACTS_RECTANGLE)), "'geo_id' has the key 'module'"},
    {GEN3("{\"geo_id\": 256, \"transform\": {\"Rotation\": []}}"), "'transform' has the key 'Rotation'"},
    {GEN3(ACTS_SURFACE("256", BOUNDS("Plane", "Rectangle", "8.4, 36"))), "'bounds.values' is a list of 2"},
};

START_TEST(a_fault_is_named)
{
    ck_assert(!read_detector(faults[_i].json, ANY_MODULE, 0));
    ASSERT_CONTAINS(failure.message, faults[_i].cause);
    ck_assert_uint_eq(list.count, 0);
}

START_TEST(the_command_says_what_it_needs)
{
    struct path geometry = write_text("detector.csv", one_module[0]);
    ASSERT_CONTAINS(GBTSCTL(1, "geometry", geometry.text, "--list").err, "it is JSON. A geometry of detray or ACTS");
    ASSERT_CONTAINS(GBTSCTL(2, "geometry", geometry.text, "--thickness=0.1", "--list").err, "--digitization");
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("json_geometry");
    TCase *tests = test_case(suite, "json_geometry");
    tcase_add_loop_test(tests, every_layout_gives_the_same_module, 0, COUNT_OF(one_module));
    tcase_add_test(tests, a_null_transform_of_acts_is_the_identity);
    tcase_add_test(tests, without_a_source_the_identifier_names_a_module_and_no_volume);
    tcase_add_test(tests, a_source_may_have_the_older_layout);
    tcase_add_test(tests, the_thickness_is_the_entrys_or_the_options_or_the_slabs);
    tcase_add_loop_test(tests, other_shapes_are_counted_and_named, 0, COUNT_OF(mixed_shapes));
    tcase_add_loop_test(tests, a_fault_is_named, 0, COUNT_OF(faults));
    tcase_add_test(tests, the_command_says_what_it_needs);
    return suite;
}
