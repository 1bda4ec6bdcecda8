// The choice, at run time, of code with vector instructions. It must give the same bytes as the plain code beside it.
#ifndef GBTS_PROTO_SUPPORT_VECTORS_H
#define GBTS_PROTO_SUPPORT_VECTORS_H

#include <stdbool.h>

#ifdef __x86_64__
#include <immintrin.h>
// Marks a function that may be called only if vectors_are_usable.
#define WITH_VECTORS __attribute__((target("avx2,bmi,bmi2,prfchw")))
// Both are of eight lanes of 32 bits.
#define ALL_LANES(value) _mm256_set1_epi32((int)(value))
#define LANE_SIGNS(vector) ((uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(vector)))
#endif

// Into the second cache. The address is a number, as it may lie past the end of its array.
#define FETCH_AHEAD(address) __builtin_prefetch((const void *)(address), 0, 2) // NOLINT(performance-no-int-to-ptr)

bool vectors_are_usable(void);
// For tests.
void vectors_forbid(bool forbidden);

#endif
