// libgbts encodes cells in one pass over their columns. That must give what their words give, one by one.
#include <stdlib.h>
#include <string.h>

#include "client/lib/message/cell_column.h"
#include "client/toolkit/simulator/random.h"
#include "proto/support/vectors.h"
#include "tests/support/runner.h"

enum {
    MODULES = 40,
    MOST_CELLS = 3 * DENSE_BLOCK_CELLS + 70,
    EVENTS = 200,
};

static uint64_t module[MOST_CELLS], run_module[MOST_CELLS];
static uint32_t channel0[MOST_CELLS], channel1[MOST_CELLS], words[MOST_CELLS], run_length[MOST_CELLS];
static float activation[MOST_CELLS];

// Two designs, which take turns every few modules. A module's id is twice its index.
static const Gbts__ModuleTable *make_table(void)
{
    static Gbts__Axis axis = {.channels = 100};
    static Gbts__ModuleDesign one = {.channel0_bits = 7, .channel1_bits = 10, .activation_scale = 0.01F};
    static Gbts__ModuleDesign other = {.channel0_bits = 14, .channel1_bits = 14, .activation_scale = 0.1F};
    static Gbts__ModuleDesign *designs[] = {&one, &other};
    static uint64_t id[MODULES];
    static uint32_t design[MODULES];
    static Gbts__ModuleTable table = {.n_id = MODULES, .id = id, .design = design, .designs = designs};
    one.axis0 = one.axis1 = other.axis0 = other.axis1 = &axis;
    for (size_t i = 0; i < MODULES; i++)
        id[i] = 2 * i, design[i] = i / 3 % 2;
    return &table;
}

// Runs are of about one cell, or up to longer than a block. Some end just where a block does.
static Gbts__Event make_event(const Gbts__ModuleTable *table, size_t count, struct random *random)
{
    size_t runs = 0, index = 0, usual_length = (size_t)1 << random_bits(random) % 12;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || random_bits(random) % (i % DENSE_BLOCK_CELLS ? usual_length : 2) == 0) {
            index = (index + 1 + random_bits(random) % 12) % MODULES;
            run_module[runs] = table->id[index];
            run_length[runs++] = 0;
        }
        run_length[runs - 1]++;
        module[i] = table->id[index];
        channel0[i] = random_bits(random) % 100, channel1[i] = i / 7 % 100, activation[i] = (float)random_share(random);
        const struct compact_format format = compact_format_of(table->designs[table->design[index]]);
        compact_encode(&format, (struct cell){channel0[i], channel1[i], activation[i]}, &words[i]);
    }
    return (Gbts__Event){.n_run_module = runs,
                         .run_module = run_module,
                         .n_run_length = runs,
                         .run_length = run_length,
                         .n_compact = count,
                         .compact = words};
}

START_TEST(cells_give_the_runs_and_columns_of_their_words_or_stop_at_the_bad_one)
{
    vectors_limit(_i);
    const Gbts__ModuleTable *table = make_table();
    struct random random = {1};
    uint8_t *out = malloc(dense_most_bytes(MOST_CELLS)), *expected = malloc(dense_most_bytes(MOST_CELLS));
    for (size_t i = 0; i < EVENTS; i++) {
        size_t count = i % 8 ? 1 + random_bits(&random) % MOST_CELLS : 2 * (size_t)DENSE_BLOCK_CELLS;
        const Gbts__Event event = make_event(table, count, &random);
        const struct cells fresh = {count, module, channel0, channel1, activation, .encoded = 0};
        struct cells cells = fresh;
        Gbts__Event found = {0};
        size_t size = cell_column_dense(&cells, table, &found, out);
        ck_assert(size == dense_encode(table, &event, expected) && memcmp(out, expected, size) == 0);
        ck_assert(cell_column_find_runs(&cells, &found) && found.n_run_module == event.n_run_module);
        ck_assert_mem_eq(found.run_module, run_module, found.n_run_module * sizeof *run_module);
        ck_assert_mem_eq(found.run_length, run_length, found.n_run_module * sizeof *run_length);
        ck_assert(cell_column_compact(&cells, table, &found, out) == 4 * count && memcmp(out, words, 4 * count) == 0);
        free(found.run_module), free(found.run_length);

        size_t bad = i % 8 ? random_bits(&random) % count : DENSE_BLOCK_CELLS;
        bool is_unknown = i % 3 == 0;
        module[bad] |= is_unknown;
        channel0[bad] = 100;
        cells = fresh, found = (Gbts__Event){0};
        ck_assert(cell_column_dense(&cells, table, &found, out) == 0 && cells.encoded == bad);
        ck_assert(cell_column_find_runs(&cells, &found));
        ck_assert(cell_column_compact(&cells, table, &found, out) == 0 && cells.encoded == bad);
        ASSERT_CONTAINS(cells.cause, is_unknown ? "the module is unknown" : "channel0 is out of range");
        free(found.run_module), free(found.run_length);
    }
    free(out), free(expected);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cell column");
    tcase_add_loop_test(test_case(suite, "one pass"),
                        cells_give_the_runs_and_columns_of_their_words_or_stop_at_the_bad_one, 0, VECTOR_KINDS);
    return suite;
}
