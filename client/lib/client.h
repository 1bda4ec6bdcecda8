// The inside of a client.
#ifndef GBTS_CLIENT_LIB_CLIENT_H
#define GBTS_CLIENT_LIB_CLIENT_H

#include <unistd.h>

#include "client/lib/farm/loop.h"

struct gbts_client {
    pid_t process; // whose descriptors and thread these are
    bool started;  // the loop
    atomic_bool connected;
    int64_t pending; // submitted and not yet collected; under the farm's lock
    struct farm farm;
    struct loop loop;
};

// A forked child has none of the client's threads, and its copy of the lock may be held for ever.
static inline bool client_is_forked(const gbts_client *client)
{
    return client->started && client->process != getpid();
}

#endif
