// What host code and kernels share, whichever compiler reads it.
#ifndef GBTS_KERNELS_DEVICE_COMMON_H
#define GBTS_KERNELS_DEVICE_COMMON_H

#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__CUDACC__) || defined(__HIP__)
#define COMMON_FN static __host__ __device__ __forceinline__
#else
#define COMMON_FN static inline
#endif

// A pointer into the device's main memory. Where the compiler does not know that, each access must find out.
#ifdef __CUDA_ARCH__
template <typename T> struct global_pointer {
    T *address;
    __device__ __forceinline__ operator T *() const
    {
        T *global = address;
        __builtin_assume(__isGlobal(global));
        return global;
    }
    __device__ __forceinline__ T *operator->() const
    {
        return *this;
    }
};
#define GLOBAL_POINTER(type) global_pointer<type>
#else
#define GLOBAL_POINTER(type) type * // NOLINT(bugprone-macro-parentheses): type is a type.
#endif

// An index that points nowhere.
#define NONE UINT32_MAX

struct span {
    alignas(8) uint32_t begin;
    uint32_t end;
};

// For a flag that another thread of the host may set. NULL is never set.
static inline bool flag_is_set(const bool *flag)
{
    return flag && __atomic_load_n(flag, __ATOMIC_RELAXED);
}

COMMON_FN uint32_t min_u32(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

COMMON_FN uint32_t max_u32(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

COMMON_FN int32_t min_i32(int32_t a, int32_t b)
{
    return a < b ? a : b;
}

COMMON_FN int32_t max_i32(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

COMMON_FN uint32_t divide_up(uint32_t count, uint32_t size)
{
    return (count + size - 1) / size;
}

COMMON_FN uint32_t count_bits(uint32_t bits)
{
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
    return __popc(bits);
#else
    bits -= bits >> 1 & 0x55555555U;
    bits = (bits & 0x33333333U) + (bits >> 2 & 0x33333333U);
    return ((bits + (bits >> 4)) & 0x0f0f0f0fU) * 0x01010101U >> 24;
#endif
}

// For a count of up to 32.
COMMON_FN uint32_t low_bits(uint32_t count)
{
    return (uint32_t)((UINT64_C(1) << count) - 1);
}

// The position of the set bit that has `skipped` others below it.
COMMON_FN uint32_t nth_bit(uint32_t bits, uint32_t skipped)
{
    for (; skipped > 0; skipped--)
        bits &= bits - 1;
#ifdef __CUDA_ARCH__
    return __ffs(bits) - 1;
#else
    return (uint32_t)__builtin_ctz(bits);
#endif
}

// The last index whose value is at or under the wanted one. The values must not fall, and the first must qualify.
COMMON_FN uint32_t last_at_or_under(const uint32_t *values, uint32_t count, uint32_t wanted)
{
    uint32_t found = 0;
    while (count > 1) {
        uint32_t half = count / 2;
        found += values[found + half] <= wanted ? half : 0;
        count -= half;
    }
    return found;
}

#endif
