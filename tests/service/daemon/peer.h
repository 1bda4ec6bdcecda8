// A client made of a bare DEALER socket, which can send what libgbts never would. Whatever goes wrong fails the test.
#ifndef GBTS_TESTS_SERVICE_DAEMON_PEER_H
#define GBTS_TESTS_SERVICE_DAEMON_PEER_H

#include <stdbool.h>

#include "proto/keys.h"
#include "proto/service.pb-c.h"
#include "tests/service/daemon/telescope.h"
#include "tests/support/daemon.h"
#include "tests/support/runner.h"

struct peer;

struct reply {
    Gbts__ReplyHeader *header;
    Gbts__ReplyBody *body;
};

// Its receive queue holds one reply, so what the test does not read soon backs up into the daemon.
struct peer *peer_connect(const char *endpoint);
// With CURVE, unless own is NULL.
struct peer *peer_connect_with_keys(const char *endpoint, const struct key_pair *own, const struct key *server);
void peer_close(struct peer *peer);

// With the protocol's version and the telescope's fingerprint.
Gbts__RequestHeader header_for(Gbts__Call call, uint64_t id, uint32_t event_count);
// The caller frees the bytes.
ProtobufCBinaryData packed(const ProtobufCMessage *message);
ProtobufCBinaryData packed_events(Gbts__Event **events, size_t count);
void assert_same_message(const ProtobufCMessage *left, const ProtobufCMessage *right);

void peer_send_frames(struct peer *peer, const ProtobufCBinaryData *frames, size_t count);
void peer_send_body(struct peer *peer, const Gbts__RequestHeader *header, ProtobufCBinaryData body);
// Sends and frees the events.
void peer_send(struct peer *peer, const Gbts__RequestHeader *header, Gbts__Event **events, size_t count);
// Each sends one event, with the request's id: for seeds of that many tracks, or for that many clusters.
void peer_send_tracks(struct peer *peer, uint64_t id, unsigned tracks);
void peer_send_noise(struct peer *peer, uint64_t id, unsigned cells);

bool peer_has_reply(struct peer *peer);
struct reply peer_receive(struct peer *peer);
// The next reply must have this id and code.
struct reply peer_expect(struct peer *peer, uint64_t id, Gbts__Code code);
void peer_expect_refusal(struct peer *peer, uint64_t id, Gbts__Code code, const char *cause);
void peer_expect_tracks(struct peer *peer, uint64_t id, unsigned tracks);
void reply_free(struct reply reply);

// The status must be the next reply. So this also shows that no other was waiting, and that the daemon has seen all
// that this peer has sent.
Gbts__ServerStatus peer_status(struct peer *peer);
// For a loop that waits for the daemon: pauses, and fails the test once it has waited far too long.
void keep_waiting(unsigned *turns);

#endif
