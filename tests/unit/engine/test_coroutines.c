// The shuffled lanes must themselves be able to fail: each mistake that they are there to find is made here.
#include <string.h>

#define GBTS_LANES_HEADER "tests/unit/engine/lanes/shuffled.h"
#include "kernels/device/lanes.h"
#include "tests/support/runner.h"

enum {
    SEEDS = 20
};

enum mistake {
    NO_MISTAKE,
    MISSING_BARRIER,
    COUNT_NOT_CLEARED,
    BARRIER_IN_A_BRANCH,
    EARLY_RETURN,
};

static uint32_t wrong_reads, blocks_done, last_blocks;

struct scratch {
    uint32_t written[GRID_MAX_LANES], count;
};

// Each lane reads what its neighbour wrote.
static void exchange(const void *argument, void *memory)
{
    struct scratch *scratch = memory;
    uint32_t *written = scratch->written;
    enum mistake mistake = *(const enum mistake *)argument;
    uint32_t next = (lane_index() + 1) % lane_count(), total;
    if (mistake == EARLY_RETURN && next == 0)
        return;
    if (mistake == BARRIER_IN_A_BRANCH && next == 0)
        block_barrier();
    if (mistake != COUNT_NOT_CLEARED)
        scratch->count = 0;
    block_barrier();
    atomic_add_u32(&scratch->count, 1);
    written[lane_index()] = 100 * block_index() + lane_index();
    if (mistake != MISSING_BARRIER)
        block_barrier();
    wrong_reads += written[next] != 100 * block_index() + next || scratch->count != lane_count();
    uint32_t before = block_scan(2, &total), bits = block_or(1U << next);
    wrong_reads += before != 2 * lane_index() || total != 2 * lane_count() || bits != (1U << lane_count()) - 1;
    if (block_is_last(&blocks_done))
        last_blocks += lane_index() == 0;
}

static const char *run(enum mistake mistake, uint64_t seed)
{
    wrong_reads = blocks_done = last_blocks = 0;
    return grid_run((struct grid){3, 5, seed, sizeof(struct scratch)}, exchange, &mistake);
}

START_TEST(a_right_kernel_passes)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        ck_assert(!run(NO_MISTAKE, seed) && wrong_reads == 0 && last_blocks == 1);
}
END_TEST

START_TEST(a_race_or_unset_memory_changes_the_result)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        ck_assert(!run(_i, seed) && wrong_reads > 0);
}
END_TEST

START_TEST(lanes_that_disagree_on_a_barrier_are_reported)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        const char *fault = run(_i, seed);
        ck_assert(fault && strstr(fault, "test_coroutines.c:"));
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("coroutines");
    TCase *group = test_case(suite, "coroutines");
    tcase_add_test(group, a_right_kernel_passes);
    tcase_add_loop_test(group, a_race_or_unset_memory_changes_the_result, MISSING_BARRIER, COUNT_NOT_CLEARED + 1);
    tcase_add_loop_test(group, lanes_that_disagree_on_a_barrier_are_reported, BARRIER_IN_A_BRANCH, EARLY_RETURN + 1);
    return suite;
}
