// Connections without ZeroMQ, to a daemon that the test has started. Whatever goes wrong fails the test.
#ifndef GBTS_TESTS_SERVICE_DAEMON_BARE_SOCKET_H
#define GBTS_TESTS_SERVICE_DAEMON_BARE_SOCKET_H

#include <stddef.h>

#include "tests/support/daemon.h"

// Takes an endpoint or an HTTP address on 127.0.0.1, or the path of a unix socket.
int bare_connect(const char *where);
// Does ZeroMQ's handshake as a DEALER, and announces a frame of this size.
void bare_start_frame(int socket, size_t size);
// Reads until the daemon has closed the connection.
void bare_wait_for_end(int socket);
// Waits until the log names this connection with such a fate, as "dropped: its handshake failed".
void bare_wait_for_log(int socket, struct test_daemon *daemon, const char *fate);

#endif
