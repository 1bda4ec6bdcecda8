// The pixels of CMS and LHCb's VELO get their table and their field, then gbtsctl calibrate, and nothing else.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/service/physics/study.h"
#include "tests/support/scratch.h"

enum {
    VELO_EVENTS = 5
};

static struct study study;
static char cms_detector[PATH_MAX], cms_cells[PATH_MAX];
static char velo_detector[PATH_MAX], velo_points[VELO_EVENTS][PATH_MAX], velo_truth[VELO_EVENTS][PATH_MAX];

static void set_up(void)
{
    study = (struct study){0};
    test_scratch_path("geometry", study.geometry, PATH_MAX);
}

// Replaces the daemon by one that has the new conditions.
#define CALIBRATE(daemon, ...)                                                                           \
    do {                                                                                                 \
        test_scratch_path("conditions", study.conditions, PATH_MAX);                                     \
        GBTSCTL(0, "calibrate", "--server", test_daemon_endpoint(daemon), "--timeout=300", "--geometry", \
                study.geometry, "-o", study.conditions, __VA_ARGS__);                                    \
        test_daemon_stop(daemon);                                                                        \
        (daemon) = study_start_daemon(&study);                                                           \
    } while (0)
#define SEED(daemon, ...) GBTSCTL(0, "seed", "--server", test_daemon_endpoint(daemon), "--timeout=300", __VA_ARGS__)

static size_t end_of_seed(const struct sheet *hits, size_t first)
{
    size_t end = first;
    while (end < hits->rows && sheet_number(hits, end, "seed_id") == sheet_number(hits, first, "seed_id"))
        end++;
    return end;
}

// The event has no truth, so stiff seeds from the beam are counted.
START_TEST(cms_is_told_of_its_beam_and_then_keeps_its_stiff_tracks)
{
    GBTSCTL(0, "geometry", cms_detector, "--field=3.8", "--max-activation=255", "-o", study.geometry);
    struct test_daemon *daemon = study_start_daemon(&study);
    ASSERT_CONTAINS(SEED(daemon, cms_cells).err, "the beam lies about");
    CALIBRATE(daemon, cms_cells);
    struct printed printed = SEED(daemon, cms_cells);
    ck_assert_msg(!strstr(printed.err, "being lost"), "%s", printed.err);
    struct sheet hits = sheet_parse(printed.out);
    EXPECT_NEAR(sheet_number(&hits, 0, "beam_x"), 0.10, 0.03);
    EXPECT_NEAR(sheet_number(&hits, 0, "beam_y"), 0.39, 0.04);
    double stiff = 0, from_first_layer = 0;
    for (size_t row = 0; row < hits.rows; row = end_of_seed(&hits, row)) {
        if (fabs(sheet_number(&hits, row, "q_over_pt")) >= 1e-3 || fabs(sheet_number(&hits, row, "d0")) >= 0.3)
            continue;
        stiff++;
        from_first_layer += hypot(sheet_number(&hits, row, "x"), sheet_number(&hits, row, "y")) < 40;
    }
    ck_assert_double_ge(stiff, 108);
    ck_assert_double_ge(from_first_layer / stiff, 0.95);
    sheet_free(&hits);
    test_daemon_stop(daemon);
}

struct truth_row {
    double x, y, z;
    size_t particle;
};

struct particle {
    bool is_target, is_matched;
};

struct velo_event {
    size_t row_count, particle_count;
    struct truth_row *rows;
    struct particle *particles;
};

static struct sheet read_sheet(const char *path)
{
    char *text = read_bytes(path, NULL);
    struct sheet sheet = sheet_parse(text);
    free(text);
    return sheet;
}

static struct velo_event read_truth(int number)
{
    struct sheet points = read_sheet(velo_points[number]), truth = read_sheet(velo_truth[number]);
    struct velo_event event = {truth.rows, .rows = zeroed(truth.rows, sizeof *event.rows)};
    for (size_t i = 0; i < truth.rows; i++) {
        size_t point = (size_t)sheet_number(&truth, i, "point"), particle = (size_t)sheet_number(&truth, i, "particle");
        event.rows[i] = (struct truth_row){sheet_number(&points, point, "x"), sheet_number(&points, point, "y"),
                                           sheet_number(&points, point, "z"), particle};
        event.particle_count = particle < event.particle_count ? event.particle_count : particle + 1;
    }
    event.particles = zeroed(event.particle_count, sizeof *event.particles);
    for (size_t i = 0; i < truth.rows; i++)
        event.particles[event.rows[i].particle].is_target = sheet_number(&truth, i, "target") == 1;
    sheet_free(&points);
    sheet_free(&truth);
    return event;
}

// By LHCb's rule, the particle that gave 70% of the seed's hits. NULL if there is none.
static struct particle *match(const struct velo_event *event, const struct sheet *hits, size_t first, size_t end)
{
    size_t *given = zeroed(event->particle_count, sizeof *given);
    struct particle *matched = NULL;
    for (size_t hit = first; hit < end; hit++) {
        double x = sheet_number(hits, hit, "x"), y = sheet_number(hits, hit, "y"), z = sheet_number(hits, hit, "z");
        for (const struct truth_row *row = event->rows; row < event->rows + event->row_count; row++)
            if (fabs(row->z - z) < 1 && hypot(row->x - x, row->y - y) < 0.01 &&
                10 * ++given[row->particle] >= 7 * (end - first))
                matched = &event->particles[row->particle];
    }
    free(given);
    return matched;
}

START_TEST(the_velo_finds_its_long_tracks)
{
    GBTSCTL(0, "geometry", velo_detector, "--field=0", "-o", study.geometry);
    struct test_daemon *daemon = study_start_daemon(&study);
    CALIBRATE(daemon, velo_points[0], velo_points[1], velo_points[2], velo_points[3], velo_points[4]);
    double seeds = 0, fakes = 0, duplicates = 0, targets = 0, found = 0;
    for (int number = 0; number < VELO_EVENTS; number++) {
        struct velo_event event = read_truth(number);
        struct sheet hits = sheet_parse(SEED(daemon, THREE_HITS, velo_points[number]).out);
        for (size_t row = 0; row < hits.rows; row = end_of_seed(&hits, row)) {
            struct particle *particle = match(&event, &hits, row, end_of_seed(&hits, row));
            seeds++;
            fakes += !particle;
            if (particle) {
                duplicates += particle->is_matched;
                particle->is_matched = true;
            }
        }
        for (size_t i = 0; i < event.particle_count; i++) {
            targets += event.particles[i].is_target;
            found += event.particles[i].is_target && event.particles[i].is_matched;
        }
        sheet_free(&hits);
        free(event.rows);
        free(event.particles);
    }
    ck_assert_double_ge(found / targets, 0.97);
    ck_assert_double_le(fakes / seeds, 0.02);
    ck_assert_double_le(duplicates / seeds, 0.02);
    ck_assert_ptr_null(strstr(test_daemon_log(daemon), "being lost"));
    test_daemon_stop(daemon);
}

static bool find_velo(void)
{
    bool has_all = test_data_path("velo/detectors.csv", velo_detector, PATH_MAX);
    for (int i = 0; i < VELO_EVENTS; i++) {
        char points[64], truth[64];
        snprintf(points, sizeof points, "velo/event%d-points.csv", i);
        snprintf(truth, sizeof truth, "velo/event%d-truth.csv", i);
        has_all &= test_data_path(points, velo_points[i], PATH_MAX) && test_data_path(truth, velo_truth[i], PATH_MAX);
    }
    return has_all;
}

Suite *test_suite(void)
{
    if (!test_data_path("cms/detectors.csv.gz", cms_detector, PATH_MAX) ||
        !test_data_path("cms/cells.csv.gz", cms_cells, PATH_MAX) || !find_velo()) {
        test_skip("calibrated seeds in CMS and the VELO", "GBTS_TEST_DATA does not hold their events");
        return NULL;
    }
    Suite *suite = suite_create("physics in CMS and the VELO");
    TCase *group = test_case(suite, "experiments");
    tcase_add_checked_fixture(group, set_up, NULL);
    tcase_add_test(group, cms_is_told_of_its_beam_and_then_keeps_its_stiff_tracks);
    tcase_add_test(group, the_velo_finds_its_long_tracks);
    return suite;
}
