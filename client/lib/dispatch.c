// The lists that a submission passes through, and the one way in which each ends.
#include <inttypes.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "client/lib/client.h"
#include "client/lib/reply.h"

// Hands the reply to its caller. Every submission passes here exactly once.
static void end(gbts_client *client, struct submission *submission)
{
    gbts_reply *reply = submission->reply;
    submission->reply = NULL;
    buffer_release(submission->body);
    submission->body = NULL;
    if (submission->waiter) {
        submission->waiter->ended = true;
        pthread_cond_signal(&submission->waiter->woken);
        return;
    }
    if (STAILQ_EMPTY(&client->ended))
        eventfd_write(client->collect_fd, 1);
    STAILQ_INSERT_TAIL(&client->ended, reply, link);
    pthread_cond_signal(&client->reply_ended);
}

static void fail(gbts_client *client, struct submission *submission, const struct outcome *cause)
{
    if (!submission->reply)
        return;
    submission->reply->outcome = *cause;
    end(client, submission);
}

static void fail_unsent(gbts_client *client, struct submission_list *list, struct submission *submission,
                        const struct outcome *cause)
{
    TAILQ_REMOVE(list, submission, link);
    fail(client, submission, cause);
    free(submission);
}

static void fail_list(gbts_client *client, struct submission_list *list, const struct outcome *cause)
{
    for (struct submission *submission = TAILQ_FIRST(list), *next; submission; submission = next) {
        next = TAILQ_NEXT(submission, link);
        fail(client, submission, cause);
        free(submission);
    }
    TAILQ_INIT(list);
}

static void take_off_server(struct server *server, struct submission *submission)
{
    TAILQ_REMOVE(&server->sent, submission, link);
    server->credit_used -= !submission->is_inquiry;
    if (server->suspect == submission)
        server->suspect = NULL;
}

// One that goes again has waited longest, so it goes first.
static void leave_server(gbts_client *client, struct server *server, struct submission *submission, bool again)
{
    take_off_server(server, submission);
    if (again) {
        TAILQ_INSERT_HEAD(&client->waiting, submission, link);
        return;
    }
    if (submission->reply)
        end(client, submission);
    free(submission);
}

// Protobuf merges messages that follow one another, so the fields that each sending sets are appended to the rest.
static size_t finish_header(struct submission *submission, int64_t now)
{
    Gbts__RequestHeader header = GBTS__REQUEST_HEADER__INIT;
    header.request_id = submission->id;
    if (submission->reply->pieces)
        header.event_count = 1;
    if (submission->deadline != NEVER && !submission->is_inquiry)
        header.deadline_ms = submission->deadline > now ? (uint32_t)(submission->deadline - now) : 1;
    return submission->header_size + gbts__request_header__pack(&header, submission->header + submission->header_size);
}

static struct slice part_to_send(const struct submission *submission)
{
    const gbts_reply *reply = submission->reply;
    if (!reply->pieces)
        return (struct slice){submission->body, 0, buffer_size(submission->body)};
    const struct event_record *event = &reply->results[reply->pieces->current].event;
    return (struct slice){submission->body, event->offset, event->size};
}

static void send_to(gbts_client *client, struct server *server, struct submission *submission, int64_t now)
{
    submission->id = ++client->last_serial;
    size_t header_size = finish_header(submission, now);
    submission->reply->server = (size_t)(server - client->servers);
    submission->reply->sent_bytes = header_size + buffer_size(submission->body);
    TAILQ_INSERT_TAIL(&server->sent, submission, link);
    server->credit_used += !submission->is_inquiry;
    if (submission->reply->failed_tries > 0)
        balance_note_suspect(server, submission);

    struct connection *connection = &balance_choose_link(client, server, submission)->connection;
    server->send_error = connection_send(connection, submission->header, header_size, part_to_send(submission));
    if (server->send_error || connection->socket_readable)
        loop_wake(client);
}

void dispatch_run(gbts_client *client)
{
    int64_t now = clock_now();
    struct submission *submission, *next;
    for (size_t i = 0; i < client->server_count; i++) {
        struct server *server = &client->servers[i];
        while (server->answered && !server->send_error && (submission = TAILQ_FIRST(&server->inquiries))) {
            TAILQ_REMOVE(&server->inquiries, submission, link);
            send_to(client, server, submission, now);
        }
    }
    for (submission = TAILQ_FIRST(&client->waiting); submission && balance_has_room(client, now); submission = next) {
        next = TAILQ_NEXT(submission, link);
        // The server that it was left for has gone. The others are asked again, so that it is served or ends.
        if (submission->refused_by && !balance_has_taker(client, submission))
            submission->refused_by = 0;
        struct server *server = balance_choose(client, submission, now);
        if (!server)
            continue;
        TAILQ_REMOVE(&client->waiting, submission, link);
        send_to(client, server, submission, now);
    }
}

// True, with the cause, when waiting cannot help. A server that is down is judged by its last hello.
static bool is_hopeless(const gbts_client *client, const struct submission *submission, struct outcome *cause)
{
    const struct server *known = NULL, *foreign = NULL;
    for (size_t i = 0; i < client->server_count; i++) {
        const struct server *server = &client->servers[i];
        if (server_is_foreign(server))
            foreign = server;
        else if (balance_fits(server, submission))
            return false;
        else if (server->max_frame_bytes)
            known = server;
    }
    if (known)
        outcome_set(cause, GBTS_ERROR_TOO_LARGE,
                    "the request has %" PRIu32 " events in %zu bytes, and %s takes at most %" PRIu32
                    " events in %" PRIu64 " bytes",
                    submission->event_count, buffer_size(submission->body), known->endpoint, known->max_events,
                    known->max_frame_bytes);
    else if (foreign)
        *cause = foreign->state;
    return known || foreign;
}

void dispatch_review(gbts_client *client)
{
    struct outcome cause;
    for (struct submission *submission = TAILQ_FIRST(&client->waiting), *next; submission; submission = next) {
        next = TAILQ_NEXT(submission, link);
        if (is_hopeless(client, submission, &cause))
            fail_unsent(client, &client->waiting, submission, &cause);
    }
}

void dispatch_add(gbts_client *client, struct submission *submission, struct server *server)
{
    struct outcome cause;
    if (!server && is_hopeless(client, submission, &cause)) {
        fail(client, submission, &cause);
        free(submission);
        return;
    }
    TAILQ_INSERT_TAIL(server ? &server->inquiries : &client->waiting, submission, link);
    client->next_expiry = earlier(client->next_expiry, submission->deadline);
    if (client->next_expiry < client->wake_time)
        loop_wake(client);
    dispatch_run(client);
}

static void explain_wait(const struct server *servers, size_t count, const struct submission *submission,
                         struct outcome *cause)
{
    const struct outcome *last_try = &submission->reply->outcome;
    if (last_try->code != GBTS_OK) {
        outcome_set(cause, last_try->code, "no other try ended within %d ms; the last: %s", submission->timeout_ms,
                    last_try->message);
        return;
    }
    const struct server *telling = servers;
    for (size_t i = 0; i < count; i++) {
        if (servers[i].state.code == GBTS_OK) {
            outcome_set(cause, GBTS_ERROR_TIMEOUT, "no server had room for the request within %d ms",
                        submission->timeout_ms);
            return;
        }
        if (servers[i].state.code != GBTS_ERROR_NO_SERVER)
            telling = &servers[i];
    }
    outcome_set(cause, GBTS_ERROR_NO_SERVER, "no server took the request within %d ms: %s", submission->timeout_ms,
                telling->state.message);
}

// `servers` are those for which the list waits.
static void expire_unsent(gbts_client *client, struct submission_list *list, const struct server *servers, size_t count,
                          int64_t now)
{
    for (struct submission *submission = TAILQ_FIRST(list), *next; submission; submission = next) {
        next = TAILQ_NEXT(submission, link);
        if (submission->deadline > now) {
            client->next_expiry = earlier(client->next_expiry, submission->deadline);
            continue;
        }
        struct outcome cause;
        explain_wait(servers, count, submission, &cause);
        fail_unsent(client, list, submission, &cause);
    }
}

static void expire_sent(gbts_client *client, struct server *server, int64_t now)
{
    for (struct submission *submission = TAILQ_FIRST(&server->sent), *next; submission; submission = next) {
        next = TAILQ_NEXT(submission, link);
        if (submission->deadline <= now && !submission->reply) {
            leave_server(client, server, submission, false);
            continue;
        }
        if (submission->deadline <= now) {
            struct outcome cause;
            outcome_set(&cause, GBTS_ERROR_TIMEOUT, "%s did not reply within %d ms", server->endpoint,
                        submission->timeout_ms);
            fail(client, submission, &cause);
            // Its credit comes back with the late reply or, should there be none, after this much longer.
            submission->deadline = now + client->silence_ms;
        }
        client->next_expiry = earlier(client->next_expiry, submission->deadline);
    }
}

void dispatch_expire(gbts_client *client, int64_t now)
{
    client->next_expiry = NEVER;
    expire_unsent(client, &client->waiting, client->servers, client->server_count, now);
    for (size_t i = 0; i < client->server_count; i++) {
        struct server *server = &client->servers[i];
        expire_unsent(client, &server->inquiries, server, 1, now);
        expire_sent(client, server, now);
    }
}

void dispatch_take_reply(gbts_client *client, struct server *server, const Gbts__ReplyHeader *header,
                         struct frames *frames)
{
    struct submission *submission = TAILQ_FIRST(&server->sent);
    while (submission && submission->id != header->request_id)
        submission = TAILQ_NEXT(submission, link);
    if (!submission)
        return;
    bool again = false;
    if (!submission->is_inquiry)
        balance_note_reply(server, header, clock_now());
    if (submission->reply && submission->is_inquiry)
        reply_take_frames(submission->reply, header, frames);
    else if (submission->reply)
        again = retry_after_reply(client, server, submission, header, frames);
    leave_server(client, server, submission, again);
}

void dispatch_recall(gbts_client *client, struct server *server, const struct outcome *cause)
{
    // From the last, so that they keep their order at the head of the waiting ones.
    for (struct submission *submission = TAILQ_LAST(&server->sent, submission_list), *before; submission;
         submission = before) {
        before = TAILQ_PREV(submission, submission_list, link);
        bool again = false;
        if (submission->reply && !submission->is_inquiry && cause->code == GBTS_ERROR_LOST)
            again = retry_after_harm(client, server, submission, cause);
        else
            fail(client, submission, cause);
        leave_server(client, server, submission, again);
    }
}

void dispatch_close(gbts_client *client)
{
    struct outcome cause;
    outcome_set(&cause, GBTS_ERROR_CLOSED, "the client was disconnected");
    for (size_t i = 0; i < client->server_count; i++) {
        struct server *server = &client->servers[i];
        dispatch_recall(client, server, &cause);
        fail_list(client, &server->inquiries, &cause);
        server->state = cause;
    }
    fail_list(client, &client->waiting, &cause);
}
