// The choice, at run time, of code with vector instructions. It must give the same bytes as the plain code beside it.
#ifndef GBTS_PROTO_SUPPORT_VECTORS_H
#define GBTS_PROTO_SUPPORT_VECTORS_H

#ifdef __x86_64__
#include <immintrin.h>
// They mark a function that may be called only from that kind of vectors on.
#define WITH_VECTORS __attribute__((target("avx2,bmi,bmi2,prfchw")))
#define WITH_WIDE_VECTORS __attribute__((target("avx512f,bmi,bmi2,prfchw")))
// Both are of eight lanes of 32 bits.
#define ALL_LANES(value) _mm256_set1_epi32((int)(value))
#define LANE_SIGNS(vector) ((uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(vector)))
#endif

// Into the second cache. The address is a number, as it may lie past the end of its array.
#define FETCH_AHEAD(address) __builtin_prefetch((const void *)(address), 0, 2) // NOLINT(performance-no-int-to-ptr)

// Each includes those before it.
enum vectors {
    VECTORS_NONE,
    VECTORS_AVX2,
    VECTORS_WIDE,
    VECTOR_KINDS
};

enum vectors vectors_usable(void);
// For tests.
void vectors_limit(enum vectors widest);

#endif
