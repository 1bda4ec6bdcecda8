// Tables as people save them give the right values, or a message with file, line and cause.
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "client/toolkit/files/lines.h"
#include "client/toolkit/files/table.h"
#include "client/toolkit/simulator/random.h"
#include "tests/support/scratch.h"

static const struct table_column columns[] = {{"hit_id", NULL, true}, {"value", "activation", true}};

struct content {
    size_t rows;
    uint64_t id_sum;
    double value_sum;
};

static bool read_table(const char *path, struct content *content, struct failure *failure)
{
    *content = (struct content){0};
    struct table *table = table_open(path, columns, COUNT_OF(columns), failure);
    for (; table_next(table); content->rows++) {
        content->id_sum += table_integer(table, 0, UINT64_MAX);
        content->value_sum += table_number(table, 1);
    }
    return table_close(table);
}

static const char *const alike[] = {
    "hit_id,value\n7,1.125\n1000,-0.5\n",
    "hit_id,value\n7,1.125\n1000,-0.5",
    "\xef\xbb\xbf\"hit_id\",\"value\"\r\n\"7\",\"1.125\"\r\n\"1000\",\"-0.5\"\r\n",
    "hit_id,value\r7,1.125\r1000,-0.5\r",
    "hit_id\tnote\tvalue\n7\t\t1.125\n1000\ta, b\t-0.5\n",
    "hit_id\tvalue\n7\t1,125\n1000\t-0,5\n",
    "sep=;\nhit_id;value\n7;1,125\n1000;-0,5\n",
    "hit_id,value\n7,\"1,125\"\n1000,\"-0,5\"\n",
    "hit_id;value\n7;1.125\n1000;-0.5\n",
    "hit_id|value\n7|1.125\n1000|-0.5\n",
    "Note, Activation , Hit ID\n\"two\nlines, \"\"quoted\"\"\", 1.125 , 7\n,-5e-1,+1000\n",
    "Run 12, \"cells\n2024\n\n,,\nhit_id,value,\n\n7,1.125,\n,,\n# a remark\n1000,-0.5,\n\n",
    "hit_id,value\n7.000000e+00,1.125\n1.000E+03,-0.5\n",
    "hit_id,value\n7E+00,1.125\n1000,-0.5\n",
    "note,hit_id,value\n# 1 is hot,7,1.125\n# a remark\n,1000,-0.5\n",
    "# hit_id,value\n7.0,1.125\n1000.0,-.5\n",
};

START_TEST(saved_forms_read_alike)
{
    struct failure failure;
    struct content content;
    struct path path = write_text("table.csv", alike[_i]);
    ASSERT_WORKS(read_table(path.text, &content, &failure));
    ck_assert_uint_eq(content.rows, 2);
    ck_assert_uint_eq(content.id_sum, 1007);
    ck_assert_double_eq(content.value_sum, 0.625);
}

static const struct {
    const char *text, *message;
} faults[] = {
    {"", "table.csv: it is empty"},
    {"7,1.5\n", "table.csv: it has no header"},
    {"title\nhit_id,vaule\n7,1\n", "table.csv: line 2: the header has no column value or activation"},
    {"hit_id,value,activation\n7,1,2\n", "line 1: the header has two columns for value"},
    {"6,1.5\nhit_id,value\n7,1\n", "line 2: this is the header, but line 1 above it holds numbers"},
    {"hit_id,value\r\n\r\n7,1,5\r\n", "line 3: the header has 2 fields, but this row has 3"},
    {"hit_id,value,note\n7,1,a\n8,0.2", "line 3: the header has 3 fields, but this row has 2"},
    {"hit_id,activation\n7,\n", "line 2: activation is empty"},
    {"hit_id,value\n7,1.5 mm\n", "line 2: value is '1.5 mm', not a number"},
    {"hit_id,value\n7,nan\n", "line 2: value is 'nan', not a finite number"},
    {"hit_id,value\n7,1e999\n", "not a finite number"},
    {"hit_id,value\n#N/A,1\n", "line 2: hit_id is '#N/A'"},
    {"hit_id,value\n-1,1\n", "hit_id is '-1', not a whole number"},
    {"hit_id,value\n1.60E+03,1\n", "hit_id is '1.60E+03'"},
    {"hit_id,value\n1.75E+01,1\n", "hit_id is '1.75E+01'"},
    {"hit_id,value\n7.5,1\n", "hit_id is '7.5'"},
    {"hit_id;value\n7.000;1\n", "hit_id is '7.000'"},
    {"hit_id,value\n5.76461E+17,1\n", "hit_id is '5.76461E+17'"},
    {"hit_id,value\n576460889742377216.0,1\n", "not a whole number"},
    {"hit_id,value\n18446744073709551616,1\n", "can be at most 18446744073709551615"},
    {"hit_id;value\n7;0,5\n8;1.500\n", "line 3: value is '1.500', but a number on line 2 has a comma"},
    {"hit_id;value\n7;1.234,5\n", "line 2: value is '1.234,5', not a number"},
    {"hit_id,value\n7,2\n8,\"1,500\"\n", "line 3: the comma in a number could mark decimals or thousands"},
    {"hit_id;value\n7;800\n8;1.500\n", "line 3: between semicolons, the point in a number could mark"},
    {"hit_id,value,note\n7,1,\"open\n8,2,x\n", "line 2: a quote is never closed"},
    {"hit_id,value,note\n7,1,5\" wide\n", "line 2: a quote stands in the middle"},
};

START_TEST(faults_are_named)
{
    struct failure failure;
    struct content content;
    struct path path = write_text("table.csv", faults[_i].text);
    ck_assert(!read_table(path.text, &content, &failure));
    ASSERT_CONTAINS(failure.message, faults[_i].message);
}

static void assert_refused(struct path path, const char *cause)
{
    struct failure failure;
    struct content content;
    ck_assert(!read_table(path.text, &content, &failure));
    ASSERT_CONTAINS(failure.message, path.text);
    ASSERT_CONTAINS(failure.message, cause);
}

START_TEST(what_is_no_table_is_named)
{
    assert_refused(scratch("absent.csv"), "No such file");
    assert_refused(scratch("."), "Is a directory");
    assert_refused(write_bytes("wide.csv", "\xff\xfeh\0i\0", 6), "UTF-16");
    char *endless = malloc(MAX_LINE_BYTES + 1);
    ck_assert_ptr_nonnull(endless);
    memset(endless, 'x', MAX_LINE_BYTES + 1);
    assert_refused(write_bytes("endless.csv", endless, MAX_LINE_BYTES + 1), "line 1 is longer than");
    free(endless);
}

// Rows of 8 bytes after headers of 8 lengths put the end of the reader's buffer at every place in a row.
START_TEST(rows_survive_the_buffers_end)
{
    const int rows = MAX_LINE_BYTES / 8 + 100;
    struct path path = scratch("long.csv.gz");
    gzFile file = gzopen(path.text, "wb1");
    gzprintf(file, "hit_id,value%*s\r\n", _i, "");
    for (int row = 0; row < rows; row++)
        gzputs(file, "12,0.5\r\n");
    gzputs(file, "x,1\r\n");
    ck_assert_int_eq(gzclose(file), Z_OK);

    struct failure failure;
    struct content content;
    char place[32];
    ck_assert(!read_table(path.text, &content, &failure));
    snprintf(place, sizeof place, "line %d:", rows + 2);
    ASSERT_CONTAINS(failure.message, place);
    ck_assert_uint_eq(content.id_sum, 12 * rows);
}

START_TEST(gzip_must_be_whole)
{
    struct path path = scratch("whole.csv.gz");
    gzFile file = gzopen(path.text, "wb");
    gzputs(file, alike[0]);
    ck_assert_int_eq(gzclose(file), Z_OK);
    size_t size;
    char *bytes = read_bytes(path.text, &size);
    for (size_t kept = 2; kept < size; kept++)
        assert_refused(write_bytes("cut.csv.gz", bytes, kept), "cut off");
    bytes[size - 6] ^= 1;
    assert_refused(write_bytes("damaged.csv.gz", bytes, size), "damaged");
    free(bytes);
}

static void append_to(const char *path, const char *mode, const char *bytes, int size)
{
    gzFile file = gzopen(path, mode);
    ck_assert(file && gzwrite(file, bytes, size) == size && gzclose(file) == Z_OK);
}

START_TEST(nothing_after_gzip_is_dropped)
{
    struct path path = scratch("joined.csv.gz");
    append_to(path.text, "wb", alike[0], (int)strlen(alike[0]));
    append_to(path.text, "ab", "3,1\n", 4);
    append_to(path.text, "abT", "\0\0\0\r\n", 5);
    struct failure failure;
    struct content content;
    ASSERT_WORKS(read_table(path.text, &content, &failure));
    ck_assert_uint_eq(content.id_sum, 1010);
    append_to(path.text, "abT", "4,1\n", 4);
    assert_refused(path, "followed by other data");
}

START_TEST(any_damage_ends_in_rows_or_a_message)
{
    static const char alphabet[] = ",;\t\"\n\r.#0 e-";
    struct random random = random_stream(1, 0);
    for (int round = 0; round < 1000; round++) {
        char text[128];
        size_t size = snprintf(text, sizeof text, "%s", alike[round % COUNT_OF(alike)]);
        for (int i = 0; i < 3; i++) {
            size_t place = random_bits(&random) % size;
            text[place] = alphabet[random_bits(&random) % sizeof alphabet];
        }
        struct failure failure = {""};
        struct content content;
        struct path path = write_bytes("damaged.csv", text, size);
        bool ok = read_table(path.text, &content, &failure);
        ck_assert(ok ? failure.message[0] == '\0' : strstr(failure.message, path.text) == failure.message);
    }
}

START_TEST(reading_stops_at_the_limit_on_rows)
{
    static const struct table_column column = {"a", NULL, true};
    struct failure failure;
    struct path path = write_text("rows", "a\n1\n\n2\n3\n4\n");
    struct table *table = table_open(path.text, &column, 1, &failure);
    table_limit_rows(table, 2);
    ck_assert(table_next(table) && table_next(table) && !table_next(table) && !table_close(table));
    ASSERT_CONTAINS(failure.message, "line 5: too large: such a table may have 2 rows");
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("table");
    TCase *group = test_case(suite, "table");
    tcase_add_loop_test(group, saved_forms_read_alike, 0, COUNT_OF(alike));
    tcase_add_loop_test(group, faults_are_named, 0, COUNT_OF(faults));
    tcase_add_test(group, what_is_no_table_is_named);
    tcase_add_loop_test(group, rows_survive_the_buffers_end, 0, 8);
    tcase_add_test(group, gzip_must_be_whole);
    tcase_add_test(group, nothing_after_gzip_is_dropped);
    tcase_add_test(group, any_damage_ends_in_rows_or_a_message);
    tcase_add_test(group, reading_stops_at_the_limit_on_rows);
    return suite;
}
