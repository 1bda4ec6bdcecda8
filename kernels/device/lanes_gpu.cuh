// The lane interface on CUDA and HIP. blockIdx.y is the event.
#ifndef GBTS_KERNELS_DEVICE_LANES_GPU_CUH
#define GBTS_KERNELS_DEVICE_LANES_GPU_CUH

#include "kernels/device/common.h"

#define KERNEL_FN static __device__ __forceinline__
#define NOT_UNROLLED _Pragma("unroll 1")
#define GRID_HAS_ONE_EVENT (gridDim.y == 1)

#ifdef __HIP__
#include "kernels/device/chip_amd.cuh"
#else
#include "kernels/device/chip_nvidia.cuh"
#endif

enum {
    MAX_WARPS = 32
};

KERNEL_FN uint32_t lane_index()
{
    return threadIdx.x;
}

KERNEL_FN uint32_t lane_count()
{
    return blockDim.x;
}

KERNEL_FN uint32_t block_index()
{
    return blockIdx.x;
}

KERNEL_FN uint32_t block_count()
{
    return gridDim.x;
}

KERNEL_FN void block_barrier()
{
    __syncthreads();
}

KERNEL_FN bool block_any(bool value)
{
    return __syncthreads_or(value);
}

KERNEL_FN bool block_is_last(uint32_t *blocks_done)
{
    __syncthreads(); // the whole block has written, so that lane 0's fence publishes it all
    bool last = false;
    if (threadIdx.x == 0) {
        __threadfence();
        last = atomicAdd(blocks_done, 1) == gridDim.x - 1;
        __threadfence();
    }
    return __syncthreads_or(last);
}

#define DEFINE_ATOMIC(name, type, device_type, operation)               \
    KERNEL_FN type name(type *word, type value)                         \
    {                                                                   \
        return operation(reinterpret_cast<device_type *>(word), value); \
    }

DEFINE_ATOMIC(atomic_add_u32, uint32_t, unsigned, atomicAdd)
DEFINE_ATOMIC(atomic_min_u32, uint32_t, unsigned, atomicMin)
DEFINE_ATOMIC(atomic_max_u32, uint32_t, unsigned, atomicMax)
DEFINE_ATOMIC(atomic_swap_u32, uint32_t, unsigned, atomicExch)
DEFINE_ATOMIC(atomic_add_u64, uint64_t, unsigned long long, atomicAdd)
DEFINE_ATOMIC(atomic_min_u64, uint64_t, unsigned long long, atomicMin)
DEFINE_ATOMIC(atomic_max_u64, uint64_t, unsigned long long, atomicMax)
DEFINE_ATOMIC(batch_atomic_add, uint64_t, unsigned long long, atomicAdd)

// These two are for global memory only.
KERNEL_FN uint64_t atomic_read_u64(const uint64_t *word)
{
    return *static_cast<const volatile uint64_t *>(word);
}

KERNEL_FN void atomic_write_u64(uint64_t *word, uint64_t value)
{
    *static_cast<volatile uint64_t *>(word) = value;
}

// The compiler would move a struct with narrow fields piece by piece, and each piece costs the caches what 16 bytes do.
struct __attribute__((may_alias, aligned(16))) quad {
    uint32_t a, b, c, d;
};

template <typename T> KERNEL_FN T read_whole(const T *place)
{
    static_assert(alignof(T) >= alignof(quad));
    quad quads[sizeof(T) / sizeof(quad)];
    for (size_t i = 0; i < sizeof(T) / sizeof(quad); i++)
        quads[i] = reinterpret_cast<const quad *>(place)[i];
    T value;
    memcpy(&value, quads, sizeof value);
    return value;
}

template <typename T> KERNEL_FN void write_whole(T *place, const T &value)
{
    static_assert(alignof(T) >= alignof(quad));
    quad quads[sizeof(T) / sizeof(quad)];
    memcpy(quads, &value, sizeof value);
    for (size_t i = 0; i < sizeof(T) / sizeof(quad); i++)
        reinterpret_cast<quad *>(place)[i] = quads[i];
}

#define READ_WHOLE read_whole
#define WRITE_WHOLE write_whole

// A pass is short, and the flag is far away.
KERNEL_FN bool stop_is_asked(const bool *)
{
    return false;
}

KERNEL_FN uint64_t *warp_slots()
{
    __shared__ uint64_t slots[MAX_WARPS];
    return slots;
}

#ifdef GBTS_HIP
#include "kernels/device/warp_shuffles.h"
#else
#include "kernels/device/warp_cub.cuh"
#endif

#include "kernels/device/lanes_warps.h"

#endif
