// Text stays text in a picture, and a plot's points stand where its axes say.
#include <math.h>
#include <stdlib.h>

#include "client/toolkit/picture/plot.h"
#include "client/toolkit/picture/svg.h"
#include "tests/support/scratch.h"

#define BAD "&#xfffd;"

static char *text;
static size_t size;
static FILE *file;

static void set_up(void)
{
    file = open_memstream(&text, &size);
    ck_assert_ptr_nonnull(file);
}

static void tear_down(void)
{
    fclose(file);
    free(text);
}

static const struct {
    const char *given, *written;
} texts[] = {
    {"pT < 2 & \"z\" > 'a'", "pT &#60; 2 &#38; &#34;z&#34; &#62; &#39;a&#39;"},
    {"µm η → 𝜑", "µm η → 𝜑"},
    {"a\nb\x1b\x7f", "a" BAD "b" BAD BAD},
    {"\xb5m", BAD "m"},                    // Latin-1
    {"\xe2\x86", BAD BAD},                 // cut off
    {"\xc0\xbc", BAD BAD},                 // a long form of <
    {"\xed\xa0\x80", BAD BAD BAD},         // a surrogate
    {"\xef\xbf\xbf", BAD BAD BAD},         // XML has no U+FFFF
    {"\xf4\x90\x80\x80", BAD BAD BAD BAD}, // beyond Unicode
};

START_TEST(text_stays_text)
{
    svg_begin(file, 10, 10, texts[_i].given);
    svg_text(file, (struct svg_point){0, 0}, (struct svg_font){10, SVG_START, false}, texts[_i].given);
    svg_circle(file, (struct svg_point){0, 0}, 1, texts[_i].given, "none");
    ck_assert_int_eq(fflush(file), 0);
    static const char *const settings[][2] = {{"<title>", "</title>"}, {"\">", "</text>"}, {"stroke=\"", "\" fill"}};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        char expected[200];
        snprintf(expected, sizeof expected, "%s%s%s", settings[i][0], texts[_i].written, settings[i][1]);
        ASSERT_CONTAINS(text, expected);
    }
}

static void draw(bool logarithmic, size_t count, const struct plot_point *points)
{
    struct plot plot = {"x", "y", logarithmic, .series = {{.count = count}}};
    memcpy(plot.series[0].points, points, count * sizeof *points);
    plot_page_write(file, &(struct plot_page){"title", "caption", 1, 1, &plot});
    ck_assert_int_eq(fflush(file), 0);
}

// An attribute of the element that holds the mark.
static double attribute_at(const char *mark, const char *name)
{
    const char *at = strstr(text, mark);
    ck_assert_msg(at, "there is no %s", mark);
    while (*at != '<')
        at--;
    return strtod(strstr(at, name) + strlen(name), NULL);
}

START_TEST(a_point_stands_at_its_ticks)
{
    const struct plot_point points[] = {{_i ? 5 : 9, _i ? 20 : 11, 0.25, 0.1, 0.3}, {4, 5, 0.2, 0.2, 0.2}};
    draw(_i, 2, points);
    ck_assert_double_eq_tol(attribute_at("<circle", "cx=\""), attribute_at(">10<", " x=\""), 0.11);
    double baseline = attribute_at(">0.25<", " y=\"");
    ck_assert_double_eq_tol(attribute_at("<circle", "cy=\""), baseline - 4, 0.11);
    ck_assert_double_lt(attribute_at(">0.3<", " y=\""), baseline);
}

START_TEST(a_flat_series_has_axes)
{
    static const double values[] = {0, 1, -3e-7, 1e60, 1e-300};
    draw(false, 1, &(struct plot_point){0, 1, values[_i], values[_i], values[_i]});
    ck_assert(!strstr(text, "nan") && !strstr(text, "inf"));
    ck_assert_double_eq_tol(attribute_at("<circle", "cy=\""), 160, 90);
}

START_TEST(an_empty_plot_says_so)
{
    draw(true, 0, &(struct plot_point){0});
    ASSERT_CONTAINS(text, "too few entries");
    ASSERT_CONTAINS(text, "</svg>");
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("picture");
    TCase *group = test_case(suite, "picture");
    tcase_add_checked_fixture(group, set_up, tear_down);
    tcase_add_loop_test(group, text_stays_text, 0, COUNT_OF(texts));
    tcase_add_loop_test(group, a_point_stands_at_its_ticks, 0, 2);
    tcase_add_loop_test(group, a_flat_series_has_axes, 0, 5);
    tcase_add_test(group, an_empty_plot_says_so);
    return suite;
}
