// ZeroMQ takes each large frame from malloc, and has no other way to say where it should lie. So the daemon defines
// malloc and free. They pass every call on, but for ZeroMQ's large blocks, which are first offered to the hook.
#ifndef GBTS_SERVER_TRANSPORT_MALLOC_HOOK_H
#define GBTS_SERVER_TRANSPORT_MALLOC_HOOK_H

#include <stddef.h>

struct malloc_hook {
    size_t least_bytes, most_bytes;
    void *(*take)(size_t bytes); // NULL: the block comes from the heap
    void (*give_back)(void *block);
    const char *begin, *end; // of all that `take` returns
};

// While no thread of ZeroMQ's runs. The hook must last until it is replaced. NULL removes it, once its blocks are back.
void malloc_hook_set(const struct malloc_hook *hook);

#endif
