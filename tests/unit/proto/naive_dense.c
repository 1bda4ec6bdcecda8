#include "tests/unit/proto/naive_dense.h"

#include <stdlib.h>
#include <string.h>

static uint64_t get_bits(const uint32_t *words, uint64_t first, unsigned count)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < count; i++)
        value |= (uint64_t)(words[(first + i) / 32] >> (first + i) % 32 & 1) << i;
    return value;
}

// Returns the bit after them.
static uint64_t put_bits(uint32_t *words, uint64_t first, unsigned count, uint64_t value)
{
    for (unsigned i = 0; i < count; i++) {
        words[(first + i) / 32] &= ~(1U << (first + i) % 32);
        words[(first + i) / 32] |= (uint32_t)(value >> i & 1) << (first + i) % 32;
    }
    return first + count;
}

// Cuts the word at two places, and leaves out some of the bits that no word uses.
static void choose_parts(const uint32_t *words, size_t count, struct random *random, unsigned *s, unsigned *w)
{
    uint32_t used = 0;
    for (size_t i = 0; i < count; i++)
        used |= words[i];
    unsigned cuts[4] = {0, (unsigned)(random_bits(random) % 33), 0, 32};
    cuts[2] = cuts[1] + (unsigned)(random_bits(random) % (33 - cuts[1]));
    for (int i = 0; i < 3; i++) {
        s[i] = cuts[i], w[i] = cuts[i + 1] - cuts[i];
        while (w[i] > 0 && !get_bits(&used, s[i], 1) && random_share(random) < 0.9)
            s[i]++, w[i]--;
        while (w[i] > 0 && !get_bits(&used, s[i] + w[i] - 1, 1) && random_share(random) < 0.9)
            w[i]--;
    }
}

static size_t encode_block(const uint32_t *words, size_t count, struct random *random, uint32_t *column, size_t begin,
                           uint32_t *entry)
{
    unsigned s[3], w[3];
    choose_parts(words, count, random, s, w);
    size_t filled = (count + 15) / 16 * 16;
    uint64_t bit = 32 * (begin + filled / 16), before = 0, keys = UINT64_C(1) << (w[1] + w[2]);
    for (size_t cell = 0; cell < filled; cell++) {
        uint32_t word = cell < count ? words[cell] : (uint32_t)random_bits(random);
        uint64_t key = get_bits(&word, s[2], w[2]) << w[1] | get_bits(&word, s[1], w[1]);
        uint64_t step = (key + keys - before) % keys, row = UINT64_C(1) << w[1];
        const bool gives_step[] = {step == 1 % keys, step == row % keys, step < row, true};
        unsigned tag = 0;
        while (!gives_step[tag] || (tag < 3 && random_share(random) < 0.1))
            tag++;
        put_bits(column + begin + cell / 16, cell % 16, 1, tag / 2);
        put_bits(column + begin + cell / 16, 16 + cell % 16, 1, tag % 2);
        bit = put_bits(column, bit, w[0], get_bits(&word, s[0], w[0]));
        bit = put_bits(column, bit, tag == 3 ? w[1] + w[2] : tag == 2 ? w[1] : 0, step);
        before = key;
    }
    entry[0] = (uint32_t)(put_bits(column, bit, (32 - bit % 32) % 32, random_bits(random)) / 32);
    entry[1] = s[0] | s[1] << 8 | s[2] << 16;
    entry[2] = w[0] | w[1] << 8 | w[2] << 16;
    return entry[0];
}

size_t naive_dense_encode(const uint32_t *words, size_t count, struct random *random, uint32_t *column)
{
    size_t blocks = (count + 1023) / 1024, end = 1;
    uint32_t *directory = calloc(3 * blocks + 1, sizeof *directory);
    if (!directory)
        abort();
    memset(column, 0, (2 * count + 32) * sizeof *column);
    column[0] = (uint32_t)count;
    for (size_t block = 0; block < blocks; block++)
        end = encode_block(words + 1024 * block, block + 1 < blocks ? 1024 : count - 1024 * block, random, column, end,
                           directory + 3 * block);
    memcpy(column + end, directory, 3 * blocks * sizeof *directory);
    free(directory);
    return end + 3 * blocks;
}

static bool decode_block(const uint32_t *column, uint64_t begin, const uint32_t *entry, size_t count, uint32_t *words)
{
    unsigned s[4], w[4];
    for (unsigned i = 0; i < 4; i++)
        s[i] = entry[1] >> 8 * i & 255, w[i] = entry[2] >> 8 * i & 255;
    size_t filled = (count + 15) / 16 * 16;
    uint64_t bit = 32 * (begin + filled / 16), end = UINT64_C(32) * entry[0], key = 0;
    if (s[3] || w[3] || s[0] + w[0] > s[1] || s[1] + w[1] > s[2] || s[2] + w[2] > 32 || bit > end)
        return false;
    for (size_t cell = 0; cell < filled; cell++) {
        bool first = get_bits(column + begin + cell / 16, cell % 16, 1);
        bool second = get_bits(column + begin + cell / 16, 16 + cell % 16, 1);
        unsigned step_bits = first ? w[1] + (second ? w[2] : 0) : 0;
        if (bit + w[0] + step_bits > end)
            return false;
        key += first ? get_bits(column, bit + w[0], step_bits) : second ? UINT64_C(1) << w[1] : 1;
        key %= UINT64_C(1) << (w[1] + w[2]);
        if (cell < count)
            words[cell] = (uint32_t)(get_bits(column, bit, w[0]) << s[0] | key % (UINT64_C(1) << w[1]) << s[1] |
                                     key >> w[1] << s[2]);
        bit += w[0] + step_bits;
    }
    return end - bit < 32;
}

bool naive_dense_decode(const uint32_t *column, size_t length, uint32_t *words)
{
    size_t count = column[0], blocks = (count + 1023) / 1024, end = 1;
    if (1 + 3 * blocks > length)
        return false;
    size_t directory = length - 3 * blocks;
    for (size_t block = 0; block < blocks; block++) {
        const uint32_t *entry = column + directory + 3 * block;
        if (entry[0] > directory ||
            !decode_block(column, end, entry, block + 1 < blocks ? 1024 : count - 1024 * block, words + 1024 * block))
            return false;
        end = entry[0];
    }
    return end == directory;
}
