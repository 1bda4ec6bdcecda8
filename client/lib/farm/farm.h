// A client's servers: opened, pinged, dropped when a link breaks or falls silent, and opened again.
//
// A caller that finds credit sends from its own thread. The client's one thread pings and keeps time. It also receives,
// unless a caller is waiting. Either reads only headers: bodies are packed and unpacked by the callers, outside the
// lock.
#ifndef GBTS_CLIENT_LIB_FARM_FARM_H
#define GBTS_CLIENT_LIB_FARM_FARM_H

#include "client/lib/farm/dispatch.h"
#include "client/lib/farm/health.h"
#include "client/lib/farm/hello.h"

struct farm {
    // Fixed once the thread has started.
    struct client_settings settings;
    bool has_keys;
    struct connection_keys keys;

    // It guards all that follows, and the sockets. Every function in this folder needs it, unless it says otherwise.
    pthread_mutex_t lock;
    pthread_cond_t server_changed;
    bool closed;
    // ZeroMQ starts all of a context's threads at once. So each added link has another, made at its first use.
    void *contexts[1 + MAX_ADDED_LINKS];
    struct server_list servers;
    struct hello_cache hellos;
    struct health health;
    struct dispatcher dispatcher;
};

// The links that a server starts with.
unsigned farm_first_links(const struct farm *farm);
// Returns 0 or an errno value.
int farm_open_server(struct farm *farm, struct server *server);
void farm_close_server(struct farm *farm, struct server *server);
// Reads what has come, and pings, drops or reopens as time demands. Returns when it must next be called.
int64_t farm_poll_server(struct farm *farm, struct server *server, int64_t now);
// The same for a caller's thread, which only reads. False when the client's thread must take a turn.
bool farm_read_server(struct farm *farm, struct server *server);
// After any change of a server's state or versions.
void farm_review(struct farm *farm);

#endif
