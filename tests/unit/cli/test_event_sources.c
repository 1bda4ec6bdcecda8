// Folders, space points, pipes and converted files.
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "client/toolkit/files/event_files.h"
#include "client/toolkit/files/event_reader.h"
#include "client/toolkit/files/event_store.h"
#include "client/toolkit/files/warning.h"
#include "proto/event_file.h"
#include "proto/stored_file.h"
#include "tests/support/scratch.h"

#define CELLS "module,ch0,ch1,value\n5,1,2,0.5\n"
#define FIRST_MODULE UINT64_C(0x0800002000000100)

static struct failure failure;

// Each of the names, which have spaces between them, becomes a file. Notes, and those with a capital, hold no cells.
// One that ends in / is a folder, and in | a pipe.
static struct path make_folder(const char *kind, int number, const char *names)
{
    char folder[64], name[128];
    snprintf(folder, sizeof folder, "%s-%d", kind, number);
    ck_assert_int_eq(mkdir(scratch(folder).text, 0777), 0);
    for (size_t length; (length = strcspn(names, " ")) > 0; names += length + (names[length] == ' ')) {
        snprintf(name, sizeof name, "%s/%.*s", folder, (int)length, names);
        if (names[length - 1] == '/')
            ck_assert_int_eq(mkdir(scratch(name).text, 0777), 0);
        else if (names[length - 1] == '|') {
            name[strlen(name) - 1] = '\0';
            ck_assert_int_eq(mkfifo(scratch(name).text, 0600), 0);
        } else
            write_text(name,
                       (*names >= 'A' && *names <= 'Z') || strncmp(names, "notes", 5) == 0 ? "module,cx\n" : CELLS);
    }
    return scratch(folder);
}

static const struct {
    const char *files, *expected;
} folders[] =
    {
        {"e10.CSV e9.csv.gz e009b.tsv e9.csv .hidden.csv notes.txt sub.csv/", "e9.csv e009b.tsv e10.CSV "},
        {"e10-cells.csv e10-hits.csv e2-cells.csv.gz e2-spacepoint.csv Detectors.csv",
         "e2-cells.csv.gz e10-cells.csv "},
        {"e1-cells.csv e2-spacepoint.csv e3-cells.csv", "e1-cells.csv e2-cells.csv e3-cells.csv "},
        {"e1-spacepoint.csv e1-hits.csv e0-spacepoint.csv.gz", "e0-spacepoint.csv.gz e1-spacepoint.csv "},
        {"e1-cells.CSV e2-cells.CSV.GZ", "e1-cells.CSV e2-cells.CSV.GZ "},
        {"e1-hits.csv e0-hits.csv", "e0 e1 "},
        {"a-1.gbts a.gbts a.gbts.gz b.gbts.gz a.gbts.claim Seeds.csv", "a.gbts a-1.gbts b.gbts.gz "},
        // Copies, and what goes with an event, are no further events.
        {"e1-cells.csv e1-cells.csv.xz e1-cells.csv~ e1.svg e1-truth.csv.bak e1/ Hot-cells.png", "e1-cells.csv "},
        {"1.csv 2.csv notes-2024.txt 2024-notes/", "1.csv 2.csv "},
},
  bad_folders[] = {
      {"", "a folder with no events"},
      {"notes.txt sub/ sub/e0-cells.csv", "Subfolders are not searched"},
      {"e0-cells.csv e0.gbts", "two kinds, such as e0 and e0.gbts"},
      {"e0-cells.csv more.csv", "two kinds, such as e0 and more.csv"},
      {"e0-spacepoint.csv E1-spacepoint.tsv", "two kinds, such as e0 and E1-spacepoint.tsv"},
      {"e0.gbts e0.csv", "two kinds, such as e0.gbts and e0.csv"},
};

START_TEST(a_folder_stands_for_its_events)
{
    struct path folder = make_folder("good", _i, folders[_i].files);
    struct event_list list;
    ASSERT_WORKS(event_list_expand(&list, (char *[]){"-", folder.text}, 2, &failure));
    ck_assert_str_eq(list.items[0], "-");
    char names[256], *end = names;
    for (size_t i = 1; i < list.count; i++)
        end = stpcpy(stpcpy(end, list.items[i] + strlen(folder.text) + 1), " ");
    *end = '\0';
    ck_assert_str_eq(names, folders[_i].expected);
    event_list_free(&list);
}

// The last file of each is that of an event which cannot be read. With a capital it holds no cells, so its name tells.
static const struct {
    const char *files;
    size_t count, place;
} missed[] = {
    {"e1-cells.csv e3-cells.csv Run-cells.csv.xz", 3, 0},
    {"e1-cells.csv e3-cells.csv e2-cells.csv.part", 3, 1},
    {"e1-cells.csv e3-cells.csv e2-hits.csv e2-cells.csv.bz2", 3, 1},
    {"E1-cells.csv E3-cells.csv E2-cells.gz", 3, 1},
    {"E1-cells.csv E3-cells.csv E2-truth.csv", 3, 1},
    {"E1-spacepoint.csv E2_spacepoint.csv", 2, 1},
    {"E1-cells.csv E2.tar", 2, 1},
    {"e1-cells.csv e2/", 2, 1},
    {"e1-cells.csv e2-cells.csv|", 2, 1},
    {"a.csv c.csv B.tsv.zst", 3, 0},
    {"a.csv c.csv b.txt", 3, 1},
    {"a.gbts B.gbts.xz", 2, 0},
    {"E1-cells.csv.xz", 1, 0},
};

static char warned[2 * PATH_MAX];

static void keep_warning(const char *text)
{
    snprintf(warned, sizeof warned, "%s", text);
}

START_TEST(an_event_that_cannot_be_read_is_named_and_keeps_its_place)
{
    const char *files = missed[_i].files, *last = strrchr(files, ' ') ? strrchr(files, ' ') + 1 : files;
    struct path folder = make_folder("missed", _i, files);
    struct event_list list = {0};
    toolkit_set_warning_handler(keep_warning);
    ASSERT_WORKS(event_list_add(&list, folder.text, &failure));
    ck_assert_uint_eq(list.count, missed[_i].count);
    ck_assert_int_eq(strncmp(basename(list.items[missed[_i].place]), last, 1), 0);
    struct event_cells cells;
    ck_assert(!event_read(list.items[missed[_i].place], &cells, &failure));
    char name[64];
    snprintf(name, sizeof name, "/%.*s", (int)strcspn(last, "/|"), last);
    ck_assert_msg(strstr(warned, name) || strstr(failure.message, name), "%s; %s", warned, failure.message);
    event_list_free(&list);
}

START_TEST(an_empty_or_ambiguous_folder_is_named)
{
    struct path folder = make_folder("bad", _i, bad_folders[_i].files);
    struct event_list list = {0};
    ck_assert(!event_list_add(&list, folder.text, &failure) && list.count == 0);
    ASSERT_CONTAINS(failure.message, folder.text);
    ASSERT_CONTAINS(failure.message, bad_folders[_i].expected);
    struct event_cells cells;
    ck_assert(!event_read(folder.text, &cells, &failure));
    ASSERT_CONTAINS(failure.message, bad_folders[_i].expected);
    event_list_free(&list);
}

START_TEST(a_prefix_comes_before_a_folder_of_its_name)
{
    struct path folder = make_folder("both", 0, "a.csv b.csv");
    write_text("both-0-cells.csv", CELLS);
    struct event_list list = {0};
    ASSERT_WORKS(event_list_add(&list, folder.text, &failure));
    ck_assert(list.count == 1 && strcmp(list.items[0], folder.text) == 0);
    event_list_free(&list);
}

START_TEST(names_give_event_numbers)
{
    ck_assert_uint_eq(event_number("a/event000021000-cells.csv.gz"), 21000);
    ck_assert_uint_eq(event_number("event7.gbts"), 7);
    ck_assert_uint_eq(event_number("event7"), 7);
    const char *others[] = {"event7/a.csv", "event.csv", "event7b", "event-7", "-", "event99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        ck_assert_uint_eq(event_number(others[i]), NO_EVENT_NUMBER);
}

static const struct {
    const char *text;
    uint64_t id;
    unsigned caveats;
} point_tables[] = {
    {"module,x,y,z\n576460889742377216,1,2,3\n", 0, 0},
    {"measurement_id,geometry_id,x,y,z,var_r,var_z\n9,576460889742377216,1,2,3,0,0\n", 9, 0},
    {"measurement_id_1,measurement_id_2,geometry_id_1,geometry_id_2,x,y,z,t,var_r,var_z\n"
     "9,18446744073709551615,576460889742377216,0,1,2,3,nan,0,0\n",
     9, 0},
    {"hit_id,x,y,z,tx,ty,tz,volume_id,layer_id,module_id\n4,1,2,3,7,8,9,8,2,1\n", 4, 0},
    {"particle_id,geometry_id,tx,ty,tz,tt,index\n77,576460889742377216,1,2,3,0,5\n", 0, CAVEAT_TRUTH},
};

START_TEST(space_points_are_read_in_each_layout)
{
    write_text("event3-spacepoint.csv", point_tables[_i].text);
    struct event_data data;
    ASSERT_WORKS(event_load(scratch("event3").text, NULL, &data, &failure));
    ck_assert(data.is_points && data.points.count == 1 && !data.points.has_widths && data.number == 3);
    const struct event_point *point = data.points.items;
    ck_assert(point->module == FIRST_MODULE && point->id == point_tables[_i].id);
    ck_assert(point->position[0] == 1 && point->position[1] == 2 && point->position[2] == 3);
    ck_assert_uint_eq(data.caveats, point_tables[_i].caveats);
    event_data_free(&data);
}

static const struct {
    const char *text, *message;
} bad_tables[] = {
    {"x,y,z\n1,2,3\n", "line 1: space points need a column module"},
    {"module,x,y,z,X\n1,1,2,3,4\n", "two columns for x"},
    {"module,x,y,z\n1,1,nan,3\n", "line 2: y is 'nan'"},
    {"module,x,y,z\n1,1,1e39,3\n", "line 2: 1e+39 is too large"},
    {"event,module,x,y,z\n0,1,1,2,3\n1,1,1,2,3\n", "line 3: a second event begins here"},
    {"module,channel0,channel1,charge,x,y,z\n1,1,1,1,1,2,3\n", "no column value or activation"},
    {"module,x,y,tx,ty,tz\n1,1,2,1,2,3\n", "line 1: space points need all of x, y and z"},
    {"module,x,y\n1,1,2\n", "nor is it a table of space points"},
    {"module,channel,x,y,z\n1,1,1,2,3\n", "line 1: a table with channels is one of cells"},
    {"geometry_id,measurement_id,channel0,channel1,timestamp,value\n1,0,-1,0,0,1\n", "channel0 is '-1'"},
};

START_TEST(a_doubtful_table_is_refused)
{
    struct event_data data;
    ck_assert(!event_load(write_text("bad.csv", bad_tables[_i].text).text, NULL, &data, &failure));
    ASSERT_CONTAINS(failure.message, bad_tables[_i].message);
}

static unsigned caveats_of(const char *text)
{
    struct event_data data;
    ASSERT_WORKS(event_load(write_text("odd.csv", text).text, NULL, &data, &failure));
    unsigned caveats = data.caveats;
    event_data_free(&data);
    return caveats;
}

START_TEST(odd_cells_get_a_caveat_and_hits_are_not_taken_unasked)
{
    ck_assert_uint_eq(caveats_of("module,ch0,ch1,value\n"), CAVEAT_EMPTY);
    ck_assert_uint_eq(caveats_of("event,module,ch0,ch1,value\n3,1,1,1,1\n3,1,1,1,1\n"), 0);
    ck_assert_uint_eq(caveats_of("event,module,ch0,ch1,value\n3,1,1,1,1\n4,1,1,1,1\n"), CAVEAT_MERGED);
    ck_assert_uint_eq(caveats_of("module,ch0,ch1,value,event,event\n1,1,1,1,a,a\n1,1,1,1,b,b\n"), CAVEAT_MERGED);
    ck_assert_uint_eq(caveats_of("beam,x,y,z\nspot,0,0,0\n" CELLS), 0);
    write_text("only-hits.csv", point_tables[4].text);
    struct event_data data;
    ck_assert(!event_load(scratch("only").text, NULL, &data, &failure));
    ASSERT_CONTAINS(failure.message, "to take its hits as space points, name");
}

static void assert_sample_cells(const char *name, const struct module_lookup *modules)
{
    struct event_cells expected;
    struct event_data data;
    ASSERT_WORKS(event_read("tests/data/cells.csv", &expected, &failure));
    ASSERT_WORKS(event_load(name, modules, &data, &failure));
    ck_assert_uint_eq(data.cells.count, expected.count);
    ck_assert_mem_eq(data.cells.module, expected.module, expected.count * sizeof *expected.module);
    ck_assert_mem_eq(data.cells.channel0, expected.channel0, expected.count * sizeof *expected.channel0);
    ck_assert_mem_eq(data.cells.channel1, expected.channel1, expected.count * sizeof *expected.channel1);
    ck_assert_mem_eq(data.cells.activation, expected.activation, expected.count * sizeof *expected.activation);
    event_cells_free(&expected);
    event_data_free(&data);
}

START_TEST(released_converted_files_are_read)
{
    Gbts__Geometry *geometry = geometry_read("tests/data/format-1.geometry", NULL, &failure);
    ASSERT_WORKS(geometry);
    struct module_lookup modules = module_lookup_of_table(geometry->modules);
    assert_sample_cells("tests/data/format-1.compact.events", &modules);
    modules.fingerprint++;
    assert_sample_cells("tests/data/format-1.exact.events", &modules);

    struct event_data data;
    ck_assert(!event_load("tests/data/format-1.compact.events", &modules, &data, &failure));
    ASSERT_CONTAINS(failure.message, "it was made for the module table");
    ck_assert(!event_load("tests/data/format-1.compact.events", NULL, &data, &failure));
    ASSERT_CONTAINS(failure.message, "it is in the compact form");

    ASSERT_WORKS(event_load("tests/data/format-1.points.events", NULL, &data, &failure));
    ck_assert(data.is_points && data.points.count == 2 && data.points.has_widths && data.number == 42);
    const struct event_point *point = data.points.items;
    ck_assert(point->id == 7 && point->module == FIRST_MODULE && point->position[2] == -4 && point->width == 0.25);
    event_data_free(&data);
    geometry_free(geometry);
}

START_TEST(an_event_that_does_not_hold_together_is_left_to_the_daemon)
{
    Gbts__EventFile *file = event_file_read("tests/data/format-1.exact.events", &failure);
    ASSERT_WORKS(file);
    file->events[0]->run_length[0] = UINT32_MAX;
    ASSERT_WORKS(event_file_write(scratch("uneven").text, file, &failure));
    event_file_free(file);
    struct event_data data;
    ASSERT_WORKS(event_load(scratch("uneven").text, NULL, &data, &failure));
    ck_assert(data.saved && data.cells.count == 0);
    event_data_free(&data);
}

static struct path write_gzipped(const char *source)
{
    size_t size;
    char *bytes = read_bytes(source, &size);
    struct path path = scratch("zipped");
    gzFile file = gzopen(path.text, "wb");
    ck_assert(gzwrite(file, bytes, size) == (int)size && gzclose(file) == Z_OK);
    free(bytes);
    return path;
}

static void pipe_in(const char *path, size_t left_out)
{
    size_t size;
    char *bytes = read_bytes(path, &size);
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert_int_eq(write(ends[1], bytes, size - left_out), size - left_out);
    ck_assert(close(ends[1]) == 0 && dup2(ends[0], STDIN_FILENO) == STDIN_FILENO && close(ends[0]) == 0);
    free(bytes);
}

START_TEST(pipes_and_gzip_give_the_same_cells)
{
    const char *source = _i ? "tests/data/format-1.exact.events" : "tests/data/cells.csv";
    struct path zipped = write_gzipped(source);
    assert_sample_cells(zipped.text, NULL);
    ck_assert(event_store_is_at(zipped.text) == _i && event_store_is_at(source) == _i);
    pipe_in(source, 0);
    assert_sample_cells("-", NULL);
    pipe_in(zipped.text, 0);
    assert_sample_cells("/dev/stdin", NULL);

    struct event_data data;
    pipe_in(zipped.text, 3);
    ck_assert(!event_load("-", NULL, &data, &failure));
    ck_assert_str_eq(failure.message, "standard input: its compressed data are cut off");
    pipe_in(source, 12);
    ck_assert(!event_load("-", NULL, &data, &failure));
    ASSERT_CONTAINS(failure.message, _i ? "standard input: it is cut off" : "standard input: line 9: the header has");
}

START_TEST(an_id_of_another_layout_gets_a_hint_and_no_match)
{
    Gbts__Geometry *geometry = geometry_read("tests/data/format-1.geometry", NULL, &failure);
    ASSERT_WORKS(geometry);
    struct module_lookup modules = module_lookup_of_table(geometry->modules);
    const uint64_t ids[] = {FIRST_MODULE | 3, FIRST_MODULE - 0x100 + 1, UINT64_MAX};
    struct event_cells cells = {0};
    ck_assert(event_cells_append(&cells, ids[_i], 0, 0, 1));
    ck_assert(!event_cells_encode(&cells, &modules, NULL, &failure));
    ASSERT_CONTAINS(failure.message, "is unknown");
    ck_assert((strstr(failure.message, "the geometry has module 576460889742377216") != NULL) == (_i < 2));
    event_cells_free(&cells);
    geometry_free(geometry);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("event sources");
    TCase *group = test_case(suite, "event sources");
    tcase_add_loop_test(group, a_folder_stands_for_its_events, 0, COUNT_OF(folders));
    tcase_add_loop_test(group, an_event_that_cannot_be_read_is_named_and_keeps_its_place, 0, COUNT_OF(missed));
    tcase_add_loop_test(group, an_empty_or_ambiguous_folder_is_named, 0, COUNT_OF(bad_folders));
    tcase_add_test(group, a_prefix_comes_before_a_folder_of_its_name);
    tcase_add_test(group, names_give_event_numbers);
    tcase_add_loop_test(group, space_points_are_read_in_each_layout, 0, COUNT_OF(point_tables));
    tcase_add_loop_test(group, a_doubtful_table_is_refused, 0, COUNT_OF(bad_tables));
    tcase_add_test(group, odd_cells_get_a_caveat_and_hits_are_not_taken_unasked);
    tcase_add_test(group, released_converted_files_are_read);
    tcase_add_test(group, an_event_that_does_not_hold_together_is_left_to_the_daemon);
    tcase_add_loop_test(group, pipes_and_gzip_give_the_same_cells, 0, 2);
    tcase_add_loop_test(group, an_id_of_another_layout_gets_a_hint_and_no_match, 0, 3);
    return suite;
}
