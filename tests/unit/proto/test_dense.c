// The dense form's writer and reader, held to those that follow the text of docs/protocol.md.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "proto/dense.h"
#include "proto/support/vectors.h"
#include "tests/support/runner.h"
#include "tests/unit/proto/naive_dense.h"

enum {
    MOST_CELLS = 2100,
    MOST_WORDS = 2 * MOST_CELLS + 32,
    ROUNDS = 600,
};

static uint32_t words[MOST_CELLS], column[MOST_WORDS], decoded[16 * MOST_WORDS];

// Any layout, down to parts of no bits, with any share of its bits in use, and any mixture of steps.
static size_t make_words(struct random *random, struct compact_format *format)
{
    const uint32_t edges[] = {0, 1, 31, 32}, counts[] = {0, 1, 15, 16, 17, 1023, 1024, 1025, 2048};
    uint32_t cuts[2];
    for (int i = 0; i < 2; i++)
        cuts[i] = random_share(random) < 0.3 ? edges[random_bits(random) % 4] : (uint32_t)(random_bits(random) % 33);
    *format = (struct compact_format){.shift0 = MIN(cuts[0], cuts[1]), .shift1 = MAX(cuts[0], cuts[1])};
    uint32_t used = UINT32_MAX, word = 0;
    while (random_share(random) < 0.6)
        used &= ~(dense_ones((uint32_t)(random_bits(random) % 16)) << random_bits(random) % 32);
    size_t count =
        random_share(random) < 0.5 ? counts[random_bits(random) % COUNT_OF(counts)] : random_bits(random) % MOST_CELLS;
    double jumps = random_share(random) * 1.2;
    for (size_t i = 0; i < count; i++) {
        uint32_t any = (uint32_t)random_bits(random), codes = dense_ones(format->shift0);
        const uint32_t steps[] = {0, dense_power(format->shift0), dense_power(format->shift1),
                                  any & dense_ones(format->shift1)};
        word = random_share(random) < jumps ? any : word + steps[random_bits(random) % COUNT_OF(steps)];
        words[i] = ((word & ~codes) | (any & codes)) & used;
    }
    return count;
}

// Here and below, memory has just the size that is promised, so that AddressSanitizer judges the promise.
static size_t encode(const struct compact_format *format, size_t count, size_t misalignment, uint32_t *out)
{
    uint8_t *bytes = malloc(misalignment + dense_most_bytes((uint32_t)count));
    ck_assert(bytes);
    struct dense_writer writer = dense_begin((uint32_t)count, bytes + misalignment);
    for (size_t first = 0; first < count; first += DENSE_BLOCK_CELLS)
        dense_add_block(&writer, format, words + first, (uint32_t)MIN(count - first, DENSE_BLOCK_CELLS));
    size_t size = dense_end(&writer);
    memcpy(out, bytes + misalignment, size);
    free(bytes);
    return size / sizeof *out;
}

static bool decode(size_t length, size_t misalignment, uint32_t *out)
{
    if (length == 0)
        return false;
    uint8_t *bytes = malloc(misalignment + length * sizeof *column);
    ck_assert(bytes);
    struct dense_column opened;
    struct failure failure;
    bool is_sound =
        dense_open(&opened, memcpy(bytes + misalignment, column, length * sizeof *column), length, &failure) &&
        dense_decode(opened, out, &failure);
    free(bytes);
    return is_sound;
}

START_TEST(what_is_written_follows_the_text_with_vectors_or_without)
{
    struct random random = {1};
    for (size_t round = 0; round < ROUNDS; round++) {
        static uint32_t plain[MOST_WORDS];
        struct compact_format format;
        size_t count = make_words(&random, &format);
        vectors_limit(VECTORS_WIDE);
        size_t length = encode(&format, count, round % 4, column);
        for (enum vectors widest = VECTORS_NONE; widest < VECTORS_WIDE; widest++) {
            vectors_limit(widest);
            EXPECT(encode(&format, count, 0, plain) == length && memcmp(plain, column, length * sizeof *column) == 0,
                   "round %zu differs with vectors of kind %d", round, widest);
        }
        EXPECT(column[0] == count && naive_dense_decode(column, length, decoded) &&
                   memcmp(decoded, words, count * sizeof *words) == 0,
               "round %zu does not follow the text", round);
    }
}
END_TEST

START_TEST(all_that_the_text_allows_is_read_and_nothing_else)
{
    struct random random = {2};
    size_t refused = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        static uint32_t expected[COUNT_OF(decoded)];
        size_t count = make_words(&random, &(struct compact_format){0});
        size_t length = naive_dense_encode(words, count, &random, column);
        EXPECT(decode(length, round % 4, decoded) && memcmp(decoded, words, count * sizeof *words) == 0,
               "round %zu is misread", round);
        size_t place = random_bits(&random) % (round % 2 ? length : MIN(length, 6));
        column[round % 3 ? length - 1 - place : place] ^= 1U << random_bits(&random) % 32;
        bool is_sound = naive_dense_decode(column, length, expected);
        EXPECT(decode(length, round / 4 % 4, decoded) == is_sound &&
                   (!is_sound || memcmp(decoded, expected, column[0] * sizeof *words) == 0),
               "round %zu is misjudged after damage", round);
        refused += !is_sound;
    }
    ck_assert(refused > ROUNDS / 5 && refused < ROUNDS * 4 / 5);
}
END_TEST

static size_t read_hexadecimal(const char *text, uint32_t *out)
{
    size_t count = 0;
    for (char *end;; text = end) {
        out[count] = (uint32_t)strtoul(text, &end, 16);
        if (end == text)
            return count;
        count++;
    }
}

START_TEST(the_example_in_the_text_is_right)
{
    static char text[1 << 16];
    FILE *file = fopen("docs/protocol.md", "r");
    ck_assert(file && fread(text, 1, sizeof text - 1, file) > 0 && fclose(file) == 0);
    const char *example = strstr(text, "So the compact words `");
    ck_assert(example && read_hexadecimal(strchr(example, '`') + 1, words) == 3);
    ck_assert(decode(read_hexadecimal(strstr(example, "```") + 3, column), 0, decoded) && column[0] == 3);
    ck_assert(memcmp(decoded, words, 3 * sizeof *words) == 0);
}
END_TEST

// Neighbours take their tags and the bits of the charge that differ, however wide the format is.
START_TEST(only_the_bits_in_use_are_sent)
{
    for (uint32_t i = 0; i < DENSE_BLOCK_CELLS; i++)
        words[i] = (i + 1) / 2 << 22 | (i / 2 + 1) << 12 | i % 16 << 5;
    size_t length = encode(&(struct compact_format){.shift0 = 12, .shift1 = 22}, DENSE_BLOCK_CELLS, 0, column);
    ck_assert_uint_eq(length, 1 + DENSE_BLOCK_CELLS * (2 + 4) / 32 + DENSE_ENTRY_WORDS);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("dense form");
    TCase *group = test_case(suite, "dense form");
    if (vectors_usable() == VECTORS_NONE)
        test_skip("the encoder with vectors", "this processor has none that it uses");
    tcase_add_test(group, what_is_written_follows_the_text_with_vectors_or_without);
    tcase_add_test(group, all_that_the_text_allows_is_read_and_nothing_else);
    tcase_add_test(group, the_example_in_the_text_is_right);
    tcase_add_test(group, only_the_bits_in_use_are_sent);
    return suite;
}
