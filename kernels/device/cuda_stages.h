#ifndef GBTS_KERNELS_DEVICE_CUDA_STAGES_H
#define GBTS_KERNELS_DEVICE_CUDA_STAGES_H

#include <cuda_runtime.h>

#include "kernels/device/backend.h"

// Launches each round's stages, for the entries that lie before device_input.
cudaError_t cuda_launch_stages(cudaStream_t stream, char *device_input, const struct pass *pass, uint32_t most_blocks);
// CUDA would else load a kernel at its first launch, and hold up all others meanwhile.
cudaError_t cuda_load_stages();

#endif
