// The fixture of the client's tests: the built-in detector, simulated events, a daemon and a connected client.
// Every function fails the test when it cannot do its job.
#ifndef GBTS_TESTS_SERVICE_CLIENT_FIXTURE_H
#define GBTS_TESTS_SERVICE_CLIENT_FIXTURE_H

#include <limits.h>

#include "client/lib/gbts.h"
#include "client/toolkit/simulator/simulator.h"
#include "proto/columns.h"
#include "tests/support/daemon.h"
#include "tests/support/runner.h"

#define ASSERT_OK(call) ck_assert_int_eq(call, GBTS_OK)

enum {
    FIXTURE_EVENTS = 3,
    FIXTURE_ENDPOINTS = 4,
    PATIENT_MS = 300000, // only a hang takes this long
    BRIEF_MS = 50,       // for a wait that is sure to run out
};

// A column of SEED_COLUMNS.
#define FIXTURE_COLUMN(result, type, constant, length) \
    _Generic((type)0, float : gbts_result_floats, uint32_t : gbts_result_integers)(result, (int)(constant), length)

#define UNKNOWN_MODULE UINT64_C(0xdeadbeefdeadbeef)

extern struct fixture {
    Gbts__Geometry *geometry; // some of its modules are in no seeding layer
    char geometry_path[PATH_MAX];
    struct simulated_event events[FIXTURE_EVENTS];
    char event_paths[FIXTURE_EVENTS][PATH_MAX];
    struct test_daemon *daemon;
    const char *endpoint;
    gbts_client *client;
} fixture;

// A test case in which each test gets a fixture of its own.
TCase *fixture_case(Suite *suite, const char *name);

// `listen` may be NULL, for a free port.
struct test_daemon *fixture_start_daemon(const char *geometry_path, const char *listen);
// Writes conditions with only this calibration, always under the same name. The text lasts until the next call.
const char *fixture_write_calibration(const Gbts__Calibration *calibration);
// An endpoint in the scratch folder, on which nothing listens unless a test starts it.
const char *fixture_private_endpoint(void);
// More of those, numbered from 0 to FIXTURE_ENDPOINTS - 1.
const char *fixture_numbered_endpoint(size_t number);

// Writes a cell file that reads back exactly, under that name in the scratch folder.
void fixture_write_cells(const struct event_cells *cells, const char *name, char path[PATH_MAX]);

// A client with one server, not yet connected.
gbts_client *fixture_new_client(const char *endpoint);
gbts_client *fixture_connect(const char *endpoint);

void fixture_add_event(gbts_request *request, uint64_t id, enum gbts_cell_form form, const struct event_cells *cells);
// A request for one of the fixture's events, with that number as its id.
gbts_request *fixture_request(gbts_client *client, enum gbts_task task, size_t event);
// Makes the call, which must end with this code, and destroys the request.
gbts_reply *fixture_call(gbts_client *client, gbts_request *request, int code);
gbts_reply *fixture_collect(gbts_client *client);
// Submits that many requests for the first event's seeds; collects that many replies, which must have this code.
void fixture_submit(gbts_client *client, int timeout_ms, size_t times);
void fixture_expect(gbts_client *client, int code, size_t times);

// That many requests, submitted at once, all succeed on this server.
void fixture_assert_served_by(gbts_client *client, size_t server, size_t times);

// Connects, and waits until all its servers are up.
void fixture_connect_all(gbts_client *client, size_t servers);
double fixture_now_ms(void);
void fixture_await_state(gbts_client *client, size_t server, int state);
void fixture_kill(struct test_daemon *daemon);

// How many of the cells lie in seeding layers. It is never all of them.
size_t fixture_seeding_cells(size_t event);

// The two results have the same seeds, bit for bit, and there are some.
void assert_same_seeds(const gbts_result *a, const gbts_result *b);

#endif
