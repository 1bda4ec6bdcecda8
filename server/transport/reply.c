#include "server/transport/reply.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>
#include <zmq.h>

#include "proto/in_place.h"
#include "proto/protocol_version.h"
#include "proto/support/escape.h"
#include "server/core/clients.h"
#include "server/core/log.h"

enum {
    // Beside its message, a header has twelve numbers of at most ten bytes, and their tags.
    HEADER_BYTES = OUTCOME_MESSAGE_BYTES + 160,
    // About what a reply takes in ZeroMQ's queue beyond its body.
    REPLY_OVERHEAD = 512,
};

// Messages that follow each other read as one, with their repeated fields joined.
void reply_append_body(struct request *request, const Gbts__ReplyBody *part, bool is_last)
{
    struct reply_body *body = request->outcome.body;
    size_t before = body ? body->size : 0, size = in_place_write(&part->base, NULL, before);
    if (size > INT32_MAX) {
        request_refuse(
            request, GBTS__CODE__TOO_LARGE,
            "the reply would have at least %zu bytes, more than protobuf can read; send fewer events at once", size);
        return;
    }
    if (!body || size > body->capacity || is_last) {
        size_t capacity = is_last ? size : 2 * size;
        body = realloc(body, sizeof *body + capacity);
        if (!body) {
            request_refuse(request, GBTS__CODE__INTERNAL, "there is not enough memory for a reply of %zu bytes", size);
            return;
        }
        body->capacity = capacity;
    }
    body->size = in_place_write(&part->base, body->bytes, before);
    request->outcome.body = body;
    if (is_last)
        request->outcome.code = GBTS__CODE__OK;
}

static uint32_t whole_microseconds(double time)
{
    return time < UINT32_MAX ? (uint32_t)(time > 0 ? time + 0.5 : 0) : UINT32_MAX;
}

static size_t pack_header(const struct request *request, struct outcome *outcome, uint8_t bytes[HEADER_BYTES])
{
    Gbts__Versions versions = request->versions;
    Gbts__Timing timing = GBTS__TIMING__INIT;
    timing.queue_us = whole_microseconds(outcome->queue_us);
    timing.copy_us = whole_microseconds(outcome->timing.copy_us);
    timing.compute_us = whole_microseconds(outcome->timing.compute_us);
    Gbts__ReplyHeader header = GBTS__REPLY_HEADER__INIT;
    header.protocol_version = PROTOCOL_VERSION;
    header.request_id = request->id;
    header.code = outcome->code;
    char message[OUTCOME_MESSAGE_BYTES];
    header.message = escape_to_utf8(outcome->message, message, sizeof message);
    header.versions = &versions;
    header.timing = &timing;
    Gbts__Beam beam = GBTS__BEAM__INIT;
    beam.x = request->options.beam_x;
    beam.y = request->options.beam_y;
    if (outcome->code == GBTS__CODE__OK && !request_is_inquiry(request))
        header.beam = &beam;
    return gbts__reply_header__pack(&header, bytes);
}

// ZeroMQ calls this, from any thread, once the body has been written or its peer has gone.
static void give_back_body(void *bytes, void *data)
{
    (void)bytes;
    struct reply_body *body = data;
    client_note_reply_taken(body->reader, body->size + REPLY_OVERHEAD);
    free(body);
}

// Even an empty body is sent without a copy, since give_back_body is the only sign that a reply has left.
static bool lend_body(zmq_msg_t *frame, struct client *client, struct outcome *outcome)
{
    struct reply_body *body = outcome->body ? outcome->body : calloc(1, sizeof *body);
    outcome->body = NULL;
    if (!body || zmq_msg_init_data(frame, body->bytes, body->size, give_back_body, body) != 0) {
        free(body);
        return false;
    }
    body->reader = client;
    client_note_reply_sent(client, body->size + REPLY_OVERHEAD);
    return true;
}

static bool send_part(void *socket, const void *bytes, size_t size)
{
    return TEMP_FAILURE_RETRY(zmq_send(socket, bytes, size, ZMQ_SNDMORE | ZMQ_DONTWAIT)) >= 0;
}

void reply_send(void *socket, const struct request *request, struct outcome *outcome)
{
    struct client *client = request->client;
    uint8_t header[HEADER_BYTES];
    size_t header_size = pack_header(request, outcome, header);
    zmq_msg_t body;
    if (!lend_body(&body, client, outcome)) {
        log_limited(LOG_ERROR, "there is not enough memory to answer a request of %s", client->name);
        return;
    }
    // With no high-water mark, the routing id is refused only when the peer has gone.
    if (!send_part(socket, client->id, client->id_size) || !send_part(socket, header, header_size) ||
        TEMP_FAILURE_RETRY(zmq_msg_send(&body, socket, ZMQ_DONTWAIT)) < 0)
        log_limited(LOG_DEBUG, "%s left before the reply to request %" PRIu64 ": %s", client->name, request->id,
                    zmq_strerror(errno));
    zmq_msg_close(&body);
}
