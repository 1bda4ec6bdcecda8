// A key file gives its very keys, or is refused by name and line. Files of every format version stay readable.
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/keys.h"
#include "tests/support/scratch.h"

// The secret is the bytes 0 to 31.
#define SECRET "tests/data/format-1.secret"
#define PUBLIC "tests/data/format-1.public"
#define ZEROS "0000000000000000000000000000000000000000"
#define LINE "gbts-public-key 1 " ZEROS

static struct failure failure;

START_TEST(format_1_keeps_its_meaning)
{
    struct key_pair pair;
    struct key key;
    ASSERT_WORKS(key_read_secret(SECRET, &pair, &failure));
    ASSERT_WORKS(key_read_public(PUBLIC, &key, &failure));
    for (int i = 0; i < KEY_BYTES; i++)
        ck_assert_int_eq(pair.secret.bytes[i], i);
    ck_assert_mem_eq(key.bytes, pair.public_key.bytes, KEY_BYTES);
}

START_TEST(a_new_pair_is_private_and_replaces_nothing)
{
    struct key made, again;
    struct key_pair pair;
    struct stat status;
    umask(0);
    ASSERT_WORKS(key_files_create(scratch("new\nline").text, &made, &failure));
    ck_assert(!key_files_create(scratch("new\nline").text, &again, &failure));
    ASSERT_CONTAINS(failure.message, "never replaced");
    ASSERT_WORKS(key_read_secret(scratch("new\nline.secret").text, &pair, &failure));
    ck_assert_mem_eq(made.bytes, pair.public_key.bytes, KEY_BYTES);
    ck_assert_int_eq(stat(scratch("new\nline.secret").text, &status), 0);
    ck_assert_int_eq(status.st_mode & 0777, 0600);

    write_text("half.public", "");
    ck_assert(!key_files_create(scratch("half").text, &again, &failure));
    ck_assert_int_ne(access(scratch("half.secret").text, F_OK), 0);
}

START_TEST(a_list_is_files_joined_as_people_save_them)
{
    char *line = read_bytes(PUBLIC, NULL), text[512];
    snprintf(text, sizeof text, "\xef\xbb\xbf# nodes\r\n\r\n%s\xef\xbb\xbf \t" LINE "\tnode 2\r" LINE, line);
    free(line);
    struct key_list list;
    struct key key;
    ASSERT_WORKS(key_list_read(write_text("list", text).text, &list, &failure));
    ASSERT_WORKS(key_read_public(PUBLIC, &key, &failure));
    ck_assert(list.count == 3 && key_list_has(&list, key.bytes) && key_list_has(&list, (struct key){0}.bytes));
    key.bytes[KEY_BYTES - 1] ^= 1;
    ck_assert(!key_list_has(&list, key.bytes));
    key_list_free(&list);
}

static const struct {
    const char *text, *cause;
} bad[] = {
    {"", "holds no key"},
    {"# " LINE "\n", "holds no key"},
    {"\r\n" ZEROS, "line 2: it does not start with"},
    {"gbts-secret-key 1 " ZEROS, "it is a secret key"},
    {"gbts-public-key 2 " ZEROS, "newer gbts"},
    {"gbts-public-key 1", "cut off"},
    {LINE "0", "damaged"},
    {"gbts-public-key 1 #####00000000000000000000000000000000000", "damaged"},
    {"gbts-public-key 1 \xc3\xa9\"0000000000000000000000000000000000000", "damaged"},
    {LINE " node" LINE, "second key"},
    {LINE "\n" LINE, "holds 2 keys"},
};

START_TEST(a_bad_file_is_refused_and_never_quoted)
{
    struct key key;
    struct path path = write_text("bad.public", bad[_i].text);
    ck_assert(!key_read_public(path.text, &key, &failure));
    ASSERT_CONTAINS(failure.message, path.text);
    ASSERT_CONTAINS(failure.message, bad[_i].cause);
    ck_assert_ptr_null(strstr(failure.message, ZEROS));
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("keys");
    TCase *group = test_case(suite, "keys");
    tcase_add_test(group, format_1_keeps_its_meaning);
    tcase_add_test(group, a_new_pair_is_private_and_replaces_nothing);
    tcase_add_test(group, a_list_is_files_joined_as_people_save_them);
    tcase_add_loop_test(group, a_bad_file_is_refused_and_never_quoted, 0, COUNT_OF(bad));
    return suite;
}
