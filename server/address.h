// Where a socket is bound: ADDRESS:PORT, or a path.
#ifndef GBTS_SERVER_ADDRESS_H
#define GBTS_SERVER_ADDRESS_H

#include <sys/socket.h>

#include "proto/support/failure.h"

// The port is a number, or * for a free one.
bool address_check_port(const char *text, struct failure *failure);
// Takes a numeric address only, in brackets for IPv6.
bool address_parse(const char *text, struct sockaddr_storage *address, struct failure *failure);
// False for all that is not certain to be loopback, such as the name of an interface other than lo.
bool address_is_loopback(const char *text);

// That the path fits in a socket's address, and that nothing but a socket lies there.
bool socket_path_check(const char *path, struct failure *failure);
// Checks the path, and keeps other daemons from it until *lock_file is closed.
bool socket_path_claim(const char *path, int *lock_file, struct failure *failure);

#endif
