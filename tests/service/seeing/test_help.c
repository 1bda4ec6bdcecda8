// Every command that gbtsctl lists has help, with an example that runs, and --json unless its result is a file.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/service/client/fixture.h"
#include "tests/support/command.h"
#include "tests/support/scratch.h"

enum {
    MOST_WORDS = 32
};

static const char without_reports[] = " seed cluster convert ";

static struct path control;
static const char *endpoint;
static char *detector_table;

static void copy_here(const char *name, const char *bytes, size_t size)
{
    FILE *file = fopen(name, "we");
    ck_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

// A new working folder with the files that the examples name.
static void enter_folder(void)
{
    struct path folder = scratch("example-XXXXXX");
    ck_assert(mkdtemp(folder.text) && chdir(folder.text) == 0 && mkdir("events", 0700) == 0);
    size_t size;
    char *geometry = read_bytes(fixture.geometry_path, &size), masked[100];
    copy_here("detector.geometry", geometry, size);
    copy_here("small.geometry", geometry, size);
    free(geometry);
    copy_here("detectors.csv.gz", detector_table, strlen(detector_table));
    snprintf(masked, sizeof masked, "module,channel0,channel1\n%" PRIu64 ",1,1\n", fixture.geometry->modules->id[0]);
    copy_here("hot.csv", masked, strlen(masked));
    struct failure failure;
    ASSERT_WORKS(simulated_event_write(&fixture.events[0], "events/event000000000", &failure));
    GBTSCTL(0, "seed", "--server", endpoint, "-o", "seeds.csv", "events/event000000000");
}

// An example must reach nothing but this test's daemon and folder.
static const char *redirect(const char *word)
{
    if (strcmp(word, "tcp://127.0.0.1:5555") == 0)
        return endpoint;
    if (strcmp(word, "/run/gbts/0/control") == 0)
        return control.text;
    ck_assert_msg(*word != '/' && !strstr(word, "://") && !strstr(word, ".."), "%s is not this test's", word);
    return word;
}

static struct printed run_example(const char *command, const char *example, bool as_json)
{
    char *line = strndup(example, strcspn(example, "\n")), *rest = line;
    const char *words[MOST_WORDS + 7] = {0};
    size_t count = 0;
    ck_assert_str_eq(strsep(&rest, " "), "gbtsctl");
    while (rest && count < MOST_WORDS)
        words[count++] = redirect(strsep(&rest, " "));
    ck_assert_pstr_eq(words[0], command);
    if (strcmp(command, "bench") == 0) {
        words[count++] = "--warm-up=0";
        words[count++] = "--in-flight=1";
        words[count++] = "--duration=2"; // a round without a reply fails, so leave time for one on a busy machine
        words[count++] = "--rounds=1";
    }
    if (as_json && strcmp(command, "status") == 0)
        words[count++] = "--interval=0.01";
    words[count] = as_json ? "--json" : NULL;
    enter_folder();
    struct printed printed = gbtsctl(0, words);
    free(line);
    return printed;
}

static void check_command(const char *command)
{
    char *help = strdup(GBTSCTL(0, command, "--help").out), spaced[64];
    const char *mark = "\nExample:\n  ", *example = strstr(help, mark);
    ck_assert_msg(example && strncmp(help, "Usage: gbtsctl ", 15) == 0, "%s: %s", command, help);
    example += strlen(mark);
    run_example(command, example, false);
    snprintf(spaced, sizeof spaced, " %s ", command);
    if (strstr(help, "\n  --json ")) {
        const char *out = run_example(command, example, true).out;
        do
            json_decref(json_line(out, 0));
        while (*(out = strchr(out, '\n') + 1));
    } else {
        ck_assert_msg(strstr(without_reports, spaced), "%s has no --json", command);
    }
    free(help);
}

static struct test_daemon *start_daemon(void)
{
    control = scratch("control");
    struct test_daemon *daemon = test_daemon_start(fixture.geometry_path, DAEMON_ARGUMENTS("--control", control.text));
    endpoint = test_daemon_endpoint(daemon);
    return daemon;
}

START_TEST(every_example_runs)
{
    struct test_daemon *daemon = start_daemon();
    detector_table = read_bytes("tests/data/detector.csv", NULL);
    char *list = strdup(GBTSCTL(0, "--help").out), command[32];
    size_t commands = 0;
    for (char *line = strstr(list, "Commands:"); (line = strchr(line, '\n')) && line[1] == ' '; line++, commands++) {
        ck_assert_int_eq(sscanf(line, "%31s", command), 1);
        check_command(command);
    }
    ck_assert_uint_ge(commands, 13);
    free(list);
    free(detector_table);
    test_daemon_stop(daemon);
}

START_TEST(keygen_and_reload_say_in_json_what_they_did)
{
    json_t *key = json_line(GBTSCTL(0, "keygen", "--json", "-o", scratch("node").text).out, 0);
    char *stored = read_bytes(scratch("node.public").text, NULL);
    ASSERT_CONTAINS(stored, json_string_value(json_object_get(key, "public_key")));
    free(stored);
    json_decref(key);

    ck_assert_int_eq(symlink(fixture.geometry_path, scratch("link").text), 0);
    test_scratch_path("link", fixture.geometry_path, sizeof fixture.geometry_path);
    struct test_daemon *daemon = start_daemon();
    ASSERT_CONTAINS(GBTSCTL(0, "reload", "--json", "--control", control.text).out, "\"message\": ");
    ck_assert_int_eq(unlink(fixture.geometry_path), 0);
    ASSERT_CONTAINS(GBTSCTL(1, "reload", "--json", "--control", control.text).out, "\"error\": \"nothing was reloaded");
    test_daemon_stop(daemon);
    ASSERT_CONTAINS(GBTSCTL(3, "reload", "--json", "--control", control.text).out, "\"error\": \"no answer");
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("help");
    TCase *group = fixture_case(suite, "help");
    tcase_add_test(group, every_example_runs);
    tcase_add_test(group, keygen_and_reload_say_in_json_what_they_did);
    return suite;
}
