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

// Later rounds and uneven detectors would cost some stages registers even where they are not used. So those have a
// plain kernel, which is compiled without them, and a general one with fewer blocks on a multiprocessor.
template <enum stage stage>
constexpr bool knows_rounds = stage == STAGE_EDGES || stage == STAGE_BRIDGES || stage == STAGE_TRACKS;
template <enum stage stage>
constexpr bool knows_uneven =
    stage == STAGE_SIEVE || stage == STAGE_CONNECTIONS || stage == STAGE_TRACKS || stage == STAGE_OUTPUT;

// On Hopper, nvcc would else work a shared address out again in every loop, from a special register that is slow to
// read.
template <typename T> KERNEL_FN T *in_register(T *shared)
{
    auto address = static_cast<uint32_t>(__cvta_generic_to_shared(shared));
    asm("" : "+r"(address));
    return static_cast<T *>(__cvta_shared_to_generic(address));
}

#define DEFINE_KERNEL(id, function, scratch_type, when, name, busy, usual, wide, lanes, resident)                     \
    template <bool is_general>                                                                                        \
    static __global__ void __launch_bounds__(lanes,                                                                   \
                                             (resident_blocks < lanes, is_general ? (resident)*4 / 5 : (resident) >)) \
        function##_kernel(const pass_entry *__restrict__ first)                                                       \
    {                                                                                                                 \
        __builtin_assume(blockDim.x == (lanes));                                                                      \
        __shared__ struct scratch_type scratch;                                                                       \
        const struct event *event = &(first - blockIdx.y)->event;                                                     \
        if (!stage_begins(event, STAGE_##id))                                                                         \
            return;                                                                                                   \
        if (!is_general && knows_rounds<STAGE_##id>)                                                                  \
            __builtin_assume(event->round == ENGINE_ROUND_FIRST);                                                     \
        if (!is_general && knows_uneven<STAGE_##id>) {                                                                \
            __builtin_assume(event->detector.field_map.points == nullptr);                                            \
            __builtin_assume(!event->detector.has_mixed_pitches);                                                     \
        }                                                                                                             \
        function(event, in_register(&scratch));                                                                       \
    }
STAGE_LIST(DEFINE_KERNEL)

#define KERNEL_OF(id, function)                                                         \
    ((is_later && knows_rounds<STAGE_##id>) || (is_uneven && knows_uneven<STAGE_##id>)  \
         ? function##_kernel < knows_rounds<STAGE_##id> || knows_uneven < STAGE_##id >> \
         : function##_kernel<false>)

static uint32_t blocks_of(grid_size size, uint32_t busy, uint32_t usual, uint32_t wide)
{
    const uint32_t by_size[] = {busy, 2 * busy, usual, wide};
    return by_size[size];
}

static void launch_round(cudaStream_t stream, const pass_entry *first, bool is_later, bool is_uneven,
                         uint32_t event_count, grid_size size, uint32_t stages, uint32_t most_blocks)
{
    // These ranges are open while a graph is recorded, not while it is replayed.
#define LAUNCH_KERNEL(id, function, scratch_type, when, name, busy, usual, wide, lanes, resident)             \
    PROFILE_RANGE_BEGIN(name);                                                                                \
    if (uint32_t blocks = min_u32(blocks_of(size, busy, usual, wide), most_blocks); stages >> STAGE_##id & 1) \
        KERNEL_OF(id, function)<<<dim3(blocks, event_count), lanes, 0, stream>>>(first);                      \
    PROFILE_RANGE_END();
    STAGE_LIST(LAUNCH_KERNEL)
}

cudaError_t cuda_launch_stages(cudaStream_t stream, char *device_input, const pass *pass, grid_size size,
                               uint32_t most_blocks)
{
    for (uint32_t round = 0; round < ENGINE_ROUNDS; round++)
        launch_round(stream, pass_entry_at(device_input, round * pass->event_count), round > 0, pass->is_uneven,
                     pass->event_count, size, pass->stages[round], most_blocks);
    return cudaGetLastError();
}

cudaError_t cuda_load_stages()
{
    cudaFuncAttributes attributes;
#define LOAD_KERNEL(id, function, ...) cudaFuncGetAttributes(&attributes, KERNEL_OF(id, function));
    for (bool is_later : {false, true}) {
        bool is_uneven = is_later;
        STAGE_LIST(LOAD_KERNEL)
    }
    return cudaGetLastError();
}
