// A daemon on the built-in detector, and a client. Every function fails the test when it cannot do its job.
#ifndef GBTS_TESTS_SERVICE_FARM_SITE_H
#define GBTS_TESTS_SERVICE_FARM_SITE_H

#include "tests/bench/farm/crowd.h"
#include "tests/service/farm/process.h"

struct site {
    struct test_daemon *daemon;
    struct session_options session;
    gbts_client *client;
    struct menu menu;
};

// It runs two slots on the CPU, and every limit that the arguments do not name has its default. They may be NULL.
struct site site_start(const char *const *arguments);
void site_stop(struct site *site);

// Adds a simulated event to the menu.
void site_offer(struct site *site, uint32_t collisions);
// Connects clients that will send that many events from the menu. The caller runs and frees the crowd.
void site_gather(struct site *site, struct crowd *crowd, uint64_t clients, uint64_t in_flight, uint64_t events);
// The same, through bare sockets if `bare` is set.
void site_gather_by(struct site *site, struct crowd *crowd, bool bare, uint64_t clients, uint64_t in_flight,
                    uint64_t events);
// A number from the daemon's status.
double site_fact(struct site *site, const char *name);

#endif
