// What the client's tests stand on: the built-in detector, simulated events, a daemon and a connected client.
// Every function fails the test when it cannot do its job.
#ifndef GBTS_TESTS_SERVICE_CLIENT_BED_H
#define GBTS_TESTS_SERVICE_CLIENT_BED_H

#include <limits.h>

#include "client/lib/gbts.h"
#include "client/toolkit/simulator/simulator.h"
#include "tests/support/daemon.h"
#include "tests/support/runner.h"

#define ASSERT_OK(call) ck_assert_int_eq(call, GBTS_OK)

enum {
    BED_EVENTS = 3,
    BED_ENDPOINTS = 4,
    PATIENT_MS = 300000, // only a hang takes this long
    BRIEF_MS = 50,       // for a wait that is sure to run out
};

#define UNKNOWN_MODULE UINT64_C(0xdeadbeefdeadbeef)

extern struct bed {
    Gbts__Geometry *geometry; // some of its modules are in no seeding layer
    char geometry_path[PATH_MAX];
    struct simulated_event events[BED_EVENTS];
    char event_paths[BED_EVENTS][PATH_MAX];
    struct test_daemon *daemon;
    const char *endpoint;
    gbts_client *client;
} bed;

// A test case in which each test gets a bed of its own.
TCase *bed_case(Suite *suite, const char *name);

// `listen` may be NULL, for a free port.
struct test_daemon *bed_start_daemon(const char *geometry_path, const char *listen);
// An endpoint in the scratch folder, on which nothing listens unless a test starts it.
const char *bed_private_endpoint(void);
// More of those, numbered from 0 to BED_ENDPOINTS - 1.
const char *bed_numbered_endpoint(size_t number);

// Writes a cell file that reads back exactly, under that name in the scratch folder.
void bed_write_cells(const struct event_cells *cells, const char *name, char path[PATH_MAX]);

// A client with one server, not yet connected.
gbts_client *bed_new_client(const char *endpoint);
gbts_client *bed_connect(const char *endpoint);

void bed_add_event(gbts_request *request, uint64_t id, enum gbts_cell_form form, const struct event_cells *cells);
// A request for one of the bed's events, with that number as its id.
gbts_request *bed_request(gbts_client *client, enum gbts_task task, size_t event);
// Makes the call, which must end with this code, and destroys the request.
gbts_reply *bed_call(gbts_client *client, gbts_request *request, int code);
gbts_reply *bed_collect(gbts_client *client);
// Requests for the seeds of the first event, and their ends.
void bed_submit(gbts_client *client, int timeout_ms, size_t times);
void bed_expect(gbts_client *client, int code, size_t times);

// That many requests, submitted at once, all succeed on this server.
void bed_assert_served_by(gbts_client *client, size_t server, size_t times);

// Connects, and waits until all its servers are up.
void bed_connect_all(gbts_client *client, size_t servers);
double bed_now_ms(void);
void bed_await_state(gbts_client *client, size_t server, int state);
void bed_kill(struct test_daemon *daemon);

// How many of the cells lie in seeding layers. It is never all of them.
size_t bed_seeding_cells(size_t event);

// The two results have the same seeds, bit for bit, and there are some.
void assert_same_seeds(const gbts_result *a, const gbts_result *b);

#endif
