// What the public header leaves opaque.
#ifndef GBTS_KERNELS_HOST_STATE_H
#define GBTS_KERNELS_HOST_STATE_H

#include <pthread.h>
#include <stdatomic.h>

#include "kernels/device/backend.h"
#include "kernels/host/links.h"

enum job_phase {
    JOB_CHEAP,    // it runs within a budget that goes with its size
    JOB_COUNTING, // that was too little
    JOB_COSTLY,   // its work is within max-work, as far as it can be counted beforehand
};

// An event on its way through engine_run.
struct job {
    struct tally tally;
    const struct engine_event *event;
    struct engine_result *result;
    bool pending;
    enum job_phase phase;
    struct event_input input;                // with the host's addresses: see input.h
    const struct layer_errors *trial_errors; // in the slot's input buffer, or NULL
    struct event_wants wants;
    uint32_t rounds;            // a bit for each
    struct capacity guess;      // from its size
    struct capacity needed;     // what an earlier try showed that it needs; 0 where that is not known
    uint32_t uncounted_bridges; // the most that may come on top of the needed edges
    uint64_t budget;            // steps of each stage, while it is cheap
    char *output;               // once it has succeeded
};

static inline bool job_has_later_rounds(const struct job *job)
{
    return job->rounds != 1U << ENGINE_ROUND_FIRST;
}

// Heap memory that lasts as long as a slot's results.
struct kept_block {
    struct kept_block *next;
    alignas(max_align_t) char bytes[];
};

struct pinned_range {
    struct pinned_range *next;
    char *start;
    size_t bytes;
};

struct engine_slot {
    struct engine *engine;
    struct backend_queue *queue;
    char *input, *device_input; // each has the pass's entries before it
    size_t input_used;
    struct transfer *transfers; // of a pass
    char *arena;
    char *output;
    size_t output_used;
    struct tally *tallies; // by event of a pass, in host memory
    struct job *jobs;
    size_t job_capacity;
    struct kept_block *kept;
    _Atomic uint64_t passes;
    atomic_bool awaits_large_arena;
};

struct engine {
    struct backend *backend;
    bool owns_backend;
    enum engine_backend kind;
    struct resources resources;
    struct physics physics;
    size_t arena_bytes, input_bytes, output_bytes; // of one slot
    // For events that a slot's arena cannot hold. NULL if it would be no larger than those.
    char *large_arena;
    size_t large_arena_bytes;
    pthread_mutex_t large_arena_lock;
    _Atomic uint64_t large_passes;
    struct pinned_range *pinned;
    uint32_t slot_count;
    struct engine_slot *slots;
    atomic_size_t device_bytes, arena_high_water;
    _Atomic uint64_t reruns;
    _Atomic uint64_t cheap_served_ns; // when the last pass began that served a cheap event
};

// How many times the usual number of each item a detector's last events had: see estimate_learn.
struct densities {
    _Atomic float nodes, edges, lists, tracks;
};

struct engine_detector {
    struct engine *engine;
    struct detector on_host, on_device; // the same tables
    char *host_memory, *device_memory;
    struct link_tables links; // on the device, they follow the other tables
    size_t bytes;
    struct densities densities;
};

typedef struct backend *backend_opener(const struct resources *resources, struct engine_error *error);
struct engine *engine_create_on(const struct engine_config *config, backend_opener *open, struct engine_error *error);
// A further engine on a back end that is open, and stays so.
struct engine *engine_create_over(struct backend *backend, const struct resources *resources,
                                  const struct physics *physics, struct engine_error *error);

// NULL without memory.
void *slot_keep(struct engine_slot *slot, size_t bytes);
void slot_forget_results(struct engine_slot *slot);

#endif
