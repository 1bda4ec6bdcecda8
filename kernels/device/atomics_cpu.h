// Atomics where one thread runs a whole event. The includer defines BEFORE_ATOMIC(), at which lanes may take turns.
#ifndef GBTS_KERNELS_DEVICE_ATOMICS_CPU_H
#define GBTS_KERNELS_DEVICE_ATOMICS_CPU_H

#include "kernels/device/clock.h"
#include "kernels/device/common.h"

// NOLINTBEGIN(bugprone-macro-parentheses): type is a type.
#define DEFINE_ATOMIC(name, type, result)           \
    static inline type name(type *word, type value) \
    {                                               \
        BEFORE_ATOMIC();                            \
        type old = *word;                           \
        *word = (result);                           \
        return old;                                 \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_ATOMIC(atomic_add_u32, uint32_t, old + value)
DEFINE_ATOMIC(atomic_min_u32, uint32_t, value < old ? value : old)
DEFINE_ATOMIC(atomic_max_u32, uint32_t, value > old ? value : old)
DEFINE_ATOMIC(atomic_swap_u32, uint32_t, value)
DEFINE_ATOMIC(atomic_add_u64, uint64_t, old + value)
DEFINE_ATOMIC(atomic_min_u64, uint64_t, value < old ? value : old)
DEFINE_ATOMIC(atomic_max_u64, uint64_t, value > old ? value : old)

static inline uint32_t atomic_read_u32(const uint32_t *word)
{
    BEFORE_ATOMIC();
    return *word;
}

static inline uint64_t atomic_read_u64(const uint64_t *word)
{
    BEFORE_ATOMIC();
    return *word;
}

static inline void atomic_write_u64(uint64_t *word, uint64_t value)
{
    BEFORE_ATOMIC();
    *word = value;
}

static inline uint64_t batch_atomic_add(uint64_t *word, uint64_t value)
{
    return __atomic_fetch_add(word, value, __ATOMIC_RELAXED);
}

static inline bool stop_is_asked(const bool *stop)
{
    return flag_is_set(stop);
}

static inline uint64_t clock_ns(void)
{
    return host_clock_ns();
}

#endif
