// The SYCL back end. A pass is its copies, a launch for each stage, and one wait. No exception leaves this file.
#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <string>

#include "kernels/device/sycl_arithmetic.h"
#include "kernels/device/sycl_stages.h"
#include "kernels/error.h"

enum {
    ALIGNMENT = 128,
    // As on CUDA. One pass keeps all of a CPU busy, so that needs only a second slot to fill meanwhile.
    GPU_SLOTS = 12,
    CPU_SLOTS = 2,
    DEFAULT_SLOT_ARENA_MB = 128
};

struct sycl_backend : backend {
    sycl::device target;
    sycl::context context;
    sycl_stages stages;
    std::atomic<uint32_t> in_flight{0};

    // Engines that share the platform's own context also share what has been compiled.
    explicit sycl_backend(const sycl::device &chosen)
        : backend(), target(chosen), context(sycl::queue(chosen).get_context()), stages(context, chosen)
    {
    }
};

struct launch {
    uint32_t round, stage;
    sycl::event event;
};

struct backend_queue {
    sycl_backend *owner;
    char *host_input, *device_input;
    checked_queue checked;
    std::vector<launch> launches; // of the last pass
};

static sycl_backend *sycl_of(backend *base)
{
    return static_cast<sycl_backend *>(base);
}

template <typename Work> static bool attempt(const char *action, engine_error *error, Work work) noexcept
{
    try {
        work();
        return true;
    } catch (const std::exception &cause) {
        return error_set(error, "SYCL could not %s: %s", action, cause.what());
    } catch (...) {
        return error_set(error, "SYCL could not %s", action);
    }
}

static void *allocate(backend *base, memory_kind kind, size_t bytes, engine_error *error)
{
    char action[64];
    snprintf(action, sizeof action, "allocate %zu MiB of %s memory", bytes >> 20,
             kind == MEMORY_DEVICE ? "device" : "pinned");
    void *memory = nullptr;
    attempt(action, error, [&] {
        memory = sycl::aligned_alloc(ALIGNMENT, bytes, sycl_of(base)->target, sycl_of(base)->context,
                                     kind == MEMORY_DEVICE ? sycl::usm::alloc::device : sycl::usm::alloc::host);
        if (!memory)
            throw std::runtime_error("out of memory");
    });
    return memory;
}

static void release(backend *base, memory_kind, void *memory)
{
    engine_error ignored;
    attempt("free memory", &ignored, [&] { sycl::free(memory, sycl_of(base)->context); });
}

static bool copy(backend *base, void *to, const void *from, size_t bytes, engine_error *error)
{
    return attempt("copy", error, [&] {
        checked_queue checked(sycl_of(base)->context, sycl_of(base)->target);
        checked.queue.memcpy(to, from, bytes);
        checked.wait();
    });
}

static backend_queue *queue_open(backend *base, char *host_input, char *device_input, engine_error *error)
{
    backend_queue *queue = nullptr;
    attempt("make a queue", error, [&] {
        sycl_backend *owner = sycl_of(base);
        queue = new backend_queue{owner, host_input, device_input, {owner->context, owner->target}, {}};
        queue->launches.reserve(ENGINE_ROUNDS * STAGE_COUNT);
    });
    return queue;
}

static void queue_close(backend_queue *queue)
{
    // A pass that failed half way may still be using the slot's memory.
    engine_error ignored;
    attempt("wait", &ignored, [&] { queue->checked.wait(); });
    delete queue;
}

static void note_times(const backend_queue *queue, const pass *pass)
{
    using namespace sycl::info;
    uint64_t done_ns = queue->launches.back().event.get_profiling_info<event_profiling::command_end>();
    for (const launch &each : queue->launches) {
        uint64_t started_ns = each.event.get_profiling_info<event_profiling::command_start>();
        for (uint32_t i = 0; i < pass->event_count; i++) {
            struct tally *tally = pass_entry_at(queue->host_input, i)->event.output.tally;
            tally->started_ns[each.round][each.stage] = started_ns;
            tally->done_ns = done_ns;
        }
    }
}

static void run_pass(backend_queue *queue, const pass *pass, device_load load)
{
    sycl::queue &stream = queue->checked.queue;
    for (const transfer *each = pass->transfers; each < pass->transfers + pass->transfer_count; each++)
        stream.memcpy(queue->device_input + each->offset, each->from, each->bytes);
    queue->launches.clear();
    for (uint32_t round = 0; round < ENGINE_ROUNDS; round++)
        for (uint32_t stage = 0; stage < STAGE_COUNT; stage++)
            if (pass->stages[round] >> stage & 1)
                queue->launches.push_back(
                    {round, stage, queue->owner->stages.launch(stream, queue->device_input, pass, round, stage, load)});
    queue->checked.wait();
    if (!queue->launches.empty())
        note_times(queue, pass);
}

static bool queue_run(backend_queue *queue, const pass *pass, engine_error *error)
{
    uint32_t others = queue->owner->in_flight++;
    device_load load = pass->kind == PASS_COSTLY ? LOAD_LIGHT : load_for(pass, others);
    bool ran = attempt("run the stages", error, [&] { run_pass(queue, pass, load); });
    queue->owner->in_flight--;
    return ran;
}

static void close_backend(backend *base)
{
    delete sycl_of(base);
}

static sycl::device choose_device(const resources *resources)
{
    std::vector<sycl::device> devices = sycl::device::get_devices();
    auto others = std::stable_partition(devices.begin(), devices.end(), [](auto &each) { return each.is_gpu(); });
    if (resources->spares_cpu)
        devices.erase(others, devices.end());
    if (resources->device >= devices.size())
        throw std::runtime_error("device is " + std::to_string(resources->device) + ", but it sees " +
                                 std::to_string(devices.size()) + (resources->spares_cpu ? " GPUs" : " devices"));
    return devices[resources->device];
}

static void check_aspects(const sycl::device &device)
{
    static const std::pair<sycl::aspect, const char *> needs[] = {
        {sycl::aspect::fp64, "double precision"},
        {sycl::aspect::atomic64, "64-bit atomics"},
        {sycl::aspect::usm_device_allocations, "pointers to its own memory"},
        {sycl::aspect::usm_host_allocations, "pointers to the host's memory"},
        {sycl::aspect::queue_profiling, "timing of launches"},
    };
    for (auto [aspect, name] : needs)
        if (!device.has(aspect))
            throw std::runtime_error(std::string("it has no ") + name);
}

static backend *open_on(const sycl::device &device, const char *name, const resources *resources)
{
    check_aspects(device);
    checked_queue checked(sycl::queue(device).get_context(), device);
    sycl_check_arithmetic(checked);

    backend *base = new sycl_backend(device);
    snprintf(base->device, sizeof base->device, "%s", name);
    base->on_cpu = device.is_cpu();
    base->default_slots = base->on_cpu ? CPU_SLOTS : GPU_SLOTS;
    base->default_slot_arena_mb = DEFAULT_SLOT_ARENA_MB;
    base->pass_events = resources->batch_events;
    base->close = close_backend;
    base->allocate = allocate;
    base->release = release;
    base->upload = copy;
    base->download = copy;
    base->queue_open = queue_open;
    base->queue_close = queue_close;
    base->queue_run = queue_run;
    return base;
}

backend *sycl_backend_open(const resources *resources, engine_error *error)
{
    backend *base = nullptr;
    attempt("find a device", error, [&] {
        sycl::device device = choose_device(resources);
        std::string name = device.get_info<sycl::info::device::name>();
        name.erase(name.find_last_not_of(' ') + 1);
        attempt(("use " + name).c_str(), error, [&] { base = open_on(device, name.c_str(), resources); });
    });
    return base;
}
