// The stages, compiled for the GPU. A row of the grid works on one event.
#include "kernels/device/gpu_stages.h"

#include <algorithm>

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
    int wanted = static_cast<int>(grid.resident * grid.lanes) / std::max<int>(lanes, grid.lanes);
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

#define DEFINE_KERNEL(id, function, scratch_type, ...)                                                             \
    template <bool is_general, int lanes>                                                                          \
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

struct stage_kernels {
    const char *name;
    bool knows_rounds, knows_uneven;
    void (*of[2][2])(const pass_entry *); // by whether it is the general one, and whether for a lone event
};

#define KERNEL_PAIR(id, function, is_general)                           \
    {                                                                   \
        function##_kernel<is_general, GRIDS[STAGE_##id].lanes>,         \
            function##_kernel<is_general, GRIDS[STAGE_##id].lone_lanes> \
    }
#define KERNELS_OF(id, function, scratch_type, when, name, ...) \
    {name,                                                      \
     knows_rounds<STAGE_##id>,                                  \
     knows_uneven<STAGE_##id>,                                  \
     {KERNEL_PAIR(id, function, false),                         \
      KERNEL_PAIR(id, function, (knows_rounds<STAGE_##id> || knows_uneven<STAGE_##id>))}},
static const stage_kernels KERNELS[] = {STAGE_LIST(KERNELS_OF)};

cudaError_t gpu_load_stages(uint32_t multiprocessors, held_blocks *held)
{
    for (uint32_t stage = 0; stage < STAGE_COUNT; stage++) {
        cudaFuncAttributes attributes;
        for (const auto &pair : KERNELS[stage].of)
            for (auto *kernel : pair)
                if (cudaError_t code = cudaFuncGetAttributes(&attributes, reinterpret_cast<const void *>(kernel)))
                    return code;
        int blocks = 0;
        if (cudaError_t code = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, KERNELS[stage].of[0][0],
                                                                             static_cast<int>(GRIDS[stage].lanes), 0))
            return code;
        held->of[stage] = multiprocessors * min_u32(blocks, GRIDS[stage].resident);
    }
    return cudaSuccess;
}

cudaError_t gpu_launch_stages(cudaStream_t stream, char *device_input, const pass *pass, device_load load,
                              const held_blocks *held, uint32_t most_blocks)
{
    for (uint32_t launch = 0; launch < ENGINE_ROUNDS * STAGE_COUNT; launch++) {
        uint32_t round = launch / STAGE_COUNT, stage = launch % STAGE_COUNT;
        if (!(pass->stages[round] >> stage & 1))
            continue;
        const stage_kernels &kernels = KERNELS[stage];
        bool is_general = (round > 0 && kernels.knows_rounds) || (pass->is_uneven && kernels.knows_uneven);
        uint32_t blocks = min_u32(grid_blocks(GRIDS[stage], held->of[stage], pass->kind, load), most_blocks);
        uint32_t lanes = load == LOAD_LONE ? GRIDS[stage].lone_lanes : GRIDS[stage].lanes;
        // The range is open while a graph is recorded, not while it is replayed.
        PROFILE_RANGE_BEGIN(kernels.name);
        kernels.of[is_general][load == LOAD_LONE]<<<dim3(blocks, pass->event_count), lanes, 0, stream>>>(
            pass_entry_at(device_input, round * pass->event_count));
        PROFILE_RANGE_END();
    }
    return cudaGetLastError();
}
