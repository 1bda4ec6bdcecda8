// The dense form. Any bytes are judged and read as the naive reader does, and any words come back from the writer.
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "proto/dense.h"
#include "proto/support/vectors.h"
#include "tests/fuzz/harness.h"
#include "tests/unit/proto/naive_dense.h"

// Never NULL, and no larger than asked.
static void *allocate(size_t bytes)
{
    void *memory = calloc(MAX(bytes, 1), 1);
    REQUIRE(memory);
    return memory;
}

// Returns the words, or NULL for a malformed column.
static uint32_t *decode(const uint32_t *given, size_t length, size_t misalignment)
{
    uint8_t *bytes = allocate(misalignment + length * sizeof *given);
    memcpy(bytes + misalignment, given, length * sizeof *given);
    struct dense_column column;
    struct failure failure = {0};
    bool is_open = fuzz_explained(dense_open(&column, bytes + misalignment, length, &failure), &failure);
    uint32_t *words = is_open ? allocate(column.cells * sizeof *words) : NULL;
    if (is_open && !fuzz_explained(dense_decode(column, words, &failure), &failure)) {
        free(words);
        words = NULL;
    }
    free(bytes);
    return words;
}

static void read_as_a_column(const uint32_t *column, size_t length, uint8_t mode)
{
    uint32_t *words = decode(column, length, mode % 4), *expected = allocate(16 * length * sizeof *expected);
    REQUIRE(naive_dense_decode(column, length, expected) == (words != NULL));
    REQUIRE(!words || memcmp(words, expected, column[0] * sizeof *words) == 0);
    free(words);
    free(expected);
}

static void write_as_words(const uint32_t *words, uint32_t count, uint8_t mode)
{
    uint32_t cuts[] = {words[0] % 33, words[0] / 256 % 33}, *column = allocate(dense_most_bytes(count));
    const struct compact_format format = {.shift0 = MIN(cuts[0], cuts[1]), .shift1 = MAX(cuts[0], cuts[1])};
    vectors_limit(mode / 4 % VECTOR_KINDS);
    struct dense_writer writer = dense_begin(count, (uint8_t *)column);
    for (uint32_t first = 0; first < count; first += DENSE_BLOCK_CELLS)
        dense_add_block(&writer, &format, words + 1 + first, MIN(count - first, DENSE_BLOCK_CELLS));
    uint32_t *decoded = decode(column, dense_end(&writer) / sizeof *column, mode % 4);
    REQUIRE(decoded && memcmp(decoded, words + 1, count * sizeof *words) == 0);
    free(decoded);
    free(column);
}

void fuzz_run(const struct fuzz_input *input)
{
    size_t length = input->parts[0].len / sizeof(uint32_t);
    if (length == 0)
        return;
    uint32_t *words = memcpy(allocate(length * sizeof *words), input->parts[0].data, length * sizeof *words);
    if (input->mode / 8 % 4 > 0)
        read_as_a_column(words, length, input->mode);
    else
        write_as_words(words, (uint32_t)length - 1, input->mode);
    free(words);
}

void fuzz_prepare(void)
{
    static uint32_t words[2 * DENSE_BLOCK_CELLS + 1], column[sizeof words / 2 + 32];
    struct random random = {1};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        words[i] = (uint32_t)random_bits(&random) & 0x30031;
    const size_t counts[] = {0, 1, 17, DENSE_BLOCK_CELLS, 2 * DENSE_BLOCK_CELLS + 1};
    for (uint8_t i = 0; i < 5; i++) {
        size_t length = naive_dense_encode(words, counts[i], &random, column);
        fuzz_seed((struct fuzz_input){8 + i, {fuzz_copy(column, length * sizeof *column)}});
    }
}
