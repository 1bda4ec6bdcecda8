#include "tests/service/client/bed.h"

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

struct bed bed;

struct test_daemon *bed_start_daemon(const char *geometry_path, const char *listen)
{
    return test_daemon_start(geometry_path, listen ? DAEMON_ARGUMENTS("--listen", listen) : NULL);
}

const char *bed_numbered_endpoint(size_t number)
{
    static char endpoints[BED_ENDPOINTS][PATH_MAX];
    static pid_t made_in[BED_ENDPOINTS];
    ck_assert_uint_lt(number, BED_ENDPOINTS);
    // A cable's thread may be reading it, so it is written only once in a process.
    if (made_in[number] == getpid())
        return endpoints[number];
    made_in[number] = getpid();
    char name[48], *path = stpcpy(endpoints[number], "ipc://");
    snprintf(name, sizeof name, "socket-%d-%zu", (int)getpid(), number);
    test_scratch_path(name, path, PATH_MAX - strlen("ipc://"));
    return endpoints[number];
}

const char *bed_private_endpoint(void)
{
    return bed_numbered_endpoint(0);
}

gbts_client *bed_new_client(const char *endpoint)
{
    gbts_client *client;
    ASSERT_OK(gbts_client_create(&client));
    ASSERT_OK(gbts_client_add_server(client, endpoint));
    return client;
}

gbts_client *bed_connect(const char *endpoint)
{
    gbts_client *client = bed_new_client(endpoint);
    char message[GBTS_MESSAGE_BYTES];
    ck_assert_msg(gbts_connect(client, PATIENT_MS, message, sizeof message) == GBTS_OK, "%s", message);
    return client;
}

void bed_write_cells(const struct event_cells *cells, const char *name, char path[PATH_MAX])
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
    bed.geometry = builtin_geometry(BUILTIN_SMALL, &failure);
    ck_assert_msg(bed.geometry, "%s", failure.message);
    struct simulator *simulator = simulator_create(bed.geometry, &failure);
    ck_assert_msg(simulator, "%s", failure.message);
    struct simulation settings = simulation_defaults();
    settings.collisions = COLLISIONS;
    for (size_t i = 0; i < BED_EVENTS; i++) {
        ck_assert_msg(simulator_run(simulator, &settings, i, &bed.events[i], &failure), "%s", failure.message);
        char name[32];
        snprintf(name, sizeof name, "event%zu.csv", i);
        bed_write_cells(&bed.events[i].cells, name, bed.event_paths[i]);
    }
    simulator_destroy(simulator);

    for (size_t i = 0; i < bed.geometry->modules->n_layer; i += MODULES_PER_UNSEEDED)
        bed.geometry->modules->layer[i] = -1;
    test_scratch_path("bed.geometry", bed.geometry_path, sizeof bed.geometry_path);
    ck_assert_msg(geometry_write(bed.geometry_path, bed.geometry, NULL, &failure), "%s", failure.message);
}

static void free_files(void)
{
    for (size_t i = 0; i < BED_EVENTS; i++)
        simulated_event_free(&bed.events[i]);
    geometry_free(bed.geometry);
}

static void start(void)
{
    bed.daemon = bed_start_daemon(bed.geometry_path, NULL);
    bed.endpoint = test_daemon_endpoint(bed.daemon);
    bed.client = bed_connect(bed.endpoint);
}

static void stop(void)
{
    gbts_client_destroy(bed.client);
    test_daemon_stop(bed.daemon);
}

TCase *bed_case(Suite *suite, const char *name)
{
    TCase *group = test_case(suite, name);
    tcase_add_unchecked_fixture(group, make_files, free_files);
    tcase_add_checked_fixture(group, start, stop);
    return group;
}

void bed_add_event(gbts_request *request, uint64_t id, enum gbts_cell_form form, const struct event_cells *cells)
{
    ASSERT_OK(gbts_request_add_cells(request, id, form, cells->count, cells->module, cells->channel0, cells->channel1,
                                     cells->activation));
}

gbts_request *bed_request(gbts_client *client, enum gbts_task task, size_t event)
{
    gbts_request *request;
    ASSERT_OK(gbts_request_create(client, task, &request));
    bed_add_event(request, event, GBTS_EXACT, &bed.events[event].cells);
    return request;
}

gbts_reply *bed_call(gbts_client *client, gbts_request *request, int code)
{
    gbts_reply *reply;
    int got = gbts_call(client, request, PATIENT_MS, &reply);
    ck_assert_msg(reply && got == code, "expected '%s', got '%s': %s", gbts_strerror(code), gbts_strerror(got),
                  reply ? gbts_reply_message(reply) : "no reply");
    gbts_request_destroy(request);
    return reply;
}

gbts_reply *bed_collect(gbts_client *client)
{
    gbts_reply *reply;
    ASSERT_OK(gbts_collect(client, PATIENT_MS, &reply));
    return reply;
}

void bed_submit(gbts_client *client, int timeout_ms, size_t times)
{
    gbts_request *request = bed_request(client, GBTS_SEED, 0);
    for (size_t i = 0; i < times; i++)
        ASSERT_OK(gbts_submit(client, request, timeout_ms, NULL));
    gbts_request_destroy(request);
}

void bed_expect(gbts_client *client, int code, size_t times)
{
    for (size_t i = 0; i < times; i++) {
        gbts_reply *reply = bed_collect(client);
        ck_assert_msg(gbts_reply_code(reply) == code, "%s", gbts_reply_message(reply));
        ck_assert_int_eq(gbts_result_code(gbts_reply_event(reply, 0)), code);
        gbts_reply_destroy(reply);
    }
}

void bed_assert_served_by(gbts_client *client, size_t server, size_t times)
{
    bed_submit(client, PATIENT_MS, times);
    for (size_t i = 0; i < times; i++) {
        gbts_reply *reply = bed_collect(client);
        ck_assert_msg(gbts_reply_code(reply) == GBTS_OK, "%s", gbts_reply_message(reply));
        ck_assert_uint_eq(gbts_reply_get(reply, GBTS_REPLY_SERVER), server);
        gbts_reply_destroy(reply);
    }
}

void bed_connect_all(gbts_client *client, size_t servers)
{
    ASSERT_OK(gbts_connect(client, PATIENT_MS, NULL, 0));
    for (size_t i = 0; i < servers; i++)
        bed_await_state(client, i, GBTS_OK);
}

double bed_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

void bed_await_state(gbts_client *client, size_t server, int state)
{
    while (gbts_server_state(client, server, NULL, 0) != state)
        usleep(POLL_MICROSECONDS);
}

void bed_kill(struct test_daemon *daemon)
{
    test_daemon_signal(daemon, SIGKILL);
    test_daemon_wait(daemon);
}

size_t bed_seeding_cells(size_t event)
{
    const Gbts__ModuleTable *table = bed.geometry->modules;
    const struct event_cells *cells = &bed.events[event].cells;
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
