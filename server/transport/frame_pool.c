// An arena of jemalloc's is given the pool as its only memory. It takes the lowest place that fits, so a light load
// keeps to a few frames' worth, which stay in the processors' caches.
#include "server/transport/frame_pool.h"

#include <jemalloc/jemalloc.h>
#include <stdio.h>
#include <sys/types.h>

#include "server/core/awake.h"
#include "server/transport/malloc_hook.h"

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) ((void)0)
#endif

enum {
    GPU_POOL_MB = 256,
    CPU_POOL_MB = 32,
    FEWEST_FRAMES = 8, // that fill it, so that one large request leaves room for others
};

// jemalloc serves nothing but the pool.
const char *malloc_conf = "narenas:1,tcache:false";

static struct malloc_hook hook;
static char *unclaimed; // the pool, until the arena has taken it
static int flags;

static void *take(size_t bytes)
{
    awake_renew();
    void *block = mallocx(bytes, flags);
    if (block)
        ASAN_UNPOISON_MEMORY_REGION(block, bytes);
    return block;
}

static void give_back(void *block)
{
    ASAN_POISON_MEMORY_REGION(block, sallocx(block, flags));
    dallocx(block, flags);
}

static void *claim_pool(extent_hooks_t *hooks, void *wanted, size_t bytes, size_t alignment, bool *zeroed,
                        bool *committed, unsigned arena)
{
    (void)hooks, (void)arena;
    char *memory = unclaimed;
    if (!memory || wanted || *zeroed || (uintptr_t)memory % alignment != 0 || bytes > (size_t)(hook.end - memory))
        return NULL;
    unclaimed = NULL;
    *committed = true;
    return memory;
}

// To jemalloc, false is success.
static bool allow_split(extent_hooks_t *hooks, void *start, size_t bytes, size_t first, size_t second, bool committed,
                        unsigned arena)
{
    (void)hooks, (void)start, (void)bytes, (void)first, (void)second, (void)committed, (void)arena;
    return false;
}

static bool allow_merge(extent_hooks_t *hooks, void *first, size_t first_bytes, void *second, size_t second_bytes,
                        bool committed, unsigned arena)
{
    (void)hooks, (void)first, (void)first_bytes, (void)second, (void)second_bytes, (void)committed, (void)arena;
    return false;
}

static bool set_of_arena(unsigned arena, const char *setting, void *value, size_t size)
{
    char name[64];
    snprintf(name, sizeof name, "arena.%u.%s", arena, setting);
    return mallctl(name, NULL, NULL, value, size) == 0;
}

// The hooks are set last, so that the arena's own records lie outside the pool. With no hook to do so, it gives no page
// back. With no delay, a freed block at once joins its neighbours.
static bool make_arena(void)
{
    static extent_hooks_t hooks = {.alloc = claim_pool, .split = allow_split, .merge = allow_merge};
    extent_hooks_t *pointer = &hooks;
    ssize_t delay = 0;
    unsigned arena;
    if (mallctl("arenas.create", &arena, &(size_t){sizeof arena}, NULL, 0) != 0)
        return false;
    flags = (int)(MALLOCX_ARENA(arena) | MALLOCX_TCACHE_NONE);
    return set_of_arena(arena, "dirty_decay_ms", &delay, sizeof delay) &&
           set_of_arena(arena, "muzzy_decay_ms", &delay, sizeof delay) &&
           set_of_arena(arena, "extent_hooks", &pointer, sizeof(void *));
}

bool frame_pool_open(struct engine *engine, const struct settings *settings, struct failure *failure)
{
    struct engine_info info;
    engine_get_info(engine, &info);
    size_t usual_mb = info.on_cpu ? CPU_POOL_MB : GPU_POOL_MB;
    size_t bytes = (settings->pinned_mb ? settings->pinned_mb : usual_mb) * MIB;
    // The arena takes the pool as one block, which must have one of its sizes.
    while (nallocx(bytes, 0) != bytes)
        bytes -= MIB;
    // The block starts on a page, and jemalloc adds one to it. Its pages may be larger than the system's, as on
    // aarch64.
    size_t page;
    if (mallctl("arenas.page", &page, &(size_t){sizeof page}, NULL, 0) != 0)
        return FAILED(failure, "jemalloc does not tell the size of its pages");
    struct engine_error error;
    char *memory = engine_allocate_pinned(engine, bytes + 2 * page, &error);
    if (!memory)
        return FAILED(failure, "pinned-mb: %s", error.message);
    unclaimed = memory + -(uintptr_t)memory % page;
    hook = (struct malloc_hook){.least_bytes = ENGINE_FETCHED_BYTES,
                                .most_bytes = bytes / FEWEST_FRAMES,
                                .take = take,
                                .give_back = give_back,
                                .begin = unclaimed,
                                .end = unclaimed + bytes + page};
    void *whole = make_arena() ? take(bytes) : NULL;
    if (!whole)
        return FAILED(failure, "pinned-mb: jemalloc does not take the %zu MiB", bytes >> 20);
    give_back(whole);
    malloc_hook_set(&hook);
    return true;
}

bool frame_pool_has_missed(const void *frame, size_t bytes)
{
    return bytes >= hook.least_bytes &&
           ((uintptr_t)frame < (uintptr_t)hook.begin || (uintptr_t)frame >= (uintptr_t)hook.end);
}

void frame_pool_close(void)
{
    malloc_hook_set(NULL);
    ASAN_UNPOISON_MEMORY_REGION(hook.begin, (uintptr_t)hook.end - (uintptr_t)hook.begin);
}
