#ifndef GBTS_KERNELS_DEVICE_GPU_STAGES_H
#define GBTS_KERNELS_DEVICE_GPU_STAGES_H

#include "kernels/device/gpu_runtime.h"
#include "kernels/device/grid.h"

// By stage, the blocks that the device holds at once.
struct held_blocks {
    uint32_t of[STAGE_COUNT];
};

// Loads every kernel on the current device. CUDA would else do so at its first launch, and hold up all others
// meanwhile.
cudaError_t gpu_load_stages(const cudaDeviceProp &device, held_blocks *held);

struct launch_place {
    cudaStream_t stream;
    int priority, bulky_priority; // the second is for stages with a large scratch
    uint32_t most_blocks;
};

// Launches each round's stages, for the entries that lie before device_input.
cudaError_t gpu_launch_stages(launch_place place, char *device_input, const struct pass *pass, device_load load,
                              const held_blocks *held);

#endif
