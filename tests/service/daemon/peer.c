#include "tests/service/daemon/peer.h"

#include <stdlib.h>
#include <unistd.h>
#include <zmq.h>

enum {
    HANG_MS = 60000,
    PAUSE_MS = 2,
};

struct peer {
    void *socket;
};

static void *context;
static unsigned open_peers;

static void set_option(void *socket, int option, int value)
{
    ck_assert_int_eq(zmq_setsockopt(socket, option, &value, sizeof value), 0);
}

struct peer *peer_connect_with_keys(const char *endpoint, const struct key_pair *own, const struct key *server)
{
    if (open_peers++ == 0)
        context = zmq_ctx_new();
    struct peer *peer = malloc(sizeof *peer);
    ck_assert_ptr_nonnull(peer);
    peer->socket = zmq_socket(context, ZMQ_DEALER);
    ck_assert_ptr_nonnull(peer->socket);
    set_option(peer->socket, ZMQ_LINGER, 0);
    set_option(peer->socket, ZMQ_RCVHWM, 1);
    set_option(peer->socket, ZMQ_RCVBUF, 1 << 16);
    set_option(peer->socket, ZMQ_RCVTIMEO, HANG_MS);
    set_option(peer->socket, ZMQ_SNDTIMEO, HANG_MS);
    // Another test's daemon could get the port of one that has ended.
    set_option(peer->socket, ZMQ_RECONNECT_IVL, HANG_MS);
    if (own)
        ck_assert(zmq_setsockopt(peer->socket, ZMQ_CURVE_SERVERKEY, server->bytes, KEY_BYTES) == 0 &&
                  zmq_setsockopt(peer->socket, ZMQ_CURVE_PUBLICKEY, own->public_key.bytes, KEY_BYTES) == 0 &&
                  zmq_setsockopt(peer->socket, ZMQ_CURVE_SECRETKEY, own->secret.bytes, KEY_BYTES) == 0);
    ck_assert_int_eq(zmq_connect(peer->socket, endpoint), 0);
    return peer;
}

struct peer *peer_connect(const char *endpoint)
{
    return peer_connect_with_keys(endpoint, NULL, NULL);
}

void peer_close(struct peer *peer)
{
    zmq_close(peer->socket);
    free(peer);
    if (--open_peers == 0)
        zmq_ctx_term(context);
}

Gbts__RequestHeader header_for(Gbts__Call call, uint64_t id, uint32_t event_count)
{
    Gbts__RequestHeader header = GBTS__REQUEST_HEADER__INIT;
    header.protocol_version = 1;
    header.request_id = id;
    header.call = call;
    header.fingerprint = telescope_fingerprint();
    header.event_count = event_count;
    return header;
}

ProtobufCBinaryData packed(const ProtobufCMessage *message)
{
    uint8_t *bytes = malloc(protobuf_c_message_get_packed_size(message) + 1);
    ck_assert_ptr_nonnull(bytes);
    return (ProtobufCBinaryData){protobuf_c_message_pack(message, bytes), bytes};
}

ProtobufCBinaryData packed_events(Gbts__Event **events, size_t count)
{
    Gbts__RequestBody body = GBTS__REQUEST_BODY__INIT;
    body.n_events = count;
    body.events = events;
    return packed(&body.base);
}

void assert_same_message(const ProtobufCMessage *left, const ProtobufCMessage *right)
{
    ProtobufCBinaryData a = packed(left), b = packed(right);
    ck_assert_uint_eq(a.len, b.len);
    ck_assert(memcmp(a.data, b.data, a.len) == 0);
    free(a.data);
    free(b.data);
}

void peer_send_frames(struct peer *peer, const ProtobufCBinaryData *frames, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ck_assert_int_ge(zmq_send(peer->socket, frames[i].data, frames[i].len, i + 1 < count ? ZMQ_SNDMORE : 0), 0);
}

void peer_send_body(struct peer *peer, const Gbts__RequestHeader *header, ProtobufCBinaryData body)
{
    ProtobufCBinaryData frames[] = {packed(&header->base), body};
    peer_send_frames(peer, frames, 2);
    free(frames[0].data);
}

void peer_send(struct peer *peer, const Gbts__RequestHeader *header, Gbts__Event **events, size_t count)
{
    ProtobufCBinaryData body = packed_events(events, count);
    peer_send_body(peer, header, body);
    free(body.data);
    for (size_t i = 0; i < count; i++)
        event_free(events[i]);
}

void peer_send_tracks(struct peer *peer, uint64_t id, unsigned tracks)
{
    Gbts__RequestHeader header = header_for(GBTS__CALL__SEED, id, 1);
    peer_send(peer, &header, (Gbts__Event *[]){event_of_tracks(id, tracks)}, 1);
}

void peer_send_noise(struct peer *peer, uint64_t id, unsigned cells)
{
    Gbts__RequestHeader header = header_for(GBTS__CALL__CLUSTER, id, 1);
    peer_send(peer, &header, (Gbts__Event *[]){event_of_noise(id, cells)}, 1);
}

static void *receive_message(struct peer *peer, const ProtobufCMessageDescriptor *descriptor, int more)
{
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    ck_assert_msg(zmq_msg_recv(&frame, peer->socket, 0) >= 0, "no reply came");
    ck_assert_int_eq(zmq_msg_more(&frame), more);
    void *message = protobuf_c_message_unpack(descriptor, NULL, zmq_msg_size(&frame), zmq_msg_data(&frame));
    ck_assert_ptr_nonnull(message);
    zmq_msg_close(&frame);
    return message;
}

bool peer_has_reply(struct peer *peer)
{
    return zmq_poll(&(zmq_pollitem_t){.socket = peer->socket, .events = ZMQ_POLLIN}, 1, 0) > 0;
}

struct reply peer_receive(struct peer *peer)
{
    struct reply reply;
    reply.header = receive_message(peer, &gbts__reply_header__descriptor, 1);
    reply.body = receive_message(peer, &gbts__reply_body__descriptor, 0);
    ck_assert_uint_eq(reply.header->protocol_version, 1);
    ck_assert_msg((reply.header->code == GBTS__CODE__OK) == !*reply.header->message, "code %d came with '%s'",
                  reply.header->code, reply.header->message);
    return reply;
}

struct reply peer_expect(struct peer *peer, uint64_t id, Gbts__Code code)
{
    struct reply reply = peer_receive(peer);
    ck_assert_msg(reply.header->request_id == id && reply.header->code == code,
                  "expected code %d for request %ju, but got code %d for %ju: %s", code, (uintmax_t)id,
                  reply.header->code, (uintmax_t)reply.header->request_id, reply.header->message);
    return reply;
}

void peer_expect_refusal(struct peer *peer, uint64_t id, Gbts__Code code, const char *cause)
{
    struct reply reply = peer_expect(peer, id, code);
    ASSERT_CONTAINS(reply.header->message, cause);
    ck_assert_uint_eq(reply.body->n_results, 0);
    reply_free(reply);
}

void peer_expect_tracks(struct peer *peer, uint64_t id, unsigned tracks)
{
    struct reply reply = peer_expect(peer, id, GBTS__CODE__OK);
    ck_assert_uint_eq(reply.body->n_results, 1);
    const Gbts__EventResult *result = reply.body->results[0];
    ck_assert_msg(result->code == GBTS__CODE__OK, "%s", result->message);
    ck_assert_uint_eq(result->event_id, id);
    ck_assert_uint_eq(result->seeds->n_quality, tracks);
    reply_free(reply);
}

void reply_free(struct reply reply)
{
    gbts__reply_header__free_unpacked(reply.header, NULL);
    gbts__reply_body__free_unpacked(reply.body, NULL);
}

Gbts__ServerStatus peer_status(struct peer *peer)
{
    Gbts__RequestHeader header = header_for(GBTS__CALL__STATUS, UINT64_MAX, 0);
    peer_send(peer, &header, NULL, 0);
    struct reply reply = peer_expect(peer, UINT64_MAX, GBTS__CODE__OK);
    ck_assert_ptr_nonnull(reply.body->hello);
    ck_assert_ptr_nonnull(reply.body->status);
    Gbts__ServerStatus status = *reply.body->status;
    reply_free(reply);
    return status;
}

void keep_waiting(unsigned *turns)
{
    ck_assert_msg(++*turns < HANG_MS / PAUSE_MS, "the daemon never reached the state that the test waits for");
    usleep(PAUSE_MS * 1000);
}
