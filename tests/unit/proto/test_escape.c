#include <stdio.h>
#include <string.h>

#include "proto/support/escape.h"
#include "tests/support/runner.h"

// No size of piece may cut a control character in two, which would let its halves through.
START_TEST(text_is_escaped_alike_in_pieces_of_any_size)
{
    const char *text = "a\nb\x1b[0m\x7f \xc2\x9b\xc2\x80 \xc2\xb5m \xc2";
    char whole[128] = "", piece[64];
    while (*text) {
        text = escape_controls(text, piece, (size_t)_i);
        ck_assert(*piece && strlen(piece) < (size_t)_i);
        snprintf(whole + strlen(whole), sizeof whole - strlen(whole), "%s", piece);
    }
    ck_assert_str_eq(whole, "a\\x0ab\\x1b[0m\\x7f \\xc2\\x9b\\xc2\\x80 \xc2\xb5m \\xc2");
}
END_TEST

static const struct {
    const char *text, *escaped;
} strings[] = {
    {"Z\xc3\xbcrich\n\xe2\x82\xac \xf0\x9f\x98\x80", "Z\xc3\xbcrich\n\xe2\x82\xac \xf0\x9f\x98\x80"},
    {"Z\xfcrich", "Z\\xfcrich"},                  // Latin-1
    {"\xe2\x82", "\\xe2\\x82"},                   // cut short
    {"\xc0\xaf", "\\xc0\\xaf"},                   // longer than it need be
    {"\xed\xa0\x80", "\\xed\\xa0\\x80"},          // a surrogate
    {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"}, // past U+10FFFF
};

START_TEST(any_text_becomes_utf8_wherever_it_is_cut)
{
    char out[ESCAPED_SIZE(32)];
    for (size_t size = ESCAPE_LEAST_SIZE; size <= ESCAPED_SIZE(strlen(strings[_i].text)); size++)
        ck_assert(text_is_utf8(escape_to_utf8(strings[_i].text, out, size)));
    ck_assert_str_eq(out, strings[_i].escaped);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("escape");
    TCase *group = test_case(suite, "escape");
    tcase_add_loop_test(group, any_text_becomes_utf8_wherever_it_is_cut, 0, COUNT_OF(strings));
    tcase_add_loop_test(group, text_is_escaped_alike_in_pieces_of_any_size, ESCAPE_LEAST_SIZE, 64);
    return suite;
}
