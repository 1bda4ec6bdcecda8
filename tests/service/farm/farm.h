// A daemon on the built-in detector, and a client. Every function fails the test when it cannot do its job.
#ifndef GBTS_TESTS_SERVICE_FARM_FARM_H
#define GBTS_TESTS_SERVICE_FARM_FARM_H

#include "tests/bench/farm/crowd.h"
#include "tests/support/process.h"

struct farm {
    struct test_daemon *daemon;
    struct session_options session;
    gbts_client *client;
    struct request_mix mix;
};

// It runs two slots on the CPU, and every limit that the arguments do not name has its default. They may be NULL.
struct farm farm_start(const char *const *arguments);
void farm_stop(struct farm *farm);

// Adds a simulated event to the mix.
void farm_offer(struct farm *farm, uint32_t collisions);
// Connects clients that will send that many events from the mix. The caller runs and frees the crowd.
void farm_gather(struct farm *farm, struct crowd *crowd, uint64_t clients, uint64_t in_flight, uint64_t events);
// The same, through bare sockets if `bare` is set.
void farm_gather_by(struct farm *farm, struct crowd *crowd, bool bare, uint64_t clients, uint64_t in_flight,
                    uint64_t events);
// A number from the daemon's status.
double farm_fact(struct farm *farm, const char *name);

#endif
