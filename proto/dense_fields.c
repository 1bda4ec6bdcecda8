#include "proto/dense_fields.h"

#include <string.h>

#include "proto/support/vectors.h"

#define INLINED static inline __attribute__((always_inline))

enum {
    WORD_BYTES = 4,
    OUTPUT_AHEAD_BYTES = DENSE_BLOCK_CELLS * WORD_BYTES,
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
    MOST_NOTES = 1 + DENSE_BLOCK_CELLS / 2 + 1 // a pair is no longer than a word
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
WITH_VECTORS INLINED void fetch_ahead(const uintptr_t *ahead, size_t first_cell, const uint8_t *tags_out)
{
    for (size_t i = 0; i < DENSE_STREAMS_AHEAD; i++)
        FETCH_AHEAD(ahead[i] + first_cell * WORD_BYTES);
    // The place of a later block. Another core has mostly read it last, to send it.
    __builtin_prefetch(tags_out + first_cell * WORD_BYTES / 2 + OUTPUT_AHEAD_BYTES, 1);
}

WITH_VECTORS INLINED uint8_t *write_fields_with_vectors(struct packing packing, const uint32_t *words, size_t count,
                                                        uint8_t *tags_out, struct pairs *pairs, const uintptr_t *ahead)
{
    uint64_t notes[MOST_NOTES];
    struct bit_writer writer = begin_bits(notes);
    const __m256i low_half = _mm256_set1_epi64x(UINT32_MAX);
    __m256i earlier = _mm256_setzero_si256();
    for (size_t first = 0; first < count; first += DENSE_GROUP_CELLS, tags_out += WORD_BYTES) {
        fetch_ahead(ahead, first, tags_out);
        __m256i is_usual[2], is_short[2];
#pragma GCC unroll 2
        for (size_t i = 0; i < 2; i++) {
            __m256i word = _mm256_loadu_si256((const __m256i *)(words + first + 8 * i));
#define PART(part) (_mm256_srlv_epi32(word, ALL_LANES(packing.drop[part])) & ALL_LANES(packing.mask[part]))
            __m256i channels = PART(DENSE_CHANNEL0) | PART(DENSE_CHANNEL1);
            __m256i before = _mm256_alignr_epi8(channels, _mm256_permute2x128_si256(earlier, channels, 0x21), 12);
            earlier = channels;
            __m256i step = _mm256_sub_epi32(channels, before) &
                           ALL_LANES(packing.mask[DENSE_CHANNEL0] | packing.mask[DENSE_CHANNEL1]);
            is_usual[i] = _mm256_cmpeq_epi32(step, ALL_LANES(packing.next_channel0)) |
                          _mm256_cmpeq_epi32(step, ALL_LANES(packing.next_channel1));
            is_short[i] = _mm256_cmpeq_epi32(step & ALL_LANES(packing.mask[DENSE_CHANNEL1]), _mm256_setzero_si256());
            __m256i field = PART(DENSE_CODE) | _mm256_andnot_si256(is_usual[i], step);
            __m256i step_bits =
                _mm256_add_epi32(ALL_LANES(packing.bits[DENSE_CHANNEL0]),
                                 _mm256_andnot_si256(is_short[i], ALL_LANES(packing.bits[DENSE_CHANNEL1])));
            __m256i bits =
                _mm256_add_epi32(ALL_LANES(packing.bits[DENSE_CODE]), _mm256_andnot_si256(is_usual[i], step_bits));
            __m256i low_bits = bits & low_half;
            _mm256_storeu_si256((__m256i *)&pairs->value[first / 2 + 4 * i],
                                (field & low_half) | _mm256_sllv_epi64(_mm256_srli_epi64(field, 32), low_bits));
            _mm256_storeu_si256((__m256i *)&pairs->bits[first / 2 + 4 * i], low_bits + _mm256_srli_epi64(bits, 32));
        }
        // Packing goes by halves of a vector, so the fours of bytes must be put back in order.
        __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(is_usual[0], is_usual[1]),
                                           _mm256_packs_epi32(is_short[0], is_short[1]));
        uint32_t tags = ~(uint32_t)_mm256_movemask_epi8(
            _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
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

#define ALL_WIDE(value) _mm512_set1_epi32((int)(value))
#define WIDE_PART(part) (_mm512_srlv_epi32(word, ALL_WIDE(packing.drop[part])) & ALL_WIDE(packing.mask[part]))
// Moves the eight words up by so many places.
#define MOVED_UP(words, places) _mm512_alignr_epi64(words, _mm512_setzero_si512(), 8 - (places))
#define LAST_WORD(words) _mm512_permutexvar_epi64(_mm512_set1_epi64(7), words)

// A bit_writer for eight pairs at a time. Each vector has one value in all its words.
struct wide_writer {
    __m512i all, position;
    uint64_t *next_note;
};

WITH_WIDE_VECTORS INLINED void write_wide_group(struct wide_writer *writer, __m512i field, __m512i bits)
{
    __m512i low_bits = bits & UINT32_MAX, pair_bits = low_bits + _mm512_srli_epi64(bits, 32);
    __m512i value = (field & UINT32_MAX) | _mm512_sllv_epi64(_mm512_srli_epi64(field, 32), low_bits);
    __m512i end = pair_bits + MOVED_UP(pair_bits, 1);
    end += MOVED_UP(end, 2);
    end += MOVED_UP(end, 4) + writer->position;
    __m512i begin = end - pair_bits, turned = _mm512_rolv_epi64(value, begin), all = turned ^ MOVED_UP(turned, 1);
    all ^= MOVED_UP(all, 2);
    all ^= MOVED_UP(all, 4) ^ writer->all;
    // Only a pair that fills its word leaves a note.
    __mmask8 fills = _mm512_test_epi64_mask(begin ^ end, _mm512_set1_epi64(64));
    __m512i notes = all ^ turned ^ _mm512_sllv_epi64(value, begin & 63);
    _mm512_storeu_si512(writer->next_note, _mm512_maskz_compress_epi64(fills, notes));
    *writer = (struct wide_writer){LAST_WORD(all), LAST_WORD(end), writer->next_note + __builtin_popcount(fills)};
}

WITH_WIDE_VECTORS static uint8_t *write_block_with_wide_vectors(const struct compact_format *format,
                                                                const uint32_t *words, size_t count, uint8_t *out,
                                                                struct packing *chosen, const uintptr_t *ahead)
{
    __m512i some = _mm512_setzero_si512(), earlier = some;
    for (size_t first = 0; first < count; first += DENSE_GROUP_CELLS)
        some |= _mm512_loadu_si512(words + first);
    const struct packing packing = *chosen = choose_packing(format, (uint32_t)_mm512_reduce_or_epi32(some));
    const uint32_t code_bits = packing.bits[DENSE_CODE], short_bits = code_bits + packing.bits[DENSE_CHANNEL0];
    uint64_t notes[MOST_NOTES];
    const struct bit_writer start = begin_bits(notes);
    struct wide_writer writer = {earlier, _mm512_set1_epi64((int64_t)start.position), notes + 1};
    for (size_t first = 0; first < count; first += DENSE_GROUP_CELLS, out += WORD_BYTES) {
        fetch_ahead(ahead, first, out);
        __m512i word = _mm512_loadu_si512(words + first), code = WIDE_PART(DENSE_CODE);
        __m512i channels = WIDE_PART(DENSE_CHANNEL0) | WIDE_PART(DENSE_CHANNEL1);
        __m512i step = _mm512_sub_epi32(channels, _mm512_alignr_epi32(channels, earlier, 15)) &
                       ALL_WIDE(packing.mask[DENSE_CHANNEL0] | packing.mask[DENSE_CHANNEL1]);
        earlier = channels;
        __mmask16 has_step = _mm512_mask_cmpneq_epi32_mask(
            _mm512_cmpneq_epi32_mask(step, ALL_WIDE(packing.next_channel0)), step, ALL_WIDE(packing.next_channel1));
        __mmask16 is_long = _mm512_test_epi32_mask(step, ALL_WIDE(packing.mask[DENSE_CHANNEL1]));
        memcpy(out, &has_step, sizeof has_step);
        memcpy(out + sizeof has_step, &is_long, sizeof is_long);
        __m512i step_bits =
            _mm512_mask_blend_epi32(is_long, ALL_WIDE(short_bits), ALL_WIDE(short_bits + packing.bits[DENSE_CHANNEL1]));
        write_wide_group(&writer, _mm512_mask_or_epi32(code, has_step, code, step),
                         _mm512_mask_blend_epi32(has_step, ALL_WIDE(code_bits), step_bits));
    }
    return end_bits((struct bit_writer){(uint64_t)writer.all[0], (uint64_t)writer.position[0], notes}, out);
}
#endif

uint8_t *dense_write_fields(const struct compact_format *format, const uint32_t *words, size_t count, uint8_t *out,
                            struct packing *packing, __attribute__((unused)) const uintptr_t ahead[DENSE_STREAMS_AHEAD])
{
#ifdef WITH_VECTORS
    if (vectors_usable() == VECTORS_WIDE)
        return write_block_with_wide_vectors(format, words, count, out, packing, ahead);
    if (vectors_usable() == VECTORS_AVX2)
        return write_block_with_vectors(format, words, count, out, packing, ahead);
#endif
    return write_block(format, words, count, out, packing);
}
