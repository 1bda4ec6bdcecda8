// With daemons and links failing at random, every event comes back: none lost, none twice, none different.
// GBTS_TEST_EVENTS sets how many, and GBTS_TEST_SEED the faults.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "proto/support/hash.h"
#include "tests/service/client/chaos.h"

enum {
    KINDS = 211, // distinct events. A prime, so that a result given to a nearby request never matches by chance
    PARTICLES = 2,
    LARGEST_BATCH = 8,
    IN_FLIGHT = 48,
    EVENTS_PER_FAULT = 1000,
    TURN_MS = 5,
    PING_MS = 50,
    // No event is poisonous here, and faults come far faster than in a farm.
    TRIES = 1000,
    DEFAULT_TRIES = 3,
};

static struct simulated_event kinds[KINDS];
static uint64_t expected[KINDS];

struct tally {
    size_t total, submitted, returned, in_flight;
    size_t requests, resent, beyond_default_tries;
    uint8_t *times; // how often each event came back. A request's tag points to its first event's count.
};

static uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);
    return text && *text ? strtoull(text, NULL, 10) : otherwise;
}

static uint64_t digest(const gbts_result *result)
{
    uint64_t hash = HASH_START;
    size_t length;
    for (enum gbts_count count = GBTS_COUNT_SEEDS; gbts_count_name(count); count++)
        hash = hash_integer(hash, gbts_result_count(result, count));
    const void *values;
#define HASH_COLUMN(name, type, its_length, constant)         \
    values = FIXTURE_COLUMN(result, type, constant, &length); \
    hash = hash_bytes(hash, values, length * sizeof(type));
    SEED_COLUMNS(HASH_COLUMN)
    return hash;
}

// Gives the number of its seeds.
static size_t make_kind(const struct simulator *simulator, struct random *random, size_t kind)
{
    struct shot_particle particles[PARTICLES] = {0};
    for (size_t i = 0; i < PARTICLES; i++) {
        particles[i].charge = random_sign(random);
        particles[i].pt = random_between(random, 2000, 10000);
        particles[i].eta = random_between(random, -1, 1);
        particles[i].phi = random_between(random, -M_PI, M_PI);
    }
    struct failure failure;
    ck_assert_msg(simulator_shoot(simulator, NULL, particles, PARTICLES, &kinds[kind], &failure), "%s",
                  failure.message);
    gbts_request *request;
    ASSERT_OK(gbts_request_create(fixture.client, GBTS_SEED, &request));
    fixture_add_event(request, kind, GBTS_EXACT, &kinds[kind].cells);
    gbts_reply *reply = fixture_call(fixture.client, request, GBTS_OK);
    expected[kind] = digest(gbts_reply_event(reply, 0));
    size_t seeds = gbts_result_count(gbts_reply_event(reply, 0), GBTS_COUNT_SEEDS);
    gbts_reply_destroy(reply);
    return seeds;
}

static void make_kinds(void)
{
    struct failure failure;
    struct simulator *simulator = simulator_create(fixture.geometry, &failure);
    ck_assert_msg(simulator, "%s", failure.message);
    struct random random = {1};
    size_t seeds = 0;
    for (size_t kind = 0; kind < KINDS; kind++)
        seeds += make_kind(simulator, &random, kind);
    ck_assert_uint_gt(seeds, KINDS);
    simulator_destroy(simulator);
}

static gbts_client *connect_to(const struct chaos *chaos, int connections)
{
    gbts_client *client = fixture_new_client(chaos_endpoint(chaos, 0));
    for (int i = 1; i < NETWORK_HOSTS; i++)
        ASSERT_OK(gbts_client_add_server(client, chaos_endpoint(chaos, i)));
    ASSERT_OK(gbts_client_set(client, GBTS_CLIENT_CONNECTIONS, connections));
    ASSERT_OK(gbts_client_set(client, GBTS_CLIENT_PING_MS, PING_MS));
    ASSERT_OK(gbts_client_set(client, GBTS_CLIENT_RECONNECT_MS, PING_MS));
    ASSERT_OK(gbts_client_set(client, GBTS_CLIENT_SILENCE_MS, CHAOS_SILENCE_MS));
    ASSERT_OK(gbts_client_set(client, GBTS_CLIENT_TRIES, TRIES));
    ASSERT_OK(gbts_connect(client, PATIENT_MS, NULL, 0));
    return client;
}

static void submit_more(gbts_client *client, gbts_request *request, struct random *random, struct tally *tally)
{
    for (; tally->in_flight < IN_FLIGHT && tally->submitted < tally->total; tally->in_flight++) {
        uint8_t *tag = &tally->times[tally->submitted];
        gbts_request_clear(request);
        uint64_t batch = 1 + random_bits(random) % LARGEST_BATCH;
        for (; batch > 0 && tally->submitted < tally->total; batch--, tally->submitted++)
            fixture_add_event(request, tally->submitted, GBTS_EXACT, &kinds[tally->submitted % KINDS].cells);
        ASSERT_OK(gbts_submit(client, request, PATIENT_MS, tag));
    }
}

static void check_reply(const gbts_reply *reply, struct tally *tally)
{
    ck_assert_msg(gbts_reply_code(reply) == GBTS_OK, "%s", gbts_reply_message(reply));
    size_t id = (size_t)((uint8_t *)gbts_reply_tag(reply) - tally->times);
    for (size_t i = 0; i < gbts_reply_event_count(reply); i++, id++) {
        const gbts_result *result = gbts_reply_event(reply, i);
        // Not ck_assert, which writes to a file even when it passes.
        if (gbts_result_event_id(result) != id || digest(result) != expected[id % KINDS])
            ck_abort_msg("event %zu came back different", id);
        if (++tally->times[id] > 1)
            ck_abort_msg("event %zu came back twice", id);
        tally->returned++;
    }
    uint64_t failed_tries = gbts_reply_get(reply, GBTS_REPLY_FAILED_TRIES);
    tally->resent += failed_tries > 0;
    tally->beyond_default_tries += failed_tries >= DEFAULT_TRIES;
    tally->requests++;
    tally->in_flight--;
}

static void send_all(gbts_client *client, struct chaos *chaos, struct tally *tally)
{
    struct random random = {2};
    gbts_request *request;
    ASSERT_OK(gbts_request_create(client, GBTS_SEED, &request));
    for (size_t next_fault = 0; tally->submitted < tally->total || tally->in_flight > 0;) {
        submit_more(client, request, &random, tally);
        if (tally->returned >= next_fault) {
            chaos_strike(chaos);
            next_fault += EVENTS_PER_FAULT;
        }
        chaos_mend(chaos, false);
        gbts_reply *reply;
        if (gbts_collect(client, TURN_MS, &reply) == GBTS_OK)
            check_reply(reply, tally);
        gbts_reply_destroy(reply);
    }
    gbts_request_destroy(request);
}

// Every daemon answers once more, after whatever it still owed.
static void assert_no_more_comes(gbts_client *client)
{
    gbts_reply *reply;
    for (size_t i = 0; i < NETWORK_HOSTS; i++) {
        int code;
        do {
            code = gbts_ping(client, i, PATIENT_MS, &reply);
            gbts_reply_destroy(reply);
        } while (code != GBTS_OK);
    }
    ck_assert_int_eq(gbts_collect(client, BRIEF_MS, &reply), GBTS_ERROR_NOT_READY);
}

static void run(bool in_namespaces)
{
    make_kinds();
    uint64_t seed = setting("GBTS_TEST_SEED", 1);
    struct tally tally = {.total = setting("GBTS_TEST_EVENTS", CHAOS_EVENTS)};
    tally.times = calloc(tally.total, 1);
    ck_assert_ptr_nonnull(tally.times);
    struct chaos chaos;
    chaos_start(&chaos, seed, in_namespaces);
    gbts_client *client = connect_to(&chaos, in_namespaces ? 1 : 2);
    send_all(client, &chaos, &tally);
    chaos_mend(&chaos, true);
    assert_no_more_comes(client);

    ck_assert_msg(!memchr(tally.times, 0, tally.total), "an event was lost");
    ck_assert_uint_gt(tally.resent, 0);
    printf("%s, seed %" PRIu64 ": %zu events in %zu requests through %u kills, %u drains, %u stops and %u cuts; "
           "%zu requests had a failed try, and %zu had %d or more\n",
           in_namespaces ? "namespaces" : "relays", seed, tally.returned, tally.requests, chaos.counts[FAULT_KILL],
           chaos.counts[FAULT_DRAIN], chaos.counts[FAULT_STOP],
           chaos.counts[FAULT_CUT] + chaos.counts[FAULT_CUT_AND_RESET], tally.resent, tally.beyond_default_tries,
           DEFAULT_TRIES);
    fflush(stdout);
    gbts_client_destroy(client);
    chaos_stop(&chaos);
    free(tally.times);
    for (size_t kind = 0; kind < KINDS; kind++)
        simulated_event_free(&kinds[kind]);
}

START_TEST(every_event_comes_back_through_relays)
{
    run(false);
}
END_TEST

START_TEST(every_event_comes_back_between_namespaces)
{
    run(true);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("client chaos");
    tcase_add_test(fixture_case(suite, "relays"), every_event_comes_back_through_relays);
    if (network_is_possible())
        tcase_add_test(fixture_case(suite, "namespaces"), every_event_comes_back_between_namespaces);
    else
        test_skip("links cut between network namespaces", "it needs ip, and the right to make namespaces");
    return suite;
}
