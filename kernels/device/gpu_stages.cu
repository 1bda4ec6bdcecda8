// The stages, compiled for the GPU. A row of the grid works on one event.
#include "kernels/device/gpu_stages.h"

#include <algorithm>

#include "kernels/device/gpu_hints.cuh"
#include "kernels/device/profile_range.h"
#include "kernels/stages.h"

// Besides its scratch, a block needs what the driver reserves and what the scans take.
constexpr int BLOCK_OVERHEAD_KB = 2;

constexpr stage_grid widened(stage_grid grid)
{
    grid.resident = grid.resident * grid.lanes / std::max(grid.lanes, LEAST_LANES);
    grid.lanes = std::max(grid.lanes, LEAST_LANES);
    grid.lone_lanes = std::max(grid.lone_lanes, LEAST_LANES);
    return grid;
}
#define WIDENED_GRID(id, function, scratch_type, when, name, ...) widened({__VA_ARGS__}),
constexpr stage_grid GRIDS[] = {STAGE_LIST(WIDENED_GRID)};

// A launch bound that asks for more blocks than fit would spill registers for nothing.
constexpr int blocks_that_fit(stage_grid grid, int lanes, size_t scratch_bytes, bool is_general)
{
    int wanted = static_cast<int>(grid.resident * grid.lanes) / lanes;
    int by_memory = SHARED_KB / (static_cast<int>(scratch_bytes >> 10) + BLOCK_OVERHEAD_KB);
    return std::max(std::min({is_general ? wanted * 4 / 5 : wanted, MOST_LANES / lanes, MOST_BLOCKS, by_memory}), 1);
}
template <enum stage stage, int lanes, typename Scratch, bool is_general>
constexpr int resident_bound = launch_bound(blocks_that_fit(GRIDS[stage], lanes, sizeof(Scratch), is_general), lanes);

// Later rounds and uneven detectors would cost some stages registers even where they are not used. So those have a
// plain kernel, which is compiled without them, and a general one with fewer blocks on a multiprocessor.
template <enum stage stage>
constexpr bool knows_rounds = stage == STAGE_EDGES || stage == STAGE_BRIDGES || stage == STAGE_TRACKS;
template <enum stage stage>
constexpr bool knows_uneven =
    stage == STAGE_SIEVE || stage == STAGE_CONNECTIONS || stage == STAGE_TRACKS || stage == STAGE_OUTPUT;

template <enum stage stage, bool is_lone>
constexpr int lanes_of = is_lone ? GRIDS[stage].lone_lanes : GRIDS[stage].lanes;

#define DEFINE_KERNEL(id, function, scratch_type, ...)                                                             \
    template <bool is_general, bool is_lone, int lanes = lanes_of<STAGE_##id, is_lone>>                            \
    static __global__ void __launch_bounds__(lanes,                                                                \
                                             (resident_bound<STAGE_##id, lanes, struct scratch_type, is_general>)) \
        function##_kernel(const pass_entry *__restrict__ first)                                                    \
    {                                                                                                              \
        const uint32_t launched_lanes = blockDim.x;                                                                \
        __builtin_assume(launched_lanes == lanes);                                                                 \
        __shared__ struct scratch_type scratch;                                                                    \
        const struct event *event = &(first - blockIdx.y)->event;                                                  \
        if (!stage_begins(event, STAGE_##id))                                                                      \
            return;                                                                                                \
        if (!is_general && knows_rounds<STAGE_##id>)                                                               \
            __builtin_assume(event->round == ENGINE_ROUND_FIRST);                                                  \
        if (!is_general && knows_uneven<STAGE_##id>) {                                                             \
            __builtin_assume(event->detector.field_map.points == nullptr);                                         \
            __builtin_assume(!event->detector.has_mixed_pitches);                                                  \
        }                                                                                                          \
        function(event, scratch_address(&scratch));                                                                \
    }
STAGE_LIST(DEFINE_KERNEL)

// Blocks start in the order of their launches. One that waits for room for a large scratch would hold up all that need
// none, so such stages get a lower priority.
constexpr size_t BULKY_SCRATCH_BYTES = 8 << 10;

struct stage_kernels {
    const char *name;
    bool knows_rounds, knows_uneven, is_bulky;
    stage_kernel of[2][2]; // by whether it is the general one, and whether for a lone event
};

#define KERNEL_PAIR(function, is_general)                                         \
    {                                                                             \
        function##_kernel<is_general, false>, function##_kernel<is_general, true> \
    }
#define KERNELS_OF(id, function, scratch_type, when, name, ...) \
    {name,                                                      \
     knows_rounds<STAGE_##id>,                                  \
     knows_uneven<STAGE_##id>,                                  \
     (sizeof(struct scratch_type) > BULKY_SCRATCH_BYTES),       \
     {KERNEL_PAIR(function, false), KERNEL_PAIR(function, (knows_rounds<STAGE_##id> || knows_uneven<STAGE_##id>))}},
static const stage_kernels KERNELS[] = {STAGE_LIST(KERNELS_OF)};

cudaError_t gpu_load_stages(const cudaDeviceProp &device, held_blocks *held)
{
    for (uint32_t stage = 0; stage < STAGE_COUNT; stage++) {
        cudaFuncAttributes attributes;
        for (const auto &pair : KERNELS[stage].of)
            for (auto *kernel : pair)
                if (cudaError_t code = cudaFuncGetAttributes(&attributes, reinterpret_cast<const void *>(kernel)))
                    return code;
        for (const auto &pair : KERNELS[stage].of)
            if (cudaError_t code = gpu_share_multiprocessors(pair[0], device))
                return code;
        int blocks = 0; // of the lone kernel, which may have all of a multiprocessor's scratch
        if (cudaError_t code = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, KERNELS[stage].of[0][1],
                                                                             static_cast<int>(GRIDS[stage].lanes), 0))
            return code;
        held->of[stage] = device.multiProcessorCount * min_u32(blocks, GRIDS[stage].resident);
    }
    return cudaSuccess;
}

cudaError_t gpu_launch_stages(launch_place place, char *device_input, const pass *pass, device_load load,
                              const held_blocks *held)
{
    for (uint32_t launch = 0; launch < ENGINE_ROUNDS * STAGE_COUNT; launch++) {
        uint32_t round = launch / STAGE_COUNT, stage = launch % STAGE_COUNT;
        if (!(pass->stages[round] >> stage & 1))
            continue;
        const stage_kernels &kernels = KERNELS[stage];
        bool is_general = (round > 0 && kernels.knows_rounds) || (pass->is_uneven && kernels.knows_uneven);
        uint32_t blocks = min_u32(grid_blocks(GRIDS[stage], held->of[stage], pass, load), place.most_blocks);
        uint32_t lanes = load == LOAD_LONE ? GRIDS[stage].lone_lanes : GRIDS[stage].lanes;
        // The range is open while a graph is recorded, not while it is replayed.
        PROFILE_RANGE_BEGIN(kernels.name);
        gpu_launch(kernels.of[is_general][load == LOAD_LONE], dim3(blocks, pass->event_count), lanes, place.stream,
                   kernels.is_bulky ? place.bulky_priority : place.priority,
                   pass_entry_at(device_input, round * pass->event_count));
        PROFILE_RANGE_END();
    }
    return cudaGetLastError();
}
