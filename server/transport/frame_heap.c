#include "server/transport/frame_heap.h"

#include <malloc.h>
#include <sys/param.h>
#include <uv.h>

#include "proto/support/frame_memory.h"
#include "server/core/log.h"

enum {
    SAMPLE_NS = 100 * 1000 * 1000,
    SAMPLES_PER_PERIOD = 15,
    ALWAYS_KEPT_BYTES = 64 << 20,
};

void frame_heap_configure(void)
{
    keep_freed_memory();
    // malloc_trim leaves the top of every arena but the first, which can be 64 MiB for each thread.
    mallopt(M_ARENA_MAX, 1);
    // The first arena needs no padding to keep its memory. Near a cap on memory, padding would fail small allocations.
    mallopt(M_TOP_PAD, 128 << 10);
}

// Steady traffic soon reuses as much as its use swings by, and would only have to fault that in again.
static void trim_if_due(struct frame_heap *heap, int64_t used)
{
    size_t resident;
    if (uv_resident_set_memory(&resident) != 0)
        return;
    int64_t swing = (int64_t)(heap->most_used - heap->least_used);
    if (heap->has_measured && (int64_t)resident - used - heap->baseline <= ALWAYS_KEPT_BYTES + 2 * swing) {
        heap->baseline = MIN((int64_t)resident - used, heap->baseline);
        return;
    }
    malloc_trim(0);
    heap->has_measured = uv_resident_set_memory(&resident) == 0;
    heap->baseline = (int64_t)resident - used;
    log_line(LOG_DEBUG, "free memory was given back, and %zu MiB are resident", resident >> 20);
}

void frame_heap_tick(struct frame_heap *heap, uint64_t now)
{
    if (now < heap->next_sample)
        return;
    heap->next_sample = now + SAMPLE_NS;
    struct mallinfo2 info = mallinfo2();
    size_t used = info.uordblks + info.hblkhd;
    heap->least_used = MIN(used, heap->least_used);
    heap->most_used = MAX(used, heap->most_used);
    if (heap->samples++ % SAMPLES_PER_PERIOD > 0)
        return;
    trim_if_due(heap, (int64_t)used);
    heap->least_used = heap->most_used = used;
}
