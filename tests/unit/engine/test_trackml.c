// The TrackML events, and the clusters that traccc found.
#include <limits.h>

#include "client/toolkit/detector/derive.h"
#include "client/toolkit/detector/detector_reader.h"
#include "client/toolkit/files/table.h"
#include "tests/unit/engine/engine_fixture.h"

#define ROOMY "arena-mb=128 output-mb=16"

static char detectors_path[PATH_MAX], small_path[PATH_MAX], large_path[PATH_MAX], clusters_path[PATH_MAX];
static Gbts__Geometry *geometry;
static struct event_cells small_event, large_event;

static void read_data(void)
{
    struct failure failure;
    struct module_list list;
    struct derivation settings = derivation_defaults();
    EXPECT(detector_read(detectors_path, &list, &failure), "%s", failure.message);
    geometry = geometry_derive(&list, &settings, &failure);
    module_list_free(&list);
    EXPECT(geometry && event_read(small_path, &small_event, &failure) && event_read(large_path, &large_event, &failure),
           "%s", failure.message);
}

static void free_data(void)
{
    geometry_free(geometry);
    event_cells_free(&small_event);
    event_cells_free(&large_event);
}

static void expect_counts(int back_end, const struct event_cells *event, struct engine_counts wanted,
                          uint32_t pixel_clusters)
{
    struct engine_fixture cpu = engine_fixture_open(ON_CPU, (struct setup){ROOMY, geometry, NULL});
    struct engine_fixture fixture = engine_fixture_open(back_end, (struct setup){ROOMY, geometry, NULL});
    struct event_cells cells = cells_copy(event);
    const struct input input = {&cells, .options.clusters_only = true};
    struct snapshot *clusters = engine_fixture_snapshot(&cpu, input);
    for (int order = 0; order < 3; order++) { // the file's, sorted, shuffled
        if (order == 1)
            ck_assert(feed_sort_cells(&cells));
        if (order == 2)
            feed_shuffle_cells(&cells, false, &(struct random){1});
        struct engine_result result = engine_fixture_result(&fixture, input);
        ck_assert_mem_eq(&result.counts, &wanted, sizeof wanted);
        ck_assert(snapshot_matches(clusters, &result));
    }

    feed_keep_seeding_cells(&cells, geometry);
    const struct input seeding = {&cells, .compact = true, .options.with_covariance = true};
    struct engine_result result = engine_fixture_result(&fixture, seeding);
    ck_assert(feed_sort_cells(&cells));
    struct snapshot *seeds = engine_fixture_snapshot(&cpu, seeding);
    ck_assert_uint_eq(result.counts.clusters, pixel_clusters);
    ck_assert(result.seeds.count > 0 && snapshot_matches(seeds, &result));
    free(seeds);
    free(clusters);
    event_cells_free(&cells);
    engine_fixture_close(&fixture);
    engine_fixture_close(&cpu);
}

START_TEST(the_small_event_has_its_counts_in_any_order)
{
    struct engine_counts wanted = {.cells = 18564, .repeated_cells = 1, .clusters = 5525};
    expect_counts(_i, &small_event, wanted, 2783);
}
END_TEST

START_TEST(the_large_event_has_its_counts_in_any_order)
{
    struct engine_counts wanted = {.cells = 431521, .repeated_cells = 431521 - 431070, .clusters = 125266};
    expect_counts(_i, &large_event, wanted, 65956);
}
END_TEST

enum {
    TRACCC_CELLS = 199485,
    TRACCC_CLUSTERS = 36907
};

// The file's module indices count the pixel modules. Returns each cell's cluster.
static uint32_t *read_labelled_cells(struct event_cells *cells)
{
    static const struct table_column columns[] = {
        {"cluster", NULL, true}, {"module_index", NULL, true}, {"channel0", NULL, true}, {"channel1", NULL, true}};
    uint64_t *pixel_module = zeroed(geometry->modules->n_id, sizeof *pixel_module), pixel_modules = 0;
    for (size_t i = 0; i < geometry->modules->n_id; i++)
        if (geometry->modules->layer[i] >= 0)
            pixel_module[pixel_modules++] = geometry->modules->id[i];
    uint32_t *cluster = zeroed(TRACCC_CELLS, sizeof *cluster);
    struct failure failure;
    struct table *table = table_open(clusters_path, columns, COUNT_OF(columns), &failure);
    while (table_next(table) && cells->count < TRACCC_CELLS) {
        cluster[cells->count] = (uint32_t)table_integer(table, 0, TRACCC_CLUSTERS - 1);
        cells_add(cells, pixel_module[table_integer(table, 1, pixel_modules - 1)],
                  (uint32_t)table_integer(table, 2, UINT32_MAX), (uint32_t)table_integer(table, 3, UINT32_MAX), 1);
    }
    EXPECT(table_close(table), "%s", failure.message);
    free(pixel_module);
    return cluster;
}

START_TEST(clusters_are_the_sets_that_traccc_found)
{
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){ROOMY, geometry, NULL});
    struct event_cells cells = {0};
    uint32_t *theirs = read_labelled_cells(&cells), *ours_of_theirs = zeroed(TRACCC_CLUSTERS, sizeof(uint32_t));
    ck_assert_uint_eq(cells.count, TRACCC_CELLS);
    struct input input = {&cells, .options = {.clusters_only = true, .with_cells = true}};
    struct engine_measurements ours = engine_fixture_result(&fixture, input).measurements;
    // With as many clusters, and none of theirs split, none can be merged.
    ck_assert_uint_eq(ours.count, TRACCC_CLUSTERS);
    for (size_t i = 0; i < cells.count; i++)
        ours_of_theirs[theirs[i]] = ours.cell_label[i];
    for (size_t i = 0; i < cells.count; i++)
        EXPECT(ours.cell_label[i] < ours.count && ours.cell_label[i] == ours_of_theirs[theirs[i]],
               "their cluster %u is split", theirs[i]);
    for (uint32_t i = 0; i < ours.count; i++)
        EXPECT(ours.cell_start[i + 1] > ours.cell_start[i], "our cluster %u has no cells", i);
    free(ours_of_theirs);
    free(theirs);
    event_cells_free(&cells);
    engine_fixture_close(&fixture);
}
END_TEST

Suite *test_suite(void)
{
    if (!test_data_path("trackml/detectors.csv.gz", detectors_path, PATH_MAX) ||
        !test_data_path("trackml/event000000001-cells.csv.gz", small_path, PATH_MAX) ||
        !test_data_path("trackml/event000021000-cells.csv.gz", large_path, PATH_MAX) ||
        !test_data_path("clusters/traccc-labelled.csv.gz", clusters_path, PATH_MAX)) {
        test_skip("the engine on TrackML events", "GBTS_TEST_DATA does not hold them");
        return NULL;
    }
    Suite *suite = suite_create("TrackML");
    TCase *group = test_case(suite, "TrackML");
    tcase_add_unchecked_fixture(group, read_data, free_data);
    add_on_back_ends(group, the_small_event_has_its_counts_in_any_order);
    add_on_back_ends(group, the_large_event_has_its_counts_in_any_order);
    add_on_back_ends(group, clusters_are_the_sets_that_traccc_found);
    return suite;
}
