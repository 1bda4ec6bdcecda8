// Three daemons, which are killed, drained, stopped and cut off at random, and mended after a random while.
#ifndef GBTS_TESTS_SERVICE_CLIENT_CHAOS_H
#define GBTS_TESTS_SERVICE_CLIENT_CHAOS_H

#include "client/toolkit/simulator/random.h"
#include "tests/service/client/fixture.h"
#include "tests/service/client/network.h"
#include "tests/service/client/tcp_proxy.h"

enum {
    CHAOS_SILENCE_MS = 250, // for clients: about half of the faults last longer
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
// Harms a host that is well, if there is one. Every kind of fault comes once before any comes by chance.
void chaos_strike(struct chaos *chaos);
// Those whose time has come, or all.
void chaos_mend(struct chaos *chaos, bool all);
void chaos_stop(struct chaos *chaos);

#endif
