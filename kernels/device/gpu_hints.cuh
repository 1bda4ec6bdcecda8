// What lets the kernels of different passes share NVIDIA's multiprocessors better. HIP has no such hints.
#ifndef GBTS_KERNELS_DEVICE_GPU_HINTS_CUH
#define GBTS_KERNELS_DEVICE_GPU_HINTS_CUH

#include "kernels/device/backend.h"
#include "kernels/device/gpu_runtime.h"

using stage_kernel = void (*)(const pass_entry *);

#ifdef GBTS_HIP
static cudaError_t gpu_share_multiprocessors(stage_kernel, const cudaDeviceProp &)
{
    return cudaSuccess;
}

static void gpu_launch(stage_kernel kernel, dim3 grid, uint32_t lanes, cudaStream_t stream, int,
                       const pass_entry *first)
{
    kernel<<<grid, lanes, 0, stream>>>(first);
}
#else
// A multiprocessor must run empty before it can divide its memory anew between scratch and cache. So the kernels that
// share the device all ask for this much scratch, on the chips where that leaves a good cache. A lone event's are
// faster without.
constexpr size_t COMMON_SCRATCH_KB = 164, LEAST_ROOM_KB = 228;

static cudaError_t gpu_share_multiprocessors(stage_kernel kernel, const cudaDeviceProp &device)
{
    size_t room_kb = device.sharedMemPerMultiprocessor >> 10;
    int percent =
        room_kb < LEAST_ROOM_KB ? cudaSharedmemCarveoutDefault : static_cast<int>(100 * COMMON_SCRATCH_KB / room_kb);
    return cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, percent);
}

// An error is left for cudaGetLastError.
static void gpu_launch(stage_kernel kernel, dim3 grid, uint32_t lanes, cudaStream_t stream, int priority,
                       const pass_entry *first)
{
    cudaLaunchAttribute attribute = {};
    attribute.id = cudaLaunchAttributePriority;
    attribute.val.priority = priority;
    const cudaLaunchConfig_t launch = {grid, lanes, 0, stream, &attribute, 1};
    (void)cudaLaunchKernelEx(&launch, kernel, first);
}
#endif

#endif
