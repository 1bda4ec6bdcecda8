// The daemon that a test runs on the detector of telescope.h, and its first client.
#ifndef GBTS_TESTS_SERVICE_DAEMON_DAEMON_FIXTURE_H
#define GBTS_TESTS_SERVICE_DAEMON_DAEMON_FIXTURE_H

#include "tests/service/daemon/held.h"
#include "tests/service/daemon/peer.h"
#include "tests/support/scratch.h"

#define WITH_HTTP "--http", "127.0.0.1:*"

struct daemon_fixture {
    struct test_daemon *daemon;
    struct peer *peer;
    unsigned batches_held;
};

// arguments may be NULL.
struct daemon_fixture daemon_fixture_start(const char *const *arguments);
// Starts gbtsd_held.
struct daemon_fixture daemon_fixture_start_held(const char *const *arguments);
// Starts any build of the daemon.
struct daemon_fixture daemon_fixture_start_program(const char *name, const char *const *arguments);
void daemon_fixture_stop(struct daemon_fixture *fixture);
// The daemon must end by itself, with this status.
void daemon_fixture_expect_end(struct daemon_fixture *fixture, int status);

struct peer *daemon_fixture_connect(struct daemon_fixture *fixture);

void daemon_fixture_expect_http(struct daemon_fixture *fixture, const char *path, int wanted);

// Sends a request for one track that will wait at the gate of held.h.
void peer_send_held(struct peer *peer, uint64_t id);
// The same from the fixture's client, and returns once the request occupies a slot.
void daemon_fixture_hold_slot(struct daemon_fixture *fixture, uint64_t id);
// Lets the one batch at the gate go, and checks its reply.
void daemon_fixture_release_slot(struct daemon_fixture *fixture, uint64_t id);

// Gives a new client with more replies unread than an ipc socket buffers. A stopping daemon waits for it.
struct peer *daemon_fixture_add_slow_reader(struct daemon_fixture *fixture);
// Reads and checks those replies, and closes it.
void slow_reader_finish(struct peer *reader);

// Runs a program that must end with this status, and must have said both texts.
void expect_run(const char *program, const char *const *arguments, int status, const char *text, const char *more_text);

#endif
