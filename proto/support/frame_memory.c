#include "proto/support/frame_memory.h"

#include <malloc.h>

void keep_freed_memory(void)
{
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 512 << 20);
    // This keeps the heaps of the I/O threads, of 64 MiB each, from going too.
    mallopt(M_TOP_PAD, 64 << 20);
}
