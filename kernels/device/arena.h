// Memory handed out piece after piece. An arena with a NULL base only measures.
#ifndef GBTS_KERNELS_DEVICE_ARENA_H
#define GBTS_KERNELS_DEVICE_ARENA_H

#include "kernels/device/common.h"

struct arena {
    char *base;
    size_t alignment; // a power of two
    size_t top;
};

COMMON_FN struct arena arena_over(void *base, size_t alignment)
{
    struct arena arena = {(char *)base, alignment, 0};
    return arena;
}

// It has no end of its own: whoever lays buffers out has measured them first.
COMMON_FN void *arena_take(struct arena *arena, size_t bytes)
{
    size_t start = arena->top;
    arena->top += (bytes + arena->alignment - 1) & ~(arena->alignment - 1);
    return arena->base ? arena->base + start : NULL;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): type is a type.
#define ARENA_TAKE(arena, type, count) ((type *)arena_take((arena), sizeof(type) * (size_t)(count)))

#endif
