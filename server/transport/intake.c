#include "server/transport/intake.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/transport/frame_pool.h"
#include "server/transport/request_header.h"

struct message {
    zmq_msg_t routing_id, header, body;
    size_t frame_count; // as the client sent them, so without the routing id
};

static bool receive_frame(void *socket, zmq_msg_t *frame)
{
    return TEMP_FAILURE_RETRY(zmq_msg_recv(frame, socket, ZMQ_DONTWAIT)) >= 0;
}

// A message's frames arrive together. Surplus ones are only counted, since such a request is refused.
static bool receive_message(void *socket, struct message *message)
{
    if (!receive_frame(socket, &message->routing_id))
        return false;
    for (zmq_msg_t *frame = &message->routing_id; zmq_msg_more(frame); message->frame_count++) {
        frame = message->frame_count == 0 ? &message->header : &message->body;
        if (!receive_frame(socket, frame))
            break;
    }
    return true;
}

static void release_frame(void *frame)
{
    zmq_msg_close(frame);
    free(frame);
}

static void take_body(struct request *request, zmq_msg_t *body)
{
    zmq_msg_t *frame = malloc(sizeof *frame);
    if (!frame) {
        request_refuse(request, GBTS__CODE__INTERNAL, "there is not enough memory for the request");
        return;
    }
    zmq_msg_init(frame);
    zmq_msg_move(frame, body);
    request->body = (struct borrowed_bytes){zmq_msg_data(frame), zmq_msg_size(frame), release_frame, frame};
}

static void take_message(struct listener *listener, struct connections *connections, struct core *core,
                         const struct service_terms *terms, struct message *message)
{
    struct client *client =
        core_meet_client(core, zmq_msg_data(&message->routing_id), zmq_msg_size(&message->routing_id));
    if (client && !*client->name)
        connections_attach(connections, core, client, &message->header);
    if (!access_allows(&listener->access, &message->header, client ? &client->shut_out : &(uint64_t){0}))
        return;
    struct request *request = core_create_request(core, client);
    if (!request)
        return;
    // The header is read even without the body, since a refusal needs the request's id.
    take_body(request, &message->body);
    if (frame_pool_has_missed(request->body.data, request->body.size))
        connections->counters->copied_requests++;
    request_read_header(request, zmq_msg_data(&message->header), zmq_msg_size(&message->header), message->frame_count,
                        terms);
    core_submit(core, request);
}

bool intake_next(struct listener *listener, struct connections *connections, struct core *core,
                 const struct service_terms *terms)
{
    struct message message = {.frame_count = 0};
    zmq_msg_init(&message.routing_id);
    zmq_msg_init(&message.header);
    zmq_msg_init(&message.body);
    bool received = receive_message(listener->socket, &message);
    if (received)
        take_message(listener, connections, core, terms, &message);
    zmq_msg_close(&message.routing_id);
    zmq_msg_close(&message.header);
    zmq_msg_close(&message.body);
    return received;
}
