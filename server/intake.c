// Takes requests off the socket, and decides from the header alone whether to answer, refuse or queue them.
#include <errno.h>
#include <inttypes.h>

#include "server/log.h"
#include "server/server.h"

enum {
    // Refusals need memory too, so a peer that sends without ever reading must at last be ignored.
    MAX_UNREAD_REPLIES = 65536,
    // Replies are on their way to the best of readers.
    UNREAD_BYTES_ALWAYS_ALLOWED = 1 << 20,
};

struct message {
    zmq_msg_t routing_id, header, body;
    size_t frame_count; // as the client sent them, so without the routing id
};

static bool receive_frame(void *socket, zmq_msg_t *frame)
{
    while (zmq_msg_recv(frame, socket, ZMQ_DONTWAIT) < 0)
        if (errno != EINTR)
            return false;
    return true;
}

// A message's frames arrive together. Each one after the header replaces the one before.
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

// As with the queue, no client may hold more than is left free: those that do not read stop only themselves.
static bool check_reader(const struct server *server, struct request *request)
{
    size_t own = request->client->unread.bytes, all = server->clients.unread.bytes;
    if (own <= UNREAD_BYTES_ALWAYS_ALLOWED || own + all <= server->settings->unread_mb * MIB)
        return true;
    return request_refuse(request, GBTS__CODE__BUSY, "this client has left %zu bytes of replies unread", own);
}

static bool check_credit(const struct server *server, struct request *request)
{
    uint32_t window = server->settings->credit_window;
    if (request->client->unanswered < window)
        return true;
    return request_refuse(request, GBTS__CODE__BUSY, "this client's credit window of %" PRIu32 " requests is full",
                          window);
}

// True when the request has been queued. Otherwise it has its outcome.
static bool admit(struct server *server, struct request *request)
{
    if (server_is_stopping(server))
        return request_refuse(request, server->stop_code, "%s", server->stop_message);
    if (request_is_inquiry(request)) {
        if (!request->with_module_table || check_reader(server, request))
            inquiry_answer(server, request);
        return false;
    }
    if (!check_credit(server, request) || !check_reader(server, request) ||
        !scheduler_offer(&server->scheduler, request))
        return false;
    request->client->unanswered++;
    LIST_INSERT_HEAD(&server->admitted, request, admitted_link);
    return true;
}

static void take_message(struct server *server, struct message *message)
{
    struct client *client = clients_meet(&server->clients, zmq_msg_data(&message->routing_id),
                                         zmq_msg_size(&message->routing_id), uv_hrtime());
    if (!access_allows(&server->listener.access, &message->header, client ? &client->shut_out : &(uint64_t){0}))
        return;
    if (client && client->unread.replies >= MAX_UNREAD_REPLIES) {
        log_limited(LOG_WARNING, "client %" PRIu64 " has left %d replies unread, and is ignored until it reads",
                    client->number, MAX_UNREAD_REPLIES);
        return;
    }
    struct request *request = client ? request_create(client, server->detector) : NULL;
    if (!request) {
        log_limited(LOG_ERROR, "there is not enough memory to answer a request");
        return;
    }
    zmq_msg_move(&request->body, &message->body);
    bool readable = request_read_header(request, &message->header, message->frame_count, &server->terms);
    server->counts.requests += !request_is_inquiry(request);
    if (readable && admit(server, request))
        return;
    reply_send(server, request, &request->outcome);
    request_free(request);
}

bool intake_next(struct server *server)
{
    struct message message = {.frame_count = 0};
    zmq_msg_init(&message.routing_id);
    zmq_msg_init(&message.header);
    zmq_msg_init(&message.body);
    bool received = receive_message(server->listener.socket, &message);
    if (received)
        take_message(server, &message);
    zmq_msg_close(&message.routing_id);
    zmq_msg_close(&message.header);
    zmq_msg_close(&message.body);
    return received;
}
