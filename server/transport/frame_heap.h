// ZeroMQ takes frames from malloc, which keeps freed memory while the traffic reuses it and gives it back after a rush.
// This is all that the daemon assumes of its allocator.
#ifndef GBTS_SERVER_TRANSPORT_FRAME_HEAP_H
#define GBTS_SERVER_TRANSPORT_FRAME_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// It belongs to the loop, and is all zero at the start. Times are those of uv_hrtime.
struct frame_heap {
    uint64_t next_sample;
    uint64_t samples;
    size_t least_used, most_used; // in this period
    bool has_measured;
    int64_t baseline; // resident less allocated bytes, just after a trim. What that gains later is free but resident
};

// Before the first thread starts.
void frame_heap_configure(void);
void frame_heap_tick(struct frame_heap *heap, uint64_t now);

#endif
