#ifndef GBTS_KERNELS_DEVICE_CUDA_STAGES_H
#define GBTS_KERNELS_DEVICE_CUDA_STAGES_H

#include <cuda_runtime.h>

#include "kernels/device/backend.h"

// An event ends soonest with a lane for each item. But a block is slow to start, so a device that has other events to
// work on gets more done with fewer blocks.
enum grid_size {
    GRID_BUSY,
    GRID_BUSY_WIDE,
    GRID_USUAL,
    GRID_WIDE,
};

// Launches each round's stages, for the entries that lie before device_input.
cudaError_t cuda_launch_stages(cudaStream_t stream, char *device_input, const struct pass *pass, grid_size size,
                               uint32_t most_blocks);
// CUDA would else load a kernel at its first launch, and hold up all others meanwhile.
cudaError_t cuda_load_stages();

#endif
