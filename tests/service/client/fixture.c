#include "tests/service/client/fixture.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "client/toolkit/detector/builtin.h"
#include "proto/module_table.h"

enum {
    COLLISIONS = 3,
    POLL_MICROSECONDS = 2000,
    MODULES_PER_UNSEEDED = 29,
};

struct fixture fixture;

struct test_daemon *fixture_start_daemon(const char *geometry_path, const char *listen)
{
    return test_daemon_start(geometry_path, listen ? DAEMON_ARGUMENTS("--listen", listen) : NULL);
}

const char *fixture_write_calibration(const Gbts__Calibration *calibration)
{
    static char path[PATH_MAX];
    Gbts__Conditions conditions = GBTS__CONDITIONS__INIT;
    conditions.fingerprint = module_table_fingerprint(fixture.geometry->modules);
    conditions.calibration = (Gbts__Calibration *)calibration;
    test_scratch_path("fixture.conditions", path, sizeof path);
    struct failure failure;
    ASSERT_WORKS(conditions_write(path, &conditions, NULL, &failure));
    return path;
}

const char *fixture_numbered_endpoint(size_t number)
{
    static char endpoints[FIXTURE_ENDPOINTS][PATH_MAX];
    static pid_t made_in[FIXTURE_ENDPOINTS];
    ck_assert_uint_lt(number, FIXTURE_ENDPOINTS);
    // A proxy's thread may be reading it, so it is written only once in a process.
    if (made_in[number] == getpid())
        return endpoints[number];
    made_in[number] = getpid();
    char name[48], *path = stpcpy(endpoints[number], "ipc://");
    snprintf(name, sizeof name, "socket-%d-%zu", (int)getpid(), number);
    test_scratch_path(name, path, PATH_MAX - strlen("ipc://"));
    return endpoints[number];
}

const char *fixture_private_endpoint(void)
{
    return fixture_numbered_endpoint(0);
}

gbts_client *fixture_new_client(const char *endpoint)
{
    gbts_client *client;
    ASSERT_OK(gbts_client_create(&client));
    ASSERT_OK(gbts_client_add_server(client, endpoint));
    return client;
}

gbts_client *fixture_connect(const char *endpoint)
{
    gbts_client *client = fixture_new_client(endpoint);
    char message[GBTS_MESSAGE_BYTES];
    ck_assert_msg(gbts_connect(client, PATIENT_MS, message, sizeof message) == GBTS_OK, "%s", message);
    return client;
}

void fixture_write_cells(const struct event_cells *cells, const char *name, char path[PATH_MAX])
{
    test_scratch_path(name, path, PATH_MAX);
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    fputs("module,ch0,ch1,value\n", file);
    for (size_t i = 0; i < cells->count; i++)
        fprintf(file, "%" PRIu64 ",%" PRIu32 ",%" PRIu32 ",%.9g\n", cells->module[i], cells->channel0[i],
                cells->channel1[i], cells->activation[i]);
    ck_assert_int_eq(fclose(file), 0);
}

static void make_files(void)
{
    struct failure failure;
    fixture.geometry = builtin_geometry(BUILTIN_SMALL, &failure);
    ck_assert_msg(fixture.geometry, "%s", failure.message);
    struct simulator *simulator = simulator_create(fixture.geometry, &failure);
    ck_assert_msg(simulator, "%s", failure.message);
    struct simulation settings = simulation_defaults();
    settings.collisions = COLLISIONS;
    for (size_t i = 0; i < FIXTURE_EVENTS; i++) {
        ck_assert_msg(simulator_run(simulator, &settings, i, &fixture.events[i], &failure), "%s", failure.message);
        char name[32];
        snprintf(name, sizeof name, "event%zu.csv", i);
        fixture_write_cells(&fixture.events[i].cells, name, fixture.event_paths[i]);
    }
    simulator_destroy(simulator);

    for (size_t i = 0; i < fixture.geometry->modules->n_layer; i += MODULES_PER_UNSEEDED)
        fixture.geometry->modules->layer[i] = -1;
    test_scratch_path("fixture.geometry", fixture.geometry_path, sizeof fixture.geometry_path);
    ck_assert_msg(geometry_write(fixture.geometry_path, fixture.geometry, NULL, &failure), "%s", failure.message);
}

static void free_files(void)
{
    for (size_t i = 0; i < FIXTURE_EVENTS; i++)
        simulated_event_free(&fixture.events[i]);
    geometry_free(fixture.geometry);
}

static void start(void)
{
    fixture.daemon = fixture_start_daemon(fixture.geometry_path, NULL);
    fixture.endpoint = test_daemon_endpoint(fixture.daemon);
    fixture.client = fixture_connect(fixture.endpoint);
}

static void stop(void)
{
    gbts_client_destroy(fixture.client);
    test_daemon_stop(fixture.daemon);
}

TCase *fixture_case(Suite *suite, const char *name)
{
    TCase *group = test_case(suite, name);
    tcase_add_unchecked_fixture(group, make_files, free_files);
    tcase_add_checked_fixture(group, start, stop);
    return group;
}

void fixture_add_event(gbts_request *request, uint64_t id, enum gbts_cell_form form, const struct event_cells *cells)
{
    ASSERT_OK(gbts_request_add_cells(request, id, form, cells->count, cells->module, cells->channel0, cells->channel1,
                                     cells->activation));
}

gbts_request *fixture_request(gbts_client *client, enum gbts_task task, size_t event)
{
    gbts_request *request;
    ASSERT_OK(gbts_request_create(client, task, &request));
    fixture_add_event(request, event, GBTS_EXACT, &fixture.events[event].cells);
    return request;
}

gbts_reply *fixture_call(gbts_client *client, gbts_request *request, int code)
{
    gbts_reply *reply;
    int got = gbts_call(client, request, PATIENT_MS, &reply);
    ck_assert_msg(reply && got == code, "expected '%s', got '%s': %s", gbts_strerror(code), gbts_strerror(got),
                  reply ? gbts_reply_message(reply) : "no reply");
    gbts_request_destroy(request);
    return reply;
}

gbts_reply *fixture_collect(gbts_client *client)
{
    gbts_reply *reply;
    ASSERT_OK(gbts_collect(client, PATIENT_MS, &reply));
    return reply;
}

void fixture_submit(gbts_client *client, int timeout_ms, size_t times)
{
    gbts_request *request = fixture_request(client, GBTS_SEED, 0);
    for (size_t i = 0; i < times; i++)
        ASSERT_OK(gbts_submit(client, request, timeout_ms, NULL));
    gbts_request_destroy(request);
}

void fixture_expect(gbts_client *client, int code, size_t times)
{
    for (size_t i = 0; i < times; i++) {
        gbts_reply *reply = fixture_collect(client);
        ck_assert_msg(gbts_reply_code(reply) == code, "%s", gbts_reply_message(reply));
        ck_assert_int_eq(gbts_result_code(gbts_reply_event(reply, 0)), code);
        gbts_reply_destroy(reply);
    }
}

void fixture_assert_served_by(gbts_client *client, size_t server, size_t times)
{
    fixture_submit(client, PATIENT_MS, times);
    for (size_t i = 0; i < times; i++) {
        gbts_reply *reply = fixture_collect(client);
        ck_assert_msg(gbts_reply_code(reply) == GBTS_OK, "%s", gbts_reply_message(reply));
        ck_assert_uint_eq(gbts_reply_get(reply, GBTS_REPLY_SERVER), server);
        gbts_reply_destroy(reply);
    }
}

void fixture_connect_all(gbts_client *client, size_t servers)
{
    ASSERT_OK(gbts_connect(client, PATIENT_MS, NULL, 0));
    for (size_t i = 0; i < servers; i++)
        fixture_await_state(client, i, GBTS_OK);
}

double fixture_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

void fixture_await_state(gbts_client *client, size_t server, int state)
{
    while (gbts_server_state(client, server, NULL, 0) != state)
        usleep(POLL_MICROSECONDS);
}

void fixture_kill(struct test_daemon *daemon)
{
    test_daemon_signal(daemon, SIGKILL);
    test_daemon_wait(daemon);
}

size_t fixture_seeding_cells(size_t event)
{
    const Gbts__ModuleTable *table = fixture.geometry->modules;
    const struct event_cells *cells = &fixture.events[event].cells;
    size_t count = 0;
    for (size_t i = 0; i < cells->count; i++)
        count += table->layer[module_table_find(table, cells->module[i])] >= 0;
    ck_assert_uint_lt(count, cells->count);
    return count;
}

void assert_same_seeds(const gbts_result *a, const gbts_result *b)
{
    ck_assert_uint_gt(gbts_result_count(a, GBTS_COUNT_SEEDS), 0);
    for (enum gbts_float_column column = GBTS_SEED_QUALITY; column <= GBTS_HIT_Z; column++) {
        size_t length, other_length;
        const float *values = gbts_result_floats(a, column, &length);
        const float *other = gbts_result_floats(b, column, &other_length);
        ck_assert_uint_eq(length, other_length);
        ck_assert_msg(length == 0 || memcmp(values, other, length * sizeof *values) == 0, "column %d differs", column);
    }
}
