// The stages, compiled for the GPU. A row of the grid works on one event.
#include "kernels/device/cuda_stages.h"

#include <algorithm>

#include "kernels/device/profile_range.h"
#include "kernels/stages.h"

// What a multiprocessor holds at once. The list of stages is written for the largest.
#if __CUDA_ARCH__ == 750
constexpr int MOST_LANES = 1024, MOST_BLOCKS = 16;
#elif __CUDA_ARCH__ == 800 || __CUDA_ARCH__ / 100 == 9 || __CUDA_ARCH__ / 100 == 10
constexpr int MOST_LANES = 2048, MOST_BLOCKS = 32;
#else
constexpr int MOST_LANES = 1536, MOST_BLOCKS = 16;
#endif
template <int lanes, int wanted> constexpr int resident_blocks = std::min({wanted, MOST_LANES / lanes, MOST_BLOCKS});

#define DEFINE_KERNEL(id, function, blocks, wide_blocks, lanes, resident, ...)          \
    static __global__ void __launch_bounds__(lanes, (resident_blocks<lanes, resident>)) \
        function##_kernel(const pass_entry *__restrict__ first)                         \
    {                                                                                   \
        __builtin_assume(blockDim.x == (lanes));                                        \
        const struct event *event = &(first - blockIdx.y)->event;                       \
        if (stage_begins(event, STAGE_##id))                                            \
            function(event);                                                            \
    }
STAGE_LIST(DEFINE_KERNEL)

cudaError_t cuda_launch_stages(cudaStream_t stream, char *device_input, uint32_t event_count, bool wide)
{
    // These ranges are open while a graph is recorded, not while it is replayed.
#define LAUNCH_KERNEL(id, function, blocks, wide_blocks, lanes, ...)                   \
    PROFILE_RANGE_BEGIN(engine_stage_name(STAGE_##id));                                \
    if (dim3 grid(wide ? (wide_blocks) : (blocks), event_count); grid.x > 0)           \
        function##_kernel<<<grid, lanes, 0, stream>>>(pass_entry_at(device_input, 0)); \
    PROFILE_RANGE_END();
    STAGE_LIST(LAUNCH_KERNEL)
    return cudaGetLastError();
}
