#include "proto/support/vectors.h"

#include <stdatomic.h>

static _Atomic enum vectors limit = VECTORS_WIDE;

static enum vectors vectors_of_processor(void)
{
#ifdef WITH_VECTORS
    // Processors with AVX-512 but no VBMI2 lower their clock for it, which would slow the caller's own work.
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2"))
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vbmi2") ? VECTORS_WIDE : VECTORS_AVX2;
#endif
    return VECTORS_NONE;
}

enum vectors vectors_usable(void)
{
    enum vectors present = vectors_of_processor(), widest = atomic_load_explicit(&limit, memory_order_relaxed);
    return present < widest ? present : widest;
}

void vectors_limit(enum vectors widest)
{
    limit = widest;
}
