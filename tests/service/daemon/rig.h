// The daemon that a test runs on the telescope, and its first client.
#ifndef GBTS_TESTS_SERVICE_DAEMON_RIG_H
#define GBTS_TESTS_SERVICE_DAEMON_RIG_H

#include "tests/service/daemon/held.h"
#include "tests/service/daemon/peer.h"
#include "tests/support/scratch.h"

#define WITH_HTTP "--http", "127.0.0.1:*"

struct rig {
    struct test_daemon *daemon;
    struct peer *peer;
    unsigned batches_held;
};

// arguments may be NULL.
struct rig rig_start(const char *const *arguments);
// Starts gbtsd_held.
struct rig rig_start_held(const char *const *arguments);
// Starts any build of the daemon.
struct rig rig_start_program(const char *name, const char *const *arguments);
void rig_stop(struct rig *rig);
// The daemon must end by itself, with this status.
void rig_expect_end(struct rig *rig, int status);

struct peer *rig_connect(struct rig *rig);

void rig_expect_http(struct rig *rig, const char *path, int wanted);

// Sends a request for one track that will wait at the gate.
void peer_send_held(struct peer *peer, uint64_t id);
// The same from the rig's client, and returns once the request occupies a slot.
void rig_hold_slot(struct rig *rig, uint64_t id);
// Lets the one batch at the gate go, and checks its reply.
void rig_release_slot(struct rig *rig, uint64_t id);

// Gives a new client with more replies unread than an ipc socket buffers. A stopping daemon waits for it.
struct peer *rig_add_slow_reader(struct rig *rig);
// Reads and checks those replies, and closes it.
void slow_reader_finish(struct peer *reader);

// Runs a program that must end with this status, and must have said both texts.
void expect_run(const char *program, const char *const *arguments, int status, const char *text, const char *more_text);

#endif
