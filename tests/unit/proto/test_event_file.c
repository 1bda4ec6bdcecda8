// An event file is read as it was written, or refused by name. Files of every format version stay readable.
#include <stdlib.h>

#include "proto/event_file.h"
#include "proto/stored_file.h"
#include "tests/support/scratch.h"

#define EVENTS "tests/data/format-1.events"
#define WITH_TRIAL "tests/data/format-2.events"
#define WITH_ROUNDS "tests/data/format-3.events"

static struct failure failure;

START_TEST(format_1_keeps_its_meaning)
{
    Gbts__EventFile *file = event_file_read(EVENTS, &failure);
    ASSERT_WORKS(file);
    ck_assert(file->fingerprint == 0x5234fa984ee3d28d && file->call == GBTS__CALL__SEED && file->n_events == 2);
    ck_assert(file->options->triplets && file->options->min_pt == 1500);
    ck_assert_str_eq(file->note, "a sample");
    const Gbts__Event *event = file->events[0];
    ck_assert(event->event_id == 7 && event->n_channel0 == 2 && event->channel1[1] == 6 &&
              event->activation[1] == 0.25F);
    ck_assert(file->events[1]->n_point_x == 1 && file->events[1]->n_point_y == 0);

    ASSERT_WORKS(event_file_write(scratch("again").text, file, &failure));
    assert_same_bytes(scratch("again").text, EVENTS);
    size_t size;
    free(read_bytes(EVENTS, &size));
    ck_assert_uint_ge(event_file_size(file), size);
    event_file_free(file);
}

START_TEST(format_2_keeps_its_meaning_and_is_used_only_for_a_trial)
{
    Gbts__EventFile *file = event_file_read(WITH_TRIAL, &failure);
    ASSERT_WORKS(file);
    Gbts__Calibration *trial = file->options->trial;
    ck_assert(trial->beam->x == 0.5F && trial->beam->y == -0.25F && trial->n_error_across == 5 &&
              trial->error_across[4] == 0.125F);
    ASSERT_WORKS(event_file_write(scratch("again").text, file, &failure));
    assert_same_bytes(scratch("again").text, WITH_TRIAL);

    file->options->trial = NULL;
    ASSERT_WORKS(event_file_write(scratch("again").text, file, &failure));
    assert_same_bytes(scratch("again").text, EVENTS);
    file->options->trial = trial;
    event_file_free(file);
}

static void expect_version(const char *path, char version)
{
    char *bytes = read_bytes(path, NULL);
    ck_assert_int_eq(bytes[strlen("\x0dGBTS\x10\x03\x18")], version);
    free(bytes);
}

START_TEST(format_3_keeps_its_meaning_and_is_used_for_each_of_its_options)
{
    Gbts__EventFile *file = event_file_read(WITH_ROUNDS, &failure), *plain = event_file_read(EVENTS, &failure);
    ASSERT_WORKS(file && plain);
    const Gbts__Options *all = file->options, usual = *plain->options;
    ck_assert(all->with_all_measurements && all->with_vertices && all->near_vertices == 2 && all->max_d0 == 30);
    ck_assert_str_eq(all->seed_columns, "hit_start,hit_source");
    ck_assert_str_eq(all->measurement_columns, "module,u,v");
    ASSERT_WORKS(event_file_write(scratch("again").text, file, &failure));
    assert_same_bytes(scratch("again").text, WITH_ROUNDS);

#define EXPECT_FORMAT_3(option)                                             \
    plain->options->option = all->option;                                   \
    ASSERT_WORKS(event_file_write(scratch("again").text, plain, &failure)); \
    expect_version(scratch("again").text, 3);                               \
    *plain->options = usual
    EXPECT_FORMAT_3(with_all_measurements);
    EXPECT_FORMAT_3(with_vertices);
    EXPECT_FORMAT_3(near_vertices);
    EXPECT_FORMAT_3(max_d0);
    EXPECT_FORMAT_3(seed_columns);
    EXPECT_FORMAT_3(measurement_columns);
    event_file_free(file);
    event_file_free(plain);
}

START_TEST(every_cut_and_every_changed_bit_is_refused)
{
    size_t size;
    char *bytes = read_bytes(EVENTS, &size);
    for (size_t i = 0; i < size; i++) {
        ck_assert_msg(!event_file_read(write_bytes("cut", bytes, i).text, &failure), "%zu bytes were read", i);
        for (int bit = 0; bit < 8; bit++) {
            char byte = bytes[i];
            bytes[i] = (char)(byte ^ 1 << bit);
            struct path path = write_bytes("changed", bytes, size);
            ck_assert_msg(!event_file_read(path.text, &failure), "byte %zu was changed and read", i);
            ASSERT_CONTAINS(failure.message, path.text);
            bytes[i] = byte;
        }
    }
    free(bytes);
}

START_TEST(another_kind_or_no_event_is_refused)
{
    ck_assert(!event_file_read("tests/data/format-1.geometry", &failure));
    ASSERT_CONTAINS(failure.message, "it is a geometry file, not an event file");
    ck_assert(!event_file_read("tests/data/cells.csv", &failure));
    ASSERT_CONTAINS(failure.message, "'gbtsctl convert' or 'gbtsd --failed-events' makes one");
    ck_assert(!geometry_read(EVENTS, NULL, &failure));
    ASSERT_CONTAINS(failure.message, "it is an event file, not a geometry file");
    ck_assert(!event_file_write(scratch("none").text, &(Gbts__EventFile)GBTS__EVENT_FILE__INIT, &failure));
    ASSERT_CONTAINS(failure.message, "no event");
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("event file");
    TCase *group = test_case(suite, "event file");
    tcase_add_test(group, format_1_keeps_its_meaning);
    tcase_add_test(group, format_2_keeps_its_meaning_and_is_used_only_for_a_trial);
    tcase_add_test(group, format_3_keeps_its_meaning_and_is_used_for_each_of_its_options);
    tcase_add_test(group, every_cut_and_every_changed_bit_is_refused);
    tcase_add_test(group, another_kind_or_no_event_is_refused);
    return suite;
}
