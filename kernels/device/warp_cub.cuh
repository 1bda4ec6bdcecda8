// The scan and the reductions that lanes_warps.h needs, from CUB, which has NVIDIA's instructions for them.
#ifndef GBTS_KERNELS_DEVICE_WARP_CUB_CUH
#define GBTS_KERNELS_DEVICE_WARP_CUB_CUH

#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cuda/std/functional>

KERNEL_FN uint32_t warp_scan(uint32_t value)
{
    using Scan = cub::WarpScan<uint32_t>;
    __shared__ typename Scan::TempStorage storage[MAX_WARPS];
    Scan(storage[threadIdx.x / WARP_LANES]).InclusiveSum(value, value);
    return value;
}

#define DEFINE_WARP_REDUCTION(name, type, combine)                               \
    KERNEL_FN type name(type value)                                              \
    {                                                                            \
        using Reduce = cub::WarpReduce<type>;                                    \
        __shared__ typename Reduce::TempStorage storage[MAX_WARPS];              \
        return Reduce(storage[threadIdx.x / WARP_LANES]).Reduce(value, combine); \
    }

// CUB has one instruction for its own functor alone.
#if CUB_VERSION >= 200800
using larger = cuda::maximum<>;
#else
using larger = cub::Max;
#endif

DEFINE_WARP_REDUCTION(warp_sum_u32, uint32_t, cuda::std::plus<>())
DEFINE_WARP_REDUCTION(warp_sum_u64, uint64_t, cuda::std::plus<>())
DEFINE_WARP_REDUCTION(warp_or, uint32_t, cuda::std::bit_or<>())
DEFINE_WARP_REDUCTION(warp_max, uint32_t, larger())

#endif
