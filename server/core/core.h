// The service without its sockets: it admits requests, has them computed, and gives each exactly one reply. All of this
// belongs to the loop's thread.
//
//     transport --> core_submit --> scheduler --> workers --> core_reply_to_finished --> transport
//                       '-- refusals, HELLO and STATUS ------------------------------------^
#ifndef GBTS_SERVER_CORE_CORE_H
#define GBTS_SERVER_CORE_CORE_H

#include "server/config/settings.h"
#include "server/core/workers.h"

// All that the core knows of the transport.
struct transport_calls {
    struct codec codec;
    // Sends the outcome as the reply to the request, and takes the outcome's body.
    void (*reply)(void *transport, const struct request *request, struct outcome *outcome);
    // Asks, from any thread, for core_reply_to_finished to be called on the loop.
    void (*wake)(void *transport);
};

struct core_setup {
    const struct settings *settings;
    struct engine *engine;
    struct service_terms terms;
    struct counters *counters;
    const struct transport_calls *calls;
    void *transport;
    struct failed_event_sink failed_events;
};

struct core;

// Loads the detector and starts the workers.
struct core *core_start(struct core_setup setup, struct failure *failure);
// Waits for the batches that are running. Like core_free, it takes NULL.
void core_stop_workers(struct core *core);
// Only once the workers have stopped, and the transport has given back every reply.
void core_free(struct core *core);

// For the transport.

// Finds or adds the client. NULL without memory.
struct client *core_meet_client(struct core *core, const void *id, size_t id_size);
// For a client that has no name yet, before its first request.
void core_name_client(struct client *client, const char *address);
// Drops the present and later requests of the client with this id, if there is one, and sets its has_left for good.
void core_client_left(struct core *core, const void *id, size_t id_size);
// An empty request, for the detector in service. NULL, and a line in the log, when no reply can be given.
struct request *core_create_request(struct core *core, struct client *client);
// Takes a request that has been filled in, or already refused. It is queued, or gets its reply at once.
void core_submit(struct core *core, struct request *request);
void core_reply_to_finished(struct core *core);

// For the daemon.

// Expires requests and clients, and stops the service if the device hangs. Gives whether the engine is alive.
bool core_tick(struct core *core, uint64_t now);
// All but reload_owed and connections.
struct status core_get_status(struct core *core);
// Later requests get this detector. Gives the one before, with the core's reference to it.
struct loaded_detector *core_swap_detector(struct core *core, struct loaded_detector *detector);
uint64_t core_hang_time(const struct core *core);

// The steps of stopping, in their order. A fault of the device takes the first two by itself, and a hang all three.
void core_refuse_new(struct core *core);
void core_refuse_admitted(struct core *core);
void core_abandon_running(struct core *core);

struct core_progress {
    const char *stop_message; // NULL until new requests are refused
    bool device_failed;
    bool all_answered;
    bool all_ended; // false while a worker holds a request, even one that has been abandoned
    size_t unread_replies;
};

struct core_progress core_get_progress(const struct core *core);
// For a daemon that exits without its workers: offers the events that are still in the engine for saving.
void core_keep_stalled(struct core *core);

#endif
