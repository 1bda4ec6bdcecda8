#include "proto/cell_encoding.h"

#include <endian.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "proto/support/vectors.h"

enum {
    WORD_BITS = 32,
    VECTOR_CELLS = 8,
    INFINITY_BITS = 0x7f800000,
    MOST_GUESSED_CODE = 1 << 14, // larger ones would too often be in doubt
};

struct compact_format compact_format_of(const Gbts__ModuleDesign *design)
{
    // An axis of one channel may take no bits, so a shift may be 32.
    uint32_t shift1 = WORD_BITS - design->channel1_bits, shift0 = shift1 - design->channel0_bits;
    return (struct compact_format){
        .channels0 = design->axis0->channels,
        .channels1 = design->axis1->channels,
        .shift0 = shift0,
        .shift1 = shift1,
        .max_code = (uint32_t)((UINT64_C(1) << shift0) - 1),
        .scale = design->activation_scale,
        .saturates = design->saturates,
    };
}

// Its whole part is the nearest code.
static double steps_of(const struct compact_format *format, float activation)
{
    return (double)activation / format->scale + 0.5;
}

bool compact_is_beyond_scale(const struct compact_format *format, float activation)
{
    return steps_of(format, activation) >= format->max_code + 1.0;
}

// As if the format did not saturate.
static enum cell_fault find_fault(const struct compact_format *format, struct cell cell)
{
    if (cell.channel0 >= format->channels0)
        return CELL_BAD_CHANNEL0;
    if (cell.channel1 >= format->channels1)
        return CELL_BAD_CHANNEL1;
    if (!isfinite(cell.activation) || cell.activation < 0)
        return CELL_BAD_ACTIVATION;
    return compact_is_beyond_scale(format, cell.activation) ? CELL_BEYOND_SCALE : CELL_FITS;
}

// Of a cell that fits. It has no branch, so that a loop over it becomes vector code.
static uint32_t word_of(const struct compact_format *format, struct cell cell)
{
    uint32_t code = (uint32_t)steps_of(format, cell.activation);
    code |= (code == 0) & (cell.activation > 0);
    // An axis that takes no bits has only channel 0, so its shift of 32 may as well be 0.
    return cell.channel1 << format->shift1 % WORD_BITS | cell.channel0 << format->shift0 % WORD_BITS | code;
}

enum cell_fault compact_encode(const struct compact_format *format, struct cell cell, uint32_t *word)
{
    enum cell_fault fault = find_fault(format, cell);
    if (fault == CELL_FITS)
        *word = word_of(format, cell);
    if (fault != CELL_BEYOND_SCALE || !format->saturates)
        return fault;
    *word = word_of(format, (struct cell){cell.channel0, cell.channel1, 0}) | format->max_code;
    return CELL_FITS;
}

// True only if all fit. By their bits, floats without a sign are ordered as numbers, and all others come after them.
static bool largest_fits(const struct compact_format *format, size_t count, const uint32_t *channel0,
                         const uint32_t *channel1, const float *activation)
{
    struct cell largest = {0};
    uint32_t largest_bits = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &activation[i], sizeof bits);
        largest_bits = bits > largest_bits ? bits : largest_bits;
        largest.channel0 = channel0[i] > largest.channel0 ? channel0[i] : largest.channel0;
        largest.channel1 = channel1[i] > largest.channel1 ? channel1[i] : largest.channel1;
    }
    memcpy(&largest.activation, &largest_bits, sizeof largest_bits);
    return !signbit(largest.activation) && find_fault(format, largest) == CELL_FITS;
}

static void store_word(uint8_t *out, size_t index, uint32_t word)
{
    word = htole32(word);
    memcpy(out + index * sizeof word, &word, sizeof word);
}

#ifdef WITH_VECTORS
#define LOAD(values) _mm256_loadu_si256((const __m256i *)(values))

WITH_VECTORS static __m128i codes_of_four(const float *activation, __m256d scale, __m256d most)
{
    return _mm256_cvttpd_epi32(_mm256_min_pd(_mm256_cvtps_pd(_mm_loadu_ps(activation)) / scale + 0.5, most));
}

// Dividing is slow. Products with a factor a little under and a little over the inverse nearly always give the same
// code, which is then the quotient's too: the margin is wider than the rounding of floats.
struct inverse_scale {
    bool is_usable;
    __m256 under, over, most;
};

WITH_VECTORS static inline struct inverse_scale invert_scale(const struct compact_format *format)
{
    const double margin = 0x1p-20;
    if (format->max_code > MOST_GUESSED_CODE || format->scale < 0x1p-100 || format->scale > 0x1p100)
        return (struct inverse_scale){.is_usable = false};
    double inverse = 1.0 / format->scale;
    return (struct inverse_scale){true, _mm256_set1_ps((float)(inverse * (1 - margin))),
                                  _mm256_set1_ps((float)(inverse * (1 + margin))),
                                  _mm256_set1_ps((float)format->max_code + 1)};
}

WITH_VECTORS static inline bool guess_codes(const struct inverse_scale *inverse, __m256 activation, __m256i *codes)
{
    *codes = _mm256_cvttps_epi32(_mm256_min_ps(activation * inverse->under + 0.5F, inverse->most));
    __m256i differing = *codes ^ _mm256_cvttps_epi32(_mm256_min_ps(activation * inverse->over + 0.5F, inverse->most));
    return _mm256_testz_si256(differing, differing);
}

// False if some cell may not fit. It takes at least a vector of cells, and codes well within a signed integer.
WITH_VECTORS static bool encode_with_vectors(const struct compact_format *format, size_t count,
                                             const uint32_t *channel0, const uint32_t *channel1,
                                             const float *activation, uint8_t *restrict out, size_t *saturated)
{
    const __m256d scale = _mm256_set1_pd(format->scale), beyond = _mm256_set1_pd(format->max_code + 1.0);
    const __m256i max_code = ALL_LANES(format->max_code), shift0 = ALL_LANES(format->shift0);
    const __m256i shift1 = ALL_LANES(format->shift1);
    __m256i largest0 = ALL_LANES(format->channels0 - 1), largest1 = ALL_LANES(format->channels1 - 1);
    __m256i largest_bits = ALL_LANES(INFINITY_BITS - 1);
    const struct inverse_scale inverse = invert_scale(format);
    size_t clamped = 0;
    for (size_t done = 0; done < count; done += VECTOR_CELLS) {
        // The last vector overlaps the one before.
        size_t i = done < count - VECTOR_CELLS ? done : count - VECTOR_CELLS;
        __m256i low = LOAD(channel0 + i), high = LOAD(channel1 + i), bits = LOAD(activation + i);
        largest0 = _mm256_max_epu32(largest0, low);
        largest1 = _mm256_max_epu32(largest1, high);
        largest_bits = _mm256_max_epu32(largest_bits, bits);
        __m256i code;
        if (!inverse.is_usable || !guess_codes(&inverse, _mm256_castsi256_ps(bits), &code))
            code = _mm256_set_m128i(codes_of_four(activation + i + 4, scale, beyond),
                                    codes_of_four(activation + i, scale, beyond));
        clamped += (size_t)__builtin_popcount(LANE_SIGNS(_mm256_cmpgt_epi32(code, max_code)) >> (done - i));
        __m256 is_on = _mm256_cmp_ps(_mm256_castsi256_ps(bits), _mm256_setzero_ps(), _CMP_GT_OQ);
        code = _mm256_max_epi32(_mm256_min_epi32(code, max_code), _mm256_srli_epi32(_mm256_castps_si256(is_on), 31));
        _mm256_storeu_si256((__m256i *)(out + i * sizeof(uint32_t)),
                            _mm256_sllv_epi32(high, shift1) | _mm256_sllv_epi32(low, shift0) | code);
    }
    __m256i raised = (largest0 ^ ALL_LANES(format->channels0 - 1)) | (largest1 ^ ALL_LANES(format->channels1 - 1)) |
                     (largest_bits ^ ALL_LANES(INFINITY_BITS - 1));
    *saturated = clamped;
    return _mm256_testz_si256(raised, raised) && (format->saturates || clamped == 0);
}
#endif

struct run_outcome compact_encode_run(const struct compact_format *format, size_t count, const uint32_t *channel0,
                                      const uint32_t *channel1, const float *activation, uint8_t *restrict out)
{
#ifdef WITH_VECTORS
    size_t saturated;
    if (count >= VECTOR_CELLS && format->max_code < INT32_MAX && vectors_usable() >= VECTORS_AVX2 &&
        encode_with_vectors(format, count, channel0, channel1, activation, out, &saturated))
        return (struct run_outcome){count, saturated, CELL_FITS};
#endif
    if (largest_fits(format, count, channel0, channel1, activation)) {
        for (size_t i = 0; i < count; i++)
            store_word(out, i, word_of(format, (struct cell){channel0[i], channel1[i], activation[i]}));
        return (struct run_outcome){count, 0, CELL_FITS};
    }
    struct run_outcome run = {0, 0, CELL_FITS};
    for (size_t i = 0; i < count; i++, run.encoded++) {
        uint32_t word;
        run.fault = compact_encode(format, (struct cell){channel0[i], channel1[i], activation[i]}, &word);
        if (run.fault != CELL_FITS)
            break;
        store_word(out, i, word);
        run.saturated += compact_is_beyond_scale(format, activation[i]);
    }
    return run;
}

void compact_explain(const struct compact_format *format, enum cell_fault fault, char *text, size_t size)
{
    switch (fault) {
    case CELL_FITS:
        snprintf(text, size, "it fits");
        break;
    case CELL_BAD_CHANNEL0:
        snprintf(text, size, "channel0 is out of range, as the module has %u", format->channels0);
        break;
    case CELL_BAD_CHANNEL1:
        snprintf(text, size, "channel1 is out of range, as the module has %u", format->channels1);
        break;
    case CELL_BAD_ACTIVATION:
        snprintf(text, size, "the activation is negative or not finite");
        break;
    case CELL_BEYOND_SCALE:
        snprintf(text, size, "the activation is above %g, the most that the compact form holds",
                 (float)format->max_code * format->scale);
        break;
    }
}
