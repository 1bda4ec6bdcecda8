// The decoding of the dense form. Run on CUDA under compute-sanitizer, this shows that no bad column is read past.
#include "proto/dense.h"
#include "tests/unit/engine/mixed_batch.h"

struct dense_test {
    struct mixed_batch mixed;
    struct event_cells cells;
    struct input input;
    struct engine_event *event;
    uint32_t *words, *directory, blocks; // of its column
};

static void open_test(struct dense_test *test, int back_end, const char *settings)
{
    mixed_batch_open(&test->mixed, back_end, settings);
    test->cells = sample_collisions(2, 7);
    ck_assert(feed_sort_cells(&test->cells));
    ck_assert_uint_gt(test->cells.count, (size_t)3 * DENSE_BLOCK_CELLS);
    test->input = (struct input){&test->cells, .compact = true, .dense = true, .options.clusters_only = true};
}

static void close_test(struct dense_test *test)
{
    event_cells_free(&test->cells);
    mixed_batch_close(&test->mixed);
}

static void load(struct dense_test *test)
{
    test->event = mixed_batch_load(&test->mixed, test->input);
    test->words = (uint32_t *)test->event->dense.data;
    test->blocks = dense_divide_up(test->words[0], DENSE_BLOCK_CELLS);
    test->directory = test->words + test->event->dense.length - (size_t)DENSE_ENTRY_WORDS * test->blocks;
}

static void misalign(struct dense_test *test, size_t by)
{
    size_t bytes = test->event->dense.length * sizeof(uint32_t);
    char *moved = engine_slot_take_input(test->mixed.fixture.slot, bytes + by);
    ck_assert(moved);
    test->event->dense.data = memcpy(moved + by, test->words, bytes);
}

static void expect_refusal(struct dense_test *test, enum engine_status status, const char *words)
{
    struct engine_result result = mixed_batch_run(&test->mixed);
    expect_failure(&result, status, words);
    load(test);
}

START_TEST(any_count_at_any_alignment_gives_the_compact_result)
{
    struct dense_test test;
    open_test(&test, _i, NULL);
    const size_t counts[] = {0, 1, 15, 16, 17, 1023, 1024, 1025, 2048, test.cells.count};
    test.input.options.with_cells = true;
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        test.cells.count = counts[i];
        test.input.dense = false;
        struct snapshot *expected = engine_fixture_snapshot(&test.mixed.fixture, test.input);
        test.input.dense = true;
        for (size_t by = 0; by < 4; by++) {
            load(&test);
            misalign(&test, by);
            struct engine_result result = mixed_batch_run(&test.mixed);
            EXPECT(snapshot_matches(expected, &result), "%zu cells differ at byte %zu: %s", counts[i], by,
                   result.message);
        }
        free(expected);
    }
    close_test(&test);
}
END_TEST

START_TEST(each_fault_is_named)
{
    struct dense_test test;
    open_test(&test, _i, "max-cells=20000");
    load(&test);
    test.words[0] = UINT32_MAX;
    expect_refusal(&test, ENGINE_BAD_EVENT, "words cannot hold 4294967295 cells");
    test.words[0] = 0;
    expect_refusal(&test, ENGINE_BAD_EVENT, "words cannot hold 0 cells");
    test.words[0] = 20001;
    expect_refusal(&test, ENGINE_TOO_LARGE, "20001 cells, but max-cells is 20000");
    test.words[0]--;
    expect_refusal(&test, ENGINE_BAD_EVENT, "the runs hold");
    test.event->compact = test.event->dense;
    expect_refusal(&test, ENGINE_BAD_EVENT, "both the dense and another form");
    test.event->dense.length--;
    expect_refusal(&test, ENGINE_BAD_EVENT, "malformed at block 0");

    uint32_t *second = test.directory + DENSE_ENTRY_WORDS;
    const uint32_t ends[] = {0, test.directory[0], (uint32_t)test.event->dense.length, UINT32_MAX};
    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++) {
        second[0] = ends[i];
        expect_refusal(&test, ENGINE_BAD_EVENT, "block 1: its end in the directory is out of place");
    }
    for (int change = -1; change <= 1; change += 2) {
        second[0] += (uint32_t)change;
        expect_refusal(&test, ENGINE_BAD_EVENT, "block 1: its length is not what its tags need");
    }
    for (size_t byte = 0; byte < 8; byte++) {
        ((uint8_t *)&second[1])[byte] = 33;
        second[DENSE_ENTRY_WORDS] = 0; // a later fault does not count
        expect_refusal(&test, ENGINE_BAD_EVENT, "block 1: its shifts and widths");
    }
    memset(test.words + 1, 0xff, DENSE_BLOCK_CELLS / DENSE_GROUP_CELLS * sizeof(uint32_t));
    expect_refusal(&test, ENGINE_BAD_EVENT, "block 0: its length");
    close_test(&test);
}
END_TEST

// The same words give the same result, or name the same bad cell.
static void expect_what_the_host_decodes(struct dense_test *test, const struct engine_result *result, size_t *outcomes)
{
    struct engine_column given = test->event->dense;
    struct dense_column column;
    struct failure failure;
    uint32_t *words = feed_column(test->mixed.fixture.slot, &test->event->compact, NULL, test->cells.count, 4);
    ck_assert(words && dense_open(&column, given.data, given.length, &failure));
    if (!dense_decode(column, words, &failure)) {
        expect_failure(result, ENGINE_BAD_EVENT, failure.message);
        outcomes[0]++;
        return;
    }
    struct snapshot *dense = snapshot_take(result);
    test->event->dense.length = 0;
    struct engine_result compact = mixed_batch_run(&test->mixed);
    ck_assert_str_eq(result->message, compact.message);
    ck_assert(compact.status != ENGINE_OK || snapshot_matches(dense, &compact));
    outcomes[compact.status == ENGINE_OK ? 1 : 2]++;
    free(dense);
}

START_TEST(a_damaged_column_is_read_as_the_host_reads_it)
{
    struct dense_test test;
    open_test(&test, _i, NULL);
    struct random random = {3};
    size_t outcomes[3] = {0};
    for (size_t round = 0; round < 48; round++) {
        load(&test);
        uint32_t *from = round % 3 ? test.words + 1 : test.directory;
        size_t words = (size_t)(test.words + test.event->dense.length - from);
        from[random_bits(&random) % words] ^= round % 2 ? (uint32_t)random_bits(&random) : 1U << round / 2;
        misalign(&test, round % 4);
        struct engine_result result = mixed_batch_run(&test.mixed);
        expect_what_the_host_decodes(&test, &result, outcomes);
    }
    EXPECT(outcomes[0] && outcomes[1] && outcomes[2], "malformed: %zu, good: %zu, with a bad cell: %zu", outcomes[0],
           outcomes[1], outcomes[2]);
    close_test(&test);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("dense");
    TCase *group = test_case(suite, "dense");
    add_on_back_ends(group, any_count_at_any_alignment_gives_the_compact_result);
    add_on_back_ends(group, each_fault_is_named);
    add_on_back_ends(group, a_damaged_column_is_read_as_the_host_reads_it);
    return suite;
}
