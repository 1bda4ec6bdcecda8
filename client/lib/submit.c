// The calls that start and finish a request, as seen from the caller's thread.
#include <stdlib.h>
#include <sys/eventfd.h>

#include "client/lib/client.h"
#include "client/lib/reply.h"

// What a caller asks for: the events of a request, or else one server's facts.
struct order {
    const gbts_request *request;
    Gbts__Call inquiry;
    size_t server;
    int timeout_ms;
    void *tag;
};

static Gbts__RequestHeader make_header(const struct order *order)
{
    const gbts_request *request = order->request;
    Gbts__RequestHeader header = GBTS__REQUEST_HEADER__INIT;
    header.protocol_version = PROTOCOL_VERSION;
    header.call = request ? request->call : order->inquiry;
    if (request) {
        header.fingerprint = request->fingerprint;
        header.event_count = request->packed_count;
        header.options = (Gbts__Options *)&request->options;
        header.insist = (Gbts__Versions *)&request->insist;
        header.with_stage_times = request->with_stage_times;
    }
    return header;
}

static struct submission *make_submission(const struct order *order)
{
    Gbts__RequestHeader header = make_header(order);
    size_t header_size = gbts__request_header__get_packed_size(&header);
    struct submission *submission = calloc(1, sizeof *submission + header_size + HEADER_TAIL_BYTES);
    gbts_reply *reply = reply_create(header.call, order->request, order->tag);
    if (!submission || !reply) {
        free(submission);
        gbts_reply_destroy(reply);
        return NULL;
    }
    submission->header_size = gbts__request_header__pack(&header, submission->header);
    submission->reply = reply;
    submission->timeout_ms = order->timeout_ms;
    submission->deadline = clock_deadline(order->timeout_ms);
    submission->is_inquiry = !order->request;
    submission->event_count = header.event_count;
    submission->body = order->request ? buffer_retain(order->request->body) : NULL;
    return submission;
}

static int admit(gbts_client *client, bool is_collected)
{
    if (client->closed)
        return GBTS_ERROR_CLOSED;
    if (is_collected && client->pending >= client->max_pending)
        return GBTS_ERROR_QUEUE_FULL;
    client->pending += is_collected;
    return GBTS_OK;
}

// With `ended`, waits for the end and gives the reply there, unopened.
static int place(gbts_client *client, const struct order *order, gbts_reply **ended)
{
    if (!client->connected || order->server >= client->server_count ||
        (order->timeout_ms <= 0 && order->timeout_ms != GBTS_FOREVER))
        return GBTS_ERROR_ARGUMENT;
    if (client_is_orphan(client))
        return GBTS_ERROR_CLOSED;
    struct submission *submission = make_submission(order);
    if (!submission)
        return GBTS_ERROR_NO_MEMORY;
    gbts_reply *reply = submission->reply;
    struct waiter waiter = {PTHREAD_COND_INITIALIZER, false};
    submission->waiter = ended ? &waiter : NULL;

    pthread_mutex_lock(&client->lock);
    int code = admit(client, !ended);
    if (code == GBTS_OK)
        dispatch_add(client, submission, order->request ? NULL : &client->servers[order->server]);
    while (code == GBTS_OK && ended && !waiter.ended)
        pthread_cond_wait(&waiter.woken, &client->lock);
    pthread_mutex_unlock(&client->lock);
    pthread_cond_destroy(&waiter.woken);

    if (code != GBTS_OK) {
        buffer_release(submission->body);
        free(submission);
        gbts_reply_destroy(reply);
    } else if (ended) {
        *ended = reply;
    }
    return code;
}

static int place_and_wait(gbts_client *client, const struct order *order, gbts_reply **reply)
{
    *reply = NULL;
    int code = place(client, order, reply);
    return code == GBTS_OK ? reply_open(*reply) : code;
}

int gbts_call(gbts_client *client, const gbts_request *request, int timeout_ms, gbts_reply **reply)
{
    return place_and_wait(client, &(struct order){.request = request, .timeout_ms = timeout_ms}, reply);
}

int gbts_ping(gbts_client *client, size_t server, int timeout_ms, gbts_reply **reply)
{
    struct order order = {.inquiry = GBTS__CALL__HELLO, .server = server, .timeout_ms = timeout_ms};
    return place_and_wait(client, &order, reply);
}

int gbts_status(gbts_client *client, size_t server, int timeout_ms, gbts_reply **reply)
{
    struct order order = {.inquiry = GBTS__CALL__STATUS, .server = server, .timeout_ms = timeout_ms};
    return place_and_wait(client, &order, reply);
}

int gbts_submit(gbts_client *client, const gbts_request *request, int timeout_ms, void *tag)
{
    return place(client, &(struct order){.request = request, .timeout_ms = timeout_ms, .tag = tag}, NULL);
}

static gbts_reply *take_ended(gbts_client *client)
{
    gbts_reply *reply = STAILQ_FIRST(&client->ended);
    if (!reply)
        return NULL;
    STAILQ_REMOVE_HEAD(&client->ended, link);
    client->pending--;
    eventfd_t signals;
    if (STAILQ_EMPTY(&client->ended) && !client->closed)
        eventfd_read(client->collect_fd, &signals);
    return reply;
}

int gbts_collect(gbts_client *client, int timeout_ms, gbts_reply **reply)
{
    *reply = NULL;
    if (!client->connected || timeout_ms < GBTS_FOREVER)
        return GBTS_ERROR_ARGUMENT;
    if (client_is_orphan(client))
        return GBTS_ERROR_CLOSED;
    int64_t deadline = clock_deadline(timeout_ms);
    pthread_mutex_lock(&client->lock);
    while (STAILQ_EMPTY(&client->ended) && !client->closed && clock_wait(&client->reply_ended, &client->lock, deadline))
        continue;
    *reply = take_ended(client);
    bool closed = client->closed;
    pthread_mutex_unlock(&client->lock);
    if (!*reply)
        return closed ? GBTS_ERROR_CLOSED : GBTS_ERROR_NOT_READY;
    reply_open(*reply);
    return GBTS_OK;
}

int gbts_descriptor(const gbts_client *client)
{
    return client->collect_fd;
}
