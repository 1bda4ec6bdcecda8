// The code that combines the values of a GPU's lanes, with wavefronts of 64. In this program the shuffled lanes use it.
#include <stdlib.h>
#include <string.h>

#include "kernels/device/lanes.h"
#include "tests/unit/engine/engine_fixture.h"

enum {
    BLOCKS = 2
};

static struct {
    uint32_t wrong, sum, most, next, taken[BLOCKS * GRID_MAX_LANES];
    uint64_t wide_sum;
} seen;

static void combine(const void *argument, void *scratch)
{
    (void)argument, (void)scratch;
    uint32_t lane = lane_index(), lanes = lane_count(), total;
    uint32_t before = block_scan(lane, &total);
    seen.wrong += before != lane * (lane - 1) / 2 || total != lanes * (lanes - 1) / 2;
    uint64_t sum = block_sum(UINT32_MAX + (uint64_t)lane);
    uint32_t bits = block_or(lane == 40 ? 1 : lane + 1 == lanes ? 2 : 0);
    seen.wrong += sum != (uint64_t)lanes * UINT32_MAX + total || bits != 3;
    lanes_add_u32(&seen.sum, lane);
    lanes_add_u64(&seen.wide_sum, 1);
    lanes_max_u32(&seen.most, lane);
    uint32_t place = atomic_next(&seen.next);
    seen.taken[place % COUNT_OF(seen.taken)]++;
}

START_TEST(every_lane_of_a_wavefront_counts)
{
    uint32_t lanes = (uint32_t)_i * WARP_LANES;
    for (uint64_t seed = 0; seed < 20; seed++) {
        memset(&seen, 0, sizeof seen);
        const char *fault = grid_run((struct grid){BLOCKS, lanes, seed, 0}, combine, NULL);
        EXPECT(!fault && seen.wrong == 0, "%s", fault ? fault : "a block's value is wrong");
        ck_assert(seen.sum == BLOCKS * lanes * (lanes - 1) / 2 && seen.wide_sum == (uint64_t)BLOCKS * lanes);
        ck_assert(seen.most == lanes - 1 && seen.next == BLOCKS * lanes);
        for (uint32_t place = 0; place < BLOCKS * lanes; place++)
            EXPECT(seen.taken[place] == 1, "place %u was given out %u times", place, seen.taken[place]);
    }
}
END_TEST

static void leave_half_out(const void *argument, void *scratch)
{
    (void)argument, (void)scratch;
    if (lane_index() < 32)
        lanes_add_u32(&seen.sum, 1);
}

START_TEST(half_a_wavefront_is_reported)
{
    const char *fault = grid_run((struct grid){1, WARP_LANES, 0, 0}, leave_half_out, NULL);
    ck_assert(fault && strstr(fault, "never come"));
}
END_TEST

START_TEST(the_stages_give_the_same_bytes)
{
    struct engine_fixture cpu = engine_fixture_open(ON_CPU, (struct setup){0});
    struct engine_fixture lanes = engine_fixture_open(ON_LANES, (struct setup){0});
    struct event_cells cells = sample_collisions(20, 1);
    struct input input = {.cells = &cells, .dense = _i};
    input.options = (struct engine_options){
        .with_cells = true, .with_vertices = true, .min_hits = 3, .near_vertices = 3, .min_pt = 400, .max_d0 = 10};
    struct snapshot *expected = engine_fixture_snapshot(&cpu, input);
    const struct engine_result result = engine_fixture_result(&lanes, input);
    ck_assert(result.seeds.count > 100 && snapshot_matches(expected, &result));
    free(expected);
    event_cells_free(&cells);
    engine_fixture_close(&lanes);
    engine_fixture_close(&cpu);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("wavefronts");
    TCase *group = test_case(suite, "wavefronts");
    tcase_add_loop_test(group, every_lane_of_a_wavefront_counts, 1, 1 + GRID_MAX_LANES / GRID_WARP_LANES);
    tcase_add_test(group, half_a_wavefront_is_reported);
    tcase_add_loop_test(group, the_stages_give_the_same_bytes, 0, 2);
    return suite;
}
