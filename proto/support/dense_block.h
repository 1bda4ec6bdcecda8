// Reads the dense form, which docs/protocol.md specifies. The engine's kernels and the host share this code.
#ifndef GBTS_PROTO_SUPPORT_DENSE_BLOCK_H
#define GBTS_PROTO_SUPPORT_DENSE_BLOCK_H

#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Kernels define this first.
#ifndef DENSE_FN
#define DENSE_FN static inline
#endif

enum {
    DENSE_GROUP_CELLS = 16, // share a word of tags
    DENSE_BLOCK_CELLS = 1024,
    DENSE_ENTRY_WORDS = 3, // of a block, in the directory
};

// The parts of a compact word, from its low end.
enum {
    DENSE_CODE,
    DENSE_CHANNEL0,
    DENSE_CHANNEL1,
    DENSE_PARTS
};

enum dense_fault {
    DENSE_SOUND,
    DENSE_BAD_COUNT, // of the whole column; the others are of a block
    DENSE_BAD_END,
    DENSE_BAD_PARTS,
    DENSE_BAD_LENGTH,
};

// The bytes may have any alignment.
struct dense_column {
    const uint8_t *bytes;
    uint32_t words, cells;
};

typedef uint32_t __attribute__((may_alias)) dense_word;

struct dense_block {
    // From the aligned word in which the block starts, `skew` bits before it. The count and the directory lie on either
    // side of all blocks, so that whole words round a block are still the column's.
    const dense_word *words;
    uint32_t skew;
    uint32_t groups, field_words;
    // A cell's "value" has the parts side by side. These are their masks in it, and what moves each to its place.
    uint32_t mask[DENSE_PARTS], factor[DENSE_PARTS], bits[DENSE_PARTS];
};

struct dense_group {
    alignas(16) uint32_t cell[DENSE_GROUP_CELLS];
};

// Both take up to 32 bits.
DENSE_FN uint32_t dense_power(uint32_t bits)
{
    return bits < 32 ? 1U << bits : 0;
}

DENSE_FN uint32_t dense_ones(uint32_t bits)
{
    return dense_power(bits) - 1;
}

DENSE_FN uint32_t dense_divide_up(uint32_t count, uint32_t size)
{
    return count / size + (count % size > 0);
}

DENSE_FN uint32_t dense_word_at(const uint8_t *bytes, uint32_t index)
{
    bytes += (size_t)index * sizeof(uint32_t);
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

// The column must have a word. Nothing else may be called on one that fails here.
DENSE_FN enum dense_fault dense_column_open(struct dense_column *column, const void *bytes, uint32_t words)
{
    column->bytes = (const uint8_t *)bytes;
    column->words = words;
    column->cells = dense_word_at(column->bytes, 0);
    uint32_t least = 1 + dense_divide_up(column->cells, DENSE_GROUP_CELLS) +
                     DENSE_ENTRY_WORDS * dense_divide_up(column->cells, DENSE_BLOCK_CELLS);
    return words < least || (column->cells == 0 && words > 1) ? DENSE_BAD_COUNT : DENSE_SOUND;
}

DENSE_FN bool dense_take_parts(struct dense_block *block, const uint8_t *shifts, const uint8_t *widths)
{
    bool sound = (shifts[DENSE_PARTS] | widths[DENSE_PARTS]) == 0;
    uint32_t in_value = 0, in_word = 0;
    for (int part = 0; part < DENSE_PARTS; part++) {
        sound &= shifts[part] >= in_word;
        block->bits[part] = widths[part];
        block->factor[part] = dense_power(shifts[part] - in_value);
        block->mask[part] = dense_power(in_value + widths[part]) - dense_power(in_value);
        in_value += widths[part];
        in_word = (uint32_t)shifts[part] + widths[part];
    }
    return sound && in_word <= 32;
}

DENSE_FN enum dense_fault dense_block_open(struct dense_block *block, struct dense_column column, uint32_t index)
{
    uint32_t cells_left = column.cells - index * DENSE_BLOCK_CELLS;
    bool is_last = cells_left <= DENSE_BLOCK_CELLS;
    block->groups = dense_divide_up(is_last ? cells_left : (uint32_t)DENSE_BLOCK_CELLS, DENSE_GROUP_CELLS);
    uint32_t directory = column.words - DENSE_ENTRY_WORDS * dense_divide_up(column.cells, DENSE_BLOCK_CELLS);
    const uint8_t *entry = column.bytes + (size_t)(directory + DENSE_ENTRY_WORDS * index) * sizeof(uint32_t);
    uint32_t begin = index > 0 ? dense_word_at(entry - DENSE_ENTRY_WORDS * sizeof(uint32_t), 0) : 1;
    uint32_t end = dense_word_at(entry, 0);
    bool has_parts = dense_take_parts(block, entry + sizeof(uint32_t), entry + 2 * sizeof(uint32_t));
    bool is_placed =
        begin >= 1 && end >= begin && end - begin >= block->groups && (is_last ? end == directory : end <= directory);
    begin = is_placed ? begin : 1;
    uint32_t misalignment = (uint32_t)((uintptr_t)column.bytes % sizeof(uint32_t));
    block->words = (const dense_word *)(column.bytes + ((size_t)begin * sizeof(uint32_t) - misalignment));
    block->skew = 8 * misalignment;
    block->field_words = end - begin - block->groups;
    return !is_placed ? DENSE_BAD_END : has_parts ? DENSE_SOUND : DENSE_BAD_PARTS;
}

// The 32 bits from `position` on, which counts from block->words.
DENSE_FN uint32_t dense_bits_at(const struct dense_block *block, uint32_t position)
{
    const dense_word *words = block->words + position / 32;
    return (uint32_t)(((uint64_t)words[1] << 32 | words[0]) >> position % 32);
}

DENSE_FN uint32_t dense_tags(const struct dense_block *block, uint32_t group)
{
    return dense_bits_at(block, block->skew + 32 * group);
}

// The length of a group's fields, from how many of its cells have a step, and how many a long one.
DENSE_FN uint32_t dense_group_bits(const struct dense_block *block, uint32_t steps, uint32_t long_steps)
{
    return DENSE_GROUP_CELLS * block->bits[DENSE_CODE] + steps * block->bits[DENSE_CHANNEL0] +
           long_steps * block->bits[DENSE_CHANNEL1];
}

DENSE_FN uint32_t dense_tags_of_steps(uint32_t tags)
{
    return tags & 0xffff;
}

DENSE_FN uint32_t dense_tags_of_long_steps(uint32_t tags)
{
    return tags & tags >> DENSE_GROUP_CELLS;
}

// Gives each cell's value as if the cell before the group had channels 0, and returns the sum of the group's steps.
// Its fields start `offset` bits into the block's, and must end within them.
DENSE_FN uint32_t dense_group_read(const struct dense_block *block, uint32_t tags, uint32_t offset,
                                   struct dense_group *group)
{
    const uint32_t code = block->mask[DENSE_CODE], code_bits = block->bits[DENSE_CODE];
    const uint32_t short_bits = code_bits + block->bits[DENSE_CHANNEL0];
    const uint32_t long_bits = short_bits + block->bits[DENSE_CHANNEL1];
    const uint32_t next_channel0 = dense_power(code_bits), next_channel1 = dense_power(short_bits);
    uint32_t position = block->skew + 32 * block->groups + offset, sum = 0;
    for (int i = 0; i < DENSE_GROUP_CELLS; i++) {
        // As bools, these would cost the GPU more instructions.
        uint32_t has_step = tags & 1U << i, is_long = tags & 1U << (DENSE_GROUP_CELLS + i);
        uint32_t bits = has_step ? (is_long ? long_bits : short_bits) : code_bits;
        uint32_t usual_step = has_step ? 0 : is_long ? next_channel1 : next_channel0;
        group->cell[i] = sum + usual_step + (dense_bits_at(block, position) & ~(uint32_t)(UINT64_MAX << bits));
        sum = group->cell[i] & ~code;
        position += bits;
    }
    return sum;
}

// Turns the values into compact words. `before` is the sum of the block's steps before the group.
DENSE_FN void dense_group_finish(const struct dense_block *block, uint32_t before, struct dense_group *group)
{
    for (int i = 0; i < DENSE_GROUP_CELLS; i++) {
        uint32_t value = before + group->cell[i], word = 0;
        for (int part = 0; part < DENSE_PARTS; part++)
            word += (value & block->mask[part]) * block->factor[part];
        group->cell[i] = word;
    }
}

// The rest is for the host. `words` gets whole groups, up to DENSE_BLOCK_CELLS.
static inline enum dense_fault dense_block_decode(struct dense_column column, uint32_t index, uint32_t *words)
{
    struct dense_block block;
    enum dense_fault fault = dense_block_open(&block, column, index);
    if (fault != DENSE_SOUND)
        return fault;
    uint32_t offset = 0, before = 0;
    for (uint32_t i = 0; i < block.groups; i++) {
        uint32_t tags = dense_tags(&block, i);
        uint32_t bits = dense_group_bits(&block, (uint32_t)__builtin_popcount(dense_tags_of_steps(tags)),
                                         (uint32_t)__builtin_popcount(dense_tags_of_long_steps(tags)));
        if (dense_divide_up(offset + bits, 32) > block.field_words)
            return DENSE_BAD_LENGTH;
        struct dense_group group;
        uint32_t sum = dense_group_read(&block, tags, offset, &group);
        dense_group_finish(&block, before, &group);
        __builtin_memcpy(words + (size_t)i * DENSE_GROUP_CELLS, &group, sizeof group);
        offset += bits;
        before += sum;
    }
    return dense_divide_up(offset, 32) == block.field_words ? DENSE_SOUND : DENSE_BAD_LENGTH;
}

// Formats of the messages. The first takes the words and the cells, and the second the block and dense_fault_text.
#define DENSE_COUNT_MESSAGE "the dense column is malformed: its %u words cannot hold %u cells"
#define DENSE_BLOCK_MESSAGE "the dense column is malformed at block %u: %s"

static inline const char *dense_fault_text(enum dense_fault fault)
{
    if (fault == DENSE_BAD_END)
        return "its end in the directory is out of place";
    return fault == DENSE_BAD_PARTS ? "its shifts and widths are not those of three parts of a word"
                                    : "its length is not what its tags need";
}

#endif
