// Input that gbtsctl or the library cannot use, or not all of, is named, and is not read further than need be.
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/service/client/fixture.h"
#include "tests/support/command.h"
#include "tests/support/program.h"
#include "tests/support/scratch.h"

#define SERVER "--server", fixture.endpoint
#define GEOMETRY "--geometry", fixture.geometry_path
#define ASSERT_LACKS(text, part) ck_assert_msg(!strstr(text, part), "'%s' is in: %.2000s", part, text)

static void enter_folder(void)
{
    struct path folder = scratch("work-XXXXXX");
    ck_assert(mkdtemp(folder.text) && chdir(folder.text) == 0 && mkdir("events", 0700) == 0);
}

static uint64_t some_module(bool gives_seeds)
{
    const Gbts__ModuleTable *table = fixture.geometry->modules;
    size_t i = 0;
    while ((table->layer[i] >= 0) != gives_seeds)
        i++;
    return table->id[i];
}

// Each row is the module, and then `rest`.
static void put_rows(const char *path, const char *header, uint64_t module, const char *rest, size_t count)
{
    FILE *file = fopen(path, "ae");
    ck_assert(file && fputs(header, file) >= 0);
    for (size_t i = 0; i < count; i++)
        fprintf(file, "%" PRIu64 ",%s\n", module, rest);
    ck_assert_int_eq(fclose(file), 0);
}

#define CELLS "module,ch0,ch1,value\n"

START_TEST(a_packed_event_in_a_folder_fails_in_its_place)
{
    enter_folder();
    const char *names[] = {"events/event1-cells.csv", "events/event2-cells.csv.xz", "events/event3-cells.csv"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        put_rows(names[i], CELLS, some_module(true), "1,1,1", 1);
    struct printed printed = GBTSCTL(1, "cluster", SERVER, "events");
    ASSERT_CONTAINS(printed.err, names[1]);
    ASSERT_CONTAINS(printed.err, "from 2 of 3 events");
    ASSERT_CONTAINS(printed.out, "\n2,");
    ASSERT_CONTAINS(GBTSCTL(1, "convert", "-o", "converted", "events").err, names[1]);
    ASSERT_CONTAINS(GBTSCTL(1, "show", GEOMETRY, "--event", "1", "-o", "x.svg", "events").err, names[1]);

    // Our other binary files are no events.
    GBTSCTL(0, "conditions", GEOMETRY, "-o", "converted/run.conditions");
    GBTSCTL(0, "cluster", SERVER, "converted");
    ck_assert_int_eq(rename("converted/event3.gbts", "converted/last.bin"), 0);
    ASSERT_CONTAINS(GBTSCTL(1, "cluster", SERVER, "converted").err, "last.bin");
}

START_TEST(the_event_after_a_reload_is_named)
{
    enter_folder();
    GBTSCTL(0, "conditions", GEOMETRY, "-o", "conditions");
    struct test_daemon *daemon = test_daemon_start(
        fixture.geometry_path, DAEMON_ARGUMENTS("--conditions", "conditions", "--control", "control"));
    put_rows("cells", CELLS, some_module(true), "1,1,1", 1);
    ck_assert_int_eq(mkfifo("second", 0600), 0);
    int err = program_output_create();
    pid_t pid = program_start("gbtsctl",
                              DAEMON_ARGUMENTS(_i ? "cluster" : "seed", "--server", test_daemon_endpoint(daemon), "-o",
                                               "out", "cells", "second", "cells"),
                              err, err);
    int second = open("second", O_WRONLY | O_CLOEXEC); // returns once the first event is done
    put_rows("modules", "module,shift_u\n", some_module(true), "0.1", 1);
    GBTSCTL(0, "conditions", GEOMETRY, "--modules", "modules", "-o", "conditions");
    GBTSCTL(0, "reload", "--control", "control");
    ck_assert(dprintf(second, CELLS "%" PRIu64 ",1,1,1\n", some_module(true)) > 0 && close(second) == 0);

    char *said = NULL;
    ck_assert_int_eq(program_wait(pid), 0);
    ASSERT_CONTAINS(program_output_read(err, &said), "at event 1 (second) the server's conditions changed");
    ck_assert(!strstr(said, "event 0") && !strstr(said, "event 2") && !strstr(said, "geometry"));
    free(said);
    close(err);
    test_daemon_stop(daemon);
}

START_TEST(reading_stops_at_the_server_s_limit)
{
    enter_folder();
    struct test_daemon *daemon = test_daemon_start(fixture.geometry_path, DAEMON_ARGUMENTS("--max-cells", "100"));
    const char *server = test_daemon_endpoint(daemon);
    put_rows("many", CELLS, some_module(true), "1,1,1", 101);
    put_rows("points", "module,x,y,z\n", some_module(true), "1,1,1", 101);
    put_rows("many", "never read\n", 0, "", 0);
    put_rows("points", "never read\n", 0, "", 0);
    const char *commands[] = {"seed", "cluster", "bench"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        ASSERT_CONTAINS(GBTSCTL(1, commands[i], "--server", server, "many").err,
                        "line 102: too large: the event has more cells than the 100");
    ASSERT_CONTAINS(GBTSCTL(1, "seed", "--server", server, "points").err, "line 102: too large");

    // Only what would be sent counts, and only against the server that takes most.
    put_rows("mixed", CELLS, some_module(true), "1,1,1", 100);
    put_rows("mixed", "", some_module(false), "1,1,1", 100);
    GBTSCTL(0, "seed", "--server", server, "mixed");
    ASSERT_CONTAINS(GBTSCTL(1, "cluster", "--server", server, "mixed").err, "line 102: too large");
    GBTSCTL(0, "convert", "-o", "mixed.gbts", "mixed");
    GBTSCTL(0, "seed", "--server", server, "mixed.gbts");
    ASSERT_CONTAINS(GBTSCTL(1, "cluster", "--server", server, "mixed.gbts").err, "more cells than the 100");
    gbts_client *client = fixture_new_client(server);
    ASSERT_OK(gbts_client_add_server(client, fixture.endpoint));
    ck_assert_uint_eq(gbts_client_max_cells(client), 0);
    fixture_connect_all(client, 2);
    ck_assert_uint_eq(gbts_client_max_cells(client), gbts_client_max_cells(fixture.client));
    gbts_client_destroy(client);
    test_daemon_stop(daemon);
}

// Cells that take turns among all modules, or the same grouped by module. Gives the event's code.
static int pack_cells(gbts_client *client, size_t count, enum gbts_cell_form form, bool grouped, char *message)
{
    const Gbts__ModuleTable *table = fixture.geometry->modules;
    struct event_cells cells = {0};
    for (size_t i = 0; i < count; i++)
        EXPECT(event_cells_append(&cells, table->id[grouped ? i * table->n_id / count : i % table->n_id], 1, 1, 0.1F),
               "out of memory");
    gbts_request *request;
    gbts_reply *reply;
    ASSERT_OK(gbts_request_create(client, GBTS_CLUSTER, &request));
    fixture_add_event(request, 0, form, &cells);
    gbts_call(client, request, PATIENT_MS, &reply);
    int code = gbts_result_code(gbts_reply_event(reply, 0));
    snprintf(message, GBTS_MESSAGE_BYTES, "%s", gbts_result_message(gbts_reply_event(reply, 0)));
    gbts_reply_destroy(reply);
    gbts_request_destroy(request);
    event_cells_free(&cells);
    return code;
}

START_TEST(what_is_said_to_fit_does)
{
    struct test_daemon *daemon = test_daemon_start(fixture.geometry_path, DAEMON_ARGUMENTS("--input-mb", "2"));
    gbts_client *client = fixture_connect(test_daemon_endpoint(daemon));
    char message[GBTS_MESSAGE_BYTES];
    ck_assert_int_eq(pack_cells(client, 100000, GBTS_EXACT, false, message), GBTS_ERROR_TOO_LARGE);
    ASSERT_CONTAINS(message, "sort them by module. Grouped by module, ");
    ASSERT_CONTAINS(message, "exact form and ");
    size_t exact = strtoul(strstr(message, "by module, ") + strlen("by module, "), NULL, 10);
    size_t compact = strtoul(strstr(message, "form and ") + strlen("form and "), NULL, 10);
    ck_assert_uint_gt(exact, 100000);
    for (enum gbts_cell_form form = GBTS_EXACT; form <= GBTS_COMPACT; form++) {
        size_t count = form == GBTS_EXACT ? exact : compact;
        ck_assert_msg(pack_cells(client, count, form, true, message) == GBTS_OK, "%s", message);
        ck_assert_int_eq(pack_cells(client, count + 100, form, true, message), GBTS_ERROR_TOO_LARGE);
        ASSERT_LACKS(message, "sort them");
    }
    gbts_client_destroy(client);
    test_daemon_stop(daemon);
}

START_TEST(columns_that_are_not_read_are_named)
{
    enter_folder();
    put_rows("modules", "module,threshold,u_shift,cut,layer_id\n", some_module(true), "1,2,3,4", 1);
    put_rows("masked", "module,ch0,ch1,is_dead\n", some_module(true), "1,1,0", 1);
    const char *said = GBTSCTL(0, "conditions", GEOMETRY, "--modules=modules", "--masked=masked", "-o", "c").err;
    ASSERT_CONTAINS(said, "modules: column 3, 'u_shift', is not read");
    ASSERT_CONTAINS(said, "modules: column 4, 'cut', is not read");
    ASSERT_CONTAINS(said, "modules: column 5, 'layer_id', is not read");
    ASSERT_CONTAINS(said, "masked: column 4, 'is_dead', is not read");
    ASSERT_LACKS(said, "column 2");

    put_rows("detector",
             "module,cx,cy,cz,rot_xu,rot_yu,rot_zu,rot_xv,rot_yv,rot_zv,module_t,module_maxhu,module_hv,pitch_u,"
             "pitch_v,rot_xw,ptiches_u\n",
             1, "30,0,0,0,1,0,0,0,1,0.15,8,30,0.05,0.05,1,x", 1);
    said = GBTSCTL(0, "geometry", "detector", "--list").err;
    ASSERT_CONTAINS(said, "'ptiches_u', is not read");
    ASSERT_LACKS(said, "rot_xw");

    // Tables that programs write have many columns of no use to us, so only near misses are named.
    put_rows("points", "module,x,y,z,var_r,widht\n", some_module(true), "1,1,1,0,1", 1);
    said = GBTSCTL(0, "convert", "-o", "converted", "points").err;
    ASSERT_CONTAINS(said, "'widht', is not read; is it width?");
    ASSERT_LACKS(said, "var_r");
}

START_TEST(particles_that_the_truth_lacks_are_counted)
{
    enter_folder();
    struct failure failure;
    ASSERT_WORKS(simulated_event_write(&fixture.events[0], "events/event0", &failure));
    GBTSCTL(0, "seed", SERVER, "-o", "seeds", "events");
    ASSERT_LACKS(GBTSCTL(0, "validate", GEOMETRY, "--seeds", "seeds", "events").err, "lacks");

    char *text = read_bytes("events/event0-particles.csv", NULL);
    FILE *file = fopen("events/event0-particles.csv", "we");
    size_t dropped = 0;
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;)
        if (dropped < 7 && strtoul(strrchr(line, ',') + 1, NULL, 10) > 1) // nhits
            dropped++;
        else
            fprintf(file, "%s\n", line);
    ck_assert_int_eq(fclose(file), 0);
    free(text);
    ASSERT_CONTAINS(GBTSCTL(0, "validate", GEOMETRY, "--seeds", "seeds", "events").err, "name 7 particles");
    ASSERT_CONTAINS(GBTSCTL(0, "conditions", GEOMETRY, "--learn-shifts", "-o", "c", "events").err, "name 7 particles");
}

START_TEST(a_name_that_is_not_utf8_is_refused)
{
    enter_folder();
    ASSERT_CONTAINS(GBTSCTL(2, "conditions", GEOMETRY, "--label", "Z\xfcrich", "-o", "made").err, "UTF-8");
    ASSERT_CONTAINS(GBTSCTL(2, "geometry", "--builtin", "small", "--name", "Z\xfcrich", "-o", "made").err, "UTF-8");
    ck_assert_int_ne(access("made", F_OK), 0);
    GBTSCTL(0, "conditions", GEOMETRY, "--label", "Z\xc3\xbcrich", "-o", "made");
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("inputs");
    TCase *group = fixture_case(suite, "inputs");
    tcase_add_test(group, a_packed_event_in_a_folder_fails_in_its_place);
    tcase_add_loop_test(group, the_event_after_a_reload_is_named, 0, 2);
    tcase_add_test(group, reading_stops_at_the_server_s_limit);
    tcase_add_test(group, what_is_said_to_fit_does);
    tcase_add_test(group, columns_that_are_not_read_are_named);
    tcase_add_test(group, particles_that_the_truth_lacks_are_counted);
    tcase_add_test(group, a_name_that_is_not_utf8_is_refused);
    return suite;
}
