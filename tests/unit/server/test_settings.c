#include <stdlib.h>
#include <unistd.h>

#include "server/config/address.h"
#include "server/config/settings.h"
#include "tests/support/scratch.h"

#define FLAGS(...) ((char *[]){"gbtsd", "--geometry", "g", __VA_ARGS__, NULL})

static struct settings settings;
static struct failure failure;

static void set_up(void)
{
    ck_assert(settings_init(&settings, &failure));
}

static void tear_down(void)
{
    settings_free(&settings);
}

static enum flags_outcome read_flags(char **argv)
{
    int argc = 0;
    while (argv[argc])
        argc++;
    return settings_read_flags(&settings, argc, argv, &failure);
}

static char *write_file(const char *text, size_t size)
{
    static struct path path;
    path = write_bytes("gbtsd.ini", text, size);
    return path.text;
}

static double engine_value(const char *name)
{
    size_t count;
    const struct engine_setting *rows = engine_settings(&count);
    for (size_t row = 0; row < count; row++)
        if (strcmp(rows[row].name, name) == 0)
            return settings.engine.values[row];
    ck_abort_msg("the engine has no setting %s", name);
}

START_TEST(every_row_has_its_own_name_and_takes_its_default_and_limits)
{
    struct setting_source source = {0};
    for (size_t row = 0; row < setting_count(); row++) {
        struct setting setting = setting_at(row);
        size_t found;
        ck_assert(setting_find(setting.name, &found, &failure));
        ck_assert_msg(found == row, "two settings are named %s", setting.name);
        if (setting.type != SETTING_INTEGER && setting.type != SETTING_NUMBER)
            continue;
        const double values[] = {setting.min, setting.max, setting.default_value, setting.min - 1, setting.max + 1};
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            char text[32];
            snprintf(text, sizeof text, "%.17g", values[i]);
            ck_assert_msg(settings_set(&settings, &source, row, text, &failure) == (i < 3), "%s=%s", setting.name,
                          text);
        }
    }
}
END_TEST

START_TEST(the_default_endpoint_is_loopback)
{
    ck_assert_int_eq(read_flags(FLAGS("--slots=3")), FLAGS_SERVE);
    ck_assert_uint_eq(settings.listen.count, 1);
    ck_assert_str_eq(settings.listen.items[0], "tcp://127.0.0.1:5555");
    ck_assert_int_eq(settings.backend, BACKEND_AUTO);
    ck_assert_double_eq(engine_value("slots"), 3);
    ck_assert(!endpoint_is_remote(settings.listen.items[0]));
    ck_assert(!endpoint_is_remote("tcp://[::1]:1") && !endpoint_is_remote("ipc://socket"));
    ck_assert(endpoint_is_remote("tcp://0.0.0.0:1") && endpoint_is_remote("tcp://[::]:1"));
}
END_TEST

START_TEST(flags_override_the_file_wherever_they_stand)
{
    const char text[] = "listen = ipc://a\nlisten = ipc://b\nqueue-mb = 5\nmin-pt = 500\nbackend = cuda\n";
    char *path = write_file(text, sizeof text - 1);
    ck_assert_int_eq(read_flags(FLAGS("--queue-mb", "9", "--config", path, "--backend", "auto", "--backend=cpu")),
                     FLAGS_SERVE);
    ck_assert(settings.queue_mb == 9 && settings_backend(&settings) == ENGINE_BACKEND_CPU &&
              settings.listen.count == 2);
    ck_assert_double_eq(engine_value("min-pt"), 500);
    ck_assert_int_eq(read_flags(FLAGS("--listen", "ipc://c", "--config", path)), FLAGS_SERVE);
    ck_assert_uint_eq(settings.listen.count, 1);
    ck_assert_str_eq(settings.listen.items[0], "ipc://c");
}
END_TEST

START_TEST(flags_are_read_as_people_type_them)
{
    ck_assert_int_eq(read_flags(FLAGS("--QUEUE_MB", "7", "--allow-open-network", "--conditions", "-c", "--check")),
                     FLAGS_CHECK);
    ck_assert(settings.queue_mb == 7 && settings.allow_open_network);
    ck_assert_str_eq(settings.conditions, "-c");
    ck_assert_int_eq(read_flags(FLAGS("--Allow_Open-Network", "No", "--conditions=--a=b")), FLAGS_SERVE);
    ck_assert(!settings.allow_open_network);
    ck_assert_str_eq(settings.conditions, "--a=b");
}
END_TEST

static const struct {
    char *first, *second;
    const char *cause;
} bad_flags[] = {
    {"--queue-mb", NULL, "queue-mb has no value"},
    {"--conditions", "--slots=1", "conditions has no value"},
    {"--queue-mb", "0", "from 1 to"},
    {"--queue-mb", "1.000", "whole number"},
    {"--queue-mb", "5MB", "no unit"},
    {"--min-pt", "nan", "min-pt is 'nan'"},
    {"--backend", "cp", "auto|cuda|hip|sycl|cpu"},
    {"--queue", "5", "no setting 'queue'"},
    {"--credit-widow", "5", "did you mean 'credit-window'"},
    {"stray", NULL, "'stray' is not a flag"},
    {"--config", NULL, "one file"},
    {"--config", "--check", "one file"},
    {"--check", "gbtsd.ini", "with --config"},
    {"--check=yes", NULL, "takes no value"},
    {"--config=a", "--config=b", "one file"},
};

START_TEST(a_bad_flag_is_named)
{
    ck_assert_int_eq(read_flags(FLAGS(bad_flags[_i].first, bad_flags[_i].second)), FLAGS_BAD_USAGE);
    ASSERT_CONTAINS(failure.message, bad_flags[_i].cause);
}
END_TEST

static const char *const good_files[] = {
    "geometry = my file\nqueue-mb = 5\n",
    "\xef\xbb\xbf[gbtsd]\r\ngeometry=my file\r\n\r\nqueue-mb=5",
    "# a comment\rgeometry = my file  # one more\rqueue-mb = 5 ; and another\r",
    "\xef\xbb\xbf  # a comment\n[gbtsd] # one more\n[gbtsd];and another\ngeometry = 'my file' # quoted\nqueue-mb = 5",
    "[gbtsd] main section\n[gbtsd] // see: above\ngeometry = my file\nqueue-mb = 5\n",
    "[GBTSD]\n  Geometry : \"my file\"\n\tQUEUE_MB\t=\t'5'  \n",
};

START_TEST(a_file_is_read_as_people_save_it)
{
    ASSERT_WORKS(settings_read_file(&settings, write_file(good_files[_i], strlen(good_files[_i])), &failure));
    ck_assert_str_eq(settings.geometry, "my file");
    ck_assert_uint_eq(settings.queue_mb, 5);
}
END_TEST

static const struct {
    const char *text, *cause;
} bad_files[] = {
    {"\nqeue-mb = 5\n", "gbtsd.ini:2: there is no setting 'qeue-mb'; did you mean 'queue-mb'?"},
    {"queue-mb = 5\r\nqueue-mb = 6\r\n", "gbtsd.ini:2: queue-mb is set twice"},
    {"min-pt = 900,5\n", "gbtsd.ini:1: min-pt is '900,5'"},
    {"min-pt =\n", "gbtsd.ini:1: min-pt has no value"},
    {"My settings\nqeue-mb = 5\n", "gbtsd.ini:1: expected NAME = VALUE"},
    {"[gbtsd] min-pt = 500\n", "gbtsd.ini:1: a section's name needs a line of its own"},
    {"\xef\xbb\xbf[gbtsd]min-pt = 500\n", "gbtsd.ini:1: a section's name needs a line of its own"},
    {"control = \"run #2\"\n", "gbtsd.ini:1: the quote after control is not closed"},
    {"[other]\nqueue-mb = 5\n", "gbtsd.ini:2: queue-mb stands in the section [other]"},
};

START_TEST(a_bad_line_is_named)
{
    char *path = write_file(bad_files[_i].text, strlen(bad_files[_i].text));
    ck_assert_int_eq(read_flags(FLAGS("--config", path)), FLAGS_BAD_FILE);
    ASSERT_CONTAINS(failure.message, bad_files[_i].cause);
}
END_TEST

START_TEST(no_line_is_cut_in_silence)
{
    char text[1024];
    size_t size = snprintf(text, sizeof text, "#%400s\ngeometry = %0400d\n", "queue-mb = 5", 0);
    ck_assert(!settings_read_file(&settings, write_file(text, size), &failure));
    ASSERT_CONTAINS(failure.message, "gbtsd.ini:2: the line is too long");
    ck_assert_uint_ne(settings.queue_mb, 5);

    size = snprintf(text, sizeof text, "\xef\xbb\xbf#%400s\nqueue-mb = 7 #%400s\n", "a", "queue-mb = 5");
    ck_assert(settings_read_file(&settings, write_file(text, size), &failure) && settings.queue_mb == 7);

    ck_assert(!settings_read_file(&settings, write_file("\xff\xfe#\0\n\0", 6), &failure));
    ASSERT_CONTAINS(failure.message, "gbtsd.ini:1: it is not plain text");
    test_scratch_path(".", text, sizeof text);
    ck_assert(!settings_read_file(&settings, text, &failure));
    ASSERT_CONTAINS(failure.message, "Is a directory");
}
END_TEST

START_TEST(the_manual_is_current)
{
    char *wanted = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&wanted, &size);
    ck_assert_ptr_nonnull(stream);
    settings_write_manual(stream);
    ck_assert_int_eq(fclose(stream), 0);
    char *found = read_bytes("docs/settings.md", NULL);
    ck_assert_msg(strcmp(found, wanted) == 0,
                  "docs/settings.md is out of date. Run: build/bin/gbtsd --help-markdown > docs/settings.md");
    free(found);
    free(wanted);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("daemon settings");
    TCase *group = test_case(suite, "settings");
    tcase_add_checked_fixture(group, set_up, tear_down);
    tcase_add_test(group, every_row_has_its_own_name_and_takes_its_default_and_limits);
    tcase_add_test(group, the_default_endpoint_is_loopback);
    tcase_add_test(group, flags_override_the_file_wherever_they_stand);
    tcase_add_test(group, flags_are_read_as_people_type_them);
    tcase_add_loop_test(group, a_bad_flag_is_named, 0, COUNT_OF(bad_flags));
    tcase_add_loop_test(group, a_file_is_read_as_people_save_it, 0, COUNT_OF(good_files));
    tcase_add_loop_test(group, a_bad_line_is_named, 0, COUNT_OF(bad_files));
    tcase_add_test(group, no_line_is_cut_in_silence);
    if (access("server/config/settings.c", F_OK) == 0)
        tcase_add_test(group, the_manual_is_current);
    else
        test_skip("the check of docs/settings.md", "not run from the project's root");
    return suite;
}
