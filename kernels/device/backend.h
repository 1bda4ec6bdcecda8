// What the engine needs of a machine: memory, and queues that run the stages over a pass of events.
#ifndef GBTS_KERNELS_DEVICE_BACKEND_H
#define GBTS_KERNELS_DEVICE_BACKEND_H

#include "kernels/event.h"

#ifdef __cplusplus
extern "C" {
#endif

// What is copied to the device for one event, besides its input.
struct pass_entry {
    struct tally tally;
    struct event event;
    uint64_t output_used; // the first entry's serves the whole pass
};

// A slot's input buffer, and the device's copy of it, have the entries just before them, the first one last. So one
// copy usually carries both. Those of a later round, of which only the descriptors count, follow all of the round
// before.
COMMON_FN struct pass_entry *pass_entry_at(char *input, uint32_t index)
{
    return (struct pass_entry *)input - 1 - index;
}

enum pass_kind {
    PASS_USUAL,
    PASS_WIDE,   // it has a large event
    PASS_COSTLY, // of one costly event
};

// Bytes of pinned memory that the device needs in its input buffer.
struct transfer {
    const char *from;
    ptrdiff_t offset; // negative for the entries
    size_t bytes;
};

// The events of one launch.
struct pass {
    uint32_t event_count;
    uint32_t stages[ENGINE_ROUNDS]; // those that any event runs
    enum pass_kind kind;
    bool is_uneven;   // the detector of some event is
    bool gives_way;   // a costly pass must leave most of the device to cheap ones
    bool feigns_load; // it is launched as on a busy device, so that the proof reaches those kernels
    struct transfer *transfers;
    uint32_t transfer_count;
};

// An event that takes no part in a round of the pass has no stages there.
COMMON_FN struct event *pass_event_at(char *input, const struct pass *pass, uint32_t round, uint32_t index)
{
    return &pass_entry_at(input, round * pass->event_count + index)->event;
}

enum memory_kind {
    MEMORY_DEVICE,
    MEMORY_HOST, // the device can copy from it and write to it, at the same address
};

struct backend_queue;

// Each back end has this at the start of its own struct. A call that fails gives the cause.
struct backend {
    char device[128];
    bool on_cpu;
    bool shares_host_memory; // then the input needs no copy
    bool keeps_buffers; // for tools that read them later: none shares memory with another, or is hidden from a stage
    uint32_t default_slots, default_slot_arena_mb;
    uint32_t pass_events; // at most, and no more than the setting batch-events

    void (*close)(struct backend *backend);
    // Aligned to 128 bytes.
    void *(*allocate)(struct backend *backend, enum memory_kind kind, size_t bytes, struct engine_error *error);
    void (*release)(struct backend *backend, enum memory_kind kind, void *memory);
    // From any host memory. It waits, and does not disturb the queues.
    bool (*upload)(struct backend *backend, void *to, const void *from, size_t bytes, struct engine_error *error);
    // To any host memory, likewise.
    bool (*download)(struct backend *backend, void *to, const void *from, size_t bytes, struct engine_error *error);

    struct backend_queue *(*queue_open)(struct backend *backend, char *host_input, char *device_input,
                                        struct engine_error *error);
    void (*queue_close)(struct backend_queue *queue);
    // It waits. False means that the device has failed.
    bool (*queue_run)(struct backend_queue *queue, const struct pass *pass, struct engine_error *error);
};

struct backend *cpu_backend_open(const struct resources *resources, struct engine_error *error);
struct backend *gpu_backend_open(const struct resources *resources, struct engine_error *error);
struct backend *sycl_backend_open(const struct resources *resources, struct engine_error *error);

typedef void stage_runner(const struct event *event, enum stage stage);
// With one block of one lane.
void cpu_run_stage(const struct event *event, enum stage stage);
// The CPU back end with another way to run the stages, such as with several lanes a block.
struct backend *threaded_backend_open(const struct resources *resources, stage_runner *runner,
                                      struct engine_error *error);

#ifdef __cplusplus
}
#endif

#endif
