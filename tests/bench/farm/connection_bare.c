// It borrows the bytes that libgbts packed, and compares a reply's with those of its reference.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/lib/message/reply.h"
#include "client/toolkit/files/array.h"
#include "proto/in_place.h"
#include "proto/protocol_version.h"
#include "tests/bench/farm/connection.h"

enum {
    HEADER_BYTES = 4096
};

struct bare {
    void *context, *socket;
    int descriptor;
    Gbts__ReplyHeader *header;
    zmq_msg_t body;
    size_t sent_bytes;
};

static void bare_close(void *connection)
{
    struct bare *bare = connection;
    gbts__reply_header__free_unpacked(bare->header, NULL);
    zmq_msg_close(&bare->body);
    if (bare->socket)
        zmq_close(bare->socket);
    if (bare->context)
        zmq_ctx_term(bare->context);
    free(bare);
}

static void *bare_open(const struct session_options *session, char message[GBTS_MESSAGE_BYTES])
{
    struct bare *bare = calloc(1, sizeof *bare);
    if (!bare) {
        snprintf(message, GBTS_MESSAGE_BYTES, OUT_OF_MEMORY);
        return NULL;
    }
    zmq_msg_init(&bare->body);
    int none = 0;
    size_t size = sizeof bare->descriptor;
    if ((bare->context = zmq_ctx_new()) && (bare->socket = zmq_socket(bare->context, ZMQ_DEALER)) &&
        zmq_setsockopt(bare->socket, ZMQ_LINGER, &none, sizeof none) == 0 &&
        zmq_setsockopt(bare->socket, ZMQ_SNDHWM, &none, sizeof none) == 0 &&
        zmq_getsockopt(bare->socket, ZMQ_FD, &bare->descriptor, &size) == 0 &&
        zmq_connect(bare->socket, session->servers.items[0]) == 0)
        return bare;
    snprintf(message, GBTS_MESSAGE_BYTES, "%s", zmq_strerror(zmq_errno()));
    bare_close(bare);
    return NULL;
}

static int bare_send(void *connection, const struct known_request *known, size_t tag, int timeout_ms)
{
    struct bare *bare = connection;
    const gbts_request *request = known->request;
    Gbts__RequestHeader header = GBTS__REQUEST_HEADER__INIT;
    header.protocol_version = PROTOCOL_VERSION;
    header.call = request->call;
    header.request_id = tag + 1;
    header.deadline_ms = (uint32_t)timeout_ms;
    header.fingerprint = request->fingerprint;
    header.event_count = request->packed_count;
    header.options = (Gbts__Options *)&request->options;
    uint8_t bytes[HEADER_BYTES];
    if (header.event_count != 1 || gbts__request_header__get_packed_size(&header) > sizeof bytes)
        return GBTS_ERROR_ARGUMENT;
    bare->sent_bytes = request->body->size;
    bool sent = zmq_send(bare->socket, bytes, gbts__request_header__pack(&header, bytes), ZMQ_SNDMORE) >= 0 &&
                zmq_send_const(bare->socket, request->body->bytes, request->body->size, 0) >= 0;
    return sent ? GBTS_OK : GBTS_ERROR_SYSTEM;
}

static bool bare_await(void *connection, double seconds, size_t *tag)
{
    struct bare *bare = connection;
    uint8_t bytes[HEADER_BYTES];
    int size = zmq_recv(bare->socket, bytes, sizeof bytes, ZMQ_DONTWAIT);
    if (size < 0 && seconds > 0 && connection_poll(bare->descriptor, seconds))
        size = zmq_recv(bare->socket, bytes, sizeof bytes, ZMQ_DONTWAIT);
    if (size < 0)
        return false;
    gbts__reply_header__free_unpacked(bare->header, NULL);
    bool whole = size <= HEADER_BYTES && zmq_msg_recv(&bare->body, bare->socket, ZMQ_DONTWAIT) >= 0;
    bare->header = whole ? gbts__reply_header__unpack(NULL, (size_t)size, bytes) : NULL;
    *tag = bare->header ? bare->header->request_id - 1 : SIZE_MAX;
    return true;
}

static bool has_bytes_of(zmq_msg_t *frame, const Gbts__ReplyBody *reference)
{
    size_t size = in_place_write(&reference->base, NULL, 0);
    uint8_t *bytes = size == zmq_msg_size(frame) ? malloc(size) : NULL;
    bool same = bytes && memcmp(bytes, zmq_msg_data(frame), in_place_write(&reference->base, bytes, 0)) == 0;
    free(bytes);
    return same;
}

static void bare_judge(void *connection, const struct request_mix *mix, const struct known_request *known,
                       struct ending *ending)
{
    struct bare *bare = connection;
    const Gbts__ReplyHeader *header = bare->header;
    if (header->code == GBTS__CODE__OK && has_bytes_of(&bare->body, mix->references[known->first_id]->body))
        ending->outcome = OUTCOME_RIGHT;
    else if (header->code == GBTS__CODE__BUSY)
        ending->outcome = OUTCOME_BUSY;
    else
        ending->outcome = header->code == GBTS__CODE__EXPIRED ? OUTCOME_LATE : OUTCOME_WRONG;
    snprintf(ending->message, sizeof ending->message, "%s", header->message);
    const Gbts__Timing *timing = header->timing ? header->timing : &(Gbts__Timing)GBTS__TIMING__INIT;
    ending->sample = (struct sample){
        .values[SAMPLE_QUEUE_MS] = (float)timing->queue_us / 1e3F,
        .values[SAMPLE_COPY_MS] = (float)timing->copy_us / 1e3F,
        .values[SAMPLE_COMPUTE_MS] = (float)timing->compute_us / 1e3F,
        .values[SAMPLE_SENT_BYTES] = (float)bare->sent_bytes,
        .values[SAMPLE_RECEIVED_BYTES] = (float)zmq_msg_size(&bare->body),
    };
}

const struct connection_kind bare_connection = {bare_open, bare_send, bare_await, bare_judge, bare_close};
