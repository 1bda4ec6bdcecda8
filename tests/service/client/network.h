// Hosts in network namespaces, each joined to the test's own new namespace by a veth pair. None has a name or a way
// out, so the machine's network is not touched, and all of it goes when the test's process does.
#ifndef GBTS_TESTS_SERVICE_CLIENT_NETWORK_H
#define GBTS_TESTS_SERVICE_CLIENT_NETWORK_H

#include <stdbool.h>

enum {
    NETWORK_HOSTS = 3
};

// It needs the right to make namespaces, and iproute2.
bool network_is_possible(void);
// Moves the calling thread, and all that it starts from now on, into the namespace that joins the hosts.
void network_create(void);
const char *network_endpoint(int host);
// Between these two, the calling thread starts its programs on that host.
void network_enter(int host);
void network_leave(void);
// Packets are lost while it is cut.
void network_cut(int host, bool is_cut);

#endif
