// Pinned memory into which ZeroMQ receives large frames, so that the device can fetch their columns from there.
// A frame that finds no room lies on the heap. A process has one pool.
#ifndef GBTS_SERVER_TRANSPORT_FRAME_POOL_H
#define GBTS_SERVER_TRANSPORT_FRAME_POOL_H

#include "server/config/settings.h"

// Before ZeroMQ starts.
bool frame_pool_open(struct engine *engine, const struct settings *settings, struct failure *failure);
// Whether a frame is large enough for the pool, and yet lies outside it. Safe from any thread.
bool frame_pool_has_missed(const void *frame, size_t bytes);
// Once every frame is freed, and before the engine ends. The pool need not be open.
void frame_pool_close(void);

#endif
