// The calls that start and finish a request, as seen from the caller's thread.
#include <stdlib.h>
#include <sys/eventfd.h>

#include "client/lib/client.h"
#include "client/lib/farm/clock.h"
#include "proto/protocol_version.h"

// What a caller asks for: the events of a request, or else one server's facts.
struct call {
    const gbts_request *request;
    Gbts__Call inquiry;
    size_t server;
    int timeout_ms;
    void *tag;
};

static Gbts__RequestHeader make_header(const struct call *call)
{
    const gbts_request *request = call->request;
    Gbts__RequestHeader header = GBTS__REQUEST_HEADER__INIT;
    header.protocol_version = PROTOCOL_VERSION;
    header.call = request ? request->call : call->inquiry;
    if (request) {
        header.fingerprint = request->fingerprint;
        header.event_count = request->packed_count;
        header.options = (Gbts__Options *)&request->options;
        header.insist = (Gbts__Versions *)&request->insist;
        header.with_stage_times = request->with_stage_times;
        header.has_beam = request->has_beam;
    }
    return header;
}

static struct submission *make_submission(const struct call *call)
{
    Gbts__RequestHeader header = make_header(call);
    size_t header_size = gbts__request_header__get_packed_size(&header);
    struct submission *submission = calloc(1, sizeof *submission + header_size + HEADER_TAIL_BYTES);
    gbts_reply *reply = reply_create(header.call, call->request, call->tag);
    if (!submission || !reply) {
        free(submission);
        gbts_reply_destroy(reply);
        return NULL;
    }
    submission->header_size = gbts__request_header__pack(&header, submission->header);
    submission->reply = reply;
    submission->timeout_ms = call->timeout_ms;
    submission->deadline = clock_deadline(call->timeout_ms);
    submission->is_inquiry = !call->request;
    submission->features = call->request ? features_needed(header.options) : 0;
    submission->event_count = header.event_count;
    submission->body = call->request ? buffer_retain(call->request->body) : NULL;
    submission->compact_size = call->request ? call->request->compact_size : 0;
    return submission;
}

static int admit(gbts_client *client, bool is_collected)
{
    if (client->farm.closed)
        return GBTS_ERROR_CLOSED;
    if (is_collected && client->pending >= client->farm.settings.max_pending)
        return GBTS_ERROR_QUEUE_FULL;
    client->pending += is_collected;
    return GBTS_OK;
}

// With `ended`, waits for the end and gives the reply there, unopened.
static int submit(gbts_client *client, const struct call *call, gbts_reply **ended)
{
    if (!client->connected || call->server >= client->farm.servers.count ||
        (call->timeout_ms <= 0 && call->timeout_ms != GBTS_FOREVER))
        return GBTS_ERROR_ARGUMENT;
    if (client_is_forked(client))
        return GBTS_ERROR_CLOSED;
    struct submission *submission = make_submission(call);
    if (!submission)
        return GBTS_ERROR_NO_MEMORY;
    gbts_reply *reply = submission->reply;
    struct waiter waiter = {PTHREAD_COND_INITIALIZER, false};
    submission->waiter = ended ? &waiter : NULL;

    pthread_mutex_lock(&client->farm.lock);
    int code = admit(client, !ended);
    if (code == GBTS_OK)
        dispatch_add(&client->farm.dispatcher, submission,
                     call->request ? NULL : &client->farm.servers.items[call->server]);
    while (code == GBTS_OK && ended && !waiter.ended)
        loop_await(&client->farm, &waiter.woken, NEVER);
    pthread_mutex_unlock(&client->farm.lock);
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

static int submit_and_wait(gbts_client *client, const struct call *call, gbts_reply **reply)
{
    *reply = NULL;
    int code = submit(client, call, reply);
    return code == GBTS_OK ? reply_open(*reply) : code;
}

int gbts_call(gbts_client *client, const gbts_request *request, int timeout_ms, gbts_reply **reply)
{
    return submit_and_wait(client, &(struct call){.request = request, .timeout_ms = timeout_ms}, reply);
}

int gbts_ping(gbts_client *client, size_t server, int timeout_ms, gbts_reply **reply)
{
    struct call call = {.inquiry = GBTS__CALL__HELLO, .server = server, .timeout_ms = timeout_ms};
    return submit_and_wait(client, &call, reply);
}

int gbts_status(gbts_client *client, size_t server, int timeout_ms, gbts_reply **reply)
{
    struct call call = {.inquiry = GBTS__CALL__STATUS, .server = server, .timeout_ms = timeout_ms};
    return submit_and_wait(client, &call, reply);
}

int gbts_submit(gbts_client *client, const gbts_request *request, int timeout_ms, void *tag)
{
    return submit(client, &(struct call){.request = request, .timeout_ms = timeout_ms, .tag = tag}, NULL);
}

static gbts_reply *take_ended(gbts_client *client)
{
    gbts_reply *reply = STAILQ_FIRST(&client->farm.dispatcher.ended);
    if (!reply)
        return NULL;
    STAILQ_REMOVE_HEAD(&client->farm.dispatcher.ended, link);
    client->pending--;
    eventfd_t signals;
    if (STAILQ_EMPTY(&client->farm.dispatcher.ended) && !client->farm.closed)
        eventfd_read(client->farm.dispatcher.collect_fd, &signals);
    return reply;
}

int gbts_collect(gbts_client *client, int timeout_ms, gbts_reply **reply)
{
    *reply = NULL;
    if (!client->connected || timeout_ms < GBTS_FOREVER)
        return GBTS_ERROR_ARGUMENT;
    if (client_is_forked(client))
        return GBTS_ERROR_CLOSED;
    int64_t deadline = clock_deadline(timeout_ms);
    pthread_mutex_lock(&client->farm.lock);
    while (STAILQ_EMPTY(&client->farm.dispatcher.ended) && !client->farm.closed &&
           loop_await(&client->farm, &client->farm.dispatcher.reply_ended, deadline))
        continue;
    *reply = take_ended(client);
    bool closed = client->farm.closed;
    pthread_mutex_unlock(&client->farm.lock);
    if (!*reply)
        return closed ? GBTS_ERROR_CLOSED : GBTS_ERROR_NOT_READY;
    reply_open(*reply);
    return GBTS_OK;
}

int gbts_descriptor(const gbts_client *client)
{
    return client->farm.dispatcher.collect_fd;
}
