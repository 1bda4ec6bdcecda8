#include "tests/service/daemon/daemon_fixture.h"

#include <stdio.h>

#include "tests/support/program.h"

enum {
    SLOW_REPLIES = 8,
    SLOW_REPLY_CELLS = 20000,
};

struct daemon_fixture daemon_fixture_start_program(const char *name, const char *const *arguments)
{
    struct daemon_fixture fixture = {.daemon = test_daemon_start_program(name, telescope_write(NULL), arguments)};
    fixture.peer = daemon_fixture_connect(&fixture);
    return fixture;
}

struct daemon_fixture daemon_fixture_start(const char *const *arguments)
{
    return daemon_fixture_start_program("gbtsd", arguments);
}

struct daemon_fixture daemon_fixture_start_held(const char *const *arguments)
{
    return daemon_fixture_start_program("gbtsd_held", arguments);
}

void daemon_fixture_stop(struct daemon_fixture *fixture)
{
    peer_close(fixture->peer);
    test_daemon_stop(fixture->daemon);
}

void daemon_fixture_expect_end(struct daemon_fixture *fixture, int status)
{
    ck_assert_int_eq(test_daemon_wait(fixture->daemon), status);
    daemon_fixture_stop(fixture);
}

struct peer *daemon_fixture_connect(struct daemon_fixture *fixture)
{
    return peer_connect(test_daemon_endpoint(fixture->daemon));
}

void peer_send_held(struct peer *peer, uint64_t id)
{
    Gbts__Options options = GBTS__OPTIONS__INIT;
    options.min_pt = HELD_MIN_PT;
    Gbts__RequestHeader header = header_for(GBTS__CALL__SEED, id, 1);
    header.options = &options;
    peer_send(peer, &header, (Gbts__Event *[]){event_of_tracks(id, 1)}, 1);
}

void daemon_fixture_hold_slot(struct daemon_fixture *fixture, uint64_t id)
{
    peer_send_held(fixture->peer, id);
    char line[64];
    snprintf(line, sizeof line, HELD_LINE, ++fixture->batches_held);
    test_daemon_wait_for_log(fixture->daemon, line);
}

void daemon_fixture_release_slot(struct daemon_fixture *fixture, uint64_t id)
{
    test_daemon_signal(fixture->daemon, SIGNAL_RELEASE);
    peer_expect_tracks(fixture->peer, id, 1);
}

struct peer *daemon_fixture_add_slow_reader(struct daemon_fixture *fixture)
{
    struct peer *reader = daemon_fixture_connect(fixture);
    uint64_t before = peer_status(fixture->peer).events;
    for (uint64_t id = 0; id < SLOW_REPLIES; id++)
        peer_send_noise(reader, id, SLOW_REPLY_CELLS);
    for (unsigned turns = 0; peer_status(fixture->peer).events < before + SLOW_REPLIES;)
        keep_waiting(&turns);
    return reader;
}

void slow_reader_finish(struct peer *reader)
{
    for (uint64_t id = 0; id < SLOW_REPLIES; id++)
        reply_free(peer_expect(reader, id, GBTS__CODE__OK));
    peer_close(reader);
}

void expect_run(const char *program, const char *const *arguments, int status, const char *text, const char *more_text)
{
    struct test_daemon *daemon = test_daemon_spawn_program(program, arguments);
    int got = test_daemon_wait(daemon);
    const char *log = test_daemon_log(daemon);
    program_assert_status(program, got, status, log);
    ASSERT_CONTAINS(log, text);
    ASSERT_CONTAINS(log, more_text);
    ck_assert_ptr_null(strstr(log, "ready on"));
    test_daemon_stop(daemon);
}

void daemon_fixture_expect_http(struct daemon_fixture *fixture, const char *path, int wanted)
{
    int status;
    test_daemon_get(fixture->daemon, path, &status);
    ck_assert_int_eq(status, wanted);
}
