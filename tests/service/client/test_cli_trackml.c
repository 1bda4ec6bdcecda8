// Real TrackML events, from their files through gbtsctl and the daemon.
#include <stdlib.h>

#include "client/toolkit/files/module_id.h"
#include "tests/service/client/fixture.h"
#include "tests/service/client/relay.h"
#include "tests/support/command.h"

enum {
    FIRST_PIXEL_VOLUME = 7,
    LAST_PIXEL_VOLUME = 9,
};

static const struct known_event {
    const char *cells_file;
    size_t clusters, pixel_clusters;
} events[] = {
    {"trackml/event000021000-cells.csv.gz", 125266, 65956},
    {"trackml/event000000001-cells.csv.gz", 5525, 2783},
};

static char detectors[PATH_MAX], prefixes[2][PATH_MAX];
static struct test_daemon *server;

static void start(void)
{
    char geometry[PATH_MAX];
    test_scratch_path("trackml.geometry", geometry, sizeof geometry);
    GBTSCTL(0, "geometry", detectors, "-o", geometry);
    server = fixture_start_daemon(geometry, NULL);
}

static void stop(void)
{
    test_daemon_stop(server);
}

START_TEST(the_cluster_counts_are_exact)
{
    struct sheet sheet =
        sheet_parse(GBTSCTL(0, "cluster", "--server", test_daemon_endpoint(server), prefixes[0], prefixes[1]).out);
    size_t clusters[2] = {0}, pixel_clusters[2] = {0};
    double cells_of_first = 0;
    for (size_t row = 0; row < sheet.rows; row++) {
        bool second = sheet_number(&sheet, row, "event") == 1;
        uint32_t volume = module_id_unpack(strtoull(sheet_text(&sheet, row, "module"), NULL, 10)).volume;
        clusters[second]++;
        pixel_clusters[second] += volume >= FIRST_PIXEL_VOLUME && volume <= LAST_PIXEL_VOLUME;
        cells_of_first += second ? 0 : sheet_number(&sheet, row, "cells");
    }
    for (size_t i = 0; i < 2; i++) {
        ck_assert_uint_eq(clusters[i], events[i].clusters);
        ck_assert_uint_eq(pixel_clusters[i], events[i].pixel_clusters);
    }
    ck_assert_double_eq(cells_of_first, 431070);
    sheet_free(&sheet);
}
END_TEST

static size_t cells_sent;

static enum relay_action count_cells(struct exchange *exchange)
{
    cells_sent += dense_cells_of(exchange->request->events[0]);
    return RELAY_PASS;
}

// The compact form must hold every real activation, and a strip's cells must stay behind.
START_TEST(seed_sends_the_pixel_cells_in_the_compact_form)
{
    struct relay *relay = relay_start(test_daemon_endpoint(server), count_cells, NULL);
    struct sheet sheet =
        sheet_parse(GBTSCTL(0, "seed", "--server", relay_endpoint(relay), "--compact", "--triplets", prefixes[0]).out);
    relay_stop(relay);
    ck_assert_uint_eq(cells_sent, 287342);
    ck_assert_uint_gt(sheet.rows, 3000);
    ck_assert_double_eq(3 * (sheet_number(&sheet, sheet.rows - 1, "seed_id") + 1), sheet.rows);
    sheet_free(&sheet);
}
END_TEST

static bool find_data(void)
{
    for (size_t i = 0; i < 2; i++) {
        if (!test_data_path(events[i].cells_file, prefixes[i], sizeof prefixes[i]))
            return false;
        *strrchr(prefixes[i], '-') = '\0';
    }
    return test_data_path("trackml/detectors.csv.gz", detectors, sizeof detectors);
}

Suite *test_suite(void)
{
    if (!find_data()) {
        test_skip("TrackML events through gbtsctl", "GBTS_TEST_DATA does not hold them");
        return NULL;
    }
    Suite *suite = suite_create("gbtsctl on TrackML");
    TCase *group = test_case(suite, "trackml");
    tcase_add_checked_fixture(group, start, stop);
    tcase_add_test(group, the_cluster_counts_are_exact);
    tcase_add_test(group, seed_sends_the_pixel_cells_in_the_compact_form);
    return suite;
}
