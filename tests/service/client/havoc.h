// Three daemons, which are killed, drained, stopped and cut off at random, and mended after a random while.
#ifndef GBTS_TESTS_SERVICE_CLIENT_HAVOC_H
#define GBTS_TESTS_SERVICE_CLIENT_HAVOC_H

#include "client/toolkit/simulator/random.h"
#include "tests/service/client/bed.h"
#include "tests/service/client/cable.h"
#include "tests/service/client/network.h"

enum {
    HAVOC_SILENCE_MS = 250, // for clients: about half of the faults last longer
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

struct havoc {
    struct random random;
    struct havoc_host {
        struct test_daemon *daemon;
        struct cable *cable; // NULL in namespaces
        enum fault fault;
        double mend_time;
    } hosts[NETWORK_HOSTS];
    unsigned counts[FAULTS];
};

void havoc_start(struct havoc *havoc, uint64_t seed, bool in_namespaces);
const char *havoc_endpoint(const struct havoc *havoc, int host);
// Harms a host that is well, if there is one. Every kind of fault comes once before any comes by chance.
void havoc_strike(struct havoc *havoc);
// Those whose time has come, or all.
void havoc_mend(struct havoc *havoc, bool all);
void havoc_stop(struct havoc *havoc);

#endif
