// What a server's hello means: whether it can take work, and within which limits.
#ifndef GBTS_CLIENT_LIB_FARM_HELLO_H
#define GBTS_CLIENT_LIB_FARM_HELLO_H

#include "client/lib/farm/server.h"

// What is kept of all hellos. Once the client is connected, any thread may read it without the lock.
struct hello_cache {
    Gbts__ReplyBody *first; // owns the table
    const Gbts__ModuleTable *table;
    uint64_t fingerprint;
    atomic_uint_least64_t largest_frame_bytes, most_cells;
    atomic_bool all_take_dense; // of the daemons that may be given work
};

// Sets the server's limits and the link's features from the reply to a ping, and takes the module table if the cache
// has none. Both calls give the state of the daemon that replied.
struct outcome hello_take(struct hello_cache *cache, struct server *server, struct link *link,
                          const Gbts__ReplyHeader *header, zmq_msg_t *body);
struct outcome hello_refusal(const struct server *server, const Gbts__ReplyHeader *header);

#endif
