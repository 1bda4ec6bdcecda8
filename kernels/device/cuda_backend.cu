// The CUDA back end. A queue is a stream with a graph for each size of pass and set of stages. A pass is its copies,
// one replay, one wait. Costly passes take turns in one further stream, whose blocks start only when no other is
// waiting.
#include <stdlib.h>
#include <string.h>

#include <initializer_list>

#include "kernels/device/cuda_stages.h"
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

struct cuda_backend {
    struct backend base;
    int device;
    cudaStream_t upload_stream, costly_stream;
    int high_priority;
    uint32_t multiprocessors;
    held_blocks held;
    uint32_t in_flight; // atomic
};

struct backend_queue {
    cuda_backend *cuda;
    char *device_input;
    cudaStream_t stream;
    cudaEvent_t done;
    recorded_pass *recorded;
};

static bool check(cudaError_t code, const char *action, engine_error *error)
{
    return code == cudaSuccess || error_set(error, "CUDA could not %s: %s", action, cudaGetErrorString(code));
}

// Each thread has its own current device.
static bool select_device(const cuda_backend *cuda, engine_error *error)
{
    return check(cudaSetDevice(cuda->device), "use the device", error);
}

static bool make_stream(cudaStream_t *stream, int priority, engine_error *error)
{
    return check(cudaStreamCreateWithPriority(stream, cudaStreamNonBlocking, priority), "make a stream", error);
}

static void *allocate(backend *base, memory_kind kind, size_t bytes, engine_error *error)
{
    if (!select_device(reinterpret_cast<cuda_backend *>(base), error))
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
    kind == MEMORY_DEVICE ? cudaFree(memory) : cudaFreeHost(memory);
}

static bool upload(backend *base, void *to, const void *from, size_t bytes, engine_error *error)
{
    const cuda_backend *cuda = reinterpret_cast<cuda_backend *>(base);
    return select_device(cuda, error) &&
           check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, cuda->upload_stream), "upload", error) &&
           check(cudaStreamSynchronize(cuda->upload_stream), "upload", error);
}

static bool download(backend *base, void *to, const void *from, size_t bytes, engine_error *error)
{
    const cuda_backend *cuda = reinterpret_cast<cuda_backend *>(base);
    return select_device(cuda, error) &&
           check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, cuda->upload_stream), "download", error) &&
           check(cudaStreamSynchronize(cuda->upload_stream), "download", error);
}

static cudaError_t record(const backend_queue *queue, recorded_pass *recorded)
{
    cudaError_t code = cudaStreamBeginCapture(queue->stream, cudaStreamCaptureModeThreadLocal);
    if (code != cudaSuccess)
        return code;
    cudaGraph_t graph = nullptr;
    cudaError_t launched = cuda_launch_stages(queue->stream, queue->device_input, &recorded->shape, recorded->load,
                                              &queue->cuda->held, UINT32_MAX);
    code = cudaStreamEndCapture(queue->stream, &graph);
    code = launched != cudaSuccess ? launched : code;
    code = code == cudaSuccess ? cudaGraphInstantiate(&recorded->graph, graph) : code;
    if (graph)
        cudaGraphDestroy(graph);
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
            cudaGraphExecDestroy(first->graph);
        free(first);
    }
    if (queue->done)
        cudaEventDestroy(queue->done);
    if (queue->stream)
        cudaStreamDestroy(queue->stream);
    free(queue);
}

static bool queue_prepare(backend_queue *queue, engine_error *error)
{
    if (!select_device(queue->cuda, error) || !make_stream(&queue->stream, queue->cuda->high_priority, error) ||
        !check(cudaEventCreateWithFlags(&queue->done, cudaEventBlockingSync | cudaEventDisableTiming), "make an event",
               error))
        return false;
    for (uint32_t i = 0; i < 2 * queue->cuda->base.pass_events; i++) {
        pass shape = {};
        shape.event_count = i / 2 + 1;
        shape.stages[ENGINE_ROUND_FIRST] = i % 2 << STAGE_DECODE;
        cudaGraphExec_t graph;
        for (uint32_t others : {0, 1, int{BUSY_PASSES}})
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
    queue->cuda = reinterpret_cast<cuda_backend *>(base);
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
    uint32_t *in_flight = &queue->cuda->in_flight, others = __atomic_fetch_add(in_flight, 1, __ATOMIC_RELAXED);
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
    // Priority is not enough: a block cannot be interrupted, and some stages need a multiprocessor to themselves.
    uint32_t most_blocks = pass->gives_way ? divide_up(3 * queue->cuda->multiprocessors, 4) : UINT32_MAX;
    cudaError_t code = cuda_launch_stages(queue->cuda->costly_stream, queue->device_input, pass, LOAD_LIGHT,
                                          &queue->cuda->held, most_blocks);
    return code == cudaSuccess ? sleep_until_done(queue, queue->cuda->costly_stream) : code;
}

static bool queue_run(backend_queue *queue, const pass *pass, engine_error *error)
{
    if (!select_device(queue->cuda, error))
        return false;
    bool costly = pass->kind == PASS_COSTLY;
    cudaStream_t stream = costly ? queue->cuda->costly_stream : queue->stream;
    return copy_input(queue, stream, pass, error) &&
           check(costly ? run_costly_pass(queue, pass) : run_usual_pass(queue, pass), "run the stages", error);
}

static void close_backend(backend *base)
{
    cuda_backend *cuda = reinterpret_cast<cuda_backend *>(base);
    if (cuda->upload_stream)
        cudaStreamDestroy(cuda->upload_stream);
    if (cuda->costly_stream)
        cudaStreamDestroy(cuda->costly_stream);
    free(cuda);
}

static bool open_device(cuda_backend *cuda, engine_error *error)
{
    int count = 0;
    if (!check(cudaGetDeviceCount(&count), "find a GPU", error))
        return false;
    if (cuda->device >= count)
        return error_set(error, "device is %d, but CUDA sees only %d GPUs", cuda->device, count);
    cudaDeviceProp properties;
    if (!select_device(cuda, error) ||
        !check(cudaGetDeviceProperties(&properties, cuda->device), "describe the device", error))
        return false;
    snprintf(cuda->base.device, sizeof cuda->base.device, "%.127s", properties.name);
    cuda->multiprocessors = properties.multiProcessorCount;
    int low = 0;
    return check(cuda_load_stages(cuda->multiprocessors, &cuda->held), "load the kernels", error) &&
           check(cudaDeviceGetStreamPriorityRange(&low, &cuda->high_priority), "describe the device", error) &&
           make_stream(&cuda->upload_stream, low, error) && make_stream(&cuda->costly_stream, low, error);
}

backend *cuda_backend_open(const resources *resources, engine_error *error)
{
    auto *cuda = static_cast<cuda_backend *>(calloc(1, sizeof(cuda_backend)));
    if (!cuda) {
        error_print(error, "out of memory");
        return nullptr;
    }
    cuda->device = static_cast<int>(resources->device);
    backend *base = &cuda->base;
    base->default_slots = DEFAULT_SLOTS;
    base->default_slot_arena_mb = DEFAULT_SLOT_ARENA_MB;
    base->pass_events = resources->batch_events;
    base->close = close_backend;
    base->allocate = allocate;
    base->release = release;
    base->upload = upload;
    base->download = download;
    base->queue_open = queue_open;
    base->queue_close = queue_close;
    base->queue_run = queue_run;
    if (open_device(cuda, error))
        return base;
    close_backend(base);
    return nullptr;
}
