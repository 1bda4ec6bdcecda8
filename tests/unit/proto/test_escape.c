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
    ck_assert_str_eq(whole, "a\\x0ab\\x1b[0m\\x7f \\xc2\\x9b\\xc2\\x80 \xc2\xb5m \xc2");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("escape");
    tcase_add_loop_test(test_case(suite, "escape"), text_is_escaped_alike_in_pieces_of_any_size, ESCAPE_LEAST_SIZE, 64);
    return suite;
}
