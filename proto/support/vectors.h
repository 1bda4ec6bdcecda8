// The choice, at run time, of code with vector instructions. It must give the same bytes as the plain code beside it.
#ifndef GBTS_PROTO_SUPPORT_VECTORS_H
#define GBTS_PROTO_SUPPORT_VECTORS_H

#include <stdbool.h>

#ifdef __x86_64__
#include <immintrin.h>
// Marks a function that may be called only if vectors_are_usable.
#define WITH_VECTORS __attribute__((target("avx2,bmi,bmi2")))
// Both are of eight lanes of 32 bits.
#define ALL_LANES(value) _mm256_set1_epi32((int)(value))
#define LANE_SIGNS(vector) ((uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(vector)))
#endif

bool vectors_are_usable(void);
// For tests.
void vectors_forbid(bool forbidden);

#endif
