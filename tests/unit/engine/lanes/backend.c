#include "tests/unit/engine/lanes/backend.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define GBTS_LANES_HEADER "tests/unit/engine/lanes/shuffled.h"
#include "client/toolkit/simulator/random.h"
#include "kernels/host/state.h"
#include "kernels/stages.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // guards the one grid, and the draws
static struct random draws;

#define DEFINE_KERNEL(id, function, ...)             \
    static void function##_kernel(const void *event) \
    {                                                \
        if (stage_begins(event, STAGE_##id))         \
            function(event);                         \
    }
STAGE_LIST(DEFINE_KERNEL)

static void launch(const struct event *event, void (*kernel)(const void *), enum stage stage, uint32_t cuda_blocks)
{
    static const uint32_t lane_counts[] = {2, 3, 4, 5, 7, 8, 32, GRID_MAX_LANES};
    struct grid grid;
    grid.blocks = min_u32(cuda_blocks, 2 + (uint32_t)(random_bits(&draws) % (GRID_MAX_BLOCKS - 1)));
    grid.lanes = lane_counts[random_bits(&draws) % (sizeof lane_counts / sizeof *lane_counts)];
    grid.seed = random_bits(&draws);
    const char *fault = grid_run(grid, kernel, event);
    if (fault) {
        fprintf(stderr, "while %s: %s\n", engine_stage_name(stage), fault);
        abort();
    }
}

static void run_stages(const struct event *event)
{
    pthread_mutex_lock(&lock);
#define LAUNCH(id, function, blocks, wide_blocks, ...) launch(event, function##_kernel, STAGE_##id, wide_blocks);
    STAGE_LIST(LAUNCH)
    pthread_mutex_unlock(&lock);
}

static struct backend *open_backend(const struct resources *resources, struct engine_error *error)
{
    // One thread keeps the draws in order. Passes are as large as on CUDA.
    struct resources one_thread = *resources;
    one_thread.cpu_threads = 1;
    struct backend *backend = threaded_backend_open(&one_thread, run_stages, error);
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
