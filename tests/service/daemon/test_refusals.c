// Requests that are refused as a whole. After each, the same client is served as before.
#include <math.h>
#include <stdlib.h>

#include "tests/service/daemon/daemon_fixture.h"

static void finish(struct daemon_fixture *fixture, uint64_t refusals)
{
    peer_send_tracks(fixture->peer, 1000, 2);
    peer_expect_tracks(fixture->peer, 1000, 2);
    Gbts__ServerStatus status = peer_status(fixture->peer);
    ck_assert_uint_eq(status.refused_requests, refusals);
    ck_assert_uint_eq(status.requests - status.refused_requests, status.batches);
    daemon_fixture_stop(fixture);
}

static void send_with_track(struct peer *peer, const Gbts__RequestHeader *header)
{
    peer_send(peer, header, (Gbts__Event *[]){event_of_tracks(header->request_id, 1)}, 1);
}

static void expect_refused(struct peer *peer, const Gbts__RequestHeader *header, Gbts__Code code, const char *cause)
{
    send_with_track(peer, header);
    peer_expect_refusal(peer, header->request_id, code, cause);
}

START_TEST(wrong_frames)
{
    struct daemon_fixture fixture = daemon_fixture_start(NULL);
    Gbts__RequestHeader header = header_for(GBTS__CALL__SEED, 5, 0);
    ProtobufCBinaryData frames[40] = {packed(&header.base)};
    peer_send_frames(fixture.peer, frames, 1);
    peer_expect_refusal(fixture.peer, 5, GBTS__CODE__MALFORMED, "2 frames, a header and a body, but this has 1");
    peer_send_frames(fixture.peer, frames, 40);
    peer_expect_refusal(fixture.peer, 5, GBTS__CODE__MALFORMED, "but this has 40");
    peer_send_frames(fixture.peer, frames + 1, 2);
    peer_expect_refusal(fixture.peer, 0, GBTS__CODE__MALFORMED, "no protocol version");
    frames[0].len--;
    peer_send_frames(fixture.peer, frames, 2);
    peer_expect_refusal(fixture.peer, 0, GBTS__CODE__MALFORMED, "is not a RequestHeader");
    free(frames[0].data);

    static uint8_t long_header[40000];
    memset(long_header, 0x08, sizeof long_header); // protocol version 8, many times over
    frames[0] = (ProtobufCBinaryData){sizeof long_header, long_header};
    peer_send_frames(fixture.peer, frames, 2);
    peer_expect_refusal(fixture.peer, 0, GBTS__CODE__MALFORMED, "of 40000 bytes");
    finish(&fixture, 5);
}
END_TEST

START_TEST(wrong_header)
{
    struct daemon_fixture fixture = daemon_fixture_start(DAEMON_ARGUMENTS("--max-events", "4"));
    Gbts__RequestHeader header = header_for(GBTS__CALL__SEED, 1, 1);
    header.protocol_version = 2;
    expect_refused(fixture.peer, &header, GBTS__CODE__UNSUPPORTED_VERSION, "version 2, but this daemon speaks 1");
    header = header_for(GBTS__CALL__CALL_UNSET, 2, 1);
    expect_refused(fixture.peer, &header, GBTS__CODE__MALFORMED, "no call 0");
    header = header_for((Gbts__Call)99, 3, 1);
    expect_refused(fixture.peer, &header, GBTS__CODE__MALFORMED, "no call 99");
    header = header_for(GBTS__CALL__CLUSTER, 4, 1);
    header.fingerprint = 0xabc;
    expect_refused(fixture.peer, &header, GBTS__CODE__WRONG_MODULE_TABLE, "0000000000000abc");
    header.fingerprint = 0;
    expect_refused(fixture.peer, &header, GBTS__CODE__WRONG_MODULE_TABLE, "0000000000000000");
    header = header_for(GBTS__CALL__SEED, 5, 5);
    expect_refused(fixture.peer, &header, GBTS__CODE__TOO_LARGE, "5 events, but at most 4");
    header = header_for(GBTS__CALL__SEED, 6, 2);
    expect_refused(fixture.peer, &header, GBTS__CODE__MALFORMED, "announces 2 events, but the body has 1");
    header = header_for(GBTS__CALL__SEED, 7, 0);
    expect_refused(fixture.peer, &header, GBTS__CODE__MALFORMED, "announces 0 events, but the body has 1");
    finish(&fixture, 8);
}
END_TEST

static ProtobufCMessageUnknownField future_field = {99, PROTOBUF_C_WIRE_TYPE_VARINT, 1, (uint8_t *)"\x01"};

static void add_future_field(ProtobufCMessage *message)
{
    message->n_unknown_fields = 1;
    message->unknown_fields = &future_field;
}

START_TEST(wrong_options)
{
    struct daemon_fixture fixture = daemon_fixture_start(NULL);
    Gbts__Options options = GBTS__OPTIONS__INIT;
    Gbts__RequestHeader header = header_for(GBTS__CALL__SEED, 1, 1);
    header.options = &options;
    options.min_hits = 7;
    expect_refused(fixture.peer, &header, GBTS__CODE__BAD_OPTION, "min_hits");
    options.min_hits = 0;
    options.min_pt = NAN;
    expect_refused(fixture.peer, &header, GBTS__CODE__BAD_OPTION, "min_pt");
    options.min_pt = 0;
    options.beam_y = INFINITY;
    expect_refused(fixture.peer, &header, GBTS__CODE__BAD_OPTION, "beam");
    options.beam_y = 0;

    Gbts__Region region = GBTS__REGION__INIT, *regions[17];
    for (int i = 0; i < 17; i++)
        regions[i] = &region;
    options.regions = regions;
    options.n_regions = 17;
    expect_refused(fixture.peer, &header, GBTS__CODE__BAD_OPTION, "17 regions");
    options.n_regions = 1;
    region.eta_min = 1;
    expect_refused(fixture.peer, &header, GBTS__CODE__BAD_OPTION, "region");
    add_future_field(&region.base);
    expect_refused(fixture.peer, &header, GBTS__CODE__BAD_OPTION, "field 99 of Region");
    add_future_field(&options.base);
    expect_refused(fixture.peer, &header, GBTS__CODE__BAD_OPTION, "field 99 of Options");

    // The header itself may grow.
    header.options = NULL;
    add_future_field(&header.base);
    send_with_track(fixture.peer, &header);
    peer_expect_tracks(fixture.peer, 1, 1);
    finish(&fixture, 7);
}
END_TEST

START_TEST(insisting_on_versions)
{
    struct daemon_fixture fixture = daemon_fixture_start(NULL);
    peer_send_tracks(fixture.peer, 1, 1);
    struct reply reply = peer_expect(fixture.peer, 1, GBTS__CODE__OK);
    Gbts__Versions insist = *reply.header->versions;
    reply_free(reply);
    Gbts__RequestHeader header = header_for(GBTS__CALL__SEED, 2, 1);
    header.insist = &insist;
    send_with_track(fixture.peer, &header);
    peer_expect_tracks(fixture.peer, 2, 1);

    insist.settings ^= 1;
    expect_refused(fixture.peer, &header, GBTS__CODE__WRONG_PHYSICS, "insists on settings");
    insist.conditions = 1;
    expect_refused(fixture.peer, &header, GBTS__CODE__WRONG_PHYSICS, "insists on conditions");
    insist.geometry ^= 1;
    expect_refused(fixture.peer, &header, GBTS__CODE__WRONG_PHYSICS, "insists on geometry");
    finish(&fixture, 3);
}
END_TEST

START_TEST(wrong_body)
{
    struct daemon_fixture fixture = daemon_fixture_start(DAEMON_ARGUMENTS("--input-mb", "1"));
    Gbts__RequestHeader header = header_for(GBTS__CALL__SEED, 1, 1);
    Gbts__Event *event = event_of_tracks(1, 3);
    ProtobufCBinaryData body = packed_events(&event, 1);
    body.len -= 3;
    peer_send_body(fixture.peer, &header, body);
    peer_expect_refusal(fixture.peer, 1, GBTS__CODE__MALFORMED, "is not a RequestBody");
    free(body.data);

    add_future_field(&event->base);
    body = packed_events(&event, 1);
    peer_send_body(fixture.peer, &header, body);
    peer_expect_refusal(fixture.peer, 1, GBTS__CODE__MALFORMED, "event 0 has field 99");
    free(body.data);
    event->base = (ProtobufCMessage){.descriptor = event->base.descriptor};
    event_free(event);

    static uint8_t empty_events[1200000];
    for (size_t i = 0; i < sizeof empty_events; i += 2)
        empty_events[i] = 0x0a;
    peer_send_body(fixture.peer, &header, (ProtobufCBinaryData){sizeof empty_events, empty_events});
    peer_expect_refusal(fixture.peer, 1, GBTS__CODE__TOO_LARGE, "the body has 1200000 bytes");
    peer_send_body(fixture.peer, &header, (ProtobufCBinaryData){100000, empty_events});
    peer_expect_refusal(fixture.peer, 1, GBTS__CODE__TOO_LARGE, "does not fit in the input buffer");
    finish(&fixture, 4);
}
END_TEST

START_TEST(a_request_at_both_published_limits_is_served)
{
    struct daemon_fixture fixture = daemon_fixture_start(DAEMON_ARGUMENTS("--input-mb", "1"));
    Gbts__RequestHeader header = header_for(GBTS__CALL__HELLO, 1, 0);
    peer_send(fixture.peer, &header, NULL, 0);
    struct reply reply = peer_expect(fixture.peer, 1, GBTS__CODE__OK);
    size_t count = reply.body->hello->max_events, limit = reply.body->hello->max_frame_bytes;
    reply_free(reply);

    Gbts__Event *events[512];
    ck_assert_uint_eq(count, 512);
    size_t used = 0;
    for (size_t i = 1; i < count; i++) {
        events[i] = event_of_noise(i, 1);
        used += 2 + gbts__event__get_packed_size(events[i]);
    }
    events[0] = event_of_noise(0, (unsigned)(limit - used - 32) / 12);
    ProtobufCBinaryData body = packed_events(events, count);
    ck_assert(body.len <= limit && body.len + 12 > limit);
    free(body.data);
    header = header_for(GBTS__CALL__CLUSTER, 2, (uint32_t)count);
    peer_send(fixture.peer, &header, events, count);
    reply = peer_expect(fixture.peer, 2, GBTS__CODE__OK);
    ck_assert_uint_eq(reply.body->n_results, count);
    for (size_t i = 0; i < count; i++)
        ck_assert(reply.body->results[i]->code == GBTS__CODE__OK && reply.body->results[i]->event_id == i);
    reply_free(reply);
    finish(&fixture, 0);
}
END_TEST

START_TEST(every_damaged_request_gets_one_reply)
{
    struct daemon_fixture fixture = daemon_fixture_start(NULL);
    Gbts__Options options = GBTS__OPTIONS__INIT;
    options.with_cells = true;
    options.min_pt = 1000;
    Gbts__RequestHeader header = header_for(GBTS__CALL__SEED, 1, 2);
    header.options = &options;
    Gbts__Event *events[] = {event_of_tracks(1, 2), event_of_tracks(2, 3)};
    event_make_compact(events[1]);
    unsigned seed = 20, served = 0, trials = 1500;
    for (unsigned trial = 0; trial < trials; trial++) {
        ProtobufCBinaryData frames[] = {packed(&header.base), packed_events(events, 2)};
        ProtobufCBinaryData *frame = &frames[trial % 3 > 0];
        for (int changes = 1 + rand_r(&seed) % 3; changes > 0; changes--)
            frame->data[rand_r(&seed) % frame->len] = (uint8_t)rand_r(&seed);
        if (trial % 7 == 0)
            frame->len = rand_r(&seed) % frame->len;
        peer_send_frames(fixture.peer, frames, 2);
        struct reply reply = peer_receive(fixture.peer);
        ck_assert(frame == &frames[0] || reply.header->request_id == 1);
        served += reply.header->code == GBTS__CODE__OK;
        reply_free(reply);
        free(frames[0].data);
        free(frames[1].data);
    }
    ck_assert(served > trials / 10 && served < trials - trials / 10);
    event_free(events[0]);
    event_free(events[1]);
    peer_send_tracks(fixture.peer, 2, 2);
    peer_expect_tracks(fixture.peer, 2, 2);
    ASSERT_CONTAINS(test_daemon_log(fixture.daemon), "was refused: ");
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(wrong_columns_and_rounds)
{
    struct daemon_fixture fixture = daemon_fixture_start(NULL);
    Gbts__Options options = GBTS__OPTIONS__INIT;
    Gbts__RequestHeader header = header_for(GBTS__CALL__SEED, 1, 1);
    header.options = &options;
    options.max_d0 = NAN;
    expect_refused(fixture.peer, &header, GBTS__CODE__BAD_OPTION, "max_d0");
    options.measurement_columns = "u,\xff";
    expect_refused(fixture.peer, &header, GBTS__CODE__BAD_OPTION, "measurements have no column '?'");
    options.seed_columns = "a_name_that_is_far_longer_than_any_of_the_columns";
    expect_refused(fixture.peer, &header, GBTS__CODE__BAD_OPTION, "hit_length_residual,vertex,round"); // the whole list
    finish(&fixture, 3);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("daemon refusals");
    TCase *group = test_case(suite, "refusals");
    tcase_add_test(group, wrong_frames);
    tcase_add_test(group, wrong_header);
    tcase_add_test(group, wrong_options);
    tcase_add_test(group, wrong_columns_and_rounds);
    tcase_add_test(group, insisting_on_versions);
    tcase_add_test(group, wrong_body);
    tcase_add_test(group, a_request_at_both_published_limits_is_served);
    tcase_add_test(group, every_damaged_request_gets_one_reply);
    return suite;
}
