#include "proto/support/vectors.h"

#include <stdatomic.h>

static atomic_bool are_forbidden;

bool vectors_are_usable(void)
{
#ifdef WITH_VECTORS
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
           !atomic_load_explicit(&are_forbidden, memory_order_relaxed);
#else
    return false;
#endif
}

void vectors_forbid(bool forbidden)
{
    are_forbidden = forbidden;
}
