// What is particular to NVIDIA's chips. chip_amd.cuh has the same names.
#ifndef GBTS_KERNELS_DEVICE_CHIP_NVIDIA_CUH
#define GBTS_KERNELS_DEVICE_CHIP_NVIDIA_CUH

// What a multiprocessor of the architecture being compiled holds at once.
#if __CUDA_ARCH__ == 750
constexpr int MOST_LANES = 1024, MOST_BLOCKS = 16, SHARED_KB = 64;
#elif __CUDA_ARCH__ == 800
constexpr int MOST_LANES = 2048, MOST_BLOCKS = 32, SHARED_KB = 164;
#elif __CUDA_ARCH__ / 100 == 9 || __CUDA_ARCH__ / 100 == 10
constexpr int MOST_LANES = 2048, MOST_BLOCKS = 32, SHARED_KB = 228;
#else
constexpr int MOST_LANES = 1536, MOST_BLOCKS = 16, SHARED_KB = 100;
#endif
// Of a block.
constexpr uint32_t LEAST_LANES = 1;

// The second launch bound.
constexpr int launch_bound(int blocks, int)
{
    return blocks;
}

#define WARP_LANES 32U
#define WHOLE_WARP UINT32_MAX
using lane_set = uint32_t;

KERNEL_FN lane_set lanes_together(const void *)
{
    return __activemask();
}

KERNEL_FN uint32_t warp_shuffle(lane_set set, uint32_t value, uint32_t lane)
{
    return __shfl_sync(set, value, lane);
}

KERNEL_FN void lanes_rejoin()
{
    __syncwarp();
}

// A volatile read would do in shared memory too, but racecheck cannot tell it from a mistake.
KERNEL_FN uint32_t atomic_read_u32(const uint32_t *word)
{
    if (__isShared(word))
        return atomicOr(const_cast<uint32_t *>(word), 0);
    return *static_cast<const volatile uint32_t *>(word);
}

#if __CUDA_ARCH__ >= 800
// A warp's lanes that want the same word share one atomic. The low 32 bits of its address tell it from the others.
KERNEL_FN bool lane_speaks_for(const uint32_t *word, lane_set *set)
{
    *set = __match_any_sync(__activemask(), static_cast<uint32_t>(reinterpret_cast<uintptr_t>(word)));
    return static_cast<int>(threadIdx.x % WARP_LANES) + 1 == __ffs(*set);
}

KERNEL_FN void crowded_count(uint32_t *word)
{
    lane_set set;
    if (lane_speaks_for(word, &set))
        atomicAdd(word, __popc(set));
}

KERNEL_FN void crowded_max(uint32_t *word, uint32_t value)
{
    lane_set set;
    bool speaks = lane_speaks_for(word, &set);
    value = __reduce_max_sync(set, value);
    if (speaks)
        atomicMax(word, value);
}

#define CROWDED_COUNT crowded_count
#define CROWDED_MAX crowded_max
#endif

// On Hopper, nvcc would else work a shared address out again in every loop, from a special register that is slow to
// read.
template <typename T> KERNEL_FN T *scratch_address(T *shared)
{
    auto address = static_cast<uint32_t>(__cvta_generic_to_shared(shared));
    asm("" : "+r"(address));
    return static_cast<T *>(__cvta_shared_to_generic(address));
}

KERNEL_FN uint64_t clock_ns()
{
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

#endif
