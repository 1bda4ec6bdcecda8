// What is particular to AMD's chips, whose warps are called wavefronts. chip_nvidia.cuh has the same names.
#ifndef GBTS_KERNELS_DEVICE_CHIP_AMD_CUH
#define GBTS_KERNELS_DEVICE_CHIP_AMD_CUH

// What a compute unit holds at once.
constexpr int MOST_LANES = 2048, MOST_BLOCKS = 32, SHARED_KB = 64;
// Of a block: the widest wavefront.
constexpr uint32_t LEAST_LANES = 64;

// The second launch bound counts the wavefronts on each of a compute unit's four vector units.
constexpr int launch_bound(int blocks, int lanes)
{
    return (blocks * lanes / static_cast<int>(LEAST_LANES) + 3) / 4;
}

#define WARP_LANES static_cast<uint32_t>(warpSize)
#define WHOLE_WARP UINT64_MAX
using lane_set = uint64_t;

// A wavefront's lanes run in step, so those that call these are the set.
KERNEL_FN lane_set lanes_together(const void *)
{
    return __ballot(true);
}

KERNEL_FN uint32_t warp_shuffle(lane_set, uint32_t value, uint32_t lane)
{
    return __shfl(value, static_cast<int>(lane));
}

KERNEL_FN void lanes_rejoin()
{
}

KERNEL_FN uint32_t atomic_read_u32(const uint32_t *word)
{
    return *static_cast<const volatile uint32_t *>(word);
}

template <typename T> KERNEL_FN T *scratch_address(T *shared)
{
    return shared;
}

KERNEL_FN uint64_t clock_ns()
{
#if defined(__gfx908__) || defined(__gfx90a__)
    return 40 * wall_clock64(); // it runs at 25 MHz
#elif defined(__HIP_DEVICE_COMPILE__)
    return 10 * wall_clock64();
#else
    return 0;
#endif
}

#endif
