// The stages, compiled for SYCL. A row of work-groups works on one event.
#include "kernels/device/sycl_stages.h"

#include <stdexcept>
#include <string>

#define GBTS_LANES_HEADER "kernels/device/lanes_sycl.h"
#include "kernels/stages.h"

template <int stage> class stage_kernel;

#define DEFINE_KERNEL(id, function, scratch_type, ...)                                                     \
    static void function##_submit(sycl::handler &handler, sycl::nd_range<2> grid, const pass_entry *first) \
    {                                                                                                      \
        sycl::local_accessor<struct scratch_type> scratch(1, handler);                                     \
        handler.parallel_for<stage_kernel<STAGE_##id>>(grid, [=](sycl::nd_item<2> item) {                  \
            const struct event *event = &(first - item.get_group(0))->event;                               \
            if (stage_begins(event, STAGE_##id))                                                           \
                function(event, &scratch[0]);                                                              \
        });                                                                                                \
    }
STAGE_LIST(DEFINE_KERNEL)

struct stage_facts {
    const char *name;
    size_t scratch_bytes;
    sycl::kernel_id (*kernel_id)();
    void (*submit)(sycl::handler &handler, sycl::nd_range<2> grid, const pass_entry *first);
};

#define FACTS_OF(id, function, scratch_type, when, name, ...) \
    {name, sizeof(struct scratch_type), sycl::get_kernel_id<stage_kernel<STAGE_##id>>, function##_submit},
static const stage_facts STAGES[] = {STAGE_LIST(FACTS_OF)};
static const stage_grid GRIDS[] = {STAGE_LIST(STAGE_GRID)};

// An Intel GPU counts each vector engine as a compute unit, but a block runs on a sub-slice of many.
static uint32_t count_multiprocessors(const sycl::device &device)
{
    uint32_t units = device.get_info<sycl::info::device::max_compute_units>();
    if (device.is_gpu() && device.has(sycl::aspect::ext_intel_gpu_eu_count_per_subslice))
        return divide_up(units, device.get_info<sycl::ext::intel::info::device::gpu_eu_count_per_subslice>());
    return units;
}

// Compiling comes here, so that no pass waits for it.
sycl_stages::sycl_stages(const sycl::context &context, const sycl::device &device)
    : kernels(sycl::get_kernel_bundle<sycl::bundle_state::executable>(context, {device})),
      multiprocessors(count_multiprocessors(device))
{
    size_t local_bytes = device.get_info<sycl::info::device::local_mem_size>();
    for (uint32_t stage = 0; stage < STAGE_COUNT; stage++) {
        const stage_facts &facts = STAGES[stage];
        if (facts.scratch_bytes > local_bytes)
            throw std::runtime_error(std::string(facts.name) + " needs " + std::to_string(facts.scratch_bytes) +
                                     " bytes of local memory, and the device has " + std::to_string(local_bytes));
        most_lanes[stage] =
            kernels.get_kernel(facts.kernel_id()).get_info<sycl::info::kernel_device_specific::work_group_size>(device);
        held_blocks[stage] = multiprocessors * min_u32(GRIDS[stage].resident, local_bytes / facts.scratch_bytes);
    }
}

sycl::event sycl_stages::launch(sycl::queue &queue, char *device_input, const pass *pass, uint32_t round,
                                uint32_t stage, device_load load) const
{
    size_t lanes = min_u32(load == LOAD_LONE ? GRIDS[stage].lone_lanes : GRIDS[stage].lanes, most_lanes[stage]);
    uint32_t blocks = grid_blocks(GRIDS[stage], held_blocks[stage], pass, load);
    if (pass->kind == PASS_COSTLY && pass->gives_way)
        blocks = min_u32(blocks, divide_up(3 * multiprocessors, 4));
    return queue.submit([&](sycl::handler &handler) {
        handler.use_kernel_bundle(kernels);
        STAGES[stage].submit(handler, {{pass->event_count, blocks * lanes}, {1, lanes}},
                             pass_entry_at(device_input, round * pass->event_count));
    });
}
