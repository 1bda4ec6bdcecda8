#include <endian.h>
#include <math.h>
#include <string.h>

#include "client/toolkit/simulator/random.h"
#include "proto/cell_encoding.h"
#include "tests/support/runner.h"

enum {
    RUNS = 3000,
    LONGEST_RUN = 40,
};

// The last two have axes that take no bits, and codes beyond those of a signed integer.
static const struct compact_format formats[] = {
    {.channels0 = 336, .channels1 = 1280, .shift0 = 12, .shift1 = 21, .max_code = 4095, .scale = 0.01F},
    {.channels0 = 2, .channels1 = 1, .shift0 = 31, .shift1 = 32, .max_code = INT32_MAX, .scale = 3},
    {.channels0 = 1, .channels1 = 1, .shift0 = 32, .shift1 = 32, .max_code = UINT32_MAX, .scale = 0.5F},
};

static struct cell random_cell(const struct compact_format *format, struct random *random)
{
    float most = (float)format->max_code * format->scale;
    const float odd[] = {0, -0.0F, 1e-40F, -1, NAN, INFINITY, most, 2 * most};
    bool is_odd = random_share(random) < 0.1;
    return (struct cell){
        (uint32_t)(random_share(random) * 1.005 * format->channels0),
        (uint32_t)(random_share(random) * 1.005 * format->channels1),
        is_odd ? odd[(size_t)(random_share(random) * 8)] : (float)random_share(random) * most,
    };
}

static uint32_t expected_word(const struct compact_format *format, struct cell cell)
{
    uint64_t code = (uint64_t)fmax(round((double)cell.activation / format->scale), cell.activation > 0);
    return (uint32_t)((uint64_t)cell.channel1 << format->shift1 | (uint64_t)cell.channel0 << format->shift0 | code);
}

START_TEST(a_run_is_encoded_as_its_cells_are_up_to_the_first_fault)
{
    const struct compact_format *format = &formats[_i];
    struct random random = {1};
    size_t whole_runs = 0;
    for (size_t run = 0; run < RUNS; run++) {
        uint32_t channel0[LONGEST_RUN], channel1[LONGEST_RUN], words[LONGEST_RUN], word;
        float activation[LONGEST_RUN];
        size_t count = run % LONGEST_RUN, fitting = 0;
        enum cell_fault expected = CELL_FITS, fault;
        for (size_t i = 0; i < count; i++) {
            struct cell cell = random_cell(format, &random);
            channel0[i] = cell.channel0, channel1[i] = cell.channel1, activation[i] = cell.activation;
            if (expected == CELL_FITS && (expected = compact_encode(format, cell, &word)) == CELL_FITS)
                words[fitting++] = htole32(expected_word(format, cell));
        }
        uint8_t out[1 + sizeof words];
        ck_assert_uint_eq(compact_encode_run(*format, count, channel0, channel1, activation, out + 1, &fault), fitting);
        ck_assert(fault == expected && memcmp(out + 1, words, fitting * sizeof *words) == 0);
        whole_runs += fitting == count;
    }
    ck_assert(whole_runs > RUNS / 10 && whole_runs < RUNS * 9 / 10);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cell encoding");
    tcase_add_loop_test(test_case(suite, "runs"), a_run_is_encoded_as_its_cells_are_up_to_the_first_fault, 0,
                        COUNT_OF(formats));
    return suite;
}
