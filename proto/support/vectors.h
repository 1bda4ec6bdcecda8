// The choice, at run time, of code with vector instructions. It must give the same bytes as the plain code beside it.
#ifndef GBTS_PROTO_SUPPORT_VECTORS_H
#define GBTS_PROTO_SUPPORT_VECTORS_H

#include <stdbool.h>

#ifdef __x86_64__
#include <immintrin.h>
// Marks a function that may be called only if vectors_are_usable.
#define WITH_VECTORS __attribute__((target("avx2,bmi,bmi2")))
#endif

bool vectors_are_usable(void);
// For tests.
void vectors_forbid(bool forbidden);

#endif
