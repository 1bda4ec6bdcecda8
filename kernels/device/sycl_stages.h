#ifndef GBTS_KERNELS_DEVICE_SYCL_STAGES_H
#define GBTS_KERNELS_DEVICE_SYCL_STAGES_H

#include <sycl/sycl.hpp>

#include "kernels/device/grid.h"

// The stages, compiled for one device. Both functions throw when it fails.
class sycl_stages
{
  public:
    sycl_stages(const sycl::context &context, const sycl::device &device);
    // For the round's entries, which lie before device_input.
    sycl::event launch(sycl::queue &queue, char *device_input, const pass *pass, uint32_t round, uint32_t stage,
                       device_load load) const;

  private:
    sycl::kernel_bundle<sycl::bundle_state::executable> kernels;
    uint32_t multiprocessors;
    uint32_t most_lanes[STAGE_COUNT], held_blocks[STAGE_COUNT];
};

#endif
