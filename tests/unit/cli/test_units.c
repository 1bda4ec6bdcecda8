// A table of modules with lengths in another unit than the mm gets a warning or an error that names that unit.
#include <stdio.h>

#include "tests/support/command.h"
#include "tests/support/scratch.h"

#define MICROMETRES 1e3
#define CM 0.1
#define METRES 1e-3

// Three barrels, or six half-disks.
static const struct detector {
    double r, half_width, half_length, pitch, thickness;
    bool is_forward;
} detectors[] = {
    {32, 8.4, 36, 0.05, 0.15, false},      // hybrid pixels
    {23, 6.9, 15, 0.027, 0.3, false},      // small chips
    {250, 10, 20, 0.06, 0.2, false},       // an outer tracker, whose modules are far from the beam line even in cm
    {12.2, 7.04, 21.12, 0.055, 0.2, true}, // sensors that come within 5 mm of the beam line
};

// What each kind of length is multiplied by.
struct factors {
    double centres, sizes, pitches, thickness;
};

static void write_module(FILE *file, const struct detector *detector, struct factors factors, double r, double phi,
                         double z)
{
    double c = cos(phi), s = sin(phi), pitch = detector->pitch * factors.pitches;
    fprintf(file, "%ld,%.9g,%.9g,%.9g,", ftell(file), factors.centres * r * c, factors.centres * r * s,
            factors.centres * z);
    if (detector->is_forward)
        fprintf(file, "%.9g,%.9g,0,%.9g,%.9g,0,", c, s, -s, c);
    else
        fprintf(file, "%.9g,%.9g,0,0,0,1,", -s, c);
    fprintf(file, "%g,%g,%g,%g,%g\n", detector->thickness * factors.thickness, detector->half_width * factors.sizes,
            detector->half_length * factors.sizes, pitch, pitch);
}

#define HEADER \
    "module,cx,cy,cz,rot_xu,rot_yu,rot_zu,rot_xv,rot_yv,rot_zv,module_t,module_maxhu,module_hv,pitch_u,pitch_v"

static struct path write_table(const struct detector *detector, struct factors factors)
{
    struct path path = scratch("modules.csv");
    FILE *file = fopen(path.text, "we");
    ck_assert_ptr_nonnull(file);
    fputs(HEADER "\n", file);
    for (int station = 0; detector->is_forward && station < 6; station++)
        write_module(file, detector, factors, detector->r, station * M_PI, 100 + 12.5 * station);
    for (int layer = 0; !detector->is_forward && layer < 3; layer++) {
        double r = detector->r + 40 * layer;
        int count = (int)ceil(M_PI * r / detector->half_width);
        for (int i = 0; i < count; i++)
            for (int row = -4; row <= 4; row++)
                write_module(file, detector, factors, r, 2 * M_PI * i / count, 2 * row * detector->half_length);
    }
    ck_assert_int_eq(fclose(file), 0);
    return path;
}

static const char *said_of(const char *table, int status)
{
    return GBTSCTL(status, "geometry", table, "--field", "2", "--z0", "0", "--list").err;
}

static size_t count_questions(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == '?';
    return count;
}

static const struct {
    struct factors factors;
    int status;
    const char *question;
    size_t questions; // 0 for any number
} mistakes[] = {
    {{CM, 1, 1, 1}, 0, "Are the centres in cm?", 1},
    {{METRES, 1, 1, 1}, 0, "Are the centres in metres?", 1},
    {{MICROMETRES, 1, 1, 1}, 1, "from the origin. Is it in micrometres?", 1},
    {{1, CM, 1, 1}, 0, "Are the sizes in cm?", 1},
    {{1, METRES, 1, 1}, 0, "Are the sizes in metres?", 1},
    {{1, MICROMETRES, 1, 1}, 1, "Are the sizes in micrometres?", 1},
    {{1, 1, CM, 1}, 0, "Are the pitches in cm?", 1},
    {{1, 1, METRES, 1}, 1, "Are the pitches in metres?", 1},
    {{1, 1, MICROMETRES, 1}, 1, "Are the pitches in micrometres?", 1},
    {{1, 1, 1, METRES}, 0, "Are the thicknesses in metres?", 1},
    {{1, 1, 1, MICROMETRES}, 1, "at most 10 mm. Is it in micrometres?", 1},
    {{1, CM, CM, 1}, 0, "Are the sizes in cm?", 2},
    {{1, MICROMETRES, MICROMETRES, 1}, 1, "Are the pitches in micrometres?", 2},
    {{CM, CM, CM, CM}, 0, "Are the centres in cm?", 0},
    {{METRES, METRES, METRES, METRES}, 1, "Is it in metres?", 1},
};

START_TEST(a_wrong_unit_is_named)
{
    for (size_t i = 0; i < COUNT_OF(detectors); i++) {
        const char *said = said_of(write_table(&detectors[i], mistakes[_i].factors).text, mistakes[_i].status);
        ASSERT_CONTAINS(said, mistakes[_i].question);
        ck_assert_msg(!mistakes[_i].questions || count_questions(said) == mistakes[_i].questions, "%s", said);
    }
}

// 0.03 mm under small pixels is a monolithic sensor, so only a thickness that is also small for its pitch can be told.
START_TEST(a_thickness_in_cm_is_named)
{
    ASSERT_CONTAINS(said_of(write_table(&detectors[0], (struct factors){1, 1, 1, CM}).text, 0),
                    "Are the thicknesses in cm?");
}

START_TEST(runs_of_pitches_in_another_unit_are_named)
{
    struct path table =
        write_text("runs.csv", HEADER ",pitches_u\n1,30,0,0,0,1,0,0,0,1,0.2,8,32,0.1,0.1,1*200 156*100 1*200\n");
    ASSERT_CONTAINS(said_of(table.text, 1), "Are the pitches in micrometres?");
}

START_TEST(sound_detectors_get_no_question)
{
    const struct detector unusual[] = {{32, 8.4, 36, 0.01, 0.3, false}, // very fine pixels
                                       {19, 6, 10, 0.02, 0.01, false},  // a thin monolithic sensor
                                       {0.1, 10, 20, 0.05, 0.2, true}}; // a telescope in a test beam
    const struct factors none = {1, 1, 1, 1};
    for (size_t i = 0; i < COUNT_OF(detectors); i++)
        ck_assert_uint_eq(count_questions(said_of(write_table(&detectors[i], none).text, 0)), 0);
    for (size_t i = 0; i < COUNT_OF(unusual); i++)
        ck_assert_uint_eq(count_questions(said_of(write_table(&unusual[i], none).text, 0)), 0);
    ck_assert_uint_eq(count_questions(GBTSCTL(0, "geometry", "--builtin=small", "--z0=0", "--list").err), 0);
    ck_assert_uint_eq(count_questions(GBTSCTL(0, "geometry", "--builtin=inclined", "--z0=0", "--list").err), 0);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("units");
    TCase *group = test_case(suite, "units");
    tcase_add_loop_test(group, a_wrong_unit_is_named, 0, COUNT_OF(mistakes));
    tcase_add_test(group, a_thickness_in_cm_is_named);
    tcase_add_test(group, runs_of_pitches_in_another_unit_are_named);
    tcase_add_test(group, sound_detectors_get_no_question);
    return suite;
}
