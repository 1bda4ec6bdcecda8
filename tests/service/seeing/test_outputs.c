// What gbtsctl writes never costs an input or half an event, and is never mixed with an earlier result.
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/stored_file.h"
#include "tests/service/client/fixture.h"
#include "tests/support/command.h"
#include "tests/support/program.h"
#include "tests/support/scratch.h"

#define SERVER "--server", fixture.endpoint
#define GEOMETRY "--geometry", "geometry"
#define CELLS "events/event7-cells.csv"
#define ACTS_SEEDS "acts/event000000007-seed.csv"
#define ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void put(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void assert_holds(const char *path, const char *text)
{
    char *held = read_bytes(path, NULL);
    ck_assert_msg(strcmp(held, text) == 0, "%s holds: %.200s", path, held);
    free(held);
}

// A new working folder, with `geometry` and `events`.
static void enter_folder(void)
{
    struct path folder = scratch("work-XXXXXX");
    struct failure failure;
    ck_assert(mkdtemp(folder.text) && chdir(folder.text) == 0 && mkdir("events", 0700) == 0);
    ASSERT_WORKS(geometry_write("geometry", fixture.geometry, NULL, &failure));
    ASSERT_WORKS(simulated_event_write(&fixture.events[0], "events/event7", &failure));
}

static void assert_refused(const char *input, const char *const *arguments)
{
    size_t size, size_after;
    char *before = read_bytes(input, &size);
    ASSERT_CONTAINS(gbtsctl(2, arguments).err, "would destroy the input");
    char *after = read_bytes(input, &size_after);
    ck_assert_msg(size == size_after && memcmp(before, after, size) == 0, "%s has changed", input);
    free(before);
    free(after);
}

#define ASSERT_REFUSED(input, ...) assert_refused(input, ARGUMENTS(__VA_ARGS__))

START_TEST(no_command_writes_over_an_input)
{
    enter_folder();
    ck_assert(symlink(CELLS, "soft") == 0 && link(CELLS, "hard") == 0 && mkdir("plots", 0700) == 0);
    GBTSCTL(0, "seed", SERVER, "-o", "plots/rates.csv", "events");
    GBTSCTL(0, "seed", SERVER, "--format", "acts", "-o", "acts", "events");
    GBTSCTL(0, "convert", "-o", "converted", "events");
    GBTSCTL(0, "keygen", "-o", "key");
    put("table", "a table");
    const char *hits = "events/event7-hits.csv", *truth = "events/event7-truth.csv", *seeds = "plots/rates.csv";

    ASSERT_REFUSED(CELLS, "seed", SERVER, "-o", CELLS, CELLS);
    ASSERT_REFUSED(CELLS, "seed", SERVER, "-o", "soft", "events");
    ASSERT_REFUSED(CELLS, "cluster", SERVER, "-o", "hard", "events/event7");
    ASSERT_REFUSED(hits, "cluster", SERVER, "-o", hits, CELLS);
    GBTSCTL(0, "cluster", SERVER, "-o", "points-spacepoint.csv", "events");
    ASSERT_REFUSED("points-spacepoint.csv", "seed", SERVER, "-o", "points-spacepoint.csv", "points");
    ASSERT_REFUSED("key.secret", "seed", SERVER, "--key=key.secret", "--server-key=key.public", "-o", "key.secret",
                   CELLS);
    ASSERT_REFUSED("converted/event7.gbts", "convert", "-o", "converted", "converted");
    ASSERT_REFUSED("geometry", "convert", GEOMETRY, "-o", "geometry", "events");
    ASSERT_REFUSED(seeds, "validate", GEOMETRY, "--seeds", seeds, "-o", seeds, "events");
    ASSERT_REFUSED(seeds, "validate", GEOMETRY, "--seeds", seeds, "--plots", "plots", "events");
    ASSERT_REFUSED(truth, "validate", GEOMETRY, "--seeds", seeds, "-o", truth, "events");
    ASSERT_REFUSED(ACTS_SEEDS, "show", GEOMETRY, "--seeds", "acts", "-o", ACTS_SEEDS, "events");
    ASSERT_REFUSED("geometry", "show", GEOMETRY, "-o", "./geometry");
    ASSERT_REFUSED("geometry", "conditions", GEOMETRY, "-o", "geometry");
    ASSERT_REFUSED("table", "calibrate", SERVER, GEOMETRY, "--conditions", "table", "-o", "table", "events");
    ASSERT_REFUSED(CELLS, "calibrate", SERVER, GEOMETRY, "-o", CELLS, "events");
    ASSERT_REFUSED("table", "conditions", GEOMETRY, "--masked", "table", "-o", "table");
    ASSERT_REFUSED("table", "geometry", "table", "-o", "table");
    ASSERT_REFUSED("table", "geometry", "--from", "geometry", "--tables", "table", "-o", "table");
    ASSERT_REFUSED("geometry", "geometry", "--from", "geometry", "--export-tables", "geometry");
    ASSERT_REFUSED(hits, "geometry", "--from", "geometry", "--learn-links", "events", "-o", hits);

    int cells = open(CELLS, O_RDONLY | O_CLOEXEC);
    ck_assert(cells >= 0 && dup2(cells, STDIN_FILENO) == STDIN_FILENO && close(cells) == 0);
    ASSERT_REFUSED(CELLS, "seed", SERVER, "-o", CELLS, "-");
}

START_TEST(two_outputs_are_not_mixed)
{
    enter_folder();
    ASSERT_CONTAINS(GBTSCTL(2, "geometry", "--from", "geometry", "--json", "-o", "/dev/stdout").err, "only one");
    ASSERT_CONTAINS(GBTSCTL(2, "geometry", "--from", "geometry", "--export-tables", "x", "-o", "x").err, "same file");
    ASSERT_CONTAINS(GBTSCTL(2, "conditions", GEOMETRY, "--json", "-o", "/dev/stdout").err, "both");
    ASSERT_CONTAINS(GBTSCTL(2, "show", GEOMETRY, "--json", "-o", "/dev/stdout").err, "standard output");
}

START_TEST(what_loses_no_input_is_allowed)
{
    enter_folder();
    ck_assert_int_eq(symlink(fixture.event_paths[0], "run-cells.csv"), 0);
    put("run-hits.csv", "");
    for (int again = 0; again < 2; again++) {
        GBTSCTL(0, "cluster", SERVER, "-o", "events/event7-spacepoint.csv", "events");
        GBTSCTL(0, "seed", SERVER, "-o", "events/seeds.csv", "events");
        GBTSCTL(0, "cluster", SERVER, "-o", "run-hits.csv", "run-cells.csv");
        GBTSCTL(0, "seed", SERVER, "-o", "run-particles.csv", "run");
    }
    GBTSCTL(0, "geometry", "--builtin", "small", "-o", "own", "--export-tables", "tables");
    GBTSCTL(0, "geometry", "--from", "own", "--tables", "tables", "-o", "own", "--export-tables", "tables");
}

START_TEST(an_old_table_never_passes_for_that_of_a_failed_run)
{
    enter_folder();
    const char *command = _i ? "cluster" : "seed";
    put("old", "an earlier result");
    put("bad.csv", "module,ch0,ch1,value\n5,0,0,1\n");
    GBTSCTL(3, command, "--server", fixture_private_endpoint(), "--connect-timeout=0.05", "-o", "old", "events");
    GBTSCTL(1, "convert", "-o", "old", "absent");
    GBTSCTL(1, "validate", GEOMETRY, "--seeds", "absent", "-o", "old", "events");
    assert_holds("old", "an earlier result");

    GBTSCTL(1, command, SERVER, "-o", "old", "absent", "bad.csv");
    assert_holds("old", GBTSCTL(1, command, SERVER, "bad.csv").out);
    GBTSCTL(1, command, SERVER, "-o", "old", "bad.csv", "events");
    assert_holds("old", GBTSCTL(1, command, SERVER, "bad.csv", "events").out);
}

START_TEST(standard_output_is_appended_to)
{
    enter_folder();
    const char *name = _i ? "/dev/stdout" : "-";
    const char *const *runs[] = {ARGUMENTS("geometry", "--from", "geometry", "--export-tables", name),
                                 ARGUMENTS("seed", SERVER, "-o", name, "events")};
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        put("log", "before\n");
        int log = open("log", O_WRONLY | O_APPEND | O_CLOEXEC), err = program_output_create();
        ck_assert_int_eq(program_wait(program_start("gbtsctl", runs[i], log, err)), 0);
        char *expected;
        ck_assert_int_gt(asprintf(&expected, "before\n%s", gbtsctl(0, runs[i]).out), 100);
        assert_holds("log", expected);
        free(expected);
        close(log);
        close(err);
    }
}

static const int signals[] = {SIGINT, SIGTERM, SIGHUP};

static void assert_interrupted(pid_t pid, int signal_number, int err, const char *words)
{
    char *text = NULL;
    int status = program_wait(pid);
    program_assert_status("gbtsctl", status, 128 + signal_number, program_output_read(err, &text));
    ASSERT_CONTAINS(text, words);
    free(text);
    close(err);
}

// The pipe holds far less than an event's rows, so the signal comes while they are being written.
START_TEST(a_signal_waits_for_the_end_of_an_event)
{
    enter_folder();
    signal(signals[_i], SIG_DFL);
    const char *expected = GBTSCTL(0, "cluster", SERVER, "events").out;
    size_t size = strlen(expected), got = 1;
    char *text = zeroed(2 * size, 1);
    int ends[2], err = program_output_create();
    ck_assert_int_eq(pipe2(ends, O_CLOEXEC), 0);
    int capacity = fcntl(ends[0], F_SETPIPE_SZ, 4096);
    ck_assert(capacity > 0 && size > (size_t)capacity);
    pid_t pid = program_start("gbtsctl", ARGUMENTS("cluster", SERVER, "events", "events"), ends[1], err);
    close(ends[1]);
    ck_assert(read(ends[0], text, 1) == 1 && kill(pid, signals[_i]) == 0);
    for (ssize_t more; (more = read(ends[0], text + got, 2 * size - got)) > 0;)
        got += more;
    assert_interrupted(pid, signals[_i], err, "interrupted: the output ends after 1 whole event\n");
    ck_assert_msg(strcmp(text, expected) == 0, "%zu bytes came, and the event has %zu", got, size);
    free(text);
    close(ends[0]);
}

START_TEST(one_signal_ends_a_write_that_nobody_reads)
{
    enter_folder();
    signal(SIGTERM, SIG_DFL);
    int ends[2], err = program_output_create();
    ck_assert(pipe2(ends, O_CLOEXEC) == 0 && fcntl(ends[0], F_SETPIPE_SZ, 4096) > 0);
    pid_t pid = program_start("gbtsctl", ARGUMENTS("cluster", SERVER, "events"), ends[1], err);
    close(ends[1]);
    char first;
    ck_assert(read(ends[0], &first, 1) == 1 && kill(pid, SIGTERM) == 0);
    assert_interrupted(pid, SIGTERM, err, "in the middle of an event");
    close(ends[0]);
}

// Sends the signal once gbtsctl waits for the event `stalled`.
static void interrupt_at_stall(int signal_number, const char *words, const char *const *arguments)
{
    int err = program_output_create();
    pid_t pid = program_start("gbtsctl", arguments, err, err);
    int stalled = open("stalled", O_WRONLY | O_CLOEXEC);
    ck_assert(stalled >= 0 && kill(pid, signal_number) == 0);
    assert_interrupted(pid, signal_number, err, words);
    close(stalled);
}

START_TEST(a_signal_ends_a_wait_and_keeps_what_was_done)
{
    enter_folder();
    signal(signals[_i], SIG_DFL);
    ck_assert_int_eq(mkfifo("stalled", 0600), 0);
    put("out", "an earlier result");
    interrupt_at_stall(signals[_i], "no event was written", ARGUMENTS("seed", SERVER, "-o", "out", "stalled"));
    assert_holds("out", "");
    interrupt_at_stall(signals[_i], "after 1 whole event", ARGUMENTS("seed", SERVER, "-o", "out", CELLS, "stalled"));
    assert_holds("out", GBTSCTL(0, "seed", SERVER, CELLS).out);
    interrupt_at_stall(signals[_i], "after 1 whole event", ARGUMENTS("convert", "-o", "converted", CELLS, "stalled"));
    assert_holds("out", GBTSCTL(0, "seed", SERVER, "converted").out);
}

#define FOR_ACTS(status, command, ...) GBTSCTL(status, command, SERVER, "--format", "acts", __VA_ARGS__)

START_TEST(files_of_acts_are_replaced_only_on_request)
{
    enter_folder();
    const char *command = _i ? "cluster" : "seed", *theirs = _i ? "acts/event000000007-measurements.csv" : ACTS_SEEDS;
    ck_assert_int_eq(mkdir("acts", 0700), 0);
    put(theirs, "ACTS's own");
    ASSERT_CONTAINS(FOR_ACTS(2, command, "-o", "acts", fixture.event_paths[1], "events").err, "give --overwrite");
    ck_assert_int_ne(access("acts/event000000001-measurements.csv", F_OK), 0);

    // Only its content gives this event's number.
    GBTSCTL(0, "convert", "-o", "nameless.gbts", "events");
    ASSERT_CONTAINS(FOR_ACTS(1, command, "-o", "acts", "nameless.gbts").err, "give --overwrite");
    assert_holds(theirs, "ACTS's own");

    FOR_ACTS(0, command, "--overwrite", "-o", "acts", "events");
    FOR_ACTS(0, command, "-o", "fresh", "events");
    assert_same_bytes(theirs, _i ? "fresh/event000000007-measurements.csv" : "fresh/event000000007-seed.csv");

    GBTSCTL(0, "cluster", SERVER, "-o", "event7-spacepoint.csv", "events");
    ASSERT_CONTAINS(FOR_ACTS(1, "seed", "--overwrite", "-o", "acts", "event7-spacepoint.csv").err, "would not match");

    ck_assert_int_eq(symlink(CELLS, "linked-cells.csv"), 0);
    ASSERT_CONTAINS(FOR_ACTS(2, command, "--overwrite", "-o", "events", "linked-cells.csv").err, "holds the input");
    ASSERT_CONTAINS(GBTSCTL(2, command, SERVER, "--overwrite", "events").err, "--overwrite is for --format acts");
}

// No file may grow past `bytes`, as on a disk that fills up.
static void fail_to_write(size_t bytes, const char *const *arguments)
{
    char program[PATH_MAX], *said = NULL;
    test_program_path("gbtsctl", program, sizeof program);
    const char *line[PROGRAM_MAX_ARGUMENTS] = {program};
    program_add_arguments(line, 1, arguments);
    int err = program_output_create(), out = open("/dev/null", O_WRONLY | O_CLOEXEC);
    pid_t pid = fork();
    if (pid == 0) {
        if (dup2(out, STDOUT_FILENO) >= 0 && dup2(err, STDERR_FILENO) >= 0 &&
            setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes}) == 0)
            execv(program, (char *const *)line);
        _exit(127);
    }
    int status = program_wait(pid);
    program_assert_status("gbtsctl", status, 1, program_output_read(err, &said));
    ASSERT_CONTAINS(said, "File too large");
    free(said);
    close(err);
    close(out);
}

static size_t largest_file(const char *pattern)
{
    glob_t found;
    size_t largest = 0;
    struct stat status;
    ck_assert_int_eq(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (stat(found.gl_pathv[i], &status) == 0 && (size_t)status.st_size > largest)
            largest = status.st_size;
    globfree(&found);
    return largest;
}

START_TEST(a_write_error_leaves_no_part_of_a_set_of_files)
{
    enter_folder();
    GBTSCTL(0, "seed", SERVER, "--covariance", "-o", "seeds", "events");
    const char *const *runs[] = {ARGUMENTS("seed", SERVER, "--format=acts", "--overwrite", "-o", "out", "events"),
                                 ARGUMENTS("cluster", SERVER, "--format=acts", "--overwrite", "-o", "out", "events"),
                                 ARGUMENTS("simulate", GEOMETRY, "--collisions=3", "-o", "out"),
                                 ARGUMENTS("validate", GEOMETRY, "--seeds=seeds", "--plots", "out", "events"),
                                 ARGUMENTS("convert", "-o", "out", "events")};
    gbtsctl(0, runs[_i]);
    size_t largest = largest_file("out/*");
    fail_to_write(largest - 1, runs[_i]);
    ck_assert_uint_eq(largest_file("out/*"), largest);
    ck_assert_int_eq(rename("out", "earlier"), 0);
    fail_to_write(largest - 1, runs[_i]);
    ck_assert_msg(rmdir("out") == 0, "something was left");
}

START_TEST(a_write_error_leaves_only_whole_events_in_a_table)
{
    enter_folder();
    const char *command = _i ? "cluster" : "seed";
    GBTSCTL(0, command, SERVER, "-o", "one", "events");
    size_t size = largest_file("one");
    fail_to_write(size + size / 2, ARGUMENTS(command, SERVER, "-o", "out", "events", "events"));
    assert_same_bytes("out", "one");
    fail_to_write(size / 2, ARGUMENTS(command, SERVER, "-o", "out", "events"));
    assert_holds("out", "");
}

START_TEST(a_name_that_promises_another_format_is_pointed_out)
{
    enter_folder();
    ASSERT_CONTAINS(GBTSCTL(0, "seed", SERVER, "-o", "s.csv.gz", "events").err, "written as plain CSV, not as .gz");
    assert_holds("s.csv.gz", GBTSCTL(0, "seed", SERVER, "events").out);
    ASSERT_CONTAINS(GBTSCTL(0, "cluster", SERVER, "-o", "c.root", "events").err, "not as .root");
    ASSERT_CONTAINS(GBTSCTL(0, "validate", GEOMETRY, "--seeds", "s.csv.gz", "-o", "v.pdf", "events").err,
                    "not as .pdf");
    ASSERT_CONTAINS(GBTSCTL(0, "conditions", GEOMETRY, "-o", "c.gz").err, "not as .gz");
    ASSERT_CONTAINS(GBTSCTL(0, "geometry", "--from", "geometry", "--export-tables", "t.json.xz").err, "not as .xz");
    ASSERT_CONTAINS(GBTSCTL(2, "show", GEOMETRY, "-o", "x.PNG").err, "only SVG, not .PNG");
    ck_assert_int_ne(access("x.PNG", F_OK), 0);
    ck_assert_ptr_null(strstr(GBTSCTL(0, "seed", SERVER, "-o", "s.gz.csv", "events").err, "warning"));
}

START_TEST(three_decimals_between_semicolons_are_read_with_a_warning)
{
    enter_folder();
    char text[128];
    const char *names[] = {"semicolons", "commas"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char mark = i ? ',' : ';';
        snprintf(text, sizeof text, "module%cthreshold\n%" PRIu64 "%c1.500\n", mark, fixture.geometry->modules->id[0],
                 mark);
        put("table", text);
        const char *said = GBTSCTL(0, "conditions", GEOMETRY, "--modules", "table", "-o", names[i]).err;
        ck_assert_msg((strstr(said, "table: line 2: between semicolons") != NULL) == (i == 0), "%s", said);
    }
    assert_same_bytes(names[0], names[1]);
}

START_TEST(show_says_which_seeds_it_hides)
{
    enter_folder();
    put("seeds", "seed_id,x,y,z,q_over_pt,phi,eta,z0,d0\n0,30,0,0,0.001,0,0,0,0\n1,30,0,0,0.0001,0,0,0,0\n"
                 "2,30,0,99,0.0001,0,2,0,0\n");
    const char *said = GBTSCTL(0, "show", GEOMETRY, "--seeds=seeds", "--min-pt=2", "-o", "x.svg").err;
    ck_assert(strstr(said, "--min-pt is in MeV: for 2 GeV, give 2000") && !strstr(said, "hidden"));
    said = GBTSCTL(0, "show", GEOMETRY, "--seeds=seeds", "--min-pt=2000", "--eta=-1,1", "-o", "x.svg").err;
    ASSERT_CONTAINS(said, "2 of the event's 3 seeds are hidden: 1 under --min-pt, and 1 outside");
    ck_assert_ptr_null(strstr(said, "warning"));
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("outputs");
    TCase *group = fixture_case(suite, "outputs");
    tcase_add_test(group, no_command_writes_over_an_input);
    tcase_add_test(group, two_outputs_are_not_mixed);
    tcase_add_test(group, what_loses_no_input_is_allowed);
    tcase_add_loop_test(group, an_old_table_never_passes_for_that_of_a_failed_run, 0, 2);
    tcase_add_loop_test(group, standard_output_is_appended_to, 0, 2);
    tcase_add_loop_test(group, a_signal_waits_for_the_end_of_an_event, 0, COUNT_OF(signals));
    tcase_add_test(group, one_signal_ends_a_write_that_nobody_reads);
    tcase_add_loop_test(group, a_signal_ends_a_wait_and_keeps_what_was_done, 0, COUNT_OF(signals));
    tcase_add_loop_test(group, files_of_acts_are_replaced_only_on_request, 0, 2);
    tcase_add_loop_test(group, a_write_error_leaves_no_part_of_a_set_of_files, 0, 5);
    tcase_add_loop_test(group, a_write_error_leaves_only_whole_events_in_a_table, 0, 2);
    tcase_add_test(group, a_name_that_promises_another_format_is_pointed_out);
    tcase_add_test(group, three_decimals_between_semicolons_are_read_with_a_warning);
    tcase_add_test(group, show_says_which_seeds_it_hides);
    return suite;
}
