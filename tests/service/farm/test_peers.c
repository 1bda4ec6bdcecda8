// Clients that behave as libgbts never does: they sleep, never read, leave, or ignore the limits.
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "client/toolkit/simulator/random.h"
#include "tests/service/daemon/daemon_fixture.h"
#include "tests/support/process.h"

// A worker hands over its replies before it gives up its slot, so a reply does not yet show that the slot is free.
static void expect_idle(struct peer *peer)
{
    for (unsigned turns = 0;; keep_waiting(&turns)) {
        Gbts__ServerStatus status = peer_status(peer);
        ck_assert_uint_eq(status.queued_requests, 0);
        if (status.busy_slots == 0)
            return;
    }
}

START_TEST(a_client_fills_its_window_and_sleeps_for_ten_seconds)
{
    enum {
        WINDOW = 64,
        CELLS = 20000, // the replies are more than the sockets' buffers hold
        SLEEP_SECONDS = 10
    };
    struct daemon_fixture fixture = daemon_fixture_start(DAEMON_ARGUMENTS("--client-idle-ms", "1000"));
    struct peer *sleeper = daemon_fixture_connect(&fixture);
    for (uint64_t id = 0; id < WINDOW; id++)
        peer_send_noise(sleeper, id, CELLS);
    for (unsigned turns = 0; peer_status(fixture.peer).events < WINDOW;)
        keep_waiting(&turns);

    // The other client finds every slot free and nothing queued, each time.
    for (time_t end = time(NULL) + SLEEP_SECONDS; time(NULL) <= end; usleep(20000)) {
        expect_idle(fixture.peer);
        peer_send_tracks(fixture.peer, 1, 3);
        peer_expect_tracks(fixture.peer, 1, 3);
    }

    bool seen[WINDOW] = {0};
    for (int i = 0; i < WINDOW; i++) {
        struct reply reply = peer_receive(sleeper);
        uint64_t id = reply.header->request_id;
        ck_assert(reply.header->code == GBTS__CODE__OK && id < WINDOW && !seen[id]);
        ck_assert_uint_eq(reply.body->results[0]->measurements->n_u, CELLS);
        seen[id] = true;
        reply_free(reply);
    }
    ck_assert_uint_eq(peer_status(sleeper).refused_requests, 0);
    peer_close(sleeper);
    daemon_fixture_stop(&fixture);
}
END_TEST

enum {
    VISIT_REQUESTS = 50,
    DEAF_PEERS = 8,
};

enum request_kind {
    KIND_TRACKS,
    KIND_NOISE,
    KIND_EMPTY,
    KIND_NO_CALL,
    KIND_WRONG_TABLE,
    KINDS
};

static void send_mixed(struct peer *peer, uint64_t id, struct random *random)
{
    unsigned size = (unsigned)(random_bits(random) >> 32);
    Gbts__RequestHeader header = header_for(id % KINDS == KIND_NO_CALL ? 0 : GBTS__CALL__SEED, id, 0);
    header.fingerprint += id % KINDS == KIND_WRONG_TABLE;
    if (id % KINDS == KIND_TRACKS)
        peer_send_tracks(peer, id, 1 + size % TELESCOPE_MAX_TRACKS);
    else if (id % KINDS == KIND_NOISE)
        peer_send_noise(peer, id, 1 + size % 300);
    else
        peer_send(peer, &header, NULL, 0);
}

static void read_mixed(struct peer *peer)
{
    bool seen[VISIT_REQUESTS] = {0};
    for (int i = 0; i < VISIT_REQUESTS; i++) {
        struct reply reply = peer_receive(peer);
        uint64_t id = reply.header->request_id;
        ck_assert(id < VISIT_REQUESTS && !seen[id] &&
                  (reply.header->code == GBTS__CODE__OK) == (id % KINDS < KIND_NO_CALL));
        seen[id] = true;
        reply_free(reply);
    }
}

// Of every four clients, two read their replies, one leaves without them, and one stays a while and never reads.
static void serve_short_lived_clients(struct daemon_fixture *fixture, unsigned requests, struct random *random)
{
    struct peer *deaf[DEAF_PEERS] = {0};
    uint64_t heard = peer_status(fixture->peer).requests;
    for (unsigned visit = 0; visit < requests / VISIT_REQUESTS; visit++) {
        struct peer *peer = daemon_fixture_connect(fixture);
        for (uint64_t id = 0; id < VISIT_REQUESTS; id++)
            send_mixed(peer, id, random);
        if (visit % 2 == 0)
            read_mixed(peer);
        heard += VISIT_REQUESTS;
        for (unsigned turns = 0; peer_status(fixture->peer).requests < heard;)
            keep_waiting(&turns);
        struct peer *leaver = peer;
        if (visit % 4 == 3) {
            leaver = deaf[visit / 4 % DEAF_PEERS];
            deaf[visit / 4 % DEAF_PEERS] = peer;
        }
        if (leaver)
            peer_close(leaver);
    }
    for (int i = 0; i < DEAF_PEERS; i++)
        peer_close(deaf[i]);
}

START_TEST(memory_levels_off_while_clients_come_and_go)
{
    // The daemon inherits this. In huge pages, its buffers fill in steps of 2 MiB, which would drown a leak.
    ck_assert_int_eq(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0), 0);
    struct daemon_fixture fixture = daemon_fixture_start(DAEMON_ARGUMENTS("--client-idle-ms", "100"));
    struct random random = {11};
    serve_short_lived_clients(&fixture, 30000, &random);
    double early = process_peak_mb(fixture.daemon);
    serve_short_lived_clients(&fixture, 70000, &random);
    process_assert_growth(fixture.daemon, early, 3); // 45 bytes a request
    for (unsigned turns = 0; peer_status(fixture.peer).clients > 1;)
        keep_waiting(&turns);
    ck_assert_uint_eq(peer_status(fixture.peer).requests, 100000);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(the_daemon_keeps_its_limits_when_the_client_does_not)
{
    const size_t input_bytes = 32 << 20;
    uint8_t *zeros = calloc(3, input_bytes);
    ck_assert_ptr_nonnull(zeros);
    struct daemon_fixture fixture = daemon_fixture_start(NULL);
    process_cap(fixture.daemon, 256, 5);
    Gbts__RequestHeader header = header_for(GBTS__CALL__SEED, 1, UINT32_MAX);
    peer_send(fixture.peer, &header, NULL, 0);
    peer_expect_refusal(fixture.peer, 1, GBTS__CODE__TOO_LARGE, "4294967295 events");
    header.event_count = 1;
    peer_send_body(fixture.peer, &header, (ProtobufCBinaryData){input_bytes, zeros});
    peer_expect_refusal(fixture.peer, 1, GBTS__CODE__TOO_LARGE, "33554432 bytes");

    // Past twice the limit, the connection is dropped before the frame is stored.
    double before = process_peak_mb(fixture.daemon);
    struct peer *reckless = daemon_fixture_connect(&fixture);
    uint64_t heard = peer_status(reckless).requests;
    peer_send_body(reckless, &header, (ProtobufCBinaryData){3 * input_bytes, zeros});
    for (uint64_t id = 0; id < 200; id++) {
        peer_send_tracks(fixture.peer, id, 2);
        peer_expect_tracks(fixture.peer, id, 2);
    }
    ck_assert_uint_eq(peer_status(fixture.peer).requests, heard + 200);
    process_assert_growth(fixture.daemon, before, 8);
    peer_close(reckless);
    free(zeros);
    daemon_fixture_stop(&fixture);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("careless clients");
    process_tell_skipped("the daemon's memory with careless clients");
    TCase *group = test_case(suite, "peers");
    tcase_add_test(group, a_client_fills_its_window_and_sleeps_for_ten_seconds);
    tcase_add_test(group, memory_levels_off_while_clients_come_and_go);
    tcase_add_test(group, the_daemon_keeps_its_limits_when_the_client_does_not);
    return suite;
}
