// A stored file is read as it was written, or refused by name. Files of every format version stay readable.
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/calibration.h"
#include "proto/module_table.h"
#include "proto/stored_file.h"
#include "proto/support/hash.h"
#include "tests/support/scratch.h"

#define GEOMETRY "tests/data/format-1.geometry"
#define CONDITIONS "tests/data/format-1.conditions"
#define CALIBRATED "tests/data/format-2.conditions"

static struct failure failure;
static Gbts__Geometry *geometry;
static uint64_t version;

static void set_up(void)
{
    geometry = geometry_read(GEOMETRY, &version, &failure);
    ASSERT_WORKS(geometry);
}

static void tear_down(void)
{
    geometry_free(geometry);
}

START_TEST(format_1_keeps_its_meaning)
{
    ck_assert_uint_eq(hash_bytes(HASH_START, "a", 1), 0xaf63dc4c8601ec8c);
    ck_assert_uint_eq(version, 0xe73d0cf9aae26d1b);
    ck_assert_uint_eq(module_table_fingerprint(geometry->modules), 0x5234fa984ee3d28d);
    ck_assert_str_eq(geometry->name, "sample");
    ck_assert(geometry->field == 2 && geometry->n_layers == 5 && geometry->n_link_inner == 111);
    ck_assert(geometry->modules->n_id == 6 && geometry->centre[3] == 60.5 && geometry->axis_v[5] == 1);

    Gbts__Conditions *conditions = conditions_read(CONDITIONS, NULL, &failure);
    ASSERT_WORKS(conditions);
    ck_assert_uint_eq(conditions->fingerprint, module_table_fingerprint(geometry->modules));
    ck_assert(conditions->n_module == 3 && conditions->module[0] == geometry->modules->id[0]);
    ck_assert(conditions->threshold[0] == 0.02F && conditions->shift_u[0] == -0.015F &&
              isinf(conditions->threshold[2]));
    ck_assert(conditions->n_masked_module == 3 && conditions->masked_channel0[1] == 317);
    conditions_free(conditions);
}

START_TEST(format_2_keeps_its_meaning)
{
    Gbts__Conditions *conditions = conditions_read(CALIBRATED, NULL, &failure);
    ASSERT_WORKS(conditions);
    const Gbts__Calibration *calibration = conditions->calibration;
    ck_assert(calibration->beam->x == 0.125F && calibration->beam->y == -0.375F &&
              calibration->beam_spread == 0.015625F);
    ck_assert(calibration->error_across[0] == 0.05F && calibration->error_along[0] == 0.01F);
    ck_assert(calibration->material[4] == 0.25F && calibration->length_spread[4] == 1.5F);
    ck_assert(calibration->seeds_per_node == 0.03125F && calibration->nodes_per_event == 56000);
    ASSERT_WORKS(calibration_fits(calibration, geometry->n_layers, &failure));
    conditions_free(conditions);
}

// Only a calibration takes format version 2, which the first release refuses.
START_TEST(conditions_are_written_in_the_oldest_format_that_holds_them)
{
    const char *sample = _i ? CALIBRATED : CONDITIONS;
    struct path path = scratch("again");
    Gbts__Conditions *conditions = conditions_read(sample, NULL, &failure);
    ASSERT_WORKS(conditions && conditions_write(path.text, conditions, NULL, &failure));
    assert_same_bytes(path.text, sample);
    conditions_free(conditions);
}

static const char *spoil_calibration(Gbts__Calibration *calibration, int way)
{
    // clang-format off
    switch (way) {
    case 0: calibration->error_across[1] = -1; return "layer 1: error_across is -1, but must be from 0 to 5 mm";
    case 1: calibration->error_along[2] = NAN; return "layer 2: error_along is nan";
    case 2: calibration->material[3] = 1.5F; return "layer 3: material is 1.5";
    case 3: calibration->length_spread[4] = INFINITY; return "layer 4: length_spread is inf";
    case 4: calibration->n_material--; return "material has 4 values, but another column has 5";
    case 5: calibration->beam->x = -20.5F; return "the beam's x is -20.5";
    case 6: calibration->beam->y = NAN; return "the beam's y is nan";
    case 7: calibration->beam_spread = -1; return "beam_spread is -1";
    case 8: calibration->seeds_per_node = NAN; return "seeds_per_node is nan";
    default: calibration->nodes_per_event = -1; return "nodes_per_event is -1";
    }
    // clang-format on
}

START_TEST(an_unsound_calibration_is_named)
{
    Gbts__Conditions *conditions = conditions_read(CALIBRATED, NULL, &failure);
    ASSERT_WORKS(conditions);
    const char *cause = spoil_calibration(conditions->calibration, _i);
    ck_assert(!conditions_write(scratch("bad").text, conditions, NULL, &failure));
    ASSERT_CONTAINS(failure.message, cause);
    conditions_free(conditions);
}

START_TEST(every_cut_and_every_changed_byte_is_refused)
{
    size_t size;
    char *bytes = read_bytes(CONDITIONS, &size);
    for (size_t i = 0; i < 2 * size; i++) {
        if (i >= size)
            bytes[i - size] ^= 4;
        struct path path = write_bytes("bad.conditions", bytes, i < size ? i : size);
        ck_assert_msg(!conditions_read(path.text, NULL, &failure), "case %zu was read", i);
        ASSERT_CONTAINS(failure.message, path.text);
        if (i >= size)
            bytes[i - size] ^= 4;
    }
    free(bytes);
}

static void assert_no_geometry(const char *path, const char *cause)
{
    ck_assert(!geometry_read(path, NULL, &failure));
    ASSERT_CONTAINS(failure.message, path);
    ASSERT_CONTAINS(failure.message, cause);
}

START_TEST(a_wrong_file_is_named)
{
    assert_no_geometry(CONDITIONS, "it is a conditions file");
    assert_no_geometry(CALIBRATED, "it is a conditions file");
    assert_no_geometry("tests/data/detector.csv", "'gbtsctl geometry' makes one");
    assert_no_geometry("tests/data/absent", "No such file");
    assert_no_geometry("tests/data", "Is a directory");
    struct path newer = write_text("newer.geometry", "\x0dGBTS\x10\x01\x18\x03");
    assert_no_geometry(newer.text, "format version 3");
    newer = write_text("newer.conditions", "\x0dGBTS\x10\x02\x18\x03");
    ck_assert(!conditions_read(newer.text, NULL, &failure));
    ASSERT_CONTAINS(failure.message, "format version 3, and this program reads up to 2");
}

// Breaks the geometry in one of several ways, and gives the words that must then be said.
static const char *spoil(int way)
{
    Gbts__ModuleTable *table = geometry->modules;
    // clang-format off
    switch (way) {
    case 0: table->id[1] = table->id[0]; return "listed twice or out of order";
    case 1: table->design[2] = 99; return "has design 99";
    case 2: table->layer[0] = 5; return "is in layer 5";
    case 3: table->n_layer--; return "5 layer indices";
    case 4: table->designs[0]->axis0->edges[7] = -100; return "edge 7";
    case 5: table->designs[1]->channel1_bits = 10; return "10 bits do not suit";
    case 6: table->designs[1]->activation_scale = 0; return "activation scale";
    case 7: geometry->centre[4] = NAN; return "centre of module";
    case 8: geometry->n_axis_u--; return "axis_u has 17 values";
    case 9: geometry->layers[1]->first_bin++; return "layer 1";
    case 10: geometry->layers[4]->tau_table->n_tau_max--; return "tau table";
    case 11: geometry->link_outer[3] = 28; return "link 3 names a bin beyond";
    default: geometry->link_outer[1] = geometry->link_outer[0]; return "link 1 is listed twice";
    }
    // clang-format on
}

START_TEST(an_unsound_geometry_leaves_the_old_file)
{
    struct path path = scratch("kept.geometry");
    uint64_t kept = 0;
    ASSERT_WORKS(geometry_write(path.text, geometry, NULL, &failure));
    const char *cause = spoil(_i);
    ck_assert(!geometry_write(path.text, geometry, NULL, &failure));
    ASSERT_CONTAINS(failure.message, cause);
    geometry_free(geometry_read(path.text, &kept, &failure));
    ck_assert_uint_eq(kept, version);
}

START_TEST(writing_keeps_a_link_and_a_mode_and_reports_a_full_disk)
{
    struct path target = write_text("target", "old"), link = scratch("link");
    struct stat status;
    ck_assert(chmod(target.text, 0640) == 0 && symlink(target.text, link.text) == 0);
    ASSERT_WORKS(geometry_write(link.text, geometry, NULL, &failure));
    ck_assert(lstat(link.text, &status) == 0 && S_ISLNK(status.st_mode));
    ck_assert(stat(target.text, &status) == 0 && (status.st_mode & 0777) == 0640 && status.st_size > 1000);

    struct rlimit usual, tight;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &usual), 0);
    tight = (struct rlimit){1000, usual.rlim_max};
    signal(SIGXFSZ, SIG_IGN);
    bool refused = setrlimit(RLIMIT_FSIZE, &tight) == 0 && !geometry_write(target.text, geometry, NULL, &failure);
    ck_assert(setrlimit(RLIMIT_FSIZE, &usual) == 0 && refused);
    ASSERT_CONTAINS(failure.message, "target: cannot write it");
    ck_assert(stat(target.text, &status) == 0 && status.st_size > 1000);
}

START_TEST(the_fingerprint_covers_encoding_and_not_alignment)
{
    Gbts__ModuleTable *table = geometry->modules;
    uint64_t before = module_table_fingerprint(table);
    table->designs[1]->axis0->pitch *= 1.01;
    table->layer[0] = 1;
    ck_assert_uint_eq(module_table_fingerprint(table), before);
    table->layer[0] = -1;
    ck_assert_uint_ne(module_table_fingerprint(table), before);
    table->layer[0] = 0;
    table->designs[1]->activation_scale *= 2;
    ck_assert_uint_ne(module_table_fingerprint(table), before);
}

START_TEST(channels_and_modules_are_found)
{
    const Gbts__ModuleTable *table = geometry->modules;
    const Gbts__Axis *axis = table->designs[_i]->axis0;
    for (uint32_t channel = 0; channel < axis->channels; channel++)
        ck_assert_uint_eq(axis_channel(axis, axis_edge(axis, channel) + 0.01), channel);
    ck_assert(axis_channel(axis, -1e9) == 0 && axis_channel(axis, 1e9) == axis->channels - 1);
    for (size_t i = 0; i < table->n_id; i++)
        ck_assert(module_table_find(table, table->id[i]) == i &&
                  module_table_find(table, table->id[i] + 1) == MODULE_NOT_FOUND);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("stored file");
    TCase *group = test_case(suite, "stored file");
    tcase_add_checked_fixture(group, set_up, tear_down);
    tcase_add_test(group, format_1_keeps_its_meaning);
    tcase_add_test(group, format_2_keeps_its_meaning);
    tcase_add_loop_test(group, conditions_are_written_in_the_oldest_format_that_holds_them, 0, 2);
    tcase_add_loop_test(group, an_unsound_calibration_is_named, 0, 10);
    tcase_add_test(group, every_cut_and_every_changed_byte_is_refused);
    tcase_add_test(group, a_wrong_file_is_named);
    tcase_add_loop_test(group, an_unsound_geometry_leaves_the_old_file, 0, 13);
    tcase_add_test(group, writing_keeps_a_link_and_a_mode_and_reports_a_full_disk);
    tcase_add_test(group, the_fingerprint_covers_encoding_and_not_alignment);
    tcase_add_loop_test(group, channels_and_modules_are_found, 0, 2);
    return suite;
}
