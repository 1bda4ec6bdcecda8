// Three daemons, which are killed, drained, stopped and cut off at random, and mended after a random while.
#ifndef GBTS_TESTS_SERVICE_CLIENT_CHAOS_H
#define GBTS_TESTS_SERVICE_CLIENT_CHAOS_H

#include "client/toolkit/simulator/random.h"
#include "tests/service/client/fixture.h"
#include "tests/service/client/network.h"
#include "tests/service/client/tcp_proxy.h"

enum {
    CHAOS_SILENCE_MS = 250, // the clients' limit on a server's silence; about half of the faults last longer
};

enum fault {
    FAULT_NONE,
    FAULT_KILL,
    FAULT_DRAIN,
    FAULT_STOP,
    FAULT_CUT,
    FAULT_CUT_AND_RESET, // in namespaces, the daemon is killed while it is cut off
    FAULTS
};

struct chaos {
    struct random random;
    struct chaos_host {
        struct test_daemon *daemon;
        struct tcp_proxy *proxy; // NULL in namespaces
        enum fault fault;
        double mend_time;
    } hosts[NETWORK_HOSTS];
    unsigned counts[FAULTS];
};

void chaos_start(struct chaos *chaos, uint64_t seed, bool in_namespaces);
const char *chaos_endpoint(const struct chaos *chaos, int host);
// Injects a fault into a healthy host, if there is one. Each kind of fault is used once, and then they are random.
void chaos_strike(struct chaos *chaos);
// Ends the faults whose mend_time has passed, or all of them.
void chaos_mend(struct chaos *chaos, bool all);
void chaos_stop(struct chaos *chaos);

#endif
