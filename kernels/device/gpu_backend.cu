// The back end for CUDA or HIP. A queue is a stream with a graph for each size of pass and set of stages. A pass is its
// copies, one replay, one wait. Costly passes take turns in one further stream, whose blocks start only when no other
// is waiting.
#include <stdlib.h>
#include <string.h>

#include <initializer_list>

#include "kernels/device/gpu_stages.h"
#include "kernels/error.h"

// While its caller fills it or reads it, a slot keeps the device waiting, so there are many, with small arenas.
enum {
    DEFAULT_SLOTS = 12,
    DEFAULT_SLOT_ARENA_MB = 128
};
// Spinning answers soonest, but takes a processor. With more passes than this in flight, a thread sleeps instead.
enum {
    MAX_SPINNING = 2
};

// Streams that share one of the driver's queues wait for each other, and it has only 8 unless this says otherwise. It
// is set before main, while there is one thread.
__attribute__((constructor)) static void ask_for_a_queue_for_each_stream()
{
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "16", 0);
}

// Every graph has these, so that one made at start-up serves all passes that ask for no other.
constexpr uint32_t USUAL_STAGES =
    ((1U << STAGE_COUNT) - 1) &
    ~(1U << STAGE_DECODE | 1U << STAGE_POINTS | 1U << STAGE_COUNT_PAIRS | 1U << STAGE_COUNT_CONNECTIONS |
      1U << STAGE_LEFTOVERS | 1U << STAGE_THIRD_HITS | 1U << STAGE_FOLLOW | 1U << STAGE_VERTICES);

struct recorded_pass {
    pass shape;
    device_load load;
    cudaGraphExec_t graph;
    recorded_pass *next;
};

struct gpu_backend {
    struct backend base;
    int device;
    cudaStream_t copy_stream, costly_stream;
    int low_priority, high_priority;
    uint32_t multiprocessors;
    held_blocks held;
    uint32_t in_flight; // atomic
};

struct backend_queue {
    gpu_backend *gpu;
    char *device_input;
    cudaStream_t stream;
    cudaEvent_t done;
    recorded_pass *recorded;
};

static bool check(cudaError_t code, const char *action, engine_error *error)
{
    return code == cudaSuccess || error_set(error, GPU_RUNTIME " could not %s: %s", action, cudaGetErrorString(code));
}

// Each thread has its own current device.
static bool select_device(const gpu_backend *gpu, engine_error *error)
{
    return check(cudaSetDevice(gpu->device), "use the device", error);
}

static bool make_stream(cudaStream_t *stream, int priority, engine_error *error)
{
    return check(cudaStreamCreateWithPriority(stream, cudaStreamNonBlocking, priority), "make a stream", error);
}

static void *allocate(backend *base, memory_kind kind, size_t bytes, engine_error *error)
{
    if (!select_device(reinterpret_cast<gpu_backend *>(base), error))
        return nullptr;
    void *memory = nullptr;
    char action[64];
    snprintf(action, sizeof action, "allocate %zu MiB of %s memory", bytes >> 20,
             kind == MEMORY_DEVICE ? "device" : "pinned");
    cudaError_t code =
        kind == MEMORY_DEVICE ? cudaMalloc(&memory, bytes) : cudaHostAlloc(&memory, bytes, cudaHostAllocMapped);
    return check(code, action, error) ? memory : nullptr;
}

static void release(backend *, memory_kind kind, void *memory)
{
    (void)(kind == MEMORY_DEVICE ? cudaFree(memory) : cudaFreeHost(memory));
}

template <cudaMemcpyKind direction>
static bool copy_and_wait(backend *base, void *to, const void *from, size_t bytes, engine_error *error)
{
    const gpu_backend *gpu = reinterpret_cast<gpu_backend *>(base);
    return select_device(gpu, error) &&
           check(cudaMemcpyAsync(to, from, bytes, direction, gpu->copy_stream), "copy", error) &&
           check(cudaStreamSynchronize(gpu->copy_stream), "copy", error);
}

static cudaError_t record(const backend_queue *queue, recorded_pass *recorded)
{
    cudaError_t code = cudaStreamBeginCapture(queue->stream, cudaStreamCaptureModeThreadLocal);
    if (code != cudaSuccess)
        return code;
    const gpu_backend *gpu = queue->gpu;
    const launch_place place = {queue->stream, gpu->high_priority, min_i32(gpu->high_priority + 1, gpu->low_priority),
                                UINT32_MAX};
    cudaGraph_t graph = nullptr;
    cudaError_t launched = gpu_launch_stages(place, queue->device_input, &recorded->shape, recorded->load, &gpu->held);
    code = cudaStreamEndCapture(queue->stream, &graph);
    code = launched != cudaSuccess ? launched : code;
    code = code == cudaSuccess
               ? cudaGraphInstantiateWithFlags(&recorded->graph, graph, cudaGraphInstantiateFlagUseNodePriority)
               : code;
    if (graph)
        (void)cudaGraphDestroy(graph);
    return code == cudaSuccess ? cudaGraphUpload(recorded->graph, queue->stream) : code;
}

// It is made at its first use. There are only some hundreds of shapes, and a farm's requests have a few of them.
static cudaError_t find_graph(backend_queue *queue, pass shape, device_load load, cudaGraphExec_t *graph)
{
    shape.stages[ENGINE_ROUND_FIRST] |= USUAL_STAGES;
    recorded_pass **link = &queue->recorded;
    while (*link && ((*link)->shape.event_count != shape.event_count || (*link)->load != load ||
                     (*link)->shape.kind != shape.kind || (*link)->shape.is_uneven != shape.is_uneven ||
                     memcmp((*link)->shape.stages, shape.stages, sizeof shape.stages) != 0))
        link = &(*link)->next;
    cudaError_t code = cudaSuccess;
    if (!*link) {
        if (!(*link = static_cast<recorded_pass *>(calloc(1, sizeof(recorded_pass)))))
            return cudaErrorMemoryAllocation;
        (*link)->shape = shape;
        (*link)->load = load;
        code = record(queue, *link);
    }
    *graph = (*link)->graph;
    return code;
}

static void queue_close(backend_queue *queue)
{
    while (recorded_pass *first = queue->recorded) {
        queue->recorded = first->next;
        if (first->graph)
            (void)cudaGraphExecDestroy(first->graph);
        free(first);
    }
    if (queue->done)
        (void)cudaEventDestroy(queue->done);
    if (queue->stream)
        (void)cudaStreamDestroy(queue->stream);
    free(queue);
}

static bool queue_prepare(backend_queue *queue, engine_error *error)
{
    if (!select_device(queue->gpu, error) || !make_stream(&queue->stream, queue->gpu->high_priority, error) ||
        !check(cudaEventCreateWithFlags(&queue->done, cudaEventBlockingSync | cudaEventDisableTiming), "make an event",
               error))
        return false;
    for (uint32_t i = 0; i < 2 * queue->gpu->base.pass_events; i++) {
        pass shape = {};
        shape.event_count = i / 2 + 1;
        shape.stages[ENGINE_ROUND_FIRST] = i % 2 << STAGE_DECODE;
        cudaGraphExec_t graph;
        for (uint32_t others : {0, int{BUSY_PASSES}})
            if (!check(find_graph(queue, shape, load_for(&shape, others), &graph), "make a graph", error))
                return false;
    }
    return check(cudaStreamSynchronize(queue->stream), "upload a graph", error);
}

static backend_queue *queue_open(backend *base, char *, char *device_input, engine_error *error)
{
    auto *queue = static_cast<backend_queue *>(calloc(1, sizeof(backend_queue)));
    if (!queue) {
        error_print(error, "out of memory");
        return nullptr;
    }
    queue->gpu = reinterpret_cast<gpu_backend *>(base);
    queue->device_input = device_input;
    if (queue_prepare(queue, error))
        return queue;
    queue_close(queue);
    return nullptr;
}

static bool copy_input(const backend_queue *queue, cudaStream_t stream, const pass *pass, engine_error *error)
{
    cudaError_t code = cudaSuccess;
    for (uint32_t i = 0; i < pass->transfer_count && code == cudaSuccess; i++) {
        const transfer &each = pass->transfers[i];
        code =
            cudaMemcpyAsync(queue->device_input + each.offset, each.from, each.bytes, cudaMemcpyHostToDevice, stream);
    }
    return check(code, "copy the input", error);
}

static cudaError_t sleep_until_done(const backend_queue *queue, cudaStream_t stream)
{
    cudaError_t code = cudaEventRecord(queue->done, stream);
    return code == cudaSuccess ? cudaEventSynchronize(queue->done) : code;
}

static cudaError_t run_usual_pass(backend_queue *queue, const pass *pass)
{
    uint32_t *in_flight = &queue->gpu->in_flight, others = __atomic_fetch_add(in_flight, 1, __ATOMIC_RELAXED);
    cudaGraphExec_t graph;
    cudaError_t code = find_graph(queue, *pass, load_for(pass, others), &graph);
    code = code == cudaSuccess ? cudaGraphLaunch(graph, queue->stream) : code;
    if (code == cudaSuccess)
        code = others < MAX_SPINNING ? cudaStreamSynchronize(queue->stream) : sleep_until_done(queue, queue->stream);
    __atomic_sub_fetch(in_flight, 1, __ATOMIC_RELAXED);
    return code;
}

// It takes far longer than its launches do, so it needs no graph.
static cudaError_t run_costly_pass(const backend_queue *queue, const pass *pass)
{
    const gpu_backend *gpu = queue->gpu;
    // Priority is not enough: a block cannot be interrupted, and some stages need a multiprocessor to themselves.
    uint32_t most_blocks = pass->gives_way ? divide_up(3 * gpu->multiprocessors, 4) : UINT32_MAX;
    const launch_place place = {gpu->costly_stream, gpu->low_priority, gpu->low_priority, most_blocks};
    cudaError_t code = gpu_launch_stages(place, queue->device_input, pass, LOAD_LIGHT, &gpu->held);
    return code == cudaSuccess ? sleep_until_done(queue, gpu->costly_stream) : code;
}

static bool queue_run(backend_queue *queue, const pass *pass, engine_error *error)
{
    if (!select_device(queue->gpu, error))
        return false;
    bool costly = pass->kind == PASS_COSTLY;
    cudaStream_t stream = costly ? queue->gpu->costly_stream : queue->stream;
    return copy_input(queue, stream, pass, error) &&
           check(costly ? run_costly_pass(queue, pass) : run_usual_pass(queue, pass), "run the stages", error);
}

static void close_backend(backend *base)
{
    gpu_backend *gpu = reinterpret_cast<gpu_backend *>(base);
    if (gpu->copy_stream)
        (void)cudaStreamDestroy(gpu->copy_stream);
    if (gpu->costly_stream)
        (void)cudaStreamDestroy(gpu->costly_stream);
    free(gpu);
}

// CUDA has one error for a missing driver and for an old one. Any driver of the runtime's major version will do.
static bool explain_no_device(cudaError_t code, engine_error *error)
{
#ifdef CUDART_VERSION
    constexpr int major = CUDART_VERSION / 1000, minor = CUDART_VERSION % 1000 / 10;
    const char *needed = major == 12 ? "525" : major == 13 ? "580" : "of that version";
    int offered = 0;
    cudaDriverGetVersion(&offered);
    if (offered == 0)
        return error_set(
            error,
            "there is no NVIDIA driver (libcuda.so.1). This program has CUDA %d.%d, and needs driver %s or later",
            major, minor, needed);
    if (offered / 1000 < major)
        return error_set(error,
                         "the NVIDIA driver is too old: it is for CUDA %d.%d. This program has CUDA %d.%d, and needs "
                         "driver %s or later",
                         offered / 1000, offered % 1000 / 10, major, minor, needed);
#endif
    return check(code, "find a GPU", error);
}

static bool open_device(gpu_backend *gpu, engine_error *error)
{
    int count = 0;
    if (cudaError_t code = cudaGetDeviceCount(&count))
        return explain_no_device(code, error);
    if (gpu->device >= count)
        return error_set(error, "device is %d, but " GPU_RUNTIME " sees only %d GPUs", gpu->device, count);
    cudaDeviceProp properties;
    if (!select_device(gpu, error) ||
        !check(cudaGetDeviceProperties(&properties, gpu->device), "describe the device", error))
        return false;
    snprintf(gpu->base.device, sizeof gpu->base.device, "%.127s", properties.name);
    gpu->multiprocessors = properties.multiProcessorCount;
    char loading[192];
    snprintf(loading, sizeof loading, "load the kernels on %s, of compute capability %d.%d", gpu->base.device,
             properties.major, properties.minor);
    return check(gpu_load_stages(properties, &gpu->held), loading, error) &&
           check(cudaDeviceGetStreamPriorityRange(&gpu->low_priority, &gpu->high_priority), "describe the device",
                 error) &&
           make_stream(&gpu->copy_stream, gpu->low_priority, error) &&
           make_stream(&gpu->costly_stream, gpu->low_priority, error);
}

backend *gpu_backend_open(const resources *resources, engine_error *error)
{
    auto *gpu = static_cast<gpu_backend *>(calloc(1, sizeof(gpu_backend)));
    if (!gpu) {
        error_print(error, "out of memory");
        return nullptr;
    }
    gpu->device = static_cast<int>(resources->device);
    backend *base = &gpu->base;
    base->default_slots = DEFAULT_SLOTS;
    base->default_slot_arena_mb = DEFAULT_SLOT_ARENA_MB;
    base->pass_events = resources->batch_events;
    base->close = close_backend;
    base->allocate = allocate;
    base->release = release;
    base->upload = copy_and_wait<cudaMemcpyHostToDevice>;
    base->download = copy_and_wait<cudaMemcpyDeviceToHost>;
    base->queue_open = queue_open;
    base->queue_close = queue_close;
    base->queue_run = queue_run;
    if (open_device(gpu, error))
        return base;
    close_backend(base);
    return nullptr;
}
