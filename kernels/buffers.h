// The buffers that the stages keep in an event's share of the arena.
//
// Each stage has a macro ID_BUFFERS that names all that it uses, with MAKES(name, type, count), WRITES(name) and
// READS(name). A count is an expression in `most`, a struct capacity. A buffer lives from the first stage that names it
// to the last, and starts as rubbish. On the CPU a stage finds NULL in place of those that it does not name.
#ifndef GBTS_KERNELS_BUFFERS_H
#define GBTS_KERNELS_BUFFERS_H

#include "kernels/cluster/buffers.h"
#include "kernels/seed/buffers.h"
#include "kernels/stage_list.h"

// The most of each item that an event's buffers hold. What the event does not ask for is 0.
struct capacity {
    uint32_t runs, cells, dense_groups, points, modules, tiles, measurements, cell_labels, bins, peaks;
    // The input sets no tight bound on these, so they are guessed, and a stage may run out.
    uint32_t nodes, edges, neighbour_lists, tracks;
};

#define BUFFER_IGNORED(...)

// NOLINTNEXTLINE(bugprone-macro-parentheses): type is a type.
#define BUFFER_POINTER(name, type, count) GLOBAL_POINTER(type) name;
#define STAGE_BUFFER_POINTERS(id, ...) id##_BUFFERS(BUFFER_POINTER, BUFFER_IGNORED, BUFFER_IGNORED)
struct buffers {
    STAGE_LIST(STAGE_BUFFER_POINTERS)
};

// A buffer's index is its place in that struct.
#define BUFFER_INDEX(name) (offsetof(struct buffers, name) / sizeof(void *))
enum {
    BUFFER_COUNT = sizeof(struct buffers) / sizeof(void *)
};

#endif
