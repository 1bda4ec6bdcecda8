#include "proto/dense.h"

#include <string.h>
#include <sys/param.h>

#include "proto/module_table.h"
#include "proto/support/vectors.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are copied as they lie in memory");

#define INLINED static inline __attribute__((always_inline))

enum {
    WORD_BYTES = 4,
    ENTRY_BYTES = DENSE_ENTRY_WORDS * WORD_BYTES,
    OUTPUT_AHEAD_BYTES = DENSE_BLOCK_CELLS * WORD_BYTES,
    OVERRUN_BYTES = 8, // that end_bits may write past its last word
};

// How a block's words become values, and what their steps are held against.
struct packing {
    uint8_t shift[DENSE_PARTS + 1], bits[DENSE_PARTS + 1]; // as in the directory
    uint32_t drop[DENSE_PARTS], mask[DENSE_PARTS];         // a part of the value is word >> drop & mask
    uint32_t next_channel0, next_channel1;                 // the two usual steps
};

// The fields of a block, joined two by two.
struct pairs {
    uint64_t value[DENSE_BLOCK_CELLS / 2], bits[DENSE_BLOCK_CELLS / 2];
};

static uint32_t bit_length(uint32_t bits)
{
    return bits ? 32 - (uint32_t)__builtin_clz(bits) : 0;
}

// Keeps only the bits that some word uses.
INLINED struct packing choose_packing(const struct compact_format *format, uint32_t used)
{
    uint32_t codes = used & dense_ones(format->shift0);
    const uint32_t shifts[] = {codes ? (uint32_t)__builtin_ctz(codes) : 0, format->shift0, format->shift1, 32};
    struct packing packing = {0};
    uint32_t in_value = 0;
    for (int part = 0; part < DENSE_PARTS; part++) {
        uint32_t bits = bit_length((uint32_t)((uint64_t)(used & dense_ones(shifts[part + 1])) >> shifts[part]));
        packing.shift[part] = (uint8_t)shifts[part];
        packing.bits[part] = (uint8_t)bits;
        packing.drop[part] = bits ? shifts[part] - in_value : 0;
        packing.mask[part] = dense_power(in_value + bits) - dense_power(in_value);
        in_value += bits;
    }
    packing.next_channel0 = packing.mask[DENSE_CODE] + 1;
    packing.next_channel1 =
        packing.bits[DENSE_CHANNEL1] ? packing.next_channel0 + packing.mask[DENSE_CHANNEL0] : packing.next_channel0;
    return packing;
}

INLINED uint32_t used_bits(const uint32_t *words, size_t count)
{
    uint32_t used = 0;
    for (size_t i = 0; i < count; i++)
        used |= words[i];
    return used;
}

// To need no branch at the end of a 64-bit word, it never clears the bits that it has written. It notes the XOR of all
// words up to each, and a word is then the difference of two such notes.
struct bit_writer {
    uint64_t all, position; // the first word stays 0
    uint64_t *through;
};

enum {
    MOST_NOTES = 1 + DENSE_BLOCK_CELLS / 2 + 1
};

INLINED struct bit_writer begin_bits(uint64_t through[MOST_NOTES])
{
    through[0] = 0;
    return (struct bit_writer){0, 64, through};
}

INLINED void write_group(struct bit_writer *writer, const struct pairs *pairs, size_t first_cell)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < DENSE_GROUP_CELLS / 2; i++) {
        uint64_t value = pairs->value[first_cell / 2 + i], position = writer->position;
        writer->through[position / 64] = writer->all ^ value << position % 64;
        writer->all ^= value << position % 64 | value >> -position % 64;
        writer->position += pairs->bits[first_cell / 2 + i];
    }
}

// Returns the end of the last 32-bit word.
INLINED uint8_t *end_bits(struct bit_writer writer, uint8_t *out)
{
    writer.through[writer.position / 64] = writer.all;
    for (size_t i = 0; i < writer.position / 64; i++) {
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): no pair is longer than a word.
        uint64_t word = writer.through[i + 1] ^ writer.through[i];
        memcpy(out + i * sizeof word, &word, sizeof word);
    }
    return out + (writer.position - 64 + 31) / 32 * WORD_BYTES;
}

static void make_fields(struct packing packing, const uint32_t *words, size_t count, uint8_t *tags_out,
                        struct pairs *pairs)
{
    const uint32_t *mask = packing.mask, *drop = packing.drop;
    uint32_t before = 0;
    for (size_t first = 0; first < count; first += DENSE_GROUP_CELLS, tags_out += WORD_BYTES) {
        uint32_t tags = 0, field[DENSE_GROUP_CELLS], bits[DENSE_GROUP_CELLS];
        uint32_t channels[DENSE_GROUP_CELLS + 1], has_step[DENSE_GROUP_CELLS], is_long[DENSE_GROUP_CELLS];
        channels[0] = before;
        for (size_t i = 0; i < DENSE_GROUP_CELLS; i++)
            channels[i + 1] = (words[first + i] >> drop[DENSE_CHANNEL0] & mask[DENSE_CHANNEL0]) |
                              (words[first + i] >> drop[DENSE_CHANNEL1] & mask[DENSE_CHANNEL1]);
        before = channels[DENSE_GROUP_CELLS];
        for (size_t i = 0; i < DENSE_GROUP_CELLS; i++) {
            uint32_t step = (channels[i + 1] - channels[i]) & (mask[DENSE_CHANNEL0] | mask[DENSE_CHANNEL1]);
            has_step[i] = -(uint32_t)((step != packing.next_channel0) & (step != packing.next_channel1));
            is_long[i] = -(uint32_t)((step & mask[DENSE_CHANNEL1]) != 0);
            field[i] = (words[first + i] >> drop[DENSE_CODE] & mask[DENSE_CODE]) | (step & has_step[i]);
            bits[i] = packing.bits[DENSE_CODE] +
                      (has_step[i] & (packing.bits[DENSE_CHANNEL0] + (is_long[i] & packing.bits[DENSE_CHANNEL1])));
        }
        for (size_t i = 0; i < DENSE_GROUP_CELLS; i++)
            tags |= (has_step[i] & 1U << i) | (is_long[i] & 1U << (DENSE_GROUP_CELLS + i));
        memcpy(tags_out, &tags, sizeof tags);
        for (size_t i = 0; i < DENSE_GROUP_CELLS; i += 2) {
            pairs->value[(first + i) / 2] = field[i] | (uint64_t)field[i + 1] << bits[i];
            pairs->bits[(first + i) / 2] = bits[i] + bits[i + 1];
        }
    }
}

// The count is of whole groups. Returns the block's end.
static uint8_t *write_block(const struct compact_format *format, const uint32_t *words, size_t count, uint8_t *out,
                            struct packing *packing)
{
    struct pairs pairs;
    *packing = choose_packing(format, used_bits(words, count));
    make_fields(*packing, words, count, out, &pairs);
    uint64_t notes[MOST_NOTES];
    struct bit_writer writer = begin_bits(notes);
    for (size_t first = 0; first < count; first += DENSE_GROUP_CELLS)
        write_group(&writer, &pairs, first);
    return end_bits(writer, out + count / DENSE_GROUP_CELLS * WORD_BYTES);
}

#ifdef WITH_VECTORS
WITH_VECTORS INLINED uint8_t *write_fields_with_vectors(struct packing packing, const uint32_t *words, size_t count,
                                                        uint8_t *tags_out, struct pairs *pairs, const uintptr_t *ahead)
{
    uint64_t notes[MOST_NOTES];
    struct bit_writer writer = begin_bits(notes);
    const __m256i low_half = _mm256_set1_epi64x(UINT32_MAX);
    __m256i earlier = _mm256_setzero_si256();
    for (size_t first = 0; first < count; first += DENSE_GROUP_CELLS, tags_out += WORD_BYTES) {
        for (size_t i = 0; i < DENSE_STREAMS_AHEAD; i++)
            FETCH_AHEAD(ahead[i] + first * WORD_BYTES);
        // The place of a later block. Another core has mostly read it last, to send it.
        __builtin_prefetch(tags_out + first * WORD_BYTES / 2 + OUTPUT_AHEAD_BYTES, 1);
        uint32_t inverted_tags = 0;
#pragma GCC unroll 2
        for (size_t i = 0; i < DENSE_GROUP_CELLS; i += 8) {
            __m256i word = _mm256_loadu_si256((const __m256i *)(words + first + i));
#define PART(part) (_mm256_srlv_epi32(word, ALL_LANES(packing.drop[part])) & ALL_LANES(packing.mask[part]))
            __m256i channels = PART(DENSE_CHANNEL0) | PART(DENSE_CHANNEL1);
            __m256i before = _mm256_alignr_epi8(channels, _mm256_permute2x128_si256(earlier, channels, 0x21), 12);
            earlier = channels;
            __m256i step = _mm256_sub_epi32(channels, before) &
                           ALL_LANES(packing.mask[DENSE_CHANNEL0] | packing.mask[DENSE_CHANNEL1]);
            __m256i is_usual = _mm256_cmpeq_epi32(step, ALL_LANES(packing.next_channel0)) |
                               _mm256_cmpeq_epi32(step, ALL_LANES(packing.next_channel1));
            __m256i is_short =
                _mm256_cmpeq_epi32(step & ALL_LANES(packing.mask[DENSE_CHANNEL1]), _mm256_setzero_si256());
            inverted_tags |= (LANE_SIGNS(is_usual) | LANE_SIGNS(is_short) << DENSE_GROUP_CELLS) << i;
            __m256i field = PART(DENSE_CODE) | (~is_usual & step);
            __m256i step_bits = _mm256_add_epi32(ALL_LANES(packing.bits[DENSE_CHANNEL0]),
                                                 ~is_short & ALL_LANES(packing.bits[DENSE_CHANNEL1]));
            __m256i bits = _mm256_add_epi32(ALL_LANES(packing.bits[DENSE_CODE]), ~is_usual & step_bits);
            __m256i low_bits = bits & low_half;
            _mm256_storeu_si256((__m256i *)&pairs->value[(first + i) / 2],
                                (field & low_half) | _mm256_sllv_epi64(_mm256_srli_epi64(field, 32), low_bits));
            _mm256_storeu_si256((__m256i *)&pairs->bits[(first + i) / 2], low_bits + _mm256_srli_epi64(bits, 32));
        }
        uint32_t tags = ~inverted_tags;
        memcpy(tags_out, &tags, sizeof tags);
        // The integer units write one group while the vector units make the next.
        if (first > 0)
            write_group(&writer, pairs, first - DENSE_GROUP_CELLS);
    }
    write_group(&writer, pairs, count - DENSE_GROUP_CELLS);
    return end_bits(writer, tags_out);
}

WITH_VECTORS static uint8_t *write_block_with_vectors(const struct compact_format *format, const uint32_t *words,
                                                      size_t count, uint8_t *out, struct packing *packing,
                                                      const uintptr_t *ahead)
{
    alignas(32) struct pairs pairs;
    __m256i some = _mm256_setzero_si256();
    for (size_t i = 0; i < count; i += DENSE_GROUP_CELLS)
        some |= _mm256_loadu_si256((const __m256i *)(words + i)) | _mm256_loadu_si256((const __m256i *)(words + i + 8));
    uint32_t used[8];
    memcpy(used, &some, sizeof used);
    *packing = choose_packing(format, used_bits(used, 8));
    return write_fields_with_vectors(*packing, words, count, out, &pairs, ahead);
}
#else
#define write_block_with_vectors(format, words, count, out, packing, ahead) \
    write_block(format, words, count, out, packing)
#endif

static size_t directory_bytes(uint32_t cells)
{
    return (size_t)dense_divide_up(cells, DENSE_BLOCK_CELLS) * ENTRY_BYTES;
}

size_t dense_most_bytes(uint32_t cells)
{
    size_t groups = dense_divide_up(cells, DENSE_GROUP_CELLS);
    return (1 + groups * (1 + DENSE_GROUP_CELLS)) * WORD_BYTES + OVERRUN_BYTES + directory_bytes(cells);
}

struct dense_writer dense_begin(uint32_t cells, uint8_t *out)
{
    uint8_t *directory = out + dense_most_bytes(cells) - directory_bytes(cells);
    return (struct dense_writer){out, mempcpy(out, &cells, sizeof cells), directory, directory, {0}};
}

void dense_add_block(struct dense_writer *writer, const struct compact_format *format, const uint32_t *words,
                     uint32_t count)
{
    uint32_t filled[DENSE_BLOCK_CELLS];
    if (count % DENSE_GROUP_CELLS) {
        memcpy(filled, words, count * sizeof *words);
        for (; count % DENSE_GROUP_CELLS; count++)
            filled[count] = filled[count - 1];
        words = filled;
    }
    struct packing packing;
    writer->next = vectors_are_usable()
                       ? write_block_with_vectors(format, words, count, writer->next, &packing, writer->ahead)
                       : write_block(format, words, count, writer->next, &packing);
    uint32_t end = (uint32_t)((size_t)(writer->next - writer->column) / WORD_BYTES);
    writer->next_entry = mempcpy(writer->next_entry, &end, sizeof end);
    writer->next_entry = mempcpy(writer->next_entry, packing.shift, sizeof packing.shift);
    writer->next_entry = mempcpy(writer->next_entry, packing.bits, sizeof packing.bits);
}

size_t dense_end(struct dense_writer *writer)
{
    size_t bytes = (size_t)(writer->next_entry - writer->directory);
    memmove(writer->next, writer->directory, bytes);
    return (size_t)(writer->next - writer->column) + bytes;
}

size_t dense_encode(const Gbts__ModuleTable *table, const Gbts__Event *event, uint8_t *out)
{
    struct dense_writer writer = dense_begin((uint32_t)event->n_compact, out);
    size_t runs = MIN(event->n_run_module, event->n_run_length), run = 0;
    uint64_t run_end = 0;
    for (size_t first = 0; first < event->n_compact; first += DENSE_BLOCK_CELLS) {
        // A block takes the format of its first cell.
        while (run_end <= first && run < runs)
            run_end += event->run_length[run++];
        size_t module = run > 0 ? module_table_find(table, event->run_module[run - 1]) : MODULE_NOT_FOUND;
        const struct compact_format format =
            compact_format_of(table->designs[module == MODULE_NOT_FOUND ? 0 : table->design[module]]);
        for (size_t i = 0; i < DENSE_STREAMS_AHEAD; i++)
            writer.ahead[i] = (uintptr_t)(event->compact + first) + sizeof(uint32_t[DENSE_BLOCK_CELLS]);
        dense_add_block(&writer, &format, event->compact + first,
                        (uint32_t)MIN(event->n_compact - first, DENSE_BLOCK_CELLS));
    }
    return dense_end(&writer);
}

bool dense_open(struct dense_column *column, const void *bytes, size_t words, struct failure *failure)
{
    return dense_column_open(column, bytes, (uint32_t)words) == DENSE_SOUND ||
           FAILED(failure, DENSE_COUNT_MESSAGE, column->words, column->cells);
}

bool dense_decode(struct dense_column column, void *out, struct failure *failure)
{
    for (uint32_t block = 0; block < dense_divide_up(column.cells, DENSE_BLOCK_CELLS); block++) {
        uint32_t words[DENSE_BLOCK_CELLS];
        enum dense_fault fault = dense_block_decode(column, block, words);
        if (fault != DENSE_SOUND)
            return FAILED(failure, DENSE_BLOCK_MESSAGE, block, dense_fault_text(fault));
        out = mempcpy(out, words, MIN(column.cells - block * DENSE_BLOCK_CELLS, DENSE_BLOCK_CELLS) * sizeof *words);
    }
    return true;
}
