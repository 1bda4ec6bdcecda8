// Where a socket is bound: ADDRESS:PORT, a path, or either as an endpoint with its scheme.
#ifndef GBTS_SERVER_CONFIG_ADDRESS_H
#define GBTS_SERVER_CONFIG_ADDRESS_H

#include <sys/socket.h>

#include "proto/support/failure.h"

// The port is a number, or * for a free one.
bool address_check_port(const char *text, struct failure *failure);
// Takes a numeric address only, in brackets for IPv6.
bool address_parse(const char *text, struct sockaddr_storage *address, struct failure *failure);

// Who is at the other end of a socket, for the log: "127.0.0.1:40312", "[::1]:40312" or "process 812".
struct peer_address {
    char text[80];
};

struct peer_address address_of_peer(int socket);

// What follows "tcp://" or "ipc://", or NULL for an endpoint of another kind.
const char *endpoint_address(const char *endpoint);
const char *endpoint_path(const char *endpoint);
// Whether other machines may be able to reach it. True unless it is certain that they cannot.
bool endpoint_is_remote(const char *endpoint);

// That the path fits in a socket's address, and that nothing but a socket lies there.
bool socket_path_check(const char *path, struct failure *failure);
// Checks the path, and keeps other daemons from it until *lock_file is closed.
bool socket_path_claim(const char *path, int *lock_file, struct failure *failure);

#endif
