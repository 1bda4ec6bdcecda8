#ifndef GBTS_KERNELS_DEVICE_CUDA_STAGES_H
#define GBTS_KERNELS_DEVICE_CUDA_STAGES_H

#include <cuda_runtime.h>

#include "kernels/device/backend.h"

// Launches the stages that have a bit in `stages`, for the entries that lie before device_input.
cudaError_t cuda_launch_stages(cudaStream_t stream, char *device_input, uint32_t event_count, bool is_wide,
                               uint32_t stages, uint32_t most_blocks);

#endif
