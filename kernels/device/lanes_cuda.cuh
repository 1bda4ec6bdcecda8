// The lane interface on CUDA. A block is a whole number of warps. blockIdx.y is the event.
#ifndef GBTS_KERNELS_DEVICE_LANES_CUDA_CUH
#define GBTS_KERNELS_DEVICE_LANES_CUDA_CUH

#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cuda/std/functional>

#include "kernels/device/common.h"

#define LANES_IN_WARPS
#define KERNEL_FN static __device__ __forceinline__
#define NOT_UNROLLED _Pragma("unroll 1")

enum {
    WARP_LANES = 32,
    MAX_WARPS = 32
};
#define WHOLE_WARP 0xffffffffU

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

KERNEL_FN void lanes_rejoin()
{
    __syncwarp();
}

// Lane i of every warp gets what the given lane of warp i passed in, or 0 if there is no such warp.
template <typename T> KERNEL_FN T gather_from_warps(T value, uint32_t source_lane)
{
    __shared__ T of_warp[MAX_WARPS];
    uint32_t lane = threadIdx.x % WARP_LANES;
    if (lane == source_lane)
        of_warp[threadIdx.x / WARP_LANES] = value;
    __syncthreads(); // every warp has written
    T gathered = lane < blockDim.x / WARP_LANES ? of_warp[lane] : 0;
    __syncthreads(); // every warp has read, so the next call may write
    return gathered;
}

KERNEL_FN uint32_t block_scan(uint32_t value, uint32_t *total)
{
    using Scan = cub::WarpScan<uint32_t>;
    __shared__ typename Scan::TempStorage storage[MAX_WARPS];
    uint32_t warp = threadIdx.x / WARP_LANES, through_lane, before_warp;
    Scan(storage[warp]).InclusiveSum(value, through_lane);
    Scan(storage[warp]).ExclusiveSum(gather_from_warps(through_lane, WARP_LANES - 1), before_warp, *total);
    return __shfl_sync(WHOLE_WARP, before_warp, warp) + through_lane - value;
}

// The result is in the warp's first lane.
template <typename T, typename Combine> KERNEL_FN T warp_reduce(T value, Combine combine)
{
    using Reduce = cub::WarpReduce<T>;
    __shared__ typename Reduce::TempStorage storage[MAX_WARPS];
    return Reduce(storage[threadIdx.x / WARP_LANES]).Reduce(value, combine);
}

template <typename T, typename Combine> KERNEL_FN T block_reduce(T value, Combine combine)
{
    return __shfl_sync(WHOLE_WARP, warp_reduce(gather_from_warps(warp_reduce(value, combine), 0), combine), 0);
}

KERNEL_FN uint64_t block_sum(uint64_t value)
{
    return block_reduce(value, cuda::std::plus<>());
}

KERNEL_FN uint32_t block_or(uint32_t bits)
{
    return __syncthreads_or(bits) ? block_reduce(bits, cuda::std::bit_or<>()) : 0;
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

#define DEFINE_ATOMIC(name, type, cuda_type, operation)               \
    KERNEL_FN type name(type *word, type value)                       \
    {                                                                 \
        return operation(reinterpret_cast<cuda_type *>(word), value); \
    }

DEFINE_ATOMIC(atomic_add_u32, uint32_t, unsigned, atomicAdd)
DEFINE_ATOMIC(atomic_min_u32, uint32_t, unsigned, atomicMin)
DEFINE_ATOMIC(atomic_max_u32, uint32_t, unsigned, atomicMax)
DEFINE_ATOMIC(atomic_swap_u32, uint32_t, unsigned, atomicExch)
DEFINE_ATOMIC(atomic_add_u64, uint64_t, unsigned long long, atomicAdd)
DEFINE_ATOMIC(atomic_min_u64, uint64_t, unsigned long long, atomicMin)
DEFINE_ATOMIC(atomic_max_u64, uint64_t, unsigned long long, atomicMax)
DEFINE_ATOMIC(batch_atomic_add, uint64_t, unsigned long long, atomicAdd)

struct larger {
    __device__ uint32_t operator()(uint32_t a, uint32_t b) const
    {
        return max_u32(a, b);
    }
};

#define DEFINE_LANES_ATOMIC(name, type, atomic, combine) \
    KERNEL_FN void name(type *word, uint32_t value)      \
    {                                                    \
        value = warp_reduce(value, combine);             \
        if (threadIdx.x % WARP_LANES == 0 && value != 0) \
            atomic(word, value);                         \
    }

DEFINE_LANES_ATOMIC(lanes_add_u32, uint32_t, atomic_add_u32, cuda::std::plus<>())
DEFINE_LANES_ATOMIC(lanes_add_u64, uint64_t, atomic_add_u64, cuda::std::plus<>())
DEFINE_LANES_ATOMIC(lanes_max_u32, uint32_t, atomic_max_u32, larger())

// The lanes of a warp that come here together share one atomic.
KERNEL_FN uint32_t atomic_next(uint32_t *counter)
{
    uint32_t together = __activemask(), lane = threadIdx.x % WARP_LANES, leader = __ffs(together) - 1, first = 0;
    if (lane == leader)
        first = atomicAdd(counter, __popc(together));
    return __shfl_sync(together, first, leader) + __popc(together & ((1U << lane) - 1));
}

KERNEL_FN void atomic_count(uint32_t *counters, uint32_t index)
{
    uint32_t alike = __match_any_sync(__activemask(), index);
    if (threadIdx.x % WARP_LANES == nth_bit(alike, 0))
        atomicAdd(&counters[index], __popc(alike));
}

// A volatile read would do in shared memory too, but racecheck cannot tell it from a mistake.
KERNEL_FN uint32_t atomic_read_u32(const uint32_t *word)
{
    if (__isShared(word))
        return atomicOr(const_cast<uint32_t *>(word), 0);
    return *static_cast<const volatile uint32_t *>(word);
}

// These two are for global memory only.
KERNEL_FN uint64_t atomic_read_u64(const uint64_t *word)
{
    return *static_cast<const volatile uint64_t *>(word);
}

KERNEL_FN void atomic_write_u64(uint64_t *word, uint64_t value)
{
    *static_cast<volatile uint64_t *>(word) = value;
}

// A pass is short, and the flag is far away.
KERNEL_FN bool stop_is_asked(const bool *)
{
    return false;
}

KERNEL_FN uint64_t clock_ns()
{
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

#endif
