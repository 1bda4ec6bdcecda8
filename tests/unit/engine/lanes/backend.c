#include "tests/unit/engine/lanes/backend.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef GBTS_LANES_HEADER
#define GBTS_LANES_HEADER "tests/unit/engine/lanes/shuffled.h"
#endif
#include "client/toolkit/simulator/random.h"
#include "kernels/host/state.h"
#include "kernels/stages.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // guards the one grid, and the draws
static struct random draws;

#define DEFINE_KERNEL(id, function, ...)                            \
    static void function##_kernel(const void *event, void *scratch) \
    {                                                               \
        if (stage_begins(event, STAGE_##id))                        \
            function(event, scratch);                               \
    }
STAGE_LIST(DEFINE_KERNEL)

static void run_stage(const struct event *event, enum stage stage)
{
#define KERNEL_OF(id, function, scratch_type, ...) {function##_kernel, sizeof(struct scratch_type)},
    static const struct {
        grid_kernel *kernel;
        size_t scratch_bytes;
    } stages[] = {STAGE_LIST(KERNEL_OF)};
    static const uint32_t lane_counts[] = {LANE_COUNTS};
    pthread_mutex_lock(&lock);
    struct grid grid = {.scratch_bytes = stages[stage].scratch_bytes};
    grid.blocks = 2 + (uint32_t)(random_bits(&draws) % (GRID_MAX_BLOCKS - 1));
    grid.lanes = lane_counts[random_bits(&draws) % (sizeof lane_counts / sizeof *lane_counts)];
    grid.seed = random_bits(&draws);
    const char *fault = grid_run(grid, stages[stage].kernel, event);
    if (fault) {
        fprintf(stderr, "while %s: %s\n", engine_stage_name(stage), fault);
        abort();
    }
    pthread_mutex_unlock(&lock);
}

static struct backend *open_backend(const struct resources *resources, struct engine_error *error)
{
    // One thread keeps the draws in order. Passes are as large as on CUDA.
    struct resources one_thread = *resources;
    one_thread.cpu_threads = 1;
    struct backend *backend = threaded_backend_open(&one_thread, run_stage, error);
    if (backend)
        backend->pass_events = resources->batch_events;
    return backend;
}

struct engine *lanes_engine_create(const struct engine_config *config, struct engine_error *error)
{
    const char *seed = getenv("GBTS_TEST_LANES_SEED");
    draws = random_stream(seed ? strtoull(seed, NULL, 10) : 0, draws.state);
    return engine_create_on(config, open_backend, error);
}

void lanes_poison(struct engine_slot *slot)
{
    pthread_mutex_lock(&lock);
    uint64_t bits = random_bits(&draws);
    pthread_mutex_unlock(&lock);
    // All ones is both NaN and an index that points nowhere.
    int rubbish = bits % 4 == 0 ? 0xff : 1 + (int)(bits % 255);
    memset(slot->arena, rubbish, slot->engine->arena_bytes);
    memset(slot->output, rubbish, slot->engine->output_bytes);
}
