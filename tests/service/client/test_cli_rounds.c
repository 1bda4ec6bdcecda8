// Vertices and further rounds, from simulated collisions through the daemon to their scores.
#include <stdlib.h>

#include "tests/service/client/fixture.h"
#include "tests/support/command.h"
#include "tests/support/scratch.h"

#define SEED(...) GBTSCTL(0, "seed", "--server", fixture.endpoint, __VA_ARGS__)

enum {
    EVENTS = 3
};

static struct path events, seeds, vertices;

static void simulate(void)
{
    events = scratch("events");
    seeds = scratch("seeds.csv");
    vertices = scratch("vertices.csv");
    GBTSCTL(0, "simulate", "--geometry", fixture.geometry_path, "--events=3", "--collisions=20", "-o", events.text);
}

static double score(const char *figure, const char *min_pt)
{
    struct printed printed = GBTSCTL(0, "validate", "--json", "--geometry", fixture.geometry_path, "--seeds",
                                     seeds.text, "--vertices", vertices.text, "--min-pt", min_pt, events.text);
    ck_assert_str_eq(printed.err, "");
    json_t *figures = json_line(printed.out, 0);
    double value = json_number_at(figures, figure);
    json_decref(figures);
    return value;
}

static bool starts_seed(const struct sheet *hits, size_t row)
{
    return row == 0 || sheet_number(hits, row, "seed_id") != sheet_number(hits, row - 1, "seed_id");
}

START_TEST(vertices_are_the_collisions_and_agree_with_their_seeds)
{
    simulate();
    SEED("--vertices", vertices.text, "-o", seeds.text, events.text);
    ck_assert_double_eq(score("first_vertex_is_hardest", "1000"), 1);
    ck_assert_double_gt(score("vertex_efficiency", "1000"), 0.8);
    ck_assert_double_gt(score("right_vertex", "1000"), 0.85);

    struct sheet found = sheet_read(vertices.text), hits = sheet_read(seeds.text);
    struct sheet usual = sheet_parse(SEED(events.text).out);
    size_t first[EVENTS] = {0}, *members = calloc(found.rows + 1, sizeof *members);
    for (size_t row = 0; row < found.rows; row++) {
        size_t *start = &first[(size_t)sheet_number(&found, row, "event")];
        if (sheet_number(&found, row, "vertex_id") == 0)
            *start = row;
        else
            ck_assert(sheet_number(&found, row, "sum_pt2") <= sheet_number(&found, row - 1, "sum_pt2"));
        ck_assert(sheet_number(&found, row, "vertex_id") == (double)(row - *start));
    }
    ck_assert_uint_eq(hits.rows, usual.rows);
    for (size_t row = 0; row < hits.rows; row++) {
        ck_assert_str_eq(sheet_text(&hits, row, "z0"), sheet_text(&usual, row, "z0"));
        if (starts_seed(&hits, row) && *sheet_text(&hits, row, "vertex_id"))
            members[first[(size_t)sheet_number(&hits, row, "event")] + (size_t)sheet_number(&hits, row, "vertex_id")]++;
    }
    for (size_t row = 0; row < found.rows; row++)
        ck_assert_double_eq((double)members[row], sheet_number(&found, row, "seeds"));
    free(members);
    sheet_free(&found);
    sheet_free(&hits);
    sheet_free(&usual);
    GBTSCTL(0, "show", "--geometry", fixture.geometry_path, "--seeds", seeds.text, "--vertices", vertices.text, "-o",
            "-");
}

START_TEST(each_further_round_adds_true_seeds_that_name_it)
{
    simulate();
    SEED("--min-pt=300", "--vertices", vertices.text, "-o", seeds.text, events.text);
    double displaced = score("efficiency_d0_1_10", "300");
    SEED("--min-pt=300", "--max-d0=30", "--vertices", vertices.text, "-o", seeds.text, events.text);
    ck_assert_double_gt(score("efficiency_d0_1_10", "300"), displaced + 0.3);
    ck_assert_double_eq(score("seeds_round_1", "300"), 0);
    ck_assert_double_gt(score("seeds_round_2", "300"), 20);
    ck_assert_double_lt(score("fake_rate_round_2", "300"), 0.3);

    SEED("--min-pt=300", "--near-vertices=1", "--vertices", vertices.text, "-o", seeds.text, events.text);
    ck_assert_double_gt(score("seeds_round_1", "300"), 20);
    ck_assert_double_lt(score("fake_rate_round_1", "300"), 0.03);
    ck_assert_double_eq(score("seeds_round_2", "300"), 0);
}

static double status_figure(const char *name)
{
    json_t *status = json_line(GBTSCTL(0, "status", "--json", "--server", fixture.endpoint).out, 0);
    double value = json_number_at(status, name);
    json_decref(status);
    return value;
}

// The caller does not get the column `round`, but the monitor must.
START_TEST(displaced_seeds_do_not_move_the_monitor)
{
    simulate();
    char *usual = strdup(SEED("--seed-columns=phi", events.text).out);
    double before = status_figure("seeds_per_node");
    ck_assert_uint_gt(strlen(SEED("--max-d0=30", "--seed-columns=phi", events.text).out), strlen(usual));
    EXPECT_NEAR(status_figure("seeds_per_node"), before, 1e-9);
    free(usual);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("vertices and rounds");
    TCase *group = fixture_case(suite, "rounds");
    tcase_add_test(group, vertices_are_the_collisions_and_agree_with_their_seeds);
    tcase_add_test(group, each_further_round_adds_true_seeds_that_name_it);
    tcase_add_test(group, displaced_seeds_do_not_move_the_monitor);
    return suite;
}
