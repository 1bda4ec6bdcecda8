#include <endian.h>
#include <math.h>
#include <string.h>

#include "client/toolkit/simulator/random.h"
#include "proto/cell_encoding.h"
#include "proto/support/vectors.h"
#include "tests/support/runner.h"

enum {
    RUNS = 3000,
    LONGEST_RUN = 40,
};

// The last two have axes that take no bits, and codes beyond those of a signed integer.
static const struct compact_format formats[] = {
    {.channels0 = 336, .channels1 = 1280, .shift0 = 12, .shift1 = 21, .max_code = 4095, .scale = 0.01F},
    {.channels0 = 336, .channels1 = 1280, .shift0 = 4, .shift1 = 16, .max_code = 15, .scale = 0.03F, .saturates = true},
    {.channels0 = 512, .channels1 = 1024, .shift0 = 1, .shift1 = 16, .max_code = 1, .scale = 1, .saturates = true},
    {.channels0 = 2, .channels1 = 2, .shift0 = 30, .shift1 = 31, .max_code = INT32_MAX / 2, .scale = 3},
    {.channels0 = 2, .channels1 = 1, .shift0 = 31, .shift1 = 32, .max_code = INT32_MAX, .scale = 3},
    {.channels0 = 1, .channels1 = 1, .shift0 = 32, .shift1 = 32, .max_code = UINT32_MAX, .scale = 0.5F},
};

static struct cell random_cell(const struct compact_format *format, struct random *random)
{
    float most = (float)format->max_code * format->scale;
    const float odd[] = {0, -0.0F, 1e-40F, -1, NAN, INFINITY, most, 2 * most, 3e38F, most - format->scale / 2};
    bool is_odd = random_share(random) < 0.1;
    return (struct cell){
        (uint32_t)(random_share(random) * 1.005 * format->channels0),
        (uint32_t)(random_share(random) * 1.005 * format->channels1),
        is_odd ? odd[(size_t)(random_bits(random) % COUNT_OF(odd))] : (float)random_share(random) * most,
    };
}

static double nearest_code(const struct compact_format *format, struct cell cell)
{
    return fmax(round((double)cell.activation / format->scale), cell.activation > 0);
}

static uint32_t expected_word(const struct compact_format *format, struct cell cell)
{
    uint64_t code = (uint64_t)fmin(nearest_code(format, cell), format->max_code);
    return (uint32_t)((uint64_t)cell.channel1 << format->shift1 | (uint64_t)cell.channel0 << format->shift0 | code);
}

START_TEST(a_run_is_encoded_as_its_cells_are_up_to_the_first_fault)
{
    const struct compact_format *format = &formats[_i / 2];
    vectors_limit(_i % 2 ? VECTORS_NONE : VECTORS_WIDE);
    struct random random = {1};
    size_t whole_runs = 0, all_saturated = 0;
    for (size_t run = 0; run < RUNS; run++) {
        uint32_t channel0[LONGEST_RUN], channel1[LONGEST_RUN], words[LONGEST_RUN], word;
        float activation[LONGEST_RUN];
        size_t count = run % LONGEST_RUN, fitting = 0, saturated = 0;
        enum cell_fault expected = CELL_FITS;
        for (size_t i = 0; i < count; i++) {
            struct cell cell = random_cell(format, &random);
            channel0[i] = cell.channel0, channel1[i] = cell.channel1, activation[i] = cell.activation;
            if (expected == CELL_FITS && (expected = compact_encode(format, cell, &word)) == CELL_FITS) {
                words[fitting++] = htole32(expected_word(format, cell));
                saturated += nearest_code(format, cell) > format->max_code;
            }
        }
        uint8_t out[1 + sizeof words];
        struct run_outcome outcome = compact_encode_run(format, count, channel0, channel1, activation, out + 1);
        ck_assert(outcome.encoded == fitting && outcome.saturated == saturated && (format->saturates || !saturated));
        all_saturated += saturated;
        ck_assert(outcome.fault == expected && memcmp(out + 1, words, fitting * sizeof *words) == 0);
        whole_runs += fitting == count;
    }
    ck_assert(whole_runs > RUNS / 10 && whole_runs < RUNS * 9 / 10 && (all_saturated > 0) == format->saturates);
}
END_TEST

// There a product with the scale's inverse could round the other way.
START_TEST(charges_half_way_between_two_codes_get_the_quotients_code)
{
    struct random random = {2};
    const uint32_t channels[8] = {0};
    for (size_t i = 0; i < 100000; i++) {
        struct compact_format format = {
            .channels0 = 1, .channels1 = 1, .shift0 = 14, .shift1 = 23, .max_code = (1 << 14) - 1};
        format.scale = (float)ldexp(1 + random_share(&random), (int)(random_bits(&random) % 220) - 110);
        uint32_t code = (uint32_t)(random_bits(&random) % format.max_code) >> random_bits(&random) % 14, bits, words[8];
        float activation[8] = {(float)((code + 0.5) * format.scale)};
        memcpy(&bits, activation, sizeof bits);
        bits += (uint32_t)(i % 41) - 20;
        memcpy(activation, &bits, sizeof bits);
        compact_encode_run(&format, 8, channels, channels, activation, (uint8_t *)words);
        if (le32toh(words[0]) != expected_word(&format, (struct cell){0, 0, activation[0]}))
            ck_abort_msg("%a at a scale of %a", activation[0], format.scale);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cell encoding");
    tcase_add_loop_test(test_case(suite, "runs"), a_run_is_encoded_as_its_cells_are_up_to_the_first_fault, 0,
                        2 * COUNT_OF(formats));
    tcase_add_test(test_case(suite, "ties"), charges_half_way_between_two_codes_get_the_quotients_code);
    return suite;
}
