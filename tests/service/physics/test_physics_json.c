// A geometry from the JSON of detray or ACTS gives the right layers, and seeds.
#include <inttypes.h>
#include <stdio.h>

#include "client/toolkit/detector/builtin.h"
#include "client/toolkit/detector/plane.h"
#include "client/toolkit/files/table.h"
#include "proto/module_table.h"
#include "proto/stored_file.h"
#include "tests/service/physics/study.h"
#include "tests/support/scratch.h"
#include "tests/unit/cli/digitization_text.h"

enum layout {
    DETRAY, // without ACTS's ids
    GEN3,   // its ids have no layer
    LAYOUTS,
};

static struct failure failure;
static struct study study;
static char toy_detector[PATH_MAX], toy_points[PATH_MAX];

static Gbts__Geometry *make_geometry(const char *source, const char *digitization)
{
    struct path cells = write_text("digitization.json", digitization);
    test_scratch_path("made.geometry", study.geometry, PATH_MAX);
    GBTSCTL(0, "geometry", source, "--digitization", cells.text, "--thickness=0.15", "--field=2", "-o", study.geometry);
    Gbts__Geometry *geometry = geometry_read(study.geometry, NULL, &failure);
    ASSERT_WORKS(geometry);
    return geometry;
}

static void assert_seeded(double most_duplicates)
{
    struct path folder = scratch("events");
    test_scratch_path("events/event000000000", study.events[0], PATH_MAX);
    GBTSCTL(0, "simulate", "--geometry", study.geometry, "--seed=14", "--collisions=50", "-o", folder.text);
    assert_scores(&study, &(struct score_limits){THREE_HITS, 0.99, 0.98, 0.01, most_duplicates, NULL});
}

static void write_surface(FILE *file, enum layout layout, size_t number, const struct placed_module *module)
{
    const double *centre = module->centre, *axes[3] = {module->axis_u, module->axis_v, NULL};
    double normal[3];
    vector_store(vector_cross(VECTOR_OF(axes[0]), VECTOR_OF(axes[1])), normal);
    axes[2] = normal;
    if (layout == DETRAY)
        fprintf(file,
                "{\"identifier\": %zu, \"type\": 1, \"source\": %" PRIu64
                ", \"masks\": [{\"shape\": 5, \"boundaries\": [8, 30]}]",
                number, UINT64_MAX);
    else
        fprintf(file,
                "{\"geo_id\": {\"volume\": 1, \"sensitive\": %zu}, \"sensitive\": true, \"type\": \"PlaneSurface\", "
                "\"bounds\": {\"type\": \"RectangleBounds\", \"values\": [-8, -30, 8, 30]}",
                number);
    fprintf(file, ", \"transform\": {\"translation\": [%.17g, %.17g, %.17g], \"rotation\": [", centre[0], centre[1],
            centre[2]);
    for (int i = 0; i < 9; i++)
        fprintf(file, "%s%.17g", i ? ", " : "", layout == DETRAY ? axes[i / 3][i % 3] : axes[i % 3][i / 3]);
    fputs("]}}", file);
}

START_TEST(the_small_detector_keeps_its_layers_without_its_ids)
{
    struct module_list list;
    ASSERT_WORKS(builtin_modules(BUILTIN_SMALL, &list, &failure));
    struct path path = scratch("geometry.json");
    FILE *file = fopen(path.text, "w");
    ck_assert_ptr_nonnull(file);
    fputs(_i == DETRAY ? "{\"data\": {\"volumes\": [{\"surfaces\": [" : "{\"surfaces\": [", file);
    for (size_t i = 0; i < list.count; i++) {
        fputs(i ? ",\n" : "", file);
        write_surface(file, _i, i + 1, &list.modules[i]);
    }
    fputs(_i == DETRAY ? "]}]}}" : "]}", file);
    ck_assert_int_eq(fclose(file), 0);

    struct derivation settings = builtin_derivation(BUILTIN_SMALL);
    Gbts__Geometry *wanted = geometry_derive(&list, &settings, &failure);
    ASSERT_WORKS(wanted);
    Gbts__Geometry *made = make_geometry(path.text, MAP(ENTRY("", 0, PIXELS)));
    ck_assert(made->modules->n_id == list.count && made->n_layers == wanted->n_layers);
    for (size_t i = 0; i < list.count; i++)
        EXPECT(made->modules->layer[i] ==
                   wanted->modules->layer[module_table_find(wanted->modules, list.modules[i].id)],
               "module %zu is in another layer", i);
    assert_seeded(0.01);
    geometry_free(made);
    geometry_free(wanted);
    module_list_free(&list);
}

START_TEST(the_toy_detector_lies_where_detray_puts_it)
{
    Gbts__Geometry *geometry =
        make_geometry(toy_detector, MAP(ENTRY("", 0, EQUAL("binX", 400, -10, 10) "," EQUAL("binY", 1560, -39, 39))));
    static const struct table_column columns[] = {
        {"identifier", NULL, true}, {"x", NULL, true}, {"y", NULL, true}, {"z", NULL, true}};
    struct table *table = table_open(toy_points, columns, COUNT_OF(columns), &failure);
    size_t points = 0;
    for (; table_next(table); points++) {
        size_t module = module_table_find(geometry->modules, table_integer(table, 0, UINT64_MAX));
        EXPECT(module != MODULE_NOT_FOUND && geometry->modules->layer[module] >= 0, "point %zu has no layer", points);
        struct plane plane = module_plane(geometry, module);
        struct vector theirs = {table_number(table, 1), table_number(table, 2), table_number(table, 3)};
        EXPECT_NEAR(vector_length(vector_minus(plane_point(&plane, 2, 5), theirs)), 0, 1e-4);
    }
    ASSERT_WORKS(table_close(table));
    ck_assert(points == 4004 && geometry->modules->n_id == points && geometry->n_layers == 4 + 2 * 7);
    assert_seeded(0.02); // the cells reach beyond most modules, so that neighbours overlap widely
    geometry_free(geometry);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("physics on JSON geometries");
    TCase *tests = test_case(suite, "json");
    tcase_add_loop_test(tests, the_small_detector_keeps_its_layers_without_its_ids, 0, LAYOUTS);
    if (test_data_path("detray/toy_detector_geometry.json.gz", toy_detector, PATH_MAX) &&
        test_data_path("detray/points.csv.gz", toy_points, PATH_MAX))
        tcase_add_test(tests, the_toy_detector_lies_where_detray_puts_it);
    else
        test_skip("detray's toy detector", "GBTS_TEST_DATA does not have it");
    return suite;
}
