#include "tests/service/daemon/rig.h"

#include <stdio.h>

#include "tests/support/program.h"

enum {
    SLOW_REPLIES = 8,
    SLOW_REPLY_CELLS = 20000,
};

struct rig rig_start_program(const char *name, const char *const *arguments)
{
    struct rig rig = {.daemon = test_daemon_start_program(name, telescope_write(NULL), arguments)};
    rig.peer = rig_connect(&rig);
    return rig;
}

struct rig rig_start(const char *const *arguments)
{
    return rig_start_program("gbtsd", arguments);
}

struct rig rig_start_held(const char *const *arguments)
{
    return rig_start_program("gbtsd_held", arguments);
}

void rig_stop(struct rig *rig)
{
    peer_close(rig->peer);
    test_daemon_stop(rig->daemon);
}

void rig_expect_end(struct rig *rig, int status)
{
    ck_assert_int_eq(test_daemon_wait(rig->daemon), status);
    rig_stop(rig);
}

struct peer *rig_connect(struct rig *rig)
{
    return peer_connect(test_daemon_endpoint(rig->daemon));
}

void peer_send_held(struct peer *peer, uint64_t id)
{
    Gbts__Options options = GBTS__OPTIONS__INIT;
    options.min_pt = HELD_MIN_PT;
    Gbts__RequestHeader header = header_for(GBTS__CALL__SEED, id, 1);
    header.options = &options;
    peer_send(peer, &header, (Gbts__Event *[]){event_of_tracks(id, 1)}, 1);
}

void rig_hold_slot(struct rig *rig, uint64_t id)
{
    peer_send_held(rig->peer, id);
    char line[64];
    snprintf(line, sizeof line, HELD_LINE, ++rig->batches_held);
    test_daemon_wait_for_log(rig->daemon, line);
}

void rig_release_slot(struct rig *rig, uint64_t id)
{
    test_daemon_signal(rig->daemon, SIGNAL_RELEASE);
    peer_expect_tracks(rig->peer, id, 1);
}

struct peer *rig_add_slow_reader(struct rig *rig)
{
    struct peer *reader = rig_connect(rig);
    uint64_t before = peer_status(rig->peer).events;
    for (uint64_t id = 0; id < SLOW_REPLIES; id++)
        peer_send_noise(reader, id, SLOW_REPLY_CELLS);
    for (unsigned turns = 0; peer_status(rig->peer).events < before + SLOW_REPLIES;)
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

void rig_expect_http(struct rig *rig, const char *path, int wanted)
{
    int status;
    test_daemon_get(rig->daemon, path, &status);
    ck_assert_int_eq(status, wanted);
}
