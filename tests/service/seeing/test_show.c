// gbtsctl show: things stand where the axes say, pictures stay small, and bad input is named.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/toolkit/files/event_store.h"
#include "proto/event_file.h"
#include "proto/stored_file.h"
#include "tests/service/client/fixture.h"
#include "tests/service/seeing/drawing.h"
#include "tests/support/command.h"
#include "tests/support/scratch.h"

#define SHOW(status, ...) GBTSCTL(status, "show", "--geometry", fixture.geometry_path, "-o", "-", __VA_ARGS__)
#define SEED_HEADER "event,seed_id,x,y,z,q_over_pt,phi,eta,z0,d0\n"

enum {
    XY,
    RZ
};

// Seed 1 has 4 GeV, and its rows are out of order. Seed 2 has 0.8 GeV.
static const char seeds_text[] = SEED_HEADER "0,1,60,80,50,0.00025,0.927,0.3,20,0\n"
                                             "0,2,-30,0,-100,-0.00125,3.14,-1.9,0,0\n"
                                             "0,1,18,24,29,0.00025,0.927,0.3,20,0\n"
                                             "0,2,-150,10,-500,-0.00125,3.14,-1.9,0,0\n"
                                             "0,1,90,120,65,0.00025,0.927,0.3,20,0\n"
                                             "1,3,0,-50,0,0.0001,-1.57,0,0,5\n"
                                             "1,3,0,-90,0,0.0001,-1.57,0,0,5\n";

// The colour of what is drawn there, or "".
static const char *colour_at(const char *svg, const char *group, int panel, double x, double y)
{
    static char colour[8];
    size_t count;
    struct line *lines = drawing_lines(svg, group, &count);
    const struct line *line = drawing_line_at(lines, count, drawing_place(svg, panel, x, y), 1);
    snprintf(colour, sizeof colour, "%s", line ? line->colour : "");
    free(lines);
    return colour;
}

static void assert_key(const char *svg, const char *colour, const char *label)
{
    const char *at = strstr(svg, label);
    ck_assert_msg(at && *colour, "no key '%s', or no line", label);
    while (strncmp(at, "stroke=\"", 8) != 0)
        at--;
    ck_assert_mem_eq(at + 8, colour, 7);
}

START_TEST(seeds_stand_at_their_hits_in_the_colour_of_their_key)
{
    const char *svg = SHOW(0, "--seeds", write_text("seeds.csv", seeds_text).text, _i ? "--dark" : NULL).out;
    assert_key(svg, colour_at(svg, "seeds-xy", XY, 39, 52), ">3–5 (1)<");
    assert_key(svg, colour_at(svg, "seeds-rz", RZ, 65, 150), ">3–5 (1)<");
    assert_key(svg, colour_at(svg, "origins-rz", RZ, 20, 0), ">3–5 (1)<");
    assert_key(svg, colour_at(svg, "seeds-xy", XY, -90, 5), ">under 1 (1)<");
    assert_key(svg, colour_at(svg, "marks-rz", RZ, -100, 30), ">under 1 (1)<");
    ck_assert_str_eq(colour_at(svg, "seeds-xy", XY, 0, -70), "");
}

START_TEST(the_event_the_beam_and_d0_are_heeded)
{
    const char *svg =
        SHOW(0, "--seeds", write_text("seeds.csv", seeds_text).text, "--event", "1", "--beam", "10,20").out;
    assert_key(svg, colour_at(svg, "seeds-xy", XY, 0, -70), ">over 10 (1)<");
    ck_assert_str_ne(colour_at(svg, "origins-xy", XY, 15, 20), ""); // left of a track that goes down is +x
    ASSERT_CONTAINS(SHOW(0, "--seeds", scratch("seeds.csv").text, "--event", "2").err, "has no seeds of event 2");
}

START_TEST(the_beam_is_that_of_the_file_unless_one_is_given)
{
    struct path seeds = write_text("seeds.csv", "seed_id,x,y,z,q_over_pt,phi,eta,z0,d0,beam_x,beam_y\n"
                                                "0,10,50,0,0.001,1.5708,0,0,0,10,20\n"
                                                "0,10,70,0,0.001,1.5708,0,0,0,10,20\n"
                                                "0,10,90,0,0.001,1.5708,0,0,0,10,20\n");
    ck_assert_str_ne(colour_at(SHOW(0, "--seeds", seeds.text).out, "origins-xy", XY, 10, 20), "");
    ck_assert_str_eq(colour_at(SHOW(0, "--seeds", seeds.text, "--beam", "0,0").out, "origins-xy", XY, 10, 20), "");
    seeds = write_text("seeds.csv", "seed_id,x,y,z,beam_y\n0,1,1,1,0\n");
    ASSERT_CONTAINS(SHOW(1, "--seeds", seeds.text).err, "only one of the columns beam_x and beam_y");
}

START_TEST(without_a_field_seeds_have_one_colour_and_no_pt)
{
    struct path geometry = scratch("off.geometry");
    struct path seeds =
        write_text("seeds.csv", _i ? SEED_HEADER "0,1,18,24,29,0,0.927,0.3,20,0\n0,1,60,80,50,0,0.927,0.3,20,0\n"
                                   : "seed_id,x,y,z\n1,18,24,29\n1,60,80,50\n1,90,121,65\n");
    GBTSCTL(0, "geometry", "--builtin", "small", "--field", "0", "-o", geometry.text);
    struct printed printed =
        GBTSCTL(0, "show", "--geometry", geometry.text, "--seeds", seeds.text, "--min-pt", "2000", "-o", "-");
    assert_key(printed.out, colour_at(printed.out, "seeds-xy", XY, 39, 52), ">seeds, which have no pT");
    ck_assert(!strstr(printed.out, "GeV") && !strstr(printed.out, "nan"));
    ASSERT_CONTAINS(printed.err, "--min-pt has no effect");
}

START_TEST(a_cut_or_a_zoom_keeps_one_seed)
{
    static const char *const cuts[][3] = {{"--min-pt", "3999", "3.999–5"}, {"--eta", "-3,-1", "under 1"},
                                          {"--z", "-600,-400", "under 1"}, {"--r", "90,110", "3–5"},
                                          {"--phi", "3,-3", "under 1"},    {"--phi", "0.9,1", "3–5"},
                                          {"--z", "19,21", "3–5"}};
    const char *svg = SHOW(0, "--seeds", write_text("seeds.csv", seeds_text).text, cuts[_i][0], cuts[_i][1]).out;
    ASSERT_CONTAINS(svg, "1 of 2 seeds");
    ASSERT_CONTAINS(svg, cuts[_i][2]);
}

START_TEST(a_line_is_cut_at_the_frame)
{
    const char *svg = SHOW(0, "--seeds", write_text("seeds.csv", seeds_text).text, "--r", "90,110").out;
    size_t count;
    struct line *lines = drawing_lines(svg, "seeds-rz", &count);
    ck_assert_uint_eq(count, 2);
    ck_assert_double_eq_tol(lines[0].from.y, drawing_place(svg, RZ, 0, 90).y, 0.5);
    ck_assert_double_eq_tol(lines[1].to.y, drawing_place(svg, RZ, 0, 110).y, 0.5);
    free(lines);
}

START_TEST(acts_seeds_are_drawn_from_a_file_or_a_folder)
{
    // On a circle with a radius of 2,500 mm, which is 1.5 GeV in 2 T.
    struct path file = write_text("event000000007-seed.csv", "seed_id,bX,bY,bZ,mX,mY,mZ,tX,tY,tZ,quality\n"
                                                             "0,50,0.5,10,100,2,20,150,4.5,30,-inf\n");
    const char *svg = SHOW(0, "--seeds", _i ? scratch("").text : file.text, "--event", "7").out;
    assert_key(svg, colour_at(svg, "seeds-xy", XY, 125, 3.25), ">1–2 (1)<");
}

START_TEST(cells_stand_at_the_true_hits)
{
    const char *svg = SHOW(0, fixture.event_paths[0], "--all-modules").out;
    const struct truth *truth = &fixture.events[0].truth;
    ck_assert_uint_gt(truth->hit_count, 1000);
    for (int panel = XY; panel <= RZ; panel++) {
        size_t count;
        struct line *lines = drawing_lines(svg, panel == XY ? "hits-xy" : "hits-rz", &count);
        for (size_t i = 0; i < truth->hit_count; i += 23) {
            const double *at = truth->hits[i].position;
            struct place place =
                panel == XY ? drawing_place(svg, XY, at[0], at[1]) : drawing_place(svg, RZ, at[2], hypot(at[0], at[1]));
            ck_assert_ptr_nonnull(drawing_line_at(lines, count, place, 1.2));
        }
        ck_assert_ptr_null(drawing_line_at(lines, count, drawing_place(svg, panel, 0, 0), 30));
        free(lines);
    }
}

static double reported(const char *key, const char *first, const char *second, const char *event)
{
    json_t *report = json_line(GBTSCTL(0, "show", "--geometry", fixture.geometry_path, "-o", scratch("a.svg").text,
                                       "--json", "--event", event, first, second)
                                   .out,
                               0);
    double value = json_number_at(report, key);
    json_decref(report);
    return value;
}

// Events 0 and 1, as a daemon would save them.
static struct path save_for_replay(void)
{
    Gbts__Event events[2];
    for (size_t i = 0; i < 2; i++) {
        const struct event_cells *cells = &fixture.events[i].cells;
        gbts__event__init(&events[i]);
        ck_assert(event_make_runs(&events[i], cells));
        events[i].n_channel0 = events[i].n_channel1 = events[i].n_activation = cells->count;
        events[i].channel0 = cells->channel0;
        events[i].channel1 = cells->channel1;
        events[i].activation = cells->activation;
    }
    Gbts__EventFile file = GBTS__EVENT_FILE__INIT;
    file.n_events = 2;
    file.events = (Gbts__Event *[]){&events[0], &events[1]};
    struct failure failure;
    ASSERT_WORKS(event_file_write(scratch("saved").text, &file, &failure));
    events[0].n_channel1--;
    ASSERT_WORKS(event_file_write(scratch("malformed").text, &file, &failure));
    event_free_made(&events[0]);
    event_free_made(&events[1]);
    return scratch("saved");
}

START_TEST(events_are_counted_as_seed_counts_them)
{
    struct path saved = save_for_replay(), compact = scratch("compact.gbts");
    GBTSCTL(0, "convert", "--geometry", fixture.geometry_path, "--compact", "-o", compact.text, fixture.event_paths[2]);
    ck_assert_double_eq(reported("hits", fixture.event_paths[0], fixture.event_paths[1], "1"),
                        fixture_seeding_cells(1));
    ck_assert_double_eq(reported("hits", fixture.event_paths[1], NULL, "5"), fixture_seeding_cells(1));
    ck_assert_double_eq(reported("hits", saved.text, NULL, "1"), fixture_seeding_cells(1));
    ck_assert_double_eq(reported("hits", saved.text, compact.text, "2"), fixture_seeding_cells(2));
    ASSERT_CONTAINS(SHOW(1, saved.text, compact.text, "--event", "3").err, "end with number 2");
    ASSERT_CONTAINS(SHOW(1, scratch("malformed").text).err, "differ in length");
}

START_TEST(what_has_no_place_is_named_and_the_rest_drawn)
{
    char text[200];
    uint64_t module = fixture.geometry->modules->id[1];
    snprintf(text, sizeof text, "module,x,y,z\n%" PRIu64 ",30,40,200\n5,1,1,1\n", module);
    struct printed printed = SHOW(1, "--all-modules", write_text("points.csv", text).text);
    ASSERT_CONTAINS(printed.err, "1 of the event's space points are left out; the first: module 5 is not in");
    ck_assert_str_ne(colour_at(printed.out, "hits-rz", RZ, 200, 50), "");
    snprintf(text, sizeof text, "module,ch0,ch1,value\n%" PRIu64 ",60000,2,1\n", module);
    ASSERT_CONTAINS(SHOW(1, "--all-modules", write_text("cells.csv", text).text).err, "has no cell 60000, 2");
}

START_TEST(seeds_of_another_event_are_noticed)
{
    struct path seeds = scratch("found.csv");
    GBTSCTL(0, "seed", "--server", fixture.endpoint, "-o", seeds.text, fixture.event_paths[0], fixture.event_paths[1]);
    ASSERT_CONTAINS(SHOW(1, "--seeds", seeds.text, fixture.event_paths[1]).err, "do not lie on these cells");
    SHOW(0, "--seeds", seeds.text, "--event", "1", fixture.event_paths[1]);
}

START_TEST(two_hundred_collisions_make_a_small_picture)
{
    struct path events = scratch("crowded"), seeds = scratch("crowded.csv");
    GBTSCTL(0, "simulate", "--geometry", fixture.geometry_path, "--collisions", "200", "-o", events.text);
    GBTSCTL(0, "seed", "--server", fixture.endpoint, "-o", seeds.text, events.text);
    const char *svg = SHOW(0, "--seeds", seeds.text, events.text).out;
    size_t count;
    free(drawing_lines(svg, "origins-rz", &count));
    ck_assert_uint_gt(count, 1500);
    ck_assert_uint_lt(strlen(svg), 400000);
    ck_assert_uint_lt(drawing_elements(svg), 250);
}

START_TEST(the_matrix_has_every_link)
{
    struct path path = scratch("built-in");
    const char *name = _i ? "inclined" : "small";
    GBTSCTL(0, "geometry", "--builtin", name, "-o", path.text);
    const char *svg = GBTSCTL(0, "show", "--geometry", path.text, "-o", "-", "--layer", "1").out;
    size_t count;
    free(drawing_lines(svg, "matrix", &count));
    ck_assert_uint_eq(count, _i ? 528 : 35);
    assert_key(svg, colour_at(svg, "matrix", 2, 1, 2), ">layer 1 and its links<");
    assert_key(svg, colour_at(svg, "matrix", 2, 2, 3), ">link<");
    ck_assert_str_eq(colour_at(svg, "matrix", 2, 2, 1), "");
    assert_key(svg, colour_at(svg, "layers", 0, 100, _i ? 38 : 34), ">barrel<");
    ASSERT_CONTAINS(GBTSCTL(1, "show", "--geometry", path.text, "-o", "-", "--layer", "99").err, "has no layer '99'");
}

START_TEST(names_and_titles_stay_text)
{
    char name[] = "<b>&\"", *names[] = {fixture.geometry->name, fixture.geometry->layers[0]->name};
    struct failure failure;
    fixture.geometry->name = fixture.geometry->layers[0]->name = name;
    test_scratch_path("named.geometry", fixture.geometry_path, sizeof fixture.geometry_path);
    ASSERT_WORKS(geometry_write(fixture.geometry_path, fixture.geometry, NULL, &failure));
    fixture.geometry->name = names[0];
    fixture.geometry->layers[0]->name = names[1];
    const char *const choices[][2] = {{"--layer", name}, {fixture.event_paths[0], NULL}, {"--title", "<b>&\"\xff%n"}};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        const char *svg = SHOW(0, choices[i][0], choices[i][1]).out;
        ASSERT_CONTAINS(svg, "&#60;b&#62;&#38;&#34;");
        ck_assert(!strstr(svg, "<b>") && !strchr(svg, '\xff'));
    }
}

START_TEST(wild_numbers_leave_a_sound_picture)
{
    struct path seeds = write_text("wild.csv", SEED_HEADER "0,1,3e38,-3e38,3e38,0,1e30,0,-3e38,3e38\n"
                                                           "0,1,0,0,0,0,0,0,0,0\n0,2,0,0,0,1e38,0,0,0,0\n");
    const char *svg = SHOW(0, "--seeds", seeds.text, _i ? "--r=0,0.01" : NULL, "--phi=0,0.01", "--z=0,0.01").out;
    ck_assert(!strstr(svg, "nan") && !strstr(svg, "inf"));
    size_t count;
    struct line *lines = drawing_lines(svg, "seeds-xy", &count);
    for (size_t i = 0; i < count; i++)
        ck_assert(lines[i].to.x > 0 && lines[i].to.x < 1280 && lines[i].to.y > 0 && lines[i].to.y < 640);
    free(lines);
}

START_TEST(bad_input_is_named_and_leaves_the_old_picture)
{
    static const char *const usage[][3] = {{"--r", "5,5", "--r takes"},          {"--z", "1", "--z takes"},
                                           {"--r", "-1,5", "--r takes"},         {"--phi", "0,90", "--phi takes"},
                                           {"--min-pt", "1", "go with --seeds"}, {"--event", "1", "--event goes"},
                                           {"--json", NULL, "both write"}};
    for (size_t i = 0; i < COUNT_OF(usage); i++)
        ASSERT_CONTAINS(SHOW(2, usage[i][0], usage[i][1]).err, usage[i][2]);
    struct path old = write_text("old.svg", "old"), seeds = write_text("bad.csv", "seed_id,x,y,z\n1,2,3,4\n1,2,?,4\n");
    ASSERT_CONTAINS(GBTSCTL(1, "show", "--geometry", fixture.geometry_path, "--seeds", seeds.text, "-o", old.text).err,
                    "bad.csv");
    char *kept = read_bytes(old.text, NULL);
    ck_assert_str_eq(kept, "old");
    free(kept);
    ASSERT_CONTAINS(GBTSCTL(1, "show", "--geometry", fixture.geometry_path, "-o", "/dev/full").err, "No space");
}

// Whether a circle after that group's start has its centre there.
static bool has_circle(const char *svg, const char *group, struct place place)
{
    for (const char *at = strstr(svg, group); at && (at = strstr(at + 1, "<circle cx=\""));) {
        double x = strtod(strchr(at, '"') + 1, NULL), y = strtod(strstr(at, "cy=\"") + strlen("cy=\""), NULL);
        if (hypot(x - place.x, y - place.y) < 1)
            return true;
    }
    return false;
}

START_TEST(vertices_stand_on_the_beam_line_and_in_a_plot_of_their_own)
{
    struct path seeds = write_text("seeds.csv", seeds_text);
    struct path vertices = write_text("vertices.csv", "event,vertex_id,z,sigma_z,seeds,sum_pt2\n"
                                                      "0,1,-40,0.1,2,1e8\n0,0,20,0.01,9,9e8\n1,0,5,0.1,2,4e8\n");
    const char *svg = SHOW(0, "--seeds", seeds.text, "--vertices", vertices.text).out;
    ck_assert(has_circle(svg, "id=\"vertices-rz\"", drawing_place(svg, RZ, -40, 0)));
    ck_assert(has_circle(svg, "id=\"vertices\"", drawing_place(svg, RZ + 1, 20, 30)));
    ck_assert(has_circle(svg, "id=\"vertices\"", drawing_place(svg, RZ + 1, -40, 10)));
    ck_assert(!has_circle(svg, "id=\"vertices\"", drawing_place(svg, RZ + 1, 5, 20)));
    ASSERT_CONTAINS(svg, "vertex 0: z = 20 ");
    ASSERT_CONTAINS(SHOW(0, "--seeds", seeds.text, "--vertices", vertices.text, "--z", "0,100").out, "1 of 2 vertices");
    ASSERT_CONTAINS(SHOW(0, "--seeds", seeds.text, "--vertices", vertices.text, "--event", "2").err,
                    "no vertices of event 2");
    ASSERT_CONTAINS(SHOW(2, "--vertices", vertices.text).err, "--vertices goes with");
    vertices = write_text("vertices.csv", "vertex_id,z,sum_pt2\n0,3e38,3e38\n1,-3e38,0\n2,0,3e38\n");
    svg = SHOW(0, "--seeds", seeds.text, "--vertices", vertices.text).out;
    ck_assert(!strstr(svg, "nan") && !strstr(svg, "inf") && strlen(svg) < 100000);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("show");
    TCase *group = fixture_case(suite, "show");
    tcase_add_loop_test(group, seeds_stand_at_their_hits_in_the_colour_of_their_key, 0, 2);
    tcase_add_loop_test(group, without_a_field_seeds_have_one_colour_and_no_pt, 0, 2);
    tcase_add_test(group, the_event_the_beam_and_d0_are_heeded);
    tcase_add_test(group, the_beam_is_that_of_the_file_unless_one_is_given);
    tcase_add_loop_test(group, a_cut_or_a_zoom_keeps_one_seed, 0, 7);
    tcase_add_test(group, vertices_stand_on_the_beam_line_and_in_a_plot_of_their_own);
    tcase_add_test(group, a_line_is_cut_at_the_frame);
    tcase_add_loop_test(group, acts_seeds_are_drawn_from_a_file_or_a_folder, 0, 2);
    tcase_add_test(group, cells_stand_at_the_true_hits);
    tcase_add_test(group, events_are_counted_as_seed_counts_them);
    tcase_add_test(group, what_has_no_place_is_named_and_the_rest_drawn);
    tcase_add_test(group, seeds_of_another_event_are_noticed);
    tcase_add_test(group, two_hundred_collisions_make_a_small_picture);
    tcase_add_loop_test(group, the_matrix_has_every_link, 0, 2);
    tcase_add_test(group, names_and_titles_stay_text);
    tcase_add_loop_test(group, wild_numbers_leave_a_sound_picture, 0, 2);
    tcase_add_test(group, bad_input_is_named_and_leaves_the_old_picture);
    return suite;
}
