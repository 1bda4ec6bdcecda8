// For programs that receive large frames. It is not for a library to call: it changes the whole process.
#ifndef GBTS_PROTO_SUPPORT_FRAME_MEMORY_H
#define GBTS_PROTO_SUPPORT_FRAME_MEMORY_H

// ZeroMQ mallocs every frame. By default glibc would map fresh pages for each large one and unmap them afterwards,
// which costs more than receiving it.
void keep_freed_memory(void);

#endif
