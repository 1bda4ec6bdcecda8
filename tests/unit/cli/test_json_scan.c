// The one reader of JSON: which parts it gives, how it names a place, and its limits.
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "client/toolkit/detector/json_values.h"
#include "tests/support/scratch.h"

static struct failure failure;

struct ids {
    size_t count;
    uint64_t values[8];
    size_t outer[8], inner[8];
};

static bool take_id(const struct json_value *value, const size_t *indices, void *context, struct failure *cause)
{
    struct ids *ids = context;
    ck_assert_uint_lt(ids->count, COUNT_OF(ids->values));
    ids->outer[ids->count] = indices[0];
    ids->inner[ids->count] = indices[1];
    return value_id(MEMBER(value, "id"), &ids->values[ids->count++], cause);
}

static bool scan(const char *path, struct ids *ids)
{
    static const struct json_part parts[] = {{"a[].b[]", take_id}, {0}};
    *ids = (struct ids){0};
    return json_scan(byte_source_open(path, &failure), parts, ids, &failure);
}

static void assert_refused(struct path path, const char *cause)
{
    struct ids ids;
    ck_assert(!scan(path.text, &ids));
    ASSERT_CONTAINS(failure.message, cause);
}

START_TEST(parts_come_in_order_with_all_their_digits)
{
    struct path path = write_text("ids.json", "{\"b\": [{\"id\": 1}], \"a\": [{\"c\": {\"b\": [2]}, \"b\": null}, 7,"
                                              "{\"bb\": [3], \"b\": [{\"id\": 18446744073709551615, \"b\": [4]},"
                                              "{\"id\": 9223372036854775809}]}], \"x\": {\"a\": [{\"b\": [5]}]}}");
    struct ids ids;
    ASSERT_WORKS(scan(path.text, &ids));
    ck_assert_uint_eq(ids.count, 2);
    ck_assert(ids.values[0] == UINT64_MAX && ids.values[1] == (UINT64_C(1) << 63) + 1);
    ck_assert(ids.outer[1] == 2 && ids.inner[0] == 0 && ids.inner[1] == 1);
}

// The file is read in chunks of 64 KiB, and the id lies across the end of the second.
START_TEST(a_chunk_may_end_anywhere)
{
    static char text[1 << 18];
    size_t lines = (1 << 17) - 40 + 7 * _i;
    memset(text, '\n', lines);
    sprintf(text + lines, "{\"a\": [{\"b\": [{\"id\": 12345678901234567891},\n{\"id\": true}]}]}");
    struct path path = write_text("long.json", text);
    struct ids ids;
    ck_assert(!scan(path.text, &ids));
    ck_assert(ids.values[0] == UINT64_C(12345678901234567891));
    snprintf(text, sizeof text, "line %zu, a[0].b[1]: 'id' is true or false", lines + 2);
    ASSERT_CONTAINS(failure.message, text);
}

#define PART(text) "{\"a\": [{\"b\": [\n" text "]}]}"

static const struct {
    const char *text, *cause;
} faults[] = {
    {"{\"a\": [], \"c\": 1, \"a\": []}", "duplicate key 'a'"},
    {"{\"a\": [{\"b\": []}, {\"b\": [], \"b\": []}]}", "duplicate key 'b'"},
    {"", "it is empty"},
    {"{\"a\": [\n{\"b\": [{\"id\": 1", "line 2: it is not JSON: it is cut off"},
    {"{}\n{}", "line 2, column 1: it is not JSON"},
    {"{\"unread\": [1,\n  nan]}", "line 2, column 3: it is not JSON"},
    {"{\"unread\": \"\xB5m\"}", "not JSON in UTF-8"},
    {"{\"unread\": \"\xC0\xAF\"}", "not JSON in UTF-8"},
    {"{\"a\\u0000b\": 1}", "a text has a zero"},
    {PART("{\"id\": 1, \"x\": 2, \"id\": 1}"), "line 2, column 26: the object that ends here has a duplicate key 'id'"},
    {PART("{\"id\": 18446744073709551616}"), "line 2, a[0].b[0]: 'id' is 1.8446744073709552e+19, and no id of 64"},
    {PART("{\"id\": 5.764608897423772e17}"), "seems to have rounded it"},
    {PART("{\"id\": -1}"), "'id' is -1, but must be an id"},
    {PART("{\"id\": \"7\"}"), "'id' is the text \"7\""},
};

START_TEST(a_fault_is_named)
{
    assert_refused(write_text("bad.json", faults[_i].text), faults[_i].cause);
}

// The start, and then one piece over and over. The file never ends as JSON, so only a limit can refuse it in time.
static struct path write_repeated(const char *start, const char *piece, size_t mebibytes)
{
    static char block[1 << 16];
    for (size_t i = 0; i < sizeof block; i++)
        block[i] = piece[i % strlen(piece)];
    struct path path = scratch("repeated.json.gz");
    gzFile file = gzopen(path.text, "wb1");
    ck_assert_int_gt(gzputs(file, start), 0);
    for (size_t i = 0; i < (mebibytes << 20) / sizeof block; i++)
        EXPECT(gzwrite(file, block, sizeof block) == sizeof block, "cannot write");
    ck_assert_int_eq(gzclose(file), Z_OK);
    return path;
}

START_TEST(what_is_past_a_limit_is_refused)
{
    assert_refused(write_repeated("{\"x\": ", "[", 1), "nested 64 times");
    assert_refused(write_repeated("{\"x\": \"", "x", JSON_MAX_TOKEN_MIB + 1), "may have 1 MiB");
    assert_refused(write_repeated("{\"x\": ", " ", JSON_MAX_TOKEN_MIB + 1), "may have 1 MiB");
    assert_refused(write_repeated("{\"a\": [{\"b\": [[", "0,", 2 * JSON_MAX_PART_VALUES / (1 << 20) + 1),
                   "too large: what begins in line 1");
    // A sparse file. Were it read, its zeros would be another fault.
    struct path path = write_text("huge.json", "{");
    ck_assert_int_eq(truncate(path.text, ((off_t)JSON_MAX_MIB << 20) + 1), 0);
    assert_refused(path, "may have 2048 MiB");
}

START_TEST(json_is_told_from_a_table)
{
    static const char *const texts[] = {
        "{\"a\"", "\xEF\xBB\xBF\r\n\t {\r\n  \"a\"", "{}", "{", "{draft} modules\n", "cx,cy", ""};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct path path = write_text("start", texts[i]);
        struct byte_source *source = byte_source_open(path.text, &failure);
        ck_assert_msg(source && json_begins(source) == (i < 4), "%s", texts[i]);
        byte_source_close(source);
    }
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("json_scan");
    TCase *tests = test_case(suite, "json_scan");
    tcase_add_test(tests, parts_come_in_order_with_all_their_digits);
    tcase_add_loop_test(tests, a_chunk_may_end_anywhere, 0, 6);
    tcase_add_loop_test(tests, a_fault_is_named, 0, COUNT_OF(faults));
    tcase_add_test(tests, what_is_past_a_limit_is_refused);
    tcase_add_test(tests, json_is_told_from_a_table);
    return suite;
}
